//! How a kernel or a shader finds private memory when it is not handed a buffer descriptor.

use super::{Abi, Input, PlacedInput, Role, Source, When};
use crate::Reg;

/// Where the first two words of the descriptor, which hold its address, come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScratchBase {
    Input(Input),
    Memory {
        pointer: Input,
        offset: u32,
    },
    /// The global information table has all four words, which may be for waves of another size.
    Table {
        offset: u32,
        wave_size: Option<u32>,
    },
    /// The loader defines a symbol for each.
    Symbols([&'static str; 2]),
}

#[derive(Clone, Copy, Debug)]
pub struct ScratchRule {
    pub base: ScratchBase,
    pub(super) when: When,
    pub source: Source,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct TablePointerRule {
    pub low: Reg,
    pub high: &'static str,
    pub when: When,
    pub source: Source,
}

/// What the FLAT_SCRATCH register holds.
#[derive(Clone, Copy, Debug)]
pub struct FlatScratch {
    /// Where it is an address: the bits of the scratch descriptor that hold the same.
    pub address_bits: u8,
    /// Where it is a size and an offset: how far the offset is shifted right.
    pub offset_shift: u8,
}

impl ScratchBase {
    /// Whether some loader defines a symbol of this name as a word of the descriptor.
    pub fn is_symbol(name: &str) -> bool {
        let mut rules = super::Os::all().iter().flat_map(|os| os.scratch_bases);
        rules.any(|rule| matches!(rule.base, Self::Symbols(names) if names.contains(&name)))
    }
}

impl Abi {
    pub fn scratch_base(&self, role: &Role) -> Option<&'static ScratchRule> {
        self.os.scratch_bases.iter().find(|rule| self.applies_to(&rule.when, role))
    }

    fn table_pointer_rule(&self, role: &Role) -> Option<&'static TablePointerRule> {
        self.os.table_pointers.iter().find(|rule| self.applies_to(&rule.when, role))
    }

    /// The low half of the address of the global information table. It may also be an argument.
    pub fn table_pointer(&self, role: &Role) -> Option<PlacedInput> {
        let rule = self.table_pointer_rule(role)?;
        Some(PlacedInput::whole(Input::GlobalTableLow, rule.low, rule.source))
    }

    /// The attribute that gives the high half. Without it, that is the program counter's.
    pub fn table_pointer_attribute(&self, role: &Role) -> Option<&'static str> {
        Some(self.table_pointer_rule(role)?.high)
    }
}
