//! Tidies selected code.

mod dead;

use crate::context::Context;
use crate::mir::Function;

pub fn run(function: &mut Function, _cx: &Context) {
    dead::remove(function);
}
