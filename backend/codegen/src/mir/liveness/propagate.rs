//! Follows reads backwards along their file's graph, a word of dwords at a time. Only the blocks
//! where one of them is live are visited, and each once or twice.

use super::Liveness;
use super::set::{Crossing, Run, WORD};
use crate::lists::Lists;
use crate::mir::{Block, Dword, Function, RegFile};
use wavec_ir::IdMap;

/// Gives all but the twins and pressures.
pub(super) fn live_sets(function: &Function) -> Liveness {
    let mentions = Mentions::collect(function);
    let definitions = mentions.dwords.iter().map(|dword| dword.definitions).collect();
    let crossing = mentions.crossing(function);
    if crossing.files.is_empty() {
        return Liveness { definitions, ..Liveness::default() };
    }
    let by_word = |mentions: &[(Dword, Block)]| {
        let bits = mentions.iter().map(|&(dword, block)| (crossing.bits[dword], block));
        let bits = bits.filter(|&(bit, _)| bit != u32::MAX);
        let pairs: Vec<_> = bits.map(|(bit, block)| (bit / WORD, (bit % WORD, block))).collect();
        Lists::group(crossing.files.len(), &pairs)
    };
    let (reads, writes) = (by_word(&mentions.reads), by_word(&mentions.writes));
    let loops = Loops::find(function);
    let [scalar, vector] = [RegFile::Scalar, RegFile::Vector].map(|it| predecessors(function, it));
    let mut sweep = Sweep::new(function.blocks.len());
    let [mut live_in, mut live_out] = [(); 2].map(|()| Runs::new(function.blocks.len()));
    for (index, dwords) in crossing.dwords.chunks(WORD as usize).enumerate() {
        for (bit, &dword) in (0..).zip(dwords).filter(|(_, dword)| **dword != Dword::NONE) {
            let seen = mentions.dwords[dword];
            sweep.floors.push((loops.earliest_live(seen), 1 << bit));
            sweep.state(seen.first).written |= u64::from(!seen.first_reads) << bit;
        }
        writes.of(index).iter().for_each(|&(bit, block)| sweep.state(block).written |= 1 << bit);
        for &(bit, block) in reads.of(index) {
            sweep.state(block).read |= 1 << bit;
            sweep.visit(block);
        }
        sweep.run(if crossing.files[index] == RegFile::Scalar { &scalar } else { &vector });
        let is_same_file = index > 0 && crossing.files[index - 1] == crossing.files[index];
        for block in sweep.touched.drain(..) {
            let state = std::mem::take(&mut sweep.states[block]);
            live_in.add(block, index as u32, state.live_in, is_same_file);
            live_out.add(block, index as u32, state.live_out, is_same_file);
        }
    }
    let [live_in, live_out] =
        [live_in, live_out].map(|it| Lists::group(function.blocks.len(), &it.runs));
    Liveness { crossing, live_in, live_out, definitions, ..Liveness::default() }
}

/// A set for each block, made word by word.
struct Runs {
    runs: Vec<(u32, Run)>,
    latest: IdMap<Block, u32>,
}

impl Runs {
    fn new(blocks: usize) -> Self {
        Self { runs: Vec::with_capacity(2 * blocks), latest: IdMap::filled(blocks, u32::MAX) }
    }

    #[inline]
    fn add(&mut self, block: Block, index: u32, bits: u64, may_extend: bool) {
        match self.runs.get_mut(self.latest[block] as usize) {
            _ if bits == 0 => {}
            Some((_, run)) if may_extend && run.end == index && run.bits == bits => run.end += 1,
            _ => {
                self.latest[block] = self.runs.len() as u32;
                self.runs.push((block.0, Run { start: index, end: index + 1, bits }));
            }
        }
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
    reads: Vec<(Dword, Block)>,
    /// It leaves out a dword's first block where that starts by writing it.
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
        Self { dwords, reads, writes }
    }

    /// Dwords that are made near each other share a word, as they are live near each other.
    fn crossing(&self, function: &Function) -> Crossing {
        let read = self.reads.iter().map(|read| read.0);
        let defined = read.filter(|&dword| self.dwords[dword].definitions != 0);
        let mut crossing = Crossing::default();
        let mut all = Vec::with_capacity(self.reads.len());
        for dword in defined {
            crossing.bits.resize(function.dwords.len(), u32::MAX);
            all.extend((std::mem::replace(&mut crossing.bits[dword], 0) != 0).then_some(dword));
        }
        let file = |dword: &Dword| function.dwords[*dword].file;
        all.sort_unstable_by_key(|dword| (file(dword) as u8, *dword));
        for word in all.chunk_by(|a, b| file(a) == file(b)).flat_map(|it| it.chunks(WORD as usize))
        {
            let first = crossing.dwords.len() as u32;
            (first..).zip(word).for_each(|(bit, &dword)| crossing.bits[dword] = bit);
            crossing.dwords.extend(word);
            crossing.dwords.resize((first + WORD) as usize, Dword::NONE);
            crossing.files.push(file(&word[0]));
        }
        crossing
    }
}

/// What one block does with the dwords of one word.
#[derive(Clone, Copy, Default)]
struct State {
    read: u64,
    written: u64,
    /// What its successors want.
    wanted: u64,
    live_in: u64,
    live_out: u64,
    is_touched: bool,
}

/// Passes down the order of the blocks until nothing changes. What a back edge carries waits for
/// the next pass, so a nest of any depth takes few.
struct Sweep {
    states: IdMap<Block, State>,
    touched: Vec<Block>,
    /// The earliest block in which each bit can be live.
    floors: Vec<(Block, u64)>,
    /// A bit for each block that is to be visited, their number, and one that none comes after.
    pending: Vec<u64>,
    pending_count: u32,
    last: Block,
}

impl Sweep {
    fn new(blocks: usize) -> Self {
        Self {
            states: IdMap::filled(blocks, State::default()),
            touched: Vec::with_capacity(blocks),
            floors: Vec::with_capacity(WORD as usize),
            pending: vec![0; blocks.div_ceil(WORD as usize)],
            pending_count: 0,
            last: Block(0),
        }
    }

    #[inline]
    fn state(&mut self, block: Block) -> &mut State {
        if !std::mem::replace(&mut self.states[block].is_touched, true) {
            self.touched.push(block);
        }
        &mut self.states[block]
    }

    #[inline]
    fn visit(&mut self, block: Block) {
        let (word, bit) = (&mut self.pending[(block.0 / WORD) as usize], 1 << (block.0 % WORD));
        self.pending_count += u32::from(*word & bit == 0);
        *word |= bit;
        self.last = self.last.max(block);
    }

    /// Takes the latest pending block that stands before `end`.
    #[inline]
    fn take_before(&mut self, end: u32) -> Option<Block> {
        let last = end.checked_sub(1).filter(|_| self.pending_count > 0)?;
        let mut index = (last / WORD) as usize;
        let mut bits = self.pending[index] & u64::MAX >> (WORD - 1 - last % WORD);
        while bits == 0 {
            index = index.checked_sub(1)?;
            bits = self.pending[index];
        }
        self.pending[index] ^= 1 << bits.ilog2();
        self.pending_count -= 1;
        Some(Block(index as u32 * WORD + bits.ilog2()))
    }

    fn run(&mut self, predecessors: &Lists<Block>) {
        self.floors.sort_unstable_by_key(|&(block, _)| block);
        while self.pending_count > 0 {
            let mut end = std::mem::replace(&mut self.last, Block(0)).0 + 1;
            let (mut allowed, mut floors) = (u64::MAX, self.floors.len());
            while let Some(block) = self.take_before(end) {
                end = block.0;
                while floors > 0 && self.floors[floors - 1].0 > block {
                    floors -= 1;
                    allowed &= !self.floors[floors].1;
                }
                let state = &mut self.states[block];
                state.live_out = state.wanted & allowed;
                let live_in = state.read | state.live_out & !state.written;
                if std::mem::replace(&mut state.live_in, live_in) == live_in {
                    continue;
                }
                for &from in predecessors.of(block.index()) {
                    if live_in & !self.states[from].wanted != 0 {
                        self.state(from).wanted |= live_in;
                        self.visit(from);
                    }
                }
            }
        }
        self.last = Block(0);
        self.floors.clear();
    }
}

fn predecessors(function: &Function, file: RegFile) -> Lists<Block> {
    let mut edges = Vec::with_capacity(2 * function.blocks.len());
    for from in function.blocks.ids() {
        edges.extend(function.blocks[from].successors(file).map(|to| (to.0, from)));
    }
    Lists::group(function.blocks.len(), &edges)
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
