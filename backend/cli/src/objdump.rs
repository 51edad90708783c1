//! `wavec objdump`: shows what objects hold.

use crate::flags::Flags;
use crate::{Failure, files};
use std::ffi::OsString;
use std::path::Path;

#[derive(Clone, Copy)]
enum Flag {
    Features,
    /// One of llvm-objdump's that asks for what is always shown.
    Implied,
}

const FLAGS: &[(&str, Flag)] = &[
    ("mattr", Flag::Features),
    ("d", Flag::Implied),
    ("r", Flag::Implied),
    ("dr", Flag::Implied),
    ("disassemble", Flag::Implied),
    ("reloc", Flag::Implied),
    ("symbolize-operands", Flag::Implied),
];

pub fn command(arguments: &[OsString]) -> Result<(), Failure> {
    let (mut flags, mut options) = (Flags::new(arguments), wavec::ObjdumpOptions::default());
    while let Some(flag) = flags.next(FLAGS)? {
        if let Flag::Features = flag {
            options.features += &format!(",{}", flags.text()?);
        }
    }
    if flags.operands.is_empty() {
        return Err(Failure::new("`wavec objdump` takes a code object or a relocatable object"));
    }
    for (index, path) in flags.operands.into_iter().map(Path::new).enumerate() {
        let name = files::name_of(path);
        let text = wavec::objdump(&files::read(path)?, &options)
            .map_err(|error| Failure::at(&name, error))?;
        files::print(format!("{}{name}: {text}", if index == 0 { "" } else { "\n" }).as_bytes())?;
    }
    Ok(())
}
