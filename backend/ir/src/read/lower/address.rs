//! `getelementptr`, as additions of bytes: one for each variable index, then the constant sum.

use super::{Lower, Result, fault};
use crate::{Aggregate, Flags, Kind, Op, Type, Value};

/// The type that the next index counts in or selects from.
pub struct Step {
    ty: Type,
    is_first: bool,
}

impl Step {
    pub fn new(ty: Type) -> Self {
        Self { ty, is_first: true }
    }
}

/// A `getelementptr` with some of its indices.
pub struct Address {
    step: Step,
    pub pointer: Value,
    offset_type: Type,
    /// The sum of the constant indices, in bytes.
    offset: u64,
    flags: Flags,
    /// What holds of an index times its stride.
    scaling: Flags,
}

impl Lower {
    /// Applies an index. Gives its offset in bytes if it is constant, and else its stride.
    pub fn step(&self, step: &mut Step, index: Option<u64>) -> Result<u64> {
        let types = &self.module.types;
        if !std::mem::take(&mut step.is_first) {
            step.ty = match step.ty.aggregate().map(|id| (id, types.get(id))) {
                Some((_, Aggregate::Array { element, .. })) => *element,
                Some((id, Aggregate::Struct { fields, .. })) => {
                    let Some(field) = index.filter(|&field| field < fields.len() as u64) else {
                        let cause = format!("this index must be a constant below {}", fields.len());
                        return Err(fault(cause));
                    };
                    let (ty, offset) = types.member(id, field);
                    step.ty = ty;
                    return Ok(offset);
                }
                // Unlike those of an array, a vector's elements have no padding between them.
                None if step.ty.is_vector() && step.ty.element_bits().is_multiple_of(8) => {
                    step.ty = step.ty.element();
                    return Ok(index.unwrap_or(1).wrapping_mul(types.store_size(step.ty)));
                }
                None => {
                    let cause = format!("`{}` has no members to address", types.name(step.ty));
                    return Err(fault(cause));
                }
            };
        }
        Ok(index.unwrap_or(1).wrapping_mul(types.size(step.ty)))
    }

    /// Starts a `getelementptr` whose first index counts in `ty`.
    pub fn begin_address(&self, ty: Type, pointer: Value, mut flags: Flags) -> Result<Address> {
        if flags.has(Flags::INBOUNDS) {
            flags = flags | Flags::NSW;
        }
        let scaling = flags & (Flags::NUW | Flags::NSW);
        let space = self.body[pointer].ty.space();
        let space = space.ok_or_else(|| fault("`getelementptr` needs a pointer here"))?;
        let (step, offset_type) = (Step::new(ty), space.index_type());
        Ok(Address { step, pointer, offset_type, offset: 0, flags, scaling })
    }

    pub fn add_index(&mut self, address: &mut Address, index: Value) -> Result<()> {
        let (mut ty, index_type) = (self.body[address.pointer].ty, self.body[index].ty);
        if index_type.kind() != Kind::Int {
            return Err(fault("an index must be an integer"));
        }
        if index_type.is_vector() && !ty.is_vector() {
            ty = index_type.with_element(ty);
            address.pointer = self.splat(ty, address.pointer)?;
        }
        if index_type.is_vector() && index_type.lanes() != ty.lanes() {
            return Err(fault("the vectors of an address differ in length"));
        }
        let constant = self.constant_index(index);
        let bytes = self.step(&mut address.step, constant)?;
        if constant.is_some() {
            address.offset = address.offset.wrapping_add(bytes);
        } else if bytes != 0 {
            // A constant now moves past an index that may be negative, so the address between
            // them may leave the object.
            if address.offset != 0 && !address.flags.has(Flags::NUW) {
                address.flags = Flags::NONE;
            }
            let mut scaled = self.scale(index, bytes, address.offset_type, address.scaling)?;
            if ty.is_vector() && !index_type.is_vector() {
                scaled = self.splat(ty.with_element(address.offset_type), scaled)?;
            }
            address.pointer =
                self.emit(Op::PtrAdd, ty, &[address.pointer, scaled], address.flags)?;
        }
        Ok(())
    }

    pub fn finish_address(&mut self, address: Address) -> Result<Value> {
        let Address { pointer, offset_type, offset, flags, .. } = address;
        if offset == 0 {
            return self.unchanged(pointer);
        }
        let ty = self.body[pointer].ty;
        let offset = self.uniform_constant(ty.with_element(offset_type), offset)?;
        self.emit(Op::PtrAdd, ty, &[pointer, offset], flags)
    }

    /// The sign-extended value of a constant index that is the same in every element.
    fn constant_index(&self, index: Value) -> Option<u64> {
        let body = &self.body;
        let scalar = match (body[index].op, body.args(index)) {
            (Op::ConstList, [first, rest @ ..]) if rest.iter().all(|lane| lane == first) => *first,
            _ => index,
        };
        body.as_signed(scalar).map(|index| index as u64)
    }

    /// `index` times `stride`, with elements of the type `offset`.
    fn scale(
        &mut self,
        mut index: Value,
        stride: u64,
        offset: Type,
        flags: Flags,
    ) -> Result<Value> {
        let from = self.body[index].ty;
        let ty = from.with_element(offset);
        if from != ty {
            let op = if from.bits() < ty.bits() { Op::SExt } else { Op::Trunc };
            index = self.emit(op, ty, &[index], Flags::NONE)?;
        }
        if stride == 1 {
            return Ok(index);
        }
        let (op, by) = match stride.is_power_of_two() && stride.ilog2() < offset.bits() {
            true => (Op::Shl, stride.ilog2().into()),
            false => (Op::Mul, stride),
        };
        let by = self.uniform_constant(ty, by)?;
        self.emit(op, ty, &[index, by], flags)
    }

    fn uniform_constant(&mut self, ty: Type, bits: u64) -> Result<Value> {
        let scalar = self.body.constant(ty.element(), bits);
        if ty.is_vector() { self.splat(ty, scalar) } else { Ok(scalar) }
    }

    fn splat(&mut self, ty: Type, scalar: Value) -> Result<Value> {
        if self.body[scalar].op.is_constant() {
            return self.gather(ty, &vec![scalar; ty.lanes() as usize]);
        }
        let undef = self.floating(Op::Undef, ty);
        let zero = self.body.constant(Type::I32, 0);
        let zeros = self.body.constant(ty.with_element(Type::I32), 0);
        let first = self.emit(Op::InsertElement, ty, &[undef, scalar, zero], Flags::NONE)?;
        self.emit(Op::Shuffle, ty, &[first, undef, zeros], Flags::NONE)
    }
}
