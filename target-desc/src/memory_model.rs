//! What each kind of coherent access needs of the caches, on each generation.

use serde::Deserialize;

use crate::processors::Tree;
use crate::{Files, Name, OrAbsent, Result, Table};

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct MemoryModelFile {
    /// By generation, what an access needs that the work-group must see.
    workgroup: Table<OrAbsent<Rule>>,
    /// The same, where the work-group's waves may be on any compute units.
    split_workgroup: Table<OrAbsent<Rule>>,
    /// By generation, what an access needs that the whole GPU must see.
    agent: Table<OrAbsent<Rule>>,
    /// By generation, what an access needs that the host and other GPUs must see.
    system: Table<OrAbsent<Rule>>,
    /// By generation, what a volatile access needs.
    volatile: Table<OrAbsent<Rule>>,
    /// By generation, the bits of an access whose data will not be used again soon.
    nontemporal: Table<OrAbsent<Rule>>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum CacheBit {
    /// Also spelled `sc0`.
    Glc,
    /// Also spelled `nt`.
    Slc,
    /// Misses the cache that a shader array shares.
    Dlc,
    /// Also spelled `sc1`.
    Scc,
    /// The code in the instruction's scope field.
    Scope(u8),
    /// The code in the instruction's temporal hint.
    Th(u8),
}

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Rule {
    /// The cache bits of a load.
    pub load: Vec<CacheBit>,
    /// The cache bits of a store.
    pub store: Vec<CacheBit>,
    /// The cache bits of an access that reads and writes.
    pub atomic: Vec<CacheBit>,
    /// The instructions with which a release starts.
    pub write_back: Vec<String>,
    /// Whether vector accesses must have finished to count as ordered.
    pub waits: bool,
    /// The instructions that follow an acquire.
    pub invalidate: Vec<String>,
    /// The cache bits of `write_back` and `invalidate`.
    pub maintenance: Vec<CacheBit>,
}

/// The rules for a work-group, a split one, an agent, the system, a volatile and a nontemporal access, each by generation.
pub fn load(files: &Files, tree: &Tree, instructions: &[String]) -> Result<Vec<Vec<Rule>>> {
    let file = files.get("memory_model.toml")?;
    let MemoryModelFile { workgroup, split_workgroup, agent, system, volatile, nontemporal } =
        file.parse()?;
    let resolve = |rules: Table<OrAbsent<Rule>>| {
        for (place, rule) in rules.iter() {
            for name in rule.0.iter().flat_map(|it| it.invalidate.iter().chain(&it.write_back)) {
                file.lookup("instruction", &Name::new(place.span(), name.clone()), instructions)?;
            }
        }
        let resolved = tree.resolve_optional(file, &rules)?.into_iter().zip(&tree.generations);
        let missing = |name| file.error_at(0..0, format!("a table has no rule for {name}"));
        resolved.map(|(rule, it)| rule.ok_or_else(|| missing(&it.name))).collect()
    };
    [workgroup, split_workgroup, agent, system, volatile, nontemporal]
        .into_iter()
        .map(resolve)
        .collect()
}
