//! Where spilled dwords wait, and the instructions that take them there and back.
//!
//! An SGPR's slot is a lane of a VGPR that is reserved for the whole function, and a VGPR's is an
//! idle AGPR or else a dword of the frame. A slot is used again once its value is dead. An accumulator
//! waits in a virtual VGPR, which may be spilled in its turn.

use super::out_of_registers;
use crate::allocate::Registers;
use crate::context::Context;
use crate::frame::{DWORD_BYTES, Lane, Stack};
use crate::mir::liveness::Liveness;
use crate::mir::{Dword, Function, Inst, Operand, RegFile, Virtual};
use rustc_hash::FxHashMap;
use std::ops::Range;
use wavec_ir::{Error, IdMap};
use wavec_target::{Opcode, Reg};

const NO_SLOT: u32 = u32::MAX;

pub struct Homes {
    file: RegFile,
    stack: Stack,
    wave_size: u32,
    /// The VGPRs that hold SGPRs, and then those that could.
    lane_registers: Vec<Reg>,
    slots: IdMap<Dword, u32>,
    free: Vec<u32>,
    /// The VGPR of each accumulator that has needed one.
    shadows: FxHashMap<Dword, Virtual>,
    /// The AGPRs that stand for the first of the new slots.
    agprs: Range<u32>,
    /// Slots count lanes, or dwords from the start of the frame.
    first: u32,
    next: u32,
}

enum Home {
    Agpr(Operand),
    /// At this offset.
    Frame(u32),
}

/// A callee may change AGPRs or must preserve them, so only an entry that makes no call has any.
fn idle_agprs(cx: &Context, function: &Function, liveness: &Liveness) -> Range<u32> {
    // An accumulator that is not tied needs room twice, and leaves a gap.
    let apart = |inst: &Inst| match inst.defs[0] {
        Operand::Virtual(result) if result.file == RegFile::Accumulator => {
            2 * u32::from(result.len)
        }
        _ => 0,
    };
    let taken = match liveness.max_pressure().accumulator {
        0 => 0,
        live => {
            live + function.blocks.iter().flat_map(|it| &it.insts).map(apart).max().unwrap_or(0)
        }
    };
    let end = if cx.plan.is_entry && !function.frame.has_calls { cx.plan.max_agprs } else { 0 };
    Registers::first_spill_agpr(function) + function.frame.agpr_spills..end.saturating_sub(taken)
}

impl Homes {
    pub fn new(
        cx: &Context,
        function: &Function,
        registers: &Registers,
        liveness: &Liveness,
        file: RegFile,
    ) -> Self {
        let frame = &function.frame;
        let spare = registers.fit_for_lanes & registers.allocatable;
        let first = match file {
            RegFile::Scalar => frame.sgpr_spills,
            RegFile::Vector => frame.size.div_ceil(DWORD_BYTES),
            RegFile::Accumulator => 0,
        };
        Self {
            file,
            stack: Stack::new(cx, frame.base),
            wave_size: cx.target.wave_size(),
            lane_registers: frame.lane_registers.iter().chain(spare.iter()).collect(),
            slots: IdMap::filled(function.dwords.len(), NO_SLOT),
            free: Vec::new(),
            shadows: FxHashMap::default(),
            agprs: idle_agprs(cx, function, liveness),
            first,
            next: first,
        }
    }

    /// What making a constant again costs, as a share of a reload.
    pub fn constant_cost(&self) -> f32 {
        match self.file {
            RegFile::Scalar | RegFile::Accumulator => 0.25,
            RegFile::Vector => 0.02,
        }
    }

    /// The slot of `dword`, which gets one if it has none.
    pub fn reserve(&mut self, dword: Dword) -> u32 {
        if self.slots[dword] == NO_SLOT {
            self.slots[dword] = self.free.pop().unwrap_or(self.next);
            self.next = self.next.max(self.slots[dword] + 1);
        }
        self.slots[dword]
    }

    pub fn release(&mut self, dword: Dword) {
        if self.slots[dword] != NO_SLOT {
            self.free.push(std::mem::replace(&mut self.slots[dword], NO_SLOT));
        }
    }

    pub fn store(
        &mut self,
        function: &mut Function,
        code: &mut Vec<Inst>,
        of: Dword,
        from: Virtual,
    ) {
        let slot = self.reserve(of);
        let inst = match self.file {
            RegFile::Scalar => self.lane(slot).write(from.into()),
            RegFile::Accumulator => Inst::copy(self.shadow(function, of), from.into()),
            RegFile::Vector => match self.vector_home(slot) {
                Home::Agpr(agpr) => {
                    Inst::machine(Opcode::v_accvgpr_write_b32, &[agpr], &[from.into()])
                }
                Home::Frame(offset) => self.stack.reach(function, code, offset).store(from.into()),
            },
        };
        code.push(Inst { is_spill: true, ..inst });
    }

    pub fn reload(
        &mut self,
        function: &mut Function,
        code: &mut Vec<Inst>,
        of: Dword,
        to: Virtual,
    ) {
        let slot = self.reserve(of);
        let inst = match self.file {
            RegFile::Scalar => self.lane(slot).read(to.into()),
            RegFile::Accumulator => Inst::copy(to.into(), self.shadow(function, of)),
            RegFile::Vector => match self.vector_home(slot) {
                Home::Agpr(agpr) => {
                    Inst::machine(Opcode::v_accvgpr_read_b32, &[to.into()], &[agpr])
                }
                Home::Frame(offset) => self.stack.reach(function, code, offset).load(to.into()),
            },
        };
        code.push(Inst { is_spill: true, ..inst });
    }

    /// Adds the slots that were used to the function's frame.
    pub fn record(self, function: &mut Function) -> Result<(), Error> {
        match self.file {
            RegFile::Scalar => {
                let used = self.lane_registers.get(..self.next.div_ceil(self.wave_size) as usize);
                let used = used.ok_or_else(|| out_of_registers(function, RegFile::Vector))?;
                used.iter().for_each(|&reg| function.frame.lane_registers.insert(reg, 1));
                function.frame.sgpr_spills = self.next;
            }
            RegFile::Accumulator => {}
            RegFile::Vector => {
                let (frame, used) = (&mut function.frame, self.next - self.first);
                let in_agprs = used.min(self.agprs.len() as u32);
                frame.agpr_spills += in_agprs;
                frame.vgpr_spills += used - in_agprs;
                if used > in_agprs {
                    frame.size = (self.next - in_agprs) * DWORD_BYTES;
                }
            }
        }
        Ok(())
    }

    fn shadow(&mut self, function: &mut Function, of: Dword) -> Operand {
        (*self.shadows.entry(of).or_insert_with(|| function.new_virtual(RegFile::Vector, 1))).into()
    }

    fn vector_home(&self, slot: u32) -> Home {
        match self.agprs.clone().nth((slot - self.first) as usize) {
            Some(index) => Home::Agpr(Operand::physical(Reg::agpr(index as u16), 1)),
            None => Home::Frame((slot - self.agprs.len() as u32) * DWORD_BYTES),
        }
    }

    /// A slot beyond the last VGPR gets any lane: [`Self::record`] refuses the function.
    fn lane(&self, slot: u32) -> Lane {
        let register = self.lane_registers.get((slot / self.wave_size) as usize);
        Lane { register: register.copied().unwrap_or(Reg::vgpr(0)), index: slot % self.wave_size }
    }
}
