//! Calls.

use super::codes::{self, constant};
use super::stream::Operands;
use super::symbols::Entity;
use super::{Reader, Result, fault, shown, string};
use crate::read::lower::{call::Site, intrinsic::Lowering, metadata::Metadata};
use crate::{Flags, Op, Param, SymbolId, Type, Value};

/// Bits around a call's convention.
const TAIL: u64 = 1;
const MUST_TAIL: u64 = 1 << 14;
const HAS_FLAGS: u64 = 1 << 17;
const CONVENTION_MASK: u64 = 0x3ff;

impl Reader<'_> {
    pub(super) fn call(&mut self, operands: &mut Operands) -> Result<Option<Value>> {
        let [attributes, markers] = operands.take()?;
        let fast_math = if markers & HAS_FLAGS != 0 { operands.next()? } else { 0 };
        let tail = match markers {
            _ if markers & MUST_TAIL != 0 => Flags::MUST_TAIL,
            _ if markers & TAIL != 0 => Flags::TAIL,
            _ => Flags::NONE,
        };
        let convention = markers >> 1 & CONVENTION_MASK;
        codes::convention(convention)?;
        let (result, params, variadic) = self.index.types.function(operands.next()?)?;
        let mut site = Site {
            convention,
            result: Param::new(result),
            fixed: variadic.then_some(params.len()),
            flags: codes::flags(Op::CallIndirect(0), fast_math) | tail,
        };
        let has_bundles = std::mem::take(&mut self.function.has_bundles);
        let callee = self.operand(operands)?;
        let is_symbol = (callee.number as usize) < self.index.symbols.len();
        let entity = is_symbol.then(|| self.entity(callee.number)).transpose()?;
        if let Some(Entity::Lowered(Lowering::Nothing)) = entity {
            return Ok(self.lower.call_nothing(site));
        }
        if has_bundles {
            return Err(fault("operand bundles are not supported"));
        }
        let name = if is_symbol { self.name(callee.number) } else { b"" };
        let is_intrinsic = name.starts_with(b"llvm.");
        let assembly = self.assembly(callee.number)?;
        let pointer = (!is_symbol && assembly.is_none()).then(|| self.value(callee)).transpose()?;
        let metadata = self.arguments(operands, params, variadic, is_intrinsic)?;
        self.lower.word.clear();
        if let (Some(Entity::Lowered(lowering)), Some(node)) = (entity, metadata)
            && lowering.needs_word()
        {
            self.item(node as usize).and_then(|item| self.note_word(item))?;
        }
        self.argument_attributes(attributes, &mut site)?;
        match (entity, pointer, assembly) {
            (Some(Entity::Lowered(lowering)), ..) => {
                self.lower.lower_intrinsic(lowering, result, site.flags & Flags::FAST)
            }
            (Some(Entity::Symbol(SymbolId::Function(function))), ..) => match is_intrinsic {
                true => self.lower.call_intrinsic(Some(function), name, site),
                false => self.lower.call_function(function, site),
            },
            (_, Some(pointer), _) => self.lower.call_value(pointer, site),
            (.., Some([text, constraints])) => self.lower.call_assembly(text, constraints, site),
            _ => Err(fault(format!("`@{}` is not a function", shown(name)))),
        }
    }

    /// The text and constraints of a callee that is inline assembly.
    fn assembly(&mut self, number: u32) -> Result<Option<[String; 2]>> {
        let (mut operands, skipped) = match self.constant_record(number.into()) {
            Some(((constant::ASSEMBLY, _), operands)) => (Operands(operands), 2),
            Some(((constant::UNTYPED_ASSEMBLY, _), operands)) => (Operands(operands), 1),
            _ => return Ok(None),
        };
        // Its type and keywords.
        operands.slice(skipped)?;
        let mut counted = || operands.next().and_then(|len| string(operands.slice(len)?));
        let (text, constraints) = (counted()?, counted()?);
        self.spend::<u8>(text.len() + constraints.len())?;
        Ok(Some([text, constraints]))
    }

    /// Metadata leaves no value, but a void parameter, so that attributes find their places.
    /// Gives the first such node.
    fn arguments(
        &mut self,
        operands: &mut Operands,
        params: &[u64],
        variadic: bool,
        is_intrinsic: bool,
    ) -> Result<Option<u32>> {
        self.lower.args.clear();
        self.lower.arg_params.clear();
        let (mut params, mut metadata) = (params.iter(), None);
        loop {
            let operand = match params.next() {
                Some(&ty) => {
                    self.relative(operands.next()?, self.parameter_type(ty, is_intrinsic)?)
                }
                None if variadic && !operands.is_empty() => self.operand(operands)?,
                None => return Ok(metadata),
            };
            if operand.ty == Type::VOID {
                metadata.get_or_insert(operand.number);
            } else {
                let value = self.value(operand)?;
                self.lower.args.push(value);
            }
            self.lower.arg_params.push(Param::new(operand.ty));
        }
    }

    fn argument_attributes(&mut self, list: u64, site: &mut Site) -> Result<()> {
        let mut params = std::mem::take(&mut self.lower.arg_params);
        self.parameter_attributes(list, &mut site.result, &mut params)?;
        params.retain(|param| param.ty != Type::VOID);
        self.lower.arg_params = params;
        Ok(())
    }
}
