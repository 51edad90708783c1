//! Reductions over the active lanes of a wave. Each finds its result a bit at a time, by ballots.

use super::{Result, Splitter};
use crate::legalize::builder::{Sign::Unsigned, mask};
use wavec_ir::{IntPredicate, Op, Value};

impl Splitter<'_> {
    /// `op` joins two lanes' values. A subtraction starts from zero.
    pub(super) fn reduce_wave(&mut self, value: Value, op: Op) -> Result {
        let own = self.part(self.old.arg(value, 0));
        let ones = mask(self.builder.ty(own).bits());
        // With these bits flipped, each is an unsigned maximum or an `or`.
        let flipped = match op {
            Op::UMin | Op::And => ones,
            Op::SMin => ones >> 1,
            Op::SMax => ones ^ ones >> 1,
            _ => 0,
        };
        let own = self.builder.xor(own, flipped);
        let joined = match op {
            Op::UMin | Op::UMax | Op::SMin | Op::SMax => self.wave_maximum(own),
            _ => self.join_columns(own, op),
        };
        let result = match op {
            Op::Sub => self.builder.negate(joined),
            _ => self.builder.xor(joined, flipped),
        };
        self.define(value, &[result])
    }

    /// Keeps each bit, from the highest down, that some lane's value reaches.
    fn wave_maximum(&mut self, own: Value) -> Value {
        let ty = self.builder.ty(own);
        let mut best = self.builder.constant(ty, 0);
        for bit in (0..ty.bits()).rev() {
            let trial = self.builder.or(best, 1u64 << bit);
            let reaches = self.builder.icmp(IntPredicate::Uge, own, trial);
            let lanes = self.lanes_where(reaches);
            let is_reached = self.builder.icmp(IntPredicate::Ne, lanes, 0);
            best = self.builder.select(is_reached, trial, best);
        }
        best
    }

    /// Sums over the bits: how many lanes have each, or the parity of that, or whether any has.
    fn join_columns(&mut self, own: Value, op: Op) -> Value {
        let ty = self.builder.ty(own);
        let mut sum = self.builder.constant(ty, 0);
        for bit in 0..u64::from(ty.bits()) {
            let column = self.builder.and(own, 1u64 << bit);
            let is_set = self.builder.icmp(IntPredicate::Ne, column, 0);
            let lanes = self.lanes_where(is_set);
            let count = self.builder.count_ones(lanes);
            let count = match op {
                Op::Add | Op::Sub => count,
                Op::Xor => self.builder.and(count, 1),
                _ => self.builder.min(count, 1, Unsigned),
            };
            let count = self.builder.resize(count, ty, Unsigned);
            let weighted = self.builder.shl(count, bit);
            sum = self.builder.add(sum, weighted);
        }
        sum
    }
}
