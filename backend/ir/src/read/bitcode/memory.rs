//! The instructions that address, allocate, access and order memory.

use super::body::Operand;
use super::stream::Operands;
use super::symbols::alignment;
use super::{Reader, Result, codes, entry, fault, malformed, types};
use crate::read::lower::{address::Address, memory::scoped};
use crate::{Access, Flags, Op, Ordering, Space, Type, Value};

/// Bits among those that hold the two parts of an `alloca`'s alignment.
const INALLOCA: u64 = 1 << 5;
const SWIFT_ERROR: u64 = 1 << 7;

impl Reader<'_> {
    pub(super) fn address(&mut self, operands: &mut Operands) -> Result<Value> {
        let [flags, stride] = operands.take()?;
        let (flags, stride) = (codes::flags(Op::PtrAdd, flags), self.sized_type(stride)?);
        let pointer = self.next_value(operands)?;
        let mut address = self.lower.begin_address(stride, pointer, flags)?;
        while !operands.is_empty() {
            let index = self.next_value(operands)?;
            self.add_index(&mut address, index)?;
        }
        self.lower.finish_address(address)
    }

    /// With vectors of pointers, each index may need a constant for every lane.
    pub(super) fn add_index(&mut self, address: &mut Address, index: Value) -> Result<()> {
        self.lower.add_index(address, index)?;
        self.spend::<Value>(self.lower.body[address.pointer].ty.lanes() as usize)
    }

    /// The count is a value number, not a distance.
    pub(super) fn alloca(&mut self, operands: &mut Operands) -> Result<Value> {
        let [ty, count_type, count, packed] = operands.take()?;
        if packed & (INALLOCA | SWIFT_ERROR) != 0 {
            return Err(fault("`inalloca` and `swifterror` are not supported"));
        }
        let space = match operands.0.first() {
            Some(&stated) => types::space(stated)?,
            None => self.index.stack_space.unwrap_or(Space::FLAT),
        };
        let ty = self.sized_type(ty)?;
        let count =
            self.value(Operand { number: count as u32, ty: self.value_type(count_type)? })?;
        let align_log2 = self.alignment_of(ty, packed & 31 | (packed >> 8 & 7) << 5)?;
        self.lower.alloca(ty, Some(count), align_log2, space)
    }

    pub(super) fn load_from(&mut self, operands: &mut Operands, atomic: bool) -> Result<Value> {
        let (pointer, ty) = (self.next_value(operands)?, self.value_type(operands.next()?)?);
        let access = self.access(ty, operands, atomic)?;
        self.lower.emit(Op::Load(access), ty, &[pointer], Flags::NONE)
    }

    pub(super) fn store(&mut self, operands: &mut Operands, atomic: bool) -> Result<()> {
        let (pointer, value) = (self.operand(operands)?, self.operand(operands)?);
        let access = self.access(value.ty, operands, atomic)?;
        let [value, pointer] = self.values([value, pointer])?;
        self.lower.emit(Op::Store(access), Type::VOID, &[pointer, value], Flags::NONE).map(drop)
    }

    pub(super) fn read_modify_write(&mut self, operands: &mut Operands) -> Result<Value> {
        let (pointer, value) = (self.next_value(operands)?, self.next_value(operands)?);
        let [operation, volatile, ordering, scope, align] = operands.take()?;
        let align_log2 = self.alignment_of(self.lower.body[value].ty, align)?;
        let access = Access {
            volatile: volatile != 0,
            align_log2,
            ..self.synchronization(ordering, scope)?
        };
        self.lower.read_modify_write(codes::atomic(operation)?, access, pointer, value)
    }

    pub(super) fn compare_exchange(&mut self, operands: &mut Operands) -> Result<Value> {
        let (pointer, [expected, new]) = (self.operand(operands)?, self.operand_pair(operands)?);
        let [volatile, success, scope, failure, _weak, align] = operands.take()?;
        let align_log2 = self.alignment_of(new.ty, align)?;
        let access =
            Access { volatile: volatile != 0, align_log2, ..self.synchronization(success, scope)? };
        let args = self.values([pointer, expected, new])?;
        self.lower.compare_exchange(access, codes::ordering(failure)?, args)
    }

    pub(super) fn fence(&mut self, operands: &mut Operands) -> Result<()> {
        let access = self.synchronization(operands.next()?, operands.next()?)?;
        self.lower.emit(Op::Fence(access), Type::VOID, &[], Flags::NONE).map(drop)
    }

    /// What follows the operands of a load or store of a `ty`.
    #[inline]
    fn access(&self, ty: Type, operands: &mut Operands, atomic: bool) -> Result<Access> {
        let [align, volatile] = operands.take()?;
        let access = match atomic {
            true => self.synchronization(operands.next()?, operands.next()?)?,
            false => Access::default(),
        };
        Ok(Access { volatile: volatile != 0, align_log2: self.alignment_of(ty, align)?, ..access })
    }

    #[inline]
    fn alignment_of(&self, ty: Type, encoded: u64) -> Result<u8> {
        let natural = || self.lower.module.types.align(ty).ilog2() as u8;
        Ok(alignment(encoded)?.unwrap_or_else(natural))
    }

    fn synchronization(&self, ordering: u64, scope: u64) -> Result<Access> {
        let name: &[u8] = match scope {
            0 => b"singlethread",
            1 => b"",
            _ => entry(&self.index.scopes, scope, "scope")?,
        };
        match codes::ordering(ordering)? {
            Ordering::NotAtomic => Err(malformed("an atomic operation has no ordering")),
            ordering => Ok(Access { ordering, ..scoped(name)? }),
        }
    }
}
