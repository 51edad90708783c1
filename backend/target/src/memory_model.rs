//! What atomic and volatile accesses to global memory need of the caches.

use crate::processor::GENERATIONS;
use crate::{Flags, Opcode, Target};

wavec_codegen_macros::memory_model!();

/// Who must see an access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coherence {
    Workgroup,
    /// A work-group whose waves may be on any compute units.
    SplitWorkgroup,
    Agent,
    System,
    Volatile,
    /// No one soon: the caches need not keep it.
    Nontemporal,
}

#[derive(Debug)]
pub struct CacheRule {
    /// The cache bits of a load.
    pub load: Flags,
    pub store: Flags,
    pub atomic: Flags,
    /// The cache bits of `write_back` and `invalidate`.
    pub maintenance: Flags,
    /// What a release starts with.
    pub write_back: &'static [Opcode],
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
