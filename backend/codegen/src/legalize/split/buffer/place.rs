//! The arguments that say where a buffer access goes, and how it is cached.

use super::names::{Action, BufferIntrinsic, Data, Family};
use crate::legalize::builder::Sign;
use crate::legalize::split::{Result, Splitter};
use wavec_ir::{BufferAccess, Kind, Type, Value};
use wavec_target::Flags;

/// The operands that every piece of an access shares.
pub struct Place {
    pub access: BufferAccess,
    pub descriptor: Value,
    pub index: Value,
    pub offset: Value,
    pub scalar_offset: Value,
}

/// What follows the descriptor and the index, however the family spells it.
struct Arguments {
    offset: Value,
    scalar_offset: Option<Value>,
    /// Added to the offset.
    immediate: u64,
    format: u64,
    policy: u64,
}

impl Splitter<'_> {
    /// Reads the descriptor of the call `value` and `args`, which follow it.
    pub(super) fn buffer_place(
        &mut self,
        value: Value,
        intrinsic: BufferIntrinsic,
        descriptor: Value,
        args: &[Value],
    ) -> Result<Place> {
        let (old, target) = (self.old, self.cx.target);
        let is_number = |&arg: &Value| matches!(old[arg].ty, Type::I32 | Type::I1);
        if old[descriptor].ty.bits() != 128 || !args.iter().all(is_number) {
            return Err(self.unsupported(value));
        }
        let (index, args) = match (intrinsic.family, args) {
            (Family::Struct | Family::Retired, [index, rest @ ..]) => (Some(*index), rest),
            _ => (None, args),
        };
        let Arguments { offset, scalar_offset, immediate, format, policy } =
            self.buffer_arguments(value, intrinsic, args)?;
        let largest = target.largest_format_code();
        if format > largest.into() {
            let name = target.name();
            return Err(self.error(format!(
                "the format {format} is out of range: a typed access on {name} holds 0 to {largest}"
            )));
        }
        let is_counted =
            |index| intrinsic.family == Family::Struct || old.as_constant(index) != Some(0);
        let access = BufferAccess {
            opcode: 0,
            indexed: index.is_some_and(is_counted),
            cache: policy as u8,
            volatile: target.cache_policy().is_volatile(policy),
            is_constant: intrinsic.family == Family::Scalar
                && !target.cache_policy().is_volatile(policy),
            format: format as u8,
        };
        let zero = self.builder.int(0);
        let [index, offset, scalar_offset] = [index, Some(offset), scalar_offset]
            .map(|arg| arg.map_or(zero, |arg| self.as_i32(arg, Sign::Unsigned)));
        let dwords = self.dwords(descriptor);
        let descriptor = self.builder.descriptor(&dwords);
        let offset = self.builder.add(offset, immediate);
        Ok(Place { access, descriptor, index, offset, scalar_offset })
    }

    fn buffer_arguments(
        &self,
        value: Value,
        BufferIntrinsic { family, action }: BufferIntrinsic,
        args: &[Value],
    ) -> Result<Arguments> {
        let target = self.cx.target;
        let constant = |arg| self.buffer_constant(arg);
        let asking = |flag, arg| {
            Ok(u64::from(target.cache_policy().asking_for(flag)) * (constant(arg)? & 1))
        };
        let cache_bits =
            |glc, slc| -> Result<u64> { Ok(asking(Flags::GLC, glc)? | asking(Flags::SLC, slc)?) };
        let typed = matches!(action, Action::Load(Data::Typed) | Action::Store(Data::Typed));
        let Some((&offset, args)) = args.split_first() else { return Err(self.unsupported(value)) };
        let (scalar_offset, immediate, format, policy) = match (family, typed, args) {
            (Family::Scalar, _, &[policy]) => (None, 0, 0, constant(policy)?),
            (Family::Retired, false, []) => (None, 0, 0, 0),
            (Family::Retired, false, &[slc]) => (None, 0, 0, asking(Flags::SLC, slc)?),
            (Family::Retired, false, &[glc, slc]) => (None, 0, 0, cache_bits(glc, slc)?),
            (Family::Retired, true, &[scalar, immediate, data, number, glc, slc]) => {
                let (data, number) = (constant(data)?, constant(number)?);
                let format =
                    target.split_format_code(data as u32, number as u32).ok_or_else(|| {
                        let name = target.name();
                        self.error(format!(
                            "{name} has no data format {data} with number format {number}"
                        ))
                    })?;
                (Some(scalar), constant(immediate)?, format.into(), cache_bits(glc, slc)?)
            }
            (Family::Raw | Family::Struct, false, &[scalar, policy]) => {
                (Some(scalar), 0, 0, constant(policy)?)
            }
            (Family::Raw | Family::Struct, true, &[scalar, format, policy]) => {
                (Some(scalar), 0, constant(format)?, constant(policy)?)
            }
            _ => return Err(self.unsupported(value)),
        };
        Ok(Arguments { offset, scalar_offset, immediate, format, policy })
    }

    pub(in crate::legalize::split) fn buffer_constant(&self, arg: Value) -> Result<u64> {
        let cause =
            "a buffer access's size, immediate offset, format and cache policy must be constants";
        self.old.as_constant(arg).ok_or_else(|| self.error(cause))
    }

    /// `llvm.amdgcn.make.buffer.rsrc`: a 48-bit base, 16 bits of stride, a size and a dword of flags.
    pub(in crate::legalize::split) fn make_descriptor(&mut self, value: Value) -> Result {
        let args = self.old.args(value);
        let result = self.old[value].ty;
        if self.old[args[0]].ty.bits() != 64
            || result.kind() != Kind::Pointer
            || result.element_bits() < 128
            || result.is_vector()
        {
            return Err(self.unsupported(value));
        }
        let base = self.dwords(args[0]);
        let [stride, size, flags] = [1, 2, 3].map(|index| self.as_i32(args[index], Sign::Unsigned));
        let (high, stride) = (self.builder.low_bits(base[1], 16), self.builder.shl(stride, 16));
        let high = self.builder.or(high, stride);
        self.define_at_start(value, &[base[0], high, size, flags])
    }
}
