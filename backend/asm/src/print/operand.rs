//! Registers and constants.

use wavec_target::{Operand, OperandType, Reg};

use super::Printer;
use crate::spelling::splat_constant;

impl Printer<'_> {
    /// A register operand, or `off` in place of an absent one.
    pub(super) fn operand_or_off(&mut self, operand: Operand) {
        self.next_operand();
        self.value(operand, OperandType::B32);
    }

    pub(super) fn operand_if_any(&mut self, operand: Operand) {
        if !operand.is_none() {
            self.operand_or_off(operand);
        }
    }

    /// Source `index`, with no modifiers. `always_literal` is for a position that can hold nothing else.
    pub(super) fn source(&mut self, index: usize, always_literal: bool) {
        let (operand, ty) = (self.inst.srcs[index], self.target.constant_type(self.inst, index));
        match (operand, self.symbol) {
            (Operand::Literal(_), Some(symbol)) => self.text(symbol),
            (Operand::Literal(_) | Operand::Inline(_), _) if always_literal => {
                write!(self, "{:#x}", operand.constant_bits(ty).unwrap_or(0));
            }
            // An assembler would read the float as the low half alone.
            (Operand::Inline(_), _)
                if operand.integer().is_none()
                    && self.target.fills_both_halves(self.inst.opcode) =>
            {
                write!(self, "{0:#x}{0:04x}", operand.constant_bits(ty).unwrap_or(0));
            }
            _ => self.value(operand, ty),
        }
    }

    pub(super) fn value(&mut self, operand: Operand, ty: OperandType) {
        match operand {
            Operand::None => self.text("off"),
            Operand::Reg { reg, dwords } => self.register(reg, dwords),
            Operand::Inline(code) => match (operand.integer(), operand.float_text(ty)) {
                (Some(integer @ 0..), _) => self.decimal(integer as u16),
                (Some(integer), _) => write!(self, "{integer}"),
                (None, Some(text)) => self.text(text),
                (None, None) => write!(self, "<constant {code}>"),
            },
            Operand::Literal(bits) => {
                let bits = if ty.is_16_bit() { bits & 0xffff } else { bits };
                if self.would_be_inline(bits, ty) {
                    write!(self, "lit({bits:#x})");
                } else {
                    write!(self, "{bits:#x}");
                }
            }
        }
    }

    /// Whether the assembler would make an inline constant of a literal. It reads the number both as the
    /// operand's whole value and as a double's high half.
    pub(super) fn would_be_inline(&self, bits: u32, ty: OperandType) -> bool {
        if self.target.fills_both_halves(self.inst.opcode) {
            return Operand::inline_integer((bits as i32).into())
                .or(splat_constant(self.target, bits))
                .is_some();
        }
        let ty = if ty == OperandType::B16 { OperandType::B32 } else { ty };
        let readings = [Some(bits.into()), Operand::Literal(bits).constant_bits(ty)];
        readings.into_iter().flatten().any(|value| self.target.inline_constant(value, ty).is_some())
    }

    /// A double's literal as a float: the only spelling that the assembler lets `neg` and `abs` apply to.
    pub(super) fn double(&mut self, high: u32) {
        match f64::from_bits(u64::from(high) << 32) {
            value if value.is_finite() => write!(self, "lit({value:.17e})"),
            _ => write!(self, "{high:#x}"),
        }
    }

    pub(super) fn register(&mut self, reg: Reg, dwords: u8) {
        let Some(special) = reg.special() else {
            return self.numbered(reg.prefix(), reg.index(), dwords);
        };
        let part = reg.0 - special.first.0;
        if special.dwords > 2 {
            return self.numbered(special.name, part, dwords);
        }
        self.text(special.name);
        self.text_if(dwords < special.dwords, if part == 0 { "_lo" } else { "_hi" });
    }

    fn numbered(&mut self, prefix: &str, first: u16, dwords: u8) {
        self.text(prefix);
        if dwords <= 1 {
            self.decimal(first);
        } else {
            self.out.push('[');
            self.decimal(first);
            self.out.push(':');
            self.decimal(first + u16::from(dwords) - 1);
            self.out.push(']');
        }
    }

    /// Register numbers are most of a listing, and `write!` takes several times as long.
    pub(super) fn decimal(&mut self, number: u16) {
        if number >= 10 {
            self.decimal(number / 10);
        }
        self.out.push(char::from(b'0' + (number % 10) as u8));
    }
}
