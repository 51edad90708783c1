//! Scalar memory, LDS and flat instructions.

use wavec_target::{
    Attribute, DirectWaits, Feature, Flags, Immediate, Inst, Opcode, Operand, OperandType, Unit,
};

use super::{Parser, Result, fault};
use crate::memory_spelling::direct_wait_names;

impl Parser<'_, '_> {
    pub(super) fn scalar_memory(&mut self, inst: &mut Inst) -> Result<()> {
        let info = inst.opcode.info();
        if info.prefetch() {
            return self.prefetch(inst);
        }
        if info.immediate != Immediate::None {
            inst.mods.offset1 = self.byte_operand()?;
        }
        if info.store() {
            inst.srcs[2] = self.scalar_register(info.srcs[2])?;
        } else if info.def_count() > 0 {
            inst.defs[0] = self.scalar_register(info.defs[0])?;
        }
        if info.src_count() > 0 {
            inst.srcs[0] = self.scalar_register(info.srcs[0])?;
            if self.at_operand() {
                inst.srcs[1] = self.scalar_register(info.srcs[1])?;
            } else if self.cursor.eat(",") && !self.at_modifiers(&["glc", "dlc"])
                || self.at_number()
            {
                self.scalar_offset(inst)?;
            }
        }
        let takes_offset =
            inst.srcs[1].register().is_some() && self.target.has(Feature::SmemOffsetWithRegister);
        self.memory_modifiers(inst, &[], |parser, inst, name| {
            let is_offset = name == "offset" && takes_offset;
            if is_offset {
                parser.offset_modifier(inst)?;
                let is_implied = parser.target.has(Feature::SmemAlwaysHasOffset);
                inst.mods.flags.set(Flags::ZERO_OFFSET, inst.mods.offset == 0 && !is_implied);
            }
            Ok(is_offset)
        })?;
        self.result_in_data(inst);
        Ok(())
    }

    fn prefetch(&mut self, inst: &mut Inst) -> Result<()> {
        let info = inst.opcode.info();
        if info.srcs[0] != OperandType::None {
            inst.srcs[0] = self.scalar_register(info.srcs[0])?;
        }
        self.next_operand()?;
        inst.mods.offset = self.offset(inst)?;
        inst.srcs[1] = self.scalar_register(info.srcs[1])?;
        inst.mods.offset1 = self.byte_operand()?;
        self.modifiers(|_, _| Ok(false))
    }

    fn byte_operand(&mut self) -> Result<u8> {
        self.next_operand()?;
        Ok(self.number_in(0..=u8::MAX.into(), "the immediate")? as u8)
    }

    /// An offset that a literal can hold may be too many bytes for the modifiers.
    fn scalar_offset(&mut self, inst: &mut Inst) -> Result<()> {
        if !self.target.has(Feature::SmemLiteralOffset) {
            inst.mods.offset = self.offset(inst)?;
            return Ok(());
        }
        let steps = self.number_in(0..=u32::MAX.into(), "the offset")?;
        match i32::try_from(steps * i64::from(self.target.offset_unit(inst.opcode))) {
            Ok(bytes) => inst.mods.offset = bytes,
            Err(_) => inst.srcs[1] = Operand::Literal(steps as u32),
        }
        Ok(())
    }

    pub(super) fn lds(&mut self, inst: &mut Inst) -> Result<()> {
        let info = inst.opcode.info();
        let [a, b, c, _] = &mut inst.srcs;
        let types = [info.defs[0], info.srcs[0], info.srcs[1], info.srcs[2]];
        for (operand, ty) in [&mut inst.defs[0], a, b, c].into_iter().zip(types) {
            if ty != OperandType::None {
                let placed = self.placed(ty)?;
                *operand = match info.odd_result() {
                    true => placed.operand,
                    false => self.vector_register(placed, self.width(ty))?,
                };
            }
        }
        self.memory_modifiers(inst, &[&[("gds", Flags::GDS)]], |parser, inst, name| {
            match (name, info.two_offsets()) {
                ("offset", _) if inst.opcode == Opcode::ds_swizzle_b32 => {
                    inst.mods.offset = parser.swizzle()?.into();
                }
                ("offset", false) | ("offset0", true) => parser.offset_modifier(inst)?,
                ("offset1", true) => {
                    inst.mods.offset1 = parser.modifier_number(name, 0..=u8::MAX.into())? as u8;
                }
                _ => return Ok(false),
            }
            Ok(true)
        })
    }

    pub(super) fn lds_direct(&mut self, inst: &mut Inst) -> Result<()> {
        let result = self.placed(OperandType::B32)?;
        inst.defs[0] = self.vector_register(result, 1)?;
        if inst.opcode.info().attribute() {
            inst.mods = inst.mods.with_attribute(self.attribute(Attribute::default())?);
        }
        let (mut waits, longest) = (DirectWaits::default(), self.target.longest_direct_waits());
        let (valu, vmem) = direct_wait_names(&self.target);
        self.modifiers(|parser, name| {
            if name == valu {
                waits.valu = parser.modifier_number(name, 0..=longest.valu.into())? as u8;
            } else if Some(name) == vmem {
                waits.skips_vmem = parser.modifier_number(name, 0..=1)? != 0;
            }
            Ok(name == valu || Some(name) == vmem)
        })?;
        inst.mods = inst.mods.with_direct_waits(waits);
        Ok(())
    }

    /// How many operands there are says whether it has a result, and the flags must agree.
    pub(super) fn flat(&mut self, inst: &mut Inst) -> Result<()> {
        let info = inst.opcode.info();
        let mut operands = self.leading_vectors()?;
        // With no register after them, an `off` at their end stands for the scalar base.
        if info.srcs[1] != OperandType::None
            && (self.at_operand() || operands.pop_if(|it| it.operand.is_none()).is_none())
        {
            inst.srcs[1] = self.scalar_register(info.srcs[1])?;
        }
        let end = self.cursor.at();
        let flags: &[_] = if info.always_lds() { &[] } else { &[("lds", Flags::LDS)] };
        self.memory_modifiers(inst, &[flags], |parser, inst, name| {
            let is_offset = matches!(name, "offset" | "inst_offset") && info.src_count() > 0;
            if is_offset {
                parser.offset_modifier(inst)?;
            }
            Ok(is_offset)
        })?;
        if info.always_lds() {
            inst.mods.flags |= Flags::LDS;
        }

        let loads = info.def_count() > 0 && !info.store() && !inst.mods.has(Flags::LDS);
        let returns = loads || self.asks_for_result(inst);
        let [has_address, has_data] = [0, 2].map(|index| info.srcs[index] != OperandType::None);
        let count = usize::from(returns) + usize::from(has_address) + usize::from(has_data);
        if info.atomic() && operands.len() == if returns { count - 1 } else { count + 1 } {
            let cause = "an atomic has a result if and only if its flags ask for the old value";
            return fault(operands[0].at, cause);
        } else if let Some(spare) = operands.get(count) {
            return fault(spare.at, "too many operands");
        }
        let mut operands = operands.into_iter();
        let mut next = || operands.next().map_or_else(|| fault(end, "too few operands"), Ok);
        if returns {
            inst.defs[0] = self.vector_register(next()?, self.width(info.defs[0]))?;
        }
        if has_address {
            let address = next()?;
            let width = match info.unit {
                Unit::Scratch if address.operand.is_none() => 0,
                _ if inst.srcs[1].is_none() => self.width(info.srcs[0]),
                _ => 1,
            };
            inst.srcs[0] = self.vector_register(address, width)?;
        }
        if has_data {
            inst.srcs[2] = self.vector_register(next()?, self.width(info.srcs[2]))?;
        }
        Ok(())
    }

    /// The `:N` of an offset.
    pub(super) fn offset_modifier(&mut self, inst: &mut Inst) -> Result<()> {
        self.cursor.expect(":")?;
        inst.mods.offset = self.offset(inst)?;
        Ok(())
    }

    /// An offset in the units of assembly, as bytes.
    fn offset(&mut self, inst: &Inst) -> Result<i32> {
        let range = self.target.offset_range(inst.opcode);
        let unit = self.target.offset_unit(inst.opcode);
        let steps = i64::from(range.start() / unit)..=i64::from(range.end() / unit);
        Ok(self.number_in(steps, "the offset")? as i32 * unit)
    }

    /// With one field for both, an atomic returns its result in the start of its data.
    pub(super) fn result_in_data(&self, inst: &mut Inst) {
        if let Some(reg) = inst.srcs[2].register().filter(|_| self.asks_for_result(inst)) {
            inst.defs[0] = Operand::reg(reg, self.width(inst.opcode.info().defs[0]));
        }
    }

    pub(super) fn width(&self, ty: OperandType) -> u8 {
        ty.dwords(self.target.wave_size())
    }
}
