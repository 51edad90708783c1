//! The table of types. A typed pointer becomes an opaque one, and a named struct its shape.

use super::codes::types as code;
use super::stream::{Block, Operands, Records};
use super::{Reader, Result, entry, fault, malformed};
use crate::read::lower::Lower;
use crate::read::lower::types::{self, Written};
use crate::{Aggregate, Space, Type};

#[derive(Default)]
pub(super) struct Table {
    /// A type that cannot be represented is an error only where it is used.
    types: Vec<Result<Written>>,
    /// For each type, the numbers of its parameters' types, which only a function has.
    parameters: Records<()>,
}

pub(super) fn space(number: u64) -> Result<Space> {
    u8::try_from(number).map(Space).map_err(|_| fault("an address space is a number up to 255"))
}

impl Table {
    pub fn read(&mut self, mut block: Block, lower: &mut Lower) -> Result<()> {
        while let Some(code) = block.next_record()? {
            if !matches!(code, code::COUNT | code::NAME) {
                let ty = self.record(code, Operands(&block.operands), lower);
                let params = block.operands.get(2..).filter(|_| code == code::FUNCTION);
                self.parameters.push((), params.unwrap_or_default());
                self.types.push(ty);
            }
        }
        Ok(())
    }

    fn record(&self, code: u32, mut operands: Operands, lower: &mut Lower) -> Result<Written> {
        let refused = |name| Err(fault(format!("the type `{name}` is not supported")));
        let member = |id| match self.get(id)? {
            Written::Unsized => Ok(None),
            written => written.sized().map(Some),
        };
        Ok(Written::Type(match code {
            code::VOID => Type::VOID,
            code::HALF => Type::F16,
            code::BFLOAT => Type::BF16,
            code::FLOAT => Type::F32,
            code::DOUBLE => Type::F64,
            code::INTEGER => types::integer(operands.next()?)?,
            code::POINTER => Type::pointer(space(operands.next()?)?),
            code::TYPED_POINTER => Type::pointer(space(operands.take::<2>()?[1])?),
            code::VECTOR => {
                let [lanes, element] = operands.take()?;
                if operands.optional() != 0 {
                    return Err(fault("scalable vectors are not supported"));
                }
                types::vector(self.get(element)?.sized()?, types::lanes(lanes)?)?
            }
            code::ARRAY => {
                let [len, element] = operands.take()?;
                let Some(element) = member(element)? else { return Ok(Written::Unsized) };
                lower.intern(Aggregate::Array { element, len })?
            }
            code::STRUCT | code::NAMED_STRUCT => {
                let packed = operands.next()? != 0;
                let fields: Result<Option<_>> = operands.0.iter().map(|&id| member(id)).collect();
                let Some(fields) = fields? else { return Ok(Written::Unsized) };
                lower.intern(Aggregate::Struct { fields, packed })?
            }
            code::FUNCTION => {
                let [variadic, result] = operands.take()?;
                let result = match self.get(result)? {
                    Written::Type(Type::VOID) => Type::VOID,
                    written => lower.value_type(written)?,
                };
                let (fixed, variadic) = (operands.0.len() as u32, variadic != 0);
                return Ok(Written::Function { result, fixed, variadic });
            }
            code::OPAQUE => return Ok(Written::Unsized),
            code::METADATA => return Ok(Written::Metadata),
            code::LABEL => return refused("label"),
            code::X86_FP80 => return refused("x86_fp80"),
            code::FP128 => return refused("fp128"),
            code::TOKEN => return refused("token"),
            code::TARGET => return refused("target"),
            _ => return Err(fault(format!("the type of code {code} is not supported"))),
        }))
    }

    #[inline]
    pub fn get(&self, id: u64) -> Result<Written> {
        entry(&self.types, id, "type")?.clone()
    }

    /// A function type's result, the numbers of its parameters' types, and whether it is variadic.
    pub fn function(&self, id: u64) -> Result<(Type, &[u64], bool)> {
        match (self.get(id)?, self.parameters.get(id as usize)) {
            (Written::Function { result, variadic, .. }, Some(((), params))) => {
                Ok((result, params, variadic))
            }
            _ => Err(malformed("a function has the type of something else")),
        }
    }
}

impl Reader<'_> {
    #[inline]
    pub(super) fn value_type(&self, id: u64) -> Result<Type> {
        self.lower.value_type(self.index.types.get(id)?)
    }

    #[inline]
    pub(super) fn sized_type(&self, id: u64) -> Result<Type> {
        self.index.types.get(id)?.sized()
    }

    /// Void stands for metadata, which only an intrinsic takes.
    #[inline]
    pub(super) fn parameter_type(&self, id: u64, is_intrinsic: bool) -> Result<Type> {
        match self.index.types.get(id)? {
            Written::Metadata if is_intrinsic => Ok(Type::VOID),
            written => self.lower.value_type(written),
        }
    }
}
