//! The directives that make data: numbers, strings, fills and alignment.

use std::fmt::Write;

use wavec_object::SectionKind;

use super::Assembler;
use super::branches::nop;
use super::fixups::{Field, Fixup, check_fit};
use super::listing::{Quoted, Shown};
use super::sections::{MAX_BYTES, WORD_BYTES};
use crate::parse::expression::Expression;
use crate::parse::{Cursor, Result, fault};

const MAX_ALIGN_LOG2: i64 = 24;

/// The directive that a listing has for numbers of this size.
fn directive_for(size: usize) -> &'static str {
    [".byte", ".short", ".long", ".quad"][size.ilog2() as usize]
}

/// Calls `item` for each of a list that commas part, which may be empty.
pub(super) fn each(
    cursor: &mut Cursor,
    mut item: impl FnMut(&mut Cursor) -> Result<()>,
) -> Result<()> {
    let mut has_more = !cursor.is_done();
    while has_more {
        item(cursor)?;
        has_more = cursor.eat(",");
    }
    Ok(())
}

impl Assembler {
    fn emit_number(&mut self, at: usize, value: i64, size: usize) -> Result<()> {
        check_fit(value, size).or_else(|cause| fault(at, cause))?;
        self.emit(at, &value.to_le_bytes()[..size])?;
        self.listing.line(format_args!("{}\t{value}", directive_for(size)));
        Ok(())
    }

    pub(super) fn integers(&mut self, cursor: &mut Cursor, size: usize) -> Result<()> {
        each(cursor, |cursor| {
            let (at, place) = (cursor.at(), self.here());
            let expression = match self.expression(cursor)? {
                Expression::Number(value) => return self.emit_number(at, value, size),
                _ if self.section().kind == SectionKind::Zero => return self.only_zeros(at),
                expression => expression,
            };
            self.emit_repeated(at, &[0], size as u64)?;
            self.listing.line(format_args!(
                "{}\t{}",
                directive_for(size),
                Shown(&self.symbols, &expression)
            ));
            self.fixups.push(Fixup {
                field: Field::Data(size),
                place,
                expression,
                position: self.source.position(at),
            });
            Ok(())
        })
    }

    pub(super) fn floats(&mut self, cursor: &mut Cursor, size: usize) -> Result<()> {
        each(cursor, |cursor| {
            let (start, rest) = (*cursor, cursor.rest());
            let text = cursor.advance(rest.find(',').unwrap_or(rest.len())).trim_end();
            let bits = match size == size_of::<f32>() {
                true => text.parse().map(|value: f32| value.to_bits().into()),
                false => text.parse().map(|value: f64| value.to_bits() as i64),
            };
            let mut bits: i64 = bits.or_else(|_| start.expected("a decimal number"))?;
            // LLVM's has every bit of the fraction set.
            if text.trim_start_matches(['+', '-']).eq_ignore_ascii_case("nan") {
                bits |= i64::MAX >> (8 * (size_of::<i64>() - size));
            }
            self.emit_number(start.at(), bits, size)
        })
    }

    pub(super) fn strings(&mut self, cursor: &mut Cursor, ends_with_zero: bool) -> Result<()> {
        each(cursor, |cursor| {
            let (at, mut bytes) = (cursor.at(), cursor.quoted(b'"')?);
            while cursor.peek() == Some(b'"') && !ends_with_zero {
                bytes.extend(cursor.quoted(b'"')?);
            }
            let directive = if ends_with_zero { ".asciz" } else { ".ascii" };
            self.emit(at, &bytes)?;
            self.emit_repeated(at, &[0], ends_with_zero.into())?;
            self.listing.line(format_args!("{directive}\t{}", Quoted(&bytes)));
            Ok(())
        })
    }

    /// Numbers of seven bits a byte. Their size depends on their value, so that must be known.
    pub(super) fn leb128(&mut self, cursor: &mut Cursor, is_signed: bool) -> Result<()> {
        each(cursor, |cursor| {
            let (at, value) = (cursor.at(), self.number(cursor)?);
            let (mut rest, mut bytes) =
                (if is_signed { i128::from(value) } else { (value as u64).into() }, Vec::new());
            while !(if is_signed { -0x40..0x40 } else { 0..0x80 }).contains(&rest) {
                bytes.push(rest as u8 | 0x80);
                rest >>= 7;
            }
            bytes.push(rest as u8 & 0x7f);
            self.emit(at, &bytes)?;
            self.listing
                .line(format_args!("{}\t{value}", if is_signed { ".sleb128" } else { ".uleb128" }));
            Ok(())
        })
    }

    pub(super) fn size(&mut self, cursor: &mut Cursor) -> Result<u64> {
        Ok(self.number_in(cursor, 0..=MAX_BYTES as i64, "a size")? as u64)
    }

    /// The next of several arguments, any of which may be left out.
    fn optional(&mut self, cursor: &mut Cursor) -> Result<Option<i64>> {
        let is_there = cursor.eat(",") && cursor.peek() != Some(b',');
        is_there.then(|| self.number(cursor)).transpose()
    }

    fn pad(&mut self, at: usize, count: u64, cursor: &mut Cursor) -> Result<()> {
        let byte = self.optional(cursor)?.unwrap_or(0) as u8;
        self.emit_repeated(at, &[byte], count)?;
        match byte {
            0 => self.listing.line(format_args!(".zero\t{count}")),
            _ => self.listing.line(format_args!(".zero\t{count},{byte}")),
        }
        Ok(())
    }

    pub(super) fn space(&mut self, cursor: &mut Cursor) -> Result<()> {
        let (at, count) = (cursor.at(), self.size(cursor)?);
        self.pad(at, count, cursor)
    }

    /// `.org`, or an assignment to `.`.
    pub(super) fn move_to(&mut self, cursor: &mut Cursor) -> Result<()> {
        let (at, expression, here) = (cursor.at(), self.expression(cursor)?, self.here());
        let value = self
            .symbols
            .evaluate(&expression)
            .ok()
            .filter(|it| it.minus.is_none() && it.part.is_none());
        let offset = value.and_then(|value| {
            let start = value
                .plus
                .map_or(Some(super::Place { offset: 0, ..here }), |id| self.symbols.place(id));
            start.filter(|it| it.section == here.section)?.offset.checked_add_signed(value.addend)
        });
        match offset.and_then(|offset| offset.checked_sub(here.offset)) {
            Some(count) => self.pad(at, count, cursor),
            None => fault(at, "expected a known place of this section, here or further on"),
        }
    }

    pub(super) fn fill(&mut self, cursor: &mut Cursor) -> Result<()> {
        let (at, count) = (cursor.at(), self.size(cursor)?);
        let size =
            if cursor.eat(",") { self.number_in(cursor, 0..=8, "the size of an item")? } else { 1 };
        // As in every assembler of this family, only the low four bytes count.
        let value = u64::from(self.optional(cursor)?.unwrap_or(0) as u32);
        self.emit_repeated(at, &value.to_le_bytes()[..size as usize], count)?;
        self.listing.line(format_args!(".fill\t{count}, {size}, {value:#x}"));
        Ok(())
    }

    /// A power of two, in bytes.
    pub(super) fn alignment(&mut self, cursor: &mut Cursor, is_log2: bool) -> Result<u64> {
        let at = cursor.at();
        let bytes = match is_log2 {
            true => {
                1 << self.number_in(cursor, 0..=MAX_ALIGN_LOG2, "the logarithm of an alignment")?
            }
            false => self.number_in(cursor, 0..=1 << MAX_ALIGN_LOG2, "an alignment")?.max(1) as u64,
        };
        if bytes.is_power_of_two() {
            Ok(bytes)
        } else {
            fault(at, "an alignment must be a power of two")
        }
    }

    /// Pads with items of `size` bytes. Code that is given no item gets instructions that do nothing.
    pub(super) fn align(&mut self, cursor: &mut Cursor, is_log2: bool, size: usize) -> Result<()> {
        let (at, align) = (cursor.at(), self.alignment(cursor, is_log2)?);
        let (item, most) =
            (self.optional(cursor)?, self.optional(cursor)?.filter(|&most| most > 0));
        let gap = self.section().size.next_multiple_of(align) - self.section().size;
        let gap = if most.is_some_and(|most| gap > most as u64) { 0 } else { gap };
        if item.is_none() && self.section().kind == SectionKind::Code {
            self.emit_repeated(at, &[0], gap % WORD_BYTES)?;
            self.emit_repeated(at, &nop(&self.abi.target), gap / WORD_BYTES)?;
        } else if gap.is_multiple_of(size as u64) {
            self.emit_repeated(at, &item.unwrap_or(0).to_le_bytes()[..size], gap / size as u64)?;
        } else {
            return fault(at, format_args!("items of {size} bytes cannot fill a gap of {gap}"));
        }
        self.raise_alignment(at, align)?;

        let mut text =
            format!(".p2align{}{}", ["\t", "w ", "l "][size.ilog2() as usize], align.ilog2());
        if item.is_some() || most.is_some() {
            let mask = u64::MAX >> (u64::BITS as usize - 8 * size);
            text += &item.map_or(", ".into(), |item| format!(", {:#x}", item as u64 & mask));
            most.into_iter().for_each(|most| _ = write!(text, ", {most}"));
        }
        self.listing.line(format_args!("{text}"));
        Ok(())
    }
}
