//! Removes the paths of a function that constants rule out.
//!
//! This is no optimization, so it also happens at `-O0`: such a path may use an instruction that
//! the processor lacks, or a symbol that no library has.

use crate::{Block, Body, Cfg, Flags, IdMap, Kind, Op, Type, Value};
use smallvec::smallvec;

/// A round decides every branch but those behind a phi that loses an edge in that round.
const MAX_ROUNDS: usize = 16;

/// Replaces each load of `known` by its bits, and drops what is then never run.
pub(super) fn run(body: &mut Body, known: &[(Value, u64)]) {
    let mut known = known;
    for _ in 0..MAX_ROUNDS {
        fold(body, std::mem::take(&mut known));
        let decided = body.blocks.ids().filter(|&block| decide(body, block)).count();
        let cfg = Cfg::new(body);
        let kept: Vec<_> = body.blocks.ids().filter(|&block| cfg.is_reachable(block)).collect();
        body.reorder_blocks(&kept);
        if decided == 0 {
            break;
        }
    }
    forget_unused_addresses(body);
}

fn fold(body: &mut Body, known: &[(Value, u64)]) {
    let mut replaced: IdMap<Value, Value> = body.values.ids().collect();
    for &(load, bits) in known {
        replaced[load] = body.constant(body[load].ty, bits);
    }
    for block in Cfg::new(body).order {
        let mut insts = std::mem::take(&mut body.blocks[block].insts);
        insts.retain(|&value| {
            if let Some(bits) = evaluate(body, value, &replaced) {
                replaced[value] = body.constant(body[value].ty, bits);
            }
            replaced[value] == value
        });
        body.blocks[block].insts = insts;
    }
    let made = body.values.ids().skip(replaced.len());
    replaced.extend(made);
    body.replace_args(&replaced);
}

fn evaluate(body: &Body, value: Value, replaced: &IdMap<Value, Value>) -> Option<u64> {
    let (op, ty, args) = (body[value].op, body[value].ty, body.args(value));
    let is_small = |ty: Type| ty.kind() == Kind::Int && !ty.is_vector() && ty.bits() <= 64;
    if !is_small(ty) || !args.iter().all(|&arg| is_small(body[arg].ty)) {
        return None;
    }
    let arg = |index: usize| body.as_constant(replaced[*args.get(index)?]);
    let signed = |index: usize| body.as_signed(replaced[args[index]]);
    let either_is = |bits| [arg(0), arg(1)].contains(&Some(bits));
    let (ones, amount) =
        (u64::MAX >> (64 - ty.bits()), || arg(1).filter(|&it| it < ty.bits().into()));
    Some(match op {
        Op::Phi(_) => arg(0).filter(|&first| (1..args.len()).all(|it| arg(it) == Some(first)))?,
        Op::Select if arg(0)? != 0 => arg(1)?,
        Op::Select => arg(2)?,
        Op::Trunc | Op::ZExt | Op::Freeze => arg(0)?,
        Op::SExt => signed(0)? as u64,
        Op::And if either_is(0) => 0,
        Op::Or if either_is(ones) => ones,
        Op::And => arg(0)? & arg(1)?,
        Op::Or => arg(0)? | arg(1)?,
        Op::Xor => arg(0)? ^ arg(1)?,
        Op::Add => arg(0)?.wrapping_add(arg(1)?),
        Op::Sub => arg(0)?.wrapping_sub(arg(1)?),
        Op::Shl => arg(0)? << amount()?,
        Op::LShr => arg(0)? >> amount()?,
        Op::ICmp(predicate) => {
            let order = match predicate.is_signed() {
                true => signed(0)?.cmp(&signed(1)?),
                false => arg(0)?.cmp(&arg(1)?),
            };
            u64::from(predicate.holds(order))
        }
        _ => return None,
    })
}

/// Turns a branch on a constant into a jump, and tells whether it was one.
fn decide(body: &mut Body, block: Block) -> bool {
    let end = body.terminator(block);
    let constant = body.args(end).first().and_then(|&value| body.as_constant(value));
    let taken = match (body[end].op, constant) {
        (Op::Branch, Some(condition)) => usize::from(condition == 0),
        (Op::Switch, Some(_)) => {
            let is_match = |&case: &Value| body.as_constant(case) == constant;
            body.args(end)[1..].iter().position(is_match).map_or(0, |case| case + 1)
        }
        _ => return false,
    };
    let to = body.blocks[block].successors[taken];
    let mut others = std::mem::replace(&mut body.blocks[block].successors, smallvec![to]);
    others.sort_unstable();
    others.dedup();
    for other in others.into_iter().filter(|&other| other != to) {
        for phi in body.phis(other).to_vec() {
            let incoming: Vec<_> = body.incoming(phi).filter(|pair| pair.0 != block).collect();
            body.set_incoming(phi, &incoming);
        }
    }
    body[end].op = Op::Jump;
    body[end].flags = Flags::NONE;
    body.set_args(end, &[]);
    true
}

/// Later passes take every address among a body's values as a use, whether an instruction has it or not.
fn forget_unused_addresses(body: &mut Body) {
    let mut is_used = IdMap::filled(body.values.len(), false);
    let mut work: Vec<_> = body.blocks.iter().flat_map(|block| &block.insts).copied().collect();
    while let Some(value) = work.pop() {
        if !std::mem::replace(&mut is_used[value], true) {
            work.extend(body.args(value));
        }
    }
    for value in body.values.ids().filter(|&value| !is_used[value]) {
        if super::import::symbol_of(body[value].op).is_some() {
            body[value].op = Op::Undef;
        }
    }
}
