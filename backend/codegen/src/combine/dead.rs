//! Removes instructions whose results nothing reads, such as those that a pattern absorbed.
//!
//! One backward walk suffices: a read comes after its definition in the order of the blocks, but
//! for the read of a loop's carrier, which is taken as live.

use crate::mir::{Dword, Function, Inst, Memory, Op, Operand};
use wavec_ir::IdMap;

pub(super) fn remove(function: &mut Function) {
    let mut read = IdMap::<Dword, bool>::filled(function.dwords.len(), false);
    let mut headers = IdMap::filled(function.blocks.len(), false);
    for block in function.blocks.ids() {
        let back = function.blocks[block].thread_successors.0.into_iter().filter(|&to| to <= block);
        back.for_each(|header| headers[header] = true);
    }
    for (block, _) in function.blocks.iter().zip(headers.iter()).filter(|pair| *pair.1) {
        for inst in block.insts.iter().take_while(|inst| inst.op == Op::Copy) {
            inst.virtual_srcs().flat_map(|src| src.dwords()).for_each(|dword| read[dword] = true);
        }
    }
    for block in function.blocks.iter_mut().rev() {
        let mut scc_is_read = block.exit.reads_scc();
        let mut kept = block.insts.len();
        for index in (0..block.insts.len()).rev() {
            let inst = &block.insts[index];
            let info = inst.opcode().map(|opcode| opcode.info());
            let writes_scc = info.is_some_and(|info| info.writes_scc());
            let is_read = |def: &Operand| match def {
                Operand::Virtual(register) => register.dwords().any(|dword| read[dword]),
                def => *def != Operand::None,
            };
            if !(inst.defs.iter().any(is_read) || writes_scc && scc_is_read || has_effect(inst)) {
                continue;
            }
            scc_is_read = scc_is_read && !writes_scc || info.is_some_and(|info| info.reads_scc());
            inst.virtual_srcs().flat_map(|src| src.dwords()).for_each(|dword| read[dword] = true);
            kept -= 1;
            if kept != index {
                block.insts[kept] = block.insts[index];
            }
        }
        block.insts.drain(..kept);
    }
}

fn has_effect(inst: &Inst) -> bool {
    match inst.op {
        Op::Machine(opcode) => {
            let info = opcode.info();
            info.store()
                || info.atomic()
                || info.side_effect()
                || info.writes_exec()
                || info.branch()
                || inst.memory == Memory::Ordered
        }
        Op::Copy | Op::Address(_) | Op::TableEntry(_) | Op::Absolute(_) => false,
        Op::Start(_) | Op::Call(_) | Op::Return(_) | Op::Assembly(_) | Op::Wait(_) => true,
    }
}
