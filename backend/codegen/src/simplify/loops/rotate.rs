//! Turns `while (test) body` into `if (test) do body while (test)`.
//!
//! A copy of the header guards the loop, and the header itself becomes its last block. The two meet
//! in one new block on the way into the body and in another on the way out, and whatever read a
//! value of the header now reads a phi there.

use super::{Nest, Shape};
use crate::edit::Builder;
use smallvec::SmallVec;
use wavec_ir::{Block, Body, IdMap, Inst, Op, Value};

/// The most instructions that are copied, phis aside.
const MAX_HEADER: usize = 16;

/// Where a value of a rotated header stands, and its phi for each of that block's successors.
#[derive(Clone, Copy)]
struct Moved {
    header: Block,
    phis: [Value; 2],
}

/// Says whether any loop was rotated. Phis are left naming blocks that are no longer predecessors.
pub fn run(body: &mut Body, nest: &Nest) -> bool {
    let chosen: Vec<Shape> =
        nest.shapes.iter().flatten().copied().filter(|&shape| pays(body, shape)).collect();
    if chosen.is_empty() {
        return false;
    }
    chosen.iter().for_each(|&shape| step_at_the_end(body, shape));
    let mut moved = IdMap::filled(body.values.len(), None);
    for shape in &chosen {
        for &value in &body.blocks[shape.header].insts {
            moved[value] = Some(Moved { header: shape.header, phis: [Value::NONE; 2] });
        }
    }
    read_through_phis(body, nest, &mut moved);
    let mut copies = IdMap::filled(body.values.len(), Value::NONE);
    // Later loops first, so that the block before each is still the one that its shape names.
    for &shape in chosen.iter().rev() {
        rotate(body, shape, &moved, &mut copies);
    }
    true
}

fn pays(body: &Body, shape: Shape) -> bool {
    let rest = &body.blocks[shape.header].insts[body.phis(shape.header).len()..];
    let may_copy = |&value: &Value| {
        let op = body[value].op;
        op == Op::Branch || !(op.has_side_effect() || matches!(op, Op::Alloca { .. }))
    };
    shape.exiting == shape.header
        && shape.latch != shape.header
        && rest.len() <= MAX_HEADER
        && rest.iter().all(may_copy)
}

/// Makes in the latch the sums that the header makes for the next turn. The loop would otherwise
/// carry both a counter and its successor.
fn step_at_the_end(body: &mut Body, shape: Shape) {
    let phis = body.phis(shape.header).len();
    for index in 0..phis {
        let phi = body.blocks[shape.header].insts[index];
        let [start, next] = shape.sources(body, phi);
        let rest = &body.blocks[shape.header].insts[phis..];
        if let (inst @ Inst { op: Op::Add | Op::Sub | Op::PtrAdd, .. }, &[a, b]) =
            (body[next], body.args(next))
            && rest.contains(&next)
        {
            let copy = body.make(inst.op, inst.ty, &[a, b], inst.flags, inst.line);
            let latch = &mut body.blocks[shape.latch].insts;
            latch.insert(latch.len() - 1, copy);
            body.set_incoming(phi, &[(shape.before, start), (shape.latch, copy)]);
        }
    }
}

fn read_through_phis(body: &mut Body, nest: &Nest, moved: &mut IdMap<Value, Option<Moved>>) {
    for block in body.blocks.ids() {
        for index in 0..body.blocks[block].insts.len() {
            let user = body.blocks[block].insts[index];
            let is_phi = body[user].op.is_phi();
            for position in 0..body.args(user).len() {
                let value = body.arg(user, position);
                let Some(Moved { header, phis }) = &mut moved[value] else { continue };
                if block == *header && !is_phi {
                    continue;
                }
                // The only edge that leaves the loop starts at its header.
                let first_is_inside =
                    nest.loops.contains(*header, body.blocks[*header].successors[0]);
                let phi =
                    &mut phis[usize::from(nest.loops.contains(*header, block) != first_is_inside)];
                if *phi == Value::NONE {
                    *phi = body.make_phi(body[value].ty, &[], body[value].line);
                }
                body.args_mut(user)[position] = *phi;
            }
        }
    }
}

fn rotate(
    body: &mut Body,
    shape: Shape,
    moved: &IdMap<Value, Option<Moved>>,
    copies: &mut IdMap<Value, Value>,
) {
    let Shape { before, header, .. } = shape;
    let (guard, meetings) = (body.add_block(), [body.add_block(), body.add_block()]);
    let insts = body.blocks[header].insts.clone();
    for &value in &insts {
        let inst = body[value];
        copies[value] = if inst.op.is_phi() {
            shape.sources(body, value)[0]
        } else {
            let copy = |&arg: &Value| if copies[arg] == Value::NONE { arg } else { copies[arg] };
            let args: SmallVec<[Value; 4]> = body.args(value).iter().map(copy).collect();
            let mut builder = Builder { body, block: guard, line: inst.line };
            builder.flagged(inst.op, inst.ty, &args, inst.flags)
        };
    }
    for (side, meeting) in meetings.into_iter().enumerate() {
        for &value in &insts {
            if let Some(phi) = moved[value].map(|it| it.phis[side]).filter(|&it| it != Value::NONE)
            {
                body.set_incoming(phi, &[(guard, copies[value]), (header, value)]);
                body.blocks[meeting].insts.push(phi);
            }
        }
        let next = std::mem::replace(&mut body.blocks[header].successors[side], meeting);
        Builder::new(body, meeting).jump(next);
        for index in 0..body.phis(next).len() {
            let sources = body.incoming_blocks_mut(body.blocks[next].insts[index]).iter_mut();
            sources.filter(|from| **from == header).for_each(|from| *from = meeting);
        }
    }
    body.blocks[guard].successors.extend(meetings);
    let entries = body.blocks[before].successors.iter_mut();
    entries.filter(|to| **to == header).for_each(|to| *to = guard);
}
