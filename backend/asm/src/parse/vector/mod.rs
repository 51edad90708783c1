//! Vector ALU instructions. One with no suffix takes the shortest form that holds it as it is written.

mod blame;
mod extension;
mod form;
mod modifiers;
mod scaled;
#[cfg(test)]
mod tests;

use wavec_target::{
    Attribute, Extension, Feature, Form, Inst, Modifiers, Operand, OperandType, Reg,
};

use super::mnemonic::Suffix;
use super::operand::{Value, Written};
use super::{Parser, Result, fault, tie};
use crate::spelling::{CHANNELS, splat_constant, writes_result, written_sources};
use extension::Controls;

/// The modifiers that have no value.
const WORDS: [&str; 5] = ["clamp", "noclamp", "high", "row_mirror", "row_half_mirror"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Position {
    Def(usize),
    Src(usize),
}

impl Position {
    fn ty(self, inst: &Inst) -> OperandType {
        match self {
            Position::Def(index) => inst.opcode.info().defs[index],
            Position::Src(index) => inst.source_type(index),
        }
    }

    fn operand(self, inst: &mut Inst) -> &mut Operand {
        match self {
            Position::Def(index) => &mut inst.defs[index],
            Position::Src(index) => &mut inst.srcs[index],
        }
    }

    /// Its bit of `op_sel`.
    fn half(self) -> u8 {
        match self {
            Position::Def(_) => Modifiers::RESULT_HIGH,
            Position::Src(index) => 1 << index,
        }
    }
}

type Operands = Vec<(Position, Written)>;

/// An instruction as far as it has been read.
#[derive(Clone, Copy)]
struct Draft {
    inst: Inst,
    controls: Controls,
    /// The bits of `op_sel` that `.l` and `.h` have given.
    named_halves: u8,
    /// A modifier is written that a plain short form has no field for.
    long: bool,
}

impl Draft {
    fn finish(&self) -> std::result::Result<Inst, &'static str> {
        let mut inst = self.inst;
        let info = inst.opcode.info();
        match self.controls.extension(info)? {
            Extension::None => {}
            _ if info.mfma() || info.attribute() => return Err("it has no SDWA or DPP form"),
            extension => inst.mods = inst.mods.with_extension(extension),
        }
        let high = inst.mods.op_sel & Modifiers::RESULT_HIGH != 0;
        inst.mods.op_sel =
            inst.mods.op_sel & !info.tied_half() | (u8::from(high) * info.tied_half());
        tie(&mut inst);
        Ok(inst)
    }
}

impl Parser<'_, '_> {
    pub(super) fn vector(&mut self, inst: &mut Inst, suffix: Suffix) -> Result<()> {
        let operands = self.vector_operands(inst, suffix)?;
        // An instruction that names no halves is read as on a processor that has no names for them.
        let target = self.target;
        if self.names_whole_registers(inst, &operands)? {
            (self.target, self.spelling.whole_registers) =
                (target.with_feature(Feature::True16, false), true);
        }
        let result = self.rest_of_vector(inst, suffix, &operands);
        self.target = target;
        result
    }

    fn rest_of_vector(
        &mut self,
        inst: &mut Inst,
        suffix: Suffix,
        operands: &Operands,
    ) -> Result<()> {
        let mut draft = self.draft(inst, operands)?;
        let mut earlier = Vec::new();
        self.placed_modifiers(|parser, name, at| {
            earlier.push((at, draft));
            Ok(parser.vector_modifier(&mut draft, name)? || parser.control(&mut draft, name)?)
        })?;
        if suffix == Suffix::Sdwa {
            draft.controls.sdwa();
        }
        let written = draft.finish().or_else(|cause| fault(self.start, cause))?;
        self.check_implied_masks(&written, operands)?;
        *inst = self.choose_form(&written, suffix, operands, draft.long)?;
        if suffix != Suffix::Dual {
            self.judge(inst, operands, &earlier)?;
        }
        self.spelling.whole_dword = self.whole_dword(inst, operands);
        Ok(())
    }

    /// Whether the VGPRs that could have `.l` or `.h` go without. They all do or none does.
    fn names_whole_registers(&self, inst: &Inst, operands: &Operands) -> Result<bool> {
        let is_whole = |(position, written): &&(Position, Written)| {
            matches!(written.value, Value::Register(it) if it.reg.is_vgpr() && it.high.is_none())
                && self.target.names_half(inst, position.half())
        };
        let Some((_, whole)) = operands.iter().find(is_whole) else { return Ok(false) };
        let needs_halves = !self.target.with_feature(Feature::True16, false).supports(inst.opcode);
        if needs_halves || operands.iter().any(|(_, written)| written.high().is_some()) {
            return fault(whole.at, "this operand is half of a register, and needs `.l` or `.h`");
        }
        Ok(true)
    }

    /// Where VCC has only one width, it may be left out only of a plain compare, a selection, or an addition whose
    /// name tells of its carry.
    fn check_implied_masks(&self, inst: &Inst, operands: &Operands) -> Result<()> {
        let info = inst.opcode.info();
        let names_carry =
            info.src_count() == 2 && self.target.mnemonic(inst.opcode).contains("_co_");
        let may_imply = match inst.mods.extension() {
            extension if info.is_compare() => !matches!(extension, Extension::Sdwa(_)),
            _ if self.target.has(Feature::Wave32) => true,
            extension => extension == Extension::None && (info.def_count() == 1 || names_carry),
        };
        if may_imply || operands.len() == self.positions(inst).len() {
            return Ok(());
        }
        fault(self.start, "too few operands: `vcc` must be written")
    }

    /// The literal, if only operands of 16 bits read it and LLVM gives it more.
    fn whole_dword(&self, inst: &Inst, operands: &Operands) -> Option<u32> {
        let mut dword = None;
        for (position, written) in operands {
            if let Position::Src(index) = *position
                && let Operand::Literal(_) = inst.srcs[index]
            {
                let ty =
                    Some(self.target.constant_type(inst, index)).filter(|it| it.is_16_bit())?;
                let is_plain =
                    !written.neg && !written.abs && inst.mods.op_sel & position.half() == 0;
                dword = Some(
                    written
                        .whole_dword(ty, inst.opcode.info().src_accepts[index])
                        .filter(|_| is_plain)?,
                );
            }
        }
        dword
    }

    fn positions(&self, inst: &Inst) -> Vec<Position> {
        let info = inst.opcode.info();
        let mut positions = Vec::with_capacity(5);
        positions.extend(writes_result(&self.target, inst.opcode).then_some(Position::Def(0)));
        positions.extend((info.defs[1] == OperandType::Mask).then_some(Position::Def(1)));
        positions.extend((0..written_sources(info)).map(Position::Src));
        positions
    }

    /// The operands that are written, each with its position. Masks that are left out become VCC.
    fn vector_operands(&mut self, inst: &mut Inst, suffix: Suffix) -> Result<Operands> {
        let (info, mut positions) = (inst.opcode.info(), self.positions(inst));
        if info.reads_vcc() {
            inst.srcs[info.src_count() - 1] = self.target.vcc();
        }
        if info.attribute() {
            return self.attribute_operands(inst, positions);
        }
        let mut operands = Vec::with_capacity(positions.len());
        let is_implied =
            |it: &&Position| suffix == Suffix::Dual && it.ty(inst) == OperandType::Mask;
        let most = positions.len() - positions.iter().filter(is_implied).count();
        while operands.len() < most && !self.at_modifiers(&WORDS) {
            operands.push(self.written()?);
        }
        let may_be_short =
            inst.form.is_short() && !matches!(suffix, Suffix::Long | Suffix::LongDpp);
        if operands.len() < positions.len() && (may_be_short || suffix == Suffix::Dual) {
            positions.retain(|position| {
                let is_mask = position.ty(inst) == OperandType::Mask;
                if is_mask {
                    *position.operand(inst) = self.target.vcc();
                }
                !is_mask
            });
        }
        if operands.len() != positions.len() {
            return fault(self.cursor.at(), "too few operands");
        }
        Ok(positions.into_iter().zip(operands).collect())
    }

    /// The attribute follows the first source, or the parameter that stands in its place.
    fn attribute_operands(
        &mut self,
        inst: &mut Inst,
        positions: Vec<Position>,
    ) -> Result<Operands> {
        let (mut operands, mut attribute) = (Vec::new(), Attribute::default());
        let (before, after) = positions.split_at(positions.len().min(2));
        for &position in before {
            operands.push((position, self.written()?));
        }
        if inst.opcode.info().src_count() == 0 {
            self.next_operand()?;
            attribute.parameter = self.choice(&Attribute::PARAMETERS)? as u8;
        }
        inst.mods = inst.mods.with_attribute(self.attribute(attribute)?);
        for &position in after {
            operands.push((position, self.written()?));
        }
        Ok(operands)
    }

    /// `attribute` with the index and the channel of the next operand.
    pub(super) fn attribute(&mut self, attribute: Attribute) -> Result<Attribute> {
        self.next_operand()?;
        let start = self.cursor;
        let parts = self.cursor.word().strip_prefix("attr").and_then(|it| it.split_once('.'));
        let channel = parts.and_then(|parts| CHANNELS.iter().position(|it| *it == parts.1));
        let Some((index, channel)) =
            parts.and_then(|parts| parts.0.parse::<u8>().ok()).zip(channel)
        else {
            return start.expected("an attribute such as `attr0.x`");
        };
        let last = self.target.limits().last_attribute;
        if u32::from(index) > last {
            return fault(start.at(), format_args!("the last attribute is {last}"));
        }
        Ok(Attribute { index, channel: channel as u8, ..attribute })
    }

    /// The instruction with its operands in place, and the modifiers that it has unless others are written.
    fn draft(&mut self, inst: &Inst, operands: &Operands) -> Result<Draft> {
        let (info, mut draft) = (
            inst.opcode.info(),
            Draft { inst: *inst, controls: Controls::default(), named_halves: 0, long: false },
        );
        for (position, written) in operands {
            self.place(&mut draft, *position, written)?;
        }
        if inst.form == Form::Vop3p && !info.mixed_precision() {
            draft.inst.mods.op_sel_hi = info.op_sel_hi_mask();
        }
        Ok(draft)
    }

    fn place(&mut self, draft: &mut Draft, position: Position, written: &Written) -> Result<()> {
        let Draft { inst, controls, named_halves, .. } = draft;
        let (info, ty, at) = (inst.opcode.info(), position.ty(inst), written.at);
        match position {
            Position::Def(_) if written.neg || written.abs || written.sext => {
                return fault(at, "a result takes no modifiers");
            }
            Position::Def(index) => {
                inst.defs[index] = self.operand(written, ty, info.def_accepts[index])?;
                if info.cross_lane() && inst.defs[index].register() == Some(Reg::M0) {
                    return fault(at, "a lane cannot be read into M0");
                }
            }
            Position::Src(index) => {
                if (written.neg || written.abs)
                    && inst.form == Form::Vop3p
                    && !info.mixed_precision()
                {
                    return fault(
                        at,
                        "this source is negated by `neg_lo` and `neg_hi`, and has no `abs`",
                    );
                }
                let ty =
                    if written.is_constant() { self.target.constant_type(inst, index) } else { ty };
                inst.srcs[index] = self.operand(written, ty, info.src_accepts[index])?;
                if index == 1
                    && info.ignores_exec()
                    && matches!(inst.srcs[index], Operand::Literal(_))
                {
                    return fault(at, "a lane cannot be a literal");
                }
                if self.target.fills_both_halves(inst.opcode) {
                    inst.srcs[index] = self.for_both_halves(written, inst.srcs[index]);
                }
                inst.mods.neg |= u8::from(written.neg) << index;
                inst.mods.abs |= u8::from(written.abs) << index;
                if written.sext {
                    if index >= controls.sext.len()
                        || info.takes_neg(index)
                        || !self.target.takes_sdwa(inst.opcode)
                        || info.reads_byte()
                        || info.reads_half()
                    {
                        return fault(at, "this source has no sign to extend");
                    }
                    controls.sext[index] = true;
                    // A whole constant is the same with its sign extended.
                    if !written.is_constant() {
                        controls.sdwa();
                    }
                }
            }
        }
        let names_halves = self.target.names_half(inst, position.half());
        match written.high() {
            Some(_) if !names_halves => fault(at, "this operand is a whole register"),
            Some(high) => {
                inst.mods.op_sel |= u8::from(high) * position.half();
                *named_halves |= position.half();
                Ok(())
            }
            None => Ok(()),
        }
    }

    /// `operand` where an inline float fills both halves, so that other integers are inline.
    fn for_both_halves(&self, written: &Written, operand: Operand) -> Operand {
        match written.value {
            Value::Integer(value) if !written.literal && operand.integer().is_none() => {
                splat_constant(&self.target, value as u32).unwrap_or(Operand::Literal(value as u32))
            }
            // LLVM takes a float for the low half alone.
            Value::Float(_) if operand.integer().is_none() => {
                Operand::Literal(operand.constant_bits(OperandType::F16).unwrap_or(0) as u32)
            }
            _ => operand,
        }
    }
}
