//! The two ends of each hazard, and what is assumed of it across a call.

use super::kinds::*;
use super::matrix;
use super::risk::{ALL_REGISTERS, EXEC, M0, Phase, Risk, Risks, VCC};
use crate::finish::stream::{mentions, overlap, span};
use std::ops::Range;
use wavec_target::{
    Flags, Hazard, HwField, HwRegister, HwregBits, Immediate, Inst, Opcode, OperandType, Reg,
    Remedy, Target, Unit,
};

/// Calls `open` with each range of registers that `inst` puts at risk of `hazard`.
#[inline]
pub fn opens(
    target: &Target,
    hazard: Hazard,
    inst: &Inst,
    mut open: impl FnMut(Range<u16>, Phase),
) {
    let info = inst.opcode.info();
    let is_valu = info.unit == Unit::Valu;
    let scalar_results = || inst.defs.into_iter().filter(|def| is_valu && !def.is_vgpr()).map(span);
    let vector_result = || if inst.defs[0].is_vgpr() { span(inst.defs[0]) } else { 0..0 };
    let set = || sets_hwreg(inst);
    let mut at_risk = |registers| open(registers, Phase::Opened);
    match hazard {
        Hazard::ValuSgprThenVmem | Hazard::ValuSgprThenValu => {
            scalar_results().for_each(&mut at_risk);
            at_risk(if is_valu && info.writes_exec() { EXEC } else { 0..0 });
        }
        Hazard::ValuSgprThenLaneSelect | Hazard::ValuSgprThenSmem => {
            scalar_results().for_each(at_risk)
        }
        Hazard::SaluSgprThenBufferSmem if info.unit == Unit::Salu => at_risk(span(inst.defs[0])),
        Hazard::VmemReadThenScalarWrite if info.unit.is_vmem() || info.unit == Unit::Lds => {
            inst.srcs.into_iter().filter(|src| !src.is_vgpr()).map(span).for_each(&mut at_risk);
            at_risk(if info.reads_m0() || inst.mods.has(Flags::LDS | Flags::GDS) {
                M0
            } else {
                0..0
            });
            at_risk(EXEC);
        }
        Hazard::SmemReadThenValuWrite if info.unit == Unit::Smem => {
            inst.srcs.into_iter().map(span).for_each(at_risk)
        }
        Hazard::ExecReadThenValuWrite
            if !is_valu
                && (info.unit.is_vector() || info.reads_exec() || mentions(&inst.srcs, &EXEC)) =>
        {
            at_risk(EXEC)
        }
        Hazard::LdsAndVmemAcrossBranch => at_risk(memory_side(inst)),
        Hazard::FloatAtomicThenDenormMode if info.unit.is_vmem() && info.atomic() => {
            at_risk(ALL_REGISTERS)
        }
        Hazard::ValuVccThenDivFmas => {
            scalar_results().filter(|def| overlap(def, &VCC)).for_each(at_risk)
        }
        Hazard::ValuExecThenDpp | Hazard::CmpxThenPermlane | Hazard::ValuExecThenLaneMove
            if is_valu && writes_exec(inst) =>
        {
            at_risk(EXEC)
        }
        Hazard::SetregThenGetreg | Hazard::SetregThenSetreg => {
            set().map(hwreg_span).into_iter().for_each(at_risk)
        }
        Hazard::SetregVskipThenVector => {
            let vskip = target.hw_field(HwField::ModeVskip);
            let covers = |set: HwregBits, bit: HwregBits| {
                set.id == bit.id
                    && (set.bits.low..set.bits.low + set.bits.width).contains(&bit.bits.low)
            };
            if set().zip(vskip).is_some_and(|(set, vskip)| covers(set, vskip)) {
                at_risk(ALL_REGISTERS);
            }
        }
        Hazard::SetregTrapstsThenRfe => {
            let register = set().and_then(|set| target.hw_register_with_id(set.id));
            at_risk(if register == Some(HwRegister::Trapsts) { ALL_REGISTERS } else { 0..0 });
        }
        Hazard::WideStoreThenOverwrite | Hazard::WideBufferStoreThenOverwrite
            if info.unit.is_vmem() && info.store() =>
        {
            let data = span(inst.srcs[2]);
            let has_offset_register = info.unit == Unit::Buffer && !span(inst.srcs[3]).is_empty();
            if data.len() > 2
                && has_offset_register == (hazard == Hazard::WideBufferStoreThenOverwrite)
            {
                at_risk(data);
            }
        }
        Hazard::VgprThenDpp => {
            inst.defs.into_iter().filter(|def| def.is_vgpr()).map(span).for_each(at_risk)
        }
        Hazard::M0ThenMessage | Hazard::M0ThenIndex
            if info.unit == Unit::Salu && (info.writes_m0() || mentions(&inst.defs, &M0)) =>
        {
            at_risk(M0);
        }
        Hazard::ReplayedClause | Hazard::ReplayedScalarClause => {
            let is_scalar = hazard == Hazard::ReplayedScalarClause;
            if run_kind(inst) != Some(is_scalar) {
                return;
            }
            inst.srcs.into_iter().for_each(|src| open(span(src), Phase::RunReads { is_scalar }));
            open(span(inst.defs[0]), Phase::RunWrites { is_scalar });
        }
        Hazard::TranscendentalThenValu | Hazard::TranscendentalThenOtherValu
            if info.transcendental() =>
        {
            at_risk(vector_result())
        }
        Hazard::InterpolationThenLaneRead if info.attribute() => at_risk(vector_result()),
        Hazard::PartialForwarding if is_valu => at_risk(vector_result()),
        Hazard::ValuVgprThenLaneRead | Hazard::ValuVgprThenPermlane if is_valu => {
            inst.defs.into_iter().filter(|def| def.is_vgpr()).map(span).for_each(at_risk)
        }
        Hazard::DotThenOtherUse if info.dot() => at_risk(vector_result()),
        Hazard::PartialWriteThenValu if inst.writes_part_of_vgpr() => at_risk(vector_result()),
        Hazard::MaskThenSaluWrite | Hazard::MaskThenValuWrite | Hazard::MaskThenValuWriteVcc => {
            let masks =
                inst.srcs.into_iter().zip(info.srcs).filter(|src| src.1 == OperandType::Mask);
            masks.for_each(|(mask, _)| at_risk(span(mask)));
        }
        Hazard::MatrixThenMatrix if is_matrix(inst) => at_risk(vector_result()),
        _ => matrix::opens(target, hazard, inst).into_iter().for_each(at_risk),
    }
}

/// Calls `arm` with the registers for which `inst` is the middle step of a three-step hazard.
pub fn arms(hazard: Hazard, risk: &Risk, inst: &Inst, mut arm: impl FnMut(Range<u16>)) {
    let unit = inst.opcode.info().unit;
    let overwritten = inst.defs.into_iter().filter(|def| !def.is_vgpr()).map(span);
    let overwritten = overwritten.filter(|def| overlap(def, &risk.registers));
    match (hazard, unit) {
        (Hazard::PartialForwarding, Unit::Salu) if writes_exec(inst) => arm(risk.registers.clone()),
        (Hazard::MaskThenSaluWrite, Unit::Salu) => overwritten.for_each(arm),
        (Hazard::MaskThenValuWrite, Unit::Valu) => {
            overwritten.filter(|def| !overlap(def, &VCC)).for_each(arm)
        }
        (Hazard::MaskThenValuWriteVcc, Unit::Valu) => {
            overwritten.filter(|def| overlap(def, &VCC)).for_each(arm)
        }
        _ => {}
    }
}

/// Whether `inst` is the far end of `risk`, which is one of `risks`.
pub fn is_hit(hazard: Hazard, risk: &Risk, inst: &Inst, risks: &Risks) -> bool {
    use Opcode::*;
    let info = inst.opcode.info();
    let is_valu = info.unit == Unit::Valu;
    let reads = || mentions(&inst.srcs, &risk.registers);
    let writes = || mentions(&inst.defs, &risk.registers);
    let is_message = || {
        inst.mods.has(Flags::GDS) && !is_valu
            || matches!(inst.opcode, s_sendmsg | s_sendmsghalt | s_ttracedata)
    };
    match hazard {
        Hazard::ValuSgprThenVmem => {
            let reads_m0 = || inst.mods.has(Flags::LDS) && overlap(&risk.registers, &M0);
            info.unit.is_vmem() && (reads() || overlap(&risk.registers, &EXEC) || reads_m0())
        }
        Hazard::ValuSgprThenSmem => info.unit == Unit::Smem && reads(),
        Hazard::SaluSgprThenBufferSmem => is_buffer_smem(inst) && reads(),
        Hazard::VmemReadThenScalarWrite => {
            let implicitly = info.writes_exec() && overlap(&risk.registers, &EXEC)
                || info.writes_m0() && overlap(&risk.registers, &M0);
            !info.unit.is_vector() && (writes() || implicitly)
        }
        Hazard::SmemReadThenValuWrite => is_valu && writes(),
        Hazard::ExecReadThenValuWrite => is_valu && writes_exec(inst),
        Hazard::LdsAndVmemAcrossBranch => {
            let side = memory_side(inst);
            risk.phase == Phase::Armed && !side.is_empty() && side != risk.registers
        }
        Hazard::FloatAtomicThenDenormMode => inst.opcode == s_denorm_mode,
        Hazard::ValuSgprThenLaneSelect => {
            matches!(inst.opcode, v_readlane_b32 | v_writelane_b32)
                && mentions(&inst.srcs[1..2], &risk.registers)
        }
        Hazard::ValuVccThenDivFmas => matches!(inst.opcode, v_div_fmas_f32 | v_div_fmas_f64),
        Hazard::SetregThenGetreg | Hazard::SetregThenSetreg => {
            info.immediate == Immediate::Hwreg
                && sets_hwreg(inst).is_some() == (hazard == Hazard::SetregThenSetreg)
                && overlap(&hwreg_span(HwregBits::unpack(inst.mods.offset as u16)), &risk.registers)
        }
        Hazard::SetregVskipThenVector => info.unit.is_vector(),
        Hazard::SetregTrapstsThenRfe => matches!(inst.opcode, s_rfe_b64 | s_rfe_restore_b64),
        Hazard::WideStoreThenOverwrite | Hazard::WideBufferStoreThenOverwrite => {
            is_valu && writes()
        }
        Hazard::DotThenOtherUse if risk.dot == Some(inst.opcode) => {
            mentions(&inst.srcs[..2], &risk.registers)
        }
        Hazard::DotThenOtherUse => reads() || writes(),
        Hazard::TranscendentalThenOtherValu => is_valu && !info.transcendental() && reads(),
        Hazard::PartialWriteThenValu => is_valu && (reads() || writes()),
        Hazard::ValuSgprThenValu => is_valu && reads(),
        Hazard::ValuVgprThenLaneRead | Hazard::InterpolationThenLaneRead => {
            reads_lane(inst) && reads()
        }
        Hazard::ValuExecThenLaneMove => reads_lane(inst) || inst.opcode == v_writelane_b32,
        Hazard::ValuVgprThenPermlane => permutes_lanes(inst) && reads(),
        Hazard::VgprThenDpp => is_dpp(inst) && (reads() || writes()),
        Hazard::ValuExecThenDpp => is_dpp(inst),
        Hazard::M0ThenMessage => is_message(),
        Hazard::M0ThenIndex => {
            let lds_direct = Reg::LDS_DIRECT.0..Reg::LDS_DIRECT.0 + 1;
            info.reads_m0() && !is_message()
                || inst.mods.has(Flags::LDS)
                || mentions(&inst.srcs, &lds_direct)
        }
        Hazard::ReplayedClause | Hazard::ReplayedScalarClause => match risk.phase {
            Phase::RunReads { is_scalar } => {
                // Nothing may join a run that has already overwritten what it reads.
                let mut written =
                    risks.0.iter().filter(|other| other.phase == Phase::RunWrites { is_scalar });
                let joins = run_kind(inst) == Some(is_scalar);
                joins
                    && if writes() {
                        written.next().is_some()
                    } else {
                        written.any(|other| overlap(&other.registers, &risk.registers))
                    }
            }
            Phase::RunWrites { is_scalar } => {
                run_kind(inst) == Some(is_scalar)
                    && (info.store() || reads() || mentions(&inst.srcs, &span(inst.defs[0])))
            }
            _ => false,
        },
        Hazard::CmpxThenPermlane => permutes_lanes(inst),
        Hazard::TranscendentalThenValu => is_valu && reads(),
        Hazard::PartialForwarding => {
            let is_later_write = |other: &Risk| {
                other.rule == risk.rule
                    && other.registers != risk.registers
                    && other.age < risk.age
                    && mentions(&inst.srcs, &other.registers)
            };
            risk.phase == Phase::Armed && is_valu && reads() && risks.0.iter().any(is_later_write)
        }
        Hazard::MaskThenSaluWrite | Hazard::MaskThenValuWrite | Hazard::MaskThenValuWriteVcc => {
            risk.phase == Phase::Armed && reads()
        }
        Hazard::MatrixThenMatrix => is_matrix(inst) && mentions(inst.factors(), &risk.registers),
        // Only inline assembly branches on VCC: see `inline`.
        Hazard::PartialVccThenBranch | Hazard::SmemThenVccBranch => false,
        // A parameter load waits by itself: see `parameters`.
        Hazard::ValuThenParameterLoad | Hazard::VmemThenParameterLoad => false,
        // The allocator keeps these registers apart.
        Hazard::WideMadOverlap | Hazard::WideShiftAmount => false,
        // Distances are known only once nothing more is inserted: see `range`.
        Hazard::BranchDistance => false,
        // These last for the rest of the function: see `read_pairs`.
        Hazard::ReadPairThenSaluWrite
        | Hazard::ReadPairThenValuWrite
        | Hazard::ReadVccThenValuWrite => false,
        Hazard::ValuVgprThenMatrix
        | Hazard::ValuExecThenMatrix
        | Hazard::ValuVgprThenAgprWrite
        | Hazard::ValuExecThenAgprWrite
        | Hazard::MatrixResultThenFactor
        | Hazard::MatrixResultThenValu
        | Hazard::MatrixResultThenMemory
        | Hazard::MatrixResultThenOverwrite
        | Hazard::MatrixResultThenAccumulator
        | Hazard::MatrixResultThenOverlap
        | Hazard::MatrixResultThenDoubleOverlap
        | Hazard::MatrixAccumulatorThenOverwrite
        | Hazard::DoubleMatrixThenFma
        | Hazard::DoubleMatrixThenMemory
        | Hazard::AgprWriteThenRead
        | Hazard::AgprWriteThenAccumulator
        | Hazard::AgprReadThenMemory
        | Hazard::AgprMoveThenMemory => matrix::is_hit(hazard, risk, inst),
    }
}

/// Whether a risk is taken to be open after unseen code, and so may be left open before it.
pub fn is_assumed(hazard: Hazard, phase: Phase) -> bool {
    match hazard {
        _ if matrix::is_opened_by_matrix_code(hazard) => false,
        Hazard::WideBufferStoreThenOverwrite
        | Hazard::DotThenOtherUse
        | Hazard::ValuSgprThenValu
        | Hazard::ValuSgprThenVmem
        | Hazard::SetregVskipThenVector
        | Hazard::WideStoreThenOverwrite
        | Hazard::ValuSgprThenSmem
        | Hazard::ReplayedClause
        | Hazard::ReplayedScalarClause
        | Hazard::TranscendentalThenValu
        | Hazard::PartialForwarding => false,
        Hazard::LdsAndVmemAcrossBranch => true,
        _ => phase == Phase::Opened,
    }
}

/// Whether even an ordinary ALU instruction may open it.
pub fn follows_all(hazard: Hazard) -> bool {
    matches!(
        hazard,
        Hazard::VgprThenDpp
            | Hazard::PartialForwarding
            | Hazard::MaskThenSaluWrite
            | Hazard::MaskThenValuWrite
            | Hazard::MaskThenValuWriteVcc
            | Hazard::SaluSgprThenBufferSmem
            | Hazard::ExecReadThenValuWrite
            | Hazard::PartialWriteThenValu
            | Hazard::ValuVgprThenLaneRead
            | Hazard::ValuVgprThenPermlane
            | Hazard::ValuVgprThenMatrix
            | Hazard::ValuVgprThenAgprWrite
    )
}

/// Whether a remedy ends the risk with no far end in sight.
pub fn can_be_ended(hazard: Hazard, remedy: Remedy) -> bool {
    matches!(
        remedy,
        Remedy::WaitStates(_) | Remedy::ByPasses { .. } | Remedy::Salu | Remedy::StoreWait
    ) || matches!(hazard, Hazard::VmemReadThenScalarWrite | Hazard::ExecReadThenValuWrite)
}
