//! The library's one error.

use std::fmt;

/// Why a module did not compile, a line did not assemble, an object could not be read, or a launch did not pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(wavec_ir::Error);

impl Error {
    pub(crate) fn new(cause: impl Into<String>) -> Self {
        Self(wavec_ir::Error::at(0, cause))
    }

    /// The line of the source, from 1, if the fault has one.
    pub fn line(&self) -> Option<u32> {
        (self.0.line != 0).then_some(self.0.line)
    }

    /// The column in bytes, from 1, if it is known.
    pub fn column(&self) -> Option<u32> {
        (self.0.column != 0).then_some(self.0.column)
    }

    /// What is wrong, without the place.
    pub fn cause(&self) -> &str {
        &self.0.cause
    }
}

#[doc(hidden)]
impl From<wavec_ir::Error> for Error {
    fn from(error: wavec_ir::Error) -> Self {
        Self(error)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.line().is_some() { self.0.fmt(f) } else { f.write_str(self.cause()) }
    }
}

impl std::error::Error for Error {}
