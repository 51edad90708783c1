//! Sums, products, minima and maxima of `i32` and `i64`, and sums of pointers.

use super::{Builder, Operand, Sign, mask, signed};
use wavec_ir::{Flags, IntPredicate, Op, Type, Value};

/// The width of the operands of the fast multiplier.
const FAST_MULTIPLY_BITS: u32 = 24;

impl Builder<'_> {
    pub fn add(&mut self, a: Value, b: impl Operand) -> Value {
        self.add_with(a, b, Flags::NONE)
    }

    pub fn add_with(&mut self, a: Value, b: impl Operand, flags: Flags) -> Value {
        let (a, b) = self.commuted(a, b);
        let ty = self.ty(a);
        if let Some(second) = self.as_constant(b) {
            if second == 0 {
                return a;
            }
            if let Some(first) = self.as_constant(a) {
                return self.constant(ty, first.wrapping_add(second));
            }
            if let Some((inner, first)) = self.with_constant(a, Op::Add) {
                let flags = flags & self.body[a].flags & Flags::NUW;
                return self.add_with(inner, first.wrapping_add(second), flags);
            }
        }
        for (negated, other) in [(a, b), (b, a)] {
            if self.op(negated) == Op::Sub && self.as_constant(self.arg(negated, 0)) == Some(0) {
                return self.sub(other, self.arg(negated, 1));
            }
        }
        let (of_a, of_b) = (self.facts(a), self.facts(b));
        let greatest = of_a.max().checked_add(of_b.max());
        if ty == Type::I64 {
            // No carry leaves the low halves.
            if of_a.half(0).max() + of_b.half(0).max() <= mask(32) {
                return self.by_halves(a, b, Self::add);
            }
            if of_a.signed_bits().max(of_b.signed_bits()) < 32 {
                return self.narrowly(a, b, Sign::Signed, Self::add);
            }
        }
        let flags = flags | no_wrap_flags(greatest, ty);
        self.emit(Op::Add, ty, &[a, b], flags)
    }

    pub fn sub(&mut self, a: Value, b: impl Operand) -> Value {
        self.sub_with(a, b, Flags::NONE)
    }

    pub fn sub_with(&mut self, a: Value, b: impl Operand, flags: Flags) -> Value {
        let (a, b) = self.operands(a, b);
        let ty = self.ty(a);
        if a == b {
            return self.constant(ty, 0);
        }
        if let Some(bits) = self.as_constant(b) {
            return self.add(a, bits.wrapping_neg());
        }
        if self.op(b) == Op::Sub && self.arg(b, 0) == a {
            return self.arg(b, 1);
        }
        let (of_a, of_b) = (self.facts(a), self.facts(b));
        if ty == Type::I64 {
            if of_a.half(0).ones >= of_b.half(0).max() {
                return self.by_halves(a, b, Self::sub);
            }
            if of_a.signed_bits().max(of_b.signed_bits()) < 32 {
                return self.narrowly(a, b, Sign::Signed, Self::sub);
            }
        }
        self.emit(Op::Sub, ty, &[a, b], flags)
    }

    pub fn negate(&mut self, value: Value) -> Value {
        let zero = self.constant(self.ty(value), 0);
        self.sub(zero, value)
    }

    /// `value`, negated where `sign` is -1 and not 0.
    pub fn apply_sign(&mut self, value: Value, sign: Value) -> Value {
        let flipped = self.xor(value, sign);
        self.sub(flipped, sign)
    }

    /// -1 where `value` is negative, and 0 elsewhere.
    pub fn sign_word(&mut self, value: Value) -> Value {
        self.ashr(value, u64::from(self.ty(value).bits() - 1))
    }

    /// Applies `op` to the low halves of two `i64`s, and extends the result.
    pub fn narrowly(
        &mut self,
        a: Value,
        b: Value,
        sign: Sign,
        op: impl FnOnce(&mut Self, Value, Value) -> Value,
    ) -> Value {
        let (a, b) = (self.low(a), self.low(b));
        let low = op(self, a, b);
        self.widen(low, sign)
    }

    pub fn mul(&mut self, a: Value, b: impl Operand) -> Value {
        self.mul_with(a, b, Flags::NONE)
    }

    pub fn mul_with(&mut self, a: Value, b: impl Operand, flags: Flags) -> Value {
        let (a, b) = self.commuted(a, b);
        let ty = self.ty(a);
        let (of_a, of_b) = (self.facts(a), self.facts(b));
        let both = of_a.meet(of_b);
        let flags = flags & (Flags::NUW | Flags::NSW);
        let greatest = of_a.max().checked_mul(of_b.max());
        let fast = if both.unsigned_bits() <= FAST_MULTIPLY_BITS {
            Flags::EXACT
        } else if both.signed_bits() <= FAST_MULTIPLY_BITS {
            Flags::DISJOINT
        } else {
            Flags::NONE
        };
        if let Some(factor) = self.as_constant(b) {
            let negated = factor.wrapping_neg() & mask(ty.bits());
            if let Some(first) = self.as_constant(a).or((factor == 0).then_some(0)) {
                return self.constant(ty, first.wrapping_mul(factor));
            }
            if factor.is_power_of_two() {
                return self.shift(Op::Shl, a, u64::from(factor.ilog2()), flags & Flags::NUW);
            }
            if negated.is_power_of_two() {
                let shifted = self.shl(a, u64::from(negated.ilog2()));
                return self.negate(shifted);
            }
            if let Some((inner, first)) = self.with_constant(a, Op::Mul) {
                return self.mul(inner, first.wrapping_mul(factor));
            }
            if ty == Type::I32 && fast == Flags::NONE && (factor - 1).is_power_of_two() {
                let shifted = self.shift(Op::Shl, a, u64::from(factor.ilog2()), flags & Flags::NUW);
                let sum = self.add_with(shifted, a, flags & Flags::NUW);
                return self.learn(sum, |facts| facts.at_most(greatest.unwrap_or(u64::MAX)));
            }
        }
        for (sign, other) in [(a, b), (b, a)] {
            if self.facts(sign).sign_bits() == ty.bits() {
                let kept = self.and(other, sign);
                return self.negate(kept);
            }
            if self.op(sign) == Op::ZExt && self.ty(self.arg(sign, 0)) == Type::I1 {
                let zero = self.constant(ty, 0);
                return self.select(self.arg(sign, 0), other, zero);
            }
        }
        if ty == Type::I32 {
            return self.emit(Op::Mul, ty, &[a, b], flags | fast | no_wrap_flags(greatest, ty));
        }
        if greatest.is_some_and(|greatest| greatest <= mask(32)) {
            return self.narrowly(a, b, Sign::Unsigned, Self::mul);
        }
        if of_a.signed_bits() + of_b.signed_bits() <= 32 {
            return self.narrowly(a, b, Sign::Signed, Self::mul);
        }
        let (a, b) = (self.show_extension(a), self.show_extension(b));
        self.emit(Op::Mul, ty, &[a, b], flags)
    }

    /// The whole product of two `i32`s.
    fn mul_wide(&mut self, a: Value, b: Value) -> Value {
        let (a, b) = (self.widen(a, Sign::Unsigned), self.widen(b, Sign::Unsigned));
        self.mul(a, b)
    }

    /// `a * b + c` of three `i32`s, which cannot overflow its `i64`.
    fn mul_add_wide(&mut self, a: Value, b: Value, c: Value) -> Value {
        let (product, c) = (self.mul_wide(a, b), self.widen(c, Sign::Unsigned));
        self.add(product, c)
    }

    /// The upper half of the double-width product.
    pub fn mul_high(&mut self, a: Value, b: impl Operand, sign: Sign) -> Value {
        let (a, b) = self.commuted(a, b);
        let ty = self.ty(a);
        let sign =
            Sign::of(sign.is_signed() && !self.facts(a).meet(self.facts(b)).is_nonnegative());
        if ty == Type::I32 {
            let (Some(a), Some(b)) = (self.as_constant(a), self.as_constant(b)) else {
                return self.emit(sign.pick(Op::UMulHigh, Op::SMulHigh), ty, &[a, b], Flags::NONE);
            };
            let product = sign.pick(a * b, (signed(a, 32) * signed(b, 32)) as u64);
            return self.constant(ty, product >> 32);
        }
        let ((a_low, a_high), (b_low, b_high)) = (self.halves(a), self.halves(b));
        let carry = self.mul_high(a_low, b_low, Sign::Unsigned);
        let first = self.mul_add_wide(a_high, b_low, carry);
        let (first_low, first_high) = self.halves(first);
        let second = self.mul_add_wide(a_low, b_high, first_low);
        let top = self.mul_add_wide(a_high, b_high, first_high);
        let carry = self.lshr(second, 32);
        let mut high = self.add(top, carry);
        if sign.is_signed() {
            // Read as unsigned, a negative factor is 2^64 too large.
            for (factor, other) in [(a, b), (b, a)] {
                let negative = self.sign_word(factor);
                let excess = self.and(other, negative);
                high = self.sub(high, excess);
            }
        }
        high
    }

    pub fn min(&mut self, a: Value, b: impl Operand, sign: Sign) -> Value {
        self.extreme(sign.pick(Op::UMin, Op::SMin), a, b)
    }

    pub fn max(&mut self, a: Value, b: impl Operand, sign: Sign) -> Value {
        self.extreme(sign.pick(Op::UMax, Op::SMax), a, b)
    }

    /// One of the four minima and maxima.
    pub fn extreme(&mut self, op: Op, a: Value, b: impl Operand) -> Value {
        let (a, b) = self.commuted(a, b);
        let keeps_a = keeps_first(op);
        if let Some(holds) = self.decide(keeps_a, a, b) {
            return if holds { a } else { b };
        }
        if self.ty(a) == Type::I32 {
            return self.emit(op, Type::I32, &[a, b], Flags::NONE);
        }
        if let Some(sign) = self.common_extension(a, b) {
            let op = match op {
                Op::SMin => sign.pick(Op::UMin, op),
                Op::SMax => sign.pick(Op::UMax, op),
                _ => op,
            };
            return self.narrowly(a, b, sign, |this, a, b| this.extreme(op, a, b));
        }
        let condition = self.icmp(keeps_a, a, b);
        self.select(condition, a, b)
    }

    pub fn abs(&mut self, value: Value) -> Value {
        let value = self.defined(value);
        if self.facts(value).is_nonnegative() {
            return value;
        }
        if self.ty(value) == Type::I32 && self.as_constant(value).is_none() {
            return self.emit(Op::Abs, Type::I32, &[value], Flags::NONE);
        }
        if self.ty(value) == Type::I64 && self.extension_of(value).is_some() {
            let low = self.low(value);
            let low = self.abs(low);
            return self.widen(low, Sign::Unsigned);
        }
        let sign = self.sign_word(value);
        self.apply_sign(value, sign)
    }

    /// `pointer` moved by `offset` bytes, with any constant part of the sum outermost.
    pub fn ptr_add(&mut self, pointer: Value, offset: impl Operand, flags: Flags) -> Value {
        let ty = self.ty(pointer);
        let offset = offset.value(self, Type::int(ty.bits()));
        let (pointer, mut offset) = (self.defined(pointer), self.defined(offset));
        let constant = self.as_constant(offset);
        if constant == Some(0) {
            return pointer;
        }
        if let Some((base, first)) = self.with_constant(pointer, Op::PtrAdd) {
            let shared = flags & self.body[pointer].flags;
            if let Some(second) = constant {
                let flags = shared & (Flags::NUW | Flags::INBOUNDS);
                return self.ptr_add(base, first.wrapping_add(second), flags);
            }
            // Steps that all go forward may be taken in any order without leaving the object.
            let flags = if shared.has(Flags::NUW) { shared } else { Flags::NONE };
            let moved = self.ptr_add(base, offset, flags);
            return self.ptr_add(moved, first, flags);
        }
        match (self.as_constant(pointer), constant) {
            (Some(first), Some(second)) => return self.constant(ty, first.wrapping_add(second)),
            (Some(0), None) => return self.cast(offset, ty),
            (Some(address), None) if ty.bits() == 32 => {
                let base = self.cast(offset, ty);
                return self.ptr_add(base, address, flags & Flags::NUW);
            }
            _ if ty.bits() == 64 && self.facts(offset).unsigned_bits() <= 32 => {
                offset = self.show_extension(offset);
            }
            _ => {}
        }
        let greatest = self.facts(pointer).max().checked_add(self.facts(offset).max());
        let flags = flags | no_wrap_flags(greatest, Type::int(ty.bits()));
        self.emit(Op::PtrAdd, ty, &[pointer, offset], flags)
    }
}

/// The comparison under which a minimum or maximum is its first operand.
pub fn keeps_first(op: Op) -> IntPredicate {
    match op {
        Op::UMin => IntPredicate::Ule,
        Op::UMax => IntPredicate::Uge,
        Op::SMin => IntPredicate::Sle,
        _ => IntPredicate::Sge,
    }
}

/// What the greatest unsigned result of a sum or product proves of it.
fn no_wrap_flags(greatest: Option<u64>, ty: Type) -> Flags {
    match greatest {
        Some(greatest) if greatest <= mask(ty.bits() - 1) => Flags::NUW | Flags::NSW,
        Some(greatest) if greatest <= mask(ty.bits()) => Flags::NUW,
        _ => Flags::NONE,
    }
}
