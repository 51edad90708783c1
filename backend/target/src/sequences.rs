//! Intrinsics that are a piece of inline assembly.

use crate::processor::GENERATIONS;
use crate::{Opcode, Target};

wavec_codegen_macros::sequences!();

struct Row {
    name: &'static str,
    ty: &'static str,
    constraints: &'static str,
    opcode: Opcode,
    operands: &'static str,
    group: usize,
}

/// A row of `sequences.toml`, for one processor.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sequence {
    /// The result and the arguments, as LLVM prints them.
    pub ty: &'static str,
    pub constraints: &'static str,
    pub text: String,
}

impl Target {
    /// The first row of exactly this name for which this processor has a text and the instruction.
    pub fn sequence(&self, name: &str) -> Option<Sequence> {
        let rows = &ROWS[ROWS.partition_point(|row| row.name < name)..];
        rows.iter().take_while(|row| row.name == name).find_map(|row| {
            let text = TEXTS[row.group][self.generation()].filter(|_| self.supports(row.opcode))?;
            let instruction = format!("{} {}", self.mnemonic(row.opcode), row.operands);
            let text = text.replace(PLACEHOLDER, &instruction);
            Some(Sequence { ty: row.ty, constraints: row.constraints, text })
        })
    }
}
