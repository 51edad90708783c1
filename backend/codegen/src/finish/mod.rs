//! Turns allocated machine IR into bytes.
//!
//! The blocks become one flat [`stream`] of real instructions, and each later step inserts into it.
//! Their order matters: pairing must not cross a wait, hazards count waits and pairs, and a hint or
//! an island only ever adds distance. A jump over islands is a new branch, which brings its own wait.

mod branches;
mod code;
mod dual;
mod encode;
mod expand;
mod flow;
mod hazards;
mod hints;
mod range;
mod shrink;
mod stream;
#[cfg(test)]
mod tests;
mod waits;

pub use code::{Code, Relocation, RelocationKind, Usage};

use crate::context::Context;
use crate::emit::print_symbol;
use crate::mir::Function;
use stream::Stream;
use wavec_ir::Error;
use wavec_target::{Feature, Target};

/// `function` has only physical operands and no [`crate::mir::Op::Copy`], and its frame is set up.
pub fn run(function: &Function, context: &Context, listing: bool) -> Result<Code, Error> {
    let target = &context.target;
    let (mut code, stream) = assemble(function, target, context.plan.is_entry, context.optimize)?;
    if listing {
        let name =
            |symbol, text: &mut String| print_symbol(&context.module.symbol(symbol).name, text);
        code.listing = encode::listing(&stream, &code.relocations, target, context.function, name);
    }
    Ok(code)
}

fn assemble(
    function: &Function,
    target: &Target,
    is_entry: bool,
    optimize: bool,
) -> Result<(Code, Stream), Error> {
    let fault = |cause: String| Error::at(function.line, cause);
    let mut code = Code::default();
    let mut stream = expand::run(function, &branches::lay_out(function), target, &mut code)?;
    waits::run(&mut stream, target, is_entry);
    if optimize && target.has(Feature::DualIssue) && target.wave_size() == 32 {
        dual::run(&mut stream, target);
    }
    hazards::run(&mut stream, target, is_entry).map_err(|opcode| {
        fault(format!("internal error: {opcode:?} has a hazard that no wait resolves"))
    })?;
    if optimize {
        hints::run(&mut stream, target);
    }
    if is_entry {
        expand::run_off_end(&mut stream);
    }
    let offsets = range::run(&mut stream, target)
        .ok_or_else(|| fault("the function has too many long branches".into()))?;
    encode::bytes(&stream, &offsets, target, &mut code).map_err(|inst| {
        fault(format!("internal error: {inst:?} has no encoding on {}", target.name()))
    })?;
    Ok((code, stream))
}
