//! Operations on whole dwords of vectors with 8- or 16-bit elements.
//!
//! A dword is worked on whole when some operand has it whole already, so that the elements of a
//! vector that was loaded and will be stored are never taken apart.

use super::layout::is_packed;
use super::{Parts, Result, Splitter};
use crate::legalize::builder::{Builder, Byte};
use smallvec::SmallVec;
use wavec_ir::{Flags, Op, TargetOp, Type, Value};
use wavec_target::Opcode::{self, *};

/// The sign bits of two 16-bit floats.
const SIGNS: u64 = 0x8000_8000;
/// Two `f16`s of -1.
const MINUS_ONES: u32 = 0xbc00_bc00;

/// The instruction that applies `op` to two pairs of 16-bit elements.
fn pair_opcode(op: Op, element: Type) -> Option<Opcode> {
    Some(match (element, op) {
        (Type::I16, Op::Add | Op::UAddSat) => v_pk_add_u16,
        (Type::I16, Op::Sub | Op::USubSat) => v_pk_sub_u16,
        (Type::I16, Op::SAddSat) => v_pk_add_i16,
        (Type::I16, Op::SSubSat) => v_pk_sub_i16,
        (Type::I16, Op::Mul) => v_pk_mul_lo_u16,
        (Type::I16, Op::Shl) => v_pk_lshlrev_b16,
        (Type::I16, Op::LShr) => v_pk_lshrrev_b16,
        (Type::I16, Op::AShr) => v_pk_ashrrev_i16,
        (Type::I16, Op::SMin) => v_pk_min_i16,
        (Type::I16, Op::SMax | Op::Abs) => v_pk_max_i16,
        (Type::I16, Op::UMin) => v_pk_min_u16,
        (Type::I16, Op::UMax) => v_pk_max_u16,
        (Type::F16, Op::FAdd) => v_pk_add_f16,
        (Type::F16, Op::FMul) => v_pk_mul_f16,
        (Type::F16, Op::FSub | Op::Fma | Op::FMulAdd) => v_pk_fma_f16,
        (Type::F16, Op::MinNum) => v_pk_min_f16,
        (Type::F16, Op::MaxNum | Op::Canonicalize) => v_pk_max_f16,
        _ => return None,
    })
}

impl Splitter<'_> {
    /// Defines `value` as `op` on whole dwords, and says whether it could.
    pub(super) fn packed_operation(&mut self, value: Value, op: Op) -> Result<bool> {
        let (inst, args) = (&self.old[value], self.old.args(value));
        let is_bitwise =
            matches!(op, Op::And | Op::Or | Op::Xor | Op::FNeg | Op::FAbs | Op::CopySign);
        let opcode =
            pair_opcode(op, inst.ty.element()).filter(|&opcode| self.cx.target.supports(opcode));
        if !is_packed(inst.ty) || !is_bitwise && opcode.is_none() || !self.is_any_whole(args) {
            return Ok(false);
        }
        let operands: SmallVec<[Parts; 3]> = args.iter().map(|&arg| self.dwords(arg)).collect();
        let dword = |index| {
            let args: SmallVec<[Value; 3]> =
                operands.iter().map(|dwords| self.builder.defined(dwords[index])).collect();
            match opcode {
                Some(opcode) => self.builder.pair_arithmetic(op, opcode, &args, inst.flags),
                None => self.builder.pair_bitwise(op, &args),
            }
        };
        let dwords: Parts = (0..operands[0].len()).map(dword).collect();
        self.define_from_dwords(value, &dwords)?;
        Ok(true)
    }

    /// Whether the first dword of one of these packed vectors exists, other than as a constant.
    pub(super) fn is_any_whole(&mut self, vectors: &[Value]) -> bool {
        vectors.iter().any(|&vector| {
            let parts = &self.parts[self.spans[vector].range()];
            let bytes = self.builder.element_bytes(parts, self.old[vector].ty.element_bits());
            Builder::is_gathered(bytes) && bytes.iter().any(|byte| matches!(byte, Byte::Of(..)))
        })
    }
}

impl Builder<'_> {
    fn pair_bitwise(&mut self, op: Op, args: &[Value]) -> Value {
        match op {
            Op::FNeg => self.xor(args[0], SIGNS),
            Op::FAbs => self.and(args[0], !SIGNS),
            Op::CopySign => {
                let magnitudes = self.constant(Type::I32, !SIGNS);
                self.blend(magnitudes, args[0], args[1])
            }
            _ => self.integer(op, 32, args, Flags::NONE),
        }
    }

    fn pair_instruction(&mut self, opcode: Opcode, args: &[Value], flags: Flags) -> Value {
        self.emit(Op::Target(TargetOp::Instruction(opcode as u16)), Type::I32, args, flags)
    }

    /// The factors of `value`, if `opcode` made it and it has all of `flags`.
    fn factors(&self, value: Value, opcode: Opcode, flags: Flags) -> Option<[Value; 2]> {
        let is_product = self.op(value) == Op::Target(TargetOp::Instruction(opcode as u16));
        (is_product && self.body[value].flags.has(flags))
            .then(|| [self.arg(value, 0), self.arg(value, 1)])
    }

    fn pair_arithmetic(&mut self, op: Op, opcode: Opcode, args: &[Value], flags: Flags) -> Value {
        let (a, b) = (args[0], args[args.len().min(2) - 1]);
        let fused = match op {
            Op::Add => Some((v_pk_mul_lo_u16, v_pk_mad_u16, Flags::NONE)),
            Op::FAdd if flags.has(Flags::CONTRACT) => {
                Some((v_pk_mul_f16, v_pk_fma_f16, Flags::CONTRACT))
            }
            _ => None,
        };
        if let Some((product, fused, needed)) = fused {
            for (term, addend) in [(a, b), (b, a)] {
                if let Some([x, y]) = self.factors(term, product, needed) {
                    return self.instruction(fused, Type::I32, &[x, y, addend]);
                }
            }
        }
        let args: &[Value] = match op {
            Op::Shl | Op::LShr | Op::AShr => &[b, a],
            Op::FSub => &[b, self.int(MINUS_ONES), a],
            Op::Canonicalize => &[a, a],
            Op::Abs => {
                let zero = self.int(0);
                &[a, self.instruction(v_pk_sub_u16, Type::I32, &[zero, a])]
            }
            Op::UAddSat | Op::USubSat | Op::SAddSat | Op::SSubSat => {
                return self.clamped(opcode, Type::I32, [a, b]);
            }
            Op::MinNum | Op::MaxNum if self.mode.ieee && !flags.has(Flags::NNAN) => {
                &[a, b].map(|arg| self.quiet_pair(arg))
            }
            _ => args,
        };
        self.pair_instruction(opcode, args, flags & Flags::CONTRACT)
    }

    /// Two `f16`s without signalling NaNs.
    fn quiet_pair(&mut self, value: Value) -> Value {
        let is_arithmetic =
            |opcode| self.op(value) == Op::Target(TargetOp::Instruction(opcode as u16));
        let is_number = |bits: u64| !half::f16::from_bits(bits as u16).is_nan();
        if [v_pk_add_f16, v_pk_mul_f16, v_pk_fma_f16, v_pk_min_f16, v_pk_max_f16]
            .into_iter()
            .any(is_arithmetic)
            || self.as_constant(value).is_some_and(|bits| is_number(bits) && is_number(bits >> 16))
        {
            return value;
        }
        self.instruction(v_pk_max_f16, Type::I32, &[value, value])
    }
}
