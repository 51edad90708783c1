//! AMD GPU assembly in LLVM's syntax.

mod lines;
mod parse;
mod print;
mod spelling;

pub use lines::{disassemble, list};
pub use parse::Instruction;
pub use print::{print, print_dual, print_with};
