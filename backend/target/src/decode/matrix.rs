//! The `mfma` instructions.

use super::{Decoder, Word};
use crate::layout::{Field, Format};
use crate::{Accepts, Inst, MatrixControls, Modifiers, Operand};

impl Decoder<'_> {
    pub(super) fn matrix(&mut self, inst: &mut Inst) -> Option<()> {
        let (info, word) = (inst.opcode.info(), self.word);
        let extra = Word { layout: self.target.layout(Format::Mfma), bits: word.bits };
        inst.mods = Modifiers::NONE.with_matrix(MatrixControls {
            cbsz: extra.byte(Field::Cbsz),
            abid: extra.byte(Field::Abid),
            blgp: extra.byte(Field::Blgp),
        });
        let accumulates = extra.is_set(Field::VdstAcc) || !extra.layout.has(Field::VdstAcc);
        inst.defs[0] = in_agprs(self.vgpr(Field::Vdst, info.defs[0]), accumulates);
        let sources = [
            (Field::Src0, extra.is_set(Field::Src0Acc)),
            (Field::Src1, extra.is_set(Field::Src1Acc)),
            (Field::Src2, accumulates && info.src_accepts[2] == Accepts::Accumulator),
        ];
        for (index, (field, agprs)) in sources.into_iter().enumerate() {
            let operand = self.operand(word.get(field), inst.source_type(index))?;
            inst.srcs[index] = in_agprs(operand, agprs);
        }
        Some(())
    }
}

/// If `agprs` holds, the AGPRs with the same codes as these VGPRs.
pub(super) fn in_agprs(operand: Operand, agprs: bool) -> Operand {
    match operand {
        Operand::Reg { reg, dwords } if agprs && reg.is_vgpr() => {
            Operand::agpr(reg.index(), dwords)
        }
        _ => operand,
    }
}
