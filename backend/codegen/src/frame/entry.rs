//! The prologue of a function that the hardware starts: it points each way into private memory at
//! this wave's part of it.
//!
//! It runs before anything else, and writes no register that holds an argument.

use super::{DESCRIPTOR_DWORDS, Stack};
use crate::abi::ScratchOrigin;
use crate::context::Context;
use crate::mir::{Function, Inst, Memory, Op, Operand};
use wavec_ir::Error;
use wavec_target::Opcode::*;
use wavec_target::abi::FLAT_SCRATCH;
use wavec_target::{Feature, HwRegister, Modifiers, Opcode, Reg};

pub fn prologue(function: &mut Function, cx: &Context) -> Result<Vec<Inst>, Error> {
    super::finish_layout(function, cx)?;
    let frame = function.frame;
    let mut prologue = Prologue { cx, code: Vec::new() };
    let uses_stack = frame.size > 0 || frame.has_calls;
    if let Some(wave_offset) = cx.plan.scratch.wave_offset.filter(|_| uses_stack) {
        prologue.set_up_scratch(wave_offset).ok_or_else(|| {
            let cause = format!("the description cannot set up scratch on {}", cx.target.name());
            Error::at(cx.line(), cause)
        })?;
    }
    if frame.has_calls {
        let top = Stack::new(cx, None).distance(frame.size);
        prologue.set(cx.plan.convention.stack_pointer, s_mov_b32, &[top]);
    }
    Ok(prologue.code)
}

struct Prologue<'a> {
    cx: &'a Context<'a>,
    code: Vec<Inst>,
}

fn dword(reg: Reg) -> Operand {
    Operand::physical(reg, 1)
}

fn pair(first: Reg) -> Operand {
    Operand::physical(first, 2)
}

impl Prologue<'_> {
    fn set(&mut self, to: Reg, opcode: Opcode, srcs: &[Operand]) {
        self.code.push(Inst::machine(opcode, &[dword(to)], srcs));
    }

    fn load(&mut self, to: Reg, dwords: u8, pointer: Reg, offset: u32) {
        let opcode = if dwords == DESCRIPTOR_DWORDS { s_load_dwordx4 } else { s_load_dwordx2 };
        let load = Inst::machine(opcode, &[Operand::physical(to, dwords)], &[pair(pointer)]);
        let mods = Modifiers::offset(offset as i32);
        self.code.push(Inst { mods, memory: Memory::Invariant, ..load });
    }

    /// `sum = address + offset`, for the pair that starts at `sum`.
    fn add_offset(&mut self, sum: Reg, [low, high]: [Reg; 2], offset: Reg) {
        self.set(sum, s_add_u32, &[dword(low), dword(offset)]);
        self.set(sum.offset(1), s_addc_u32, &[dword(high), Operand::integer(0)]);
    }

    fn set_up_scratch(&mut self, wave_offset: Reg) -> Option<()> {
        let scratch = self.cx.plan.scratch;
        let base = scratch.descriptor.or(scratch.spare.map(|spare| spare.offset(2)));
        if let Some((origin, _)) = scratch.origin {
            self.fetch(origin, base?, scratch.spare?);
        }
        match scratch.flat_init {
            _ if !scratch.sets_flat => {}
            Some(init) if !self.cx.target.has(Feature::FlatScratchIsPointer) => {
                let shift = Operand::integer(FLAT_SCRATCH.offset_shift.into());
                self.set(Reg::FLAT_SCRATCH, s_mov_b32, &[dword(init.offset(1))]);
                self.set(init, s_add_i32, &[dword(init), dword(wave_offset)]);
                self.set(Reg::FLAT_SCRATCH.offset(1), s_lshr_b32, &[dword(init), shift]);
            }
            Some(init) => self.set_flat_pointer([init, init.offset(1)], wave_offset, init)?,
            None => {
                let (base, spare) = (base?, scratch.spare?);
                let mask = u32::MAX >> (u64::BITS - u32::from(FLAT_SCRATCH.address_bits));
                self.set(
                    spare.offset(1),
                    s_and_b32,
                    &[dword(base.offset(1)), Operand::integer(mask)],
                );
                self.set_flat_pointer([base, spare.offset(1)], wave_offset, spare)?;
            }
        }
        if let Some(descriptor) = scratch.descriptor {
            self.add_offset(descriptor, [descriptor, descriptor.offset(1)], wave_offset);
        }
        Some(())
    }

    /// Puts the descriptor in `to`, or only its first two words if buffers do not reach the stack.
    fn fetch(&mut self, origin: ScratchOrigin, to: Reg, spare: Reg) {
        let (target, is_whole) = (self.cx.target, self.cx.plan.scratch.descriptor.is_some());
        let words = target.scratch_descriptor().dwords;
        match origin {
            ScratchOrigin::Registers(from) => {
                self.code.push(Inst::machine(s_mov_b64, &[pair(to)], &[pair(from)]));
            }
            ScratchOrigin::Memory { pointer, offset } => self.load(to, 2, pointer, offset),
            ScratchOrigin::Symbols(symbols) => {
                self.code.extend((0..).zip(symbols).map(|(index, symbol)| {
                    Inst::new(Op::Absolute(symbol), &[dword(to.offset(index))], &[])
                }))
            }
            ScratchOrigin::Table { low, high, offset, wave_size } => {
                match high {
                    Some(high) => self.set(spare.offset(1), s_mov_b32, &[Operand::integer(high)]),
                    None => self.code.push(Inst::machine(s_getpc_b64, &[pair(spare)], &[])),
                }
                self.set(spare, s_mov_b32, &[dword(low)]);
                self.load(to, if is_whole { DESCRIPTOR_DWORDS } else { 2 }, spare, offset);
                let stated = wave_size.and_then(|it| target.with_wave_size(it)).unwrap_or(target);
                let extra = stated.scratch_descriptor().dwords[3] & !words[3];
                if is_whole && extra != 0 {
                    let last = to.offset(3);
                    self.set(last, s_andn2_b32, &[dword(last), Operand::integer(extra)]);
                }
                return;
            }
        }
        for index in (2..DESCRIPTOR_DWORDS).filter(|_| is_whole) {
            let word = Operand::integer(words[usize::from(index)]);
            self.set(to.offset(index.into()), s_mov_b32, &[word]);
        }
    }

    /// `FLAT_SCRATCH = address + offset`. It may write the pair `spare`.
    fn set_flat_pointer(&mut self, address: [Reg; 2], offset: Reg, spare: Reg) -> Option<()> {
        let target = self.cx.target;
        if target.has(Feature::FlatScratchRegister) {
            self.add_offset(Reg::FLAT_SCRATCH, address, offset);
            return Some(());
        }
        self.add_offset(spare, address, offset);
        for (index, half) in (0..).zip([HwRegister::FlatScrLo, HwRegister::FlatScrHi]) {
            self.code.push(Inst {
                mods: Modifiers::offset(target.hw_register(half)?.pack().into()),
                ..Inst::machine(s_setreg_b32, &[], &[dword(spare.offset(index))])
            });
        }
        Some(())
    }
}
