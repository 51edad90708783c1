//! The walk that rebuilds a body, giving each old value a list of legal *parts*.
//!
//! The parts of an aggregate are those of its members, and the parts of a vector those of its
//! elements, in order. A scalar has one part, or one for each 64 bits if it is wider; see
//! [`layout::part_type`]. Blocks keep their numbers and are visited in preorder of the dominator
//! tree, so only a phi can meet a value that has no parts yet.

mod access;
mod address;
mod aggregate;
mod buffer;
mod described;
mod export;
mod fat;
mod image;
mod into_lds;
mod intrinsic;
mod lanes;
mod layout;
mod matrix;
mod packed;
mod phi;
mod reduction;
mod scalar;
mod state;
mod vector;
mod wave;

use super::builder::{Builder, Sign};
use super::demand::{Demand, demands};
use super::expand::Limbs;
use crate::context::Context;
use intrinsic::{Arguments, Intrinsic};
use layout::part_count;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::ops::Range;
use wavec_ir::{
    Block, Body, Cfg, Dominators, Error, Flags, FunctionId, IdMap, Op, TargetOp, Type, Value,
};

type Result<T = ()> = std::result::Result<T, Error>;

/// A short function can ask for any amount of code, by arithmetic on long vectors of wide integers.
const MAX_OPERATIONS: usize = 1 << 22;

/// The parts or the dwords of one value.
type Parts = SmallVec<[Value; 16]>;

/// Where a value's parts are in [`Splitter::parts`].
#[derive(Clone, Copy)]
struct Span {
    start: u32,
    end: u32,
}

impl Span {
    const NONE: Self = Self { start: u32::MAX, end: u32::MAX };

    fn is_none(self) -> bool {
        self.start == u32::MAX
    }

    fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

pub use buffer::resized_load;
pub use fat::split_fat_phis;
pub use intrinsic::has_effect;

pub struct Splitter<'a> {
    old: &'a Body,
    cx: &'a Context<'a>,
    cfg: &'a Cfg,
    builder: Builder<'a>,
    demands: IdMap<Value, Demand>,
    spans: IdMap<Value, Span>,
    parts: Vec<Value>,
    /// Each finished block's terminator. It is appended last, after what later phis need.
    terminators: IdMap<Block, Value>,
    open_phis: Vec<phi::OpenPhi>,
    intrinsics: FxHashMap<FunctionId, (Intrinsic, Option<Arguments>)>,
    aggregates: aggregate::Aggregates,
    /// A branch or a phi has become trivial.
    flow_changed: bool,
}

/// The rebuilt body, dead instructions included.
pub struct Split {
    pub body: Body,
    /// Whether the control flow needs cleaning up.
    pub flow_changed: bool,
}

pub fn split(old: &Body, cx: &Context) -> Result<Split> {
    let cfg = Cfg::new(old);
    let dominators = Dominators::new(&cfg);
    let mut splitter = Splitter {
        old,
        cx,
        cfg: &cfg,
        builder: Builder::new(old, &dominators, cx.target, cx.plan.mode),
        demands: demands(old, &cfg),
        spans: IdMap::filled(old.values.len(), Span::NONE),
        parts: Vec::with_capacity(2 * old.values.len()),
        terminators: IdMap::filled(old.blocks.len(), Value::NONE),
        open_phis: Vec::new(),
        intrinsics: FxHashMap::default(),
        aggregates: Default::default(),
        flow_changed: false,
    };
    splitter.parameters()?;
    for block in dominators.preorder() {
        splitter.block(block)?;
    }
    splitter.close_phis()?;
    let Splitter { builder: Builder { mut body, .. }, terminators, flow_changed, .. } = splitter;
    for &block in &cfg.order {
        body.blocks[block].insts.push(terminators[block]);
    }
    let has_unreachable = cfg.order.len() != body.blocks.len();
    if has_unreachable {
        body.reorder_blocks(&cfg.order);
    }
    Ok(Split { body, flow_changed })
}

impl Splitter<'_> {
    fn parameters(&mut self) -> Result {
        for (index, &param) in self.old.params.iter().enumerate() {
            let (op, ty) = (self.old[param].op, self.old[param].ty);
            let register = self.builder.floating(op, self.register_type(ty)?);
            self.builder.body.params.push(register);
            if let Some(bits) = self.cx.plan.known_width(index) {
                self.builder.learn(register, |facts| facts.at_most((1 << bits) - 1));
            }
            self.define_from_register(param, register)?;
        }
        Ok(())
    }

    fn block(&mut self, block: Block) -> Result {
        let phis = self.old.phis(block);
        self.builder.block = block;
        self.phis(block, phis)?;
        for &value in &self.old.blocks[block].insts[phis.len()..] {
            if self.demands[value].bits != 0 {
                self.builder.line = self.old[value].line;
                self.instruction(value)?;
                self.check_size()?;
            }
        }
        Ok(())
    }

    #[inline]
    fn check_size(&self) -> Result {
        match self.builder.body.values.len().max(self.parts.len() / 16) > MAX_OPERATIONS {
            true => Err(self
                .error(format!("the function has over {MAX_OPERATIONS} operations on registers"))),
            false => Ok(()),
        }
    }

    fn instruction(&mut self, value: Value) -> Result {
        let (inst, args) = (&self.old[value], self.old.args(value));
        for &arg in args {
            self.split_constant(arg)?;
        }
        match inst.op {
            Op::Bitcast => self.bitcast(value),
            Op::Select => self.select(value),
            Op::Freeze => {
                let parts = self
                    .parts(args[0])
                    .into_iter()
                    .map(|part| self.builder.freeze(part))
                    .collect::<Parts>();
                self.define(value, &parts)
            }
            Op::ExtractElement => self.extract_element(value),
            Op::InsertElement => self.insert_element(value),
            Op::Shuffle => self.shuffle(value),
            Op::ExtractValue(index) => self.extract_value(value, index),
            Op::InsertValue(index) => self.insert_value(value, index),
            Op::PtrAdd | Op::AddrSpaceCast if fat::is_fat(inst.ty) => self.fat_pointer(value),
            Op::Load(access) | Op::Store(access) | Op::Atomic(_, access) | Op::CmpXchg(access)
                if fat::is_fat(self.old[args[0]].ty) =>
            {
                self.fat_access(value, access)
            }
            Op::PtrAdd if !inst.ty.is_vector() => self.address(value),
            Op::Alloca { .. } => self.alloca(value),
            Op::Load(access) => self.load(value, access),
            Op::Store(access) => self.store(value, access),
            Op::Atomic(..) | Op::CmpXchg(_) => self.atomic(value),
            Op::Call(callee)
                if self.cx.module.functions[callee].symbol.name.starts_with("llvm.") =>
            {
                self.intrinsic(value, callee)
            }
            Op::Target(TargetOp::Pack | TargetOp::Unpack(_)) => self.regroup(value),
            Op::Target(TargetOp::Opaque { .. }) => self.by_registers(value, inst.op),
            Op::Target(TargetOp::CallResult(_) | TargetOp::AssemblyResult(_)) => {
                let (call, ty) = (self.part(args[0]), self.register_type(inst.ty)?);
                let register = self.builder.append(inst.op, ty, &[call], inst.flags);
                self.define_from_register(value, register)
            }
            Op::Call(_) | Op::CallIndirect(_) | Op::Fence(_) | Op::Target(_) => self.keep(value),
            Op::Jump | Op::Branch | Op::Return | Op::Unreachable => self.terminator(value),
            Op::Switch | Op::MemCopy { .. } | Op::MemSet(_) => Err(self.unsupported(value)),
            _ => self.elementwise(value),
        }
    }

    /// Copies an instruction whose operands and result are registers already.
    fn keep(&mut self, value: Value) -> Result {
        let (inst, args) = (&self.old[value], self.registers(self.old.args(value))?);
        if inst.ty == Type::VOID {
            let kept = self.builder.append(inst.op, inst.ty, &args, inst.flags);
            return self.define(value, &[kept]);
        }
        let ty = self.register_type(inst.ty)?;
        let register = match inst.op {
            Op::Target(
                TargetOp::Instruction(_) | TargetOp::Aperture(_) | TargetOp::Architected(_),
            ) => self.builder.emit(inst.op, ty, &args, inst.flags),
            _ => self.builder.append(inst.op, ty, &args, inst.flags),
        };
        self.define_from_register(value, register)
    }

    /// Applies `op` to the arguments, which have the result's type, a register at a time.
    fn by_registers(&mut self, value: Value, op: Op) -> Result {
        let (args, ty) = (self.old.args(value), self.old[value].ty);
        if ty.bits() == 0 {
            return Err(self.unsupported(value));
        }
        let is_whole = matches!(ty, Type::I1 | Type::F16 | Type::F32);
        let of = |&arg: &Value| if is_whole { self.parts(arg) } else { self.dwords(arg) };
        let args: SmallVec<[Parts; 2]> = args.iter().map(of).collect();
        let mut registers = args[0].clone();
        for (index, register) in registers.iter_mut().enumerate() {
            let operands: Parts = args.iter().map(|arg| arg[index]).collect();
            *register = self.builder.append(op, self.builder.ty(*register), &operands, Flags::NONE);
        }
        if is_whole {
            self.define(value, &registers)
        } else {
            self.define_from_dwords(value, &registers)
        }
    }

    fn terminator(&mut self, value: Value) -> Result {
        let (op, mut args) = (self.old[value].op, self.registers(self.old.args(value))?);
        let builder = &mut self.builder;
        if op == Op::Branch {
            args[0] = builder.defined(args[0]);
            if let Some((inverse, _)) = builder.with_constant(args[0], Op::Xor) {
                args[0] = inverse;
                builder.body.blocks[builder.block].successors.swap(0, 1);
            }
            let successors = &builder.body.blocks[builder.block].successors;
            self.flow_changed |=
                builder.as_constant(args[0]).is_some() || successors[0] == successors[1];
        }
        self.terminators[builder.block] = builder.make(op, Type::VOID, &args, Flags::NONE);
        Ok(())
    }

    /// Gives `value` its parts if it is a constant that has none yet.
    #[inline]
    fn split_constant(&mut self, value: Value) -> Result {
        if self.spans[value].is_none() { self.split_new_constant(value) } else { Ok(()) }
    }

    fn split_new_constant(&mut self, constant: Value) -> Result {
        let ty = self.old[constant].ty;
        if let Some(bits) = self.old.as_constant(constant).filter(|_| layout::leaf_parts(ty) == 1) {
            let part = self.builder.constant(layout::part_type(ty.element()), bits);
            return self.define(constant, &[part]);
        }
        let (mut parts, mut work) = (Parts::new(), Parts::from_slice(&[constant]));
        while let Some(value) = work.pop() {
            let (op, ty) = (self.old[value].op, self.old[value].ty);
            match op {
                _ if !self.spans[value].is_none() => {
                    parts.extend_from_slice(&self.parts[self.spans[value].range()])
                }
                Op::ConstList | Op::ConstWide => {
                    work.extend(self.old.args(value).iter().rev().copied())
                }
                Op::Global(_) | Op::Function(_) => parts.push(self.builder.floating(op, ty)),
                Op::Const(_) | Op::Undef => {
                    let mut bits = self.old.as_constant(value);
                    for ty in self.part_types(ty)? {
                        parts.push(match bits.as_mut().map(std::mem::take) {
                            Some(bits) => self.builder.constant(ty, bits),
                            None => self.builder.undef(ty),
                        });
                    }
                }
                _ => return Err(self.error("an operand is used where it is not defined")),
            }
        }
        self.define(constant, &parts)
    }

    #[inline]
    fn define(&mut self, value: Value, parts: &[Value]) -> Result {
        let start = self.parts.len() as u32;
        self.parts.extend_from_slice(parts);
        self.spans[value] = Span { start, end: self.parts.len() as u32 };
        Ok(())
    }

    #[inline]
    fn parts(&self, value: Value) -> Parts {
        Parts::from_slice(&self.parts[self.spans[value].range()])
    }

    /// The first part, which is all of most scalars.
    #[inline]
    fn part(&self, value: Value) -> Value {
        self.parts[self.spans[value].start as usize]
    }

    /// A scalar integer, extended or cut to an `i32`.
    fn as_i32(&mut self, value: Value, sign: Sign) -> Value {
        self.builder.change_width(&self.parts(value), self.old[value].ty.bits(), 32, sign)[0]
    }

    /// Calls `lane` with the parts of each element of `value`'s arguments, and joins what it gives.
    /// A scalar argument stands for every element.
    #[inline]
    fn map_lanes(
        &mut self,
        value: Value,
        mut lane: impl FnMut(&mut Builder, &[&[Value]]) -> Option<Limbs>,
    ) -> Result<Parts> {
        let args = self.old.args(value);
        let lanes = args.iter().map(|&arg| self.old[arg].ty.lanes()).max().unwrap_or(1);
        let mut results = Parts::new();
        for index in 0..lanes as usize {
            let element = |&arg: &Value| {
                let (ty, parts) = (self.old[arg].ty, &self.parts[self.spans[arg].range()]);
                let count = part_count(ty.element());
                if ty.is_vector() { &parts[index * count..][..count] } else { parts }
            };
            let elements: SmallVec<[&[Value]; 4]> = args.iter().map(element).collect();
            self.check_size()?;
            let Some(result) = lane(&mut self.builder, &elements) else {
                return Err(self.unsupported(value));
            };
            results.extend_from_slice(&result);
        }
        Ok(results)
    }

    /// As [`Self::map_lanes`], and makes the result `value`'s parts.
    #[inline]
    fn define_by_lanes(
        &mut self,
        value: Value,
        lane: impl FnMut(&mut Builder, &[&[Value]]) -> Option<Limbs>,
    ) -> Result {
        let parts = self.map_lanes(value, lane)?;
        self.define(value, &parts)
    }

    fn error(&self, cause: impl Into<String>) -> Error {
        Error::at(self.builder.line, cause)
    }

    #[cold]
    fn unsupported(&self, value: Value) -> Error {
        let inst = &self.old[value];
        let what = match inst.op {
            Op::Call(callee) => {
                format!("the intrinsic `{}`", self.cx.module.functions[callee].symbol.name)
            }
            op => {
                let types: Vec<_> = self
                    .old
                    .args(value)
                    .iter()
                    .map(|&arg| self.cx.module.types.name(self.old[arg].ty))
                    .collect();
                format!("`{}` of {}", op.name(), types.join(", "))
            }
        };
        self.error(format!("{what} is not supported on {}", self.cx.target.name()))
    }
}
