//! Compiles LLVM IR to AMD GPU code, from memory to memory, and runs that code in an emulator.
//!
//! ```
//! use wavec::{Argument, Compiler, Launch};
//!
//! let source = "
//!     define amdgpu_kernel void @answer(ptr addrspace(1) %out) {
//!       store i32 42, ptr addrspace(1) %out
//!       ret void
//!     }";
//! let output = Compiler::for_processor("gfx1100")?.compile(source)?;
//! assert_eq!(output.kernels[0].name, "answer");
//!
//! let mut out = [0; 4];
//! Launch::new([1, 1, 1], [1, 1, 1]).run(&output.bytes, &mut [Argument::Buffer(&mut out)])?;
//! assert_eq!(i32::from_le_bytes(out), 42);
//! # Ok::<(), wavec::Error>(())
//! ```
//!
//! | to | use |
//! | --- | --- |
//! | Compile text or bitcode, and link it with libraries | [`Compiler`], or [`compile`] for the bytes alone |
//! | Make a module without text | [`builder`] |
//! | Learn a kernel's registers, memory and arguments | [`Output::kernels`] |
//! | Learn where the ABI puts each value, and what a processor has | [`Compiler::abi`], [`Processor`] |
//! | Run code in the emulator | [`Launch`], or [`run`] for a launch file |
//! | Assemble and disassemble | [`assemble`], [`disassemble`], [`objdump`] |
//!
//! A `build.rs` can compile a kernel, which the program then takes with
//! `include_bytes!(concat!(env!("OUT_DIR"), "/kernel.hsaco"))`:
//!
//! ```
//! use std::{env, error::Error, fs, path::Path};
//!
//! fn main() -> Result<(), Box<dyn Error>> {
//! #   let folder = tempfile::TempDir::new()?;
//! #   env::set_current_dir(&folder)?;
//! #   fs::write("kernel.ll", "define amdgpu_kernel void @nothing() { ret void }")?;
//! #   unsafe { env::set_var("OUT_DIR", ".") };
//!     println!("cargo::rerun-if-changed=kernel.ll");
//!     let source = wavec::Input::named("kernel.ll", fs::read("kernel.ll")?);
//!     let output = wavec::Compiler::for_processor("gfx1100")?.compile(source)?;
//!     fs::write(Path::new(&env::var("OUT_DIR")?).join("kernel.hsaco"), output.bytes)?;
//! #   assert!(fs::read("kernel.hsaco")?.starts_with(b"\x7fELF"));
//!     Ok(())
//! }
//! ```
//!
//! The crate links no LLVM, starts no other program and touches no file. It starts threads only if
//! [`Options::threads`] asks for them. Bad input is an [`Error`], and so is a panic inside the
//! crate, unless the program is built with `panic = "abort"`.

#![warn(missing_docs)]

mod abi;
mod assembler;
pub mod builder;
mod compare;
mod compiler;
mod error;
mod options;
mod output;
mod processor;
mod run;
mod target;

pub use abi::{FunctionAbi, Location, ModuleAbi, Placement, abi};
pub use assembler::{
    Assembled, AssemblerOptions, ObjdumpOptions, assemble, disassemble, disassemble_text, objdump,
};
pub use compare::{Comparison, Verdict, compare};
pub use compiler::{Compiler, Input, Library, compile, compile_observed};
pub use error::Error;
pub use options::Options;
pub use output::{Kernel, KernelArgument, Output};
pub use processor::{Processor, processors};
pub use run::{Launch, Report, RunOptions, run};
pub use wavec_codegen::emit::FileType;
pub use wavec_codegen::stage::{Observer, Stage};
pub use wavec_emulator::Argument;
