//! An unbroken run of scalar, or of vector, memory instructions. After a page fault the whole run
//! may be replayed, so it must not change anything that it reads.

use wavec_target::{Reg, Unit};

use crate::execute::Step;

#[derive(Default)]
pub struct Clause {
    scalar: bool,
    length: usize,
    /// Each with the position of its instruction.
    reads: Vec<(usize, Reg)>,
    writes: Vec<(usize, Reg)>,
}

impl Clause {
    /// How many instructions LLVM looks back when it decides whether to end a run.
    pub const LLVM_REACH: usize = 5;

    /// Whether `step` would make the run unsafe to replay, judging by its last `reach` instructions.
    pub fn is_unsafe_with(&self, step: &Step, reach: usize) -> bool {
        let info = step.inst.opcode.info();
        let first = self.length.saturating_sub(reach);
        let recent = |&(at, reg): &(usize, Reg)| (at >= first).then_some(reg);
        let written = || self.writes.iter().filter_map(recent);
        let is_read = |reg| {
            step.reads.contains(&reg) || self.reads.iter().any(|read| recent(read) == Some(reg))
        };
        self.scalar == (info.unit == Unit::Smem)
            && written().next().is_some()
            && (info.store() || written().chain(step.writes.iter().copied()).any(is_read))
    }

    #[inline]
    pub fn record(&mut self, step: &Step) {
        let unit = step.inst.opcode.info().unit;
        let is_memory = unit == Unit::Smem || unit.is_vmem();
        if !is_memory || self.scalar != (unit == Unit::Smem) {
            self.length = 0;
            self.reads.clear();
            self.writes.clear();
        }
        if is_memory {
            self.scalar = unit == Unit::Smem;
            self.reads.extend(step.reads.iter().map(|&reg| (self.length, reg)));
            self.writes.extend(step.writes.iter().map(|&reg| (self.length, reg)));
            self.length += 1;
        }
    }
}
