//! The schema of `program.toml`: the hardware registers that describe a kernel or a shader.

use super::{Known, When, check_bits};
use crate::{File, Name, Result, Table};
use serde::Deserialize;
use std::num::NonZeroU32;

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Program {
    /// Each with its explanation.
    pub fields: Table<String>,
    pub registers: Table<ProgramRegister>,
    pub layouts: Table<Vec<LayoutRow>>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct ProgramRegister {
    pub address: u32,
    pub layout: Name,
    pub conventions: Vec<Name>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct LayoutRow {
    pub field: Name,
    #[serde(default)]
    pub bit: u8,
    pub width: Option<u8>,
    pub unit: Option<NonZeroU32>,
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
