//! Types, and their layout in memory under the `amdgcn` data layout.
//!
//! A scalar or vector type describes itself in 32 bits, so passes make and compare such types with
//! no table. Only structs and arrays are interned, in [`Types`].

use crate::IdMap;
use rustc_hash::FxHashMap;

/// An address space, by LLVM's number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Space(pub u8);

impl Space {
    pub const FLAT: Self = Self(0);
    pub const GLOBAL: Self = Self(1);
    pub const REGION: Self = Self(2);
    pub const LOCAL: Self = Self(3);
    pub const CONSTANT: Self = Self(4);
    pub const PRIVATE: Self = Self(5);
    pub const CONSTANT_32: Self = Self(6);
    pub const BUFFER_FAT: Self = Self(7);
    pub const BUFFER_RESOURCE: Self = Self(8);
    pub const BUFFER_STRIDED: Self = Self(9);

    pub const fn pointer_bits(self) -> u32 {
        match self {
            Self::REGION | Self::LOCAL | Self::PRIVATE | Self::CONSTANT_32 => 32,
            Self::BUFFER_FAT => 160,
            Self::BUFFER_RESOURCE => 128,
            Self::BUFFER_STRIDED => 192,
            _ => 64,
        }
    }

    /// What the flat null pointer becomes in this space. Where 0 is a valid address, it is all ones.
    pub const fn null_bits(self) -> u64 {
        match self {
            Self::REGION | Self::LOCAL | Self::PRIVATE => u32::MAX as u64,
            _ => 0,
        }
    }

    /// The type of an offset that is added to a pointer.
    pub const fn index_type(self) -> Type {
        if self.pointer_bits() == 64 { Type::I64 } else { Type::I32 }
    }
}

/// What a type, or each element of a vector type, is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Void,
    Int,
    Float,
    BFloat,
    Pointer,
    Aggregate,
}

/// Bits 0-3 hold the [`Kind`], 4-15 the width, and 16-31 a vector's length. A pointer has its
/// address space in bits 4-11 and its dwords in 12-15. An aggregate keeps its id in bits 4-31.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type(u32);

impl Type {
    pub const MAX_INT_BITS: u32 = 4095;
    pub const MAX_LANES: u32 = 4096;

    pub const VOID: Self = Self(Kind::Void as u32);
    pub const I1: Self = Self::int(1);
    pub const I8: Self = Self::int(8);
    pub const I16: Self = Self::int(16);
    pub const I32: Self = Self::int(32);
    pub const I64: Self = Self::int(64);
    pub const F16: Self = Self::float(16);
    pub const F32: Self = Self::float(32);
    pub const F64: Self = Self::float(64);
    pub const BF16: Self = Self(Kind::BFloat as u32 | 16 << 4);

    pub const fn int(bits: u32) -> Self {
        Self(Kind::Int as u32 | bits << 4)
    }

    pub const fn float(bits: u32) -> Self {
        Self(Kind::Float as u32 | bits << 4)
    }

    pub const fn pointer(space: Space) -> Self {
        Self(Kind::Pointer as u32 | (space.0 as u32) << 4 | (space.pointer_bits() / 32) << 12)
    }

    /// The vector of `lanes` elements of this scalar type.
    pub const fn vector(self, lanes: u32) -> Self {
        Self(self.0 & 0xffff | lanes << 16)
    }

    #[inline]
    pub const fn kind(self) -> Kind {
        match self.0 & 0xf {
            0 => Kind::Void,
            1 => Kind::Int,
            2 => Kind::Float,
            3 => Kind::BFloat,
            4 => Kind::Pointer,
            _ => Kind::Aggregate,
        }
    }

    #[inline]
    pub fn aggregate(self) -> Option<AggregateId> {
        (self.kind() == Kind::Aggregate).then_some(AggregateId(self.0 >> 4))
    }

    #[inline]
    pub fn is_vector(self) -> bool {
        self.0 >> 16 != 0 && self.kind() != Kind::Aggregate
    }

    /// A vector's length; 1 for any other type.
    #[inline]
    pub fn lanes(self) -> u32 {
        if self.is_vector() { self.0 >> 16 } else { 1 }
    }

    /// A vector's element type; any other type itself.
    #[inline]
    pub fn element(self) -> Self {
        if self.is_vector() { Self(self.0 & 0xffff) } else { self }
    }

    /// The type of the same shape, scalar or vector, whose elements are `element`.
    pub fn with_element(self, element: Self) -> Self {
        if self.is_vector() { element.vector(self.lanes()) } else { element }
    }

    /// The address space of a pointer or a vector of pointers.
    #[inline]
    pub fn space(self) -> Option<Space> {
        (self.kind() == Kind::Pointer).then_some(Space((self.0 >> 4) as u8))
    }

    /// The width of a scalar, or of a vector's element; 0 for void and aggregates.
    #[inline]
    pub fn element_bits(self) -> u32 {
        let (kind, width) = (self.0 & 0xf, self.0 >> 4 & 0xfff);
        let other = if kind == Kind::Pointer as u32 { (width >> 8) * 32 } else { 0 };
        if kind < Kind::Pointer as u32 { width } else { other }
    }

    /// The width of a scalar or a whole vector; 0 for void and aggregates.
    #[inline]
    pub fn bits(self) -> u32 {
        self.element_bits() * (self.0 >> 16).max(1)
    }
}

crate::id!(
    /// A struct or array type in [`Types`].
    AggregateId
);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Aggregate {
    Array { element: Type, len: u64 },
    Struct { fields: Vec<Type>, packed: bool },
}

#[derive(Clone, Debug)]
struct Layout {
    aggregate: Aggregate,
    size: u64,
    align: u32,
    offsets: Vec<u64>,
}

/// The module's structs and arrays. Equal shapes are one type, whatever their names were.
#[derive(Clone, Debug, Default)]
pub struct Types {
    layouts: IdMap<AggregateId, Layout>,
    interned: FxHashMap<Aggregate, AggregateId>,
}

impl Types {
    /// No type is larger, so that sums and products of sizes cannot overflow unnoticed.
    pub const MAX_SIZE: u64 = 1 << 48;

    /// The type of this shape, or `None` if it is larger than [`Self::MAX_SIZE`].
    pub fn intern(&mut self, aggregate: Aggregate) -> Option<Type> {
        let id = match self.interned.get(&aggregate) {
            Some(&id) => id,
            None => {
                let layout = self.lay_out(aggregate.clone())?;
                let id = self.layouts.add(layout);
                self.interned.insert(aggregate, id);
                id
            }
        };
        Some(Type(Kind::Aggregate as u32 | id.0 << 4))
    }

    fn lay_out(&self, aggregate: Aggregate) -> Option<Layout> {
        let (mut size, mut align, mut offsets) = (0u64, 1, Vec::new());
        match &aggregate {
            Aggregate::Array { element, len } => {
                size = self.size(*element).checked_mul(*len)?;
                align = self.align(*element);
            }
            Aggregate::Struct { fields, packed } => {
                for &field in fields {
                    let field_align = if *packed { 1 } else { self.align(field) };
                    size = size.checked_next_multiple_of(field_align.into())?;
                    offsets.push(size);
                    size = size.checked_add(self.size(field))?;
                    align = align.max(field_align);
                }
                size = size.checked_next_multiple_of(align.into())?;
            }
        }
        (size <= Self::MAX_SIZE).then_some(Layout { aggregate, size, align, offsets })
    }

    /// The type as LLVM writes it, cut short if it is too long for a message.
    pub fn name(&self, ty: Type) -> String {
        let mut name = String::new();
        self.write(ty, &mut name);
        name
    }

    fn write(&self, ty: Type, out: &mut String) {
        const LONGEST: usize = 200;
        use std::fmt::Write;
        let _ = match ty.aggregate().map(|id| self.get(id)) {
            Some(Aggregate::Array { element, len }) => {
                let _ = write!(out, "[{len} x ");
                self.write(*element, out);
                write!(out, "]")
            }
            Some(Aggregate::Struct { fields, packed }) => {
                out.push_str(if *packed { "<{" } else { "{" });
                for (index, &field) in fields.iter().enumerate() {
                    out.push_str(if index == 0 { " " } else { ", " });
                    if out.len() >= LONGEST {
                        out.push_str("...");
                        break;
                    }
                    self.write(field, out);
                }
                out.write_str(if *packed { " }>" } else { " }" })
            }
            None if ty.is_vector() => write!(out, "<{} x {}>", ty.lanes(), self.name(ty.element())),
            None => match (ty, ty.space()) {
                (_, Some(Space::FLAT)) => write!(out, "ptr"),
                (_, Some(Space(number))) => write!(out, "ptr addrspace({number})"),
                (Type::VOID, _) => write!(out, "void"),
                (Type::F16, _) => write!(out, "half"),
                (Type::BF16, _) => write!(out, "bfloat"),
                (Type::F32, _) => write!(out, "float"),
                (Type::F64, _) => write!(out, "double"),
                _ => write!(out, "i{}", ty.bits()),
            },
        };
    }

    /// Every aggregate, each after its members.
    pub fn ids(&self) -> impl Iterator<Item = AggregateId> + use<> {
        self.layouts.ids()
    }

    pub fn get(&self, id: AggregateId) -> &Aggregate {
        &self.layouts[id].aggregate
    }

    /// How many fields or elements an aggregate has.
    pub fn member_count(&self, id: AggregateId) -> u64 {
        match self.get(id) {
            Aggregate::Array { len, .. } => *len,
            Aggregate::Struct { fields, .. } => fields.len() as u64,
        }
    }

    /// The type and byte offset of a field or element, which must exist.
    pub fn member(&self, id: AggregateId, index: u64) -> (Type, u64) {
        let layout = &self.layouts[id];
        match &layout.aggregate {
            Aggregate::Array { element, .. } => (*element, self.size(*element) * index),
            Aggregate::Struct { fields, .. } => {
                (fields[index as usize], layout.offsets[index as usize])
            }
        }
    }

    /// The bytes that a store of this type writes.
    pub fn store_size(&self, ty: Type) -> u64 {
        match ty.aggregate() {
            Some(id) => self.layouts[id].size,
            None => ty.bits().div_ceil(8).into(),
        }
    }

    /// The bytes between two elements of an array of this type.
    pub fn size(&self, ty: Type) -> u64 {
        self.store_size(ty).next_multiple_of(self.align(ty).into())
    }

    /// The ABI alignment in bytes.
    pub fn align(&self, ty: Type) -> u32 {
        if let Some(id) = ty.aggregate() {
            return self.layouts[id].align;
        }
        let natural = ty.bits().div_ceil(8).next_power_of_two();
        if ty.kind() == Kind::Int && !ty.is_vector() { natural.min(8) } else { natural }
    }
}
