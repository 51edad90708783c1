//! Instructions: one row for each meaning, with its opcode and spelling on each generation.
//!
//! On any generation, no two instructions share a spelling, or an opcode within a format. That includes the VOP3
//! opcodes that short forms derive.

use std::collections::HashMap;

use serde::Deserialize;

use crate::costs::{self, CostClass};
use crate::formats::{self, Format};
use crate::processors::Tree;
use crate::signature::{Signature, Unit};
use crate::table::Documented;
use crate::{File, Files, Name, OrAbsent, Result, Spanned, Table};

/// An instruction's properties are the bits of a `u128`.
const MAX_PROPERTIES: usize = 128;

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct InstructionsFile {
    /// Rows that share a format, a cost class and some properties.
    group: Vec<Group>,
}

/// Rows that share a format, a cost and some properties.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct Group {
    /// The format of an opcode that names none, from `formats.toml`.
    format: Name,
    /// The cost class, from `costs.toml`.
    cost: Name,
    /// What all its rows are, from `properties.toml`.
    #[serde(default)]
    properties: Vec<Name>,
    /// An instruction, keyed by its meaning: one key is one operation on every generation.
    instructions: Table<Row>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct Row {
    /// `results <- sources`, each a type with an optional prefix: `f32 <- f32, v.f32`.
    #[serde(default)]
    operands: String,
    /// `true`, or the instruction that takes the first two sources the other way round.
    commutes: Option<Spanned<Commutes>>,
    /// Names from `properties.toml`, added to the group's.
    #[serde(default)]
    properties: Vec<Name>,
    /// What a scalar instruction's immediate means.
    #[serde(default)]
    immediate: Immediate,
    /// The bytes accessed at each address.
    #[serde(default)]
    bytes: u8,
    /// Its opcode within a dual-issue pair.
    dual: Option<u8>,
    /// By generation: how many times four cycles an `mfma` instruction holds the matrix unit.
    #[serde(default)]
    passes: Table<u8>,
    /// By generation: forms and modifiers that the row would have by its operands and properties, but has not there.
    #[serde(default)]
    lacks: Table<Vec<Lack>>,
    /// A feature that the processor must also have.
    needs: Option<Name>,
    /// By generation: a number in the group's format, `"vop3 0x30f"` for another format, or `false` where it is gone.
    opcode: Table<OrAbsent<Code>>,
    /// By generation: its mnemonic, where that is not the key.
    #[serde(default)]
    spelling: Table<String>,
    /// By generation: other names that the assembler takes for it. One that ends in `_e64` names only the VOP3 form.
    #[serde(default)]
    aliases: Table<Vec<String>>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(
    untagged,
    expecting = "expected `true`, or the instruction that takes the first two sources the other way round"
)]
enum Commutes {
    Itself(bool),
    With(String),
}

#[derive(Clone, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(
    untagged,
    expecting = "expected an opcode, a format and an opcode such as \"vop3 0x30f\", or `false`"
)]
enum Code {
    InGroupFormat(u16),
    InOtherFormat(String),
}

/// What a vector instruction may have on one generation and lack on another.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Lack {
    /// The VOP3 form of a short instruction.
    Vop3,
    /// The SDWA form.
    Sdwa,
    /// The DPP and DPP8 forms.
    Dpp,
    /// `clamp`.
    Clamp,
    /// The output multiplier.
    Omod,
    /// The choice of halves, unless the processor has `true16`.
    OpSel,
}

/// What the immediate of a scalar instruction means.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Immediate {
    #[default]
    None,
    Number,
    Optional,
    Hex,
    SignedHex,
    Branch,
    Waitcnt,
    Depctr,
    Delay,
    Hwreg,
    Message,
    IndexMode,
}

/// An instruction on one generation.
#[derive(Clone, Debug)]
pub struct Encoding {
    pub format: usize,
    pub code: u16,
    /// The opcode of the VOP3 form that a short form derives.
    pub vop3_code: Option<u16>,
    pub spelling: String,
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub name: String,
    pub unit: Unit,
    pub signature: Signature,
    pub commuted: Option<usize>,
    /// Bit i is [`InstructionSet::properties`]`[i]`.
    pub properties: u128,
    pub cost: usize,
    pub immediate: Immediate,
    pub bytes: u8,
    pub dual: Option<u8>,
    /// By generation; zero for any but an `mfma` instruction.
    pub passes: Vec<u8>,
    /// By generation.
    pub lacks: Vec<Vec<Lack>>,
    /// By generation. It outlasts the opcode, since a dual-issue pair may still hold the instruction.
    pub spellings: Vec<String>,
    /// By generation.
    pub aliases: Vec<Vec<String>>,
    /// The feature that a processor of a listed generation must also have.
    pub needs: Option<usize>,
    /// By generation.
    pub encodings: Vec<Option<Encoding>>,
}

impl AsRef<str> for Instruction {
    fn as_ref(&self) -> &str {
        &self.name
    }
}

#[derive(Clone, Debug)]
pub struct InstructionSet {
    pub formats: Vec<Format>,
    pub properties: Vec<Documented>,
    pub costs: Vec<CostClass>,
    pub instructions: Vec<Instruction>,
}

/// Something that only one instruction may have.
#[derive(PartialEq, Eq, Hash)]
enum Claim {
    Name(String),
    Dual(u8),
    Opcode { generation: usize, format: usize, code: u16 },
    Spelling { generation: usize, text: String },
}

impl InstructionSet {
    pub fn load(files: &Files, tree: &Tree) -> Result<InstructionSet> {
        let properties = files.get("properties.toml")?;
        let mut set = InstructionSet {
            formats: formats::load(files, tree)?,
            properties: Documented::load(properties)?,
            costs: costs::load(files, tree)?,
            instructions: Vec::new(),
        };
        if set.properties.len() > MAX_PROPERTIES {
            return Err(properties.error_at(0..0, format!("more than {MAX_PROPERTIES} properties")));
        }
        let mut owners = HashMap::new();
        let mut partners = Vec::new();
        for file in files.under("instructions") {
            for group in file.parse::<InstructionsFile>()?.group {
                for (name, row) in group.instructions.iter() {
                    let index = set.instructions.len();
                    let mut instruction = set.instruction(tree, file, &group, name, row)?;
                    for claim in set.claims(&instruction) {
                        if let Some(&other) = owners.get(&claim) {
                            return Err(
                                file.error(name, set.clash(tree, &claim, &instruction, other))
                            );
                        }
                        owners.insert(claim, index);
                    }
                    match row.commutes.as_ref().map(|it| (it.span(), it.get_ref())) {
                        Some((_, Commutes::Itself(true))) => instruction.commuted = Some(index),
                        Some((span, Commutes::With(other))) => {
                            partners.push((index, file, Name::new(span, other.clone())))
                        }
                        _ => {}
                    }
                    set.instructions.push(instruction);
                }
            }
        }
        for (index, file, other) in &partners {
            set.instructions[*index].commuted =
                Some(file.lookup("instruction", other, &set.instructions)?);
        }
        for (index, file, other) in &partners {
            let this = &set.instructions[*index];
            if this.commuted.and_then(|other| set.instructions[other].commuted) != Some(*index) {
                return Err(file.error(
                    other,
                    format!("`{}` does not commute back to `{}`", other.get_ref(), this.name),
                ));
            }
        }
        Ok(set)
    }

    /// The index of the format that short forms derive.
    pub fn vop3(&self) -> Option<usize> {
        self.formats.iter().position(|format| format.name == "vop3")
    }

    fn instruction(
        &self,
        tree: &Tree,
        file: &File,
        group: &Group,
        name: &Name,
        row: &Row,
    ) -> Result<Instruction> {
        let format = file.lookup("format", &group.format, &self.formats)?;
        let unit = self.formats[format]
            .unit
            .ok_or_else(|| file.error(&group.format, "this format has no opcodes"))?;
        let mut properties = 0u128;
        for property in group.properties.iter().chain(&row.properties) {
            properties |= 1 << file.lookup("property", property, &self.properties)?;
        }
        let has = |property: &str| {
            let bit = self.properties.iter().position(|it| it.name == property);
            bit.is_some_and(|bit| properties >> bit & 1 != 0)
        };
        let signature = Signature::parse(&row.operands, unit).map_err(|it| file.error(name, it))?;
        for (place, spelling) in row.spelling.iter() {
            file.identifier(&Name::new(place.span(), spelling.clone()))?;
        }
        let derives_vop3 = !has("no_vop3");
        let spellings = tree.resolve(file, &row.spelling)?.into_iter();
        let spellings: Vec<_> = spellings.map(|it| it.unwrap_or(name.get_ref()).clone()).collect();
        let passes = tree.resolve(file, &row.passes)?.into_iter();
        let passes: Vec<u8> = passes.map(|it| it.copied().unwrap_or(0)).collect();
        let lacks = tree.resolve(file, &row.lacks)?.into_iter();
        let lacks: Vec<Vec<Lack>> = lacks.map(|it| it.cloned().unwrap_or_default()).collect();
        let aliases = tree.resolve(file, &row.aliases)?.into_iter();
        let mut encodings = Vec::new();
        for (generation, code) in tree.resolve_optional(file, &row.opcode)?.into_iter().enumerate()
        {
            let (format, code) = match code {
                None => {
                    encodings.push(None);
                    continue;
                }
                Some(Code::InGroupFormat(code)) => (format, code),
                Some(Code::InOtherFormat(text)) => self.format_and_code(file, name, &text)?,
            };
            let layout = self.formats[format].layouts[generation].as_ref();
            let fits = |it: &&formats::Layout| u64::from(code) >> it.opcode_width() == 0;
            let Some(layout) =
                layout.filter(fits).filter(|_| self.formats[format].unit == Some(unit))
            else {
                let (format, generation) =
                    (&self.formats[format].name, &tree.generations[generation].name);
                return Err(file.error(
                    name,
                    format!("opcode {code:#x} does not fit {format} on {generation}"),
                ));
            };
            let derives_vop3 = derives_vop3 && !lacks[generation].contains(&Lack::Vop3);
            let fields = layout.source_fields().filter(|_| matches!(unit, Unit::Salu | Unit::Valu));
            if fields.is_some_and(|fields| fields < signature.named_sources()) {
                let (format, generation) =
                    (&self.formats[format].name, &tree.generations[generation].name);
                let cause =
                    format!("`{name}` has more sources than {format} holds on {generation}");
                return Err(file.error(name, cause));
            }
            let vop3_code = layout.vop3_base.filter(|_| derives_vop3).map(|base| base + code);
            if has("mfma") != (passes[generation] != 0) {
                return Err(file.error(name, "a row has `passes` if and only if it is `mfma`"));
            }
            let spelling = spellings[generation].clone();
            encodings.push(Some(Encoding { format, code, vop3_code, spelling }));
        }
        Ok(Instruction {
            name: file.identifier(name)?,
            unit,
            signature,
            commuted: None,
            properties,
            cost: file.lookup(
                "cost class",
                &group.cost,
                self.costs.iter().map(|class| &class.name),
            )?,
            immediate: row.immediate,
            bytes: row.bytes,
            dual: row.dual,
            passes,
            lacks,
            spellings,
            aliases: aliases.map(|it| it.cloned().unwrap_or_default()).collect(),
            needs: row.needs.as_ref().map(|feature| tree.feature(file, feature)).transpose()?,
            encodings,
        })
    }

    fn format_and_code(&self, file: &File, place: &Name, text: &str) -> Result<(usize, u16)> {
        let parts = text
            .split_once("0x")
            .and_then(|(format, code)| Some((format, u16::from_str_radix(code.trim(), 16).ok()?)));
        let (format, code) = parts.ok_or_else(|| {
            file.error(place, format!("`{text}` is not a format and a hex opcode"))
        })?;
        Ok((
            file.lookup(
                "format",
                &Name::new(place.span(), format.trim().to_owned()),
                &self.formats,
            )?,
            code,
        ))
    }

    fn claims(&self, instruction: &Instruction) -> Vec<Claim> {
        let mut claims = vec![Claim::Name(instruction.name.clone())];
        claims.extend(instruction.dual.map(Claim::Dual));
        for (generation, encoding) in instruction.encodings.iter().enumerate() {
            let Some(encoding) = encoding else { continue };
            let codes =
                [Some((encoding.format, encoding.code)), self.vop3().zip(encoding.vop3_code)];
            claims.extend(codes.into_iter().flatten().map(|(format, code)| Claim::Opcode {
                generation,
                format,
                code,
            }));
            let names = [&encoding.spelling].into_iter().chain(&instruction.aliases[generation]);
            claims.extend(names.map(|text| Claim::Spelling { generation, text: text.clone() }));
        }
        claims
    }

    fn clash(&self, tree: &Tree, claim: &Claim, instruction: &Instruction, other: usize) -> String {
        let on = |generation: &usize| &tree.generations[*generation].name;
        let what = match claim {
            Claim::Name(name) => return format!("`{name}` is defined twice"),
            Claim::Dual(code) => format!("dual-issue opcode {code}"),
            Claim::Opcode { generation, format, code } => {
                format!("{} opcode {code:#x} on {}", self.formats[*format].name, on(generation))
            }
            Claim::Spelling { generation, text } => {
                format!("the spelling `{text}` on {}", on(generation))
            }
        };
        format!(
            "`{}` overlaps `{}`: both have {what}",
            instruction.name, self.instructions[other].name
        )
    }
}
