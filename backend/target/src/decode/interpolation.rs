//! The interpolations that read an attribute from LDS.

use super::{Decoder, Word};
use crate::layout::{Field, Format};
use crate::{Attribute, Form, Inst, Modifiers, OperandType};

impl Decoder<'_> {
    pub(super) fn interpolation(&mut self, inst: &mut Inst) -> Option<()> {
        let (info, long) = (inst.opcode.info(), inst.form == Form::Vop3);
        let layout =
            if long { self.target.layout(Format::Vop3Attribute) } else { self.word.layout };
        let word = Word { layout, bits: self.word.bits };
        inst.defs[0] = self.vgpr(Field::Vdst, info.defs[0]);
        for (index, field) in [Field::Src0, Field::Src1].into_iter().enumerate() {
            let ty = info.srcs[index];
            if ty != OperandType::None && info.tied != Some(index as u8) {
                inst.srcs[index] =
                    if long { self.operand(word.get(field), ty)? } else { self.vgpr(field, ty) };
            }
        }
        let parameter = if info.src_count() == 0 { word.get(Field::Src0) } else { 0 };
        let mods = Modifiers {
            neg: word.byte(Field::Neg),
            abs: word.byte(Field::Abs),
            op_sel: word.byte(Field::OpSel),
            omod: word.byte(Field::Omod),
            clamp: word.is_set(Field::Clamp),
            ..Modifiers::NONE
        };
        inst.mods = mods.with_attribute(Attribute {
            index: word.byte(Field::Attribute),
            channel: word.byte(Field::Channel),
            high: word.is_set(Field::High),
            parameter: parameter.try_into().ok()?,
        });
        Some(())
    }
}
