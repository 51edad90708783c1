//! The instructions that reach a dword of the frame, or a lane of a VGPR.

use crate::context::Context;
use crate::mir::{Function, Inst, Memory, Operand, RegFile};
use wavec_target::{Feature, Flags, Modifiers, Opcode, Reg};

pub const DWORD_BYTES: u32 = 4;
pub const DESCRIPTOR_DWORDS: u8 = 4;

/// One lane of a VGPR, which holds an SGPR whatever EXEC is.
#[derive(Clone, Copy, Debug)]
pub struct Lane {
    pub register: Reg,
    pub index: u32,
}

impl Lane {
    pub fn write(self, from: Operand) -> Inst {
        let (register, index) = (Operand::physical(self.register, 1), Operand::integer(self.index));
        Inst::machine(Opcode::v_writelane_b32, &[register], &[from, index, register])
    }

    pub fn read(self, to: Operand) -> Inst {
        let (register, index) = (Operand::physical(self.register, 1), Operand::integer(self.index));
        Inst::machine(Opcode::v_readlane_b32, &[to], &[register, index])
    }
}

/// Private memory, as seen from one base register.
#[derive(Clone, Copy, Debug)]
pub struct Stack {
    /// `None` where scratch instructions reach it.
    descriptor: Option<Reg>,
    /// `None` for address 0.
    base: Option<Reg>,
    /// What a base register holds for each byte of a lane's memory.
    scale: u32,
    max_offset: u32,
    takes_no_address: bool,
    takes_both_addresses: bool,
}

/// A dword of private memory.
#[derive(Clone, Copy, Debug)]
pub struct Slot {
    descriptor: Option<Reg>,
    vector: Operand,
    scalar: Option<Reg>,
    offset: u32,
}

impl Stack {
    pub fn new(cx: &Context, base: Option<Reg>) -> Self {
        let target = &cx.target;
        let is_buffer = cx.plan.scratch.descriptor.is_some();
        let load = if is_buffer { Opcode::buffer_load_dword } else { Opcode::scratch_load_dword };
        Self {
            descriptor: cx.plan.scratch.descriptor,
            base,
            scale: if is_buffer { target.wave_size() } else { 1 },
            max_offset: *target.offset_range(load).end() as u32,
            takes_no_address: is_buffer || target.has(Feature::ScratchWithoutAddress),
            takes_both_addresses: is_buffer || target.has(Feature::ScratchWithBothAddresses),
        }
    }

    /// What a base register must grow by to pass `bytes` of each lane's memory.
    pub fn distance(&self, bytes: u32) -> Operand {
        Operand::integer(bytes * self.scale)
    }

    /// The slot at `offset`. A far one's address goes in a new VGPR, which leaves SCC alone.
    pub fn reach(&self, function: &mut Function, code: &mut Vec<Inst>, offset: u32) -> Slot {
        let near = self.slot(offset);
        if offset <= self.max_offset && (self.base.is_some() || self.takes_no_address) {
            return near;
        }
        let address = function.new_virtual(RegFile::Vector, 1).into();
        code.push(Inst::copy(address, Operand::integer(offset)));
        match self.base.filter(|_| !self.takes_both_addresses) {
            None => Slot { vector: address, offset: 0, ..near },
            Some(base) => {
                let sum = function.new_virtual(RegFile::Vector, 1).into();
                let addends = [Operand::physical(base, 1), address];
                code.push(Inst {
                    is_spill: true,
                    ..Inst::machine(Opcode::v_add_nc_u32, &[sum], &addends)
                });
                Slot { vector: sum, scalar: None, offset: 0, ..near }
            }
        }
    }

    /// The slot at `offset`. A far one's address goes in the SGPR `spare`, which clobbers SCC.
    pub fn reach_through(&self, spare: Reg, code: &mut Vec<Inst>, offset: u32) -> Slot {
        if offset <= self.max_offset {
            return self.slot(offset);
        }
        let base = self.base.map_or(Operand::integer(0), |base| Operand::physical(base, 1));
        let addends = [base, self.distance(offset)];
        code.push(Inst::machine(Opcode::s_add_i32, &[Operand::physical(spare, 1)], &addends));
        Slot { scalar: Some(spare), ..self.slot(0) }
    }

    fn slot(&self, offset: u32) -> Slot {
        Slot { descriptor: self.descriptor, vector: Operand::None, scalar: self.base, offset }
    }
}

impl Slot {
    pub fn load(self, to: Operand) -> Inst {
        self.access([Opcode::buffer_load_dword, Opcode::scratch_load_dword], to, Operand::None)
    }

    pub fn store(self, from: Operand) -> Inst {
        self.access([Opcode::buffer_store_dword, Opcode::scratch_store_dword], Operand::None, from)
    }

    fn access(self, [buffer, scratch]: [Opcode; 2], result: Operand, data: Operand) -> Inst {
        let scalar = self.scalar.map(|reg| Operand::physical(reg, 1));
        let mut mods = Modifiers::offset(self.offset as i32);
        let inst = match self.descriptor {
            Some(descriptor) => {
                mods.flags.set(Flags::OFFEN, self.vector != Operand::None);
                let descriptor = Operand::physical(descriptor, DESCRIPTOR_DWORDS);
                let scalar = scalar.unwrap_or(Operand::integer(0));
                Inst::machine(buffer, &[result], &[self.vector, descriptor, data, scalar])
            }
            None => {
                Inst::machine(scratch, &[result], &[self.vector, scalar.unwrap_or_default(), data])
            }
        };
        Inst { mods, memory: Memory::Private, ..inst }
    }
}
