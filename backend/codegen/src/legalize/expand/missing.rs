//! Float operations that only some processors have an instruction for.
//!
//! Without 16-bit arithmetic, an `f16` is widened, worked on and rounded back. An `f32` has more
//! than twice its bits, so rounding a sum, a product or a root twice gives what rounding once does.

use crate::legalize::builder::{Builder, mask, two_to};
use smallvec::SmallVec;
use wavec_ir::{Flags, FloatPredicate, IntPredicate, Op, Type, Value};
use wavec_target::Opcode::*;

impl Builder<'_> {
    /// Whether `value` is an `f16` that the processor can only convert.
    pub fn needs_widening(&self, value: Value) -> bool {
        self.ty(value) == Type::F16 && !self.target.supports(v_add_f16)
    }

    /// `value`, as an `f32` if it [needs widening](Self::needs_widening).
    pub fn widened(&mut self, value: Value) -> Value {
        if self.needs_widening(value) { self.at_least_single(value, Type::F16) } else { value }
    }

    /// The result of a float operation of Legal IR, if the processor has no instruction for it.
    pub fn missing_float(&mut self, op: Op, args: &[Value], flags: Flags) -> Option<Value> {
        match op {
            Op::FNeg | Op::FAbs => None,
            _ if self.needs_widening(args[0]) => Some(self.through_wider(op, args, flags)),
            Op::Floor | Op::Ceil | Op::FTrunc | Op::RoundEven
                if self.ty(args[0]) == Type::F64 && !self.target.supports(v_rndne_f64) =>
            {
                Some(self.whole_double(op, args[0]))
            }
            _ => None,
        }
    }

    fn through_wider(&mut self, op: Op, args: &[Value], flags: Flags) -> Value {
        match op {
            Op::FMulAdd => {
                let product = self.float(Op::FMul, &args[..2], flags);
                self.float(Op::FAdd, &[product, args[2]], flags)
            }
            // An `f64` rounds the sum only where the product is far too small to change the result.
            Op::Fma => {
                let [a, b, c] = [0, 1, 2]
                    .map(|index| self.change_float(args[index], Type::F16, Type::F64, Flags::NONE));
                let sum = self.fma(a, b, c);
                self.change_float(sum, Type::F64, Type::F16, Flags::NONE)
            }
            // The conversions do the work, so they must not cancel.
            Op::Canonicalize => {
                let single = self.widened(args[0]);
                self.emit(Op::FpTrunc, Type::F16, &[single], Flags::NONE)
            }
            _ => {
                let args: SmallVec<[Value; 2]> =
                    args.iter().map(|&arg| self.widened(arg)).collect();
                let single = self.float(op, &args, flags);
                self.change_float(single, Type::F32, Type::F16, Flags::NONE)
            }
        }
    }

    /// An `f32` in the class of the `f16` `value`. Converting would quiet a signalling NaN and make
    /// a denormal normal, so the fields are only moved.
    pub fn single_of_same_class(&mut self, value: Value) -> Value {
        const MOVED_EXPONENT: u64 = 0x1f << 23;
        const NEW_EXPONENT: u64 = 0x7 << 28;
        let bits = self.bits(value);
        let top = self.shl(bits, 16);
        let spread = self.ashr(top, 3);
        let exponent = self.and(spread, MOVED_EXPONENT);
        let is_greatest = self.icmp(IntPredicate::Eq, exponent, MOVED_EXPONENT);
        let (greatest, other) =
            (self.or(spread, NEW_EXPONENT), self.and(spread, mask(32) & !NEW_EXPONENT));
        let bits = self.select(is_greatest, greatest, other);
        self.cast(bits, Type::F32)
    }

    /// One of the four roundings of an `f64` to a whole number.
    fn whole_double(&mut self, op: Op, value: Value) -> Value {
        match op {
            // From `2^52` on an `f64` has no bits after the point, so adding that rounds them off.
            Op::RoundEven => {
                let (magnitude, least_whole) = (self.fabs(value), two_to(52));
                let raised = self.fadd(magnitude, least_whole);
                let rounded = self.fsub(raised, least_whole);
                let rounded = self.copy_sign(rounded, value);
                let is_whole = self.fcmp(FloatPredicate::OGE, magnitude, least_whole);
                self.select(is_whole, value, rounded)
            }
            Op::Floor => {
                let nearest = self.whole_double(Op::RoundEven, value);
                let went_up = self.fcmp(FloatPredicate::OGT, nearest, value);
                let step = self.choose(went_up, Type::F64, 1.0, 0.0);
                self.fsub(nearest, step)
            }
            Op::Ceil => {
                let negated = self.fneg(value);
                let floor = self.whole_double(Op::Floor, negated);
                self.fneg(floor)
            }
            _ => {
                let magnitude = self.fabs(value);
                let floor = self.whole_double(Op::Floor, magnitude);
                self.copy_sign(floor, value)
            }
        }
    }
}
