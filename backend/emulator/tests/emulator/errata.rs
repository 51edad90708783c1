//! The hazards and faults that only some generations have. Each is refused there, and harmless on a neighbour.

use wavec_target::Opcode::*;
use wavec_target::{
    Counter, Dependency, ExportKind, Feature, Flags, HwField, Inst, Opcode, Operand, Reg,
};

use crate::kernel::*;

const M0: Operand = Operand::reg(Reg::M0, 1);

fn with_lds(processor: &str) -> Kernel {
    Kernel { lds: 512, ..Kernel::on(processor) }
}

fn without(body: &[Inst], index: usize) -> Vec<Inst> {
    [&body[..index], &body[index + 1..]].concat()
}

fn plain_access(opcode: Opcode, result: &[Operand], data: Operand, scalar_offset: Operand) -> Inst {
    flagged(op(opcode, result, &[OFFSET, PLAIN, data, scalar_offset]), Flags::OFFEN)
}

/// Points v[4:5] at the work-item's element.
fn flat_address(kernel: &Kernel) -> [Inst; 3] {
    let vcc = kernel.target.vcc();
    [
        mov(v(5), s(21)),
        op(v_add_co_u32, &[v(4), vcc], &[s(20), OFFSET]),
        op(v_add_co_ci_u32, &[v(5), vcc], &[int(0), v(5), vcc]),
    ]
}

#[test]
fn a_scalar_load_soon_after_the_vector_unit_writes_its_offset() {
    let kernel = Kernel::on("gfx600");
    let body = [
        op(v_readfirstlane_b32, &[s(8)], &[OFFSET]),
        nop(3),
        nop(1),
        op(s_load_dword, &[s(9)], &[BUFFER, s(8)]),
        kernel.wait(Counter::Lgkm, 0),
        mov(RESULT, s(9)),
    ];
    kernel.needs(&body, 2, |_| FILL, "ValuSgprThenSmem");
    Kernel::on("gfx700").gives(&without(&body, 1), |_| FILL);
}

#[test]
fn a_scalar_buffer_load_soon_after_its_descriptor_is_written() {
    let kernel = Kernel::on("gfx600");
    let load = op(s_buffer_load_dword, &[s(9)], &[PLAIN]);
    let body = [nop(1), nop(3), load, kernel.wait(Counter::Lgkm, 0), mov(RESULT, s(9))];
    kernel.needs(&body, 0, |_| FILL, "SaluSgprThenBufferSmem");
    Kernel::on("gfx700").gives(&body[2..], |_| FILL);
}

#[test]
fn a_branch_on_vcc_after_a_scalar_load_or_a_write_of_one_half() {
    let kernel = Kernel::on("gfx700");
    let vcc = kernel.target.vcc();
    let ending =
        [op(s_mov_b64, &[vcc], &[vcc]), Inst::immediate(s_cbranch_vccz, 0), mov(RESULT, ID)];
    let load = [op(s_load_dword, &[s(8)], &[BUFFER]), kernel.wait(Counter::Lgkm, 0)];
    let body = [&load[..], &ending].concat();
    kernel.needs(&body, 2, |id| id, "SmemThenVccBranch");
    Kernel::on("gfx803").gives(&without(&body, 2), |id| id);

    let body = [&[mov(Operand::reg(Reg::VCC, 1), int(1))], &ending[..]].concat();
    Kernel::on("gfx803").needs(&body, 1, |id| id, "PartialVccThenBranch");
}

#[test]
fn a_vector_load_soon_after_the_vector_unit_writes_an_sgpr_or_exec() {
    let kernel = Kernel::on("gfx803");
    let all_lanes = op(v_cmpx_eq_u32, &[kernel.target.vcc()], &[ID, ID]);
    for write in [op(v_readfirstlane_b32, &[s(8)], &[OFFSET]), all_lanes] {
        let load = plain_access(buffer_load_dword, &[RESULT], NONE, s(8));
        let body = [mov(s(8), int(0)), write, nop(4), nop(1), load, kernel.wait(Counter::Vm, 0)];
        kernel.needs(&body, 3, |_| FILL, "ValuSgprThenVmem");
        Kernel::on("gfx700").prefers(&body, 3, |_| FILL, "ValuSgprThenVmem");
    }
}

#[test]
fn a_hardware_register_used_soon_after_it_is_set() {
    let kernel = Kernel::on("gfx600");
    let field = kernel.target.hw_field(HwField::ModeDenorm32).unwrap().pack().into();
    let set = offset(op(s_setreg_imm32_b32, &[], &[Operand::Literal(3)]), field);
    let body =
        [set, nop(1), nop(1), offset(op(s_getreg_b32, &[s(8)], &[]), field), mov(RESULT, s(8))];
    kernel.needs(&body, 1, |_| 3, "SetregThenGetreg");
    let body = [set, nop(1), nop(1), set, mov(RESULT, ID)];
    kernel.prefers(&body, 1, |id| id, "SetregThenSetreg");
    Kernel::on("gfx803").needs(&body, 1, |id| id, "SetregThenSetreg");
}

#[test]
fn a_store_whose_data_is_overwritten_before_it_is_read() {
    let kernel = Kernel::on("gfx600");
    let store = |data| plain_access(buffer_store_dword, &[], data, int(0));
    let body = |count| {
        let wait = kernel.wait(Counter::Exp, count);
        [mov(RESULT, OFFSET), store(RESULT), store(ID), wait, mov(RESULT, ID)]
    };
    kernel.gives(&body(1), |id| id);
    kernel.refuses(&body(2), "v2 is overwritten before its wait");
    Kernel::on("gfx700").gives(&body(2), |id| id);
}

#[test]
fn a_wide_store_whose_data_is_overwritten_at_once() {
    let kernel = Kernel { work_items: 4, ..Kernel::on("gfx700") };
    let store = op(buffer_store_dwordx4, &[], &[NONE, PLAIN, Operand::vgpr(2, 4), int(0)]);
    kernel.needs(&[store, nop(1), mov(RESULT, ID)], 1, |id| id, "WideStoreThenOverwrite");
}

#[test]
fn an_export_whose_data_or_exec_is_overwritten() {
    for kernel in Kernel::generations() {
        let target = kernel.target.export_codes(ExportKind::Pos).start;
        let export = offset(op(exp, &[], &[v(3), v(3), v(3), v(3)]), target as i32);
        for overwrite in [mov(v(3), ID), kernel.set_exec(-1)] {
            let body = [mov(RESULT, ID), export, kernel.wait(Counter::Exp, 0), overwrite];
            kernel.needs(&body, 2, |id| id, "needs expcnt(0)");
        }
    }
}

#[test]
fn a_message_just_after_m0_is_written() {
    let body = [mov(M0, int(0)), nop(1), Inst::immediate(s_sendmsg, 1), mov(RESULT, ID)];
    Kernel::on("gfx803").needs(&body, 1, |id| id, "M0ThenMessage");
    Kernel::on("gfx600").prefers(&body, 1, |id| id, "M0ThenMessage");
}

#[test]
fn lds_beyond_the_limit_in_m0() {
    for kernel in ["gfx600", "gfx700", "gfx803"].map(with_lds) {
        let body =
            |limit| [mov(M0, int(limit)), op(ds_write_b32, &[], &[OFFSET, ID]), mov(RESULT, ID)];
        kernel.needs(&body(256), 0, |id| id, "never-written value reaches the limit of LDS");
        kernel.refuses(&body(255), "4 bytes at LDS address 252 are not below M0");
        with_lds("gfx900").gives(&body(0), |id| id);
    }
}

#[test]
fn an_lds_offset_from_a_negative_address() {
    let store = offset(op(ds_write_b32, &[], &[v(3), ID]), 8);
    let body = [mov(M0, int(-1)), mov(v(3), int(-4)), store, mov(RESULT, ID)];
    with_lds("gfx600").refuses(&body, "negative LDS address");
    with_lds("gfx700").gives(&body, |id| id);
}

#[test]
fn an_access_of_two_dwords_in_lds_that_is_aligned_to_one() {
    let store = op(ds_write_b64, &[], &[v(3), Operand::vgpr(0, 2)]);
    let body = [mov(M0, int(-1)), mov(v(3), int(4)), store, mov(RESULT, ID)];
    for kernel in ["gfx803", "gfx1010"].map(with_lds) {
        kernel.refuses(&body, "aligned to 8 bytes");
    }
    with_lds("gfx1030").gives(&body, |id| id);
}

#[test]
fn a_flat_offset_into_global_memory() {
    let body = |kernel: &Kernel| {
        let load = offset(op(flat_load_ubyte, &[RESULT], &[Operand::vgpr(4, 2)]), 1);
        [&flat_address(kernel)[..], &[load, kernel.wait(Counter::Vm, 0)]].concat()
    };
    let [faulty, sound] = ["gfx1010", "gfx1030"].map(Kernel::on);
    faulty.refuses(&body(&faulty), "ignores a flat access's offset");
    sound.gives(&body(&sound), |_| 7);
}

#[test]
fn a_flat_load_from_lds_over_a_pending_vector_load() {
    let kernel = with_lds("gfx1030");
    let body = [
        op(s_mov_b64, &[Operand::sgpr(8, 2)], &[Operand::reg(Reg::SHARED_BASE, 2)]),
        op(ds_write_b32, &[], &[OFFSET, ID]),
        mov(v(4), OFFSET),
        mov(v(5), s(9)),
        load(RESULT),
        kernel.wait(Counter::Vm, 0),
        op(flat_load_dword, &[RESULT], &[Operand::vgpr(4, 2)]),
        Inst::immediate(s_waitcnt, 0),
    ];
    kernel.needs(&body, 5, |id| id, "v2 is overwritten before its wait");
}

#[test]
fn the_other_half_of_a_load_under_error_correction() {
    let kernel = Kernel::on("gfx906");
    let load = op(global_load_short_d16_hi, &[RESULT], &[OFFSET, BUFFER]);
    let body = [mov(RESULT, ID), load, kernel.wait(Counter::Vm, 0)];
    kernel.refuses(&body, "never-written bits (0xffff)");
    let kernel = Kernel::for_target(kernel.target.with_feature(Feature::Sramecc, false));
    kernel.gives(&body, |id| 0x0707_0000 | id);
}

/// `body` needs its instruction at `index` on the first generation with 32-lane waves, and not on the next.
#[track_caller]
fn only_early_narrow_waves_need(body: &[Inst], index: usize, cause: &str) {
    let body = [&[mov(RESULT, ID)], body].concat();
    with_lds("gfx1010").needs(&body, index + 1, |id| id, cause);
    with_lds("gfx1030").gives(&without(&body, index + 1), |id| id);
}

#[test]
fn a_scalar_write_of_what_a_vector_access_is_reading() {
    let exec = Operand::reg(Reg::EXEC, 1);
    for write in [mov(s(20), s(20)), mov(exec, exec)] {
        for remedy in [depctr(Dependency::VmVsrc), mov(v(4), ID)] {
            only_early_narrow_waves_need(
                &[load(v(3)), remedy, write],
                1,
                "VmemReadThenScalarWrite",
            );
        }
    }
}

#[test]
fn a_vector_write_of_what_a_scalar_load_is_reading() {
    let wait = Kernel::on("gfx1010").wait(Counter::Lgkm, 0);
    let body = [
        mov(s(8), int(0)),
        op(s_load_dword, &[s(9)], &[BUFFER, s(8)]),
        nop(8),
        mov(Operand::reg(Reg::NULL, 1), int(0)),
        op(v_readfirstlane_b32, &[s(8)], &[ID]),
        wait,
    ];
    only_early_narrow_waves_need(&body, 3, "SmemReadThenValuWrite");
}

#[test]
fn a_vector_write_of_exec_after_another_unit_reads_it() {
    let save = op(s_or_saveexec_b32, &[s(8)], &[int(0)]);
    for read in [mov(s(8), Operand::reg(Reg::EXEC, 1)), save, load(v(3))] {
        let body = [read, depctr(Dependency::SaSdst), op(v_cmpx_eq_u32, &[], &[ID, ID])];
        only_early_narrow_waves_need(&body, 1, "ExecReadThenValuWrite");
    }
}

#[test]
fn lds_and_other_memory_either_side_of_a_branch() {
    let wait = op(s_waitcnt_vscnt, &[], &[Operand::reg(Reg::NULL, 1)]);
    let (lds, branch) = (op(ds_write_b32, &[], &[OFFSET, ID]), Inst::immediate(s_branch, 0));
    for (first, second) in [(lds, load(v(3))), (load(v(3)), lds)] {
        only_early_narrow_waves_need(&[first, branch, wait, second], 2, "LdsAndVmemAcrossBranch");
    }
}

#[test]
fn a_branch_by_the_faulty_distance() {
    let over = |count| {
        [
            vec![Inst::immediate(s_branch, count)],
            vec![nop(1); count as usize],
            vec![mov(RESULT, ID)],
        ]
        .concat()
    };
    Kernel::on("gfx1010").refuses(&over(0x3f), "BranchDistance");
    Kernel::on("gfx1010").gives(&over(0x40), |id| id);
    Kernel::on("gfx1030").gives(&over(0x3f), |id| id);
}

#[test]
fn a_permute_just_after_a_compare_into_exec() {
    let permute = op(v_permlane16_b32, &[v(3)], &[ID, int(0), int(0), v(3)]);
    let body = [op(v_cmpx_eq_u32, &[], &[ID, ID]), op(v_nop, &[], &[]), mov(ID, ID), permute];
    only_early_narrow_waves_need(&body, 2, "CmpxThenPermlane");
}

#[test]
fn a_run_of_scalar_loads_that_overwrites_its_own_offset() {
    let load = |to, at| op(s_load_dword, &[s(to)], &[BUFFER, at]);
    let wait = Kernel::on("gfx1010").wait(Counter::Lgkm, 0);
    let body = [mov(s(8), int(0)), load(9, s(8)), nop(1), load(8, NONE), wait];
    only_early_narrow_waves_need(&body, 2, "ReplayedScalarClause");
}

#[test]
fn a_change_of_denormal_mode_soon_after_a_float_atomic() {
    let atomic = op(global_atomic_fmax, &[], &[OFFSET, BUFFER, ID]);
    let body = [atomic, nop(2), nop(1), Inst::immediate(s_denorm_mode, 15), mov(RESULT, ID)];
    for kernel in ["gfx1010", "gfx1030"].map(Kernel::on) {
        kernel.needs(&body, 2, |id| id, "FloatAtomicThenDenormMode");
    }
    Kernel::on("gfx1100").gives(&without(&body, 1), |id| id);
}

#[test]
fn three_plain_dwords_at_once() {
    let first = op(buffer_load_dwordx3, &[Operand::vgpr(3, 3)], &[NONE, PLAIN, NONE, int(0)]);
    let body = [first, Inst::immediate(s_waitcnt, 0), mov(RESULT, v(5))];
    Kernel::on("gfx600").refuses(&body, "three plain dwords");
    Kernel::on("gfx700").gives(&body, |_| FILL);
}

#[test]
fn a_clamped_subtraction_without_a_result() {
    let atomic = plain_access(buffer_atomic_csub, &[], ID, int(0));
    Kernel::on("gfx1030").refuses(&[atomic], "only with `glc`");
}
