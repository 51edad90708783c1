//! 64-bit integer arithmetic.

use super::Selector;
use crate::classify::Class;
use crate::mir::Operand::{self, Literal};
use crate::mir::RegFile;
use wavec_ir::{Op, SymbolId, TargetOp, Value};
use wavec_target::Opcode::*;

impl Selector<'_> {
    pub(super) fn wide(&mut self, value: Value) {
        let [a, b] = self.args(value);
        let scalar = self.class(value) == Class::Scalar;
        let op = self.body[value].op;
        let result = match op {
            Op::Shl | Op::LShr | Op::AShr => {
                let (on_scalar, reversed, in_order) = match op {
                    Op::Shl => (s_lshl_b64, v_lshlrev_b64, v_lshl_b64),
                    Op::LShr => (s_lshr_b64, v_lshrrev_b64, v_lshr_b64),
                    _ => (s_ashr_i64, v_ashrrev_i64, v_ashr_i64),
                };
                let (a, amount) = (self.operand(a), self.dword(b));
                match scalar {
                    true => self.b.salu(on_scalar, &[a, amount]),
                    false if self.cx.target.supports(reversed) => {
                        self.b.valu(reversed, [amount, a])
                    }
                    false => self.b.valu(in_order, [a, amount]),
                }
            }
            Op::Mul if scalar => return self.scalar_product(value),
            Op::Mul => return self.product(value, value, None),
            _ => {
                if let (Op::Global(global), Some(offset)) =
                    (self.body[a].op, self.body.as_signed(b))
                    && let (Op::PtrAdd, Ok(offset)) = (op, i16::try_from(offset))
                {
                    let address = self.symbol_address(SymbolId::Global(global), offset.into());
                    return self.define(value, address.into());
                }
                for (product, addend) in [(a, b), (b, a)] {
                    if !scalar && op != Op::Sub && self.absorbed(product, Op::Mul, value).is_some()
                    {
                        return self.product(value, product, Some(addend));
                    }
                }
                let (a, b) = (self.halves(a), self.halves(b));
                self.add_wide(self.file(value), a, b, op == Op::Sub)
            }
        };
        self.define(value, result);
    }

    /// `a + b`, or `a - b`, in a new pair of `file`.
    pub(super) fn add_wide(
        &mut self,
        file: RegFile,
        a: [Operand; 2],
        b: [Operand; 2],
        subtract: bool,
    ) -> Operand {
        let result = self.b.new_register(file, 2);
        let (low, high) = (result.slice(0, 1), result.slice(1, 1));
        if file == RegFile::Scalar {
            let opcodes = if subtract { [s_sub_u32, s_subb_u32] } else { [s_add_u32, s_addc_u32] };
            self.b.salu_into(opcodes[0], low, &[a[0], b[0]]);
            self.b.salu_into(opcodes[1], high, &[a[1], b[1]]);
        } else {
            let opcodes = if subtract {
                [v_sub_co_u32, v_sub_co_ci_u32]
            } else {
                [v_add_co_u32, v_add_co_ci_u32]
            };
            let [_, carry] = self.b.valu_all(opcodes[0], low, &[a[0].into(), b[0].into()]);
            self.b.valu_all(opcodes[1], high, &[a[1].into(), b[1].into(), carry.into()]);
        }
        result
    }

    /// Whether the high half of `value` only repeats the sign of its low half.
    fn is_sign_extended(&self, value: Value) -> bool {
        if let Some(constant) = self.body.as_signed(value) {
            return i32::try_from(constant).is_ok();
        }
        if self.body[value].op != Op::Target(TargetOp::Pack) {
            return false;
        }
        let [low, high] = self.args(value);
        self.body[high].op == Op::AShr
            && self.body.arg(high, 0) == low
            && self.body.as_constant(self.body.arg(high, 1)) == Some(31)
    }

    /// The low halves of a product's factors, whether they multiply as signed, and the products
    /// that remain to be added to the high half.
    fn factors(&mut self, product: Value) -> ([Operand; 2], bool, [Option<[Operand; 2]>; 2]) {
        let [x, y] = self.args(product);
        let (a, b) = (self.halves(x), self.halves(y));
        let unsigned = a[1] == Literal(0) && b[1] == Literal(0);
        let signed = !unsigned && self.is_sign_extended(x) && self.is_sign_extended(y);
        let matters = |pair: &[Operand; 2]| !signed && !pair.contains(&Literal(0));
        ([a[0], b[0]], signed, [[a[0], b[1]], [a[1], b[0]]].map(|pair| Some(pair).filter(matters)))
    }

    fn scalar_product(&mut self, value: Value) {
        let (lows, signed, crossed) = self.factors(value);
        let mut high = self.b.salu(if signed { s_mul_hi_i32 } else { s_mul_hi_u32 }, &lows);
        for pair in crossed.into_iter().flatten() {
            let term = self.b.salu(s_mul_i32, &pair);
            high = self.b.salu(s_add_i32, &[high, term]);
        }
        let low = self.b.salu(s_mul_i32, &lows);
        self.define_parts(value, &[low, high]);
    }

    /// Defines `value` as `product`, plus `addend`.
    fn product(&mut self, value: Value, product: Value, addend: Option<Value>) {
        let ([a, b], signed, crossed) = self.factors(product);
        let whole = if signed { v_mad_i64_i32 } else { v_mad_u64_u32 };
        let sum = if self.cx.target.supports(whole) {
            let addend = addend.map_or(Literal(0), |addend| self.operand(addend));
            self.b.valu(whole, [a, b, addend])
        } else {
            let opcodes = [v_mul_lo_u32, if signed { v_mul_hi_i32 } else { v_mul_hi_u32 }];
            let halves = opcodes.map(|opcode| self.b.valu(opcode, [a, b]));
            match addend.map(|addend| self.halves(addend)) {
                Some(addend) => self.add_wide(RegFile::Vector, halves, addend, false),
                None => self.b.join(&halves, RegFile::Vector),
            }
        };
        let (low, high) = (sum.slice(0, 1), sum.slice(1, 1));
        let high = match crossed.map(|pair| pair.map(|pair| self.b.valu(v_mul_lo_u32, pair))) {
            [Some(x), Some(y)] if self.cx.target.supports(v_add3_u32) => {
                self.b.valu(v_add3_u32, [high, x, y])
            }
            terms => terms.into_iter().flatten().fold(high, |high, term| self.add(high, term)),
        };
        self.define_parts(value, &[low, high]);
    }
}
