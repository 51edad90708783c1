//! What the proof knows of a value, and where a value can be.

use crate::mir::Operand;
use smallvec::SmallVec;
use wavec_target::{OperandType, Reg};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    Register(Reg),
    Lane(Reg, u32),
    /// A dword of the frame, by its offset.
    Slot(u32),
}

impl Place {
    /// Whether it has one value for the whole wave.
    pub fn is_scalar(self) -> bool {
        match self {
            Self::Register(reg) => !reg.is_vgpr(),
            Self::Lane(..) => true,
            Self::Slot(_) => false,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol {
    /// What the place held when the block began.
    Initial(Place),
    Constant(u32),
    /// The frame's base plus an offset.
    InFrame(u32),
    /// A result of the block.
    Made(u32),
}

impl Symbol {
    pub fn of_constant(constant: Operand) -> Option<Self> {
        let bits = match constant {
            Operand::Literal(bits) => bits,
            Operand::Inline(code) => {
                wavec_target::Operand::Inline(code).constant_bits(OperandType::B32)? as u32
            }
            _ => return None,
        };
        Some(Self::Constant(bits))
    }
}

/// The symbols that are known to equal a value.
pub type Value = SmallVec<[Symbol; 2]>;
