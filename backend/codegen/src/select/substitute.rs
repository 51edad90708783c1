//! Plainer sequences for conveniences that every real processor has, and a described one may lack.
//!
//! Each gives exactly the instruction's result, so no pattern need ask whether it exists.

use super::builder::{Builder, Source};
use crate::mir::Operand::{self, Literal};
use wavec_target::Opcode::{self, *};

/// The bits of each factor that a 24-bit product reads.
const FACTOR_BITS: u32 = 24;

/// The shift left and the shift right that leave only this field of a dword.
fn shifts(offset: u32, width: u32) -> Option<[Operand; 2]> {
    let above = u32::BITS.checked_sub(offset.checked_add(width)?)?;
    (1..u32::BITS).contains(&width).then(|| [above, u32::BITS - width].map(Literal))
}

impl Builder {
    /// Appends all but the last instruction of the sequence for `opcode`, and gives that one.
    #[cold]
    pub(super) fn vector_substitute(
        &mut self,
        opcode: Opcode,
        srcs: &[Source],
    ) -> Option<(Opcode, [Source; 2])> {
        if let (v_min3_f32 | v_max3_f32, &[a, b, c]) = (opcode, srcs) {
            let opcode = if opcode == v_min3_f32 { v_min_f32 } else { v_max_f32 };
            return Some((opcode, [self.valu(opcode, [a, b]).into(), c]));
        }
        let [a, b, c] = [0, 1, 2].map(|at| srcs.get(at).map_or(Operand::None, |it| it.operand));
        let (last, srcs) = match (opcode, b, c) {
            (v_not_b32, ..) => (v_xor_b32, [Literal(u32::MAX), a]),
            (v_bfe_u32 | v_bfe_i32, Literal(offset), Literal(width)) => {
                let [left, right] = shifts(offset, width)?;
                let last = if opcode == v_bfe_u32 { v_lshrrev_b32 } else { v_ashrrev_i32 };
                (last, [right, self.valu(v_lshlrev_b32, [left, a])])
            }
            (v_bfi_b32, ..) => {
                let differing = self.valu(v_xor_b32, [b, c]);
                (v_xor_b32, [c, self.valu(v_and_b32, [a, differing])])
            }
            // Two shifts move the high dword, since one cannot move it by 32.
            (v_alignbit_b32, ..) => {
                let doubled = self.valu(v_lshlrev_b32, [Literal(1), a]);
                let rest = match c {
                    Literal(amount) => Literal(!amount % u32::BITS),
                    _ => self.valu(v_not_b32, [c]),
                };
                let high = self.valu(v_lshlrev_b32, [rest, doubled]);
                (v_or_b32, [high, self.valu(v_lshrrev_b32, [c, b])])
            }
            (v_mul_u32_u24 | v_mul_i32_i24, ..) => {
                let extract = if opcode == v_mul_u32_u24 { v_bfe_u32 } else { v_bfe_i32 };
                let factor = |it| self.valu(extract, [it, Literal(0), Literal(FACTOR_BITS)]);
                (v_mul_lo_u32, [a, b].map(factor))
            }
            _ => return None,
        };
        Some((last, srcs.map(Source::from)))
    }

    /// The same for a scalar instruction. The sequence changes SCC.
    #[cold]
    pub(super) fn scalar_substitute(
        &mut self,
        opcode: Opcode,
        srcs: &[Operand],
    ) -> Option<(Opcode, [Operand; 2])> {
        let (last, a, [left, right]) = match (opcode, srcs) {
            (s_not_b32, &[a]) => return Some((s_xor_b32, [a, Literal(u32::MAX)])),
            (s_abs_i32, &[a]) => {
                return Some((s_max_i32, [a, self.salu(s_sub_i32, &[Literal(0), a])]));
            }
            (s_sext_i32_i8, &[a]) => (s_ashr_i32, a, shifts(0, 8)?),
            (s_sext_i32_i16, &[a]) => (s_ashr_i32, a, shifts(0, 16)?),
            (s_bfe_u32 | s_bfe_i32, &[a, Literal(field)]) => {
                let last = if opcode == s_bfe_u32 { s_lshr_b32 } else { s_ashr_i32 };
                (last, a, shifts(field & 0xffff, field >> 16)?)
            }
            _ => return None,
        };
        Some((last, [self.salu(s_lshl_b32, &[a, left]), right]))
    }
}
