//! Watches a wave for what it sends out, and for what its code does not say.
//!
//! Code does not say which registers it returns, nor on some processors how long an image's address is. But a compiler
//! computes nothing in vain: a value that nothing else reads is there for one of those.

use std::collections::{BTreeMap, BTreeSet};

use wavec_target::{Flags, Opcode, Operand, OperandType, Reg};

use super::Seed;
use crate::execute::Step;
use crate::unwritten::Tracked;
use crate::wave::{MAX_LANES, REGISTERS, Vgpr, lanes};

/// Numbers the values that registers have held. 0 is what they all start with.
pub type Version = usize;

/// A hash of an image's descriptor, and whether the access has gradients.
pub type ImageKey = (u64, bool);

/// For each half of a dword, the value that it may have come of by chance. A compiler fills in for an undefined operand
/// with zero, which counts as version 0, or with whatever a register holds.
pub type Origins = [Option<Version>; 2];

pub struct Export {
    pub target: u32,
    pub flags: Flags,
    pub lanes: u64,
    pub components: [Option<([Origins; MAX_LANES], Vgpr)>; 4],
}

pub struct Observer {
    pub seed: Seed,
    /// The lanes that the wave started with.
    pub started: u64,
    /// The lanes that have used a derivative which is not defined.
    pub unjudged: u64,
    pub exports: Vec<Export>,
    /// Each message, with M0 and EXEC.
    pub messages: Vec<(u16, Tracked, u64)>,
    /// The dwords of gradients and coordinates that each image is taken to have, where instructions do not say.
    pub image_dwords: BTreeMap<ImageKey, u8>,
    /// For each such access, the dwords of those that it is sure to have, and what the VGPRs after them held.
    image_tails: Vec<(ImageKey, u8, Vec<Version>)>,
    versions: Vec<Version>,
    /// The same for each lane of each VGPR. A copy passes on the version of a lane that its source's last write skipped.
    lane_versions: Vec<[Version; MAX_LANES]>,
    reads: Vec<u8>,
    /// Of the values that were packed from two operands, or are zero.
    origins: BTreeMap<Version, Origins>,
    /// The parts of wide loads.
    loaded: BTreeSet<Version>,
}

impl Observer {
    pub fn new(seed: Seed, started: u64, image_dwords: BTreeMap<ImageKey, u8>) -> Self {
        let (exports, messages, image_tails, origins, loaded) = Default::default();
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
            lane_versions: vec![[0; _]; REGISTERS],
            reads,
            origins,
            loaded,
        }
    }

    pub fn version(&self, reg: Reg) -> Version {
        self.versions[usize::from(reg.0)]
    }

    /// How many operands have read a value. An input counts as read.
    pub fn reads(&self, version: Version) -> u8 {
        self.reads[version]
    }

    /// `may_be_stale` says whether a compiler could have named this register for an undefined operand.
    pub fn origins(&self, reg: Reg, may_be_stale: bool) -> [Origins; MAX_LANES] {
        self.lane_versions[usize::from(reg.0)].map(|version| {
            // A wide load may fetch a dword in vain.
            let is_left_over = version != self.version(reg) && self.loaded.contains(&version);
            let version = if is_left_over { 0 } else { version };
            let parts = self.origins.get(&version).copied().unwrap_or_default();
            parts.map(|part| part.or(may_be_stale.then_some(version)))
        })
    }

    /// Whether a value was not made for the one place where it turned up.
    pub fn is_borrowed(&self, origin: Option<Version>) -> bool {
        origin.is_some_and(|version| self.reads(version) > 1)
    }

    pub fn record(&mut self, step: &Step, exec: u64) {
        let origin = |operand: Operand| match operand.register() {
            Some(reg) => (reg.index() == 0).then(|| self.version(reg)),
            None => (operand.constant_bits(OperandType::B32) == Some(0)).then_some(0),
        };
        let [low, high, ..] = step.inst.srcs;
        if step.inst.opcode.name().starts_with("v_cvt_pk") {
            self.origins.insert(self.reads.len(), [low, high].map(origin));
        } else if step.inst.opcode == Opcode::v_mov_b32 && low.register().is_none() {
            self.origins.insert(self.reads.len(), [origin(low); 2]);
        }
        for reg in &step.reads {
            let mut read: Vec<_> = lanes(exec)
                .map(|lane| self.lane_versions[usize::from(reg.0)][lane])
                .filter(|_| reg.is_vgpr())
                .collect();
            read.push(self.version(*reg));
            read.sort_unstable();
            read.dedup();
            read.into_iter()
                .for_each(|version| self.reads[version] = self.reads[version].saturating_add(1));
        }
        let copied =
            low.register().filter(|reg| step.inst.opcode == Opcode::v_mov_b32 && reg.is_vgpr());
        let copied = copied.map(|reg| (self.version(reg), self.lane_versions[usize::from(reg.0)]));
        for reg in &step.writes {
            for lane in lanes(exec) {
                let skipped =
                    copied.and_then(|(last, all)| (all[lane] != last).then_some(all[lane]));
                self.lane_versions[usize::from(reg.0)][lane] = skipped.unwrap_or(self.reads.len());
            }
            self.versions[usize::from(reg.0)] = self.reads.len();
            self.loaded.extend(
                (step.inst.opcode.info().load() && step.writes.len() > 1)
                    .then_some(self.reads.len()),
            );
            self.reads.push(0);
        }
    }

    pub fn note_image(&mut self, key: ImageKey, sure: u8, tail: impl Iterator<Item = Reg>) {
        self.image_tails.push((key, sure, tail.map(|reg| self.version(reg)).collect()));
    }

    /// What [`Observer::image_dwords`] seems to be, now that the wave has ended.
    pub fn apparent_image_dwords(&self) -> BTreeMap<ImageKey, u8> {
        let mut all: BTreeMap<_, Vec<u8>> = BTreeMap::new();
        for (key, sure, tail) in &self.image_tails {
            // A zero is often a default that a later write replaces.
            let is_zero = |it| self.origins.get(&it) == Some(&[Some(0); 2]);
            let dwords = sure
                + tail.iter().take_while(|&&it| self.reads(it) == 0 && !is_zero(it)).count() as u8;
            all.entry(*key).or_default().push(dwords);
        }
        // A coordinate may have other uses, and its neighbour may have none.
        all.values_mut().for_each(|it| it.sort_unstable());
        all.into_iter().map(|(key, seen)| (key, seen[seen.len() / 2])).collect()
    }
}
