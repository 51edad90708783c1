//! The instructions that allocate, access and order memory.

use super::cursor::{shown, suggestion};
use super::{Reader, Result};
use crate::{Access, Aggregate, Flags, IntPredicate, Kind, Op, Ordering, Orders, Space, Type};
use crate::{Value, spelling};

impl Reader<'_> {
    pub(super) fn alloca(&mut self) -> Result<Value> {
        let (at, ty) = (self.text.at, self.sized_type()?);
        let size = u32::try_from(self.module.types.size(ty));
        let size =
            size.map_err(|_| self.text.error_at(at, "this type is too large for the stack"))?;
        let mut align_log2 = self.module.types.align(ty).ilog2() as u8;
        let (mut count, mut space) = (None, Space::FLAT);
        while self.text.eat_list_comma() {
            if self.text.eat_word(b"align") {
                align_log2 = self.alignment()?;
            } else if let Some(stated) = self.address_space()? {
                space = stated;
            } else {
                count = Some(self.typed_operand()?.1);
            }
        }
        let count = count.unwrap_or_else(|| self.function.body.constant(Type::I32, 1));
        let op = Op::Alloca { ty, size, align_log2 };
        let private = self.emit(op, Type::pointer(Space::PRIVATE), &[count], Flags::NONE)?;
        match space {
            Space::PRIVATE => Ok(private),
            Space::FLAT => {
                self.emit(Op::AddrSpaceCast, Type::pointer(space), &[private], Flags::NONE)
            }
            _ => Err(self.text.error_at(at, "the stack is in address space 5")),
        }
    }

    pub(super) fn load(&mut self) -> Result<Value> {
        let (atomic, volatile) = (self.text.eat_word(b"atomic"), self.text.eat_word(b"volatile"));
        let ty = self.value_type()?;
        let pointer = self.next_operand()?.1;
        let access = self.access(ty, atomic, volatile)?;
        self.emit(Op::Load(access), ty, &[pointer], Flags::NONE)
    }

    pub(super) fn store(&mut self) -> Result<()> {
        let (atomic, volatile) = (self.text.eat_word(b"atomic"), self.text.eat_word(b"volatile"));
        let (ty, value) = self.typed_operand()?;
        let pointer = self.next_operand()?.1;
        let access = self.access(ty, atomic, volatile)?;
        self.emit(Op::Store(access), Type::VOID, &[pointer, value], Flags::NONE).map(drop)
    }

    pub(super) fn read_modify_write(&mut self) -> Result<Value> {
        use spelling::atomic::{WORDS, parse};
        let volatile = self.text.eat_word(b"volatile");
        let operation = self.text.keyword("an atomic operation", parse, WORDS)?;
        let pointer = self.typed_operand()?.1;
        let (ty, value) = self.next_operand()?;
        let access = self.access(ty, true, volatile)?;
        let flags =
            if ty.kind() == Kind::Int { Flags::NONE } else { self.function.float_atomic_flags };
        self.emit(Op::Atomic(operation, access), ty, &[pointer, value], flags)
    }

    pub(super) fn compare_exchange(&mut self) -> Result<Value> {
        self.text.eat_word(b"weak");
        let volatile = self.text.eat_word(b"volatile");
        let pointer = self.typed_operand()?.1;
        let (ty, expected) = self.next_operand()?;
        let new = self.next_operand()?.1;
        let mut access = Access { volatile, ..self.synchronization()? };
        access.ordering = match (access.ordering, self.ordering()?) {
            (Ordering::Release, Ordering::Acquire) => Ordering::AcqRel,
            (success, failure) => success.max(failure),
        };
        access.align_log2 = self.access_alignment(ty, true)?;
        let old = self.emit(Op::CmpXchg(access), ty, &[pointer, expected, new], Flags::NONE)?;
        let stored =
            self.emit(Op::ICmp(IntPredicate::Eq), Type::I1, &[old, expected], Flags::NONE)?;
        let pair = self.intern(Aggregate::Struct { fields: vec![ty, Type::I1], packed: false })?;
        let empty = self.function.floating(Op::Undef, pair);
        let half = self.emit(Op::InsertValue(0), pair, &[empty, old], Flags::NONE)?;
        self.emit(Op::InsertValue(1), pair, &[half, stored], Flags::NONE)
    }

    pub(super) fn fence(&mut self) -> Result<()> {
        let access = self.synchronization()?;
        self.emit(Op::Fence(access), Type::VOID, &[], Flags::NONE).map(drop)
    }

    #[inline]
    fn next_operand(&mut self) -> Result<(Type, Value)> {
        self.text.expect(b',')?;
        self.typed_operand()
    }

    /// What follows the operands of an access to a value of type `ty`.
    #[inline]
    fn access(&mut self, ty: Type, atomic: bool, volatile: bool) -> Result<Access> {
        let access = if atomic { self.synchronization()? } else { Access::default() };
        Ok(Access { volatile, align_log2: self.access_alignment(ty, atomic)?, ..access })
    }

    #[inline]
    fn access_alignment(&mut self, ty: Type, atomic: bool) -> Result<u8> {
        if self.text.eat_list_comma() {
            self.text.expect_word(b"align")?;
            return self.alignment();
        }
        let types = &self.module.types;
        let bytes = if atomic { types.store_size(ty).max(1) } else { types.align(ty).into() };
        Ok(bytes.ilog2() as u8)
    }

    /// `[syncscope("...")] ordering`
    fn synchronization(&mut self) -> Result<Access> {
        let mut access = Access::default();
        if self.text.eat_word(b"syncscope") {
            self.text.expect(b'(')?;
            let (at, written) = (self.text.at, self.text.raw_string()?);
            let own_space =
                written.strip_suffix(b"-one-as").or((written == b"one-as").then_some(b""));
            let name = own_space.unwrap_or(written);
            access.orders = if own_space.is_some() { Orders::OwnSpace } else { Orders::All };
            access.scope = spelling::scope::parse(name).ok_or_else(|| {
                let hint = suggestion("", name, spelling::scope::WORDS.iter().copied());
                self.text.error_at(at, format!("`{}` is not a scope{hint}", shown(written)))
            })?;
            self.text.expect(b')')?;
        }
        Ok(Access { ordering: self.ordering()?, ..access })
    }

    fn ordering(&mut self) -> Result<Ordering> {
        use spelling::ordering::{WORDS, parse};
        self.text.keyword("an ordering", parse, WORDS)
    }
}
