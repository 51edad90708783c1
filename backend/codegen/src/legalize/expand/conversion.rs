//! Conversions among integers of any width, `f16`, `f32`, `f64` and `bf16`.
//!
//! A conversion in two steps must not round twice. The first step therefore rounds to odd: it keeps
//! more bits than the result has, and sets the last of them if any that it drops is set.

use super::Limbs;
use crate::legalize::builder::{Builder, Sign, two_to};
use Sign::{Signed, Unsigned};
use smallvec::smallvec;
use wavec_ir::{Flags, FloatPredicate, IntPredicate, Op, Type, Value};

impl Builder<'_> {
    /// Converts between any two float types. A `bf16` is the low half of an `i32`.
    pub fn change_float(&mut self, value: Value, from: Type, to: Type, flags: Flags) -> Value {
        let single = match (from, to) {
            _ if from == to => return value,
            (Type::F32, _) => value,
            (Type::F16, _) => self.convert(Op::FpExt, value, Type::F32, flags),
            (Type::BF16, _) => {
                let bits = self.shl(value, 16);
                self.cast(bits, Type::F32)
            }
            (_, Type::F16) if !flags.has(Flags::AFN) => {
                // The high dword has 21 significant bits, which an `f32` holds exactly.
                let (low, high) = self.halves(value);
                let (zero, high) = (self.int(0), self.with_sticky_bit(high, low));
                let odd = self.pair(zero, high);
                let odd = self.cast(odd, Type::F64);
                self.convert(Op::FpTrunc, odd, Type::F32, flags)
            }
            (_, Type::BF16) => self.round_to_odd_single(value),
            _ => self.convert(Op::FpTrunc, value, Type::F32, flags),
        };
        match to {
            Type::F16 => self.convert(Op::FpTrunc, single, to, flags),
            Type::F64 => self.convert(Op::FpExt, single, to, flags),
            Type::BF16 => self.round_to_bfloat(single),
            _ => single,
        }
    }

    /// `a * b + c` on `bf16`, rounded once. The product is exact in `f64`. An addend so small that
    /// the sum loses it must still break a tie, so the product then moves a little its way.
    pub fn bfloat_fma(&mut self, args: [Value; 3]) -> Value {
        const NUDGE: f64 = 1.0 / (1u64 << 40) as f64;
        let [a, b, c] = args.map(|arg| self.change_float(arg, Type::BF16, Type::F64, Flags::NONE));
        let [zero, up, down] =
            [0.0, 1.0 + NUDGE, 1.0 - NUDGE].map(|it: f64| self.constant(Type::F64, it.to_bits()));
        let product = self.float(Op::FMul, &[a, b], Flags::NONE);
        let sum = self.float(Op::FAdd, &[product, c], Flags::NONE);
        let direction = self.float(Op::FMul, &[product, c], Flags::NONE);
        let grows = self.fcmp(FloatPredicate::OGT, direction, zero);
        let factor = self.select(grows, up, down);
        let nudged = self.float(Op::FMul, &[product, factor], Flags::NONE);
        let moves = self.fcmp(FloatPredicate::ONE, direction, zero);
        let nudged = self.select(moves, nudged, sum);
        let is_lost = self.fcmp(FloatPredicate::OEQ, sum, product);
        let sum = self.select(is_lost, nudged, sum);
        self.change_float(sum, Type::F64, Type::BF16, Flags::NONE)
    }

    /// An `i32` whose lowest bit is also set if any bit of `dropped` is.
    fn with_sticky_bit(&mut self, kept: Value, dropped: Value) -> Value {
        let sticky = self.min(dropped, 1, Unsigned);
        self.or(kept, sticky)
    }

    fn round_to_odd_single(&mut self, value: Value) -> Value {
        let nearest = self.convert(Op::FpTrunc, value, Type::F32, Flags::NONE);
        let back = self.convert(Op::FpExt, nearest, Type::F64, Flags::NONE);
        let (exact, back) = (self.fabs(value), self.fabs(back));
        let (grew, inexact) = (
            self.fcmp(FloatPredicate::OGT, back, exact),
            self.fcmp(FloatPredicate::ONE, back, exact),
        );
        let (bits, step) = (self.bits(nearest), self.condition_to_int(grew, Signed));
        let (truncated, sticky) = (self.add(bits, step), self.condition_to_int(inexact, Unsigned));
        let odd = self.or(truncated, sticky);
        self.cast(odd, Type::F32)
    }

    fn round_to_bfloat(&mut self, value: Value) -> Value {
        const QUIET: u64 = 1 << 22;
        let bits = self.bits(value);
        let kept = self.lshr(bits, 16);
        let (odd, under_half) = (self.and(kept, 1), self.add(bits, 0x7fff));
        let (rounded, quiet) = (self.add(under_half, odd), self.or(bits, QUIET));
        let is_nan = self.fcmp(FloatPredicate::UNO, value, value);
        let chosen = self.select(is_nan, quiet, rounded);
        self.lshr(chosen, 16)
    }

    /// Converts an `i32` or an `i64` to any float type.
    pub fn int_to_any_float(&mut self, mut value: Value, ty: Type, mut sign: Sign) -> Value {
        if self.ty(value) == Type::I64
            && let Some(extension) =
                self.extension_of(value).filter(|&found| found == Unsigned || sign == Signed)
        {
            (value, sign) = (self.low(value), extension);
        }
        let facts = self.facts(value);
        match (facts.width(), ty) {
            (32, Type::F32 | Type::F64) => self.int_to_float(value, ty, sign),
            (_, Type::F64) => {
                let (low, high) = self.halves(value);
                let (low, high) =
                    (self.int_to_float(low, ty, Unsigned), self.int_to_float(high, ty, sign));
                self.fma(high, two_to(32), low)
            }
            (32, Type::BF16)
                if sign.pick(facts.unsigned_bits(), facts.signed_bits()) > f32::MANTISSA_DIGITS =>
            {
                let exact = self.int_to_float(value, Type::F64, sign);
                self.change_float(exact, Type::F64, ty, Flags::NONE)
            }
            // An integer that an `f32` has to round is beyond the range of `f16`.
            (32, _) => {
                let single = self.int_to_float(value, Type::F32, sign);
                self.change_float(single, Type::F32, ty, Flags::NONE)
            }
            _ => {
                let magnitude = if sign.is_signed() { self.abs(value) } else { value };
                let negative = if sign.is_signed() { self.high(value) } else { self.int(0) };
                let exponent = self.int(0);
                self.scaled_to_float(magnitude, exponent, negative, ty)
            }
        }
    }

    /// The float nearest to the `i64` `magnitude` times two to the `exponent`, with the sign bit of
    /// the `i32` `negative`.
    fn scaled_to_float(
        &mut self,
        magnitude: Value,
        exponent: Value,
        negative: Value,
        ty: Type,
    ) -> Value {
        let (float, exponent) = if ty == Type::F64 {
            (self.int_to_any_float(magnitude, ty, Unsigned), exponent)
        } else {
            let high = self.high(magnitude);
            let shift = self.count_zeros(Op::Ctlz, high);
            let normalized = self.shl(magnitude, shift);
            let (low, high) = self.halves(normalized);
            let (odd, exponent) = (self.with_sticky_bit(high, low), self.add(exponent, 32));
            let through = if ty == Type::BF16 { Type::F64 } else { Type::F32 };
            (self.int_to_float(odd, through, Unsigned), self.sub(exponent, shift))
        };
        let (through, float) = (self.ty(float), self.ldexp(float, exponent));
        let sign = self.and(negative, 1u64 << 31);
        let float = self.change_top_dword(float, |this, top| this.or(top, sign));
        self.change_float(float, through, ty, Flags::NONE)
    }

    /// Converts an integer of any width to any float type.
    pub fn limbs_to_float(&mut self, value: &[Value], bits: u32, ty: Type, sign: Sign) -> Value {
        if bits == 1 && ty != Type::BF16 {
            return self.choose(value[0], ty, sign.pick(1.0, -1.0), 0.0);
        }
        let width = if bits <= 32 { 32 } else { bits.next_multiple_of(64) };
        let mut limbs = self.change_width(value, bits, width, sign);
        if let [value] = limbs[..] {
            return self.int_to_any_float(value, ty, sign);
        }
        let negative =
            if sign.is_signed() { self.high(limbs[limbs.len() - 1]) } else { self.int(0) };
        if sign.is_signed() {
            limbs = self
                .any_integer(Op::Abs, width, &[&limbs], Flags::NONE)
                .expect("no division is asked for");
        }
        let shift = self.wide_count(Op::Ctlz, &limbs, width);
        let mut normalized = self.wide_shift(Op::Shl, &limbs, shift);
        let top = normalized.pop().expect("an integer has a limb");
        let dropped =
            normalized.into_iter().reduce(|a, b| self.or(a, b)).expect("the integer is wide");
        let inexact = self.icmp(IntPredicate::Ne, dropped, 0);
        let sticky = self.choose(inexact, Type::I64, 1, 0);
        let (odd, unshifted) = (self.or(top, sticky), self.int(width - 64));
        let exponent = self.sub(unshifted, shift);
        self.scaled_to_float(odd, exponent, negative, ty)
    }

    /// Converts an `f32` or an `f64` to an `i32` or an `i64`.
    pub fn float_to_any_int(&mut self, value: Value, ty: Type, sign: Sign) -> Value {
        if ty == Type::I32 {
            return self.float_to_int(value, sign);
        }
        if sign.is_signed() && self.ty(value) == Type::F32 {
            // The low half of a negative number can have more significant bits than an `f32`.
            let (magnitude, bits) = (self.fabs(value), self.bits(value));
            let (magnitude, sign) =
                (self.float_to_any_int(magnitude, ty, Unsigned), self.sign_word(bits));
            let sign = self.pair(sign, sign);
            return self.apply_sign(magnitude, sign);
        }
        let whole = self.unary(Op::FTrunc, value);
        let high = self.fmul(whole, two_to(-32));
        let high = self.unary(Op::Floor, high);
        let low = self.fma(high, -two_to(32), whole);
        let (low, high) = (self.float_to_int(low, Unsigned), self.float_to_int(high, sign));
        self.pair(low, high)
    }

    /// `value` as an `f32`, or as the `f64` that it is.
    pub fn at_least_single(&mut self, value: Value, from: Type) -> Value {
        if from == Type::F64 {
            value
        } else {
            self.change_float(value, from, Type::F32, Flags::NONE)
        }
    }

    /// Converts any float to an integer of any width.
    pub fn float_to_limbs(&mut self, value: Value, from: Type, bits: u32, sign: Sign) -> Limbs {
        let value = self.at_least_single(value, from);
        if bits <= 64 || from == Type::F16 {
            let through = if bits <= 32 || from == Type::F16 { Type::I32 } else { Type::I64 };
            let int = self.float_to_any_int(value, through, sign);
            return self.change_width(&[int], through.bits(), bits, sign);
        }
        let magnitude = self.fabs(value);
        let exponent = self.exponent(magnitude);
        let excess = self.sub(exponent, 64);
        let shift = self.max(excess, 0, Signed);
        let down = self.negate(shift);
        let top = self.ldexp(magnitude, down);
        let top = self.float_to_any_int(top, Type::I64, Unsigned);
        let limbs = self.change_width(&[top], 64, bits, Unsigned);
        let limbs = self.wide_shift(Op::Shl, &limbs, shift);
        if !sign.is_signed() {
            return limbs;
        }
        let zero: Limbs = smallvec![self.constant(Type::I64, 0); limbs.len()];
        let (negative, negated) =
            (self.fcmp(FloatPredicate::OLT, value, 0.0), self.wide_sum(Op::Sub, &zero, &limbs));
        self.select_limbs(negative, &negated, &limbs)
    }

    /// As [`Self::float_to_limbs`], but the nearest integer for a number out of range, and zero for
    /// a NaN.
    pub fn float_to_limbs_saturating(
        &mut self,
        value: Value,
        from: Type,
        bits: u32,
        sign: Sign,
    ) -> Limbs {
        let value = self.at_least_single(value, from);
        if bits <= 32 {
            let int = self.float_to_int(value, sign);
            let int = self.clamp_to_width(int, bits, sign);
            return self.change_width(&[int], 32, bits, sign);
        }
        let limbs = self.float_to_limbs(value, self.ty(value), bits, sign);
        let bound = match bits - u32::from(sign.is_signed()) {
            exponent @ ..1024 => two_to(exponent as i32),
            _ => f64::INFINITY,
        };
        let magnitude = self.fabs(value);
        let (is_outside, is_negative) = (
            self.fcmp(FloatPredicate::OGE, magnitude, bound),
            self.fcmp(FloatPredicate::OLT, value, 0.0),
        );
        let limit = self.limit(is_negative, bits, sign);
        let limbs = self.select_limbs(is_outside, &limit, &limbs);
        let is_number = self.fcmp(sign.pick(FloatPredicate::OGT, FloatPredicate::ORD), value, 0.0);
        limbs.into_iter().map(|limb| self.select(is_number, limb, 0)).collect()
    }
}
