//! Hints that change no result: `s_clause` and `s_delay_alu`.
//!
//! Each costs four bytes and an issue slot, so only the ones that gain most are given: clauses over
//! longer runs of loads, and delays before an instruction that would otherwise hold up the vector
//! ALU, and every other wave with it, for most of its latency. Delays go only into loops.

use super::stream::{Insertions, Item, Role, Stream, span};
use wavec_target::{Delay, DelayAlu, Feature, Opcode, Reg, Target, Unit};

const SHORTEST_CLAUSE: usize = 3;
/// The fewest modelled cycles of stall that a delay is given for.
const SHORTEST_STALL: u32 = 4;

pub fn run(stream: &mut Stream, target: &Target) {
    let mut insertions = Insertions::new();
    let longest = target.limits().clause_length as usize;
    if longest > 0 && target.supports(Opcode::s_clause) {
        add_clauses(&stream.items, longest, &mut insertions);
    }
    if target.has(Feature::DelayAlu) {
        add_delays(stream, target, &mut insertions);
    }
    insertions.sort_by_key(|insertion| insertion.0);
    stream.insert(&insertions);
}

/// The unit of a plain vector load. One that reads another's result has a wait before it.
fn clause_kind(item: &Item) -> Option<Unit> {
    let info = item.inst.opcode.info();
    (info.unit.is_vmem()
        && info.load()
        && !info.store()
        && info.unit != Unit::Image
        && item.role != Role::Assembly)
        .then_some(info.unit)
}

fn add_clauses(items: &[Item], longest: usize, insertions: &mut Insertions) {
    let mut index = 0;
    while index < items.len() {
        let mut length = 1;
        if let kind @ Some(_) = clause_kind(&items[index]) {
            length = items[index..]
                .iter()
                .take(longest)
                .take_while(|item| clause_kind(item) == kind)
                .count();
        }
        if length >= SHORTEST_CLAUSE {
            insertions
                .push((index, Item::control(Opcode::s_clause, length as i32 - 1, Role::Plain)));
        }
        index += length;
    }
}

fn add_delays(stream: &Stream, target: &Target, insertions: &mut Insertions) {
    let loops = stream.outermost_loops();
    if !loops.is_empty() {
        let mut delays =
            Delays { target, writes: [Write::default(); _], now: 0, counts: [0; 2], open: None };
        for indices in loops {
            indices.for_each(|index| delays.step(&stream.items, index, insertions));
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Write {
    ready: u32,
    is_transcendental: bool,
    /// How many instructions of its kind came before it.
    count: u32,
}

struct Delays<'a> {
    target: &'a Target,
    /// By register number.
    writes: [Write; 2 * Reg::FIRST_VGPR as usize],
    now: u32,
    /// The other vector ALU instructions so far, and the transcendentals.
    counts: [u32; 2],
    /// The last hint, with the instructions since, while its second half is unused.
    open: Option<DelayAlu>,
}

impl Delays<'_> {
    fn step(&mut self, items: &[Item], index: usize, insertions: &mut Insertions) {
        let item = &items[index];
        let issued = match item.role {
            Role::DualSecond | Role::Comment(_) => return,
            Role::DualFirst => &items[index..index + 2],
            _ => std::slice::from_ref(item),
        };
        let (info, cost) = (item.inst.opcode.info(), self.target.cost(item.inst.opcode));
        if info.unit == Unit::Valu {
            let sources = issued.iter().flat_map(|item| item.inst.srcs).filter(|src| src.is_vgpr());
            let writes = sources.flat_map(span).map(|reg| self.writes[usize::from(reg)]);
            if let Some(last) = writes.max_by_key(|write| write.ready) {
                if last.ready >= self.now + SHORTEST_STALL {
                    self.delay(last, index, insertions);
                }
                self.now = self.now.max(last.ready);
            }
            let is_transcendental = info.transcendental();
            let count = &mut self.counts[usize::from(is_transcendental)];
            let write = Write {
                ready: self.now + u32::from(cost.latency),
                is_transcendental,
                count: *count,
            };
            *count += 1;
            issued
                .iter()
                .flat_map(|item| span(item.inst.defs[0]))
                .for_each(|reg| self.writes[usize::from(reg)] = write);
        }
        self.now += u32::from(cost.issue);
        let is_straight = info.unit == Unit::Valu
            || info.unit == Unit::Salu && !info.side_effect() && !info.branch();
        if !is_straight && info.unit == Unit::Salu {
            // Waits and branches take long enough for the ALU to drain.
            self.now += u32::from(self.target.cost(Opcode::s_branch).latency);
        }
        self.open = self.open.filter(|open| is_straight && open.skip < DelayAlu::MAX_SKIP);
        if let Some(open) = &mut self.open {
            open.skip += 1;
        }
    }

    fn delay(&mut self, write: Write, index: usize, insertions: &mut Insertions) {
        let back = self.counts[usize::from(write.is_transcendental)] - write.count;
        let name = if write.is_transcendental { Delay::transcendental } else { Delay::valu };
        let Some(delay) = name(back) else { return };
        if let (Some(open), Some(last)) = (self.open.take(), insertions.last_mut()) {
            last.1.inst.mods.offset = DelayAlu { second: delay, ..open }.pack().into();
        } else {
            let hint = DelayAlu { first: delay, skip: 0, second: Delay::NoDep };
            insertions
                .push((index, Item::control(Opcode::s_delay_alu, hint.pack().into(), Role::Plain)));
            self.open = Some(hint);
        }
    }
}
