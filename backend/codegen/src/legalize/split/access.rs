//! Loads, stores and atomics, in the pieces that the hardware moves with one instruction.

use super::layout::{leaf_parts, part_type};
use super::{Parts, Result, Splitter};
use crate::legalize::builder::{Byte, Sign};
use crate::legalize::memory::{is_one_access, widest_access};
use smallvec::{SmallVec, smallvec};
use wavec_ir::{Access, AtomicOp, Body, Flags, Op, Ordering, Space, Type, Value};

/// The most bytes of one scalar load.
const WIDEST_SCALAR_LOAD: u32 = 64;

/// A scalar or a vector in memory.
#[derive(Clone, Copy)]
struct Place {
    pointer: Value,
    space: Space,
    access: Access,
    flags: Flags,
    /// A load that the scalar cache may serve.
    is_invariant: bool,
}

fn piece_type(bytes: u32) -> Type {
    if bytes <= 8 { Type::int(8 * bytes) } else { Type::I32.vector(bytes / 4) }
}

impl Splitter<'_> {
    pub(super) fn alloca(&mut self, value: Value) -> Result {
        let inst = &self.old[value];
        let Op::Alloca { align_log2, size, .. } = inst.op else {
            unreachable!("the caller saw an alloca")
        };
        let count = self
            .old
            .as_constant(self.old.arg(value, 0))
            .and_then(|count| u32::try_from(count).ok());
        let address = if let (Some(count), Body::ENTRY) = (count, self.builder.block) {
            let count = self.builder.int(count);
            self.builder.append(inst.op, inst.ty, &[count], inst.flags)
        } else {
            let count = self.as_i32(self.old.arg(value, 0), Sign::Unsigned);
            let bytes = self.builder.mul(count, u64::from(size));
            let grow = Op::Target(wavec_ir::TargetOp::GrowStack(align_log2));
            self.builder.append(grow, inst.ty, &[bytes], Flags::NONE)
        };
        let most = self.cx.target.limits().scratch_bytes_per_wave / self.cx.target.wave_size();
        self.builder.learn(address, |facts| {
            facts.with_trailing_zeros(align_log2.into()).at_most(most.into())
        });
        self.define(value, &[address])
    }

    fn place(&self, value: Value, access: Access) -> Result<Place> {
        let (inst, pointer) = (&self.old[value], self.old.arg(value, 0));
        let space = self.old[pointer].ty.space().filter(|space| space.pointer_bits() <= 64);
        let space = space.ok_or_else(|| self.unsupported(value))?;
        let is_constant = inst.flags.has(Flags::INVARIANT)
            || matches!(space, Space::CONSTANT | Space::CONSTANT_32);
        let is_invariant = is_constant && matches!(inst.op, Op::Load(_)) && access.is_simple();
        let pointer = self.part(pointer);
        Ok(Place { pointer, space, access, flags: inst.flags, is_invariant })
    }

    /// The place `offset` bytes into the same object.
    fn within(&mut self, place: Place, offset: u64) -> Place {
        if offset == 0 && !self.builder.is_undef(place.pointer) {
            return place;
        }
        let pointer =
            self.builder.ptr_add(place.pointer, offset, Flags::NUW | Flags::NSW | Flags::INBOUNDS);
        Place { pointer, access: place.access.at_offset(offset), ..place }
    }

    /// How many of the next `bytes` bytes one instruction moves.
    fn piece_size(&self, place: Place, bytes: u32) -> u32 {
        let align = place.access.align();
        let is_scalar = place.is_invariant
            && align >= 4
            && matches!(place.space, Space::GLOBAL | Space::CONSTANT | Space::CONSTANT_32);
        let widest = if is_scalar {
            WIDEST_SCALAR_LOAD
        } else {
            widest_access(&self.cx.target, place.space, align)
        };
        if (12..16).contains(&bytes) && is_one_access(&self.cx.target, place.space, 3, align) {
            12
        } else {
            widest.min(1 << bytes.ilog2())
        }
    }

    /// Cuts `bytes` bytes into pieces, and gives each one's place, offset and size.
    fn pieces(&mut self, place: Place, bytes: u32) -> Result<SmallVec<[(Place, u32, u32); 2]>> {
        if place.access.ordering != Ordering::NotAtomic {
            if !matches!(bytes, 1 | 2 | 4 | 8) || place.access.align() < bytes.into() {
                return Err(self.error(
                    "an atomic access must be of 1, 2, 4 or 8 bytes, and aligned to its size",
                ));
            }
            // No other thread sees private memory, so there it may be cut.
            if place.space != Space::PRIVATE {
                return Ok(smallvec![(place, 0, bytes)]);
            }
        }
        let (mut pieces, mut offset) = (SmallVec::new(), 0);
        while offset < bytes {
            let piece = self.within(place, offset.into());
            let size = self.piece_size(piece, bytes - offset);
            pieces.push((piece, offset, size));
            offset += size;
        }
        Ok(pieces)
    }

    pub(super) fn load(&mut self, value: Value, access: Access) -> Result {
        let (place, sign) = (self.place(value, access)?, Sign::of(self.demands[value].signed));
        let mut parts = Parts::new();
        for (ty, offset) in self.leaves(self.old[value].ty)? {
            let place = self.within(place, offset);
            parts.extend(self.load_leaf(place, ty, sign)?);
        }
        self.define(value, &parts)
    }

    fn load_leaf(&mut self, place: Place, ty: Type, sign: Sign) -> Result<Parts> {
        let mut size = ty.bits().div_ceil(8);
        // An aligned dword never crosses into another page, so its last bytes may be read too.
        let is_constant = matches!(place.space, Space::CONSTANT | Space::CONSTANT_32);
        if place.access.is_simple() && place.access.align() >= 4 && is_constant {
            size = size.next_multiple_of(4);
        }
        let pieces = self.pieces(place, size)?;
        let (mut dwords, mut bytes) = (Parts::new(), SmallVec::<[Byte; 16]>::new());
        for &(piece, _, size) in &pieces {
            let is_whole = pieces.len() == 1 && ty.bits() >= 32 && part_type(ty.element()) == ty;
            let (op, piece_type) =
                (Op::Load(piece.access), if is_whole { ty } else { piece_type(size) });
            let loaded = if piece.is_invariant && size >= 4 {
                self.builder.emit(op, piece_type, &[piece.pointer], piece.flags)
            } else {
                self.builder.append(op, piece_type, &[piece.pointer], piece.flags)
            };
            if is_whole {
                return Ok(smallvec![loaded]);
            } else if size >= 4 {
                dwords.extend(self.builder.dwords(loaded));
            } else {
                let op = if sign.is_signed() && pieces.len() == 1 { Op::SExt } else { Op::ZExt };
                let extended = self.builder.emit(op, Type::I32, &[loaded], Flags::NONE);
                bytes.extend((0..size as u8).map(|index| Byte::Of(extended, index)));
            }
        }
        dwords.extend(self.builder.gather_all(&bytes));
        Ok(self.builder.separate(ty, &dwords))
    }

    pub(super) fn store(&mut self, value: Value, access: Access) -> Result {
        let (place, stored) = (self.place(value, access)?, self.old.arg(value, 1));
        if matches!(place.space, Space::CONSTANT | Space::CONSTANT_32) {
            return Err(self.error("a store to constant memory"));
        }
        let mut parts = &self.parts(stored)[..];
        for (ty, offset) in self.leaves(self.old[stored].ty)? {
            let place = self.within(place, offset);
            let leaf;
            (leaf, parts) = parts.split_at(leaf_parts(ty));
            self.store_leaf(place, ty, leaf)?;
        }
        Ok(())
    }

    fn store_leaf(&mut self, place: Place, ty: Type, parts: &[Value]) -> Result {
        let pieces = self.pieces(place, ty.bits().div_ceil(8))?;
        let builder = &mut self.builder;
        let is_whole = pieces.len() == 1 && ty.bits() >= 32 && part_type(ty.element()) == ty;
        let dwords = if is_whole { Parts::new() } else { builder.join(ty, parts) };
        for (piece, offset, size) in pieces {
            let mut data = match size {
                _ if is_whole => parts[0],
                4.. => builder.tuple(&dwords[offset as usize / 4..][..size as usize / 4]),
                _ => builder.field(&dwords, 8 * offset, 8 * size),
            };
            if builder.is_undef(data) && piece.access.is_simple() {
                continue;
            }
            if size < 4 {
                let bits = builder.low_bits(data, 8 * size);
                data = builder.append(Op::Trunc, piece_type(size), &[bits], Flags::NONE);
            }
            builder.append(
                Op::Store(piece.access),
                Type::VOID,
                &[piece.pointer, data],
                piece.flags,
            );
        }
        Ok(())
    }

    pub(super) fn atomic(&mut self, value: Value) -> Result {
        let (ty, pointer) = (self.old[value].ty, self.old[self.old.arg(value, 0)].ty);
        let inst = &self.old[value];
        if let (Op::Atomic(AtomicOp::FAdd, access), true) =
            (inst.op, ty.is_vector() && pointer.bits() <= 64)
        {
            let op = if ty.element() == Type::F16 {
                AtomicOp::FAddHalves
            } else {
                AtomicOp::FAddBfloats
            };
            let args = self.registers(self.old.args(value))?;
            let old = self.builder.append(Op::Atomic(op, access), Type::I32, &args, inst.flags);
            return self.define_from_dwords(value, &[old]);
        }
        if part_type(ty.element()) != ty || ty.bits() < 32 || pointer.bits() > 64 {
            return Err(self.unsupported(value));
        }
        self.keep(value)
    }
}
