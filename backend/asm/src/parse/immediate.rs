//! The immediates of scalar instructions. Each symbolic spelling may also be a number.

use wavec_target::{
    Bits, Counter, Delay, DelayAlu, Dependency, HwRegister, HwregBits, Immediate, Message, Waitcnt,
};

use super::expression::Expression;
use super::{Parser, Pending, Result, fault};

const INDEXED_OPERANDS: [&str; 4] = ["SRC0", "SRC1", "SRC2", "DST"];
const SKIPS: [&str; 6] = ["SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"];

/// Whether `word` is `name` in capitals after `prefix`.
fn spells(word: &str, prefix: &str, name: &str) -> bool {
    word.strip_prefix(prefix).is_some_and(|rest| rest.eq_ignore_ascii_case(name))
}

impl Parser<'_, '_> {
    /// The value of `Modifiers::offset`.
    pub(super) fn immediate(&mut self, kind: Immediate) -> Result<i32> {
        if kind == Immediate::None || kind == Immediate::Optional && self.cursor.is_done() {
            return Ok(0);
        }
        self.next_operand()?;
        let mut ahead = self.cursor;
        let is_call = ahead.name().is_some() && ahead.eat("(") && !self.at_number();
        let bits = match kind {
            Immediate::Branch => self.branch()?,
            Immediate::Waitcnt if is_call => self.waitcnt()?,
            Immediate::Depctr if is_call => self.depctr()?,
            Immediate::Delay if is_call => self.delay()?,
            Immediate::Hwreg if self.cursor.eat_pair("hwreg", "(") => self.hwreg()?,
            Immediate::Message if self.cursor.eat_pair("sendmsg", "(") => self.message()?,
            Immediate::IndexMode if self.cursor.eat_pair("gpr_idx", "(") => self.index_mode()?,
            _ => self.number_in(i16::MIN.into()..=u16::MAX.into(), "the immediate")? as u16,
        };
        let is_signed = matches!(kind, Immediate::Branch | Immediate::SignedHex);
        Ok(if is_signed { (bits as i16).into() } else { bits.into() })
    }

    fn branch(&mut self) -> Result<u16> {
        let at = self.cursor.at();
        if self.at_register() {
            return self.cursor.expected("a label");
        }
        match self.expression()? {
            Expression::Number(dwords) if super::operand::fits(dwords, 16) => Ok(dwords as u16),
            Expression::Number(_) => fault(at, "a branch's offset must fit in 16 bits"),
            label => {
                self.pending = Some((at, Pending::Branch(label)));
                Ok(0)
            }
        }
    }

    /// Calls `read` inside each `name(..)` up to the end of the line.
    fn calls(&mut self, mut read: impl FnMut(&mut Self, usize, &str) -> Result<()>) -> Result<()> {
        loop {
            let at = self.cursor.at();
            let Some(name) = self.cursor.name() else { return self.cursor.expected("a name") };
            self.cursor.expect("(")?;
            read(self, at, name)?;
            self.cursor.expect(")")?;
            if self.cursor.is_done() {
                return Ok(());
            }
            _ = ["&", ",", "|"].iter().any(|separator| self.cursor.eat(separator));
        }
    }

    fn waitcnt(&mut self) -> Result<u16> {
        let mut wait = Waitcnt::NONE;
        self.calls(|parser, at, name| {
            let bare = name.strip_suffix("_sat").unwrap_or(name);
            let named = |it: &Counter| parser.target.waitcnt_counters().any(|(held, _)| held == *it) && bare.strip_suffix("cnt") == Some(it.name());
            let counter = Counter::ALL.into_iter().find(named);
            let Some((counter, max)) = counter.and_then(|it| Some((it, parser.target.counter_max(it)?))) else {
                return fault(at, format_args!("`{name}` is not a counter of this instruction"));
            };
            let greatest = if bare == name { max.into() } else { i64::MAX };
            wait[counter] = parser.number_in(0..=greatest, name)?.min(max.into()) as u8;
            Ok(())
        })?;
        Ok(self.target.pack_waitcnt(wait))
    }

    fn depctr(&mut self) -> Result<u16> {
        let mut word = Dependency::ALL.into_iter().fold(0, |word, it| it.bits().insert(word, it.bits().max()));
        self.calls(|parser, at, name| {
            let Some(field) = Dependency::ALL.into_iter().find(|it| spells(name, "depctr_", it.name())) else {
                return fault(at, format_args!("`{name}` is not a counter of this instruction"));
            };
            word = field.bits().insert(word, parser.number_in(0..=field.bits().max().into(), name)? as u32);
            Ok(())
        })?;
        Ok(word as u16)
    }

    fn delay(&mut self) -> Result<u16> {
        let mut delay = DelayAlu { first: Delay::NoDep, skip: 0, second: Delay::NoDep };
        self.calls(|parser, at, name| {
            let dependency = |parser: &mut Self| {
                let (start, word) = (parser.cursor, parser.cursor.word());
                let found = Delay::ALL.into_iter().find(|it| spells(word, "", it.name()));
                found.map_or_else(|| start.expected("a dependency such as VALU_DEP_1"), Ok)
            };
            match name {
                "instid0" => delay.first = dependency(parser)?,
                "instid1" => delay.second = dependency(parser)?,
                "instskip" => delay.skip = parser.choice(&SKIPS)? as u8,
                _ => return fault(at, "expected `instid0`, `instskip` or `instid1`"),
            }
            Ok(())
        })?;
        Ok(delay.pack())
    }

    fn hwreg(&mut self) -> Result<u16> {
        let (at, word) = (self.cursor.at(), self.cursor.peek_word());
        let id = if self.at_number() {
            let greatest = HwregBits::unpack(u16::MAX).id;
            self.number_in(0..=greatest.into(), "a hardware register's id")? as u8
        } else {
            let named = HwRegister::ALL.into_iter().find(|it| spells(word, "HW_REG_", it.name()));
            self.cursor.word();
            match named.and_then(|it| self.target.hw_register(it)) {
                Some(register) => register.id,
                None => return fault(at, format_args!("{} has no hardware register `{word}`", self.target.name())),
            }
        };
        let mut bits = Bits::new(0, 32);
        if self.cursor.eat(",") {
            let low = self.number_in(0..=31, "the first bit")?;
            self.cursor.expect(",")?;
            bits = Bits::new(low as u8, self.number_in(1..=32, "the width")? as u8);
        }
        self.cursor.expect(")").map(|()| HwregBits { id, bits }.pack())
    }

    fn message(&mut self) -> Result<u16> {
        let (at, word) = (self.cursor.at(), self.cursor.word());
        let named = Message::ALL.into_iter().find(|it| spells(word, "MSG_", it.name()));
        match named.and_then(|it| self.target.message(it)) {
            Some(immediate) => self.cursor.expect(")").map(|()| immediate),
            None => fault(at, format_args!("{} has no message `{word}`", self.target.name())),
        }
    }

    fn index_mode(&mut self) -> Result<u16> {
        let mut bits = 0;
        while !self.cursor.eat(")") {
            if bits != 0 {
                self.cursor.expect(",")?;
            }
            bits |= 1 << self.choice(&INDEXED_OPERANDS)?;
        }
        Ok(bits)
    }
}
