//! The address that a lane reaches through a buffer descriptor, and the range check.

use wavec_target::{
    BufferDescriptor, BufferField, Feature, Flags, Inst, Operand, RangeCheck, Reg, Target,
};

use super::address::Place;
use super::formatted::converts;
use super::operand::Location;
use crate::meaning::low_bits;
use crate::wave::Wave;

pub const ADDRESS_BITS: u32 = 48;

pub fn read_descriptor(
    target: &Target,
    wave: &Wave,
    operand: Operand,
) -> Result<BufferDescriptor, String> {
    let reg = operand.register().filter(|reg| *reg != Reg::NULL).ok_or("it has no descriptor")?;
    let mut dwords = [0; 4];
    for (at, dword) in (0..).zip(&mut dwords) {
        let location = Location::Scalar { reg: reg.offset(at), dwords: 1 };
        *dword = location.written(wave, 0, "a buffer descriptor")? as u32;
    }
    Ok(BufferDescriptor::new(*target, dwords))
}

/// What must lie within the descriptor's bounds.
#[derive(Clone, Copy)]
enum Check {
    /// The byte offset, with the scalar offset and perhaps the elements before it.
    Bytes {
        with_index: bool,
    },
    Index,
    IndexAndOffset,
    Nothing,
    /// No access is in range.
    Empty,
}

/// What the lanes of one buffer access have in common.
pub struct Buffer {
    base: u64,
    scalar_offset: u64,
    stride: u64,
    records: u64,
    /// The bytes of an element that lie together, and the number of elements that are interleaved.
    swizzle: Option<(u64, u64)>,
    adds_lane: bool,
    flags: Flags,
    check: Check,
    has_scalar_offset_bug: bool,
}

impl Buffer {
    pub fn new(
        target: &Target,
        inst: &Inst,
        descriptor: &BufferDescriptor,
        scalar_offset: u64,
    ) -> Buffer {
        let field = |field| u64::from(descriptor.get(field));
        let (mut stride, records) = (field(BufferField::Stride), field(BufferField::Records));
        let swizzle =
            descriptor.piece_bytes().map(|it| (it.into(), descriptor.index_stride().into()));
        let adds_lane = field(BufferField::AddLane) != 0;
        if adds_lane && target.has(Feature::AddLaneExtendsStride) && !converts(inst.opcode) {
            stride |=
                field(BufferField::Format) << target.buffer_field(BufferField::Stride).1.width;
        }
        let has_index = inst.mods.has(Flags::IDXEN);
        let by_element = |counts_elements: bool| match stride != 0 && counts_elements {
            true if has_index || adds_lane => Check::IndexAndOffset,
            true => Check::Index,
            false => Check::Bytes { with_index: true },
        };
        let check = match descriptor.range_check() {
            _ if field(BufferField::Format) == 0 && !adds_lane => Check::Empty,
            _ if inst.mods.has(Flags::ADDR64) => Check::Nothing,
            RangeCheck::ElementsIfStrided => by_element(true),
            RangeCheck::ElementsIfSwizzled => by_element(swizzle.is_some()),
            RangeCheck::ElementsIfIndexed => by_element(has_index),
            RangeCheck::IndexAndOffset => Check::IndexAndOffset,
            RangeCheck::Index => Check::Index,
            RangeCheck::NotEmpty if records == 0 => Check::Empty,
            RangeCheck::NotEmpty => Check::Nothing,
            RangeCheck::Raw => Check::Bytes { with_index: swizzle.is_some() },
            RangeCheck::RawUnlessSwizzled if swizzle.is_some() && stride != 0 => {
                Check::IndexAndOffset
            }
            RangeCheck::RawUnlessSwizzled => Check::Bytes { with_index: false },
        };
        let (base, flags) = (descriptor.base(), inst.mods.flags);
        let has_scalar_offset_bug = target.has(Feature::ScalarOffsetRangeBug);
        Buffer {
            base,
            scalar_offset,
            stride,
            records,
            swizzle,
            adds_lane,
            flags,
            check,
            has_scalar_offset_bug,
        }
    }

    pub fn is_swizzled(&self) -> bool {
        self.swizzle.is_some()
    }

    /// The place for a lane whose vector address is `vector`, with an immediate offset.
    #[inline]
    pub fn place(&self, lane: usize, vector: u64, immediate: u32) -> Result<Place, String> {
        let (low, high) = (vector as u32, (vector >> 32) as u32);
        let (address, index, offset) = match self.flags {
            flags if flags.has(Flags::ADDR64) => (vector, 0, 0),
            flags if flags.has(Flags::IDXEN) => (0, low, high),
            _ => (0, 0, low),
        };
        let index = u64::from(index.wrapping_add(if self.adds_lane { lane as u32 } else { 0 }));
        let offset = u64::from(offset.wrapping_add(immediate));
        let within = match self.swizzle {
            Some((piece, group)) => {
                (index / group * self.stride + offset / piece * piece) * group
                    + index % group * piece
                    + offset % piece
            }
            None => index * self.stride + offset,
        };
        let in_range = match self.check {
            Check::Bytes { with_index } => {
                let left = self.records.saturating_sub(if with_index { within } else { offset });
                if self.has_scalar_offset_bug && (1..=self.scalar_offset).contains(&left) {
                    return Err("this processor's range check mishandles a scalar offset".into());
                }
                left.saturating_sub(self.scalar_offset)
            }
            Check::Index | Check::IndexAndOffset if index >= self.records => 0,
            Check::IndexAndOffset => self.stride.saturating_sub(offset),
            Check::Index | Check::Nothing => u64::MAX,
            Check::Empty => 0,
        };
        let address = address.wrapping_add(self.base + self.scalar_offset + within);
        Ok(Place::Global { address: address & low_bits(ADDRESS_BITS), in_range })
    }
}
