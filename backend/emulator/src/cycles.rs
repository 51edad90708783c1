//! The modelled cycle count.
//!
//! A wave issues in order, and stalls for its sources, its waits, taken branches and barriers. The
//! SIMD is taken to be full, so its resident waves share each stall: a wave costs the cycles in
//! which it issues, and its stalled cycles divided by the occupancy. The matrix unit works
//! beside the wave on one instruction at a time, so a wave costs at least the cycles that it holds it.

use wavec_target::{Cost, Reg};

use crate::wave::REGISTERS;

pub struct Clock {
    now: u64,
    issuing: u64,
    /// When the matrix unit is next free, and how long it has been busy in all.
    matrix_free: u64,
    matrix_busy: u64,
    /// When each register's last result can be used.
    ready: [u64; REGISTERS],
}

impl Default for Clock {
    fn default() -> Self {
        Clock { now: 0, issuing: 0, matrix_free: 0, matrix_busy: 0, ready: [0; _] }
    }
}

impl Clock {
    pub fn now(&self) -> u64 {
        self.now
    }

    /// Issues an instruction, and says when it completes.
    #[inline]
    pub fn issue(&mut self, cost: Cost, reads: &[Reg]) -> u64 {
        let start = reads.iter().fold(self.now, |at, reg| at.max(self.ready[usize::from(reg.0)]));
        self.now = start + u64::from(cost.issue);
        self.issuing += u64::from(cost.issue);
        start + u64::from(cost.latency)
    }

    /// The same for one that holds the matrix unit until then.
    pub fn issue_matrix(&mut self, cost: Cost, reads: &[Reg]) -> u64 {
        self.stall_until(self.matrix_free);
        self.matrix_free = self.issue(cost, reads);
        self.matrix_busy += u64::from(cost.latency);
        self.matrix_free
    }

    #[inline]
    pub fn produce(&mut self, writes: &[Reg], time: u64) {
        for reg in writes {
            self.ready[usize::from(reg.0)] = time;
        }
    }

    pub fn stall_until(&mut self, time: u64) {
        self.now = self.now.max(time);
    }

    pub fn cycles(&self, occupancy: u32) -> u64 {
        let stalled = (self.now - self.issuing).div_ceil(occupancy.into());
        (self.issuing + stalled).max(self.matrix_busy)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dependent_instruction_stalls_and_occupancy_hides_the_stall() {
        let (cost, result) = (Cost { issue: 1, latency: 9 }, [Reg::vgpr(0)]);
        let mut clock = Clock::default();
        let done = clock.issue(cost, &[]);
        clock.produce(&result, done);
        clock.issue(cost, &result);
        assert_eq!([1, 4].map(|occupancy| clock.cycles(occupancy)), [10, 4]);
    }
}
