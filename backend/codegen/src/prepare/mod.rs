//! The passes that see the whole module, before any function is compiled.
//!
//! Calls are inlined and unused definitions dropped first, so that the passes over each body see
//! through them, and LDS is laid out only for what is left.

mod allocas;
mod barriers;
mod hints;
mod inline;
mod invariant;
mod lds;
mod references;
mod sequences;
mod spaces;
#[cfg(test)]
mod tests;

use crate::{legalize, simplify};
use allocas::Indexing;
use references::References;
use wavec_ir::{Body, Error, Function, FunctionId, Global, GlobalId, IdMap, Module, Op};
use wavec_target::abi::{Abi, Role, RoleKind};

/// What the later stages need to know of the module beside its rewritten bodies.
#[derive(Debug)]
pub struct Prepared {
    /// The static LDS of each kernel, which is where its dynamic LDS starts; 0 for other functions.
    pub lds_bytes: IdMap<FunctionId, u32>,
    /// The variables in LDS that stay symbols, for the loader to place.
    pub loader_lds: Vec<GlobalId>,
}

/// Unused local functions lose their bodies, and unused local variables their initializers.
/// Without `optimize`, only what compiles the module at all is done.
pub fn run(module: &mut Module, abi: &Abi, optimize: bool) -> Result<Prepared, Error> {
    refuse_wide_variables(module)?;
    hints::remove(module);
    barriers::recognize(module);
    sequences::expand(module, &abi.target)?;
    let mut references = References::new(module);
    references.drop_unused(module);
    let inlined = inline::run(module, &references, optimize);
    if inlined {
        references = References::new(module);
        references.drop_unused(module);
    }
    let mut effects = None;
    for id in module.functions.ids() {
        let Some(mut body) = module.functions[id].body.take() else { continue };
        let function = &module.functions[id];
        if optimize {
            clean_up(&mut body, function, module, inlined);
        }
        // Which inputs a pixel shader has depends on which arguments are really used.
        if optimize && role_of(function) == Some(RoleKind::Shader) {
            let effects: &IdMap<FunctionId, bool> = effects.get_or_insert_with(|| {
                module.functions.iter().map(|it| legalize::has_effect(it, &abi.target)).collect()
            });
            crate::edit::remove_dead_given(&mut body, |op| match op {
                Op::Call(callee) => effects[callee],
                _ => op.has_side_effect(),
            });
        }
        spaces::guard_wide_atomics(&mut body);
        if optimize && is_kernel(function) {
            invariant::mark_loads(&mut body, function, module);
        }
        module.functions[id].body = Some(body);
    }
    lds::lay_out(module, &references, abi)
}

/// A pointer into a buffer has a descriptor, which no symbol can give.
fn refuse_wide_variables(module: &Module) -> Result<(), Error> {
    match module.globals.iter().find(|global| global.space.pointer_bits() > u64::BITS) {
        Some(Global { symbol, .. }) => Err(Error::at(
            symbol.line,
            format!("`@{}` is in an address space that cannot hold a variable", symbol.name),
        )),
        None => Ok(()),
    }
}

/// What an optimizer would have done. Each step that finds nothing to do spares those after it.
fn clean_up(body: &mut Body, function: &Function, module: &Module, inlined: bool) {
    simplify::flow(body);
    if inlined {
        settle(body);
    }
    spaces::infer(body, function);
    // A pointer that was kept in a promoted variable may show its space only now.
    if allocas::promote(body, &module.types, Indexing::Constant) {
        spaces::infer(body, function);
        settle(body);
    }
    simplify::loops::run(body, module);
    if allocas::promote(body, &module.types, Indexing::Any) {
        spaces::infer(body, function);
    }
}

/// Folds constants and the branches on them, which may leave phis of constants in their turn.
fn settle(body: &mut Body) {
    const MAX_ROUNDS: usize = 4;
    for _ in 0..MAX_ROUNDS {
        let decided = simplify::fold(body);
        simplify::flow(body);
        if !decided {
            break;
        }
    }
}

fn role_of(function: &Function) -> Option<RoleKind> {
    Role::named(&function.signature.convention).map(|role| role.kind)
}

fn is_kernel(function: &Function) -> bool {
    role_of(function) == Some(RoleKind::Kernel)
}

/// Whether the hardware starts the function, so that nothing calls it.
fn is_entry(function: &Function) -> bool {
    role_of(function) != Some(RoleKind::Callable)
}
