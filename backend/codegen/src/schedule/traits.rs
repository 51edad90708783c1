//! What the scheduler needs to know of one instruction.

use super::alias::{Access, Kind, Segment};
use crate::mir::{Inst, Memory, Op, Operand};
use wavec_target::{Flags, HwRegister, HwregBits, Opcode, Reg, Target, Unit};

/// What holds an instruction in place, besides its virtual registers and SCC.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Motion {
    Free,
    /// Nothing moves across it.
    Pinned,
    /// It computes with floats, so it depends on the rounding and denormal modes.
    ReadsMode,
    ChangesMode,
    Access(Access),
}

#[derive(Clone, Copy, Debug)]
pub struct Traits {
    pub motion: Motion,
    pub issue: u32,
    /// Modelled cycles from the end of its issue until its result can be read.
    pub latency: u32,
    pub is_load: bool,
    pub is_vector_alu: bool,
    pub reads_scc: bool,
    pub writes_scc: bool,
}

const FENCE: Motion =
    Motion::Access(Access { segment: Segment::Any, kind: Kind::Fence, bytes: None });

impl Traits {
    #[inline]
    pub fn of(inst: &Inst, target: &Target) -> Self {
        let free = Self {
            motion: Motion::Free,
            issue: 0,
            latency: 0,
            is_load: false,
            is_vector_alu: false,
            reads_scc: false,
            writes_scc: false,
        };
        let is_physical = |operand: &Operand| matches!(operand, Operand::Physical { reg, .. } if *reg != Reg::NULL);
        let mut traits = match inst.op {
            Op::Machine(opcode) => {
                let (info, cost) = (opcode.info(), target.cost(opcode));
                Self {
                    motion: motion(inst, opcode, target),
                    issue: cost.issue.into(),
                    latency: cost.latency.saturating_sub(cost.issue).into(),
                    is_load: info.load() && !info.store() && inst.memory != Memory::Ordered,
                    is_vector_alu: info.unit == Unit::Valu,
                    reads_scc: info.reads_scc(),
                    writes_scc: info.writes_scc(),
                }
            }
            // What arrives in a physical register is copied out before anything needs registers.
            Op::Copy if is_physical(&inst.srcs[0]) => Self { motion: Motion::Pinned, ..free },
            Op::Copy => free,
            Op::Absolute(_) => free,
            Op::Address(_) | Op::TableEntry(_) => Self { writes_scc: true, ..free },
            Op::Wait(_) if inst.memory == Memory::Ordered => {
                Self { motion: Motion::Pinned, ..free }
            }
            Op::Wait(_) => Self { motion: FENCE, ..free },
            Op::Start(_) | Op::Call(_) | Op::Return(_) | Op::Assembly(_) => {
                Self { motion: Motion::Pinned, writes_scc: true, ..free }
            }
        };
        // With every write of a physical register pinned, reads of one need no edges.
        if inst.defs.iter().any(is_physical) {
            traits.motion = Motion::Pinned;
        }
        traits.reads_scc |=
            inst.srcs.iter().any(|src| matches!(src, Operand::Physical { reg: Reg::SCC, .. }));
        traits
    }
}

pub fn is_local(opcode: Opcode) -> bool {
    opcode.info().unit == Unit::Lds
}

#[inline]
fn motion(inst: &Inst, opcode: Opcode, target: &Target) -> Motion {
    let info = opcode.info();
    let is_mode = || {
        target.hw_register_with_id(HwregBits::unpack(inst.mods.offset as u16).id)
            == Some(HwRegister::Mode)
    };
    match opcode {
        Opcode::s_denorm_mode | Opcode::s_round_mode => Motion::ChangesMode,
        Opcode::s_setreg_b32 | Opcode::s_setreg_imm32_b32 | Opcode::s_getreg_b32 if is_mode() => {
            Motion::ChangesMode
        }
        Opcode::s_barrier | Opcode::s_barrier_signal | Opcode::s_barrier_wait => FENCE,
        _ if info.side_effect() && info.unit.is_vmem() => FENCE,
        _ if info.side_effect() || info.branch() || info.writes_exec() || info.writes_m0() => {
            Motion::Pinned
        }
        _ if info.load() || info.store() => access(inst, opcode),
        _ if inst.memory == Memory::Ordered => Motion::Pinned,
        _ if info.defs[0].is_float() || info.srcs[0].is_float() => Motion::ReadsMode,
        _ => Motion::Free,
    }
}

fn access(inst: &Inst, opcode: Opcode) -> Motion {
    let info = opcode.info();
    let kind = match inst.memory {
        _ if info.atomic() || inst.mods.has(Flags::LDS | Flags::GDS) => return FENCE,
        Memory::Ordered => return FENCE,
        _ if info.store() => Kind::Store,
        Memory::Invariant => Kind::InvariantLoad,
        Memory::Plain | Memory::Private => Kind::Load,
    };
    let segment = match info.unit {
        Unit::Flat if !inst.is_global => Segment::Any,
        Unit::Lds => Segment::Local,
        Unit::Scratch => Segment::Private,
        _ if inst.memory == Memory::Private => Segment::Private,
        _ => Segment::Global,
    };
    let is_plain = info.unit != Unit::Image
        && !info.two_offsets()
        && !info.reads_m0()
        && !inst.mods.has(Flags::IDXEN);
    Motion::Access(Access {
        segment,
        kind,
        bytes: Some(info.bytes).filter(|&bytes| is_plain && bytes > 0),
    })
}
