//! Calls of functions, intrinsics and inline assembly.

use super::{Axis, Builder, Function, Module, Result, Type, Value, fault};
use wavec_ir::lower::call::Site;
use wavec_ir::lower::intrinsic::Lowering;
use wavec_ir::{self as ir, Flags, Op, Param, SymbolId};

impl Builder<'_> {
    /// Calls a function, and gives its result if it has one.
    #[track_caller]
    pub fn call(&mut self, callee: Function, arguments: &[Value]) -> Option<Value> {
        let mut has_result = true;
        let value = self.append(|module, state| {
            let ty = module.function_mut(callee)?.signature.result.ty;
            has_result = ty != ir::Type::VOID;
            let arguments = state.values(arguments)?;
            module.lower.emit(Op::Call(callee.id), ty, &arguments, Flags::NONE).map(Some)
        });
        has_result.then_some(value)
    }

    /// Calls an intrinsic by its full name, such as `llvm.exp2.f32` or
    /// `llvm.amdgcn.mfma.f32.16x16x16f16`. It gives a value if `result` is a type.
    #[track_caller]
    pub fn intrinsic(
        &mut self,
        name: &str,
        result: Option<Type>,
        arguments: &[Value],
    ) -> Option<Value> {
        self.call_with(result, arguments, |module, site| match Lowering::of(name.as_bytes()) {
            Some(Lowering::Nothing) => Ok(module.lower.call_nothing(site)),
            Some(lowering) => module.lower.lower_intrinsic(lowering, site.result.ty, site.flags),
            None if name.starts_with("llvm.") => {
                let function = match module.names.get(name) {
                    Some(&SymbolId::Function(function)) => function,
                    _ => module.add_function(name, module.lower.signature(&site))?,
                };
                module.lower.call_intrinsic(Some(function), name.as_bytes(), site)
            }
            None => Err(fault("an intrinsic's name starts with `llvm.`")),
        })
    }

    /// Inline assembly, with LLVM's operands and constraints. It gives a value if `result` is a type.
    #[track_caller]
    pub fn assembly(
        &mut self,
        text: &str,
        constraints: &str,
        result: Option<Type>,
        arguments: &[Value],
    ) -> Option<Value> {
        self.call_with(result, arguments, |module, site| {
            module.lower.call_assembly(text.into(), constraints.into(), site)
        })
    }

    /// The work-item's number within its work-group, as an `I32`.
    #[track_caller]
    pub fn workitem_id(&mut self, axis: Axis) -> Value {
        self.id("workitem", axis)
    }

    /// The work-group's number within the grid, as an `I32`.
    #[track_caller]
    pub fn workgroup_id(&mut self, axis: Axis) -> Value {
        self.id("workgroup", axis)
    }

    #[track_caller]
    fn id(&mut self, of: &str, axis: Axis) -> Value {
        let name = format!("llvm.amdgcn.{of}.id.{}", axis.lower());
        self.intrinsic(&name, Some(Type::I32), &[]).expect("a result was asked for")
    }

    #[track_caller]
    fn call_with(
        &mut self,
        result: Option<Type>,
        arguments: &[Value],
        call: impl FnOnce(&mut Module, Site) -> Result<Option<ir::Value>>,
    ) -> Option<Value> {
        let value = self.append(|module, state| {
            let lower = &mut module.lower;
            lower.args = state.values(arguments)?;
            lower.arg_params = lower.args.iter().map(|&it| Param::new(lower.body[it].ty)).collect();
            let result = Param::new(Type::lower_result(result)?);
            let is_float = matches!(result.ty.kind(), ir::Kind::Float | ir::Kind::BFloat);
            let flags = if is_float { state.float_flags } else { Flags::NONE };
            call(module, Site { convention: 0, result, fixed: None, flags })
        });
        result.map(|_| value)
    }
}
