//! Compiles LLVM IR to AMD GPU code, from memory to memory, and runs that code in an emulator.
//! It also has an assembler and a disassembler: [`assemble`], [`disassemble`] and [`objdump`].
//!
//! The crate links no LLVM, starts no other program, touches no file and keeps no global state. It
//! starts threads only if [`Options::threads`] asks for them.
//!
//! ```
//! let source = "
//!     define amdgpu_kernel void @answer(ptr addrspace(1) %out) {
//!       store i32 42, ptr addrspace(1) %out
//!       ret void
//!     }";
//! let launch = r#"{"launches": [{"name": "one lane", "kernel": "answer", "dims": 1,
//!     "grid": [1, 1, 1], "block": [1, 1, 1],
//!     "args": [{"buffer": 4, "expect": {"type": "u32", "data": "2a000000"}}]}]}"#;
//!
//! for processor in wavec::processors() {
//!     let code = wavec::compile(source, &wavec::Options::for_processor(processor))?;
//!     let report = wavec::run(&code, launch, &wavec::RunOptions::default())?;
//!     assert_eq!(report.launches, 1);
//! }
//! # Ok::<(), wavec::Error>(())
//! ```

#![warn(missing_docs)]

mod abi;
mod assembler;
mod error;
mod run;
mod target;

pub use abi::{FunctionAbi, Location, ModuleAbi, Placement, abi};
pub use assembler::{
    Assembled, AssemblerOptions, ObjdumpOptions, assemble, disassemble, disassemble_text, objdump,
};
pub use error::Error;
pub use run::{Report, RunOptions, run};
pub use wavec_codegen::emit::FileType;
pub use wavec_codegen::stage::{Observer, Stage};

use wavec_codegen::Job;
use wavec_codegen::stage::Stopwatch;

/// How to compile. Start from [`Options::for_processor`] or the default, and set fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// One of [`processors`]. With `None`, the `target-cpu` of the module's functions applies.
    pub processor: Option<String>,
    /// With `None`, the module's triple applies, or else [`Options::fallback_triple`].
    pub triple: Option<String>,
    /// The triple of a module that states none. With `None`, it is `amdgcn-amd-amdhsa`.
    pub fallback_triple: Option<String>,
    /// Features as llc's `-mattr` takes them: `+wavefrontsize64,-xnack`.
    pub features: String,
    /// What to produce. The default is a loadable code object.
    pub file_type: FileType,
    /// The code object version, such as 5, for a module that states none.
    pub code_object_version: Option<u32>,
    /// Whether to run the passes that only make the code better. The default is to.
    pub optimize: bool,
    /// How many threads may compile functions. The default, 1, is the caller's own.
    /// The output does not depend on it.
    pub threads: usize,
    /// Whether to check the compiler's own work after each stage.
    pub verify: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            processor: None,
            triple: None,
            fallback_triple: None,
            features: String::new(),
            file_type: FileType::default(),
            code_object_version: None,
            optimize: true,
            threads: 1,
            verify: false,
        }
    }
}

impl Options {
    /// The default options, for this processor.
    pub fn for_processor(processor: &str) -> Self {
        Self { processor: Some(processor.to_owned()), ..Self::default() }
    }
}

/// The names of the processors that can be compiled for.
pub fn processors() -> impl Iterator<Item = &'static str> + Clone {
    wavec_target::Target::names().iter().copied()
}

/// Compiles a module of LLVM IR text, and gives the bytes of the file.
///
/// # Errors
///
/// If the IR is invalid or uses what is not supported, or the options name an unknown target.
pub fn compile(source: impl AsRef<[u8]>, options: &Options) -> Result<Vec<u8>, Error> {
    compile_observed(source.as_ref(), options, &())
}

/// As [`compile`], and shows `observer` each stage's time and, if it asks, its result.
pub fn compile_observed(
    source: &[u8],
    options: &Options,
    observer: &dyn Observer,
) -> Result<Vec<u8>, Error> {
    let (module, job) = read(source, options, observer)?;
    Ok(wavec_codegen::compile(module, &job)?)
}

fn read<'a>(
    source: &[u8],
    options: &Options,
    observer: &'a dyn Observer,
) -> Result<(wavec_ir::Module, Job<'a>), Error> {
    let mut watch = Stopwatch::start(observer);
    let mut module = wavec_ir::read(source)?;
    wavec_ir::verify(&module)?;
    watch.lap(Stage::Read, || wavec_ir::print(&module));
    let Options { file_type, optimize, threads, verify, .. } = *options;
    let abi = target::choose(&module, options)?;
    module.triple = options.triple.clone().or(module.triple);
    Ok((module, Job { abi, file_type, optimize, threads, verify, observer }))
}
