//! Which parts a type has, and how they lie in the dwords of memory or of a `bitcast`.

use super::{Parts, Result, Splitter};
use crate::legalize::builder::{Builder, Byte, Sign};
use smallvec::{SmallVec, smallvec};
use wavec_ir::{Kind, Op, TargetOp, Type, Value};

/// The most members, at any depth, of an aggregate that is held as a value.
const MAX_MEMBERS: u64 = 1 << 16;

/// The type of each part of a scalar. Integers, `bf16` and the pointers of over 64 bits lie in the
/// low bits of `i32`s or `i64`s, whose other bits are unspecified.
#[inline]
pub fn part_type(scalar: Type) -> Type {
    match (scalar.kind(), scalar.bits()) {
        (Kind::Float | Kind::Pointer, ..=64) | (_, 1) => scalar,
        (_, ..=32) => Type::I32,
        _ => Type::I64,
    }
}

#[inline]
pub fn part_count(scalar: Type) -> usize {
    scalar.bits().div_ceil(64) as usize
}

/// Whether several elements of this type share a dword, so that they are best moved together.
pub fn is_packed(ty: Type) -> bool {
    ty.lanes() > 1 && matches!(ty.element_bits(), 8 | 16)
}

impl Builder<'_> {
    /// The bytes of elements that are a whole number of bytes, up to a dword, wide.
    pub fn element_bytes(&mut self, parts: &[Value], bits: u32) -> [Byte; 4] {
        let mut bytes = [Byte::Any; 4];
        for (places, &part) in bytes.chunks_mut(bits as usize / 8).zip(parts) {
            let part = self.bits(part);
            places.iter_mut().zip(0..).for_each(|(place, index)| *place = self.byte(part, index));
        }
        bytes
    }

    /// The dwords of a scalar or a vector. Its last byte is filled with zeros; any further bytes of
    /// the last dword are unspecified.
    pub fn join(&mut self, ty: Type, parts: &[Value]) -> Parts {
        let bits = ty.element_bits();
        let mut fields = SmallVec::<[(Value, u32); 16]>::new();
        for element in parts.chunks(part_count(ty.element())) {
            for start in (0..bits).step_by(32) {
                let part = element[start as usize / 64];
                let field = match bits {
                    1 => self.condition_to_int(part, Sign::Unsigned),
                    ..=32 => self.bits(part),
                    _ => self.dword(part, start / 32 % 2),
                };
                fields.push((field, (bits - start).min(32)));
            }
        }
        if bits.is_multiple_of(32) {
            return fields.iter().map(|field| field.0).collect();
        }
        if bits.is_multiple_of(8) {
            let bytes = fields
                .iter()
                .flat_map(|&(field, bits)| (0..bits as u8 / 8).map(move |index| (field, index)));
            let bytes: SmallVec<[Byte; 32]> =
                bytes.map(|(field, index)| self.byte(field, index)).collect();
            return self.gather_all(&bytes);
        }
        let mut dwords: Parts = smallvec![self.int(0); ty.bits().div_ceil(32) as usize];
        let mut position = 0;
        for (field, bits) in fields {
            let (field, index, shift) =
                (self.extend(field, bits, Sign::Unsigned), position as usize / 32, position % 32);
            let low = self.shl(field, u64::from(shift));
            dwords[index] = self.or(dwords[index], low);
            if shift + bits > 32 {
                dwords[index + 1] = self.lshr(field, u64::from(32 - shift));
            }
            position += bits;
        }
        dwords
    }

    pub fn gather_all(&mut self, bytes: &[Byte]) -> Parts {
        let dword = |bytes: &[Byte]| {
            self.gather(std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(Byte::Any)))
        };
        bytes.chunks(4).map(dword).collect()
    }

    /// The parts of the scalar or vector that lies in `dwords`.
    pub fn separate(&mut self, ty: Type, dwords: &[Value]) -> Parts {
        let (bits, part_type) = (ty.element_bits(), part_type(ty.element()));
        let mut parts = Parts::new();
        for element in (0..ty.bits()).step_by(bits as usize) {
            for start in (0..bits).step_by(64) {
                let low = self.field(dwords, element + start, bits - start);
                let part = match part_type.bits() {
                    1 => self.bit(low, 0),
                    ..=32 => low,
                    _ => {
                        let high = self.field(
                            dwords,
                            element + start + 32,
                            (bits - start).saturating_sub(32),
                        );
                        self.pair(low, high)
                    }
                };
                parts.push(self.cast(part, part_type));
            }
        }
        parts
    }

    /// An `i32` that begins with the `bits` bits at `position`, or with the first 32 of them.
    pub fn field(&mut self, dwords: &[Value], position: u32, bits: u32) -> Value {
        let (index, shift) = (position as usize / 32, position % 32);
        if bits == 0 {
            self.undef(Type::I32)
        } else if shift + bits.min(32) > 32 {
            self.fshr(dwords[index + 1], dwords[index], u64::from(shift))
        } else if shift == 0 || self.is_undef(dwords[index]) {
            dwords[index]
        } else {
            self.lshr(dwords[index], u64::from(shift))
        }
    }

    /// The dwords of a value of Legal IR.
    pub fn dwords(&mut self, value: Value) -> Parts {
        match self.ty(value).bits().div_ceil(32) {
            1 => smallvec![self.bits(value)],
            count => (0..count).map(|index| self.dword(value, index)).collect(),
        }
    }
}

impl Splitter<'_> {
    /// The scalars and vectors within a type, in order, with their offsets in bytes.
    #[inline]
    pub(super) fn leaves(&self, ty: Type) -> Result<SmallVec<[(Type, u64); 4]>> {
        if ty.aggregate().is_none() { Ok(smallvec![(ty, 0)]) } else { self.members(ty) }
    }

    fn members(&self, ty: Type) -> Result<SmallVec<[(Type, u64); 4]>> {
        let types = &self.cx.module.types;
        let (mut leaves, mut members) = (SmallVec::new(), 0u64);
        let mut work: SmallVec<[(Type, u64); 4]> = smallvec![(ty, 0)];
        while let Some((ty, offset)) = work.pop() {
            let Some(id) = ty.aggregate() else {
                leaves.push((ty, offset));
                continue;
            };
            members = members.saturating_add(types.member_count(id));
            if members > MAX_MEMBERS {
                return Err(
                    self.error(format!("an aggregate value has more than {MAX_MEMBERS} members"))
                );
            }
            let members = (0..types.member_count(id)).rev().map(|index| types.member(id, index));
            work.extend(members.map(|(ty, within)| (ty, offset + within)));
        }
        Ok(leaves)
    }

    pub(super) fn part_types(&self, ty: Type) -> Result<SmallVec<[Type; 16]>> {
        let parts = |(leaf, _): (Type, u64)| {
            std::iter::repeat_n(part_type(leaf.element()), leaf_parts(leaf))
        };
        Ok(self.leaves(ty)?.into_iter().flat_map(parts).collect())
    }

    /// The type in which a whole value is passed to or from an instruction that is kept as it is.
    pub(super) fn register_type(&self, ty: Type) -> Result<Type> {
        Ok(match ty.bits().div_ceil(32) {
            0 => {
                return Err(self.error(format!(
                    "{} cannot be held in registers",
                    self.cx.module.types.name(ty)
                )));
            }
            _ if !ty.is_vector() && part_count(ty) == 1 => part_type(ty),
            1 => Type::I32,
            2 => Type::I64,
            dwords => Type::I32.vector(dwords),
        })
    }

    pub(super) fn registers(&mut self, values: &[Value]) -> Result<Parts> {
        let register = |&value: &Value| {
            let ty = self.old[value].ty;
            if self.register_type(ty)? == part_type(ty.element()) && !ty.is_vector() {
                return Ok(self.part(value));
            }
            let dwords = self.builder.join(ty, &self.parts(value));
            Ok(self.builder.tuple(&dwords))
        };
        values.iter().map(register).collect()
    }

    pub(super) fn define_from_register(&mut self, value: Value, register: Value) -> Result {
        let ty = self.old[value].ty;
        if !ty.is_vector() && part_count(ty) == 1 {
            return self.define(value, &[register]);
        }
        let dwords = self.builder.dwords(register);
        self.define_from_dwords(value, &dwords)
    }

    pub(super) fn define_from_dwords(&mut self, value: Value, dwords: &[Value]) -> Result {
        let parts = self.builder.separate(self.old[value].ty, dwords);
        self.define(value, &parts)
    }

    pub(super) fn dwords(&mut self, value: Value) -> Parts {
        self.builder.join(self.old[value].ty, &self.parts(value))
    }

    pub(super) fn bitcast(&mut self, value: Value) -> Result {
        let (source, to) = (self.old.arg(value, 0), self.old[value].ty);
        if self.old[source].ty.element_bits() != to.element_bits() {
            let dwords = self.dwords(source);
            return self.define_from_dwords(value, &dwords);
        }
        let ty = part_type(to.element());
        let parts: Parts =
            self.parts(source).into_iter().map(|part| self.builder.cast(part, ty)).collect();
        self.define(value, &parts)
    }

    /// A `Pack` or an `Unpack` that an earlier pass made.
    pub(super) fn regroup(&mut self, value: Value) -> Result {
        let dwords: Parts = self.old.args(value).iter().flat_map(|&arg| self.dwords(arg)).collect();
        let first = match self.old[value].op {
            Op::Target(TargetOp::Unpack(first)) => first.into(),
            _ => 0,
        };
        self.define_from_dwords(value, &dwords[first..])
    }
}

/// How many parts a scalar or a vector has.
pub fn leaf_parts(ty: Type) -> usize {
    ty.lanes() as usize * part_count(ty.element())
}
