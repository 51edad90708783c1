//! Vector ALU instructions. One with no suffix takes the shortest form that holds it as it is written.

use wavec_target::{
    Dpp, Dpp8, Extension, Form, Inst, LanePattern, Modifiers, OperandType, Sdwa, Select, Unused,
};

use super::mnemonic::Suffix;
use super::operand::Written;
use super::{Parser, Result, fault, tie};

const SELECTS: [&str; 7] = ["BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD"];
const UNUSED: [&str; 3] = ["UNUSED_PAD", "UNUSED_SEXT", "UNUSED_PRESERVE"];
/// The modifiers that have no value.
const WORDS: [&str; 3] = ["clamp", "row_mirror", "row_half_mirror"];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Position {
    Def(usize),
    Src(usize),
}

/// The modifiers of SDWA and DPP, as far as they are written.
#[derive(Default)]
struct Controls {
    sdwa: Option<Sdwa>,
    pattern: Option<u16>,
    lanes: Option<u32>,
    row_mask: Option<u8>,
    bank_mask: Option<u8>,
    bound_ctrl: Option<bool>,
    fetch_inactive: Option<bool>,
}

impl Controls {
    fn sdwa(&mut self) -> &mut Sdwa {
        self.sdwa.get_or_insert(Sdwa { dst_unused: Unused::Preserve, ..Sdwa::default() })
    }

    fn extension(&self) -> std::result::Result<Extension, &'static str> {
        let masks = self.row_mask.is_some() || self.bank_mask.is_some() || self.bound_ctrl.is_some();
        let fetch_inactive = self.fetch_inactive == Some(true);
        Ok(match (self.sdwa, self.pattern, self.lanes) {
            (None, Some(control), None) => Extension::Dpp(Dpp {
                control,
                row_mask: self.row_mask.unwrap_or(0xf),
                bank_mask: self.bank_mask.unwrap_or(0xf),
                bound_ctrl: self.bound_ctrl == Some(true),
                fetch_inactive,
            }),
            (None, None, Some(lanes)) if !masks => Extension::Dpp8(Dpp8 { lanes, fetch_inactive }),
            (_, None, None) if masks || self.fetch_inactive.is_some() => return Err("DPP needs a lane pattern"),
            (sdwa, None, None) => sdwa.map_or(Extension::None, Extension::Sdwa),
            _ => return Err("the modifiers of SDWA, DPP and DPP8 cannot be mixed"),
        })
    }
}

impl Parser<'_, '_> {
    pub(super) fn vector(&mut self, inst: &mut Inst, suffix: Suffix) -> Result<()> {
        let info = inst.opcode.info();
        let operands = self.vector_operands(inst, suffix)?;
        let mut controls = Controls::default();
        for (position, written) in &operands {
            self.place(inst, *position, written, &mut controls)?;
        }
        if inst.form == Form::Vop3p && !info.mixed_precision() {
            inst.mods.op_sel_hi = info.op_sel_hi_mask();
        }
        self.modifiers(|parser, name| {
            Ok(parser.vector_modifier(inst, name)? || parser.control(&mut controls, name)?)
        })?;
        if suffix == Suffix::Sdwa {
            controls.sdwa();
        }
        if let Some(sdwa) = controls.sdwa.as_mut().filter(|_| info.is_compare()) {
            sdwa.dst_unused = Unused::default();
        }
        let extension = controls.extension().or_else(|cause| fault(self.start, cause))?;
        let is_dpp = matches!(extension, Extension::Dpp(_) | Extension::Dpp8(_));
        let agrees = match suffix {
            Suffix::None | Suffix::Sdwa => true,
            Suffix::Short | Suffix::Long | Suffix::Dual => extension == Extension::None,
            Suffix::Dpp | Suffix::LongDpp => is_dpp,
        };
        if !agrees {
            return fault(self.start, "the modifiers are not those of the form that the suffix names");
        }
        inst.mods = inst.mods.with_extension(extension);
        tie(inst);
        self.choose_form(inst, suffix, &operands)
    }

    /// The operands that are written, each with its position. Masks that are left out become VCC.
    fn vector_operands(&mut self, inst: &mut Inst, suffix: Suffix) -> Result<Vec<(Position, Written)>> {
        let info = inst.opcode.info();
        let has_result = info.def_count() > 0 && (!info.is_compare() || self.target.writes_mask(inst.opcode));
        let mut positions: Vec<Position> = has_result.then_some(Position::Def(0)).into_iter().collect();
        positions.extend((info.defs[1] == OperandType::Mask).then_some(Position::Def(1)));
        positions.extend((0..written_sources(inst)).map(Position::Src));
        if info.reads_vcc() {
            inst.srcs[info.src_count() - 1] = self.target.vcc();
        }
        let mut operands = Vec::with_capacity(positions.len());
        while operands.len() < positions.len() && !self.at_modifiers(&WORDS) {
            operands.push(self.written()?);
        }
        if operands.len() < positions.len() && inst.form.is_short() && !matches!(suffix, Suffix::Long | Suffix::LongDpp) {
            positions.retain(|&position| {
                let (ty, operand) = match position {
                    Position::Def(index) => (info.defs[index], &mut inst.defs[index]),
                    Position::Src(index) => (info.srcs[index], &mut inst.srcs[index]),
                };
                if ty == OperandType::Mask {
                    *operand = self.target.vcc();
                }
                ty != OperandType::Mask
            });
        }
        if operands.len() != positions.len() {
            return fault(self.cursor.at(), "too few operands");
        }
        Ok(positions.into_iter().zip(operands).collect())
    }

    fn place(&mut self, inst: &mut Inst, position: Position, written: &Written, controls: &mut Controls) -> Result<()> {
        let info = inst.opcode.info();
        let (ty, half) = match position {
            Position::Def(_) if written.neg || written.abs || written.sext => {
                return fault(written.at, "a result takes no modifiers");
            }
            Position::Def(index) => {
                inst.defs[index] = self.operand(written, info.defs[index], info.def_accepts[index])?;
                (info.defs[index], Modifiers::RESULT_HIGH)
            }
            Position::Src(index) => {
                inst.srcs[index] = self.operand(written, info.srcs[index], info.src_accepts[index])?;
                inst.mods.neg |= u8::from(written.neg) << index;
                inst.mods.abs |= u8::from(written.abs) << index;
                if written.sext {
                    match controls.sdwa().sext.get_mut(index) {
                        Some(sext) => *sext = true,
                        None => return fault(written.at, "this source has no sign to extend"),
                    }
                }
                (info.srcs[index], 1 << index)
            }
        };
        match written.high() {
            Some(_) if !ty.is_16_bit() => return fault(written.at, "this operand is a whole register"),
            Some(true) => inst.mods.op_sel |= half,
            Some(false) | None => {}
        }
        Ok(())
    }

    fn vector_modifier(&mut self, inst: &mut Inst, name: &str) -> Result<bool> {
        let (info, sources, at) = (inst.opcode.info(), written_sources(inst), self.cursor.at());
        let (is_packed, mods) = (inst.form == Form::Vop3p, &mut inst.mods);
        let mask = |parser: &mut Self| parser.modifier_list(name, 1, 1..=4).map(|bits| bits as u8);
        match name {
            "clamp" => mods.clamp = true,
            "mul" | "div" => {
                mods.omod = match (name, self.modifier_number(name, 1..=4)?) {
                    (_, 1) => 0,
                    ("mul", 2) => 1,
                    ("mul", 4) => 2,
                    ("div", 2) => 3,
                    _ => return fault(at, "the output multipliers are mul:2, mul:4 and div:2"),
                }
            }
            "op_sel" if is_packed || info.lane_controls() => mods.op_sel = mask(self)?,
            "op_sel" => {
                let (bits, result) = (mask(self)?, sources + usize::from(info.tied.is_some()));
                mods.op_sel |= bits & ((1 << sources) - 1) | (bits >> result & 1) * Modifiers::RESULT_HIGH;
            }
            "op_sel_hi" if is_packed => mods.op_sel_hi = mask(self)? & info.op_sel_hi_mask(),
            "neg_lo" if is_packed => mods.neg |= mask(self)?,
            "neg_hi" if is_packed => mods.neg_hi = mask(self)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn control(&mut self, controls: &mut Controls, name: &str) -> Result<bool> {
        match name {
            "dst_sel" => controls.sdwa().dst_sel = Select::ALL[self.modifier_choice(&SELECTS)?],
            "src0_sel" => controls.sdwa().src_sel[0] = Select::ALL[self.modifier_choice(&SELECTS)?],
            "src1_sel" => controls.sdwa().src_sel[1] = Select::ALL[self.modifier_choice(&SELECTS)?],
            "dst_unused" => controls.sdwa().dst_unused = Unused::ALL[self.modifier_choice(&UNUSED)?],
            "dpp8" => controls.lanes = Some(self.modifier_list(name, 3, 8..=8)?),
            "row_mask" => controls.row_mask = Some(self.modifier_number(name, 0..=15)? as u8),
            "bank_mask" => controls.bank_mask = Some(self.modifier_number(name, 0..=15)? as u8),
            // `bound_ctrl:0` is the older spelling of the same bit.
            "bound_ctrl" => controls.bound_ctrl = Some(self.modifier_number(name, 0..=1).map(|_| true)?),
            "fi" => controls.fetch_inactive = Some(self.modifier_number(name, 0..=1)? == 1),
            _ => return self.lane_pattern(controls, name),
        }
        Ok(true)
    }

    fn lane_pattern(&mut self, controls: &mut Controls, name: &str) -> Result<bool> {
        let at = self.cursor.at();
        let (pattern, argument) = match LanePattern::ALL.into_iter().find(|it| it.name() == name) {
            Some(LanePattern::QuadPerm) => (LanePattern::QuadPerm, self.modifier_list(name, 2, 4..=4)? as u8),
            Some(pattern) if pattern.takes_argument() => (pattern, self.modifier_number(name, 0..=u8::MAX.into())? as u8),
            Some(pattern) => (pattern, 0),
            None if name == "row_bcast" => match self.modifier_number(name, 15..=31)? {
                15 => (LanePattern::RowBcast15, 0),
                31 => (LanePattern::RowBcast31, 0),
                _ => return fault(at, "`row_bcast` is 15 or 31"),
            },
            None => return Ok(false),
        };
        let Some(control) = self.target.dpp_control(pattern, argument) else {
            return fault(at, format_args!("{} does not have that lane pattern", self.target.name()));
        };
        match controls.pattern.replace(control) {
            Some(_) => fault(at, "DPP takes one lane pattern"),
            None => Ok(true),
        }
    }

    fn choose_form(&mut self, inst: &mut Inst, suffix: Suffix, operands: &[(Position, Written)]) -> Result<()> {
        let info = inst.opcode.info();
        if !inst.form.is_short() && suffix != Suffix::Dual {
            return match suffix {
                Suffix::Short => fault(self.start, "the instruction has no 32-bit form"),
                _ => Ok(()),
            };
        }
        // A short form has no bits for `neg` and `abs`, so a constant takes them into its value.
        let mut short = *inst;
        for (position, written) in operands.iter().filter(|_| !inst.mods.has_extension()) {
            if let Position::Src(index) = *position
                && written.is_constant()
                && (written.neg || written.abs)
                && info.srcs[index].is_float()
            {
                short.srcs[index] = self.constant(written, info.srcs[index], info.src_accepts[index], true)?;
                short.mods.neg &= !(1 << index);
                short.mods.abs &= !(1 << index);
            }
        }
        let long = Inst { form: Form::Vop3, ..*inst };
        let only_short = info.no_vop3() || matches!(inst.mods.extension(), Extension::Sdwa(_));
        *inst = match suffix {
            Suffix::Dual => Inst { form: Form::Vopd, ..short },
            Suffix::Short | Suffix::Sdwa | Suffix::Dpp => short,
            Suffix::Long | Suffix::LongDpp => long,
            Suffix::None if only_short || self.target.check(&short).is_ok() => short,
            Suffix::None => long,
        };
        Ok(())
    }
}

/// Assembly leaves out a tied source and a mask that is always VCC. Both come last.
fn written_sources(inst: &Inst) -> usize {
    let info = inst.opcode.info();
    info.src_count() - usize::from(info.tied.is_some() || info.reads_vcc())
}
