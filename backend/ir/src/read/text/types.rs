//! Types. A typed pointer becomes an opaque one, and a named type its shape.
//!
//! A named type is parsed when it is first used. One that is met again while it is being parsed
//! counts as unsized, which is an error unless a `*` follows somewhere above.

use super::{Reader, Result, shown, suggestion};
use crate::read::lower::types::{self, Written};
use crate::{Aggregate, Error, Space, Type};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
enum State {
    Unread,
    Reading,
    Sized(Type),
    /// Found unsized when this many named types were sized; one more may change that.
    Unsized(u32),
}

#[derive(Default)]
pub(super) struct NamedTypes<'a> {
    /// Where each definition's right side starts.
    definitions: FxHashMap<&'a [u8], (usize, State)>,
    searched_ahead: bool,
    sized: u32,
}

const WORDS: [&[u8]; 11] = [
    b"void", b"half", b"bfloat", b"float", b"double", b"ptr", b"i1", b"i8", b"i16", b"i32", b"i64",
];

impl<'a> Reader<'a> {
    /// `%name = type ...`
    pub(super) fn type_definition(&mut self) -> Result<()> {
        let start = self.text.at;
        let name = self.text.name()?;
        self.text.expect(b'=')?;
        self.text.expect_word(b"type")?;
        let at = self.text.at;
        if self.types.definitions.entry(name).or_insert((at, State::Unread)).0 != at {
            return Err(self.text.error_at(start, format!("`%{}` is defined twice", shown(name))));
        }
        match self.text.peek() {
            b'{' | b'<' | b'[' => self.text.skip_brackets(),
            _ if self.text.eat_word(b"opaque") => Ok(()),
            _ => self.written_type().map(drop),
        }
    }

    /// The type of a value.
    #[inline]
    pub(super) fn value_type(&mut self) -> Result<Type> {
        let at = self.text.at;
        let written = self.written_type()?;
        self.as_value_type(written, at)
    }

    #[inline]
    pub(super) fn as_value_type(&self, written: Written, at: usize) -> Result<Type> {
        self.text.placed(at, self.lower.value_type(written))
    }

    /// The type of something in memory.
    pub(super) fn sized_type(&mut self) -> Result<Type> {
        let at = self.text.at;
        let written = self.written_type()?;
        self.as_sized(written, at)
    }

    #[inline]
    pub(super) fn as_sized(&self, written: Written, at: usize) -> Result<Type> {
        self.text.placed(at, written.sized())
    }

    #[inline]
    pub(super) fn written_type(&mut self) -> Result<Written> {
        let base = match self.text.peek() {
            b'i' => Written::Type(self.integer_type()?),
            b'f' if self.text.eat_word(b"float") => Written::Type(Type::F32),
            b'p' if self.text.eat_word(b"ptr") => {
                Written::Type(Type::pointer(self.address_space()?.unwrap_or(Space::FLAT)))
            }
            _ => self.other_type()?,
        };
        match self.text.peek() {
            b'*' | b'(' | b'a' => self.type_suffixes(base),
            _ => Ok(base),
        }
    }

    #[inline]
    fn integer_type(&mut self) -> Result<Type> {
        let (bits, len) = self.text.digits(1).ok_or_else(|| self.unknown_type())?;
        let ty = self.text.placed(self.text.at, types::integer(bits))?;
        self.text.advance(1 + len);
        Ok(ty)
    }

    fn unknown_type(&self) -> Box<Error> {
        self.text.unknown_word("a type", WORDS.into_iter())
    }

    /// `addrspace(N)`, if it comes next.
    #[inline]
    pub(super) fn address_space(&mut self) -> Result<Option<Space>> {
        if !self.text.eat_word(b"addrspace") {
            return Ok(None);
        }
        self.text.expect(b'(')?;
        let at = self.text.at;
        let space = match self.text.peek() {
            b'"' => match self.text.raw_string()? {
                b"A" => Some(Space::PRIVATE),
                b"G" => Some(Space::GLOBAL),
                b"P" => Some(Space::FLAT),
                _ => None,
            },
            _ => u8::try_from(self.text.number()?).ok().map(Space),
        };
        if space.is_none() {
            return Err(self.text.error_at(at, "an address space is a number up to 255"));
        }
        self.text.expect(b')')?;
        Ok(space)
    }

    fn other_type(&mut self) -> Result<Written> {
        match self.text.peek() {
            b'%' => return self.named_type(),
            b'<' | b'[' | b'{' => return self.nested(Self::compound_type),
            _ => {}
        }
        let word = self.text.word();
        let written = match word {
            b"void" => Written::Type(Type::VOID),
            b"half" => Written::Type(Type::F16),
            b"bfloat" => Written::Type(Type::BF16),
            b"double" => Written::Type(Type::F64),
            b"metadata" => Written::Metadata,
            b"fp128" | b"x86_fp80" | b"ppc_fp128" | b"x86_mmx" | b"x86_amx" | b"token"
            | b"target" | b"label" => {
                return Err(self
                    .text
                    .error(format!("the type `{}` is not supported", shown(word))));
            }
            _ => return Err(self.unknown_type()),
        };
        self.text.advance(word.len());
        Ok(written)
    }

    fn compound_type(&mut self) -> Result<Written> {
        let opener = self.text.peek();

        self.text.advance(1);
        match opener {
            b'{' => self.struct_type(false),
            b'<' if self.text.eat(b'{') => {
                let written = self.struct_type(true)?;
                self.text.expect(b'>')?;
                Ok(written)
            }
            b'<' => self.vector_type().map(Written::Type),
            _ => {
                let len = self.text.number()?;
                self.text.expect_word(b"x")?;
                let element = self.member_type()?;
                self.text.expect(b']')?;
                let Some(element) = element else { return Ok(Written::Unsized) };
                self.intern(Aggregate::Array { element, len }).map(Written::Type)
            }
        }
    }

    fn vector_type(&mut self) -> Result<Type> {
        let at = self.text.at;
        if self.text.eat_word(b"vscale") {
            return Err(self.text.error_at(at, "scalable vectors are not supported"));
        }
        let lanes = types::lanes(self.text.number()?);
        let lanes = self.text.placed(at, lanes)?;
        self.text.expect_word(b"x")?;
        let (at, element) = (self.text.at, self.sized_type()?);
        let ty = self.text.placed(at, types::vector(element, lanes))?;
        self.text.expect(b'>')?;
        Ok(ty)
    }

    fn struct_type(&mut self, packed: bool) -> Result<Written> {
        let mut fields = Vec::new();
        self.list(b'}', |reader| {
            fields.push(reader.member_type()?);
            Ok(())
        })?;
        let Some(fields) = fields.into_iter().collect() else { return Ok(Written::Unsized) };
        self.intern(Aggregate::Struct { fields, packed }).map(Written::Type)
    }

    fn member_type(&mut self) -> Result<Option<Type>> {
        let at = self.text.at;
        match self.written_type()? {
            Written::Unsized => Ok(None),
            written => self.as_sized(written, at).map(Some),
        }
    }

    pub(super) fn intern(&mut self, aggregate: Aggregate) -> Result<Type> {
        self.text.placed(self.text.at, self.lower.intern(aggregate))
    }

    fn named_type(&mut self) -> Result<Written> {
        let start = self.text.at;
        let name = self.text.name()?;
        if !self.types.definitions.contains_key(name) {
            self.find_definitions_ahead();
        }
        let Some((at, state)) = self.types.definitions.get_mut(name) else {
            let hint = suggestion("%", name, self.types.definitions.keys().copied());
            let cause = format!("the type `%{}` is not defined{hint}", shown(name));
            return Err(self.text.error_at(start, cause));
        };
        let is_pointee = self.text.peek() == b'*' || self.text.word() == b"addrspace";
        match *state {
            State::Sized(ty) => return Ok(Written::Type(ty)),
            State::Reading => return Ok(Written::Unsized),
            State::Unsized(sized) if sized == self.types.sized => return Ok(Written::Unsized),
            _ if is_pointee => return Ok(Written::Unsized),
            _ => *state = State::Reading,
        }
        let at = *at;
        let ty = self.visit(at, |reader| match reader.text.eat_word(b"opaque") {
            true => Ok(None),
            // Brackets count as a level of their own.
            false if reader.text.peek() == b'%' => reader.nested(Self::member_type),
            false => reader.member_type(),
        })?;
        self.types.sized += u32::from(ty.is_some());
        let state = ty.map_or(State::Unsized(self.types.sized), State::Sized);
        self.types.definitions.insert(name, (at, state));
        Ok(ty.map_or(Written::Unsized, Written::Type))
    }

    /// LLVM prints types first, but accepts them anywhere.
    fn find_definitions_ahead(&mut self) {
        if std::mem::replace(&mut self.types.searched_ahead, true) {
            return;
        }
        let mut at = self.text.at;
        while let Some(len) = memchr::memchr2(b'\n', b'\r', &self.text.source[at..]) {
            let mut line = self.text.moved_to(at + len);
            at = line.at;
            if line.peek() == b'%'
                && let Ok(name) = line.name()
                && line.eat(b'=')
                && line.eat_word(b"type")
            {
                self.types.definitions.entry(name).or_insert((line.at, State::Unread));
            }
        }
    }

    /// The `*` of a typed pointer and the parameters of a function type.
    fn type_suffixes(&mut self, mut written: Written) -> Result<Written> {
        loop {
            if self.text.eat(b'(') {
                let (mut fixed, mut variadic) = (0, false);
                self.list(b')', |reader| {
                    variadic = reader.text.eat_word(b"...");
                    fixed += u32::from(!variadic);
                    if variadic { Ok(()) } else { reader.nested(Self::written_type).map(drop) }
                })?;
                written = match written {
                    Written::Type(result) => Written::Function { result, fixed, variadic },
                    _ => Written::Unsized,
                };
                continue;
            }
            let space = self.address_space()?;
            if space.is_none() && self.text.peek() != b'*' {
                return Ok(written);
            }
            self.text.expect(b'*')?;
            written = Written::Type(Type::pointer(space.unwrap_or(Space::FLAT)));
        }
    }

    /// The error for something of type `found` where `wanted` is needed.
    #[cold]
    pub(super) fn mismatch(&self, at: usize, what: &str, found: Type, wanted: Type) -> Box<Error> {
        self.text.error_at(at, self.lower.mismatch(what, found, wanted).cause)
    }

    pub(super) fn expect_type(&mut self, wanted: Type, what: &str) -> Result<()> {
        let at = self.text.at;
        let found = self.sized_type()?;
        if found == wanted { Ok(()) } else { Err(self.mismatch(at, what, found, wanted)) }
    }
}
