//! The words that assembly has for numbers and flags.

use crate::processor::GENERATIONS;
use crate::{Flags, Opcode, Target, Unit};

wavec_codegen_macros::keywords!();

/// What a memory instruction does, as far as its hints go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Access {
    Load,
    Store,
    Atomic,
}

/// A word that `th:` takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TemporalHint {
    pub name: &'static str,
    pub code: u8,
    access: Access,
    scopes: [u8; 2],
}

impl TemporalHint {
    pub const ALL: &[TemporalHint] = TEMPORAL_HINTS;

    /// Whether it is a word for this kind of instruction: a load, a store or an atomic.
    pub fn is_for(&self, opcode: Opcode) -> bool {
        let info = opcode.info();
        match self.access {
            Access::Atomic => info.atomic(),
            Access::Store => info.store() && !info.atomic(),
            Access::Load => !info.store(),
        }
    }

    /// Whether its code has this meaning under the scope that has the code `scope`.
    pub fn holds_under(&self, scope: u8) -> bool {
        (self.scopes[0]..=self.scopes[1]).contains(&scope)
    }
}

impl Target {
    /// The words of a list that this processor has, each with its number.
    pub fn keywords(&self, list: Keywords) -> impl Iterator<Item = (&'static str, u16)> + use<> {
        let generation = self.generation();
        let rows = words(list).iter();
        rows.filter_map(move |(word, codes)| Some((*word, codes[generation].try_into().ok()?)))
    }

    /// The word that is printed for `code`.
    pub fn keyword(&self, list: Keywords, code: u16) -> Option<&'static str> {
        self.keywords(list).find(|it| it.1 == code).map(|it| it.0)
    }

    pub fn keyword_code(&self, list: Keywords, word: &str) -> Option<u16> {
        self.keywords(list).find(|it| it.0 == word).map(|it| it.1)
    }

    /// How an instruction spells one of [`Flags::CACHE_BITS`].
    #[inline]
    pub fn cache_flag_name(&self, opcode: Opcode, flag: Flags) -> &'static str {
        let is_scalar = opcode.info().unit == Unit::Smem;
        // No generation has that index, so it gives the flag's key.
        cache_flag_spelling(flag, if is_scalar { GENERATIONS } else { self.generation() })
    }
}
