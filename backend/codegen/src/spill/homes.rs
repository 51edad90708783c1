//! Where spilled dwords wait, and the instructions that take them there and back.
//!
//! An SGPR's slot is a lane of a VGPR that is reserved for the whole function, and a VGPR's is an
//! idle AGPR or else a dword of the frame. A slot is used again once its value is dead.

use super::out_of_registers;
use crate::allocate::Registers;
use crate::context::Context;
use crate::frame::{DWORD_BYTES, Lane, Stack};
use crate::mir::{Dword, Function, Inst, Operand, RegFile, Virtual};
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
fn idle_agprs(cx: &Context, function: &Function) -> Range<u32> {
    let named = function.boundaries.iter().flat_map(|it| (it.reads | it.writes).iter());
    let named = named.filter(|reg| reg.is_agpr()).map(|reg| u32::from(reg.index()) + 1).max();
    let end = if cx.plan.is_entry && !function.frame.has_calls { cx.plan.max_agprs } else { 0 };
    named.unwrap_or(0) + function.frame.agpr_spills..end
}

impl Homes {
    pub fn new(cx: &Context, function: &Function, registers: &Registers, file: RegFile) -> Self {
        let frame = &function.frame;
        let spare = registers.fit_for_lanes & registers.allocatable;
        let first = match file {
            RegFile::Scalar => frame.sgpr_spills,
            RegFile::Vector => frame.size.div_ceil(DWORD_BYTES),
        };
        Self {
            file,
            stack: Stack::new(cx, frame.base),
            wave_size: cx.target.wave_size(),
            lane_registers: frame.lane_registers.iter().chain(spare.iter()).collect(),
            slots: IdMap::filled(function.dwords.len(), NO_SLOT),
            free: Vec::new(),
            agprs: idle_agprs(cx, function),
            first,
            next: first,
        }
    }

    /// What making a constant again costs, as a share of a reload.
    pub fn constant_cost(&self) -> f32 {
        match self.file {
            RegFile::Scalar => 0.25,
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
            RegFile::Vector => match self.vector_home(slot) {
                Home::Agpr(agpr) => {
                    Inst::machine(Opcode::v_accvgpr_write_b32, &[agpr], &[from.into()])
                }
                Home::Frame(offset) => self.stack.reach(function, code, offset).store(from.into()),
            },
        };
        code.push(inst);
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
            RegFile::Vector => match self.vector_home(slot) {
                Home::Agpr(agpr) => {
                    Inst::machine(Opcode::v_accvgpr_read_b32, &[to.into()], &[agpr])
                }
                Home::Frame(offset) => self.stack.reach(function, code, offset).load(to.into()),
            },
        };
        code.push(inst);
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
