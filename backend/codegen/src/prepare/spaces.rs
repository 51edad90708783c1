//! Finds the address space that a flat pointer must point into, and accesses memory there.
//!
//! A flat access waits on two counters and cannot be scalar, and a cast to flat needs an aperture.
//! The space flows forwards from casts, and from a kernel's arguments, which the host can only
//! point at global memory. Each flat pointer of known space gets a twin in that space; accesses use
//! the twin, and the flat pointer dies unless something else needs it.

use super::is_kernel;
use crate::edit::{Builder, Replacements, match_phis_to_edges, remove_dead};
use wavec_ir::{Block, Body, Cfg, Flags, Function, IdMap, IntPredicate, Op, Space, Type, Value};

const FLAT_POINTER: Type = Type::pointer(Space::FLAT);
/// A body whose loops pass pointers round for longer keeps its flat accesses.
const MAX_ROUNDS: usize = 8;

/// The arguments from which a pointer takes its space; `None` if it does not.
fn sources(body: &Body, value: Value) -> Option<std::ops::Range<usize>> {
    match body[value].op {
        Op::PtrAdd => Some(0..1),
        Op::Select => Some(1..3),
        Op::Phi(_) => Some(0..body.args(value).len()),
        _ => None,
    }
}

/// The blocks must be in reverse postorder.
pub fn infer(body: &mut Body, function: &Function) {
    if !body.values.iter().any(|inst| inst.ty == FLAT_POINTER) {
        return;
    }
    let Some(spaces) = solve(body, is_kernel(function)) else { return };
    let twins = make_twins(body, &spaces);
    let mut replacements = Replacements::default();
    for block in body.blocks.ids() {
        for index in 0..body.blocks[block].insts.len() {
            let value = body.blocks[block].insts[index];
            let (addresses, writes) = match body[value].op {
                Op::Load(access) if !access.volatile => (1, false),
                Op::Store(a) | Op::Atomic(_, a) | Op::CmpXchg(a) | Op::MemSet(a) if !a.volatile => {
                    (1, true)
                }
                Op::MemCopy { to, from, .. } if !to.volatile && !from.volatile => (2, true),
                Op::AddrSpaceCast => {
                    let twin = twins.get(body.arg(value, 0).index());
                    let twin = twin.filter(|&&twin| twin != Value::NONE && twin != value);
                    if let Some(&twin) = twin.filter(|&&twin| body[twin].ty == body[value].ty) {
                        replacements.set(value, twin);
                    }
                    continue;
                }
                _ => continue,
            };
            for position in 0..addresses {
                let pointer = body.arg(value, position);
                let is_written = writes && position == 0;
                if twins[pointer] != Value::NONE
                    && !(is_written && spaces[pointer] == Some(Space::CONSTANT))
                {
                    body.args_mut(value)[position] = twins[pointer];
                }
            }
        }
    }
    replacements.apply(body);
    remove_dead(body);
}

/// The space of each flat pointer: flat if it is not known, and `None` if any will do.
fn solve(body: &Body, is_kernel: bool) -> Option<IdMap<Value, Option<Space>>> {
    let start = |value: Value| match body[value].op {
        _ if body[value].ty != FLAT_POINTER => Some(Space::FLAT),
        Op::Param(_) if is_kernel => Some(Space::GLOBAL),
        Op::AddrSpaceCast => match body[body.arg(value, 0)].ty.space() {
            known @ Some(Space::GLOBAL | Space::CONSTANT | Space::LOCAL | Space::PRIVATE) => known,
            _ => Some(Space::FLAT),
        },
        Op::Undef | Op::PtrAdd | Op::Select | Op::Phi(_) => None,
        _ => Some(Space::FLAT),
    };
    let mut spaces: IdMap<Value, Option<Space>> = body.values.ids().map(start).collect();
    for _ in 0..MAX_ROUNDS {
        let mut changed = false;
        for &value in body.blocks.iter().flat_map(|block| &block.insts) {
            let Some(range) = sources(body, value).filter(|_| body[value].ty == FLAT_POINTER)
            else {
                continue;
            };
            let known = body.args(value)[range].iter().filter_map(|&source| spaces[source]);
            let space = known.reduce(|a, b| if a == b { a } else { Space::FLAT });
            changed |= std::mem::replace(&mut spaces[value], space) != space;
        }
        if !changed {
            return Some(spaces);
        }
    }
    None
}

fn make_twins(body: &mut Body, spaces: &IdMap<Value, Option<Space>>) -> IdMap<Value, Value> {
    let twin_type = |value: Value| spaces[value].filter(|&to| to != Space::FLAT).map(Type::pointer);
    let mut twins = IdMap::filled(body.values.len(), Value::NONE);
    let mut derived = Vec::new();
    for block in body.blocks.ids() {
        let old = std::mem::take(&mut body.blocks[block].insts);
        let mut builder = Builder::new(body, block);
        let params = if block == Body::ENTRY { builder.body.params.clone() } else { Vec::new() };
        for param in params {
            if let Some(ty) = twin_type(param) {
                twins[param] = builder.emit(Op::AddrSpaceCast, ty, &[param]);
            }
        }
        for value in old {
            builder.place(value);
            let Some(ty) = twin_type(value) else { continue };
            let inst = builder.body[value];
            builder.line = inst.line;
            if inst.op == Op::AddrSpaceCast {
                twins[value] = builder.body.arg(value, 0);
                continue;
            }
            let mut args = builder.body.args(value).to_vec();
            if inst.op == Op::PtrAdd {
                let index = ty.space().expect("a twin is a pointer").index_type();
                args[1] = builder.resize(args[1], index);
            }
            twins[value] = builder.flagged(inst.op, ty, &args, inst.flags & Flags::INBOUNDS);
            if inst.op.is_phi() {
                let incoming: Vec<_> = builder.body.incoming(value).collect();
                builder.body.set_incoming(twins[value], &incoming);
            }
            derived.push(twins[value]);
        }
    }
    for twin in derived {
        for position in sources(body, twin).unwrap_or_default() {
            let source = match twins[body.arg(twin, position)] {
                Value::NONE => body.undef(body[twin].ty),
                source => source,
            };
            body.args_mut(twin)[position] = source;
        }
    }
    twins
}

/// A flat atomic of 64 bits does nothing to private memory, so each one that may meet it tests its
/// address first. This comes before the ABI inputs are counted, as the test needs an aperture.
pub fn guard_wide_atomics(body: &mut Body) {
    let needs_guard = |body: &Body, value: Value| {
        let inst = &body[value];
        matches!(inst.op, Op::Atomic(..) | Op::CmpXchg(_))
            && inst.ty.bits() == 64
            && body[body.arg(value, 0)].ty == FLAT_POINTER
            && !inst.flags.has(Flags::NOT_PRIVATE)
    };
    let mut origin: IdMap<Block, Block> = body.blocks.ids().collect();
    let mut replacements = Replacements::default();
    let block_count = body.blocks.len();
    for block in body.blocks.ids() {
        if !body.blocks[block].insts.iter().any(|&value| needs_guard(body, value)) {
            continue;
        }
        let old = std::mem::take(&mut body.blocks[block]);
        let mut builder = Builder::new(body, block);
        for value in old.insts {
            if needs_guard(builder.body, value) {
                replacements.set(value, guard(&mut builder, value));
            } else {
                builder.place(value);
            }
        }
        builder.body.blocks[builder.block].successors = old.successors;
        origin.resize(body.blocks.len(), block);
    }
    if body.blocks.len() > block_count {
        replacements.apply(body);
        match_phis_to_edges(body, &Cfg::new(body), |block| origin[block]);
    }
}

fn guard(builder: &mut Builder, atomic: Value) -> Value {
    let (inst, mut args) = (builder.body[atomic], builder.body.args(atomic).to_vec());
    builder.line = inst.line;
    let flat = args[0];
    let private = builder.emit(Op::AddrSpaceCast, Type::pointer(Space::PRIVATE), &[flat]);
    let round_trip = builder.emit(Op::AddrSpaceCast, FLAT_POINTER, &[private]);
    let is_private = builder.compare(IntPredicate::Eq, round_trip, flat);
    let [yes, no, after] = [(); 3].map(|()| builder.body.add_block());
    builder.branch(is_private, yes, no);
    let incoming = [(yes, private), (no, flat)].map(|(block, pointer)| {
        (builder.block, args[0]) = (block, pointer);
        let old = builder.flagged(inst.op, inst.ty, &args, inst.flags | Flags::NOT_PRIVATE);
        builder.jump(after);
        (block, old)
    });
    builder.block = after;
    let old = builder.phi(inst.ty);
    builder.body.set_incoming(old, &incoming);
    old
}
