//! Features, limits, the tree of generations, and the processors at its leaves.
//!
//! A generation says only what differs from its parent. Every other topic keys its values by generation and resolves
//! them with [`Tree::resolve`].

use serde::Deserialize;

use crate::table::Documented;
use crate::{File, Files, Name, OrAbsent, Result, Table};

/// A target's features are the bits of a `u128`.
const MAX_FEATURES: usize = 128;

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct FeatureRow {
    /// What it is, in a sentence. This goes into the reference pages.
    doc: String,
    /// Its name in `-mattr`, if a user may switch it.
    llc: Option<String>,
    /// The feature that a processor must have for `-mattr` to switch this one on.
    needs: Option<Name>,
}

#[derive(Clone, Copy, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "expected a number, or `{ wave32 = N, wave64 = N }`"
)]
enum LimitValue {
    Same(u32),
    ByWave {
        /// The value for waves of 32 lanes.
        wave32: u32,
        /// The value for waves of 64 lanes.
        wave64: u32,
    },
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct GenerationFile {
    /// The parent. Every fact that is keyed by generation holds here as it does there, unless this one is named.
    inherits: Option<Name>,
    /// The features that it switches on or off, by their names in `features.toml`.
    #[serde(default)]
    features: Table<bool>,
    /// The limits that it changes, by their names in `limits.toml`. A root gives them all.
    #[serde(default)]
    limits: Table<LimitValue>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct ProcessorRow {
    /// Other names that `-mcpu` takes for it.
    #[serde(default)]
    aliases: Vec<Name>,
    /// The name of its generation's file.
    generation: Name,
    /// The low byte of a code object's `e_flags`. No two processors share one.
    elf_machine: u8,
    /// Major, minor and stepping.
    version: [u8; 3],
    /// For a processor that stands for a family: the version of that family's code, from 1.
    #[serde(default)]
    generic_version: u8,
    /// The features in which it differs from its generation.
    #[serde(default)]
    features: Table<bool>,
    /// The limits in which it differs from its generation.
    #[serde(default)]
    limits: Table<LimitValue>,
}

#[derive(Clone, Debug)]
pub struct Feature {
    pub name: String,
    pub doc: String,
    /// Its name in llc's `-mattr`.
    pub llc: Option<String>,
    /// The feature without which it cannot be switched on.
    pub needs: Option<usize>,
}

impl AsRef<str> for Feature {
    fn as_ref(&self) -> &str {
        &self.name
    }
}

/// The features and limits of a generation or a processor, with inheritance applied.
#[derive(Clone, Debug)]
pub struct Capabilities {
    /// Bit i is [`Tree::features`]`[i]`.
    pub features: u128,
    /// For each of [`Tree::limits`], its value with 32 and with 64 lanes.
    pub limits: Vec<[u32; 2]>,
}

#[derive(Clone, Debug)]
pub struct Generation {
    pub name: String,
    /// This generation, then its parent, and so on to the root.
    pub lineage: Vec<usize>,
    pub capabilities: Capabilities,
}

impl AsRef<str> for Generation {
    fn as_ref(&self) -> &str {
        &self.name
    }
}

#[derive(Clone, Debug)]
pub struct Processor {
    pub name: String,
    /// Older names for it.
    pub aliases: Vec<String>,
    pub generation: usize,
    pub elf_machine: u8,
    pub version: [u8; 3],
    /// Zero for a real processor.
    pub generic_version: u8,
    pub capabilities: Capabilities,
}

#[derive(Clone, Debug)]
pub struct Tree {
    pub features: Vec<Feature>,
    pub limits: Vec<Documented>,
    pub generations: Vec<Generation>,
    pub processors: Vec<Processor>,
}

impl Tree {
    pub fn load(files: &Files) -> Result<Tree> {
        let mut tree = Tree {
            features: load_features(files.get("features.toml")?)?,
            limits: Documented::load(files.get("limits.toml")?)?,
            generations: Vec::new(),
            processors: Vec::new(),
        };
        tree.load_generations(files)?;
        tree.load_processors(files.get("processors.toml")?)?;
        Ok(tree)
    }

    pub fn feature(&self, file: &File, name: &Name) -> Result<usize> {
        file.lookup("feature", name, &self.features)
    }

    /// What a table keyed by generation says at each generation, before inheritance.
    pub fn stated<'a, T>(&self, file: &File, table: &'a Table<T>) -> Result<Vec<Option<&'a T>>> {
        let mut stated = vec![None; self.generations.len()];
        for (name, value) in table.iter() {
            stated[file.lookup("generation", name, &self.generations)?] = Some(value);
        }
        Ok(stated)
    }

    /// Each generation's value: its own, or else its nearest ancestor's.
    pub fn resolve<'a, T>(&self, file: &File, table: &'a Table<T>) -> Result<Vec<Option<&'a T>>> {
        let stated = self.stated(file, table)?;
        Ok(self
            .generations
            .iter()
            .map(|generation| generation.lineage.iter().find_map(|&i| stated[i]))
            .collect())
    }

    /// As [`Tree::resolve`], for a value that a generation may remove.
    pub fn resolve_optional<T: Clone>(
        &self,
        file: &File,
        table: &Table<OrAbsent<T>>,
    ) -> Result<Vec<Option<T>>> {
        Ok(self
            .resolve(file, table)?
            .into_iter()
            .map(|value| value.and_then(|value| value.0.clone()))
            .collect())
    }

    /// As [`Tree::resolve`], for a value that every generation must have.
    pub fn resolve_all<T: Clone>(
        &self,
        file: &File,
        owner: &Name,
        table: &Table<T>,
    ) -> Result<Vec<T>> {
        let missing = |generation: &Generation| {
            file.error(owner, format!("`{}` has no value for {}", owner.get_ref(), generation.name))
        };
        let values = self.resolve(file, table)?.into_iter().zip(&self.generations);
        values
            .map(|(value, generation)| value.cloned().ok_or_else(|| missing(generation)))
            .collect()
    }

    fn load_generations(&mut self, files: &Files) -> Result<()> {
        let sources: Vec<&File> = files.under("generations").collect();
        let names: Vec<&str> = sources.iter().map(|file| file.stem()).collect();
        let rows =
            sources.iter().map(|file| file.parse()).collect::<Result<Vec<GenerationFile>>>()?;
        for (index, file) in sources.iter().enumerate() {
            let mut lineage = vec![index];
            let mut child = index;
            while let Some(inherits) = &rows[child].inherits {
                let parent = sources[child].lookup("generation", inherits, &names)?;
                if let Some(start) = lineage.iter().position(|&seen| seen == parent) {
                    let cycle: Vec<&str> =
                        lineage[start..].iter().chain([&parent]).map(|&i| names[i]).collect();
                    return Err(sources[child]
                        .error(inherits, format!("inheritance cycle: {}", cycle.join(" -> "))));
                }
                lineage.push(parent);
                child = parent;
            }
            let root = &rows[child].limits;
            if let Some(limit) =
                self.limits.iter().find(|limit| root.names().all(|name| name != limit.name))
            {
                let cause = format!(
                    "a generation that inherits nothing must give the limit `{}`",
                    limit.name
                );
                return Err(sources[child].error_at(0..0, cause));
            }
            let mut capabilities =
                Capabilities { features: 0, limits: vec![[0; 2]; self.limits.len()] };
            for &i in lineage.iter().rev() {
                self.apply(&mut capabilities, sources[i], &rows[i].features, &rows[i].limits)?;
            }
            self.generations.push(Generation {
                name: file.stem().to_owned(),
                lineage,
                capabilities,
            });
        }
        Ok(())
    }

    fn load_processors(&mut self, file: &File) -> Result<()> {
        for (name, row) in file.parse::<Table<ProcessorRow>>()?.iter() {
            let generation = file.lookup("generation", &row.generation, &self.generations)?;
            let mut capabilities = self.generations[generation].capabilities.clone();
            self.apply(&mut capabilities, file, &row.features, &row.limits)?;
            if let Some(other) =
                self.processors.iter().find(|other| other.elf_machine == row.elf_machine)
            {
                return Err(
                    file.error(name, format!("{} has the same ELF machine number", other.name))
                );
            }
            for name in row.aliases.iter().chain([name]) {
                let text = name.get_ref();
                let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
                if text.is_empty() || !text.chars().all(is_allowed) {
                    let cause = "a processor's name has only letters, digits, `-`, `_` and `.`";
                    return Err(file.error(name, cause));
                }
                let has_name = |it: &&Processor| it.name == *text || it.aliases.contains(text);
                if let Some(other) = self.processors.iter().find(has_name) {
                    return Err(file.error(name, format!("`{text}` already names {}", other.name)));
                }
            }
            let ProcessorRow { elf_machine, version, generic_version, .. } = *row;
            self.processors.push(Processor {
                name: name.get_ref().clone(),
                aliases: row.aliases.iter().map(|alias| alias.get_ref().clone()).collect(),
                generation,
                elf_machine,
                version,
                generic_version,
                capabilities,
            });
        }
        Ok(())
    }

    fn apply(
        &self,
        to: &mut Capabilities,
        file: &File,
        features: &Table<bool>,
        limits: &Table<LimitValue>,
    ) -> Result<()> {
        for (name, on) in features.iter() {
            let bit = self.feature(file, name)?;
            to.features = to.features & !(1 << bit) | u128::from(*on) << bit;
        }
        for (name, value) in limits.iter() {
            to.limits[file.lookup("limit", name, &self.limits)?] = match *value {
                LimitValue::Same(value) => [value; 2],
                LimitValue::ByWave { wave32, wave64 } => [wave32, wave64],
            };
        }
        Ok(())
    }
}

fn load_features(file: &File) -> Result<Vec<Feature>> {
    let rows: Table<FeatureRow> = file.parse()?;
    if let Some((name, _)) = rows.0.get(MAX_FEATURES) {
        return Err(file.error(name, format!("more than {MAX_FEATURES} features")));
    }
    rows.iter()
        .map(|(name, row)| {
            let needs = row
                .needs
                .as_ref()
                .map(|needs| file.lookup("feature", needs, rows.names()))
                .transpose()?;
            Ok(Feature {
                name: file.identifier(name)?,
                doc: row.doc.clone(),
                llc: row.llc.clone(),
                needs,
            })
        })
        .collect()
}

impl Processor {
    /// Whether it has the feature of that index by default.
    pub fn has(&self, feature: usize) -> bool {
        self.capabilities.features >> feature & 1 != 0
    }
}
