//! AMD GPU assembly in LLVM's syntax.

mod assemble;
mod disassemble;
mod dump;
mod memory_spelling;
mod parse;
mod print;
mod registers;
mod spelling;
mod text;

pub use assemble::{Diagnostic, Output, assemble, assemble_fragment, stated_target};
pub use disassemble::{disassemble, disassemble_text};
pub use dump::dump;
pub use parse::Instruction;
pub use print::{print, print_dual, print_register, print_with};
pub use registers::parse_register;
