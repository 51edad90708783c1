//! Tidies selected code.

mod dead;
mod lds_limit;
mod m0;
mod strict;

use crate::context::Context;
use crate::mir::Function;
use wavec_ir::Error;
use wavec_target::Feature;

pub fn run(function: &mut Function, cx: &Context) -> Result<(), Error> {
    dead::remove(function);
    if cx.target.has(Feature::LdsNeedsM0) {
        lds_limit::lift(function);
    }
    m0::drop_repeats(function);
    strict::assign(function, cx)
}
