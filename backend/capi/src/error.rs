//! Errors, and the guard that keeps a panic from reaching C.

use crate::owned::Owned;
use std::ffi::c_char;
use std::panic::{AssertUnwindSafe, catch_unwind};

#[repr(C)]
pub struct Error {
    message: *const c_char,
    cause: *const c_char,
    input: *const c_char,
    line: u32,
    column: u32,
    is_internal: bool,
}

/// Null for success.
pub type Status = *mut Owned<Error>;

pub enum Failure {
    Library(wavec::Error),
    Misuse(String),
}

impl From<wavec::Error> for Failure {
    fn from(error: wavec::Error) -> Self {
        Self::Library(error)
    }
}

fn unplaced(cause: &str, is_internal: bool) -> Status {
    Owned::leak(|storage| {
        let (cause, input) = (storage.text(cause), std::ptr::null());
        Error { message: cause, cause, input, line: 0, column: 0, is_internal }
    })
}

/// Every function that can fail runs in this.
pub fn guard(work: impl FnOnce() -> Result<(), Failure>) -> Status {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(())) => std::ptr::null_mut(),
        Ok(Err(Failure::Library(error))) => Owned::leak(|storage| Error {
            message: storage.text(&error.to_string()),
            cause: storage.text(error.cause()),
            input: storage.optional_text(error.input()),
            line: error.line().unwrap_or(0),
            column: error.column().unwrap_or(0),
            is_internal: error.is_internal(),
        }),
        Ok(Err(Failure::Misuse(cause))) => unplaced(&cause, false),
        Err(_) => unplaced("internal error: a panic in the C API", true),
    }
}

#[unsafe(no_mangle)]
extern "C" fn wavec_error_free(_: Option<Box<Owned<Error>>>) {}

#[cfg(test)]
mod tests {
    use super::*;

    fn cause_of(status: Status) -> (String, bool) {
        // SAFETY: `guard` made it, and its cause lives as long as it does.
        unsafe {
            let error = Box::from_raw(status);
            let cause = std::ffi::CStr::from_ptr(error.view.cause);
            (cause.to_str().unwrap().into(), error.view.is_internal)
        }
    }

    #[test]
    fn a_panic_becomes_an_internal_error() {
        let status = guard(|| panic!("a bug"));
        assert_eq!(cause_of(status), ("internal error: a panic in the C API".into(), true));
    }

    #[test]
    fn a_zero_byte_does_not_cut_a_message_short() {
        let status = guard(|| Err(Failure::Misuse("a\0b".into())));
        assert_eq!(cause_of(status), ("a\\0b".into(), false));
    }
}
