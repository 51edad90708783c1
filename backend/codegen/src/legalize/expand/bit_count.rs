//! Counting and reordering the bits of an `i32` or an `i64`.

use crate::legalize::builder::{Builder, Sign};
use wavec_ir::{Flags, Op, Type, Value};

impl Builder<'_> {
    /// One of `Ctlz`, `Cttz`, `Ctpop`, `Bswap` and `BitReverse` on an `i32`.
    fn bit_operation(&mut self, op: Op, value: Value) -> Value {
        let value = self.defined(value);
        let Some(bits) = self.as_constant(value).map(|bits| bits as u32) else {
            if matches!(op, Op::Bswap | Op::BitReverse) && self.op(value) == op {
                return self.arg(value, 0);
            }
            let flags =
                if matches!(op, Op::Ctlz | Op::Cttz) { Flags::ZERO_IS_POISON } else { Flags::NONE };
            return self.emit(op, Type::I32, &[value], flags);
        };
        self.int(match op {
            Op::Ctlz | Op::Cttz if bits == 0 => u32::MAX,
            Op::Ctlz => bits.leading_zeros(),
            Op::Cttz => bits.trailing_zeros(),
            Op::Ctpop => bits.count_ones(),
            Op::Bswap => bits.swap_bytes(),
            _ => bits.reverse_bits(),
        })
    }

    /// How many zeros `Ctlz` or `Cttz` passes before a one, as an `i32`; -1 if there is no one.
    pub fn find_one(&mut self, op: Op, value: Value) -> Value {
        if self.ty(value) == Type::I32 {
            return self.bit_operation(op, value);
        }
        let (low, high) = self.halves(value);
        let (near, far) = if op == Op::Ctlz { (high, low) } else { (low, high) };
        let (near, far) = (self.bit_operation(op, near), self.bit_operation(op, far));
        // An `or` adds 32 to a count, and leaves -1 as it is.
        let far = self.or(far, 32);
        self.min(near, far, Sign::Unsigned)
    }

    /// As [`Self::find_one`], but the width for zero.
    pub fn count_zeros(&mut self, op: Op, value: Value) -> Value {
        let count = self.find_one(op, value);
        self.min(count, u64::from(self.ty(value).bits()), Sign::Unsigned)
    }

    /// How many bits are set, as an `i32`.
    pub fn count_ones(&mut self, value: Value) -> Value {
        if self.ty(value) == Type::I32 {
            return self.bit_operation(Op::Ctpop, value);
        }
        let (low, high) = self.halves(value);
        let (low, high) = (self.count_ones(low), self.count_ones(high));
        self.add(low, high)
    }

    /// `Bswap` or `BitReverse`.
    pub fn reverse(&mut self, op: Op, value: Value) -> Value {
        if self.ty(value) == Type::I32 {
            return self.bit_operation(op, value);
        }
        let (low, high) = self.halves(value);
        let (low, high) = (self.bit_operation(op, low), self.bit_operation(op, high));
        self.pair(high, low)
    }
}
