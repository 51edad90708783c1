//! Shifts and funnel shifts. An amount is an `i32`, and counts modulo the width.

use super::{Builder, Operand, Sign, mask, signed};
use wavec_ir::{Flags, IntPredicate, Op, Type, Value};

impl Builder<'_> {
    pub fn shl(&mut self, value: Value, amount: impl Operand) -> Value {
        self.shift(Op::Shl, value, amount, Flags::NONE)
    }

    pub fn lshr(&mut self, value: Value, amount: impl Operand) -> Value {
        self.shift(Op::LShr, value, amount, Flags::NONE)
    }

    pub fn ashr(&mut self, value: Value, amount: impl Operand) -> Value {
        self.shift(Op::AShr, value, amount, Flags::NONE)
    }

    /// An amount without the bits that a shift of `width` bits ignores.
    fn amount(&mut self, amount: impl Operand, width: u32) -> Value {
        let amount = amount.value(self, Type::I32);
        let amount = self.defined(amount);
        let used = u64::from(width - 1);
        let amount = self.demanded(amount, used);
        let facts = self.facts(amount);
        if (facts.zeros | facts.ones) & used == used {
            return self.constant(Type::I32, facts.ones & used);
        }
        amount
    }

    pub fn shift(&mut self, mut op: Op, value: Value, amount: impl Operand, flags: Flags) -> Value {
        let value = self.defined(value);
        let (ty, facts) = (self.ty(value), self.facts(value));
        let amount = self.amount(amount, facts.width());
        if op == Op::AShr && facts.is_nonnegative() {
            op = Op::LShr;
        }
        let by = self.as_constant(amount);
        if by == Some(0) || facts.max() == 0 || op == Op::AShr && facts.sign_bits() == facts.width()
        {
            return value;
        }
        let folded = match (by, self.as_constant(value)) {
            (Some(by), Some(bits)) => Some(self.constant(
                ty,
                match op {
                    Op::Shl => bits << by,
                    Op::LShr => bits >> by,
                    _ => (signed(bits, facts.width()) >> by) as u64,
                },
            )),
            (Some(by), None) if ty == Type::I32 => self.shift_dword(op, value, by),
            (Some(by), None) => self.shift_pair(op, value, by),
            (None, _) if ty == Type::I64 => self.shift_pair_narrowly(op, value, amount),
            (None, _) => None,
        };
        folded.unwrap_or_else(|| {
            let fits = op == Op::Shl && by.is_some_and(|by| u64::from(facts.leading_zeros()) >= by);
            self.emit(op, ty, &[value, amount], if fits { flags | Flags::NUW } else { flags })
        })
    }

    /// Merges a shift of an `i32` by a constant with the instruction that it shifts.
    fn shift_dword(&mut self, op: Op, value: Value, by: u64) -> Option<Value> {
        let wanted = if op == Op::Shl { mask(32) >> by } else { mask(32) >> by << by };
        let simpler = self.demanded(value, wanted);
        if simpler != value {
            return Some(self.shift(op, simpler, by, Flags::NONE));
        }
        let inner_op = self.op(value);
        if !matches!(inner_op, Op::Shl | Op::LShr | Op::AShr | Op::And) {
            return None;
        }
        let (inner, first) = self.with_constant(value, inner_op)?;
        match (inner_op, op) {
            (Op::Shl, Op::Shl) | (Op::LShr, Op::LShr) if first + by < 32 => {
                Some(self.shift(op, inner, first + by, Flags::NONE))
            }
            // The sign word of a 64-bit extension keeps its shape, by which it is recognized.
            (Op::AShr, Op::AShr) if by != 31 => Some(self.ashr(inner, (first + by).min(31))),
            (Op::LShr | Op::AShr, Op::Shl)
                if u64::from(self.facts(inner).trailing_zeros()) >= first =>
            {
                Some(if first < by {
                    self.shl(inner, by - first)
                } else {
                    self.shift(inner_op, inner, first - by, Flags::NONE)
                })
            }
            (Op::Shl, Op::LShr) if first <= by => {
                let shifted = self.lshr(inner, by - first);
                Some(self.and(shifted, mask(32) >> by))
            }
            (Op::Shl, Op::AShr) if first == by && u64::from(self.facts(inner).sign_bits()) > by => {
                Some(inner)
            }
            (Op::Shl, Op::AShr) if first <= by => {
                let (source, down) =
                    self.with_constant(inner, Op::LShr).or(self.with_constant(inner, Op::AShr))?;
                let top = self.shl(source, first.checked_sub(down)?);
                Some(self.ashr(top, by))
            }
            (Op::And, Op::LShr) if ((first >> by) + 1).is_power_of_two() => {
                let shifted = self.lshr(inner, by);
                Some(self.and(shifted, first >> by))
            }
            _ => None,
        }
    }

    /// Shifts an `i64` by a constant on its halves, where that costs no more.
    fn shift_pair(&mut self, op: Op, value: Value, by: u64) -> Option<Value> {
        let facts = self.facts(value);
        let extension = self.extension_of(value);
        let (low, high) = if by >= 32 {
            let moved = if op == Op::Shl { self.low(value) } else { self.high(value) };
            let moved = self.shift(op, moved, by - 32, Flags::NONE);
            if op != Op::Shl {
                return Some(self.widen(moved, Sign::of(op == Op::AShr)));
            }
            (self.int(0), moved)
        } else if let Some(sign) = extension
            && (op != Op::LShr || !sign.is_signed())
        {
            let low = self.low(value);
            let moved = self.shift(op, low, by, Flags::NONE);
            if op != Op::Shl
                || u64::from(sign.pick(facts.unsigned_bits(), facts.signed_bits())) + by <= 32
            {
                return Some(self.widen(moved, sign));
            }
            (moved, self.shift(sign.pick(Op::LShr, Op::AShr), low, 32 - by, Flags::NONE))
        } else if facts.trailing_zeros() >= 32 {
            let high = self.high(value);
            let low = if op == Op::Shl { self.int(0) } else { self.shl(high, 32 - by) };
            (low, self.shift(op, high, by, Flags::NONE))
        } else {
            let (inner, first) = self.with_constant(value, op)?;
            return Some(self.shift(op, inner, first + by, Flags::NONE));
        };
        Some(self.pair(low, high))
    }

    /// Shifts the low half alone, if the amount is under 32 and the result fits.
    fn shift_pair_narrowly(&mut self, op: Op, value: Value, amount: Value) -> Option<Value> {
        let most = self.facts(amount).max() & 63;
        let sign = self.extension_of(value).filter(|_| most < 32)?;
        let fits = match op {
            Op::Shl => u64::from(self.facts(value).unsigned_bits()) + most <= 32,
            _ => sign.is_signed() == (op == Op::AShr),
        };
        fits.then(|| {
            let low = self.low(value);
            let low = self.shift(op, low, amount, Flags::NONE);
            self.widen(low, sign)
        })
    }

    /// The low half of `high:low` shifted right.
    pub fn fshr(&mut self, high: Value, low: Value, amount: impl Operand) -> Value {
        let (high, low) = self.operands(high, low);
        let ty = self.ty(low);
        let amount = self.amount(amount, ty.bits());
        if ty == Type::I64 {
            let (high, low) = (self.halves(high), self.halves(low));
            let half = self.and(amount, 32);
            let far = self.icmp(IntPredicate::Ne, half, 0);
            let [first, second, third] = [(low.1, low.0), (high.0, low.1), (high.1, high.0)]
                .map(|(if_far, if_near)| self.select(far, if_far, if_near));
            let (low, high) = (self.fshr(second, first, amount), self.fshr(third, second, amount));
            return self.pair(low, high);
        }
        let (of_high, of_low) = (self.facts(high), self.facts(low));
        match (self.as_constant(amount), of_high.as_constant(), of_low.as_constant()) {
            (Some(0), ..) => low,
            (Some(by), Some(high), Some(low)) => self.constant(ty, (high << 32 | low) >> by),
            (Some(by), ..) if of_low.max() >> by == 0 => self.shl(high, 32 - by),
            (Some(by), ..) if u64::from(of_high.trailing_zeros()) >= by => self.lshr(low, by),
            (None, Some(0), _) => self.lshr(low, amount),
            _ => self.emit(Op::Fshr, ty, &[high, low, amount], Flags::NONE),
        }
    }

    /// The high half of `high:low` shifted left.
    pub fn fshl(&mut self, high: Value, low: Value, amount: impl Operand) -> Value {
        let amount = self.amount(amount, self.ty(low).bits());
        let by = self.as_constant(amount);
        if by == Some(0) {
            return high;
        }
        if high == low || by.is_some() {
            let back = self.negate(amount);
            return self.fshr(high, low, back);
        }
        // One step first, so that the rest is less than the width even when the amount is zero.
        let (top, bottom) = (self.lshr(high, 1), self.fshr(high, low, 1));
        let rest = self.not(amount);
        self.fshr(top, bottom, rest)
    }
}
