//! The hazards of the processors that have accumulation registers.

use super::*;
use Opcode::*;

fn agprs(index: u16, len: u8) -> Operand {
    special(Reg::agpr(index), len)
}

/// Of two passes.
fn small_product(to: u16, accumulator: u16) -> Inst {
    op(v_mfma_f32_4x4x1_16b_f32, &[agprs(to, 4)], &[v(50), v(1), agprs(accumulator, 4)])
}

fn large_product() -> Inst {
    op(v_mfma_f32_32x32x8_f16, &[agprs(0, 16)], &[vs(0, 2), vs(2, 2), agprs(0, 16)])
}

fn read_agpr(index: u16) -> Inst {
    op(v_accvgpr_read_b32, &[v(7)], &[agprs(index, 1)])
}

/// The wait states that are put into `insts`, on gfx908, gfx90a, gfx942 and gfx950.
fn wait_states(insts: &[Inst]) -> [u32; 4] {
    ["gfx908", "gfx90a", "gfx942", "gfx950"].map(|processor| {
        let outline = straight(on(processor), insts);
        let nops = outline.split("; ").filter_map(|line| line.strip_prefix("s_nop "));
        nops.map(|count| count.parse::<u32>().unwrap() + 1).sum()
    })
}

#[test]
fn a_result_is_waited_for_by_the_passes_and_the_class_of_its_instruction() {
    assert_eq!(wait_states(&[small_product(0, 0), read_agpr(3)]), [4, 5, 4, 4]);
    assert_eq!(wait_states(&[large_product(), read_agpr(3)]), [18, 19, 11, 12]);
    assert_eq!(wait_states(&[large_product(), read_agpr(16)]), [0; 4]);
}

#[test]
fn a_whole_accumulator_is_passed_on_sooner_than_a_part() {
    assert_eq!(wait_states(&[large_product(), large_product()]), [0; 4]);
    assert_eq!(wait_states(&[large_product(), small_product(16, 4)]), [2, 16, 9, 10]);
}

#[test]
fn ordinary_results_reach_other_units_late() {
    assert_eq!(wait_states(&[read(0), small_product(0, 0)]), [2; 4]);
    assert_eq!(wait_states(&[read(0), op(v_readfirstlane_b32, &[s(0)], &[v(50)])]), [0, 0, 1, 1]);
    assert_eq!(wait_states(&[op(v_rcp_f32, &[v(0)], &[v(1)]), read(0)]), [0, 0, 1, 1]);
    let compare = op(v_cmp_eq_u32, &[ss(4, 2)], &[v(0), v(1)]);
    let select = op(v_cndmask_b32, &[v(0)], &[v(1), v(2), ss(4, 2)]);
    assert_eq!(wait_states(&[compare, select]), [0, 0, 2, 2]);
}

#[test]
fn a_result_is_complete_once_its_function_has_returned() {
    assert_eq!(wait_states(&[filler(2), vec![large_product(), ret()]].concat()), [17, 18, 10, 11]);
}
