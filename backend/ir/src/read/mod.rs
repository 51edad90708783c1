//! The reader of LLVM IR text, as LLVM 14 to 22 print it.
//!
//! A first walk reads the top level and steps over bodies, attribute groups and metadata, noting
//! where they are. Then each body is parsed once, straight into its final form, with every symbol
//! and every metadata node at hand. A node that nothing needs is never parsed.

mod address;
mod attributes;
mod body;
mod call;
mod constant;
mod cursor;
mod initializer;
mod instruction;
mod intrinsic;
mod library;
mod literal;
mod memory;
mod metadata;
mod symbols;
mod top_level;
mod types;

use crate::{Error, Module};
use cursor::Cursor;

/// What the reader refuses, so that no input exhausts the stack or asks for absurd memory.
pub mod limits {
    /// The bytes of a module's text.
    pub const SOURCE_BYTES: usize = 1 << 30;
    /// How deeply types, constants and aliases nest.
    pub const NESTING: u32 = 64;
    /// The bytes of all initializers together, not counting variables that are wholly zero or
    /// undefined.
    pub const INITIALIZER_BYTES: u64 = 1 << 28;
    /// The scalars in one value of a struct or array type.
    pub const VALUE_SCALARS: u64 = 1 << 16;
    /// The base-2 logarithm of an alignment.
    pub const ALIGN_LOG2: u32 = 32;
}

/// The error is boxed so that a result fits in registers.
type Result<T> = std::result::Result<T, Box<Error>>;

/// Reads a module, checking its names and types. [`verify`](crate::verify) checks the rest.
pub fn read(source: &[u8]) -> std::result::Result<Module, Error> {
    open(source, Role::Input).and_then(Reader::whole).map_err(|error| *error)
}

pub(crate) fn is_bitcode(source: &[u8]) -> bool {
    matches!(source, [b'B', b'C', 0xc0, 0xde, ..] | [0xde, 0xc0, 0x17, 0x0b, ..])
}

/// What a module is read for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Input,
    /// Nothing of it is exported, so a function's alias is only another name to find it by.
    Library,
}

/// Does the first walk.
pub(crate) fn open(source: &[u8], role: Role) -> Result<Reader<'_>> {
    let source = source.strip_prefix(b"\xef\xbb\xbf").unwrap_or(source);
    let refusal = match source {
        _ if source.len() > limits::SOURCE_BYTES => "the module is larger than 1 GiB",
        _ if is_bitcode(source) => {
            "this is LLVM bitcode; only the text form is supported (llvm-dis prints it)"
        }
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => "the text is in UTF-16; save it as UTF-8",
        _ => return Reader::new(source, role).top_level(),
    };
    Err(Box::new(Error { line: 1, column: 1, cause: refusal.into() }))
}

pub(crate) struct Reader<'a> {
    text: Cursor<'a>,
    role: Role,
    module: Module,
    /// What the first walk left to do, by function.
    postponed: Vec<top_level::Postponed<'a>>,
    types: types::NamedTypes<'a>,
    symbols: symbols::Symbols<'a>,
    attributes: attributes::Groups<'a>,
    metadata: metadata::Index,
    function: body::FunctionState<'a>,
    /// How many types and constants enclose the cursor.
    nesting: u32,
    initializer_bytes: u64,
}

impl<'a> Reader<'a> {
    fn new(source: &'a [u8], role: Role) -> Self {
        Self {
            text: Cursor::new(source),
            module: Module { attributes: vec![Default::default()], ..Module::default() },
            role,
            postponed: Vec::new(),
            types: Default::default(),
            symbols: Default::default(),
            attributes: Default::default(),
            metadata: Default::default(),
            function: Default::default(),
            nesting: 0,
            initializer_bytes: 0,
        }
    }

    /// Runs `parse` one level deeper. Every recursion of the reader goes through here.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.nesting >= limits::NESTING {
            return Err(self.too_deep());
        }
        self.nesting += 1;
        let parsed = parse(self);
        self.nesting -= 1;
        parsed
    }

    fn too_deep(&self) -> Box<Error> {
        self.text.error(format!("this nests more than {} deep", limits::NESTING))
    }

    /// Runs `parse` at another place of the source, and comes back.
    fn visit<T>(&mut self, at: usize, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let back = self.text;
        self.text = back.moved_to(at);
        let parsed = parse(self);
        self.text = back;
        parsed
    }

    /// Parses items between commas, up to and including `closer`.
    #[inline]
    fn list(&mut self, closer: u8, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if self.text.eat(closer) {
            return Ok(());
        }
        loop {
            item(self)?;
            if !self.text.eat(b',') {
                return match self.text.eat(closer) {
                    true => Ok(()),
                    false => Err(self.text.expected(&format!("`,` or `{}`", closer as char))),
                };
            }
        }
    }
}
