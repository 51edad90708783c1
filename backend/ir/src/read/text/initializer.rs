//! Initializers of variables.

use super::cursor::unescape;
use super::{Reader, Result, shown};
use crate::read::lower::{address::Step, initializer, types::is_wide};
use crate::{Aggregate, Error, GlobalId, Initializer, Kind, Op, Type, spelling};

/// A mention of a symbol, as a pointer of type `ty`.
#[derive(Clone, Copy)]
pub(super) struct Reference<'a> {
    pub name: &'a [u8],
    pub at: usize,
    pub ty: Type,
}

type StaticScalar<'a> = initializer::StaticScalar<Reference<'a>>;
type Image<'a> = initializer::Image<Reference<'a>>;

impl<'a> Reader<'a> {
    pub(super) fn initializer(&mut self, global: GlobalId, ty: Type) -> Result<Initializer> {
        if self.text.eat_word(b"undef") || self.text.eat_word(b"poison") {
            return Ok(Initializer::Undef);
        }
        if self.text.eat_word(b"zeroinitializer") {
            return Ok(Initializer::Zero);
        }
        let mut image = self.text.placed(self.text.at, self.lower.image(ty))?;
        self.datum(ty, 0, &mut image)?;
        let (initializer, targets) = image.finish();
        self.symbols.unresolved.push((global, targets));
        Ok(initializer)
    }

    /// Writes a constant of type `ty` at the bit `offset`.
    fn datum(&mut self, ty: Type, offset: u64, image: &mut Image<'a>) -> Result<()> {
        if is_wide(ty) {
            if let Some(limbs) = self.integer_limbs(ty)? {
                image.put_limbs(offset, ty, &limbs);
                return Ok(());
            }
        } else if let Some(bits) = self.scalar_literal(ty)? {
            image.put(offset, ty.bits().min(64), bits);
            return Ok(());
        }
        if self.eat_zero_or_undefined() {
            return Ok(());
        }
        if ty.is_vector() || ty.kind() == Kind::Aggregate {
            return self.nested(|reader| reader.compound_datum(ty, offset, image));
        }
        let (at, scalar) = (self.text.at, self.static_scalar(ty)?);
        self.text.placed(at, image.put_scalar(offset, ty, scalar))
    }

    fn eat_zero_or_undefined(&mut self) -> bool {
        let text = &mut self.text;
        text.eat_word(b"zeroinitializer") || text.eat_word(b"undef") || text.eat_word(b"poison")
    }

    fn compound_datum(&mut self, ty: Type, offset: u64, image: &mut Image<'a>) -> Result<()> {
        if self.text.peek() == b'c' {
            let bytes = self.byte_string(ty)?;
            image.put_bytes(offset, &bytes);
            return Ok(());
        }
        if ty.is_vector() && self.text.eat_word(b"splat") {
            self.text.expect(b'(')?;
            self.expect_type(ty.element(), "this element")?;
            let element = self.text;
            for lane in 0..ty.lanes() {
                self.text = element;
                self.datum(ty.element(), offset + self.lower.member(ty, lane.into()).1, image)?;
            }
            return self.text.expect(b')');
        }
        self.members(ty, |reader, index, member| {
            reader.datum(member, offset + reader.lower.member(ty, index).1, image)
        })
    }

    /// `c"..."`, as a constant of type `ty`.
    pub(super) fn byte_string(&mut self, ty: Type) -> Result<Vec<u8>> {
        let at = self.text.at;
        if !self.text.eat_word(b"c") {
            return Err(self.not_a_constant_of(ty));
        }
        let bytes = unescape(self.text.raw_string()?);
        let found = self.intern(Aggregate::Array { element: Type::I8, len: bytes.len() as u64 })?;
        if found == ty {
            Ok(bytes.into())
        } else {
            Err(self.mismatch(at, "this string", found, ty))
        }
    }

    /// The brackets, commas and types of a vector, array or struct constant. `member` takes each
    /// value, given its index and type.
    pub(super) fn members(
        &mut self,
        ty: Type,
        mut member: impl FnMut(&mut Self, u64, Type) -> Result<()>,
    ) -> Result<()> {
        let (types, at) = (&self.lower.module.types, self.text.at);
        let count = self.lower.member_count(ty);
        let (openers, closers): (&[u8], &[u8]) = match ty.aggregate().map(|id| types.get(id)) {
            None => (b"<", b">"),
            Some(Aggregate::Array { .. }) => (b"[", b"]"),
            Some(Aggregate::Struct { packed: false, .. }) => (b"{", b"}"),
            Some(Aggregate::Struct { packed: true, .. }) => (b"<{", b"}>"),
        };
        if !openers.iter().all(|&opener| self.text.eat(opener)) {
            return Err(self.not_a_constant_of(ty));
        }
        let wrong_count = |reader: &Self| {
            let ty = reader.lower.module.types.name(ty);
            reader.text.error_at(at, format!("a constant of type `{ty}` has {count} members"))
        };
        let mut index = 0;
        self.list(closers[0], |reader| {
            if index == count {
                return Err(wrong_count(reader));
            }
            let wanted = reader.lower.member(ty, index).0;
            reader.expect_type(wanted, "this member")?;
            index += 1;
            member(reader, index - 1, wanted)
        })?;
        if index != count {
            return Err(wrong_count(self));
        }
        closers[1..].iter().try_for_each(|&closer| self.text.expect(closer))
    }

    /// A scalar constant of type `ty` that may involve one symbol's address.
    pub(super) fn static_scalar(&mut self, ty: Type) -> Result<StaticScalar<'a>> {
        let at = self.text.at;
        let zero = self.text.placed(at, StaticScalar::zero(ty))?;
        if self.text.peek() == b'@' {
            return Ok(zero.based_on(Reference { name: self.text.name()?, at, ty }));
        }
        match self.scalar_literal(ty)? {
            Some(bits) => Ok(zero.plus(bits)),
            None if self.eat_zero_or_undefined() => Ok(zero),
            None => self.nested(|reader| reader.static_expression(ty)),
        }
    }

    fn typed_static_scalar(&mut self) -> Result<StaticScalar<'a>> {
        let ty = self.sized_type()?;
        self.static_scalar(ty)
    }

    fn static_expression(&mut self, ty: Type) -> Result<StaticScalar<'a>> {
        let (at, word) = (self.text.at, self.text.word());
        let op = match word {
            b"getelementptr" => Op::PtrAdd,
            _ => match spelling::cast::parse(word).or(spelling::binary::parse(word)) {
                Some(op) => op,
                None => return Err(self.unsupported_constant(ty)),
            },
        };
        self.text.advance(word.len());
        self.flags(op)?;
        self.skip_in_range()?;
        self.text.expect(b'(')?;
        let scalar = match op {
            Op::PtrAdd => self.static_address(ty),
            _ if spelling::cast::parse(word).is_some() => {
                let scalar = self.typed_static_scalar()?;
                self.text.expect_word(b"to")?;
                self.expect_type(ty, "this conversion")?;
                scalar.convert(op, ty)
            }
            _ => {
                self.expect_type(ty, "this operand")?;
                let a = self.static_scalar(ty)?;
                self.text.expect(b',')?;
                self.expect_type(ty, "this operand")?;
                a.combine(op, self.static_scalar(ty)?)
            }
        };
        let scalar = self.text.placed(at, scalar)?;
        self.text.expect(b')')?;
        Ok(scalar)
    }

    /// The operands of a `getelementptr`.
    fn static_address(&mut self, ty: Type) -> Result<StaticScalar<'a>> {
        let mut step = Step::new(self.sized_type()?);
        self.text.expect(b',')?;
        self.expect_type(ty, "this pointer")?;
        let mut scalar = self.static_scalar(ty)?;
        while self.text.eat(b',') {
            self.skip_in_range()?;
            let (at, index) = (self.text.at, self.typed_static_scalar()?);
            scalar = self.text.placed(at, self.lower.static_step(&mut step, scalar, index))?;
        }
        Ok(scalar)
    }

    #[cold]
    pub(super) fn unsupported_constant(&self, ty: Type) -> Box<Error> {
        match self.text.word() {
            word @ (b"blockaddress" | b"dso_local_equivalent" | b"no_cfi" | b"ptrauth") => {
                self.text.error(format!("`{}` is not supported", shown(word)))
            }
            _ => self.not_a_constant_of(ty),
        }
    }
}
