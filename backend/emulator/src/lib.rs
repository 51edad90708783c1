//! A strict emulator for AMD GPU code objects.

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
    /// Breaches of the hazard rules that only warn.
    pub warnings: Vec<String>,
}

/// Why a run failed.
#[derive(Debug)]
pub struct Error(String);

impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

/// Runs every launch of `launch_json` on `code_object` and checks its expectations.
pub fn run(_code_object: &[u8], _launch_json: &str, _options: &Options) -> Result<Report, Error> {
    Err(Error("the emulator cannot execute code yet".into()))
}
