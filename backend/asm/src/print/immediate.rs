//! The immediates of scalar instructions. One that its symbolic spelling would not give back is printed as a number.

use wavec_target::{Delay, DelayAlu, HwregBits, Immediate, MessageBits, Operand};

use super::Printer;
use crate::memory_spelling::{INDEXED_OPERANDS, SKIPS};

impl Printer<'_> {
    pub(super) fn immediate(&mut self) {
        let (kind, value) = (self.inst.opcode.info().immediate, self.inst.mods.offset as u16);
        if kind == Immediate::None || kind == Immediate::Optional && value == 0 {
            return;
        }
        self.next_operand();
        match (kind, self.symbol) {
            (Immediate::Branch, Some(label)) => self.text(label),
            (Immediate::None | Immediate::Branch | Immediate::Optional, _) => {
                write!(self, "{value}")
            }
            (Immediate::Number, _) => self.number(self.inst.mods.offset),
            (Immediate::Hex | Immediate::SignedHex, _) => write!(self, "{value:#x}"),
            (Immediate::Waitcnt, _) => self.waitcnt(value),
            (Immediate::Depctr, _) => self.depctr(value),
            (Immediate::Delay, _) => self.delay(value),
            (Immediate::Hwreg, _) => self.hwreg(value),
            (Immediate::Message, _) => self.message(value),
            (Immediate::IndexMode, _) => self.index_mode(value),
        }
    }

    /// Decimal where an inline constant could hold it, and hex otherwise.
    pub(super) fn number(&mut self, value: i32) {
        match Operand::inline_integer(value.into()) {
            Some(_) => write!(self, "{value}"),
            None => write!(self, "{:#x}", value as u16),
        }
    }

    /// The same for 32 bits.
    pub(super) fn dword(&mut self, bits: u32) {
        match Operand::inline_integer((bits as i32).into()) {
            Some(_) => write!(self, "{}", bits as i32),
            None => write!(self, "{bits:#x}"),
        }
    }

    fn waitcnt(&mut self, value: u16) {
        let wait = self.target.unpack_waitcnt(value);
        if self.target.pack_waitcnt(wait) != value {
            return write!(self, "{value:#x}");
        }
        let counters = self.target.waitcnt_counters();
        self.counts(counters.map(|(it, max)| (it.name(), wait[it].into(), max)), "", "cnt");
    }

    fn depctr(&mut self, value: u16) {
        let named = self.target.named_dependencies();
        if named.clone().fold(value, |rest, it| rest & it.wait_for_zero()) != 0 {
            return write!(self, "{value:#x}");
        }
        self.counts(named.map(|it| (it.name(), it.count(value), it.bits().max())), "depctr_", "");
    }

    /// The counts that are below their maximum, or all of them if none is.
    fn counts(
        &mut self,
        counts: impl Iterator<Item = (&'static str, u32, u32)> + Clone,
        prefix: &str,
        suffix: &str,
    ) {
        let waits = counts.clone().any(|(_, count, max)| count < max);
        for (position, (name, count, max)) in
            counts.filter(|(_, count, max)| count < max || !waits).enumerate()
        {
            self.text_if(position > 0, " ");
            write!(self, "{prefix}{name}{suffix}({})", count.min(max));
        }
    }

    fn delay(&mut self, value: u16) {
        let Some(DelayAlu { first, skip, second }) = DelayAlu::unpack(value).filter(|_| value != 0)
        else {
            return self.number(value.into());
        };
        if first != Delay::NoDep {
            self.call("instid0", first.name());
        }
        if skip != 0 {
            self.text_if(first != Delay::NoDep, " | ");
            write!(self, "instskip({})", SKIPS[usize::from(skip)]);
        }
        if second != Delay::NoDep {
            self.text_if(first != Delay::NoDep || skip != 0, " | ");
            self.call("instid1", second.name());
        }
    }

    fn hwreg(&mut self, value: u16) {
        let HwregBits { id, bits } = HwregBits::unpack(value);
        self.text("hwreg(");
        match self.target.hw_register_with_id(id) {
            Some(register) => {
                self.text("HW_REG_");
                self.upper(self.target.hw_register_spelling(register));
            }
            None => write!(self, "{id}"),
        }
        if (bits.low, bits.width) != (0, 32) {
            write!(self, ", {}, {}", bits.low, bits.width);
        }
        self.text(")");
    }

    fn message(&mut self, value: u16) {
        let bits @ MessageBits { id, operation, stream } = self.target.unpack_message(value);
        if self.target.pack_message(bits) != value {
            return write!(self, "{value}");
        }
        let named = self.target.message_with_id(id as u16).and_then(|message| {
            let name = match message.operations() {
                Some(list) => Some(self.target.keyword(list, operation as u16)?),
                None if operation == 0 => None,
                None => return None,
            };
            (stream == 0 || message.takes_stream(operation)).then_some((message, name))
        });
        let Some((message, name)) = named else {
            return write!(self, "sendmsg({id}, {operation}, {stream})");
        };
        self.text("sendmsg(MSG_");
        self.upper(message.name());
        if let Some(name) = name {
            write!(self, ", {name}");
        }
        if message.takes_stream(operation) {
            write!(self, ", {stream}");
        }
        self.text(")");
    }

    fn index_mode(&mut self, value: u16) {
        let names: Vec<&str> = (0..INDEXED_OPERANDS.len())
            .filter(|i| value >> i & 1 != 0)
            .map(|i| INDEXED_OPERANDS[i])
            .collect();
        write!(self, "gpr_idx({})", names.join(","));
    }

    fn call(&mut self, function: &str, name: &str) {
        write!(self, "{function}(");
        self.upper(name);
        self.text(")");
    }
}
