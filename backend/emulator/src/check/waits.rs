//! Checks that code waits for a load before it touches the result.
//!
//! An operation completes as late as the wait counters allow: only when a wait proves it. A count
//! above zero proves something only while everything on the counter returns in order.

use std::collections::VecDeque;
use std::ops::Range;

use wavec_target::{Counter, ExportKind, Feature, Reg, Target, Waitcnt};

use crate::program::show;
use crate::wave::REGISTERS;

const COUNTERS: usize = Counter::ALL.len();

/// Operations of one kind return in order, except the unordered ones.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Traffic {
    VectorMemory,
    Lds,
    Message,
    Parameter,
    Export(ExportKind),
    /// Scalar memory, and flat accesses that can report early.
    Unordered,
}

struct Operation {
    traffic: Traffic,
    address: u64,
    /// In modelled cycles.
    completion: u64,
}

/// One counter's operations, numbered from 1 in the order of issue.
#[derive(Default)]
struct Queue {
    completed: u32,
    in_flight: VecDeque<Operation>,
    limit: usize,
}

impl Queue {
    fn is_ordered(&self) -> bool {
        let first = self.in_flight.front().map(|operation| operation.traffic);
        first != Some(Traffic::Unordered)
            && self.in_flight.iter().all(|it| Some(it.traffic) == first)
    }

    /// Waits until at most `count` are in flight, and says when that is.
    fn drain_to(&mut self, count: usize) -> u64 {
        let excess = self.in_flight.len().saturating_sub(count);
        if excess == 0 || (count > 0 && !self.is_ordered()) {
            return 0;
        }
        self.completed += excess as u32;
        self.in_flight.drain(..excess).map(|operation| operation.completion).max().unwrap_or(0)
    }
}

pub struct Waits {
    queues: [Queue; COUNTERS],
    /// For each register and counter, the number of the last operation that writes it. On the export
    /// counter, it is the last that reads it.
    writers: [[u32; COUNTERS]; REGISTERS],
    /// The addresses that scalar loads in flight read.
    scalar_reads: Vec<Range<u64>>,
    /// The dwords of LDS that vector loads in flight write, each with its load's number.
    lds_writes: Vec<(u32, u32)>,
    /// The bytes of LDS that LDS instructions in flight write, each with its instruction's number.
    lds_stores: Vec<(Range<u32>, u32)>,
    /// The bytes of LDS that other waves were still writing when they last came to the barrier.
    pub unreleased: Vec<Range<u32>>,
    /// Whether the last instruction reached one of those.
    pub has_raced: bool,
    drains_before_barrier: bool,
    /// The counter of scalar loads and messages.
    pub scalar: Counter,
    /// Whether each counter has a wait of its own, and with it a newer name.
    is_split: bool,
}

impl Waits {
    pub fn new(target: &Target) -> Waits {
        let limit = |counter| target.counter_max(counter).unwrap_or(0) as usize;
        let is_split = target.counter_max(Counter::Km).is_some();
        Waits {
            scalar: if is_split { Counter::Km } else { Counter::Lgkm },
            is_split,
            queues: Counter::ALL.map(|counter| Queue { limit: limit(counter), ..Queue::default() }),
            writers: [[0; _]; _],
            scalar_reads: Vec::new(),
            lds_writes: Vec::new(),
            lds_stores: Vec::new(),
            unreleased: Vec::new(),
            has_raced: false,
            drains_before_barrier: !target.has(Feature::BackOffBarrier),
        }
    }

    /// Counts an operation, and says until when a full counter stalls the wave.
    pub fn issue(
        &mut self,
        counter: Counter,
        traffic: Traffic,
        results: &[Reg],
        address: u64,
        completion: u64,
    ) -> u64 {
        let queue = &mut self.queues[counter as usize];
        queue.in_flight.push_back(Operation { traffic, address, completion });
        for reg in results {
            self.writers[usize::from(reg.0)][counter as usize] =
                queue.completed + queue.in_flight.len() as u32;
        }
        if counter == Counter::Lgkm {
            self.lds_stores.retain(|&(_, store)| store > queue.completed);
        }
        queue.drain_to(queue.limit)
    }

    pub fn note_scalar_read(&mut self, addresses: Range<u64>) {
        self.scalar_reads.push(addresses);
    }

    /// The vector load that is about to be counted writes this dword of LDS.
    pub fn note_lds_write(&mut self, address: u32) {
        let queue = &self.queues[Counter::Vm as usize];
        self.lds_writes.retain(|&(_, load)| load > queue.completed);
        self.lds_writes.push((address, queue.completed + queue.in_flight.len() as u32 + 1));
    }

    /// The LDS instruction that is about to be counted writes these bytes.
    #[inline]
    pub fn note_lds_store(&mut self, address: u32, size: usize) {
        let queue = &self.queues[Counter::Lgkm as usize];
        let number = queue.completed + queue.in_flight.len() as u32 + 1;
        let end = address.saturating_add(size as u32);
        match self.lds_stores.last_mut() {
            Some((bytes, store)) if (bytes.end, *store) == (address, number) => bytes.end = end,
            _ => self.lds_stores.push((address..end, number)),
        }
    }

    /// The bytes of LDS that the wave is not yet known to have written.
    pub fn unfinished_lds(&self) -> impl Iterator<Item = Range<u32>> {
        let [loaded, stored] =
            [Counter::Vm, Counter::Lgkm].map(|it| self.queues[it as usize].completed);
        let loads = self.lds_writes.iter().filter(move |it| it.1 > loaded).map(|it| it.0..it.0 + 4);
        loads.chain(self.lds_stores.iter().filter(move |it| it.1 > stored).map(|it| it.0.clone()))
    }

    /// The last result in `reg` has arrived, whatever its counter says.
    pub fn deliver(&mut self, reg: Reg) {
        self.writers[usize::from(reg.0)] = [0; _];
    }

    pub fn is_in_flight(&self, counter: Counter) -> bool {
        !self.queues[counter as usize].in_flight.is_empty()
    }

    /// Says when the wait is over.
    pub fn wait(&mut self, counts: Waitcnt) -> u64 {
        if counts[self.scalar] == 0 {
            self.scalar_reads.clear();
        }
        let waited = self.queues.iter_mut().zip(counts.0).filter(|(_, count)| *count != u8::MAX);
        waited.map(|(queue, count)| queue.drain_to(count.into())).max().unwrap_or(0)
    }

    /// `follows` is the counter whose loads the instruction's own results arrive after.
    #[inline]
    pub fn check(
        &self,
        reads: &[Reg],
        writes: &[Reg],
        follows: Option<Counter>,
    ) -> Result<(), String> {
        for counter in Counter::ALL {
            let queue = &self.queues[counter as usize];
            if queue.in_flight.is_empty() {
                continue;
            }
            let is_pending =
                |reg: &&Reg| self.writers[usize::from(reg.0)][counter as usize] > queue.completed;
            let is_result = |reg: &&Reg| {
                let position = self.writers[usize::from(reg.0)][counter as usize] - queue.completed;
                counter != Counter::Exp
                    || queue.in_flight[position as usize - 1].traffic == Traffic::Parameter
            };
            if let Some(&reg) = reads.iter().filter(is_pending).find(is_result) {
                return Err(self.complain(reg, "read", counter));
            }
            if let Some(&reg) = writes.iter().find(is_pending).filter(|_| follows != Some(counter))
            {
                return Err(self.complain(reg, "overwritten", counter));
            }
        }
        Ok(())
    }

    #[cold]
    fn complain(&self, reg: Reg, action: &str, counter: Counter) -> String {
        let queue = &self.queues[counter as usize];
        let position =
            (self.writers[usize::from(reg.0)][counter as usize] - queue.completed) as usize;
        let count = if queue.is_ordered() { queue.in_flight.len() - position } else { 0 };
        let load = show(queue.in_flight[position - 1].address);
        let kind = if counter == Counter::Exp { "access" } else { "load" };
        format!(
            "{reg:?} is {action} before its wait: the {kind} at {load} needs {}({count})",
            self.name(counter)
        )
    }

    #[inline]
    pub fn check_store(&self, address: u64, size: usize) -> Result<(), String> {
        match self
            .scalar_reads
            .iter()
            .any(|read| read.start < address + size as u64 && address < read.end)
        {
            true => {
                Err("memory is overwritten before the wait for a scalar load that reads it".into())
            }
            false => Ok(()),
        }
    }

    #[inline]
    pub fn check_lds(&mut self, address: u32, size: usize) -> Result<(), String> {
        let end = address.saturating_add(size as u32);
        self.has_raced |= self.unreleased.iter().any(|it| it.start < end && address < it.end);
        let completed = self.queues[Counter::Vm as usize].completed;
        let is_pending =
            |&(dword, load): &(u32, u32)| load > completed && dword < end && address < dword + 4;
        match self.lds_writes.iter().any(is_pending) {
            true => Err("LDS is reached before the wait for a load that writes it".into()),
            false => Ok(()),
        }
    }

    pub fn check_barrier(&self) -> Result<(), String> {
        let mut queues = Counter::ALL.into_iter().zip(&self.queues);
        match queues.find_map(|(counter, queue)| Some((counter, queue.in_flight.front()?))) {
            Some((counter, operation)) if self.drains_before_barrier => Err(format!(
                "the barrier comes before its wait: the access at {} needs {}(0)",
                show(operation.address),
                self.name(counter)
            )),
            _ => Ok(()),
        }
    }

    fn name(&self, counter: Counter) -> String {
        match (counter, self.is_split) {
            (Counter::Vm, true) => "loadcnt".into(),
            (Counter::Vs, true) => "storecnt".into(),
            (Counter::Lgkm, true) => "dscnt".into(),
            _ => format!("{counter:?}cnt").to_lowercase(),
        }
    }
}
