//! Proves that spilling and allocation have kept what a function does. It knows nothing of the
//! live ranges, groups and homes that they chose: it reads only the code before and after them.
//!
//! Each block of both is run on symbols ([`block`]). Moves, and spill code, only pass symbols on.
//! The other instructions must be the same in both, and must read the same symbols. At a block's
//! end, the *facts* of a live dword are the registers, lanes and slots that hold its value. A block
//! starts from the facts that all its predecessors give: the wave's for an SGPR, and the thread's
//! for a VGPR. Facts only shrink, so the walk ends.

mod block;
mod symbol;
#[cfg(test)]
mod tests;

use crate::allocate::Registers;
use crate::context::Context;
use crate::mir::liveness::Liveness;
use crate::mir::{Block, Dword, Function, Operand, RegFile, RegSet};
use block::Run;
use rustc_hash::FxHashMap;
use symbol::Value;
use wavec_ir::{Error, IdMap};
use wavec_target::Reg;

/// A dword that is not listed has no value on any path that has been followed.
type Facts = FxHashMap<Dword, Value>;

/// The function before and after.
struct Claim<'a> {
    cx: &'a Context<'a>,
    before: &'a Function,
    after: &'a Function,
    /// What a call leaves alone.
    preserved: RegSet,
    /// The registers that may hold any value, and so hold none of their own between blocks.
    free: RegSet,
}

/// `before` has virtual registers, and `after` is what became of it, still without its prologue.
pub fn run(before: &Function, after: &Function, cx: &Context) -> Result<(), Error> {
    let registers = Registers::new(cx, after);
    let spill_agprs = Reg::agpr(Registers::first_spill_agpr(after) as u16);
    let free = registers.allocatable
        | RegSet::run(Reg::VCC, 2)
        | RegSet::run(spill_agprs, after.frame.agpr_spills);
    let claim = Claim { cx, before, after, preserved: registers.preserved, free };
    let fault = |block: Block, cause| {
        Error::at(before.line, format!("wrong allocation in b{}: {cause}", block.0))
    };
    let liveness = Liveness::compute(before);
    let mut facts: IdMap<Block, _> = IdMap::filled(before.blocks.len(), Facts::default());
    let mut is_pending: IdMap<Block, _> = IdMap::filled(before.blocks.len(), true);
    while is_pending.contains(&true) {
        for block in before.blocks.ids() {
            if !std::mem::take(&mut is_pending[block]) {
                continue;
            }
            let mut run = Run::new(&claim, facts[block].clone());
            run.block(block).map_err(|cause| fault(block, cause))?;
            let end = run.finish().map_err(|cause| fault(block, cause))?;
            for dword in liveness.live_out(block).iter() {
                let file = before.dwords[dword].file;
                let Some(held) = end.holders(dword, file == RegFile::Scalar) else { continue };
                let successors = before.blocks[block].successors(file);
                for to in successors.filter(|&to| liveness.live_in(to).contains(dword)) {
                    is_pending[to] |= narrow(&mut facts[to], dword, &held);
                }
            }
        }
    }
    Ok(())
}

/// Says whether the facts changed.
fn narrow(facts: &mut Facts, dword: Dword, held: &Value) -> bool {
    let Some(known) = facts.get_mut(&dword) else {
        facts.insert(dword, held.clone());
        return true;
    };
    let count = known.len();
    known.retain(|symbol| held.contains(symbol));
    known.len() < count
}

/// Each dword of a register, or a constant.
fn parts(operand: Operand, len: u8) -> impl Iterator<Item = Operand> {
    (0..len).map(move |offset| match operand.dword_count() {
        0 => crate::allocate::constraints::dword_of_constant(operand, len, offset),
        _ => operand.slice(offset, 1),
    })
}
