//! Turns a cycle with several entries into a loop.
//!
//! Every edge to an entry, from inside the cycle or outside, goes to a new header instead, with a
//! number that says which entry it meant. Whatever dominated a use before still does, so only the
//! entries' phis have to move.

use super::{append, funnel, jump};
use wavec_ir::{Block, Body, Cfg, Dominators, IdMap, IntPredicate, Op, Type};

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    None,
    /// It leads to the block that is being looked at.
    Leads,
    InCycle,
    /// What is known of the edges to it is out of date.
    Repaired,
}

/// Repairs such cycles as do not touch each other, and tells whether there was any.
pub(super) fn repair(body: &mut Body, cfg: &Cfg, dominators: &Dominators) -> bool {
    let closes_bad_cycle = |from: Block, to: Block| {
        cfg.position(from) >= cfg.position(to) && !dominators.dominates(to, from)
    };
    let is_bad = |&&to: &&Block| cfg.predecessors(to).iter().any(|&it| closes_bad_cycle(it, to));
    let mut marks = IdMap::default();
    for &first in cfg.order.iter().filter(is_bad) {
        marks.resize(body.blocks.len(), Mark::None);
        // Every path back from it ends at its dominator.
        let above = dominators.parent(first);
        let mut is_stale = marks[first] == Mark::Repaired;
        let leading = spread(
            first,
            |block| cfg.predecessors(block),
            |block| {
                is_stale |= block != above && marks[block] == Mark::Repaired;
                let is_new = !is_stale && block != above && marks[block] == Mark::None;
                is_new.then(|| marks[block] = Mark::Leads).is_some()
            },
        );
        if !is_stale {
            let cycle = spread(
                first,
                |block| &body.blocks[block].successors,
                |block| {
                    (marks[block] == Mark::Leads).then(|| marks[block] = Mark::InCycle).is_some()
                },
            );
            let is_inside = |block: Block| marks[block] == Mark::InCycle;
            let is_entry = |&to: &Block| !cfg.predecessors(to).iter().all(|&it| is_inside(it));
            let mut entries: Vec<Block> = cycle.into_iter().filter(is_entry).collect();
            entries.sort_by_key(|&entry| cfg.position(entry));
            dispatch(body, cfg, &entries, is_inside);
        }
        for block in leading {
            marks[block] = if marks[block] == Mark::InCycle { Mark::Repaired } else { Mark::None };
        }
    }
    !marks.is_empty()
}

/// The blocks that `start` reaches through those that `admit` takes, which it does once.
fn spread<'a>(
    start: Block,
    neighbours: impl Fn(Block) -> &'a [Block],
    mut admit: impl FnMut(Block) -> bool,
) -> Vec<Block> {
    let (mut reached, mut work) = (Vec::new(), vec![start]);
    while let Some(block) = work.pop() {
        if admit(block) {
            reached.push(block);
            work.extend(neighbours(block));
        }
    }
    reached
}

fn dispatch(body: &mut Body, cfg: &Cfg, entries: &[Block], is_inside: impl Fn(Block) -> bool) {
    // Each entry gets one block for its edges from outside the cycle, and one for those from inside.
    let mut numbers = Vec::new();
    for (number, &entry) in (0..).zip(entries) {
        let (inside, outside): (Vec<Block>, Vec<Block>) =
            cfg.predecessors(entry).iter().partition(|&&from| is_inside(from));
        let number = body.constant(Type::I32, number);
        numbers.extend([inside, outside].map(|sources| (funnel(body, &sources, entry), number)));
    }
    let header = body.add_block();
    let mut moved = Vec::new();
    for &entry in entries {
        let count = body.phis(entry).len();
        moved.extend(body.blocks[entry].insts.drain(..count));
    }
    for &phi in &moved {
        let undef = body.undef(body[phi].ty);
        let own = |gate| body.incoming(phi).find(|pair| pair.0 == gate).unwrap_or((gate, undef));
        let incoming: Vec<_> = numbers.iter().map(|&(gate, _)| own(gate)).collect();
        body.set_incoming(phi, &incoming);
    }
    numbers.iter().for_each(|&(gate, _)| body.blocks[gate].successors[0] = header);
    let meant = body.make_phi(Type::I32, &numbers, 0);
    moved.push(meant);
    body.blocks[header].insts = moved;

    let (&last, others) = entries.split_last().expect("the cycle has entries");
    let mut block = header;
    for (&entry, &(_, number)) in others.iter().zip(numbers.iter().step_by(2)) {
        let test = append(body, block, Op::ICmp(IntPredicate::Eq), Type::I1, &[meant, number]);
        append(body, block, Op::Branch, Type::VOID, &[test]);
        let next = body.add_block();
        body.blocks[block].successors.extend([entry, next]);
        block = next;
    }
    jump(body, block, last);
}
