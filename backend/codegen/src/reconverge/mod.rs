//! Gives any control flow a shape that a wave can follow.
//!
//! Afterwards the graph is reducible; one block returns, which is the last but for one that
//! discards the wave; every loop is entered from a
//! preheader that has no other successor, and has one latch, its last block; and the blocks are
//! numbered in the order in which the wave visits them ([`order`]). No instruction is duplicated,
//! so barriers and other convergent operations keep their meaning.

mod irreducible;
mod order;

pub use order::Layout;

use wavec_ir::{Block, Body, Cfg, Dominators, Flags, LaneOp, Loops, Op, TargetOp, Type, Value};

/// Whether this is where killed lanes go. The wave gets there only if no lane reaches the return.
pub fn is_discard(body: &Body, block: Block) -> bool {
    body[body.blocks[block].insts[0]].op == Op::Target(TargetOp::Lanes(LaneOp::Discard))
}

pub fn run(body: &mut Body) -> Layout {
    let exit = merge_exits(body);
    if body.blocks.len() == 1 {
        return Layout::single_block();
    }
    loop {
        let cfg = Cfg::new(body);
        let dominators = Dominators::new(&cfg);
        if irreducible::repair(body, &cfg, &dominators) {
            continue;
        }
        let loops = Loops::new(&cfg, &dominators);
        if !add_preheaders_and_latches(body, &cfg, &loops) {
            return order::arrange(body, &cfg, &dominators, &loops, exit);
        }
    }
}

/// Appends an instruction to `block`.
fn append(body: &mut Body, block: Block, op: Op, ty: Type, args: &[Value]) -> Value {
    let value = body.make(op, ty, args, Flags::NONE, 0);
    body.blocks[block].insts.push(value);
    value
}

fn jump(body: &mut Body, from: Block, to: Block) {
    append(body, from, Op::Jump, Type::VOID, &[]);
    body.blocks[from].successors.push(to);
}

/// The value that `incoming` gives in `block`: a new phi, unless all are one value.
fn merge(body: &mut Body, block: Block, incoming: &[(Block, Value)]) -> Value {
    let first = incoming[0].1;
    if incoming.iter().all(|pair| pair.1 == first) {
        return first;
    }
    let phi = body.make_phi(body[first].ty, incoming, body[first].line);
    body.blocks[block].insts.push(phi);
    phi
}

/// Sends every return, and every dead end, to one block, and gives that block.
fn merge_exits(body: &mut Body) -> Block {
    let ends: Vec<Block> = body
        .blocks
        .ids()
        .filter(|&block| body.blocks[block].successors.is_empty() && !is_discard(body, block))
        .collect();
    match ends[..] {
        [] => return Block::NONE,
        [only] => return only,
        _ => {}
    }
    let exit = body.add_block();
    let last: Vec<Value> = ends.iter().map(|&end| body.terminator(end)).collect();
    let model = last.iter().copied().find(|&inst| body[inst].op == Op::Return).unwrap_or(last[0]);
    let mut results = body.args(model).to_vec();
    for (index, result) in results.iter_mut().enumerate() {
        let undef = body.undef(body[*result].ty);
        let values = last.iter().map(|&inst| body.args(inst).get(index).copied().unwrap_or(undef));
        let incoming: Vec<_> = ends.iter().copied().zip(values).collect();
        *result = merge(body, exit, &incoming);
    }
    append(body, exit, body[model].op, Type::VOID, &results);
    for end in ends {
        body.blocks[end].insts.pop();
        jump(body, end, exit);
    }
    exit
}

/// Leads the edges from `sources` to `target` through a new block, and gives that block.
fn funnel(body: &mut Body, sources: &[Block], target: Block) -> Block {
    let (through, mut sources) = (body.add_block(), sources.to_vec());
    sources.sort_unstable();
    for phi in body.phis(target).to_vec() {
        let (moved, mut kept): (Vec<_>, Vec<_>) =
            body.incoming(phi).partition(|pair| sources.binary_search(&pair.0).is_ok());
        kept.push((through, merge(body, through, &moved)));
        body.set_incoming(phi, &kept);
    }
    jump(body, through, target);
    for source in sources {
        let successors = body.blocks[source].successors.iter_mut();
        successors.filter(|to| **to == target).for_each(|to| *to = through);
    }
    through
}

/// Tells whether a block was added.
fn add_preheaders_and_latches(body: &mut Body, cfg: &Cfg, loops: &Loops) -> bool {
    let count = body.blocks.len();
    for &header in cfg.order.iter().filter(|&&block| loops.header(block) == block) {
        // Predecessors come in reverse postorder, so the back edges are last.
        let sources = cfg.predecessors(header);
        let first_latch =
            sources.partition_point(|&from| cfg.position(from) < cfg.position(header));
        let (entries, latches) = sources.split_at(first_latch);
        if !matches!(*entries, [only] if body.blocks[only].successors.len() == 1) {
            funnel(body, entries, header);
        }
        if !matches!(*latches, [only] if loops.header(only) == header) {
            funnel(body, latches, header);
        }
    }
    body.blocks.len() > count
}
