//! Reorders a block to hide latency, within a register budget.
//!
//! A cursor walks the given order with a clock. The only move is to hoist a later node to the
//! cursor: a load, with what it needs, as early as registers allow, or any ready node when the one
//! at the cursor would stall. A hoist raises the pressure only between the cursor and the node's old
//! place, so checking that stretch keeps the whole block within the budget.

use super::graph::{Graph, Node, Span};
use super::progress::{Pressure, Progress};
use wavec_ir::IdMap;

/// How many nodes ahead of the cursor a load may be.
const LOAD_WINDOW: usize = 256;
/// How many loads that cannot move are passed over in search of one that can.
const BLOCKED_LOADS: usize = 8;
/// The most nodes that move with a load.
const SLICE_NODES: usize = 16;
/// How many nodes the cursor passes before loads that could not move are tried again.
const RETRY_DISTANCE: usize = 4;
/// How far ahead to look for a node to fill a short stall, and a long one.
const SHORT_WINDOW: usize = 12;
const LONG_WINDOW: usize = 64;
/// A stall of more cycles than this is taken to be for memory.
const LONG_STALL: u32 = 12;
/// Stands in `levels` for a node that has been hoisted.
const GONE: Pressure = Pressure { vector: i32::MIN / 2, scalar: i32::MIN / 2 };

/// A load's index in `given`, and what last kept it from moving.
#[derive(Clone, Copy)]
struct Load {
    place: usize,
    obstacle: Obstacle,
}

#[derive(Clone, Copy)]
enum Obstacle {
    /// Nothing that is sure to last.
    Passing,
    /// Another load that it needs.
    Load(Node),
    /// The time at which something that it needs arrives.
    Arrival(u32),
}

pub struct Hider<'a, 'b> {
    graph: &'a Graph,
    progress: &'b mut Progress<'a>,
    budget: Pressure,
    /// Each node's index in `given`.
    places: IdMap<Node, u32>,
    /// When a placed node's results can be read, or when a ready node can start.
    times: IdMap<Node, u32>,
    given: Vec<Node>,
    /// At least the pressure after each node of `given`.
    levels: Vec<Pressure>,
    /// The loads that the cursor has not passed, last first.
    loads: Vec<Load>,
    slice: Vec<Node>,
    result: Vec<Node>,
    cursor: usize,
    now: u32,
}

impl<'a, 'b> Hider<'a, 'b> {
    pub fn new(progress: &'b mut Progress<'a>, budget: Pressure) -> Self {
        let graph = progress.graph;
        let longest = graph.spans.iter().map(|span| span.nodes.len()).max().unwrap_or(0);
        Self {
            graph,
            progress,
            budget,
            places: IdMap::filled(graph.nodes.len(), 0),
            times: IdMap::filled(graph.nodes.len(), 0),
            given: Vec::new(),
            levels: Vec::with_capacity(longest),
            loads: Vec::new(),
            slice: Vec::with_capacity(SLICE_NODES),
            result: Vec::with_capacity(longest),
            cursor: 0,
            now: 0,
        }
    }

    pub fn run(&mut self, span: &Span, order: &mut [Node]) {
        self.start(span, order);
        let mut retry_at = 0;
        while let Some(&head) = self.given.get(self.cursor) {
            if self.progress.is_placed(head) {
                self.cursor += 1;
            } else if self.cursor >= retry_at {
                self.hoist_loads();
                retry_at = self.cursor + RETRY_DISTANCE;
            } else if self.times[head] <= self.now {
                self.place(head);
            } else if !self.fill_stall(self.times[head] - self.now) {
                if self.times[head] - self.now > LONG_STALL {
                    // What has arrived by then may be another load's address.
                    retry_at = self.cursor;
                }
                self.now = self.times[head];
            }
        }
        order.copy_from_slice(&self.result);
    }

    fn start(&mut self, span: &Span, order: &[Node]) {
        self.given.clear();
        self.given.extend(order);
        self.levels.clear();
        self.progress.start(span);
        for (place, &node) in order.iter().enumerate() {
            self.places[node] = place as u32;
            self.progress.count(node, |_| {});
            self.levels.push(self.progress.pressure);
        }
        self.loads.clear();
        let places = (0..order.len()).rev().filter(|&at| self.graph.nodes[order[at]].is_load);
        self.loads.extend(places.map(|place| Load { place, obstacle: Obstacle::Passing }));
        self.progress.start(span);
        self.result.clear();
        (self.cursor, self.now) = (0, 0);
    }

    /// When the values that `node` reads from placed nodes will all be there.
    fn operands_arrive(&self, node: Node) -> u32 {
        let definers = self.graph.reads(node).iter().map(|&value| self.graph.values[value].definer);
        let placed = definers.filter(|&from| from != Node::NONE && self.progress.is_placed(from));
        placed.map(|from| self.times[from]).max().unwrap_or(0)
    }

    fn place(&mut self, node: Node) {
        let data = &self.graph.nodes[node];
        self.now = self.now.max(self.times[node]) + data.issue;
        self.times[node] = self.now + data.latency;
        self.progress.place(node, |_| {});
        self.result.push(node);
        for &successor in self.graph.successors(node) {
            if self.progress.is_ready(successor) {
                self.times[successor] = self.operands_arrive(successor);
            }
        }
    }

    fn hoist(&mut self, node: Node) {
        let (place, change) = (self.places[node] as usize, self.progress.change(node));
        self.levels[self.cursor..place].iter_mut().for_each(|level| *level += change);
        self.levels[place] = GONE;
        self.place(node);
    }

    /// The highest pressure from now until just before the node at `place`.
    fn peak_before(&self, place: usize) -> Pressure {
        self.levels[self.cursor..place]
            .iter()
            .fold(self.progress.pressure, |peak, &at| peak.max(at))
    }

    fn fill_stall(&mut self, stall: u32) -> bool {
        let window = if stall > LONG_STALL { LONG_WINDOW } else { SHORT_WINDOW };
        let mut peak = self.progress.pressure;
        for place in self.cursor + 1..self.given.len().min(self.cursor + window) {
            peak = peak.max(self.levels[place - 1]);
            let node = self.given[place];
            if self.progress.is_ready(node)
                && self.times[node] <= self.now
                && peak.admits(self.progress.change(node), self.budget)
            {
                self.hoist(node);
                return true;
            }
        }
        false
    }

    fn hoist_loads(&mut self) {
        while self.loads.last().is_some_and(|it| self.progress.is_placed(self.given[it.place])) {
            self.loads.pop();
        }
        let mut blocked = 0;
        for index in (0..self.loads.len()).rev() {
            let Load { place, obstacle } = self.loads[index];
            if place > self.cursor + LOAD_WINDOW || blocked == BLOCKED_LOADS {
                break;
            }
            let load = self.given[place];
            if self.progress.is_placed(load) {
                continue;
            }
            let found = match obstacle {
                Obstacle::Load(other) if !self.progress.is_placed(other) => Err(obstacle),
                Obstacle::Arrival(time) if time > self.now + LONG_STALL => Err(obstacle),
                _ => self.find_slice(load),
            };
            self.loads[index].obstacle = found.err().unwrap_or(Obstacle::Passing);
            if found.is_err() || !self.slice_fits(place) {
                blocked += 1;
                continue;
            }
            for index in 0..self.slice.len() {
                self.hoist(self.slice[index]);
            }
        }
    }

    /// Gathers `load` and the nodes that it still needs, in order, unless they would wait for memory.
    fn find_slice(&mut self, load: Node) -> Result<(), Obstacle> {
        self.slice.clear();
        self.slice.push(load);
        let mut index = 0;
        while let Some(&node) = self.slice.get(index) {
            let arrival = self.operands_arrive(node);
            if arrival > self.now + LONG_STALL {
                return Err(Obstacle::Arrival(arrival));
            }
            for &needed in self.graph.predecessors(node) {
                if !self.progress.is_placed(needed) && !self.slice.contains(&needed) {
                    if self.graph.nodes[needed].is_load {
                        return Err(Obstacle::Load(needed));
                    } else if self.slice.len() == SLICE_NODES {
                        return Err(Obstacle::Passing);
                    }
                    self.slice.push(needed);
                }
            }
            index += 1;
        }
        self.slice.sort_unstable_by_key(|&node| self.places[node]);
        Ok(())
    }

    fn slice_fits(&self, last_place: usize) -> bool {
        let peak = self.peak_before(last_place);
        let made = self.slice.iter().map(|&node| self.graph.nodes[node].made);
        if peak.admits(made.fold(Pressure::default(), |sum, made| sum + made), self.budget) {
            return true;
        }
        let mut change = Pressure::default();
        let mut highest = change;
        for (index, &node) in self.slice.iter().enumerate() {
            change += self.progress.change_after(node, &self.slice[..index]);
            highest = highest.max(change);
        }
        self.progress.pressure.admits(highest, self.budget) && peak.admits(change, self.budget)
    }
}
