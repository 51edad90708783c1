//! Registers that hold copies and constants are reused nearby, and made before an innermost loop rather than in it.

use super::{Builder, Scc};
use crate::mir::{self, Dword, Operand, RegFile};
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use wavec_ir::{SymbolId, Value};

/// What a reusable register holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Key {
    Copy(Operand, RegFile),
    Joined(Value, RegFile),
    /// A pointer plus a constant that no instruction's offset field holds.
    Displaced(Value, i64, RegFile),
    /// Up to four dwords, none of them a VGPR, and their number.
    Tuple([Operand; 4], u8, RegFile),
    Symbol(SymbolId, i32),
}

#[derive(Clone, Copy)]
pub struct Remembered {
    key: Key,
    register: Operand,
    /// The instruction count at its last use; `HOISTED` for one that serves the whole loop.
    last_use: u32,
    epoch: u32,
}

const HOISTED: u32 = u32::MAX;
/// Past this many instructions, making a value again is better than holding an SGPR, or a VGPR, for it.
const REUSE_DISTANCE: [u32; 2] = [320, 96];
pub const REMEMBERED: usize = 128;

/// The innermost loop being selected.
pub struct Hoisting {
    preheader: mir::Block,
    /// Registers from this one on are defined in the loop.
    first_inside: Dword,
    /// How many more SGPRs and VGPRs may be held throughout it.
    room: [u8; 2],
    epoch: u32,
}

impl Builder {
    /// Stops reusing the registers made so far, but those before the loop.
    pub fn forget(&mut self) {
        self.epoch += 1;
        self.scc = Scc::Unknown;
    }

    /// The block just ended is the preheader of a loop that holds no other.
    pub fn start_hoisting(&mut self) {
        self.hoisting = Some(Hoisting {
            preheader: (self.function.blocks.len() - 1).into(),
            first_inside: self.function.dwords.len().into(),
            room: [24, 8],
            epoch: self.epoch,
        });
    }

    pub fn stop_hoisting(&mut self) {
        self.hoisting = None;
    }

    #[inline]
    fn entry(&mut self, key: Key) -> &mut Option<Remembered> {
        &mut self.remembered[FxBuildHasher.hash_one(key) as usize % REMEMBERED]
    }

    pub fn recall(&mut self, key: Key) -> Option<Operand> {
        let (count, epoch) = (self.count, self.epoch);
        let loop_epoch =
            self.hoisting.as_ref().filter(|_| !self.is_strict).map(|hoisting| hoisting.epoch);
        let entry = self.entry(key).as_mut().filter(|entry| entry.key == key)?;
        if entry.last_use == HOISTED {
            return (Some(entry.epoch) == loop_epoch).then_some(entry.register);
        }
        let near = entry.epoch == epoch
            && count - entry.last_use <= REUSE_DISTANCE[usize::from(entry.register.is_vector())];
        near.then(|| {
            entry.last_use = count;
            entry.register
        })
    }

    pub fn remember(&mut self, key: Key, register: Operand) -> Operand {
        *self.entry(key) =
            Some(Remembered { key, register, last_use: self.count, epoch: self.epoch });
        register
    }

    /// A register that holds copies of `parts`: a recent one, or a new one, made before the loop if
    /// they are known there.
    pub(super) fn materialize(&mut self, key: Key, parts: &[Operand], file: RegFile) -> Operand {
        if let Some(register) = self.recall(key) {
            return register;
        }
        let start = self.insts.len();
        let register = self.join(parts, file);
        let outside = |hoisting: &&mut Hoisting| {
            let known = |part: &Operand| match part {
                Operand::Virtual(source) => source.first < hoisting.first_inside,
                _ => true,
            };
            usize::from(hoisting.room[file as usize]) >= parts.len() && parts.iter().all(known)
        };
        let Some(hoisting) = self.hoisting.as_mut().filter(outside).filter(|_| !self.is_strict)
        else {
            return self.remember(key, register);
        };
        hoisting.room[file as usize] -= parts.len() as u8;
        self.function.blocks[hoisting.preheader].insts.extend(self.insts.drain(start..));
        let epoch = hoisting.epoch;
        *self.entry(key) = Some(Remembered { key, register, last_use: HOISTED, epoch });
        register
    }
}
