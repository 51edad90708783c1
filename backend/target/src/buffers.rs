//! Buffer descriptors, and the formats of a buffer's elements.

use crate::processor::GENERATIONS;
use crate::{Bits, Flags, Target};

wavec_codegen_macros::buffers!();

/// What a vector access must keep within [`BufferField::Records`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RangeCheck {
    /// The index, and the offset must be within the stride.
    IndexAndOffset,
    Index,
    /// Nothing, unless there are no records.
    NotEmpty,
    /// The byte offset, after any swizzling.
    Raw,
    /// As `IndexAndOffset` if swizzled with a stride, or else the byte offset.
    RawUnlessSwizzled,
    /// Elements if there is a stride, or else the bytes from the base.
    ElementsIfStrided,
    /// The same, but elements only if the buffer is also swizzled.
    ElementsIfSwizzled,
    /// The same, but elements only if the access also has an index.
    ElementsIfIndexed,
}

/// What a format load gives as one component of its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BufferSelect {
    Zero,
    One,
    X,
    Y,
    Z,
    W,
}

impl BufferSelect {
    pub const COMPONENTS: [BufferSelect; 4] = [Self::X, Self::Y, Self::Z, Self::W];
}

const SELECT_FIELDS: [BufferField; 4] =
    [BufferField::SelectX, BufferField::SelectY, BufferField::SelectZ, BufferField::SelectW];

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

/// How an element lies in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BufferFormat {
    /// The width of each component, lowest first, and then zeros.
    pub bits: [u8; 4],
    pub kind: NumberKind,
}

impl BufferFormat {
    pub fn components(&self) -> usize {
        self.bits.iter().filter(|&&bits| bits != 0).count()
    }

    pub fn bytes(&self) -> usize {
        self.bits.iter().copied().map(usize::from).sum::<usize>() / 8
    }
}

/// What the bits of a buffer intrinsic's last argument mean.
#[derive(Debug)]
pub struct CachePolicy {
    /// Each cache flag with its bit, which is in the low byte.
    bits: &'static [(Flags, u8)],
    volatile: u8,
}

impl CachePolicy {
    /// The cache flags that `policy` asks for.
    pub fn flags(&self, policy: u8) -> impl Iterator<Item = Flags> {
        self.bits.iter().filter(move |(_, bit)| policy >> bit & 1 != 0).map(|row| row.0)
    }

    /// The policy that asks for `flags`.
    pub fn asking_for(&self, flags: Flags) -> u8 {
        self.bits.iter().map(|&(flag, bit)| u8::from(flags.has(flag)) << bit).sum()
    }

    pub fn is_volatile(&self, policy: u64) -> bool {
        policy >> self.volatile & 1 != 0
    }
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

    /// `None` for a reserved code.
    pub fn selects(&self) -> [Option<BufferSelect>; 4] {
        let named = |code| SELECTS.iter().find(|row| u32::from(row.0) == code).map(|row| row.1);
        SELECT_FIELDS.map(|field| named(self.get(field)))
    }

    pub fn with_selects(self, selects: [BufferSelect; 4]) -> BufferDescriptor {
        let code = |select| SELECTS.iter().find(|row| row.1 == select).map_or(0, |row| row.0);
        let fields = SELECT_FIELDS.into_iter().zip(selects);
        fields.fold(self, |this, (field, select)| this.with(field, code(select).into()))
    }

    pub fn range_check(&self) -> RangeCheck {
        RANGE_CHECKS[self.target.generation()][self.get(BufferField::RangeCheck) as usize]
    }

    /// Changes nothing if the processor does not offer that check.
    pub fn with_range_check(self, check: RangeCheck) -> BufferDescriptor {
        let code = RANGE_CHECKS[self.target.generation()].iter().position(|&it| it == check);
        code.map_or(self, |code| self.with(BufferField::RangeCheck, code as u32))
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
    pub fn cache_policy(&self) -> &'static CachePolicy {
        &CACHE_POLICIES[self.generation()]
    }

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

    /// `None` for an invalid code.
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

    /// The data format and the number format in a code, where a descriptor has a field for each.
    pub fn split_format(&self, code: u8) -> Option<(u8, u8)> {
        let low = self.buffer_field(BufferField::Format).1;
        let is_split = self.buffer_field(BufferField::NumberFormat).1.width != 0;
        is_split.then(|| (code & low.max() as u8, code >> low.width))
    }

    pub fn buffer_format_code(&self, format: BufferFormat) -> Option<u8> {
        FORMATS[self.generation()].iter().find(|row| row.1 == format).map(|row| row.0)
    }
}
