//! Chooses machine instructions, in one walk over legal IR whose values are classified.
//!
//! A value is held as *parts*: one operand for each dword, or one for a whole lane mask. Packing,
//! unpacking and casting only pass parts on; dwords are made consecutive when an instruction needs
//! them so. Every instruction is selected where it stands. A pattern that absorbs its operand's
//! definition leaves that dead, and `combine` removes it.

mod address;
mod assembly;
mod atomic;
mod buffer;
mod builder;
mod call;
mod clamp;
mod compare;
mod controls;
mod described;
mod exec;
mod export;
mod float;
mod image;
mod integer;
mod lanes;
mod mask;
mod matrix;
mod memory;
mod ordering;
mod phi;
mod scalar;
mod stack;
mod substitute;
mod values;
mod waterfall;
mod wave;
mod wide;

use crate::classify::{Class, Classes};
use crate::context::Context;
use crate::edit::{EdgeValues, KnownAlignment};
use crate::mir::{self, Operand};
use crate::reconverge::Layout;
use builder::Builder;
use std::cell::OnceCell;
use wavec_ir::{Block, Body, Error, IdMap, Op, TargetOp, Type, Value};

type Result<T = ()> = std::result::Result<T, Error>;

/// What selection knows of one IR value.
#[derive(Clone, Copy)]
struct Slot {
    /// Where its parts start in [`Selector::parts`].
    first_part: u32,
    uses: u32,
    block: Block,
    /// Whether a use wants it other than sign-extended.
    plain_use: bool,
    /// Whether its instruction already does the work of an operand's.
    fused: bool,
    lanes: mask::Lanes,
}

struct Selector<'a> {
    cx: &'a Context<'a>,
    body: &'a Body,
    layout: &'a Layout,
    classes: &'a Classes,
    alignment: OnceCell<KnownAlignment>,
    b: Builder,
    slots: IdMap<Value, Slot>,
    parts: Vec<Operand>,
    joins: exec::Joins,
    carriers: phi::Carriers,
    edges: EdgeValues,
    /// Each alloca's offset in the frame, in the order of their values.
    allocas: Vec<(Value, u32)>,
    return_address: Operand,
    /// The lanes that are no helpers, if there are any that are.
    live: Operand,
    /// Where the latest strict computation began.
    strict_block: mir::Block,
    block: Block,
    /// The index in its block of the instruction being selected.
    position: usize,
}

pub fn run(body: &Body, layout: &Layout, classes: &Classes, cx: &Context) -> Result<mir::Function> {
    let mut selector = Selector {
        cx,
        body,
        layout,
        classes,
        alignment: OnceCell::new(),
        b: Builder::new(cx.target, body.values.len()),
        slots: IdMap::default(),
        parts: Vec::with_capacity(2 * body.values.len()),
        joins: exec::Joins::default(),
        carriers: phi::Carriers::default(),
        edges: EdgeValues::new(body),
        allocas: Vec::new(),
        return_address: Operand::None,
        live: Operand::None,
        strict_block: mir::Block::NONE,
        block: Body::ENTRY,
        position: 0,
    };
    selector.b.function.line = cx.line();
    selector.survey();
    selector.lay_out_frame()?;
    selector.plan_joins();
    for block in body.blocks.ids() {
        selector.enter_block(block);
        if block == Body::ENTRY {
            selector.start();
        }
        let (&last, insts) = body.blocks[block].insts.split_last().expect("a terminator");
        let tail_call = selector.tail_call(block);
        for (position, &value) in insts[..tail_call.unwrap_or(insts.len())].iter().enumerate() {
            selector.position = position;
            selector.select(value)?;
            selector.refuse_lacking(value)?;
        }
        match tail_call {
            Some(position) => selector.jump_to_callee(insts[position]),
            None => selector.leave_block(last),
        }
        selector.refuse_lacking(last)?;
    }
    Ok(selector.link_blocks())
}

impl Selector<'_> {
    /// Counts uses, and notes where each value is defined and whether the function calls.
    fn survey(&mut self) {
        let body = self.body;
        let unseen = Slot {
            first_part: u32::MAX,
            uses: 0,
            block: Block::NONE,
            plain_use: false,
            fused: false,
            lanes: mask::Lanes::Loose,
        };
        self.slots = IdMap::filled(body.values.len(), unseen);
        for block in body.blocks.ids() {
            let tail_call = self.tail_call(block);
            for (position, &value) in body.blocks[block].insts.iter().enumerate() {
                let op = body[value].op;
                self.slots[value].block = block;
                let frame = &mut self.b.function.frame;
                match op {
                    Op::Call(_) | Op::CallIndirect(_) => {
                        frame.has_calls |= tail_call != Some(position)
                    }
                    Op::Target(TargetOp::GrowStack(_) | TargetOp::SaveStack) => {
                        (frame.has_calls, frame.is_dynamic) = (true, true);
                    }
                    _ => {}
                }
                for &arg in body.args(value) {
                    self.slots[arg].uses += 1;
                    self.slots[arg].plain_use |= !matches!(op, Op::SExt);
                }
            }
        }
    }

    #[inline]
    fn refuse_lacking(&self, value: Value) -> Result {
        self.b.lacking.map_or(Ok(()), |opcode| {
            let line = Some(self.body[value].line).filter(|&line| line != 0);
            Err(mir::lacks(&self.cx.target, opcode, line.unwrap_or(self.cx.line())))
        })
    }

    fn select(&mut self, value: Value) -> Result {
        use Op::*;
        let inst = &self.body[value];
        self.b.line = mir::Line(inst.line);
        match inst.op {
            Phi(_) => self.read_phi(value),
            Bitcast | PtrToInt | IntToPtr | AddrSpaceCast | Trunc => self.alias(value, 0),
            Freeze => self.freeze(value),
            Target(TargetOp::Unpack(first)) => self.alias(value, first.into()),
            Target(TargetOp::Pack) => self.pack(value),
            Target(TargetOp::Opaque { .. }) => {
                let register = self.in_registers(self.body.arg(value, 0), self.file(value));
                self.define(value, register)
            }
            Target(TargetOp::Escape) => self.escape(value),

            And | Or | Xor | Select if inst.ty == Type::I1 => self.mask_logic(value),
            ICmp(_) | FCmp(_) => self.compare(value),
            Select => self.choose(value),
            ZExt | SExt => self.extend(value),
            Add | Sub | Mul | Shl | LShr | AShr | PtrAdd if inst.ty.bits() == 64 => {
                self.wide(value)
            }
            Add | Sub | Mul | UMulHigh | SMulHigh | And | Or | Xor | Shl | LShr | AShr | SMin
            | SMax | UMin | UMax | Abs | UAddSat | USubSat | SAddSat | SSubSat | Ctlz | Cttz
            | Ctpop | Bswap | BitReverse | Fshr | PtrAdd
                if inst.ty.bits() == 32 =>
            {
                let result = match self.class(value) {
                    Class::Scalar => self.scalar_integer(value),
                    _ => self.vector_integer(value),
                };
                self.define(value, result);
            }

            FNeg | FAbs => self.change_sign(value),
            FAdd | FSub | FMul | Fma | FMulAdd | MinNum | MaxNum | Floor | Ceil | FTrunc
            | RoundEven | Canonicalize | Ldexp => self.float(value),
            FDiv { .. } => self.divide(value),
            FpExt | FpTrunc | FpToSi | FpToUi | SiToFp | UiToFp => self.convert(value),
            Target(TargetOp::Instruction(number)) => self.instruction(value, number),
            Target(TargetOp::Clamped(number)) => self.clamped(value, number),

            Alloca { .. } | Target(TargetOp::IncomingStack | TargetOp::OutgoingStack) => {
                self.frame_pointer(value)?;
            }
            Target(TargetOp::Architected(number)) => {
                self.take(value, (wavec_target::Reg(number), 1))
            }
            Target(TargetOp::Aperture(space)) => self.aperture(value, space),
            Load(access) => self.load(value, access)?,
            Store(access) => self.store(value, access)?,
            Atomic(_, access) | CmpXchg(access) => self.atomic(value, access)?,
            Fence(access) => self.fence(access),

            Call(_) | CallIndirect(_) => self.call(value),
            Target(TargetOp::Assembly(index)) => self.assembly(value, index)?,
            Target(TargetOp::CallResult(_) | TargetOp::AssemblyResult(_)) => {}
            Target(TargetOp::Buffer(access)) => self.buffer(value, access)?,
            Target(TargetOp::Image(access)) => self.image(value, access)?,
            Target(TargetOp::Lanes(op)) => self.lane_operation(value, op)?,
            Target(TargetOp::Matrix(op)) => self.matrix(value, op),
            Target(TargetOp::Export(export)) => self.export(value, export),
            Target(TargetOp::Described(row, nature)) => self.described(value, row, nature)?,
            Target(TargetOp::LoadIntoLds { opcode, cache }) => {
                self.load_into_lds(value, opcode, cache)
            }
            Target(TargetOp::Clock { is_steady }) => self.clock(value, is_steady),
            Target(TargetOp::GrowStack(align_log2)) => self.grow_stack(value, align_log2),
            Target(TargetOp::SaveStack) => self.save_stack(value),
            Target(TargetOp::RestoreStack) => self.restore_stack(value),
            Target(TargetOp::Barrier) => self.barrier(),
            Target(TargetOp::Trap) => self.trap(value)?,
            Target(TargetOp::Wave(op)) => self.wave(value, op),
            op => unreachable!("legalization left {op:?} on line {}", inst.line),
        }
        Ok(())
    }
}
