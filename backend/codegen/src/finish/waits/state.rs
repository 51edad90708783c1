//! The accesses that are in flight at one point of the code.

use crate::finish::flow::State;
use smallvec::SmallVec;
use std::ops::Range;
use wavec_target::{Counter, Inst, Target, Unit};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    VectorLoad,
    VectorStore,
    /// An image load through the sampler, and a ray query. Each may write before an earlier load of another kind.
    Sample,
    Ray,
    /// A load of a parameter, whose result counts on the export counter.
    Parameter,
    /// A vector load that writes LDS, and so is in no order with the accesses on the local counter.
    LoadIntoLds,
    /// A flat access's part on the vector counter, where it may finish out of order.
    EarlyFlat,
    Lds,
    /// A flat or GDS access, which finishes out of order on the local counter.
    Unordered,
    /// A scalar load or a message. They finish in any order.
    Scalar,
    /// A store's reading of its data, where that is counted.
    StoreData,
    /// An export's or a GDS access's reading of its sources and of EXEC. They may pass each other.
    Export,
}

pub const EVENTS: [Event; 12] = [
    Event::VectorLoad,
    Event::VectorStore,
    Event::Sample,
    Event::Ray,
    Event::Parameter,
    Event::LoadIntoLds,
    Event::EarlyFlat,
    Event::Lds,
    Event::Unordered,
    Event::Scalar,
    Event::StoreData,
    Event::Export,
];

/// As a count to wait for, no limit. As an age, nothing outstanding.
pub const ANY: u8 = u8::MAX;

pub fn load_event(inst: &Inst, target: &Target) -> Event {
    let info = inst.opcode.info();
    match info.unit {
        Unit::Image if info.ray_query() => Event::Ray,
        Unit::Image if info.has_sampler() || target.image_counter(inst) == Counter::Sample => {
            Event::Sample
        }
        _ => Event::VectorLoad,
    }
}

#[derive(Clone, Debug)]
pub struct Pending {
    pub registers: Range<u16>,
    pub counter: Counter,
    pub event: Event,
    /// The fewest accesses issued on its counter since, on any path.
    pub age: u8,
    /// The load's index in the stream.
    pub issued: u32,
}

#[derive(Clone, Debug)]
pub struct InFlight {
    pub pending: SmallVec<[Pending; 8]>,
    /// The age of the latest access of each [`Event`].
    pub latest: [u8; EVENTS.len()],
}

impl State for InFlight {
    fn join(&mut self, other: &Self) -> bool {
        let mut changed = false;
        let mut lower = |age: &mut u8, other: u8| {
            changed |= other < *age;
            *age = other.min(*age);
        };
        self.latest.iter_mut().zip(other.latest).for_each(|(age, other)| lower(age, other));
        let before = self.pending.len();
        for load in &other.pending {
            let is_same = |known: &&mut Pending| {
                known.registers == load.registers && known.event == load.event
            };
            match self.pending.iter_mut().find(is_same) {
                Some(known) => lower(&mut known.age, load.age),
                None => self.pending.push(load.clone()),
            }
        }
        changed || self.pending.len() > before
    }
}
