//! The words that assembly has for numbers and flags.

use serde::Deserialize;

use crate::controls::Controls;
use crate::processors::Tree;
use crate::{Files, OrAbsent, Result, Table};

/// The flags that `cache_flags` must spell.
const CACHE_FLAGS: [&str; 4] = ["glc", "slc", "dlc", "scc"];

/// The words that assembly has for numbers and flags.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct KeywordsFile {
    /// For each cache flag, by generation: how vector memory instructions spell it.
    cache_flags: Table<Table<String>>,
    /// What `th:` takes.
    temporal_hints: Table<TemporalHint>,
    /// Plain lists of words, each for one place in assembly.
    lists: Table<ListRow>,
}

/// A word for a temporal hint.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct TemporalHint {
    /// The instructions that take it.
    pub access: Access,
    /// What the instruction's `th` field holds.
    pub code: u8,
    /// The least and the greatest scope under which the code has this meaning, if not all.
    pub scopes: Option<[u8; 2]>,
}

/// What a memory instruction does, as far as its hints go.
#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Access {
    /// Loads and cache control.
    Load,
    /// Stores.
    Store,
    /// Atomics.
    Atomic,
}

/// The words for one place in assembly.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct ListRow {
    /// What the words name.
    doc: String,
    /// Each word's number. Of two words for one number, the first is printed.
    codes: Table<Code>,
}

/// A word's number.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "expected a number, or a number for each generation")]
enum Code {
    /// The same on every generation.
    Everywhere(u16),
    /// By generation.
    ByGeneration(std::collections::BTreeMap<String, OrAbsent<u16>>),
}

#[derive(Clone, Debug)]
pub struct List {
    pub doc: String,
    /// Each word's number, by generation.
    pub codes: Table<Vec<Option<u16>>>,
}

#[derive(Clone, Debug)]
pub struct Keywords {
    /// Each flag's spelling, by generation.
    pub cache_flags: Table<Vec<String>>,
    pub temporal_hints: Table<TemporalHint>,
    pub lists: Table<List>,
}

pub fn load(files: &Files, tree: &Tree) -> Result<Keywords> {
    let file = files.get("keywords.toml")?;
    let parsed: KeywordsFile = file.parse()?;
    let mut cache_flags = Table::default();
    for (name, row) in parsed.cache_flags.iter() {
        file.lookup("cache flag", name, CACHE_FLAGS)?;
        cache_flags.0.push((name.clone(), tree.resolve_all(file, name, row)?));
    }
    let mut lists = Table::default();
    for (name, row) in parsed.lists.iter() {
        file.identifier(name)?;
        let mut codes = Table::default();
        for (word, code) in row.codes.iter() {
            let resolved = match code {
                Code::Everywhere(code) => vec![Some(*code); tree.generations.len()],
                // An untagged value keeps no places, so a mistake is laid at the word's.
                Code::ByGeneration(codes) => {
                    let at_word = |key: &String| crate::Name::new(word.span(), key.clone());
                    let rows = codes.iter().map(|(key, code)| (at_word(key), code.clone()));
                    tree.resolve_optional(file, &Table(rows.collect()))?
                }
            };
            codes.0.push((word.clone(), resolved));
        }
        lists.0.push((name.clone(), List { doc: row.doc.clone(), codes }));
    }
    Ok(Keywords { cache_flags, temporal_hints: parsed.temporal_hints, lists })
}

impl Keywords {
    /// Checks that each message's `operations` is a list.
    pub fn check_operations(&self, files: &Files, controls: &Controls) -> Result<()> {
        let file = files.get("controls.toml")?;
        let mut named = controls.messages.iter().filter_map(|(_, it)| it.operations.as_ref());
        named.try_for_each(|name| file.lookup("list", name, self.lists.names()).map(drop))
    }
}
