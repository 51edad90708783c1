//! Intrinsics that are one instruction.

use crate::instructions::{Instruction, InstructionSet};
use crate::signature::{Accepts, Unit};
use crate::{File, Files, Name, Result, Table};

/// A function of any other name is an ordinary one.
const PREFIX: &str = "llvm.";
/// The compiler sets up and follows none of these.
const UNTRACKED: [&str; 5] = ["writes_m0", "writes_exec", "reads_scc", "reads_vcc", "branch"];
/// What an argument may be, other than a source.
const ROLES: [&str; 21] = [
    "old",
    "address",
    "m0",
    "unused",
    "immediate",
    "clamp",
    "truth_table",
    "fetch_inactive",
    "bound_control",
    "source_part",
    "result_part",
    "first_signed",
    "second_signed",
    "dpp_control",
    "row_mask",
    "bank_mask",
    "dpp8_lanes",
    "attribute",
    "channel",
    "high_half",
    "parameter",
];
pub const MAX_ARGUMENTS: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Source(u8),
    Named(&'static str),
}

#[derive(Debug)]
pub struct Intrinsic {
    pub name: String,
    /// Its index in the instruction set.
    pub instruction: usize,
    /// What each argument is.
    pub roles: Vec<Role>,
}

/// A row's instruction, and what follows its opening bracket.
pub fn split_row(row: &str) -> (&str, Option<&str>) {
    row.split_once('(').map_or((row, None), |(instruction, list)| (instruction, Some(list)))
}

pub(crate) fn check_name(file: &File, name: &Name) -> Result<()> {
    match name.get_ref().starts_with(PREFIX) {
        true => Ok(()),
        false => Err(file.error(name, format!("an intrinsic's name starts with `{PREFIX}`"))),
    }
}

/// The intrinsics in order of name.
pub fn load(files: &Files, set: &InstructionSet) -> Result<Vec<Intrinsic>> {
    let file = files.get("intrinsics.toml")?;
    let mut intrinsics = Vec::new();
    for (name, row) in file.parse::<Table<Name>>()?.iter() {
        check_name(file, name)?;
        let (key, list) = split_row(row.get_ref());
        let key = Name::new(row.span(), key.to_owned());
        let instruction = file.lookup("instruction", &key, &set.instructions)?;
        let row = Row { set, instruction: &set.instructions[instruction] };
        let roles = row.roles(list).map_err(|why| file.error(name, format!("`{key}` {why}")))?;
        intrinsics.push(Intrinsic { name: name.get_ref().clone(), instruction, roles });
    }
    intrinsics.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(intrinsics)
}

struct Row<'a> {
    set: &'a InstructionSet,
    instruction: &'a Instruction,
}

impl Row<'_> {
    fn has(&self, property: &str) -> bool {
        let bit = self.set.properties.iter().position(|it| it.name == property);
        bit.is_some_and(|bit| self.instruction.properties >> bit & 1 != 0)
    }

    fn roles(&self, list: Option<&str>) -> std::result::Result<Vec<Role>, String> {
        let Instruction { unit, signature, .. } = self.instruction;
        let needs_text = |why: &str| format!("{why}, so its intrinsic belongs in sequences.toml");
        let is_scalar = |ty, accepts| accepts == Accepts::Sgpr && ty != "mask";
        if *unit == Unit::Valu && signature.defs[0].is_none_or(|it| is_scalar(it.ty, it.accepts)) {
            return Err(needs_text("has no result for each lane"));
        }
        if let Some(property) = UNTRACKED.iter().find(|property| self.has(property)) {
            return Err(needs_text(&format!("has the property `{property}`")));
        }
        let role = |index| match signature.tied == Some(index) {
            true => Role::Named("old"),
            false => Role::Source(index),
        };
        let sources = (0..).zip(signature.srcs).filter_map(|(at, it)| it.map(|_| role(at)));
        let mut needed: Vec<Role> = sources.collect();
        let roles = match list {
            Some(list) => parse(list)?,
            None if *unit == Unit::Valu => needed.clone(),
            None => return Err("is no vector ALU instruction, so its arguments need a list".into()),
        };
        let accesses_memory = self.has("load") || self.has("store");
        if matches!(unit, Unit::Lds | Unit::Global) && accesses_memory && !self.has("store") {
            needed = vec![Role::Named("address")];
        } else if !matches!(unit, Unit::Valu | Unit::Salu)
            && !needed.is_empty()
            && (accesses_memory || *unit != Unit::Lds)
        {
            return Err(needs_text("is no plain load from LDS or global memory"));
        }
        needed.extend(self.has("reads_m0").then_some(Role::Named("m0")));
        let show = |role: &Role| match role {
            Role::Source(index) => index.to_string(),
            Role::Named(name) => name.to_string(),
        };
        let count = |role: &Role| roles.iter().filter(|&it| it == role).count();
        if let Some(role) = needed.iter().find(|role| count(role) != 1) {
            return Err(format!("needs one argument that is `{}`", show(role)));
        }
        match roles.iter().find(|role| !needed.contains(role) && !self.allows(**role, &roles)) {
            Some(role) => Err(format!("has no use for an argument that is `{}`", show(role))),
            None => Ok(roles),
        }
    }

    /// Whether `role`, which is one of `roles`, means something although it could be left out.
    fn allows(&self, role: Role, roles: &[Role]) -> bool {
        let is_vector = self.instruction.unit == Unit::Valu;
        let has_dpp = roles.contains(&Role::Named("dpp_control"));
        let Role::Named(name) = role else { return false };
        match name {
            "unused" => true,
            "immediate" => matches!(self.instruction.unit, Unit::Salu | Unit::Lds),
            "clamp" | "dpp_control" | "dpp8_lanes" | "first_signed" | "second_signed" => is_vector,
            "old" | "row_mask" | "bank_mask" => has_dpp,
            "fetch_inactive" | "bound_control" => has_dpp || self.has("lane_controls"),
            "attribute" | "channel" | "parameter" => self.has("attribute"),
            "high_half" => self.has("attribute") || self.has("cross_lane"),
            "truth_table" => self.has("truth_table"),
            "source_part" => self.has("reads_half") || self.has("reads_byte"),
            "result_part" => self.has("writes_half") || self.has("writes_byte"),
            _ => false,
        }
    }
}

fn parse(list: &str) -> std::result::Result<Vec<Role>, String> {
    let list = list.strip_suffix(')').ok_or("has a list of arguments with no `)`")?;
    let role = |word: &str| {
        let named = || ROLES.into_iter().find(|&role| role == word).map(Role::Named);
        word.parse().ok().map(Role::Source).or_else(named).ok_or_else(|| {
            format!("has no argument `{word}`; write a source's number or {}", ROLES.join(", "))
        })
    };
    let words = list.split(',').map(str::trim).filter(|word| !word.is_empty());
    if words.clone().count() > MAX_ARGUMENTS {
        return Err(format!("has more than {MAX_ARGUMENTS} arguments"));
    }
    words.map(role).collect()
}
