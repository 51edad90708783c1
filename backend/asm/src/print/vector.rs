//! Vector ALU instructions.

use wavec_target::{
    Accepts, Attribute, Dpp, Extension, Form, Inst, LanePattern, Modifiers, Operand, OperandType,
    Sdwa,
};

use super::Printer;
use crate::spelling::{
    CHANNELS, DUAL, SCALED, SELECTS, UNUSED, op_sel_bits, writes_result, written_sources,
};

const MULTIPLIERS: [&str; 4] = ["", " mul:2", " mul:4", " div:2"];

impl Printer<'_> {
    pub(super) fn vector(&mut self) {
        let (inst, info, mods) = (self.inst, self.inst.opcode.info(), self.inst.mods);
        self.text(self.suffix());
        if writes_result(self.target, inst.opcode) {
            self.operand_or_off(inst.defs[0]);
            self.half(inst.defs[0], Modifiers::RESULT_HIGH);
        }
        if info.defs[1] == OperandType::Mask {
            self.operand_or_off(inst.defs[1]);
        }
        let sources = written_sources(info);
        if info.attribute() {
            self.attribute_operands(sources);
        } else {
            (0..sources).for_each(|index| self.modified_source(index));
        }
        if info.truth_table() && mods.offset1 != 0 {
            self.text(" bitop3:");
            self.small_number(mods.offset1);
        }
        if inst.form == Form::Vinterp {
            self.text_if(mods.clamp, " clamp");
            if mods.op_sel != 0 {
                self.op_sel();
            }
            return write!(self, " wait_exp:{}", mods.offset1);
        }
        match inst.form {
            Form::Vop3p if info.mfma() => self.matrix_controls(),
            Form::Vop3p if info.sparse() => {
                self.named("index_key", mods.op_sel);
                self.negations(sources);
            }
            _ if self.target.spells_byte_sel(inst.opcode) => {
                self.named("byte_sel", self.target.selected_byte(inst))
            }
            Form::Vop3p => self.packed_modifiers(sources),
            // A selection has no such list: its halves show only in its registers' names.
            Form::Vop3 if mods.op_sel != 0 && !info.float_modifiers() => self.op_sel(),
            _ => {}
        }
        self.text_if(mods.clamp, " clamp");
        self.text(MULTIPLIERS[usize::from(mods.omod & 3)]);
        match mods.extension() {
            Extension::None => {}
            Extension::Sdwa(sdwa) => self.sdwa(sdwa),
            Extension::Dpp(dpp) => self.dpp(dpp),
            Extension::Dpp8(dpp8) => {
                self.list("dpp8", (0..8).map(|lane| dpp8.lanes >> (3 * lane) & 7));
                self.text_if(dpp8.fetch_inactive, " fi:1");
            }
        }
    }

    pub(super) fn half_of_pair(&mut self) {
        let info = self.inst.opcode.info();
        let mnemonic = self.target.mnemonic(self.inst.opcode);
        write!(self, "{}{}", DUAL[1], mnemonic.trim_start_matches(DUAL[0]));
        self.operand_or_off(self.inst.defs[0]);
        for index in
            (0..written_sources(info)).filter(|&index| info.srcs[index] != OperandType::Mask)
        {
            self.modified_source(index);
        }
    }

    pub(super) fn scaled(&mut self, scales: &Inst) {
        let (inst, mnemonic) = (self.inst, self.target.mnemonic(self.inst.opcode));
        write!(self, "{}{}", SCALED[1], mnemonic.trim_start_matches(SCALED[0]));
        self.operand_or_off(inst.defs[0]);
        (0..inst.opcode.info().src_count()).for_each(|index| self.modified_source(index));
        scales.srcs.into_iter().for_each(|scale| self.operand_if_any(scale));
        if scales.mods.op_sel != 0 {
            self.mask("op_sel", scales.mods.op_sel, 3);
        }
        self.mask("op_sel_hi", scales.mods.op_sel_hi & 3, 3);
        self.named("cbsz", inst.mods.matrix().cbsz);
        self.named("blgp", inst.mods.matrix().blgp);
    }

    /// An instruction that has only one form goes without a suffix.
    fn suffix(&self) -> &'static str {
        let (info, derives_vop3) =
            (self.inst.opcode.info(), self.target.derives_vop3(self.inst.opcode));
        let short = self.inst.form.is_short() || self.inst.form == Form::Vintrp;
        match self.inst.mods.extension() {
            Extension::Sdwa(_) if info.is_compare() && !self.target.sdwa_writes_any_mask() => "",
            Extension::Sdwa(_) => "_sdwa",
            Extension::Dpp(_) | Extension::Dpp8(_) if !short => "_e64_dpp",
            Extension::Dpp(_) | Extension::Dpp8(_)
                if info.is_compare() || info.def_count() == 0 =>
            {
                ""
            }
            Extension::Dpp(_) | Extension::Dpp8(_) => "_dpp",
            Extension::None if short && (!derives_vop3 || info.def_count() == 0) => "",
            Extension::None if short => "_e32",
            Extension::None
                if self.target.native_form(self.inst.opcode) != Some(self.inst.form) =>
            {
                "_e64"
            }
            Extension::None => "",
        }
    }

    fn modified_source(&mut self, index: usize) {
        let (info, mods, operand) =
            (self.inst.opcode.info(), self.inst.mods, self.inst.srcs[index]);
        if let (Operand::Reg { reg, dwords }, 0, false) =
            (operand, mods.neg | mods.abs, mods.has_extension())
        {
            self.next_operand();
            self.register(reg, dwords);
            return self.half(operand, 1 << index);
        }
        let has_lists = self.inst.form == Form::Vop3p && !info.mixed_precision();
        let (neg, abs) = (!has_lists && mods.neg >> index & 1 != 0, mods.abs >> index & 1 != 0);
        let sext = matches!(mods.extension(), Extension::Sdwa(sdwa) if sdwa.sext.get(index) == Some(&true));
        // A minus sign before a constant would make another constant.
        let ty = self.target.constant_type(self.inst, index);
        let literal = matches!(operand, Operand::Literal(bits) if ty == OperandType::F64 || self.would_be_inline(bits, ty));
        let neg_call = neg && operand.register().is_none() && (!abs || literal);
        // Between bars, the assembler drops `lit(..)`.
        let (open_abs, close_abs) = if literal { ("abs(", ")") } else { ("|", "|") };
        self.next_operand();
        self.text_if(sext, "sext(");
        self.text_if(neg, if neg_call { "neg(" } else { "-" });
        self.text_if(abs, open_abs);
        match operand {
            Operand::Literal(high) if (neg || abs) && info.srcs[index] == OperandType::F64 => {
                self.double(high)
            }
            _ => self.source(index, info.src_accepts[index] == Accepts::Literal),
        }
        self.half(operand, 1 << index);
        self.text_if(abs, close_abs);
        self.text_if(neg_call || sext, ")");
    }

    fn attribute_operands(&mut self, sources: usize) {
        let Attribute { index, channel, high, parameter } = self.inst.mods.attribute();
        if sources == 0 {
            self.next_operand();
            self.text(Attribute::PARAMETERS.get(usize::from(parameter)).unwrap_or(&"<parameter>"));
        } else {
            self.modified_source(0);
        }
        write!(self, ", attr{index}.{}", CHANNELS[usize::from(channel & 3)]);
        (1..sources).for_each(|index| self.modified_source(index));
        self.text_if(high, " high");
    }

    fn matrix_controls(&mut self) {
        let controls = self.inst.mods.matrix();
        self.named("cbsz", controls.cbsz);
        self.named("abid", controls.abid);
        if controls.blgp != 0 && self.target.negates_matrices(self.inst.opcode) {
            self.mask("neg", controls.blgp, 3);
        } else {
            self.named("blgp", controls.blgp);
        }
    }

    /// A modifier that is left out when it is zero.
    fn named(&mut self, name: &str, value: u8) {
        if value != 0 {
            write!(self, " {name}:{value}");
        }
    }

    fn small_number(&mut self, value: u8) {
        if value <= 10 { write!(self, "{value}") } else { write!(self, "{value:#x}") }
    }

    fn half(&mut self, operand: Operand, bit: u8) {
        if operand.is_vgpr() && self.target.names_half(self.inst, bit) {
            self.text(if self.inst.mods.op_sel & bit != 0 { ".h" } else { ".l" });
        }
    }

    fn op_sel(&mut self) {
        let (info, op_sel) = (self.inst.opcode.info(), self.inst.mods.op_sel);
        if info.lane_controls() && info.def_count() > 1 {
            self.named("bound_ctrl", op_sel >> 1);
            return self.named("fi", op_sel & 1);
        } else if info.lane_controls() {
            return self.mask("op_sel", op_sel, 2);
        }
        self.list("op_sel", op_sel_bits(self.inst).map(|bit| u32::from(op_sel & bit != 0)));
    }

    fn packed_modifiers(&mut self, sources: usize) {
        let (info, mods) = (self.inst.opcode.info(), self.inst.mods);
        if mods.op_sel != 0 {
            self.mask("op_sel", mods.op_sel, sources);
        }
        let (selectable, mixed) =
            (info.op_sel_hi_mask() & ((1 << sources) - 1), info.mixed_precision());
        if mods.op_sel_hi & selectable != if mixed { 0 } else { selectable } {
            self.mask("op_sel_hi", mods.op_sel_hi | !selectable, sources);
        }
        self.negations(sources);
    }

    fn negations(&mut self, sources: usize) {
        let mods = self.inst.mods;
        if mods.neg != 0 && !self.inst.opcode.info().mixed_precision() {
            self.mask("neg_lo", mods.neg, sources);
        }
        if mods.neg_hi != 0 {
            self.mask("neg_hi", mods.neg_hi, sources);
        }
    }

    fn sdwa(&mut self, sdwa: Sdwa) {
        let info = self.inst.opcode.info();
        if info.selects_result() {
            write!(
                self,
                " dst_sel:{} dst_unused:{}",
                SELECTS[sdwa.dst_sel as usize], UNUSED[sdwa.dst_unused as usize]
            );
        }
        for (index, select) in sdwa.src_sel.into_iter().enumerate().take(info.src_count()) {
            write!(self, " src{index}_sel:{}", SELECTS[select as usize]);
        }
    }

    fn dpp(&mut self, dpp: Dpp) {
        match dpp.pattern() {
            Some((LanePattern::QuadPerm, lanes)) => {
                self.list("quad_perm", (0..4).map(|lane| u32::from(lanes) >> (2 * lane) & 3))
            }
            Some((LanePattern::RowBcast15, _)) => self.text(" row_bcast:15"),
            Some((LanePattern::RowBcast31, _)) => self.text(" row_bcast:31"),
            Some((pattern, argument)) if pattern.takes_argument() => {
                write!(self, " {}:{argument}", self.target.lane_pattern_name(pattern))
            }
            Some((pattern, _)) => write!(self, " {}", pattern.name()),
            None => write!(self, " <lane pattern {:#x}>", dpp.control),
        }
        write!(self, " row_mask:{:#x} bank_mask:{:#x}", dpp.row_mask, dpp.bank_mask);
        self.text_if(dpp.bound_ctrl, " bound_ctrl:1");
        self.text_if(dpp.fetch_inactive, " fi:1");
    }

    fn mask(&mut self, name: &str, bits: u8, count: usize) {
        self.list(name, (0..count).map(|index| u32::from(bits >> index & 1)));
    }

    fn list(&mut self, name: &str, values: impl Iterator<Item = u32>) {
        self.out.extend([" ", name, ":["]);
        for (position, value) in values.enumerate() {
            self.text_if(position > 0, ",");
            self.decimal(value as u16);
        }
        self.text("]");
    }
}
