//! The schema of `program.toml`: the hardware registers that describe a kernel or a shader.

use super::{Known, When, check_bits};
use crate::{File, Name, Result, Table};
use serde::Deserialize;
use std::num::NonZeroU32;

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Program {
    /// What is known of a program beside the fields of a kernel descriptor, each with its meaning.
    pub fields: Table<String>,
    /// The hardware registers, by the names that drivers have for them.
    pub registers: Table<ProgramRegister>,
    /// The fields of a kind of register. For each field, the first row that applies wins.
    pub layouts: Table<Vec<LayoutRow>>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct ProgramRegister {
    /// Its address, in bytes.
    pub address: u32,
    /// The layout of its fields.
    pub layout: Name,
    /// The conventions and stages whose programs it describes.
    pub conventions: Vec<Name>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct LayoutRow {
    /// A field of the kernel descriptor, or one of `fields`.
    pub field: Name,
    /// Its first bit.
    #[serde(default)]
    pub bit: u8,
    /// Its bits; one by default.
    pub width: Option<u8>,
    /// The value is divided by this, rounding up.
    pub unit: Option<NonZeroU32>,
    /// Where the row holds. Without it, the row holds everywhere.
    #[serde(default)]
    pub when: When,
}

impl Program {
    pub(super) fn check(&self, file: &File, known: &Known) -> Result<()> {
        let names = self.fields.iter().map(|it| &it.0).chain(self.layouts.iter().map(|it| &it.0));
        for name in names {
            file.identifier(name)?;
        }
        for (_, register) in self.registers.iter() {
            known.layout(file, &register.layout)?;
            known.roles(file, &register.conventions)?;
        }
        for row in self.layouts.iter().flat_map(|layout| &layout.1) {
            known.field(file, &row.field)?;
            check_bits(file, &row.field, row.bit, row.width.unwrap_or(1))?;
            row.when.check(file, known, &[])?;
        }
        Ok(())
    }
}
