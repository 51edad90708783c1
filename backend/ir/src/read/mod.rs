//! The readers of LLVM IR, as LLVM 14 to 22 write it.
//!
//! [`text`] and [`bitcode`] know only their notations. What an instruction, a constant or a piece
//! of metadata becomes is decided once, in [`lower`], and both hand it their operands in the same
//! order. So the two forms of a module give the same values under the same ids.

pub(crate) mod bitcode;
pub mod lower;
pub(crate) mod text;

use crate::{Error, Module};

/// What the reader refuses, so that no input exhausts the stack or asks for absurd memory.
pub mod limits {
    /// The bytes of a module's text or bitcode.
    pub const SOURCE_BYTES: usize = 1 << 30;
    /// How deeply types, constants and aliases nest.
    pub const NESTING: u32 = 64;
    /// The bytes of all initializers together, not counting variables that are wholly zero or
    /// undefined.
    pub const INITIALIZER_BYTES: u64 = 1 << 28;
    /// The dwords in one value, with each scalar rounded up to whole dwords.
    pub const VALUE_DWORDS: u64 = 1 << 16;
    /// The base-2 logarithm of an alignment.
    pub const ALIGN_LOG2: u32 = 32;
}

/// The error is boxed so that a result fits in registers.
type Result<T> = std::result::Result<T, Box<Error>>;

/// Reads a module of text or bitcode, checking its names and types. [`verify`](crate::verify)
/// checks the rest.
///
/// Bitcode has no lines, so each symbol gets a number of its own, which its instructions share.
pub fn read(source: &[u8]) -> std::result::Result<Module, Error> {
    let module = match bitcode::is_bitcode(source) {
        true => bitcode::read(source),
        false => text::open(source, Role::Input).and_then(text::Reader::whole),
    };
    module.map_err(|error| *error)
}

/// What a module is read for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Input,
    /// Nothing of it is exported, so a function's alias is only another name to find it by.
    Library,
}

/// An error that has no place yet. The reader that meets it knows where it is.
#[cold]
fn fault(cause: impl Into<String>) -> Box<Error> {
    Box::new(Error::at(0, cause))
}

fn check_size(source: &[u8]) -> Result<()> {
    match source.len() > limits::SOURCE_BYTES {
        true => Err(fault("the module is larger than 1 GiB")),
        false => Ok(()),
    }
}

/// Source text, made fit for a one-line message.
fn shown(text: &[u8]) -> String {
    const LONGEST: usize = 120;
    let more = if text.len() > LONGEST { "..." } else { "" };
    format!("{}{more}", text[..text.len().min(LONGEST)].escape_ascii())
}

/// The end of a message that offers the candidate nearest to `name`, if any is near.
fn suggestion<'w>(sigil: &str, name: &[u8], candidates: impl Iterator<Item = &'w [u8]>) -> String {
    let (name, limit) = (shown(name), name.len().div_ceil(3).min(4));
    let near = candidates.map(shown).filter(|other| other.len().abs_diff(name.len()) <= limit);
    match near.map(|other| (strsim::osa_distance(&name, &other), other)).min() {
        Some((distance, other)) if (1..=limit).contains(&distance) => {
            format!("; did you mean `{sigil}{other}`?")
        }
        _ => String::new(),
    }
}
