//! A builder of Legal IR that folds as it emits.
//!
//! Each method returns a value that equals the operation asked for: a constant, an earlier value,
//! or the cheapest instructions that it knows. Integer methods take `i32` and `i64` alike, and split
//! an `i64` operation that Legal IR lacks. What a fold leaves unused is removed afterwards, so a
//! caller may emit freely. Operations have the hardware's meaning where LLVM's is poison: shift
//! amounts wrap, conversions to `i32` saturate, and the bit searches give -1 for zero.

mod arithmetic;
mod bytes;
mod compare;
mod dwords;
mod facts;
mod float;
mod logic;
mod numbering;
mod shift;

pub use arithmetic::keeps_first;
pub use bytes::Byte;
pub use compare::unsigned;
pub use facts::{Facts, mask, signed};
pub use float::two_to;

use crate::abi::FloatMode;
use numbering::Numbering;
use wavec_ir::{Block, Body, Dominators, Flags, IdMap, Op, TargetOp, Type, Value};
use wavec_target::{Opcode, Target};

/// How an integer's bits are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sign {
    Unsigned,
    Signed,
}

impl Sign {
    pub fn of(is_signed: bool) -> Self {
        if is_signed { Self::Signed } else { Self::Unsigned }
    }

    pub fn is_signed(self) -> bool {
        self == Self::Signed
    }

    pub fn pick<T>(self, unsigned: T, signed: T) -> T {
        if self.is_signed() { signed } else { unsigned }
    }
}

/// A value, or a number that becomes a constant of the type that its place needs.
pub trait Operand: Copy {
    fn value(self, builder: &mut Builder, ty: Type) -> Value;
}

impl Operand for Value {
    #[inline]
    fn value(self, _: &mut Builder, _: Type) -> Value {
        self
    }
}

impl Operand for u64 {
    #[inline]
    fn value(self, builder: &mut Builder, ty: Type) -> Value {
        builder.constant(ty, self)
    }
}

impl Operand for f64 {
    fn value(self, builder: &mut Builder, ty: Type) -> Value {
        builder.float_constant(ty, self)
    }
}

pub struct Builder<'a> {
    pub body: Body,
    pub target: Target,
    pub mode: FloatMode,
    /// The block whose end takes new instructions.
    pub block: Block,
    /// The source line of new instructions.
    pub line: u32,
    dominators: &'a Dominators,
    facts: IdMap<Value, Facts>,
    blocks: IdMap<Value, Block>,
    numbering: Numbering,
}

impl<'a> Builder<'a> {
    /// A builder of a body with the blocks and edges of `old`, and no instructions yet.
    pub fn new(old: &Body, dominators: &'a Dominators, target: Target, mode: FloatMode) -> Self {
        let capacity = 2 * old.values.len();
        let mut body = Body::with_capacity(capacity);
        body.signatures.clone_from(&old.signatures);
        for data in old.blocks.iter() {
            let block = body.add_block();
            body.blocks[block].insts.reserve(2 * data.insts.len());
            body.blocks[block].successors.clone_from(&data.successors);
        }
        let (mut facts, mut blocks) = (IdMap::default(), IdMap::default());
        facts.reserve(capacity);
        blocks.reserve(capacity);
        let numbering = Numbering::with_capacity(old.values.len());
        Self {
            body,
            target,
            mode,
            block: Body::ENTRY,
            line: 0,
            dominators,
            facts,
            blocks,
            numbering,
        }
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.body[value].ty
    }

    #[inline]
    pub fn op(&self, value: Value) -> Op {
        self.body[value].op
    }

    #[inline]
    pub fn arg(&self, value: Value, index: usize) -> Value {
        self.body.arg(value, index)
    }

    #[inline]
    pub fn facts(&self, value: Value) -> Facts {
        self.facts[value]
    }

    /// Adds to what is known of `value`. The facts must hold wherever the value exists.
    pub fn learn(&mut self, value: Value, refine: impl FnOnce(Facts) -> Facts) -> Value {
        if !self.op(value).is_constant() {
            self.facts[value] = refine(self.facts[value]);
        }
        value
    }

    #[inline]
    pub fn as_constant(&self, value: Value) -> Option<u64> {
        self.body.as_constant(value)
    }

    #[inline]
    pub fn is_undef(&self, value: Value) -> bool {
        matches!(self.op(value), Op::Undef)
    }

    /// Whether `value` is defined on every path to the start of `block`.
    pub fn is_defined_before(&self, value: Value, block: Block) -> bool {
        self.blocks[value] != block && self.dominators.dominates(self.blocks[value], block)
    }

    /// `x` and `c`, if `value` is `op(x, c)` with a constant `c`.
    #[inline]
    pub fn with_constant(&self, value: Value, op: Op) -> Option<(Value, u64)> {
        if self.op(value) != op {
            return None;
        }
        Some((self.arg(value, 0), self.as_constant(self.arg(value, 1))?))
    }

    #[inline]
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let value = self.body.constant(ty, bits);
        if value.index() == self.facts.len() {
            self.facts.push(Facts::constant(ty, bits));
            self.blocks.push(Body::ENTRY);
        }
        value
    }

    #[inline]
    pub fn int(&mut self, bits: u32) -> Value {
        self.constant(Type::I32, bits.into())
    }

    pub fn boolean(&mut self, holds: bool) -> Value {
        self.constant(Type::I1, holds.into())
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.floating(Op::Undef, ty)
    }

    /// The one value of a parameter, a symbol's address or `undef`.
    pub fn floating(&mut self, op: Op, ty: Type) -> Value {
        let (slot, found) = self.numbering.find(&self.body, op, ty, &[]);
        found.unwrap_or_else(|| {
            let value = self.make(op, ty, &[], Flags::NONE);
            self.blocks[value] = Body::ENTRY;
            self.numbering.set(slot, value);
            value
        })
    }

    /// Makes a value that no block lists yet.
    #[inline]
    pub fn make(&mut self, op: Op, ty: Type, args: &[Value], flags: Flags) -> Value {
        self.facts.push(Facts::unknown(ty));
        self.blocks.push(self.block);
        self.body.make(op, ty, args, flags, self.line)
    }

    /// Appends an instruction as it is, with no folding or numbering.
    #[inline]
    pub fn append(&mut self, op: Op, ty: Type, args: &[Value], flags: Flags) -> Value {
        let value = self.make(op, ty, args, flags);
        self.body.blocks[self.block].insts.push(value);
        value
    }

    /// The value of a pure instruction: an equal one that dominates, a constant if all its bits are
    /// known, or else a new one.
    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value], flags: Flags) -> Value {
        let facts = Facts::infer(op, ty, |index| self.facts[args[index]]);
        self.emit_knowing(op, ty, args, flags, facts)
    }

    fn emit_knowing(
        &mut self,
        op: Op,
        ty: Type,
        args: &[Value],
        flags: Flags,
        facts: Facts,
    ) -> Value {
        if let Some(bits) = facts.as_constant() {
            return self.constant(ty, bits);
        }
        let (slot, found) = self.numbering.find(&self.body, op, ty, args);
        if let Some(value) = found
            && self.dominators.dominates(self.blocks[value], self.block)
        {
            self.body[value].flags = self.body[value].flags & flags;
            return value;
        }
        let value = self.append(op, ty, args, flags);
        self.facts[value] = facts;
        self.numbering.set(slot, value);
        value
    }

    /// One machine instruction that has no side effect.
    pub fn instruction(&mut self, opcode: Opcode, ty: Type, args: &[Value]) -> Value {
        self.emit(Op::Target(TargetOp::Instruction(opcode as u16)), ty, args, Flags::NONE)
    }

    /// The same, with its result clamped.
    pub fn clamped(&mut self, opcode: Opcode, ty: Type, args: [Value; 2]) -> Value {
        self.emit(Op::Target(TargetOp::Clamped(opcode as u16)), ty, &args, Flags::NONE)
    }

    /// `value`, with zero chosen for `undef`, so that all its uses agree.
    #[inline]
    pub fn defined(&mut self, value: Value) -> Value {
        if self.is_undef(value) { self.constant(self.ty(value), 0) } else { value }
    }

    /// The operands of a binary operation.
    #[inline]
    fn operands(&mut self, a: Value, b: impl Operand) -> (Value, Value) {
        let b = b.value(self, self.ty(a));
        (self.defined(a), self.defined(b))
    }

    /// The operands of a commutative operation in one order, which puts a constant on the right.
    #[inline]
    fn commuted(&mut self, a: Value, b: impl Operand) -> (Value, Value) {
        let (a, b) = self.operands(a, b);
        let rank = |value| (self.as_constant(value).is_some(), value);
        if rank(a) > rank(b) { (b, a) } else { (a, b) }
    }

    /// `value`, cut off from the flags of the instructions that made it.
    pub fn freeze(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        match self.op(value) {
            Op::Target(TargetOp::Pack) => {
                let (low, high) = self.halves(value);
                let (low, high) = (self.freeze(low), self.freeze(high));
                self.pair(low, high)
            }
            Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Or | Op::PtrAdd if ty != Type::I1 => {
                self.emit(Op::Freeze, ty, &[value], Flags::NONE)
            }
            _ => self.defined(value),
        }
    }
}
