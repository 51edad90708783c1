//! Register operands that remember where they are written, so that a fault can point at them once the modifiers have
//! said how wide they must be.

use wavec_target::{Operand, OperandType};

use super::{Parser, Result, fault};

/// No memory instruction has more registers in a row.
const MOST_OPERANDS: usize = 4;

/// A register, or [`Operand::None`] for `off`.
#[derive(Clone, Copy)]
pub(super) struct Placed {
    pub at: usize,
    pub operand: Operand,
}

/// `count` registers, in words.
pub(super) fn registers(count: u8, file: &str) -> String {
    if count == 1 { format!("one {file}") } else { format!("{count} {file}s") }
}

impl Parser<'_, '_> {
    pub(super) fn placed(&mut self, ty: OperandType) -> Result<Placed> {
        self.next_operand()?;
        let at = self.cursor.at();
        if self.cursor.peek() == Some(b',') {
            return self.cursor.expected("a register");
        }
        Ok(Placed { at, operand: self.register_or_off(ty)? })
    }

    /// The VGPRs, AGPRs and `off`s that come next.
    pub(super) fn leading_vectors(&mut self) -> Result<Vec<Placed>> {
        let mut operands = Vec::new();
        while operands.len() < MOST_OPERANDS && self.at_operand() {
            let (start, next) = (self.cursor, self.placed(OperandType::B32)?);
            if !next.operand.is_none() && !next.operand.is_vgpr() {
                self.cursor = start;
                break;
            }
            operands.push(next);
        }
        Ok(operands)
    }

    /// Whether the next operand is a register or `off`.
    pub(super) fn at_operand(&mut self) -> bool {
        let start = self.cursor;
        let is_operand = !self.has_operands || self.cursor.eat(",");
        let found = match self.cursor.peek_word() {
            "off" => !self.cursor.rest().starts_with("off@"),
            // This is also a cache flag.
            "scc" => is_operand,
            _ => self.at_register(),
        };
        self.cursor = start;
        found
    }

    /// The next operand, which must be scalar registers of type `ty`.
    pub(super) fn scalar_register(&mut self, ty: OperandType) -> Result<Operand> {
        let Placed { at, operand } = self.placed(ty)?;
        let width = ty.dwords(self.target.wave_size());
        let alignment = self.target.sgpr_alignment(width);
        match operand {
            Operand::Reg { reg, dwords } if !reg.is_vgpr() && dwords == width => {
                if reg.is_sgpr() && reg.index() % alignment != 0 {
                    return fault(
                        at,
                        format_args!("the first SGPR must be a multiple of {alignment}"),
                    );
                }
                Ok(operand)
            }
            _ => fault(at, format_args!("expected {}", registers(width, "SGPR"))),
        }
    }

    /// `placed`, which must be `width` vector registers, or `off` for none.
    pub(super) fn vector_register(&self, placed: Placed, width: u8) -> Result<Operand> {
        match placed.operand {
            Operand::None if width == 0 => Ok(Operand::None),
            _ if width == 0 => fault(placed.at, "expected `off`"),
            Operand::Reg { reg, dwords } if reg.is_vgpr() && dwords == width => {
                match reg.index() % self.target.vgpr_alignment(dwords) {
                    0 => Ok(placed.operand),
                    _ => fault(placed.at, "a tuple of VGPRs must start at an even one"),
                }
            }
            _ => fault(placed.at, format_args!("expected {}", registers(width, "VGPR"))),
        }
    }
}
