//! Buffer descriptors, and the formats of a buffer's elements.

use crate::processor::GENERATIONS;
use crate::{Bits, Target};

wavec_codegen_macros::buffers!();

/// What decides whether [`BufferField::Records`] counts elements, for a vector access with a stride. If it does
/// not, it counts bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecordsUnit {
    /// The stride alone.
    Stride,
    /// Whether the buffer is swizzled.
    Swizzle,
    /// Whether the access has an index.
    Index,
    /// [`BufferField::RangeCheck`].
    Field,
}

/// How a component in memory stands for a register's value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NumberKind {
    /// An integer that stands for a float from 0 to 1.
    Unorm,
    /// An integer that stands for a float from -1 to 1.
    Snorm,
    /// An integer that stands for the float of the same value.
    Uscaled,
    Sscaled,
    Uint,
    Sint,
    Float,
}

/// An element whose components are all of one size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BufferFormat {
    pub components: u8,
    pub bits: u8,
    pub kind: NumberKind,
}

/// The four dwords that describe a buffer, as one processor reads them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BufferDescriptor {
    pub dwords: [u32; 4],
    target: Target,
}

impl BufferDescriptor {
    /// The fewest elements that a swizzled buffer interleaves.
    const LEAST_INDEX_STRIDE: u32 = 8;

    pub fn new(target: Target, dwords: [u32; 4]) -> BufferDescriptor {
        BufferDescriptor { dwords, target }
    }

    /// Zero for a field that the processor lacks.
    pub fn get(&self, field: BufferField) -> u32 {
        let (dword, bits) = self.target.buffer_field(field);
        bits.extract(self.dwords[dword].into())
    }

    /// Keeps as much of `value` as the field holds.
    pub fn with(mut self, field: BufferField, value: u32) -> BufferDescriptor {
        let (dword, bits) = self.target.buffer_field(field);
        self.dwords[dword] = bits.insert(self.dwords[dword].into(), value) as u32;
        self
    }

    pub fn base(&self) -> u64 {
        u64::from(self.get(BufferField::BaseHigh)) << 32 | u64::from(self.get(BufferField::BaseLow))
    }

    pub fn with_base(self, base: u64) -> BufferDescriptor {
        let low = self.with(BufferField::BaseLow, base as u32);
        low.with(BufferField::BaseHigh, (base >> 32) as u32)
    }

    /// The format's code, as a typed access holds it.
    pub fn format(&self) -> u8 {
        let (_, low) = self.target.buffer_field(BufferField::Format);
        (self.get(BufferField::NumberFormat) << low.width | self.get(BufferField::Format)) as u8
    }

    pub fn with_format(self, code: u8) -> BufferDescriptor {
        let (code, (_, low)) = (u32::from(code), self.target.buffer_field(BufferField::Format));
        self.with(BufferField::Format, code).with(BufferField::NumberFormat, code >> low.width)
    }

    /// The elements that a swizzled buffer interleaves.
    pub fn index_stride(&self) -> u32 {
        Self::LEAST_INDEX_STRIDE << self.get(BufferField::IndexStride)
    }

    /// The bytes of an element that lie together, if the buffer is swizzled.
    pub fn piece_bytes(&self) -> Option<u32> {
        let swizzle = self.get(BufferField::Swizzle);
        let has_size = self.target.buffer_field(BufferField::PieceSize).1.width != 0;
        (swizzle != 0)
            .then(|| 2 << if has_size { self.get(BufferField::PieceSize) } else { swizzle })
    }
}

impl Target {
    /// The dword of a descriptor that holds `field`, and its bits there. They have no width if it is absent.
    pub fn buffer_field(&self, field: BufferField) -> (usize, Bits) {
        (FIELD_DWORDS[field as usize], FIELD_BITS[field as usize][self.generation()])
    }

    /// A descriptor of all the bytes from address zero on.
    pub fn plain_descriptor(&self) -> BufferDescriptor {
        BufferDescriptor::new(*self, PLAIN[self.generation()])
    }

    /// A descriptor of a wave's scratch at address zero, with its lanes interleaved dword by dword.
    pub fn scratch_descriptor(&self) -> BufferDescriptor {
        let index_stride = (self.wave_size() / BufferDescriptor::LEAST_INDEX_STRIDE).ilog2();
        BufferDescriptor::new(*self, SCRATCH[self.generation()])
            .with(BufferField::IndexStride, index_stride)
    }

    pub fn records_unit(&self) -> RecordsUnit {
        RECORDS_UNITS[self.generation()]
    }

    /// `None` for an invalid code, or a format whose components differ in size.
    pub fn buffer_format(&self, code: u8) -> Option<BufferFormat> {
        FORMATS[self.generation()].iter().find(|row| row.0 == code).map(|row| row.1)
    }

    /// The code of a data format and a number format, where a descriptor has a field for each.
    pub fn split_format_code(&self, data: u32, number: u32) -> Option<u8> {
        let [low, high] =
            [BufferField::Format, BufferField::NumberFormat].map(|it| self.buffer_field(it).1);
        let fits = high.width != 0 && data <= low.max() && number <= high.max();
        fits.then(|| (number << low.width | data) as u8)
    }

    pub fn buffer_format_code(&self, format: BufferFormat) -> Option<u8> {
        FORMATS[self.generation()].iter().find(|row| row.1 == format).map(|row| row.0)
    }
}
