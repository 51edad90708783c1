//! Turns allocated machine IR into bytes.
//!
//! The blocks become one flat [`stream`] of real instructions, and each later step inserts into it.
//! Their order matters: pairing must not cross a wait, hazards count waits and pairs, and a hint or
//! an island only ever adds distance. A jump over islands is a new branch, which brings its own wait.

mod address_lists;
mod branches;
mod code;
mod dual;
mod encode;
mod expand;
mod export_priority;
mod flow;
mod hazards;
mod hints;
mod inline;
mod parameters;
mod preload;
mod range;
mod read_pairs;
mod scales;
mod shrink;
mod stream;
#[cfg(test)]
mod tests;
mod waits;

pub use code::{Code, Relocation, RelocationKind, Usage};

pub use encode::Listing;

use crate::context::Context;
use crate::emit::print_symbol;
use crate::mir::Function;
use stream::Stream;
use wavec_ir::Error;
use wavec_target::abi::Input;
use wavec_target::{Feature, Target};

#[derive(Clone, Copy)]
struct Traits {
    is_entry: bool,
    /// Whether it is a stage of the graphics pipeline.
    may_export: bool,
    optimize: bool,
}

/// `function` has only physical operands and no [`crate::mir::Op::Copy`], and its frame is set up.
pub fn run(
    function: &Function,
    context: &Context,
    listing: Option<Listing>,
) -> Result<Code, Error> {
    let target = &context.target;
    let (is_entry, may_export) =
        (context.plan.is_entry, context.plan.role.max_workgroup_size.is_none());
    let traits = Traits { is_entry, may_export, optimize: context.optimize };
    let (mut code, stream) = assemble(function, target, traits)?;
    if !context.module.locations.is_empty() {
        code.locations = encode::locations(&stream, target, &context.module.locations);
    }
    if let Some(kind) = listing {
        let name =
            |symbol, text: &mut String| print_symbol(&context.module.symbol(symbol).name, text);
        code.listing = encode::listing(&stream, &code, kind, target, context.function, name);
    }
    if let Some(kernel) = context.plan.kernel.as_ref().filter(|it| it.preloaded.count > 0) {
        let pointer = context.plan.provided.iter().find(|it| it.input == Input::KernargSegmentPtr);
        pointer
            .and_then(|it| preload::prepend(&mut code, it.place.reg, kernel.preloaded, target))
            .ok_or_else(|| {
                Error::at(function.line, "the description cannot preload its arguments")
            })?;
    }
    Ok(code)
}

fn assemble(
    function: &Function,
    target: &Target,
    Traits { is_entry, may_export, optimize }: Traits,
) -> Result<(Code, Stream), Error> {
    let fault = |cause: String| Error::at(function.line, cause);
    let mut code = Code::default();
    let mut stream = expand::run(function, &branches::lay_out(function), target, &mut code)?;
    waits::run(&mut stream, target, is_entry);
    if optimize && target.has(Feature::DualIssue) && target.wave_size() == 32 {
        dual::run(&mut stream, target);
    }
    if let Some(inst) = hazards::unresolvable(&stream, target) {
        let name = target.mnemonic(inst.opcode);
        return Err(fault(format!(
            "on {}, the result of `{name}` may not overlap a source; in inline assembly, mark it `=&v`",
            target.name()
        )));
    }
    parameters::run(&mut stream, target);
    hazards::run(&mut stream, target, is_entry);
    read_pairs::run(&mut stream, target, is_entry);
    if target.has(Feature::ExportPriorityBug) {
        export_priority::run(&mut stream, target, is_entry && may_export);
    }
    if optimize {
        hints::run(&mut stream, target);
    }
    if target.supports(wavec_target::Opcode::v_mfma_ld_scale_b32) {
        scales::run(&mut stream);
    }
    if is_entry {
        expand::run_off_end(&mut stream);
    }
    let offsets = range::run(&mut stream, target)
        .ok_or_else(|| fault("the function has too many long branches".into()))?;
    encode::bytes(&stream, &offsets, target, &mut code).map_err(|inst| {
        match target.supports(inst.opcode) {
            true => fault(format!("internal error: {inst:?} has no encoding on {}", target.name())),
            false => crate::mir::lacks(target, inst.opcode, function.line),
        }
    })?;
    Ok((code, stream))
}
