//! Removes the intrinsics that only advise an optimizer, so that they hold no value alive and make
//! no variable's address escape.

use wavec_ir::{FunctionId, IdMap, Module, Op, Type};

const PREFIXES: [&str; 7] = [
    "lifetime.",
    "assume",
    "experimental.noalias.scope.decl",
    "dbg.",
    "donothing",
    "sideeffect",
    "var.annotation",
];

pub fn remove(module: &mut Module) {
    let is_hint = |name: &str| {
        name.strip_prefix("llvm.").is_some_and(|rest| PREFIXES.iter().any(|&p| rest.starts_with(p)))
    };
    let hints: IdMap<FunctionId, bool> =
        module.functions.iter().map(|function| is_hint(&function.symbol.name)).collect();
    if !hints.contains(&true) {
        return;
    }
    for body in module.functions.iter_mut().filter_map(|function| function.body.as_mut()) {
        for block in body.blocks.iter_mut() {
            block.insts.retain(|&value| {
                let inst = &body.values[value];
                !matches!(inst.op, Op::Call(callee) if hints[callee] && inst.ty == Type::VOID)
            });
        }
    }
}
