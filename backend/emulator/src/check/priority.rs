//! An erratum: a shader must export at a raised priority, and after a run of exports drop to the
//! lowest for a moment, so that other waves can export too.

use wavec_target::{Counter, Opcode, Unit};

use super::Waits;
use crate::execute::Step;

/// The wait states that the drop needs to take effect.
const PAUSE: u16 = 2;

#[derive(Default)]
pub struct Priority {
    is_raised: bool,
    phase: Phase,
}

#[derive(Clone, Copy, Default)]
enum Phase {
    #[default]
    Working,
    Exporting,
    /// With the wait states of the `s_nop`s since.
    Dropped(u16),
}

impl Priority {
    pub fn follow(&mut self, step: &Step, waits: &Waits) -> Result<(), String> {
        let (opcode, is_export) = (step.inst.opcode, step.inst.opcode.info().unit == Unit::Export);
        if opcode == Opcode::s_setprio {
            self.is_raised = step.inst.mods.offset != 0;
        }
        let needs = |what: &str| Err(format!("this processor's exports need {what}"));
        self.phase = match self.phase {
            _ if is_export && !self.is_raised => return needs("a raised priority"),
            _ if is_export => Phase::Exporting,
            Phase::Exporting if self.is_raised => return needs("`s_setprio 0` after them"),
            Phase::Exporting => Phase::Dropped(0),
            Phase::Dropped(states) if opcode == Opcode::s_nop => {
                Phase::Dropped(states.saturating_add(step.wait_states))
            }
            Phase::Dropped(_) if opcode.name().starts_with("s_wait") => self.phase,
            Phase::Dropped(..PAUSE) => return needs("a pause after the priority drops"),
            Phase::Dropped(_) if self.is_raised && waits.is_in_flight(Counter::Exp) => {
                return needs("expcnt(0) before the priority rises again");
            }
            Phase::Dropped(_) | Phase::Working => Phase::Working,
        };
        Ok(())
    }
}
