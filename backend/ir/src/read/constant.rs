//! Constants inside a function. A constant expression becomes instructions of the entry block.

use super::initializer::Reference;
use super::{Reader, Result};
use crate::{Flags, Kind, Op, SymbolId, Type, Value, spelling};
use smallvec::SmallVec;

type Values = SmallVec<[Value; 16]>;

impl Reader<'_> {
    pub(super) fn constant(&mut self, ty: Type) -> Result<Value> {
        let is_wide = ty.kind() == Kind::Int && !ty.is_vector() && ty.bits() > 64;
        if is_wide {
            if let Some(limbs) = self.integer_limbs(ty)? {
                return Ok(self.wide_constant(ty, &limbs));
            }
        } else if let Some(bits) = self.scalar_literal(ty)? {
            return Ok(self.function.body.constant(ty, bits));
        }
        let at = self.text.at;
        if self.text.peek() == b'@' {
            let name = self.text.name()?;
            let op = match self.resolve(Reference { name, at, ty })? {
                SymbolId::Function(function) => Op::Function(function),
                SymbolId::Global(global) => Op::Global(global),
            };
            return Ok(self.function.floating(op, ty));
        }
        if self.text.eat_word(b"poison") || self.text.eat_word(b"undef") {
            return Ok(self.function.floating(Op::Undef, ty));
        }
        if self.text.eat_word(b"zeroinitializer") {
            return Ok(match is_wide {
                true => self.wide_constant(ty, &vec![0; ty.bits().div_ceil(64) as usize]),
                false => self.function.body.constant(ty, 0),
            });
        }
        self.nested(|reader| reader.compound_constant(ty))
    }

    fn wide_constant(&mut self, ty: Type, limbs: &[u64]) -> Value {
        let body = &mut self.function.body;
        let limbs: Values = limbs.iter().map(|&limb| body.constant(Type::I64, limb)).collect();
        body.make(Op::ConstWide, ty, &limbs, Flags::NONE, 0)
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
                members
                    .extend(bytes.map(|byte| self.function.body.constant(Type::I8, byte.into())));
            }
            _ if ty.is_vector() && self.text.eat_word(b"splat") => {
                self.text.expect(b'(')?;
                self.expect_type(ty.element(), "this element")?;
                members = Values::from_elem(self.constant(ty.element())?, ty.lanes() as usize);
                self.text.expect(b')')?;
            }
            _ => return self.constant_expression(ty),
        }
        self.gather(ty, &members)
    }

    /// The vector or aggregate of these members: a constant, with any others inserted into it.
    pub(super) fn gather(&mut self, ty: Type, members: &[Value]) -> Result<Value> {
        let mut constants = Values::from_slice(members);
        for member in &mut constants {
            let inst = self.function.body[*member];
            if !inst.op.is_constant() {
                *member = self.function.floating(Op::Undef, inst.ty);
            }
        }
        let mut whole = self.function.body.make(Op::ConstList, ty, &constants, Flags::NONE, 0);
        for (index, &member) in members.iter().enumerate().filter(|(i, m)| constants[*i] != **m) {
            whole = if ty.is_vector() {
                let index = self.function.body.constant(Type::I32, index as u64);
                self.emit(Op::InsertElement, ty, &[whole, member, index], Flags::NONE)?
            } else {
                self.emit(Op::InsertValue(index as u32), ty, &[whole, member], Flags::NONE)?
            };
        }
        Ok(whole)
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
        match self.function.body[value].ty {
            found if found == ty => Ok(value),
            found => Err(self.mismatch(at, "this expression", found, ty)),
        }
    }
}
