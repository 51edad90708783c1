//! Which instructions stand for the machine IR's: short forms, pairs, hints and addresses.

use super::*;
use crate::finish::{RelocationKind, Usage};
use Opcode::*;
use Operand::Literal;
use wavec_ir::{GlobalId, SymbolId};
use wavec_target::Modifiers;

fn listing(target: Target, insts: &[Inst]) -> String {
    let listing = finish(target, &[(insts, Exit::None)]).listing;
    listing.lines().map(str::trim).collect::<Vec<_>>().join("; ")
}

#[test]
fn instructions_take_their_shortest_equivalent() {
    for (inst, short) in [
        (op(v_fma_f32, &[v(0)], &[v(1), s(2), v(0)]), "v_fmac_f32_e32 v0, s2, v1"),
        (op(v_fma_f32, &[v(0)], &[v(1), v(2), Literal(0x1234)]), "v_fmaak_f32 v0, v1, v2, 0x1234"),
        (op(v_fma_f32, &[v(0)], &[Literal(0x1234), v(1), v(2)]), "v_fmamk_f32 v0, v1, 0x1234, v2"),
        (op(v_mov_b32, &[v(0)], &[Literal(1 << 31)]), "v_bfrev_b32_e32 v0, 1"),
        (op(v_mov_b32, &[v(0)], &[Literal(!63)]), "v_not_b32_e32 v0, 63"),
        (op(s_mov_b32, &[s(0)], &[Literal(!0xff)]), "s_movk_i32 s0, 0xff00"),
        (op(s_mov_b32, &[s(0)], &[Literal(0xff00)]), "s_bfm_b32 s0, 8, 8"),
        (op(s_add_i32, &[s(0)], &[Literal(300), s(0)]), "s_addk_i32 s0, 0x12c"),
        (op(s_mul_i32, &[s(0)], &[s(0), Literal(300)]), "s_mulk_i32 s0, 0x12c"),
        (op(s_cmp_lt_u32, &[], &[Literal(0x9000), s(0)]), "s_cmpk_gt_u32 s0, 0x9000"),
        (op(s_cmp_lt_i32, &[], &[s(0), Literal(0x9000)]), "s_cmp_lt_i32 s0, 0x9000"),
    ] {
        assert_eq!(listing(gfx1100(), &[inst]), short);
    }
}

#[test]
fn an_addition_whose_carry_is_read_stays_long() {
    let add = op(s_add_u32, &[s(0)], &[s(0), Literal(300)]);
    assert_eq!(straight(gfx900(), &[add]), "s_addk_i32");
    assert_eq!(
        straight(gfx900(), &[add, op(s_addc_u32, &[s(1)], &[s(1), s(2)])]),
        "s_add_u32; s_addc_u32"
    );
}

#[test]
fn independent_instructions_issue_as_a_pair() {
    let add = |to, a, b| op(v_add_f32, &[v(to)], &[v(a), v(b)]);
    let pair = "v_dual_add_f32 v0, v4, v5 :: v_dual_add_f32 v1, v6, v7";
    assert_eq!(
        listing(gfx1100(), &[add(0, 4, 5), read(0), add(1, 6, 7)]),
        format!("{pair}; v_not_b32_e32 v50, v0")
    );
    assert_eq!(
        straight(gfx1100(), &[add(0, 4, 5), read(1), add(1, 6, 7)]),
        "v_not_b32; v_dual_add_f32"
    );
    assert_eq!(straight(gfx1100(), &[add(0, 4, 5), add(1, 0, 7)]), "v_add_f32; v_add_f32");
    assert!(!straight(gfx1100(), &[load(6), add(0, 4, 5), read(0), add(1, 6, 7)]).contains("dual"));
    let write_exec = op(s_mov_b32, &[special(Reg::EXEC, 1)], &[s(0)]);
    assert!(!straight(gfx1100(), &[add(0, 4, 5), write_exec, add(1, 6, 7)]).contains("dual"));
}

#[test]
fn a_run_of_loads_is_a_clause() {
    let loads = [load(0), load(1), load(2)];
    assert!(straight(gfx1100(), &loads).starts_with("s_clause 0x2; "));
    assert!(!straight(gfx900(), &loads).contains("s_clause"));
}

#[test]
fn one_hint_names_two_dependences_in_a_loop() {
    let chain = [read(0), read(50), read(50)];
    let outline = outline(gfx1100(), &[(&chain, branch(0, 1)), (&[end()], Exit::None)]);
    let hint = "s_delay_alu instid0(VALU_DEP_1) | instskip(NEXT) | instid1(VALU_DEP_1)";
    assert!(
        outline.starts_with(&format!("b0:; v_not_b32; {hint}; v_not_b32; v_not_b32; ")),
        "{outline}"
    );
    assert!(!straight(gfx1100(), &chain).contains("s_delay_alu"));
}

#[test]
fn an_address_is_relative_to_the_program_counter() {
    let symbol = SymbolId::Global(GlobalId(0));
    let address =
        Inst { mods: Modifiers::offset(16), ..Inst::new(Op::Address(symbol), &[ss(4, 2)], &[]) };
    let code = finish(gfx900(), &[(&[address], Exit::None)]);
    let relocations: Vec<_> =
        code.relocations.iter().map(|it| (it.offset, it.kind, it.addend)).collect();
    assert_eq!(
        relocations,
        [(8, RelocationKind::RelativeLow, 20), (16, RelocationKind::RelativeHigh, 28)]
    );
    assert!(code.listing.contains("s_addc_u32 s5, s5, symbol@rel32@hi+28"));
}

#[test]
fn usage_counts_the_highest_register_of_each_file() {
    let compare = op(v_cmp_eq_u64, &[special(Reg::VCC, 2)], &[ss(6, 2), vs(3, 2)]);
    let usage = finish(gfx900(), &[(&[compare], Exit::None)]).usage;
    assert_eq!(usage, Usage { agprs: 0, sgprs: 8, vgprs: 5, vcc: true, flat_scratch: false });
}
