use super::*;
use Opcode::*;
use wavec_target::{Dpp, Extension, Feature, HwField, HwRegister, Modifiers};

fn read_lane(to: u16) -> Inst {
    op(v_readfirstlane_b32, &[s(to)], &[v(0)])
}

fn load_at_base() -> Inst {
    op(global_load_dword, &[v(1)], &[v(2), ss(4, 2)])
}

fn immediate(inst: Inst, value: u16) -> Inst {
    Inst { mods: Modifiers::offset(value.into()), ..inst }
}

fn lds_store() -> Inst {
    op(ds_write_b32, &[], &[v(40), v(41)])
}

fn dpp_move(from: u16) -> Inst {
    let dpp =
        Dpp { control: 0, row_mask: 15, bank_mask: 15, bound_ctrl: true, fetch_inactive: false };
    Inst {
        mods: Modifiers::NONE.with_extension(Extension::Dpp(dpp)),
        ..op(v_mov_b32, &[v(3)], &[v(from)])
    }
}

fn reciprocal(to: u16) -> Inst {
    op(v_rcp_f32, &[v(to)], &[v(9)])
}

/// What is inserted between two instructions.
fn between(target: Target, first: Inst, second: Inst) -> String {
    let outline = straight(target, &[first, second]);
    let lines: Vec<_> = outline.split("; ").collect();
    lines[1..lines.len() - 1].join("; ")
}

#[test]
fn each_rule_gets_its_wait_states() {
    let target = gfx900();
    let (vcc, exec) = (special(Reg::VCC, 2), special(Reg::EXEC, 2));
    let hwreg = |opcode, defs, srcs, bits: Option<wavec_target::HwregBits>| {
        immediate(op(opcode, defs, srcs), bits.unwrap().pack())
    };
    let (mode, traps) =
        (target.hw_register(HwRegister::Mode), target.hw_register(HwRegister::Trapsts));
    let (s0, set_m0) = ([s(0)], op(s_mov_b32, &[special(Reg::M0, 1)], &[s(0)]));
    let wide_store = op(global_store_dwordx4, &[], &[vs(40, 2), Operand::None, vs(48, 4)]);
    for (first, second, nop) in [
        (read_lane(4), load_at_base(), 4),
        (read_lane(4), op(v_readlane_b32, &[s(5)], &[v(0), s(4)]), 3),
        (
            op(v_cmp_eq_u32, &[vcc], &[v(0), v(1)]),
            op(v_div_fmas_f32, &[v(0)], &[v(0), v(1), v(2), vcc]),
            3,
        ),
        (hwreg(s_setreg_b32, &[], &s0, mode), hwreg(s_getreg_b32, &s0, &[], mode), 1),
        (hwreg(s_setreg_b32, &[], &s0, target.hw_field(HwField::ModeVskip)), read(0), 1),
        (hwreg(s_setreg_b32, &[], &s0, traps), op(s_rfe_b64, &[], &[ss(0, 2)]), 0),
        (wide_store, read(0), 0),
        (read(0), dpp_move(50), 1),
        (op(v_cmp_eq_u32, &[exec], &[v(0), v(1)]), dpp_move(0), 4),
        (set_m0, op(s_ttracedata, &[], &[]), 0),
        (set_m0, op(s_movrels_b32, &[s(1)], &[s(2)]), 0),
    ] {
        assert_eq!(between(target, first, second), format!("s_nop {nop}"), "{first} then {second}");
    }
}

#[test]
fn other_registers_and_other_processors_need_nothing() {
    assert_eq!(between(gfx900(), read_lane(6), load_at_base()), "");
    assert_eq!(between(gfx1100(), read_lane(4), load_at_base()), "");
    assert_eq!(between(gfx900(), reciprocal(0), read(0)), "");
}

#[test]
fn the_shortest_path_counts() {
    let blocks: &[(&[Inst], _)] = &[
        (&[read_lane(4)], branch(2, 1)),
        (&filler(8), jump(2)),
        (&[load_at_base(), end()], Exit::None),
    ];
    assert!(outline(gfx900(), blocks).contains("b2:; s_nop 3; global_load_dword"));
}

#[test]
fn a_hazard_is_seen_around_a_back_edge() {
    let blocks: &[(&[Inst], _)] =
        &[(&[], jump(1)), (&[load_at_base(), read_lane(4)], branch(1, 2)), (&[end()], Exit::None)];
    assert!(outline(gfx900(), blocks).starts_with("b1:; s_nop 3; global_load_dword"));
}

#[test]
fn no_hazard_crosses_a_call() {
    assert_eq!(between(gfx900(), read_lane(8), call()), "s_nop 3");
    assert_eq!(between(gfx900(), call(), op(v_readlane_b32, &[s(5)], &[v(0), s(4)])), "s_nop 2");
    assert!(between(gfx1100(), reciprocal(0), call()).starts_with("s_waitcnt_depctr"));
}

#[test]
fn a_run_that_could_not_be_replayed_is_broken() {
    let without_xnack = gfx900().with_feature(Feature::Xnack, false);
    for (first, second) in [(load(0), load(40)), (load(0), store(1))] {
        assert_eq!(between(gfx900(), first, second), "s_nop 0");
        assert_eq!(between(without_xnack, first, second), "");
    }
    assert_eq!(between(gfx900(), load(0), load(1)), "");
    assert_eq!(between(gfx900(), store(0), store(1)), "");
}

#[test]
fn nothing_joins_a_run_that_has_overwritten_what_it_reads() {
    let ending = "global_load_dword; s_nop 0; global_load_dword";
    assert_eq!(
        straight(gfx900(), &[store(0), load(0), load(1)]),
        format!("global_store_dword; {ending}")
    );
    assert_eq!(straight(gfx900(), &[load(41), load_at_base()]), ending);
}

#[test]
fn a_transcendental_is_waited_for_within_its_window() {
    let is_waited = |others: &[Inst]| {
        straight(gfx1100(), &[&[reciprocal(0)], others, &[read(0)]].concat())
            .contains("s_waitcnt_depctr")
    };
    assert!(is_waited(&filler(5)) && !is_waited(&filler(6)));
    assert!(is_waited(&[reciprocal(1)]) && !is_waited(&[reciprocal(1), reciprocal(2)]));
    assert!(!is_waited(&[store(1)]));
}

#[test]
fn a_permute_does_not_follow_a_write_of_exec_directly() {
    let permute = op(v_permlane16_b32, &[v(1)], &[v(2), s(0), s(1), v(1)]);
    assert_eq!(between(gfx1100(), op(v_cmpx_eq_u32, &[], &[v(0), v(1)]), permute), "v_mov_b32");
}

#[test]
fn a_matrix_result_is_not_the_next_ones_factor() {
    let multiply =
        |to, from| op(v_wmma_f32_16x16x16_f16, &[vs(to, 8)], &[vs(from, 8), vs(32, 8), vs(to, 8)]);
    assert_eq!(between(gfx1100(), multiply(0, 8), multiply(16, 0)), "v_nop");
    assert_eq!(between(gfx1100(), multiply(0, 8), multiply(0, 8)), "");
}

#[test]
fn a_wide_multiply_that_overlaps_its_source_is_refused() {
    let multiply = op(v_mad_u64_u32, &[vs(0, 2), s(0)], &[v(0), v(2), vs(4, 2)]);
    let result = assemble(
        &function(&[(&[multiply], Exit::None)]),
        &gfx1100(),
        Traits { is_entry: true, may_export: false, optimize: true },
    );
    assert!(result.unwrap_err().cause.contains("`v_mad_u64_u32` may not overlap"));
}

#[test]
fn wide_waves_wait_for_masks_and_for_forwarding() {
    let wide = gfx1100().with_wave_size(64).unwrap();
    let select = op(v_cndmask_b32, &[v(0)], &[v(1), v(2), ss(4, 2)]);
    let copy = |to, from| op(s_mov_b64, &[to], &[from]);
    let write_exec = copy(special(Reg::EXEC, 2), ss(8, 2));
    let read_both = op(v_xor_b32, &[v(3)], &[v(0), v(50)]);
    for insts in [
        &[select, copy(ss(4, 2), ss(8, 2)), copy(ss(10, 2), ss(4, 2))][..],
        &[select, op(v_cmp_eq_u32, &[ss(4, 2)], &[v(5), v(6)]), copy(ss(10, 2), ss(4, 2))],
        &[select, write_exec, read(9), read_both],
    ] {
        let outline = straight(wide, insts);
        assert!(outline.rsplit("; ").nth(1).unwrap().starts_with("s_waitcnt_depctr"), "{outline}");
        assert!(!straight(wide, &insts[1..]).contains("s_waitcnt_depctr"));
    }
}

#[test]
fn the_first_generation_keeps_scalar_loads_from_fresh_sgprs() {
    let (load, buffer_load) =
        (op(s_load_dword, &[s(8)], &[ss(4, 2)]), op(s_buffer_load_dword, &[s(8)], &[ss(4, 4)]));
    let copy = op(s_mov_b32, &[s(4)], &[s(0)]);
    for (first, second) in [(read_lane(4), load), (copy, buffer_load)] {
        assert_eq!(between(on("gfx600"), first, second), "s_nop 3");
        assert_eq!(between(on("gfx700"), first, second), "");
    }
    assert_eq!(between(on("gfx600"), copy, load), "");
}

#[test]
fn scalars_are_not_overwritten_while_another_unit_reads_them() {
    let exec = special(Reg::EXEC, 1);
    let copy = |to, from| op(s_mov_b32, &[to], &[from]);
    let (compare, scalar_load) =
        (op(v_cmpx_eq_u32, &[], &[v(5), v(6)]), op(s_load_dword, &[s(8)], &[ss(4, 2)]));
    for (first, second, remedy) in [
        (load_at_base(), copy(s(5), s(0)), "s_waitcnt_depctr 0xffe3"),
        (lds_store(), copy(exec, s(0)), "s_waitcnt_depctr 0xffe3"),
        (lds_store(), op(s_and_saveexec_b32, &[s(1)], &[s(0)]), "s_waitcnt_depctr 0xffe3"),
        (scalar_load, read_lane(4), "s_mov_b32"),
        (copy(s(0), exec), compare, "s_waitcnt_depctr 0xfffe"),
    ] {
        assert_eq!(between(on("gfx1010"), first, second), remedy, "{first} then {second}");
        assert_eq!(between(on("gfx1030"), first, second), "");
    }
}

#[test]
fn the_denormal_mode_waits_for_a_float_atomic() {
    let atomic = op(global_atomic_fmax, &[], &[vs(40, 2), Operand::None, v(0)]);
    assert_eq!(between(on("gfx1030"), atomic, op(s_denorm_mode, &[], &[])), "s_nop 2");
}

#[test]
fn lds_and_other_memory_are_kept_apart_across_a_branch() {
    let is_waited = |processor, first, second| {
        let blocks: &[(&[Inst], _)] =
            &[(&[first], branch(2, 1)), (&[second], jump(2)), (&[end()], Exit::None)];
        outline(on(processor), blocks).contains("b2; s_waitcnt_vscnt null, 0x0")
    };
    assert!(
        is_waited("gfx1010", lds_store(), load(0)) && is_waited("gfx1010", load(0), lds_store())
    );
    assert!(!is_waited("gfx1010", load(0), load(1)) && !is_waited("gfx1030", lds_store(), load(0)));
    assert_eq!(between(on("gfx1010"), lds_store(), load(0)), "");
    assert_eq!(between(on("gfx1010"), call(), load(0)), "s_waitcnt_vscnt null, 0x0");
}

#[test]
fn a_shader_leaves_no_hazard_to_the_code_that_it_runs_on_into() {
    let runs_on = Inst::new(Op::Return(0), &[], &[]);
    assert_eq!(straight(gfx900(), &[read_lane(0), runs_on]), "v_readfirstlane_b32; s_nop 4");
    let outline = straight(on("gfx1010"), &[store(0), runs_on]);
    assert!(outline.contains("s_waitcnt_vscnt") && outline.contains("depctr 0xffe3"), "{outline}");
}
