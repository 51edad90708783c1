//! Integer comparisons and selects.

use super::{Builder, Operand, Sign, mask};
use IntPredicate::*;
use wavec_ir::{Flags, IntPredicate, Op, TargetOp, Type, Value};

/// The same order on unsigned numbers.
pub fn unsigned(predicate: IntPredicate) -> IntPredicate {
    match predicate {
        Slt => Ult,
        Sle => Ule,
        Sgt => Ugt,
        Sge => Uge,
        _ => predicate,
    }
}

impl Builder<'_> {
    /// The outcome of a comparison, if what is known of its operands settles it.
    pub(super) fn decide(&self, predicate: IntPredicate, a: Value, b: Value) -> Option<bool> {
        if a == b {
            return Some(matches!(unsigned(predicate), Eq | Ule | Uge));
        }
        let (a, b) = (self.facts(a), self.facts(b));
        if matches!(predicate, Eq | Ne) {
            return (a.ones & b.zeros | a.zeros & b.ones != 0).then_some(predicate == Ne);
        }
        let (a, b) = (a.range(predicate.is_signed()), b.range(predicate.is_signed()));
        let less =
            |a: (i128, i128), b: (i128, i128)| (a.1 < b.0 || a.0 >= b.1).then_some(a.1 < b.0);
        match unsigned(predicate) {
            Ult => less(a, b),
            Ugt => less(b, a),
            Uge => less(a, b).map(|holds| !holds),
            _ => less(b, a).map(|holds| !holds),
        }
    }

    pub fn icmp(&mut self, predicate: IntPredicate, a: Value, b: impl Operand) -> Value {
        let (a, b) = self.operands(a, b);
        if let Some(holds) = self.decide(predicate, a, b) {
            return self.boolean(holds);
        }
        if self.as_constant(a).is_some() {
            return self.icmp(predicate.swapped(), b, a);
        }
        let folded = match self.as_constant(b) {
            _ if self.ty(a) == Type::I64 => self.compare_halves(predicate, a, b),
            Some(bits) => self.compare_with_constant(predicate, a, b, bits),
            None => None,
        };
        folded.unwrap_or_else(|| self.emit(Op::ICmp(predicate), Type::I1, &[a, b], Flags::NONE))
    }

    /// Compares one half of two `i64`s, where the other cannot matter.
    fn compare_halves(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Option<Value> {
        if let Some(sign) = self.common_extension(a, b) {
            let (a, b) = (self.low(a), self.low(b));
            return Some(self.icmp(sign.pick(unsigned(predicate), predicate), a, b));
        }
        let (a_low, b_low) =
            (self.facts(a).half(0).as_constant(), self.facts(b).half(0).as_constant()?);
        let by_high = match unsigned(predicate) {
            _ if a_low == Some(b_low) => true,
            Ult | Uge => b_low == 0,
            Ugt | Ule => b_low == mask(32),
            _ => false,
        };
        by_high.then(|| {
            let (a, b) = (self.high(a), self.high(b));
            self.icmp(predicate, a, b)
        })
    }

    fn compare_with_constant(
        &mut self,
        predicate: IntPredicate,
        a: Value,
        b: Value,
        bits: u64,
    ) -> Option<Value> {
        let (condition, if_true, if_false) = match self.op(a) {
            op @ (Op::ZExt | Op::SExt) => {
                let condition = self.extended_condition(a, op)?;
                (condition, self.int(if op == Op::ZExt { 1 } else { u32::MAX }), self.int(0))
            }
            Op::Select => (self.arg(a, 0), self.arg(a, 1), self.arg(a, 2)),
            // The sign of a value is that of the value shifted right.
            Op::AShr if matches!((predicate, bits as i32), (Slt | Sge, 0) | (Sgt | Sle, -1)) => {
                return Some(self.icmp(predicate, self.arg(a, 0), b));
            }
            _ => return None,
        };
        let outcomes = (self.decide(predicate, if_true, b)?, self.decide(predicate, if_false, b)?);
        let (if_true, if_false) = (self.boolean(outcomes.0), self.boolean(outcomes.1));
        Some(self.select(condition, if_true, if_false))
    }

    /// Whether bit `index` of an `i32` is set.
    pub fn bit(&mut self, value: Value, index: u32) -> Value {
        if let Some((inner, by)) = self.with_constant(value, Op::LShr)
            && index + (by as u32) < 32
        {
            return self.bit(inner, index + by as u32);
        }
        if index > 0 && self.facts(value).unsigned_bits() == index + 1 {
            return self.icmp(Ugt, value, mask(index));
        }
        let bit = self.and(value, 1u64 << index);
        self.icmp(Ne, bit, 0)
    }

    /// The `i32` and the index of the one bit that makes `condition` true by being set.
    pub(super) fn tested_bit(&self, condition: Value) -> Option<(Value, u32)> {
        let Op::ICmp(predicate @ (Ne | Slt)) = self.op(condition) else { return None };
        let value = self.arg(condition, 0);
        if self.ty(value) != Type::I32 || self.as_constant(self.arg(condition, 1)) != Some(0) {
            return None;
        }
        let possible = self.facts(value).max();
        match predicate {
            Slt => Some((value, 31)),
            _ => (possible == 1).then_some((value, 0)),
        }
    }

    pub fn select(&mut self, condition: Value, a: Value, b: impl Operand) -> Value {
        let ty = self.ty(a);
        let (condition, b) = (self.defined(condition), b.value(self, ty));
        if let Some(holds) = self.as_constant(condition) {
            return if holds == 1 { a } else { b };
        }
        if let Some((inverse, _)) = self.with_constant(condition, Op::Xor) {
            return self.select(inverse, b, a);
        }
        let arm = |value, index| match self.op(value) {
            Op::Select if self.arg(value, 0) == condition => self.arg(value, index),
            _ => value,
        };
        let (a, b) = (arm(a, 1), arm(b, 2));
        if a == b || self.is_undef(b) {
            return a;
        }
        if self.is_undef(a) {
            return b;
        }
        let is_split = |value| matches!(self.op(value), Op::Const(_) | Op::Target(TargetOp::Pack));
        match (ty, self.as_constant(a), self.as_constant(b)) {
            (Type::I1, Some(1), _) => self.or(condition, b),
            (Type::I1, _, Some(0)) => self.and(condition, a),
            (Type::I1, Some(_), _) => {
                let inverse = self.not(condition);
                self.and(inverse, b)
            }
            (Type::I1, _, Some(_)) => {
                let inverse = self.not(condition);
                self.or(inverse, a)
            }
            (Type::I32, Some(bits @ (1 | 0xffff_ffff)), Some(0)) => {
                self.condition_to_int(condition, Sign::of(bits != 1))
            }
            (Type::I64, ..) if is_split(a) || is_split(b) => {
                self.by_halves(a, b, |this, a, b| this.select(condition, a, b))
            }
            _ => match self.selected_extreme(condition, a, b) {
                Some(op) => self.extreme(op, a, b),
                None => self.emit(Op::Select, ty, &[condition, a, b], Flags::NONE),
            },
        }
    }

    /// The minimum or maximum that a select of two `i32`s by their own comparison is.
    fn selected_extreme(&self, condition: Value, a: Value, b: Value) -> Option<Op> {
        let Op::ICmp(predicate) = self.op(condition) else { return None };
        let predicate = match self.body.args(condition) {
            _ if self.ty(a) != Type::I32 => return None,
            args if args == [a, b] => predicate,
            args if args == [b, a] => predicate.swapped(),
            _ => return None,
        };
        match predicate {
            Eq | Ne => None,
            Ult | Ule => Some(Op::UMin),
            Ugt | Uge => Some(Op::UMax),
            Slt | Sle => Some(Op::SMin),
            Sgt | Sge => Some(Op::SMax),
        }
    }

    /// A select whose arms may both be numbers.
    pub fn choose(
        &mut self,
        condition: Value,
        ty: Type,
        a: impl Operand,
        b: impl Operand,
    ) -> Value {
        let a = a.value(self, ty);
        self.select(condition, a, b)
    }
}
