//! Rewrites a body in terms of the types and operations that the processor has.
//!
//! [`blocks::run`] first makes the expansions that add blocks. [`run`] then rebuilds the body as
//! *Legal IR*, in one walk with three layers:
//!
//! - `split` takes aggregates, vectors and odd integers apart into register-sized parts;
//! - `expand` turns the scalar operations that have no instruction into ones that do;
//! - `builder` folds what the other two emit, by constants, known bits and value numbering.
//!
//! Last, [`memory::merge`] joins neighbouring accesses. [`check`] is the definition of Legal IR.

pub mod blocks;
mod builder;
mod check;
mod demand;
mod expand;
pub mod memory;
mod split;
#[cfg(test)]
mod tests;

pub use check::check;
pub use split::has_effect;

use crate::context::Context;
use crate::edit::remove_dead;
use crate::simplify;
use wavec_ir::{Body, Error};

/// The Legal IR of a body that is bound to its plan and has been through [`blocks::run`].
pub fn run(body: &Body, cx: &Context) -> Result<Body, Error> {
    let split::Split { mut body, flow_changed } = split::split(body, cx)?;
    remove_dead(&mut body);
    if flow_changed {
        simplify::flow(&mut body);
        remove_dead(&mut body);
    }
    Ok(body)
}
