//! Constants. They stay records until an instruction or an initializer uses them.

use super::codes::{self, constant as code};
use super::stream::{Block, Operands, Records, signed};
use super::{Reader, Result, fault, malformed};
use crate::read::lower::types::{Written, is_wide};
use crate::{Flags, Kind, Op, Type, Value};
use smallvec::{SmallVec, smallvec};

/// A constant's code, and the number of its type.
pub(super) type Head = (u32, u64);

pub(super) type Numbers = SmallVec<[u64; 8]>;

/// A constant whose parts are still value numbers. Its shape has been checked against its type.
pub(super) enum Constant {
    Symbol(u32),
    Zero,
    Undef,
    /// A scalar, least significant limb first, or a vector of copies of one.
    Bits(Numbers),
    /// The bits of each element.
    Data(Numbers),
    Members(Numbers),
    Conversion(Op, u64),
    Operation(Op, Flags, Numbers),
    /// The type that the first index counts in, the pointer and the indices.
    Address(Flags, Type, u64, Numbers),
}

pub(super) fn read(mut block: Block, constants: &mut Records<Head>) -> Result<()> {
    let mut ty = u64::MAX;
    while let Some(code) = block.next_record()? {
        match code {
            code::SET_TYPE => ty = Operands(&block.operands).next()?,
            _ => constants.push((code, ty), &block.operands),
        }
    }
    Ok(())
}

impl Reader<'_> {
    /// The constant with this value number, and its type.
    pub(super) fn decode(&mut self, number: u64) -> Result<(Type, Constant)> {
        if let Some(symbol) = self.index.symbols.get(number as usize) {
            return Ok((Type::pointer(symbol.space), Constant::Symbol(number as u32)));
        }
        let record = self.constant_record(number);
        let ((code, ty), operands) = record.ok_or_else(|| malformed("a constant is missing"))?;
        let (ty, count) = (self.sized_type(ty)?, operands.len());
        let constant = self.decode_record(code, ty, Operands(operands))?;
        self.spend::<u64>(1 + count)?;
        Ok((ty, constant))
    }

    fn decode_record(&self, code: u32, ty: Type, mut operands: Operands) -> Result<Constant> {
        let unsuited = || malformed("a constant does not suit its type");
        let is_compound = ty.is_vector() || ty.kind() == Kind::Aggregate;
        let has = |count: usize| is_compound && self.lower.member_count(ty) == count as u64;
        let operation = |op, args: &[u64]| Constant::Operation(op, Flags::NONE, args.into());
        Ok(match code {
            code::ZERO => Constant::Zero,
            code::UNDEF | code::POISON => Constant::Undef,
            code::INTEGER | code::WIDE_INTEGER if ty.kind() == Kind::Int => {
                let mut limbs: Numbers = operands.0.iter().map(|&limb| signed(limb)).collect();
                let is_negative = code == code::INTEGER && operands.next()? & 1 == 1;
                let (bits, fill) = (ty.element_bits(), if is_negative { u64::MAX } else { 0 });
                limbs.resize(bits.div_ceil(64) as usize, fill);
                limbs[(bits as usize - 1) / 64] &= u64::MAX >> (bits.wrapping_neg() % 64);
                Constant::Bits(limbs)
            }
            code::FLOAT if matches!(ty.kind(), Kind::Float | Kind::BFloat) => {
                Constant::Bits(smallvec![operands.next()?])
            }
            code::MEMBERS if has(operands.0.len()) => Constant::Members(operands.0.into()),
            code::STRING | code::C_STRING | code::DATA => {
                let mut elements = Numbers::from_slice(operands.0);
                elements.extend((code == code::C_STRING).then_some(0));
                if !has(elements.len()) {
                    return Err(unsuited());
                }
                Constant::Data(elements)
            }
            code::INTEGER | code::WIDE_INTEGER | code::FLOAT | code::MEMBERS => {
                return Err(unsuited());
            }
            code::CAST => {
                let [op, _, value] = operands.take()?;
                Constant::Conversion(codes::cast(op)?, value)
            }
            code::BINARY => {
                let [op, a, b] = operands.take()?;
                let op = codes::binary(op, ty)?;
                Constant::Operation(op, codes::flags(op, operands.optional()), smallvec![a, b])
            }
            code::UNARY => operation(codes::unary(operands.next()?)?, &operands.take::<1>()?),
            code::SELECT => operation(Op::Select, &operands.take::<3>()?),
            code::SHUFFLE => operation(Op::Shuffle, &operands.take::<3>()?),
            code::RESIZING_SHUFFLE => operation(Op::Shuffle, &operands.take::<4>()?[1..]),
            code::EXTRACT_ELEMENT => {
                let [_, vector, _, index] = operands.take()?;
                operation(Op::ExtractElement, &[vector, index])
            }
            code::INSERT_ELEMENT => {
                let [vector, element, _, index] = operands.take()?;
                operation(Op::InsertElement, &[vector, element, index])
            }
            code::COMPARE => {
                let [_, a, b, predicate] = operands.take()?;
                operation(codes::comparison(predicate)?, &[a, b])
            }
            code::PLAIN_ADDRESS
            | code::INBOUNDS_ADDRESS
            | code::ADDRESS_WITH_INDEX
            | code::ADDRESS_WITH_RANGE
            | code::ADDRESS => {
                let stride = self.sized_type(operands.next()?)?;
                let flags = match code {
                    code::PLAIN_ADDRESS => 0,
                    code::INBOUNDS_ADDRESS => 1,
                    code::ADDRESS_WITH_INDEX => operands.next()? & 1,
                    _ => operands.next()?,
                };
                if code == code::ADDRESS_WITH_RANGE {
                    let bits = operands.next()?;
                    operands.skip_range(bits)?;
                }
                // Each value follows its type.
                let [_, pointer] = operands.take()?;
                let indices = operands.0.iter().copied().skip(1).step_by(2).collect();
                Constant::Address(codes::flags(Op::PtrAdd, flags), stride, pointer, indices)
            }
            code::BLOCK_ADDRESS => return Err(fault("`blockaddress` is not supported")),
            _ => return Err(fault(format!("the constant of code {code} is not supported"))),
        })
    }

    /// The type of each element of [`Constant::Data`].
    pub(super) fn element_type(&self, ty: Type, index: usize) -> Result<(Type, u64)> {
        match self.lower.member(ty, index as u64) {
            (element, _) if element.is_vector() || !(1..=64).contains(&element.bits()) => {
                Err(malformed("a constant does not suit its type"))
            }
            member => Ok(member),
        }
    }

    /// A constant as a value of the current function.
    pub(super) fn constant(&mut self, number: u64) -> Result<Value> {
        if let Some(&value) = self.function.constants_made.get(&number) {
            return Ok(value);
        }
        let (ty, constant) = self.decode(number)?;
        self.lower.value_type(Written::Type(ty))?;
        let value = match constant {
            Constant::Symbol(number) => {
                let symbol = self.symbol(number)?;
                self.lower.address_of(symbol)
            }
            Constant::Zero => self.lower.zero(ty),
            Constant::Undef => self.lower.floating(Op::Undef, ty),
            Constant::Bits(limbs) if !ty.is_vector() => self.scalar(ty, &limbs),
            compound => self.nested(|reader| reader.compound_constant(ty, compound))?,
        };
        if self.lower.body[value].ty != ty {
            return Err(self.lower.mismatch("a constant", self.lower.body[value].ty, ty));
        }
        self.function.constants_made.insert(number, value);
        Ok(value)
    }

    fn scalar(&mut self, ty: Type, limbs: &[u64]) -> Value {
        match is_wide(ty) {
            true => self.lower.wide_constant(ty, limbs),
            false => self.lower.body.constant(ty, limbs[0]),
        }
    }

    fn compound_constant(&mut self, ty: Type, constant: Constant) -> Result<Value> {
        let mut values = SmallVec::<[Value; 16]>::new();
        match constant {
            Constant::Bits(limbs) => {
                self.spend::<Value>(ty.lanes() as usize)?;
                values.resize(ty.lanes() as usize, self.scalar(ty.element(), &limbs));
            }
            Constant::Data(elements) => {
                for (index, bits) in elements.into_iter().enumerate() {
                    let element = self.element_type(ty, index)?.0;
                    values.push(self.lower.body.constant(element, bits));
                }
            }
            Constant::Members(members) => {
                for (index, member) in (0..).zip(members) {
                    let (value, wanted) = (self.constant(member)?, self.lower.member(ty, index).0);
                    if self.lower.body[value].ty != wanted {
                        let found = self.lower.body[value].ty;
                        return Err(self.lower.mismatch("a member", found, wanted));
                    }
                    values.push(value);
                }
            }
            Constant::Conversion(op, value) => {
                let value = self.constant(value)?;
                return self.lower.conversion(op, value, ty, Flags::NONE);
            }
            Constant::Operation(op, flags, args) => {
                for arg in args {
                    values.push(self.constant(arg)?);
                }
                return self.lower.operation(op, &values, flags);
            }
            Constant::Address(flags, stride, pointer, indices) => {
                let pointer = self.constant(pointer)?;
                let mut address = self.lower.begin_address(stride, pointer, flags)?;
                for index in indices {
                    let index = self.constant(index)?;
                    self.add_index(&mut address, index)?;
                }
                return self.lower.finish_address(address);
            }
            Constant::Symbol(_) | Constant::Zero | Constant::Undef => {
                unreachable!("these have no parts")
            }
        }
        self.lower.gather(ty, &values)
    }
}
