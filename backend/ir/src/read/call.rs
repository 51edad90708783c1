//! Calls. One that disagrees with its callee's signature is indirect, as it is in LLVM.

use super::cursor::shown;
use super::intrinsic::Lowering;
use super::symbols::Entity;
use super::types::Written;
use super::{Reader, Result};
use crate::{Extension, Flags, FunctionId, Op, Param, Signature, Space, Symbol, SymbolId, Type};
use crate::{InlineAssembly, TargetOp, Value, spelling};

/// What a call says of its callee's signature, but for the parameters.
struct Site {
    convention: u64,
    result: Param,
    /// How many parameters come before `...`, if the callee is variadic.
    fixed: Option<usize>,
    flags: Flags,
}

impl<'a> Reader<'a> {
    pub(super) fn call(&mut self, tail: Flags) -> Result<Option<Value>> {
        let flags = self.flags(Op::CallIndirect(0))? | tail;
        let mut site = Site {
            convention: self.convention()?,
            result: Param::new(Type::VOID),
            fixed: None,
            flags,
        };
        self.parameter_attributes(&mut site.result)?;
        let space = self.address_space()?.unwrap_or(Space::FLAT);
        let at = self.text.at;
        let result = match self.written_type()? {
            Written::Function { result, fixed, variadic } => {
                site.fixed = variadic.then_some(fixed as usize);
                Written::Type(result)
            }
            written => written,
        };
        if result != Written::Type(Type::VOID) {
            site.result.ty = self.as_value_type(result, at)?;
        }
        let at = self.text.at;
        if self.text.peek() != b'@' {
            if self.text.word() == b"asm" {
                return self.call_assembly(site);
            }
            let callee = self.operand(Type::pointer(space))?;
            self.arguments(false)?;
            return match self.function.body[callee].op {
                Op::Function(function) => self.call_function(function, site),
                _ => self.call_pointer(callee, site),
            };
        }
        let name = self.text.name()?;
        if name.starts_with(b"llvm.") {
            return self.call_intrinsic(name, at, site);
        }
        let callee = self.symbol(name, at)?;
        self.arguments(false)?;
        match callee {
            SymbolId::Function(function) => self.call_function(function, site),
            SymbolId::Global(_) => {
                Err(self.text.error_at(at, format!("`@{}` is not a function", shown(name))))
            }
        }
    }

    /// Whatever its keywords say, it is taken to have side effects.
    fn call_assembly(&mut self, site: Site) -> Result<Option<Value>> {
        self.text.expect_word(b"asm")?;
        while matches!(
            self.text.word(),
            b"sideeffect" | b"alignstack" | b"inteldialect" | b"unwind"
        ) {
            self.text.take_word();
        }
        let text = self.text.string()?;
        self.text.expect(b',')?;
        let constraints = self.text.string()?;
        self.arguments(false)?;
        let assembly = InlineAssembly { text, constraints, signature: self.signature(&site) };
        let op = Op::Target(TargetOp::Assembly(self.module.assemblies.len() as u32));
        self.module.assemblies.push(assembly);
        self.emit_call(op, &Site { flags: Flags::NONE, ..site })
    }

    /// Reads the arguments into the function's state, and steps over the call's attributes.
    fn arguments(&mut self, is_intrinsic: bool) -> Result<()> {
        self.function.args.clear();
        self.function.arg_params.clear();
        self.text.expect(b'(')?;
        self.list(b')', |reader| {
            let at = reader.text.at;
            let mut param = match reader.written_type()? {
                Written::Metadata if is_intrinsic => return reader.skip_operand(),
                written => Param::new(reader.as_value_type(written, at)?),
            };
            reader.parameter_attributes(&mut param)?;
            let value = reader.operand(param.ty)?;
            reader.function.args.push(value);
            reader.function.arg_params.push(param);
            Ok(())
        })?;
        self.skip_function_attributes()?;
        match self.text.peek() {
            b'[' => Err(self.text.error("operand bundles are not supported")),
            _ => Ok(()),
        }
    }

    fn call_intrinsic(&mut self, name: &'a [u8], at: usize, site: Site) -> Result<Option<Value>> {
        // An intrinsic needs no declaration.
        let mut entity = self.symbols.get(name);
        if entity.is_none()
            && let Some(lowering) = Lowering::of(name)
        {
            entity = Some(Entity::Lowered(lowering));
            self.define_symbol(name, at, Entity::Lowered(lowering))?;
        }
        if let Some(Entity::Lowered(Lowering::Nothing)) = entity {
            self.text.skip_brackets()?;
            self.skip_function_attributes()?;
            if self.text.peek() == b'[' {
                self.text.skip_brackets()?;
            }
            let ty = site.result.ty;
            return Ok((ty != Type::VOID).then(|| self.function.floating(Op::Undef, ty)));
        }
        self.arguments(true)?;
        let function = match entity {
            Some(Entity::Lowered(lowering)) => {
                return self.lower_intrinsic(lowering, site.result.ty, site.flags & Flags::FAST);
            }
            Some(Entity::Symbol(SymbolId::Function(function))) => Some(function),
            Some(_) => None,
            None => {
                let (name_in_module, line) = (self.linker_name(name, at)?, self.function.line);
                let symbol = Symbol { name: name_in_module, line, ..Symbol::default() };
                Some(self.declare(name, at, symbol, self.signature(&site))?)
            }
        };
        match function {
            Some(function) if self.has_types_of(function, &site) => {
                self.emit_call(Op::Call(function), &site)
            }
            _ => {
                let cause =
                    format!("this call does not match the declaration of `@{}`", shown(name));
                Err(self.text.error_at(at, cause))
            }
        }
    }

    fn has_types_of(&self, function: FunctionId, site: &Site) -> bool {
        let (callee, args) =
            (&self.module.functions[function].signature, &self.function.arg_params);
        callee.result.ty == site.result.ty
            && callee.variadic == site.fixed.is_some()
            && callee.params.len() == site.fixed.unwrap_or(args.len())
            && callee.params.len() <= args.len()
            && callee.params.iter().zip(args).all(|(param, arg)| param.ty == arg.ty)
    }

    fn call_function(&mut self, function: FunctionId, site: Site) -> Result<Option<Value>> {
        // A call may leave out what its callee states, but what it adds changes how values pass.
        let adds_nothing = |(param, arg): (&Param, &Param)| {
            (!arg.inreg || param.inreg)
                && (arg.byval.is_none() || arg.byval == param.byval)
                && (arg.extension == Extension::None || arg.extension == param.extension)
        };
        let params = &self.module.functions[function].signature.params;
        if self.has_types_of(function, &site)
            && params.iter().zip(&self.function.arg_params).all(adds_nothing)
        {
            return self.emit_call(Op::Call(function), &site);
        }
        let callee = self.function.floating(Op::Function(function), Type::pointer(Space::FLAT));
        self.call_pointer(callee, site)
    }

    fn call_pointer(&mut self, callee: Value, site: Site) -> Result<Option<Value>> {
        let signature = self.signature(&site);
        let signatures = &mut self.function.body.signatures;
        if signatures.last() != Some(&signature) {
            signatures.push(signature);
        }
        let op = Op::CallIndirect(signatures.len() as u32 - 1);
        self.function.args.insert(0, callee);
        self.emit_call(op, &site)
    }

    fn signature(&self, site: &Site) -> Signature {
        let args = self.function.arg_params.iter();
        Signature {
            convention: spelling::convention::spell(site.convention).unwrap_or_default().into(),
            params: args.take(site.fixed.unwrap_or(usize::MAX)).cloned().collect(),
            result: site.result.clone(),
            variadic: site.fixed.is_some(),
        }
    }

    fn emit_call(&mut self, op: Op, site: &Site) -> Result<Option<Value>> {
        let args = std::mem::take(&mut self.function.args);
        let call = self.emit(op, site.result.ty, &args, site.flags)?;
        self.function.args = args;
        Ok((site.result.ty != Type::VOID).then_some(call))
    }
}
