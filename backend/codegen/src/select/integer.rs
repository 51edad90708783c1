//! 32-bit integer operations on the vector unit, and extensions on either unit.

use super::Selector;
use crate::classify::Class;
use crate::mir::Operand::{self, Literal};
use wavec_ir::{Flags, Op, Type, Value};
use wavec_target::Opcode::{self, *};

/// `outer(inner(a, b), c)` in one instruction, whose sources are `a, b, c`.
const FUSED: [(Op, Op, Opcode); 12] = [
    (Op::Add, Op::Shl, v_lshl_add_u32),
    (Op::Add, Op::Add, v_add3_u32),
    (Op::Add, Op::Xor, v_xad_u32),
    (Op::Or, Op::Shl, v_lshl_or_b32),
    (Op::Or, Op::And, v_and_or_b32),
    (Op::Or, Op::Or, v_or3_b32),
    (Op::Xor, Op::Xor, v_xor3_b32),
    (Op::Shl, Op::Add, v_add_lshl_u32),
    (Op::SMin, Op::SMin, v_min3_i32),
    (Op::SMax, Op::SMax, v_max3_i32),
    (Op::UMin, Op::UMin, v_min3_u32),
    (Op::UMax, Op::UMax, v_max3_u32),
];

/// `v_perm_b32`'s selector for the low dword's bytes in reverse.
const REVERSED_BYTES: u32 = 0x0001_0203;
const EVEN_BYTES: u32 = 0x00ff_00ff;

impl Selector<'_> {
    /// The source, offset, width and signedness of the bit field that `value` extracts.
    pub(super) fn bit_field_of(&self, value: Value) -> Option<(Value, u32, u32, bool)> {
        let op = self.body[value].op;
        if !matches!(op, Op::And | Op::LShr | Op::AShr) {
            return None;
        }
        let [inner, outer_constant] = self.args(value);
        let outer = self.body.as_constant(outer_constant)? as u32;
        let inner_op = self.body[inner].op;
        if !matches!(inner_op, Op::Shl | Op::LShr | Op::AShr) || !self.absorbs(inner) {
            return None;
        }
        let [source, shift] = self.args(inner);
        let shift = self.body.as_constant(shift).filter(|&shift| shift < 32)? as u32;
        let (offset, width) = match (op, inner_op) {
            (Op::And, Op::LShr | Op::AShr) if outer.wrapping_add(1).is_power_of_two() => {
                (shift, outer.count_ones())
            }
            (Op::LShr | Op::AShr, Op::Shl) if (shift..32).contains(&outer) => {
                (outer - shift, 32 - outer)
            }
            _ => return None,
        };
        (offset + width < 32).then_some((source, offset, width, op == Op::AShr))
    }

    /// `a + b`, without a carry where the processor can.
    pub(super) fn add(&mut self, a: Operand, b: Operand) -> Operand {
        let plain = self.cx.target.supports(v_add_nc_u32);
        self.b.valu(if plain { v_add_nc_u32 } else { v_add_co_u32 }, [a, b])
    }

    fn subtract(&mut self, a: Operand, b: Operand) -> Operand {
        let plain = self.cx.target.supports(v_sub_nc_u32);
        self.b.valu(if plain { v_sub_nc_u32 } else { v_sub_co_u32 }, [a, b])
    }

    pub(super) fn vector_integer(&mut self, value: Value) -> Operand {
        let inst = self.body[value];
        if self.body.args(value).len() == 2
            && let Some(result) = self.fused_vector(value)
        {
            return result;
        }
        let a = self.dword(self.body.arg(value, 0));
        let b = self.body.args(value).get(1).map_or(Operand::None, |&arg| self.dword(arg));
        let opcode = match inst.op {
            Op::Add | Op::PtrAdd if a == Literal(0) => return b,
            Op::Add | Op::PtrAdd => return self.add(a, b),
            Op::Sub => return self.subtract(a, b),
            Op::Mul if inst.flags.has(Flags::EXACT) => v_mul_u32_u24,
            Op::Mul if inst.flags.has(Flags::DISJOINT) => v_mul_i32_i24,
            Op::Mul => v_mul_lo_u32,
            Op::UMulHigh => v_mul_hi_u32,
            Op::SMulHigh => v_mul_hi_i32,
            Op::Xor if b == Literal(u32::MAX) => return self.b.valu(v_not_b32, [a]),
            Op::And => v_and_b32,
            Op::Or => v_or_b32,
            Op::Xor => v_xor_b32,
            Op::SMin => v_min_i32,
            Op::SMax => v_max_i32,
            Op::UMin => v_min_u32,
            Op::UMax => v_max_u32,
            Op::Shl | Op::LShr | Op::AShr => {
                let opcode = match inst.op {
                    Op::Shl => v_lshlrev_b32,
                    Op::LShr => v_lshrrev_b32,
                    _ => v_ashrrev_i32,
                };
                return self.b.valu(opcode, [b, a]);
            }
            Op::Fshr => {
                let amount = self.dword(self.body.arg(value, 2));
                return self.b.valu(v_alignbit_b32, [a, b, amount]);
            }
            Op::UAddSat => return self.saturating(v_add_nc_u32, a, b),
            Op::USubSat => return self.saturating(v_sub_nc_u32, a, b),
            Op::SAddSat => return self.saturating(v_add_nc_i32, a, b),
            Op::SSubSat => return self.saturating(v_sub_nc_i32, a, b),
            Op::Abs => {
                let negated = self.subtract(Literal(0), a);
                return self.b.valu(v_max_i32, [a, negated]);
            }
            Op::Ctlz => return self.b.valu(v_ffbh_u32, [a]),
            Op::Cttz => return self.b.valu(v_ffbl_b32, [a]),
            Op::Ctpop => return self.b.valu(v_bcnt_u32_b32, [a, Literal(0)]),
            Op::BitReverse => return self.b.valu(v_bfrev_b32, [a]),
            Op::Bswap => return self.swap_bytes(a),
            op => unreachable!("{op:?} is no integer operation"),
        };
        self.b.valu(opcode, [a, b])
    }

    fn swap_bytes(&mut self, a: Operand) -> Operand {
        if self.cx.target.supports(v_perm_b32) {
            return self.b.valu(v_perm_b32, [Literal(0), a, Literal(REVERSED_BYTES)]);
        }
        let [even, odd] = [24, 8].map(|by| self.b.valu(v_alignbit_b32, [a, a, Literal(by)]));
        self.b.valu(v_bfi_b32, [Literal(EVEN_BYTES), even, odd])
    }

    fn saturating(&mut self, opcode: Opcode, a: Operand, b: Operand) -> Operand {
        // Only the long form clamps, and it may not hold a literal.
        let srcs = [a, b].map(|src| self.b.without_literal(src));
        let result = self.b.valu(opcode, srcs);
        self.b.last().mods.clamp = true;
        result
    }

    /// One instruction for `value` and the definition of an operand.
    fn fused_vector(&mut self, value: Value) -> Option<Operand> {
        if let Some((source, offset, width, signed)) = self.bit_field_of(value) {
            let srcs = [self.dword(source), Literal(offset), Literal(width)];
            return Some(self.b.valu(if signed { v_bfe_i32 } else { v_bfe_u32 }, srcs));
        }
        let op = if self.body[value].op == Op::PtrAdd { Op::Add } else { self.body[value].op };
        let [a, b] = self.args(value);
        let commutes = !matches!(op, Op::Shl | Op::Sub);
        for (inner, other) in [(a, b), (b, a)].into_iter().take(1 + usize::from(commutes)) {
            if let Some(srcs) = self.bit_choice(value, inner, other) {
                let srcs = srcs.map(|src| self.dword(src));
                return Some(self.b.valu(v_bfi_b32, srcs));
            }
        }
        for (inner, other) in [(a, b), (b, a)].into_iter().take(1 + usize::from(commutes)) {
            if !self.absorbs(inner) || self.class(inner) == Class::Scalar {
                continue;
            }
            let inst = self.body[inner];
            let inner_op = if inst.op == Op::PtrAdd { Op::Add } else { inst.op };
            let opcode = match (op, inner_op) {
                (Op::Add, Op::Mul) if inst.flags.has(Flags::EXACT) => v_mad_u32_u24,
                (Op::Add, Op::Mul) if inst.flags.has(Flags::DISJOINT) => v_mad_i32_i24,
                (Op::Add, Op::ZExt | Op::SExt)
                    if self.body[self.body.arg(inner, 0)].ty == Type::I1 =>
                {
                    let (other, carry) = (self.dword(other), self.mask(self.body.arg(inner, 0)));
                    let opcode =
                        if inst.op == Op::ZExt { v_add_co_ci_u32 } else { v_sub_co_ci_u32 };
                    return Some(self.b.valu(opcode, [other, Literal(0), carry]));
                }
                (Op::SMin, Op::SMax) | (Op::SMax, Op::SMin) if self.clamps(value, inner) => {
                    v_med3_i32
                }
                (Op::UMin, Op::UMax) | (Op::UMax, Op::UMin) if self.clamps(value, inner) => {
                    v_med3_u32
                }
                pair => match FUSED.iter().find(|row| (row.0, row.1) == pair) {
                    Some(row) => row.2,
                    None => continue,
                },
            };
            if self.slots[inner].fused || !self.cx.target.supports(opcode) {
                continue;
            }
            let [x, y] = self.args(inner);
            let srcs = [x, y, other].map(|src| self.dword(src));
            if srcs[2] != Literal(0) && self.b.fits_one(&srcs) {
                self.slots[value].fused = true;
                return Some(self.b.valu(opcode, srcs));
            }
        }
        None
    }

    /// Whether a minimum of a maximum, or the reverse, has constant bounds in order.
    fn clamps(&self, outer: Value, inner: Value) -> bool {
        let op = self.body[outer].op;
        let bound = |value| match op {
            Op::SMin | Op::SMax => self.body.as_signed(self.body.arg(value, 1)),
            _ => self.body.as_constant(self.body.arg(value, 1)).map(|bits| bits as i64),
        };
        let (low, high) =
            if matches!(op, Op::SMin | Op::UMin) { (inner, outer) } else { (outer, inner) };
        bound(low).zip(bound(high)).is_some_and(|(low, high)| low <= high)
    }

    /// `[mask, where set, where clear]`, if `value`, of `a` and `b`, picks bits from two values.
    fn bit_choice(&mut self, value: Value, a: Value, b: Value) -> Option<[Value; 3]> {
        let op = self.body[value].op;
        if !matches!(op, Op::Or | Op::Xor) {
            return None;
        }
        let [x, y] = self.absorbed(a, Op::And, value)?;
        for (mask, chosen) in [(x, y), (y, x)] {
            // `((set ^ clear) & mask) ^ clear`
            if op == Op::Xor && self.body[chosen].op == Op::Xor {
                let [p, q] = self.args(chosen);
                if p == b || q == b {
                    self.slots[value].fused = true;
                    return Some([mask, if p == b { q } else { p }, b]);
                }
            }
            // `(set & mask) | (clear & ~mask)`
            let Some([p, q]) = self.absorbed(b, Op::And, value) else { continue };
            for (flipped, other) in [(p, q), (q, p)] {
                let constants = self.body.as_constant(mask).zip(self.body.as_constant(flipped));
                if self.complement_of(flipped) == Some(mask)
                    || constants.is_some_and(|(mask, flipped)| mask ^ flipped == u32::MAX.into())
                {
                    self.slots[value].fused = true;
                    return Some([mask, chosen, other]);
                }
            }
        }
        None
    }

    /// Widens an `i1`, `i8` or `i16` to a dword.
    pub(super) fn extend(&mut self, value: Value) {
        let (arg, signed) = (self.body.arg(value, 0), self.body[value].op == Op::SExt);
        let width = self.body[arg].ty.bits();
        if width == 1 {
            let one = Literal(if signed { u32::MAX } else { 1 });
            let result = self.new_register(value);
            self.choose_dword(result, arg, one.into(), Literal(0).into());
            return self.define(value, result);
        }
        if self.loaded_extended(arg) == Some(signed) {
            return self.alias(value, 0);
        }
        let (a, low_bits) = (self.dword(arg), Literal((1 << width) - 1));
        let result = match (self.class(value) == Class::Scalar, signed) {
            (true, true) => {
                self.b.salu(if width == 8 { s_sext_i32_i8 } else { s_sext_i32_i16 }, &[a])
            }
            (true, false) => self.b.salu(s_and_b32, &[a, low_bits]),
            (false, true) => self.b.valu(v_bfe_i32, [a, Literal(0), Literal(width)]),
            (false, false) => self.b.valu(v_and_b32, [low_bits, a]),
        };
        self.define(value, result);
    }
}
