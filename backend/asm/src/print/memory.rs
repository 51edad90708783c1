//! Scalar memory, LDS, buffer, flat and export instructions.

use wavec_target::{
    ExportKind, Flags, Immediate, Keywords, Operand, OperandType, Reg, TemporalHint, Unit,
};

use super::Printer;

impl Printer<'_> {
    pub(super) fn scalar_memory(&mut self) {
        let info = self.inst.opcode.info();
        let offset = self.inst.mods.offset / self.target.offset_unit(self.inst.opcode);
        let [base, soffset, data, _] = self.inst.srcs;
        let sign = if offset < 0 { "-" } else { "" };
        if info.prefetch() {
            self.operand_if_any(base);
            self.next_operand();
            write!(self, "{sign}{:#x}", offset.unsigned_abs());
            self.operand_or_off(if soffset.is_none() {
                Operand::reg(Reg::NULL, 1)
            } else {
                soffset
            });
            self.next_operand();
            return self.number(self.inst.mods.offset1.into());
        }
        if info.immediate != Immediate::None {
            self.next_operand();
            self.number(self.inst.mods.offset1.into());
        }
        self.operand_if_any(if info.store() { data } else { self.inst.defs[0] });
        if base.is_none() {
            return;
        }
        self.operand_if_any(base);
        if soffset.register().is_none_or(|reg| reg == Reg::NULL) {
            self.next_operand();
            write!(self, "{sign}{:#x}", offset.unsigned_abs());
        } else {
            self.operand_if_any(soffset);
            if offset != 0 {
                write!(self, " offset:{sign}{:#x}", offset.unsigned_abs());
            }
        }
        self.cache_flags();
    }

    pub(super) fn lds(&mut self) {
        let (inst, mods) = (self.inst, self.inst.mods);
        for operand in [inst.defs[0], inst.srcs[0], inst.srcs[1], inst.srcs[2]] {
            self.operand_if_any(operand);
        }
        self.offset(
            if inst.opcode.info().two_offsets() { "offset0" } else { "offset" },
            mods.offset,
        );
        self.offset("offset1", mods.offset1.into());
        self.flag(Flags::GDS, " gds");
    }

    pub(super) fn buffer(&mut self) {
        let info = self.inst.opcode.info();
        let [address, descriptor, data, soffset] = self.inst.srcs;
        if info.src_count() == 0 {
            return self.cache_flags();
        }
        self.operand_if_any(if info.store() { data } else { self.inst.defs[0] });
        if info.srcs[0] != OperandType::None {
            self.operand_or_off(address);
        }
        self.operand_or_off(descriptor);
        self.operand_or_off(soffset);
        if info.typed() {
            write!(self, " format:{}", self.inst.mods.offset1);
        }
        self.flag(Flags::IDXEN, " idxen");
        self.flag(Flags::OFFEN, " offen");
        self.flag(Flags::ADDR64, " addr64");
        self.offset("offset", self.inst.mods.offset);
        let lds = self.inst.mods.has(Flags::LDS);
        self.text_if(lds && info.store(), " lds");
        self.cache_flags();
        self.text_if(lds && !info.store(), " lds");
        self.flag(Flags::TFE, " tfe");
    }

    pub(super) fn flat(&mut self) {
        let info = self.inst.opcode.info();
        let [address, base, data, _] = self.inst.srcs;
        self.operand_if_any(self.inst.defs[0]);
        if info.srcs[0] != OperandType::None {
            self.operand_or_off(address);
        }
        self.operand_if_any(data);
        if info.unit != Unit::Flat && !info.scoped() {
            self.operand_or_off(base);
        }
        self.offset("offset", self.inst.mods.offset);
        self.cache_flags();
        self.text_if(self.inst.mods.has(Flags::LDS) && !info.always_lds(), " lds");
    }

    pub(super) fn export(&mut self) {
        let code = self.inst.mods.offset as u32;
        match self.target.export_target(code).and_then(|_| ExportKind::spell(code)) {
            Some(name) => write!(self, " {name}"),
            None => write!(self, " <target {code}>"),
        }
        let [a, b, c, d] = self.inst.srcs;
        let channels = if self.inst.mods.has(Flags::COMPR) { [a, a, b, b] } else { [a, b, c, d] };
        for (index, source) in channels.into_iter().enumerate() {
            let is_omitted = self.inst.mods.offset1 >> index & 1 != 0;
            self.operand_or_off(if is_omitted { Operand::None } else { source });
        }
        self.flag(Flags::DONE, " done");
        self.flag(Flags::COMPR, " compr");
        self.flag(Flags::VM, " vm");
        self.flag(Flags::ROW, " row_en");
    }

    fn offset(&mut self, name: &str, value: i32) {
        if value != 0 {
            write!(self, " {name}:{value}");
        }
    }

    pub(super) fn cache_flags(&mut self) {
        let (opcode, mut flags) = (self.inst.opcode, self.inst.mods.flags);
        if opcode.info().atomic() && !self.inst.defs[0].is_none() {
            flags |= self.target.returns_flag(opcode);
        }
        if !flags.has(Flags::CACHE) {
            return;
        }
        for flag in Flags::CACHE_BITS.into_iter().filter(|&flag| flags.has(flag)) {
            self.text(" ");
            self.text(self.target.cache_flag_name(opcode, flag));
        }
        let (hint, scope) = (flags.temporal_hint(), flags.scope_code());
        if hint != 0 {
            let fits =
                |it: &&TemporalHint| it.code == hint && it.is_for(opcode) && it.holds_under(scope);
            match TemporalHint::ALL.iter().find(fits) {
                Some(hint) => write!(self, " th:{}", hint.name),
                None => write!(self, " th:{hint:#x}"),
            }
        }
        if let Some(name) =
            self.target.keyword(Keywords::Scope, scope.into()).filter(|_| scope != 0)
        {
            write!(self, " scope:{name}");
        }
    }

    fn flag(&mut self, flag: Flags, text: &str) {
        self.text_if(self.inst.mods.has(flag), text);
    }
}
