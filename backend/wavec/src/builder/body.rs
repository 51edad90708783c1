//! A function's body: its values, its blocks and the branches between them.

use super::{FloatRules, Module, Result, Type, fault, new_serial};
use wavec_ir::lower::Lower;
use wavec_ir::{self as ir, Flags, IdMap, Op};

/// A parameter, a constant or the result of an instruction, in one body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Value {
    body: u64,
    id: ir::Value,
    ty: Type,
}

impl Value {
    /// Its type. After a mistake, it means nothing.
    pub fn ty(self) -> Type {
        self.ty
    }
}

/// A run of instructions that ends with one branch or return.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Block {
    body: u64,
    id: ir::Block,
}

/// Adds instructions to the current block of the function that [`Module::define`] was given.
///
/// A loop keeps its state in [`phi`](Self::phi)s, or in [`alloca`](Self::alloca)s, which the
/// compiler turns into the same:
///
/// ```
/// use wavec::builder::{IntCompare, Module, Space, Type};
/// use wavec::{Argument, Compiler, Launch};
///
/// let mut module = Module::new();
/// let kernel = module.kernel("factorial", &[Type::pointer(Space::Global), Type::I8]);
/// module.define(kernel, |b| {
///     let (out, last, one) = (b.parameter(0), b.parameter(1), b.int(Type::I8, 1));
///     let (entry, turn, end) = (b.current_block(), b.block(), b.block());
///     b.jump(turn);
///
///     b.begin(turn);
///     let (factor, before) = (b.phi(Type::I8), b.phi(Type::I8));
///     let (product, next) = (b.mul(before, factor), b.add(factor, one));
///     b.set_incoming(factor, &[(entry, one), (turn, next)]);
///     b.set_incoming(before, &[(entry, one), (turn, product)]);
///     let goes_on = b.icmp(IntCompare::Ule, next, last);
///     b.branch(goes_on, turn, end);
///
///     b.begin(end);
///     b.store(out, product);
///     b.ret(None);
/// });
/// let code = Compiler::for_processor("gfx942")?.compile(&module)?.bytes;
///
/// let mut out = [0];
/// let arguments = &mut [Argument::Buffer(&mut out), Argument::Value(&[5])];
/// Launch::new([1, 1, 1], [1, 1, 1]).run(&code, arguments)?;
/// assert_eq!(out, [120]);
/// # Ok::<(), wavec::Error>(())
/// ```
#[derive(Debug)]
pub struct Builder<'a> {
    module: &'a mut Module,
    state: State,
    current: Block,
}

#[derive(Debug)]
pub(super) struct State {
    serial: u64,
    is_begun: IdMap<ir::Block, bool>,
    pub float_flags: Flags,
    /// These go to the entry block, so that one in a loop does not grow the stack.
    pub allocas: Vec<ir::Value>,
}

impl State {
    pub fn value(&self, value: Value) -> Result<ir::Value> {
        let is_own = value.body == self.serial;
        is_own.then_some(value.id).ok_or_else(|| fault("this value belongs to another function"))
    }

    pub fn values(&self, values: &[Value]) -> Result<Vec<ir::Value>> {
        values.iter().map(|&value| self.value(value)).collect()
    }

    fn block(&self, block: Block) -> Result<ir::Block> {
        let is_own = block.body == self.serial;
        is_own.then_some(block.id).ok_or_else(|| fault("this block belongs to another function"))
    }
}

impl Builder<'_> {
    #[track_caller]
    pub(super) fn make_body(
        module: &mut Module,
        function: ir::FunctionId,
        build: impl FnOnce(&mut Builder),
    ) {
        let (serial, is_begun) = (new_serial(), IdMap::default());
        let state = State { serial, is_begun, float_flags: Flags::NONE, allocas: Vec::new() };
        module.lower.begin_body(function, 0);
        let current = Block { body: serial, id: ir::Body::ENTRY };
        let mut builder = Builder { module, state, current };
        let entry = builder.block();
        builder.begin(entry);
        build(&mut builder);
        builder.attempt(|Module { lower, .. }, state| {
            if lower.block.is_some() {
                return Err(fault("the last block has no branch or return at its end"));
            }
            if state.is_begun.contains(&false) {
                return Err(fault("a block was made but never begun"));
            }
            lower.body.blocks[ir::Body::ENTRY].insts.splice(..0, state.allocas.drain(..));
            lower.finish_body(function);
            Ok(())
        });
    }

    #[track_caller]
    fn attempt<T>(&mut self, work: impl FnOnce(&mut Module, &mut State) -> Result<T>) -> Option<T> {
        self.module.attempt(|module| work(module, &mut self.state))
    }

    /// Makes a value that stands in no block.
    #[track_caller]
    pub(super) fn floating(
        &mut self,
        make: impl FnOnce(&mut Module, &mut State) -> Result<ir::Value>,
    ) -> Value {
        let (id, body) = (self.attempt(make), self.state.serial);
        let ty = id.map_or(Type::I32, |id| Type::of(self.module.lower.body[id].ty));
        Value { body, id: id.unwrap_or(ir::Value::NONE), ty }
    }

    /// Adds instructions to the current block.
    #[track_caller]
    pub(super) fn append(
        &mut self,
        make: impl FnOnce(&mut Module, &State) -> Result<Option<ir::Value>>,
    ) -> Value {
        self.floating(|module, state| match module.lower.block {
            Some(_) => Ok(make(module, state)?.unwrap_or_else(|| module.lower.zero(ir::Type::I32))),
            None => Err(fault("the current block has ended: begin another")),
        })
    }

    /// Adds instructions that take these values and give one.
    #[track_caller]
    pub(super) fn instruction<const N: usize>(
        &mut self,
        values: [Value; N],
        make: impl FnOnce(&mut Lower, [ir::Value; N]) -> Result<ir::Value>,
    ) -> Value {
        self.append(|module, state| {
            values.iter().try_for_each(|&value| state.value(value).map(drop))?;
            make(&mut module.lower, values.map(|value| value.id)).map(Some)
        })
    }

    pub(super) fn float_flags(&self) -> Flags {
        self.state.float_flags
    }

    /// Sets the rules for the float operations that are added from now on.
    pub fn set_float_rules(&mut self, rules: FloatRules) {
        self.state.float_flags = rules.lower();
    }

    /// The function's parameter of this index, from 0.
    #[track_caller]
    pub fn parameter(&mut self, index: usize) -> Value {
        self.floating(|module, _| {
            let found = module.lower.body.params.get(index).copied();
            found.ok_or_else(|| fault(format!("the function has no parameter {index}")))
        })
    }

    /// A new block, which must be begun before the body ends.
    pub fn block(&mut self) -> Block {
        self.state.is_begun.push(false);
        Block { body: self.state.serial, id: self.module.lower.body.add_block() }
    }

    /// The block that was begun last.
    pub fn current_block(&self) -> Block {
        self.current
    }

    /// Makes a new block the current one. The one before must have ended.
    #[track_caller]
    pub fn begin(&mut self, block: Block) {
        self.current = block;
        self.attempt(|Module { lower, .. }, state| {
            let id = state.block(block)?;
            if lower.block.is_some() {
                return Err(fault("the block before has no branch or return at its end"));
            }
            if std::mem::replace(&mut state.is_begun[id], true) {
                return Err(fault("this block has been begun before"));
            }
            lower.begin_block(id);
            Ok(())
        });
    }

    /// A value that depends on the block that led here. Phis come first in their block.
    #[track_caller]
    pub fn phi(&mut self, ty: Type) -> Value {
        self.instruction([], |lower, []| Ok(lower.phi(ty.lower()?, Flags::NONE)))
    }

    /// Gives a phi its value for each block that branches to its own.
    #[track_caller]
    pub fn set_incoming(&mut self, phi: Value, incoming: &[(Block, Value)]) {
        self.attempt(|Module { lower, .. }, state| {
            let phi = state.value(phi)?;
            if !lower.body[phi].op.is_phi() {
                return Err(fault("this value is no phi"));
            }
            let pair = |&(block, value)| Ok((state.block(block)?, state.value(value)?));
            let incoming = incoming.iter().map(pair).collect::<Result<Vec<_>>>()?;
            lower.body.set_incoming(phi, &incoming);
            Ok(())
        });
    }

    #[track_caller]
    fn end(&mut self, op: Op, values: &[Value], blocks: &[Block]) {
        self.append(|module, state| {
            let blocks = blocks.iter().map(|&it| state.block(it)).collect::<Result<Vec<_>>>()?;
            module.lower.terminate(op, &state.values(values)?, &blocks).map(|()| None)
        });
    }

    /// Ends the block by going to another.
    #[track_caller]
    pub fn jump(&mut self, to: Block) {
        self.end(Op::Jump, &[], &[to]);
    }

    /// Ends the block by going to one of two. Each lane goes its own way.
    #[track_caller]
    pub fn branch(&mut self, condition: Value, if_true: Block, if_false: Block) {
        self.end(Op::Branch, &[condition], &[if_true, if_false]);
    }

    /// Ends the block by going to that of the case which equals `value`, or else to `default`.
    #[track_caller]
    pub fn switch(&mut self, value: Value, cases: &[(i64, Block)], default: Block) {
        let (mut values, mut blocks) = (vec![value], vec![default]);
        for &(number, block) in cases {
            values.push(self.int(value.ty, number));
            blocks.push(block);
        }
        self.end(Op::Switch, &values, &blocks);
    }

    /// Ends the block by returning.
    #[track_caller]
    pub fn ret(&mut self, result: Option<Value>) {
        self.end(Op::Return, result.as_slice(), &[]);
    }

    /// Ends a block that no lane reaches the end of.
    #[track_caller]
    pub fn unreachable(&mut self) {
        self.end(Op::Unreachable, &[], &[]);
    }
}
