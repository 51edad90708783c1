//! Scalar memory, LDS, buffer, flat and export instructions.

use wavec_target::{
    ExportKind, Flags, Immediate, Keywords, Opcode, Operand, OperandType, Reg, TemporalHint, Unit,
};

use super::Printer;
use crate::memory_spelling::{
    ADDRESS_FLAGS, DEFAULT_FORMAT, EXPORT_FLAGS, WHOLE_FORMAT, direct_wait_names, format_name,
    spells_zero_offset,
};
use crate::spelling::CHANNELS;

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
        match soffset {
            Operand::None => write!(self, ", {sign}{:#x}", offset.unsigned_abs()),
            Operand::Literal(steps) => write!(self, ", {steps:#x}"),
            _ => {
                self.operand_if_any(soffset);
                if offset != 0 || spells_zero_offset(self.target, self.inst.mods.flags) {
                    write!(self, " offset:{sign}{:#x}", offset.unsigned_abs());
                }
            }
        }
        self.cache_flags();
    }

    pub(super) fn lds(&mut self) {
        let (inst, mods) = (self.inst, self.inst.mods);
        for operand in [inst.defs[0], inst.srcs[0], inst.srcs[1], inst.srcs[2]] {
            self.operand_if_any(operand);
        }
        if inst.opcode == Opcode::ds_swizzle_b32 {
            self.swizzle();
        } else if inst.opcode.info().two_offsets() {
            self.offset("offset0", mods.offset);
            self.offset("offset1", mods.offset1.into());
        } else {
            self.offset("offset", mods.offset);
        }
        self.flags(&[("gds", Flags::GDS)]);
    }

    pub(super) fn lds_direct(&mut self) {
        let (attribute, waits) = (self.inst.mods.attribute(), self.inst.mods.direct_waits());
        self.operand_if_any(self.inst.defs[0]);
        if self.inst.opcode.info().attribute() {
            let channel = CHANNELS[usize::from(attribute.channel & 3)];
            write!(self, ", attr{}.{channel}", attribute.index);
        }
        let (valu, vmem) = direct_wait_names(self.target);
        write!(self, " {valu}:{}", waits.valu);
        if let Some(vmem) = vmem {
            write!(self, " {vmem}:{}", u8::from(waits.skips_vmem));
        }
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
            self.format(self.inst.mods.offset1);
        }
        self.flags(ADDRESS_FLAGS);
        self.offset("offset", self.inst.mods.offset);
        let lds = self.inst.mods.has(Flags::LDS);
        self.text_if(lds && info.store(), " lds");
        self.cache_flags();
        self.text_if(lds && !info.store(), " lds");
        self.flags(&[("tfe", Flags::TFE)]);
    }

    /// The default format is left out, and so is a half that is the default's.
    fn format(&mut self, code: u8) {
        let target = self.target;
        let default = target.buffer_format_code(DEFAULT_FORMAT).unwrap_or_default();
        let name = match target.split_format(code).zip(target.split_format(default)) {
            _ if code == default => return,
            Some(((data, number), usual)) => {
                let data = (data != usual.0).then_some((Keywords::DataFormat, data));
                let number = (number != usual.1).then_some((Keywords::NumberFormat, number));
                let names = data.into_iter().chain(number);
                let names = names.map(|(list, code)| target.keyword(list, code.into()));
                names.collect::<Option<Vec<_>>>().map(|names| names.join(","))
            }
            None => format_name(target, code).map(|name| format!("{WHOLE_FORMAT}{name}")),
        };
        match name {
            Some(name) => write!(self, " format:[{name}]"),
            None => write!(self, " format:{code}"),
        }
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
        self.flags(EXPORT_FLAGS);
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

    pub(super) fn flags(&mut self, flags: &[(&str, Flags)]) {
        for &(name, flag) in flags {
            if self.inst.mods.has(flag) {
                self.text(" ");
                self.text(name);
            }
        }
    }
}
