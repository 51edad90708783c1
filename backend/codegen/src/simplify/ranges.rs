//! The least and the greatest value of each integer, on IR whose types are not yet legal.
//!
//! Known bits, which legalization follows, cannot tell that a loop's counter stays small or that
//! a sum of small numbers does not wrap. A range holds of every value that is not poison.

use super::fold::is_word;
use super::loops::{Counter, Nest};
use crate::edit::Replacements;
use wavec_ir::{Body, Flags, IdMap, IntPredicate, Op, Type, Value};

/// Bounds on a value, read as a signed number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub min: i64,
    pub max: i64,
}

pub type Ranges = IdMap<Value, Range>;

/// Bounds that may lie outside every type.
pub type Span = (i128, i128);

impl Range {
    fn all(ty: Type) -> Self {
        let max = i64::MAX >> (64 - ty.bits().clamp(1, 64));
        Self { min: !max, max }
    }

    pub fn span(self) -> Span {
        (self.min.into(), self.max.into())
    }

    fn holds(self, (min, max): Span) -> bool {
        i128::from(self.min) <= min && max <= i128::from(self.max)
    }

    /// The bounds of a `ty` in this range, read as an unsigned number.
    pub fn unsigned(self, ty: Type) -> Span {
        if self.min >= 0 { self.span() } else { (0, (1 << ty.bits()) - 1) }
    }
}

/// The bounds of a product of two numbers of at most 64 bits.
pub fn product(a: Span, b: Span) -> Span {
    let corners = [(a.0, b.0), (a.0, b.1), (a.1, b.0), (a.1, b.1)];
    let corners = corners.map(|(a, b)| a.saturating_mul(b));
    corners.into_iter().fold((i128::MAX, i128::MIN), |(min, max), it| (min.min(it), max.max(it)))
}

/// Finds the ranges, and uses them: sums that cannot wrap say so, signed operations on numbers that
/// are not negative become unsigned, and decided comparisons become constants.
///
/// `width_of` bounds the bits of a parameter. The blocks must be in reverse postorder.
pub fn narrow(body: &mut Body, nest: &Nest, width_of: impl Fn(usize) -> Option<u32>) -> Ranges {
    let outcomes = [0, 1].map(|holds| body.constant(Type::I1, holds));
    let start = body.values.ids().map(|value| match body[value].op {
        Op::Param(index) if let Some(width @ ..32) = width_of(index as usize) => {
            Range { min: 0, max: (1 << width) - 1 }
        }
        _ if let Some(number) = body.as_signed(value) => Range { min: number, max: number },
        _ => Range::all(body[value].ty),
    });
    let mut ranges: Ranges = start.collect();
    let mut replacements = Replacements::default();
    for block in body.blocks.ids() {
        let counter = nest.shapes[block].and_then(|shape| Counter::of(body, shape));
        for index in 0..body.blocks[block].insts.len() {
            let value = body.blocks[block].insts[index];
            if !is_word(body[value].ty) {
                continue;
            }
            if let Op::ICmp(predicate) = body[value].op {
                if let Some(holds) = decide(body, &ranges, predicate, value) {
                    replacements.set(value, outcomes[usize::from(holds)]);
                }
                continue;
            }
            let span = match counter.filter(|counter| counter.phi == value) {
                Some(counter) => Some(counter.span()),
                None => span_of(body, &ranges, value),
            };
            if let Some(span) = span {
                ranges[value] = settle(body, &ranges, value, span);
            }
        }
    }
    replacements.apply(body);
    ranges
}

/// The bounds of the result, were it not cut to its type.
fn span_of(body: &Body, ranges: &Ranges, value: Value) -> Option<Span> {
    let (inst, args) = (&body[value], body.args(value));
    let union = |values: &[Value]| {
        let spans = values.iter().map(|&value| ranges[value].span());
        spans.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    };
    let (a, b) = match (inst.op, args) {
        (Op::Phi(_), _) => return union(args),
        (Op::Select, _) => return union(&args[1..]),
        (_, &[a, ..]) if !is_word(body[a].ty) => return None,
        (Op::SExt | Op::Trunc, &[a]) => return Some(ranges[a].span()),
        (Op::ZExt, &[a]) => return Some(ranges[a].unsigned(body[a].ty)),
        (_, &[a, b]) if body[b].ty == inst.ty => (ranges[a], ranges[b]),
        _ => return None,
    };
    let [unsigned_a, unsigned_b] = [a, b].map(|range| range.unsigned(inst.ty));
    let amount = (b.min == b.max && (0..inst.ty.bits().into()).contains(&b.min)).then_some(b.min);
    let (a, b) = (a.span(), b.span());
    Some(match inst.op {
        Op::Add => (a.0 + b.0, a.1 + b.1),
        Op::Sub => (a.0 - b.1, a.1 - b.0),
        Op::Mul => product(a, b),
        Op::Shl => product(a, (1 << amount?, 1 << amount?)),
        Op::LShr => (unsigned_a.0 >> amount?, unsigned_a.1 >> amount?),
        Op::AShr => (a.0 >> amount?, a.1 >> amount?),
        Op::And | Op::UMin => (0, unsigned_a.1.min(unsigned_b.1)),
        Op::Or | Op::Xor if a.0 >= 0 && b.0 >= 0 => {
            let ones = (1 << (128 - (a.1 | b.1).leading_zeros())) - 1;
            (0, ones.min(a.1 + b.1))
        }
        Op::UDiv if b.0 > 0 => (unsigned_a.0 / b.1, unsigned_a.1 / b.0),
        Op::URem if b.0 > 0 => (0, unsigned_a.1.min(b.1 - 1)),
        Op::SDiv if b.0 > 0 => ((a.0 / b.0).min(a.0 / b.1), (a.1 / b.0).max(a.1 / b.1)),
        Op::SRem if b.0 > 0 => (a.0.clamp(1 - b.1, 0), a.1.clamp(0, b.1 - 1)),
        Op::SMin => (a.0.min(b.0), a.1.min(b.1)),
        Op::SMax => (a.0.max(b.0), a.1.max(b.1)),
        _ => return None,
    })
}

/// The range of `value` from its span. The instruction learns what follows from that.
fn settle(body: &mut Body, ranges: &Ranges, value: Value, span: Span) -> Range {
    let (inst, all) = (body[value], Range::all(body[value].ty));
    let is_natural = || body.args(value).iter().all(|&arg| ranges[arg].min >= 0);
    let (op, learned) = match inst.op {
        Op::Add | Op::Sub | Op::Mul | Op::Shl if all.holds(span) => {
            let is_unsigned = is_natural() && span.0 >= 0;
            (inst.op, if is_unsigned { Flags::NSW | Flags::NUW } else { Flags::NSW })
        }
        Op::Add | Op::Sub | Op::Mul | Op::Shl if inst.flags.has(Flags::NSW) => {
            let [min, max] = [span.0, span.1].map(|it| it.clamp(all.min.into(), all.max.into()));
            return Range { min: min as i64, max: max as i64 };
        }
        _ if !all.holds(span) => return all,
        Op::SExt if is_natural() => (Op::ZExt, Flags::NNEG),
        Op::SDiv if is_natural() => (Op::UDiv, Flags::NONE),
        Op::SRem if is_natural() => (Op::URem, Flags::NONE),
        op => (op, Flags::NONE),
    };
    (body[value].op, body[value].flags) = (op, inst.flags | learned);
    Range { min: span.0 as i64, max: span.1 as i64 }
}

fn decide(body: &Body, ranges: &Ranges, predicate: IntPredicate, test: Value) -> Option<bool> {
    use IntPredicate::*;
    let ty = Some(body[body.arg(test, 0)].ty).filter(|&ty| is_word(ty))?;
    let [a, b] = [0, 1].map(|index| match ranges[body.arg(test, index)] {
        range if matches!(predicate, Ult | Ule | Ugt | Uge) => range.unsigned(ty),
        range => range.span(),
    });
    let always = |predicate| match predicate {
        Eq => a.0 == a.1 && a == b,
        Ne => a.1 < b.0 || b.1 < a.0,
        Ult | Slt => a.1 < b.0,
        Ule | Sle => a.1 <= b.0,
        Ugt | Sgt => a.0 > b.1,
        Uge | Sge => a.0 >= b.1,
    };
    if always(predicate) { Some(true) } else { always(predicate.inverse()).then_some(false) }
}
