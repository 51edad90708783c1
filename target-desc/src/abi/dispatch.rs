//! The schemas of `dispatch.toml` and `elf.toml`: what holds under every OS.

use super::{InputRule, Known, When, check_power_of_two};
use crate::processors::Tree;
use crate::{File, Name, Result, Spanned, Table};
use serde::Deserialize;

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Dispatch {
    pub code_alignment: Spanned<u32>,
    pub system_sgprs: Vec<InputRule>,
    pub vgprs: Vec<InputRule>,
    pub least_initial_sgprs: Option<LeastInitialSgprs>,
    pub flat_scratch: FlatScratch,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct LeastInitialSgprs {
    pub count: u32,
    pub wave_size: u32,
    #[serde(default)]
    pub when: When,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct FlatScratch {
    pub address_bits: Spanned<u8>,
    pub offset_shift: u8,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct SharedElf {
    pub relocations: Table<u32>,
    #[serde(default)]
    pub settings: Vec<Setting>,
    /// The first bit of `e_flags` that holds the version of a generic processor.
    pub generic_version_bit: u8,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Setting {
    pub feature: Name,
    pub supported: Name,
    pub bit: u8,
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
