//! Proves an allocation right, without the live ranges that made it.
//!
//! The claim is that every live dword's value is in its register. Each block assumes that at its
//! start, runs its instructions on symbols, and must show it at every read and at its end. The
//! allocator's belief that certain dwords are always equal is assumed and shown in the same way.

use super::constraints::clobbers_early;
use super::registers::Registers;
use crate::mir::liveness::Liveness;
use crate::mir::{Block, Dword, Function, Inst, Op, Operand, RegSet};
use wavec_ir::{Error, IdMap};
use wavec_target::{Reg, Target};

/// An allocation, as far as the proof needs it.
pub struct Claim<'a> {
    pub places: &'a IdMap<Dword, Reg>,
    /// Dwords with the same entry here are equal wherever both are live.
    pub origins: &'a IdMap<Dword, Dword>,
}

type Symbol = u32;
/// Stands for no value, which every register holds.
const UNDEFINED: Symbol = Symbol::MAX;

pub fn run(
    function: &Function,
    target: &Target,
    registers: &Registers,
    liveness: &Liveness,
    claim: Claim,
) -> Result<(), Error> {
    let mut proof = Proof {
        function,
        target,
        registers,
        claim,
        values: IdMap::filled(function.dwords.len(), UNDEFINED),
        by_origin: IdMap::filled(function.dwords.len(), UNDEFINED),
        fixed_values: [UNDEFINED; RegSet::CAPACITY],
        contents: [0; RegSet::CAPACITY],
        equal_to: Vec::new(),
    };
    for block in function.blocks.ids() {
        let fault = |place: &dyn std::fmt::Display, cause| {
            Error::at(function.line, format!("wrong allocation: {cause}, in b{}: {place}", block.0))
        };
        proof.assume(liveness.live_in(block));
        for inst in &function.blocks[block].insts {
            proof.step(inst).map_err(|cause| fault(inst, cause))?;
        }
        proof.conclude(liveness, block).map_err(|cause| fault(&"its end", cause))?;
    }
    Ok(())
}

struct Proof<'a> {
    function: &'a Function,
    target: &'a Target,
    registers: &'a Registers,
    claim: Claim<'a>,
    values: IdMap<Dword, Symbol>,
    /// Undefined, except while a block's edge is looked at.
    by_origin: IdMap<Dword, Symbol>,
    /// What the block last gave to a physical operand, and what each register really holds.
    fixed_values: [Symbol; RegSet::CAPACITY],
    contents: [Symbol; RegSet::CAPACITY],
    /// A union-find forest over the block's symbols. The first ones are the registers' at its start.
    equal_to: Vec<Symbol>,
}

impl Proof<'_> {
    fn assume(&mut self, live: &[Dword]) {
        self.equal_to.clear();
        self.equal_to.extend(0..RegSet::CAPACITY as Symbol);
        self.contents.copy_from_slice(&self.equal_to);
        self.fixed_values.fill(UNDEFINED);
        for &dword in live {
            let symbol = Symbol::from(self.claim.places[dword].0);
            self.values[dword] = symbol;
            let earlier = std::mem::replace(&mut self.by_origin[self.claim.origins[dword]], symbol);
            if earlier != UNDEFINED {
                let root = self.root(earlier);
                self.equal_to[root as usize] = self.root(symbol);
            }
        }
        live.iter().for_each(|&dword| self.by_origin[self.claim.origins[dword]] = UNDEFINED);
    }

    fn conclude(&mut self, liveness: &Liveness, block: Block) -> Result<(), &'static str> {
        let live = liveness.live_out(block);
        for &dword in live {
            let value = self.values[dword];
            self.expect(self.claim.places[dword], value)?;
            let earlier = std::mem::replace(&mut self.by_origin[self.claim.origins[dword]], value);
            if !self.agree(earlier, value) {
                return Err("values that are taken for equal differ");
            }
        }
        live.iter().for_each(|&dword| self.by_origin[self.claim.origins[dword]] = UNDEFINED);
        Ok(())
    }

    fn step(&mut self, inst: &Inst) -> Result<(), &'static str> {
        let boundary = match inst.op {
            Op::Start(index) | Op::Call(index) | Op::Return(index) | Op::Assembly(index) => {
                self.function.boundaries[index as usize].clone()
            }
            _ => Default::default(),
        };
        let physical = |reg| Operand::physical(reg, 1);
        let check_sources = |proof: &Self| {
            let sources = inst.srcs.into_iter().chain(boundary.reads.iter().map(physical));
            sources.flat_map(|src| proof.parts(src)).try_for_each(|(at, it)| proof.expect(at, it))
        };
        check_sources(self)?;
        if let Op::Call(_) = inst.op {
            let lost = RegSet::ALL - self.registers.preserved - boundary.untouched;
            for reg in lost.iter() {
                self.contents[usize::from(reg.0)] = self.new_symbol();
                self.fixed_values[usize::from(reg.0)] = UNDEFINED;
            }
        }
        let is_copy = inst.op == Op::Copy && inst.defs[0].file() == inst.srcs[0].file();
        let before: Vec<_> =
            self.parts(inst.srcs[0]).map(|(at, it)| (self.content(at), it)).collect();
        for def in inst.defs.into_iter().chain(boundary.writes.iter().map(physical)) {
            for offset in 0..def.dword_count() {
                let part = def.slice(offset, 1);
                let symbol = self.new_symbol();
                match inst.srcs[0] {
                    Operand::None if inst.op == Op::Copy => self.name(part, UNDEFINED),
                    _ if is_copy => self.write(part, before[usize::from(offset)])?,
                    _ => self.write(part, (symbol, symbol))?,
                }
            }
        }
        if clobbers_early(self.target, inst) {
            let read: Vec<Reg> = (0..inst.srcs.len())
                .filter(|&index| Some(index) != inst.tied_source())
                .flat_map(|index| self.parts(inst.srcs[index]))
                .filter(|it| it.1 != UNDEFINED)
                .map(|it| it.0)
                .collect();
            if inst.defs.iter().flat_map(|&def| self.parts(def)).any(|(reg, _)| read.contains(&reg))
            {
                return Err("a result overlaps a source");
            }
        }
        Ok(())
    }

    /// The register and the value of each dword of an operand.
    fn parts(&self, operand: Operand) -> impl Iterator<Item = (Reg, Symbol)> {
        (0..operand.dword_count()).filter_map(move |offset| match operand.slice(offset, 1) {
            Operand::Virtual(it) => Some((self.claim.places[it.first], self.values[it.first])),
            Operand::Physical { reg, .. } => Some((reg, self.fixed_values[usize::from(reg.0)])),
            _ => None,
        })
    }

    /// Puts `content` in the register of the single dword `to`, which is meant to have `value`.
    fn write(
        &mut self,
        to: Operand,
        (content, value): (Symbol, Symbol),
    ) -> Result<(), &'static str> {
        let Some((reg, _)) = self.parts(to).next() else { return Ok(()) };
        let is_vcc = reg == Reg::VCC || reg == Reg::VCC.offset(1);
        if to.as_virtual().is_some() && !is_vcc && !self.registers.allocatable.contains(reg) {
            return Err("a value in a reserved register");
        }
        self.contents[usize::from(reg.0)] = content;
        self.name(to, value);
        Ok(())
    }

    fn name(&mut self, to: Operand, value: Symbol) {
        match to {
            Operand::Virtual(register) => self.values[register.first] = value,
            Operand::Physical { reg, .. } => self.fixed_values[usize::from(reg.0)] = value,
            _ => {}
        }
    }

    fn expect(&self, reg: Reg, value: Symbol) -> Result<(), &'static str> {
        if self.agree(self.content(reg), value) { Ok(()) } else { Err("a value is overwritten") }
    }

    fn content(&self, reg: Reg) -> Symbol {
        self.contents[usize::from(reg.0)]
    }

    fn agree(&self, a: Symbol, b: Symbol) -> bool {
        a == UNDEFINED || b == UNDEFINED || self.root(a) == self.root(b)
    }

    fn root(&self, mut symbol: Symbol) -> Symbol {
        while self.equal_to[symbol as usize] != symbol {
            symbol = self.equal_to[symbol as usize];
        }
        symbol
    }

    fn new_symbol(&mut self) -> Symbol {
        let symbol = self.equal_to.len() as Symbol;
        self.equal_to.push(symbol);
        symbol
    }
}
