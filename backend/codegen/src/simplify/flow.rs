//! Clean-up of the control-flow graph, on legal or unlegalized IR.
//!
//! Afterwards every block is reachable and they are numbered in reverse postorder. No branch tests
//! a constant or has equal successors, and no phi has only one value. Each step is one walk that
//! says whether it changed an edge.

use super::speculate;
use crate::edit::{Replacements, match_phis_to_edges, rename_incoming};
use smallvec::smallvec;
use wavec_ir::{Block, Body, Cfg, IdMap, Op, Value};

/// How deep a nest of diamonds may be and still become selects.
const MAX_ROUNDS: usize = 4;

pub fn flow(body: &mut Body) {
    if body.blocks.len() == 1 {
        return;
    }
    let mut cfg = fold(body);
    for _ in 0..MAX_ROUNDS {
        let mut changed = false;
        for step in [merge_chains, speculate::run, forward_empty_blocks] {
            if step(body, &cfg) {
                changed = true;
                cfg = fold(body);
            }
        }
        if !changed {
            break;
        }
    }
    if !cfg.order.iter().copied().eq(body.blocks.ids()) {
        body.reorder_blocks(&cfg.order);
    }
}

/// Removes one-value phis and decided branches, until there are none.
fn fold(body: &mut Body) -> Cfg {
    loop {
        let cfg = Cfg::new(body);
        for block in body.blocks.ids().filter(|&block| !cfg.is_reachable(block)) {
            body.blocks[block] = Default::default();
        }
        match_phis_to_edges(body, &cfg, |block| block);
        let mut replacements = Replacements::default();
        let mut reached = IdMap::filled(body.blocks.len(), false);
        let (mut edges_changed, mut phis_changed) = (false, false);
        for &block in &cfg.order {
            // An edge is gone once an earlier block has dropped it, so decisions cascade.
            let is_open = |body: &Body, from: Block| {
                let successors = &body.blocks[from].successors;
                cfg.position(from) >= cfg.position(block)
                    || reached[from] && (successors.len() > 1 || successors[..] == [block])
            };
            for &phi in body.phis(block) {
                let open = body.incoming(phi).filter(|pair| is_open(body, pair.0));
                let mut values = open.map(|pair| replacements.get(pair.1)).filter(|&v| v != phi);
                if let Some(only) = values.next().filter(|&first| values.all(|v| v == first)) {
                    replacements.set(phi, only);
                    phis_changed = true;
                }
            }
            let is_reached = cfg.predecessors(block).iter().any(|&from| is_open(body, from));
            reached[block] = is_reached || block == Body::ENTRY;
            if let Some(only) = decided_successor(body, block, &replacements) {
                let terminator = body.terminator(block);
                body[terminator].op = Op::Jump;
                body.set_args(terminator, &[]);
                body.blocks[block].successors = smallvec![only];
                edges_changed = true;
            }
        }
        replacements.apply(body);
        if !edges_changed && !phis_changed {
            return cfg;
        }
    }
}

/// Whether entering `block` is undefined behaviour.
pub fn is_dead_end(body: &Body, block: Block) -> bool {
    matches!(body.blocks[block].insts[..], [only] if body[only].op == Op::Unreachable)
}

/// The one way that the branch or switch at the end of `block` can go.
fn decided_successor(body: &Body, block: Block, replacements: &Replacements) -> Option<Block> {
    let terminator = body.terminator(block);
    let successors = &body.blocks[block].successors;
    let tested = replacements.get(*body.args(terminator).first()?);
    match (body[terminator].op, body[tested].op) {
        (Op::Branch, Op::Const(0) | Op::Undef) => Some(successors[1]),
        (Op::Branch, Op::Const(_)) => Some(successors[0]),
        (Op::Branch, _) if successors[0] == successors[1] || is_dead_end(body, successors[1]) => {
            Some(successors[0])
        }
        (Op::Branch, _) if is_dead_end(body, successors[0]) => Some(successors[1]),
        (Op::Switch, Op::Const(bits)) if body[tested].ty.bits() <= 64 => {
            let is_case = |&case: &Value| body.as_constant(case) == Some(bits);
            let case = body.args(terminator)[1..].iter().position(is_case);
            Some(successors[case.map_or(0, |index| index + 1)])
        }
        (Op::Switch, _) if successors.len() == 1 => Some(successors[0]),
        _ => None,
    }
}

/// Appends each block to its only predecessor, where that has no other successor.
fn merge_chains(body: &mut Body, cfg: &Cfg) -> bool {
    let mut renamed: IdMap<Block, Block> = body.blocks.ids().collect();
    let mut changed = false;
    for &block in &cfg.order {
        while let [next] = body.blocks[block].successors[..] {
            if cfg.predecessors(next).len() != 1 {
                break;
            }
            let next_data = std::mem::take(&mut body.blocks[next]);
            let data = &mut body.blocks[block];
            data.insts.pop();
            data.insts.extend(next_data.insts);
            data.successors = next_data.successors;
            renamed[next] = block;
            changed = true;
        }
    }
    if changed {
        rename_incoming(body, &renamed);
    }
    changed
}

/// Sends the edges into a block that only jumps straight to where it jumps. A block before a
/// loop's header stays if it is the loop's way in, or where lanes meet before they go round again.
fn forward_empty_blocks(body: &mut Body, cfg: &Cfg) -> bool {
    let mut renamed: IdMap<Block, Block> = body.blocks.ids().collect();
    let mut changed = false;
    // Successors first, so that a chain of empty blocks is forwarded from its end.
    for &block in cfg.order[1..].iter().rev() {
        let data = &body.blocks[block];
        let (&[_], &[target]) = (&data.insts[..], &data.successors[..]) else { continue };
        let last_predecessor = cfg.predecessors(target)[cfg.predecessors(target).len() - 1];
        let is_lone_way_back =
            cfg.position(block) > cfg.position(target) && cfg.predecessors(block).len() == 1;
        if cfg.position(last_predecessor) >= cfg.position(target) && !is_lone_way_back {
            continue;
        }
        let has_phis = body[body.blocks[target].insts[0]].op.is_phi();
        let predecessors = cfg.predecessors(block);
        let can_redirect = |&from: &Block| {
            let successors = &body.blocks[from].successors;
            cfg.position(from) < cfg.position(block)
                && successors.len() <= 2
                && !(has_phis && successors.contains(&target))
        };
        if has_phis && predecessors.len() > 1 || !predecessors.iter().all(can_redirect) {
            continue;
        }
        for &from in predecessors {
            let successors = body.blocks[from].successors.iter_mut();
            successors.filter(|to| **to == block).for_each(|to| *to = target);
        }
        renamed[block] = predecessors[0];
        changed = true;
    }
    if changed {
        for &block in &cfg.order {
            renamed[block] = renamed[renamed[block]];
        }
        rename_incoming(body, &renamed);
    }
    changed
}
