//! Hazards, and their remedy on each generation.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::controls::Controls;
use crate::processors::Tree;
use crate::{File, Files, Name, OrAbsent, Result, Spanned, Table};

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct HazardsFile {
    /// The generations whose hazards are all here. A processor of any other is refused.
    covers: Spanned<Vec<Name>>,
    /// A dependence that the hardware does not track. Rust recognizes each by its name.
    hazards: Table<Row>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct Row {
    /// What it is, in a sentence. This goes into the reference pages.
    doc: String,
    /// `false` where LLVM 22 ignores the rule: the compiler obeys it, and the emulator only warns.
    llvm_follows: Option<Spanned<Follows>>,
    /// The hazard exists only with this feature.
    needs: Option<Name>,
    /// The hazard exists only with waves of this size.
    wave_size: Option<Spanned<u32>>,
    /// The most instructions of each kind that may lie between the two ends while the hazard lasts.
    #[serde(default)]
    window: Window,
    /// By generation: what ends the hazard, or `false` where there is none to end.
    remedy: Table<OrAbsent<Remedy>>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged, expecting = "expected `true` or `false`, or one of them for each generation")]
enum Follows {
    /// The same on every generation.
    Everywhere(bool),
    /// Whether LLVM 22 follows the rule, from this generation on.
    ByGeneration(BTreeMap<String, bool>),
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Window {
    /// Vector ALU instructions.
    pub valu: u8,
    /// Transcendental instructions.
    pub transcendental: u8,
    /// Vector ALU instructions between the two writes, for a hazard that has two.
    pub valu_between_writes: u8,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Remedy {
    /// This many wait states between the two ends.
    WaitStates(u8),
    /// The wait states after a matrix instruction of 2, 4, 8 and 16 passes.
    ByPasses {
        /// For one that runs on the XDL units.
        xdl: [u8; 4],
        /// For any other of single precision.
        other: [u8; 4],
        /// For one of double precision.
        #[serde(default)]
        double: [u8; 4],
    },
    /// An `s_waitcnt_depctr` that waits for this field.
    Depctr(String),
    Valu,
    Salu,
    StoreWait,
    /// An `s_nop` that keeps a branch from having this immediate.
    OtherDistance(u8),
    RewriteVcc,
    SeparateRegisters,
}

#[derive(Clone, Debug)]
pub struct Hazard {
    pub name: String,
    pub doc: String,
    /// By generation.
    pub llvm_follows: Vec<bool>,
    pub needs: Option<usize>,
    pub wave_size: Option<u32>,
    pub window: Window,
    /// By generation.
    pub remedies: Vec<Option<Remedy>>,
}

pub fn load(files: &Files, tree: &Tree, controls: &Controls) -> Result<Vec<Hazard>> {
    let file = files.get("hazards.toml")?;
    let parsed: HazardsFile = file.parse()?;
    let covered = parsed
        .covers
        .get_ref()
        .iter()
        .map(|name| file.lookup("generation", name, &tree.generations));
    let covered = covered.collect::<Result<Vec<usize>>>()?;
    if let Some(processor) =
        tree.processors.iter().find(|processor| !covered.contains(&processor.generation))
    {
        let (name, generation) = (&processor.name, &tree.generations[processor.generation].name);
        let processors = files.get("processors.toml")?.tree()?;
        let place = &processors.get(name).expect("the processor's row").place;
        let cause = format!("the hazards of {name} are not covered");
        let is_ours = |name: &str| files.get(name).is_ok();
        return Err(match is_ours(&place.file) {
            false => place.error(format!(
                "{cause}; check those that it inherits, then put `covers.append = [\"{generation}\"]` in hazards.toml"
            )),
            true if is_ours(file.place(parsed.covers.span()).0) => {
                file.error(&parsed.covers, format!("{cause}; check those that it inherits, then list `{generation}` here"))
            }
            true => file.error(&parsed.covers, format!("{cause}, since this replaces our list; use `covers.append`")),
        });
    }
    let mut hazards = Vec::new();
    for (name, row) in parsed.hazards.iter() {
        for (place, remedy) in row.remedy.iter() {
            if let Some(Remedy::Depctr(dependency)) = &remedy.0 {
                let dependency = Name::new(place.span(), dependency.clone());
                file.lookup("dependency", &dependency, controls.dependencies.names())?;
            }
        }
        if let Some(lanes) =
            row.wave_size.as_ref().filter(|lanes| ![32, 64].contains(lanes.get_ref()))
        {
            return Err(file.error(lanes, "a wave has 32 or 64 lanes"));
        }
        hazards.push(Hazard {
            name: file.identifier(name)?,
            doc: row.doc.clone(),
            llvm_follows: llvm_follows(file, tree, row.llvm_follows.as_ref())?,
            needs: row.needs.as_ref().map(|feature| tree.feature(file, feature)).transpose()?,
            wave_size: row.wave_size.as_ref().map(|lanes| *lanes.get_ref()),
            window: row.window,
            remedies: tree.resolve_optional(file, &row.remedy)?,
        });
    }
    Ok(hazards)
}

fn llvm_follows(file: &File, tree: &Tree, row: Option<&Spanned<Follows>>) -> Result<Vec<bool>> {
    let everywhere = |follows| Ok(vec![follows; tree.generations.len()]);
    let Some(row) = row else { return everywhere(true) };
    match row.get_ref() {
        Follows::Everywhere(follows) => everywhere(*follows),
        Follows::ByGeneration(values) => {
            let named = values.iter().map(|(name, it)| (Name::new(row.span(), name.clone()), *it));
            let table = Table(named.collect());
            Ok(tree.resolve(file, &table)?.into_iter().map(|it| it != Some(&false)).collect())
        }
    }
}
