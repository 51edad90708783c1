//! The instructions that wait for counters, and the immediates of `s_waitcnt_depctr` and `s_delay_alu`.

use std::ops::{Index, IndexMut};

use crate::processor::GENERATIONS;
use crate::{Bits, Form, Inst, Opcode, Operand, Reg, Target};

wavec_codegen_macros::waits!();

/// For each counter, the most operations that may still be in flight. A count at or above the counter's maximum
/// waits for nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Waitcnt(pub [u8; Counter::ALL.len()]);

impl Waitcnt {
    pub const NONE: Waitcnt = Waitcnt([u8::MAX; Counter::ALL.len()]);
    pub const ALL: Waitcnt = Waitcnt([0; Counter::ALL.len()]);

    #[inline]
    pub const fn with(mut self, counter: Counter, count: u8) -> Waitcnt {
        self.0[counter as usize] = count;
        self
    }
}

impl Index<Counter> for Waitcnt {
    type Output = u8;

    #[inline]
    fn index(&self, counter: Counter) -> &u8 {
        &self.0[counter as usize]
    }
}

impl IndexMut<Counter> for Waitcnt {
    #[inline]
    fn index_mut(&mut self, counter: Counter) -> &mut u8 {
        &mut self.0[counter as usize]
    }
}

/// What one instruction waits for on some generations.
struct WaitForm {
    /// By counter: the low and the high part of its count in the immediate.
    counts: [[Bits; 2]; Counter::ALL.len()],
    /// A bit for each counter that it can wait for exactly.
    counters: u8,
    drains: bool,
}

impl WaitForm {
    #[inline]
    fn max(&self, counter: Counter) -> u32 {
        let [low, high] = self.counts[counter as usize];
        (1 << (low.width + high.width)) - 1
    }

    #[inline]
    fn pack(&self, wait: Waitcnt) -> u16 {
        Counter::ALL.into_iter().fold(0, |word, counter| {
            let [low, high] = self.counts[counter as usize];
            let count = u32::from(wait[counter]).min(self.max(counter));
            high.insert(low.insert(word, count), count >> low.width)
        }) as u16
    }

    #[inline]
    fn unpack(&self, immediate: u16) -> Waitcnt {
        Waitcnt(Counter::ALL.map(|counter| {
            let [low, high] = self.counts[counter as usize];
            let count = low.extract(immediate.into()) | high.extract(immediate.into()) << low.width;
            if count < self.max(counter) { count as u8 } else { u8::MAX }
        }))
    }
}

impl Target {
    /// The greatest count that a wait can name, if the processor has the counter.
    #[inline]
    pub fn counter_max(&self, counter: Counter) -> Option<u32> {
        Some(COUNTER_MAXIMA[self.generation()][counter as usize].into()).filter(|&max| max != 0)
    }

    /// The fewest instructions that wait for these counts. A counter that the processor lacks is ignored.
    pub fn wait_instructions(&self, wait: Waitcnt) -> impl Iterator<Item = Inst> + use<> {
        let (target, maxima) = (*self, COUNTER_MAXIMA[self.generation()]);
        let mut wanted =
            (0..maxima.len()).fold(0, |set, i| set | u8::from(wait.0[i] < maxima[i]) << i);
        std::iter::from_fn(move || {
            if wanted == 0 {
                return None;
            }
            // Of equals, `max_by_key` gives the last.
            let covered = |&index: &usize| (target.wait_form(index).counters & wanted).count_ones();
            let index = (0..WAITS.len()).rev().max_by_key(covered)?;
            let (opcode, form) = (WAITS[index], target.wait_form(index));
            wanted &= !form.counters;
            let mut inst = Inst::immediate(opcode, form.pack(wait).into());
            if opcode.info().src_count() > 0 {
                (inst.form, inst.srcs[0]) = (Form::Sopk, Operand::reg(Reg::NULL, 1));
            }
            Some(inst)
        })
    }

    /// What `inst` waits for, if it is a wait for counters. One that adds a register to its count is sure of nothing,
    /// and gives [`Waitcnt::NONE`].
    #[inline]
    pub fn waits_of(&self, inst: &Inst) -> Option<Waitcnt> {
        let form = self.wait_form(wait_index(inst.opcode)?);
        Some(match inst.srcs[0].register() {
            _ if form.drains => Waitcnt::ALL,
            None | Some(Reg::NULL) => form.unpack(inst.mods.offset as u16),
            Some(_) => Waitcnt::NONE,
        })
    }

    /// The immediate of `s_waitcnt`. Counters that it does not name are left out.
    pub fn pack_waitcnt(&self, wait: Waitcnt) -> u16 {
        self.waitcnt_form().pack(wait)
    }

    /// The counts in the immediate of an `s_waitcnt`. One that waits for nothing is as in [`Waitcnt::NONE`].
    pub fn unpack_waitcnt(&self, immediate: u16) -> Waitcnt {
        self.waitcnt_form().unpack(immediate)
    }

    /// The counters that `s_waitcnt` names, each with its greatest count.
    pub fn waitcnt_counters(&self) -> impl Iterator<Item = (Counter, u32)> + Clone + use<> {
        let form = self.waitcnt_form();
        Counter::ALL.into_iter().map(|it| (it, form.max(it))).filter(|it| it.1 != 0)
    }

    /// The fields of `s_waitcnt_depctr` that this processor's assembly has names for.
    pub fn named_dependencies(&self) -> impl Iterator<Item = Dependency> + Clone + use<> {
        let generation = self.generation();
        Dependency::ALL.into_iter().filter(move |&it| DEPENDENCY_IS_NAMED[it as usize][generation])
    }

    #[inline]
    fn waitcnt_form(&self) -> &'static WaitForm {
        self.wait_form(wait_index(Opcode::s_waitcnt).expect("the description lists `s_waitcnt`"))
    }

    #[inline]
    fn wait_form(&self, index: usize) -> &'static WaitForm {
        &FORMS[usize::from(FORM_INDICES[self.generation()][index])]
    }
}

impl Dependency {
    #[inline]
    pub const fn bits(self) -> Bits {
        DEPENDENCY_BITS[self as usize]
    }

    /// The immediate that waits until this count is zero, and for nothing else. `&` combines two of them.
    #[inline]
    pub const fn wait_for_zero(self) -> u16 {
        self.bits().insert(u16::MAX as u64, 0) as u16
    }

    /// The count that `immediate` waits for.
    #[inline]
    pub const fn count(self, immediate: u16) -> u32 {
        self.bits().extract(immediate as u64)
    }
}

impl Delay {
    /// For the vector ALU instruction `back` before, if that is near enough to name.
    pub fn valu(back: u32) -> Option<Delay> {
        Delay::nth(Delay::ValuDep1, Delay::ValuDep4, back)
    }

    pub fn transcendental(back: u32) -> Option<Delay> {
        Delay::nth(Delay::Trans32Dep1, Delay::Trans32Dep3, back)
    }

    pub fn salu(cycles: u32) -> Option<Delay> {
        Delay::nth(Delay::SaluCycle1, Delay::SaluCycle3, cycles)
    }

    fn nth(first: Delay, last: Delay, n: u32) -> Option<Delay> {
        Delay::ALL[first as usize..=last as usize].get(n.checked_sub(1)? as usize).copied()
    }
}

/// The immediate of `s_delay_alu`: what the next instruction waits for, and what a later one does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DelayAlu {
    pub first: Delay,
    /// How many instructions after the next one `second` applies.
    pub skip: u8,
    pub second: Delay,
}

impl DelayAlu {
    pub const MAX_SKIP: u8 = 5;

    pub const fn pack(self) -> u16 {
        let word = DELAY_SKIP.insert(DELAY_FIRST.insert(0, self.first as u32), self.skip as u32);
        DELAY_SECOND.insert(word, self.second as u32) as u16
    }

    pub fn unpack(immediate: u16) -> Option<DelayAlu> {
        let delay = |bits: Bits| Delay::ALL.get(bits.extract(immediate.into()) as usize).copied();
        let skip = DELAY_SKIP.extract(immediate.into()) as u8;
        let unpacked = DelayAlu { first: delay(DELAY_FIRST)?, skip, second: delay(DELAY_SECOND)? };
        (skip <= DelayAlu::MAX_SKIP && unpacked.pack() == immediate).then_some(unpacked)
    }
}
