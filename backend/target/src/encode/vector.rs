//! The vector ALU formats.

use super::{Checked, Encoded, Sources, Word, require};
use super::{constant_bus, extensions, interpolation, matrix};
use crate::layout::{Field, Format};
use crate::register::code;
use crate::{
    Accepts, Extension, Feature, Flags, Form, Inst, Modifiers, Operand, OperandType, Reg, Target,
};

/// In a short form, this bit of a 16-bit operand's VGPR index picks the high half.
pub(crate) const HIGH_HALF: u32 = 1 << 7;
/// The fields that hold a truth table, from its low bits up.
pub(crate) const TRUTH_TABLE: [Field; 3] = [Field::Neg, Field::Abs, Field::Omod];
const SRC_FIELDS: [Field; 3] = [Field::Src0, Field::Src1, Field::Src2];

pub(super) fn encode(target: &Target, inst: &Inst, native: Format, code: u16) -> Checked<Encoded> {
    let info = inst.opcode.info();
    let mut sources = Sources::new(target);
    let mut word;
    if inst.form == Form::Vop3
        && matches!(native, Format::Vop1 | Format::Vop2 | Format::Vopc | Format::Vintrp)
    {
        require(target.derives_vop3(inst.opcode), "it has no VOP3 form")?;
        word = Word::new(target, Format::Vop3);
        word.put(Field::Op, code + target.layout(native).vop3_base);
    } else {
        require(Form::of(native) == Some(inst.form), "it does not have that form")?;
        word = Word::new(target, native);
        word.put(Field::Op, code);
    }
    check_modifiers(target, inst, native)?;
    constant_bus::check(target, inst)?;
    if info.mfma() {
        return matrix::encode(&mut sources, inst, word);
    } else if info.attribute() {
        return interpolation::encode(&mut sources, inst, word);
    }
    if info.is_compare() && info.writes_exec() && !target.has(Feature::CmpxWritesMask) {
        require(inst.defs[0].is_none() || inst.defs[0] == target.exec(), "it writes only EXEC")?;
    }

    let extension = inst.mods.extension();
    let (src0, last_dword) = match extension {
        Extension::Sdwa(sdwa) => {
            (code::SDWA.into(), Some(extensions::sdwa(&mut sources, inst, sdwa, &mut word)?))
        }
        _ => {
            let src0 = if inst.form.is_short() {
                short(&mut sources, inst, &mut word)?
            } else {
                long(&mut sources, inst, &mut word)?
            };
            match extension {
                Extension::None => (src0, sources.literal),
                _ => extensions::dpp(target, inst, src0)
                    .map(|(code, dword)| (code.into(), Some(dword)))?,
            }
        }
    };
    require(
        extension == Extension::None || sources.literal.is_none(),
        "SDWA and DPP leave no room for a literal",
    )?;
    word.put(Field::Src0, src0);
    word.finish(last_dword)
}

/// The instruction takes each of its modifiers, in some form.
#[inline]
fn check_modifiers(target: &Target, inst: &Inst, native: Format) -> Checked<()> {
    let (info, mods) = (inst.opcode.info(), &inst.mods);
    if *mods == Modifiers::NONE {
        return Ok(());
    }
    let has_word = mods.has_extension() || info.mfma() || info.attribute();
    let has_byte = info.truth_table() || native == Format::Vinterp;
    require(
        mods.flags.without(Flags::EXTENSIONS) == Flags::NONE
            && (mods.offset == 0 || has_word)
            && (mods.offset1 == 0 || has_byte),
        "it takes no offset or memory flags",
    )?;
    let all = |mask: u8, takes: &dyn Fn(usize) -> bool| {
        mask >> 3 == 0 && (0..3).all(|i| mask >> i & 1 == 0 || takes(i))
    };
    // A packed integer operation has the bits too, and flips the top bit of each half.
    let flips = native == Format::Vop3p
        && !info.defs[0].is_float()
        && (info.dot() || info.srcs[0].is_pair());
    require(
        all(mods.neg | mods.neg_hi, &|i| info.takes_neg(i) || flips && i < info.src_count()),
        "a source does not take `neg`",
    )?;
    require(all(mods.abs, &|i| info.takes_abs(i)), "a source does not take `abs`")?;
    let sdwa = matches!(mods.extension(), Extension::Sdwa(_));
    require(!mods.clamp || sdwa || target.takes_clamp(inst.opcode), "it does not take `clamp`")?;
    require(
        mods.omod == 0 || target.takes_omod(inst.opcode),
        "it does not take an output multiplier",
    )?;
    if native == Format::Vop3p {
        if info.sparse() {
            return require(
                mods.op_sel == 0 || !info.mfma() && mods.op_sel < target.index_keys(inst.opcode),
                "no such `index_key`",
            );
        }
        return require(
            all(mods.op_sel, &|i| i < info.src_count() && info.op_sel_hi_mask() != 0)
                && mods.op_sel_hi >> 3 == 0,
            "no such source to select from",
        );
    }
    let scalar_half = (0..2).any(|i| mods.op_sel >> i & 1 != 0 && !inst.srcs[i].is_vgpr());
    require(!(scalar_half && info.float_modifiers()), "a selection takes halves only of VGPRs")?;
    require(mods.op_sel_hi == 0 && mods.neg_hi == 0, "it is not a packed instruction")?;
    require(mods.op_sel & !target.op_sel_field(inst.opcode) == 0, "it cannot select that half")
}

/// The half of a VGPR that a short form names, given the operand's index or code.
#[inline]
fn with_half(
    target: &Target,
    value: u32,
    operand: Operand,
    is_half: bool,
    high: bool,
) -> Checked<u32> {
    if is_half && operand.is_vgpr() && target.has(Feature::HalfRegisters) {
        require(
            value & HIGH_HALF == 0,
            "a short form reaches only the halves of the first 128 VGPRs",
        )?;
        return Ok(if high { value | HIGH_HALF } else { value });
    }
    require(!high, "a short form cannot select that half").map(|_| value)
}

/// Checks the masks that a short form implies, and gives the sources that its two fields hold.
#[inline]
pub(super) fn short_operands(sources: &mut Sources, inst: &Inst) -> Checked<[Option<usize>; 2]> {
    let (info, vcc) = (inst.opcode.info(), sources.target.vcc());
    match info.defs[1] {
        OperandType::None => {}
        OperandType::Mask => require(inst.defs[1] == vcc, "a short form writes its carry to VCC")?,
        _ => require(inst.defs[1] == inst.srcs[0], "the second result is not the first source")?,
    }
    for index in 1..3 {
        if info.src_accepts[index] == Accepts::Literal {
            sources.src(inst, index)?;
        }
        require(
            info.srcs[index] != OperandType::Mask || inst.srcs[index] == vcc,
            "a short form reads its mask from VCC",
        )?;
    }
    Ok(info.short_sources())
}

/// Fills in everything but the first source, whose code it returns.
#[inline]
fn short(sources: &mut Sources, inst: &Inst, word: &mut Word) -> Checked<u32> {
    let (info, mods, target) = (inst.opcode.info(), &inst.mods, sources.target);
    let float_modifiers = mods.neg | mods.abs == 0 || matches!(mods.extension(), Extension::Dpp(_));
    require(float_modifiers && mods.omod == 0 && !mods.clamp, "a short form takes no modifiers")?;
    require(
        mods.op_sel == 0
            || mods.op_sel & !target.op_sel_mask(inst.opcode) == 0
                && target.has(Feature::True16)
                && !target.spells_byte_sel(inst.opcode),
        "a short form cannot select that half",
    )?;
    let [first, second] = short_operands(sources, inst)?;
    if info.is_compare() {
        require(
            !target.writes_mask(inst.opcode) || inst.defs[0] == target.vcc(),
            "a short compare writes VCC",
        )?;
    } else if info.def_count() > 0 {
        let high = mods.op_sel & Modifiers::RESULT_HIGH != 0;
        word.put(
            Field::Vdst,
            with_half(target, sources.def(inst, 0)?, inst.defs[0], info.defs[0].is_16_bit(), high)?,
        );
    }
    let half = |value: u32, i: usize| {
        with_half(target, value, inst.srcs[i], info.is_half(1 << i), mods.op_sel >> i & 1 != 0)
    };
    if let Some(index) = second.filter(|&index| info.src_accepts[index] == Accepts::Scalar) {
        require(!matches!(inst.srcs[index], Operand::Literal(_)), "a lane cannot be a literal")?;
        word.put(Field::Src1, sources.src(inst, index)?);
    } else if let Some(index) = second {
        let vgpr = sources.vgpr(inst.srcs[index], info.srcs[index].dwords(target.wave_size()))?;
        word.put(Field::Src1, half(vgpr, index)?);
    }
    first.map_or(Ok(0), |index| half(sources.src(inst, index)?, index))
}

/// The same for VOP3 and VOP3P.
#[inline]
fn long(sources: &mut Sources, inst: &Inst, word: &mut Word) -> Checked<u32> {
    let (info, mods, target) = (inst.opcode.info(), &inst.mods, sources.target);
    if info.is_compare() && !target.writes_mask(inst.opcode) {
        word.put(Field::Vdst, sources.sgpr(target.exec(), target.mask_dwords())?);
    } else if info.def_count() > 0 {
        word.put(Field::Vdst, sources.def(inst, 0)?);
    }
    match info.defs[1] {
        OperandType::None => {}
        OperandType::Mask => word.put(Field::Sdst, sources.def(inst, 1)?),
        _ => require(inst.defs[1] == inst.srcs[0], "the second result is not the first source")?,
    }
    require(!info.reads_vcc() || inst.srcs[3] == target.vcc(), "its mask must be VCC")?;
    let mut src0 = 0;
    for (index, field) in SRC_FIELDS.into_iter().enumerate() {
        if info.srcs[index] != OperandType::None && info.tied != Some(index as u8) {
            let code = sources.src(inst, index)?;
            if index == 0 { src0 = code } else { word.put(field, code) }
        }
    }
    require(
        sources.literal.is_none() || target.has(Feature::Vop3Literal),
        "a 64-bit form cannot have a literal",
    )?;
    word.put(Field::Neg, mods.neg);
    word.put(Field::Clamp, mods.clamp);
    word.put(Field::Omod, mods.omod);
    if inst.form != Form::Vop3p {
        word.put(Field::Abs, mods.abs);
        word.put(Field::OpSel, mods.op_sel & !info.tied_half());
        if info.truth_table() {
            let mut table = u32::from(mods.offset1);
            for field in TRUTH_TABLE {
                let bits = word.layout.bits(field);
                word.put(field, table & bits.max());
                table >>= bits.width;
            }
        } else {
            word.put(Field::WaitExp, mods.offset1);
        }
        return Ok(src0);
    }
    require(
        info.def_accepts[0] != Accepts::Agpr
            || target.has(Feature::UnifiedVgprs)
            || inst.srcs[0].register().is_none_or(|reg| reg.is_vgpr() || reg == Reg::LDS_DIRECT),
        "this processor cannot move an SGPR to an AGPR",
    )?;
    let plain = mods.op_sel == 0 && mods.op_sel_hi == info.op_sel_hi_mask();
    require(plain || !target.lacks_op_sel(inst.opcode), "it cannot select halves")?;
    let (neg_hi, unused) =
        if info.mixed_precision() { (mods.abs, mods.neg_hi) } else { (mods.neg_hi, mods.abs) };
    require(
        unused == 0 && (neg_hi == 0 || !info.no_neg_hi()),
        "it does not take `abs` or `neg_hi`",
    )?;
    let wide_literal =
        inst.srcs.iter().any(|src| matches!(src, Operand::Literal(bits) if bits >> 16 != 0));
    require(!(info.mixed_precision() && wide_literal), "a literal does not fit in 16 bits")?;
    // The hardware wants `op_sel_hi` set for every source that has no halves to choose from.
    let op_sel_hi = mods.op_sel_hi | !info.op_sel_hi_mask() & 7;
    word.put(Field::NegHi, neg_hi);
    word.put(Field::OpSel, mods.op_sel);
    word.put(Field::OpSelHi, op_sel_hi & 3);
    word.put(Field::OpSelHi2, op_sel_hi >> 2);
    Ok(src0)
}
