//! The instructions that allocate, access and order memory.

use super::{Lower, Result, fault, shown, suggestion};
use crate::{Access, Aggregate, AtomicOp, Flags, IntPredicate, Kind, Op, Ordering, Orders, Space};
use crate::{Type, Value, spelling};

/// A plain access with the scope of this name.
pub fn scoped(written: &[u8]) -> Result<Access> {
    let own_space = written.strip_suffix(b"-one-as").or((written == b"one-as").then_some(b""));
    let name = own_space.unwrap_or(written);
    let orders = if own_space.is_some() { Orders::OwnSpace } else { Orders::All };
    let scope = spelling::scope::parse(name).ok_or_else(|| {
        let hint = suggestion("", name, spelling::scope::WORDS.iter().copied());
        fault(format!("`{}` is not a scope{hint}", shown(written)))
    })?;
    Ok(Access { scope, orders, ..Access::default() })
}

impl Lower {
    pub fn alloca(
        &mut self,
        ty: Type,
        count: Option<Value>,
        align_log2: u8,
        space: Space,
    ) -> Result<Value> {
        let size = u32::try_from(self.module.types.size(ty));
        let size = size.map_err(|_| fault("this type is too large for the stack"))?;
        let count = count.unwrap_or_else(|| self.body.constant(Type::I32, 1));
        let op = Op::Alloca { ty, size, align_log2 };
        let private = self.emit(op, Type::pointer(Space::PRIVATE), &[count], Flags::NONE)?;
        match space {
            Space::PRIVATE => Ok(private),
            Space::FLAT => {
                self.emit(Op::AddrSpaceCast, Type::pointer(space), &[private], Flags::NONE)
            }
            _ => Err(fault("the stack is in address space 5")),
        }
    }

    pub fn read_modify_write(
        &mut self,
        operation: AtomicOp,
        access: Access,
        pointer: Value,
        value: Value,
    ) -> Result<Value> {
        let ty = self.body[value].ty;
        let flags = if ty.kind() == Kind::Int { Flags::NONE } else { self.float_atomic_flags };
        self.emit(Op::Atomic(operation, access), ty, &[pointer, value], flags)
    }

    /// `access` has the ordering on success.
    pub fn compare_exchange(
        &mut self,
        mut access: Access,
        failure: Ordering,
        args @ [_, expected, _]: [Value; 3],
    ) -> Result<Value> {
        access.ordering = match (access.ordering, failure) {
            (Ordering::Release, Ordering::Acquire) => Ordering::AcqRel,
            (success, failure) => success.max(failure),
        };
        let ty = self.body[expected].ty;
        let old = self.emit(Op::CmpXchg(access), ty, &args, Flags::NONE)?;
        let stored =
            self.emit(Op::ICmp(IntPredicate::Eq), Type::I1, &[old, expected], Flags::NONE)?;
        let pair = self.intern(Aggregate::Struct { fields: vec![ty, Type::I1], packed: false })?;
        let empty = self.floating(Op::Undef, pair);
        let half = self.emit(Op::InsertValue(0), pair, &[empty, old], Flags::NONE)?;
        self.emit(Op::InsertValue(1), pair, &[half, stored], Flags::NONE)
    }
}
