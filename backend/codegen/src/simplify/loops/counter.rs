//! The counter of a loop whose number of turns is a constant.

use super::Shape;
use crate::simplify::fold::is_word;
use wavec_ir::{Body, IntPredicate, Op, Value};

/// A phi that takes the values `first`, `first + step` and so on, as signed numbers.
#[derive(Clone, Copy)]
pub struct Counter {
    pub phi: Value,
    pub first: i64,
    pub step: i64,
    pub turns: u64,
}

impl Shape {
    /// What a phi of the header starts as, and what it becomes.
    pub fn sources(self, body: &Body, phi: Value) -> [Value; 2] {
        let first = usize::from(body.incoming_blocks(phi)[0] != self.before);
        [body.arg(phi, first), body.arg(phi, 1 - first)]
    }

    /// The start and the step of `phi`, if both are constants.
    pub fn progression(self, body: &Body, phi: Value) -> Option<(i64, i64)> {
        let [start, next] = self.sources(body, phi);
        let (counted, step) = peel(body, next);
        (counted == phi && is_word(body[phi].ty)).then_some((body.as_signed(start)?, step))
    }
}

/// `value` as another plus a constant.
fn peel(body: &Body, value: Value) -> (Value, i64) {
    let sign = match body[value].op {
        Op::Add => 1,
        Op::Sub => -1,
        _ => return (value, 0),
    };
    let constant = body.as_signed(body.arg(value, 1));
    constant.map_or((value, 0), |constant| (body.arg(value, 0), constant.wrapping_mul(sign)))
}

impl Counter {
    /// The least and the greatest of its values.
    pub fn span(self) -> (i128, i128) {
        let first = i128::from(self.first);
        let last = first + i128::from(self.turns - 1) * i128::from(self.step);
        (first.min(last), first.max(last))
    }

    pub fn of(body: &Body, shape: Shape) -> Option<Self> {
        use IntPredicate::*;
        let branch = body.terminator(shape.latch);
        if shape.exiting != shape.latch || body[branch].op != Op::Branch {
            return None;
        }
        let test = body.arg(branch, 0);
        let Op::ICmp(mut goes_on) = body[test].op else { return None };
        let [mut tested, mut bound] = [0, 1].map(|index| body.arg(test, index));
        if body.blocks[shape.latch].successors[0] != shape.header {
            goes_on = goes_on.inverse();
        }
        if body.as_constant(tested).is_some() {
            (tested, bound, goes_on) = (bound, tested, goes_on.swapped());
        }
        let (phi, ahead) = peel(body, tested);
        if !body.phis(shape.header).contains(&phi) {
            return None;
        }
        let (first, step) = shape.progression(body, phi)?;
        let (start, bound) = (i128::from(first) + i128::from(ahead), body.as_signed(bound)?.into());
        let (distance, stride): (i128, i128) = (bound - start, step.into());
        let repeats = match (goes_on, step.signum()) {
            (Ne, 1 | -1) if distance % stride == 0 && distance / stride >= 0 => distance / stride,
            (Ult | Slt, 1) | (Ugt | Sgt, -1) => (distance + stride - stride.signum()) / stride,
            (Ule | Sle, 1) | (Uge | Sge, -1) => (distance + stride) / stride,
            _ => return None,
        }
        .max(0);
        // None of the numbers may wrap, nor mean something else to an unsigned comparison.
        let half = 1i128 << (body[phi].ty.bits() - 1);
        let least = if goes_on.is_signed() || goes_on == Ne { -half } else { 0 };
        let compared = [start, start + repeats * stride, bound];
        let fits = compared.iter().all(|number| (least..half).contains(number))
            && (-half..half).contains(&(i128::from(first) + repeats * stride));
        fits.then_some(Self { phi, first, step, turns: u64::try_from(repeats + 1).ok()? })
    }
}
