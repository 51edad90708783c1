//! The hazards of CDNA. Each passes with its wait states between the two ends, and not with one fewer.

use wavec_target::Opcode::*;
use wavec_target::{Hazard, Inst, Modifiers, Opcode, Operand, Remedy, Target};

use crate::kernel::*;

const fn vs(first: u16, dwords: u8) -> Operand {
    Operand::vgpr(first, dwords)
}

const fn accs(first: u16, dwords: u8) -> Operand {
    Operand::agpr(first, dwords)
}

/// Of eight passes, and not on the dot-product array.
fn single(result: Operand, factor: Operand, addend: Operand) -> Inst {
    op(v_mfma_f32_16x16x4_f32, &[result], &[factor, v(5), addend])
}

fn halves(opcode: Opcode, result: Operand, addend: Operand) -> Inst {
    op(opcode, &[result], &[vs(4, 2), vs(4, 2), addend])
}

fn store(data: Operand) -> Inst {
    op(global_store_dword, &[], &[OFFSET, BUFFER, data])
}

fn read(from: Operand) -> Inst {
    op(v_accvgpr_read_b32, &[v(6)], &[from])
}

fn write(to: Operand, from: Operand) -> Inst {
    op(v_accvgpr_write_b32, &[to], &[from])
}

/// The processor, the hazard, its wait states, the code up to its first end, and its second end.
type Case = (&'static str, Hazard, usize, Vec<Inst>, Inst);

#[rustfmt::skip]
fn cases() -> Vec<Case> {
    use Hazard::*;
    let (vcc, zero) = (Target::new("gfx942").unwrap().vcc(), int(0));
    let (tile, shifted, apart) = (accs(0, 4), accs(2, 4), accs(8, 4));
    let product = single(tile, v(4), tile);
    let narrow = halves(v_mfma_f32_16x16x16_f16, tile, tile);
    let small = halves(v_mfma_f32_4x4x4_16b_f16, tile, tile);
    let double = halves(v_mfma_f64_4x4x4_4b_f64, accs(0, 2), accs(0, 2));
    let set_exec = op(v_cmpx_eq_u32, &[vcc], &[v(4), v(4)]);
    let (produce, consume) = (mov(v(4), zero), mov(v(6), v(4)));
    let packed = |inst: Inst| inst.with_mods(Modifiers::packed(3));
    let dot = packed(op(v_dot2_f32_f16, &[v(4)], &[v(5), v(5), v(5)]));
    let high = Modifiers { op_sel: Modifiers::RESULT_HIGH, ..Modifiers::NONE };
    let into_high = op(v_fma_f16, &[v(4)], &[v(5), v(5), v(5)]).with_mods(high);
    let swap = op(v_permlane32_swap_b32, &[v(4), v(5)], &[v(5), v(4)]);
    let lane_read = op(v_readfirstlane_b32, &[s(8)], &[v(4)]);
    vec![
        ("gfx908", ValuVgprThenMatrix, 2, vec![produce], product),
        ("gfx908", ValuExecThenMatrix, 4, vec![set_exec], product),
        ("gfx908", MatrixResultThenFactor, 4, vec![product], single(apart, a(1), apart)),
        ("gfx908", MatrixResultThenValu, 10, vec![product], read(a(3))),
        ("gfx908", MatrixResultThenOverwrite, 7, vec![single(tile, v(4), apart)], write(a(0), zero)),
        ("gfx908", MatrixResultThenOverlap, 2, vec![product], single(apart, v(4), shifted)),
        ("gfx908", MatrixAccumulatorThenOverwrite, 5, vec![single(apart, v(4), tile)], write(a(0), zero)),
        ("gfx908", ValuVgprThenAgprWrite, 2, vec![produce], write(a(0), v(4))),
        ("gfx908", ValuExecThenAgprWrite, 4, vec![set_exec], write(a(0), zero)),
        ("gfx908", AgprWriteThenRead, 3, vec![write(a(0), zero)], read(a(0))),
        ("gfx908", AgprWriteThenAccumulator, 1, vec![write(a(0), zero)], product),
        ("gfx908", AgprReadThenMemory, 2, vec![read(a(0))], store(v(6))),
        ("gfx908", AgprMoveThenMemory, 1, vec![produce, read(a(0))], store(v(4))),
        ("gfx90a", ValuVgprThenMatrix, 2, vec![write(a(0), zero)], product),
        ("gfx90a", DotThenOtherUse, 3, vec![dot], consume),
        ("gfx90a", DotThenOtherUse, 3, vec![dot], produce),
        ("gfx90a", DotThenOtherUse, 3, vec![dot], packed(op(v_dot2_f32_f16, &[v(6)], &[v(4), v(5), v(5)]))),
        ("gfx90a", MatrixResultThenValu, 11, vec![product], read(a(3))),
        ("gfx90a", MatrixResultThenMemory, 11, vec![product], store(a(0))),
        ("gfx90a", MatrixResultThenMemory, 9, vec![double], store(a(0))),
        ("gfx90a", MatrixResultThenAccumulator, 4, vec![double], double),
        ("gfx90a", MatrixResultThenOverlap, 8, vec![product], single(apart, v(4), shifted)),
        ("gfx90a", MatrixResultThenDoubleOverlap, 9, vec![product], double),
        ("gfx90a", MatrixAccumulatorThenOverwrite, 7, vec![single(apart, v(4), tile)], load(a(0))),
        ("gfx90a", DoubleMatrixThenFma, 2, vec![double], op(v_fma_f64, &[vs(6, 2)], &[vs(4, 2); 3])),
        ("gfx90a", DoubleMatrixThenMemory, 1, vec![mov(v(6), zero), double], store(v(6))),
        ("gfx942", MatrixResultThenValu, 10, vec![product], read(a(3))),
        ("gfx942", MatrixResultThenValu, 7, vec![narrow], read(a(3))),
        ("gfx942", MatrixResultThenAccumulator, 2, vec![small], small),
        ("gfx942", TranscendentalThenOtherValu, 1, vec![op(v_exp_f32, &[v(4)], &[zero])], consume),
        ("gfx942", PartialWriteThenValu, 1, vec![into_high], consume),
        ("gfx942", ValuSgprThenValu, 2, vec![lane_read], mov(v(6), s(8))),
        ("gfx942", ValuVgprThenLaneRead, 1, vec![produce], lane_read),
        ("gfx942", ValuExecThenLaneMove, 4, vec![set_exec], lane_read),
        ("gfx950", MatrixResultThenValu, 8, vec![narrow], read(a(3))),
        ("gfx950", ValuVgprThenPermlane, 2, vec![produce], swap),
        ("gfx950", CmpxThenPermlane, 4, vec![set_exec], swap),
    ]
}

/// With every register that the cases read cleared before, and every hazard over after.
fn program(first: &[Inst], wait_states: usize, second: Inst) -> Vec<Inst> {
    let cleared = (2..8).map(|at| mov(v(at), int(0))).chain((0..12).map(|at| write(a(at), int(0))));
    let pause = |states| vec![nop(1); states];
    [cleared.collect(), pause(4), first.to_vec(), pause(wait_states), vec![second], pause(5)]
        .concat()
}

fn kernel(processor: &str) -> Kernel {
    Kernel { vgprs: 8, agprs: 12, ..Kernel::on(processor) }
}

#[test]
fn each_needs_exactly_its_wait_states() {
    for (processor, hazard, wait_states, first, second) in cases() {
        let kernel = kernel(processor);
        let report = kernel.gives(&program(&first, wait_states, second), |_| 0);
        assert_eq!(report.warnings, [""; 0], "{hazard:?}");
        let cause = format!("{hazard:?}: it needs {wait_states} wait states");
        kernel.refuses(&program(&first, wait_states - 1, second), &cause);
    }
}

#[test]
fn every_rule_that_cdna_adds_has_a_case() {
    let older = Target::new("gfx906").unwrap();
    for processor in ["gfx908", "gfx90a", "gfx942", "gfx950"] {
        for (hazard, rule) in Target::new(processor).unwrap().hazards() {
            let waits = rule.llvm_follows && rule.remedy != Remedy::SeparateRegisters;
            let is_new = waits && older.hazard(hazard).is_none();
            assert!(!is_new || cases().iter().any(|case| case.1 == hazard), "{hazard:?}");
        }
    }
}

#[test]
fn an_accumulation_goes_on_without_waiting() {
    let product = single(accs(0, 4), v(4), accs(0, 4));
    let dot = op(v_dot2_f32_f16, &[v(4)], &[v(5), v(5), v(4)]).with_mods(Modifiers::packed(3));
    for processor in ["gfx908", "gfx90a", "gfx942", "gfx950"] {
        for inst in [product, dot] {
            assert_eq!(
                kernel(processor).gives(&program(&[inst], 0, inst), |_| 0).warnings,
                [""; 0]
            );
        }
    }
}

#[test]
fn a_slow_result_behind_a_quick_one_only_warns() {
    let slow = op(v_mfma_f32_16x16x4_f32, &[accs(0, 4)], &[v(4), v(4), int(0)]);
    let quick = op(v_mfma_f32_4x4x1_16b_f32, &[accs(0, 4)], &[v(4), v(4), int(0)]);
    let report = kernel("gfx90a").gives(&program(&[slow, quick], 5, read(a(0))), |_| 0);
    assert!(
        matches!(&report.warnings[..], [only] if only.contains("11 wait states")),
        "{report:?}"
    );
}
