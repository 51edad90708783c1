//! The scalar memory, LDS, buffer, flat and export formats.

use super::Decoder;
use crate::encode::export_sources;
use crate::layout::{FLAG_FIELDS, Field};
use crate::register::code;
use crate::{
    Attribute, DirectWaits, Feature, Flags, Immediate, Inst, Operand, OperandType, Reg, Unit,
};

impl Decoder<'_> {
    pub(super) fn scalar_memory(&mut self, inst: &mut Inst) -> Option<()> {
        let (info, word) = (inst.opcode.info(), self.word);
        self.flags_and_offset(inst);
        if self.has_result(inst) {
            inst.defs[0] = self.operand(word.get(Field::Data), info.defs[0])?;
        }
        if info.store() {
            inst.srcs[2] = self.operand(word.get(Field::Data), info.srcs[2])?;
        }
        if info.immediate != Immediate::None {
            inst.mods.offset1 = word.byte(word.layout.scalar_immediate_field());
        }
        if info.src_count() == 0 {
            return Some(());
        }
        if info.srcs[0] != OperandType::None {
            inst.srcs[0] = self.operand(2 * word.get(Field::Base), info.srcs[0])?;
        }
        let selects = word.layout.has(Field::HasOffset);
        let mut register =
            (!selects || word.is_set(Field::HasSoffset)).then(|| word.get(Field::Soffset));
        if selects && !word.is_set(Field::HasOffset) {
            let code = word.get(Field::Offset);
            if code == code::LITERAL.into() && self.target.has(Feature::SmemLiteralOffset) {
                let steps = self.last_dword()?;
                let bytes = i32::try_from(u64::from(steps) * u64::from(word.layout.offset_unit));
                inst.mods.offset = bytes.unwrap_or(0);
                if word.layout.literal_offset(inst.mods.offset).is_none() {
                    (inst.mods.offset, inst.srcs[1]) = (0, Operand::Literal(steps));
                }
                return Some(());
            }
            register = register.or(Some(code));
            inst.mods.offset = 0;
        } else if word.is_set(Field::HasSoffset) && inst.mods.offset == 0 {
            inst.mods.flags |= Flags::ZERO_OFFSET;
        }
        if let Some(code) = register {
            let register = self.operand(code, info.srcs[1])?;
            // As in LLVM, `null` is an operand only where no immediate offset stands for it.
            let has_offset = inst.mods.offset != 0 || self.target.has(Feature::SmemAlwaysHasOffset);
            if register.register()? != Reg::NULL || !has_offset {
                inst.srcs[1] = register;
            }
        }
        Some(())
    }

    pub(super) fn lds_direct(&self, inst: &mut Inst) {
        let (info, word) = (inst.opcode.info(), self.word);
        let (valu, skips_vmem) = (word.byte(Field::WaitValu), word.is_set(Field::WaitVmem));
        inst.defs[0] = self.vgpr(Field::Vdst, info.defs[0]);
        inst.mods = inst.mods.with_direct_waits(DirectWaits { valu, skips_vmem });
        if info.attribute() {
            let (index, channel) = (word.byte(Field::Attribute), word.byte(Field::Channel));
            let attribute = Attribute { index, channel, ..Attribute::default() };
            inst.mods = inst.mods.with_attribute(attribute);
        }
    }

    pub(super) fn lds(&mut self, inst: &mut Inst) {
        let info = inst.opcode.info();
        self.flags_and_offset(inst);
        if info.two_offsets() {
            inst.mods.offset = self.word.get(Field::Offset0) as i32;
            inst.mods.offset1 = self.word.byte(Field::Offset1);
        }
        inst.defs[0] = self.data(Field::Vdst, info.defs[0]);
        for (index, field) in [Field::Address, Field::Data, Field::Data1].into_iter().enumerate() {
            let read = if index > 0 || info.gds_only() { Self::data } else { Self::vgpr };
            inst.srcs[index] = read(self, field, info.srcs[index]);
        }
    }

    pub(super) fn buffer(&mut self, inst: &mut Inst) -> Option<()> {
        let (info, word) = (inst.opcode.info(), self.word);
        if info.src_count() == 0 {
            if info.scoped() && self.target.has(Feature::ScopeFlags) {
                inst.mods.flags = self.flags();
            }
            return Some(());
        }
        self.flags_and_offset(inst);
        if self.has_result(inst) {
            let dwords = self.dwords(info.defs[0]) + word.byte(Field::Tfe);
            inst.defs[0] = self.data_of_width(Field::Data, dwords);
        }
        inst.mods.offset1 = word.byte(Field::Format);
        let address = match word.get(Field::Offen) + word.get(Field::Idxen) {
            _ if word.is_set(Field::Addr64) => OperandType::B64,
            0 => OperandType::None,
            1 => OperandType::B32,
            _ => OperandType::B64,
        };
        inst.srcs = [
            self.vgpr(Field::Address, address),
            self.operand(4 * word.get(Field::Base), info.srcs[1])?,
            self.data(Field::Data, info.srcs[2]),
            self.operand(word.get(Field::Soffset), info.srcs[3])?,
        ];
        Some(())
    }

    pub(super) fn flat(&mut self, inst: &mut Inst) -> Option<()> {
        let (info, word) = (inst.opcode.info(), self.word);
        if info.scoped() {
            inst.mods.flags = self.flags();
            return Some(());
        }
        self.flags_and_offset(inst);
        if info.always_lds() {
            inst.mods.flags |= Flags::LDS;
        }
        if self.has_result(inst) {
            inst.defs[0] = self.data(Field::Vdst, info.defs[0]);
        }
        inst.srcs[2] = self.data(Field::Data, info.srcs[2]);
        let (base, scratch) = (word.byte(Field::Base), info.unit == Unit::Scratch);
        let no_address = scratch && word.layout.no_address != 0 && base == word.layout.no_address;
        let has_base =
            info.srcs[1] != OperandType::None && base != word.layout.no_base && !no_address;
        if has_base {
            inst.srcs[1] = self.operand(base.into(), info.srcs[1])?;
        }
        let has_address = match scratch {
            true if word.layout.has(Field::HasAddress) => word.is_set(Field::HasAddress),
            true => !has_base && !no_address,
            false => info.srcs[0] != OperandType::None,
        };
        if has_address {
            inst.srcs[0] =
                self.vgpr(Field::Address, if has_base { OperandType::B32 } else { info.srcs[0] });
        }
        Some(())
    }

    pub(super) fn export(&self, inst: &mut Inst) {
        inst.mods.flags = self.flags();
        inst.mods.offset = self.word.get(Field::Target) as i32;
        for (src, &(field, enable)) in inst.srcs.iter_mut().zip(export_sources(inst.mods.flags)) {
            if self.word.get(Field::Enable) & enable != 0 {
                *src = self.vgpr(field, OperandType::B32);
                inst.mods.offset1 |= (enable & !self.word.get(Field::Enable)) as u8;
            }
        }
    }

    /// The data or the result in `field`, or nothing if the instruction has no such operand.
    fn data(&self, field: Field, ty: OperandType) -> Operand {
        match ty {
            OperandType::None => Operand::None,
            _ => self.data_of_width(field, self.dwords(ty)),
        }
    }

    pub(super) fn data_of_width(&self, field: Field, dwords: u8) -> Operand {
        let file = if self.word.is_set(Field::Acc) { Reg::agpr } else { Reg::vgpr };
        Operand::reg(file(self.word.get(field) as u16), dwords)
    }

    pub(super) fn flags(&self) -> Flags {
        let held = FLAG_FIELDS.iter().map(|&(flag, field)| flag.holding(self.word.get(field)));
        held.fold(Flags::NONE, Flags::union)
    }

    fn flags_and_offset(&self, inst: &mut Inst) {
        inst.mods.flags = self.flags();
        let (offset, layout) = (self.word.get(Field::Offset) as i32, self.word.layout);
        let spare = 32 - layout.bits(Field::Offset).width;
        let steps = if layout.offsets[0] < 0 { offset << spare >> spare } else { offset };
        inst.mods.offset = steps * i32::from(layout.offset_unit);
    }

    pub(super) fn has_result(&self, inst: &Inst) -> bool {
        let info = inst.opcode.info();
        info.def_count() > 0
            && !inst.mods.has(Flags::LDS)
            && (!info.atomic() || inst.mods.has(self.word.layout.returns_flag()))
    }
}
