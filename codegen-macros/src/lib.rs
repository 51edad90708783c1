//! Turns the target description into static Rust tables.
//!
//! There is one macro for each topic, and each takes no arguments. The code that it makes uses the hand-written
//! types of the module in `wavec-target` that calls it. Large tables hold integers only, so loading relocates nothing.

mod abi;
mod buffers;
mod controls;
mod costs;
mod expand;
mod formats;
mod hazards;
mod instructions;
mod intrinsics;
mod keywords;
mod memory_model;
mod processors;
mod registers;
mod waits;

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

/// `Counter`, `Dependency`, `Delay` and where the immediates of waits hold them.
#[proc_macro]
pub fn waits(input: TokenStream) -> TokenStream {
    expand(input, waits::generate)
}

/// `Keywords`, and the spellings of cache flags and temporal hints.
#[proc_macro]
pub fn keywords(input: TokenStream) -> TokenStream {
    expand(input, keywords::generate)
}

/// `HwRegister`, `HwField`, `Message`, `Segment` and the apertures.
#[proc_macro]
pub fn hardware_registers(input: TokenStream) -> TokenStream {
    expand(input, controls::hardware_registers)
}

/// `LanePattern` and its DPP controls.
#[proc_macro]
pub fn lane_patterns(input: TokenStream) -> TokenStream {
    expand(input, controls::lane_patterns)
}

/// `ExportKind` and the targets that each generation has.
#[proc_macro]
pub fn export_targets(input: TokenStream) -> TokenStream {
    expand(input, controls::export_targets)
}

/// `BufferField`, the descriptors that code builds, and the codes of formats.
#[proc_macro]
pub fn buffers(input: TokenStream) -> TokenStream {
    expand(input, buffers::generate)
}

/// `Hazard` and the rule of each.
#[proc_macro]
pub fn hazards(input: TokenStream) -> TokenStream {
    expand(input, hazards::generate)
}

/// The intrinsics that are one instruction, in order of name.
#[proc_macro]
pub fn intrinsics(input: TokenStream) -> TokenStream {
    expand(input, intrinsics::generate)
}

/// `Input` and the other names of the ABIs, and the tables of conventions and operating systems.
#[proc_macro]
pub fn abi_tables(input: TokenStream) -> TokenStream {
    expand(input, abi::generate)
}

/// The cache rules of the memory model.
#[proc_macro]
pub fn memory_model(input: TokenStream) -> TokenStream {
    expand(input, memory_model::generate)
}
