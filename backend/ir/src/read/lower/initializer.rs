//! Initializers of variables, written straight into bytes. `B` is how a reader names a symbol.

use super::address::Step;
use super::{Lower, Result, fault, limits};
use crate::{AddressInData, Error, GlobalId, Initializer, Kind, Op, Space, SymbolId, Type};

/// A scalar that is known at link time: `bits`, plus the address of `base` in `space`.
#[derive(Clone, Copy)]
pub struct StaticScalar<B> {
    ty: Type,
    base: Option<B>,
    space: Space,
    bits: u64,
}

pub fn not_static() -> Box<Error> {
    fault("an initializer holds only numbers, and addresses plus offsets")
}

fn truncate(bits: u64, width: u32) -> u64 {
    bits & u64::MAX >> (64 - width.clamp(1, 64))
}

impl<B: Copy> StaticScalar<B> {
    pub fn zero(ty: Type) -> Result<Self> {
        if ty.is_vector() || !(1..=64).contains(&ty.bits()) {
            return Err(not_static());
        }
        Ok(Self { ty, base: None, space: ty.space().unwrap_or(Space::FLAT), bits: 0 })
    }

    pub fn based_on(self, base: B) -> Self {
        Self { base: Some(base), ..self }
    }

    pub fn plus(self, bits: u64) -> Self {
        Self { bits: truncate(self.bits.wrapping_add(bits), self.ty.bits()), ..self }
    }

    /// The symbol, if this is its address and no more.
    pub fn as_symbol(self) -> Option<B> {
        self.base.filter(|_| self.bits == 0)
    }

    fn signed(self) -> u64 {
        let unused = 64 - self.ty.bits();
        ((self.bits << unused) as i64 >> unused) as u64
    }

    pub fn combine(self, op: Op, other: Self) -> Result<Self> {
        match (op, self.base, other.base) {
            (Op::Add, _, None) => Ok(self.plus(other.bits)),
            (Op::Add, None, _) => Ok(other.plus(self.bits)),
            (Op::Sub, _, None) => Ok(self.plus(other.bits.wrapping_neg())),
            _ => Err(not_static()),
        }
    }

    pub fn convert(self, op: Op, to: Type) -> Result<Self> {
        let same_width = self.ty.bits() == to.bits();
        let zero = Self { base: self.base, space: self.space, ..Self::zero(to)? };
        Ok(match (op, self.base, self.ty.space(), to.space()) {
            (Op::AddrSpaceCast, None, Some(from), Some(to)) if self.bits == from.null_bits() => {
                zero.plus(to.null_bits())
            }
            (Op::AddrSpaceCast, None, ..) if same_width && to.bits() == 64 => zero.plus(self.bits),
            (Op::AddrSpaceCast, Some(_), _, Some(space)) => Self { space, ..zero.plus(self.bits) },
            (Op::Bitcast | Op::PtrToInt | Op::IntToPtr, ..) if same_width => zero.plus(self.bits),
            (Op::Trunc | Op::ZExt | Op::PtrToInt | Op::IntToPtr, None, ..) => zero.plus(self.bits),
            (Op::SExt, None, ..) => zero.plus(self.signed()),
            _ => return Err(not_static()),
        })
    }
}

/// A variable's bytes. Places in it count bits, and each is written at most once.
pub struct Image<B> {
    bytes: Vec<u8>,
    addresses: Vec<AddressInData>,
    targets: Vec<B>,
}

impl<B: Copy> Image<B> {
    /// Sets `width` bits, at most 64.
    pub fn put(&mut self, at: u64, width: u32, bits: u64) {
        let shift = at as u32 % 8;
        let shifted = u128::from(truncate(bits, width)) << shift;
        let place = &mut self.bytes[(at / 8) as usize..][..(width + shift).div_ceil(8) as usize];
        place.iter_mut().zip(shifted.to_le_bytes()).for_each(|(byte, new)| *byte |= new);
    }

    pub fn put_limbs(&mut self, at: u64, ty: Type, limbs: &[u64]) {
        for (low, &limb) in (0..ty.bits()).step_by(64).zip(limbs) {
            self.put(at + u64::from(low), (ty.bits() - low).min(64), limb);
        }
    }

    pub fn put_bytes(&mut self, at: u64, bytes: &[u8]) {
        self.bytes[(at / 8) as usize..][..bytes.len()].copy_from_slice(bytes);
    }

    pub fn put_scalar(&mut self, at: u64, ty: Type, scalar: StaticScalar<B>) -> Result<()> {
        let StaticScalar { base, space, bits, .. } = scalar;
        match base {
            None => self.put(at, ty.bits(), bits),
            Some(_) if space.pointer_bits() != ty.bits() => return Err(not_static()),
            Some(base) => {
                let (target, addend) = (SymbolId::Global(GlobalId::NONE), scalar.signed() as i64);
                self.addresses.push(AddressInData { offset: at / 8, target, addend, space });
                self.targets.push(base);
            }
        }
        Ok(())
    }

    /// The initializer, whose addresses have no targets yet, and those targets.
    pub fn finish(self) -> (Initializer, Vec<B>) {
        let Self { bytes, addresses, targets } = self;
        let is_zero = addresses.is_empty() && bytes.iter().all(|&byte| byte == 0);
        (if is_zero { Initializer::Zero } else { Initializer::Bytes { bytes, addresses } }, targets)
    }
}

impl Lower {
    pub fn image<B>(&mut self, ty: Type) -> Result<Image<B>> {
        let size = self.module.types.size(ty);
        self.initializer_bytes += size;
        if self.initializer_bytes > limits::INITIALIZER_BYTES {
            let limit = limits::INITIALIZER_BYTES >> 20;
            return Err(fault(format!("the initializers are larger than {limit} MiB")));
        }
        Ok(Image { bytes: vec![0; size as usize], addresses: Vec::new(), targets: Vec::new() })
    }

    pub fn set_targets(&mut self, global: GlobalId, targets: Vec<SymbolId>) {
        if let Initializer::Bytes { addresses, .. } = &mut self.module.globals[global].initializer {
            addresses.iter_mut().zip(targets).for_each(|(address, target)| address.target = target);
        }
    }

    /// How many members a vector or aggregate has.
    pub fn member_count(&self, ty: Type) -> u64 {
        ty.aggregate().map_or(ty.lanes().into(), |id| self.module.types.member_count(id))
    }

    /// The type of a vector's or aggregate's member, which must exist, and its offset in bits.
    pub fn member(&self, ty: Type, index: u64) -> (Type, u64) {
        match ty.aggregate().map(|id| self.module.types.member(id, index)) {
            Some((member, bytes)) => (member, 8 * bytes),
            None => (ty.element(), index * u64::from(ty.element_bits())),
        }
    }

    /// Applies an index of a `getelementptr`.
    pub fn static_step<B: Copy>(
        &self,
        step: &mut Step,
        address: StaticScalar<B>,
        index: StaticScalar<B>,
    ) -> Result<StaticScalar<B>> {
        if index.base.is_some() || index.ty.kind() != Kind::Int {
            return Err(not_static());
        }
        Ok(address.plus(self.step(step, Some(index.signed()))?))
    }
}
