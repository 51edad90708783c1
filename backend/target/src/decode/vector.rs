//! The vector ALU formats, with SDWA, DPP and dual issue.

use super::matrix::in_agprs;
use super::{Decoder, Word, tie};
use crate::encode::{HIGH_HALF, TRUTH_TABLE};
use crate::layout::{Field, Format};
use crate::register::code;
use crate::{
    Accepts, Dpp, Dpp8, Extension, Feature, Form, Inst, Modifiers, Opcode, Operand, OperandType,
    Sdwa, Select, Unused,
};

const FIRST_VGPR: u32 = code::FIRST_VGPR as u32;

impl Decoder<'_> {
    pub(super) fn vector(&mut self, inst: &mut Inst) -> Option<()> {
        let (info, word) = (inst.opcode.info(), self.word);
        if info.mfma() {
            return self.matrix(inst);
        } else if info.attribute() {
            return self.interpolation(inst);
        }
        let mut src0 = word.get(Field::Src0);
        match src0 as u16 {
            code::SDWA if inst.form.is_short() => return self.sdwa(inst),
            code::DPP => src0 = self.dpp(inst)?,
            code::DPP8 | code::DPP8_FETCH_INACTIVE => {
                let extra = self.extension(Format::Dpp8)?;
                let fetch_inactive = src0 as u16 == code::DPP8_FETCH_INACTIVE;
                inst.mods = inst.mods.with_extension(Extension::Dpp8(Dpp8 {
                    lanes: extra.get(Field::Control),
                    fetch_inactive,
                }));
                src0 = FIRST_VGPR + extra.get(Field::Src0);
            }
            _ => {}
        }
        if inst.form.is_short() {
            let first = if info.src_accepts[1] == Accepts::Scalar { 0 } else { FIRST_VGPR };
            self.short(inst, word.get(Field::Vdst), [src0, first + word.get(Field::Src1)])?;
        } else {
            self.long(inst, src0)?;
        }
        inst.defs[0] = in_agprs(inst.defs[0], info.def_accepts[0] == Accepts::Agpr);
        inst.srcs[0] = in_agprs(inst.srcs[0], info.src_accepts[0] == Accepts::Agpr);
        self.drop_unread_half(inst);
        let high = inst.mods.op_sel & Modifiers::RESULT_HIGH != 0;
        inst.mods.op_sel &= !info.tied_half();
        inst.mods.op_sel |= if high { info.tied_half() } else { 0 };
        Some(())
    }

    /// Assemblers may leave anything in the high half of a 16-bit operand's literal.
    fn drop_unread_half(&self, inst: &mut Inst) {
        for index in 0..inst.srcs.len() {
            let is_read =
                inst.mods.op_sel >> index & 1 != 0 || inst.opcode.info().mixed_precision();
            if let Operand::Literal(bits) = inst.srcs[index]
                && self.target.constant_type(inst, index).is_16_bit()
                && !is_read
            {
                inst.srcs[index] = Operand::Literal(bits & 0xffff);
            }
        }
    }

    pub(super) fn pair(&mut self) -> Option<[Inst; 2]> {
        let word = self.word;
        let mut half = |[op, src0, src1]: [Field; 3], result: u32| {
            let mut inst = Inst {
                form: Form::Vopd,
                ..Inst::new(Opcode::from_dual_code(word.get(op))?, &[], &[])
            };
            self.short(&mut inst, result, [word.get(src0), FIRST_VGPR + word.get(src1)])?;
            tie(&mut inst);
            Some(inst)
        };
        let first = word.get(Field::Vdst);
        let second = word.get(Field::SecondVdst) << 1 | !first & 1;
        Some([
            half([Field::Op, Field::Src0, Field::Src1], first)?,
            half([Field::SecondOp, Field::SecondSrc0, Field::SecondSrc1], second)?,
        ])
    }

    fn extension(&mut self, format: Format) -> Option<Word> {
        Some(Word { layout: self.target.layout(format), bits: self.last_dword()?.into() })
    }

    /// The source code of the register that a result field names.
    fn result_code(inst: &Inst, value: u32) -> u32 {
        if inst.opcode.info().def_accepts[0] == Accepts::Sgpr { value } else { FIRST_VGPR + value }
    }

    fn short(&mut self, inst: &mut Inst, result: u32, codes: [u32; 2]) -> Option<()> {
        let (info, vcc) = (inst.opcode.info(), self.target.vcc());
        // Otherwise much data would read as an instruction whose opcode is zero.
        let unused = result | self.word.get(Field::Src0) | self.word.get(Field::Src1);
        if info.src_count() == 0 && inst.form == Form::Vop2 && unused != 0 {
            return None;
        }
        if self.target.writes_mask(inst.opcode) {
            inst.defs[0] = vcc;
        } else if info.def_count() > 0 && !info.is_compare() {
            let code = Decoder::result_code(inst, result);
            inst.defs[0] = self.half(code, info.defs[0], inst, Modifiers::RESULT_HIGH)?;
        }
        if info.defs[1] == OperandType::Mask {
            inst.defs[1] = vcc;
        }
        for (index, code) in info.short_sources().into_iter().zip(codes) {
            if let Some(index) = index {
                inst.srcs[index] = self.half(code, info.srcs[index], inst, 1 << index)?;
            }
        }
        for index in 1..3 {
            if info.src_accepts[index] == Accepts::Literal {
                inst.srcs[index] = Operand::Literal(self.last_dword()?);
            } else if info.srcs[index] == OperandType::Mask {
                inst.srcs[index] = vcc;
            }
        }
        Some(())
    }

    /// An operand of a short form. The choice of a VGPR's high half moves to `bit` of `op_sel`.
    fn half(&mut self, code: u32, ty: OperandType, inst: &mut Inst, bit: u8) -> Option<Operand> {
        if inst.opcode.info().is_half(bit)
            && code >= FIRST_VGPR
            && code & HIGH_HALF != 0
            && self.target.has(Feature::True16)
        {
            inst.mods.op_sel |= bit;
            return self.operand(code & !HIGH_HALF, ty);
        }
        self.operand(code, ty)
    }

    fn long(&mut self, inst: &mut Inst, src0: u32) -> Option<()> {
        let (info, word) = (inst.opcode.info(), self.word);
        if info.def_count() > 0 && (!info.is_compare() || self.target.writes_mask(inst.opcode)) {
            inst.defs[0] =
                self.operand(Decoder::result_code(inst, word.get(Field::Vdst)), info.defs[0])?;
        }
        for (index, code) in
            [src0, word.get(Field::Src1), word.get(Field::Src2)].into_iter().enumerate()
        {
            if info.srcs[index] != OperandType::None && info.tied != Some(index as u8) {
                inst.srcs[index] = self.operand(code, info.srcs[index])?;
            }
        }
        if info.reads_vcc() {
            inst.srcs[3] = self.target.vcc();
        }
        let mods = &mut inst.mods;
        (mods.neg, mods.omod, mods.clamp) =
            (word.byte(Field::Neg), word.byte(Field::Omod), word.is_set(Field::Clamp));
        if info.defs[1] == OperandType::Mask {
            mods.clamp &= self.target.has(Feature::IntegerClamp);
            inst.defs[1] = self.operand(word.get(Field::Sdst), info.defs[1])?;
            return Some(());
        }
        (mods.abs, mods.op_sel) = (word.byte(Field::Abs), word.byte(Field::OpSel));
        mods.offset1 = word.byte(Field::WaitExp);
        if info.truth_table() {
            let join =
                |table, field: &Field| table << word.layout.bits(*field).width | word.byte(*field);
            mods.offset1 = TRUTH_TABLE.iter().rev().fold(0, join);
            (mods.neg, mods.abs, mods.omod) = (0, 0, 0);
        }
        if inst.form == Form::Vop3p {
            mods.op_sel_hi = (word.byte(Field::OpSelHi) | word.byte(Field::OpSelHi2) << 2)
                & info.op_sel_hi_mask();
            *if info.mixed_precision() { &mut mods.abs } else { &mut mods.neg_hi } =
                word.byte(Field::NegHi);
        }
        Some(())
    }

    /// Reads the DPP dword, and returns the code of the first source.
    fn dpp(&mut self, inst: &mut Inst) -> Option<u32> {
        let extra = self.extension(Format::Dpp)?;
        inst.mods = float_modifiers(&extra).with_extension(Extension::Dpp(Dpp {
            control: extra.get(Field::Control) as u16,
            row_mask: extra.byte(Field::RowMask),
            bank_mask: extra.byte(Field::BankMask),
            bound_ctrl: extra.is_set(Field::BoundCtrl),
            fetch_inactive: extra.is_set(Field::FetchInactive),
        }));
        Some(FIRST_VGPR + extra.get(Field::Src0))
    }

    fn sdwa(&mut self, inst: &mut Inst) -> Option<()> {
        let (info, word, extra) = (inst.opcode.info(), self.word, self.extension(Format::Sdwa)?);
        let select = |field| Select::ALL.get(extra.get(field) as usize).copied();
        let code = |low_bits: u32, scalar: Field| {
            if extra.is_set(scalar) { low_bits } else { FIRST_VGPR + low_bits }
        };
        let codes = [
            code(extra.get(Field::Src0), Field::Src0Scalar),
            code(word.get(Field::Src1), Field::Src1Scalar),
        ];
        self.short(inst, word.get(Field::Vdst), codes)?;

        let (mut sdwa, mut mods) = (Sdwa::default(), float_modifiers(&extra));
        (sdwa.src_sel[0], sdwa.sext[0]) = (select(Field::Src0Sel)?, extra.is_set(Field::Src0Sext));
        if info.src_count() > 1 {
            (sdwa.src_sel[1], sdwa.sext[1]) =
                (select(Field::Src1Sel)?, extra.is_set(Field::Src1Sext));
        }
        if info.selects_result() {
            sdwa.dst_sel = select(Field::DstSel)?;
            sdwa.dst_unused = *Unused::ALL.get(extra.get(Field::DstUnused) as usize)?;
        }
        if !info.is_compare() {
            (mods.clamp, mods.omod) = (extra.is_set(Field::Clamp), extra.byte(Field::Omod));
        } else if extra.is_set(Field::HasSdst) {
            inst.defs[0] = self.operand(extra.get(Field::Sdst), info.defs[0])?;
        } else {
            mods.clamp = extra.is_set(Field::Clamp) && !extra.layout.has(Field::Sdst);
        }
        inst.mods = mods.with_extension(Extension::Sdwa(sdwa));
        Some(())
    }
}

fn float_modifiers(extra: &Word) -> Modifiers {
    let neg = extra.byte(Field::Src0Neg) | extra.byte(Field::Src1Neg) << 1;
    Modifiers {
        neg,
        abs: extra.byte(Field::Src0Abs) | extra.byte(Field::Src1Abs) << 1,
        ..Modifiers::NONE
    }
}
