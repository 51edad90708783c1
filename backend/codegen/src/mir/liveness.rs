//! Which dwords are live at the edges of each block, and how many at most inside it.
//!
//! Each dword that a block reads before writing is followed backwards from there, along its file's
//! graph, so the work is proportional to the size of the answer.
//!
//! A path may reach a read without passing a definition, as when the wave skips the region that
//! defines an SGPR. Such a path carries no value, so a dword is not live above its first mention,
//! except around a loop that may bring a value back to it. A dword with no definition at all is
//! never live.
//!
//! A block that branches writes the carriers of both its successors. One that gets a value which
//! leaves the block under another name too is a *twin*: the two can share a register, so pressure
//! counts one. Otherwise a loop's last block would count each accumulator twice.

use super::{Block, Dword, Function, Op, RegFile};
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
/// stay within one block; the pressures do not.
#[derive(Clone, Debug, Default)]
pub struct Liveness {
    live_in: Lists<Dword>,
    live_out: Lists<Dword>,
    twins: Lists<Dword>,
    pressure: IdMap<Block, Pressure>,
    definitions: IdMap<Dword, u8>,
}

impl Liveness {
    pub fn compute(function: &Function) -> Self {
        let mentions = Mentions::collect(function);
        let (live_in, live_out) = mentions.propagate(function);
        let definitions = mentions.dwords.iter().map(|dword| dword.definitions).collect();
        let mut liveness = Self { live_in, live_out, definitions, ..Self::default() };
        liveness.twins = liveness.find_twins(function);
        let mut live_in_block = IdMap::filled(function.dwords.len(), Block::NONE);
        liveness.pressure = (function.blocks.ids())
            .map(|block| liveness.measure(function, block, &mut live_in_block))
            .collect();
        liveness
    }

    /// The dwords of all files that are live at the block's start, in ascending order.
    #[inline]
    pub fn live_in(&self, block: Block) -> &[Dword] {
        self.live_in.of(block)
    }

    /// The dwords of all files that are live at the block's end, in ascending order.
    #[inline]
    pub fn live_out(&self, block: Block) -> &[Dword] {
        self.live_out.of(block)
    }

    /// The dwords among [`Self::live_out`] that [`Self::pressure`] leaves out.
    #[inline]
    pub fn twins(&self, block: Block) -> &[Dword] {
        self.twins.of(block)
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
        const FEW: usize = 24;
        let mut twins = Vec::new();
        // The last block that a dword's present value was seen to leave: in itself, and in any dword.
        let mut leaves: IdMap<Dword, [Block; 2]> = IdMap::default();
        for block in function.blocks.ids() {
            let data = &function.blocks[block];
            if data.successors(RegFile::Vector).count() < 2 || self.live_out(block).len() < FEW {
                continue;
            }
            leaves.resize(function.dwords.len(), [Block::NONE; 2]);
            self.live_out(block).iter().for_each(|&dword| leaves[dword] = [block; 2]);
            for inst in data.insts.iter().rev() {
                for def in inst.virtual_defs().filter(|def| def.file != RegFile::Scalar) {
                    let copied = inst.srcs[0].as_virtual();
                    let copied = copied.filter(|src| inst.op == Op::Copy && src.file == def.file);
                    for (offset, dword) in (0..).zip(def.dwords()) {
                        let [itself, _] = std::mem::replace(&mut leaves[dword], [Block::NONE; 2]);
                        if let Some(src) = copied.filter(|_| itself == block) {
                            let held = &mut leaves[Dword(src.first.0 + offset)][1];
                            if std::mem::replace(held, block) == block {
                                twins.push((block, dword));
                            }
                        }
                    }
                }
            }
        }
        Lists::group(function.blocks.len(), &twins)
    }

    fn measure(
        &self,
        function: &Function,
        block: Block,
        live_in_block: &mut IdMap<Dword, Block>,
    ) -> Pressure {
        let mut now = Pressure::default();
        for &dword in self.live_out(block) {
            live_in_block[dword] = block;
            now[function.dwords[dword].file] += 1;
        }
        for &dword in self.twins(block) {
            live_in_block[dword] = Block::NONE;
            now[function.dwords[dword].file] -= 1;
        }
        let mut most = now;
        for inst in function.blocks[block].insts.iter().rev() {
            let mut with_results = now;
            for def in inst.virtual_defs() {
                for dword in def.dwords() {
                    if std::mem::replace(&mut live_in_block[dword], Block::NONE) == block {
                        now[def.file] -= 1;
                    } else {
                        with_results[def.file] += 1;
                    }
                }
            }
            for src in inst.virtual_srcs() {
                for dword in src.dwords() {
                    if live_in_block[dword] != block && self.definitions[dword] != 0 {
                        live_in_block[dword] = block;
                        now[src.file] += 1;
                    }
                }
            }
            most = most.max(with_results);
        }
        most.max(now)
    }
}

/// A list for each block.
#[derive(Clone, Debug)]
struct Lists<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self { starts: Vec::new(), items: Vec::new() }
    }
}

impl<T: Copy> Lists<T> {
    /// Groups the pairs by block, keeping their order.
    fn group(blocks: usize, pairs: &[(Block, T)]) -> Self {
        let mut starts = vec![0; blocks + 2];
        for (block, _) in pairs {
            starts[block.index() + 2] += 1;
        }
        for index in 2..starts.len() {
            starts[index] += starts[index - 1];
        }
        let mut items = pairs.first().map_or(Vec::new(), |&(_, item)| vec![item; pairs.len()]);
        for &(block, item) in pairs {
            let next = &mut starts[block.index() + 1];
            items[*next as usize] = item;
            *next += 1;
        }
        Self { starts, items }
    }

    #[inline]
    fn of(&self, block: Block) -> &[T] {
        &self.items[self.starts[block.index()] as usize..self.starts[block.index() + 1] as usize]
    }
}

/// Where one dword is read and written.
#[derive(Clone, Copy)]
struct Mentioned {
    first: Block,
    last: Block,
    definitions: u8,
    first_reads: bool,
    last_writes: bool,
}

/// The blocks that read each dword before writing it, and those that write it.
struct Mentions {
    dwords: IdMap<Dword, Mentioned>,
    /// In order of dword.
    reads: Vec<(Dword, Block)>,
    /// In order of dword. It leaves out a dword's first block where that starts by writing it.
    writes: Vec<(Dword, Block)>,
}

impl Mentions {
    fn collect(function: &Function) -> Self {
        let unseen = Mentioned {
            first: Block::NONE,
            last: Block::NONE,
            definitions: 0,
            first_reads: false,
            last_writes: false,
        };
        let mut dwords: IdMap<Dword, _> = IdMap::filled(function.dwords.len(), unseen);
        let (mut reads, mut writes) = (Vec::new(), Vec::new());
        for block in function.blocks.ids() {
            for inst in &function.blocks[block].insts {
                for src in inst.virtual_srcs() {
                    for dword in src.dwords() {
                        let seen = &mut dwords[dword];
                        if seen.last != block {
                            if seen.first == Block::NONE {
                                (seen.first, seen.first_reads) = (block, true);
                            }
                            (seen.last, seen.last_writes) = (block, false);
                            reads.push((dword, block));
                        }
                    }
                }
                for def in inst.virtual_defs() {
                    for dword in def.dwords() {
                        let seen = &mut dwords[dword];
                        if seen.first == Block::NONE {
                            seen.first = block;
                        } else if seen.last != block || !seen.last_writes {
                            writes.push((dword, block));
                        }
                        (seen.last, seen.last_writes) = (block, true);
                        seen.definitions = seen.definitions.saturating_add(1);
                    }
                }
            }
        }
        reads.sort_unstable_by_key(|&(dword, _)| dword);
        writes.sort_unstable_by_key(|&(dword, _)| dword);
        Self { dwords, reads, writes }
    }

    /// The live-in and live-out lists.
    fn propagate(&self, function: &Function) -> (Lists<Dword>, Lists<Dword>) {
        /// The last dword found to be each of these in a block.
        #[derive(Clone, Copy)]
        struct Marks {
            written: Dword,
            live_in: Dword,
            live_out: Dword,
        }

        let blocks = function.blocks.len();
        let [scalar_edges, vector_edges] =
            [RegFile::Scalar, RegFile::Vector].map(|file| predecessors(function, file));
        let loops = Loops::find(function);
        let none = Marks { written: Dword::NONE, live_in: Dword::NONE, live_out: Dword::NONE };
        let mut marks: IdMap<Block, _> = IdMap::filled(blocks, none);
        let (mut live_in, mut live_out) = (Vec::new(), Vec::new());
        let mut writes = self.writes.iter().peekable();
        for reads in self.reads.chunk_by(|a, b| a.0 == b.0) {
            let dword = reads[0].0;
            let seen = self.dwords[dword];
            if seen.definitions == 0 {
                continue;
            }
            while let Some(&(written, block)) = writes.next_if(|write| write.0 <= dword) {
                marks[block].written = written;
            }
            if !seen.first_reads {
                marks[seen.first].written = dword;
            }
            let earliest = loops.earliest_live(seen);
            let edges = match function.dwords[dword].file {
                RegFile::Scalar => &scalar_edges,
                RegFile::Vector | RegFile::Accumulator => &vector_edges,
            };
            let mut next = live_in.len();
            for &(_, block) in reads {
                marks[block].live_in = dword;
                live_in.push((block, dword));
            }
            while let Some(&(block, _)) = live_in.get(next) {
                next += 1;
                for &from in edges.of(block) {
                    let mark = &mut marks[from];
                    if from < earliest || mark.live_out == dword {
                        continue;
                    }
                    mark.live_out = dword;
                    live_out.push((from, dword));
                    if mark.written != dword && mark.live_in != dword {
                        mark.live_in = dword;
                        live_in.push((from, dword));
                    }
                }
            }
        }
        (Lists::group(blocks, &live_in), Lists::group(blocks, &live_out))
    }
}

fn predecessors(function: &Function, file: RegFile) -> Lists<Block> {
    let edges = (function.blocks.ids())
        .flat_map(|from| function.blocks[from].successors(file).map(move |to| (to, from)));
    Lists::group(function.blocks.len(), &edges.collect::<Vec<_>>())
}

/// Loops as nested runs of blocks, each named by its header.
struct Loops {
    last: IdMap<Block, Block>,
    innermost: IdMap<Block, Block>,
    parent: IdMap<Block, Block>,
}

impl Loops {
    fn find(function: &Function) -> Self {
        let none = || IdMap::<Block, Block>::filled(function.blocks.len(), Block::NONE);
        let (mut last, mut innermost, mut parent) = (none(), none(), none());
        for from in function.blocks.ids() {
            let data = &function.blocks[from];
            let successors =
                data.successors(RegFile::Scalar).chain(data.successors(RegFile::Vector));
            successors.filter(|&to| to <= from).for_each(|header| last[header] = from);
        }
        let mut open = Block::NONE;
        for block in function.blocks.ids() {
            while open != Block::NONE && last[open] < block {
                open = parent[open];
            }
            if last[block] != Block::NONE {
                parent[block] = std::mem::replace(&mut open, block);
            }
            innermost[block] = open;
        }
        Self { last, innermost, parent }
    }

    /// The first block in which a dword can hold a value. A value goes round a loop if it is read
    /// before it is written there, or if it is wanted after a last pass that may not write it.
    fn earliest_live(&self, seen: Mentioned) -> Block {
        let (mut earliest, mut header) = (seen.first, self.innermost[seen.first]);
        let mut goes_round = seen.first_reads;
        while header != Block::NONE && (goes_round || self.last[header] < seen.last) {
            (earliest, header, goes_round) = (header, self.parent[header], false);
        }
        earliest
    }
}
