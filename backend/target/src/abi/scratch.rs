//! How a kernel or a shader finds private memory when it is not handed a buffer descriptor.

use super::{Abi, Input, PlacedInput, Role, SCRATCH_DESCRIPTOR, Source, When};
use crate::Reg;

/// Where the first two words of the descriptor, which hold its address, come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScratchBase {
    Input(Input),
    Memory { pointer: Input, offset: u32 },
    /// The global information table has all four words, as for waves of 64 lanes.
    Table { offset: u32 },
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

#[derive(Debug)]
pub struct ScratchDescriptor {
    pub address_bits: u8,
    pub(super) size: u32,
    /// The bit of the fourth word that is set for waves of 64 lanes.
    pub stride_64_bit: u8,
    /// Where FLAT_SCRATCH holds an offset, it is shifted right by this.
    pub flat_offset_shift: u8,
    pub(super) formats: &'static [(u32, When)],
}

impl Abi {
    pub fn scratch_base(&self, role: &Role) -> Option<&'static ScratchRule> {
        self.os.scratch_bases.iter().find(|rule| self.applies_to(&rule.when, role))
    }

    /// The third and fourth words of the descriptor, for the target's wave size.
    pub fn scratch_words(&self) -> [u32; 2] {
        let ScratchDescriptor { size, stride_64_bit, formats, .. } = SCRATCH_DESCRIPTOR;
        let format = formats.iter().find(|format| self.applies(&format.1));
        let format = format.expect("the last format has no condition").0;
        [size, format & !(u32::from(self.target.wave_size() == 32) << stride_64_bit)]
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
