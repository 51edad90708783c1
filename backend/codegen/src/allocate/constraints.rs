//! What instructions demand of their registers.

use crate::mir::{Function, Inst, Op, Operand, RegFile};
use wavec_target::{Feature, Hazard, Opcode, OperandType, Reg, Target, Unit};

/// What the number of a tuple's first register must be a multiple of.
#[inline]
pub fn alignment(target: &Target, file: RegFile, len: u8) -> u8 {
    match file {
        RegFile::Scalar => target.sgpr_alignment(len) as u8,
        _ if len > 1 && target.has(Feature::EvenVgprTuples) => 2,
        _ => 1,
    }
}

/// Whether the results must lie apart from every source but a tied one.
#[inline]
pub fn clobbers_early(target: &Target, inst: &Inst) -> bool {
    match inst.op {
        Op::Machine(Opcode::v_mad_u64_u32 | Opcode::v_mad_i64_i32) => {
            target.hazard(Hazard::WideMadOverlap).is_some()
        }
        Op::Machine(Opcode::v_interp_p1_f32) => target.has(Feature::FewLdsBanks),
        Op::Machine(opcode) => {
            let info = opcode.info();
            // A scalar load that is replayed after a page fault reads its address again, perhaps
            // after a part of its result has arrived.
            info.early_clobber()
                || info.mfma() && !is_written_at_once(inst)
                || info.unit == Unit::Smem && target.has(Feature::Xnack)
        }
        _ => false,
    }
}

/// Whether an `mfma` reads all its sources before it writes any of its result.
fn is_written_at_once(inst: &Inst) -> bool {
    inst.defs[0].dword_count() <= wavec_target::WRITTEN_AT_ONCE
}

/// One dword of a constant that is read at a width of `len` dwords.
pub fn dword_of_constant(constant: Operand, len: u8, offset: u8) -> Operand {
    let Operand::Inline(code) = constant else { return constant };
    let bits = wavec_target::Operand::Inline(code).constant_bits(OperandType::B64);
    match bits.filter(|_| len > 1) {
        Some(bits) => Operand::integer((bits as i64 >> (32 * u32::from(offset)).min(63)) as u32),
        None => constant,
    }
}

/// Gives a VGPR to each copy to AGPRs from a source that no one instruction may move there.
pub fn add_detours(function: &mut Function, target: &Target) {
    if !function.has_matrices {
        return;
    }
    for block in function.blocks.ids() {
        for index in 0..function.blocks[block].insts.len() {
            let Inst { op, defs: [to, detour], srcs: [from, ..], .. } =
                function.blocks[block].insts[index];
            let is_direct = || match from {
                Operand::Literal(_) => false,
                Operand::Inline(_) => to.dword_count() == 1 || from == Operand::integer(0),
                _ => from.file() == Some(RegFile::Vector) || target.has(Feature::UnifiedVgprs),
            };
            let is_to_agprs = op == Op::Copy && to.file() == Some(RegFile::Accumulator);
            if is_to_agprs && detour == Operand::None && !is_direct() {
                let detour = function.new_virtual(RegFile::Vector, 1).into();
                function.blocks[block].insts[index].defs[1] = detour;
            }
        }
    }
}

/// Turns the demands that two registers be the same into copies, which coalescing removes where it
/// can: a tied source and its result share a new register, and a return goes through
/// `return_address`, which no epilogue restores.
///
/// Where an odd VGPR may be unfit for the amount of a wide shift, that moves to the start of a
/// pair, which is even. The pair's other half is never live, and so takes no room.
pub fn isolate(function: &mut Function, target: &Target, return_address: Reg) {
    let has_shift_bug = target.hazard(Hazard::WideShiftAmount).is_some();
    let shifts_by_odd = |function: &Function, inst: &Inst| {
        has_shift_bug
            && inst.opcode().is_some_and(|opcode| opcode.info().wide_shift())
            && inst.srcs[0].as_virtual().is_some_and(|amount| {
                let info = function.dwords[amount.first];
                info.file == RegFile::Vector && (info.len == 1 || !info.offset.is_multiple_of(2))
            })
    };
    let tied_source = |inst: &Inst| {
        let index = inst.tied_source()?;
        (inst.srcs[index] != inst.defs[0]).then_some(index)
    };
    let returns_by_virtual =
        |inst: &Inst| matches!((inst.op, inst.srcs[0]), (Op::Return(_), Operand::Virtual(_)));
    for block in function.blocks.ids() {
        let is_constrained = |inst: &Inst| {
            tied_source(inst).is_some() || returns_by_virtual(inst) || shifts_by_odd(function, inst)
        };
        let count = function.blocks[block].insts.iter().filter(|inst| is_constrained(inst)).count();
        if count == 0 {
            continue;
        }
        let insts = std::mem::take(&mut function.blocks[block].insts);
        let mut code = Vec::with_capacity(insts.len() + 2 * count);
        for mut inst in insts {
            let result = inst.defs[0];
            if let (Some(index), Some(file)) = (tied_source(&inst), result.file()) {
                let shared = function
                    .new_virtual(file, inst.srcs[index].dword_count().max(result.dword_count()));
                let (shared, start) = (shared.into(), shared.slice(0, result.dword_count()).into());
                let copy_in = Inst::copy(shared, inst.srcs[index]);
                (inst.defs[0], inst.srcs[index]) = (start, shared);
                code.extend([copy_in, inst, Inst::copy(result, start)]);
            } else if returns_by_virtual(&inst) {
                let fixed = Operand::Physical { reg: return_address, len: 2 };
                code.push(Inst::copy(fixed, std::mem::replace(&mut inst.srcs[0], fixed)));
                code.push(inst);
            } else if shifts_by_odd(function, &inst) {
                let even = function.new_virtual(RegFile::Vector, 2).slice(0, 1).into();
                code.push(Inst::copy(even, std::mem::replace(&mut inst.srcs[0], even)));
                code.push(inst);
            } else {
                code.push(inst);
            }
        }
        function.blocks[block].insts = code;
    }
}
