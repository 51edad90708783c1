//! Which registers of one file are taken at each position: a bit for every pair.
//!
//! The bits of 64 positions form a word, and the words of all registers for those positions stand
//! side by side, so a search for a free register reads consecutive memory.

use super::ranges::Segment;

const WORD: u32 = u64::BITS;

pub struct Occupancy {
    registers: usize,
    words: Vec<u64>,
}

impl Occupancy {
    pub fn new(registers: usize, positions: u32) -> Self {
        Self { registers, words: vec![0; registers * positions.div_ceil(WORD) as usize] }
    }

    #[inline]
    pub fn take(&mut self, register: usize, segment: Segment) {
        for (row, mask) in rows(segment) {
            self.words[row * self.registers + register] |= mask;
        }
    }

    #[inline]
    pub fn is_free(&self, register: usize, segments: &[Segment]) -> bool {
        for &segment in segments {
            for (row, mask) in rows(segment) {
                if self.words[row * self.registers + register] & mask != 0 {
                    return false;
                }
            }
        }
        true
    }

    /// A quick test that rules most registers out: a word for each register, and the bits of it
    /// that the start of `segment` needs clear.
    #[inline]
    pub fn probe(&self, segment: Segment) -> (&[u64], u64) {
        let (row, mask) = rows(segment).next().unwrap_or_default();
        (&self.words[row * self.registers..][..self.registers], mask)
    }
}

/// The rows that a segment touches, with its bits in each.
#[inline]
fn rows(Segment { start, end, .. }: Segment) -> impl Iterator<Item = (usize, u64)> {
    let (first, last) = (start / WORD, (end - 1) / WORD);
    (first..last + 1).map(move |row| {
        let from = if row == first { u64::MAX << (start % WORD) } else { u64::MAX };
        let to = if row == last { u64::MAX >> (WORD - 1 - (end - 1) % WORD) } else { u64::MAX };
        (row as usize, from & to)
    })
}
