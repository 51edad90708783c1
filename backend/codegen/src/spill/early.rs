//! Moves reloads from the frame up their blocks, as far as there is room, so that they are under
//! way together and have arrived when they are needed.

use crate::mir::liveness::Liveness;
use crate::mir::{Function, Inst, Op, Operand};

/// The most instructions that a reload passes.
const REACH: usize = 128;

/// `room` is how many VGPRs may be live where a reload passes.
pub fn run(function: &mut Function, liveness: &Liveness, room: u32) {
    let mut levels = liveness.levels(function);
    for (block, levels) in function.blocks.iter_mut().zip(levels.iter_mut()) {
        for index in 0..block.insts.len() {
            let reload = block.insts[index];
            if !is_near_reload(&reload) {
                continue;
            }
            let passes = |&at: &usize| levels[at] < room && may_pass(&reload, &block.insts[at]);
            let passed = (0..index).rev().take(REACH).take_while(passes).count();
            let place = index - passed;
            block.insts[place..=index].rotate_right(1);
            levels[place..=index].rotate_right(1);
            levels[place + 1..=index].iter_mut().for_each(|level| *level += 1);
            levels[place] = levels[(place + 1).min(index)];
        }
    }
}

/// One whose address takes no register of its own.
fn is_near_reload(inst: &Inst) -> bool {
    inst.is_spill
        && inst.opcode().is_some_and(|opcode| opcode.info().load())
        && inst.virtual_srcs().next().is_none()
}

fn may_pass(reload: &Inst, other: &Inst) -> bool {
    let is_physical = |operand: &Operand| matches!(operand, Operand::Physical { .. });
    let is_plain = match other.op {
        // Reloads keep their order, which is that of their uses.
        Op::Machine(opcode) if other.is_spill && opcode.info().unit.is_vmem() => {
            opcode.info().store()
                && other.srcs[0] == reload.srcs[0]
                && other.srcs[1] == reload.srcs[1]
                && other.srcs[3] == reload.srcs[3]
                && other.mods.offset != reload.mods.offset
        }
        Op::Machine(opcode) => !opcode.info().writes_exec(),
        Op::Copy => !is_physical(&other.srcs[0]),
        Op::Wait(_) => true,
        _ => false,
    };
    is_plain && !other.is_strict && !other.defs.iter().any(is_physical)
}

#[cfg(test)]
mod tests {
    use crate::mir::liveness::Liveness;
    use crate::mir::{BlockData, Function, Inst, Operand, RegFile};
    use wavec_target::Modifiers;
    use wavec_target::Opcode::{scratch_load_dword, scratch_store_dword, v_mov_b32};

    /// Where a reload of the slot at `offset` ends up, from after a move, a store to slot 0 and a move.
    fn place_of_reload(offset: i32, room: u32) -> usize {
        let mut function = Function::default();
        let [a, b, c] = [(); 3].map(|()| function.new_virtual(RegFile::Vector, 1).into());
        let spill = |offset, inst| Inst { is_spill: true, mods: Modifiers::offset(offset), ..inst };
        let reload = spill(offset, Inst::machine(scratch_load_dword, &[c], &[]));
        let insts = vec![
            Inst::machine(v_mov_b32, &[a], &[Operand::integer(1)]),
            spill(0, Inst::machine(scratch_store_dword, &[], &[Operand::None, Operand::None, a])),
            Inst::machine(v_mov_b32, &[b], &[Operand::integer(2)]),
            reload,
        ];
        let block = function.blocks.add(BlockData { insts, ..BlockData::default() });
        let liveness = Liveness::compute(&function);
        super::run(&mut function, &liveness, room);
        function.blocks[block].insts.iter().position(|&inst| inst == reload).unwrap()
    }

    #[test]
    fn a_reload_rises_while_there_is_room_but_not_past_the_store_to_its_slot() {
        assert_eq!(place_of_reload(4, 2), 0);
        assert_eq!(place_of_reload(0, 2), 2);
        assert_eq!(place_of_reload(4, 1), 3);
    }
}
