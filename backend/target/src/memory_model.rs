//! What atomic and volatile accesses to global memory need of the caches.

use crate::processor::GENERATIONS;
use crate::{Flags, Opcode, Target};

wavec_codegen_macros::memory_model!();

/// Who must see an access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coherence {
    Workgroup,
    Agent,
    System,
    Volatile,
}

#[derive(Debug)]
pub struct CacheRule {
    /// The cache bits of a load.
    pub load: &'static [Flags],
    pub store: &'static [Flags],
    /// Whether vector accesses must have finished to count as ordered.
    pub waits: bool,
    /// What follows an acquire.
    pub invalidate: &'static [Opcode],
}

impl Target {
    pub fn cache_rule(&self, coherence: Coherence) -> &'static CacheRule {
        &RULES[coherence as usize][self.generation()]
    }
}
