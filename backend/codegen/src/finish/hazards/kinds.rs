//! The kinds of instruction that hazards tell apart.

use super::risk::{EXEC, M0};
use crate::finish::stream::mentions;
use std::ops::Range;
use wavec_target::{
    CostClass, Dependency, Extension, HwregBits, Immediate, Inst, Opcode, OperandType, Unit,
};

/// Whether it can open no risk but those that [`super::ends::follows_all`].
#[inline]
pub fn is_ordinary(inst: &Inst) -> bool {
    let info = inst.opcode.info();
    match info.unit {
        Unit::Valu => {
            inst.defs[0].is_vgpr()
                && inst.defs[1].is_none()
                && !(info.transcendental()
                    || info.attribute()
                    || info.dot()
                    || is_matrix(inst)
                    || moves_agpr(inst))
        }
        Unit::Salu => {
            info.immediate != Immediate::Hwreg && !info.writes_m0() && !mentions(&inst.defs, &M0)
        }
        _ => false,
    }
}

#[inline]
pub fn moves_agpr(inst: &Inst) -> bool {
    matches!(inst.opcode, Opcode::v_accvgpr_read_b32 | Opcode::v_accvgpr_write_b32)
}

#[inline]
pub fn reads_lane(inst: &Inst) -> bool {
    matches!(inst.opcode, Opcode::v_readlane_b32 | Opcode::v_readfirstlane_b32)
}

#[inline]
pub fn permutes_lanes(inst: &Inst) -> bool {
    use Opcode::*;
    matches!(
        inst.opcode,
        v_permlane16_b32
            | v_permlanex16_b32
            | v_permlane16_var_b32
            | v_permlanex16_var_b32
            | v_permlane64_b32
            | v_permlane16_swap_b32
            | v_permlane32_swap_b32
    )
}

#[inline]
pub fn is_dpp(inst: &Inst) -> bool {
    inst.mods.has_extension()
        && matches!(inst.mods.extension(), Extension::Dpp(_) | Extension::Dpp8(_))
}

pub fn is_buffer_smem(inst: &Inst) -> bool {
    let info = inst.opcode.info();
    info.unit == Unit::Smem && info.srcs[0] == OperandType::B128
}

/// What stands for the registers of a hazard between LDS and other memory. A flat access is on neither side.
pub fn memory_side(inst: &Inst) -> Range<u16> {
    match inst.opcode.info().unit {
        Unit::Lds => 0..1,
        Unit::Buffer | Unit::Global | Unit::Scratch => 1..2,
        _ => 0..0,
    }
}

pub fn is_matrix(inst: &Inst) -> bool {
    inst.opcode.info().cost == CostClass::Matrix
}

pub fn writes_exec(inst: &Inst) -> bool {
    inst.opcode.info().writes_exec() || mentions(&inst.defs, &EXEC)
}

/// For an instruction that can be part of a run, whether that is a run of scalar memory.
pub fn run_kind(inst: &Inst) -> Option<bool> {
    let unit = inst.opcode.info().unit;
    (unit == Unit::Smem || unit.is_vmem()).then_some(unit == Unit::Smem)
}

pub fn sets_hwreg(inst: &Inst) -> Option<HwregBits> {
    matches!(inst.opcode, Opcode::s_setreg_b32 | Opcode::s_setreg_imm32_b32)
        .then(|| HwregBits::unpack(inst.mods.offset as u16))
}

pub fn hwreg_span(bits: HwregBits) -> Range<u16> {
    u16::from(bits.id)..u16::from(bits.id) + 1
}

pub fn waits_for(inst: &Inst, dependency: Dependency) -> bool {
    inst.opcode == Opcode::s_waitcnt_depctr && dependency.count(inst.mods.offset as u16) == 0
}
