//! Clean-ups that keep the meaning of a body and make it cheaper.

mod addresses;
mod flow;
mod fold;
mod hoist;
pub mod loops;
#[cfg(test)]
mod programs;
mod ranges;
mod speculate;
#[cfg(test)]
mod tests;

pub use flow::{flow, is_dead_end};
pub use fold::fold;
pub use hoist::hoist;

use crate::context::Context;
use wavec_ir::Body;

/// The clean-ups that gain from a plan, which bounds the work-item ids and says what is uniform.
pub fn with_plan(body: &mut Body, cx: &Context) {
    let nest = loops::Nest::new(body);
    let ranges = ranges::narrow(body, &nest, |index| cx.plan.known_width(index));
    addresses::run(body, &nest, &ranges, &cx.target, &cx.plan.entry);
}
