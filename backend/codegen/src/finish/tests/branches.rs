use super::*;

fn skip(over: u32, into: u32) -> Exit {
    Exit::Skip { over: Block(over), into: Block(into) }
}

#[test]
fn a_branch_to_the_next_block_is_inverted_and_goes_through_empty_blocks() {
    let blocks: &[(&[Inst], _)] = &[
        (&[], branch(1, 2)),
        (&[read(0)], jump(3)),
        (&[], jump(3)),
        (&[read(0), end()], Exit::None),
    ];
    assert_eq!(outline(gfx900(), blocks), "s_cbranch_scc0 b3; v_not_b32; b3:; v_not_b32; s_endpgm");
}

#[test]
fn a_jump_to_the_end_is_the_end() {
    let blocks: &[(&[Inst], _)] = &[
        (&[], branch(2, 1)),
        (&[read(0)], jump(3)),
        (&[store(0)], jump(3)),
        (&[end()], Exit::None),
    ];
    assert_eq!(
        outline(gfx900(), blocks),
        "s_cbranch_scc1 b2; v_not_b32; s_endpgm; b2:; global_store_dword; s_endpgm"
    );
}

#[test]
fn an_empty_loop_stays_a_loop() {
    assert_eq!(
        outline(gfx900(), &[(&[read(0)], jump(1)), (&[], jump(1))]),
        "v_not_b32; b1:; s_branch b1"
    );
}

#[test]
fn only_a_short_harmless_region_runs_without_lanes() {
    let is_skipped = |region: &[Inst]| {
        outline(gfx900(), &[(&[], skip(2, 1)), (region, jump(2)), (&[end()], Exit::None)])
            .contains("execz")
    };
    assert!(!is_skipped(&[read(0), store(50)]));
    assert!(is_skipped(&filler(40)));
    assert!(is_skipped(&[call()]));
    assert!(is_skipped(&[op(Opcode::s_barrier, &[], &[])]));
    assert!(is_skipped(&[op(Opcode::s_load_dword, &[s(4)], &[ss(0, 2)])]));
    assert!(is_skipped(&[op(Opcode::v_readfirstlane_b32, &[s(4)], &[v(0)])]));
}

/// Follows the bytes with SCC always set or clear, and counts the fillers passed until the end, or
/// until the start comes round again.
fn fillers_run(target: Target, bytes: &[u8], scc: bool) -> usize {
    let (mut at, mut count) = (0, 0);
    loop {
        let (inst, length) = target.decode(&bytes[at..]).unwrap();
        at += length;
        let is_taken = match inst.opcode {
            Opcode::s_endpgm => return count,
            Opcode::s_cbranch_scc0 => !scc,
            Opcode::s_cbranch_scc1 => scc,
            opcode => opcode == Opcode::s_branch,
        };
        count += usize::from(inst.opcode == Opcode::v_not_b32);
        if is_taken {
            at = at.strict_add_signed(4 * inst.mods.offset as i16 as isize);
        }
        if at == 0 {
            return count + 1;
        }
    }
}

#[test]
fn branches_reach_across_any_distance() {
    for length in [32_760, 32_770, 100_000] {
        let long = filler(length);
        let forward =
            finish(gfx900(), &[(&[], branch(2, 1)), (&long, jump(2)), (&[end()], Exit::None)]);
        assert_eq!(
            [true, false].map(|scc| fillers_run(gfx900(), &forward.bytes, scc)),
            [0, length]
        );
        let back = finish(gfx900(), &[(&long, branch(0, 1)), (&[end()], Exit::None)]);
        assert_eq!(
            [true, false].map(|scc| fillers_run(gfx900(), &back.bytes, scc)),
            [length + 1, length]
        );
    }
}

fn decoded(target: Target, mut bytes: &[u8]) -> Vec<wavec_target::Inst> {
    let next = || {
        let (inst, length) = target.decode(bytes)?;
        bytes = &bytes[length..];
        Some(inst)
    };
    std::iter::from_fn(next).collect()
}

#[test]
fn no_branch_has_the_faulty_distance_even_after_another_is_lengthened() {
    let distances = |processor| {
        let (near, rest) = (filler(1), filler(60));
        // The first branch is one short of the distance, until the second gets its `s_nop`.
        let blocks: &[(&[Inst], _)] = &[
            (&[], branch(3, 1)),
            (&near, branch(4, 2)),
            (&rest, jump(3)),
            (&filler(3), jump(4)),
            (&[end()], Exit::None),
        ];
        let insts = decoded(on(processor), &finish(on(processor), blocks).bytes);
        let branches = insts.into_iter().filter(|inst| inst.opcode.info().branch());
        branches.map(|inst| inst.mods.offset).collect::<Vec<_>>()
    };
    assert_eq!(distances("gfx1030"), [0x3e, 0x3f]);
    assert_eq!(distances("gfx1010"), [0x40, 0x40]);
}

#[test]
fn a_jump_over_islands_does_not_part_lds_from_other_memory() {
    let target = on("gfx1010");
    let lds = op(Opcode::ds_write_b32, &[], &[v(40), v(41)]);
    let long = [&[lds], &filler(40_000)[..], &[store(0)]].concat();
    let code = finish(target, &[(&[], branch(2, 1)), (&long, jump(2)), (&[end()], Exit::None)]);
    assert_eq!([true, false].map(|scc| fillers_run(target, &code.bytes, scc)), [0, 40_000]);
    let insts = decoded(target, &code.bytes);
    let jump = insts.iter().position(|inst| inst.opcode == Opcode::s_branch).unwrap();
    assert_eq!(insts[jump - 1].opcode, Opcode::s_waitcnt_vscnt);
}
