//! Waits for memory, each as late and for as little as it can be.
//!
//! The state lists the registers that loads have yet to fill. A counter whose accesses finish in
//! order proves one done when no more are outstanding than were issued after it; with a scalar or
//! flat access in flight, only zero proves anything. On the export counter, the registers listed are
//! those that an access has yet to read, so only overwriting them needs a wait.
//!
//! As in LLVM's convention, a callee waits for every load on entry and before it returns, so a
//! caller waits for none. Stores that have a counter of their own may be in flight across both.

mod state;

use super::flow::{self};
use super::stream::{Insertions, Item, Label, Role, Stream, mentions, reads, span};
use crate::mir::Counters;
use smallvec::SmallVec;
use state::{ANY, EVENTS, Event, InFlight, Pending, load_event};
use std::ops::Range;
use wavec_ir::IdMap;
use wavec_target::{
    Coherence, Counter, Feature, Flags, Immediate, Inst, Opcode, Reg, Target, Unit, Waitcnt,
};

/// One wait serves the reads in this many following items too, if their loads were issued within
/// `TOGETHER` items of its own: those arrive at almost the same time.
const LOOK_AHEAD: usize = 24;
const TOGETHER: u32 = 8;
/// How far into a loop to look for reads of what was loaded before it.
const LOOP_SIGHT: usize = 128;

fn limit(wait: &mut Waitcnt, counter: Counter, count: u8) {
    wait[counter] = wait[counter].min(count);
}

pub fn run(stream: &mut Stream, target: &Target, is_entry: bool) {
    let waiter = Waiter::new(stream, target);
    let mut entry = InFlight { pending: SmallVec::new(), latest: [ANY; EVENTS.len()] };
    if !is_entry {
        waiter.cross_call(&mut entry);
    }
    let mut insertions = flow::walk(stream, entry, |index, state, insertions| {
        waiter.step(index, state, insertions);
    });
    if !is_entry {
        let waits = target.wait_instructions(Waitcnt::ALL.with(Counter::Vs, ANY));
        insertions.splice(..0, waits.map(|wait| (0, Item::plain(wait))));
    }
    let has_soft_waits = waiter.has_soft_waits;
    stream.insert(&insertions);
    if has_soft_waits {
        stream.items.retain(|item| !matches!(item.role, Role::SoftWait(_)));
    }
}

struct Waiter<'a> {
    items: &'a [Item],
    target: &'a Target,
    /// The largest count that a wait can ask for on each counter.
    largest: [u8; Counter::ALL.len()],
    /// The index of the last branch to each label.
    last_branch: IdMap<Label, usize>,
    has_soft_waits: bool,
}

impl<'a> Waiter<'a> {
    fn new(stream: &'a Stream, target: &'a Target) -> Self {
        let mut last_branch = IdMap::filled(stream.label_count, 0);
        let mut has_soft_waits = false;
        for (index, item) in stream.items.iter().enumerate() {
            has_soft_waits |= matches!(item.role, Role::SoftWait(_));
            if let Some(label) = item.branch_target() {
                last_branch[label] = index;
            }
        }
        // A field of all ones asks for nothing.
        let largest =
            Counter::ALL.map(|counter| target.counter_max(counter).map_or(0, |max| max - 1) as u8);
        Self { items: &stream.items, target, largest, last_branch, has_soft_waits }
    }

    fn counter(&self, event: Event) -> Counter {
        match event {
            Event::VectorStore if self.target.has(Feature::StoreCounter) => Counter::Vs,
            Event::Sample if self.largest[Counter::Sample as usize] > 0 => Counter::Sample,
            Event::Ray if self.largest[Counter::Bvh as usize] > 0 => Counter::Bvh,
            Event::Sample | Event::Ray => Counter::Vm,
            Event::VectorLoad | Event::VectorStore | Event::LoadIntoLds | Event::EarlyFlat => {
                Counter::Vm
            }
            Event::Scalar if self.largest[Counter::Km as usize] > 0 => Counter::Km,
            Event::Lds | Event::Unordered | Event::Scalar => Counter::Lgkm,
            Event::StoreData | Event::Export | Event::Parameter => Counter::Exp,
        }
    }

    fn step(&self, index: usize, state: &mut InFlight, insertions: &mut Insertions) {
        let item = &self.items[index];
        let unit = item.inst.opcode.info().unit;
        if state.pending.is_empty() && unit == Unit::Valu {
            return;
        }
        let mut wait = self.needed(index, state);
        if item.role == Role::DualFirst {
            let second = self.needed(index + 1, state);
            Counter::ALL.into_iter().for_each(|counter| limit(&mut wait, counter, second[counter]));
        }
        if wait != Waitcnt::NONE {
            self.emit(wait, index, insertions);
            self.apply(wait, state);
        }
        if item.role == Role::Call {
            self.cross_call(state);
        } else if unit == Unit::Salu
            && let Some(asked) = self.target.waits_of(&item.inst)
        {
            // Only a wait for zero holds whatever the order.
            self.apply(Waitcnt(asked.0.map(|count| if count == 0 { 0 } else { ANY })), state);
        } else if unit != Unit::Valu {
            self.issue(item, index, state);
        }
    }

    fn needed(&self, index: usize, state: &InFlight) -> Waitcnt {
        let item = &self.items[index];
        let info = item.inst.opcode.info();
        let mut wait = Waitcnt::NONE;
        let mut drain = |events: &[Event]| {
            for &event in events.iter().filter(|&&event| state.latest[event as usize] != ANY) {
                let counter = self.counter(event);
                limit(&mut wait, counter, self.count(state, counter, state.latest[event as usize]));
            }
        };
        let is_global_store = info.store() && info.unit.is_vmem() && info.unit != Unit::Scratch;
        let has_scalar_load = || {
            state
                .pending
                .iter()
                .any(|it| it.counter != Counter::Exp && !Reg(it.registers.start).is_vgpr())
        };
        if self.is_after_everything(&item.inst) {
            drain(&[
                Event::VectorLoad,
                Event::VectorStore,
                Event::Sample,
                Event::Ray,
                Event::Scalar,
            ]);
        }
        match info.unit {
            Unit::Lds if info.load() || info.store() => drain(&[Event::LoadIntoLds]),
            Unit::Flat if item.role != Role::Global => drain(&[Event::LoadIntoLds]),
            Unit::Buffer | Unit::Global if item.inst.mods.has(Flags::LDS) => {
                drain(&[Event::Lds, Event::Unordered, Event::Scalar])
            }
            _ => {}
        }
        match item.role {
            Role::Label(label) => return self.before_loop(index, self.last_branch[label], state),
            Role::SoftWait(Counters { vector_loads, vector_stores, local }) => {
                for (is_asked, events) in [
                    (
                        vector_loads,
                        &[Event::VectorLoad, Event::Sample, Event::Ray, Event::LoadIntoLds][..],
                    ),
                    (vector_stores, &[Event::VectorStore]),
                    (local, &[Event::Lds, Event::Unordered, Event::Scalar, Event::LoadIntoLds]),
                ] {
                    drain(if is_asked { events } else { &[] });
                }
            }
            Role::Return => {
                EVENTS
                    .iter()
                    .filter(|&&e| self.counter(e) != Counter::Vs)
                    .for_each(|&e| drain(&[e]));
            }
            // A scalar load may still be reading what this store overwrites.
            Role::Plain | Role::Global | Role::Assembly if is_global_store && has_scalar_load() => {
                drain(&[Event::Scalar])
            }
            _ if item.inst.opcode == Opcode::s_barrier
                && !self.target.has(Feature::BackOffBarrier) =>
            {
                drain(&EVENTS);
            }
            _ => {}
        }
        for load in state.pending.iter().filter(|load| self.conflicts(&item.inst, load, state)) {
            limit(
                &mut wait,
                load.counter,
                self.count(state, load.counter, self.age_with_neighbours(index, load, state)),
            );
        }
        wait
    }

    /// Whether it is a store that may not be issued while other accesses are in flight.
    fn is_after_everything(&self, inst: &Inst) -> bool {
        let info = inst.opcode.info();
        self.target.has(Feature::DrainBeforeSystemStore)
            && info.store()
            && !info.atomic()
            && inst.mods.flags.scope_code()
                == self.target.cache_rule(Coherence::System).store.scope_code()
    }

    #[inline]
    fn conflicts(&self, inst: &Inst, load: &Pending, state: &InFlight) -> bool {
        if matches!(load.event, Event::StoreData | Event::Export) {
            return mentions(&inst.defs, &load.registers)
                || inst.opcode.info().writes_exec() && load.registers.contains(&Reg::EXEC.0);
        }
        if reads(inst, &load.registers, self.target) {
            return true;
        }
        // Vector memory returns data in order, so a second load may aim at the first one's result.
        let follows_in_order = || {
            let info = inst.opcode.info();
            load.counter == Counter::Vm
                && self.target.has(Feature::VectorLoadsWriteInOrder)
                && info.unit.is_vmem()
                && info.unit != Unit::Flat
                && !info.keeps_half()
                && load.event == load_event(inst, self.target)
                && state.latest[Event::EarlyFlat as usize] == ANY
        };
        mentions(&inst.defs, &load.registers) && !follows_in_order()
    }

    /// The age to wait for, so as to cover the loads issued just after `load` that are read next.
    fn age_with_neighbours(&self, index: usize, load: &Pending, state: &InFlight) -> u8 {
        let is_straight =
            |item: &&Item| matches!(item.role, Role::Plain | Role::Private | Role::Global);
        let next = self.items[index + 1..].iter().take(LOOK_AHEAD).take_while(is_straight);
        let neighbours = state.pending.iter().filter(|other| {
            other.counter == load.counter
                && other.issued.wrapping_sub(load.issued + 1) < TOGETHER
                && next.clone().any(|item| mentions(&item.inst.srcs, &other.registers))
        });
        neighbours.fold(load.age, |age, other| age.min(other.age))
    }

    /// Waits once before a loop for what it would otherwise wait for on every pass. Once the loop
    /// has issued a load, its wait for that one covers the earlier ones.
    fn before_loop(&self, header: usize, last_branch: usize, state: &InFlight) -> Waitcnt {
        let mut wait = Waitcnt::NONE;
        let body = self.items.get(header..last_branch.min(header + LOOP_SIGHT)).unwrap_or(&[]);
        for load in &state.pending {
            let is_covered = |item: &&Item| {
                let info = item.inst.opcode.info();
                info.load() && info.unit.is_vmem() == (load.counter == Counter::Vm)
            };
            let covered =
                body.iter().position(|item| is_covered(&item)).map_or(body.len(), |at| at + 1);
            if body[..covered].iter().any(|item| self.conflicts(&item.inst, load, state)) {
                limit(&mut wait, load.counter, self.count(state, load.counter, load.age));
            }
        }
        wait
    }

    /// The count on `counter` that proves an access of this age done.
    fn count(&self, state: &InFlight, counter: Counter, age: u8) -> u8 {
        let is_early_flat = state.latest[Event::EarlyFlat as usize] != ANY;
        let is_on_it =
            |event| state.latest[event as usize] != ANY && self.counter(event) == counter;
        let is_unordered = match counter {
            Counter::Lgkm => is_early_flat || is_on_it(Event::Unordered) || is_on_it(Event::Scalar),
            // Stores to scratch and to other memory may pass each other.
            Counter::Vs | Counter::Km => true,
            Counter::Sample | Counter::Bvh => false,
            Counter::Exp => state.latest[Event::Export as usize] != ANY,
            Counter::Vm => is_early_flat,
        };
        if is_unordered { 0 } else { age.min(self.largest[counter as usize]) }
    }

    fn apply(&self, wait: Waitcnt, state: &mut InFlight) {
        state.pending.retain(|load| load.age < wait[load.counter]);
        for event in EVENTS {
            if state.latest[event as usize] >= wait[self.counter(event)] {
                state.latest[event as usize] = ANY;
            }
        }
    }

    fn emit(&self, wait: Waitcnt, index: usize, insertions: &mut Insertions) {
        insertions.extend(self.target.wait_instructions(wait).map(|it| (index, Item::plain(it))));
    }

    fn issue(&self, Item { inst, role, .. }: &Item, index: usize, state: &mut InFlight) {
        let info = inst.opcode.info();
        let result = span(inst.defs[0]);
        let vector = if result.is_empty() && info.store() {
            Event::VectorStore
        } else {
            load_event(inst, self.target)
        };
        if info.store() && info.unit.is_vmem() && self.target.has(Feature::StoreDataOnExportCounter)
        {
            self.start(Event::StoreData, span(inst.srcs[2]), index as u32, state);
        }
        if info.unit == Unit::Export || info.unit == Unit::Lds && inst.mods.has(Flags::GDS) {
            // Only a wait for zero ends these, so it does no harm to count each operand.
            for operand in inst.srcs.into_iter().chain([self.target.exec()]) {
                self.start(Event::Export, span(operand), index as u32, state);
            }
        }
        let mut start = |event| self.start(event, result.clone(), index as u32, state);
        match info.unit {
            Unit::Smem => start(Event::Scalar),
            Unit::LdsDirect => start(Event::Parameter),
            Unit::Lds if inst.mods.has(Flags::GDS) => start(Event::Unordered),
            Unit::Lds => start(Event::Lds),
            Unit::Flat if *role != Role::Global => {
                start(vector);
                start(Event::Unordered);
                if self.target.has(Feature::FlatCountsOutOfOrder) {
                    state.latest[Event::EarlyFlat as usize] = 0;
                }
            }
            Unit::Salu if info.immediate == Immediate::Message => start(Event::Scalar),
            Unit::Salu | Unit::Valu | Unit::Export => {}
            _ if inst.mods.has(Flags::LDS) => start(Event::LoadIntoLds),
            _ if info.load() || info.store() => start(vector),
            _ if self.target.cache_rule(Coherence::System).write_back.contains(&inst.opcode) => {
                start(Event::VectorStore)
            }
            // An invalidation counts as a load. No other wait is made weaker for that.
            _ if self.target.has(Feature::DrainBeforeSystemStore) => {
                state.latest[Event::VectorLoad as usize] = 0
            }
            _ => {}
        }
    }

    fn start(&self, event: Event, registers: Range<u16>, issued: u32, state: &mut InFlight) {
        let counter = self.counter(event);
        let grow = |age: &mut u8| *age = (*age + 1).min(self.largest[counter as usize]);
        for other in EVENTS.into_iter().filter(|&other| self.counter(other) == counter) {
            if state.latest[other as usize] != ANY {
                grow(&mut state.latest[other as usize]);
            }
        }
        state.latest[event as usize] = 0;
        state.pending.retain(|load| load.event != event || load.registers != registers);
        state
            .pending
            .iter_mut()
            .filter(|load| load.counter == counter)
            .for_each(|load| grow(&mut load.age));
        if !registers.is_empty() {
            state.pending.push(Pending { registers, counter, event, age: 0, issued });
        }
    }

    /// The state just after a call's or a return's own wait.
    fn cross_call(&self, state: &mut InFlight) {
        state.pending.clear();
        state.latest = [ANY; EVENTS.len()];
        if self.target.has(Feature::StoreCounter) {
            state.latest[Event::VectorStore as usize] = 0;
        }
    }
}
