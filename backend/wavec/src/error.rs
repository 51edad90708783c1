//! The library's one error, and the guard that turns a panic into it.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Why a module did not compile, a line did not assemble, an object could not be read, or a launch did not pass.
///
/// ```
/// let input = wavec::Input::named("k.ll", "define void @f() {\n  ret i32 0\n}");
/// let error = wavec::Compiler::for_processor("gfx1100")?.compile(input).unwrap_err();
/// assert_eq!((error.input(), error.line()), (Some("k.ll"), Some(2)));
/// # Ok::<(), wavec::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    input: Option<Box<str>>,
    fault: wavec_ir::Error,
    is_internal: bool,
}

impl Error {
    pub(crate) fn new(cause: impl Into<String>) -> Self {
        Self::at(wavec_ir::Error::at(0, cause))
    }

    pub(crate) fn at(fault: wavec_ir::Error) -> Self {
        Self::in_input("", fault)
    }

    pub(crate) fn in_input(name: &str, fault: wavec_ir::Error) -> Self {
        Self { input: (!name.is_empty()).then(|| name.into()), fault, is_internal: false }
    }

    /// The name of the input or library at fault, if it was given one. For a module from the
    /// [`builder`](crate::builder), it is the Rust file that made the faulty call.
    pub fn input(&self) -> Option<&str> {
        self.input.as_deref()
    }

    /// The line of the source, from 1, if the fault has one.
    pub fn line(&self) -> Option<u32> {
        (self.fault.line != 0).then_some(self.fault.line)
    }

    /// The column in bytes, from 1, if it is known.
    pub fn column(&self) -> Option<u32> {
        (self.fault.column != 0).then_some(self.fault.column)
    }

    /// What is wrong, without the place. The wording may change.
    pub fn cause(&self) -> &str {
        &self.fault.cause
    }

    /// Whether this is a caught panic: a bug in wavec, or in an [`Observer`](crate::Observer).
    /// The compiler that gave it can still be used.
    pub fn is_internal(&self) -> bool {
        self.is_internal
    }
}

#[doc(hidden)]
impl From<wavec_ir::Error> for Error {
    fn from(fault: wavec_ir::Error) -> Self {
        Self::at(fault)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.input(), self.line()) {
            (Some(input), Some(line)) => write!(f, "{input}:{line}: ")?,
            (Some(input), None) => write!(f, "{input}: ")?,
            (None, Some(line)) => write!(f, "line {line}: ")?,
            (None, None) => {}
        }
        f.write_str(self.cause())
    }
}

impl std::error::Error for Error {}

/// Every entry of the library runs in this. No work changes what outlives it, so nothing is left
/// half done by a panic.
pub(crate) fn guard<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let owned = panic.downcast_ref::<String>().map(String::as_str);
        let message = owned.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
        Err(Error { is_internal: true, ..Error::new(format!("internal error: {message}")) })
    })
}
