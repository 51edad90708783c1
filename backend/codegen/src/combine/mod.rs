//! Tidies selected code.

mod dead;
mod lds_limit;

use crate::context::Context;
use crate::mir::Function;
use wavec_target::Feature;

pub fn run(function: &mut Function, cx: &Context) {
    dead::remove(function);
    if cx.target.has(Feature::LdsNeedsM0) {
        lds_limit::lift(function);
    }
}
