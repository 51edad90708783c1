//! The immediates of `s_waitcnt`, `s_waitcnt_depctr` and `s_delay_alu`.

use std::ops::{Index, IndexMut};

use crate::processor::GENERATIONS;
use crate::{Bits, Target};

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

impl Counter {
    /// Whether it has an instruction of its own and no place in `s_waitcnt`.
    #[inline]
    pub const fn is_separate(self) -> bool {
        SEPARATE[self as usize]
    }
}

impl Target {
    /// The greatest count that a wait can name, if the processor has the counter.
    #[inline]
    pub fn counter_max(&self, counter: Counter) -> Option<u32> {
        let [low, high] = self.counter_bits(counter);
        (low.width != 0).then(|| (1 << (low.width + high.width)) - 1)
    }

    /// The immediate of `s_waitcnt`. Separate counters are left out.
    pub fn pack_waitcnt(&self, wait: Waitcnt) -> u16 {
        let packed = Counter::ALL.into_iter().filter(|counter| !counter.is_separate());
        packed.fold(0, |word, counter| {
            let [low, high] = self.counter_bits(counter);
            let count = u32::from(wait[counter]).min(self.counter_max(counter).unwrap_or(0));
            high.insert(low.insert(word, count), count >> low.width)
        }) as u16
    }

    /// The counts of an `s_waitcnt`. One that waits for nothing is as in [`Waitcnt::NONE`].
    pub fn unpack_waitcnt(&self, immediate: u16) -> Waitcnt {
        Waitcnt(Counter::ALL.map(|counter| {
            let [low, high] = self.counter_bits(counter);
            let count = low.extract(immediate.into()) | high.extract(immediate.into()) << low.width;
            let waits =
                !counter.is_separate() && self.counter_max(counter).is_some_and(|max| count < max);
            if waits { count as u8 } else { u8::MAX }
        }))
    }

    #[inline]
    fn counter_bits(&self, counter: Counter) -> [Bits; 2] {
        COUNTER_BITS[counter as usize][self.generation()]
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
