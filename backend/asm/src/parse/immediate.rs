//! The immediates of scalar instructions. Each symbolic spelling may also be a number.

use wavec_target::{
    Bits, Counter, Delay, DelayAlu, HwRegister, HwregBits, Immediate, Keywords, Message,
    MessageBits, Opcode, Waitcnt,
};

use super::expression::Expression;
use super::{Parser, Pending, Result, fault};
use crate::memory_spelling::{INDEXED_OPERANDS, SKIPS};

/// Whether `word` is `name` in capitals after `prefix`.
fn spells(word: &str, prefix: &str, name: &str) -> bool {
    let capitals = name.bytes().map(|byte| byte.to_ascii_uppercase());
    word.strip_prefix(prefix).is_some_and(|rest| rest.bytes().eq(capitals))
}

impl Parser<'_, '_> {
    /// The value of `Modifiers::offset`.
    pub(super) fn immediate(&mut self, opcode: Opcode) -> Result<i32> {
        let (info, kind) = (opcode.info(), opcode.info().immediate);
        if kind == Immediate::None || kind == Immediate::Optional && self.cursor.is_done() {
            return Ok(0);
        }
        self.next_operand()?;
        let mut ahead = self.cursor;
        let is_call = ahead.name().is_some() && ahead.eat("(") && !self.at_number();
        let (signed, unsigned) = (i16::MIN.into()..=u16::MAX.into(), 0..=u16::MAX.into());
        let bits = match kind {
            Immediate::Branch => self.branch()?,
            Immediate::Waitcnt if is_call => self.waitcnt()?,
            Immediate::Depctr if is_call => self.depctr()?,
            Immediate::Delay if is_call => self.delay()?,
            Immediate::Hwreg if self.cursor.eat_pair("hwreg", "(") => self.hwreg()?,
            Immediate::Hwreg if self.cursor.eat("{") => self.hwreg_by_fields()?,
            Immediate::Message if self.cursor.eat_pair("sendmsg", "(") => self.message()?,
            Immediate::IndexMode if self.cursor.eat_pair("gpr_idx", "(") => self.index_mode()?,
            Immediate::IndexMode => {
                self.number_in(0..=(1 << INDEXED_OPERANDS.len()) - 1, "the mode")? as u16
            }
            Immediate::Hex if opcode == Opcode::s_version => self.version()?,
            Immediate::Number => return Ok(self.number_in(signed, "the immediate")? as i32),
            Immediate::Hex if info.writes_scc() => {
                self.number_in(unsigned, "the immediate")? as u16
            }
            Immediate::Optional | Immediate::Hwreg | Immediate::Message => {
                self.number_in(unsigned, "the immediate")? as u16
            }
            _ => self.number_in(signed, "the immediate")? as u16,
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

    /// Calls `read` inside each `name(..)` up to the end of the line. One of `separators` may stand between two.
    fn calls(
        &mut self,
        separators: &[&str],
        mut read: impl FnMut(&mut Self, usize, &str) -> Result<()>,
    ) -> Result<()> {
        loop {
            let at = self.cursor.at();
            let Some(name) = self.cursor.name() else { return self.cursor.expected("a name") };
            self.cursor.expect("(")?;
            read(self, at, name)?;
            self.cursor.expect(")")?;
            if self.cursor.is_done() {
                return Ok(());
            }
            _ = separators.iter().any(|separator| self.cursor.eat(separator));
        }
    }

    /// With `_sat` after its name, a count that is too great becomes the greatest.
    fn waitcnt(&mut self) -> Result<u16> {
        let mut wait = Waitcnt::NONE;
        self.calls(&["&", ","], |parser, at, name| {
            let bare = name.strip_suffix("_sat").unwrap_or(name);
            let named = |it: &(Counter, u32)| bare.strip_suffix("cnt") == Some(it.0.name());
            let Some((counter, max)) = parser.target.waitcnt_counters().find(named) else {
                return fault(at, format_args!("`{name}` is not a counter of this instruction"));
            };
            let greatest = if bare == name { max.into() } else { i64::MAX };
            wait[counter] = parser.number_in(0..=greatest, name)?.min(max.into()) as u8;
            Ok(())
        })?;
        Ok(self.target.pack_waitcnt(wait))
    }

    fn depctr(&mut self) -> Result<u16> {
        let (fields, mut seen) = (self.target.named_dependencies(), Vec::new());
        let mut word = fields.clone().fold(0, |word, it| it.bits().insert(word, u32::MAX));
        self.calls(&["&", ","], |parser, at, name| {
            let named = fields.clone().find(|it| name.strip_prefix("depctr_") == Some(it.name()));
            let Some(field) = named else {
                return fault(at, format_args!("`{name}` is not a counter of this instruction"));
            };
            if seen.contains(&field) {
                return fault(at, format_args!("`{name}` is given twice"));
            }
            seen.push(field);
            let count = parser.number_in(0..=field.bits().max().into(), name)?;
            word = field.bits().insert(word, count as u32);
            Ok(())
        })?;
        Ok(word as u16)
    }

    fn delay(&mut self) -> Result<u16> {
        let mut delay = DelayAlu { first: Delay::NoDep, skip: 0, second: Delay::NoDep };
        self.calls(&["|"], |parser, at, name| {
            let dependency = |parser: &mut Self| {
                let (start, word) = (parser.cursor, parser.cursor.word());
                let found = Delay::ALL.into_iter().find(|it| spells(word, "", it.name()));
                found.map_or_else(|| start.expected("a dependency such as `VALU_DEP_1`"), Ok)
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

    /// The rest of `hwreg(REGISTER)` or `hwreg(REGISTER, FIRST_BIT, WIDTH)`.
    fn hwreg(&mut self) -> Result<u16> {
        let mut field = HwregBits { id: self.hwreg_id()?, bits: Bits::new(0, 32) };
        if self.cursor.eat(",") {
            field.bits.low = self.hwreg_first_bit()?;
            self.cursor.expect(",")?;
            field.bits.width = self.hwreg_width()?;
        }
        self.cursor.expect(")").map(|()| field.pack())
    }

    /// The rest of `{id: N, offset: N, size: N}`, any of which may be left out.
    fn hwreg_by_fields(&mut self) -> Result<u16> {
        let (mut field, mut seen) = (HwregBits { id: 0, bits: Bits::new(0, 32) }, [false; 3]);
        while seen == [false; 3] || self.cursor.eat(",") {
            let (at, index) = (self.cursor.at(), self.choice(&["id", "offset", "size"])?);
            if std::mem::replace(&mut seen[index], true) {
                return fault(at, "this field is given twice");
            }
            self.cursor.expect(":")?;
            match index {
                0 => field.id = self.hwreg_id()?,
                1 => field.bits.low = self.hwreg_first_bit()?,
                _ => field.bits.width = self.hwreg_width()?,
            }
        }
        self.cursor.expect("}").map(|()| field.pack())
    }

    /// A number, or a name from which `WAVE_` may be left out.
    fn hwreg_id(&mut self) -> Result<u8> {
        if let Some(id) = self.keyword(Keywords::OlderRegister) {
            return Ok(id as u8);
        } else if self.at_number() {
            let greatest = HwregBits::unpack(u16::MAX).id;
            return Ok(self.number_in(0..=greatest.into(), "a hardware register's id")? as u8);
        }
        let (at, word, target) = (self.cursor.at(), self.cursor.word(), self.target);
        let named = HwRegister::ALL.into_iter().filter(|&register| {
            let name = target.hw_register_spelling(register);
            let names = [name, name.strip_prefix("wave_").unwrap_or(name)];
            names.iter().any(|name| spells(word, "HW_REG_", name))
        });
        match named.filter_map(|it| target.hw_register(it)).next() {
            Some(register) => Ok(register.id),
            None => fault(at, format_args!("{} has no hardware register `{word}`", target.name())),
        }
    }

    fn hwreg_first_bit(&mut self) -> Result<u8> {
        Ok(self.number_in(0..=31, "the first bit")? as u8)
    }

    fn hwreg_width(&mut self) -> Result<u8> {
        Ok(self.number_in(1..=32, "the width")? as u8)
    }

    /// The rest of `sendmsg(MESSAGE, OPERATION, STREAM)`. A message that is named must have just the parts that it
    /// takes; one that is a number may have any that fit.
    fn message(&mut self) -> Result<u16> {
        let (target, is_named) = (self.target, !self.at_number());
        let [ids, operations, streams] = target.message_fields().map(|it| 0..=i64::from(it.max()));
        let id = if is_named {
            let (at, word) = (self.cursor.at(), self.cursor.word());
            let named = Message::ALL.into_iter().find(|it| spells(word, "MSG_", it.name()));
            let lacks = || fault(at, format_args!("{} has no message `{word}`", target.name()));
            named.and_then(|it| target.message(it)).map_or_else(lacks, Ok)?
        } else {
            self.number_in(ids, "a message's id")? as u16
        };
        let message = target.message_with_id(id);
        let list = message.and_then(Message::operations);
        let mut bits = MessageBits { id: id.into(), operation: 0, stream: 0 };
        if self.cursor.eat(",") {
            let start = self.cursor;
            let older = list.filter(|&it| !is_named && it == Keywords::GsOperation);
            let lists = list.into_iter().chain(older.map(|_| Keywords::GsDoneOperation));
            let operation = match lists.into_iter().find_map(|list| self.keyword(list)) {
                Some(code) => code,
                None if self.at_number() => self.number_in(operations, "the operation")? as u16,
                None => return start.expected("an operation of this message"),
            };
            if is_named && list.and_then(|list| target.keyword(list, operation)).is_none() {
                return fault(start.at(), "the message has no such operation");
            }
            bits.operation = operation.into();
            if self.cursor.eat(",") {
                if is_named && !message.is_some_and(|it| it.takes_stream(bits.operation)) {
                    return fault(self.cursor.at(), "the operation takes no stream");
                }
                bits.stream = self.number_in(streams, "the stream")? as u32;
            }
        } else if is_named && list.is_some() {
            return self.cursor.expected("the message's operation");
        }
        self.cursor.expect(")").map(|()| target.pack_message(bits))
    }

    fn index_mode(&mut self) -> Result<u16> {
        let mut bits = 0;
        while !self.cursor.eat(")") {
            if bits != 0 {
                self.cursor.expect(",")?;
            }
            let (at, bit) = (self.cursor.at(), 1 << self.choice(&INDEXED_OPERANDS)?);
            if bits & bit != 0 {
                return fault(at, "this operand is given twice");
            }
            bits |= bit;
        }
        Ok(bits)
    }

    /// An expression, or names and numbers joined by `|`. Parentheses change nothing there.
    fn version(&mut self) -> Result<u16> {
        let range = i16::MIN.into()..=u16::MAX.into();
        let lists = [Keywords::Version, Keywords::VersionBit];
        let mut names = lists.into_iter().flat_map(|list| self.target.keywords(list));
        if !names.any(|(name, _)| self.cursor.rest().contains(name)) {
            return Ok(self.number_in(range, "the version")? as u16);
        }
        let (mut bits, mut depth) = (0, 0usize);
        loop {
            while self.cursor.eat("(") {
                depth += 1;
            }
            bits |= match lists.into_iter().find_map(|list| self.keyword(list)) {
                Some(code) => code,
                None => match (self.cursor.at(), self.simple_expression()?) {
                    (_, Expression::Number(number)) if range.contains(&number) => number as u16,
                    (at, _) => return fault(at, "expected the name of a version, or 16 bits"),
                },
            };
            while depth > 0 && self.cursor.eat(")") {
                depth -= 1;
            }
            if !self.cursor.eat("|") {
                return if depth == 0 { Ok(bits) } else { self.cursor.expected("`)`") };
            }
        }
    }
}
