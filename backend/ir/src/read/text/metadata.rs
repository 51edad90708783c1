//! Metadata. The first walk notes where each node is; the few that matter are parsed on demand.

use super::cursor::unescape;
use super::{Reader, Result};
use crate::read::Role;
use crate::read::lower::metadata::{self, Item, Metadata, Tuple};
use crate::read::lower::{Lower, types::Written};
use crate::{FunctionId, Value};
use rustc_hash::FxHashMap;
use std::borrow::Cow;

#[derive(Default)]
pub(super) struct Index<'a> {
    /// Where each `!N` is defined, by `N`; 0 where it is not.
    dense: Vec<u32>,
    /// The same, for numbers out of proportion to the source.
    sparse: FxHashMap<u64, u32>,
    /// The named nodes that matter, and where each is.
    named: Vec<(&'a [u8], usize)>,
}

impl<'a> Reader<'a> {
    /// `!N = ...` or `!name = !{...}`
    pub(super) fn metadata_definition(&mut self) -> Result<()> {
        let start = self.text.at;
        let number = self.text.digits(1);
        let name = self.text.name()?;
        self.text.expect(b'=')?;
        self.text.eat_word(b"distinct");
        let at = self.text.at;
        if let Some((number, _)) = number {
            let index = &mut self.metadata;
            let place = if number < self.text.source.len() as u64 / 4 {
                index.dense.resize(index.dense.len().max(number as usize + 1), 0);
                &mut index.dense[number as usize]
            } else {
                index.sparse.entry(number).or_default()
            };
            if std::mem::replace(place, at as u32) != 0 {
                return Err(self.text.error_at(start, format!("`!{number}` is defined twice")));
            }
        } else if metadata::NAMED.contains(&name) {
            self.metadata.named.push((name, at));
        }
        self.skip_node()
    }

    /// Steps over `!N`, `!"text"`, `!{...}` or `!Kind(...)`.
    pub(super) fn skip_node(&mut self) -> Result<()> {
        self.text.expect(b'!')?;
        match self.text.peek() {
            b'"' => self.text.raw_string().map(drop),
            b'0'..=b'9' => self.text.number().map(drop),
            _ => {
                self.text.take_word();
                self.text.skip_brackets()
            }
        }
    }

    /// Takes a node or a reference to one, and gives where the node is written.
    #[inline]
    fn node(&mut self) -> Result<usize> {
        let at = self.text.at;
        let (b'!', Some((number, len))) = (self.text.peek(), self.text.digits(1)) else {
            return self.skip_node().map(|()| at);
        };
        let dense = usize::try_from(number).ok().and_then(|index| self.metadata.dense.get(index));
        match dense.or_else(|| self.metadata.sparse.get(&number)) {
            None | Some(0) => Err(self.text.error(format!("`!{number}` is not defined"))),
            Some(&definition) => {
                self.text.advance(1 + len);
                Ok(definition as usize)
            }
        }
    }

    pub(super) fn item(&mut self) -> Result<Item<'a>> {
        if self.text.rest().starts_with(b"!\"") {
            self.text.advance(1);
            return self.text.raw_string().map(Item::String);
        }
        if self.text.peek() == b'!' {
            return self.node().map(Item::Node);
        }
        if self.text.eat_word(b"null") {
            return Ok(Item::Other);
        }
        if let Written::Type(ty) = self.written_type()?
            && let Some(bits) = self.scalar_literal(ty)?
        {
            return Ok(Item::number(ty, bits));
        }
        self.skip_operand().map(|()| Item::Other)
    }

    /// Steps to the comma or closing bracket that ends an operand.
    pub(super) fn skip_operand(&mut self) -> Result<()> {
        loop {
            match self.text.peek() {
                b',' | b')' | b'}' | 0 => return Ok(()),
                b'(' | b'[' | b'{' | b'<' => self.text.skip_brackets()?,
                b'"' => drop(self.text.raw_string()?),
                _ => self.text.advance(1),
            }
        }
    }

    pub(super) fn module_metadata(&mut self) -> Result<()> {
        for (name, at) in std::mem::take(&mut self.metadata.named) {
            let members = self.tuple(at)?;
            self.apply_named(name, &members)?;
        }
        Ok(())
    }

    /// The `!name !N` pairs before a function's body.
    pub(super) fn function_metadata(&mut self, id: FunctionId) -> Result<()> {
        while self.text.peek() == b'!' {
            let (name, at, node) = (self.text.name()?, self.text.at, self.node()?);
            let applied = self.attach_to_function(id, name, node);
            self.text.placed(at, applied)?;
        }
        Ok(())
    }

    /// The `, !name !N` pairs after an instruction. They apply to `subject`.
    pub(super) fn attachments(&mut self, subject: Option<Value>) -> Result<()> {
        while self.text.eat(b',') {
            if self.text.peek() != b'!' {
                return Err(self.text.expected("metadata"));
            }
            let (name, node) = (self.text.name()?, self.node()?);
            if name == b"dbg" && self.role == Role::Input {
                self.locate(node)?;
            }
            subject.map_or(Ok(()), |subject| self.attach(subject, name, node))?;
        }
        Ok(())
    }
}

/// A node is known by where it is written.
impl<'a> Metadata<'a> for Reader<'a> {
    fn lower(&mut self) -> &mut Lower {
        &mut self.lower
    }

    fn bytes(written: &[u8]) -> Cow<'_, [u8]> {
        unescape(written)
    }

    fn tuple(&mut self, at: usize) -> Result<Tuple<'a>> {
        let mut items = Tuple::new();
        self.visit(at, |reader| {
            if !(reader.text.eat(b'!') && reader.text.eat(b'{')) {
                return Ok(());
            }
            reader.list(b'}', |reader| {
                items.push(reader.item()?);
                Ok(())
            })
        })?;
        Ok(items)
    }
}
