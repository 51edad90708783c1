//! Why a run failed.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// The launch file is malformed.
    LaunchFile(String),
    /// The code object cannot be loaded.
    CodeObject(String),
    /// A launch does not fit its kernel or shader.
    Launch {
        launch: String,
        cause: String,
    },
    Fault(Box<Fault>),
    Mismatch(Box<Mismatch>),
}

/// An instruction broke a rule.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub launch: String,
    pub workgroup: [u32; 3],
    pub wave: usize,
    /// Its address in the code object, its function, and its assembly.
    pub instruction: String,
    pub cause: String,
}

/// A buffer, a returned register or an export differs from its expectation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mismatch {
    pub launch: String,
    /// The first element or lane that fails.
    pub place: String,
    pub got: String,
    pub wanted: String,
    /// How many of the buffer's elements fail.
    pub failures: usize,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Error::LaunchFile(cause) => write!(f, "bad launch file: {cause}"),
            Error::CodeObject(cause) => f.write_str(cause),
            Error::Launch { launch, cause } => write!(f, "{launch}: {cause}"),
            Error::Fault(fault) => {
                let Fault { launch, workgroup, wave, instruction, cause } = &**fault;
                write!(f, "{launch}, work-group {workgroup:?}, wave {wave}: {instruction}: {cause}")
            }
            Error::Mismatch(mismatch) => {
                let Mismatch { launch, place, got, wanted, failures } = &**mismatch;
                write!(f, "{launch}, {place}: got {got}, wanted {wanted}")?;
                if *failures > 1 {
                    write!(f, "; {failures} elements differ")?;
                }
                Ok(())
            }
        }
    }
}

impl std::error::Error for Error {}
