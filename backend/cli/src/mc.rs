//! `wavec mc`: assembles and disassembles, with llvm-mc's flags.

use crate::flags::Flags;
use crate::{Failure, files};
use std::ffi::OsString;
use std::path::Path;

#[derive(Clone, Copy)]
enum Flag {
    Triple,
    Processor,
    Features,
    ShowEncoding,
    Disassemble,
}

const FLAGS: &[(&str, Flag)] = &[
    ("triple", Flag::Triple),
    ("mcpu", Flag::Processor),
    ("mattr", Flag::Features),
    ("show-encoding", Flag::ShowEncoding),
    ("disassemble", Flag::Disassemble),
];

pub fn command(arguments: &[OsString]) -> Result<(), Failure> {
    let (mut flags, mut options) = (Flags::new(arguments), wavec::AssemblerOptions::default());
    let mut disassembles = false;
    while let Some(flag) = flags.next(FLAGS)? {
        match flag {
            Flag::Triple => options.triple = Some(flags.text()?.into()),
            Flag::Processor => options.processor = Some(flags.text()?.into()),
            Flag::Features => options.features += &format!(",{}", flags.text()?),
            Flag::ShowEncoding => options.show_encoding = flags.switch()?,
            Flag::Disassemble => disassembles = flags.switch()?,
        }
    }
    let input = flags.operands.first().map_or(Path::new(files::STANDARD), Path::new);
    let (name, source) = (files::name_of(input), files::read(input)?);
    if disassembles {
        let mut text = String::new();
        for line in String::from_utf8_lossy(&source).lines() {
            let words = line.split([' ', '\t', ',', '[', ']']).filter(|word| !word.is_empty());
            let bytes = words.map(|word| u8::from_str_radix(word.trim_start_matches("0x"), 16));
            let bytes: Vec<u8> =
                bytes.collect::<Result<_, _>>().map_err(|it| Failure::at(&name, it))?;
            text += &wavec::disassemble(&bytes, &options).map_err(Failure::new)?;
        }
        return files::print(text.as_bytes());
    }
    let assembled = wavec::assemble(source, &options);
    files::print(&assembled.output)?;
    let message = |error: &wavec::Error| match error.line().zip(error.column()) {
        Some((line, column)) => Failure::at(format!("{name}:{line}:{column}"), error.cause()).0,
        None => Failure::new(error).0,
    };
    let messages: Vec<_> = assembled.errors.iter().map(message).collect();
    if messages.is_empty() { Ok(()) } else { Err(Failure(messages.join("\n"))) }
}
