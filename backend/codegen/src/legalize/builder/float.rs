//! The float operations of Legal IR.
//!
//! Constants fold only among normal numbers and zeros, where the denormal mode cannot matter.
//! The short methods carry no fast-math flags, so that selection leaves an expansion as written.

use super::{Builder, Operand, Sign, mask, signed};
use crate::abi::Denormals;
use half::f16;
use wavec_ir::{Flags, FloatPredicate, Op, Type, Value};
use wavec_target::Opcode;

/// The least positive normal number of a float type.
fn least_normal(ty: Type) -> f64 {
    match ty {
        Type::F16 => f16::MIN_POSITIVE.to_f64(),
        Type::F32 => f32::MIN_POSITIVE.into(),
        _ => f64::MIN_POSITIVE,
    }
}

/// Two to the power `exponent`, which is that of a normal `f64`.
pub const fn two_to(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

impl Builder<'_> {
    pub fn keeps_single_denormals(&self) -> bool {
        self.mode.f32_denormals != Denormals::FLUSHED
    }

    pub fn float_constant(&mut self, ty: Type, number: f64) -> Value {
        let bits = match ty {
            Type::F16 => f16::from_f32(number as f32).to_bits().into(),
            Type::F32 => (number as f32).to_bits().into(),
            _ => number.to_bits(),
        };
        self.constant(ty, bits)
    }

    /// The number of a constant that is neither a NaN nor a denormal.
    pub fn as_float(&self, value: Value) -> Option<f64> {
        let bits = self.as_constant(value).filter(|_| self.facts(value).canonical)?;
        Some(match self.ty(value) {
            Type::F16 => f16::from_bits(bits as u16).to_f64(),
            Type::F32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        })
    }

    /// The constant nearest to `number`, unless the denormal mode or double rounding could change it.
    fn folded(&mut self, ty: Type, number: f64) -> Option<Value> {
        let is_safe = (number == 0.0 || number.abs() > least_normal(ty))
            && (ty != Type::F16 || f64::from(number as f32) == number);
        is_safe.then(|| self.float_constant(ty, number))
    }

    /// A float operation of Legal IR whose result has the type of its first argument.
    pub fn float(&mut self, op: Op, args: &[Value], flags: Flags) -> Value {
        let ty = self.ty(args[0]);
        let mut ordered = [Value::NONE; 3];
        for (to, &from) in ordered.iter_mut().zip(args) {
            *to = self.defined(from);
        }
        let commutes =
            matches!(op, Op::FAdd | Op::FMul | Op::Fma | Op::FMulAdd | Op::MinNum | Op::MaxNum);
        if commutes && self.as_constant(ordered[0]).is_some() {
            ordered.swap(0, 1);
        }
        let args = &ordered[..args.len()];
        self.fold_float(op, args, flags)
            .or_else(|| self.missing_float(op, args, flags))
            .unwrap_or_else(|| self.emit(op, ty, args, flags))
    }

    fn fold_float(&mut self, op: Op, args: &[Value], flags: Flags) -> Option<Value> {
        let (a, ty) = (args[0], self.ty(args[0]));
        let sign = 1 << (ty.bits() - 1);
        match (op, self.op(a)) {
            (Op::FNeg, Op::Const(bits)) => return Some(self.constant(ty, bits ^ sign)),
            (Op::FAbs, Op::Const(bits)) => return Some(self.constant(ty, bits & !sign)),
            (Op::FNeg, Op::FNeg) => return Some(self.arg(a, 0)),
            (Op::FAbs, Op::FNeg | Op::FAbs) => return Some(self.fabs(self.arg(a, 0))),
            (Op::Canonicalize, _) if self.facts(a).canonical => return Some(a),
            (Op::MinNum, Op::MaxNum)
                if let Some(clamped) =
                    self.between_zero_and_one([self.arg(a, 1), args[1], self.arg(a, 0)]) =>
            {
                return Some(clamped);
            }
            (Op::Ldexp, _) => return (self.as_constant(args[1]) == Some(0)).then_some(a),
            _ => {}
        }
        if let (Op::FAdd | Op::FSub, &[_, b]) = (op, args) {
            let opposite = if op == Op::FAdd { Op::FSub } else { Op::FAdd };
            if self.op(b) == Op::FNeg {
                return Some(self.float(opposite, &[a, self.arg(b, 0)], flags));
            }
            if op == Op::FAdd && self.op(a) == Op::FNeg {
                return Some(self.float(Op::FSub, &[b, self.arg(a, 0)], flags));
            }
        }
        let second = args.get(1).and_then(|&b| self.as_float(b));
        let number = match (op, self.as_float(a), second) {
            (Op::FMul, _, Some(1.0)) => return Some(a),
            (Op::FMul, _, Some(-1.0)) => return Some(self.fneg(a)),
            (Op::FAdd, _, Some(zero @ 0.0)) if zero.is_sign_negative() || flags.has(Flags::NSZ) => {
                return Some(a);
            }
            (Op::FMul, Some(a), Some(b)) if ty != Type::F64 => a * b,
            (Op::FAdd, Some(a), Some(b)) => a + b,
            (Op::FSub, Some(a), Some(b)) => a - b,
            (Op::Floor, Some(a), _) => a.floor(),
            (Op::Ceil, Some(a), _) => a.ceil(),
            (Op::FTrunc, Some(a), _) => a.trunc(),
            (Op::RoundEven, Some(a), _) => a.round_ties_even(),
            _ => return None,
        };
        self.folded(ty, number)
    }

    /// The median of three `f32`s, if the first two are 0 and 1, which an instruction gives by clamping.
    pub fn between_zero_and_one(&mut self, [low, high, value]: [Value; 3]) -> Option<Value> {
        let has_bounds = self.as_constant(low) == Some(0) && self.as_float(high) == Some(1.0);
        // A NaN must become zero, and a signalling one would not be passed over as a quiet one is.
        let takes_nan = self.mode.dx10_clamp && (!self.mode.ieee || self.facts(value).canonical);
        (has_bounds && takes_nan && self.ty(value) == Type::F32).then(|| {
            let clamped = self.clamped(Opcode::v_mul_f32, Type::F32, [value, high]);
            self.learn(clamped, super::Facts::canonical)
        })
    }

    pub fn unary(&mut self, op: Op, value: Value) -> Value {
        self.float(op, &[value], Flags::NONE)
    }

    fn binary(&mut self, op: Op, a: Value, b: impl Operand) -> Value {
        let b = b.value(self, self.ty(a));
        self.float(op, &[a, b], Flags::NONE)
    }

    pub fn fneg(&mut self, value: Value) -> Value {
        self.unary(Op::FNeg, value)
    }

    pub fn fabs(&mut self, value: Value) -> Value {
        self.unary(Op::FAbs, value)
    }

    pub fn fadd(&mut self, a: Value, b: impl Operand) -> Value {
        self.binary(Op::FAdd, a, b)
    }

    pub fn fsub(&mut self, a: Value, b: impl Operand) -> Value {
        self.binary(Op::FSub, a, b)
    }

    pub fn fmul(&mut self, a: Value, b: impl Operand) -> Value {
        self.binary(Op::FMul, a, b)
    }

    pub fn fma(&mut self, a: Value, b: impl Operand, c: impl Operand) -> Value {
        let ty = self.ty(a);
        let args = [a, b.value(self, ty), c.value(self, ty)];
        self.float(Op::Fma, &args, Flags::NONE)
    }

    /// `c - a * b`, rounded once.
    pub fn residual(&mut self, c: impl Operand, a: Value, b: impl Operand) -> Value {
        let negated = self.fneg(a);
        self.fma(negated, b, c)
    }

    pub fn ldexp(&mut self, value: Value, exponent: Value) -> Value {
        self.float(Op::Ldexp, &[value, exponent], Flags::NONE)
    }

    /// `value` times two to the power `exponent` where `condition` holds, and unchanged elsewhere.
    pub fn scale_if(&mut self, condition: Value, value: Value, exponent: i32) -> Value {
        let exponent = self.choose(condition, Type::I32, exponent as u64, 0);
        self.ldexp(value, exponent)
    }

    pub fn fcmp(&mut self, predicate: FloatPredicate, a: Value, b: impl Operand) -> Value {
        self.fcmp_with(predicate, a, b, Flags::NONE)
    }

    pub fn fcmp_with(
        &mut self,
        predicate: FloatPredicate,
        a: Value,
        b: impl Operand,
        flags: Flags,
    ) -> Value {
        let (a, b) = self.operands(a, b);
        let (a, b) = (self.widened(a), self.widened(b));
        let outcome = match (self.as_float(a), self.as_float(b)) {
            _ if matches!(predicate, FloatPredicate::FALSE | FloatPredicate::TRUE) => {
                FloatPredicate::TRUE
            }
            (Some(a), Some(b)) if a < b => FloatPredicate::OLT,
            (Some(a), Some(b)) if a > b => FloatPredicate::OGT,
            (Some(_), Some(_)) => FloatPredicate::OEQ,
            (Some(_), None) => return self.fcmp_with(predicate.swapped(), b, a, flags),
            _ => return self.emit(Op::FCmp(predicate), Type::I1, &[a, b], flags),
        };
        self.boolean(predicate.0 & outcome.0 != 0)
    }

    /// One conversion instruction: between neighbouring float types, or between `i32` and `f32`
    /// or `f64`.
    pub fn convert(&mut self, op: Op, value: Value, ty: Type, flags: Flags) -> Value {
        let value = self.defined(value);
        let folded = match (op, self.as_constant(value), self.as_float(value)) {
            (Op::UiToFp, Some(bits), _) => self.folded(ty, bits as f64),
            (Op::SiToFp, Some(bits), _) => self.folded(ty, signed(bits, 32) as f64),
            (Op::FpToUi, _, Some(number)) => Some(self.int(number as u32)),
            (Op::FpToSi, _, Some(number)) => Some(self.int(number as i32 as u32)),
            (Op::FpExt | Op::FpTrunc, _, Some(number)) => self.folded(ty, number),
            (Op::UiToFp | Op::SiToFp, ..) if ty == Type::F32 => self.byte_to_float(value),
            (Op::FpTrunc, ..) if self.op(value) == Op::FpExt => Some(self.arg(value, 0)),
            _ => None,
        };
        folded.unwrap_or_else(|| self.emit(op, ty, &[value], flags))
    }

    fn byte_to_float(&mut self, value: Value) -> Option<Value> {
        use Opcode::*;
        if self.facts(value).max() > mask(8) {
            return None;
        }
        let super::Byte::Of(source, index) = self.byte(value, 0) else { return None };
        let opcode = [v_cvt_f32_ubyte0, v_cvt_f32_ubyte1, v_cvt_f32_ubyte2, v_cvt_f32_ubyte3]
            [usize::from(index)];
        self.target.supports(opcode).then(|| self.float_instruction(opcode, Type::F32, &[source]))
    }

    pub fn int_to_float(&mut self, value: Value, ty: Type, sign: Sign) -> Value {
        self.convert(sign.pick(Op::UiToFp, Op::SiToFp), value, ty, Flags::NONE)
    }

    pub fn float_to_int(&mut self, value: Value, sign: Sign) -> Value {
        self.convert(sign.pick(Op::FpToUi, Op::FpToSi), value, Type::I32, Flags::NONE)
    }

    /// An arithmetic machine instruction, whose result is canonical.
    pub fn float_instruction(&mut self, opcode: Opcode, ty: Type, args: &[Value]) -> Value {
        let value = self.instruction(opcode, ty, args);
        self.learn(value, super::Facts::canonical)
    }

    /// The one of the `f16`, `f32` and `f64` forms of an instruction that takes `value`.
    pub fn opcode_for(&self, value: Value, forms: [Opcode; 3]) -> Opcode {
        forms[(self.ty(value).bits() / 32) as usize]
    }

    /// Applies the form of a one-operand instruction that fits `value`.
    pub fn apply(&mut self, forms: [Opcode; 3], value: Value) -> Value {
        let (ty, value) = (self.ty(value), self.widened(value));
        let result =
            self.float_instruction(self.opcode_for(value, forms), self.ty(value), &[value]);
        self.change_float(result, self.ty(value), ty, Flags::NONE)
    }
}
