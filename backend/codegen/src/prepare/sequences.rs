//! Turns the calls of intrinsics that the description spells out into inline assembly.

use wavec_ir::{Error, FunctionId, InlineAssembly, Module, Op, TargetOp};
use wavec_target::{Sequence, Target};

pub fn expand(module: &mut Module, target: &Target) -> Result<(), Error> {
    let mut expanded: Vec<(FunctionId, u32)> = Vec::new();
    for (id, function) in module.functions.ids().zip(module.functions.iter()) {
        let name = &function.symbol.name;
        let Some(Sequence { ty, constraints, text }) = target.sequence(name) else { continue };
        if function.signature.type_name(&module.types) != ty {
            let cause = format!("the intrinsic `{name}` must have the type `{ty}`");
            return Err(Error::at(function.symbol.line, cause));
        }
        expanded.push((id, module.assemblies.len() as u32));
        let (constraints, signature) = (constraints.into(), function.signature.clone());
        module.assemblies.push(InlineAssembly { text, constraints, signature });
    }
    for (callee, assembly) in expanded {
        let bodies = module.functions.iter_mut().filter_map(|function| function.body.as_mut());
        let insts = bodies.flat_map(|body| body.values.iter_mut());
        for inst in insts.filter(|inst| inst.op == Op::Call(callee)) {
            inst.op = Op::Target(TargetOp::Assembly(assembly));
        }
    }
    Ok(())
}
