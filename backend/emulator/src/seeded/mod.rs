//! The made-up surroundings in which two shaders are compared: registers, memory and attributes that are all a fixed
//! function of a seed and of what was asked for.

mod memory;
mod observer;

use std::hash::{DefaultHasher, Hash, Hasher};

pub use memory::{SeededMemory, Space};
pub use observer::{Export, ImageKey, Observer, Origins};

/// Nothing says whether a dword is to be a float, a count or a pointer, so each seed mixes the kinds in its own way.
#[derive(Clone, Copy, Debug, Default, Hash)]
pub struct Seed(pub u32);

/// The low bits that are clear in anything that may serve as a pointer.
const UNALIGNED: u32 = 15;

pub fn hash(key: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    hasher.finish()
}

/// From 0 up to 1.
pub fn fraction(hash: u64) -> f64 {
    (hash >> 40) as f64 / f64::from(1 << 24)
}

impl Seed {
    pub fn hash(self, key: impl Hash) -> u64 {
        hash((self, key))
    }

    /// A float between 1/16 and 2 in size, and mostly positive.
    pub fn float(self, key: impl Hash) -> u32 {
        let hash = self.hash(key);
        let size = (5.0 * fraction(hash) - 4.0).exp2() as f32;
        (if hash.is_multiple_of(4) { -size } else { size }).to_bits() & !UNALIGNED
    }

    /// A dword of memory: a float, or a number small enough to count a loop's rounds.
    pub fn dword(self, key: impl Hash) -> u32 {
        let hash = self.hash(key);
        let eighths_small = [0, 1, 4, 8][self.0 as usize % 4];
        if hash % 8 < eighths_small { (hash >> 8) as u32 % 6 } else { self.float(hash) }
    }

    /// An SGPR: a float, a small number, or fields of bits.
    pub fn scalar(self, index: u16) -> u32 {
        let hash = self.hash(("scalar", index));
        match hash % 4 {
            0 => self.float(hash),
            1 => (hash >> 8) as u32 % 4 * 4,
            _ => (hash >> 8) as u32 & 0x3f3f_ff3c,
        }
    }

    /// A lane of a vertex's or a work-item's VGPR: an id, a pair of ids, or a float.
    pub fn vector(self, index: u16, lane: u32) -> u32 {
        let hash = self.hash(("vector", index));
        let id = |salt: u32| lane ^ (hash >> salt) as u32 & 7;
        match hash % 8 {
            _ if self.0 % 8 == 7 => lane % 3,
            0 => self.float((hash, lane)),
            1 => id(8) << 16 | id(16),
            2 | 3 => lane + (hash >> 8) as u32 % 64,
            _ => lane,
        }
    }

    /// A lane of a pixel's input. Those of a quad are so close that they seldom branch apart.
    pub fn pixel(self, key: impl Hash, lane: u32) -> u32 {
        let key = hash(key);
        self.float((key, lane / 4)) + (self.hash((key, lane)) % 16) as u32 * (UNALIGNED + 1)
    }
}
