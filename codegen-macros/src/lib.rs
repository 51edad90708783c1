//! Turns the target description into static Rust tables.
//!
//! There is one macro for each topic, and each takes no arguments. The code that it makes uses the hand-written
//! types of the module in `wavec-target` that calls it. Large tables hold integers only, so loading relocates nothing.

mod costs;
mod expand;
mod formats;
mod instructions;
mod processors;
mod registers;

use proc_macro::TokenStream;

use expand::expand;

/// `Feature`, `Limits` and the table of processors.
#[proc_macro]
pub fn processors(input: TokenStream) -> TokenStream {
    expand(input, processors::generate)
}

/// The constants of `Reg`, the inline floats, and the codes of registers on each generation.
#[proc_macro]
pub fn registers(input: TokenStream) -> TokenStream {
    expand(input, registers::generate)
}

/// `Format`, `Field` and the layouts of each generation.
#[proc_macro]
pub fn formats(input: TokenStream) -> TokenStream {
    expand(input, formats::generate)
}

/// `Opcode`, what each one means, and its encoding on each generation.
#[proc_macro]
pub fn instructions(input: TokenStream) -> TokenStream {
    expand(input, instructions::generate)
}

/// `CostClass` and the cycles of each generation.
#[proc_macro]
pub fn costs(input: TokenStream) -> TokenStream {
    expand(input, costs::generate)
}
