//! The hazards of each processor. The compiler resolves them and the emulator checks them, each by a `match`.

use crate::processor::GENERATIONS;
use crate::{Dependency, Feature, Inst, MatrixClass, Target};

wavec_codegen_macros::hazards!();

/// What must come between the two ends of a hazard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Remedy {
    /// Any instruction supplies one, and `s_nop N` supplies N + 1.
    WaitStates(u8),
    /// The wait states after a matrix instruction of 2, 4, 8 and 16 passes, for each class.
    ByPasses { xdl: [u8; 4], other: [u8; 4], double: [u8; 4] },
    /// `s_waitcnt_depctr` with this field at zero.
    Depctr(Dependency),
    /// A vector ALU instruction.
    Valu,
    /// A scalar ALU instruction that computes something, such as a move to the null register.
    Salu,
    /// `s_waitcnt_vscnt` for zero.
    StoreWait,
    /// An `s_nop` that keeps a branch from having this immediate.
    OtherDistance(u8),
    /// A write of the whole of VCC, such as a copy onto itself.
    RewriteVcc,
    /// Nothing helps: the registers must be allocated apart.
    SeparateRegisters,
}

impl Remedy {
    /// The most wait states that it asks for after any instruction.
    pub fn most_wait_states(self) -> u8 {
        match self {
            Self::WaitStates(count) => count,
            Self::ByPasses { xdl, other, double } => {
                [xdl, other, double].into_iter().flatten().max().unwrap_or(0)
            }
            _ => 0,
        }
    }
}

/// The most instructions of each kind that may lie within a hazard while it lasts. Zero where a rule has no such bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    /// Between the last write and the read.
    pub valu: u8,
    pub transcendental: u8,
    pub valu_between_writes: u8,
}

/// A hazard as one target has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HazardRule {
    pub remedy: Remedy,
    pub window: Window,
    /// If not, the compiler obeys the rule but the emulator only warns.
    pub llvm_follows: bool,
}

struct Row {
    llvm_follows: [bool; GENERATIONS],
    needs: Option<Feature>,
    wave_size: Option<u32>,
    window: Window,
    remedies: [Option<Remedy>; GENERATIONS],
}

impl Target {
    /// The rule for a hazard, if this processor has it with these features and this wave size.
    #[inline]
    pub fn hazard(&self, hazard: Hazard) -> Option<HazardRule> {
        let Row { llvm_follows, needs, wave_size, window, remedies } = &ROWS[hazard as usize];
        let applies = needs.is_none_or(|it| self.has(it))
            && wave_size.is_none_or(|it| it == self.wave_size());
        remedies[self.generation()].filter(|_| applies).map(|remedy| HazardRule {
            remedy,
            window: *window,
            llvm_follows: llvm_follows[self.generation()],
        })
    }

    /// The wait states that `remedy` asks for after `first`; zero if it is of another kind.
    #[inline]
    pub fn wait_states(&self, remedy: Remedy, first: &Inst) -> u8 {
        let counts = match (remedy, first.opcode.info().matrix_class()) {
            (Remedy::WaitStates(count), _) => return count,
            (Remedy::ByPasses { xdl, .. }, Some(MatrixClass::Xdl)) => xdl,
            (Remedy::ByPasses { other, .. }, Some(MatrixClass::Single)) => other,
            (Remedy::ByPasses { double, .. }, Some(MatrixClass::Double)) => double,
            _ => return 0,
        };
        let doublings = self.matrix_passes(first).max(2).next_power_of_two().ilog2() as usize;
        counts[doublings.min(counts.len()) - 1]
    }

    /// The wait states that an `s_nop` supplies. The hardware reads only the low bits of its immediate.
    #[inline]
    pub fn nop_wait_states(&self, nop: &Inst) -> u8 {
        (nop.mods.offset as u32 % self.limits().nop_wait_states + 1) as u8
    }

    /// Every hazard that this target has.
    pub fn hazards(&self) -> impl Iterator<Item = (Hazard, HazardRule)> {
        Hazard::ALL.into_iter().filter_map(|hazard| Some((hazard, self.hazard(hazard)?)))
    }
}
