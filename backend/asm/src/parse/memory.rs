//! Scalar memory, LDS, buffer, flat and export instructions.

use wavec_target::{Accepts, ExportKind, Flags, Immediate, Inst, Operand, OperandType, Reg, Unit};

use super::{Parser, Result, fault};

/// The encoder refuses those that an instruction does not take.
const FLAGS: [(&str, Flags); 13] = [
    ("glc", Flags::GLC),
    ("slc", Flags::SLC),
    ("dlc", Flags::DLC),
    ("offen", Flags::OFFEN),
    ("idxen", Flags::IDXEN),
    ("addr64", Flags::ADDR64),
    ("gds", Flags::GDS),
    ("lds", Flags::LDS),
    ("tfe", Flags::TFE),
    ("done", Flags::DONE),
    ("compr", Flags::COMPR),
    ("vm", Flags::VM),
    ("row_en", Flags::ROW),
];

/// No export target has a greater code.
const LAST_EXPORT_CODE: u32 = u8::MAX as u32;

impl Parser<'_, '_> {
    pub(super) fn scalar_memory(&mut self, inst: &mut Inst) -> Result<()> {
        let info = inst.opcode.info();
        if info.immediate != Immediate::None {
            self.next_operand()?;
            inst.mods.offset1 = self.number_in(0..=u8::MAX.into(), "the immediate")? as u8;
        }
        if info.store() {
            inst.srcs[2] = self.register_operand(info.srcs[2])?;
        } else if info.def_count() > 0 {
            inst.defs[0] = self.register_operand(info.defs[0])?;
        }
        if info.src_count() > 0 {
            inst.srcs[0] = self.register_operand(info.srcs[0])?;
            self.cursor.eat(",");
            if self.at_register() {
                let register = self.register_operand(OperandType::B32)?;
                inst.srcs[1] = if register.register() == Some(Reg::NULL) { Operand::None } else { register };
            } else if self.at_number() {
                inst.mods.offset = self.offset(inst)?;
            }
        }
        self.memory_modifiers(inst)?;
        result_in_data(inst);
        Ok(())
    }

    pub(super) fn lds(&mut self, inst: &mut Inst) -> Result<()> {
        let info = inst.opcode.info();
        if info.def_count() > 0 {
            inst.defs[0] = self.register_operand(info.defs[0])?;
        }
        for index in (0..3).filter(|&index| info.srcs[index] != OperandType::None) {
            inst.srcs[index] = self.register_operand(info.srcs[index])?;
        }
        self.memory_modifiers(inst)
    }

    pub(super) fn buffer(&mut self, inst: &mut Inst) -> Result<()> {
        let info = inst.opcode.info();
        if info.src_count() > 0 {
            if info.store() && info.srcs[2] != OperandType::None {
                inst.srcs[2] = self.register_operand(info.srcs[2])?;
            } else if !info.store() && !self.ends_with_lds() {
                inst.defs[0] = self.register_operand(info.defs[0])?;
            }
            if info.srcs[0] != OperandType::None {
                inst.srcs[0] = self.register_or_off(info.srcs[0])?;
            }
            inst.srcs[1] = self.register_operand(info.srcs[1])?;
            inst.srcs[3] = self.plain_source(OperandType::B32, Accepts::Scalar)?;
        }
        self.memory_modifiers(inst)?;
        result_in_data(inst);
        Ok(())
    }

    pub(super) fn flat(&mut self, inst: &mut Inst) -> Result<()> {
        let info = inst.opcode.info();
        let returns = if info.atomic() { self.has_word("glc") } else { !info.store() && !self.ends_with_lds() };
        if returns {
            inst.defs[0] = self.register_operand(info.defs[0])?;
        }
        if info.srcs[0] != OperandType::None {
            inst.srcs[0] = self.register_or_off(info.srcs[0])?;
        }
        if info.srcs[2] != OperandType::None {
            inst.srcs[2] = self.register_operand(info.srcs[2])?;
        }
        if info.unit != Unit::Flat {
            inst.srcs[1] = self.register_or_off(info.srcs[1])?;
        }
        self.memory_modifiers(inst)?;
        if info.atomic() {
            inst.mods.flags.set(Flags::GLC, false);
        }
        Ok(())
    }

    pub(super) fn export(&mut self, inst: &mut Inst) -> Result<()> {
        let (at, name) = (self.cursor.at(), self.cursor.word());
        let codes = (0..=LAST_EXPORT_CODE).filter(|&code| self.target.export_target(code).is_some());
        let Some(code) = codes.into_iter().find(|&code| ExportKind::spell(code).is_some_and(|it| it == name)) else {
            return fault(at, format_args!("{} has no export target `{name}`", self.target.name()));
        };
        self.has_operands = true;
        for source in &mut inst.srcs {
            *source = self.register_or_off(OperandType::B32)?;
        }
        self.modifiers(|_, name| Ok(flag(inst, name)))?;
        inst.mods.offset = code as i32;
        if inst.mods.has(Flags::COMPR) {
            let channels = std::mem::take(&mut inst.srcs);
            for (index, pair) in channels.chunks(2).enumerate() {
                let Some(&source) = pair.iter().find(|it| !it.is_none()) else { continue };
                inst.srcs[index] = source;
                inst.mods.offset1 |= (u8::from(pair[0].is_none()) | u8::from(pair[1].is_none()) << 1) << (2 * index);
            }
        }
        Ok(())
    }

    /// Whether the rest of the line has this modifier, on which the operands depend.
    fn has_word(&self, word: &str) -> bool {
        self.cursor.rest().split([' ', '\t', ',']).any(|it| it == word)
    }

    fn ends_with_lds(&self) -> bool {
        self.has_word("lds")
    }

    /// An offset in the units of assembly, as bytes.
    fn offset(&mut self, inst: &Inst) -> Result<i32> {
        let (range, unit) = (self.target.offset_range(inst.opcode), self.target.offset_unit(inst.opcode));
        let steps = i64::from(range.start() / unit)..=i64::from(range.end() / unit);
        Ok(self.number_in(steps, "the offset")? as i32 * unit)
    }

    fn memory_modifiers(&mut self, inst: &mut Inst) -> Result<()> {
        let info = inst.opcode.info();
        self.modifiers(|parser, name| {
            match name {
                "offset" | "offset0" if info.two_offsets() == (name == "offset0") => {
                    parser.cursor.expect(":")?;
                    inst.mods.offset = parser.offset(inst)?;
                }
                "offset1" if info.two_offsets() => {
                    inst.mods.offset1 = parser.modifier_number(name, 0..=u8::MAX.into())? as u8;
                }
                "format" if info.typed() => {
                    let greatest = parser.target.largest_format_code().into();
                    inst.mods.offset1 = parser.modifier_number(name, 0..=greatest)? as u8;
                }
                _ => return Ok(flag(inst, name)),
            }
            Ok(true)
        })
    }
}

/// Sets the flag `name`, or with `no` before it leaves it clear. Says whether there is such a flag.
fn flag(inst: &mut Inst, name: &str) -> bool {
    let bare = name.strip_prefix("no").unwrap_or(name);
    FLAGS.iter().find(|it| it.0 == bare).map(|it| inst.mods.flags.set(it.1, bare == name)).is_some()
}

/// With one field for both, an atomic with `glc` returns its result in the start of its data.
fn result_in_data(inst: &mut Inst) {
    let info = inst.opcode.info();
    if let Some(reg) = inst.srcs[2].register().filter(|_| info.atomic() && inst.mods.has(Flags::GLC)) {
        inst.defs[0] = Operand::reg(reg, info.defs[0].dwords(u32::MAX));
        inst.mods.flags.set(Flags::GLC, false);
    }
}
