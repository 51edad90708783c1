//! Float division, square root and remainder, at the accuracy that the IR asks for.
//!
//! The hardware's `f32` reciprocal and square root are within one ulp, and read and write denormals
//! as zero whatever the mode. Where the mode keeps denormals, operands are scaled out of that range.

use super::float_parts::class;
use crate::legalize::builder::{Builder, Sign, two_to};
use wavec_ir::{Flags, FloatPredicate, Op, Type, Value};
use wavec_target::Opcode::*;

/// How far a result may be from the exact one, strictest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Accuracy {
    CorrectlyRounded,
    OneUlp,
    TwoAndAHalfUlp,
    /// Whatever the bare instructions give.
    Approximate,
}

impl Accuracy {
    pub fn of(ulp_tenths: u8, flags: Flags) -> Self {
        match ulp_tenths {
            _ if flags.has(Flags::AFN) => Self::Approximate,
            25.. => Self::TwoAndAHalfUlp,
            10.. => Self::OneUlp,
            _ => Self::CorrectlyRounded,
        }
    }
}

impl Builder<'_> {
    /// The hardware's approximation.
    pub fn reciprocal(&mut self, value: Value) -> Value {
        self.apply([v_rcp_f16, v_rcp_f32, v_rcp_f64], value)
    }

    fn reciprocal_root(&mut self, value: Value) -> Value {
        self.apply([v_rsq_f16, v_rsq_f32, v_rsq_f64], value)
    }

    pub fn fdiv(&mut self, a: Value, b: Value, accuracy: Accuracy, flags: Flags) -> Value {
        let (a, b, ty) = (self.defined(a), self.defined(b), self.ty(a));
        let by_reciprocal = flags.has(Flags::ARCP) || accuracy >= Accuracy::TwoAndAHalfUlp;
        if let Some(divisor) = self.as_float(b) {
            let inverse = self.float_constant(ty, 1.0 / divisor);
            let is_power_of_two = divisor.to_bits() << 12 == 0;
            if self.as_float(inverse).is_some_and(f64::is_normal)
                && (is_power_of_two || by_reciprocal)
            {
                return self.float(Op::FMul, &[a, inverse], flags);
            }
        }
        if self.as_float(a) == Some(-1.0) {
            let (a, b) = (self.fneg(a), self.fneg(b));
            return self.fdiv(a, b, accuracy, flags);
        }
        let takes_reciprocal = flags.has(Flags::ARCP) || self.as_float(a) == Some(1.0);
        let reciprocal = match ty {
            Type::F64 if accuracy == Accuracy::Approximate => {
                return self.approximate_quotient(a, b);
            }
            _ if accuracy == Accuracy::Approximate => self.reciprocal(b),
            Type::F16 if takes_reciprocal && accuracy >= Accuracy::OneUlp => self.reciprocal(b),
            Type::F16 => return self.half_quotient(a, b),
            Type::F32 if takes_reciprocal && accuracy >= Accuracy::OneUlp => {
                self.single_reciprocal(b)
            }
            Type::F32 if accuracy == Accuracy::TwoAndAHalfUlp => return self.single_quotient(a, b),
            _ => return self.emit(Op::FDiv { ulp_tenths: 0 }, ty, &[a, b], flags),
        };
        self.float(Op::FMul, &[a, reciprocal], flags)
    }

    fn single_reciprocal(&mut self, value: Value) -> Value {
        if !self.keeps_single_denormals() {
            return self.reciprocal(value);
        }
        let (fraction, exponent) = (self.fraction(value), self.exponent(value));
        let (reciprocal, exponent) = (self.reciprocal(fraction), self.negate(exponent));
        self.ldexp(reciprocal, exponent)
    }

    /// The quotient of the fractions, which cannot leave the normal range, times that of the powers
    /// of two.
    fn single_quotient(&mut self, a: Value, b: Value) -> Value {
        if !self.keeps_single_denormals() {
            // Only the reciprocal of a huge divisor would be flushed when the quotient is not.
            let magnitude = self.fabs(b);
            let is_huge = self.fcmp(FloatPredicate::OGT, magnitude, two_to(126));
            let scale = self.choose(is_huge, Type::F32, 0.25, 1.0);
            let b = self.fmul(b, scale);
            let reciprocal = self.reciprocal(b);
            let quotient = self.fmul(a, reciprocal);
            return self.fmul(quotient, scale);
        }
        let (a_exponent, b_exponent) = (self.exponent(a), self.exponent(b));
        let (a, b) = (self.fraction(a), self.fraction(b));
        let reciprocal = self.reciprocal(b);
        let (quotient, exponent) = (self.fmul(a, reciprocal), self.sub(a_exponent, b_exponent));
        self.ldexp(quotient, exponent)
    }

    /// One correction gives the `f32` quotient almost correctly rounded. A quotient of two `f16`s
    /// that is not halfway between two is too far from there for the second rounding to go wrong.
    fn half_quotient(&mut self, a: Value, b: Value) -> Value {
        let (a, b) = (self.at_least_single(a, Type::F16), self.at_least_single(b, Type::F16));
        let reciprocal = self.reciprocal(b);
        let quotient = self.corrected_quotient(a, b, reciprocal);
        let quotient = self.float_instruction(v_div_fixup_f32, Type::F32, &[quotient, b, a]);
        self.change_float(quotient, Type::F32, Type::F16, Flags::NONE)
    }

    fn approximate_quotient(&mut self, a: Value, b: Value) -> Value {
        let reciprocal = self.double_reciprocal(b);
        self.corrected_quotient(a, b, reciprocal)
    }

    /// Two Newton steps take the hardware's 23 good bits to all that an `f64` has.
    fn double_reciprocal(&mut self, value: Value) -> Value {
        (0..2).fold(self.reciprocal(value), |reciprocal, _| {
            let error = self.residual(1.0, value, reciprocal);
            self.fma(error, reciprocal, reciprocal)
        })
    }

    fn corrected_quotient(&mut self, a: Value, b: Value, reciprocal: Value) -> Value {
        let quotient = self.fmul(a, reciprocal);
        let rest = self.residual(a, b, quotient);
        self.fma(rest, reciprocal, quotient)
    }

    /// Whether an `f32` is a denormal, zero or negative; false where the mode flushes denormals.
    pub fn needs_scaling(&mut self, value: Value) -> Value {
        if !self.keeps_single_denormals() {
            return self.boolean(false);
        }
        self.fcmp(FloatPredicate::OLT, value, f64::from(f32::MIN_POSITIVE))
    }

    /// `1 / sqrt(value)` of an `f16` or an `f32`, within one ulp.
    pub fn inverse_sqrt(&mut self, value: Value, accuracy: Accuracy) -> Value {
        if self.ty(value) == Type::F16 || accuracy == Accuracy::Approximate {
            return self.reciprocal_root(value);
        }
        let is_tiny = self.needs_scaling(value);
        let scaled = self.scale_if(is_tiny, value, 32);
        let root = self.reciprocal_root(scaled);
        self.scale_if(is_tiny, root, 16)
    }

    pub fn sqrt(&mut self, value: Value, accuracy: Accuracy) -> Value {
        let forms = [v_sqrt_f16, v_sqrt_f32, v_sqrt_f64];
        match (self.ty(value), accuracy) {
            (Type::F64, _) => self.double_sqrt(value),
            (_, Accuracy::CorrectlyRounded) if self.needs_widening(value) => {
                let square = self.widened(value);
                let root = self.apply(forms, square);
                let root = self.nearest_root(square, root);
                self.change_float(root, Type::F32, Type::F16, Flags::NONE)
            }
            (Type::F16, _) | (_, Accuracy::Approximate) => self.apply(forms, value),
            (_, Accuracy::CorrectlyRounded) => {
                // Near one, the residuals below are never denormal. Any exponent will do for an infinity or a NaN.
                let exponent = self.instruction(v_frexp_exp_i32_f32, Type::I32, &[value]);
                let half = self.ashr(exponent, 1);
                let args = [self.int(-2i32 as u32), half];
                let down = self.instruction(v_mul_i32_i24, Type::I32, &args);
                let scaled = self.ldexp(value, down);
                let root = self.apply(forms, scaled);
                let root = self.nearest_root(scaled, root);
                self.ldexp(root, half)
            }
            _ => {
                let is_tiny = self.needs_scaling(value);
                let scaled = self.scale_if(is_tiny, value, 32);
                let root = self.apply(forms, scaled);
                self.scale_if(is_tiny, root, -16)
            }
        }
    }

    /// The nearest to the true root among `root` and its two neighbours. The product of two
    /// neighbours stands in for the square of the point between them: no `f32` lies between the two.
    /// For a zero, an infinity or a NaN both tests fail.
    fn nearest_root(&mut self, square: Value, root: Value) -> Value {
        let bits = self.bits(root);
        [(u64::MAX, FloatPredicate::OLE), (1, FloatPredicate::OGT)].into_iter().fold(
            root,
            |best, (step, is_nearer)| {
                let neighbour = self.add(bits, step);
                let neighbour = self.cast(neighbour, Type::F32);
                let rest = self.residual(square, neighbour, root);
                let is_nearer = self.fcmp(is_nearer, rest, 0.0);
                self.select(is_nearer, neighbour, best)
            },
        )
    }

    /// Refines the root and half its reciprocal together once, and then the root twice from its
    /// exact residual, which scaling keeps from underflowing.
    fn double_sqrt(&mut self, value: Value) -> Value {
        let is_tiny = self.fcmp(FloatPredicate::OLT, value, two_to(-768));
        let square = self.scale_if(is_tiny, value, 256);
        let inverse = self.reciprocal_root(square);
        let (root, half_inverse) = (self.fmul(square, inverse), self.fmul(inverse, 0.5));
        let error = self.residual(0.5, root, half_inverse);
        let (root, half_inverse) =
            (self.fma(root, error, root), self.fma(half_inverse, error, half_inverse));
        let root = (0..2).fold(root, |root, _| {
            let rest = self.residual(square, root, root);
            self.fma(rest, half_inverse, root)
        });
        let (root, classes) =
            (self.scale_if(is_tiny, root, -128), self.int(class::ZERO | class::POSITIVE_INFINITE));
        let is_own_root = self.is_in_class(square, classes);
        self.select(is_own_root, square, root)
    }

    /// The exact remainder, by long division of the fractions in `f64`. Each step brings down some
    /// bits of the difference of the exponents, and there are enough steps for the greatest.
    pub fn frem(&mut self, a: Value, b: Value, flags: Flags) -> Value {
        /// So few that a rounded quotient is off by much less than a half.
        const STEP_BITS: u32 = 48;
        let ty = self.ty(a);
        if flags.has(Flags::AFN) {
            let quotient = self.fdiv(a, b, Accuracy::Approximate, Flags::NONE);
            let whole = self.unary(Op::FTrunc, quotient);
            return self.residual(a, whole, b);
        }
        let exponent_range: u32 = match ty {
            Type::F16 => 16 + 24,
            Type::F32 => 128 + 149,
            _ => 1024 + 1074,
        };
        let magnitudes = [a, b].map(|value| self.fabs(value));
        let [x, y] = magnitudes.map(|value| self.change_float(value, ty, Type::F64, Flags::NONE));
        let (x_exponent, y_exponent) = (self.exponent(x), self.exponent(y));
        let (mut rest, divisor) = (self.fraction(x), self.fraction(y));
        let (reciprocal, mut bits_left) =
            (self.double_reciprocal(divisor), self.sub(x_exponent, y_exponent));
        for _ in 0..exponent_range.div_ceil(STEP_BITS) {
            let bits = self.min(bits_left, u64::from(STEP_BITS), Sign::Signed);
            (rest, bits_left) = (self.ldexp(rest, bits), self.sub(bits_left, bits));
            let quotient = self.fmul(rest, reciprocal);
            let quotient = self.unary(Op::RoundEven, quotient);
            rest = self.residual(rest, quotient, divisor);
        }
        let (overshot, restored) =
            (self.fcmp(FloatPredicate::OLT, rest, 0.0), self.fadd(rest, divisor));
        let rest = self.select(overshot, restored, rest);
        let rest = self.ldexp(rest, y_exponent);
        // The remainder is exact in the narrower type, so the conversion may round twice.
        let rest = self.change_float(rest, Type::F64, ty, Flags::AFN);
        let (rest, is_smaller) =
            (self.copy_sign(rest, a), self.fcmp(FloatPredicate::OLT, magnitudes[0], magnitudes[1]));
        self.select(is_smaller, a, rest)
    }
}
