//! Types, and the limits on them.

use super::{Lower, Result, fault, limits};
use crate::{Aggregate, AggregateId, Error, Kind, Type};

/// What may be written where a type is.
#[derive(Clone, Copy, PartialEq)]
pub enum Written {
    Type(Type),
    /// An opaque struct, or something that holds one.
    Unsized,
    Metadata,
    Function {
        result: Type,
        fixed: u32,
        variadic: bool,
    },
}

impl Written {
    /// The type of something in memory.
    #[inline]
    pub fn sized(self) -> Result<Type> {
        match self {
            Written::Type(ty) if ty != Type::VOID => Ok(ty),
            _ => Err(fault("this type has no size")),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Extent {
    depth: u32,
    dwords: u64,
}

#[inline]
pub fn integer(bits: u64) -> Result<Type> {
    match (1..=Type::MAX_INT_BITS.into()).contains(&bits) {
        true => Ok(Type::int(bits as u32)),
        false => Err(fault(format!("an integer has 1 to {} bits", Type::MAX_INT_BITS))),
    }
}

pub fn lanes(count: u64) -> Result<u32> {
    match (1..=Type::MAX_LANES.into()).contains(&count) {
        true => Ok(count as u32),
        false => Err(fault(format!("a vector has 1 to {} elements", Type::MAX_LANES))),
    }
}

pub fn vector(element: Type, lanes: u32) -> Result<Type> {
    match element.is_vector() || element.kind() == Kind::Aggregate {
        true => Err(fault("a vector holds integers, floats or pointers")),
        false if dwords(element.vector(lanes)) > limits::VALUE_DWORDS => Err(too_large()),
        false => Ok(element.vector(lanes)),
    }
}

fn dwords(leaf: Type) -> u64 {
    u64::from(leaf.lanes()) * u64::from(leaf.element_bits().div_ceil(32))
}

#[cold]
fn too_large() -> Box<Error> {
    fault(format!("a value has at most {} dwords", limits::VALUE_DWORDS))
}

/// Whether a constant of this type needs limbs.
#[inline]
pub fn is_wide(ty: Type) -> bool {
    ty.kind() == Kind::Int && !ty.is_vector() && ty.bits() > 64
}

pub(super) fn too_deep() -> Box<Error> {
    fault(format!("this nests more than {} deep", limits::NESTING))
}

impl Lower {
    /// The type of a value.
    #[inline]
    pub fn value_type(&self, written: Written) -> Result<Type> {
        let ty = written.sized()?;
        match ty.aggregate() {
            Some(id) if self.extents[id].dwords > limits::VALUE_DWORDS => Err(too_large()),
            _ => Ok(ty),
        }
    }

    pub fn intern(&mut self, aggregate: Aggregate) -> Result<Type> {
        let extents = &self.extents;
        let (members, copies) = match &aggregate {
            Aggregate::Array { element, len } => (std::slice::from_ref(element), *len),
            Aggregate::Struct { fields, .. } => (&fields[..], 1),
        };
        let (mut depth, mut sum) = (0, 0u64);
        for member in members {
            let leaf = || Extent { depth: 0, dwords: dwords(*member) };
            let extent = member.aggregate().map_or_else(leaf, |id| extents[id]);
            depth = depth.max(extent.depth);
            sum = sum.saturating_add(extent.dwords);
        }
        if depth >= limits::NESTING {
            return Err(too_deep());
        }
        let ty = self.module.types.intern(aggregate);
        let ty = ty.ok_or_else(|| fault("a type here is over 2^48 bytes"))?;
        if ty.aggregate() == Some(AggregateId::from(self.extents.len())) {
            let dwords = sum.saturating_mul(copies).max(1);
            self.extents.push(Extent { depth: depth + 1, dwords });
        }
        Ok(ty)
    }

    /// The error for something of type `found` where `wanted` is needed.
    #[cold]
    pub fn mismatch(&self, what: &str, found: Type, wanted: Type) -> Box<Error> {
        let (found, wanted) = (self.module.types.name(found), self.module.types.name(wanted));
        fault(format!("{what} has type `{found}`, but `{wanted}` is expected"))
    }
}
