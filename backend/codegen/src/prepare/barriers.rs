//! Finds the inline assembly that is only there to hide a value from an optimizer: it holds no
//! more than comments, and gives its one operand back. Such a text needs no registers of its own.

use wavec_ir::{InlineAssembly, Module, Op, TargetOp};

fn as_barrier(assembly: &InlineAssembly) -> Option<TargetOp> {
    let in_vgprs = match &*assembly.constraints {
        "=v,0" => true,
        "=s,0" => false,
        _ => return None,
    };
    let (params, ty) = (&assembly.signature.params, assembly.signature.result.ty);
    let is_blank = |line: &str| line.split(';').next().is_some_and(|code| code.trim().is_empty());
    let is_identity = matches!(&params[..], [only] if only.ty == ty) && ty.element_bits() > 1;
    (is_identity && assembly.text.lines().all(is_blank)).then_some(TargetOp::Opaque { in_vgprs })
}

pub fn recognize(module: &mut Module) {
    let barriers: Vec<_> = module.assemblies.iter().map(as_barrier).collect();
    if barriers.iter().all(Option::is_none) {
        return;
    }
    for body in module.functions.iter_mut().filter_map(|function| function.body.as_mut()) {
        for inst in body.values.iter_mut() {
            if let Op::Target(op) = &mut inst.op
                && let TargetOp::Assembly(index) = *op
            {
                *op = barriers[index as usize].unwrap_or(*op);
            }
        }
    }
}
