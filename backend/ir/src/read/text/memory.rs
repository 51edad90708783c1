//! The instructions that allocate, access and order memory.

use super::{Reader, Result};
use crate::read::lower::memory::scoped;
use crate::{Access, Flags, Op, Ordering, Space, Type, Value, spelling};

impl Reader<'_> {
    pub(super) fn alloca(&mut self) -> Result<Value> {
        let (at, ty) = (self.text.at, self.sized_type()?);
        let mut align_log2 = self.lower.module.types.align(ty).ilog2() as u8;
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
        self.text.placed(at, self.lower.alloca(ty, count, align_log2, space))
    }

    pub(super) fn skip_in_range(&mut self) -> Result<()> {
        if self.text.eat_word(b"inrange") && self.text.peek() == b'(' {
            self.text.skip_brackets()?;
        }
        Ok(())
    }

    /// The operands of a `getelementptr`.
    pub(super) fn address(&mut self, flags: Flags) -> Result<Value> {
        let ty = self.sized_type()?;
        self.text.expect(b',')?;
        let (at, pointer) = (self.text.at, self.typed_operand()?.1);
        let mut address = self.text.placed(at, self.lower.begin_address(ty, pointer, flags))?;
        while self.text.eat_list_comma() {
            self.skip_in_range()?;
            let (at, index) = (self.text.at, self.typed_operand()?.1);
            self.text.placed(at, self.lower.add_index(&mut address, index))?;
        }
        self.lower.finish_address(address)
    }

    pub(super) fn load(&mut self) -> Result<Value> {
        let (atomic, volatile) = (self.text.eat_word(b"atomic"), self.text.eat_word(b"volatile"));
        let ty = self.value_type()?;
        let pointer = self.next_operand()?.1;
        let access = self.access(ty, atomic, volatile)?;
        self.lower.emit(Op::Load(access), ty, &[pointer], Flags::NONE)
    }

    pub(super) fn store(&mut self) -> Result<()> {
        let (atomic, volatile) = (self.text.eat_word(b"atomic"), self.text.eat_word(b"volatile"));
        let (ty, value) = self.typed_operand()?;
        let pointer = self.next_operand()?.1;
        let access = self.access(ty, atomic, volatile)?;
        self.lower.emit(Op::Store(access), Type::VOID, &[pointer, value], Flags::NONE).map(drop)
    }

    pub(super) fn read_modify_write(&mut self) -> Result<Value> {
        use spelling::atomic::{WORDS, parse};
        let volatile = self.text.eat_word(b"volatile");
        let operation = self.text.keyword("an atomic operation", parse, WORDS)?;
        let pointer = self.typed_operand()?.1;
        let (ty, value) = self.next_operand()?;
        let access = self.access(ty, true, volatile)?;
        self.lower.read_modify_write(operation, access, pointer, value)
    }

    pub(super) fn compare_exchange(&mut self) -> Result<Value> {
        self.text.eat_word(b"weak");
        let volatile = self.text.eat_word(b"volatile");
        let pointer = self.typed_operand()?.1;
        let (ty, expected) = self.next_operand()?;
        let new = self.next_operand()?.1;
        let mut access = Access { volatile, ..self.synchronization()? };
        let failure = self.ordering()?;
        access.align_log2 = self.access_alignment(ty, true)?;
        self.lower.compare_exchange(access, failure, [pointer, expected, new])
    }

    pub(super) fn fence(&mut self) -> Result<()> {
        let access = self.synchronization()?;
        self.lower.emit(Op::Fence(access), Type::VOID, &[], Flags::NONE).map(drop)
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
        let types = &self.lower.module.types;
        let bytes = if atomic { types.store_size(ty).max(1) } else { types.align(ty).into() };
        Ok(bytes.ilog2() as u8)
    }

    /// `[syncscope("...")] ordering`
    fn synchronization(&mut self) -> Result<Access> {
        let mut access = Access::default();
        if self.text.eat_word(b"syncscope") {
            self.text.expect(b'(')?;
            let (at, written) = (self.text.at, self.text.raw_string()?);
            access = self.text.placed(at, scoped(written))?;
            self.text.expect(b')')?;
        }
        Ok(Access { ordering: self.ordering()?, ..access })
    }

    fn ordering(&mut self) -> Result<Ordering> {
        use spelling::ordering::{WORDS, parse};
        self.text.keyword("an ordering", parse, WORDS)
    }
}
