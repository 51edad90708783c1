//! The assembler and the object dump, through the library.

mod faults;
mod kernels;
mod objects;
mod statements;

use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection};
use wavec::{AssemblerOptions, FileType};

fn options(processor: &str, file_type: FileType) -> AssemblerOptions {
    let mut options = AssemblerOptions::for_processor(processor);
    options.file_type = file_type;
    options
}

fn made(source: &str, options: &AssemblerOptions) -> Vec<u8> {
    wavec::assemble(source, options).into_result().unwrap_or_else(|error| panic!("{error}"))
}

fn object(source: &str) -> Vec<u8> {
    made(source, &options("gfx900", FileType::Object))
}

fn section(object: &[u8], name: &str) -> Vec<u8> {
    let file = ElfFile64::<LittleEndian>::parse(object).unwrap();
    file.section_by_name(name).map_or(Vec::new(), |section| section.data().unwrap().to_vec())
}

/// The bytes of `.text`, in hex.
fn text(source: &str) -> String {
    hex::encode(section(&object(source), ".text"))
}

/// Each error as `LINE:COLUMN: CAUSE`.
fn errors_with(source: &str, options: &AssemblerOptions) -> Vec<String> {
    let assembled = wavec::assemble(source, options);
    assert!(assembled.output.is_empty(), "a file with errors gives no object");
    let show = |it: &wavec::Error| {
        format!("{}:{}: {}", it.line().unwrap(), it.column().unwrap(), it.cause())
    };
    assembled.errors.iter().map(show).collect()
}

fn errors(source: &str) -> Vec<String> {
    errors_with(source, &options("gfx900", FileType::Object))
}
