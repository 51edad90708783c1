//! The registers, the start of a wave and the memory instructions of CDNA.

use wavec_target::Opcode::*;
use wavec_target::{Counter, Flags, HwField, Inst, Modifiers, Operand, Reg};

use crate::kernel::*;

const M0: Operand = Operand::reg(Reg::M0, 1);

fn through(agpr: Operand) -> [Inst; 4] {
    [
        nop(2),
        op(v_accvgpr_write_b32, &[agpr], &[ID]),
        nop(3),
        op(v_accvgpr_read_b32, &[RESULT], &[agpr]),
    ]
}

#[test]
fn accumulation_registers_have_their_own_count_in_either_kind_of_file() {
    for processor in ["gfx908", "gfx90a"] {
        let kernel = Kernel { agprs: 3, ..Kernel::on(processor) };
        let body = |agpr| [&through(agpr)[..], &[nop(2)]].concat();
        kernel.gives(&body(a(2)), |id| id);
        kernel.refuses(&body(a(3)), "needs 4 AGPRs, and the kernel declares 3");
    }
}

#[test]
fn a_vgpr_may_not_reach_into_the_accumulation_registers() {
    let kernel = Kernel { vgprs: 8, agprs: 8, ..Kernel::on("gfx90a") };
    kernel.gives(&[mov(v(7), ID), mov(RESULT, v(7))], |id| id);
    kernel.refuses(&[mov(v(8), ID)], "needs 9 VGPRs, and the kernel declares 8");
}

#[test]
fn a_load_into_an_accumulation_register_needs_its_wait() {
    let kernel = Kernel { agprs: 1, ..Kernel::on("gfx942") };
    let body =
        [load(a(0)), kernel.wait(Counter::Vm, 0), op(v_accvgpr_read_b32, &[RESULT], &[a(0)])];
    kernel.needs(&body, 1, |_| FILL, "a0 is read before its wait");
}

#[test]
fn a_wide_shift_may_not_take_its_amount_from_the_last_register() {
    let body = [
        mov(v(7), int(1)),
        op(v_lshlrev_b64, &[Operand::vgpr(2, 2)], &[v(7), Operand::vgpr(0, 2)]),
    ];
    Kernel { vgprs: 8, ..Kernel::on("gfx90a") }.refuses(&body, "WideShiftAmount");
    Kernel { vgprs: 9, ..Kernel::on("gfx90a") }.gives(&body, |id| 2 * id);
    Kernel { vgprs: 8, ..Kernel::on("gfx908") }.gives(&body, |id| 2 * id);
}

#[test]
fn an_odd_tuple_does_not_run() {
    let body = [op(v_lshlrev_b64, &[Operand::vgpr(3, 2)], &[int(1), Operand::vgpr(0, 2)])];
    let [lenient, strict] = ["gfx908", "gfx90a"].map(Kernel::on);
    let mut code = Vec::new();
    lenient.target.encode(&body[0], &mut code).unwrap();
    let mut object = strict.code_object(&[nop(1), nop(1)]);
    let nops = [0, 0, 0x80, 0xbf].repeat(2);
    let at = object.windows(nops.len()).position(|it| it == nops).unwrap();
    object[at..][..code.len()].copy_from_slice(&code);
    let error = wavec_emulator::run(&object, &strict.launch(|_| 0), &strict.options).unwrap_err();
    assert!(error.to_string().contains("is no instruction of gfx90a"), "{error}");
}

#[test]
fn preloaded_kernargs_are_there_under_either_firmware() {
    for processor in ["gfx90a", "gfx942"] {
        let kernel = Kernel { preloads: true, ..Kernel::on(processor) };
        let (code, launch) = (kernel.code_object(&[mov(RESULT, ID)]), kernel.launch(|id| id));
        let older = launch.replace(r#""grid""#, r#""kernarg_preload":false,"grid""#);
        let [skipping, loading] =
            [launch, older].map(|it| wavec_emulator::run(&code, &it, &kernel.options).unwrap());
        assert_eq!(loading.instructions - skipping.instructions, 63);
    }
}

#[test]
fn packed_singles_take_their_halves_as_selected() {
    let (pair, float) = (Operand::vgpr(2, 2), |value: f32| int(value.to_bits().into()));
    let swapped = Modifiers { op_sel: 0b10, op_sel_hi: 0b01, neg_hi: 0b01, ..Modifiers::NONE };
    let body = [
        mov(v(2), float(3.0)),
        mov(v(3), float(5.0)),
        op(v_pk_add_f32, &[pair], &[pair, pair]).with_mods(swapped),
        op(v_mul_f32, &[RESULT], &[v(2), v(3)]),
    ];
    Kernel::on("gfx90a").gives(&body, |_| (8.0f32 * -2.0).to_bits());
}

#[test]
fn an_eight_bit_float_means_what_the_processor_says() {
    let high = Modifiers { op_sel: Modifiers::RESULT_HIGH, ..Modifiers::NONE };
    let body = [
        mov(RESULT, int(0x1234)),
        mov(v(3), int((-1.5f32).to_bits().into())),
        op(v_cvt_pk_fp8_f32, &[RESULT], &[v(3), int(0), RESULT]).with_mods(high),
    ];
    Kernel::on("gfx942").gives(&body, |_| 0x00c4_1234);
    Kernel::on("gfx950").gives(&body, |_| 0x00bc_1234);
    Kernel::on("gfx1201").gives(&body, |_| 0x00bc_1234);
}

#[test]
fn a_wide_load_into_lds_gives_each_lane_four_dwords_beyond_64_kib() {
    const BASE: i64 = 0x1_0000;
    let kernel = Kernel { lds: BASE as u32 + 1024, ..Kernel::on("gfx950") };
    let body = [
        mov(M0, int(BASE)),
        mov(v(3), int(0)),
        flagged(op(global_load_lds_dwordx4, &[], &[v(3), BUFFER]), Flags::LDS),
        op(v_lshl_add_u32, &[v(4)], &[ID, int(4), M0]),
        kernel.wait(Counter::Vm, 0),
        offset(op(ds_read_b32, &[RESULT], &[v(4)]), 12),
        kernel.wait(Counter::Lgkm, 0),
    ];
    kernel.needs(&body, 4, |_| FILL, "LDS is reached before the wait");
}

#[test]
fn a_transposing_read_gives_each_lane_a_column() {
    let kernel = Kernel { lds: 512, ..Kernel::on("gfx950") };
    let body = [
        // Each half of LDS holds its own number.
        op(v_lshlrev_b32, &[v(6)], &[int(3), ID]),
        mov(v(3), int(0x1_0001)),
        op(v_mul_lo_u32, &[v(3)], &[OFFSET, v(3)]),
        op(v_add_nc_u32, &[v(4)], &[int(0x1_0000), v(3)]),
        op(v_add_nc_u32, &[v(5)], &[int(0x3_0002), v(3)]),
        op(ds_write_b64, &[], &[v(6), Operand::vgpr(4, 2)]),
        op(ds_read_b64_tr_b16, &[Operand::vgpr(2, 2)], &[v(6)]),
        kernel.wait(Counter::Lgkm, 0),
    ];
    kernel.gives(&body, |id| (id / 16 * 64 + id % 16) * 0x1_0001 + (16 << 16));
    kernel.refuses(&[&[kernel.set_exec(3)], &body[..]].concat(), "every lane");
}

#[test]
fn append_counts_the_active_lanes() {
    let kernel = Kernel { lds: 16, ..Kernel::on("gfx942") };
    let body = [
        mov(v(3), int(8)),
        op(ds_write_b32, &[], &[v(3), v(3)]),
        mov(M0, int(4)),
        offset(op(ds_append, &[v(4)], &[]), 4),
        offset(op(ds_consume, &[RESULT], &[]), 4),
        kernel.wait(Counter::Lgkm, 0),
    ];
    kernel.gives(&body, |_| 8 + 64);
}

#[test]
fn a_sliding_sum_of_differences_fills_four_registers() {
    let body = [
        mov(v(2), int(0x0403_0201)),
        mov(v(3), int(0x0807_0605)),
        mov(v(7), int(100)),
        op(
            v_mqsad_u32_u8,
            &[Operand::vgpr(8, 4)],
            &[Operand::vgpr(2, 2), int(1), Operand::vgpr(4, 4)],
        ),
        mov(RESULT, v(11)),
    ];
    Kernel { vgprs: 12, ..Kernel::on("gfx90a") }.gives(&body, |_| 103);
}

#[test]
fn the_overflow_bit_keeps_narrow_results_finite_but_not_an_infinity() {
    let kernel = Kernel::on("gfx950");
    let bit = kernel.target.hw_field(HwField::ModeFp16Overflow).unwrap().pack();
    let set = offset(op(s_setreg_imm32_b32, &[], &[Operand::Literal(1)]), bit.into());
    let [large, infinity] = [-1e9, f32::INFINITY].map(|it| int(it.to_bits().into()));
    let setup =
        [mov(RESULT, int(0)), mov(v(3), large), mov(v(4), infinity), mov(v(5), int(0x7000))];
    for (inst, overflowed, saturated) in [
        (op(v_cvt_pk_bf8_f32, &[RESULT], &[v(3), v(4), RESULT]), 0x7cfc, 0x7cfb),
        (op(v_cvt_pk_f16_f32, &[RESULT], &[v(3), v(4)]), 0x7c00_fc00, 0x7c00_fbff),
        (op(v_mul_f16, &[RESULT], &[v(5), v(5)]), 0x7c00, 0x7bff),
    ] {
        kernel.gives(&[&setup[..], &[inst]].concat(), |_| overflowed);
        kernel.gives(&[&[set], &setup[..], &[inst]].concat(), |_| saturated);
    }
}
