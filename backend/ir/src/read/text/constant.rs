//! Constants inside a function. A constant expression becomes instructions of the entry block.

use super::initializer::Reference;
use super::{Reader, Result};
use crate::read::lower::types::is_wide;
use crate::{Kind, Op, Type, Value, spelling};
use smallvec::SmallVec;

type Values = SmallVec<[Value; 16]>;

impl Reader<'_> {
    pub(super) fn constant(&mut self, ty: Type) -> Result<Value> {
        if is_wide(ty) {
            if let Some(limbs) = self.integer_limbs(ty)? {
                return Ok(self.lower.wide_constant(ty, &limbs));
            }
        } else if let Some(bits) = self.scalar_literal(ty)? {
            return Ok(self.lower.body.constant(ty, bits));
        }
        let at = self.text.at;
        if self.text.peek() == b'@' {
            let name = self.text.name()?;
            let symbol = self.resolve(Reference { name, at, ty })?;
            return Ok(self.lower.address_of(symbol));
        }
        if self.text.eat_word(b"poison") || self.text.eat_word(b"undef") {
            return Ok(self.lower.floating(Op::Undef, ty));
        }
        if self.text.eat_word(b"zeroinitializer") {
            return Ok(self.lower.zero(ty));
        }
        self.nested(|reader| reader.compound_constant(ty))
    }

    fn compound_constant(&mut self, ty: Type) -> Result<Value> {
        let mut members = Values::new();
        match self.text.peek() {
            b'<' | b'[' | b'{' if ty.is_vector() || ty.kind() == Kind::Aggregate => {
                self.members(ty, |reader, _, member| {
                    members.push(reader.constant(member)?);
                    Ok(())
                })?;
            }
            b'c' => {
                let bytes = self.byte_string(ty)?.into_iter();
                members.extend(bytes.map(|byte| self.lower.body.constant(Type::I8, byte.into())));
            }
            _ if ty.is_vector() && self.text.eat_word(b"splat") => {
                self.text.expect(b'(')?;
                self.expect_type(ty.element(), "this element")?;
                members = Values::from_elem(self.constant(ty.element())?, ty.lanes() as usize);
                self.text.expect(b')')?;
            }
            _ => return self.constant_expression(ty),
        }
        self.lower.gather(ty, &members)
    }

    fn constant_expression(&mut self, ty: Type) -> Result<Value> {
        let (at, word) = (self.text.at, self.text.word());
        let before = self.text;
        self.text.advance(word.len());
        let op = match word {
            b"getelementptr" => Some(Op::PtrAdd),
            b"icmp" => Some(self.int_comparison()?),
            b"fcmp" => Some(self.float_comparison()?),
            _ => spelling::cast::parse(word)
                .or(spelling::binary::parse(word))
                .or(spelling::listed::parse(word)),
        };
        let Some(op) = op else {
            self.text = before;
            return Err(self.unsupported_constant(ty));
        };
        let flags = self.flags(op)?;
        self.skip_in_range()?;
        self.text.expect(b'(')?;
        let value = if op == Op::PtrAdd {
            self.address(flags)?
        } else if spelling::cast::parse(word).is_some() {
            self.conversion(op, flags)?
        } else {
            self.listed_operation(op, flags)?
        };
        self.text.expect(b')')?;
        match self.lower.body[value].ty {
            found if found == ty => Ok(value),
            found => Err(self.mismatch(at, "this expression", found, ty)),
        }
    }
}
