//! The assembly of scalar, memory, image and export instructions.

mod known;
mod refusals;
mod round_trip;
mod spellings;

use wavec_asm::{Diagnostic, Output};
use wavec_target::Target;
use wavec_target::abi::Abi;

fn target(processor: &str) -> Target {
    Target::new(processor).unwrap()
}

/// How the assembler prints `line`, or its first fault.
fn list(processor: &str, line: &str) -> Result<String, Diagnostic> {
    let (abi, output) = (Abi::default_for(target(processor)), Output::Listing { encodings: false });
    let (listing, faults) = wavec_asm::assemble(abi, line.as_bytes(), &[], output);
    let last = || String::from_utf8(listing).unwrap().lines().last().unwrap().trim().to_owned();
    faults.into_iter().next().map_or_else(|| Ok(last()), Err)
}
