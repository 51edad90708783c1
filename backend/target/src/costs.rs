//! The cycle model, and how many waves fit on a SIMD.

use crate::processor::GENERATIONS;
use crate::{Feature, Opcode, Target, Unit};

wavec_codegen_macros::costs!();

/// Modelled cycles of one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cost {
    /// Until the wave can issue its next instruction.
    pub issue: u16,
    /// Until the result can be used.
    pub latency: u16,
}

impl Target {
    #[inline]
    pub fn cost(&self, opcode: Opcode) -> Cost {
        let info = opcode.info();
        let is_fast_fma = info.cost == CostClass::SlowFma && self.has(Feature::FastFmaF32);
        let class = if is_fast_fma { CostClass::Valu } else { info.cost };
        let cost = COSTS[class as usize][self.generation()];
        if info.mfma() {
            let passes = u16::from(opcode.passes(self.generation()));
            return Cost { latency: passes * cost.latency, ..cost };
        }
        // A SIMD that is built for 32 lanes takes 64 in two passes.
        if info.unit == Unit::Valu && self.wave_size() == 64 && self.has(Feature::Wave32) {
            return Cost { issue: 2 * cost.issue, latency: cost.latency + cost.issue };
        }
        cost
    }

    /// The SGPRs that a wave is charged beyond its numbered ones, for the special registers that live among them.
    pub fn extra_sgprs(&self, uses_vcc: bool, uses_flat_scratch: bool) -> u32 {
        let limits = self.limits();
        let in_sgprs = self.has(Feature::FlatScratchRegister);
        if in_sgprs && (uses_flat_scratch || self.has(Feature::ArchitectedFlatScratch)) {
            limits.sgprs_for_flat_scratch
        } else if in_sgprs && self.has(Feature::Xnack) {
            limits.sgprs_for_xnack
        } else if uses_vcc {
            limits.sgprs_for_vcc
        } else {
            0
        }
    }

    /// The size of the vector file that holds this many VGPRs and AGPRs, or of each of its two files.
    pub fn all_vgprs(&self, vgprs: u32, agprs: u32) -> u32 {
        match self.has(Feature::UnifiedVgprs) && agprs > 0 {
            true => vgprs.next_multiple_of(self.limits().first_agpr_granule) + agprs,
            false => vgprs.max(agprs),
        }
    }

    /// The waves that a SIMD holds if each has these registers. `sgprs` includes [`Target::extra_sgprs`].
    pub fn waves_for_registers(&self, sgprs: u32, vgprs: u32) -> u32 {
        let limits = self.limits();
        let mut waves = limits.vgprs_per_simd / vgprs.max(1).next_multiple_of(limits.vgpr_granule);
        if self.has(Feature::SgprsLimitOccupancy) {
            let sgprs = if self.has(Feature::SgprInitBug) { limits.sgprs_per_wave } else { sgprs };
            waves = waves
                .min(limits.sgprs_per_simd / sgprs.max(1).next_multiple_of(limits.sgpr_granule));
        }
        waves.clamp(1, limits.waves_per_simd)
    }

    /// The waves that a SIMD holds if each work-group has this many work-items and bytes of LDS.
    pub fn waves_for_workgroup(&self, work_items: u32, lds_bytes: u32) -> u32 {
        let limits = self.limits();
        let (units, simds) = (self.compute_units(), self.simds());
        let waves_per_group = work_items.max(1).div_ceil(self.wave_size());
        let mut groups = simds * limits.waves_per_simd / waves_per_group;
        if waves_per_group > 1 {
            groups = groups.min(units * limits.workgroups_per_cu);
        }
        if lds_bytes > 0 {
            groups = groups.min(
                units * limits.lds_bytes_per_cu
                    / limits.lds_allocation_granule
                    / lds_bytes.div_ceil(limits.lds_allocation_granule),
            );
        }
        (groups * waves_per_group).div_ceil(simds).clamp(1, limits.waves_per_simd)
    }

    /// The waves that a SIMD holds, by all of a kernel's resources.
    pub fn occupancy(&self, sgprs: u32, vgprs: u32, lds_bytes: u32, work_items: u32) -> u32 {
        self.waves_for_registers(sgprs, vgprs).min(self.waves_for_workgroup(work_items, lds_bytes))
    }

    /// The waves that each SIMD must hold for a work-group of this size to run at all.
    pub fn min_waves(&self, work_items: u32) -> u32 {
        work_items.max(1).div_ceil(self.wave_size()).div_ceil(self.simds())
    }

    /// The most VGPRs that still let a SIMD hold `waves` waves.
    pub fn max_vgprs(&self, waves: u32) -> u32 {
        let limits = self.limits();
        let share = limits.vgprs_per_simd / waves.clamp(1, limits.waves_per_simd);
        (share - share % limits.vgpr_granule).min(limits.vgprs)
    }

    /// The most AGPRs that a wave can have beside its [`Target::max_vgprs`].
    pub fn max_agprs(&self, waves: u32) -> u32 {
        let (limits, vgprs) = (self.limits(), self.max_vgprs(waves));
        let share = limits.vgprs_per_simd / waves.clamp(1, limits.waves_per_simd);
        match (self.has(Feature::AccumulationRegisters), self.has(Feature::UnifiedVgprs)) {
            (false, _) => 0,
            (true, false) => vgprs,
            (true, true) => (share - share % limits.vgpr_granule - vgprs).min(limits.vgprs),
        }
    }

    /// The most numbered SGPRs that still let a SIMD hold `waves` waves, beside `extra` from [`Target::extra_sgprs`].
    pub fn max_sgprs(&self, waves: u32, extra: u32) -> u32 {
        let limits = self.limits();
        if !self.has(Feature::SgprsLimitOccupancy) {
            return limits.sgprs;
        }
        let share = limits.sgprs_per_simd / waves.clamp(1, limits.waves_per_simd);
        let share = if self.has(Feature::SgprInitBug) { limits.sgprs_per_wave } else { share };
        (share - share % limits.sgpr_granule)
            .min(limits.sgprs_per_wave)
            .saturating_sub(extra)
            .min(limits.sgprs)
    }

    /// The compute units that a work-group's waves are spread over.
    fn compute_units(&self) -> u32 {
        if self.has(Feature::WorkgroupProcessors) && !self.has(Feature::CuMode) { 2 } else { 1 }
    }

    fn simds(&self) -> u32 {
        self.compute_units() * self.limits().simds_per_cu
    }
}
