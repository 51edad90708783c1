//! The SDWA and DPP dwords, which follow a vector instruction in place of a literal.

use super::vector::short_operands;
use super::{Checked, Sources, Word, require};
use crate::layout::{Field, Format};
use crate::register::code;
use crate::{Extension, Feature, Form, Inst, LanePattern, Modifiers, Reg, Sdwa, Select, Target};

/// The code that stands in for the first source, and the dword that then holds it.
pub(super) fn dpp(target: &Target, inst: &Inst, src0: u32) -> Checked<(u16, u32)> {
    let (info, mods) = (inst.opcode.info(), &inst.mods);
    require(
        target.takes_dpp(inst.opcode) && (inst.form.is_short() || target.has(Feature::Vop3Dpp)),
        "it has no DPP form",
    )?;
    let has_source = info.src_count() > 0;
    require(inst.srcs[0].is_vgpr() || !has_source, "the first source of DPP must be a VGPR")?;
    let any_second = target.has(Feature::DppScalarSource)
        && (inst.form != Form::Vop3p || info.srcs[1].is_pair());
    require(
        info.src_count() < 2 || inst.srcs[1].is_vgpr() || any_second,
        "the second source of DPP must be a VGPR",
    )?;
    let (code, mut word) = match mods.extension() {
        Extension::Dpp8(dpp8) => {
            require(target.has(Feature::Dpp8), "it has no DPP8 form")?;
            let mut word = Word::new(target, Format::Dpp8);
            word.put(Field::Control, dpp8.lanes);
            (if dpp8.fetch_inactive { code::DPP8_FETCH_INACTIVE } else { code::DPP8 }, word)
        }
        Extension::Dpp(dpp) => {
            let known =
                dpp.pattern().and_then(|(pattern, argument)| target.dpp_control(pattern, argument));
            require(
                info.is_narrow() || matches!(dpp.pattern(), Some((LanePattern::RowShare, _))),
                "64-bit operands take only `row_newbcast`",
            )?;
            let mut word = Word::new(target, Format::Dpp);
            word.put(
                Field::Control,
                known.ok_or("this processor does not have that lane pattern")?,
            );
            word.put(Field::RowMask, dpp.row_mask);
            word.put(Field::BankMask, dpp.bank_mask);
            word.put(Field::BoundCtrl, dpp.bound_ctrl);
            word.put(Field::FetchInactive, dpp.fetch_inactive);
            if inst.form.is_short() {
                put_float_modifiers(&mut word, mods);
            }
            (code::DPP, word)
        }
        Extension::None | Extension::Sdwa(_) => return Err("it has no DPP controls"),
    };
    word.put(Field::Src0, src0 % u32::from(code::FIRST_VGPR));
    Ok((code, word.bits()? as u32))
}

fn put_float_modifiers(word: &mut Word, mods: &Modifiers) {
    word.put(Field::Src0Neg, mods.neg & 1);
    word.put(Field::Src1Neg, mods.neg >> 1);
    word.put(Field::Src0Abs, mods.abs & 1);
    word.put(Field::Src1Abs, mods.abs >> 1);
}

/// Fills in the short form but for its first source, and returns the SDWA dword.
pub(super) fn sdwa(
    sources: &mut Sources,
    inst: &Inst,
    sdwa: Sdwa,
    word: &mut Word,
) -> Checked<u32> {
    let (info, mods, target) = (inst.opcode.info(), &inst.mods, sources.target);
    require(
        inst.form.is_short() && target.takes_sdwa(inst.opcode) && mods.op_sel == 0,
        "it has no SDWA form",
    )?;
    let mut extra = Word::new(target, Format::Sdwa);
    if info.is_compare() {
        let plain = Sdwa::default();
        let untouched = (sdwa.dst_sel, sdwa.dst_unused) == (plain.dst_sel, plain.dst_unused)
            && !(mods.clamp && extra.layout.has(Field::Sdst));
        extra.put(Field::Clamp, mods.clamp);
        require(untouched, "a compare has no result to select or clamp")?;
        if target.writes_mask(inst.opcode) && inst.defs[0] != target.vcc() {
            extra.put(Field::Sdst, sources.def(inst, 0)?);
            extra.put(Field::HasSdst, true);
        }
    } else {
        require(
            info.tied.is_none() || info.defs[0].is_packed() || sdwa.dst_sel == Select::Dword,
            "an accumulator is written whole",
        )?;
        require(
            mods.omod == 0 || info.defs[0].is_float() || info.reads_half(),
            "SDWA multiplies only a float result",
        )?;
        require(
            info.selects_result() || (sdwa.dst_sel, sdwa.dst_unused) == Default::default(),
            "its result is written whole",
        )?;
        word.put(Field::Vdst, sources.def(inst, 0)?);
        extra.put(Field::DstSel, sdwa.dst_sel as u8);
        extra.put(Field::DstUnused, sdwa.dst_unused as u8);
        extra.put(Field::Clamp, mods.clamp);
        extra.put(Field::Omod, mods.omod);
    }
    let fields = [
        [Field::Src0Sel, Field::Src0Sext, Field::Src0Scalar],
        [Field::Src1Sel, Field::Src1Sext, Field::Src1Scalar],
    ];
    for index in short_operands(sources, inst)?.into_iter().flatten() {
        let ([select, sext, scalar], src) = (fields[index], inst.srcs[index]);
        require(
            !(sdwa.sext[index] && info.takes_neg(index)),
            "a float source has no sign to extend",
        )?;
        require(src.register() != Some(Reg::LDS_DIRECT), "SDWA cannot read LDS")?;
        let low_bits = sources.src(inst, index)? % u32::from(code::FIRST_VGPR);
        if index == 0 {
            extra.put(Field::Src0, low_bits)
        } else {
            word.put(Field::Src1, low_bits)
        }
        extra.put(select, sdwa.src_sel[index] as u8);
        extra.put(sext, sdwa.sext[index]);
        extra.put(scalar, !src.is_vgpr());
    }
    put_float_modifiers(&mut extra, mods);
    Ok(extra.bits()? as u32)
}
