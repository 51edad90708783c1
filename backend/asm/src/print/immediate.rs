//! The immediates of scalar instructions. One that its symbolic spelling would not give back is printed as a number.

use wavec_target::{Counter, Delay, DelayAlu, Dependency, HwregBits, Immediate};

use super::Printer;

const INDEXED_OPERANDS: [&str; 4] = ["SRC0", "SRC1", "SRC2", "DST"];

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
            (Immediate::Number, _) => self.number(value),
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
    pub(super) fn number(&mut self, value: u16) {
        match wavec_target::Operand::inline_integer(value.into()) {
            Some(_) => write!(self, "{value}"),
            None => write!(self, "{value:#x}"),
        }
    }

    fn waitcnt(&mut self, value: u16) {
        let wait = self.target.unpack_waitcnt(value);
        if self.target.pack_waitcnt(wait) != value {
            return write!(self, "{value:#x}");
        }
        let target = self.target;
        let packed = Counter::ALL.into_iter().filter(|counter| !counter.is_separate());
        self.counts(
            packed.filter_map(|it| Some((it.name(), wait[it].into(), target.counter_max(it)?))),
            "",
            "cnt",
        );
    }

    fn depctr(&mut self, value: u16) {
        let spare_bits = Dependency::ALL
            .into_iter()
            .fold(value, |rest, dependency| rest & dependency.wait_for_zero());
        // Not every assembler that has the instruction has a name for `hold_cnt`.
        let waits = Dependency::ALL.into_iter().any(|it| it.count(value) < it.bits().max());
        if spare_bits != 0 || !waits || Dependency::HoldCnt.count(value) == 0 {
            return write!(self, "{value:#x}");
        }
        self.counts(
            Dependency::ALL.into_iter().map(|it| (it.name(), it.count(value), it.bits().max())),
            "depctr_",
            "",
        );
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
            return self.number(value);
        };
        if first != Delay::NoDep {
            self.call("instid0", "", first.name());
        }
        if skip != 0 {
            self.text_if(first != Delay::NoDep, " | ");
            match skip - 1 {
                0 => self.text("instskip(NEXT)"),
                skipped => write!(self, "instskip(SKIP_{skipped})"),
            }
        }
        if second != Delay::NoDep {
            self.text_if(first != Delay::NoDep || skip != 0, " | ");
            self.call("instid1", "", second.name());
        }
    }

    fn hwreg(&mut self, value: u16) {
        let HwregBits { id, bits } = HwregBits::unpack(value);
        self.text("hwreg(");
        match self.target.hw_register_with_id(id) {
            Some(register) => {
                self.text("HW_REG_");
                self.upper(register.name());
            }
            None => write!(self, "{id}"),
        }
        if (bits.low, bits.width) != (0, 32) {
            write!(self, ", {}, {}", bits.low, bits.width);
        }
        self.text(")");
    }

    fn message(&mut self, value: u16) {
        match self.target.message_with_id(value) {
            Some(message) => self.call("sendmsg", "MSG_", message.name()),
            None => write!(self, "{value}"),
        }
    }

    fn index_mode(&mut self, value: u16) {
        if value >> INDEXED_OPERANDS.len() != 0 {
            return write!(self, "{value:#x}");
        }
        let names: Vec<&str> = (0..INDEXED_OPERANDS.len())
            .filter(|i| value >> i & 1 != 0)
            .map(|i| INDEXED_OPERANDS[i])
            .collect();
        write!(self, "gpr_idx({})", names.join(","));
    }

    fn call(&mut self, function: &str, prefix: &str, name: &str) {
        write!(self, "{function}({prefix}");
        self.upper(name);
        self.text(")");
    }
}
