//! Intrinsics that are one instruction.

use crate::instructions::InstructionSet;
use crate::{Files, Name, Result, Table};

/// Each intrinsic's name and the index of its instruction, in order of name.
pub fn load(files: &Files, set: &InstructionSet) -> Result<Vec<(String, usize)>> {
    let file = files.get("intrinsics.toml")?;
    let mut intrinsics = Vec::new();
    for (name, instruction) in file.parse::<Table<Name>>()?.iter() {
        intrinsics.push((
            name.get_ref().clone(),
            file.lookup("instruction", instruction, &set.instructions)?,
        ));
    }
    intrinsics.sort();
    Ok(intrinsics)
}
