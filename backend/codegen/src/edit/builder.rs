//! Appends instructions to a block.

use smallvec::smallvec;
use wavec_ir::{Access, Block, Body, Flags, IntPredicate, Op, Type, Value};

pub struct Builder<'a> {
    pub body: &'a mut Body,
    /// Where instructions go. It has no terminator yet.
    pub block: Block,
    /// The source line that new instructions carry.
    pub line: u32,
}

impl<'a> Builder<'a> {
    pub fn new(body: &'a mut Body, block: Block) -> Self {
        Self { body, block, line: 0 }
    }

    /// Appends an instruction that exists already.
    pub fn place(&mut self, value: Value) -> Value {
        self.body.blocks[self.block].insts.push(value);
        value
    }

    pub fn flagged(&mut self, op: Op, ty: Type, args: &[Value], flags: Flags) -> Value {
        let value = self.body.make(op, ty, args, flags, self.line);
        self.place(value)
    }

    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.flagged(op, ty, args, Flags::NONE)
    }

    pub fn ty(&self, value: Value) -> Type {
        self.body[value].ty
    }

    /// A scalar constant of any width, zero-extended from `bits`.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        if ty.bits() <= 64 {
            return self.body.constant(ty, bits);
        }
        let mut limbs = vec![self.body.constant(Type::I64, 0); ty.bits().div_ceil(64) as usize];
        limbs[0] = self.body.constant(Type::I64, bits);
        self.body.make(Op::ConstWide, ty, &limbs, Flags::NONE, 0)
    }

    pub fn binary(&mut self, op: Op, a: Value, b: Value) -> Value {
        self.emit(op, self.ty(a), &[a, b])
    }

    /// `a op bits`. Adding or shifting by zero emits nothing.
    pub fn with_constant(&mut self, op: Op, a: Value, bits: u64) -> Value {
        if bits == 0 && matches!(op, Op::Add | Op::Sub | Op::Shl | Op::LShr) {
            return a;
        }
        let b = self.constant(self.ty(a), bits);
        self.binary(op, a, b)
    }

    pub fn not(&mut self, a: Value) -> Value {
        self.with_constant(Op::Xor, a, u64::MAX)
    }

    pub fn compare(&mut self, predicate: IntPredicate, a: Value, b: Value) -> Value {
        self.emit(Op::ICmp(predicate), Type::I1, &[a, b])
    }

    pub fn compare_with(&mut self, predicate: IntPredicate, a: Value, bits: u64) -> Value {
        let b = self.constant(self.ty(a), bits);
        self.compare(predicate, a, b)
    }

    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        if yes == no { yes } else { self.emit(Op::Select, self.ty(yes), &[condition, yes, no]) }
    }

    /// The integer `value`, cut or zero-extended to `ty`.
    pub fn resize(&mut self, value: Value, ty: Type) -> Value {
        let from = self.ty(value);
        match self.body.as_constant(value) {
            _ if from == ty => value,
            Some(bits) => self.constant(ty, bits),
            None => {
                self.emit(if from.bits() < ty.bits() { Op::ZExt } else { Op::Trunc }, ty, &[value])
            }
        }
    }

    /// The bits of `value` as a `ty` of the same width. A pointer must be a scalar.
    pub fn reinterpret(&mut self, mut value: Value, ty: Type) -> Value {
        let integer = Type::int(ty.bits());
        if self.ty(value) == ty {
            return value;
        }
        match self.body[value].op {
            Op::Undef => return self.body.undef(ty),
            Op::Const(bits) if ty.bits() <= 64 && (bits == 0 || !ty.is_vector()) => {
                return self.body.constant(ty, bits);
            }
            _ => {}
        }
        if self.ty(value).space().is_some() {
            value = self.emit(Op::PtrToInt, integer, &[value]);
        }
        let plain = if ty.space().is_some() { integer } else { ty };
        if self.ty(value) != plain {
            value = self.emit(Op::Bitcast, plain, &[value]);
        }
        if plain == ty { value } else { self.emit(Op::IntToPtr, ty, &[value]) }
    }

    pub fn extract(&mut self, vector: Value, lane: u32) -> Value {
        let index = self.constant(Type::I32, lane.into());
        self.emit(Op::ExtractElement, self.ty(vector).element(), &[vector, index])
    }

    pub fn insert(&mut self, vector: Value, element: Value, lane: u32) -> Value {
        let index = self.constant(Type::I32, lane.into());
        self.emit(Op::InsertElement, self.ty(vector), &[vector, element, index])
    }

    /// The type of an offset from `pointer`.
    pub fn index_type(&self, pointer: Value) -> Type {
        self.ty(pointer).space().expect("an address is a pointer").index_type()
    }

    /// `pointer` plus an unsigned number of bytes of any integer type.
    pub fn advance(&mut self, pointer: Value, bytes: Value) -> Value {
        if self.body.as_constant(bytes) == Some(0) {
            return pointer;
        }
        let bytes = self.resize(bytes, self.index_type(pointer));
        self.binary(Op::PtrAdd, pointer, bytes)
    }

    pub fn offset(&mut self, pointer: Value, bytes: u64) -> Value {
        let bytes = self.constant(self.index_type(pointer), bytes);
        self.advance(pointer, bytes)
    }

    pub fn load(&mut self, ty: Type, pointer: Value, access: Access) -> Value {
        self.emit(Op::Load(access), ty, &[pointer])
    }

    pub fn store(&mut self, pointer: Value, value: Value, access: Access) {
        self.emit(Op::Store(access), Type::VOID, &[pointer, value]);
    }

    /// A phi whose incoming values are set later.
    pub fn phi(&mut self, ty: Type) -> Value {
        let phi = self.body.make_phi(ty, &[], self.line);
        self.place(phi)
    }

    pub fn jump(&mut self, to: Block) {
        self.emit(Op::Jump, Type::VOID, &[]);
        self.body.blocks[self.block].successors = smallvec![to];
    }

    pub fn branch(&mut self, condition: Value, yes: Block, no: Block) {
        self.emit(Op::Branch, Type::VOID, &[condition]);
        self.body.blocks[self.block].successors = smallvec![yes, no];
    }

    /// Jumps to a new block and goes on there. Gives the block that was left.
    pub fn enter_new_block(&mut self) -> Block {
        let next = self.body.add_block();
        self.jump(next);
        std::mem::replace(&mut self.block, next)
    }

    /// Ends the current block as a loop of one block, and goes on after it.
    pub fn repeat_while(&mut self, condition: Value) {
        let after = self.body.add_block();
        self.branch(condition, self.block, after);
        self.block = after;
    }
}
