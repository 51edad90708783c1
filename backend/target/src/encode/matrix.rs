//! The `mfma` instructions, which have controls of their own in place of the modifiers of VOP3P.

use super::{Checked, Encoded, Sources, Word, require};
use crate::layout::{Field, Format};
use crate::{Accepts, Feature, Inst, Modifiers, Operand, WRITTEN_AT_ONCE};

pub(super) fn encode(sources: &mut Sources, inst: &Inst, mut word: Word) -> Checked<Encoded> {
    let (info, target, controls) = (inst.opcode.info(), sources.target, inst.mods.matrix());
    require(inst.mods == Modifiers::NONE.with_matrix(controls), "it takes only matrix controls")?;
    require(!info.sparse() || controls.blgp == 0, "a sparse matrix instruction has no `blgp`")?;
    require(!info.typed_by_controls() || controls.abid <= 1, "it has no `abid`")?;
    word.put(Field::Vdst, sources.def(inst, 0)?);
    for (index, field) in [Field::Src0, Field::Src1, Field::Src2].into_iter().enumerate() {
        word.put(field, sources.src(inst, index)?);
    }
    let (result, unified) = (inst.defs[0], target.has(Feature::UnifiedVgprs));
    require(result.is_agpr() || unified, "the result must be in AGPRs")?;
    if info.src_accepts[2] == Accepts::Accumulator {
        check_accumulator(result, inst.srcs[2], target.has(Feature::MatrixConstantBug))?;
    }
    word.layout = target.layout(Format::Mfma);
    word.put(Field::Cbsz, controls.cbsz);
    word.put(Field::Abid, controls.abid);
    word.put(Field::Blgp, controls.blgp);
    word.put(Field::VdstAcc, result.is_agpr() && unified);
    word.put(Field::Src0Acc, inst.srcs[0].is_agpr());
    word.put(Field::Src1Acc, inst.srcs[1].is_agpr());
    word.finish(None)
}

fn check_accumulator(result: Operand, source: Operand, constant_bug: bool) -> Checked<()> {
    match (source, result.register()) {
        (Operand::Inline(_), _) => {
            require(!constant_bug, "C cannot be a constant on this processor")
        }
        (Operand::Reg { reg, dwords }, Some(first)) if reg.is_vgpr() => {
            require(reg.is_agpr() == first.is_agpr(), "C must be in the result's register file")?;
            let distance = reg.0.abs_diff(first.0);
            require(
                dwords <= WRITTEN_AT_ONCE || distance == 0 || distance >= dwords.into(),
                "C must be the result or lie apart from it",
            )
        }
        _ => Err("C must be a vector register or an inline constant"),
    }
}
