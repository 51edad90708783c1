//! Taking the constant part out of an address's offset.
//!
//! `p + 4 * sext(i + 1)` becomes `(p + 4 * sext(i)) + 4`. The constant then fits in an instruction,
//! and neighbouring accesses share a base. The search reads the old body, where extensions and
//! promises not to wrap are still spelled out.

use super::{Result, Splitter};
use crate::legalize::builder::{Sign, mask, signed};
use wavec_ir::{Flags, Op, Type, Value};

/// How many instructions deep the search for constants goes.
const MAX_DEPTH: u32 = 5;

/// An offset as a sum, in the pointer's index type.
#[derive(Clone, Copy)]
struct Sum {
    variable: Value,
    constant: u64,
    /// Read as unsigned, the two add up without wrapping.
    is_unsigned: bool,
}

impl Splitter<'_> {
    pub(super) fn address(&mut self, value: Value) -> Result {
        let (inst, args) = (&self.old[value], self.old.args(value));
        if inst.ty.bits() > 64 {
            return Err(self.unsupported(value));
        }
        let (base, offset) = (self.part(args[0]), self.part(args[1]));
        let pointer = match self.sum(args[1], self.builder.ty(offset), None, MAX_DEPTH) {
            Some(sum) => {
                let flags = if sum.is_unsigned && inst.flags.has(Flags::NUW) {
                    inst.flags
                } else {
                    Flags::NONE
                };
                let moved = self.builder.ptr_add(base, sum.variable, flags);
                self.builder.ptr_add(moved, sum.constant, flags)
            }
            None => self.builder.ptr_add(base, offset, inst.flags),
        };
        self.define(value, &[pointer])
    }

    /// `value`, extended as `extension` says or else cut to `ty`, if it has a constant term.
    fn sum(&mut self, value: Value, ty: Type, extension: Option<Sign>, depth: u32) -> Option<Sum> {
        let (inst, args, depth) = (&self.old[value], self.old.args(value), depth.checked_sub(1)?);
        let bits = inst.ty.bits();
        let flags = match inst.op {
            _ if bits > 64 => return None,
            Op::ZExt | Op::SExt => {
                let sign = Sign::of(inst.op == Op::SExt);
                if extension == Some(Sign::Unsigned) && sign.is_signed() {
                    return None;
                }
                let is_cut_off = extension.is_none() && self.old[args[0]].ty.bits() >= ty.bits();
                return self.sum(args[0], ty, (!is_cut_off).then_some(sign), depth);
            }
            Op::Trunc if extension.is_none() => {
                return self
                    .sum(args[0], ty, None, depth)
                    .map(|sum| Sum { is_unsigned: false, ..sum });
            }
            Op::Or if inst.flags.has(Flags::DISJOINT) || self.are_disjoint(args[0], args[1]) => {
                Flags::NUW | Flags::NSW
            }
            Op::Add | Op::Shl | Op::Mul => inst.flags | self.proven_flags(value),
            Op::Sub => inst.flags,
            _ => return None,
        };
        if extension.is_some_and(|sign| !flags.has(sign.pick(Flags::NUW, Flags::NSW))) {
            return None;
        }
        let is_unsigned =
            flags.has(Flags::NUW) && extension != Some(Sign::Signed) && inst.op != Op::Sub;
        let widened = |constant| {
            if extension == Some(Sign::Signed) { signed(constant, bits) as u64 } else { constant }
        };
        let Some(constant) = self.old.as_constant(args[1]) else {
            // A sum of two variables is only known not to wrap with its constants in it.
            let is_sum = matches!(inst.op, Op::Add | Op::Or) && extension.is_none();
            return is_sum.then(|| self.sum_of_sums(args, ty, depth, is_unsigned))?;
        };
        let inner = self.sum(args[0], ty, extension, depth);
        let sum = if matches!(inst.op, Op::Shl | Op::Mul) {
            let factor = if inst.op == Op::Shl {
                1u64.checked_shl(constant.try_into().ok()?)?
            } else {
                widened(constant)
            };
            let inner = inner?;
            Sum {
                variable: self.builder.mul(inner.variable, factor),
                constant: inner.constant.wrapping_mul(factor),
                ..inner
            }
        } else {
            let inner = inner.unwrap_or_else(|| self.whole(args[0], ty, extension));
            let term = if inst.op == Op::Sub {
                widened(constant).wrapping_neg()
            } else {
                widened(constant)
            };
            Sum { constant: inner.constant.wrapping_add(term), ..inner }
        };
        Some(Sum { is_unsigned: sum.is_unsigned && is_unsigned, ..sum })
    }

    fn sum_of_sums(
        &mut self,
        args: &[Value],
        ty: Type,
        depth: u32,
        is_unsigned: bool,
    ) -> Option<Sum> {
        let (a, b) = (self.sum(args[0], ty, None, depth), self.sum(args[1], ty, None, depth));
        a.or(b)?;
        let (a, b) = (
            a.unwrap_or_else(|| self.whole(args[0], ty, None)),
            b.unwrap_or_else(|| self.whole(args[1], ty, None)),
        );
        Some(Sum {
            variable: self.builder.add(a.variable, b.variable),
            constant: a.constant.wrapping_add(b.constant),
            is_unsigned: is_unsigned && a.is_unsigned && b.is_unsigned,
        })
    }

    /// `value` as a sum with no constant.
    fn whole(&mut self, value: Value, ty: Type, extension: Option<Sign>) -> Sum {
        let (bits, sign) = (self.old[value].ty.bits(), extension.unwrap_or(Sign::Unsigned));
        let variable = self.builder.change_width(&[self.part(value)], bits, ty.bits(), sign)[0];
        Sum { variable, constant: 0, is_unsigned: true }
    }

    fn are_disjoint(&self, a: Value, b: Value) -> bool {
        self.builder.facts(self.part(a)).max() & self.builder.facts(self.part(b)).max() == 0
    }

    /// What the known bits of its operands prove of an `Add`, a `Shl` or a `Mul`.
    fn proven_flags(&self, value: Value) -> Flags {
        let inst = &self.old[value];
        let [a, b] = [0, 1].map(|index| {
            u128::from(self.builder.facts(self.part(self.old.arg(value, index))).max())
        });
        let greatest = match inst.op {
            _ if u32::from(self.demands[value].bits) < inst.ty.bits() => return Flags::NONE,
            Op::Add => a + b,
            Op::Mul => a * b,
            _ => a << b.min(64),
        };
        if greatest <= (mask(inst.ty.bits()) >> 1).into() {
            Flags::NUW | Flags::NSW
        } else {
            Flags::NONE
        }
    }
}
