//! Reorders a block to need fewer registers.
//!
//! A node is placed only when a root needs it, and any node that frees as much as it takes is
//! placed as soon as it can be. Two choices of roots are tried. Taking every node that frees
//! something keeps the input's order and only sinks loads and constants to their first use. Taking
//! only the nodes that nothing depends on finishes one result before starting the next, which
//! undoes the operation-by-operation order of a scalarized vector.

use super::graph::{Graph, Node, Span};
use super::progress::{Pressure, Progress};

#[derive(Default)]
pub struct Lowerer {
    roots: Vec<Node>,
    attempt: Vec<Node>,
    /// Nodes to place, each with whether its predecessors are above it on the stack already.
    demanded: Vec<(Node, bool)>,
    freeing: Vec<Node>,
}

impl Lowerer {
    /// Improves `order`, whose peak is `peak`, if it exceeds `goal`. Gives the new peak.
    pub fn run(
        &mut self,
        progress: &mut Progress,
        span: &Span,
        order: &mut [Node],
        mut peak: Pressure,
        goal: Pressure,
    ) -> Pressure {
        let graph = progress.graph;
        for choose_roots in [Self::freeing_roots, Self::final_roots] {
            if peak.fits(goal) {
                break;
            }
            self.roots.clear();
            choose_roots(self, progress, span);
            let attempt = self.place_on_demand(graph, progress, span);
            if attempt.excess(goal) < peak.excess(goal) {
                order.copy_from_slice(&self.attempt);
                peak = attempt;
            }
        }
        peak
    }

    fn freeing_roots(&mut self, progress: &mut Progress, span: &Span) {
        progress.start(span);
        for node in span.nodes() {
            if progress.change(node).weight() <= 0 || progress.graph.successors(node).is_empty() {
                self.roots.push(node);
            }
            progress.count(node, |_| {});
        }
    }

    fn final_roots(&mut self, progress: &mut Progress, span: &Span) {
        self.roots.extend(span.nodes().filter(|&node| progress.graph.is_final(node)));
    }

    fn place_on_demand(&mut self, graph: &Graph, progress: &mut Progress, span: &Span) -> Pressure {
        progress.start(span);
        self.attempt.clear();
        let mut peak = progress.pressure;
        self.demanded.extend(self.roots.iter().rev().map(|&root| (root, false)));
        while let Some((node, is_expanded)) = self.demanded.pop() {
            if progress.is_placed(node) {
                continue;
            }
            if !is_expanded && !progress.is_ready(node) {
                self.demanded.push((node, true));
                let first = self.demanded.len();
                let missing = graph.predecessors(node).iter().filter(|&&n| !progress.is_placed(n));
                self.demanded.extend(missing.map(|&node| (node, false)));
                // The deepest goes first, so that shallow results wait for the shortest time.
                let key = |&(node, _): &(Node, bool)| (graph.nodes[node].depth, !node.0);
                self.demanded[first..].sort_unstable_by_key(key);
                continue;
            }
            let mut next = Some(node);
            while let Some(node) = next {
                progress.place(node, |candidate| self.freeing.push(candidate));
                self.attempt.push(node);
                peak = peak.max(progress.pressure);
                next = std::iter::from_fn(|| self.freeing.pop())
                    .find(|&node| progress.is_ready(node) && progress.change(node).weight() <= 0);
            }
        }
        peak
    }
}
