//! Instruction formats: where each field lies on each generation.
//!
//! The fields of a format never overlap each other or its fixed bits, except those that it lists as overlays.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::processors::Tree;
use crate::signature::Unit;
use crate::{File, Files, Name, OrAbsent, Result, Table};

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct FormatRow {
    /// The unit that runs its instructions. A dword that extends another format has none.
    unit: Option<Unit>,
    /// Its length, without a literal.
    dwords: u8,
    /// The fields that may share bits with the others, since no instruction has both.
    #[serde(default)]
    overlays: Vec<String>,
    /// The format whose fields it starts from.
    fields_of: Option<Name>,
    /// By generation: what differs from the parent's layout.
    layout: Table<LayoutRow>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct LayoutRow {
    /// This generation no longer has the format, nor does any descendant that states no layout.
    #[serde(default)]
    removed: bool,
    /// Its length from this generation on.
    dwords: Option<u8>,
    /// The bits that identify the format: `31:26 = 110111, 15:14 = 00`.
    fixed: Option<Name>,
    /// Bits that are written as given and ignored when read, in the notation of `fixed`.
    filler: Option<Name>,
    /// What a short form's opcode grows by in VOP3.
    vop3_base: Option<u16>,
    /// The least and the greatest immediate offset that works, in bytes.
    offsets: Option<[i32; 2]>,
    /// The bytes that one step of the offset field stands for.
    offset_unit: Option<u8>,
    /// What the field `base` holds without a scalar address.
    no_base: Option<u8>,
    /// What the field `base` holds in a scratch access with no address at all.
    no_address: Option<u8>,
    /// The bits of each field that it moves or adds, counted from bit 0 of the first dword. `false` removes one.
    #[serde(default)]
    fields: Table<OrAbsent<Bits>>,
}

/// A run of bits, written `high:low` or as one number.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(try_from = "String")]
pub struct Bits {
    pub low: u8,
    pub width: u8,
}

impl Bits {
    pub fn mask(self) -> u128 {
        ((1 << self.width) - 1) << self.low
    }
}

impl TryFrom<String> for Bits {
    type Error = String;

    fn try_from(text: String) -> std::result::Result<Bits, String> {
        let (high, low) = text.split_once(':').unwrap_or((&text, &text));
        match (high.trim().parse::<u8>(), low.trim().parse::<u8>()) {
            (Ok(high), Ok(low)) if low <= high && high < 96 && high / 32 == low / 32 => {
                Ok(Bits { low, width: high - low + 1 })
            }
            _ => Err(format!("`{text}` is not a run of bits within one dword, written `high:low`")),
        }
    }
}

/// A format on one generation.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub dwords: u8,
    pub fixed_mask: u64,
    pub fixed: u64,
    pub filler: u64,
    pub vop3_base: Option<u16>,
    pub offsets: [i32; 2],
    pub offset_unit: u8,
    pub no_base: u8,
    pub no_address: u8,
    pub fields: BTreeMap<String, Bits>,
}

impl Layout {
    /// How many sources an ALU format has fields for. An attribute stands in none of them.
    pub fn source_fields(&self) -> Option<usize> {
        let count =
            ["src0", "src1", "src2"].iter().filter(|it| self.fields.contains_key(**it)).count();
        (count > 0 && !self.fields.contains_key("attribute")).then_some(count)
    }

    /// The bits of an opcode, which may lie in two fields.
    pub fn opcode_width(&self) -> u8 {
        ["op", "op_high"].iter().filter_map(|name| self.fields.get(*name)).map(|it| it.width).sum()
    }
}

#[derive(Clone, Debug)]
pub struct Format {
    pub name: String,
    /// `None` for a dword that extends another format.
    pub unit: Option<Unit>,
    /// By generation.
    pub layouts: Vec<Option<Layout>>,
}

impl AsRef<str> for Format {
    fn as_ref(&self) -> &str {
        &self.name
    }
}

pub fn load(files: &Files, tree: &Tree) -> Result<Vec<Format>> {
    let file = files.get("formats.toml")?;
    let rows: Table<FormatRow> = file.parse()?;
    let mut formats: Vec<Format> = Vec::new();
    for (name, row) in rows.iter() {
        let own = tree.stated(file, &row.layout)?;
        let borrowed = match &row.fields_of {
            Some(other) => {
                tree.stated(file, &rows.0[file.lookup("format", other, rows.names())?].1.layout)?
            }
            None => vec![None; own.len()],
        };
        let mut layouts = Vec::new();
        for (index, generation) in tree.generations.iter().enumerate() {
            let from_root = || generation.lineage.iter().rev();
            if generation.lineage.iter().find_map(|&i| own[i]).is_none_or(|it| it.removed) {
                layouts.push(None);
                continue;
            }
            let mut layout = Layout { dwords: row.dwords, offset_unit: 1, ..Layout::default() };
            for stated in from_root().filter_map(|&i| own[i]) {
                inherit(file, &mut layout, stated)?;
            }
            let mut fields: Vec<(&Name, Bits)> = Vec::new();
            for (field, bits) in from_root()
                .flat_map(|&i| [borrowed[i], own[i]])
                .flatten()
                .flat_map(|it| it.fields.iter())
            {
                fields.retain(|(earlier, _)| earlier.get_ref() != field.get_ref());
                fields.extend(bits.0.map(|bits| (field, bits)));
            }
            place_fields(file, &mut layout, row, &fields, &generation.name)?;
            let same_bits = |other: &&Format| {
                other.layouts[index].as_ref().is_some_and(|it| {
                    (it.fixed, it.fixed_mask) == (layout.fixed, layout.fixed_mask)
                })
            };
            if let Some(other) = formats.iter().find(same_bits).filter(|_| row.unit.is_some()) {
                return Err(file.error(
                    name,
                    format!("`{}` has the same fixed bits on {}", other.name, generation.name),
                ));
            }
            layouts.push(Some(layout));
        }
        formats.push(Format { name: file.identifier(name)?, unit: row.unit, layouts });
    }
    Ok(formats)
}

fn inherit(file: &File, layout: &mut Layout, row: &LayoutRow) -> Result<()> {
    if let Some(fixed) = &row.fixed {
        (layout.fixed_mask, layout.fixed) =
            fixed_bits(fixed.get_ref()).map_err(|cause| file.error(fixed, cause))?;
    }
    if let Some(filler) = &row.filler {
        (_, layout.filler) =
            fixed_bits(filler.get_ref()).map_err(|cause| file.error(filler, cause))?;
    }
    layout.dwords = row.dwords.unwrap_or(layout.dwords);
    layout.offset_unit = row.offset_unit.unwrap_or(layout.offset_unit).max(1);
    layout.vop3_base = row.vop3_base.or(layout.vop3_base);
    layout.offsets = row.offsets.unwrap_or(layout.offsets);
    layout.no_base = row.no_base.unwrap_or(layout.no_base);
    layout.no_address = row.no_address.unwrap_or(layout.no_address);
    Ok(())
}

/// The mask and the value of `31:26 = 110111, 15:14 = 00`.
fn fixed_bits(text: &str) -> std::result::Result<(u64, u64), String> {
    let (mut mask, mut value) = (0, 0);
    for part in text.split(',') {
        let (bits, digits) =
            part.split_once('=').ok_or("fixed bits are written `high:low = binary digits`")?;
        let (bits, digits) = (Bits::try_from(bits.to_owned())?, digits.trim());
        let bit_mask = u64::try_from(bits.mask()).map_err(|_| "fixed bits lie below bit 64")?;
        let number =
            u64::from_str_radix(digits, 2).ok().filter(|_| digits.len() == usize::from(bits.width));
        value |=
            number.ok_or(format!("`{digits}` is not {} binary digits", bits.width))? << bits.low;
        mask |= bit_mask;
    }
    Ok((mask, value))
}

fn place_fields(
    file: &File,
    layout: &mut Layout,
    row: &FormatRow,
    fields: &[(&Name, Bits)],
    on: &str,
) -> Result<()> {
    for &(place, bits) in fields {
        let name = file.identifier(place)?;
        let clashes = |(other, other_bits): &(&String, &Bits)| {
            other_bits.mask() & bits.mask() != 0
                && row.overlays.contains(other) == row.overlays.contains(&name)
        };
        if let Some((other, _)) = layout.fields.iter().find(clashes) {
            return Err(file.error(place, format!("field `{name}` overlaps `{other}` on {on}")));
        }
        if bits.mask() & u128::from(layout.fixed_mask) != 0 {
            return Err(
                file.error(place, format!("field `{name}` overlaps the fixed bits on {on}"))
            );
        }
        if u32::from(bits.low + bits.width) > 32 * u32::from(layout.dwords) {
            return Err(
                file.error(place, format!("field `{name}` lies beyond the end of the format"))
            );
        }
        layout.fields.insert(name, bits);
    }
    Ok(())
}
