//! Intrinsics that are one instruction.

use crate::instructions::{Instruction, InstructionSet};
use crate::signature::{Accepts, Unit};
use crate::{Files, Name, Result, Table};

/// A function of any other name is an ordinary one.
const PREFIX: &str = "llvm.";
/// The compiler merges, moves and drops these intrinsics, and sets up nothing but their sources.
const IMPURE: [&str; 5] = ["side_effect", "reads_m0", "writes_m0", "writes_exec", "branch"];

/// Each intrinsic's name and the index of its instruction, in order of name.
pub fn load(files: &Files, set: &InstructionSet) -> Result<Vec<(String, usize)>> {
    let file = files.get("intrinsics.toml")?;
    let mut intrinsics = Vec::new();
    for (name, instruction) in file.parse::<Table<Name>>()?.iter() {
        if !name.get_ref().starts_with(PREFIX) {
            return Err(file.error(name, format!("an intrinsic's name starts with `{PREFIX}`")));
        }
        let index = file.lookup("instruction", instruction, &set.instructions)?;
        if let Some(why) = unfit(set, &set.instructions[index]) {
            let cause = format!(
                "`{instruction}` {why}, so its intrinsic needs Rust; inline assembly can reach it"
            );
            return Err(file.error(name, cause));
        }
        intrinsics.push((name.get_ref().clone(), index));
    }
    intrinsics.sort();
    Ok(intrinsics)
}

fn unfit(set: &InstructionSet, instruction: &Instruction) -> Option<String> {
    if instruction.unit != Unit::Valu {
        return Some("is no vector ALU instruction".into());
    }
    let result = instruction.signature.defs[0];
    if result.is_none_or(|it| it.accepts == Accepts::Sgpr && it.ty != "mask") {
        return Some("has no result for each lane".into());
    }
    let properties = set.properties.iter().enumerate();
    let mut own = properties.filter(|(bit, _)| instruction.properties >> bit & 1 != 0);
    let (_, impure) = own.find(|(_, it)| IMPURE.contains(&it.name.as_str()))?;
    Some(format!("has the property `{}`", impure.name))
}
