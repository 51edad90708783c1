//! The halves and bytes of registers that vector instructions read and write.

use crate::opcode::Lack;
use crate::{Extension, Feature, Form, Inst, Modifiers, Opcode, OpcodeInfo, Select, Target, Unit};

/// The bits of `op_sel` that pick a byte of the result, and the first of them.
const RESULT_BYTE: u8 = 0b1100;
const RESULT_BYTE_SHIFT: u32 = RESULT_BYTE.trailing_zeros();

impl OpcodeInfo {
    /// The bits of `op_sel` that its properties, and not its types, give a meaning.
    fn part_selects(&self) -> u8 {
        u8::from(self.reads_half())
            | if self.reads_byte() || self.lane_controls() { 0b11 } else { 0 }
            | if self.writes_half() { Modifiers::RESULT_HIGH } else { 0 }
            | if self.writes_byte() { RESULT_BYTE } else { 0 }
    }

    /// Whether the operand that has `bit` of `op_sel` is half of a register.
    #[inline]
    pub(crate) fn is_half(&self, bit: u8) -> bool {
        match bit {
            Modifiers::RESULT_HIGH => self.defs[0].is_16_bit() || self.writes_half(),
            _ => {
                self.srcs[bit.trailing_zeros() as usize].is_16_bit()
                    || bit == 1 && self.reads_half()
            }
        }
    }

    /// The bit of `op_sel` for a tied 16-bit source, which follows the result's and has no field.
    #[inline]
    pub fn tied_half(&self) -> u8 {
        self.tied.filter(|_| self.defs[0].is_16_bit()).map_or(0, |tied| 1 << tied)
    }

    /// The bits of `Modifiers::op_sel_hi` that a VOP3P instruction keeps. The encoder sets the others.
    #[inline]
    pub fn op_sel_hi_mask(&self) -> u8 {
        if self.mixed_precision() || self.def_count() == 0 || self.tile_of_halves() {
            return 0b111;
        }
        u8::from(self.srcs[0].is_pair()) * ((1 << self.src_count().min(3)) - 1)
    }
}

impl Target {
    /// The bits of `Modifiers::op_sel` that mean something to an instruction, unless it is a packed one.
    pub fn op_sel_mask(&self, opcode: Opcode) -> u8 {
        let info = opcode.info();
        let long = matches!(self.native_form(opcode), Some(Form::Vop3 | Form::Vinterp));
        // Where a short instruction has SDWA, that picks its parts.
        let parts = if self.takes_sdwa(opcode) { 0 } else { info.part_selects() };
        let selects = self.has(Feature::True16) || self.has(Feature::OpSel) && long;
        if info.unit != Unit::Valu || !selects || info.no_op_sel() || self.lacks_op_sel(opcode) {
            return parts;
        }
        let sources = (0..3).fold(0, |mask, i| mask | u8::from(info.srcs[i].is_16_bit()) << i);
        parts | sources | if info.defs[0].is_16_bit() { Modifiers::RESULT_HIGH } else { 0 }
    }

    /// The bits of `Modifiers::op_sel` that a long form may have set. If any means something, the other operands
    /// have one too, which the hardware ignores.
    pub fn op_sel_field(&self, opcode: Opcode) -> u8 {
        let (info, meant) = (opcode.info(), self.op_sel_mask(opcode));
        if meant == 0 || info.lane_controls() || info.dot() || self.spells_byte_sel(opcode) {
            return meant;
        }
        // An attribute stands between the two sources.
        let sources = if info.attribute() { 0b101 } else { (1 << info.src_count().min(3)) - 1 };
        let tied = info.tied.map_or(0, |tied| 1 << tied);
        meant | sources & !tied | if info.is_compare() { 0 } else { Modifiers::RESULT_HIGH }
    }

    #[inline]
    pub(crate) fn lacks_op_sel(&self, opcode: Opcode) -> bool {
        self.lacks(opcode, Lack::OpSel) && !self.has(Feature::True16)
    }

    /// Whether assembly adds `.l` or `.h` to a VGPR in the position that has `bit` of `op_sel`.
    pub fn names_half(&self, inst: &Inst, bit: u8) -> bool {
        inst.opcode.info().is_half(bit) && inst.form != Form::Vop3p && self.has(Feature::True16)
    }

    /// Whether assembly writes the instruction's `op_sel` as `byte_sel`.
    pub fn spells_byte_sel(&self, opcode: Opcode) -> bool {
        let info = opcode.info();
        self.has(Feature::ByteSel) && (info.reads_byte() || info.writes_byte())
    }

    /// The byte that an instruction with `reads_byte` or `writes_byte` picks with its `op_sel`.
    pub fn selected_byte(&self, inst: &Inst) -> u8 {
        if inst.opcode.info().writes_byte() {
            return inst.mods.op_sel >> RESULT_BYTE_SHIFT & 3;
        }
        self.source_byte(inst.mods.op_sel & 3)
    }

    /// The `op_sel` that picks `byte`, which is 0 to 3.
    pub fn byte_selection(&self, opcode: Opcode, byte: u8) -> u8 {
        if opcode.info().writes_byte() { byte << RESULT_BYTE_SHIFT } else { self.source_byte(byte) }
    }

    /// The `op_sel` that picks a byte of the first source, and the reverse. With `byte_sel`, the first bit is the more
    /// significant.
    pub fn source_byte(&self, bits: u8) -> u8 {
        if self.has(Feature::ByteSel) { bits >> 1 | (bits & 1) << 1 } else { bits }
    }
}

impl Inst {
    /// Whether a vector ALU instruction moves its result to a part of the VGPR, which some processors cannot
    /// forward to the next instruction.
    pub fn writes_part_of_vgpr(&self) -> bool {
        let (info, mods) = (self.opcode.info(), &self.mods);
        match mods.extension() {
            Extension::Sdwa(sdwa) => sdwa.dst_sel != Select::Dword,
            _ if info.unit != Unit::Valu => false,
            _ => {
                info.writes_byte() || info.keeps_half() || mods.op_sel & Modifiers::RESULT_HIGH != 0
            }
        }
    }
}
