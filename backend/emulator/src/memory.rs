//! Global memory, and the storage that it shares with LDS and scratch.
//!
//! Each allocation lies across its own multiple of 4 GiB, far from every other. So an address names
//! at most one allocation, an overrun never lands in a neighbour, and code that loses the carry
//! between the halves of a pointer goes out of bounds.

use crate::seeded::{Seed, SeededMemory};
use crate::unwritten::{GARBAGE, Tracked};

/// The widest load, and so the most that one can read past the end.
const WIDEST_LOAD: usize = 64;
const SEEDED_TABLE_BYTES: usize = 1024;
const ALIGNMENT: u64 = 256;
/// The most bytes in one allocation. Tracking them takes three times as many.
pub const MAX_ALLOCATION: u32 = 1 << 30;
/// The multiple of 4 GiB that the first allocation lies across.
const FIRST_SLOT: u64 = 0x7f10;
/// The low halves of the allocations whose high half is given. No other reaches here.
const GIVEN_LOWS: std::ops::Range<u64> = 0x8000_0000..0xc000_0000;
/// The least distance between two of those.
const GAP: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Load,
    Store,
    Atomic,
}

/// Bytes, each with a mask of its never-written bits.
#[derive(Clone)]
pub struct Bytes {
    size: usize,
    /// Both vectors go on past `size`, with bytes that stay never written.
    data: Vec<u8>,
    unwritten: Vec<u8>,
}

impl Bytes {
    pub fn never_written(size: usize) -> Bytes {
        let dwords = (size + WIDEST_LOAD).div_ceil(4) + 2;
        Bytes { size, data: GARBAGE.to_le_bytes().repeat(dwords), unwritten: vec![!0; 4 * dwords] }
    }

    pub fn written(contents: &[u8]) -> Bytes {
        let mut bytes = Bytes::never_written(contents.len());
        bytes.fill(0, contents);
        bytes
    }

    /// `size` bytes that repeat `pattern`, or are zero if it is empty.
    pub fn repeating(pattern: &[u8], size: usize) -> Bytes {
        let mut contents: Vec<u8> = pattern.iter().copied().cycle().take(size).collect();
        contents.resize(size, 0);
        Bytes::written(&contents)
    }

    pub fn size(&self) -> usize {
        self.size
    }

    pub fn fill(&mut self, offset: usize, contents: &[u8]) {
        self.data[offset..][..contents.len()].copy_from_slice(contents);
        self.unwritten[offset..][..contents.len()].fill(0);
    }

    /// The bytes, and the offset of the first that has a never-written bit.
    pub fn contents(&self) -> (&[u8], Option<usize>) {
        (&self.data[..self.size], self.unwritten[..self.size].iter().position(|&mask| mask != 0))
    }

    /// Reads up to 8 bytes.
    #[inline]
    pub fn read(&self, offset: usize, size: usize) -> Tracked {
        let word = |bytes: &[u8]| {
            let eight = bytes[offset..].first_chunk().expect("storage is padded");
            u64::from_le_bytes(*eight) & u64::MAX >> (64 - 8 * size)
        };
        Tracked { bits: word(&self.data), unwritten: word(&self.unwritten) }
    }

    /// Writes up to 8 bytes.
    #[inline]
    pub fn write(&mut self, offset: usize, size: usize, value: Tracked) {
        let merged = self.read(offset, 8).merge(value, u64::MAX >> (64 - 8 * size));
        self.data[offset..][..8].copy_from_slice(&merged.bits.to_le_bytes());
        self.unwritten[offset..][..8].copy_from_slice(&merged.unwritten.to_le_bytes());
    }

    /// Whether an access is in bounds. Compilers widen aligned loads, so one that starts inside may
    /// run on to the end of the aligned block that holds the last byte.
    #[inline]
    pub fn admits(&self, offset: i64, size: usize, access: Access) -> bool {
        let Ok(offset) = usize::try_from(offset) else { return false };
        let alignment = || 1 << (offset | size.next_power_of_two()).trailing_zeros();
        offset + size <= self.size
            || (access == Access::Load
                && offset < self.size
                && offset + size <= self.size.next_multiple_of(alignment()))
    }
}

pub struct Allocation {
    pub name: String,
    pub address: u64,
    pub bytes: Bytes,
    pub writable: bool,
    /// Which bytes vector stores have changed. The scalar cache does not see them.
    stored: Vec<bool>,
}

impl Allocation {
    pub fn mark_stored(&mut self, offset: usize, size: usize) {
        self.stored.resize(self.bytes.size, false);
        self.stored[offset..][..size].fill(true);
    }

    pub fn is_stored(&self, offset: usize) -> bool {
        self.stored.get(offset) == Some(&true)
    }
}

#[derive(Default)]
pub struct Memory {
    /// The allocations of each slot: one, or all the segments of the code object.
    slots: Vec<Vec<Allocation>>,
    /// Those whose high half was given, in order of their low halves.
    given: Vec<Allocation>,
    /// What lies everywhere else, if anything does.
    pub seeded: Option<SeededMemory>,
}

impl Memory {
    /// Where the first thing to be mapped, the code object, starts.
    pub const CODE_BASE: u64 = FIRST_SLOT << 32;

    /// Maps the segments of a code object loaded at `CODE_BASE`, as (address, bytes, writable).
    pub fn with_segments<'a>(segments: impl Iterator<Item = (u64, &'a [u8], bool)>) -> Memory {
        let segments = segments.map(|(address, bytes, writable)| Allocation {
            name: format!("the segment at {:#x}", address - Self::CODE_BASE),
            address,
            bytes: Bytes::written(bytes),
            writable,
            stored: Vec::new(),
        });
        Memory { slots: vec![segments.collect()], given: Vec::new(), seeded: None }
    }

    pub fn seeded<'a>(segments: impl Iterator<Item = (u64, &'a [u8], bool)>, seed: Seed) -> Memory {
        Memory { seeded: Some(SeededMemory::new(seed)), ..Memory::with_segments(segments) }
    }

    /// What a driver's table of at least `size` bytes holds before the driver fills it.
    pub fn table(&self, size: usize) -> Bytes {
        let Some(SeededMemory { seed, .. }) = self.seeded else {
            return Bytes::never_written(size);
        };
        let dwords =
            (0..size.max(SEEDED_TABLE_BYTES).div_ceil(4)).map(|at| seed.dword(("table", at)));
        Bytes::written(&dwords.flat_map(u32::to_le_bytes).collect::<Vec<_>>())
    }

    #[inline]
    pub fn is_seeded(&mut self, address: u64) -> bool {
        self.seeded.is_some() && self.near(address).is_none()
    }

    pub fn allocate(&mut self, name: String, bytes: Bytes, writable: bool) -> u64 {
        let boundary = (FIRST_SLOT + self.slots.len() as u64) << 32;
        let address = boundary - bytes.size as u64 / 2 / ALIGNMENT * ALIGNMENT;
        self.slots.push(vec![Allocation { name, address, bytes, writable, stored: Vec::new() }]);
        address
    }

    /// Writable memory. With `high`, all its addresses have that high half, as 32-bit pointers need.
    pub fn allocate_under(
        &mut self,
        high: Option<u32>,
        name: String,
        bytes: Bytes,
    ) -> Result<u64, String> {
        let Some(high) = high else { return Ok(self.allocate(name, bytes, true)) };
        let end = |it: &Allocation| u64::from(it.address as u32) + it.bytes.size as u64;
        let low = self.given.last().map_or(GIVEN_LOWS.start, end).next_multiple_of(GAP) + GAP;
        if low + bytes.size as u64 > GIVEN_LOWS.end {
            return Err(format!("there is no room for {name} among those with a `high` half"));
        }
        let address = u64::from(high) << 32 | low;
        self.given.push(Allocation { name, address, bytes, writable: true, stored: Vec::new() });
        Ok(address)
    }

    /// The allocation that `address` is in or near.
    #[inline]
    pub fn near(&mut self, address: u64) -> Option<&mut Allocation> {
        let is_near = |it: &Allocation| {
            address.wrapping_sub(it.address - GAP / 2) < it.bytes.size as u64 + GAP
        };
        if let Some(index) = self.given.iter().position(is_near) {
            return self.given.get_mut(index);
        }
        let slot = (address.wrapping_add(1 << 31) >> 32).checked_sub(FIRST_SLOT)?;
        let allocations = self.slots.get_mut(slot as usize)?;
        let index = allocations.iter().rposition(|allocation| allocation.address <= address);
        allocations.get_mut(index.unwrap_or(0))
    }

    /// The allocation that admits an access, and the offset in it; or why there is none.
    #[inline]
    pub fn resolve(
        &mut self,
        address: u64,
        size: usize,
        access: Access,
    ) -> Result<(&mut Allocation, usize), String> {
        let Some(allocation) = self.near(address) else {
            return Err(format!("out of bounds: address {address:#x} is in no buffer"));
        };
        let offset = address.wrapping_sub(allocation.address) as i64;
        if !allocation.bytes.admits(offset, size, access) {
            return Err(out_of_bounds(&allocation.name, &allocation.bytes, offset, size));
        }
        if access != Access::Load && !allocation.writable {
            return Err(format!("it writes to {}, which is read-only", allocation.name));
        }
        Ok((allocation, offset as usize))
    }
}

#[cold]
pub fn out_of_bounds(name: &str, bytes: &Bytes, offset: i64, size: usize) -> String {
    format!("out of bounds: {size} bytes at offset {offset} of {name}, which has {}", bytes.size)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_aligned_load_may_be_widened_and_reads_the_excess_as_never_written() {
        let bytes = Bytes::written(&[1; 26]);
        assert!(bytes.admits(16, 16, Access::Load));
        assert_eq!(bytes.read(24, 4).unwritten, 0xffff_0000);
        assert!(!bytes.admits(16, 16, Access::Store));
        assert!(!bytes.admits(20, 12, Access::Load), "the load is aligned to 4 only");
        assert!(!bytes.admits(26, 2, Access::Load), "the load starts outside");
        assert!(!bytes.admits(-4, 8, Access::Load));
    }

    #[test]
    fn a_pointer_that_loses_its_carry_is_in_no_buffer() {
        let mut memory = Memory::default();
        let address = memory.allocate("a buffer".into(), Bytes::written(&[0; 1024]), true);
        assert!(memory.resolve(address + 1020, 4, Access::Store).is_ok());
        let without_carry = address & !0xffff_ffff | (address + 1020) & 0xffff_ffff;
        assert!(memory.resolve(without_carry, 4, Access::Store).is_err());
    }
}
