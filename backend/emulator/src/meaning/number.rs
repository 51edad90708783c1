//! The types that instruction names and launch files spell: `u32`, `i24`, `f16`, `b64`.

use super::Format;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// Also plain bits.
    Unsigned,
    Signed,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number {
    pub class: Class,
    pub bits: u32,
}

impl Number {
    pub const DWORD: Number = Number { class: Class::Unsigned, bits: 32 };

    pub fn parse(word: &str) -> Option<Number> {
        let (letter, digits) = word.split_at_checked(1)?;
        let (class, bits) = match (letter, digits.parse().ok()?) {
            ("u" | "b", bits @ (8 | 16 | 24 | 32 | 64)) => (Class::Unsigned, bits),
            ("i", bits @ (8 | 16 | 24 | 32 | 64)) => (Class::Signed, bits),
            ("f", bits @ (16 | 32 | 64)) => (Class::Float, bits),
            _ => return None,
        };
        Some(Number { class, bits })
    }

    pub fn format(self) -> Option<Format> {
        match (self.class, self.bits) {
            (Class::Float, 16) => Some(Format::Half),
            (Class::Float, 32) => Some(Format::Single),
            (Class::Float, _) => Some(Format::Double),
            _ => None,
        }
    }

    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    /// The integer that the low bits of `value` stand for.
    #[inline]
    pub fn wide(self, value: u64) -> i128 {
        let unused = 64 - self.bits;
        match self.class {
            Class::Signed => ((value << unused) as i64 >> unused).into(),
            _ => (value << unused >> unused).into(),
        }
    }

    pub fn saturate(self, value: i128) -> u64 {
        let (least, greatest) = match self.class {
            Class::Signed => (-1 << (self.bits - 1), (1 << (self.bits - 1)) - 1),
            _ => (0, (1 << self.bits) - 1),
        };
        value.clamp(least, greatest) as u64 & self.mask()
    }

    pub fn holds(self, value: i128) -> bool {
        self.wide(value as u64) == value
    }

    /// A shift or bit index uses only as many bits as address this width.
    pub fn index(self, amount: u64) -> u32 {
        amount as u32 & (self.bits - 1)
    }

    /// `width` bits from `offset`, extended as the class says.
    pub fn extract(self, value: u64, offset: u32, width: u32) -> u64 {
        if width == 0 {
            return 0;
        }
        Number { bits: width.min(64), ..self }.wide((self.wide(value) >> offset) as u64) as u64
    }

    /// The position, from the top, of the first bit that is set or, if signed, unlike the sign.
    pub fn first_from_top(self, value: u64) -> u64 {
        let value = self.wide(value);
        match (if value < 0 { !value } else { value }).checked_ilog2() {
            Some(position) => (self.bits - 1 - position).into(),
            None => u64::MAX,
        }
    }

    pub fn first_from_bottom(self, value: u64) -> u64 {
        if value & self.mask() == 0 { u64::MAX } else { value.trailing_zeros().into() }
    }

    pub fn reverse(self, value: u64) -> u64 {
        value.reverse_bits() >> (64 - self.bits)
    }
}
