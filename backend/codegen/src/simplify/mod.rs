//! Clean-ups that keep the meaning of a body and make it cheaper.

mod flow;
mod hoist;
mod speculate;
#[cfg(test)]
mod tests;

pub use flow::{flow, is_dead_end};
pub use hoist::hoist;
