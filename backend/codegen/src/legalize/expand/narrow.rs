//! Integer operations of any width up to 64 bits.
//!
//! An integer of 2 to 32 bits lives in an `i32`, and one of up to 64 in an `i64`. The bits above its
//! width are unspecified, so only an operation that reads them extends its operands.

use super::Limbs;
use crate::legalize::builder::{Builder, Byte, Sign, mask};
use IntPredicate::{Eq, Ne, Slt, Ult};
use Sign::{Signed, Unsigned};
use wavec_ir::{Flags, IntPredicate, Op, Type, Value};
use wavec_target::Opcode;

impl Builder<'_> {
    /// Applies an integer operation of the IR to operands of `bits` bits.
    pub fn integer(&mut self, op: Op, bits: u32, args: &[Value], flags: Flags) -> Value {
        let (a, ty) = (args[0], self.ty(args[0]));
        let b = args.get(1).copied().unwrap_or(a);
        if ty == Type::I1 {
            return self.one_bit(op, args);
        }
        let spare = u64::from(ty.bits() - bits);
        let given = flags;
        let flags = if spare == 0 { flags } else { Flags::NONE };
        match op {
            Op::Add => self.add_with(a, b, flags),
            Op::Sub => self.sub_with(a, b, flags),
            Op::Mul if bits <= 24 => self.narrow_product(a, b, bits),
            Op::Mul => self.mul_with(a, b, flags),
            Op::And => self.and(a, b),
            Op::Or => self.or_with(a, b, flags),
            Op::Xor => self.xor(a, b),
            Op::Shl | Op::LShr | Op::AShr => {
                let a =
                    if op == Op::Shl { a } else { self.extend(a, bits, Sign::of(op == Op::AShr)) };
                let amount = self.extend(b, bits, Unsigned);
                let amount = self.low(amount);
                self.shift(op, a, amount, flags)
            }
            Op::UDiv | Op::SDiv | Op::URem | Op::SRem => {
                let sign = Sign::of(matches!(op, Op::SDiv | Op::SRem));
                let (a, b) = self.extend_both(a, b, bits, sign);
                match (op, self.as_constant(b)) {
                    (Op::URem | Op::SRem, _) => self.divide(a, b, sign).remainder,
                    (_, Some(divisor @ 1..)) if given.has(Flags::EXACT) => {
                        self.divide_exactly(a, divisor, sign)
                    }
                    _ => self.divide(a, b, sign).quotient,
                }
            }
            Op::SMin | Op::SMax | Op::UMin | Op::UMax => {
                let (a, b) =
                    self.extend_both(a, b, bits, Sign::of(matches!(op, Op::SMin | Op::SMax)));
                self.extreme(op, a, b)
            }
            Op::UAddSat | Op::SAddSat | Op::USubSat | Op::SSubSat => {
                self.saturating(op, a, b, bits)
            }
            Op::UMulHigh | Op::SMulHigh => {
                let sign = Sign::of(op == Op::SMulHigh);
                let (a, b) = (self.shl(a, spare), self.extend(b, bits, sign));
                self.mul_high(a, b, sign)
            }
            Op::Abs => {
                let a = self.extend(a, bits, Signed);
                self.abs(a)
            }
            Op::Ctlz | Op::Cttz => {
                let a = if op == Op::Ctlz { self.shl(a, spare) } else { a };
                let mut count = self.find_one(op, a);
                if !given.has(Flags::ZERO_IS_POISON) {
                    count = self.min(count, u64::from(bits), Unsigned);
                }
                self.resize(count, ty, Unsigned)
            }
            Op::Ctpop => {
                let a = self.extend(a, bits, Unsigned);
                let count = self.count_ones(a);
                self.resize(count, ty, Unsigned)
            }
            Op::Bswap if bits == 16 => {
                self.gather([self.byte(a, 1), self.byte(a, 0), Byte::Any, Byte::Any])
            }
            Op::Bswap | Op::BitReverse => {
                let reversed = self.reverse(op, a);
                self.lshr(reversed, spare)
            }
            Op::Fshl | Op::Fshr => self.funnel(op, a, b, args[2], bits),
            _ => unreachable!("{op:?} is not an integer operation"),
        }
    }

    fn one_bit(&mut self, op: Op, args: &[Value]) -> Value {
        match op {
            Op::And | Op::Mul | Op::UMin | Op::SMax => self.and(args[0], args[1]),
            Op::Or | Op::UMax | Op::SMin => self.or(args[0], args[1]),
            Op::Xor | Op::Add | Op::Sub => self.xor(args[0], args[1]),
            _ => {
                let args: Limbs =
                    args.iter().map(|&arg| self.condition_to_int(arg, Unsigned)).collect();
                let result = self.integer(op, 1, &args, Flags::NONE);
                self.bit(result, 0)
            }
        }
    }

    fn extend_both(&mut self, a: Value, b: Value, bits: u32, sign: Sign) -> (Value, Value) {
        (self.extend(a, bits, sign), self.extend(b, bits, sign))
    }

    /// A product of which at most 24 bits matter, which the fast multiplier gives whatever the
    /// operands' other bits are.
    fn narrow_product(&mut self, a: Value, b: Value, bits: u32) -> Value {
        let product = self.mul(a, b);
        if self.op(product) != Op::Mul
            || self.body[product].flags & (Flags::EXACT | Flags::DISJOINT) != Flags::NONE
        {
            return product;
        }
        let args = [self.low_bits(a, bits), self.low_bits(b, bits)];
        self.instruction(Opcode::v_mul_u32_u24, Type::I32, &args)
    }

    pub fn compare(&mut self, predicate: IntPredicate, bits: u32, a: Value, b: Value) -> Value {
        if self.ty(a) == Type::I1 {
            if matches!(predicate, Eq | Ne) {
                let differ = self.xor(a, b);
                return self.xor(differ, u64::from(predicate == Eq));
            }
            let sign = Sign::of(predicate.is_signed());
            let (a, b) = (self.condition_to_int(a, sign), self.condition_to_int(b, sign));
            return self.icmp(predicate, a, b);
        }
        // Sign extension keeps the unsigned order too, so it serves where it costs nothing.
        let is_extended =
            |value| self.as_constant(value).is_some() || self.facts(value).signed_bits() <= bits;
        let sign = Sign::of(predicate.is_signed() || is_extended(a) && is_extended(b));
        let (a, b) = self.extend_both(a, b, bits, sign);
        self.icmp(predicate, a, b)
    }

    fn saturating(&mut self, op: Op, a: Value, b: Value, bits: u32) -> Value {
        let ty = self.ty(a);
        let sign = Sign::of(matches!(op, Op::SAddSat | Op::SSubSat));
        let plain = if matches!(op, Op::UAddSat | Op::SAddSat) { Op::Add } else { Op::Sub };
        let (a, b) = (self.defined(a), self.defined(b));
        let (a, b) = self.extend_both(a, b, bits, sign);
        let are_constant = self.as_constant(a).and(self.as_constant(b)).is_some();
        if ty == Type::I32 && (bits == 32 || op == Op::USubSat) && !are_constant {
            match op {
                _ if self.target.supports(Opcode::v_add_nc_i32) => {
                    return self.emit(op, ty, &[a, b], Flags::NONE);
                }
                Op::UAddSat => {
                    let room = self.not(b);
                    let fitting = self.min(a, room, Unsigned);
                    return self.add(fitting, b);
                }
                Op::USubSat => {
                    let larger = self.max(a, b, Unsigned);
                    return self.sub(larger, b);
                }
                _ => {}
            }
        }
        if bits < ty.bits() && op != Op::USubSat {
            let exact = self.integer(plain, ty.bits(), &[a, b], Flags::NONE);
            return self.clamp_to_width(exact, bits, sign);
        }
        let (result, overflows) = self.with_overflow(plain, a, b, ty.bits(), sign);
        let limit = match op {
            Op::UAddSat => self.constant(ty, u64::MAX),
            Op::USubSat => self.constant(ty, 0),
            _ => {
                let negative = self.sign_word(a);
                self.xor(negative, mask(bits - 1))
            }
        };
        self.select(overflows, limit, result)
    }

    /// The number of `bits` bits that is nearest to `value`.
    pub fn clamp_to_width(&mut self, value: Value, bits: u32, sign: Sign) -> Value {
        if !sign.is_signed() {
            return self.min(value, mask(bits), Unsigned);
        }
        let above_least = self.max(value, !(mask(bits) >> 1), Signed);
        self.min(above_least, mask(bits) >> 1, Signed)
    }

    /// The result of `Add`, `Sub` or `Mul`, and whether it overflows.
    pub fn with_overflow(
        &mut self,
        op: Op,
        a: Value,
        b: Value,
        bits: u32,
        sign: Sign,
    ) -> (Value, Value) {
        let width = self.ty(a).bits();
        let (a, b) = self.extend_both(a, b, bits, sign);
        let result = self.integer(op, width, &[a, b], Flags::NONE);
        let wraps = match (op, sign) {
            _ if width > bits * if op == Op::Mul { 2 } else { 1 } => self.boolean(false),
            (Op::Add, Unsigned) => self.icmp(Ult, result, a),
            (Op::Sub, Unsigned) => self.icmp(Ult, a, b),
            (Op::Mul, _) => {
                let high = self.mul_high(a, b, sign);
                let expected = if sign.is_signed() {
                    self.sign_word(result)
                } else {
                    self.constant(self.ty(a), 0)
                };
                self.icmp(Ne, high, expected)
            }
            _ => {
                // The result moves from `a` in the direction of `b`, unless it wraps.
                let moved = if op == Op::Add {
                    self.icmp(Slt, result, a)
                } else {
                    self.icmp(Slt, a, result)
                };
                let negative = self.icmp(Slt, b, 0);
                self.xor(moved, negative)
            }
        };
        let cut = self.extend(result, bits, sign);
        let is_too_wide = self.icmp(Ne, cut, result);
        (result, self.or(wraps, is_too_wide))
    }

    fn funnel(&mut self, op: Op, high: Value, low: Value, amount: Value, bits: u32) -> Value {
        let ty = self.ty(low);
        let modulus = self.constant(ty, bits.into());
        let amount = self.extend(amount, bits, Unsigned);
        let amount = self.divide(amount, modulus, Unsigned).remainder;
        let amount = self.low(amount);
        let spare = u64::from(ty.bits() - bits);
        if 2 * bits <= ty.bits() {
            let (high, low) = (self.shl(high, u64::from(bits)), self.extend(low, bits, Unsigned));
            let joined = self.or(high, low);
            if op == Op::Fshr {
                return self.lshr(joined, amount);
            }
            let moved = self.shl(joined, amount);
            return self.lshr(moved, u64::from(bits));
        }
        let low = self.shl(low, spare);
        if op == Op::Fshl {
            return self.fshl(high, low, amount);
        }
        let amount = self.add(amount, spare);
        self.fshr(high, low, amount)
    }
}
