//! Which operations the scalar unit can do, and which give each lane its own result.
//!
//! Selection has a scalar sequence for exactly what is [`Class::Scalar`] here.

use super::Class;
use crate::context::Context;
use wavec_ir::{
    Body, Flags, IdMap, IntPredicate, Kind, LaneOp, Nature, Op, Space, TargetOp, Type, Value,
    WaveOp,
};
use wavec_target::{Intrinsic, Opcode, Reg, Unit};

pub(super) fn class_of_register(reg: Reg) -> Class {
    if reg.is_vgpr() { Class::Divergent } else { Class::Scalar }
}

/// The class of `value`, whose arguments' highest is `widest`.
#[inline]
pub(super) fn class_of(body: &Body, value: Value, widest: Class, cx: &Context) -> Class {
    use Op::*;
    let inst = &body[value];
    let scalar_if = |able: bool| if able { widest } else { widest.max(Class::Uniform) };
    match inst.op {
        Mul if inst.ty == Type::I64 => scalar_if(has_high_products(cx)),
        UMulHigh | SMulHigh => scalar_if(has_high_products(cx)),
        Add
        | Sub
        | Mul
        | And
        | Or
        | Xor
        | Shl
        | LShr
        | AShr
        | SMin
        | SMax
        | UMin
        | UMax
        | Abs
        | UAddSat
        | USubSat
        | Ctlz
        | Cttz
        | Ctpop
        | BitReverse
        | FNeg
        | FAbs
        | Select
        | Trunc
        | ZExt
        | SExt
        | PtrToInt
        | IntToPtr
        | Bitcast
        | AddrSpaceCast
        | Freeze
        | PtrAdd
        | Alloca { .. }
        | Branch => widest,
        ICmp(predicate) => scalar_if(
            body[body.arg(value, 0)].ty.bits() <= 32
                || matches!(predicate, IntPredicate::Eq | IntPredicate::Ne)
                    && cx.target.supports(Opcode::s_cmp_eq_u64),
        ),

        Load(access) => match body[body.arg(value, 0)].ty.space() {
            _ if !access.is_simple() => Class::Divergent,
            // Each lane has its own private memory at the same address.
            Some(Space::PRIVATE | Space::FLAT) => Class::Divergent,
            Some(Space::CONSTANT) => scalar_if(access.align() >= 4),
            Some(Space::GLOBAL) => {
                scalar_if(access.align() >= 4 && inst.flags.has(Flags::INVARIANT))
            }
            _ => scalar_if(false),
        },
        Atomic(..) | CmpXchg(_) => Class::Divergent,
        Target(op) => match op {
            TargetOp::Pack | TargetOp::Unpack(_) => widest,
            TargetOp::IncomingStack
            | TargetOp::OutgoingStack
            | TargetOp::Aperture(_)
            | TargetOp::Architected(_) => widest,
            TargetOp::Wave(WaveOp::ReadFirstLane | WaveOp::ReadLane | WaveOp::Ballot) => {
                Class::Scalar
            }
            TargetOp::Instruction(number) => match Opcode::ALL[usize::from(number)] {
                Opcode::v_mbcnt_lo_u32_b32 | Opcode::v_mbcnt_hi_u32_b32 => Class::Divergent,
                _ => scalar_if(false),
            },
            TargetOp::Lanes(LaneOp::WithHelpers { .. } | LaneOp::Narrow) => widest,
            TargetOp::Lanes(LaneOp::Import) if widest == Class::Uniform => Class::Scalar,
            TargetOp::Lanes(LaneOp::Import) => widest,
            // Each lane has the attributes of its own primitive.
            TargetOp::Described(row, _) if Intrinsic(row).opcode().info().attribute() => {
                Class::Divergent
            }
            TargetOp::Clamped(_) | TargetOp::Described(_, Nature::Pure) => scalar_if(false),
            TargetOp::Described(row, _) if !Intrinsic(row).opcode().info().unit.is_vector() => {
                Class::Scalar
            }
            TargetOp::Clock { .. } | TargetOp::Opaque { in_vgprs: false } => Class::Scalar,
            TargetOp::AssemblyResult(number) => class_of_register(Reg(number)),
            TargetOp::GrowStack(_) | TargetOp::SaveStack => Class::Scalar,
            TargetOp::Buffer(access) => match Opcode::ALL[usize::from(access.opcode)].info().unit {
                Unit::Smem if widest < Class::Divergent => Class::Scalar,
                // A descriptor may add the lane's number to the index.
                _ => Class::Divergent,
            },
            _ => Class::Divergent,
        },
        _ => scalar_if(false),
    }
}

/// The integers that are worth a trip from a VGPR to an SGPR: those that lead to an address, a branch or
/// a product, and not only to data.
pub(super) fn wanted_as_scalars(body: &Body) -> IdMap<Value, bool> {
    let mut work: Vec<Value> = Vec::new();
    for &value in body.blocks.iter().flat_map(|block| &block.insts) {
        let args = body.args(value);
        work.extend(match body[value].op {
            Op::Load(_) | Op::Store(_) | Op::Atomic(..) | Op::CmpXchg(_) | Op::Branch => &args[..1],
            Op::Mul | Op::UMulHigh | Op::SMulHigh | Op::Target(TargetOp::Buffer(_)) => args,
            _ => &[],
        });
    }
    let mut wanted = IdMap::filled(body.values.len(), false);
    while let Some(value) = work.pop() {
        if body[value].ty.kind() != Kind::Float && !std::mem::replace(&mut wanted[value], true) {
            work.extend(body.args(value));
        }
    }
    wanted
}

fn has_high_products(cx: &Context) -> bool {
    cx.target.supports(Opcode::s_mul_hi_u32) && cx.target.supports(Opcode::s_mul_hi_i32)
}
