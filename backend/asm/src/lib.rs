//! AMD GPU assembly in LLVM's syntax.

mod print;

pub use print::{print, print_dual, print_with};
