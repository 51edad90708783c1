//! Fills in what depended on later lines, or leaves it to a relocation.

use wavec_object::Relocation;
use wavec_target::abi::RelocationKind::{self, *};
use wavec_target::abi::ScratchBase;

use super::branches::Branch;
use super::evaluate::{Stop, Value};
use super::source::Position;
use super::symbols::Place;
use super::{Assembler, Output};
use crate::parse::expression::{Binary, Expression, SymbolId};

pub(super) const LITERAL_BYTES: usize = 4;

pub(super) enum Field {
    /// A number of this many bytes.
    Data(usize),
    Literal,
    Branch(Box<Branch>),
}

pub(super) struct Fixup {
    pub field: Field,
    pub place: Place,
    pub expression: Expression,
    pub position: Position,
}

/// A field takes a number with a sign or without.
pub(super) fn check_fit(value: i64, size: usize) -> Result<(), String> {
    let bits = 8 * size as u32;
    match (-(1i128 << (bits - 1))..1 << bits).contains(&value.into()) {
        true => Ok(()),
        false => Err(format!("{value} does not fit in {bits} bits")),
    }
}

/// LLVM's rule: a literal holds a symbol's distance from the literal, unless the expression subtracts.
pub(super) fn is_relative(expression: &Expression) -> bool {
    match expression {
        Expression::Symbol(_, part) => !part.as_ref().is_some_and(|part| part.starts_with("abs")),
        Expression::Unary(_, inner) => is_relative(inner),
        Expression::Binary(operator, sides) => {
            *operator != Binary::Subtract && sides.iter().any(is_relative)
        }
        Expression::Number(_) | Expression::Call(..) => false,
    }
}

impl Assembler {
    pub(super) fn apply_fixups(&mut self) {
        self.symbols.is_complete = true;
        for fixup in std::mem::take(&mut self.fixups) {
            let applied = match (self.symbols.evaluate(&fixup.expression), &fixup.field) {
                (Err(Stop::Fails(cause)), _) => Err(cause),
                (Err(Stop::Waits(id)), _) => Err(self.symbols[id].undefined()),
                (Ok(value), Field::Data(size)) => self.apply_number(&fixup, value, *size, false),
                (Ok(value), Field::Literal) => {
                    self.apply_number(&fixup, value, LITERAL_BYTES, is_relative(&fixup.expression))
                }
                (Ok(value), Field::Branch(branch)) => self.apply_branch(&fixup, value, branch),
            };
            if let Err(cause) = applied {
                self.error(fixup.position, cause);
            }
        }
    }

    pub(super) fn overwrite(&mut self, Place { section, offset }: Place, bytes: &[u8]) {
        self.sections[section].bytes[offset as usize..][..bytes.len()].copy_from_slice(bytes);
    }

    /// The symbol's offset, if it is in `section` and no linker can put another in its stead.
    pub(super) fn settled_offset(&self, id: SymbolId, section: usize) -> Option<u64> {
        let is_settled = self.symbols[id].is_local() || self.output == Output::Loadable;
        self.symbols
            .place(id)
            .filter(|place| is_settled && place.section == section)
            .map(|place| place.offset)
    }

    fn apply_number(
        &mut self,
        fixup: &Fixup,
        value: Value,
        size: usize,
        mut is_relative: bool,
    ) -> Result<(), String> {
        let (here, mut number) = (fixup.place, value.addend);
        if let Some(minus) = value.minus {
            let from = self.symbols.place(minus).filter(|it| it.section == here.section);
            let Some(from) = from.filter(|_| value.plus.is_some() && value.part.is_none()) else {
                return Err(match self.symbols[minus].is_defined() {
                    true => format!("`{}` cannot be subtracted here", self.symbols[minus].name),
                    false => self.symbols[minus].undefined(),
                });
            };
            (number, is_relative) =
                (number.wrapping_add(here.offset.wrapping_sub(from.offset) as i64), true);
        }
        if let Some(symbol) = value.plus {
            let is_wide = size == size_of::<u64>();
            let plain =
                [[Abs32, Abs64], [Rel32, Rel64]][usize::from(is_relative)][usize::from(is_wide)];
            let is_word = ScratchBase::is_symbol(&self.symbols[symbol].name);
            let kind = value.part.unwrap_or(if is_word { Abs32Lo } else { plain });
            let is_distance = matches!(kind, Rel32 | Rel64) && value.part.is_none()
                || matches!(kind, Rel32Lo | Rel32Hi | Rel64) && self.is_fragment;
            match self.settled_offset(symbol, here.section).filter(|_| is_distance) {
                Some(offset) => {
                    number = number.wrapping_add(offset.wrapping_sub(here.offset) as i64)
                }
                None if size < LITERAL_BYTES || is_wide != matches!(kind, Abs64 | Rel64) => {
                    self.check_relocatable(symbol)?;
                    return Err(format!(
                        "this address of `{}` does not go in {} bits",
                        self.symbols[symbol].name,
                        8 * size
                    ));
                }
                None => return self.relocate(fixup, kind, symbol, number),
            }
            number >>= if kind == Rel32Hi { u32::BITS } else { 0 };
        }
        check_fit(number, size)?;
        self.overwrite(here, &number.to_le_bytes()[..size]);
        Ok(())
    }

    fn check_relocatable(&self, id: SymbolId) -> Result<(), String> {
        let entry = &self.symbols[id];
        let is_own = entry.is_temporary || entry.binding == Some(wavec_object::Binding::Local);
        if !entry.is_defined() && (is_own || self.is_fragment) {
            Err(entry.undefined())
        } else if self.is_fragment {
            Err(format!(
                "inline assembly cannot hold the address of `{}`, only its distance",
                entry.name
            ))
        } else {
            Ok(())
        }
    }

    pub(super) fn relocate(
        &mut self,
        Fixup { place, position, .. }: &Fixup,
        kind: RelocationKind,
        symbol: SymbolId,
        addend: i64,
    ) -> Result<(), String> {
        self.check_relocatable(symbol)?;
        let relocation =
            Relocation { offset: place.offset, kind, symbol: symbol.0 as usize, addend };
        self.relocations.push((place.section, relocation, *position));
        Ok(())
    }
}
