//! Exponentials, logarithms, powers, sine and cosine.
//!
//! The hardware has base-two exponentials and logarithms within one ulp, which read and write
//! denormals as zero, and sine and cosine of an angle in turns.

use super::Accuracy;
use super::float_parts::class;
use crate::legalize::builder::{Builder, Sign};
use std::f64::consts;
use wavec_ir::{Flags, FloatPredicate, Op, Type, Value};
use wavec_target::Opcode;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    Two,
    E,
    Ten,
}

impl Base {
    fn log2(self) -> f64 {
        match self {
            Self::Two => 1.0,
            Self::E => consts::LOG2_E,
            Self::Ten => consts::LOG2_10,
        }
    }
}

/// A positive number as the sum of two positive `f32`s.
fn two_terms(number: f64) -> (f64, f64) {
    let dropped = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
    let high = f64::from_bits(number.to_bits() >> dropped << dropped);
    (high, number - high)
}

impl Builder<'_> {
    fn single_instruction(&mut self, opcode: Opcode, value: Value) -> Value {
        self.float_instruction(opcode, Type::F32, &[value])
    }

    /// `base` to the power `value`. With `afn`, the exponent is rounded before it is used.
    pub fn exp(&mut self, base: Base, value: Value, flags: Flags) -> Value {
        if base == Base::Two || flags.has(Flags::AFN) {
            let exponent = self.fmul(value, base.log2());
            return self.exp2(exponent);
        }
        // The product is kept to twice the precision, since its whole part takes up to eight bits.
        let (high, low) = two_terms(base.log2());
        let product = self.fmul(value, high);
        let negated = self.fneg(product);
        let error = self.fma(value, high, negated);
        let (error, whole) = (self.fma(value, low, error), self.unary(Op::RoundEven, product));
        let fraction = self.fsub(product, whole);
        let fraction = self.fadd(fraction, error);
        let power = self.single_instruction(Opcode::v_exp_f32, fraction);
        let whole = self.float_to_int(whole, Sign::Signed);
        let power = self.ldexp(power, whole);
        // Far out of range, the error is no longer small.
        let in_range = self.fcmp(FloatPredicate::UGE, product, -256.0);
        let power = self.select(in_range, power, 0.0);
        let in_range = self.fcmp(FloatPredicate::ULE, product, 256.0);
        self.select(in_range, power, f64::INFINITY)
    }

    fn exp2(&mut self, value: Value) -> Value {
        if !self.keeps_single_denormals() {
            return self.single_instruction(Opcode::v_exp_f32, value);
        }
        let is_tiny = self.fcmp(FloatPredicate::OLT, value, f64::from(f32::MIN_EXP - 1));
        let bias = self.choose(is_tiny, Type::F32, 64.0, 0.0);
        let biased = self.fadd(value, bias);
        let power = self.single_instruction(Opcode::v_exp_f32, biased);
        self.scale_if(is_tiny, power, -64)
    }

    pub fn log(&mut self, base: Base, value: Value, flags: Flags) -> Value {
        let is_tiny = self.needs_scaling(value);
        let scaled = self.scale_if(is_tiny, value, 32);
        let mut log2 = self.single_instruction(Opcode::v_log_f32, scaled);
        if scaled != value {
            let bias = self.choose(is_tiny, Type::F32, 32.0, 0.0);
            log2 = self.fsub(log2, bias);
        }
        if base == Base::Two || flags.has(Flags::AFN) {
            return self.fmul(log2, 1.0 / base.log2());
        }
        // Both terms have one sign, so an infinity stays one.
        let (high, low) = two_terms(1.0 / base.log2());
        let tail = self.fmul(log2, low);
        self.fma(log2, high, tail)
    }

    /// [`Self::exp`] of an `f16`. An `f32` has bits enough for the product, and its denormals are zero as `f16`s.
    pub fn half_exp(&mut self, base: Base, value: Value) -> Value {
        if base == Base::Two && self.target.supports(Opcode::v_exp_f16) {
            return self.float_instruction(Opcode::v_exp_f16, Type::F16, &[value]);
        }
        let single = self.at_least_single(value, Type::F16);
        let exponent = self.fmul(single, base.log2());
        let power = self.single_instruction(Opcode::v_exp_f32, exponent);
        self.change_float(power, Type::F32, Type::F16, Flags::NONE)
    }

    /// [`Self::log`] of an `f16`, which is no denormal as an `f32`.
    pub fn half_log(&mut self, base: Base, value: Value) -> Value {
        if base == Base::Two && self.target.supports(Opcode::v_log_f16) {
            return self.float_instruction(Opcode::v_log_f16, Type::F16, &[value]);
        }
        let single = self.at_least_single(value, Type::F16);
        let log2 = self.single_instruction(Opcode::v_log_f32, single);
        let log = self.fmul(log2, 1.0 / base.log2());
        self.change_float(log, Type::F32, Type::F16, Flags::NONE)
    }

    /// `v_sin_f32` or `v_cos_f32` of an angle in radians. Dropping whole turns is exact, and keeps
    /// the operand in the instruction's range.
    pub fn trigonometric(&mut self, opcode: Opcode, angle: Value) -> Value {
        let turns = self.fmul(angle, 1.0 / consts::TAU);
        let whole = self.unary(Op::RoundEven, turns);
        // Adding zero makes a zero positive, so that the rest has the sign of a zero angle.
        let whole = self.fadd(whole, 0.0);
        let rest = self.fsub(turns, whole);
        self.single_instruction(opcode, rest)
    }

    /// `2^(exponent * log2 |base|)`, with the special cases of C's `pow`. `is_odd` says whether the
    /// exponent is an odd integer.
    fn power(&mut self, base: Value, exponent: Value, is_odd: Value) -> Value {
        let magnitude = self.fabs(base);
        let log2 = self.log(Base::Two, magnitude, Flags::NONE);
        // This product is zero if either factor is, even times an infinity or a NaN.
        let product =
            self.float_instruction(Opcode::v_mul_legacy_f32, Type::F32, &[exponent, log2]);
        let power = self.exp2(product);
        let signed = self.copy_sign(power, base);
        self.select(is_odd, signed, power)
    }

    pub fn pow(&mut self, base: Value, exponent: Value) -> Value {
        let (whole, half) = (self.unary(Op::FTrunc, exponent), self.fmul(exponent, 0.5));
        let (is_whole, whole_half) =
            (self.fcmp(FloatPredicate::OEQ, whole, exponent), self.unary(Op::FTrunc, half));
        let is_not_even = self.fcmp(FloatPredicate::ONE, whole_half, half);
        let is_odd = self.and(is_whole, is_not_even);
        let power = self.power(base, exponent, is_odd);
        let classes = self.int(class::NEGATIVE_FINITE);
        let (is_negative, is_fraction) = (self.is_in_class(base, classes), self.not(is_whole));
        let is_undefined = self.and(is_negative, is_fraction);
        self.choose(is_undefined, Type::F32, f64::NAN, power)
    }

    /// A float to the power of an `i32`: a constant by squaring, and any other as [`Self::pow`].
    pub fn powi(&mut self, base: Value, exponent: Value, flags: Flags) -> Option<Value> {
        let ty = self.ty(base);
        let Some(exponent) = self.body.as_signed(exponent) else {
            return (ty == Type::F32).then(|| {
                let is_odd = self.bit(exponent, 0);
                let exponent = self.int_to_float(exponent, ty, Sign::Signed);
                self.power(base, exponent, is_odd)
            });
        };
        let one = self.float_constant(ty, 1.0);
        let (mut power, mut square, mut bits) = (one, base, exponent.unsigned_abs());
        while bits != 0 {
            if bits & 1 == 1 {
                power = self.fmul(power, square);
            }
            (square, bits) = (self.fmul(square, square), bits >> 1);
        }
        Some(if exponent < 0 {
            self.fdiv(one, power, Accuracy::of(0, flags), flags)
        } else {
            power
        })
    }
}
