//! A fault in a module, with its place.

use std::fmt;

/// Why a module cannot be read or compiled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The line of the source, from 1; 0 when the fault has no one place.
    pub line: u32,
    /// The column in bytes, from 1; 0 when only the line is known.
    pub column: u32,
    pub cause: String,
}

impl Error {
    pub fn at(line: u32, cause: impl Into<String>) -> Self {
        Self { line, column: 0, cause: cause.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}: {}", self.line, self.cause)
    }
}

impl std::error::Error for Error {}
