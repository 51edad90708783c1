//! Operands as they are written, and the registers and constants that they become once their type is known.

use half::{bf16, f16};
use wavec_target::{Accepts, Operand, OperandType};

use super::expression::Expression;
use super::register::Register;
use super::{Parser, Pending, Result, fault};

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Value {
    Register(Register),
    Integer(i64),
    Float(f64),
    /// Not known yet, so it takes a literal.
    Symbolic(Expression),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Written {
    pub at: usize,
    pub value: Value,
    /// In `lit(..)`, so never an inline constant.
    pub literal: bool,
    pub neg: bool,
    pub abs: bool,
    pub sext: bool,
}

impl Written {
    /// With `.l` or `.h`: whether it is the high half.
    pub fn high(&self) -> Option<bool> {
        if let Value::Register(register) = self.value { register.high } else { None }
    }

    pub fn is_constant(&self) -> bool {
        matches!(self.value, Value::Integer(_) | Value::Float(_))
    }
}

/// Whether `value` is a signed or an unsigned number of `bits` bits.
pub(crate) fn fits(value: i64, bits: u32) -> bool {
    bits >= 64 || matches!(value >> (bits - 1), -1..=1)
}

/// `value` rounded for an operand of type `ty`, unless it overflows or loses bits to underflow.
fn float_bits(value: f64, ty: OperandType, wide: bool) -> Option<u64> {
    let (bits, rounded, is_normal) = match ty {
        _ if wide => return Some(value.to_bits()),
        OperandType::F16 | OperandType::F16x2 => {
            let half = f16::from_f64(value);
            (half.to_bits().into(), half.to_f64(), half.is_normal())
        }
        OperandType::Bf16 | OperandType::Bf16x2 => {
            let half = bf16::from_f64(value);
            (half.to_bits().into(), half.to_f64(), half.is_normal())
        }
        _ => {
            let single = value as f32;
            (single.to_bits().into(), single.into(), single.is_normal())
        }
    };
    (is_normal || rounded == value).then_some(bits)
}

impl Parser<'_, '_> {
    /// Moves on to the next operand. As in LLVM, the comma before it may be left out.
    pub fn next_operand(&mut self) -> Result<()> {
        if self.has_operands {
            self.cursor.eat(",");
        }
        self.has_operands = true;
        if self.cursor.is_done() { fault(self.cursor.at(), "too few operands") } else { Ok(()) }
    }

    /// The next operand, which must be a register of type `ty`. The encoder checks its file and width.
    pub fn register_operand(&mut self, ty: OperandType) -> Result<Operand> {
        self.next_operand()?;
        let at = self.cursor.at();
        match self.register()? {
            register @ Register { high: None, .. } => Ok(self.sized(register, ty)),
            _ => fault(at, "this operand is a whole register"),
        }
    }

    /// The same, or `off` for none.
    pub fn register_or_off(&mut self, ty: OperandType) -> Result<Operand> {
        self.next_operand()?;
        if self.cursor.eat_word("off") { Ok(Operand::None) } else { self.register_operand(ty) }
    }

    /// The next operand, which is a register or a constant with no modifiers.
    pub fn plain_source(&mut self, ty: OperandType, accepts: Accepts) -> Result<Operand> {
        let written = self.written()?;
        if written.neg || written.abs || written.sext || written.high().is_some() {
            return fault(written.at, "this operand takes no modifiers");
        }
        self.operand(&written, ty, accepts)
    }

    /// The next operand, with any `sext(..)`, `neg(..)`, `-`, `abs(..)`, `|..|` and `lit(..)` around it.
    pub fn written(&mut self) -> Result<Written> {
        self.next_operand()?;
        let at = self.cursor.at();
        let sext = self.cursor.eat_pair("sext", "(");
        let neg_call = self.cursor.eat_pair("neg", "(");
        let neg = neg_call || self.eat_negation();
        let abs_call = self.cursor.eat_pair("abs", "(");
        let bars = !abs_call && self.cursor.eat("|");
        let literal = self.cursor.eat_pair("lit", "(");
        let value = if self.at_register() {
            Value::Register(self.register()?)
        } else if let Some(float) = self.cursor.float() {
            Value::Float(float)
        } else {
            match if bars && !literal { self.simple_expression()? } else { self.expression()? } {
                Expression::Number(number) => Value::Integer(number),
                symbolic => Value::Symbolic(symbolic),
            }
        };
        for (is_open, close) in
            [(literal, ")"), (bars, "|"), (abs_call, ")"), (neg_call, ")"), (sext, ")")]
        {
            if is_open {
                self.cursor.expect(close)?;
            }
        }
        if literal && matches!(value, Value::Register(_)) {
            return fault(at, "`lit` takes a constant");
        }
        self.spelled_literal |= literal && !neg && !abs_call && !bars;
        Ok(Written { at, value, literal, neg, abs: abs_call || bars, sext })
    }

    /// A minus sign is a modifier only before a register or an absolute value. Elsewhere it is part of a number.
    fn eat_negation(&mut self) -> bool {
        let start = self.cursor;
        let negates = self.cursor.eat("-")
            && (self.at_register()
                || self.cursor.peek() == Some(b'|')
                || self.cursor.peek_word() == "abs");
        if !negates {
            self.cursor = start;
        }
        negates
    }

    /// What `written` is as an operand of type `ty`, without its modifiers.
    pub fn operand(
        &mut self,
        written: &Written,
        ty: OperandType,
        accepts: Accepts,
    ) -> Result<Operand> {
        match &written.value {
            Value::Register(register) => Ok(self.sized(*register, ty)),
            Value::Symbolic(expression) => {
                let pending = Pending::Literal(expression.clone());
                if self.pending.as_ref().is_some_and(|earlier| earlier.1 != pending) {
                    return fault(written.at, "an instruction has room for only one literal");
                }
                self.pending = Some((written.at, pending));
                Ok(Operand::Literal(super::PLACEHOLDER))
            }
            Value::Integer(_) | Value::Float(_) => self.constant(written, ty, accepts, false),
        }
    }

    /// A constant operand. With `signs`, its `neg` and `abs` are applied to its bits, for a form that has no
    /// place for them.
    pub fn constant(
        &self,
        written: &Written,
        ty: OperandType,
        accepts: Accepts,
        signs: bool,
    ) -> Result<Operand> {
        let ty = ty.of_constant();
        let wide = ty.dwords(self.target.wave_size()) == 2;
        let width = if wide {
            64
        } else if ty.is_16_bit() {
            16
        } else {
            32
        };
        let signed = |bits: u64| {
            let sign = |on: bool| u64::from(on && signs) << (width - 1);
            bits & !sign(written.abs) ^ sign(written.neg)
        };
        let inline = |bits: u64, ty: OperandType| {
            // A mask takes the floats of an integer of its width.
            let whole = if wide { OperandType::B64 } else { OperandType::B32 };
            let found =
                self.target.inline_constant(bits, if ty == OperandType::Mask { whole } else { ty });
            found.filter(|_| !written.literal && accepts != Accepts::Literal)
        };
        let (at, is_double) = (written.at, ty == OperandType::F64);
        match written.value {
            Value::Float(value) => {
                let single = float_bits(value, OperandType::F32, false).map(signed);
                if let Some(inline) = single
                    .filter(|_| ty == OperandType::B16)
                    .and_then(|it| inline(it, OperandType::B32))
                {
                    return Ok(inline);
                }
                let format = if ty == OperandType::B16 { OperandType::F16 } else { ty };
                let Some(bits) = float_bits(value, format, wide).map(signed) else {
                    return fault(at, "the float is out of this operand's range");
                };
                match inline(bits, ty) {
                    Some(inline) => Ok(inline),
                    None if is_double => Ok(Operand::Literal((bits >> 32) as u32)),
                    None if wide => fault(at, "a 64-bit integer operand takes no float literal"),
                    None => Ok(Operand::Literal(bits as u32)),
                }
            }
            Value::Integer(value) => {
                if let Some(inline) =
                    inline(signed(value as u64), ty).filter(|_| fits(value, width))
                {
                    return Ok(inline);
                }
                if !fits(value, width.min(32)) {
                    return fault(
                        at,
                        format_args!("the number does not fit in {} bits", width.min(32)),
                    );
                }
                if is_double {
                    let bits = signed((value as u64) << 32);
                    return Ok(inline(bits, ty).unwrap_or(Operand::Literal((bits >> 32) as u32)));
                }
                Ok(Operand::Literal(signed(value as u64) as u32 & u32::MAX >> (32 - width.min(32))))
            }
            Value::Register(_) | Value::Symbolic(_) => fault(at, "expected a constant"),
        }
    }

    /// A register that has one name at every width takes that of its operand.
    fn sized(&self, register: Register, ty: OperandType) -> Operand {
        match register.reg.special() {
            Some(special) if special.any_width => {
                Operand::reg(register.reg, ty.dwords(self.target.wave_size()).max(1))
            }
            _ => register.operand(),
        }
    }
}
