//! The modifiers that a vector instruction holds in its own fields.

use wavec_target::{Attribute, Form, Inst};

use super::Draft;
use crate::parse::{Parser, Result, fault};
use crate::spelling::{op_sel_bits, written_sources};

impl Parser<'_, '_> {
    pub(super) fn vector_modifier(&mut self, draft: &mut Draft, name: &str) -> Result<bool> {
        let is_known = self.own_modifier(draft, name)?;
        draft.long |= is_known;
        Ok(is_known)
    }

    fn own_modifier(&mut self, draft: &mut Draft, name: &str) -> Result<bool> {
        let inst = &mut draft.inst;
        let (info, at) = (inst.opcode.info(), self.cursor.at());
        if info.mfma() {
            return self.matrix_control(inst, name);
        }
        let swaps = info.lane_controls() && info.def_count() > 1;
        let byte_sel = self.target.spells_byte_sel(inst.opcode);
        match name {
            "clamp" => inst.mods.clamp = true,
            "noclamp"
                if self.target.takes_clamp(inst.opcode) || self.target.takes_sdwa(inst.opcode) => {}
            "mul" | "div" if self.target.takes_omod(inst.opcode) => {
                if inst.mods.omod != 0 {
                    return fault(at, "an instruction has one output multiplier");
                }
                inst.mods.omod = match (name, self.modifier_number(name, 1..=4)?) {
                    (_, 1) => 0,
                    ("mul", 2) => 1,
                    ("mul", 4) => 2,
                    ("div", 2) => 3,
                    _ => return fault(at, "the output multipliers are mul:2, mul:4 and div:2"),
                }
            }
            _ if inst.form == Form::Vop3p => return self.packed_modifier(inst, name),
            "fi" if swaps => inst.mods.op_sel |= self.modifier_number(name, 0..=1)? as u8,
            "bound_ctrl" if swaps => inst.mods.op_sel |= u8::from(self.bound_ctrl()?) << 1,
            "byte_sel" if byte_sel => {
                let byte = self.modifier_number(name, 0..=3)? as u8;
                inst.mods.op_sel |= self.target.byte_selection(inst.opcode, byte);
            }
            "op_sel" if info.lane_controls() && !swaps => inst.mods.op_sel = self.bits(name)?,
            "op_sel" if !byte_sel && !swaps && self.target.op_sel_field(inst.opcode) != 0 => {
                let list = self.bits(name)?;
                let set = op_sel_bits(inst).enumerate().filter(|(index, _)| list >> index & 1 != 0);
                let op_sel = set.fold(0, |mask, (_, bit)| mask | bit);
                if (op_sel ^ inst.mods.op_sel) & draft.named_halves != 0 {
                    return fault(at, "`op_sel` contradicts the `.l` or `.h` of an operand");
                }
                inst.mods.op_sel |= op_sel;
            }
            "high" if info.attribute() => {
                inst.mods =
                    inst.mods.with_attribute(Attribute { high: true, ..inst.mods.attribute() });
            }
            "bitop3" if info.truth_table() => {
                inst.mods.offset1 = self.modifier_number(name, 0..=u8::MAX.into())? as u8;
            }
            "wait_exp" if inst.form == Form::Vinterp => {
                inst.mods.offset1 = self.modifier_number(name, 0..=u8::MAX.into())? as u8;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn packed_modifier(&mut self, inst: &mut Inst, name: &str) -> Result<bool> {
        let (info, mods) = (inst.opcode.info(), &mut inst.mods);
        // Elements past the last source mean nothing.
        let sources = (1 << written_sources(info)) - 1;
        match name {
            "index_key" if info.sparse() => mods.op_sel = self.modifier_number(name, 0..=3)? as u8,
            "op_sel" if info.op_sel_hi_mask() != 0 => mods.op_sel = self.bits(name)? & sources,
            "op_sel_hi" if info.op_sel_hi_mask() != 0 => {
                mods.op_sel_hi = mods.op_sel_hi & !sources | self.bits(name)? & sources;
            }
            "neg_lo" if !info.mixed_precision() => mods.neg |= self.bits(name)? & sources,
            "neg_hi" if !info.mixed_precision() => mods.neg_hi = self.bits(name)? & sources,
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub(super) fn matrix_control(&mut self, inst: &mut Inst, name: &str) -> Result<bool> {
        let (info, mut controls) = (inst.opcode.info(), inst.mods.matrix());
        let negates = self.target.negates_matrices(inst.opcode);
        let mut number = || self.modifier_number(name, 0..=u8::MAX.into()).map(|it| it as u8);
        match name {
            "cbsz" => controls.cbsz = number()?,
            "abid" if !info.typed_by_controls() => controls.abid = number()?,
            "blgp" if !negates && !info.sparse() => controls.blgp = number()?,
            "neg" if negates => controls.blgp = self.bits(name)?,
            _ => return Ok(false),
        }
        inst.mods = inst.mods.with_matrix(controls);
        Ok(true)
    }

    /// A list with a bit for each operand. Those that are left off its end are zero.
    pub(super) fn bits(&mut self, name: &str) -> Result<u8> {
        self.modifier_list(name, 1, 1..=4).map(|bits| bits as u8)
    }
}
