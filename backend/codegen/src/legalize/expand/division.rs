//! Division of `i32` and `i64`, for which the hardware has no instruction.
//!
//! Every form multiplies by a reciprocal. That of a constant is worked out here. Any other comes
//! from a float instruction and is made a little too small, so that the quotient never overshoots
//! and the remainder, which cannot wrap, shows how far it falls short.

use crate::legalize::builder::{Builder, Sign, mask, signed, two_to};
use Sign::{Signed, Unsigned};
use wavec_ir::{Flags, IntPredicate, Op, Type, Value};
use wavec_target::Opcode;

/// A dividend of this many bits is divided exactly in `f32`. The quotient of the dividend plus one
/// half is at least `1 / 2y` from an integer, and the reciprocal and the product together are off by
/// less than `1.5 * 2^-23` of it.
const FLOAT_DIVIDEND_BITS: u32 = 21;

#[derive(Clone, Copy)]
pub struct Division {
    pub quotient: Value,
    pub remainder: Value,
}

impl Builder<'_> {
    pub fn divide(&mut self, x: Value, y: Value, sign: Sign) -> Division {
        let (x, y) = (self.defined(x), self.defined(y));
        if self.as_constant(y) == Some(0) {
            // Any result will do, but nothing may be learned of `x`, which other paths use too.
            return Division { quotient: y, remainder: y };
        }
        let (ty, of_x, of_y) = (self.ty(x), self.facts(x), self.facts(y));
        if !sign.is_signed() || of_x.meet(of_y).is_nonnegative() {
            let Division { quotient, remainder } = self.divide_unsigned(x, y);
            let most = of_x.max().min(of_y.max().saturating_sub(1));
            return Division {
                quotient: self
                    .learn(quotient, |facts| facts.at_most(of_x.max() / of_y.ones.max(1))),
                remainder: self.learn(remainder, |facts| facts.at_most(most)),
            };
        }
        // The least `i32` divided by -1 does not fit an `i32`, so the dividend must be narrower.
        if ty == Type::I64 && of_x.signed_bits() < 32 && of_y.signed_bits() <= 32 {
            return self.divide_low_halves(x, y, Signed);
        }
        let quotient = match self.as_constant(y) {
            Some(divisor) => self.signed_quotient(x, signed(divisor, ty.bits())),
            _ if ty == Type::I32 && of_x.signed_bits() <= FLOAT_DIVIDEND_BITS => {
                self.float_quotient(x, y, Signed)
            }
            _ => {
                let (x_sign, y_sign) = (self.sign_word(x), self.sign_word(y));
                let (x, y) = (self.abs(x), self.abs(y));
                let Division { quotient, remainder } = self.divide_unsigned(x, y);
                let sign = self.xor(x_sign, y_sign);
                return Division {
                    quotient: self.apply_sign(quotient, sign),
                    remainder: self.apply_sign(remainder, x_sign),
                };
            }
        };
        self.with_remainder(x, y, quotient)
    }

    /// The quotient of a division that leaves no remainder: a shift, and a product with the
    /// inverse of the divisor's odd part modulo two to the width.
    pub fn divide_exactly(&mut self, x: Value, divisor: u64, sign: Sign) -> Value {
        let twos = divisor.trailing_zeros();
        let odd = sign.pick(divisor >> twos, (signed(divisor, self.ty(x).bits()) >> twos) as u64);
        // An odd number is its own inverse in three bits, and each step doubles the bits.
        let inverse = (0..5).fold(odd, |inverse, _| {
            inverse.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(inverse)))
        });
        let x = if sign.is_signed() {
            self.ashr(x, u64::from(twos))
        } else {
            self.lshr(x, u64::from(twos))
        };
        self.mul(x, inverse)
    }

    fn with_remainder(&mut self, x: Value, y: Value, quotient: Value) -> Division {
        let product = self.mul(quotient, y);
        Division { quotient, remainder: self.sub(x, product) }
    }

    fn divide_low_halves(&mut self, x: Value, y: Value, sign: Sign) -> Division {
        let (x, y) = (self.low(x), self.low(y));
        let Division { quotient, remainder } = self.divide(x, y, sign);
        Division { quotient: self.widen(quotient, sign), remainder: self.widen(remainder, sign) }
    }

    fn divide_unsigned(&mut self, x: Value, y: Value) -> Division {
        let ty = self.ty(x);
        if ty == Type::I64 && self.common_extension(x, y) == Some(Unsigned) {
            return self.divide_low_halves(x, y, Unsigned);
        }
        if let Some(shift) = self.exponent_of_two(y) {
            let below = self.sub(y, 1);
            return Division { quotient: self.lshr(x, shift), remainder: self.and(x, below) };
        }
        let quotient = match self.as_constant(y) {
            Some(divisor) => self.unsigned_quotient(x, divisor),
            None if ty == Type::I64 => return self.divide_64(x, y),
            None if self.facts(x).unsigned_bits() <= FLOAT_DIVIDEND_BITS => {
                self.float_quotient(x, y, Unsigned)
            }
            None => return self.divide_32(x, y),
        };
        self.with_remainder(x, y, quotient)
    }

    /// `n`, if `value` is `1 << n`.
    fn exponent_of_two(&mut self, value: Value) -> Option<Value> {
        match self.op(value) {
            Op::Const(bits) if bits.is_power_of_two() => Some(self.int(bits.ilog2())),
            Op::Shl if self.as_constant(self.arg(value, 0)) == Some(1) => Some(self.arg(value, 1)),
            _ => None,
        }
    }

    fn float_quotient(&mut self, x: Value, y: Value, sign: Sign) -> Value {
        let (least, greatest) = self.facts(x).range(sign.is_signed());
        let (dividend, divisor) =
            (self.int_to_float(x, Type::F32, sign), self.int_to_float(y, Type::F32, sign));
        let mut half = self.float_constant(Type::F32, 0.5);
        if sign.is_signed() {
            half = self.copy_sign(half, dividend);
        }
        let (dividend, reciprocal) = (self.fadd(dividend, half), self.reciprocal(divisor));
        let quotient = self.fmul(dividend, reciprocal);
        let quotient = self.float_to_int(quotient, sign);
        let most = greatest.max(-least);
        self.learn(quotient, |facts| facts.between(sign.pick(0, -most), most))
    }

    /// `z` starts just under `2^32 / y` with about 22 good bits. One Newton step in integers brings
    /// it within 2 of that, so the quotient is at most 2 short.
    fn divide_32(&mut self, x: Value, y: Value) -> Division {
        let divisor = self.int_to_float(y, Type::F32, Unsigned);
        let reciprocal = self.float_instruction(Opcode::v_rcp_iflag_f32, Type::F32, &[divisor]);
        let scaled = self.fmul(reciprocal, two_to(32) - two_to(9));
        let z = self.float_to_int(scaled, Unsigned);
        let negated = self.negate(y);
        let error = self.mul(negated, z);
        let step = self.mul_high(z, error, Unsigned);
        let z = self.add(z, step);
        let quotient = self.mul_high(x, z, Unsigned);
        let estimate = self.with_remainder(x, y, quotient);
        let closer = self.correct(estimate, y);
        self.correct(closer, y)
    }

    /// Long division, each digit being estimated in `f32`. The roundings are together off by at most
    /// `8 * 2^-24`, so with a reciprocal that is `9 * 2^-24` too small, a digit never overshoots and
    /// falls short by less than `2^-19.9` of itself. The quotient that is left after each is therefore
    /// below `2^45`, `2^25`, 23 and 2.
    fn divide_64(&mut self, x: Value, y: Value) -> Division {
        let divisor = self.rough_single(y);
        let reciprocal = self.reciprocal(divisor);
        let (mut quotient, mut remainder) = (self.constant(Type::I64, 0), x);
        for shift in [32, 13, 0, 0] {
            let scale = self.fmul(reciprocal, (1.0 - 9.0 * two_to(-24)) * two_to(-shift));
            let dividend = self.rough_single(remainder);
            let digit = self.fmul(dividend, scale);
            let digit = self.float_to_int(digit, Unsigned);
            let digit = self.widen(digit, Unsigned);
            let product = self.mul(digit, y);
            let [digit, product] = [digit, product].map(|it| self.shl(it, shift as u64));
            (quotient, remainder) = (self.add(quotient, digit), self.sub(remainder, product));
        }
        self.correct(Division { quotient, remainder }, y)
    }

    /// An unsigned `i64` as an `f32`, rounded twice.
    fn rough_single(&mut self, value: Value) -> Value {
        let halves: [Value; 2] = self.halves(value).into();
        let [low, high] = halves.map(|half| self.int_to_float(half, Type::F32, Unsigned));
        let args = [high, self.float_constant(Type::F32, two_to(32)), low];
        self.float(Op::FMulAdd, &args, Flags::NONE)
    }

    /// Adds one to a quotient that is short.
    fn correct(&mut self, Division { quotient, remainder }: Division, y: Value) -> Division {
        let is_short = self.icmp(IntPredicate::Uge, remainder, y);
        let (more, less) = (self.add(quotient, 1), self.sub(remainder, y));
        Division {
            quotient: self.select(is_short, more, quotient),
            remainder: match self.ty(y) {
                // Where the difference wraps, it is the greater.
                Type::I32 => self.min(less, remainder, Unsigned),
                _ => self.select(is_short, less, remainder),
            },
        }
    }

    /// `divisor` is not a power of two.
    fn unsigned_quotient(&mut self, x: Value, divisor: u64) -> Value {
        let (ty, greatest) = (self.ty(x), self.facts(x).max());
        let width = ty.bits();
        if let Some(dividend) = self.as_constant(x).or((greatest < divisor).then_some(0)) {
            return self.constant(ty, dividend / divisor);
        }
        if greatest / 2 < divisor {
            let fits = self.icmp(IntPredicate::Uge, x, divisor);
            return self.choose(fits, ty, 1, 0);
        }
        if let Some((factor, shift)) = reciprocal(divisor, greatest, 0..width)
            && factor * u128::from(greatest) <= mask(width).into()
        {
            let product = self.mul(x, factor as u64);
            return self.lshr(product, u64::from(shift));
        }
        if let Some((factor, shift)) =
            reciprocal(divisor, greatest, width..width + divisor.ilog2() + 1)
        {
            let high = self.mul_high(x, factor as u64, Unsigned);
            return self.lshr(high, u64::from(shift - width));
        }
        let twos = divisor.trailing_zeros();
        if twos > 0 {
            let x = self.lshr(x, u64::from(twos));
            return self.unsigned_quotient(x, divisor >> twos);
        }
        // The factor has one bit more than the type. That bit adds `x`, and halving first keeps
        // the sum from overflowing.
        let shift = divisor.ilog2();
        let factor = (u128::MAX >> (127 - width - shift)) / u128::from(divisor) + 1;
        let high = self.mul_high(x, factor as u64, Unsigned);
        let difference = self.sub(x, high);
        let half = self.lshr(difference, 1);
        let mean = self.add(half, high);
        self.lshr(mean, u64::from(shift))
    }

    fn signed_quotient(&mut self, x: Value, divisor: i64) -> Value {
        let (ty, magnitude) = (self.ty(x), divisor.unsigned_abs());
        let (width, greatest) = (ty.bits(), 1 << (self.facts(x).signed_bits() - 1));
        let sign = self.sign_word(x);
        let quotient = if magnitude.is_power_of_two() {
            let bias = self.and(sign, magnitude - 1);
            let biased = self.add(x, bias);
            self.ashr(biased, u64::from(magnitude.ilog2()))
        } else {
            let small = reciprocal(magnitude, greatest, 0..width)
                .filter(|(factor, _)| factor * u128::from(greatest) <= mask(width - 1).into());
            let floor = if let Some((factor, shift)) = small {
                let product = self.mul(x, factor as u64);
                self.ashr(product, u64::from(shift))
            } else {
                let (factor, shift) =
                    reciprocal(magnitude, greatest, width..width + magnitude.ilog2() + 1).expect(
                        "the last shift serves every dividend of one bit less than the width",
                    );
                let mut high = self.mul_high(x, factor as u64, Signed);
                if factor >> (width - 1) != 0 {
                    high = self.add(high, x);
                }
                self.ashr(high, u64::from(shift - width))
            };
            // The factor is a little too large, so a negative quotient is always one too low.
            self.sub(floor, sign)
        };
        if divisor < 0 { self.negate(quotient) } else { quotient }
    }
}

/// The first of `shifts`, with its factor, such that `x * factor >> shift` is `x / divisor` for
/// every `x` up to `greatest`. Rounding the factor up must add less than `1 / divisor` to a quotient.
fn reciprocal(
    divisor: u64,
    greatest: u64,
    mut shifts: std::ops::Range<u32>,
) -> Option<(u128, u32)> {
    let divisor = u128::from(divisor);
    shifts.find_map(|shift| {
        let factor = (1u128 << shift).div_ceil(divisor);
        let excess = factor * divisor - (1 << shift);
        (excess * u128::from(greatest) < 1 << shift).then_some((factor, shift))
    })
}
