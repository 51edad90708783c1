//! The reader, the verifier and the printer, through the text that they take and give.

mod errors;
mod lowering;
mod properties;

use wavec_ir::{Error, Module};

/// One of each thing that the reader knows.
const SAMPLE: &str = include_str!("sample.ll");

fn checked(source: &[u8]) -> Result<Module, Error> {
    let module = wavec_ir::read(source)?;
    wavec_ir::verify(&module).map(|()| module)
}

fn module(source: &str) -> Module {
    checked(source.as_bytes()).unwrap_or_else(|error| panic!("{error}\n{source}"))
}

fn reprinted(source: &str) -> String {
    wavec_ir::print(&module(source))
}
