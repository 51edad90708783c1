//! The interpolations that read an attribute from LDS.

use super::{Checked, Encoded, Sources, Word, require};
use crate::layout::{Field, Format};
use crate::{Attribute, Form, Inst, OperandType};

pub(super) fn encode(sources: &mut Sources, inst: &Inst, mut word: Word) -> Checked<Encoded> {
    let (info, mods, attribute) = (inst.opcode.info(), &inst.mods, inst.mods.attribute());
    require(!mods.has_extension(), "it has no SDWA or DPP form")?;
    let native = sources.target.native_form(inst.opcode);
    require(!attribute.high || native == Some(Form::Vop3), "only a 16-bit attribute has halves")?;
    require(
        u32::from(attribute.index) <= sources.target.limits().last_attribute,
        "no such attribute",
    )?;
    if inst.form == Form::Vop3 {
        word.layout = sources.target.layout(Format::Vop3Attribute);
        require(word.layout.has(Field::Attribute), "it has no VOP3 form")?;
    }
    word.put(Field::Vdst, sources.def(inst, 0)?);
    let parameters = if info.src_count() == 0 { Attribute::PARAMETERS.len() } else { 1 };
    require(usize::from(attribute.parameter) < parameters, "no such parameter")?;
    word.put(Field::Src0, attribute.parameter);
    for (index, field) in [Field::Src0, Field::Src1].into_iter().enumerate() {
        if info.srcs[index] != OperandType::None && info.tied != Some(index as u8) {
            // The short form has room only for a VGPR's number.
            word.put(field, sources.src(inst, index)? & word.layout.bits(field).max());
        }
    }
    word.put(Field::Attribute, attribute.index);
    word.put(Field::Channel, attribute.channel);
    word.put(Field::High, attribute.high);
    word.put(Field::Neg, mods.neg);
    word.put(Field::Abs, mods.abs);
    word.put(Field::OpSel, mods.op_sel);
    word.put(Field::Clamp, mods.clamp);
    word.put(Field::Omod, mods.omod);
    word.finish(None)
}
