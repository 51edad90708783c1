//! The address that a lane reaches through a buffer descriptor, and the range check.

use wavec_target::{BufferDescriptor, BufferField, Flags, Inst, Operand, RecordsUnit, Reg, Target};

use super::address::Place;
use super::operand::Location;
use crate::meaning::low_bits;
use crate::wave::Wave;

const ADDRESS_BITS: u32 = 48;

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
}

impl Buffer {
    pub fn new(
        target: &Target,
        inst: &Inst,
        descriptor: &BufferDescriptor,
        scalar_offset: u64,
    ) -> Buffer {
        let field = |field| u64::from(descriptor.get(field));
        let (stride, records) = (field(BufferField::Stride), field(BufferField::Records));
        let swizzle =
            descriptor.piece_bytes().map(|it| (it.into(), descriptor.index_stride().into()));
        let adds_lane = field(BufferField::AddLane) != 0;
        let has_index = inst.mods.has(Flags::IDXEN);
        let by_element = |counts_elements: bool| match stride != 0 && counts_elements {
            true if has_index || adds_lane => Check::IndexAndOffset,
            true => Check::Index,
            false => Check::Bytes { with_index: true },
        };
        let check = match (target.records_unit(), field(BufferField::RangeCheck)) {
            _ if field(BufferField::Format) == 0 && !adds_lane => Check::Empty,
            _ if inst.mods.has(Flags::ADDR64) => Check::Nothing,
            (RecordsUnit::Stride, _) => by_element(true),
            (RecordsUnit::Swizzle, _) => by_element(swizzle.is_some()),
            (RecordsUnit::Index, _) => by_element(has_index),
            (RecordsUnit::Field, 0) => Check::IndexAndOffset,
            (RecordsUnit::Field, 1) => Check::Index,
            (RecordsUnit::Field, 2) if records == 0 => Check::Empty,
            (RecordsUnit::Field, 2) => Check::Nothing,
            (RecordsUnit::Field, _) if swizzle.is_some() && stride != 0 => Check::IndexAndOffset,
            (RecordsUnit::Field, _) => Check::Bytes { with_index: false },
        };
        let (base, flags) = (descriptor.base(), inst.mods.flags);
        Buffer { base, scalar_offset, stride, records, swizzle, adds_lane, flags, check }
    }

    pub fn is_swizzled(&self) -> bool {
        self.swizzle.is_some()
    }

    /// The place for a lane whose vector address is `vector`, with an immediate offset.
    #[inline]
    pub fn place(&self, lane: usize, vector: u64, immediate: u32) -> Place {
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
                let end = self.scalar_offset + if with_index { within } else { offset };
                self.records.saturating_sub(end)
            }
            Check::Index | Check::IndexAndOffset if index >= self.records => 0,
            Check::IndexAndOffset => self.stride.saturating_sub(offset),
            Check::Index | Check::Nothing => u64::MAX,
            Check::Empty => 0,
        };
        let address = address.wrapping_add(self.base + self.scalar_offset + within);
        Place::Global { address: address & low_bits(ADDRESS_BITS), in_range }
    }
}
