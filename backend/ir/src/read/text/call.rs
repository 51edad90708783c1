//! Calls.

use super::symbols::Entity;
use super::{Reader, Result, shown};
use crate::read::lower::{call::Site, intrinsic::Lowering, metadata::Metadata, types::Written};
use crate::{Flags, Op, Param, Space, Symbol, SymbolId, Type, Value};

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
            self.arguments(false, false)?;
            return self.lower.call_value(callee, site);
        }
        let name = self.text.name()?;
        if name.starts_with(b"llvm.") {
            return self.call_intrinsic(name, at, site);
        }
        let callee = self.symbol(name, at)?;
        self.arguments(false, false)?;
        match callee {
            SymbolId::Function(function) => self.lower.call_function(function, site),
            SymbolId::Global(_) => {
                Err(self.text.error_at(at, format!("`@{}` is not a function", shown(name))))
            }
        }
    }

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
        self.arguments(false, false)?;
        self.lower.call_assembly(text, constraints, site)
    }

    /// Reads the arguments into the function's state, and steps over the call's attributes.
    fn arguments(&mut self, is_intrinsic: bool, mut needs_word: bool) -> Result<()> {
        self.lower.word.clear();
        self.lower.args.clear();
        self.lower.arg_params.clear();
        self.text.expect(b'(')?;
        self.list(b')', |reader| {
            let at = reader.text.at;
            let mut param = match reader.written_type()? {
                Written::Metadata if std::mem::take(&mut needs_word) => {
                    return reader.item().and_then(|item| reader.note_word(item));
                }
                Written::Metadata if is_intrinsic => return reader.skip_operand(),
                written => Param::new(reader.as_value_type(written, at)?),
            };
            reader.parameter_attributes(&mut param)?;
            let value = reader.operand(param.ty)?;
            reader.lower.args.push(value);
            reader.lower.arg_params.push(param);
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
            return Ok(self.lower.call_nothing(site));
        }
        self.arguments(true, matches!(entity, Some(Entity::Lowered(it)) if it.needs_word()))?;
        let function = match entity {
            Some(Entity::Lowered(lowering)) => {
                return self.lower.lower_intrinsic(
                    lowering,
                    site.result.ty,
                    site.flags & Flags::FAST,
                );
            }
            Some(Entity::Symbol(SymbolId::Function(function))) => Some(function),
            Some(_) => None,
            None => {
                let (name_in_module, line) = (self.linker_name(name, at)?, self.lower.line);
                let symbol = Symbol { name: name_in_module, line, ..Symbol::default() };
                Some(self.declare(name, at, symbol, self.lower.signature(&site))?)
            }
        };
        self.text.placed(at, self.lower.call_intrinsic(function, name, site))
    }
}
