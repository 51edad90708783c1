//! Vector ALU instructions. One with no suffix takes the shortest form that holds it as it is written.

mod blame;
mod extension;
mod modifiers;
mod scaled;

use wavec_target::{Attribute, Extension, Feature, Form, Inst, Modifiers, Operand, OperandType};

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
        let mut draft = self.draft(inst, &operands)?;
        let mut earlier = Vec::new();
        self.placed_modifiers(|parser, name, at| {
            earlier.push((at, draft));
            Ok(parser.vector_modifier(&mut draft, name)? || parser.control(&mut draft, name)?)
        })?;
        if suffix == Suffix::Sdwa {
            draft.controls.sdwa();
        }
        let written = draft.finish().or_else(|cause| fault(self.start, cause))?;
        *inst = self.choose_form(&written, suffix, &operands)?;
        if suffix == Suffix::Dual { Ok(()) } else { self.judge(inst, &operands, &earlier) }
    }

    /// The operands that are written, each with its position. Masks that are left out become VCC.
    fn vector_operands(&mut self, inst: &mut Inst, suffix: Suffix) -> Result<Operands> {
        let info = inst.opcode.info();
        let mut positions = Vec::with_capacity(5);
        positions.extend(writes_result(&self.target, inst.opcode).then_some(Position::Def(0)));
        positions.extend((info.defs[1] == OperandType::Mask).then_some(Position::Def(1)));
        positions.extend((0..written_sources(info)).map(Position::Src));
        if info.reads_vcc() {
            inst.srcs[info.src_count() - 1] = self.target.vcc();
        }
        if info.attribute() {
            return self.attribute_operands(inst, positions);
        }
        let mut operands = Vec::with_capacity(positions.len());
        while operands.len() < positions.len() && !self.at_modifiers(&WORDS) {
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
        inst.mods =
            inst.mods.with_attribute(Attribute { index, channel: channel as u8, ..attribute });
        for &position in after {
            operands.push((position, self.written()?));
        }
        Ok(operands)
    }

    /// The instruction with its operands in place, and the modifiers that it has unless others are written.
    fn draft(&mut self, inst: &Inst, operands: &Operands) -> Result<Draft> {
        let (info, mut draft) =
            (inst.opcode.info(), Draft { inst: *inst, controls: Controls::default() });
        for (position, written) in operands {
            self.place(&mut draft, *position, written)?;
        }
        if inst.form == Form::Vop3p && !info.mixed_precision() {
            draft.inst.mods.op_sel_hi = info.op_sel_hi_mask();
        }
        Ok(draft)
    }

    fn place(&mut self, draft: &mut Draft, position: Position, written: &Written) -> Result<()> {
        let Draft { inst, controls } = draft;
        let (info, ty, at) = (inst.opcode.info(), position.ty(inst), written.at);
        match position {
            Position::Def(_) if written.neg || written.abs || written.sext => {
                return fault(at, "a result takes no modifiers");
            }
            Position::Def(index) => {
                inst.defs[index] = self.operand(written, ty, info.def_accepts[index])?
            }
            Position::Src(index) => {
                inst.srcs[index] = self.operand(written, ty, info.src_accepts[index])?;
                if self.target.fills_both_halves(inst.opcode) {
                    inst.srcs[index] = self.for_both_halves(written, inst.srcs[index]);
                }
                inst.mods.neg |= u8::from(written.neg) << index;
                inst.mods.abs |= u8::from(written.abs) << index;
                if written.sext {
                    let Some(sext) = controls.sdwa().sext.get_mut(index) else {
                        return fault(at, "this source has no sign to extend");
                    };
                    *sext = true;
                }
            }
        }
        let names_halves = self.target.names_half(inst, position.half());
        match written.high() {
            Some(_) if !names_halves => fault(at, "this operand is a whole register"),
            Some(high) => {
                inst.mods.op_sel |= u8::from(high) * position.half();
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
            _ => operand,
        }
    }

    fn choose_form(&self, inst: &Inst, suffix: Suffix, operands: &Operands) -> Result<Inst> {
        let extension = inst.mods.extension();
        let agrees = match suffix {
            Suffix::None | Suffix::Sdwa => true,
            Suffix::Dpp | Suffix::LongDpp => {
                matches!(extension, Extension::Dpp(_) | Extension::Dpp8(_))
            }
            _ => extension == Extension::None,
        };
        if !agrees {
            return fault(
                self.start,
                "the modifiers are not those of the form that the suffix names",
            );
        }
        if !inst.form.is_short() && inst.form != Form::Vintrp && suffix != Suffix::Dual {
            return match suffix {
                Suffix::Short => fault(self.start, "the instruction has no 32-bit form"),
                _ => Ok(*inst),
            };
        }
        let (short, long) =
            (self.with_signed_constants(inst, operands)?, Inst { form: Form::Vop3, ..*inst });
        let only_short = !self.target.derives_vop3(inst.opcode)
            || matches!(extension, Extension::Sdwa(_))
            || inst.mods.has_extension() && !self.target.has(Feature::Vop3Dpp);
        Ok(match suffix {
            Suffix::Dual => Inst { form: Form::Vopd, ..short },
            Suffix::Short | Suffix::Sdwa => short,
            Suffix::Long | Suffix::LongDpp => long,
            _ if only_short || self.target.check(&short).is_ok() => short,
            _ => long,
        })
    }

    /// A short form has no bits for `neg` and `abs`, so a constant takes them into its value.
    fn with_signed_constants(&self, inst: &Inst, operands: &Operands) -> Result<Inst> {
        let (info, mut short) = (inst.opcode.info(), *inst);
        for (position, written) in operands.iter().filter(|_| !inst.mods.has_extension()) {
            if let Position::Src(index) = *position
                && written.is_constant()
                && (written.neg || written.abs)
                && info.srcs[index].is_float()
            {
                short.srcs[index] =
                    self.constant(written, info.srcs[index], info.src_accepts[index], true)?;
                short.mods.neg &= !(1 << index);
                short.mods.abs &= !(1 << index);
            }
        }
        Ok(short)
    }
}
