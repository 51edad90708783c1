//! A strict emulator for AMD GPU code objects.
//!
//! It loads a finished code object as a driver does, runs the launches of a launch file, and checks
//! their results. It stops where hardware would go on and be wrong: at a register used before its
//! wait, an unresolved hazard, an access out of bounds, a register beyond the declared count, or a
//! never-written value that matters. It is a model, and so is its cycle count.

mod check;
mod compare;
mod cycles;
mod direct;
mod driver;
mod error;
mod execute;
mod expect;
mod launch;
mod machine;
mod meaning;
mod memory;
mod program;
mod seeded;
mod unwritten;
mod wave;

use wavec_object::CodeObject;

pub use compare::{Comparison, Verdict, compare};
pub use direct::{Argument, Grid, launch};
use driver::Dispatch;
pub use error::{Error, Fault, Mismatch};
use memory::Memory;
use program::Program;

/// How to run.
#[derive(Clone, Debug)]
pub struct Options {
    /// Print each executed instruction and its results on standard error.
    pub trace: bool,
    /// The most instructions, counted once a wave, that one launch may execute.
    pub step_limit: u64,
}

impl Default for Options {
    fn default() -> Self {
        Options { trace: false, step_limit: 50_000_000 }
    }
}

/// What a run did, summed over its launches.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    pub launches: usize,
    /// Executed instructions, counted once a wave.
    pub instructions: u64,
    /// Modelled cycles.
    pub cycles: u64,
    /// Breaches of the hazard rules that only warn, once for each rule and instruction.
    pub warnings: Vec<String>,
}

fn load(code_object: &[u8]) -> Result<CodeObject, Error> {
    CodeObject::load_with(code_object, Memory::CODE_BASE, &driver::symbol)
        .map_err(|cause| Error::CodeObject(cause.to_string()))
}

/// Runs every launch of `launch_json` on `code_object` and checks its expectations.
pub fn run(code_object: &[u8], launch_json: &str, options: &Options) -> Result<Report, Error> {
    let launches = launch::parse(launch_json)?;
    let object = load(code_object)?;
    let mut program = Program::new(&object);
    let mut report = Report::default();
    for (index, launch) in launches.iter().enumerate() {
        let label = format!("launch {index} (`{}`)", launch.name());
        let (dispatch, mut memory) = Dispatch::new(&object, launch)
            .map_err(|cause| Error::Launch { launch: label.clone(), cause })?;
        machine::run(&dispatch, &label, &mut program, &mut memory, options, &mut report)?;
        dispatch.check_buffers(&label, &mut memory)?;
        report.launches += 1;
    }
    Ok(report)
}
