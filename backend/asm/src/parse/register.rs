//! Registers: `v1`, `s[4:7]`, `vcc_lo`, `ttmp[0:1]`, `[s0, s1]` and `v2.h`.

use wavec_target::{Feature, Operand, Reg};

use super::{Parser, Result, fault};

/// The most registers in an operand.
const MAX_DWORDS: i64 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Register {
    pub reg: Reg,
    pub dwords: u8,
    /// With `.l` or `.h`: whether it is the high half.
    pub high: Option<bool>,
}

impl Register {
    pub fn operand(self) -> Operand {
        Operand::reg(self.reg, self.dwords)
    }
}

/// The first register of the numbered file with that prefix, and how many any processor has.
fn file(prefix: &str) -> Option<(Reg, u16)> {
    match prefix {
        "v" => Some((Reg::vgpr(0), Reg::FIRST_VGPR)),
        "a" | "acc" => Some((Reg::agpr(0), Reg::FIRST_AGPR - Reg::FIRST_VGPR)),
        "s" => Some((Reg::sgpr(0), Reg::SGPR_END)),
        _ => specials()
            .find(|it| it.dwords > 2 && it.name == prefix)
            .map(|it| (it.first, it.dwords.into())),
    }
}

fn specials() -> impl Iterator<Item = wavec_target::SpecialRegister> {
    (Reg::SGPR_END..Reg::FIRST_VGPR).filter_map(|it| Reg(it).special().filter(|s| s.first.0 == it))
}

/// A special register or a half of one. A source may go without its `src_`.
fn named(name: &str) -> Option<Register> {
    specials().filter(|it| it.dwords <= 2).find_map(|special| {
        let short = special.name.strip_prefix("src_").and_then(|it| name.strip_prefix(it));
        let (reg, dwords) = match name.strip_prefix(special.name).or(short)? {
            "" => (special.first, special.dwords),
            "_lo" if special.dwords == 2 => (special.first, 1),
            "_hi" if special.dwords == 2 => (special.first.offset(1), 1),
            _ => return None,
        };
        Some(Register { reg, dwords, high: None })
    })
}

fn without_half(name: &str) -> (&str, Option<bool>) {
    match name.rsplit_once('.') {
        Some((whole, "l")) => (whole, Some(false)),
        Some((whole, "h")) => (whole, Some(true)),
        _ => (name, None),
    }
}

/// Whether an operand that is this word is a register on any processor.
pub(crate) fn names_register(word: &str) -> bool {
    let name = without_half(word).0;
    let prefix = name.trim_end_matches(|last: char| last.is_ascii_digit());
    prefix != name && file(prefix).is_some() || named(name).is_some()
}

impl Parser<'_, '_> {
    /// Whether a register comes next, be it one that the processor has or not.
    pub fn at_register(&self) -> bool {
        let mut ahead = self.cursor;
        ahead.eat("[");
        let Some(name) = ahead.name() else { return false };
        match ahead.peek() {
            // Only a symbol has an address to take a part of.
            Some(b'@') => false,
            Some(b'[') if file(without_half(name).0).is_some() => true,
            _ => names_register(name),
        }
    }

    pub fn register(&mut self) -> Result<Register> {
        if !self.cursor.eat("[") {
            return self.plain_register();
        }
        let mut tuple = self.list_element()?;
        while self.cursor.eat(",") {
            let (at, next) = (self.cursor.at(), self.list_element()?);
            let dwords = tuple.dwords + next.dwords;
            if next.reg != tuple.reg.offset(tuple.dwords.into()) || i64::from(dwords) > MAX_DWORDS {
                return fault(at, "the registers of a list must follow each other");
            }
            tuple.dwords = dwords;
        }
        self.cursor.expect("]").map(|()| tuple)
    }

    fn list_element(&mut self) -> Result<Register> {
        let at = self.cursor.at();
        match self.plain_register()? {
            register @ Register { dwords: 1, high: None, .. } => Ok(register),
            _ => fault(at, "a list holds single whole registers"),
        }
    }

    /// A register that is not a list in brackets.
    pub fn plain_register(&mut self) -> Result<Register> {
        let start = self.cursor;
        let (name, mut high) = without_half(self.cursor.word());
        let prefix = name.trim_end_matches(|last: char| last.is_ascii_digit());
        let lacks = |parser: &Self| {
            let text = start.rest()[..parser.cursor.at() - start.at()].trim_end();
            fault(
                start.at(),
                format_args!("{} does not have the register `{text}`", parser.target.name()),
            )
        };
        let (reg, dwords) = if let Some((base, count)) = file(prefix) {
            let (first, last) = match name[prefix.len()..].parse() {
                Ok(index) => (index, index),
                Err(_) if prefix != name => return lacks(self),
                Err(_) => self.register_range(&mut high)?,
            };
            if first < 0 || last >= count.into() {
                return lacks(self);
            }
            if !(0..MAX_DWORDS).contains(&last.saturating_sub(first)) {
                return fault(
                    start.at(),
                    format_args!("a range has from 1 to {MAX_DWORDS} registers"),
                );
            }
            (base.offset(first as u16), (last - first + 1) as u8)
        } else {
            let Some(special) = named(name) else { return start.expected("a register") };
            let is_xnack_mask = [Reg::XNACK_MASK, Reg::XNACK_MASK_HI].contains(&special.reg);
            if is_xnack_mask && !self.target.has(Feature::SupportsXnack) {
                return lacks(self);
            }
            (special.reg, special.dwords)
        };
        if ![reg, reg.offset(u16::from(dwords) - 1)].iter().all(|&it| self.target.has_register(it))
        {
            return lacks(self);
        }
        if high.is_some() && (dwords != 1 || !reg.is_vgpr()) {
            return fault(start.at(), "only a single VGPR has halves");
        }
        Ok(Register { reg, dwords, high })
    }

    fn register_range(&mut self, high: &mut Option<bool>) -> Result<(i64, i64)> {
        self.cursor.expect("[")?;
        let first = self.number()?;
        let last = if self.cursor.eat(":") { self.number()? } else { first };
        self.cursor.expect("]")?;
        if let ("", half @ Some(_)) = without_half(self.cursor.peek_word()) {
            self.cursor.word();
            *high = half;
        }
        Ok((first, last))
    }
}
