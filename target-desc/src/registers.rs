//! Special registers, inline constants and the other codes that a source field can hold.

use serde::Deserialize;

use crate::processors::{Processor, Tree};
use crate::{Files, Name, OrAbsent, Result, Table};

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct RegistersFile {
    /// The special scalar registers.
    registers: Table<Row>,
    /// Values that can only be read, spelled with `src_` in front.
    sources: Table<Row>,
    /// The source codes that are not registers.
    codes: Table<u16>,
    /// The floats that a source can hold with no literal.
    floats: Vec<InlineFloat>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct Row {
    /// What it is, in a sentence. This goes into the reference pages.
    doc: String,
    /// wavec's own number for it, the same on every processor.
    number: u8,
    /// Its size, if that is more than one dword.
    dwords: Option<u8>,
    /// By generation: how many of its dwords exist, where that is not all.
    #[serde(default)]
    present: Table<u8>,
    /// Whether it can stand for an operand of any width.
    #[serde(default)]
    any_width: bool,
    /// By generation: what an instruction holds to name it.
    code: Table<OrAbsent<u8>>,
}

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct InlineFloat {
    /// What a source field holds.
    pub code: u8,
    /// Its spelling in assembly.
    pub text: String,
    /// Its spelling as a double, where that differs.
    pub text64: Option<String>,
    /// Its bits as a `bfloat`.
    pub bf16: u16,
    /// Its bits in half precision.
    pub f16: u16,
    /// Its bits in single precision.
    pub f32: u32,
    /// The high dword, then the low one: TOML's integers stop at 63 bits.
    pub f64: [u32; 2],
    /// A feature that the processor must have.
    pub needs: Option<Name>,
}

#[derive(Clone, Debug)]
pub struct Register {
    pub name: String,
    pub doc: String,
    pub number: u8,
    pub dwords: u8,
    /// One code serves operands of every width.
    pub any_width: bool,
    pub read_only: bool,
    /// By generation.
    pub codes: Vec<Option<u8>>,
    /// By generation: how many of its dwords exist.
    pub present: Vec<u8>,
}

#[derive(Clone, Debug)]
pub struct Registers {
    pub special: Vec<Register>,
    pub codes: Vec<(String, u16)>,
    pub floats: Vec<InlineFloat>,
    /// How many SGPRs each generation has.
    pub sgprs: Vec<u8>,
}

pub fn load(files: &Files, tree: &Tree) -> Result<Registers> {
    let file = files.get("registers.toml")?;
    let parsed: RegistersFile = file.parse()?;
    let limit = file.lookup("limit", &Name::new(0..0, "sgprs".into()), &tree.limits)?;
    let sgprs: Vec<u8> =
        tree.generations.iter().map(|it| it.capabilities.limits[limit][1].min(255) as u8).collect();
    let has_more = |it: &&Processor| it.capabilities.limits[limit][1] > sgprs[it.generation].into();
    if let Some(Processor { name, .. }) = tree.processors.iter().find(has_more) {
        let processors = files.get("processors.toml")?.tree()?;
        let stated = processors.get(name).and_then(|row| row.get("limits")?.get("sgprs"));
        let cause =
            format!("{name} has more `sgprs` than its generation has codes for; raise that one's");
        return Err(stated.unwrap_or(&processors).place.error(cause));
    }
    let mut special: Vec<Register> = Vec::new();
    for (rows, read_only) in [(&parsed.registers, false), (&parsed.sources, true)] {
        for (name, row) in rows.iter() {
            let dwords = row.dwords.unwrap_or(1);
            let present = tree.resolve(file, &row.present)?.into_iter();
            let register = Register {
                name: file.identifier(name)?,
                doc: row.doc.clone(),
                number: row.number,
                dwords,
                present: present.map(|count| count.map_or(dwords, |&it| it.min(dwords))).collect(),
                any_width: row.any_width || read_only,
                read_only,
                codes: tree.resolve_optional(file, &row.code)?,
            };
            let out_of_range = |start: u8, sgprs: u8| {
                start < sgprs || start.checked_add(register.dwords).is_none()
            };
            let mut places = register.codes.iter().zip(&sgprs);
            if places.any(|(code, &sgprs)| {
                code.iter().chain([&row.number]).any(|&start| out_of_range(start, sgprs))
            }) {
                return Err(file.error(
                    name,
                    format!("`{}` overlaps the SGPRs or the literal's code", register.name),
                ));
            }
            if let Some(other) = special.iter().find(|other| overlap(&register, other)) {
                return Err(
                    file.error(name, format!("`{}` overlaps `{}`", register.name, other.name))
                );
            }
            special.push(register);
        }
    }
    for needs in parsed.floats.iter().filter_map(|float| float.needs.as_ref()) {
        tree.feature(file, needs)?;
    }
    let codes = parsed
        .codes
        .iter()
        .map(|(name, code)| Ok((file.identifier(name)?, *code)))
        .collect::<Result<_>>()?;
    Ok(Registers { special, codes, floats: parsed.floats, sgprs })
}

fn overlap(a: &Register, b: &Register) -> bool {
    let meet = |(x, x_dwords): (u8, u8), (y, y_dwords): (u8, u8)| {
        x < y.saturating_add(y_dwords) && y < x.saturating_add(x_dwords)
    };
    let codes = |it: &Register, at: usize| Some((it.codes[at]?, it.present[at]));
    meet((a.number, a.dwords), (b.number, b.dwords))
        || (0..a.codes.len())
            .filter_map(|at| codes(a, at).zip(codes(b, at)))
            .any(|(x, y)| meet(x, y))
}
