//! Buffer instructions, and the formats of typed ones.

use wavec_target::{Accepts, Flags, Inst, Keywords, OperandType};

use super::{Parser, Result, fault};
use crate::memory_spelling::{
    ADDRESS_FLAGS, DEFAULT_FORMAT, SPLIT_FORMAT, WHOLE_FORMAT, format_name,
};

const HALVES: [Keywords; 2] = [Keywords::DataFormat, Keywords::NumberFormat];

impl Parser<'_, '_> {
    pub(super) fn buffer(&mut self, inst: &mut Inst) -> Result<()> {
        let info = inst.opcode.info();
        if info.src_count() == 0 {
            return self.memory_modifiers(inst, &[], |_, _, _| Ok(false));
        }
        let operands = self.leading_vectors()?;
        let end = self.cursor.at();
        inst.srcs[1] = self.scalar_register(info.srcs[1])?;
        let mut format = if info.typed() { self.early_format()? } else { None };
        inst.srcs[3] = self.plain_source(OperandType::B32, Accepts::Scalar)?;
        let flags = [ADDRESS_FLAGS, &[("lds", Flags::LDS), ("tfe", Flags::TFE)]];
        self.memory_modifiers(inst, &flags, |parser, inst, name| {
            match name {
                "offset" => parser.offset_modifier(inst)?,
                "format" if info.typed() && format.is_some() => {
                    return fault(parser.cursor.at(), "the format is given twice");
                }
                "format" if info.typed() => format = Some(parser.format()?),
                _ => return Ok(false),
            }
            Ok(true)
        })?;
        if info.typed() {
            inst.mods.offset1 = format.unwrap_or_else(|| self.default_format());
        }

        let has = |flag| u8::from(inst.mods.has(flag));
        let address = (has(Flags::IDXEN) + has(Flags::OFFEN)).max(2 * has(Flags::ADDR64));
        let result = self.width(info.defs[0]) + has(Flags::TFE);
        let mut operands = operands.into_iter();
        let mut next = || operands.next().map_or_else(|| fault(end, "too few operands"), Ok);
        if info.srcs[2] != OperandType::None {
            inst.srcs[2] = self.vector_register(next()?, self.width(info.srcs[2]))?;
        } else if !info.store() && !inst.mods.has(Flags::LDS) {
            inst.defs[0] = self.vector_register(next()?, result)?;
        }
        if info.srcs[0] != OperandType::None {
            let placed = next()?;
            if address == 0 && !placed.operand.is_none() && !inst.mods.has(Flags::LDS) {
                return fault(placed.at, "a vector address needs `offen` or `idxen`");
            }
            inst.srcs[0] = self.vector_register(placed, address)?;
        }
        self.result_in_data(inst);
        next().map_or(Ok(()), |spare| fault(spare.at, "too many operands"))
    }

    fn default_format(&self) -> u8 {
        self.target.buffer_format_code(DEFAULT_FORMAT).unwrap_or_default()
    }

    /// The older spelling, before the scalar offset: `dfmt:N` and `nfmt:N` where a format has halves, or `format:N`.
    fn early_format(&mut self) -> Result<Option<u8>> {
        let before = self.cursor;
        self.cursor.eat(",");
        let Some((data, number)) = self.target.split_format(self.default_format()) else {
            if self.cursor.eat_pair("format", ":") {
                return self.numeric_format().map(Some);
            }
            self.cursor = before;
            return Ok(None);
        };
        let (mut halves, mut after) = ([None; 2], before);
        let largest = self.target.split_format(self.target.largest_format_code() as u8);
        let largest: [u8; 2] = largest.unwrap_or_default().into();
        let names = ["dfmt", "nfmt"];
        while let Some(half) =
            (0..2).find(|&half| halves[half].is_none() && self.cursor.eat_pair(names[half], ":"))
        {
            halves[half] = Some(self.number_in(0..=largest[half].into(), names[half])? as u32);
            after = self.cursor;
            self.cursor.eat(",");
        }
        self.cursor = after;
        let [data, number] = [halves[0].unwrap_or(data.into()), halves[1].unwrap_or(number.into())];
        Ok(self.target.split_format_code(data, number).filter(|_| halves != [None; 2]))
    }

    fn numeric_format(&mut self) -> Result<u8> {
        Ok(self.number_in(0..=self.target.largest_format_code().into(), "the format")? as u8)
    }

    /// What follows `format`: a number, the name of a whole format, or the names of one or both halves.
    fn format(&mut self) -> Result<u8> {
        self.cursor.expect(":")?;
        if !self.cursor.eat("[") {
            return self.numeric_format();
        }
        let (at, word) = (self.cursor.at(), self.cursor.peek_word());
        let is_split = self.target.split_format(0).is_some();
        let code = match word.strip_prefix(WHOLE_FORMAT) {
            Some(name) => {
                self.whole_format(name).filter(|_| !is_split).inspect(|_| _ = self.cursor.word())
            }
            None if is_split => {
                let (data, number) =
                    self.target.split_format(self.default_format()).unwrap_or_default();
                let halves = self.format_halves()?;
                let code = |half: usize, default: u8| {
                    let code =
                        halves[half].and_then(|it| self.target.keyword_code(HALVES[half], it));
                    code.unwrap_or(default.into()).into()
                };
                self.target.split_format_code(code(0, data), code(1, number))
            }
            None => {
                let halves = self.format_halves()?;
                let [data, number] =
                    [0, 1].map(|half| halves[half]?.strip_prefix(SPLIT_FORMAT[half]));
                let default = format_name(&self.target, self.default_format()).unwrap_or_default();
                let usual = default.split_once('_').unwrap_or_default();
                let (data, number) = (data.unwrap_or(usual.0), number.unwrap_or(usual.1));
                // The invalid format has no kind in its name.
                let kindless = self.whole_format(data).filter(|_| number == usual.1);
                self.whole_format(&format!("{data}_{number}")).or(kindless)
            }
        };
        match code {
            Some(code) => self.cursor.expect("]").map(|()| code),
            None => fault(at, format_args!("{} does not have this format", self.target.name())),
        }
    }

    fn whole_format(&self, name: &str) -> Option<u8> {
        (0..=self.target.largest_format_code() as u8)
            .find(|&code| format_name(&self.target, code).is_some_and(|it| it == name))
    }

    /// The names of a data format and a number format, in either order.
    fn format_halves(&mut self) -> Result<[Option<&'static str>; 2]> {
        let mut halves = [None; 2];
        while halves == [None; 2] || halves.contains(&None) && self.cursor.eat(",") {
            let (start, word) = (self.cursor, self.cursor.word());
            let named = |half: usize| {
                self.target.keywords(HALVES[half]).find(|it| it.0 == word).map(|it| (half, it.0))
            };
            match named(0).or(named(1)) {
                Some((half, name)) if halves[half].is_none() => halves[half] = Some(name),
                Some(_) => return fault(start.at(), "that half of the format is given twice"),
                None => return start.expected("the name of a format"),
            }
        }
        Ok(halves)
    }
}
