//! Which forms and modifiers an instruction has on a processor, and the choice of the shortest form.

use crate::layout::{Field, Format};
use crate::opcode::Lack;
use crate::{
    Accepts, Feature, Form, Inst, Modifiers, Opcode, OpcodeInfo, Operand, OperandType, Target, Unit,
};

impl Target {
    /// The instruction in the form that takes the fewest bytes, with its first two sources exchanged if that helps.
    /// `None` if no form holds it; [`Target::check`] tells why a given form does not.
    pub fn shortest_form(&self, inst: &Inst) -> Option<Inst> {
        let inst = &without_double_literal_modifiers(inst);
        let legal = |inst: Inst| self.check(&inst).is_ok().then_some(inst);
        let native = Inst { form: self.native_form(inst.opcode)?, ..*inst };
        if self.has_packed_accumulator(inst.opcode)
            && inst.srcs[0].float_text(OperandType::F16).is_some()
        {
            // Processors differ on whether such a constant fills one half or both.
            return None;
        }
        if !native.form.is_short() && native.form != Form::Vintrp {
            return legal(native);
        }
        let swapped = || {
            let commuted = inst.commuted().filter(|_| inst.srcs[0].is_vgpr())?;
            legal(Inst {
                form: self.native_form(commuted.opcode).filter(|form| form.is_short())?,
                ..commuted
            })
        };
        legal(native).or_else(swapped).or_else(|| legal(Inst { form: Form::Vop3, ..*inst }))
    }

    /// As [`Target::shortest_form`], but it takes the instruction to be legal in some form, which spares the usual
    /// ones every check. Encoding the result still refuses one that is not.
    #[inline]
    pub fn shortest_legal_form(&self, inst: &Inst) -> Option<Inst> {
        let form = self.evident_form(inst);
        let shortest = form.map(|form| Inst { form, ..*inst }).or_else(|| self.shortest_form(inst));
        debug_assert!(self.shortest_form(inst).is_none_or(|it| Some(it) == shortest), "{inst:?}");
        shortest
    }

    fn evident_form(&self, inst: &Inst) -> Option<Form> {
        let (info, native) = (inst.opcode.info(), self.native_form(inst.opcode)?);
        if info.unit != Unit::Valu {
            return Some(native);
        }
        let Modifiers { neg, abs, clamp, omod, .. } = inst.mods;
        let may_change_literal = neg | abs != 0 && info.srcs.contains(&OperandType::F64);
        if may_change_literal || self.has_packed_accumulator(inst.opcode) || native == Form::Vintrp
        {
            return None;
        }
        if !native.is_short() {
            return Some(native);
        }
        if inst.mods != Modifiers::NONE {
            let only_long_ones = Modifiers { neg, abs, clamp, omod, ..Modifiers::NONE };
            return (inst.mods == only_long_ones).then_some(Form::Vop3);
        }
        let masks = [
            (info.defs[0], inst.defs[0]),
            (info.defs[1], inst.defs[1]),
            (info.srcs[2], inst.srcs[2]),
        ];
        if masks.iter().any(|&(ty, it)| ty == OperandType::Mask && it != self.vcc()) {
            return (!info.writes_exec()).then_some(Form::Vop3);
        }
        let has_halves =
            || [1, 2, 4, Modifiers::RESULT_HIGH].into_iter().any(|bit| info.is_half(bit));
        let fits = info.short_sources()[1].is_none_or(|second| inst.srcs[second].is_vgpr());
        (fits && !(self.has(Feature::HalfRegisters) && has_halves())).then_some(native)
    }

    /// Whether a compare has a lane mask for a result. One that does not writes only EXEC.
    #[inline]
    pub fn writes_mask(&self, opcode: Opcode) -> bool {
        let info = opcode.info();
        info.is_compare() && (!info.writes_exec() || self.has(Feature::CmpxWritesMask))
    }

    /// Whether an instruction that has a 32-bit form also has a VOP3 form.
    #[inline]
    pub fn derives_vop3(&self, opcode: Opcode) -> bool {
        let info = opcode.info();
        !info.no_vop3()
            && !self.lacks(opcode, Lack::Vop3)
            && (!info.attribute() || self.layout(Format::Vop3Attribute).has(Field::Attribute))
    }

    /// Whether an inline float supplies both halves of the instruction's first source, and not only the low one.
    pub fn fills_both_halves(&self, opcode: Opcode) -> bool {
        self.has(Feature::ShortPackedSplat) && self.has_packed_accumulator(opcode)
    }

    #[inline]
    fn has_packed_accumulator(&self, opcode: Opcode) -> bool {
        let info = opcode.info();
        info.defs[0].is_packed() && info.tied.is_some()
    }

    /// Whether a compare with SDWA may write another mask than VCC.
    pub fn sdwa_writes_any_mask(&self) -> bool {
        self.layout(Format::Sdwa).has(Field::Sdst)
    }

    #[inline]
    pub fn takes_omod(&self, opcode: Opcode) -> bool {
        opcode.info().takes_omod() && !self.lacks(opcode, Lack::Omod)
    }

    pub fn takes_clamp(&self, opcode: Opcode) -> bool {
        let info = opcode.info();
        let float_only = info.defs[0].is_float() && info.defs[1] == OperandType::None;
        info.takes_clamp()
            && (float_only || self.has(Feature::IntegerClamp))
            && !self.lacks(opcode, Lack::Clamp)
    }

    pub fn takes_sdwa(&self, opcode: Opcode) -> bool {
        let info = opcode.info();
        let short = self.native_form(opcode).is_some_and(Form::is_short);
        self.has(Feature::Sdwa)
            && short
            && info.is_extensible()
            && (info.is_narrow() || info.reads_half())
            && (info.tied.is_none()
                || self.has(Feature::SdwaAccumulates)
                || self.has_packed_accumulator(opcode))
            && info.src_count() > 0
            && !info.no_sdwa()
            && !self.lacks(opcode, Lack::Sdwa)
    }

    pub fn takes_dpp(&self, opcode: Opcode) -> bool {
        let info = opcode.info();
        let form =
            self.native_form(opcode).is_some_and(Form::is_short) || self.has(Feature::Vop3Dpp);
        let width = info.is_narrow() || self.has(Feature::Dpp64Bit);
        let compare = !info.is_compare() || self.has(Feature::DppCompare);
        self.has(Feature::Dpp)
            && form
            && compare
            && width
            && info.is_extensible()
            && !info.no_dpp()
            && !self.lacks(opcode, Lack::Dpp)
    }
}

/// Applies `neg` and `abs` to a double's literal, if only one source has it. Assembly cannot spell those modifiers
/// on an infinity or a NaN.
#[inline]
fn without_double_literal_modifiers(inst: &Inst) -> Inst {
    const SIGN: u32 = 1 << 31;
    let mut inst = *inst;
    if inst.mods.neg | inst.mods.abs == 0 {
        return inst;
    }
    let mut literals =
        inst.srcs.into_iter().enumerate().filter(|(_, src)| matches!(src, Operand::Literal(_)));
    if let (Some((index, Operand::Literal(bits))), None) = (literals.next(), literals.next())
        && inst.opcode.info().srcs[index] == OperandType::F64
    {
        let sign = |mask: u8| if mask >> index & 1 != 0 { SIGN } else { 0 };
        inst.srcs[index] = Operand::Literal(bits & !sign(inst.mods.abs) ^ sign(inst.mods.neg));
        inst.mods.neg &= !(1 << index);
        inst.mods.abs &= !(1 << index);
    }
    inst
}

impl OpcodeInfo {
    /// The sources that the two fields of a short form hold. The rest are tied, implied or the literal.
    #[inline]
    pub(crate) fn short_sources(&self) -> [Option<usize>; 2] {
        let second = if self.src_accepts[1] == Accepts::Literal { 2 } else { 1 };
        [0, second]
            .map(|i| (self.srcs[i] != OperandType::None && self.tied != Some(i as u8)).then_some(i))
    }

    /// Whether no operand but a lane mask takes several registers.
    pub(crate) fn is_narrow(&self) -> bool {
        let narrow = |ty: &OperandType| *ty == OperandType::Mask || ty.dwords(32) <= 1;
        self.defs.iter().chain(&self.srcs).all(narrow)
    }

    /// SDWA and DPP take the literal's place.
    fn is_extensible(&self) -> bool {
        self.unit == Unit::Valu
            && !self.cross_lane()
            && !self.src_accepts.contains(&Accepts::Literal)
    }
}
