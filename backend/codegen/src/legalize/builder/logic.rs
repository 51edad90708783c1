//! Bitwise operations on `i1`, `i32` and `i64`, and extensions within a register.

use super::{Builder, Operand, Sign, mask};
use wavec_ir::{Flags, Op, Type, Value};

impl Builder<'_> {
    pub fn and(&mut self, a: Value, b: impl Operand) -> Value {
        let (mut a, b) = self.commuted(a, b);
        let ty = self.ty(a);
        if ty == Type::I64 {
            return self.by_halves(a, b, Self::and);
        }
        if a == b || self.facts(a).max() & !self.facts(b).ones == 0 {
            return a;
        }
        if self.facts(b).max() & !self.facts(a).ones == 0 {
            return b;
        }
        if let Some(kept) = self.as_constant(b) {
            a = self.demanded(a, kept);
            if self.facts(a).max() & !kept == 0 {
                return a;
            }
            if let Some((inner, bits)) = self.with_constant(a, Op::And) {
                return self.and(inner, bits & kept);
            }
            if let Some((inner, by)) = self.with_constant(a, Op::AShr)
                && kept >> (32 - by) == 0
            {
                let shifted = self.lshr(inner, by);
                return self.and(shifted, kept);
            }
        }
        for (all_or_none, other) in [(a, b), (b, a)] {
            if let Some(condition) = self.extended_condition(all_or_none, Op::SExt) {
                return self.select(condition, other, 0);
            }
        }
        self.emit(Op::And, ty, &[a, b], Flags::NONE)
    }

    pub fn or(&mut self, a: Value, b: impl Operand) -> Value {
        self.or_with(a, b, Flags::NONE)
    }

    pub fn or_with(&mut self, a: Value, b: impl Operand, mut flags: Flags) -> Value {
        let (a, b) = self.commuted(a, b);
        let ty = self.ty(a);
        if ty == Type::I64 {
            return self.by_halves(a, b, |this, a, b| this.or_with(a, b, flags));
        }
        let (of_a, of_b) = (self.facts(a), self.facts(b));
        if a == b || of_b.max() & !of_a.ones == 0 {
            return a;
        }
        if of_a.max() & !of_b.ones == 0 {
            return b;
        }
        if let (Some((inner, first)), Some(second)) =
            (self.with_constant(a, Op::Or), self.as_constant(b))
        {
            return self.or(inner, first | second);
        }
        if of_a.max() & of_b.max() == 0 {
            flags = Flags::DISJOINT;
            for (left, right) in [(a, b), (b, a)] {
                if let Some((high, up)) = self.with_constant(left, Op::Shl)
                    && let Some((low, down)) = self.with_constant(right, Op::LShr)
                    && up + down == 32
                {
                    return self.fshr(high, low, down);
                }
            }
        }
        self.emit(Op::Or, ty, &[a, b], flags)
    }

    pub fn xor(&mut self, a: Value, b: impl Operand) -> Value {
        let (a, b) = self.commuted(a, b);
        let ty = self.ty(a);
        if a == b {
            return self.constant(ty, 0);
        }
        if ty == Type::I64 {
            return self.by_halves(a, b, Self::xor);
        }
        if let Some(flipped) = self.as_constant(b) {
            if flipped == 0 {
                return a;
            }
            if let Some((inner, bits)) = self.with_constant(a, Op::Xor) {
                return self.xor(inner, bits ^ flipped);
            }
            let inverse = match self.op(a) {
                Op::ICmp(predicate) => Some(Op::ICmp(predicate.inverse())),
                Op::FCmp(predicate) => Some(Op::FCmp(predicate.inverse())),
                _ => None,
            };
            if let Some(op) = inverse {
                return self.emit(op, ty, &[self.arg(a, 0), self.arg(a, 1)], self.body[a].flags);
            }
        }
        self.emit(Op::Xor, ty, &[a, b], Flags::NONE)
    }

    pub fn not(&mut self, value: Value) -> Value {
        self.xor(value, u64::MAX)
    }

    /// The bits of `a` where `chosen` has ones, and those of `b` elsewhere.
    pub fn blend(&mut self, chosen: Value, a: Value, b: Value) -> Value {
        let rest = self.not(chosen);
        let (a, b) = (self.and(a, chosen), self.and(b, rest));
        self.or(a, b)
    }

    /// A value that agrees with an `i32` in the bits `wanted`, without the steps that only change
    /// the others.
    pub fn demanded(&mut self, mut value: Value, wanted: u64) -> Value {
        // Longer chains have been folded already.
        for _ in 0..4 {
            let op = self.op(value);
            if !matches!(op, Op::And | Op::Or | Op::Xor | Op::AShr) {
                break;
            }
            let (a, b) = (self.arg(value, 0), self.arg(value, 1));
            value = match op {
                Op::And if wanted & !self.facts(b).ones == 0 => a,
                Op::Or | Op::Xor if wanted & self.facts(b).max() == 0 => a,
                Op::Or | Op::Xor if wanted & self.facts(a).max() == 0 => b,
                Op::AShr => match (self.with_constant(a, Op::Shl), self.as_constant(b)) {
                    (Some((inner, up)), Some(down)) if up == down && wanted >> (32 - down) == 0 => {
                        inner
                    }
                    _ => break,
                },
                _ => break,
            };
        }
        value
    }

    /// A value that agrees with an `i32` in its low `bits` bits.
    pub fn low_bits(&mut self, value: Value, bits: u32) -> Value {
        self.demanded(value, mask(bits))
    }

    /// Fills an `i32` or an `i64` above its low `bits` bits with zeros or with their sign.
    pub fn extend(&mut self, value: Value, bits: u32, sign: Sign) -> Value {
        let facts = self.facts(value);
        if sign.pick(facts.unsigned_bits(), facts.signed_bits()) <= bits {
            return value;
        }
        if !sign.is_signed() || facts.zeros >> (bits - 1) & 1 == 1 {
            return self.and(value, mask(bits));
        }
        if facts.width() == 32 {
            let top = self.shl(value, u64::from(32 - bits));
            return self.ashr(top, u64::from(32 - bits));
        }
        let (low, high) = self.halves(value);
        if bits <= 32 {
            let low = self.extend(low, bits, sign);
            return self.widen(low, sign);
        }
        let high = self.extend(high, bits - 32, sign);
        self.pair(low, high)
    }

    /// The `i32` that is 1, or -1 if signed, where `condition` holds and 0 elsewhere.
    pub fn condition_to_int(&mut self, condition: Value, sign: Sign) -> Value {
        let condition = self.defined(condition);
        if let Some(holds) = self.as_constant(condition) {
            return self.constant(Type::I32, sign.pick(holds, holds.wrapping_neg()));
        }
        match (self.tested_bit(condition), sign) {
            (Some((value, bit)), _) => {
                let shifted = self.lshr(value, u64::from(bit));
                self.extend(shifted, 1, sign)
            }
            (None, _) => {
                self.emit(sign.pick(Op::ZExt, Op::SExt), Type::I32, &[condition], Flags::NONE)
            }
        }
    }

    /// The `i1` of which `value` is the extension by `op`.
    pub(super) fn extended_condition(&self, value: Value, op: Op) -> Option<Value> {
        (self.op(value) == op && self.ty(self.arg(value, 0)) == Type::I1)
            .then(|| self.arg(value, 0))
    }
}
