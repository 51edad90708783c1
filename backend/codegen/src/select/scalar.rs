//! 32-bit integer operations on the scalar unit.

use super::Selector;
use super::builder::Scc;
use crate::mir::Operand::{self, Literal};
use wavec_ir::{Op, Value};
use wavec_target::Opcode::*;

impl Selector<'_> {
    pub(super) fn scalar_integer(&mut self, value: Value) -> Operand {
        let op = self.body[value].op;
        if let &[arg] = self.body.args(value) {
            let a = self.dword(arg);
            let opcode = match op {
                Op::Abs => s_abs_i32,
                Op::Ctlz => s_flbit_i32_b32,
                Op::Cttz => s_ff1_i32_b32,
                Op::Ctpop => s_bcnt1_i32_b32,
                Op::BitReverse => s_brev_b32,
                _ => unreachable!("{op:?} is not classified as scalar"),
            };
            return self.b.salu(opcode, &[a]);
        }
        if let Some(result) = self.fused_scalar(value) {
            return result;
        }
        let [a, b] = self.args(value).map(|arg| self.dword(arg));
        let opcode = match op {
            Op::Add | Op::PtrAdd if a == Literal(0) => return b,
            Op::Add | Op::PtrAdd => s_add_i32,
            Op::Sub => s_sub_i32,
            Op::Mul => s_mul_i32,
            Op::UMulHigh => s_mul_hi_u32,
            Op::SMulHigh => s_mul_hi_i32,
            Op::Xor if b == Literal(u32::MAX) => return self.b.salu(s_not_b32, &[a]),
            Op::And => s_and_b32,
            Op::Or => s_or_b32,
            Op::Xor => s_xor_b32,
            Op::Shl => s_lshl_b32,
            Op::LShr => s_lshr_b32,
            Op::AShr => s_ashr_i32,
            Op::SMin => s_min_i32,
            Op::SMax => s_max_i32,
            Op::UMin => s_min_u32,
            Op::UMax => s_max_u32,
            Op::USubSat => {
                let larger = self.b.salu(s_max_u32, &[a, b]);
                return self.b.salu(s_sub_i32, &[larger, b]);
            }
            Op::UAddSat => {
                let room = self.b.salu(s_not_b32, &[b]);
                let fitting = self.b.salu(s_min_u32, &[a, room]);
                return self.b.salu(s_add_i32, &[fitting, b]);
            }
            _ => unreachable!("{op:?} is not classified as scalar"),
        };
        let result = self.b.salu(opcode, &[a, b]);
        if matches!(op, Op::And | Op::Or | Op::Xor | Op::Shl | Op::LShr | Op::AShr) {
            self.b.scc = Scc::NonZero(value);
        }
        result
    }

    fn fused_scalar(&mut self, value: Value) -> Option<Operand> {
        if let Some((source, offset, width, signed)) = self.bit_field_of(value) {
            let source = self.dword(source);
            let field = Literal(width << 16 | offset);
            return Some(match (signed, offset, width) {
                (true, 0, 8) => self.b.salu(s_sext_i32_i8, &[source]),
                (true, 0, 16) => self.b.salu(s_sext_i32_i16, &[source]),
                (true, ..) => self.b.salu(s_bfe_i32, &[source, field]),
                (false, ..) => self.b.salu(s_bfe_u32, &[source, field]),
            });
        }
        let [a, b] = self.args(value);
        for (a, b) in [(a, b), (b, a)] {
            let (opcode, srcs) = match (self.body[value].op, self.complement_of(b)) {
                (Op::And, Some(flipped)) => (s_andn2_b32, [a, flipped]),
                (Op::Or, Some(flipped)) => (s_orn2_b32, [a, flipped]),
                (Op::Add | Op::PtrAdd, _) => {
                    let Some([shifted, amount]) = self.absorbed(b, Op::Shl, value) else {
                        continue;
                    };
                    let opcodes =
                        [s_lshl1_add_u32, s_lshl2_add_u32, s_lshl3_add_u32, s_lshl4_add_u32];
                    let Some(amount @ 1..=4) = self.body.as_constant(amount) else { continue };
                    (opcodes[amount as usize - 1], [shifted, a])
                }
                _ => continue,
            };
            if self.cx.target.supports(opcode) {
                let srcs = srcs.map(|src| self.dword(src));
                return Some(self.b.salu(opcode, &srcs));
            }
        }
        None
    }
}
