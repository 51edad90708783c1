//! The reader of LLVM IR text, as LLVM 14 to 22 print it.
//!
//! A first walk reads the top level and steps over bodies, attribute groups and metadata, noting
//! where they are. Then each body is parsed once, straight into its final form, with every symbol
//! and every metadata node at hand. A node that nothing needs is never parsed.

mod attributes;
mod body;
mod call;
mod constant;
mod cursor;
mod debug;
mod initializer;
mod instruction;
mod library;
mod literal;
mod memory;
mod metadata;
mod symbols;
mod top_level;
mod types;

use super::lower::Lower;
use super::{Result, Role, check_size, limits, shown, suggestion};
use crate::Error;
use cursor::Cursor;

/// Does the first walk.
pub(crate) fn open(source: &[u8], role: Role) -> Result<Reader<'_>> {
    let source = source.strip_prefix(b"\xef\xbb\xbf").unwrap_or(source);
    Cursor::new(b"").placed(0, check_size(source))?;
    if let [0xff, 0xfe, ..] | [0xfe, 0xff, ..] = source {
        let cause = "the text is in UTF-16; save it as UTF-8".into();
        return Err(Box::new(Error { line: 1, column: 1, cause }));
    }
    Reader::new(source, role).top_level()
}

pub(crate) struct Reader<'a> {
    text: Cursor<'a>,
    role: Role,
    lower: Lower,
    /// What the first walk left to do, by function.
    postponed: Vec<top_level::Postponed<'a>>,
    types: types::NamedTypes<'a>,
    symbols: symbols::Symbols<'a>,
    attributes: attributes::Groups<'a>,
    metadata: metadata::Index<'a>,
    function: body::FunctionState<'a>,
}

impl<'a> Reader<'a> {
    fn new(source: &'a [u8], role: Role) -> Self {
        Self {
            text: Cursor::new(source),
            lower: Lower::new(),
            role,
            postponed: Vec::new(),
            types: Default::default(),
            symbols: Default::default(),
            attributes: Default::default(),
            metadata: Default::default(),
            function: Default::default(),
        }
    }

    /// Runs `parse` one level deeper. Every recursion of the reader goes through here.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.text.placed(self.text.at, self.lower.enter())?;
        let parsed = parse(self);
        self.lower.leave();
        parsed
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
