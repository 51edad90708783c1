//! `wavec mc`: assembles and disassembles, with llvm-mc's flags.

use crate::Failure;
use crate::files::{self, STANDARD};
use crate::flags::{Flags, choose};
use std::ffi::OsString;
use std::path::Path;
use wavec::{AssemblerOptions, FileType};

#[derive(Clone, Copy)]
enum Flag {
    Output,
    FileType,
    Triple,
    Architecture,
    Processor,
    Features,
    CodeObjectVersion,
    Define,
    ShowEncoding,
    Disassemble(bool),
}

const FLAGS: &[(&str, Flag)] = &[
    ("o", Flag::Output),
    ("filetype", Flag::FileType),
    ("triple", Flag::Triple),
    ("mtriple", Flag::Triple),
    ("arch", Flag::Architecture),
    ("mcpu", Flag::Processor),
    ("mattr", Flag::Features),
    ("amdhsa-code-object-version", Flag::CodeObjectVersion),
    ("defsym", Flag::Define),
    ("show-encoding", Flag::ShowEncoding),
    ("assemble", Flag::Disassemble(false)),
    ("disassemble", Flag::Disassemble(true)),
];

const FILE_TYPES: &[(&str, FileType)] =
    &[("asm", FileType::Assembly), ("obj", FileType::Object), ("hsaco", FileType::CodeObject)];

/// In any base that the source may use.
fn number(text: &str) -> Option<i64> {
    let (sign, text) = text.strip_prefix('-').map_or((1, text), |rest| (-1, rest));
    let (digits, radix) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&text[2..], 16),
        [b'0', b'b' | b'B', ..] => (&text[2..], 2),
        [b'0', ..] => (text, 8),
        _ => (text, 10),
    };
    Some((u64::from_str_radix(digits, radix).ok()? as i64).wrapping_mul(sign))
}

fn definition(text: &str) -> Result<(String, i64), Failure> {
    let parts = text.split_once('=').filter(|(name, _)| !name.is_empty());
    let parts = parts.and_then(|(name, value)| Some((name.to_owned(), number(value)?)));
    parts.ok_or_else(|| Failure::new(format!("`-defsym` takes NAME=NUMBER, not `{text}`")))
}

pub fn command(arguments: &[OsString]) -> Result<(), Failure> {
    let (mut flags, mut options) = (Flags::new(arguments), AssemblerOptions::default());
    let (mut output, mut file_type, mut disassembles) = (Path::new(STANDARD), None, false);
    while let Some(flag) = flags.next(FLAGS)? {
        match flag {
            Flag::Output => output = flags.path()?.as_ref(),
            Flag::FileType => file_type = Some(choose("file type", "", flags.text()?, FILE_TYPES)?),
            Flag::Triple => options.triple = Some(flags.text()?.into()),
            Flag::Architecture => choose("architecture", "", flags.text()?, &[("amdgcn", ())])?,
            Flag::Processor => options.processor = Some(flags.text()?.into()),
            Flag::Features => options.features += &format!(",{}", flags.text()?),
            Flag::CodeObjectVersion => options.code_object_version = Some(flags.number()?),
            Flag::Define => options.symbols.push(definition(flags.text()?)?),
            Flag::ShowEncoding => options.show_encoding = flags.switch()?,
            Flag::Disassemble(is_meant) => disassembles = flags.switch()? == is_meant,
        }
    }
    let input = match flags.operands[..] {
        [] => Path::new(STANDARD),
        [input] => Path::new(input),
        _ => return Err(Failure::new("`wavec mc` takes one input")),
    };
    options.file_type = file_type.unwrap_or(match output.extension().and_then(|it| it.to_str()) {
        Some("o") => FileType::Object,
        Some("hsaco" | "co") => FileType::CodeObject,
        _ => FileType::Assembly,
    });
    if disassembles && options.file_type != FileType::Assembly {
        return Err(Failure::new("`-disassemble` makes only text"));
    }
    let (name, source) = (files::name_of(input), files::read(input)?);
    files::check_apart([input], output)?;
    let made = if disassembles {
        wavec::disassemble_text(source, &options)
    } else {
        wavec::assemble(source, &options)
    };
    // Standard output gets the good lines of a listing, but a file is whole or untouched.
    if made.errors.is_empty() || output == STANDARD {
        files::write(output, &made.output)?;
    }
    let message = |error: &wavec::Error| match error.line().zip(error.column()) {
        Some((line, column)) => Failure::at(format!("{name}:{line}:{column}"), error.cause()).0,
        None => Failure::new(error).0,
    };
    let messages: Vec<_> = made.errors.iter().map(message).collect();
    if messages.is_empty() { Ok(()) } else { Err(Failure::whole(messages.join("\n"))) }
}
