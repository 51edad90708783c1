//! Matrix instructions, with sources that differ from lane to lane so that the layouts show.

use wavec_target::Opcode::*;
use wavec_target::{Inst, MatrixControls, Modifiers, Operand};

use crate::kernel::*;

fn kernel(processor: &str) -> Kernel {
    Kernel { vgprs: 32, ..Kernel::on(processor) }
}

fn vs(first: u16, dwords: u8) -> Operand {
    Operand::vgpr(first, dwords)
}

fn fill(registers: std::ops::Range<u16>, value: Operand) -> Vec<Inst> {
    registers.map(|at| mov(v(at), value)).collect()
}

/// `product`, with more than enough wait states on each side, and then its result as an integer.
fn run(product: &[Inst], result: Operand) -> Vec<Inst> {
    [&[nop(4)], product, &[nop(8); 3], &[op(v_cvt_u32_f32, &[RESULT], &[result])]].concat()
}

#[test]
fn an_mfma_has_a_row_and_a_column_in_each_lane_and_four_rows_of_the_result() {
    let product = op(v_mfma_f32_16x16x4_f32, &[vs(4, 4)], &[v(3), v(3), int(0)]);
    let body = |product| [vec![op(v_cvt_f32_u32, &[v(3)], &[ID])], run(&[product], v(5))].concat();
    let row = |id: u32| id / 16 * 4 + 1;
    kernel("gfx942").gives(&body(product), |id| {
        (0..4).map(|step| (16 * step + row(id)) * (16 * step + id % 16)).sum()
    });
    let last_quarter = Modifiers::NONE.with_matrix(MatrixControls { cbsz: 0, abid: 0, blgp: 7 });
    kernel("gfx942").gives(&body(product.with_mods(last_quarter)), |id| {
        (0..4).map(|step| (16 * step + row(id)) * (48 + id % 16)).sum()
    });
}

#[test]
fn a_never_written_element_spoils_only_its_row() {
    let kernel = kernel("gfx90a");
    let product = op(v_mfma_f32_16x16x4_f32, &[vs(4, 4)], &[v(3), v(8), int(0)]);
    let without_row_1 = [kernel.set_exec(!2), mov(v(3), int(0)), kernel.set_exec(-1)];
    let body = |result| {
        [&[mov(v(8), int(0))], &without_row_1[..], &run(&[product], v(4)), &[mov(RESULT, result)]]
            .concat()
    };
    kernel.gives(&body(v(4)), |_| 0);
    kernel.refuses(&body(v(5)), "never");
}

#[test]
fn a_sparse_product_takes_the_rows_that_its_indices_name() {
    const ONES: i64 = 0x3c00_3c00;
    // Every four rows of B are 1, 2, 4 and 8.
    let b = [fill(8..12, int(0x4000_3c00)), vec![mov(v(9), int(0x4800_4400)), mov(v(11), v(9))]];
    let setup =
        [fill(4..8, int(0)), fill(12..14, int(ONES)), b.concat(), vec![mov(v(3), int(0xdd_44))]];
    let product =
        op(v_smfmac_f32_16x16x32_f16, &[vs(4, 4)], &[vs(12, 2), vs(8, 4), v(3), vs(4, 4)]);
    for (abid, pair) in [(0, 1 + 2), (1, 2 + 8)] {
        let set = Modifiers::NONE.with_matrix(MatrixControls { cbsz: 0, abid, blgp: 0 });
        let body = [setup.concat(), run(&[product.with_mods(set)], v(4))].concat();
        kernel("gfx942").gives(&body, |_| 8 * pair);
    }
}

#[test]
fn scales_apply_to_each_32_elements() {
    const FP8_ONES: i64 = 0x3838_3838;
    let scaled = Modifiers::NONE.with_matrix(MatrixControls { cbsz: 0, abid: 1, blgp: 0 });
    let product = op(v_mfma_f32_16x16x128_f8f6f4, &[vs(4, 4)], &[vs(8, 8), vs(8, 8), int(0)]);
    // The four groups of lanes scale A by 1, 2, 4 and 8.
    let exponents = [
        op(v_lshrrev_b32, &[v(3)], &[int(4), ID]),
        op(v_add_nc_u32, &[v(3)], &[int(127), v(3)]),
        mov(v(16), int(128)),
    ];
    let pair = [op(v_mfma_ld_scale_b32, &[], &[v(3), v(16)]), product.with_mods(scaled)];
    let body = [fill(8..16, int(FP8_ONES)), exponents.to_vec(), run(&pair, v(4))].concat();
    kernel("gfx950").needs(&body, 12, |_| 2 * 32 * 15, "no scales");
}

#[test]
fn a_wmma_has_the_layout_of_its_generation() {
    // Each byte of A is its lane's row, and each of B is 1.
    let rows = [
        op(v_and_b32, &[v(3)], &[int(15), ID]),
        op(v_mul_lo_u32, &[v(3)], &[v(3), int(0x0101_0101)]),
    ];
    let setup = [rows.to_vec(), fill(4..8, v(3)), fill(8..12, int(0x0101_0101))].concat();
    let body = |opcode, dwords| {
        let product = op(opcode, &[vs(16, 8)], &[vs(4, dwords), vs(8, dwords), int(0)]);
        [&setup[..], &[product, mov(RESULT, v(19))]].concat()
    };
    kernel("gfx1100").gives(&body(v_wmma_i32_16x16x16_iu8, 4), |id| 16 * (2 * 3 + id / 16));
    kernel("gfx1201").gives(&body(v_wmma_i32_16x16x16_iu8_spread, 2), |id| 16 * (3 + id / 16 * 8));
}

#[test]
fn a_wmma_may_not_multiply_the_last_one_s_result() {
    let product =
        |result, factor| op(v_wmma_i32_16x16x16_iu4, &[result], &[factor, factor, int(0)]);
    let pair = [product(vs(8, 8), vs(4, 2)), op(v_nop, &[], &[]), product(vs(16, 8), vs(8, 2))];
    let body = [fill(2..6, int(0)), pair.to_vec()].concat();
    kernel("gfx1151").needs(&body, 5, |_| 0, "MatrixThenMatrix");
}
