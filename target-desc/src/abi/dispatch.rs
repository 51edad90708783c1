//! The schemas of `dispatch.toml` and `elf.toml`: what holds under every OS.

use super::{InputRule, Known, When, check_power_of_two};
use crate::processors::Tree;
use crate::{File, Name, Result, Spanned, Table};
use serde::Deserialize;

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Dispatch {
    /// The alignment of an entry point, in bytes.
    pub code_alignment: Spanned<u32>,
    /// What a kernel finds after the user SGPRs, in order.
    pub system_sgprs: Vec<InputRule>,
    /// What a kernel finds in VGPRs.
    pub vgprs: Vec<InputRule>,
    /// An erratum: a wave that starts with fewer SGPRs set up gets wrong ones.
    pub least_initial_sgprs: Option<LeastInitialSgprs>,
    /// How FLAT_SCRATCH is set up.
    pub flat_scratch: FlatScratch,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct LeastInitialSgprs {
    /// The least number of user and system SGPRs.
    pub count: u32,
    /// The wave size at which this holds.
    pub wave_size: u32,
    /// Where the row holds. Without it, the row holds everywhere.
    #[serde(default)]
    pub when: When,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct FlatScratch {
    /// Where it is an address: the bits of the scratch descriptor that hold that.
    pub address_bits: Spanned<u8>,
    /// Where it is a size and an offset: how far right the offset in bytes is shifted.
    pub offset_shift: u8,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct SharedElf {
    /// The number of each type of relocation.
    pub relocations: Table<u32>,
    /// The features that `e_flags` and a target id state, in the order of the id.
    #[serde(default)]
    pub settings: Vec<Setting>,
    /// The first bit of `e_flags` that holds the version of a generic processor.
    pub generic_version_bit: u8,
    /// The note that holds the target id, where assembly asks for one with `.amd_amdgpu_isa`.
    pub target_note: super::Note,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Setting {
    /// The feature that may be on, off or either.
    pub feature: Name,
    /// The feature of a processor that has the setting at all.
    pub supported: Name,
    /// The first of its two bits of `e_flags`, under an OS that has `exact_settings`.
    pub bit: u8,
    /// The bit of `e_flags` that says that it may be on, under any other OS.
    pub flag: u8,
}

impl Dispatch {
    pub(super) fn check(&self, file: &File, known: &Known) -> Result<()> {
        check_power_of_two(file, &self.code_alignment)?;
        self.system_sgprs.iter().try_for_each(|rule| rule.check(file, known, &[], false))?;
        self.vgprs.iter().try_for_each(|rule| rule.check(file, known, &[], true))?;
        let address_bits = &self.flat_scratch.address_bits;
        if !(33..=64).contains(address_bits.get_ref()) {
            return Err(file.error(address_bits, "an address ends in its second word"));
        }
        self.least_initial_sgprs.iter().try_for_each(|least| least.when.check(file, known, &[]))
    }
}

impl SharedElf {
    pub(super) fn load(file: &File, tree: &Tree) -> Result<Self> {
        let elf: Self = file.parse()?;
        for (name, _) in elf.relocations.iter() {
            file.identifier(name)?;
        }
        for setting in &elf.settings {
            tree.feature(file, &setting.feature)?;
            tree.feature(file, &setting.supported)?;
        }
        Ok(elf)
    }
}
