//! Machine IR as text, for `-print-after`. Nothing reads it back.

use super::{Exit, Function, Inst, Op, Operand, RegFile};
use std::fmt::{Display, Formatter, Result};
use wavec_target::{Modifiers, Reg};

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let file = match *self {
            Operand::Virtual(register) if register.file == RegFile::Accumulator => 'a',
            Operand::Physical { reg, .. } if reg.is_agpr() => 'a',
            _ if self.is_vector() => 'v',
            _ => 's',
        };
        let (sigil, first) = match *self {
            Operand::None => return write!(f, "_"),
            Operand::Inline(code) => return write!(f, "inline({code})"),
            Operand::Literal(bits) => return write!(f, "{bits:#x}"),
            Operand::Physical { reg: Reg::EXEC, .. } => return write!(f, "exec"),
            Operand::Physical { reg: Reg::VCC, .. } => return write!(f, "vcc"),
            Operand::Physical { reg, .. } => ("", u32::from(reg.0 % Reg::vgpr(0).0)),
            Operand::Virtual(register) => ("%", register.first.0),
        };
        match u32::from(self.dword_count()) {
            1 => write!(f, "{sigil}{file}{first}"),
            len => write!(f, "{sigil}{file}[{first}:{}]", first + len - 1),
        }
    }
}

fn list(f: &mut Formatter<'_>, operands: &[Operand]) -> Result {
    let used = operands.iter().rposition(|&operand| operand != Operand::None);
    for (index, operand) in operands[..used.map_or(0, |last| last + 1)].iter().enumerate() {
        write!(f, "{}{operand}", if index == 0 { "" } else { ", " })?;
    }
    Ok(())
}

impl Display for Inst {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        list(f, &self.defs)?;
        if self.defs[0] != Operand::None {
            write!(f, " = ")?;
        }
        match self.op {
            Op::Machine(opcode) => write!(f, "{opcode:?} ")?,
            pseudo => write!(f, "{pseudo:?} ")?,
        }
        list(f, &self.srcs)?;
        let mut others = self.mods;
        others.offset = 0;
        if others != Modifiers::default() {
            write!(f, " {:?}", self.mods)
        } else if self.mods.offset != 0 {
            write!(f, " offset:{}", self.mods.offset)
        } else {
            Ok(())
        }
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        for (index, block) in self.blocks.iter().enumerate() {
            write!(f, "b{index}: ; loop depth {}, threads go to", block.loop_depth)?;
            block.successors(RegFile::Vector).try_for_each(|to| write!(f, " b{}", to.0))?;
            writeln!(f)?;
            block.insts.iter().try_for_each(|inst| writeln!(f, "  {inst}"))?;
            match block.exit {
                Exit::None => {}
                Exit::Jump(to) => writeln!(f, "  jump b{}", to.0)?,
                Exit::Branch { condition, taken, otherwise } => {
                    writeln!(f, "  if {condition:?} b{} else b{}", taken.0, otherwise.0)?;
                }
                Exit::Skip { over, into } => writeln!(f, "  skip to b{} or b{}", over.0, into.0)?,
            }
        }
        Ok(())
    }
}
