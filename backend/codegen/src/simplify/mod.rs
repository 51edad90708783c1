//! Clean-ups that keep the meaning of a body and make it cheaper.

mod flow;
mod hoist;
mod speculate;
mod strides;
#[cfg(test)]
mod tests;

pub use flow::{flow, is_dead_end};
pub use hoist::hoist;
pub use strides::share_addresses;
