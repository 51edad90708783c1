//! The C API. `include/wavec.h` declares it and says what each pointer must be, which is the safety
//! contract of every function here. Each `repr(C)` struct mirrors the header's of the same name.

#![allow(unsafe_code, reason = "C hands over raw pointers")]

mod borrowed;
mod compile;
mod error;
mod owned;
mod processor;
mod run;

use std::ffi::c_char;

#[unsafe(no_mangle)]
extern "C" fn wavec_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
