//! The cycle model: what each class of instruction costs on each generation.

use serde::Deserialize;

use crate::processors::Tree;
use crate::{Files, Result, Table};

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Row {
    /// What it is, in a sentence. This goes into the reference pages.
    doc: String,
    /// By generation: what an instruction of the class costs.
    cycles: Table<Cycles>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Cycles {
    /// The cycles before the wave can issue again.
    pub issue: u16,
    /// The cycles before the result can be used.
    pub latency: u16,
}

#[derive(Clone, Debug)]
pub struct CostClass {
    pub name: String,
    pub doc: String,
    /// By generation.
    pub cycles: Vec<Cycles>,
}

pub fn load(files: &Files, tree: &Tree) -> Result<Vec<CostClass>> {
    let file = files.get("costs.toml")?;
    file.parse::<Table<Row>>()?
        .iter()
        .map(|(name, row)| {
            let cycles = tree.resolve_all(file, name, &row.cycles)?;
            Ok(CostClass { name: file.identifier(name)?, doc: row.doc.clone(), cycles })
        })
        .collect()
}
