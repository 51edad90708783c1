//! Operands and sets of physical registers, and how an instruction changes the live ones.

use super::{Function, Inst, Op, Operand, RegFile, RegSet};
use std::ops::{BitAnd, BitOr, Sub};
use wavec_target::Reg;

impl Operand {
    #[inline]
    pub fn physical(reg: Reg, len: u8) -> Self {
        Self::Physical { reg, len }
    }

    /// A 32-bit constant, inline if it is a small integer.
    #[inline]
    pub fn integer(bits: u32) -> Self {
        match wavec_target::Operand::inline_integer((bits as i32).into()) {
            Some(wavec_target::Operand::Inline(code)) => Self::Inline(code),
            _ => Self::Literal(bits),
        }
    }
}

impl RegSet {
    /// One more than the greatest register number.
    pub const CAPACITY: usize = 8 * size_of::<Self>();

    pub const ALL: Self = Self([u64::MAX; Self::CAPACITY / u64::BITS as usize]);

    /// `len` consecutive registers.
    pub fn run(first: Reg, len: u32) -> Self {
        let mut set = Self::default();
        set.insert_run(first, len);
        set
    }

    pub fn insert_run(&mut self, first: Reg, len: u32) {
        Self::words(first, len).for_each(|(word, bits)| self.0[word] |= bits);
    }

    /// The words that consecutive registers lie in, with their bits in each.
    fn words(first: Reg, len: u32) -> impl Iterator<Item = (usize, u64)> {
        let start = u32::from(first.0);
        let end = (start + len).min(Self::CAPACITY as u32);
        (start / u64::BITS..end.div_ceil(u64::BITS)).map(move |word| {
            let from = |at: u32| u64::MAX.unbounded_shl(at.saturating_sub(word * u64::BITS));
            (word as usize, from(start) & !from(end))
        })
    }

    /// Every register of a file, special ones included.
    pub fn file(file: RegFile) -> Self {
        match file {
            RegFile::Scalar => Self::run(Reg::sgpr(0), Reg::FIRST_VGPR.into()),
            RegFile::Vector => Self::run(Reg::vgpr(0), (Reg::agpr(0).0 - Reg::FIRST_VGPR).into()),
            RegFile::Accumulator => Self::run(Reg::agpr(0), Self::CAPACITY as u32),
        }
    }

    pub fn remove(&mut self, first: Reg, len: u8) {
        Self::words(first, len.into()).for_each(|(word, bits)| self.0[word] &= !bits);
    }

    pub fn count(self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    fn combine(self, other: Self, words: impl Fn(u64, u64) -> u64) -> Self {
        Self(std::array::from_fn(|word| words(self.0[word], other.0[word])))
    }
}

impl BitAnd for RegSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        self.combine(other, |a, b| a & b)
    }
}

impl BitOr for RegSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.combine(other, |a, b| a | b)
    }
}

impl Sub for RegSet {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.combine(other, |a, b| a & !b)
    }
}

impl Function {
    /// The physical registers that are the result of some instruction.
    pub fn written_registers(&self) -> RegSet {
        let assemblies = self.boundaries.iter().filter(|it| it.assembly.is_some());
        let mut written = assemblies.fold(RegSet::default(), |set, it| set | it.writes);
        for def in self.blocks.iter().flat_map(|block| &block.insts).flat_map(|inst| inst.defs) {
            if let Operand::Physical { reg, len } = def {
                written.insert(reg, len);
            }
        }
        written
    }

    /// The registers that `inst` keeps other values out of, if it is inline assembly.
    #[inline]
    pub fn taken_by_assembly(&self, inst: &Inst) -> Option<RegSet> {
        let Op::Assembly(boundary) = inst.op else { return None };
        let boundary = &self.boundaries[boundary as usize];
        Some(boundary.reads | boundary.writes)
    }

    /// Turns the physical registers that are live after `inst` into those that are live before it.
    /// `false` if it names none.
    #[inline]
    pub fn step_back(&self, inst: &Inst, live: &mut RegSet) -> bool {
        let mut names_any = false;
        if let Op::Start(boundary)
        | Op::Call(boundary)
        | Op::Return(boundary)
        | Op::Assembly(boundary) = inst.op
        {
            let boundary = &self.boundaries[boundary as usize];
            *live = (*live - boundary.writes) | boundary.reads;
            names_any = true;
        }
        for def in inst.defs {
            if let Operand::Physical { reg, len } = def {
                live.remove(reg, len);
                names_any = true;
            }
        }
        for src in inst.srcs {
            if let Operand::Physical { reg, len } = src {
                live.insert(reg, len);
                names_any = true;
            }
        }
        names_any
    }
}
