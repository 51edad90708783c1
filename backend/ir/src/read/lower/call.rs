//! Calls, whose arguments are already in `args`. One that disagrees with its callee's signature is
//! indirect, as it is in LLVM.

use super::{Lower, Result, fault, shown};
use crate::{Extension, Flags, FunctionId, InlineAssembly, Op, Param, Signature, Space, TargetOp};
use crate::{Type, Value, spelling};

/// What a call says of its callee's signature, but for the parameters.
pub struct Site {
    pub convention: u64,
    pub result: Param,
    /// How many parameters come before `...`, if the callee is variadic.
    pub fixed: Option<usize>,
    pub flags: Flags,
}

impl Lower {
    pub fn call_value(&mut self, callee: Value, site: Site) -> Result<Option<Value>> {
        match self.body[callee].op {
            Op::Function(function) => self.call_function(function, site),
            _ => self.call_pointer(callee, site),
        }
    }

    /// Whatever its keywords say, it is taken to have side effects.
    pub fn call_assembly(
        &mut self,
        text: String,
        constraints: String,
        site: Site,
    ) -> Result<Option<Value>> {
        let assembly = InlineAssembly { text, constraints, signature: self.signature(&site) };
        let op = Op::Target(TargetOp::Assembly(self.module.assemblies.len() as u32));
        self.module.assemblies.push(assembly);
        self.emit_call(op, &Site { flags: Flags::NONE, ..site })
    }

    /// A call of an intrinsic that has no effect, whose arguments need no reading.
    pub fn call_nothing(&mut self, site: Site) -> Option<Value> {
        let ty = site.result.ty;
        (ty != Type::VOID).then(|| self.floating(Op::Undef, ty))
    }

    /// A call of an intrinsic that stays one. `function` is what `name` stands for.
    pub fn call_intrinsic(
        &mut self,
        function: Option<FunctionId>,
        name: &[u8],
        site: Site,
    ) -> Result<Option<Value>> {
        match function {
            Some(function) if self.has_types_of(function, &site) => {
                self.emit_call(Op::Call(function), &site)
            }
            _ => {
                let name = shown(name);
                Err(fault(format!("this call does not match the declaration of `@{name}`")))
            }
        }
    }

    fn has_types_of(&self, function: FunctionId, site: &Site) -> bool {
        let (callee, args) = (&self.module.functions[function].signature, &self.arg_params);
        callee.result.ty == site.result.ty
            && callee.variadic == site.fixed.is_some()
            && callee.params.len() == site.fixed.unwrap_or(args.len())
            && callee.params.len() <= args.len()
            && callee.params.iter().zip(args).all(|(param, arg)| param.ty == arg.ty)
    }

    pub fn call_function(&mut self, function: FunctionId, site: Site) -> Result<Option<Value>> {
        // A call may leave out what its callee states, but what it adds changes how values pass.
        let adds_nothing = |(param, arg): (&Param, &Param)| {
            (!arg.inreg || param.inreg)
                && (arg.byval.is_none() || arg.byval == param.byval)
                && (arg.extension == Extension::None || arg.extension == param.extension)
        };
        let params = &self.module.functions[function].signature.params;
        if self.has_types_of(function, &site)
            && params.iter().zip(&self.arg_params).all(adds_nothing)
        {
            return self.emit_call(Op::Call(function), &site);
        }
        let callee = self.floating(Op::Function(function), Type::pointer(Space::FLAT));
        self.call_pointer(callee, site)
    }

    fn call_pointer(&mut self, callee: Value, site: Site) -> Result<Option<Value>> {
        let signature = self.signature(&site);
        let signatures = &mut self.body.signatures;
        if signatures.last() != Some(&signature) {
            signatures.push(signature);
        }
        let op = Op::CallIndirect(signatures.len() as u32 - 1);
        self.args.insert(0, callee);
        self.emit_call(op, &site)
    }

    pub fn signature(&self, site: &Site) -> Signature {
        let args = self.arg_params.iter();
        Signature {
            convention: spelling::convention::spell(site.convention).unwrap_or_default().into(),
            params: args.take(site.fixed.unwrap_or(usize::MAX)).cloned().collect(),
            result: site.result.clone(),
            variadic: site.fixed.is_some(),
        }
    }

    fn emit_call(&mut self, op: Op, site: &Site) -> Result<Option<Value>> {
        let args = std::mem::take(&mut self.args);
        let call = self.emit(op, site.result.ty, &args, site.flags)?;
        self.args = args;
        Ok((site.result.ty != Type::VOID).then_some(call))
    }
}
