//! Code that hardware would run, wrongly or by luck, and that the emulator refuses.

use wavec_emulator::{Error, Options};
use wavec_target::Opcode::*;
use wavec_target::abi::Input;
use wavec_target::{
    Counter, Dependency, Dpp, Extension, HwField, Inst, LanePattern, Modifiers, Opcode, Operand,
    OperandType, Reg,
};

use crate::kernel::*;

#[test]
fn a_load_read_before_its_wait() {
    for kernel in Kernel::each() {
        let body = [load(v(3)), kernel.wait(Counter::Vm, 0), mov(RESULT, v(3))];
        kernel.needs(&body, 1, |_| FILL, "`v_mov_b32_e32 v2, v3`: v3 is read before its wait");
    }
}

#[test]
fn a_load_overwritten_before_its_wait() {
    for kernel in Kernel::each() {
        let body = [load(RESULT), kernel.wait(Counter::Vm, 0), mov(RESULT, ID)];
        kernel.needs(&body, 1, |id| id, "v2 is overwritten before its wait");
    }
}

#[test]
fn a_count_that_leaves_the_load_in_flight() {
    for kernel in Kernel::each() {
        let body = |count| [load(RESULT), load(v(3)), kernel.wait(Counter::Vm, count)];
        kernel.gives(&body(1), |_| FILL);
        kernel.refuses(&body(2), "needs vmcnt(1)");
    }
}

#[test]
fn a_count_above_zero_for_scalar_loads() {
    for kernel in Kernel::each() {
        let load = |to| op(s_load_dword, &[to], &[BUFFER]);
        let body =
            |count| [load(s(8)), load(s(9)), kernel.wait(Counter::Lgkm, count), mov(RESULT, s(8))];
        kernel.gives(&body(0), |_| FILL);
        kernel.refuses(&body(1), "needs lgkmcnt(0)");
    }
}

#[test]
fn a_store_over_what_a_scalar_load_is_reading() {
    for kernel in Kernel::each() {
        let body =
            [op(s_load_dword, &[s(8)], &[BUFFER]), kernel.wait(Counter::Lgkm, 0), mov(RESULT, ID)];
        kernel.needs(&body, 1, |id| id, "before the wait for a scalar load");
    }
}

#[test]
fn a_scalar_load_of_what_a_vector_store_wrote() {
    for kernel in Kernel::each() {
        let body = [
            op(global_store_dword, &[], &[OFFSET, BUFFER, ID]),
            op(s_load_dword, &[s(8)], &[BUFFER]),
        ];
        kernel.refuses(&body, "the scalar cache may miss a vector store");
    }
}

#[test]
fn a_barrier_with_an_access_in_flight_where_it_cannot_back_off() {
    let kernel = Kernel { lds: 256, ..Kernel::on("gfx900") };
    let body = [
        op(ds_write_b32, &[], &[OFFSET, ID]),
        kernel.wait(Counter::Lgkm, 0),
        Inst::immediate(s_barrier, 0),
        mov(RESULT, ID),
    ];
    kernel.needs(&body, 1, |id| id, "the barrier comes before its wait");
}

#[test]
fn a_lane_index_one_wait_state_short() {
    let kernel = Kernel::on("gfx900");
    let body = [
        op(v_readfirstlane_b32, &[s(8)], &[ID]),
        nop(3),
        nop(1),
        op(v_readlane_b32, &[s(9)], &[OFFSET, s(8)]),
        mov(RESULT, s(9)),
    ];
    kernel.needs(
        &body,
        2,
        |_| 0,
        "unresolved hazard ValuSgprThenLaneSelect: it needs 4 wait states",
    );
}

#[test]
fn dpp_right_after_its_source_is_written() {
    let kernel = Kernel::on("gfx900");
    let control = kernel.target.dpp_control(LanePattern::RowMirror, 0).unwrap();
    let dpp =
        Dpp { control, row_mask: 15, bank_mask: 15, bound_ctrl: false, fetch_inactive: false };
    let mirror = mov(RESULT, v(3)).with_mods(Modifiers::NONE.with_extension(Extension::Dpp(dpp)));
    kernel.needs(&[mov(v(3), ID), nop(2), mirror], 1, |id| id ^ 15, "VgprThenDpp");
}

#[test]
fn a_clause_that_overwrites_its_own_address() {
    let kernel = Kernel::on("gfx900");
    let second = op(global_load_dword, &[v(3)], &[v(3), BUFFER]);
    let body = [mov(v(3), OFFSET), load(RESULT), nop(1), second, kernel.wait(Counter::Vm, 0)];
    kernel.needs(&body, 2, |_| FILL, "ReplayedClause");
}

#[test]
fn a_transcendental_used_without_its_dependency_wait() {
    let body = [op(v_exp_f32, &[v(3)], &[int(0)]), depctr(Dependency::VaVdst), mov(RESULT, v(3))];
    Kernel::on("gfx1100").needs(&body, 1, |_| 1f32.to_bits(), "TranscendentalThenValu");
}

#[test]
fn reading_the_other_half_of_a_transcendental_s_register_is_no_fault() {
    let mut root = op(v_sqrt_f16, &[v(3)], &[int(0)]);
    root.mods.op_sel = wavec_target::Modifiers::RESULT_HIGH;
    let body = [mov(v(3), int(0)), root, op(v_cvt_f32_f16, &[RESULT], &[v(3)])];
    assert_eq!(Kernel::on("gfx1100").run(&body, |_| 0).unwrap().warnings.len(), 1);
}

#[test]
fn the_hazards_of_wide_waves_on_a_narrow_simd() {
    let kernel = Kernel::for_target(Kernel::on("gfx1100").target.with_wave_size(64).unwrap());
    let add = op(v_add_nc_u32, &[RESULT], &[v(3), v(4)]);
    let body = [mov(v(3), ID), kernel.set_exec(-1), mov(v(4), ID), depctr(Dependency::VaVdst), add];
    kernel.needs(&body, 3, |id| 2 * id, "PartialForwarding");

    let mask = Operand::sgpr(8, 2);
    let body = [
        op(s_mov_b64, &[mask], &[int(0)]),
        op(v_cndmask_b32, &[v(3)], &[ID, OFFSET, mask]),
        mov(s(8), int(5)),
        depctr(Dependency::SaSdst),
        mov(RESULT, s(8)),
    ];
    kernel.needs(&body, 3, |_| 5, "MaskThenSaluWrite");
}

#[test]
fn a_rule_that_llvm_does_not_follow_only_warns() {
    let kernel = Kernel::on("gfx900");
    let field = kernel.target.hw_field(HwField::ModeVskip).unwrap().pack();
    let setreg = offset(op(s_setreg_imm32_b32, &[], &[Operand::Literal(0)]), field.into());
    let report = kernel.gives(&[setreg, mov(RESULT, ID), nop(1)], |id| id);
    assert!(
        matches!(&report.warnings[..], [only] if only.contains("SetregVskipThenVector")),
        "{report:?}"
    );
}

#[test]
fn a_store_out_of_bounds() {
    for kernel in Kernel::each() {
        let (size, last) = (4 * kernel.work_items, kernel.work_items - 1);
        let cause = format!(
            "out of bounds: 4 bytes at offset {size} of argument 0, which has {size}, in lane {last}"
        );
        kernel.refuses(&[offset(op(global_store_dword, &[], &[OFFSET, BUFFER, ID]), 4)], &cause);
    }
}

#[test]
fn an_access_beyond_lds_scratch_or_the_kernargs() {
    let kernel = Kernel { lds: 64, scratch: 8, ..Kernel::on("gfx1100") };
    kernel.refuses(&[op(ds_write_b32, &[], &[OFFSET, ID])], "at offset 64 of LDS");
    kernel.refuses(&[op(scratch_store_dword, &[], &[OFFSET, NONE, ID])], "at offset 8 of scratch");
    let kernargs = kernel.input(Input::KernargSegmentPtr);
    kernel.refuses(
        &[offset(op(s_load_dword, &[s(8)], &[kernargs]), 8)],
        "at offset 8 of the kernargs",
    );
}

#[test]
fn scratch_reached_without_the_wave_offset() {
    let kernel = Kernel { scratch: 8, ..Kernel::on("gfx900") };
    let descriptor = kernel.input(Input::PrivateSegmentBuffer);
    kernel
        .refuses(&[op(buffer_store_dword, &[], &[NONE, descriptor, ID, int(0)])], "out of bounds");
    kernel.refuses(&[op(scratch_store_dword, &[], &[OFFSET, NONE, ID])], "FLAT_SCRATCH");
}

#[test]
fn a_wrong_expectation() {
    for kernel in Kernel::each() {
        let error = kernel.run(&[mov(RESULT, ID)], |id| id + u32::from(id == 5)).unwrap_err();
        let message =
            "launch 0 (`tiny`), argument 0, element 5: got 5 (0x00000005), wanted 6 (0x00000006)";
        assert_eq!(error.to_string(), message);
    }
}

#[test]
fn a_never_written_result() {
    for kernel in Kernel::each() {
        kernel.refuses(
            &[op(v_and_b32, &[RESULT], &[int(0xff00), v(3)])],
            "never-written bits (0xff00)",
        );
        let kernel = Kernel { lds: 256, ..kernel };
        kernel.refuses(
            &[op(ds_read_b32, &[RESULT], &[OFFSET]), kernel.wait(Counter::Lgkm, 0)],
            "never-written bits",
        );
    }
}

#[test]
fn a_never_written_address_or_condition() {
    for kernel in Kernel::each() {
        kernel.refuses(&[op(global_load_dword, &[RESULT], &[v(3), BUFFER])], "reaches an address");
        let compare = op(v_cmp_eq_u32, &[kernel.target.vcc()], &[int(9), v(3)]);
        kernel.refuses(&[compare, Inst::immediate(s_cbranch_vccz, 0)], "reaches a branch");
        let exec = Operand::reg(Reg::EXEC, 1);
        kernel.refuses(&[mov(exec, s(8))], "reaches a branch");
    }
}

#[test]
fn a_register_beyond_the_declared_count() {
    for kernel in Kernel::each() {
        kernel.gives(
            &[mov(v(Kernel::VGPRS - 1), ID), mov(s(Kernel::SGPRS - 1), int(0)), mov(RESULT, ID)],
            |id| id,
        );
        kernel.refuses(&[mov(v(Kernel::VGPRS), ID)], "needs 8 VGPRs, and the kernel declares 7");
        kernel.refuses(&[mov(s(Kernel::SGPRS + 4), int(0))], "needs 37 SGPRs");
    }
}

#[test]
fn an_endless_loop() {
    let kernel = Kernel {
        options: Options { step_limit: 100, ..Options::default() },
        ..Kernel::on("gfx900")
    };
    kernel.refuses(&[Inst::immediate(s_branch, -1)], "the step limit of 100");
}

#[test]
fn a_jump_out_of_the_code_a_trap_and_an_instruction_with_no_meaning() {
    for kernel in Kernel::each() {
        kernel.refuses(&[op(s_setpc_b64, &[], &[BUFFER])], "execution left the code");
        kernel.refuses(&[Inst::immediate(s_trap, 2)], "the wave trapped");
        kernel.refuses(&[Inst::immediate(s_setkill, 1)], "no meaning");
    }
}

#[test]
fn random_instructions_run_or_fault_but_never_panic() {
    let mut random = fastrand::Rng::with_seed(3);
    let rounds = 300;
    for kernel in Kernel::generations() {
        let options = Options { step_limit: 200, ..Options::default() };
        let kernel = Kernel { lds: 256, scratch: 64, work_items: 5, options, ..kernel };
        let mut executed = 0;
        for _ in 0..rounds {
            let mut body: Vec<_> = (2..Kernel::VGPRS)
                .map(v)
                .chain((8..12).map(s))
                .map(|to| mov(to, int((random.i32(..) >> random.u32(..32)).into())))
                .collect();
            body.extend([nop(8), random_instruction(&kernel, &mut random)]);
            executed += u32::from(!matches!(kernel.run(&body, |_| 0), Err(Error::Fault(_))));
        }
        assert!((rounds / 10..rounds).contains(&executed), "{executed} of {rounds} ran");
    }
}

/// Any opcode, on registers that the kernel has.
fn random_instruction(kernel: &Kernel, random: &mut fastrand::Rng) -> Inst {
    loop {
        let opcode = Opcode::all().nth(random.usize(..Opcode::COUNT)).unwrap();
        let info = opcode.info();
        let mut operand =
            |ty: OperandType| match (ty.dwords(kernel.target.wave_size()), random.u8(..4)) {
                (0, _) => NONE,
                (dwords, 0) => Operand::sgpr(8, dwords),
                (_, 1) => int(random.i64(-16..=64)),
                (dwords, _) => Operand::vgpr(random.u16(..5), dwords),
            };
        let mut inst = op(opcode, &info.defs.map(&mut operand), &info.srcs.map(&mut operand));
        inst.mods.clamp = info.takes_clamp() && random.bool();
        if kernel.target.supports(opcode) && kernel.target.shortest_form(&inst).is_some() {
            return inst;
        }
    }
}

#[test]
fn a_launch_that_does_not_fit_its_kernel() {
    let kernel = Kernel::on("gfx900");
    let (code, launch) = (kernel.code_object(&[mov(RESULT, ID)]), kernel.launch(|id| id));
    for (from, to, cause) in [
        ("\"test\"", "\"tset\"", "the nearest is `test`"),
        ("\"block\":[64,1,1]", "\"block\":[64,8,1]", "at most 256"),
        ("\"block\":[64,1,1]", "\"block\":[0,1,1]", "at least 1"),
        ("\"args\":[", "\"args\":[{\"null\":true},", "takes 1 arguments, not 2"),
    ] {
        let error =
            wavec_emulator::run(&code, &launch.replace(from, to), &kernel.options).unwrap_err();
        assert!(
            matches!(&error, Error::Launch { cause: found, .. } if found.contains(cause)),
            "{error}"
        );
    }
    let error = wavec_emulator::run(&code[..100], &launch, &kernel.options).unwrap_err();
    assert!(matches!(error, Error::CodeObject(_)), "{error}");
}

#[test]
fn a_wide_multiply_add_that_overlaps_its_sources() {
    let kernel = Kernel::on("gfx1100");
    let (null, pair) = (Operand::reg(Reg::NULL, 1), |first| Operand::vgpr(first, 2));
    let body = |result, kept| {
        let mad = op(v_mad_u64_u32, &[pair(result), null], &[ID, int(3), pair(3)]);
        [mov(v(3), ID), mov(v(4), int(0)), mad, mov(RESULT, v(kept))]
    };
    kernel.gives(&body(5, 6), |_| 0);
    kernel.refuses(&body(3, 3), "WideMadOverlap");
    // Over the addend's high half, only the result's high half is lost.
    kernel.gives(&body(4, 4), |id| 4 * id);
    kernel.refuses(&body(4, 5), "never-written bits");
}
