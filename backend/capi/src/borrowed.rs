//! Reads what the caller points to. A pointer may be null; any other must be valid for the call.

use crate::error::Failure;
use std::ffi::{CStr, c_char};

pub fn null(what: &str) -> Failure {
    Failure::Misuse(format!("`{what}` is null"))
}

pub unsafe fn text<'a>(pointer: *const c_char, what: &str) -> Result<Option<&'a str>, Failure> {
    // SAFETY: a string that is not null ends with a zero byte.
    let text = (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_str());
    text.transpose().map_err(|_| Failure::Misuse(format!("`{what}` is not UTF-8")))
}

/// Checks what can be checked of an array.
pub fn check<T>(first: *const T, count: usize, what: &str) -> Result<(), Failure> {
    if first.is_null() && count > 0 {
        return Err(null(what));
    }
    let bytes = count.checked_mul(size_of::<T>()).filter(|&bytes| bytes <= isize::MAX as usize);
    match bytes.and_then(|bytes| first.addr().checked_add(bytes)) {
        Some(_) => Ok(()),
        None => Err(Failure::Misuse(format!("`{what}` cannot have a size of {count}"))),
    }
}

pub unsafe fn array<'a, T>(first: *const T, count: usize, what: &str) -> Result<&'a [T], Failure> {
    check(first, count, what)?;
    // SAFETY: it is not null, and the caller has `count` elements there.
    Ok(if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(first, count) } })
}

/// A struct that starts with its own size.
pub unsafe fn versioned<'a, T>(pointer: *const T, what: &str) -> Result<Option<&'a T>, Failure> {
    // SAFETY: every version starts with the size, and the rest is read only if that is this one's.
    match unsafe { pointer.cast::<usize>().as_ref() } {
        Some(&size) if size != size_of::<T>() => Err(Failure::Misuse(format!(
            "`{what}->size` is {size}, not {}: start from WAVEC_{}_INIT, with this library's header",
            size_of::<T>(),
            what.to_uppercase(),
        ))),
        _ => Ok(unsafe { pointer.as_ref() }),
    }
}

/// The place of a result, which is null until the call has succeeded.
pub unsafe fn result<'a, T>(place: *mut *mut T, what: &str) -> Result<&'a mut *mut T, Failure> {
    if place.is_null() {
        return Err(null(what));
    }
    // SAFETY: the caller has room for a pointer there, which is set before it is borrowed.
    unsafe {
        place.write(std::ptr::null_mut());
        Ok(&mut *place)
    }
}
