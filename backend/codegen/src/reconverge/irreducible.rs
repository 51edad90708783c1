//! Turns a cycle with several entries into a loop.
//!
//! Every edge to an entry, from inside the cycle or outside, goes to a new header instead, with a
//! number that says which entry it meant. Whatever dominated a use before still does, so only the
//! entries' phis have to move.

use super::{append, funnel, jump};
use wavec_ir::{Block, Body, Cfg, Dominators, IdMap, IntPredicate, Op, Type};

/// Repairs one such cycle, and tells whether there was one.
pub(super) fn repair_one(body: &mut Body, cfg: &Cfg, dominators: &Dominators) -> bool {
    let closes_bad_cycle = |from: Block, to: Block| {
        cfg.position(from) >= cfg.position(to) && !dominators.dominates(to, from)
    };
    let Some(&first) = (cfg.order.iter())
        .find(|&&to| cfg.predecessors(to).iter().any(|&from| closes_bad_cycle(from, to)))
    else {
        return false;
    };
    let above = dominators.parent(first);
    let allowed = |block| block != above && dominators.dominates(above, block);
    let count = body.blocks.len();
    let onward = reach(count, first, allowed, |block| &body.blocks[block].successors);
    let cycle = reach(count, first, |block| onward[block], |block| cfg.predecessors(block));
    let is_entry =
        |&block: &Block| cycle[block] && cfg.predecessors(block).iter().any(|&from| !cycle[from]);
    let entries: Vec<Block> = cfg.order.iter().copied().filter(is_entry).collect();
    dispatch(body, cfg, &entries, &cycle);
    true
}

/// The blocks that `start` reaches through `allowed` ones.
fn reach<'a>(
    count: usize,
    start: Block,
    allowed: impl Fn(Block) -> bool,
    neighbours: impl Fn(Block) -> &'a [Block],
) -> IdMap<Block, bool> {
    let mut reached = IdMap::filled(count, false);
    let mut work = vec![start];
    while let Some(block) = work.pop() {
        if allowed(block) && !std::mem::replace(&mut reached[block], true) {
            work.extend(neighbours(block));
        }
    }
    reached
}

fn dispatch(body: &mut Body, cfg: &Cfg, entries: &[Block], cycle: &IdMap<Block, bool>) {
    // Each entry gets one block for its edges from outside the cycle, and one for those from inside.
    let mut numbers = Vec::new();
    for (number, &entry) in (0..).zip(entries) {
        let (inside, outside): (Vec<Block>, Vec<Block>) =
            cfg.predecessors(entry).iter().partition(|&&from| cycle[from]);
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
