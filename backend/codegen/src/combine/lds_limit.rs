//! Lifts the limit on LDS addresses, where M0 holds one.
//!
//! A function that leaves M0 alone sets it once, on entry. Any other sets it before the first LDS
//! access of each block, and before the first after each change.

use crate::mir::{Block, Function, Inst, Op, Operand};
use wavec_target::{Opcode, Reg, Unit};

pub(super) const M0: Operand = Operand::Physical { reg: Reg::M0, len: 1 };

fn is_limited(inst: &Inst) -> bool {
    inst.opcode().map(Opcode::info).is_some_and(|info| {
        let may_reach_lds = info.unit == Unit::Lds || info.unit == Unit::Flat && !inst.is_global;
        may_reach_lds && (info.load() || info.store()) && !info.reads_m0()
    })
}

pub(super) fn changes_m0(inst: &Inst) -> bool {
    matches!(inst.op, Op::Call(_) | Op::Assembly(_))
        || inst.defs.contains(&M0)
        || inst.opcode().is_some_and(|opcode| opcode.info().writes_m0())
}

pub(super) fn lift(function: &mut Function) {
    let insts = || function.blocks.iter().flat_map(|block| &block.insts);
    if !insts().any(is_limited) {
        return;
    }
    let lift = Inst::machine(Opcode::s_mov_b32, &[M0], &[Operand::integer(u32::MAX)]);
    if !insts().any(changes_m0) {
        return function.blocks[Block::from(0)].insts.insert(1, lift);
    }
    for block in function.blocks.iter_mut() {
        let mut is_lifted = false;
        for inst in std::mem::take(&mut block.insts) {
            if is_limited(&inst) && !std::mem::replace(&mut is_lifted, true) {
                block.insts.push(lift);
            }
            is_lifted &= !changes_m0(&inst);
            block.insts.push(inst);
        }
    }
}
