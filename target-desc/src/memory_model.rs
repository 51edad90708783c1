//! What each kind of coherent access needs of the caches, on each generation.

use serde::Deserialize;

use crate::processors::Tree;
use crate::{Files, Name, OrAbsent, Result, Table};

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct MemoryModelFile {
    workgroup: Table<OrAbsent<Rule>>,
    agent: Table<OrAbsent<Rule>>,
    system: Table<OrAbsent<Rule>>,
    volatile: Table<OrAbsent<Rule>>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum CacheBit {
    Glc,
    Slc,
    Dlc,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Rule {
    pub load: Vec<CacheBit>,
    pub store: Vec<CacheBit>,
    pub waits: bool,
    pub invalidate: Vec<String>,
}

/// The rules for a work-group, an agent, the system and a volatile access, each by generation.
pub fn load(files: &Files, tree: &Tree, instructions: &[String]) -> Result<Vec<Vec<Rule>>> {
    let file = files.get("memory_model.toml")?;
    let MemoryModelFile { workgroup, agent, system, volatile } = file.parse()?;
    let resolve = |rules: Table<OrAbsent<Rule>>| {
        for (place, rule) in rules.iter() {
            for name in rule.0.iter().flat_map(|rule| &rule.invalidate) {
                file.lookup("instruction", &Name::new(place.span(), name.clone()), instructions)?;
            }
        }
        let resolved = tree.resolve_optional(file, &rules)?.into_iter().zip(&tree.generations);
        let missing = |name| file.error_at(0..0, format!("a table has no rule for {name}"));
        resolved.map(|(rule, it)| rule.ok_or_else(|| missing(&it.name))).collect()
    };
    [workgroup, agent, system, volatile].into_iter().map(resolve).collect()
}
