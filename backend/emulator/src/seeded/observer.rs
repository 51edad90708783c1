//! Watches a wave for what it sends out, and for what its code does not say.
//!
//! Code does not say which registers it returns, nor on some processors how long an image's address is. But a compiler
//! computes nothing in vain: a value that nothing else reads is there for one of those.

use std::collections::BTreeMap;

use wavec_target::{Flags, Reg};

use super::Seed;
use crate::execute::Step;
use crate::unwritten::Tracked;
use crate::wave::{REGISTERS, Vgpr};

/// Numbers the values that registers have held. 0 is what they all start with.
pub type Version = usize;

/// A hash of an image's descriptor, and whether the access has gradients.
pub type ImageKey = (u64, bool);

pub struct Export {
    pub target: u32,
    pub flags: Flags,
    pub lanes: u64,
    pub components: [Option<(Reg, Version, Vgpr)>; 4],
}

pub struct Observer {
    pub seed: Seed,
    /// The lanes that the wave started with.
    pub started: u64,
    /// The lanes that have used a derivative which is not defined.
    pub unjudged: u64,
    pub exports: Vec<Export>,
    /// Each message, with M0.
    pub messages: Vec<(u16, Tracked)>,
    /// The dwords of gradients and coordinates that each image is taken to have, where instructions do not say.
    pub image_dwords: BTreeMap<ImageKey, u8>,
    /// For each such access, the dwords of those that it is sure to have, and what the VGPRs after them held.
    image_tails: Vec<(ImageKey, u8, Vec<Version>)>,
    versions: Vec<Version>,
    reads: Vec<u8>,
}

impl Observer {
    pub fn new(seed: Seed, started: u64, image_dwords: BTreeMap<ImageKey, u8>) -> Self {
        let (exports, messages, image_tails) = Default::default();
        let (versions, reads) = (vec![0; REGISTERS], vec![u8::MAX]);
        Self {
            seed,
            started,
            unjudged: 0,
            exports,
            messages,
            image_dwords,
            image_tails,
            versions,
            reads,
        }
    }

    pub fn version(&self, reg: Reg) -> Version {
        self.versions[usize::from(reg.0)]
    }

    /// How many operands have read a value. An input counts as read.
    pub fn reads(&self, version: Version) -> u8 {
        self.reads[version]
    }

    pub fn record(&mut self, step: &Step) {
        for reg in &step.reads {
            let reads = &mut self.reads[self.versions[usize::from(reg.0)]];
            *reads = reads.saturating_add(1);
        }
        for reg in &step.writes {
            self.versions[usize::from(reg.0)] = self.reads.len();
            self.reads.push(0);
        }
    }

    pub fn note_image(&mut self, key: ImageKey, sure: u8, tail: impl Iterator<Item = Reg>) {
        self.image_tails.push((key, sure, tail.map(|reg| self.version(reg)).collect()));
    }

    /// What [`Observer::image_dwords`] seems to be, now that the wave has ended.
    pub fn apparent_image_dwords(&self) -> BTreeMap<ImageKey, u8> {
        let mut all = BTreeMap::new();
        for (key, sure, tail) in &self.image_tails {
            let dwords = sure + tail.iter().take_while(|&&it| self.reads(it) == 0).count() as u8;
            all.entry(*key).and_modify(|it: &mut u8| *it = dwords.max(*it)).or_insert(dwords);
        }
        all
    }
}
