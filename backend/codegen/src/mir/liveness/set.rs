//! Sets of the dwords that cross the edges of blocks, as runs of equal words of a bit set.

use super::Pressure;
use crate::mir::{Dword, RegFile};
use wavec_ir::IdMap;

pub(super) const WORD: u32 = u64::BITS;

/// The words `start..end`, which are of one file and all hold `bits`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Run {
    pub start: u32,
    pub end: u32,
    pub bits: u64,
}

/// Gives a bit to each dword that some block reads before it writes it. A word serves one file.
#[derive(Clone, Debug, Default)]
pub(super) struct Crossing {
    /// `u32::MAX` for other dwords.
    pub bits: IdMap<Dword, u32>,
    /// By bit, with [`Dword::NONE`] for those to spare.
    pub dwords: Vec<Dword>,
    /// By word.
    pub files: Vec<RegFile>,
}

impl Crossing {
    #[inline]
    pub fn set<'a>(&'a self, runs: &'a [Run]) -> LiveSet<'a> {
        LiveSet { crossing: self, runs }
    }

    #[inline]
    fn members(&self, index: u32, mut bits: u64) -> impl Iterator<Item = Dword> {
        std::iter::from_fn(move || {
            let bit = (bits != 0).then(|| bits.trailing_zeros())?;
            bits &= bits - 1;
            Some(self.dwords[(index * WORD + bit) as usize])
        })
    }
}

/// The dwords of all files that are live at one edge of a block.
#[derive(Clone, Copy)]
pub struct LiveSet<'a> {
    crossing: &'a Crossing,
    /// In order, and none of zeros.
    runs: &'a [Run],
}

impl<'a> LiveSet<'a> {
    #[inline]
    pub fn contains(self, dword: Dword) -> bool {
        let Some(&bit) = self.crossing.bits.get(dword.index()).filter(|&&bit| bit != u32::MAX)
        else {
            return false;
        };
        let run = self.runs.get(self.runs.partition_point(|run| run.end <= bit / WORD));
        run.is_some_and(|run| run.start <= bit / WORD && run.bits >> (bit % WORD) & 1 != 0)
    }

    #[inline]
    pub fn pressure(self) -> Pressure {
        let mut pressure = Pressure::default();
        for &Run { start, end, bits } in self.runs {
            pressure[self.crossing.files[start as usize]] += bits.count_ones() * (end - start);
        }
        pressure
    }

    pub fn iter(self) -> impl Iterator<Item = Dword> + use<'a> {
        let words = self.runs.iter().flat_map(|run| (run.start..run.end).map(|it| (it, run.bits)));
        words.flat_map(move |(index, bits)| self.crossing.members(index, bits))
    }

    /// Calls `change` with each dword that only one of the sets has, and whether that is `next`.
    #[inline]
    pub fn changes(self, next: Self, mut change: impl FnMut(Dword, bool)) {
        // What the word `index` holds, and the next that may differ.
        let at = |runs: &mut &[Run], index| {
            if runs.first().is_some_and(|run| run.end <= index) {
                *runs = &runs[1..];
            }
            match runs.first() {
                Some(run) if run.start <= index => (run.bits, run.end),
                Some(run) => (0, run.start),
                None => (0, u32::MAX),
            }
        };
        let (mut old, mut new, mut start) = (self.runs, next.runs, 0);
        while start != u32::MAX {
            let ((old, old_end), (new, new_end)) = (at(&mut old, start), at(&mut new, start));
            let end = old_end.min(new_end);
            for index in start..if old == new { start } else { end } {
                self.crossing.members(index, old & !new).for_each(|dword| change(dword, false));
                self.crossing.members(index, new & !old).for_each(|dword| change(dword, true));
            }
            start = end;
        }
    }
}
