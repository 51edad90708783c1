//! What RDNA 3.5 and RDNA 4 add: split counters and barriers, scalar floats and loads, and errata.

use wavec_target::Opcode::*;
use wavec_target::abi::Input;
use wavec_target::{
    Counter, Dependency, ExportKind, Feature, Flags, Inst, Modifiers, Operand, Reg,
};

use crate::kernel::*;

fn rdna4() -> Kernel {
    Kernel { lds: 512, scratch: 16, ..Kernel::on("gfx1201") }
}

fn signal() -> Inst {
    op(s_barrier_signal, &[], &[int(-1)])
}

fn barrier_wait() -> Inst {
    Inst::immediate(s_barrier_wait, 0xffff)
}

#[test]
fn the_work_group_id_is_in_a_trap_register_that_cannot_be_written() {
    let kernel = Kernel { work_items: 96, ..rdna4() };
    let id = kernel.input(Input::WorkgroupIdX);
    kernel.gives(&[mov(RESULT, id)], |id| id / 32);
    kernel.refuses(&[mov(id, int(0))], "not a register that a kernel can use");
    Kernel::on("gfx1151").refuses(&[mov(RESULT, id)], "not a register that a kernel can use");
}

#[test]
fn scalar_loads_and_lds_have_counters_apart() {
    let kernel = rdna4();
    let body = |first, second| {
        [
            op(ds_write_b32, &[], &[OFFSET, ID]),
            op(s_load_dword, &[s(8)], &[BUFFER]),
            op(ds_read_b32, &[v(3)], &[OFFSET]),
            op(ds_read_b32, &[v(4)], &[OFFSET]),
            kernel.wait(Counter::Lgkm, first),
            kernel.wait(second, 0),
            op(v_add_nc_u32, &[RESULT], &[s(8), v(3)]),
        ]
    };
    kernel.gives(&body(1, Counter::Km), |id| FILL + id);
    kernel.refuses(&body(2, Counter::Km), "needs dscnt(1)");
    kernel.refuses(&body(0, Counter::Vm), "needs kmcnt(0)");
}

#[test]
fn a_load_may_not_aim_at_the_register_of_one_in_flight() {
    let body = |kernel: &Kernel| [load(RESULT), load(RESULT), kernel.wait(Counter::Vm, 0)];
    rdna4().refuses(&body(&rdna4()), "overwritten before its wait: the load at");
    let older = Kernel::on("gfx1151");
    older.gives(&body(&older), |_| FILL);
}

#[test]
fn an_invalidation_counts_as_a_load_and_a_write_back_does_not() {
    let kernel = rdna4();
    let body =
        |opcode| [load(v(3)), op(opcode, &[], &[]), kernel.wait(Counter::Vm, 1), mov(RESULT, v(3))];
    kernel.gives(&body(global_inv), |_| FILL);
    kernel.refuses(&body(global_wb), "needs loadcnt(0)");
}

#[test]
fn a_split_barrier_holds_a_wave_only_at_its_wait() {
    let kernel = Kernel { work_items: 64, block: 64, ..rdna4() };
    let body = [
        op(ds_write_b32, &[], &[OFFSET, ID]),
        kernel.wait(Counter::Lgkm, 0),
        signal(),
        op(v_xor_b32, &[v(3)], &[int(128), OFFSET]),
        barrier_wait(),
        op(ds_read_b32, &[RESULT], &[v(3)]),
        kernel.wait(Counter::Lgkm, 0),
    ];
    kernel.needs(&body, 4, |id| id ^ 32, "never");
    kernel.prefers(&body, 1, |id| id ^ 32, "another wave had not finished");
    kernel.refuses(&[barrier_wait()], "has not signalled");
    kernel.refuses(&[signal(), signal()], "signals the barrier again");
}

#[test]
fn only_the_first_wave_to_signal_is_told_so() {
    let kernel = Kernel { work_items: 96, block: 96, ..rdna4() };
    let body = [
        op(s_barrier_signal_isfirst, &[], &[int(-1)]),
        barrier_wait(),
        op(s_cselect_b32, &[s(8)], &[int(1), int(0)]),
        mov(RESULT, s(8)),
    ];
    kernel.needs(&body, 1, |id| (id < 32).into(), "needs kmcnt(0)");
}

#[test]
fn a_scalar_load_of_a_byte_or_a_half_extends_it() {
    let kernel = rdna4();
    let body = |opcode, at| {
        [
            offset(op(opcode, &[s(8)], &[kernel.input(Input::KernargSegmentPtr)]), at),
            kernel.wait_for_scalars(),
            op(s_bfe_u32, &[s(9)], &[s(21), int(8 << 16 | 8)]),
            op(s_cmp_eq_u32, &[], &[s(8), s(9)]),
            op(s_cselect_b32, &[s(8)], &[int(1), int(0)]),
            mov(RESULT, s(8)),
        ]
    };
    kernel.gives(&body(s_load_u8, 5), |_| 1);
    kernel.refuses(&body(s_load_u16, 5), "not aligned to 2 bytes");
    let signed =
        [op(s_load_i16, &[s(8)], &[s_pair(10)]), kernel.wait_for_scalars(), mov(RESULT, s(8))];
    // The high half of `s_load_i16` itself, whose top bit is set.
    let here = [op(s_getpc_b64, &[s_pair(10)], &[]), op(s_sext_i32_i16, &[s(11)], &[s(11)])];
    let body = [&here[..], &[offset(signed[0], 6)], &signed[1..]].concat();
    kernel.needs(&body, 1, |_| 0xffff_f401, "a never-written value reaches an address");
}

fn s_pair(first: u16) -> Operand {
    Operand::sgpr(first, 2)
}

#[test]
fn the_scalar_unit_has_floats() {
    let body = [
        op(s_cvt_f32_i32, &[s(8)], &[int(3)]),
        op(s_mul_f32, &[s(8)], &[s(8), s(8)]),
        op(s_cvt_f16_f32, &[s(8)], &[s(8)]),
        mov(RESULT, s(8)),
    ];
    for processor in ["gfx1151", "gfx1201"] {
        Kernel::on(processor).gives(&body, |_| 0x4880);
    }
}

#[test]
fn a_minimum_prefers_a_number_even_to_a_signaling_nan() {
    let body = [mov(v(3), int(0x7f80_0001)), op(v_min_f32, &[RESULT], &[int(0), v(3)])];
    rdna4().gives(&body, |_| 0);
    Kernel::on("gfx1151").gives(&body, |_| 0x7fc0_0001);
}

#[test]
fn a_scratch_address_may_be_negative() {
    let body = |kernel: &Kernel| {
        [
            mov(v(3), int(-4)),
            offset(op(scratch_store_dword, &[], &[v(3), NONE, ID]), 8),
            offset(op(scratch_load_dword, &[RESULT], &[]), 4),
            kernel.wait(Counter::Vm, 0),
        ]
    };
    rdna4().gives(&body(&rdna4()), |id| id);
    let older = Kernel { scratch: 16, ..Kernel::on("gfx1151") };
    older.refuses(&body(&older), "out of bounds");
}

#[test]
fn a_pair_that_the_vector_unit_has_read_stays_at_risk() {
    let (kernel, vcc) = (rdna4(), Operand::reg(Reg::VCC, 1));
    let at_risk = [mov(s(8), int(0)), mov(v(3), s(8)), nop(16)];
    let by_salu = [mov(s(9), int(5)), depctr(Dependency::SaSdst), mov(RESULT, s(9))];
    kernel.needs(&[at_risk, by_salu].concat(), 4, |_| 5, "ReadPairThenSaluWrite");
    kernel.gives(&[by_salu[0], by_salu[2]], |_| 5);

    let by_valu =
        [op(v_readfirstlane_b32, &[s(9)], &[v(3)]), depctr(Dependency::VaSdst), mov(RESULT, s(9))];
    kernel.needs(&[at_risk, by_valu].concat(), 4, |_| 0, "ReadPairThenValuWrite");

    let choose =
        [op(v_cmp_eq_u32, &[vcc], &[int(0), ID]), op(v_cndmask_b32, &[RESULT], &[int(1), ID, vcc])];
    let twice = [choose[0], choose[1], choose[0], depctr(Dependency::VaVcc), choose[1]];
    kernel.needs(&twice, 3, |id| id.min(1), "ReadVccThenValuWrite");
}

#[test]
fn a_transposing_load_spreads_over_either_size_of_wave() {
    for lanes in [32, 64] {
        let kernel = Kernel::for_target(rdna4().target.with_wave_size(lanes).unwrap());
        let body = [
            op(global_store_dword, &[], &[OFFSET, BUFFER, ID]),
            kernel.wait(Counter::Vs, 0),
            op(v_and_b32, &[v(4)], &[int(15), ID]),
            op(v_lshlrev_b32, &[v(4)], &[int(3), v(4)]),
            op(global_load_tr_b64, &[Operand::vgpr(2, (64 / lanes) as u8)], &[v(4), BUFFER]),
            kernel.wait(Counter::Vm, 0),
        ];
        // Lane n reads the dwords 2n and 2n + 1, so only its bytes 0 and 4 are not zero.
        let wanted = |id: u32| {
            let first = (id & 8) + id / 32 * 4;
            let byte = |index: u32| (2 * (first + index) + id % 8 / 4) << (8 * index);
            if id.is_multiple_of(4) { (0..4).map(byte).sum() } else { 0 }
        };
        kernel.gives(&body, wanted);
    }
}

#[test]
fn exports_need_a_raised_priority_and_a_pause_after_them() {
    let kernel = Kernel::on("gfx1151");
    let colour = kernel.target.export_codes(ExportKind::Mrt).start;
    let export = flagged(offset(op(exp, &[], &[ID]), colour as i32), Flags::DONE);
    let priority = |level| Inst::immediate(s_setprio, level);
    let body = [
        priority(2),
        export,
        priority(0),
        kernel.wait(Counter::Exp, 0),
        nop(1),
        nop(1),
        priority(2),
        mov(RESULT, ID),
    ];
    for (index, cause) in
        [(0, "a raised priority"), (2, "s_setprio 0"), (3, "expcnt(0)"), (4, "a pause")]
    {
        kernel.needs(&body, index, |id| id, cause);
    }
    rdna4().gives(&[export, mov(RESULT, ID)], |id| id);
}

#[test]
fn a_block_access_moves_only_the_registers_that_m0_names() {
    let (kernel, m0) = (rdna4(), Operand::reg(Reg::M0, 1));
    let body = |loaded| {
        [
            mov(m0, int(0b101)),
            mov(v(3), int(1)),
            mov(v(5), ID),
            op(scratch_store_block, &[], &[NONE, NONE, Operand::vgpr(3, 32)]),
            mov(m0, int(loaded)),
            offset(op(scratch_load_block, &[Operand::vgpr(1, 32)], &[]), 4),
            kernel.wait(Counter::Vm, 0),
        ]
    };
    kernel.needs(&body(0b10), 6, |id| id, "v2 is read before its wait");
    kernel.refuses(&body(0x82), "needs 9 VGPRs");
}

#[test]
fn a_store_of_system_scope_should_wait_for_earlier_loads() {
    let kernel = rdna4();
    let store = flagged(op(global_store_dword, &[], &[OFFSET, BUFFER, ID]), Flags::SCOPE);
    let body = [load(v(3)), kernel.wait(Counter::Vm, 0), store, mov(RESULT, ID)];
    kernel.prefers(&body, 1, |id| id, "system scope");
}

#[test]
fn a_wave_finds_its_number_in_a_trap_register() {
    let kernel = Kernel { work_items: 192, block: 96, ..rdna4() };
    let body = [op(v_bfe_u32, &[RESULT], &[kernel.input(Input::WaveId), int(25), int(5)])];
    kernel.gives(&body, |id| id % 96 / 32);
}

#[test]
fn halves_of_registers_work_although_the_code_object_does_not_say_so() {
    let kernel = Kernel::for_target(rdna4().target.with_feature(Feature::True16, true));
    let high = Modifiers { op_sel: Modifiers::RESULT_HIGH, ..Modifiers::NONE };
    let body = [mov(RESULT, int(1)), op(v_mov_b16, &[RESULT], &[ID]).with_mods(high)];
    kernel.gives(&body, |id| id << 16 | 1);
}
