//! Runs a code object in the emulator.

use crate::Error;

/// How to run. Start from the default, and set fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RunOptions {
    /// Whether to print each executed instruction and its results on standard error.
    pub trace: bool,
    /// The most instructions, counted once a wave, that one launch may execute.
    pub step_limit: u64,
}

impl Default for RunOptions {
    fn default() -> Self {
        Self { trace: false, step_limit: wavec_emulator::Options::default().step_limit }
    }
}

/// What a run did, summed over its launches.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// How many launches ran.
    pub launches: usize,
    /// Executed instructions, counted once a wave.
    pub instructions: u64,
    /// Cycles, as the emulator's model counts them.
    pub cycles: u64,
    /// Breaches of the hazard rules that only warn.
    pub warnings: Vec<String>,
}

/// Runs each launch of the JSON text `launches` on a code object, as its OS's driver would.
///
/// # Errors
///
/// If an expectation does not hold, or the code does what the hardware would not forgive.
pub fn run(code_object: &[u8], launches: &str, options: &RunOptions) -> Result<Report, Error> {
    let options = wavec_emulator::Options { trace: options.trace, step_limit: options.step_limit };
    let wavec_emulator::Report { launches, instructions, cycles, warnings, .. } =
        wavec_emulator::run(code_object, launches, &options)
            .map_err(|it| Error::new(it.to_string()))?;
    Ok(Report { launches, instructions, cycles, warnings })
}
