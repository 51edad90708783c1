//! The intrinsics that are functions of numbers.

use super::names::Function;
use crate::legalize::builder::{Builder, Sign};
use crate::legalize::expand::Limbs;
use wavec_ir::{Flags, FloatPredicate, IntPredicate, Op, Type, Value};
use wavec_target::Opcode;

impl Builder<'_> {
    /// Applies a function to scalars of type `ty`; `None` for one that has no `f64` form.
    pub(super) fn function(
        &mut self,
        function: Function,
        ty: Type,
        args: &[Value],
        flags: Flags,
    ) -> Option<Value> {
        use Function::*;
        match function {
            Plain(op) => self.any_float(op, ty, args, flags),
            OrNan(op) if ty != Type::BF16 => Some(self.extreme_or_nan(op, args[0], args[1], flags)),
            Round if ty != Type::BF16 => Some(self.round(args[0])),
            Exp(base) if ty == Type::F16 => Some(self.half_exp(base, args[0])),
            Log(base) if ty == Type::F16 => Some(self.half_log(base, args[0])),
            _ if ty.bits() == 16 => self.through_single(ty, args, |this, args| {
                this.function(function, Type::F32, args, flags)
            }),
            Exp(base) if ty == Type::F32 => Some(self.exp(base, args[0], flags)),
            Log(base) if ty == Type::F32 => Some(self.log(base, args[0], flags)),
            Trigonometric(opcode) if ty == Type::F32 => Some(self.trigonometric(opcode, args[0])),
            FastDivision if ty == Type::F32 => {
                // The reciprocal of a huge divisor would be flushed.
                let (size, huge) = (self.fabs(args[1]), self.float_constant(ty, 2f64.powi(96)));
                let is_huge = self.fcmp(FloatPredicate::OGT, size, huge);
                let divisor = self.scale_if(is_huge, args[1], -32);
                let inverse = self.instruction(Opcode::v_rcp_f32, ty, &[divisor]);
                let quotient = self.fmul(args[0], inverse);
                Some(self.scale_if(is_huge, quotient, -32))
            }
            ClampedRoot => {
                let (opcode, most) = if ty == Type::F64 {
                    (Opcode::v_rsq_f64, f64::MAX)
                } else {
                    (Opcode::v_rsq_f32, f32::MAX.into())
                };
                let (root, [low, high]) = (
                    self.instruction(opcode, ty, args),
                    [-most, most].map(|it| self.float_constant(ty, it)),
                );
                let below = self.float(Op::MinNum, &[root, high], flags);
                Some(self.float(Op::MaxNum, &[below, low], flags))
            }
            Pow if ty == Type::F32 => Some(self.pow(args[0], args[1])),
            _ => None,
        }
    }

    /// A shift overflows if shifting back does not undo it.
    pub(super) fn shl_saturating(
        &mut self,
        value: &[Value],
        amount: &[Value],
        bits: u32,
        sign: Sign,
    ) -> Option<Limbs> {
        let shifted = self.any_integer(Op::Shl, bits, &[value, amount], Flags::NONE)?;
        let back = self.any_integer(
            sign.pick(Op::LShr, Op::AShr),
            bits,
            &[&shifted, amount],
            Flags::NONE,
        )?;
        let zero = self.small(0, bits);
        let is_least =
            self.any_compare(sign.pick(IntPredicate::Ult, IntPredicate::Slt), bits, value, &zero);
        let limit = self.limit(is_least, bits, sign);
        let limit = self.change_width(&limit, bits.max(64), bits, sign);
        let overflows = self.any_compare(IntPredicate::Ne, bits, &back, value);
        Some(self.select_limbs(overflows, &limit, &shifted))
    }
}
