//! Which physical registers a function's values may take.

use super::clobbers;
use crate::context::Context;
use crate::frame::DESCRIPTOR_DWORDS;
use crate::mir::liveness::Pressure;
use crate::mir::{Boundary, Function, RegFile, RegSet};
use wavec_target::Reg;
use wavec_target::abi::Convention;

/// Below this many VGPRs, no processor runs more waves for using fewer.
const VGPR_FLOOR: u16 = 32;

#[derive(Clone, Copy, Debug)]
pub struct Registers {
    /// Numbered registers within the budget that have no other purpose. VCC is not among them.
    pub allocatable: RegSet,
    /// What the convention has a callee leave alone.
    pub preserved: RegSet,
    /// What every call in this function leaves alone.
    pub survivors: RegSet,
    /// The VGPRs that could hold SGPRs in their lanes for the whole function.
    pub fit_for_lanes: RegSet,
    limits: Pressure,
    is_entry: bool,
}

impl Registers {
    pub fn new(cx: &Context, function: &Function) -> Self {
        let (plan, frame) = (cx.plan, &function.frame);
        let convention = plan.convention;
        let preserved = Self::preserved_by(convention);
        let survivors = clobbers::survivors(function, cx);
        let limits = Pressure { scalar: plan.max_sgprs, vector: plan.max_vgprs };
        let vgprs = RegSet::run(Self::first(RegFile::Vector), limits.vector);
        let mut allocatable = vgprs | RegSet::run(Self::first(RegFile::Scalar), limits.scalar);
        if let Some(descriptor) = plan.scratch.descriptor {
            allocatable.remove(descriptor, DESCRIPTOR_DWORDS);
        }
        if frame.has_calls || !plan.is_entry {
            allocatable.remove(convention.stack_pointer, 1);
        }
        if let Some(base) = frame.base {
            allocatable.remove(base, 1);
        }

        let unfit = |set, it: &Boundary| set - it.reads - it.writes;
        let fit_for_lanes =
            function.boundaries.iter().fold(vgprs & survivors, unfit) - frame.lane_registers;
        allocatable = allocatable - frame.lane_registers;
        if !plan.is_entry {
            // The prologue must find lanes for the preserved SGPRs, whatever else is taken.
            let sgprs = (preserved - RegSet::file(RegFile::Vector)).count();
            let spare = sgprs.div_ceil(cx.target.wave_size());
            let highest =
                fit_for_lanes.iter().skip(fit_for_lanes.count().saturating_sub(spare) as usize);
            highest.for_each(|reg| allocatable.remove(reg, 1));
        }
        Self { allocatable, preserved, survivors, fit_for_lanes, limits, is_entry: plan.is_entry }
    }

    pub fn preserved_by(convention: &Convention) -> RegSet {
        let ranges = convention.preserved.iter().map(|it| RegSet::run(it.first, it.count.into()));
        ranges.fold(RegSet::default(), |set, range| set | range)
    }

    #[inline]
    pub fn first(file: RegFile) -> Reg {
        match file {
            RegFile::Scalar => Reg::sgpr(0),
            RegFile::Vector => Reg::vgpr(0),
        }
    }

    /// How many numbered registers of the file the function may use, reserved ones included.
    pub fn limit(&self, file: RegFile) -> u16 {
        self.limits[file] as u16
    }

    /// How many registers of the file it is not worth any effort to get below.
    pub fn free_of_charge(&self, file: RegFile) -> u16 {
        match file {
            RegFile::Scalar => self.limit(file),
            RegFile::Vector => VGPR_FLOOR,
        }
    }

    /// The registers to avoid even at the price of higher ones. Saving the first SGPR takes a VGPR,
    /// all of whose lanes must go to memory.
    pub fn costly(&self, file: RegFile) -> RegSet {
        match file {
            RegFile::Scalar if !self.is_entry => self.preserved,
            _ => RegSet::default(),
        }
    }
}
