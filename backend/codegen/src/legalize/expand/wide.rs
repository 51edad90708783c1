//! Integers of more than 64 bits, as `i64` limbs, least significant first. As in a narrow integer,
//! the bits of the last limb above the width are unspecified.

use crate::legalize::builder::{Builder, Sign, keeps_first, unsigned};
use IntPredicate::{Eq, Ne, Slt, Ult};
use Sign::{Signed, Unsigned};
use smallvec::{SmallVec, smallvec};
use wavec_ir::{Flags, IntPredicate, Op, Type, Value};

/// The parts of one scalar. All but wide integers have one.
pub type Limbs = SmallVec<[Value; 4]>;

impl Builder<'_> {
    /// Truncates or extends an integer of any width to any other.
    pub fn change_width(&mut self, value: &[Value], from: u32, to: u32, sign: Sign) -> Limbs {
        let mut limbs = match from {
            _ if from == to => return value.into(),
            1 => smallvec![self.condition_to_int(value[0], sign)],
            _ if from < to => self.extend_last(value, from, sign),
            _ => value.into(),
        };
        if to <= 32 {
            let low = self.low(limbs[0]);
            return smallvec![if to == 1 { self.bit(low, 0) } else { low }];
        }
        limbs[0] = self.resize(limbs[0], Type::I64, sign);
        let count = to.div_ceil(64) as usize;
        if count > limbs.len() {
            let fill = self.fill(&limbs, sign);
            limbs.resize(count, fill);
        }
        limbs.truncate(count);
        limbs
    }

    fn extend_last(&mut self, value: &[Value], bits: u32, sign: Sign) -> Limbs {
        let (mut limbs, last) = (Limbs::from(value), value.len() - 1);
        limbs[last] = self.extend(limbs[last], bits - 64 * last as u32, sign);
        limbs
    }

    /// The limb that continues an extended integer.
    fn fill(&mut self, limbs: &[Value], sign: Sign) -> Value {
        if sign.is_signed() {
            self.sign_word(limbs[limbs.len() - 1])
        } else {
            self.constant(Type::I64, 0)
        }
    }

    /// A constant of any width.
    pub fn small(&mut self, value: u32, bits: u32) -> Limbs {
        let value = self.int(value);
        self.change_width(&[value], 32, bits, Unsigned)
    }

    pub fn select_limbs(&mut self, condition: Value, a: &[Value], b: &[Value]) -> Limbs {
        a.iter().zip(b).map(|(&a, &b)| self.select(condition, a, b)).collect()
    }

    /// Applies an integer operation of the IR to operands of any width. A division of more than 64
    /// bits needs a loop, and gives `None`.
    pub fn any_integer(
        &mut self,
        op: Op,
        bits: u32,
        args: &[&[Value]],
        flags: Flags,
    ) -> Option<Limbs> {
        if bits <= 64 {
            let args: Limbs = args.iter().map(|arg| arg[0]).collect();
            return Some(smallvec![self.integer(op, bits, &args, flags)]);
        }
        let (a, b) = (args[0], args[args.len().min(2) - 1]);
        let spare = self.int(64 * a.len() as u32 - bits);
        Some(match op {
            Op::And | Op::Or | Op::Xor => {
                a.iter().zip(b).map(|(&a, &b)| self.integer(op, 64, &[a, b], Flags::NONE)).collect()
            }
            Op::Add | Op::Sub => self.wide_sum(op, a, b),
            Op::Mul => self.wide_product(a, b),
            Op::Shl | Op::LShr | Op::AShr => {
                let (a, amount) =
                    (self.extend_last(a, bits, Sign::of(op == Op::AShr)), self.low(b[0]));
                self.wide_shift(op, &a, amount)
            }
            Op::SMin | Op::SMax | Op::UMin | Op::UMax => {
                let condition = self.any_compare(keeps_first(op), bits, a, b);
                self.select_limbs(condition, a, b)
            }
            Op::Abs => {
                let zero = self.small(0, bits);
                let (negative, negated) =
                    (self.any_compare(Slt, bits, a, &zero), self.wide_sum(Op::Sub, &zero, a));
                self.select_limbs(negative, &negated, a)
            }
            Op::Ctlz | Op::Cttz | Op::Ctpop => {
                let count = self.wide_count(op, a, bits);
                self.change_width(&[count], 32, bits, Unsigned)
            }
            Op::Bswap | Op::BitReverse => {
                let reversed: Limbs = a.iter().rev().map(|&limb| self.reverse(op, limb)).collect();
                self.wide_shift(Op::LShr, &reversed, spare)
            }
            Op::Fshl | Op::Fshr => self.wide_funnel(op, a, b, args[2], bits),
            Op::UAddSat | Op::SAddSat | Op::USubSat | Op::SSubSat => {
                self.wide_saturating(op, a, b, bits)
            }
            _ => return None,
        })
    }

    pub fn any_compare(
        &mut self,
        predicate: IntPredicate,
        bits: u32,
        a: &[Value],
        b: &[Value],
    ) -> Value {
        let last = a.len() - 1;
        let top_bits = bits - 64 * last as u32;
        let mut holds = None;
        for (index, (&a, &b)) in a.iter().zip(b).enumerate() {
            let (predicate, bits) =
                if index == last { (predicate, top_bits) } else { (unsigned(predicate), 64) };
            let here = self.compare(predicate, bits, a, b);
            holds = Some(match (holds, predicate) {
                (None, _) => here,
                (Some(below), Eq) => self.and(below, here),
                (Some(below), Ne) => self.or(below, here),
                (Some(below), _) => {
                    let equal = self.compare(Eq, bits, a, b);
                    self.select(equal, below, here)
                }
            });
        }
        holds.expect("an integer has a limb")
    }

    /// The result of `Add`, `Sub` or `Mul` at any width, and whether it overflows.
    pub fn any_with_overflow(
        &mut self,
        op: Op,
        bits: u32,
        a: &[Value],
        b: &[Value],
        sign: Sign,
    ) -> (Limbs, Value) {
        if (2..=64).contains(&bits) {
            let (result, overflows) = self.with_overflow(op, a[0], b[0], bits, sign);
            return (smallvec![result], overflows);
        }
        let exact_bits = if op == Op::Mul { 2 * bits } else { bits + 1 };
        let (a, b) = (
            self.change_width(a, bits, exact_bits, sign),
            self.change_width(b, bits, exact_bits, sign),
        );
        let exact = self
            .any_integer(op, exact_bits, &[&a, &b], Flags::NONE)
            .expect("no division is asked for");
        let result = self.change_width(&exact, exact_bits, bits, sign);
        let extended = self.change_width(&result, bits, exact_bits, sign);
        (result, self.any_compare(Ne, exact_bits, &exact, &extended))
    }

    fn carry_limb(&mut self, carries: Value) -> Value {
        let carry = self.condition_to_int(carries, Unsigned);
        self.widen(carry, Unsigned)
    }

    pub fn wide_sum(&mut self, op: Op, a: &[Value], b: &[Value]) -> Limbs {
        let mut carry = self.constant(Type::I64, 0);
        let limb = |(&a, &b)| {
            let (sum, first) = self.with_overflow(op, a, b, 64, Unsigned);
            let (sum, second) = self.with_overflow(op, sum, carry, 64, Unsigned);
            let carries = self.or(first, second);
            carry = self.carry_limb(carries);
            sum
        };
        a.iter().zip(b).map(limb).collect()
    }

    fn wide_product(&mut self, a: &[Value], b: &[Value]) -> Limbs {
        if let (&[a_low, a_high], &[b_low, b_high]) = (a, b)
            && self.sign_word(a_low) == a_high
            && self.sign_word(b_low) == b_high
        {
            return smallvec![self.mul(a_low, b_low), self.mul_high(a_low, b_low, Signed)];
        }
        let zero = self.constant(Type::I64, 0);
        let mut product: Limbs = smallvec![zero; a.len()];
        for (row, &a) in a.iter().enumerate() {
            let mut carry = zero;
            for (sum, &b) in product[row..].iter_mut().zip(b) {
                let (low, mut high) = (self.mul(a, b), self.mul_high(a, b, Unsigned));
                for addend in [low, carry] {
                    *sum = self.add(*sum, addend);
                    let carries = self.icmp(Ult, *sum, addend);
                    let carry = self.carry_limb(carries);
                    high = self.add(high, carry);
                }
                carry = high;
            }
        }
        product
    }

    /// Shifts all the bits of `value`'s limbs: by whole limbs first, one bit of the amount at a time.
    pub fn wide_shift(&mut self, op: Op, value: &[Value], amount: Value) -> Limbs {
        let fill = self.fill(value, Sign::of(op == Op::AShr));
        let toward = |limbs: &[Value], index: usize, by: usize| {
            let from = if op == Op::Shl { index.wrapping_sub(by) } else { index + by };
            limbs.get(from).copied().unwrap_or(fill)
        };
        let mut limbs = Limbs::from(value);
        for step in 0..value.len().next_power_of_two().ilog2() {
            let moves = self.bit(amount, 6 + step);
            let moved: Limbs =
                (0..limbs.len()).map(|index| toward(&limbs, index, 1 << step)).collect();
            limbs = self.select_limbs(moves, &moved, &limbs);
        }
        let end = if op == Op::Shl { 0 } else { limbs.len() - 1 };
        let limb = |index| match (op, toward(&limbs, index, 1)) {
            _ if index == end => self.shift(op, limbs[index], amount, Flags::NONE),
            (Op::Shl, next) => self.fshl(limbs[index], next, amount),
            (_, next) => self.fshr(next, limbs[index], amount),
        };
        (0..limbs.len()).map(limb).collect()
    }

    /// `Ctlz`, `Cttz` or `Ctpop`, as an `i32`.
    pub fn wide_count(&mut self, op: Op, value: &[Value], bits: u32) -> Value {
        let limbs = self.extend_last(value, bits, Unsigned);
        let all = 64 * limbs.len() as u64;
        let mut total = self.constant(Type::I32, if op == Op::Ctpop { 0 } else { all });
        for (&limb, index) in limbs.iter().zip(0u64..) {
            total = if op == Op::Ctpop {
                let count = self.count_ones(limb);
                self.add(total, count)
            } else {
                let count = self.find_one(op, limb);
                let count = self
                    .or(count, if op == Op::Ctlz { all - 64 * (index + 1) } else { 64 * index });
                self.min(total, count, Unsigned)
            };
        }
        if op == Op::Ctlz {
            self.sub(total, all - u64::from(bits))
        } else {
            self.min(total, u64::from(bits), Unsigned)
        }
    }

    fn wide_funnel(
        &mut self,
        op: Op,
        high: &[Value],
        low: &[Value],
        amount: &[Value],
        bits: u32,
    ) -> Limbs {
        // The amount modulo the width, sixteen bits at a time from the top.
        let (modulus, mut rest) = (self.int(bits), self.int(0));
        for limb in self.extend_last(amount, bits, Unsigned).into_iter().rev() {
            for position in [48u64, 32, 16, 0] {
                let digit = self.lshr(limb, position);
                let digit = self.low(digit);
                let (digit, above) = (self.and(digit, 0xffff), self.shl(rest, 16));
                let number = self.or(above, digit);
                rest = self.divide(number, modulus, Unsigned).remainder;
            }
        }
        let high = self.change_width(high, bits, 2 * bits, Unsigned);
        let (high, low) = (
            self.wide_shift(Op::Shl, &high, modulus),
            self.change_width(low, bits, 2 * bits, Unsigned),
        );
        let joined: Limbs = high.iter().zip(&low).map(|(&high, &low)| self.or(high, low)).collect();
        let down = if op == Op::Fshr { rest } else { self.sub(modulus, rest) };
        let moved = self.wide_shift(Op::LShr, &joined, down);
        self.change_width(&moved, 2 * bits, bits, Unsigned)
    }

    fn wide_saturating(&mut self, op: Op, a: &[Value], b: &[Value], bits: u32) -> Limbs {
        let sign = Sign::of(matches!(op, Op::SAddSat | Op::SSubSat));
        let plain = if matches!(op, Op::UAddSat | Op::SAddSat) { Op::Add } else { Op::Sub };
        let (result, overflows) = self.any_with_overflow(plain, bits, a, b, sign);
        let is_least = if sign.is_signed() {
            let zero = self.small(0, bits);
            self.any_compare(Slt, bits, a, &zero)
        } else {
            self.boolean(op == Op::USubSat)
        };
        let limit = self.limit(is_least, bits, sign);
        self.select_limbs(overflows, &limit, &result)
    }

    /// The least integer of `bits` bits where `is_least` holds, and the greatest elsewhere.
    pub fn limit(&mut self, is_least: Value, bits: u32, sign: Sign) -> Limbs {
        let count = bits.div_ceil(64);
        let limb = |index| {
            let sign_bit =
                if sign.is_signed() && index == count - 1 { 1u64 << ((bits - 1) % 64) } else { 0 };
            self.choose(is_least, Type::I64, sign_bit, !sign_bit)
        };
        (0..count).map(limb).collect()
    }
}
