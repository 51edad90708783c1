//! Float operations that look at a number's sign, exponent or class, and rounding.

use crate::legalize::builder::{Builder, Sign, mask};
use wavec_ir::{Flags, FloatPredicate, Op, Type, Value};
use wavec_target::Feature;
use wavec_target::Opcode::*;

/// The classes that `llvm.is.fpclass` and the hardware both number so.
pub mod class {
    pub const NEGATIVE_FINITE: u32 = 1 << 3 | 1 << 4;
    pub const POSITIVE_INFINITE: u32 = 1 << 9;
    pub const ZERO: u32 = 1 << 5 | 1 << 6;
    pub const ALL: u32 = (1 << 10) - 1;
}

impl Builder<'_> {
    /// Changes the dword of a float that holds its sign and exponent.
    pub fn change_top_dword(
        &mut self,
        value: Value,
        change: impl FnOnce(&mut Self, Value) -> Value,
    ) -> Value {
        let (ty, top) = (self.ty(value), self.top_dword(value));
        let mut bits = change(self, top);
        if ty == Type::F64 {
            let low = self.dword(value, 0);
            bits = self.pair(low, bits);
        }
        self.cast(bits, ty)
    }

    fn top_dword(&mut self, value: Value) -> Value {
        if self.ty(value) == Type::F64 { self.high(value) } else { self.bits(value) }
    }

    pub fn copy_sign(&mut self, mut magnitude: Value, sign: Value) -> Value {
        if matches!(self.op(magnitude), Op::FNeg | Op::FAbs) {
            magnitude = self.arg(magnitude, 0);
        }
        let facts = self.facts(sign);
        if (facts.zeros | facts.ones) >> (facts.width() - 1) == 1 {
            let positive = self.fabs(magnitude);
            return if facts.is_nonnegative() { positive } else { self.fneg(positive) };
        }
        let kept = self.constant(Type::I32, mask(facts.width().min(32) - 1));
        let sign = self.top_dword(sign);
        self.change_top_dword(magnitude, |this, top| this.blend(kept, top, sign))
    }

    /// Whether `value` is in one of the `classes`, an `i32`.
    pub fn is_in_class(&mut self, value: Value, classes: Value) -> Value {
        match self.as_constant(classes).map(|bits| bits as u32 & class::ALL) {
            Some(0) => self.boolean(false),
            Some(class::ALL) => self.boolean(true),
            _ => {
                let value = if self.needs_widening(value) {
                    self.single_of_same_class(value)
                } else {
                    value
                };
                let opcode =
                    self.opcode_for(value, [v_cmp_class_f16, v_cmp_class_f32, v_cmp_class_f64]);
                self.instruction(opcode, Type::I1, &[value, classes])
            }
        }
    }

    /// The fraction in `[0.5, 1)` of `frexp`. A zero, an infinity or a NaN is its own.
    pub fn fraction(&mut self, value: Value) -> Value {
        let fraction = self.apply([v_frexp_mant_f16, v_frexp_mant_f32, v_frexp_mant_f64], value);
        let is_usable = self.can_take_apart(value);
        self.select(is_usable, fraction, value)
    }

    /// Whether the instructions for a fraction and an exponent are right for `value`.
    fn can_take_apart(&mut self, value: Value) -> Value {
        if !self.target.has(Feature::FractBug) {
            return self.boolean(true);
        }
        let magnitude = self.fabs(value);
        self.fcmp(FloatPredicate::OLT, magnitude, f64::INFINITY)
    }

    /// The exponent of `frexp`, as an `i32`; zero for a zero, an infinity or a NaN.
    pub fn exponent(&mut self, value: Value) -> Value {
        let value = self.widened(value);
        let opcode =
            self.opcode_for(value, [v_frexp_exp_i16_f16, v_frexp_exp_i32_f32, v_frexp_exp_i32_f64]);
        let exponent = self.instruction(opcode, Type::I32, &[value]);
        let exponent = self.extend(exponent, self.ty(value).bits().min(32), Sign::Signed);
        let is_usable = self.can_take_apart(value);
        self.select(is_usable, exponent, 0)
    }

    /// What truncation drops, with the sign of `value`; zero for an infinity.
    pub fn fractional_part(&mut self, value: Value) -> Value {
        let whole = self.unary(Op::FTrunc, value);
        let (has_rest, rest) =
            (self.fcmp(FloatPredicate::UNE, value, whole), self.fsub(value, whole));
        let rest = self.select(has_rest, rest, 0.0);
        self.copy_sign(rest, value)
    }

    /// Rounds halves away from zero.
    pub fn round(&mut self, value: Value) -> Value {
        let whole = self.unary(Op::FTrunc, value);
        let rest = self.fsub(value, whole);
        let rest = self.fabs(rest);
        let goes_on = self.fcmp(FloatPredicate::OGE, rest, 0.5);
        let step = self.choose(goes_on, self.ty(value), 1.0, 0.0);
        let step = self.copy_sign(step, value);
        self.fadd(whole, step)
    }

    /// `MinNum` or `MaxNum` that ignores a NaN, even a signalling one. In IEEE mode the instruction
    /// would give a NaN for that.
    pub fn extreme_number(&mut self, op: Op, a: Value, b: Value, flags: Flags) -> Value {
        let (ty, a, b) = (self.ty(a), self.widened(a), self.widened(b));
        let needs_quieting = self.mode.ieee && !flags.has(Flags::NNAN);
        let args =
            [a, b].map(|arg| if needs_quieting { self.unary(Op::Canonicalize, arg) } else { arg });
        let extreme = self.float(op, &args, flags);
        self.change_float(extreme, self.ty(a), ty, Flags::NONE)
    }

    /// `MinNum` or `MaxNum` that gives a NaN if either operand is one.
    pub fn extreme_or_nan(&mut self, op: Op, a: Value, b: Value, flags: Flags) -> Value {
        let extreme = self.float(op, &[a, b], flags);
        if flags.has(Flags::NNAN) {
            return extreme;
        }
        let ordered = self.fcmp(FloatPredicate::ORD, a, b);
        self.select(ordered, extreme, f64::NAN)
    }
}
