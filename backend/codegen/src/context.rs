//! What every pass over one function may know beside the function itself.

use crate::abi::assembly::Operands;
use crate::abi::{Plan, Plans};
use wavec_ir::{Error, FunctionId, Module, Op};
use wavec_target::Target;

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub target: Target,
    /// The module, with its functions' bodies taken out.
    pub module: &'a Module,
    pub function: FunctionId,
    pub plan: &'a Plan,
    pub plans: &'a Plans,
    pub optimize: bool,
}

impl<'a> Context<'a> {
    /// The context of a function that the module defines.
    pub fn new(module: &'a Module, plans: &'a Plans, function: FunctionId, optimize: bool) -> Self {
        let (target, plan) = (plans.abi.target, &plans[function]);
        Self { target, module, function, plan, plans, optimize }
    }

    /// The plan of what a call, direct or indirect, enters.
    pub fn callee(&self, call: Op) -> &'a Plan {
        match call {
            Op::Call(function) => &self.plans[function],
            Op::CallIndirect(signature) => &self.plan.indirect_callees[signature as usize],
            _ => unreachable!("only a call has a callee"),
        }
    }

    /// The line of the function's definition.
    pub fn line(&self) -> u32 {
        self.module.functions[self.function].symbol.line
    }

    /// Where the operands go of the inline assembly `index`, which stands on `line`.
    pub fn assembly_operands(
        &self,
        index: u32,
        differs_by_lane: &[usize],
        line: u32,
    ) -> Result<Operands, Error> {
        let assembly = &self.module.assemblies[index as usize];
        Operands::place(assembly, differs_by_lane, &self.module.types, self.plan, &self.target)
            .map_err(|cause| Error::at(line, format!("inline assembly: {cause}")))
    }
}
