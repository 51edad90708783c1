//! Runs one block of the function before and after, side by side.

use super::symbol::{Place, Symbol, Value};
use super::{Claim, Facts, parts};
use crate::allocate::constraints::clobbers_early;
use crate::frame::DWORD_BYTES;
use crate::mir::{Block, Dword, Inst, Op, Operand, RegSet};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use wavec_target::{Opcode, Reg};

type Fault<T = ()> = Result<T, &'static str>;

pub struct Run<'a> {
    claim: &'a Claim<'a>,
    /// What the code before means. A value of `None` is undefined, so anything will do for it.
    dwords: Facts,
    fixed: FxHashMap<Reg, Option<Value>>,
    /// What the code after has written.
    contents: FxHashMap<Place, Symbol>,
    made: u32,
    /// How often each has written EXEC, and at which counts the code before uses the vector unit.
    exec_writes: [u32; 2],
    vector_stretches: Vec<u32>,
}

/// The state at the end of a block.
pub struct End {
    dwords: Facts,
    contents: FxHashMap<Place, Symbol>,
    written: FxHashMap<Symbol, SmallVec<[Place; 2]>>,
}

fn is_move(inst: &Inst) -> bool {
    use Opcode::*;
    let is_wide_literal =
        matches!(inst.srcs[0], Operand::Literal(_)) && inst.defs[0].dword_count() > 1;
    let moves = matches!(
        inst.opcode(),
        Some(s_mov_b32 | s_mov_b64 | v_mov_b32 | v_mov_b64)
            | Some(v_accvgpr_read_b32 | v_accvgpr_write_b32 | v_accvgpr_mov_b32)
    );
    inst.op == Op::Copy || moves && inst.mods == Default::default() && !is_wide_literal
}

fn writes_exec(inst: &Inst) -> bool {
    inst.defs.iter().any(|def| matches!(def, Operand::Physical { reg: Reg::EXEC, .. }))
        || inst.opcode().is_some_and(|opcode| opcode.info().writes_exec())
}

fn registers(operand: Operand) -> impl Iterator<Item = Operand> {
    parts(operand, operand.dword_count())
}

fn single(reg: Reg) -> Operand {
    Operand::physical(reg, 1)
}

impl<'a> Run<'a> {
    pub fn new(claim: &'a Claim, dwords: Facts) -> Self {
        let (fixed, contents, vector_stretches) = Default::default();
        Self { claim, dwords, fixed, contents, made: 0, exec_writes: [0; 2], vector_stretches }
    }

    pub fn block(&mut self, block: Block) -> Result<(), String> {
        let mut before = self.claim.before.blocks[block].insts.iter();
        let mut writes = 0;
        for inst in before.clone() {
            if inst.defs.iter().chain(&inst.srcs).any(|it| it.is_vector()) {
                self.vector_stretches.push(writes);
            }
            writes += u32::from(writes_exec(inst));
        }
        self.vector_stretches.dedup();
        let mut after = self.claim.after.blocks[block].insts.iter();
        loop {
            let meant = before.find(|inst| {
                self.exec_writes[0] += u32::from(writes_exec(inst));
                is_move(inst).then(|| self.mean_move(inst)).is_none()
            });
            let done = loop {
                let Some(inst) = after.next() else { break None };
                self.exec_writes[1] += u32::from(writes_exec(inst));
                if !(is_move(inst) || inst.is_spill) {
                    break Some(inst);
                }
                self.transfer(inst).map_err(|cause| format!("{cause}: {inst}"))?;
            };
            match (meant, done) {
                (None, None) => return Ok(()),
                (Some(meant), Some(done)) => {
                    self.pair(meant, done).map_err(|cause| format!("{cause}: {meant} as {done}"))?
                }
                _ => return Err("an instruction is lost or added".into()),
            }
        }
    }

    pub fn finish(self) -> Result<End, String> {
        let mut written: FxHashMap<_, SmallVec<_>> = FxHashMap::default();
        for (&place, &symbol) in &self.contents {
            written.entry(symbol).or_default().push(place);
            if let Place::Register(reg) = place
                && !self.claim.free.contains(reg)
                && self.expect(single(reg), single(reg)).is_err()
            {
                return Err("a reserved register is overwritten".into());
            }
        }
        Ok(End { dwords: self.dwords, contents: self.contents, written })
    }

    /// The value of a dword or a constant of the code before.
    fn meaning(&self, part: Operand) -> Option<Value> {
        match part {
            Operand::Virtual(register) => self.dwords.get(&register.first).cloned(),
            Operand::Physical { reg, .. } => self.fixed.get(&reg).cloned().unwrap_or_else(|| {
                let is_reserved = !self.claim.free.contains(reg);
                is_reserved.then(|| smallvec![Symbol::Initial(Place::Register(reg))])
            }),
            _ => Some(smallvec![Symbol::of_constant(part)?]),
        }
    }

    fn define(&mut self, part: Operand, value: Option<Value>) {
        match (part, value) {
            (Operand::Virtual(register), Some(it)) => _ = self.dwords.insert(register.first, it),
            (Operand::Virtual(register), None) => _ = self.dwords.remove(&register.first),
            (Operand::Physical { reg, .. }, value) => _ = self.fixed.insert(reg, value),
            _ => {}
        }
    }

    fn mean_move(&mut self, inst: &Inst) {
        let sources = parts(inst.srcs[0], inst.defs[0].dword_count());
        let values: SmallVec<[_; 4]> = sources.map(|part| self.meaning(part)).collect();
        registers(inst.defs[0]).zip(values).for_each(|(part, value)| self.define(part, value));
    }

    fn at(&self, place: Place) -> Symbol {
        self.contents.get(&place).copied().unwrap_or(Symbol::Initial(place))
    }

    /// What a dword or a constant of the code after holds.
    fn content(&self, part: Operand) -> Option<Symbol> {
        match part {
            Operand::Physical { reg, .. } => Some(self.at(Place::Register(reg))),
            _ => Symbol::of_constant(part),
        }
    }

    fn write(&mut self, part: Operand, symbol: Option<Symbol>) -> Fault {
        let (Operand::Physical { reg, .. }, Some(symbol)) = (part, symbol) else {
            return Err("an operand has no register");
        };
        if self.claim.after.frame.lane_registers.contains(reg) {
            return Err("a VGPR that holds SGPRs is overwritten");
        }
        self.contents.insert(Place::Register(reg), symbol);
        Ok(())
    }

    fn expect(&self, meant: Operand, done: Operand) -> Fault {
        let holds = |value: Value| self.content(done).is_some_and(|it| value.contains(&it));
        self.meaning(meant).is_none_or(holds).then_some(()).ok_or("a value is overwritten")
    }

    fn new_symbol(&mut self) -> Symbol {
        self.made += 1;
        Symbol::Made(self.made)
    }

    /// Runs a move, or spill code.
    fn transfer(&mut self, inst: &Inst) -> Fault {
        let ([to, _], [a, b, data, _]) = (inst.defs, inst.srcs);
        let lane = |register, index| match (register, Symbol::of_constant(index)) {
            (Operand::Physical { reg, .. }, Some(Symbol::Constant(index)))
                if self.claim.after.frame.lane_registers.contains(reg)
                    && index < self.claim.cx.target.wave_size() =>
            {
                Ok(Place::Lane(reg, index))
            }
            _ => Err("an SGPR is in a lane that is not set aside"),
        };
        let (place, symbol) = match inst.opcode() {
            Some(Opcode::v_writelane_b32) => (lane(to, b)?, self.content(a)),
            Some(Opcode::v_readlane_b32) => return self.write(to, Some(self.at(lane(a, b)?))),
            _ if (to.is_vector() || data.is_vector())
                && !self.vector_stretches.iter().rev().any(|&it| it == self.exec_writes[1]) =>
            {
                return Err("a VGPR moves while other lanes are active");
            }
            _ if is_move(inst) => {
                let sources = parts(a, to.dword_count());
                let symbols: SmallVec<[_; 2]> = sources.map(|part| self.content(part)).collect();
                return registers(to).zip(symbols).try_for_each(|(to, it)| self.write(to, it));
            }
            Some(Opcode::v_add_nc_u32) => {
                return self.write(to, Some(Symbol::InFrame(self.offset_in_frame(&[a, b])?)));
            }
            _ if to == Operand::None => (self.slot(inst)?, self.content(data)),
            _ => return self.write(to, Some(self.at(self.slot(inst)?))),
        };
        self.contents.insert(place, symbol.ok_or("nothing is stored")?);
        Ok(())
    }

    /// What the sum of `addends` is beyond the frame's base.
    fn offset_in_frame(&self, addends: &[Operand]) -> Fault<u32> {
        let base = self.claim.after.frame.base;
        let (mut offset, mut bases) = (0, 0);
        for &addend in addends.iter().filter(|&&it| it != Operand::None) {
            match self.content(addend) {
                _ if Some(addend) == base.map(single) => bases += 1,
                Some(Symbol::Constant(bytes)) => offset += bytes,
                Some(Symbol::InFrame(bytes)) => (offset, bases) = (offset + bytes, bases + 1),
                _ => return Err("a slot's address is overwritten"),
            }
        }
        (bases == usize::from(base.is_some())).then_some(offset).ok_or("a slot is not in the frame")
    }

    fn slot(&self, Inst { srcs, mods, .. }: &Inst) -> Fault<Place> {
        let scalar = srcs[if self.claim.cx.plan.scratch.descriptor.is_some() { 3 } else { 1 }];
        let offset = self.offset_in_frame(&[srcs[0], scalar])? + mods.offset as u32;
        let room = self.claim.before.frame.size..self.claim.after.frame.size;
        let is_slot = room.contains(&offset) && offset.is_multiple_of(DWORD_BYTES);
        is_slot.then_some(Place::Slot(offset)).ok_or("a slot is outside the room for spills")
    }

    /// Runs an instruction that is in both.
    fn pair(&mut self, meant: &Inst, done: &Inst) -> Fault {
        let shape = |it: &Inst| (it.op, it.mods, it.defs.map(Operand::dword_count));
        if shape(meant) != shape(done) || self.exec_writes[0] != self.exec_writes[1] {
            return Err("the instructions differ");
        }
        let tied = done.tied_source();
        for (index, (&meant, &done)) in meant.srcs.iter().zip(&done.srcs).enumerate() {
            let len = match meant.dword_count() {
                0 if meant == done => 0,
                // A tied constant is first moved to the result's registers.
                0 if Some(index) == tied => done.dword_count().max(1),
                0 => return Err("a constant differs"),
                len => len,
            };
            (parts(meant, len).zip(parts(done, len)))
                .try_for_each(|(meant, done)| self.expect(meant, done))?;
        }
        self.check_overlaps(meant, done)?;
        let mut unnamed_results = RegSet::default();
        if let Op::Start(index) | Op::Call(index) | Op::Return(index) | Op::Assembly(index) =
            done.op
        {
            let boundary = &self.claim.before.boundaries[index as usize];
            boundary.reads.iter().try_for_each(|reg| self.expect(single(reg), single(reg)))?;
            if let Op::Call(_) = done.op {
                self.lose(RegSet::ALL - self.claim.preserved - boundary.untouched)?;
            }
            unnamed_results = boundary.writes;
        }
        let unnamed = unnamed_results.iter().map(|reg| (single(reg), single(reg)));
        let named = meant.defs.into_iter().flat_map(registers);
        for (meant, done) in named.zip(done.defs.into_iter().flat_map(registers)).chain(unnamed) {
            let symbol = self.new_symbol();
            self.define(meant, Some(smallvec![symbol]));
            self.write(done, Some(symbol))?;
        }
        Ok(())
    }

    fn check_overlaps(&self, meant: &Inst, done: &Inst) -> Fault {
        let tied = done.tied_source();
        let first = |operand| registers(operand).next();
        if tied.is_some_and(|it| {
            done.defs[0].file().is_some() && first(done.srcs[it]) != first(done.defs[0])
        }) {
            return Err("a tied source is not in the result's registers");
        }
        let is_written = |part| done.defs.into_iter().flat_map(registers).any(|it| it == part);
        let overlaps = |index: usize| {
            let mut both = registers(meant.srcs[index]).zip(registers(done.srcs[index]));
            Some(index) != tied && both.any(|it| is_written(it.1) && self.meaning(it.0).is_some())
        };
        match clobbers_early(&self.claim.cx.target, done) && (0..done.srcs.len()).any(overlaps) {
            true => Err("a result overlaps a source"),
            false => Ok(()),
        }
    }

    fn lose(&mut self, lost: RegSet) -> Fault {
        if (lost & self.claim.after.frame.lane_registers) != RegSet::default() {
            return Err("a call overwrites a VGPR that holds SGPRs");
        }
        let symbol = self.new_symbol();
        self.contents
            .extend((lost & self.claim.free).iter().map(|it| (Place::Register(it), symbol)));
        self.fixed.retain(|&reg, _| !(lost.contains(reg) && self.claim.free.contains(reg)));
        Ok(())
    }
}

impl End {
    /// What the next block knows of `dword`, or `None` if it has no value.
    pub fn holders(&self, dword: Dword, is_scalar: bool) -> Option<Value> {
        let mut held = Value::new();
        for &symbol in self.dwords.get(&dword)? {
            let untouched = match symbol {
                Symbol::Initial(place) if !self.contents.contains_key(&place) => Some(place),
                _ => None,
            };
            let places = self.written.get(&symbol).into_iter().flatten().copied().chain(untouched);
            held.extend(places.filter(|it| it.is_scalar() == is_scalar).map(Symbol::Initial));
            held.extend(matches!(symbol, Symbol::Constant(_)).then_some(symbol));
        }
        Some(held)
    }
}
