//! The immediates of waits, hardware-register moves, messages and DPP.

use serde::Deserialize;

use crate::formats::Bits;
use crate::processors::Tree;
use crate::registers::Registers;
use crate::waits::WaitRow;
use crate::{File, Files, Name, OrAbsent, Result, Table};

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct ControlsFile {
    /// The counters of outstanding operations, each with what it counts.
    counters: Table<String>,
    /// The instructions that wait for counters.
    waits: Table<WaitRow>,
    /// The fields of `s_waitcnt_depctr`, in the order that assembly lists them.
    dependencies: Table<Dependency>,
    /// The bits of fields that are the same on every generation that has them.
    fields: Table<Bits>,
    /// What `s_delay_alu` can wait for, each with its meaning, in the order of the codes.
    delays: Table<String>,
    /// The registers of `s_getreg` and `s_setreg`.
    hardware_registers: Table<NumberedRow>,
    /// The fields of those registers that code reads or sets.
    hardware_fields: Table<HardwareField>,
    /// For each segment, by generation: where the high half of its flat address comes from.
    apertures: Table<Table<OrAbsent<Aperture>>>,
    /// The messages of `s_sendmsg`.
    messages: Table<NumberedRow>,
    /// The kinds of place that an export can go to.
    export_targets: Table<ExportRow>,
    /// The shapes of images, in the order of their codes.
    dimensions: Table<Dimension>,
    /// The lane patterns of DPP.
    lane_patterns: Table<LanePattern>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct ExportRow {
    /// What it is, in a sentence. This goes into the reference pages.
    doc: String,
    /// The code of the first target of this kind.
    code: u8,
    /// By generation: how many there are.
    count: Table<u8>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct NumberedRow {
    /// What it is, in a sentence. This goes into the reference pages.
    doc: String,
    /// By generation: its number.
    id: Table<OrAbsent<u8>>,
    /// By generation: its name in assembly, where that is not its key.
    #[serde(default)]
    spelling: Table<String>,
    /// For a message: the list in `keywords.toml` of the operations that it takes.
    operations: Option<Name>,
    /// For a message: whether an operation other than zero also names a stream.
    #[serde(default)]
    streams: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Dependency {
    /// What it is, in a sentence. This goes into the reference pages.
    pub doc: String,
    /// Where the immediate holds it.
    pub bits: Bits,
    /// The first generation whose assembly has a name for the field, if not all do.
    pub named_from: Option<Name>,
}

/// The shape of an image.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Dimension {
    /// What it is, in a sentence.
    pub doc: String,
    /// What follows `dim:` in assembly.
    pub spelling: String,
    /// How many coordinates name a texel, with its layer and its sample.
    pub coordinates: u8,
    /// How many of those have gradients.
    pub gradient_axes: u8,
    /// Whether it has layers, so that an instruction that names no dimension needs `da`.
    #[serde(default)]
    pub layered: bool,
    /// Whether a texel has several samples.
    #[serde(default)]
    pub multisampled: bool,
}

#[derive(Clone, Debug)]
pub struct ExportTargets {
    pub doc: String,
    pub code: u8,
    /// By generation.
    pub counts: Vec<u8>,
}

/// A hardware register or a message.
#[derive(Clone, Debug)]
pub struct Numbered {
    pub doc: String,
    /// By generation.
    pub ids: Vec<Option<u8>>,
    /// By generation.
    pub spellings: Vec<String>,
    pub operations: Option<Name>,
    pub streams: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct HardwareField {
    /// What it is, in a sentence. This goes into the reference pages.
    pub doc: String,
    /// The hardware register that holds it.
    pub register: Name,
    /// Its bits in that register.
    pub bits: Bits,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Aperture {
    /// A field of a hardware register holds the top bits.
    Hwreg {
        /// Its name among `hardware_fields`.
        field: String,
        /// How far left its value must be shifted.
        shift: u8,
    },
    /// The source operand of this name, from `registers.toml`, holds the whole address.
    Source(String),
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct LanePattern {
    /// What it is, in a sentence. This goes into the reference pages.
    pub doc: String,
    /// The DPP control for the least argument.
    pub code: u16,
    /// The least and the greatest, if it takes one.
    pub arguments: Option<[u8; 2]>,
    /// A feature that the processor must have.
    pub needs: Option<Name>,
}

#[derive(Clone, Debug)]
pub struct Controls {
    pub counters: Table<String>,
    pub(crate) waits: Table<WaitRow>,
    pub dependencies: Table<Dependency>,
    pub fields: Table<Bits>,
    pub delays: Table<String>,
    pub hardware_registers: Table<Numbered>,
    pub hardware_fields: Table<HardwareField>,
    /// By segment, then by generation.
    pub apertures: Table<Vec<Option<Aperture>>>,
    /// The key that states each of those.
    pub aperture_rows: Table<Vec<Option<Name>>>,
    pub messages: Table<Numbered>,
    pub export_targets: Table<ExportTargets>,
    pub dimensions: Table<Dimension>,
    pub lane_patterns: Table<LanePattern>,
}

impl Controls {
    pub fn load(files: &Files, tree: &Tree, registers: &Registers) -> Result<Controls> {
        let file = files.get("controls.toml")?;
        let parsed: ControlsFile = file.parse()?;
        let dependencies = each(file, &parsed.dependencies, |_, row| {
            let first = row.named_from.as_ref();
            first.map(|it| file.lookup("generation", it, &tree.generations)).transpose()?;
            Ok(row.clone())
        })?;
        disjoint(file, dependencies.iter().map(|(name, row)| (name, row.bits.mask())), "")?;
        let hardware_fields = each(file, &parsed.hardware_fields, |_, row| {
            file.lookup("hardware register", &row.register, parsed.hardware_registers.names())
                .map(|_| row.clone())
        })?;
        for register in parsed.hardware_registers.names() {
            let fields =
                hardware_fields.iter().filter(|(_, row)| row.register.get_ref() == register);
            disjoint(file, fields.map(|(name, row)| (name, row.bits.mask())), "")?;
        }
        let apertures = each(file, &parsed.apertures, |_, row| {
            for (place, aperture) in row.iter() {
                let here = |name: &String| Name::new(place.span(), name.clone());
                match &aperture.0 {
                    Some(Aperture::Hwreg { field, .. }) => {
                        file.lookup("hardware field", &here(field), hardware_fields.names())?
                    }
                    Some(Aperture::Source(source)) => file.lookup(
                        "register",
                        &here(source),
                        registers.special.iter().map(|it| &it.name),
                    )?,
                    None => continue,
                };
            }
            tree.resolve_optional(file, row)
        })?;
        Ok(Controls {
            counters: each(file, &parsed.counters, |_, doc| Ok(doc.clone()))?,
            waits: parsed.waits.clone(),
            dependencies,
            fields: each(file, &parsed.fields, |_, bits| Ok(*bits))?,
            delays: each(file, &parsed.delays, |_, doc| Ok(doc.clone()))?,
            hardware_registers: numbered(file, tree, &parsed.hardware_registers)?,
            hardware_fields,
            apertures,
            aperture_rows: each(file, &parsed.apertures, |_, row| {
                let keys = Table(row.iter().map(|(key, _)| (key.clone(), key.clone())).collect());
                Ok(tree.resolve(file, &keys)?.into_iter().map(Option::<&Name>::cloned).collect())
            })?,
            messages: numbered(file, tree, &parsed.messages)?,
            export_targets: each(file, &parsed.export_targets, |name, row| {
                let counts = tree.resolve_all(file, name, &row.count)?;
                Ok(ExportTargets { doc: row.doc.clone(), code: row.code, counts })
            })?,
            dimensions: each(file, &parsed.dimensions, |_, row| Ok(row.clone()))?,
            lane_patterns: each(file, &parsed.lane_patterns, |_, row| {
                row.needs
                    .as_ref()
                    .map(|feature| tree.feature(file, feature))
                    .transpose()
                    .map(|_| row.clone())
            })?,
        })
    }
}

/// Checks the name of each row, and converts it.
fn each<T, U>(
    file: &File,
    rows: &Table<T>,
    convert: impl Fn(&Name, &T) -> Result<U>,
) -> Result<Table<U>> {
    let converted = rows.iter().map(|(name, row)| {
        file.identifier(name).and_then(|_| Ok((name.clone(), convert(name, row)?)))
    });
    converted.collect::<Result<_>>().map(Table)
}

pub(crate) fn disjoint<'a>(
    file: &File,
    masks: impl Iterator<Item = (&'a Name, u128)>,
    suffix: &str,
) -> Result<()> {
    let mut earlier: Vec<(&Name, u128)> = Vec::new();
    for (name, mask) in masks {
        if let Some((other, _)) = earlier.iter().find(|(_, other)| other & mask != 0) {
            return Err(file.error(
                name,
                format!("field `{}` overlaps `{}`{suffix}", name.get_ref(), other.get_ref()),
            ));
        }
        earlier.push((name, mask));
    }
    Ok(())
}

fn numbered(file: &File, tree: &Tree, rows: &Table<NumberedRow>) -> Result<Table<Numbered>> {
    let table = each(file, rows, |name, row| {
        let spellings = tree.resolve(file, &row.spelling)?.into_iter();
        Ok(Numbered {
            doc: row.doc.clone(),
            ids: tree.resolve_optional(file, &row.id)?,
            spellings: spellings.map(|it| it.unwrap_or(name.get_ref()).clone()).collect(),
            operations: row.operations.clone(),
            streams: row.streams,
        })
    })?;
    for (index, (name, row)) in table.iter().enumerate() {
        let clashes =
            |other: &Numbered| row.ids.iter().zip(&other.ids).any(|(a, b)| a.is_some() && a == b);
        if let Some((other, _)) = table.0[..index].iter().find(|(_, other)| clashes(other)) {
            return Err(file.error(
                name,
                format!("`{}` has the same id as `{}`", name.get_ref(), other.get_ref()),
            ));
        }
    }
    Ok(table)
}
