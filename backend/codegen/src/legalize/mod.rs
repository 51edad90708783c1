//! Rewrites a body in terms of the types and operations that the processor has.

pub mod blocks;
pub mod memory;
