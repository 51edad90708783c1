//! The hazards around `mfma` instructions and the moves of accumulation registers.

use super::kinds::{moves_agpr, writes_exec};
use super::risk::{ALL_REGISTERS, EXEC, Risk};
use crate::finish::stream::{mentions, overlap, span};
use std::ops::Range;
use wavec_target::Opcode::{v_accvgpr_read_b32, v_accvgpr_write_b32, v_fma_f64, v_fmac_f64};
use wavec_target::{Feature, Hazard, Inst, MatrixClass, Target, Unit};

/// The registers that `inst` puts at risk of `hazard`, if that is one of this file's.
pub fn opens(target: &Target, hazard: Hazard, inst: &Inst) -> Option<Range<u16>> {
    use Hazard::*;
    let (info, result) = (inst.opcode.info(), inst.defs[0]);
    let is_plain_valu = info.unit == Unit::Valu && !info.mfma();
    match hazard {
        ValuVgprThenMatrix | ValuVgprThenAgprWrite => {
            let has_own_rule = result.is_agpr() && !target.has(Feature::UnifiedVgprs);
            (is_plain_valu && result.is_vgpr() && !has_own_rule).then(|| span(result))
        }
        ValuExecThenMatrix | ValuExecThenAgprWrite => {
            (is_plain_valu && writes_exec(inst)).then_some(EXEC)
        }
        MatrixResultThenFactor
        | MatrixResultThenValu
        | MatrixResultThenMemory
        | MatrixResultThenOverwrite
        | MatrixResultThenAccumulator
        | MatrixResultThenOverlap
        | MatrixResultThenDoubleOverlap => info.mfma().then(|| span(result)),
        MatrixAccumulatorThenOverwrite => info.mfma().then(|| span(inst.accumulator())),
        DoubleMatrixThenFma | DoubleMatrixThenMemory => is_double(inst).then_some(ALL_REGISTERS),
        AgprWriteThenRead | AgprWriteThenAccumulator => {
            (inst.opcode == v_accvgpr_write_b32).then(|| span(result))
        }
        AgprReadThenMemory => (inst.opcode == v_accvgpr_read_b32).then(|| span(result)),
        AgprMoveThenMemory => moves_agpr(inst).then_some(ALL_REGISTERS),
        _ => None,
    }
}

/// Whether `inst` is the far end of `risk`, if `hazard` is one of this file's.
pub fn is_hit(hazard: Hazard, risk: &Risk, inst: &Inst) -> bool {
    use Hazard::*;
    let (info, registers) = (inst.opcode.info(), &risk.registers);
    let is_memory = info.unit.is_vector() && info.unit != Unit::Valu;
    let reads = || mentions(&inst.srcs, registers);
    let multiplies = || info.mfma() && mentions(inst.factors(), registers);
    let accumulates = || info.mfma() && overlap(&span(inst.accumulator()), registers);
    let is_whole = || span(inst.accumulator()) == *registers;
    match hazard {
        ValuVgprThenMatrix => info.mfma() && reads(),
        ValuExecThenMatrix => info.mfma(),
        ValuVgprThenAgprWrite => inst.opcode == v_accvgpr_write_b32 && reads(),
        ValuExecThenAgprWrite => inst.opcode == v_accvgpr_write_b32,
        MatrixResultThenFactor => multiplies(),
        MatrixResultThenValu => info.unit == Unit::Valu && !info.mfma() && reads(),
        MatrixResultThenMemory | AgprReadThenMemory => is_memory && reads(),
        MatrixResultThenOverwrite | MatrixAccumulatorThenOverwrite => {
            !info.mfma() && mentions(&inst.defs, registers)
        }
        MatrixResultThenAccumulator => accumulates() && is_whole(),
        MatrixResultThenOverlap => accumulates() && !is_whole(),
        MatrixResultThenDoubleOverlap => accumulates() && !is_whole() && is_double(inst),
        DoubleMatrixThenFma => matches!(inst.opcode, v_fma_f64 | v_fmac_f64),
        DoubleMatrixThenMemory | AgprMoveThenMemory => is_memory,
        AgprWriteThenRead => multiplies() || inst.opcode == v_accvgpr_read_b32 && reads(),
        AgprWriteThenAccumulator => accumulates(),
        _ => false,
    }
}

fn is_double(inst: &Inst) -> bool {
    inst.opcode.info().matrix_class() == Some(MatrixClass::Double)
}

/// Whether only an `mfma` or the move of an AGPR opens it.
pub fn is_opened_by_matrix_code(hazard: Hazard) -> bool {
    use Hazard::*;
    matches!(
        hazard,
        MatrixResultThenFactor
            | MatrixResultThenValu
            | MatrixResultThenMemory
            | MatrixResultThenOverwrite
            | MatrixResultThenAccumulator
            | MatrixResultThenOverlap
            | MatrixResultThenDoubleOverlap
            | MatrixAccumulatorThenOverwrite
            | DoubleMatrixThenFma
            | DoubleMatrixThenMemory
            | AgprWriteThenRead
            | AgprWriteThenAccumulator
            | AgprReadThenMemory
            | AgprMoveThenMemory
    )
}
