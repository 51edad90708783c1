//! Alignments, as attributes state them.

use super::{Result, fault, limits};

/// The base-2 logarithm of an alignment.
#[inline]
pub fn alignment_in_bytes(bytes: u64) -> Result<u8> {
    alignment(if bytes.is_power_of_two() { bytes.ilog2().into() } else { u64::MAX })
}

/// Checks the base-2 logarithm of an alignment.
#[inline]
pub fn alignment(log2: u64) -> Result<u8> {
    if log2 > limits::ALIGN_LOG2.into() {
        return Err(fault(format!(
            "an alignment is a power of two up to 2^{}",
            limits::ALIGN_LOG2
        )));
    }
    // LLVM's largest alignment does not fit the fields that hold one in bytes.
    Ok((log2 as u32).min(u32::BITS - 1) as u8)
}
