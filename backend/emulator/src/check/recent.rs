//! The last few vector ALU instructions, for the hazards that relate two instructions.

use std::collections::VecDeque;

use wavec_target::{Inst, MatrixClass, Remedy, Target};

use super::history::Stamp;
use crate::execute::Step;

/// Whether an earlier instruction and the next are the two ends of a hazard.
pub type Relation = fn(&Inst, &Step) -> bool;

pub struct Recent {
    /// Each with its end, in wait states. The last is at the front.
    ordinary: VecDeque<(Stamp, Inst)>,
    matrices: VecDeque<(Stamp, Inst)>,
    /// The most wait states that any rule asks for.
    horizon: Stamp,
}

/// The wait states that `remedy` asks for after the matrix instruction `first`.
pub fn wait_states(target: &Target, remedy: Remedy, first: &Inst) -> u8 {
    let Remedy::ByPasses { xdl, other, double } = remedy else { return most_wait_states(remedy) };
    let counts = match first.opcode.info().matrix_class() {
        Some(MatrixClass::Xdl) => xdl,
        Some(MatrixClass::Single) | None => other,
        Some(MatrixClass::Double) => double,
    };
    counts[(target.matrix_passes(first).max(2).ilog2() as usize).min(counts.len()) - 1]
}

fn most_wait_states(remedy: Remedy) -> u8 {
    match remedy {
        Remedy::WaitStates(count) => count,
        Remedy::ByPasses { xdl, other, double } => {
            [xdl, other, double].into_iter().flatten().fold(0, u8::max)
        }
        Remedy::Depctr(_)
        | Remedy::Valu
        | Remedy::Salu
        | Remedy::StoreWait
        | Remedy::OtherDistance(_)
        | Remedy::RewriteVcc
        | Remedy::SeparateRegisters => 0,
    }
}

impl Recent {
    pub fn new(target: &Target) -> Recent {
        let horizon = target.hazards().map(|it| most_wait_states(it.1.remedy)).fold(1, u8::max);
        Recent { ordinary: VecDeque::new(), matrices: VecDeque::new(), horizon: horizon.into() }
    }

    #[inline]
    pub fn record(&mut self, now: Stamp, inst: &Inst) {
        for kind in [&mut self.ordinary, &mut self.matrices] {
            while kind.back().is_some_and(|it| now - it.0 >= self.horizon) {
                kind.pop_back();
            }
        }
        let kind = if inst.opcode.info().mfma() { &mut self.matrices } else { &mut self.ordinary };
        kind.push_front((now, *inst));
    }

    /// The last vector ALU instruction that is not an `mfma`.
    pub fn last(&self) -> Option<&Inst> {
        self.ordinary.front().map(|it| &it.1)
    }

    /// Those that are not `mfma`s, the last first.
    pub fn ordinary(&self) -> impl Iterator<Item = &(Stamp, Inst)> {
        self.ordinary.iter()
    }

    pub fn matrices(&self) -> impl Iterator<Item = &(Stamp, Inst)> {
        self.matrices.iter()
    }
}
