//! Comparisons, and choices between two values.
//!
//! SCC is never kept for later: a scalar comparison is made again where a branch or a choice needs
//! it, and the lane mask made at its own place usually dies.

use super::Selector;
use super::builder::{Scc, Source};
use super::mask::{ALL_LANES, Lanes, NO_LANES};
use crate::classify::Class;
use crate::mir::{Condition, Operand};
use wavec_ir::{IntPredicate, Op, Type, Value};
use wavec_target::Opcode::{self, *};

/// By [`IntPredicate`]: the scalar, the 32-bit vector and the 64-bit vector comparison.
const INTEGER: [[Opcode; 3]; 10] = [
    [s_cmp_eq_u32, v_cmp_eq_u32, v_cmp_eq_u64],
    [s_cmp_lg_u32, v_cmp_ne_u32, v_cmp_ne_u64],
    [s_cmp_lt_u32, v_cmp_lt_u32, v_cmp_lt_u64],
    [s_cmp_le_u32, v_cmp_le_u32, v_cmp_le_u64],
    [s_cmp_gt_u32, v_cmp_gt_u32, v_cmp_gt_u64],
    [s_cmp_ge_u32, v_cmp_ge_u32, v_cmp_ge_u64],
    [s_cmp_lt_i32, v_cmp_lt_i32, v_cmp_lt_i64],
    [s_cmp_le_i32, v_cmp_le_i32, v_cmp_le_i64],
    [s_cmp_gt_i32, v_cmp_gt_i32, v_cmp_gt_i64],
    [s_cmp_ge_i32, v_cmp_ge_i32, v_cmp_ge_i64],
];

/// By `FloatPredicate`, from the first that is not constant: for 16, 32 and 64 bits.
const FLOAT: [[Opcode; 3]; 14] = [
    [v_cmp_eq_f16, v_cmp_eq_f32, v_cmp_eq_f64],
    [v_cmp_gt_f16, v_cmp_gt_f32, v_cmp_gt_f64],
    [v_cmp_ge_f16, v_cmp_ge_f32, v_cmp_ge_f64],
    [v_cmp_lt_f16, v_cmp_lt_f32, v_cmp_lt_f64],
    [v_cmp_le_f16, v_cmp_le_f32, v_cmp_le_f64],
    [v_cmp_lg_f16, v_cmp_lg_f32, v_cmp_lg_f64],
    [v_cmp_o_f16, v_cmp_o_f32, v_cmp_o_f64],
    [v_cmp_u_f16, v_cmp_u_f32, v_cmp_u_f64],
    [v_cmp_nlg_f16, v_cmp_nlg_f32, v_cmp_nlg_f64],
    [v_cmp_nle_f16, v_cmp_nle_f32, v_cmp_nle_f64],
    [v_cmp_nlt_f16, v_cmp_nlt_f32, v_cmp_nlt_f64],
    [v_cmp_nge_f16, v_cmp_nge_f32, v_cmp_nge_f64],
    [v_cmp_ngt_f16, v_cmp_ngt_f32, v_cmp_ngt_f64],
    [v_cmp_neq_f16, v_cmp_neq_f32, v_cmp_neq_f64],
];

impl Selector<'_> {
    pub(super) fn compare(&mut self, value: Value) {
        if self.class(value) == Class::Scalar {
            let srcs = match self.test(value) {
                Condition::SccSet => [ALL_LANES, NO_LANES],
                _ => [NO_LANES, ALL_LANES],
            };
            let mask = self.b.salu(self.b.masks.choose, &srcs);
            self.define_mask(value, mask, Lanes::Whole);
        } else {
            let mask = self.vector_compare(value, true);
            self.define_mask(value, mask, Lanes::Active);
        }
    }

    /// Whether `value` is a comparison on the vector unit that only this instruction needs.
    pub(super) fn is_own_vector_compare(&self, value: Value) -> bool {
        matches!(self.body[value].op, Op::ICmp(_) | Op::FCmp(_))
            && self.class(value) != Class::Scalar
            && self.absorbs(value)
    }

    /// The active lanes for which the comparison `value` gives `wanted`.
    pub(super) fn vector_compare(&mut self, value: Value, wanted: bool) -> Operand {
        let [a, b] = self.args(value);
        let bits = self.body[a].ty.bits();
        match self.body[value].op {
            Op::ICmp(predicate) => {
                let predicate = if wanted { predicate } else { predicate.inverse() };
                let srcs = [self.operand(a), self.operand(b)];
                self.b.valu(INTEGER[predicate as usize][bits as usize / 32], srcs)
            }
            Op::FCmp(predicate) => {
                let predicate = if wanted { predicate } else { predicate.inverse() };
                match FLOAT.get(usize::from(predicate.0).wrapping_sub(1)) {
                    Some(opcodes) => {
                        let srcs = [self.signed(a), self.signed(b)];
                        self.b.valu(opcodes[bits as usize / 32], srcs)
                    }
                    None if predicate.0 == 0 => self.b.salu(self.b.masks.mov, &[NO_LANES]),
                    None => self.b.salu(self.b.masks.mov, &[self.b.exec()]),
                }
            }
            op => unreachable!("{op:?} is no comparison"),
        }
    }

    /// Puts a uniform `i1` in SCC, and gives the condition under which it is true.
    pub(super) fn test(&mut self, value: Value) -> Condition {
        if let Scc::Truth(known, condition) = self.b.scc
            && known == value
        {
            return condition;
        }
        let (tested, flipped) =
            self.complement_of(value).map_or((value, false), |inner| (inner, true));
        let condition = match self.body[tested].op {
            Op::ICmp(predicate)
                if self.class(tested) == Class::Scalar
                    && self.slots[tested].block == self.block =>
            {
                self.scalar_compare(tested, predicate)
            }
            _ => {
                let mask = self.mask(tested);
                self.b.salu(self.b.masks.and, &[mask, self.b.exec()]);
                Condition::SccSet
            }
        };
        let condition = if flipped { condition.inverse() } else { condition };
        self.b.scc = Scc::Truth(value, condition);
        condition
    }

    fn scalar_compare(&mut self, value: Value, predicate: IntPredicate) -> Condition {
        let [a, b] = self.args(value);
        if self.b.scc == Scc::NonZero(a) && self.body.as_constant(b) == Some(0) {
            match predicate {
                IntPredicate::Eq => return Condition::SccClear,
                IntPredicate::Ne => return Condition::SccSet,
                _ => {}
            }
        }
        let opcode = match (self.dwords(a), predicate) {
            (1, _) => INTEGER[predicate as usize][0],
            (_, IntPredicate::Eq) => s_cmp_eq_u64,
            _ => s_cmp_lg_u64,
        };
        let srcs = [self.operand(a), self.operand(b)];
        self.b.salu_into(opcode, Operand::None, &srcs);
        Condition::SccSet
    }

    pub(super) fn choose(&mut self, value: Value) {
        let [condition, yes, no] = self.args(value);
        let result = self.new_register(value);
        if self.body[value].ty == Type::F32 && result.is_vector() {
            let (yes, no) = (self.signed(yes), self.signed(no));
            self.choose_dword(result, condition, yes, no);
            return self.define(value, result);
        }
        let (yes, no) = (self.all_parts(yes), self.all_parts(no));
        let mut parts = yes.clone();
        for (index, part) in parts.iter_mut().enumerate() {
            if yes[index] != no[index] {
                *part = result.slice(index as u8, 1);
                self.choose_dword(*part, condition, yes[index].into(), no[index].into());
            }
        }
        self.define_parts(value, &parts);
    }

    /// `result = condition ? yes : no`, on the unit of `result`.
    pub(super) fn choose_dword(
        &mut self,
        result: Operand,
        condition: Value,
        yes: Source,
        no: Source,
    ) {
        if let Operand::Virtual(register) = result
            && result.is_vector()
        {
            let is_whole = self.b.function.dwords[register.first].len == 1;
            let srcs = match self.complement_of(condition) {
                Some(flipped) => [yes, no, self.mask(flipped).into()],
                // Only the first source of the short form may be other than a VGPR.
                None if is_whole && self.is_own_vector_compare(condition) => {
                    let flips = no.operand.is_vector() && !yes.operand.is_vector();
                    let mask = self.vector_compare(condition, !flips).into();
                    if flips { [yes, no, mask] } else { [no, yes, mask] }
                }
                None => [no, yes, self.mask(condition).into()],
            };
            self.b.valu_all(v_cndmask_b32, result, &srcs);
        } else {
            let srcs = match self.test(condition) {
                Condition::SccSet => [yes.operand, no.operand],
                _ => [no.operand, yes.operand],
            };
            self.b.salu_into(s_cselect_b32, result, &srcs);
        }
    }
}
