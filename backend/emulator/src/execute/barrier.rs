//! The work-group's barrier. A wave signals it and then waits for it, in one instruction or in two.

use std::ops::Range;

use wavec_target::{Inst, Opcode, Reg, Target};

use crate::unwritten::Tracked;
use crate::wave::{State, Wave};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Synchronize {
    Whole,
    Signal,
    /// Also sets SCC if no other wave has signalled yet.
    SignalFirst,
    Wait,
}

impl Synchronize {
    /// Only for the work-group's own barrier. The others are for trap handlers, or have to be set up.
    pub fn new(target: &Target, inst: &Inst) -> Option<Synchronize> {
        let workgroup = target.limits().workgroup_barrier as i16;
        let signals = inst.srcs[0].integer() == Some(workgroup.into());
        match inst.opcode {
            Opcode::s_barrier => Some(Synchronize::Whole),
            Opcode::s_barrier_signal if signals => Some(Synchronize::Signal),
            Opcode::s_barrier_signal_isfirst if signals => Some(Synchronize::SignalFirst),
            Opcode::s_barrier_wait if inst.mods.offset as i16 == workgroup => {
                Some(Synchronize::Wait)
            }
            _ => None,
        }
    }
}

#[derive(Default)]
pub struct Barrier {
    waves: usize,
    /// The waves that have not ended, and those of them that have signalled in this round.
    members: usize,
    signals: usize,
    round: u32,
    /// In modelled cycles: the latest signal, and the end of the last round.
    signalled_at: u64,
    opened_at: u64,
    /// The bytes of LDS that each wave was still writing when it signalled, in this round and the last.
    unfinished: Vec<(usize, Range<u32>)>,
    unreleased: Vec<(usize, Range<u32>)>,
}

impl Barrier {
    pub fn new(waves: usize) -> Barrier {
        Barrier { waves, members: waves, ..Barrier::default() }
    }

    /// `completion` is when the instruction's signal arrives.
    pub fn execute(
        &mut self,
        action: Synchronize,
        wave: &mut Wave,
        completion: u64,
    ) -> Result<(), String> {
        if action != Synchronize::Wait {
            wave.waits.check_barrier()?;
            if wave.signalled.replace(self.round).is_some() {
                return Err("the wave signals the barrier again before it has waited for it".into());
            }
            // A work-group of one wave has no barrier, so there the instruction does nothing.
            if action == Synchronize::SignalFirst && self.waves > 1 {
                wave.set_scalar(Reg::SCC, 1, Tracked::known((self.signals == 0).into()));
            }
            self.unfinished.extend(wave.waits.unfinished_lds().map(|it| (wave.index, it)));
            self.signals += 1;
            self.signalled_at = self.signalled_at.max(completion);
            self.end_round_if_full();
        }
        if matches!(action, Synchronize::Whole | Synchronize::Wait) {
            wave.signalled.ok_or("the wave waits for a barrier that it has not signalled")?;
            wave.waits.deliver(Reg::SCC);
            wave.state = State::AtBarrier;
        }
        Ok(())
    }

    /// The barrier no longer waits for a wave that has ended.
    pub fn leave(&mut self, wave: &Wave) {
        self.members -= 1;
        self.signals -= usize::from(wave.signalled == Some(self.round));
        self.end_round_if_full();
    }

    /// Lets a wave go on, if it waits for a round that is over.
    pub fn release(&self, wave: &mut Wave) {
        if wave.state == State::AtBarrier && wave.signalled != Some(self.round) {
            (wave.state, wave.signalled) = (State::Running, None);
            wave.clock.stall_until(self.opened_at);
            let others = self.unreleased.iter().filter(|it| it.0 != wave.index);
            wave.waits.unreleased = others.map(|it| it.1.clone()).collect();
        }
    }

    fn end_round_if_full(&mut self) {
        if self.signals == self.members {
            (self.signals, self.round, self.opened_at) = (0, self.round + 1, self.signalled_at);
            self.unreleased = std::mem::take(&mut self.unfinished);
        }
    }
}
