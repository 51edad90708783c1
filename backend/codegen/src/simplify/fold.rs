//! Folds integer constants, on IR whose types are not yet legal.
//!
//! Legalization folds far more, but too late for what hangs on a constant before it: a branch whose
//! dead side needs an input, a loop's count, an index into a variable.

use crate::edit::Replacements;
use wavec_ir::{Body, Flags, Kind, Op, Type, Value};

/// Says whether a branch or a switch now tests a constant. The blocks must be in reverse postorder.
pub fn fold(body: &mut Body) -> bool {
    let mut replacements = Replacements::default();
    let mut decided = false;
    for block in body.blocks.ids() {
        for index in 0..body.blocks[block].insts.len() {
            let value = body.blocks[block].insts[index];
            replacements.rewrite_args(body, value);
            if matches!(body[value].op, Op::Branch | Op::Switch) {
                decided |= body.as_constant(body.arg(value, 0)).is_some();
            } else if let Some(simpler) = simplified(body, value) {
                replacements.set(value, simpler);
            }
        }
    }
    replacements.apply(body);
    decided
}

pub fn is_word(ty: Type) -> bool {
    ty.kind() == Kind::Int && !ty.is_vector() && ty.bits() <= 64
}

/// An earlier value or a constant that equals `value`.
fn simplified(body: &mut Body, value: Value) -> Option<Value> {
    let (op, ty) = (body[value].op, body[value].ty);
    match (op, body.args(value)) {
        (Op::Phi(_), &[only]) => Some(only),
        (Op::Phi(_), _) => None,
        (Op::Select, &[condition, yes, no]) if body[condition].ty == Type::I1 => {
            Some(if body.as_constant(condition)? == 1 { yes } else { no })
        }
        (Op::PtrAdd, &[pointer, offset]) => (body.as_constant(offset)? == 0).then_some(pointer),
        (_, &[a, ..]) if !is_word(ty) || !is_word(body[a].ty) => None,
        (Op::SExt, &[a]) => body.as_signed(a).map(|bits| body.constant(ty, bits as u64)),
        (Op::Trunc | Op::ZExt | Op::Freeze, &[a]) => match body.as_constant(a) {
            Some(bits) => Some(body.constant(ty, bits)),
            None if op == Op::Trunc && matches!(body[a].op, Op::ZExt | Op::SExt) => {
                Some(body.arg(a, 0)).filter(|&narrow| body[narrow].ty == ty)
            }
            None => None,
        },
        (_, &[a, b]) => match (body.as_constant(a), body.as_constant(b)) {
            (Some(_), Some(_)) => evaluate(body, op, a, b).map(|bits| body.constant(ty, bits)),
            (Some(_), None) if matches!(op, Op::Add | Op::Mul | Op::And | Op::Or | Op::Xor) => {
                body.args_mut(value).swap(0, 1);
                with_constant(body, value, b, a)
            }
            (None, Some(_)) => with_constant(body, value, a, b),
            _ => None,
        },
        _ => None,
    }
}

/// `None` where the result is poison, or the operation is not one of those folded here.
fn evaluate(body: &Body, op: Op, a: Value, b: Value) -> Option<u64> {
    let width = u64::from(body[a].ty.bits());
    let (signed_a, signed_b) = (body.as_signed(a)?, body.as_signed(b)?);
    let (a, b) = (body.as_constant(a)?, body.as_constant(b)?);
    Some(match op {
        Op::Add => a.wrapping_add(b),
        Op::Sub => a.wrapping_sub(b),
        Op::Mul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b)?,
        Op::URem => a.checked_rem(b)?,
        Op::SDiv => signed_a.checked_div(signed_b)? as u64,
        Op::SRem => signed_a.checked_rem(signed_b)? as u64,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Shl if b < width => a << b,
        Op::LShr if b < width => a >> b,
        Op::AShr if b < width => (signed_a >> b) as u64,
        Op::ICmp(predicate) => {
            let order = if predicate.is_signed() { signed_a.cmp(&signed_b) } else { a.cmp(&b) };
            u64::from(predicate.holds(order))
        }
        _ => return None,
    })
}

/// `value` is an operation of `variable` and `constant`. A sum of a sum is shortened in place.
fn with_constant(body: &mut Body, value: Value, variable: Value, constant: Value) -> Option<Value> {
    let second = body.as_signed(constant)?;
    match (body[value].op, second) {
        (Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Shl | Op::LShr | Op::AShr, 0)
        | (Op::Mul, 1)
        | (Op::And, -1) => Some(variable),
        (Op::Mul | Op::And, 0) | (Op::Or, -1) => Some(constant),
        (Op::Add, _) if body[variable].op == Op::Add => {
            let sum = body.as_signed(body.arg(variable, 1))?.checked_add(second)?;
            let total = body.constant(body[value].ty, sum as u64);
            let kept = if body.as_signed(total) == Some(sum) { Flags::NSW } else { Flags::NONE };
            body[value].flags = body[value].flags & body[variable].flags & (kept | Flags::NUW);
            let inner = body.arg(variable, 0);
            body.args_mut(value).copy_from_slice(&[inner, total]);
            None
        }
        _ => None,
    }
}
