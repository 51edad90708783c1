//! The types of a random program's values.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ty {
    pub is_float: bool,
    pub bits: u32,
    /// 1 for a scalar.
    pub len: u32,
}

impl Ty {
    pub const fn int(bits: u32) -> Ty {
        Ty { is_float: false, bits, len: 1 }
    }

    pub fn random(random: &mut fastrand::Rng) -> Ty {
        let is_float = random.u8(..4) == 0;
        let sizes: &[u32] = match (is_float, random.u8(..4)) {
            (true, _) => &[16, 32, 32, 64],
            (false, 0) => &[1, 1, 3, 7, 13, 24, 31, 33, 48, 63, 65, 96, 128],
            (false, _) => &[8, 16, 32, 32, 32, 64],
        };
        let bits = sizes[random.usize(..sizes.len())];
        let len = [2, 2, 3, 4, 4, 5, 8].get(random.usize(..24)).copied().unwrap_or(1);
        Ty { is_float, bits, len: len.min(256 / bits.next_power_of_two()) }
    }

    pub fn element(self) -> Ty {
        Ty { len: 1, ..self }
    }

    /// Integers of `bits` bits, as many as this has elements.
    pub fn with_bits(self, bits: u32) -> Ty {
        Ty { is_float: false, bits, ..self }
    }

    /// Whether memory holds it with no padding.
    pub fn is_bytes(self) -> bool {
        self.bits.is_multiple_of(8) && (self.len == 1 || self.bits.is_power_of_two())
    }

    /// As the name of an intrinsic has it.
    pub fn suffix(self) -> String {
        let vector = if self.len > 1 { format!("v{}", self.len) } else { String::new() };
        format!("{vector}{}{}", if self.is_float { 'f' } else { 'i' }, self.bits)
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.len, self.is_float, self.bits) {
            (2.., ..) => write!(f, "<{} x {}>", self.len, self.element()),
            (_, false, bits) => write!(f, "i{bits}"),
            (_, true, 16) => f.write_str("half"),
            (_, true, 32) => f.write_str("float"),
            (_, true, _) => f.write_str("double"),
        }
    }
}
