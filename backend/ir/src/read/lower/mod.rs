//! What both readers make of types, instructions, constants and metadata.
//!
//! A value that is used before its definition gets a stand-in of the type that the use states.
//! One walk over the arguments replaces the stand-ins when the body ends. Errors have no place.

pub mod address;
pub mod attributes;
pub mod call;
mod constant;
mod environment;
pub mod initializer;
mod instruction;
pub mod intrinsic;
pub mod memory;
pub mod metadata;
pub mod symbols;
pub mod types;

use super::{Result, fault, limits, shown, suggestion};
use crate::typing;
use crate::{
    AggregateId, Block, Body, Flags, Function, FunctionId, IdMap, Module, Op, Param, Type, Value,
};
use rustc_hash::FxHashMap;

const STAND_IN: Op = Op::Param(u32::MAX);

/// A module and the body that is being added to it. The buffers are kept from one body to the next.
#[derive(Clone, Default)]
pub struct Lower {
    pub module: Module,
    extents: IdMap<AggregateId, types::Extent>,
    initializer_bytes: u64,
    /// How many types and constants enclose what is being read.
    nesting: u32,

    pub body: Body,
    pub result: Option<Type>,
    /// The flags that the function's attributes give to its float atomics.
    float_atomic_flags: Flags,
    pub line: u32,
    /// The file of each debug scope or file that has been seen, by its node.
    pub source_files: rustc_hash::FxHashMap<usize, u32>,
    /// The block that has no terminator yet, and its instructions.
    pub block: Option<Block>,
    pub insts: Vec<Value>,
    /// The blocks, in the order of the source.
    order: Vec<Block>,
    /// Constant expressions, which go to the start of the entry block.
    hoisted: Vec<Value>,
    /// Values that need making only once: symbols, `undef`, and constant expressions.
    shared: FxHashMap<(Op, Type, Flags, [Value; 3]), Value>,
    /// The same for constants with members, by a hash of those.
    lists: FxHashMap<(Type, u64), Value>,
    replacements: Vec<(Value, Value)>,
    /// For each block, its place in the last phi that listed it.
    phi_places: IdMap<Block, u32>,
    incoming: Vec<(Block, Value)>,
    /// The arguments of the next call.
    pub args: Vec<Value>,
    pub arg_params: Vec<Param>,
    /// The string in its first metadata argument, if its lowering needs that.
    pub word: Vec<u8>,
}

impl Lower {
    pub fn new() -> Self {
        let module = Module { attributes: vec![Default::default()], ..Module::default() };
        Self { module, ..Self::default() }
    }

    /// Goes into a type or constant. Every recursion of a reader does.
    pub fn enter(&mut self) -> Result<()> {
        if self.nesting >= limits::NESTING {
            return Err(types::too_deep());
        }
        self.nesting += 1;
        Ok(())
    }

    pub fn leave(&mut self) {
        self.nesting -= 1;
    }

    #[inline]
    pub fn is_in_constant(&self) -> bool {
        self.nesting > 0
    }

    /// Starts a body of about `insts` instructions, and makes its parameters.
    pub fn begin_body(&mut self, id: FunctionId, insts: usize) {
        let Function { signature, symbol, .. } = &self.module.functions[id];
        self.body = Body::with_capacity(insts + insts / 2 + signature.params.len());
        self.result = Some(signature.result.ty).filter(|&ty| ty != Type::VOID);
        self.line = symbol.line;
        self.float_atomic_flags =
            match self.module.attributes_of(id).get("amdgpu-unsafe-fp-atomics") {
                Some("true") => {
                    Flags::NO_FINE_GRAINED | Flags::NO_REMOTE | Flags::IGNORE_DENORMAL_MODE
                }
                _ => Flags::NONE,
            };
        for (index, param) in signature.params.iter().enumerate() {
            let op = Op::Param(index as u32);
            let value = self.body.make(op, param.ty, &[], Flags::NONE, symbol.line);
            self.body.params.push(value);
        }
    }

    pub fn begin_block(&mut self, block: Block) {
        self.order.push(block);
        self.block = Some(block);
    }

    /// Every block must have been begun and ended, and every stand-in replaced.
    pub fn finish_body(&mut self, id: FunctionId) {
        let mut body = std::mem::take(&mut self.body);
        if !self.replacements.is_empty() {
            let mut replaced: IdMap<Value, Value> = body.values.ids().collect();
            for (stand_in, value) in self.replacements.drain(..) {
                replaced[stand_in] = value;
                body[stand_in].op = Op::Undef;
            }
            body.replace_args(&replaced);
        }
        body.blocks[Body::ENTRY].insts.splice(..0, self.hoisted.drain(..));
        if !self.order.is_sorted() {
            body.reorder_blocks(&self.order);
        }
        self.order.clear();
        self.shared.clear();
        self.lists.clear();
        self.module.functions[id].body = Some(body);
    }

    pub fn stand_in(&mut self, ty: Type) -> Value {
        self.body.make(STAND_IN, ty, &[], Flags::NONE, 0)
    }

    pub fn replace(&mut self, stand_in: Value, value: Value) {
        self.replacements.push((stand_in, value));
    }

    /// The one value of this kind, which takes no arguments.
    pub fn floating(&mut self, op: Op, ty: Type) -> Value {
        let key = (op, ty, Flags::NONE, [Value::NONE; 3]);
        *self.shared.entry(key).or_insert_with(|| self.body.make(op, ty, &[], Flags::NONE, 0))
    }

    /// Makes an instruction and checks its types. Inside a constant, it goes to the entry block.
    #[inline]
    pub fn emit(&mut self, op: Op, ty: Type, args: &[Value], flags: Flags) -> Result<Value> {
        let value = self.body.make(op, ty, args, flags, self.line);
        if let Err(rule) = typing::check(&self.body, &self.module.types, value) {
            let cause = typing::describe(&self.body, &self.module.types, value, rule);
            return Err(fault(cause));
        }
        if self.nesting > 0 {
            return Ok(self.hoist(value));
        }
        self.insts.push(value);
        Ok(value)
    }

    fn hoist(&mut self, value: Value) -> Value {
        let args = match *self.body.args(value) {
            [a] => Some([a, Value::NONE, Value::NONE]),
            [a, b] => Some([a, b, Value::NONE]),
            [a, b, c] => Some([a, b, c]),
            _ => None,
        };
        let inst = self.body[value];
        let key = args.map(|args| (inst.op, inst.ty, inst.flags, args));
        let first = key.map_or(value, |key| *self.shared.entry(key).or_insert(value));
        if first == value {
            self.hoisted.push(value);
        } else {
            self.body.values.pop();
        }
        first
    }

    /// The result of an instruction that changes nothing.
    pub fn unchanged(&mut self, value: Value) -> Result<Value> {
        // A stand-in must not replace another: in unreachable code they could form a ring.
        match self.body[value] {
            inst if inst.op == STAND_IN => self.emit(Op::Freeze, inst.ty, &[value], Flags::NONE),
            _ => Ok(value),
        }
    }
}
