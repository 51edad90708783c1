//! The assembler's part in inline assembly. It does not take fragments yet, so all are refused.

use wavec_target::{Operand, Reg, Target};

pub fn assemble_fragment(_: &Target, _: &str) -> Result<Vec<u8>, String> {
    Err("it cannot be assembled".into())
}

pub fn parse_register(_: &Target, _: &str) -> Option<Operand> {
    None
}

pub fn print_register(_: &Target, _: Reg, _: u8, _: &mut String) {}
