//! Which dwords are live at the edges of each block, and how many at most inside it.
//!
//! A path may reach a read without passing a definition, as when the wave skips the region that
//! defines an SGPR. Such a path carries no value, so a dword is not live above its first mention,
//! except around a loop that may bring a value back to it. A dword with no definition at all is
//! never live.
//!
//! A block that branches writes the carriers of both its successors. One that gets a value which
//! leaves the block under another name too is a *twin*: the two can share a register, so pressure
//! counts one. Otherwise a loop's last block would count each accumulator twice.
//!
//! A pass that visits every block looks at the differences between their sets, not at all of each:
//! that would take the product of blocks and live values.

mod propagate;
mod set;

pub use set::LiveSet;

use super::{Block, Dword, Function, Op, RegFile};
use crate::lists::Lists;
use set::{Crossing, Run};
use std::ops::{Index, IndexMut};
use wavec_ir::IdMap;

/// A number of dwords in each register file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pressure {
    pub scalar: u32,
    pub vector: u32,
    pub accumulator: u32,
}

impl Pressure {
    #[inline]
    pub fn max(self, other: Self) -> Self {
        Self {
            scalar: self.scalar.max(other.scalar),
            vector: self.vector.max(other.vector),
            accumulator: self.accumulator.max(other.accumulator),
        }
    }
}

impl Index<RegFile> for Pressure {
    type Output = u32;

    #[inline]
    fn index(&self, file: RegFile) -> &u32 {
        match file {
            RegFile::Scalar => &self.scalar,
            RegFile::Vector => &self.vector,
            RegFile::Accumulator => &self.accumulator,
        }
    }
}

impl IndexMut<RegFile> for Pressure {
    #[inline]
    fn index_mut(&mut self, file: RegFile) -> &mut u32 {
        match file {
            RegFile::Scalar => &mut self.scalar,
            RegFile::Vector => &mut self.vector,
            RegFile::Accumulator => &mut self.accumulator,
        }
    }
}

/// The live sets stay true while instructions move within their blocks, or gain registers that
/// stay within one block; the twins and pressures do not.
#[derive(Clone, Debug, Default)]
pub struct Liveness {
    crossing: Crossing,
    live_in: Lists<Run>,
    live_out: Lists<Run>,
    twins: Lists<Dword>,
    pressure: IdMap<Block, Pressure>,
    definitions: IdMap<Dword, u8>,
}

impl Liveness {
    pub fn compute(function: &Function) -> Self {
        let mut liveness = propagate::live_sets(function);
        liveness.measure(function);
        liveness
    }

    /// Brings the twins and pressures up to date.
    pub fn measure(&mut self, function: &Function) {
        self.twins = self.find_twins(function);
        let mut seen = IdMap::filled(function.dwords.len(), (Block::NONE, false));
        self.pressure = function
            .blocks
            .ids()
            .map(|block| self.peak(function, block, &mut seen, |_| {}))
            .collect();
    }

    /// The most VGPRs that are live at each instruction of each block.
    pub fn levels(&self, function: &Function) -> IdMap<Block, Vec<u32>> {
        let mut seen = IdMap::filled(function.dwords.len(), (Block::NONE, false));
        let of_block = |block| {
            let mut levels = Vec::new();
            self.peak(function, block, &mut seen, |level| levels.push(level.vector));
            levels.reverse();
            levels
        };
        function.blocks.ids().map(of_block).collect()
    }

    /// Nothing is live into the block after the last.
    #[inline]
    pub fn live_in(&self, block: Block) -> LiveSet<'_> {
        self.crossing.set(self.live_in.of(block.index()))
    }

    #[inline]
    pub fn live_out(&self, block: Block) -> LiveSet<'_> {
        self.crossing.set(self.live_out.of(block.index()))
    }

    pub fn nothing(&self) -> LiveSet<'_> {
        self.crossing.set(&[])
    }

    /// The dwords among [`Self::live_out`] that [`Self::pressure`] leaves out.
    #[inline]
    pub fn twins(&self, block: Block) -> &[Dword] {
        self.twins.of(block.index())
    }

    /// The most virtual dwords that are live at once in the block, unread results included.
    #[inline]
    pub fn pressure(&self, block: Block) -> Pressure {
        self.pressure[block]
    }

    pub fn max_pressure(&self) -> Pressure {
        self.pressure.iter().copied().fold(Pressure::default(), Pressure::max)
    }

    /// Whether any instruction writes the dword. One made since [`Self::compute`] counts as written.
    #[inline]
    pub fn is_defined(&self, dword: Dword) -> bool {
        self.definitions.get(dword.index()) != Some(&0)
    }

    /// Whether exactly one instruction wrote the dword at the time of [`Self::compute`].
    #[inline]
    pub fn is_defined_once(&self, dword: Dword) -> bool {
        self.definitions.get(dword.index()) == Some(&1)
    }

    fn find_twins(&self, function: &Function) -> Lists<Dword> {
        /// With fewer live dwords than this, no decision depends on their number.
        const FEW: u32 = 24;
        /// Whether a dword's present value leaves a block: in itself, and in any dword.
        #[derive(Clone, Copy)]
        struct Leaves {
            block: Block,
            itself: bool,
            at_all: bool,
        }
        let stays = |block| Leaves { block, itself: false, at_all: false };
        let mut twins = Vec::new();
        let mut known: IdMap<Dword, Leaves> = IdMap::default();
        for block in function.blocks.ids() {
            let (data, live_out) = (&function.blocks[block], self.live_out(block));
            let is_few = |it: Pressure| it.scalar + it.vector + it.accumulator < FEW;
            if data.successors(RegFile::Vector).count() < 2 || is_few(live_out.pressure()) {
                continue;
            }
            known.resize(function.dwords.len(), stays(Block::NONE));
            let leaves = |known: &IdMap<Dword, Leaves>, dword| match known[dword] {
                seen if seen.block == block => seen,
                _ if live_out.contains(dword) => Leaves { block, itself: true, at_all: true },
                _ => stays(block),
            };
            for inst in data.insts.iter().rev() {
                for def in inst.virtual_defs().filter(|def| def.file != RegFile::Scalar) {
                    let copied = inst.srcs[0].as_virtual();
                    let copied = copied.filter(|src| inst.op == Op::Copy && src.file == def.file);
                    for (offset, dword) in (0..).zip(def.dwords()) {
                        let copied = copied.filter(|_| leaves(&known, dword).itself);
                        known[dword] = stays(block);
                        if let Some(src) = copied.map(|src| Dword(src.first.0 + offset)) {
                            let before = leaves(&known, src);
                            twins.extend(before.at_all.then_some((block.0, dword)));
                            known[src] = Leaves { at_all: true, ..before };
                        }
                    }
                }
            }
        }
        Lists::group(function.blocks.len(), &twins)
    }

    /// `seen` has the last block that mentioned each dword, and whether it was live above that.
    /// `note` gets the pressure at each instruction, from the last.
    fn peak(
        &self,
        function: &Function,
        block: Block,
        seen: &mut IdMap<Dword, (Block, bool)>,
        mut note: impl FnMut(Pressure),
    ) -> Pressure {
        let live_out = self.live_out(block);
        let mut was_live = |dword, is_live| {
            let (last, was) = std::mem::replace(&mut seen[dword], (block, is_live));
            if last == block { was } else { live_out.contains(dword) }
        };
        let mut now = live_out.pressure();
        for &dword in self.twins(block) {
            was_live(dword, false);
            now[function.dwords[dword].file] -= 1;
        }
        let mut most = now;
        for inst in function.blocks[block].insts.iter().rev() {
            let mut with_results = now;
            for def in inst.virtual_defs() {
                let read = def.dwords().filter(|&dword| was_live(dword, false)).count() as u32;
                now[def.file] -= read;
                with_results[def.file] += u32::from(def.len) - read;
            }
            for src in inst.virtual_srcs() {
                let is_new = |&dword: &Dword| self.is_defined(dword) && !was_live(dword, true);
                now[src.file] += src.dwords().filter(is_new).count() as u32;
            }
            note(with_results.max(now));
            most = most.max(with_results);
        }
        most.max(now)
    }
}
