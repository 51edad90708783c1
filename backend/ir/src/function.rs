//! A function's body: values, and blocks that list the instructions among them.
//!
//! Nothing keeps lists of uses. A pass that replaces values notes the replacements in a table and
//! rewrites the arguments in its one walk. A value that no block lists, and that is not floating,
//! is dead and is ignored. Block 0 is the entry and has no predecessor; phis come first in a block
//! and a terminator last.

use crate::{Block, Flags, IdMap, Op, Signature, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::ops::{Index, IndexMut, Range};

#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
    /// The source line, for messages.
    pub line: u32,
    first_arg: u32,
    arg_count: u32,
}

impl Inst {
    #[inline]
    fn arg_range(&self) -> Range<usize> {
        self.first_arg as usize..self.first_arg as usize + self.arg_count as usize
    }
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub insts: Vec<Value>,
    pub successors: SmallVec<[Block; 2]>,
}

#[derive(Clone, Debug, Default)]
pub struct Body {
    pub values: IdMap<Value, Inst>,
    pub blocks: IdMap<Block, BlockData>,
    /// The `Param` values, in order.
    pub params: Vec<Value>,
    /// The signatures of indirect calls.
    pub signatures: Vec<Signature>,
    args: Vec<Value>,
    phi_blocks: Vec<Block>,
    constants: FxHashMap<(Type, u64), Value>,
}

impl Body {
    pub const ENTRY: Block = Block(0);

    /// An empty body with room for `values` values.
    pub fn with_capacity(values: usize) -> Self {
        let mut body = Self::default();
        body.values.reserve(values);
        body.args.reserve(2 * values);
        body.constants.reserve(values / 8);
        body
    }

    /// Makes a value, and puts it in no block.
    #[inline]
    pub fn make(&mut self, op: Op, ty: Type, args: &[Value], flags: Flags, line: u32) -> Value {
        let (first_arg, arg_count) = (self.args.len() as u32, args.len() as u32);
        self.args.extend_from_slice(args);
        self.values.add(Inst { op, ty, flags, line, first_arg, arg_count })
    }

    /// Makes a phi, and puts it in no block.
    pub fn make_phi(&mut self, ty: Type, incoming: &[(Block, Value)], line: u32) -> Value {
        let phi = self.make(Op::Undef, ty, &[], Flags::NONE, line);
        self.set_incoming(phi, incoming);
        phi
    }

    /// The one value of this scalar constant. `bits` is cut to the type's width.
    #[inline]
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        let bits = match ty.bits() {
            width @ 1..64 => bits & ((1 << width) - 1),
            _ => bits,
        };
        let Self { constants, values, .. } = self;
        *constants.entry((ty, bits)).or_insert_with(|| {
            let (op, flags) = (Op::Const(bits), Flags::NONE);
            values.add(Inst { op, ty, flags, line: 0, first_arg: 0, arg_count: 0 })
        })
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.make(Op::Undef, ty, &[], Flags::NONE, 0)
    }

    pub fn add_block(&mut self) -> Block {
        self.blocks.add(BlockData::default())
    }

    /// The bits of `value`, if it is a [`Op::Const`].
    #[inline]
    pub fn as_constant(&self, value: Value) -> Option<u64> {
        match self[value].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// The sign-extended value of an integer constant of at most 64 bits.
    #[inline]
    pub fn as_signed(&self, value: Value) -> Option<i64> {
        let unused = 64 - self[value].ty.bits().clamp(1, 64);
        Some((self.as_constant(value)? << unused) as i64 >> unused)
    }

    #[inline]
    pub fn args(&self, value: Value) -> &[Value] {
        &self.args[self[value].arg_range()]
    }

    #[inline]
    pub fn arg(&self, value: Value, index: usize) -> Value {
        self.args(value)[index]
    }

    #[inline]
    pub fn args_mut(&mut self, value: Value) -> &mut [Value] {
        &mut self.args[self.values[value].arg_range()]
    }

    /// Gives a value that is not a phi a new list of arguments.
    pub fn set_args(&mut self, value: Value, args: &[Value]) {
        let inst = &mut self.values[value];
        (inst.first_arg, inst.arg_count) = (self.args.len() as u32, args.len() as u32);
        self.args.extend_from_slice(args);
    }

    /// Replaces every argument of every value by its entry in `replacements`.
    pub fn replace_args(&mut self, replacements: &IdMap<Value, Value>) {
        for arg in &mut self.args {
            *arg = replacements[*arg];
        }
    }

    /// Gives every value the type that `new` makes of its own, which may differ only for aggregates.
    pub(crate) fn retype(&mut self, new: impl Fn(Type) -> Type) {
        self.values.iter_mut().for_each(|inst| inst.ty = new(inst.ty));
        if self.constants.keys().any(|key| key.0.aggregate().is_some()) {
            let constants = self.constants.drain();
            self.constants =
                constants.map(|((ty, bits), value)| ((new(ty), bits), value)).collect();
        }
    }

    /// Whether two values are one, or are constants with the same contents.
    pub fn is_same(&self, a: Value, b: Value) -> bool {
        a == b
            || self[a].op.is_constant()
                && (self[a].op, self[a].ty) == (self[b].op, self[b].ty)
                && self.args(a).iter().zip(self.args(b)).all(|(&a, &b)| self.is_same(a, b))
    }

    /// Makes `phi` a phi of these predecessors and values.
    pub fn set_incoming(&mut self, phi: Value, incoming: &[(Block, Value)]) {
        let inst = &mut self.values[phi];
        inst.op = Op::Phi(self.phi_blocks.len() as u32);
        (inst.first_arg, inst.arg_count) = (self.args.len() as u32, incoming.len() as u32);
        self.phi_blocks.extend(incoming.iter().map(|pair| pair.0));
        self.args.extend(incoming.iter().map(|pair| pair.1));
    }

    fn phi_range(&self, phi: Value) -> Range<usize> {
        let Op::Phi(first) = self[phi].op else { unreachable!("only a phi has incoming blocks") };
        first as usize..(first + self[phi].arg_count) as usize
    }

    /// A phi's predecessors, in the order of its arguments.
    pub fn incoming_blocks(&self, phi: Value) -> &[Block] {
        &self.phi_blocks[self.phi_range(phi)]
    }

    pub fn incoming_blocks_mut(&mut self, phi: Value) -> &mut [Block] {
        let range = self.phi_range(phi);
        &mut self.phi_blocks[range]
    }

    pub fn incoming(&self, phi: Value) -> impl Iterator<Item = (Block, Value)> {
        self.incoming_blocks(phi).iter().copied().zip(self.args(phi).iter().copied())
    }

    pub fn phis(&self, block: Block) -> &[Value] {
        let insts = &self.blocks[block].insts;
        &insts[..insts.iter().take_while(|&&inst| self[inst].op.is_phi()).count()]
    }

    #[inline]
    pub fn terminator(&self, block: Block) -> Value {
        *self.blocks[block].insts.last().expect("a block ends with a terminator")
    }

    /// Whether every edge goes to a later block, so that one walk sees each value before its uses.
    pub fn goes_only_forward(&self) -> bool {
        self.blocks.ids().all(|block| self.blocks[block].successors.iter().all(|&to| to > block))
    }

    /// Keeps the blocks of `order` alone, and numbers them as it lists them. No block that is kept
    /// may have a successor that is not. Phis forget the blocks that are dropped.
    pub fn reorder_blocks(&mut self, order: &[Block]) {
        let mut renamed = IdMap::filled(self.blocks.len(), Block::NONE);
        for (index, &block) in order.iter().enumerate() {
            renamed[block] = Block::from(index);
        }
        self.blocks = order.iter().map(|&block| std::mem::take(&mut self.blocks[block])).collect();
        for block in self.blocks.ids() {
            for successor in &mut self.blocks[block].successors {
                *successor = renamed[*successor];
            }
            for index in 0..self.phis(block).len() {
                let phi = self.blocks[block].insts[index];
                let (blocks, args) = (self.phi_range(phi), self[phi].arg_range());
                let mut kept = 0;
                for (block_at, arg_at) in blocks.clone().zip(args.clone()) {
                    let from = renamed[self.phi_blocks[block_at]];
                    if from != Block::NONE {
                        self.phi_blocks[blocks.start + kept] = from;
                        self.args[args.start + kept] = self.args[arg_at];
                        kept += 1;
                    }
                }
                self[phi].arg_count = kept as u32;
            }
        }
    }
}

impl Index<Value> for Body {
    type Output = Inst;

    #[inline]
    fn index(&self, value: Value) -> &Inst {
        &self.values[value]
    }
}

impl IndexMut<Value> for Body {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.values[value]
    }
}
