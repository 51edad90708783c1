//! A hazard whose first end has passed.

use crate::finish::flow::State;
use smallvec::SmallVec;
use std::ops::Range;
use wavec_target::{Opcode, Reg};

pub const ALL_REGISTERS: Range<u16> = 0..u16::MAX;
pub const EXEC: Range<u16> = Reg::EXEC.0..Reg::EXEC.0 + 2;
pub const VCC: Range<u16> = Reg::VCC.0..Reg::VCC.0 + 2;
pub const M0: Range<u16> = Reg::M0.0..Reg::M0.0 + 1;

/// How far a hazard of more than two steps has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    Opened,
    /// A mask has been overwritten, EXEC has since a VGPR was written, or a branch has passed.
    Armed,
    /// A run of scalar or of vector memory instructions has read, or written, these registers.
    RunReads {
        is_scalar: bool,
    },
    RunWrites {
        is_scalar: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Risk {
    /// Indexes `Resolver::rules`.
    pub rule: u8,
    /// For a hazard on a hardware register, its id.
    pub registers: Range<u16>,
    pub phase: Phase,
    /// Wait states since it opened, or vector ALU instructions if its rule has a window.
    pub age: u8,
    pub transcendentals: u8,
    /// The wait states that end it, if any do.
    pub lasts: u8,
    /// Of the instruction that opened it, if that was a dot product.
    pub dot: Option<Opcode>,
}

#[derive(Clone, Debug, Default)]
pub struct Risks(pub SmallVec<[Risk; 6]>);

impl Risks {
    pub fn add(&mut self, risk: Risk) -> bool {
        let is_new = !self.0.contains(&risk);
        if is_new {
            self.0.push(risk);
        }
        is_new
    }
}

impl State for Risks {
    fn join(&mut self, other: &Self) -> bool {
        other.0.iter().fold(false, |changed, risk| self.add(risk.clone()) | changed)
    }
}
