//! Drops the writes of M0 that change nothing. Selection sets it anew for each reader.

use super::lds_limit::{M0, changes_m0};
use crate::mir::{Function, Inst, Operand};
use wavec_ir::IdMap;
use wavec_target::Opcode;

/// What M0 holds after `inst`, which changes it.
fn written(inst: &Inst) -> Option<Operand> {
    (inst.opcode() == Some(Opcode::s_mov_b32) && inst.defs[0] == M0).then_some(inst.srcs[0])
}

pub(super) fn drop_repeats(function: &mut Function) {
    let mut writes =
        function.blocks.iter().flat_map(|block| &block.insts).filter(|it| changes_m0(it));
    let Some(first) = writes.next().map(written) else { return };
    // With one value throughout, a write in the entry block serves all the others.
    let is_constant = writes.all(|inst| written(inst) == first);
    let mut at_start: IdMap<_, Option<Operand>> = IdMap::filled(function.blocks.len(), None);
    for block in function.blocks.ids() {
        let mut held = at_start[block];
        function.blocks[block].insts.retain(|inst| {
            !changes_m0(inst)
                || std::mem::replace(&mut held, written(inst)) != held
                || held.is_none()
        });
        if is_constant && block.index() == 0 {
            at_start.fill(held);
        }
    }
}
