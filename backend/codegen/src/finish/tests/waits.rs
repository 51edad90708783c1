use super::*;
use crate::mir::{Counters, Memory};
use Opcode::*;

fn lds_load(to: u16) -> Inst {
    op(ds_read_b32, &[v(to)], &[v(40)])
}

fn scalar_load(to: u16) -> Inst {
    op(s_load_dword, &[s(to)], &[ss(0, 2)])
}

fn fence() -> Inst {
    let all = Counters { vector_loads: true, vector_stores: true, local: true };
    Inst::new(Op::Wait(all), &[], &[])
}

/// The operands of every wait.
fn waits(target: Target, insts: &[Inst]) -> Vec<String> {
    let outline = straight(target, insts);
    outline
        .split("; ")
        .filter_map(|line| line.strip_prefix("s_waitcnt"))
        .map(|it| it.trim().into())
        .collect()
}

#[test]
fn a_read_leaves_later_loads_in_flight() {
    assert_eq!(waits(gfx900(), &[load(0), load(1), load(2), read(0)]), ["vmcnt(2)"]);
    assert_eq!(waits(gfx900(), &[lds_load(0), lds_load(1), read(0)]), ["lgkmcnt(1)"]);
}

#[test]
fn loads_issued_together_and_read_together_share_a_wait() {
    assert_eq!(waits(gfx900(), &[load(0), load(1), load(2), read(0), read(1)]), ["vmcnt(1)"]);
}

#[test]
fn a_store_counts_with_loads_only_where_it_has_no_counter() {
    let insts = [load(0), store(1), read(0)];
    assert_eq!(waits(gfx900(), &insts), ["vmcnt(1)"]);
    assert_eq!(waits(gfx1100(), &insts), ["vmcnt(0)"]);
}

#[test]
fn a_count_stays_below_the_value_that_waits_for_nothing() {
    let insts: Vec<_> = (0..20).map(lds_load).chain([read(0)]).collect();
    assert_eq!(waits(gfx900(), &insts), ["lgkmcnt(14)"]);
}

#[test]
fn a_scalar_load_leaves_its_counter_unordered() {
    assert_eq!(
        waits(gfx900(), &[scalar_load(4), lds_load(0), lds_load(1), read(0)]),
        ["lgkmcnt(0)"]
    );
}

#[test]
fn a_flat_load_counts_on_both_counters() {
    let insts = [op(flat_load_dword, &[v(0)], &[vs(40, 2)]), load(1), read(0)];
    assert_eq!(waits(gfx900(), &insts), ["vmcnt(0) lgkmcnt(0)"]);
    assert_eq!(waits(gfx1100(), &insts), ["vmcnt(1) lgkmcnt(0)"]);
}

#[test]
fn only_another_vector_load_may_overwrite_a_pending_result() {
    assert_eq!(waits(gfx900(), &[load(50), read(1)]), ["vmcnt(0)"]);
    assert_eq!(waits(gfx900(), &[load(0), lds_load(0)]), ["vmcnt(0)"]);
    assert_eq!(waits(gfx900(), &[load(0), load(0)]), [""; 0]);
}

#[test]
fn a_store_waits_for_a_scalar_load_unless_it_is_private() {
    assert_eq!(waits(gfx1100(), &[scalar_load(4), store(0)]), ["lgkmcnt(0)"]);
    assert_eq!(
        waits(gfx1100(), &[scalar_load(4), Inst { memory: Memory::Private, ..store(0) }]),
        [""; 0]
    );
}

#[test]
fn a_soft_wait_covers_only_what_is_in_flight() {
    assert_eq!(waits(gfx1100(), &[read(0), fence()]), [""; 0]);
    assert_eq!(
        waits(gfx1100(), &[lds_load(0), store(1), fence(), fence()]),
        ["lgkmcnt(0)", "_vscnt null, 0x0"]
    );
}

#[test]
fn a_barrier_drains_the_counters_where_it_cannot_back_off() {
    let insts = [store(0), op(s_barrier, &[], &[])];
    assert_eq!(waits(gfx900(), &insts), ["vmcnt(0)"]);
    assert_eq!(waits(gfx1100(), &insts), [""; 0]);
}

#[test]
fn a_callee_waits_on_entry_and_before_it_returns() {
    assert_eq!(waits(gfx900(), &[load(0), ret()]), ["vmcnt(0) expcnt(0) lgkmcnt(0)", "vmcnt(0)"]);
    assert_eq!(waits(gfx900(), &[load(0), call(), read(0)]), [""; 0]);
    assert_eq!(waits(gfx1100(), &[call(), fence()]), ["_vscnt null, 0x0"]);
}

#[test]
fn a_join_waits_for_the_path_with_the_fewest_later_loads() {
    let blocks: &[(&[Inst], _)] = &[
        (&[load(0), load(1)], branch(2, 1)),
        (&[load(2)], jump(2)),
        (&[read(0), end()], Exit::None),
    ];
    assert!(outline(gfx1100(), blocks).contains("b2:; s_waitcnt vmcnt(1); v_not_b32"));
}

#[test]
fn a_load_is_waited_for_around_a_back_edge() {
    let blocks: &[(&[Inst], _)] =
        &[(&[], jump(1)), (&[read(0), load(0)], branch(1, 2)), (&[end()], Exit::None)];
    assert!(outline(gfx1100(), blocks).starts_with("b1:; s_waitcnt vmcnt(0); v_not_b32"));
}

#[test]
fn a_load_before_a_loop_is_waited_for_once() {
    let blocks: &[(&[Inst], _)] =
        &[(&[load(0)], jump(1)), (&[read(0)], branch(1, 2)), (&[end()], Exit::None)];
    assert!(outline(gfx1100(), blocks).contains("s_waitcnt vmcnt(0); b1:; v_not_b32"));
}

#[test]
fn a_stores_data_is_left_alone_where_it_is_read_late() {
    let store = |from| op(buffer_store_dword, &[], &[Operand::None, ss(0, 4), v(from), s(4)]);
    let insts = [store(50), store(1), read(0)];
    assert_eq!(waits(on("gfx600"), &insts), ["expcnt(1)"]);
    assert_eq!(waits(on("gfx700"), &insts), [""; 0]);
}

#[test]
fn exports_and_the_global_data_share_hold_their_sources_and_exec() {
    let mut shared = op(ds_write_b32, &[], &[v(0), v(50)]);
    shared.mods.flags.set(wavec_target::Flags::GDS, true);
    for access in [op(exp, &[], &[v(0), v(1), v(2), v(50)]), shared] {
        for overwrite in [read(0), op(s_and_saveexec_b64, &[ss(0, 2)], &[ss(2, 2)])] {
            assert_eq!(waits(on("gfx803"), &[access, overwrite]), ["expcnt(0)"]);
        }
    }
}

#[test]
fn flat_loads_of_global_memory_return_in_order() {
    let insts = |is_global| {
        let load = |to| Inst { is_global, ..op(flat_load_dword, &[v(to)], &[vs(40, 2)]) };
        [load(0), load(1), read(0)]
    };
    assert_eq!(waits(on("gfx803"), &insts(true)), ["vmcnt(1)"]);
    assert_eq!(waits(on("gfx803"), &insts(false)), ["vmcnt(0) lgkmcnt(0)"]);
}
