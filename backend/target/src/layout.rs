//! Where the fields of each instruction format lie.

use std::ops::RangeInclusive;

use crate::processor::GENERATIONS;
use crate::{DirectWaits, Feature, Flags, Opcode, OperandType, Target, Unit};

wavec_codegen_macros::formats!();

/// The field that holds each flag, in the formats that have it.
pub(crate) const FLAG_FIELDS: [(Flags, Field); 22] = [
    (Flags::GLC, Field::Glc),
    (Flags::OFFEN, Field::Offen),
    (Flags::IDXEN, Field::Idxen),
    (Flags::SCOPE, Field::Scope),
    (Flags::TH, Field::Th),
    (Flags::SLC, Field::Slc),
    (Flags::DLC, Field::Dlc),
    (Flags::SCC, Field::Scc),
    (Flags::ADDR64, Field::Addr64),
    (Flags::DONE, Field::Done),
    (Flags::COMPR, Field::Compr),
    (Flags::VM, Field::Vm),
    (Flags::ROW, Field::Row),
    (Flags::GDS, Field::Gds),
    (Flags::LDS, Field::Lds),
    (Flags::TFE, Field::Tfe),
    (Flags::UNORM, Field::Unorm),
    (Flags::DA, Field::Da),
    (Flags::R128, Field::R128),
    (Flags::A16, Field::A16),
    (Flags::LWE, Field::Lwe),
    (Flags::D16, Field::D16),
];

/// A run of bits. One of no width stands for a field that the processor lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Bits {
    pub low: u8,
    pub width: u8,
}

impl Bits {
    pub const fn new(low: u8, width: u8) -> Bits {
        Bits { low, width }
    }

    /// The greatest value that it holds.
    #[inline]
    pub const fn max(self) -> u32 {
        ((1u64 << self.width) - 1) as u32
    }

    #[inline]
    pub const fn extract(self, word: u64) -> u32 {
        (word >> self.low) as u32 & self.max()
    }

    /// `word` with this field set to the low bits of `value`.
    #[inline]
    pub const fn insert(self, word: u64, value: u32) -> u64 {
        word & !((self.max() as u64) << self.low) | ((value & self.max()) as u64) << self.low
    }
}

/// A format on one generation.
pub(crate) struct Layout {
    /// The bits that identify the format, and its filler.
    pub fixed: u64,
    fixed_mask: u64,
    pub dwords: u8,
    pub vop3_base: u16,
    pub offsets: [i32; 2],
    pub offset_unit: u8,
    pub no_base: u8,
    pub no_address: u8,
    /// The low bit and the width of each field. As a byte string, the table takes rustc no time.
    fields: [u8; 2 * FIELDS],
}

impl Layout {
    #[inline]
    pub fn bits(&self, field: Field) -> Bits {
        Bits::new(self.fields[2 * field as usize], self.fields[2 * field as usize + 1])
    }

    #[inline]
    pub fn has(&self, field: Field) -> bool {
        self.bits(field).width != 0
    }

    /// The flag by which an atomic asks for its result.
    #[inline]
    pub fn returns_flag(&self) -> Flags {
        if self.has(Field::Th) { Flags::th(1) } else { Flags::GLC }
    }

    /// Where a scalar memory instruction that has no data keeps its immediate.
    #[inline]
    pub fn scalar_immediate_field(&self) -> Field {
        if self.has(Field::Length) { Field::Length } else { Field::Data }
    }

    /// The literal that holds a scalar load's offset, if its field is too small.
    #[inline]
    pub fn literal_offset(&self, offset: i32) -> Option<u32> {
        let steps = u32::try_from(offset).ok()? / u32::from(self.offset_unit);
        (steps > self.bits(Field::Offset).max()).then_some(steps)
    }
}

impl Format {
    /// Where a scalar instruction keeps its immediate. A format with no such field lends that of its last source.
    #[inline]
    pub(crate) fn immediate_field(self) -> Field {
        match self {
            Format::Sop1 => Field::Src0,
            Format::Sopc => Field::Src1,
            _ => Field::Immediate,
        }
    }
}

impl Target {
    /// The values that `Modifiers::offset` may have in a memory instruction. For one with two offsets, this is the
    /// range of each, in elements.
    pub fn offset_range(&self, opcode: Opcode) -> RangeInclusive<i32> {
        let Some((format, _)) = self.encoding(opcode) else { return 0..=0 };
        let (layout, info) = (self.layout(format), opcode.info());
        let [least, greatest] = layout.offsets;
        if info.two_offsets() {
            0..=layout.bits(Field::Offset0).max() as i32
        } else if info.unit == Unit::Smem && info.srcs[0] == OperandType::B128 {
            // A buffer has nothing before its start.
            0..=greatest
        } else {
            least..=greatest
        }
    }

    /// What `Modifiers::offset` must be a multiple of.
    pub fn offset_unit(&self, opcode: Opcode) -> i32 {
        self.encoding(opcode).map_or(1, |(format, _)| self.layout(format).offset_unit.into())
    }

    /// Whether the instruction's format has a place for all of `flags`.
    pub fn holds_flag(&self, opcode: Opcode, flags: Flags) -> bool {
        let Some((format, _)) = self.encoding(opcode) else { return false };
        let place =
            |(flag, field): (Flags, Field)| flag.holding(self.layout(format).bits(field).max());
        FLAG_FIELDS.into_iter().map(place).fold(flags, Flags::without) == Flags::NONE
    }

    /// The flag by which an atomic asks for its result: `glc`, or a bit of the temporal hint. The encoder and the
    /// printer add it to an atomic that has a result.
    #[inline]
    pub fn returns_flag(&self, opcode: Opcode) -> Flags {
        self.encoding(opcode).map_or(Flags::GLC, |(format, _)| self.layout(format).returns_flag())
    }

    /// Whether an atomic can give the old value.
    #[inline]
    pub fn atomic_can_return(&self, opcode: Opcode) -> bool {
        !(opcode.info().adds_floats() && self.has(Feature::FloatAddsReturnNothing))
    }

    /// The greatest code that a typed buffer access has room for as its format.
    pub fn largest_format_code(&self) -> u32 {
        self.layout(Format::Mtbuf).bits(Field::Format).max()
    }

    /// The greatest of each wait that a load of [`Unit::LdsDirect`] can hold.
    pub fn longest_direct_waits(&self) -> DirectWaits {
        let layout = self.layout(Format::Ldsdir);
        let valu = layout.bits(Field::WaitValu).max() as u8;
        DirectWaits { valu, skips_vmem: layout.has(Field::WaitVmem) }
    }

    /// Whether a memory instruction can have this immediate offset.
    pub fn holds_offset(&self, opcode: Opcode, offset: i64) -> bool {
        i32::try_from(offset).is_ok_and(|offset| {
            self.offset_range(opcode).contains(&offset) && offset % self.offset_unit(opcode) == 0
        })
    }

    #[inline]
    pub(crate) fn layout(&self, format: Format) -> &'static Layout {
        &LAYOUTS[self.generation()][format as usize]
    }

    /// The format of the instruction that starts with `dword`.
    pub(crate) fn format_of(&self, dword: u32) -> Option<Format> {
        MATCH_ORDER[self.generation()].iter().map_while(|format| *format).find(|&format| {
            let layout = self.layout(format);
            (u64::from(dword) ^ layout.fixed) & layout.fixed_mask == 0
        })
    }
}
