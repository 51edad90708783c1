//! Walks a block and keeps the dwords of one file that are in registers within the budget.
//!
//! When room is needed, the dword that frees its register for longest at the least cost leaves. It
//! comes back under a new name before its next use, and stays while there is room.

use super::homes::Homes;
use super::values::{Class, Values};
use crate::allocate::constraints;
use crate::mir::liveness::{LiveSet, Liveness};
use crate::mir::{Block, Dword, Function, Inst, Op, Operand, RegFile, RegSet, Virtual};
use smallvec::SmallVec;
use wavec_ir::IdMap;
use wavec_target::Target;

/// How many dwords may be in registers.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    pub anywhere: u32,
    pub across_calls: u32,
    /// Whether twins are trusted to share a register.
    pub has_free_twins: bool,
    /// The physical registers that count against it while they are live.
    pub registers: RegSet,
}

/// Whether the set of spilled dwords may still grow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Choose,
    Rewrite,
}

/// In place of a next use: only later blocks read the dword.
const LATER: u32 = u32::MAX - 1;
/// In place of a next use: nothing reads it.
const NEVER: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct State {
    /// The dword that holds the value now, if it is in a register.
    name: Dword,
    next_use: u32,
    /// Its place in `Walk::resident`.
    index: u32,
    is_stored: bool,
    is_twin: bool,
}

pub struct Walk<'a> {
    target: &'a Target,
    liveness: &'a Liveness,
    file: RegFile,
    budget: Budget,
    pub values: Values,
    pub homes: Homes,
    phase: Phase,
    states: IdMap<Dword, State>,
    resident: Vec<Dword>,
    /// What left the last block that was walked. Until the next starts, those of them that are
    /// kept are resident, and all have a later use.
    left: LiveSet<'a>,
    /// What evicting each resident dword would gain.
    gains: Vec<(f32, Dword)>,
    /// For each dword of each operand, its next use after that instruction; the first is on top.
    next_uses: Vec<u32>,
    /// The live physical registers at each instruction's end; the first is on top.
    fixed: Vec<u32>,
    position: u32,
    block_len: u32,
    frequency: f32,
    code: Vec<Inst>,
}

impl<'a> Walk<'a> {
    pub fn new(
        target: &'a Target,
        liveness: &'a Liveness,
        file: RegFile,
        budget: Budget,
        values: Values,
        homes: Homes,
    ) -> Self {
        let absent = State {
            name: Dword::NONE,
            next_use: NEVER,
            index: 0,
            is_stored: false,
            is_twin: false,
        };
        Self {
            target,
            liveness,
            file,
            budget,
            states: IdMap::filled(values.len(), absent),
            values,
            homes,
            phase: Phase::Choose,
            resident: Vec::new(),
            left: liveness.nothing(),
            gains: Vec::new(),
            next_uses: Vec::new(),
            fixed: Vec::new(),
            position: 0,
            block_len: 0,
            frequency: 1.0,
            code: Vec::new(),
        }
    }

    /// Walks `block`. Only [`Phase::Rewrite`] changes the function.
    pub fn block(&mut self, function: &mut Function, block: Block, phase: Phase) {
        let dwords = function.dwords.len();
        let mut insts = std::mem::take(&mut function.blocks[block].insts);
        (self.phase, self.position, self.block_len) = (phase, 0, insts.len() as u32);
        self.frequency = Values::frequency(&function.blocks[block]);
        self.left.changes(self.liveness.live_in(block), |dword, enters| {
            self.set_resident(function, dword, enters)
        });
        self.look_ahead(function, block, &insts);
        for &dword in self.liveness.twins(block) {
            self.states[dword].is_twin = self.budget.has_free_twins;
        }
        self.make_room(function, self.budget.anywhere, None);
        let mut fixed_before = 0;
        for inst in &insts {
            let fixed_after = self.fixed.pop().unwrap_or_default();
            self.instruction(function, inst, fixed_before, fixed_after);
            fixed_before = fixed_after;
            self.position += 1;
        }
        for &dword in self.liveness.twins(block) {
            (self.states[dword].next_use, self.states[dword].is_twin) = (LATER, false);
            self.set_resident(function, dword, true);
        }
        self.left = self.liveness.live_out(block);
        match phase {
            Phase::Choose => function.dwords.truncate(dwords),
            Phase::Rewrite => std::mem::swap(&mut insts, &mut self.code),
        }
        self.code.clear();
        function.blocks[block].insts = insts;
    }

    /// Only a dword that is kept can be in a register at a block's edge.
    fn set_resident(&mut self, function: &Function, dword: Dword, is_live: bool) {
        if function.dwords[dword].file != self.file || self.values[dword].class != Class::Kept {
            return;
        }
        if is_live { self.enter(dword, dword) } else { self.leave(dword) }
    }

    /// The dwords of these operands that this walk looks after.
    #[inline(always)]
    fn tracked(&self, operands: &[Operand]) -> SmallVec<[Dword; 8]> {
        let mut dwords = SmallVec::new();
        for operand in operands {
            if let Operand::Virtual(register) = operand
                && register.file == self.file
            {
                register
                    .dwords()
                    .filter(|&it| self.liveness.is_defined(it))
                    .for_each(|it| dwords.push(it));
            }
        }
        dwords
    }

    fn look_ahead(&mut self, function: &Function, block: Block, insts: &[Inst]) {
        self.left.changes(self.liveness.live_out(block), |dword, leaves| {
            self.states[dword].next_use = if leaves { LATER } else { NEVER };
        });
        let mut fixed = RegSet::default();
        let mut fixed_count = 0;
        for (position, inst) in insts.iter().enumerate().rev() {
            for &dword in self.tracked(&inst.defs).iter().rev() {
                self.next_uses.push(std::mem::replace(&mut self.states[dword].next_use, NEVER));
            }
            let sources = self.tracked(&inst.srcs);
            for &dword in sources.iter().rev() {
                self.next_uses.push(self.states[dword].next_use);
            }
            for &dword in &sources {
                self.states[dword].next_use = position as u32;
            }
            self.fixed.push(fixed_count);
            if function.step_back(inst, &mut fixed) {
                fixed_count = (fixed & self.budget.registers).count();
            }
        }
    }

    fn instruction(&mut self, function: &mut Function, inst: &Inst, before: u32, after: u32) {
        let mut rewritten = *inst;
        let (sources, defined) = (&self.tracked(&inst.srcs)[..], &self.tracked(&inst.defs)[..]);
        self.gather_sources(function, &mut rewritten, self.budget.anywhere.saturating_sub(before));
        for &dword in sources {
            self.states[dword].next_use = self.next_uses.pop().unwrap_or(NEVER);
        }
        let results = defined.len() as u32;
        let rest = self.next_uses.len() - results as usize;
        let is_twin = |&it: &Dword| self.states[it].is_twin && self.values[it].class == Class::Kept;
        if results > 0
            && defined.iter().all(is_twin)
            && self.next_uses[rest..].iter().all(|&next_use| next_use == LATER)
        {
            self.next_uses.truncate(rest);
            sources.iter().for_each(|&dword| self.retire_if_dead(dword));
            return self.code.push(rewritten);
        }
        let room = self.budget.anywhere.saturating_sub(results + after);
        if constraints::clobbers_early(self.target, inst) {
            let tied = inst.tied_source().map_or(&[][..], |index| &inst.srcs[index..=index]);
            self.tracked(tied).iter().for_each(|&dword| self.retire_if_dead(dword));
            self.make_room(function, room, Some(inst));
        }
        sources.iter().for_each(|&dword| self.retire_if_dead(dword));
        let room = match function.taken_by_assembly(inst) {
            Some(taken) => {
                self.budget.anywhere.saturating_sub((taken & self.budget.registers).count())
            }
            None if matches!(inst.op, Op::Call(_)) => self.budget.across_calls,
            None => room,
        };
        self.make_room(function, room, None);
        self.define_results(function, rewritten, defined);
    }

    /// Brings the sources into registers, and renames them.
    fn gather_sources(&mut self, function: &mut Function, inst: &mut Inst, room: u32) {
        let original = *inst;
        let file = self.file;
        let sources = || original.virtual_srcs().filter(move |src| src.file == file);
        if sources().all(|src| src.dwords().all(|dword| self.states[dword].name == dword)) {
            return;
        }
        let is_extra = |dword: &Dword| {
            self.states[*dword].name == Dword::NONE || self.values[*dword].class == Class::Kept
        };
        let scattered = sources().filter(|&src| self.in_place(function, src).is_none());
        let extra = scattered.flat_map(Virtual::dwords).filter(is_extra).count() as u32;
        self.make_room(function, room.saturating_sub(extra), Some(&original));
        for (index, operand) in original.srcs.iter().enumerate() {
            let Some(src) = operand.as_virtual().filter(|src| src.file == file) else { continue };
            // Two names for one source would take two places on the constant bus.
            inst.srcs[index] = match original.srcs[..index].iter().position(|it| it == operand) {
                Some(earlier) => inst.srcs[earlier],
                None => self
                    .in_place(function, src)
                    .unwrap_or_else(|| self.assemble(function, src))
                    .into(),
            };
        }
    }

    /// The register that holds all of `src` now, if there is one.
    fn in_place(&self, function: &Function, src: Virtual) -> Option<Virtual> {
        let name = |dword| match self.liveness.is_defined(dword) {
            true => self.states[dword].name,
            false => dword,
        };
        let first = name(src.first);
        if first == Dword::NONE || (0..).zip(src.dwords()).any(|(n, d)| name(d).0 != first.0 + n) {
            return None;
        }
        let place = function.dwords[first];
        let alignment = constraints::alignment(self.target, src.file, src.len);
        let fits = place.offset + src.len <= place.len && place.offset.is_multiple_of(alignment);
        (fits || first == src.first).then_some(Virtual { first, ..src })
    }

    /// Builds `src` in a new register, from its dwords' homes and the registers that hold the rest.
    fn assemble(&mut self, function: &mut Function, src: Virtual) -> Virtual {
        let whole = function.new_virtual(src.file, src.len);
        for (offset, dword) in (0..).zip(src.dwords()) {
            let to = whole.slice(offset, 1);
            let name = self.states[dword].name;
            if name != Dword::NONE {
                self.code.push(Inst::copy(to.into(), self.single(name).into()));
                if self.values[dword].class != Class::Kept {
                    self.states[dword].name = to.first;
                }
            } else if self.liveness.is_defined(dword) {
                match self.values[dword].constant {
                    Some(constant) => self.code.push(Inst::copy(to.into(), constant)),
                    None => self.homes.reload(function, &mut self.code, dword, to),
                }
                self.enter(dword, to.first);
                self.states[dword].is_stored = true;
            }
        }
        whole
    }

    fn define_results(&mut self, function: &mut Function, mut inst: Inst, results: &[Dword]) {
        let is_spilled = |dword| self.values[dword].class == Class::Spilled;
        let mut is_needed = true;
        for operand in &mut inst.defs {
            let Some(def) = operand.as_virtual().filter(|def| def.file == self.file) else {
                continue;
            };
            // Each definition of a spilled carrier is free to take a register of its own.
            if def.dwords().all(is_spilled) {
                *operand = function.new_virtual(def.file, def.len).into();
            }
            let is_remade = |dword| is_spilled(dword) && self.values[dword].constant.is_some();
            is_needed &= !def.dwords().all(is_remade);
        }
        if is_needed {
            self.code.push(inst);
        }
        for (&dword, &name) in results.iter().zip(&self.tracked(&inst.defs)) {
            self.states[dword].next_use = self.next_uses.pop().unwrap_or(NEVER);
            if !is_needed {
                continue;
            }
            self.enter(dword, name);
            self.states[dword].is_stored = false;
            if self.values[dword].class == Class::Spilled && self.states[dword].next_use != NEVER {
                self.store(function, dword);
            }
            self.retire_if_dead(dword);
        }
    }

    /// Evicts until at most `room` dwords are resident, sparing the sources of `reader`.
    #[inline]
    fn make_room(&mut self, function: &mut Function, room: u32, reader: Option<&Inst>) {
        if let excess @ 1.. = self.resident.len().saturating_sub(room as usize) {
            self.evict(function, excess, reader)
        }
    }

    fn evict(&mut self, function: &mut Function, excess: usize, reader: Option<&Inst>) {
        let is_read = |dword: Dword| {
            let mut sources = reader.into_iter().flat_map(Inst::virtual_srcs);
            sources.any(|src| dword.0.wrapping_sub(src.first.0) < u32::from(src.len))
        };
        let mut gains = std::mem::take(&mut self.gains);
        let (mut least, best_first) =
            (-1.0, |a: &(f32, Dword), b: &(f32, Dword)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        for &dword in &self.resident {
            let gain = self.gain(dword);
            if gain > least && !is_read(dword) {
                gains.push((gain, dword));
                least = if excess == 1 { gain } else { least };
            }
        }
        if excess < gains.len() {
            gains.select_nth_unstable_by(excess, best_first);
            gains.truncate(excess);
        }
        gains.sort_unstable_by(best_first);
        for (_, victim) in gains.drain(..) {
            if self.values[victim].class == Class::Kept {
                self.values[victim].class = Class::Spilled;
            } else {
                self.store(function, victim);
            }
            self.leave(victim);
        }
        self.gains = gains;
    }

    /// The instructions for which evicting `dword` frees a register, over what that costs.
    #[inline]
    fn gain(&self, dword: Dword) -> f32 {
        let (state, value) = (&self.states[dword], &self.values[dword]);
        let accesses = match value.class {
            Class::Kept if self.phase == Phase::Rewrite => return -1.0,
            Class::Kept => value.accesses / self.frequency,
            _ if state.is_stored => 1.0,
            _ => 2.0,
        };
        let distance = match state.next_use {
            LATER | NEVER => self.block_len - self.position + value.crowded_span,
            next_use => next_use - self.position,
        };
        let cost = if value.constant.is_some() { self.homes.constant_cost() } else { 1.0 };
        distance as f32 / (accesses * cost)
    }

    fn store(&mut self, function: &mut Function, dword: Dword) {
        let state = &mut self.states[dword];
        if !std::mem::replace(&mut state.is_stored, true) && self.values[dword].constant.is_none() {
            let from = self.single(self.states[dword].name);
            self.homes.store(function, &mut self.code, dword, from);
        }
    }

    fn retire_if_dead(&mut self, dword: Dword) {
        let class = self.values[dword].class;
        let State { name, next_use, .. } = self.states[dword];
        if name != Dword::NONE && (next_use == NEVER || next_use == LATER && class != Class::Kept) {
            self.leave(dword);
            if class == Class::Local {
                self.homes.release(dword);
            }
        }
    }

    fn enter(&mut self, dword: Dword, name: Dword) {
        let state = &mut self.states[dword];
        if std::mem::replace(&mut state.name, name) == Dword::NONE {
            state.index = self.resident.len() as u32;
            self.resident.push(dword);
        }
    }

    fn leave(&mut self, dword: Dword) {
        let index = self.states[dword].index;
        self.states[dword].name = Dword::NONE;
        self.resident.swap_remove(index as usize);
        if let Some(&moved) = self.resident.get(index as usize) {
            self.states[moved].index = index;
        }
    }

    fn single(&self, dword: Dword) -> Virtual {
        Virtual::new(dword, 1, self.file)
    }
}
