//! Operands as they are written, and the registers and constants that they become once their type is known.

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
        } else if let Some(float) = self.cursor.float().or_else(|| self.hex_float()) {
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
        Ok(Written { at, value, literal, neg, abs: abs_call || bars, sext })
    }

    /// A minus sign is a modifier only before a register or an absolute value. Elsewhere it is part of a number.
    fn eat_negation(&mut self) -> bool {
        let start = self.cursor;
        let negates = self.cursor.eat("-")
            && (self.at_register()
                || self.cursor.peek() == Some(b'|')
                || matches!(self.cursor.peek_word(), "abs" | "lit"));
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
            Value::Integer(_) | Value::Float(_) => {
                let operand = self.constant(written, ty, accepts, false)?;
                if let (Operand::Literal(bits), true) =
                    (operand, written.literal && !written.neg && !written.abs)
                {
                    self.spelling.literal = Some(match written.value {
                        Value::Integer(value) => value as u64,
                        _ => written.whole_dword(ty, accepts).unwrap_or(bits).into(),
                    });
                }
                Ok(operand)
            }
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
