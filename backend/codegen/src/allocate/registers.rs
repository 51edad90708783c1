//! Which physical registers a function's values may take.

use super::clobbers;
use crate::context::Context;
use crate::frame::DESCRIPTOR_DWORDS;
use crate::mir::liveness::Pressure;
use crate::mir::{Boundary, Function, RegFile, RegSet};
use wavec_target::abi::Convention;
use wavec_target::{Feature, Reg};

/// Below this many VGPRs, no processor runs more waves for using fewer.
const VGPR_FLOOR: u16 = 32;

#[derive(Clone, Copy, Debug)]
pub struct Registers {
    /// Numbered registers within the budget that have no other purpose. VCC is not among them.
    pub allocatable: RegSet,
    /// What the convention has a callee leave alone, if the function calls or is called.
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
        let preserved = match plan.is_entry && !frame.has_calls {
            true => RegSet::default(),
            false => Self::preserved_by(convention),
        };
        let survivors = clobbers::survivors(function, cx);
        let accumulator = Self::agprs(cx, function);
        let limits = Pressure { scalar: plan.max_sgprs, vector: plan.max_vgprs, accumulator };
        let vgprs = RegSet::run(Self::first(RegFile::Vector), limits.vector);
        let mut allocatable = vgprs | RegSet::run(Self::first(RegFile::Scalar), limits.scalar);
        if accumulator > 0 {
            let spills = Self::first_spill_agpr(function) + frame.agpr_spills;
            let free = RegSet::run(Reg::agpr(0), accumulator) - RegSet::run(Reg::agpr(0), spills);
            allocatable = allocatable | free;
        }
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
        let vgprs = vgprs - frame.strict_registers;
        let fit_for_lanes =
            function.boundaries.iter().fold(vgprs & survivors, unfit) - frame.lane_registers;
        allocatable = allocatable - frame.lane_registers - frame.strict_registers;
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

    /// How many AGPRs accumulators may take. Where they can do without, they have none in a function
    /// that calls or is called.
    fn agprs(cx: &Context, function: &Function) -> u32 {
        let (target, plan) = (&cx.target, cx.plan);
        match function.has_matrices && target.has(Feature::AccumulationRegisters) {
            true if !target.has(Feature::UnifiedVgprs) => plan.max_vgprs,
            true if plan.is_entry && !function.frame.has_calls => plan.max_agprs,
            _ => 0,
        }
    }

    /// The AGPRs that hold VGPRs follow those that inline assembly names.
    pub fn first_spill_agpr(function: &Function) -> u32 {
        let agprs = RegSet::file(RegFile::Accumulator);
        let named =
            function.boundaries.iter().flat_map(|it| ((it.reads | it.writes) & agprs).iter());
        named.map(|reg| u32::from(reg.index()) + 1).max().unwrap_or(0)
    }

    /// How many registers of the file are allocatable.
    pub fn count(&self, file: RegFile) -> u32 {
        (self.allocatable & RegSet::file(file)).count()
    }

    pub fn preserved_by(convention: &Convention) -> RegSet {
        let mut preserved = RegSet::default();
        convention.preserved.iter().for_each(|it| preserved.insert_run(it.first, it.count.into()));
        preserved
    }

    #[inline]
    pub fn first(file: RegFile) -> Reg {
        match file {
            RegFile::Scalar => Reg::sgpr(0),
            RegFile::Vector => Reg::vgpr(0),
            RegFile::Accumulator => Reg::agpr(0),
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
            RegFile::Accumulator => 0,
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
