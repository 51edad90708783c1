//! Operations that work on each element by itself: arithmetic, comparisons and conversions.

use super::layout::part_type;
use super::{Parts, Result, Splitter};
use crate::legalize::builder::{Builder, Sign, mask};
use crate::legalize::expand::{Accuracy, Limbs};
use smallvec::smallvec;
use wavec_ir::{Flags, IntPredicate, Kind, Op, Type, Value};

impl Splitter<'_> {
    pub(super) fn elementwise(&mut self, value: Value) -> Result {
        let (inst, args) = (&self.old[value], self.old.args(value));
        let (op, to, from) = (inst.op, inst.ty.element(), self.old[args[0]].ty.element());
        // Where only some bits matter, the others of the operands are not what the flags are about.
        let is_partial = u32::from(self.demands[value].bits) < to.bits().min(64);
        let flags = if is_partial { inst.flags & Flags::ZERO_IS_POISON } else { inst.flags };
        if inst.ty.is_vector() && self.packed_operation(value, op)? {
            return Ok(());
        }
        if let Some((root, accuracy)) = self.inverse_root(value) {
            let parts: Parts = self
                .parts(root)
                .into_iter()
                .map(|part| self.builder.inverse_sqrt(part, accuracy))
                .collect();
            return self.define(value, &parts);
        }
        let last = self.old[args[args.len() - 1]].ty.element();
        let is_narrowed = self.is_narrowed(value);
        self.define_by_lanes(value, |builder, args| match op {
            _ if is_narrowed
                && from == to
                && let Some(low) = builder.low_half_of(op, args) =>
            {
                Some(smallvec![builder.with_any_high(low)])
            }
            Op::Trunc | Op::ZExt | Op::SExt | Op::PtrToInt | Op::IntToPtr => {
                let source: Limbs = args[0].iter().map(|&part| builder.as_integer(part)).collect();
                let sign = Sign::of(op == Op::SExt);
                let limbs = builder.change_width(&source, from.bits(), to.bits(), sign);
                Some(limbs.into_iter().map(|limb| builder.cast(limb, part_type(to))).collect())
            }
            Op::FpToUi | Op::FpToSi => Some(builder.float_to_limbs(
                args[0][0],
                from,
                to.bits(),
                Sign::of(op == Op::FpToSi),
            )),
            Op::UiToFp | Op::SiToFp => Some(smallvec![builder.limbs_to_float(
                args[0],
                from.bits(),
                to,
                Sign::of(op == Op::SiToFp)
            )]),
            Op::FpExt | Op::FpTrunc => {
                Some(smallvec![builder.change_float(args[0][0], from, to, flags)])
            }
            Op::AddrSpaceCast => (from.bits() == 64 && to.bits() == 64)
                .then(|| smallvec![builder.cast(args[0][0], to)]),
            Op::PtrAdd => {
                (to.bits() <= 64).then(|| smallvec![builder.ptr_add(args[0][0], args[1][0], flags)])
            }
            Op::ICmp(predicate) => {
                let [a, b] = [0, 1].map(|index| {
                    args[index].iter().map(|&part| builder.as_integer(part)).collect::<Limbs>()
                });
                Some(smallvec![builder.any_compare(predicate, from.bits(), &a, &b)])
            }
            Op::Ldexp => Some(smallvec![builder.scale(args[0][0], from, args[1], last.bits())]),
            _ if from.kind() == Kind::Int => builder.any_integer(op, to.bits(), args, flags),
            _ => {
                let args: Limbs = args.iter().map(|arg| arg[0]).collect();
                Some(smallvec![builder.any_float(op, from, &args, flags)?])
            }
        })
    }

    /// `x`, if `value` is `1 / sqrt(x)` and one instruction may stand for both steps.
    fn inverse_root(&mut self, value: Value) -> Option<(Value, Accuracy)> {
        let (inst, args) = (&self.old[value], self.old.args(value));
        let Op::FDiv { ulp_tenths: of_division } = inst.op else { return None };
        let Op::Sqrt { ulp_tenths: of_root } = self.old[args[1]].op else { return None };
        let flags = inst.flags & self.old[args[1]].flags;
        let accuracy = Accuracy::of(of_division.min(of_root), flags);
        let may_merge = accuracy == Accuracy::Approximate
            || accuracy >= Accuracy::OneUlp && flags.has(Flags::CONTRACT);
        let is_one = |&part: &Value| self.builder.as_float(part) == Some(1.0);
        (may_merge
            && matches!(inst.ty.element(), Type::F16 | Type::F32)
            && self.parts(args[0]).iter().all(is_one))
        .then(|| (self.old.arg(args[1], 0), accuracy))
    }
}

impl Builder<'_> {
    /// The `i64` with this low half, where the high one does not matter.
    pub fn with_any_high(&mut self, low: Value) -> Value {
        let high = self.undef(Type::I32);
        self.pair(low, high)
    }

    /// A part of an integer or of a pointer, as an integer.
    fn as_integer(&mut self, part: Value) -> Value {
        if self.ty(part).kind() == Kind::Pointer { self.bits(part) } else { part }
    }

    /// The low half of a 64-bit operation, where 32-bit instructions give it more cheaply.
    fn low_half_of(&mut self, op: Op, args: &[&[Value]]) -> Option<Value> {
        let (a, b) = (args[0][0], args.get(1)?[0]);
        match (op, self.as_constant(b)) {
            (Op::Add | Op::Sub | Op::Mul, _) | (Op::Shl, Some(..32)) => {
                let args = [self.low(a), self.low(b)];
                Some(self.integer(op, 32, &args, Flags::NONE))
            }
            _ => None,
        }
    }

    /// A float operation of the IR on scalars of any float type.
    pub fn any_float(&mut self, op: Op, ty: Type, args: &[Value], flags: Flags) -> Option<Value> {
        if ty == Type::BF16 {
            let magnitude = mask(15);
            return match op {
                Op::FNeg => Some(self.xor(args[0], magnitude + 1)),
                Op::FAbs => Some(self.and(args[0], magnitude)),
                Op::CopySign => {
                    let magnitude = self.constant(Type::I32, magnitude);
                    Some(self.blend(magnitude, args[0], args[1]))
                }
                Op::Fma => Some(self.bfloat_fma([args[0], args[1], args[2]])),
                _ => self.through_single(ty, args, |this, args| {
                    this.any_float(op, Type::F32, args, flags)
                }),
            };
        }
        Some(match op {
            Op::FDiv { ulp_tenths } => {
                self.fdiv(args[0], args[1], Accuracy::of(ulp_tenths, flags), flags)
            }
            Op::Sqrt { ulp_tenths } => self.sqrt(args[0], Accuracy::of(ulp_tenths, flags)),
            Op::FRem => self.frem(args[0], args[1], flags),
            Op::CopySign => self.copy_sign(args[0], args[1]),
            Op::MinNum | Op::MaxNum => self.extreme_number(op, args[0], args[1], flags),
            Op::FCmp(predicate) => self.fcmp_with(predicate, args[0], args[1], flags),
            Op::FAdd | Op::FSub | Op::FMul | Op::Fma | Op::FMulAdd | Op::FNeg | Op::FAbs => {
                self.float(op, args, flags)
            }
            Op::Floor | Op::Ceil | Op::FTrunc | Op::RoundEven | Op::Canonicalize => {
                self.float(op, args, flags)
            }
            _ => return None,
        })
    }

    /// Applies `op` to 16-bit floats as `f32`s, and rounds its result if that is a float. Wider
    /// floats go to `op` as they are.
    pub fn through_single(
        &mut self,
        ty: Type,
        args: &[Value],
        op: impl FnOnce(&mut Self, &[Value]) -> Option<Value>,
    ) -> Option<Value> {
        let args: Limbs = args.iter().map(|&arg| self.at_least_single(arg, ty)).collect();
        let result = op(self, &args)?;
        Some(if self.ty(result) == Type::F32 {
            self.change_float(result, Type::F32, ty, Flags::NONE)
        } else {
            result
        })
    }

    /// `ldexp` of any float by an integer of any width.
    fn scale(&mut self, value: Value, ty: Type, exponent: &[Value], bits: u32) -> Value {
        // The `f16` instruction reads 16 bits of the exponent.
        let most = if ty == Type::F16 { 16 } else { 32 };
        let mut narrow = self.change_width(exponent, bits, 32, Sign::Signed)[0];
        if bits > 32 {
            let extended = self.change_width(&[narrow], 32, bits, Sign::Signed);
            let fits = self.any_compare(IntPredicate::Eq, bits, exponent, &extended);
            let zero: Limbs = smallvec![self.constant(Type::I64, 0); exponent.len()];
            let is_negative = self.any_compare(IntPredicate::Slt, bits, exponent, &zero);
            let far = self.choose(is_negative, Type::I32, !mask(31), mask(31));
            narrow = self.select(fits, narrow, far);
        }
        let exponent = self.clamp_to_width(narrow, most, Sign::Signed);
        if ty != Type::BF16 {
            return self.ldexp(value, exponent);
        }
        let single = self.at_least_single(value, ty);
        let single = self.ldexp(single, exponent);
        self.change_float(single, Type::F32, ty, Flags::NONE)
    }
}
