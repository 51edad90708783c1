//! Operands: virtual and physical registers, and constants.

use wavec_target::Reg;

wavec_ir::id!(
    /// One dword of a virtual register. The dwords of one register have consecutive ids.
    Dword
);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RegFile {
    Scalar,
    Vector,
    /// AGPRs. Only spilling puts a virtual register here, and a physical one counts as `Vector`.
    Accumulator,
}

/// Consecutive dwords of one virtual register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Virtual {
    pub first: Dword,
    pub len: u8,
    pub file: RegFile,
}

impl Virtual {
    #[inline]
    pub fn new(first: Dword, len: u8, file: RegFile) -> Self {
        Self { first, len, file }
    }

    #[inline]
    pub fn dwords(self) -> impl DoubleEndedIterator<Item = Dword> {
        (self.first.0..self.first.0 + u32::from(self.len)).map(Dword)
    }

    #[inline]
    pub fn slice(self, offset: u8, len: u8) -> Self {
        debug_assert!(offset + len <= self.len, "a slice lies inside its register");
        Self { first: Dword(self.first.0 + u32::from(offset)), len, file: self.file }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Operand {
    #[default]
    None,
    Virtual(Virtual),
    Physical {
        reg: Reg,
        len: u8,
    },
    /// An inline constant, by the hardware's code.
    Inline(u8),
    Literal(u32),
}

const _: () = assert!(size_of::<Operand>() == 8);

impl Operand {
    #[inline]
    pub fn as_virtual(self) -> Option<Virtual> {
        match self {
            Self::Virtual(register) => Some(register),
            _ => None,
        }
    }

    /// The file of a register; `None` for a constant.
    #[inline]
    pub fn file(self) -> Option<RegFile> {
        match self {
            Self::Virtual(register) => Some(register.file),
            Self::Physical { reg, .. } if reg.is_vgpr() => Some(RegFile::Vector),
            Self::Physical { .. } => Some(RegFile::Scalar),
            _ => None,
        }
    }

    #[inline]
    pub fn is_vector(self) -> bool {
        matches!(self.file(), Some(RegFile::Vector | RegFile::Accumulator))
    }

    /// Some of a register's dwords.
    #[inline]
    pub fn slice(self, offset: u8, len: u8) -> Self {
        match self {
            Self::Virtual(register) => register.slice(offset, len).into(),
            Self::Physical { reg, .. } => Self::Physical { reg: reg.offset(offset.into()), len },
            _ => unreachable!("only a register has slices"),
        }
    }

    /// A register's length in dwords; 0 for a constant.
    #[inline]
    pub fn dword_count(self) -> u8 {
        match self {
            Self::Virtual(Virtual { len, .. }) | Self::Physical { len, .. } => len,
            _ => 0,
        }
    }
}

impl From<Virtual> for Operand {
    #[inline]
    fn from(register: Virtual) -> Self {
        Self::Virtual(register)
    }
}

/// A set of physical registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegSet(pub [u64; 12]);

impl RegSet {
    pub fn insert(&mut self, first: Reg, len: u8) {
        for index in usize::from(first.0)..usize::from(first.0) + usize::from(len) {
            self.0[index / 64] |= 1 << (index % 64);
        }
    }

    #[inline]
    pub fn contains(&self, reg: Reg) -> bool {
        self.0[usize::from(reg.0) / 64] >> (reg.0 % 64) & 1 != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Reg> {
        (0u16..).zip(self.0).flat_map(|(word, bits)| {
            std::iter::successors(Some(bits), |bits| Some(bits & bits.wrapping_sub(1)))
                .take_while(|&bits| bits != 0)
                .map(move |bits| Reg(word * 64 + bits.trailing_zeros() as u16))
        })
    }
}
