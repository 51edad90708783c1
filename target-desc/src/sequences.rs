//! Intrinsics that are a piece of inline assembly.

use serde::Deserialize;

use crate::instructions::InstructionSet;
use crate::processors::Tree;
use crate::{Files, Name, OrAbsent, Result, Table, intrinsics};

/// Where a group's text takes each intrinsic's instruction.
pub const PLACEHOLDER: &str = "INSTRUCTION";

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct Group {
    /// By generation, the assembly around the word `INSTRUCTION`.
    text: Table<OrAbsent<String>>,
    /// The intrinsics that share the text, by their whole names.
    intrinsics: Table<Row>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct Row {
    /// The result and the arguments as LLVM prints them, such as `i32 (i32, ptr)`.
    r#type: String,
    /// Where the results and the arguments go, as in a call of inline assembly.
    #[serde(default)]
    constraints: String,
    /// An instruction's name in the description, and its operands.
    instruction: Name,
}

#[derive(Debug)]
pub struct Sequence {
    pub name: String,
    pub ty: String,
    pub constraints: String,
    /// Its instruction's index in the instruction set.
    pub instruction: usize,
    /// What follows the instruction's name.
    pub operands: String,
    /// Its group's index in [`Sequences::texts`].
    pub group: usize,
}

#[derive(Debug)]
pub struct Sequences {
    /// In order of name, and then of group.
    pub rows: Vec<Sequence>,
    /// Each group's text on each generation.
    pub texts: Vec<Vec<Option<String>>>,
}

pub fn load(files: &Files, tree: &Tree, set: &InstructionSet) -> Result<Sequences> {
    let file = files.get("sequences.toml")?;
    let (mut rows, mut texts) = (Vec::new(), Vec::new());
    for (group, (_, Group { text, intrinsics })) in file.parse::<Table<Group>>()?.iter().enumerate()
    {
        for (generation, OrAbsent(text)) in text.iter() {
            if text.as_ref().is_some_and(|it| it.matches(PLACEHOLDER).count() != 1) {
                return Err(file.error(generation, format!("a text has `{PLACEHOLDER}` once")));
            }
        }
        texts.push(tree.resolve_optional(file, text)?);
        for (name, row) in intrinsics.iter() {
            intrinsics::check_name(file, name)?;
            let line = row.instruction.get_ref();
            let (key, operands) = line.split_once(' ').unwrap_or((line, ""));
            let key = Name::new(row.instruction.span(), key.to_owned());
            rows.push(Sequence {
                name: name.get_ref().clone(),
                ty: row.r#type.clone(),
                constraints: row.constraints.clone(),
                instruction: file.lookup("instruction", &key, &set.instructions)?,
                operands: operands.to_owned(),
                group,
            });
        }
    }
    rows.sort_by(|a: &Sequence, b| a.name.cmp(&b.name));
    Ok(Sequences { rows, texts })
}
