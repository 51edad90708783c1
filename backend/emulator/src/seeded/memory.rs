//! Memory that exists at every address, and remembers what is stored in it.

use std::collections::BTreeMap;
use std::fmt;

use super::{Origins, Seed};
use crate::memory::{Access, Bytes};
use crate::unwritten::Tracked;
use crate::wave::MAX_LANES;

/// The widest access.
const WINDOW_BYTES: usize = 64;

/// A range of addresses that no other overlaps. A descriptor is not interpreted: a hash of it names a space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Space {
    Global,
    Lds,
    Scratch {
        lane: u8,
    },
    Buffer {
        descriptor: u64,
        index: u32,
    },
    /// The channels of the texel that a descriptor and coordinates name.
    Texel(u64),
}

impl fmt::Display for Space {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Space::Global => f.write_str("global memory"),
            Space::Lds => f.write_str("LDS"),
            Space::Scratch { lane } => write!(f, "the scratch of lane {lane}"),
            Space::Buffer { descriptor, index } => {
                write!(f, "element {index} of buffer {:04x}", descriptor >> 48)
            }
            Space::Texel(hash) => write!(f, "texel {:08x}", hash >> 32),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Byte {
    pub value: Tracked,
    pub lane: usize,
    pub origins: Origins,
    /// Lanes have stored different values here, in an order that a compiler may choose.
    pub is_contested: bool,
}

pub struct SeededMemory {
    pub seed: Seed,
    stored: BTreeMap<(Space, u64), Byte>,
    /// A copy of the bytes of the last access, and where it goes back to if that was no load.
    window: Bytes,
    unsaved: Option<(Space, u64, usize, Access, usize)>,
    /// Of each dword that the current instruction stores.
    origins: Vec<[Origins; MAX_LANES]>,
}

impl SeededMemory {
    pub fn new(seed: Seed) -> Self {
        Self {
            seed,
            stored: BTreeMap::new(),
            window: Bytes::never_written(WINDOW_BYTES),
            unsaved: None,
            origins: Vec::new(),
        }
    }

    pub fn store_from(&mut self, origins: Vec<[Origins; MAX_LANES]>) {
        self.save();
        self.origins = origins;
    }

    fn initial(&self, space: Space, address: u64) -> u32 {
        self.seed.dword((space, address / 4))
    }

    /// The bytes that an access of `lane` reaches, from offset 0.
    pub fn reach(
        &mut self,
        space: Space,
        address: u64,
        size: usize,
        access: Access,
        lane: usize,
    ) -> &mut Bytes {
        self.save();
        let mut dword = 0;
        for offset in 0..size {
            let at = address.wrapping_add(offset as u64);
            if offset == 0 || at.is_multiple_of(4) {
                dword = self.initial(space, at);
            }
            let initial = Tracked::known((dword >> (at % 4 * 8)).into());
            self.window.write(
                offset,
                1,
                self.stored.get(&(space, at)).map_or(initial, |it| it.value),
            );
        }
        self.unsaved = (access != Access::Load).then_some((space, address, size, access, lane));
        &mut self.window
    }

    fn save(&mut self) {
        let Some((space, address, size, access, lane)) = self.unsaved.take() else { return };
        for offset in 0..size {
            let new = Byte {
                value: self.window.read(offset, 1),
                lane,
                origins: self.origins.get(offset / 4).map_or([None; 2], |it| it[lane]),
                is_contested: false,
            };
            let old =
                self.stored.entry((space, address.wrapping_add(offset as u64))).or_insert(new);
            let contests = access == Access::Store && old.lane != lane && old.value != new.value;
            *old = Byte { is_contested: old.is_contested || contests, ..new };
        }
    }

    /// Each dword that was stored to.
    pub fn stored(&mut self) -> Vec<(Space, u64)> {
        self.save();
        let mut dwords: Vec<_> =
            self.stored.keys().map(|&(space, address)| (space, address & !3)).collect();
        dwords.dedup();
        dwords
    }

    /// A dword, and the stores that made it.
    pub fn dword(&mut self, space: Space, address: u64) -> (Tracked, Vec<Byte>) {
        let value = self.reach(space, address, 4, Access::Load, 0).read(0, 4);
        (
            value,
            self.stored.range((space, address)..=(space, address + 3)).map(|it| *it.1).collect(),
        )
    }
}
