//! The proof must refuse an allocation with one fault in it. That it accepts right ones, every other test shows.

use crate::allocate::tests::generate::{self, Shape};
use crate::allocate::tests::{KERNEL, targets, with_context};
use crate::mir::liveness::Liveness;
use crate::mir::{Inst, Operand};
use crate::{allocate, spill};
use wavec_target::{Opcode, Reg};

/// Why the proof refuses a crowded function, once `spoil` has changed every instruction that it wants to.
fn refusal(spoil: impl Fn(&mut Inst)) -> String {
    with_context(targets()[1], true, [32, 24], |cx| {
        let shape = Shape { values: 50, statements: 200, frame_size: 16, ..KERNEL };
        let before = generate::function(1, cx.target, cx.plan.convention, shape);
        let mut after = before.clone();
        let liveness = spill::run(&mut after, cx, Liveness::compute(&before)).unwrap();
        allocate::run(&mut after, cx, liveness).unwrap();
        super::run(&before, &after, cx).unwrap();
        after.blocks.iter_mut().flat_map(|block| &mut block.insts).for_each(spoil);
        super::run(&before, &after, cx).unwrap_err().cause
    })
}

fn renamed(from: Reg, to: Reg) -> impl Fn(&mut Inst) {
    move |inst| {
        let operands = inst.defs.iter_mut().chain(&mut inst.srcs);
        let named = operands.filter(|it| **it == Operand::physical(from, 1));
        named.for_each(|it| *it = Operand::physical(to, 1));
    }
}

#[test]
fn two_live_values_cannot_share_a_register() {
    for [from, to] in [[5, 6].map(Reg::vgpr), [10, 11].map(Reg::sgpr)] {
        assert!(refusal(renamed(from, to)).contains("a value is overwritten"));
    }
}

#[test]
fn two_spills_cannot_share_a_lane() {
    let cause = refusal(|inst| {
        let is_lane =
            matches!(inst.opcode(), Some(Opcode::v_writelane_b32 | Opcode::v_readlane_b32));
        if inst.is_spill && is_lane && inst.srcs[1] == Operand::integer(1) {
            inst.srcs[1] = Operand::integer(0);
        }
    });
    assert!(cause.contains("a value is overwritten"), "{cause}");
}

#[test]
fn a_slot_is_shared_neither_with_another_spill_nor_with_a_variable() {
    for (offset, wanted) in [(16, "a value is overwritten"), (12, "outside the room for spills")] {
        let cause = refusal(|inst| {
            if inst.is_spill && inst.mods.offset == 20 {
                inst.mods.offset = offset;
            }
        });
        assert!(cause.contains(wanted), "{cause}");
    }
}

#[test]
fn a_move_cannot_be_left_out() {
    let cause = refusal(|inst| {
        if inst.opcode() == Some(Opcode::v_mov_b32) && inst.srcs[0].is_vector() {
            inst.srcs[0] = inst.defs[0];
        }
    });
    assert!(cause.contains("a value is overwritten"), "{cause}");
}
