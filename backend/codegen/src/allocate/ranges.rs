//! Live ranges as segments over the blocks' order.
//!
//! Each block's start has a position, and so has the moment after each instruction. A segment runs
//! from its definition's position up to, but not including, that of its last reader, so a result
//! may take the register of a source that dies.

use super::constraints;
use crate::mir::liveness::{LiveSet, Liveness};
use crate::mir::{Block, Dword, DwordInfo, Function, Inst, Op, Operand, RegSet, Virtual};
use wavec_ir::IdMap;
use wavec_target::{Reg, Target};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Segment {
    pub start: u32,
    pub end: u32,
    /// Segments with one value hold the same bits wherever they overlap.
    pub value: Dword,
}

impl Segment {
    pub const EMPTY: Self = Self { start: 0, end: 0, value: Dword::NONE };
}

#[derive(Default)]
pub struct Ranges {
    /// Each dword's segments stand in order of position.
    pub segments: Vec<(Dword, Segment)>,
    /// Where physical operands are live.
    pub fixed: Vec<(Reg, Segment)>,
    /// Each call's position, and what its callee is known to leave alone.
    pub calls: Vec<(u32, RegSet)>,

    pub positions: u32,
}

impl Ranges {
    /// With `has_room`, the unread parts of a load's result keep their registers until the rest is
    /// read, since anything that wrote them sooner would have to wait for the load.
    pub fn build(
        target: &Target,
        function: &Function,
        liveness: &Liveness,
        has_room: bool,
    ) -> Self {
        let mut builder = Builder {
            target,
            function,
            liveness,
            ranges: Ranges::default(),
            open: IdMap::filled(function.dwords.len(), Segment::EMPTY),
            is_strict: IdMap::filled(function.dwords.len(), false),
            renamed: Vec::new(),
            has_room,
            is_loading: IdMap::filled(function.dwords.len(), false),
            open_fixed: vec![u32::MAX; RegSet::CAPACITY],
            block_start: 0,
            position: 0,
        };
        builder.ranges.segments.reserve(function.dwords.len());
        builder.cross(liveness.nothing(), Block(0));
        function.blocks.ids().for_each(|block| builder.block(block));
        builder.finish()
    }
}

struct Builder<'a> {
    target: &'a Target,
    function: &'a Function,
    liveness: &'a Liveness,
    ranges: Ranges,
    /// Each dword's latest segment.
    open: IdMap<Dword, Segment>,
    /// Whether the dword has one definition and is not live above it, so it has one value.
    is_strict: IdMap<Dword, bool>,
    /// The other dwords that this block gave a value not their own, which the next cannot count on.
    renamed: Vec<Dword>,
    has_room: bool,
    /// Whether the dword belongs to a wide load of which nothing has been read yet.
    is_loading: IdMap<Dword, bool>,
    /// The index in `Ranges::fixed` of each physical register's latest segment.
    open_fixed: Vec<u32>,
    block_start: u32,
    position: u32,
}

impl Builder<'_> {
    fn block(&mut self, block: Block) {
        self.block_start = self.position;

        for inst in &self.function.blocks[block].insts {
            self.position += 1;
            self.read(inst);
            self.write(inst);
        }
        self.position += 1;
        self.cross(self.liveness.live_out(block), Block(block.0 + 1));
    }

    /// Steps from the end of a block into `next`. A segment that goes on gets its end later.
    fn cross(&mut self, live_out: LiveSet, next: Block) {
        let live_in = self.liveness.live_in(next);
        while let Some(dword) = self.renamed.pop() {
            if self.open[dword].value != dword
                && live_out.contains(dword)
                && live_in.contains(dword)
            {
                self.open[dword].end = self.position;
                self.begin(dword, dword);
            }
        }
        live_out.changes(live_in, |dword, enters| match enters {
            true if self.is_strict[dword] => self.begin(dword, self.open[dword].value),
            true => self.begin(dword, dword),
            false => self.open[dword].end = self.position,
        });
    }

    fn read(&mut self, inst: &Inst) {
        let end = self.position + u32::from(constraints::clobbers_early(self.target, inst));
        let tied = if end > self.position { inst.tied_source() } else { None };
        for (index, src) in inst.srcs.into_iter().enumerate() {
            let end = if tied == Some(index) { self.position } else { end };
            match src {
                Operand::Virtual(register) => {
                    if self.is_loading[register.first] {
                        self.await_load(register.first);
                    }
                    register.dwords().for_each(|dword| self.open[dword].end = end);
                }
                Operand::Physical { reg, len } => {
                    (reg.0..reg.0 + u16::from(len)).for_each(|n| self.read_fixed(Reg(n), end));
                }
                _ => {}
            }
        }
        if let Op::Call(boundary) | Op::Return(boundary) | Op::Assembly(boundary) = inst.op {
            let reads = self.function.boundaries[boundary as usize].reads;
            reads.iter().for_each(|reg| self.read_fixed(reg, end));
        }
    }

    fn await_load(&mut self, read: Dword) {
        let DwordInfo { offset, len, file } = self.function.dwords[read];
        let start = self.open[read].start;
        for dword in Virtual::new(Dword(read.0 - u32::from(offset)), len, file).dwords() {
            let open = &mut self.open[dword];
            if std::mem::take(&mut self.is_loading[dword])
                && open.start == start
                && start > self.block_start
            {
                open.end = open.end.max(self.position);
            }
        }
    }

    fn write(&mut self, inst: &Inst) {
        for def in inst.defs {
            match def {
                Operand::Virtual(register) => self.write_virtual(inst, register),
                Operand::Physical { reg, len } => {
                    (reg.0..reg.0 + u16::from(len)).for_each(|n| self.write_fixed(Reg(n)));
                }
                _ => {}
            }
        }
        if let Op::Start(boundary) | Op::Call(boundary) | Op::Assembly(boundary) = inst.op {
            let writes = self.function.boundaries[boundary as usize].writes;
            writes.iter().for_each(|reg| self.write_fixed(reg));
        }
        if let Op::Call(boundary) = inst.op {
            let untouched = self.function.boundaries[boundary as usize].untouched;
            self.ranges.calls.push((self.position, untouched));
        }
    }

    fn write_virtual(&mut self, inst: &Inst, register: Virtual) {
        let copied = inst.srcs[0].as_virtual().filter(|src| src.file == register.file);
        let is_load = || inst.opcode().is_some_and(|opcode| opcode.info().load());
        let is_loading = self.has_room && register.len > 1 && is_load();
        for (offset, dword) in (0..).zip(register.dwords()) {
            self.is_loading[dword] = is_loading;
            let value = match (inst.op, copied.map(|src| Dword(src.first.0 + offset))) {
                (Op::Copy, Some(src)) if self.is_strict[src] => self.open[src].value,
                (Op::Copy, None) if inst.srcs[0] == Operand::None => Dword::NONE,
                _ => dword,
            };
            let is_first = self.open[dword] == Segment::EMPTY;
            self.is_strict[dword] =
                is_first && value != Dword::NONE && self.liveness.is_defined_once(dword);
            if value != dword && !self.is_strict[dword] {
                self.renamed.push(dword);
            }
            self.begin(dword, value);
        }
    }

    /// Starts a segment here. One without a value needs no register, and is dropped when it ends.
    fn begin(&mut self, dword: Dword, value: Dword) {
        let segment = Segment { start: self.position, end: self.position + 1, value };
        let closed = std::mem::replace(&mut self.open[dword], segment);
        if closed.value != Dword::NONE {
            self.ranges.segments.push((dword, closed));
        }
    }

    /// A physical register that this block has not written holds nothing that needs protection.
    fn read_fixed(&mut self, reg: Reg, end: u32) {
        let latest = self.ranges.fixed.get_mut(self.open_fixed[usize::from(reg.0)] as usize);
        if let Some((_, open)) = latest
            && open.start > self.block_start
        {
            open.end = end;
        }
    }

    fn write_fixed(&mut self, reg: Reg) {
        let segment = Segment { start: self.position, end: self.position + 1, value: Dword::NONE };
        self.open_fixed[usize::from(reg.0)] = self.ranges.fixed.len() as u32;
        self.ranges.fixed.push((reg, segment));
    }

    fn finish(self) -> Ranges {
        let mut ranges = self.ranges;
        let open = self.open.ids().zip(self.open.iter().copied());
        ranges.segments.extend(open.filter(|(_, segment)| segment.value != Dword::NONE));

        ranges.positions = self.position + 1;
        ranges
    }
}
