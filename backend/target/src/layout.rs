//! Where the fields of each instruction format lie.

use std::ops::RangeInclusive;

use crate::processor::GENERATIONS;
use crate::{Opcode, OperandType, Target, Unit};

wavec_codegen_macros::formats!();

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
    pub fixed: u64,
    fixed_mask: u64,
    pub dwords: u8,
    pub vop3_base: u16,
    pub offsets: [i32; 2],
    pub offset_unit: u8,
    pub no_base: u8,
    pub no_address: u8,
    fields: [Bits; FIELDS],
}

impl Layout {
    #[inline]
    pub fn bits(&self, field: Field) -> Bits {
        self.fields[field as usize]
    }

    #[inline]
    pub fn has(&self, field: Field) -> bool {
        self.bits(field).width != 0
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

    /// Whether the instruction's format has a place for a cache bit or an export's bit.
    pub fn holds_flag(&self, opcode: Opcode, flag: crate::Flags) -> bool {
        use crate::Flags;
        let field = match flag {
            Flags::GLC => Field::Glc,
            Flags::SLC => Field::Slc,
            Flags::DLC => Field::Dlc,
            Flags::COMPR => Field::Compr,
            Flags::VM => Field::Vm,
            Flags::ROW => Field::Row,
            Flags::TFE => Field::Tfe,
            _ => return false,
        };
        self.encoding(opcode).is_some_and(|(format, _)| self.layout(format).has(field))
    }

    /// The greatest code that a typed buffer access has room for as its format.
    pub fn largest_format_code(&self) -> u32 {
        self.layout(Format::Mtbuf).bits(Field::Format).max()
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
            u64::from(dword) & layout.fixed_mask == layout.fixed
        })
    }
}
