//! Mechanisms that correct code relies on.

use wavec_target::Opcode::*;
use wavec_target::abi::Input;
use wavec_target::{
    Counter, Dpp, Extension, Flags, Form, HwField, Inst, LanePattern, Modifiers, Operand, Reg,
    Sdwa, Select, Unused,
};

use crate::kernel::*;

fn extended(inst: Inst, extension: Extension) -> Inst {
    inst.with_mods(inst.mods.with_extension(extension))
}

#[test]
fn a_partial_last_group_runs_only_its_own_work_items() {
    for kernel in Kernel::each() {
        let kernel = Kernel { work_items: 200, block: 96, ..kernel };
        let report = kernel.gives(&[mov(RESULT, ID)], |id| id);
        let waves = 2 * 96u32.div_ceil(kernel.target.wave_size()) + 1;
        assert_eq!(report.instructions, 8 * u64::from(waves));
    }
}

#[test]
fn waves_exchange_values_through_lds_at_a_barrier() {
    for kernel in Kernel::each() {
        let kernel = Kernel { work_items: 128, block: 128, lds: 512, ..kernel };
        let body = [
            op(ds_write_b32, &[], &[OFFSET, ID]),
            kernel.wait(Counter::Lgkm, 0),
            Inst::immediate(s_barrier, 0),
            op(v_xor_b32, &[v(3)], &[int(256), OFFSET]),
            op(ds_read_b32, &[RESULT], &[v(3)]),
            kernel.wait(Counter::Lgkm, 0),
        ];
        kernel.needs(&body, 2, |id| id ^ 64, "never-written");
    }
}

#[test]
fn garbage_in_unused_halves_and_inactive_lanes_is_harmless() {
    for kernel in Kernel::each() {
        let body = [
            op(global_load_short_d16, &[v(3)], &[OFFSET, BUFFER]),
            kernel.set_exec(1),
            mov(v(4), int(3)),
            op(v_readfirstlane_b32, &[s(8)], &[v(4)]),
            kernel.set_exec(-1),
            kernel.wait(Counter::Vm, 0),
            op(v_add_nc_u32, &[v(3)], &[s(8), v(3)]),
            op(v_lshlrev_b32, &[RESULT], &[int(16), v(3)]),
        ];
        kernel.gives(&body, |_| 0x070a_0000);
    }
}

#[test]
fn a_buffer_descriptor_gives_each_lane_its_own_scratch() {
    let kernel = Kernel { work_items: 128, block: 128, scratch: 16, ..Kernel::on("gfx900") };
    let descriptor = kernel.input(Input::PrivateSegmentBuffer);
    let body = [
        op(s_add_u32, &[s(0)], &[s(0), kernel.input(Input::PrivateSegmentWavefrontOffset)]),
        op(s_addc_u32, &[s(1)], &[s(1), int(0)]),
        mov(s(8), int(8 * 64)),
        mov(v(3), int(8)),
        offset(op(buffer_store_dword, &[], &[NONE, descriptor, ID, s(8)]), 4),
        op(buffer_load_dword, &[RESULT], &[v(3), descriptor, NONE, int(0)])
            .with_mods(Modifiers::offset(4).with(Flags::OFFEN)),
        kernel.wait(Counter::Vm, 0),
    ];
    kernel.needs(&body, 1, |id| id, "out of bounds");
}

#[test]
fn both_ways_to_the_shared_aperture_reach_lds() {
    let kernel = Kernel { lds: 256, ..Kernel::on("gfx900") };
    let field = kernel.target.hw_field(HwField::SharedBase).unwrap().pack();
    let by_hwreg = vec![
        offset(op(s_getreg_b32, &[s(9)], &[]), field.into()),
        op(s_lshl_b32, &[s(9)], &[s(9), int(16)]),
    ];
    let by_source =
        vec![op(s_mov_b64, &[Operand::sgpr(8, 2)], &[Operand::reg(Reg::SHARED_BASE, 2)])];
    for mut body in [by_hwreg, by_source] {
        body.extend([
            op(ds_write_b32, &[], &[OFFSET, ID]),
            mov(v(4), OFFSET),
            mov(v(5), s(9)),
            op(flat_load_dword, &[RESULT], &[Operand::vgpr(4, 2)]),
            kernel.wait(Counter::Vm, 0),
            kernel.wait(Counter::Lgkm, 0),
        ]);
        kernel.needs(&body, body.len() - 1, |id| id, "needs lgkmcnt(0)");
    }
}

#[test]
fn an_atomic_serves_its_lanes_in_turn() {
    for kernel in Kernel::each() {
        let kernel = Kernel { lds: 4, ..kernel };
        let body = [
            mov(v(3), int(0)),
            op(ds_write_b32, &[], &[v(3), v(3)]),
            op(ds_add_rtn_u32, &[RESULT], &[v(3), ID]),
            kernel.wait(Counter::Lgkm, 0),
        ];
        kernel.gives(&body, |id| (0..id).sum());
    }
}

#[test]
fn sdwa_selects_and_extends_parts_of_registers() {
    let sdwa = Sdwa {
        dst_sel: Select::Byte1,
        dst_unused: Unused::Sext,
        src_sel: [Select::Byte2, Select::Dword],
        sext: [true, false],
    };
    let add = extended(op(v_add_nc_u32, &[RESULT], &[v(3), ID]), Extension::Sdwa(sdwa));
    Kernel::on("gfx900").gives(&[mov(v(3), int(0x12fe_3456)), add], |id| id.wrapping_sub(2) << 8);
}

#[test]
fn a_16_bit_result_clears_or_keeps_the_other_half_as_the_processor_does() {
    let add = op(v_add_nc_u16, &[RESULT], &[int(1), ID]);
    let [clearing, keeping] = Kernel::each();
    clearing.gives(&[mov(RESULT, int(-1)), add], |id| id + 1);
    keeping.gives(&[mov(RESULT, int(-1)), add], |id| 0xffff_0001 + id);
    let high = add.with_mods(Modifiers { op_sel: Modifiers::RESULT_HIGH, ..Modifiers::NONE });
    keeping.gives(&[mov(RESULT, int(-1)), high], |id| (id + 1) << 16 | 0xffff);
}

#[test]
fn dpp_leaves_or_zeroes_a_lane_that_has_no_source() {
    for kernel in Kernel::each() {
        for (bound_ctrl, first) in [(false, 9), (true, 0)] {
            let control = kernel.target.dpp_control(LanePattern::RowShr, 1).unwrap();
            let dpp =
                Dpp { control, row_mask: 15, bank_mask: 15, bound_ctrl, fetch_inactive: false };
            let body = [
                mov(RESULT, int(9)),
                Inst::immediate(s_nop, 1),
                extended(mov(RESULT, ID), Extension::Dpp(dpp)),
            ];
            kernel.gives(&body, |id| if id % 16 == 0 { first } else { id - 1 });
        }
    }
}

#[test]
fn lanes_exchange_values_without_memory() {
    for kernel in Kernel::each() {
        let wait = kernel.wait(Counter::Lgkm, 0);
        let lanes = kernel.work_items;
        kernel.gives(&[offset(op(ds_bpermute_b32, &[RESULT], &[OFFSET, ID]), 4), wait], |id| {
            (id + 1) % lanes
        });
        kernel.gives(&[offset(op(ds_permute_b32, &[RESULT], &[OFFSET, ID]), 4), wait], |id| {
            (id + lanes - 1) % lanes
        });
        kernel.gives(&[offset(op(ds_swizzle_b32, &[RESULT], &[ID]), 0x101f), wait], |id| id ^ 4);
    }
    let across = op(v_permlanex16_b32, &[RESULT], &[ID, int(-1), int(0), RESULT]);
    Kernel::on("gfx1100").gives(&[across], |id| (id & 16 ^ 16) + if id % 16 < 8 { 15 } else { 0 });
}

#[test]
fn a_dual_issue_pair_reads_before_either_half_writes() {
    let dual = |inst| Inst { form: Form::Vopd, ..inst };
    let body = [
        mov(RESULT, ID),
        mov(v(3), OFFSET),
        dual(mov(RESULT, v(3))),
        dual(mov(v(3), RESULT)),
        op(v_sub_nc_u32, &[RESULT], &[RESULT, v(3)]),
    ];
    Kernel::on("gfx1100").gives(&body, |id| 3 * id);
}

#[test]
fn m0_indexes_registers() {
    let [by_mode, by_move] = Kernel::each();
    let on = offset(op(s_set_gpr_idx_on, &[], &[int(1)]), 1);
    by_mode.gives(&[on, mov(RESULT, ID), Inst::immediate(s_set_gpr_idx_off, 0)], |id| 4 * id);
    let index = |value| mov(Operand::reg(Reg::M0, 1), int(value));
    by_move.gives(&[index(2), op(v_movreld_b32, &[ID], &[OFFSET])], |id| 4 * id);
    by_move.refuses(&[index(7), op(v_movrels_b32, &[RESULT], &[ID])], "beyond the declared count");
}

#[test]
fn the_mode_register_steers_denormals_and_rounding() {
    for kernel in Kernel::each() {
        let set = |field, value| {
            let field = kernel.target.hw_field(field).unwrap().pack();
            offset(op(s_setreg_imm32_b32, &[], &[Operand::Literal(value)]), field.into())
        };
        let double = op(v_add_f32, &[RESULT], &[ID, ID]);
        kernel.gives(&[double], |_| 0);
        kernel.gives(&[set(HwField::ModeDenorm32, 3), double], |id| 2 * id);
        let convert = op(v_cvt_f32_u32, &[RESULT], &[int(-1)]);
        kernel.gives(&[set(HwField::ModeRound32, 3), convert], |_| 0x4f7f_ffff);
    }
}

#[test]
fn overlapping_two_loads_saves_modelled_cycles() {
    for kernel in Kernel::each() {
        let wait = kernel.wait(Counter::Vm, 0);
        let serial = kernel.gives(&[load(RESULT), wait, load(v(3)), wait], |_| FILL);
        let overlapped = kernel.gives(&[load(RESULT), load(v(3)), wait, wait], |_| FILL);
        assert_eq!(serial.instructions, overlapped.instructions);
        assert!(overlapped.cycles < serial.cycles);
    }
}
