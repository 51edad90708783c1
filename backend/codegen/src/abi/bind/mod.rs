//! Rewrites a body to its plan, in one walk.
//!
//! Afterwards the parameters are the plan's entry registers, a call's arguments are its callee's,
//! and results are [`TargetOp::CallResult`]s. What lies in memory is loaded and stored by ordinary
//! instructions. No intrinsic reads an input, no cast between address spaces changes a bit, and
//! nothing is loaded through a 32-bit pointer to constant memory.

mod assembly;
mod calls;
mod casts;
mod inputs;
mod jumps;
mod parts;

use super::arguments::Halves;
use super::needs::Meaning;
use crate::context::Context;
use wavec_ir::{Access, Body, Error, Flags, IdMap, Op, Space, TargetOp, Type, Value};

struct Binder<'a> {
    cx: &'a Context<'a>,
    body: &'a mut Body,
    halves: Halves,
    /// The instructions of the block that is being rebuilt.
    out: Vec<Value>,
    line: u32,
    /// What stands for each of the values that the body had, or [`Value::NONE`].
    replacements: IdMap<Value, Value>,
    /// Where a result that is too long for registers goes.
    result_address: Option<Value>,
    /// Room for such results of calls, which joins the entry block at the end.
    allocas: Vec<Value>,
    old_params: Vec<Value>,
    returned: Option<calls::Returned>,
    /// The lanes that entered the function, if it has a `musttail` call.
    entered: Value,
}

pub fn bind(body: &mut Body, cx: &Context) -> Result<(), Error> {
    let replacements = IdMap::filled(body.values.len(), Value::NONE);
    let (out, allocas) = (Vec::new(), Vec::new());
    let mut binder = Binder {
        cx,
        body,
        halves: Halves::of(&cx.target),
        out,
        line: cx.line(),
        replacements,
        result_address: None,
        allocas,
        old_params: Vec::new(),
        returned: None,
        entered: Value::NONE,
    };
    binder.receive();
    for block in binder.body.blocks.ids() {
        let mut insts = std::mem::take(&mut binder.body.blocks[block].insts);
        binder.out.reserve(insts.len());
        for (position, &inst) in insts.iter().enumerate() {
            if binder.is_jump(inst) {
                binder.line = binder.body[inst].line;
                binder.jump(block, inst, &insts[position + 1..])?;
                break;
            }
            binder.visit(inst)?;
        }
        insts.clear();
        binder.body.blocks[block].insts = std::mem::replace(&mut binder.out, insts);
    }
    binder.finish();
    Ok(())
}

impl Binder<'_> {
    #[inline]
    fn is_jump(&self, inst: Value) -> bool {
        let inst = &self.body[inst];
        inst.flags.has(Flags::MUST_TAIL)
            && !matches!(inst.op, Op::Call(callee) if self.cx.plans.meanings[callee] != Meaning::Call)
    }

    #[inline]
    fn visit(&mut self, inst: Value) -> Result<(), Error> {
        let op = self.body[inst].op;
        self.line = self.body[inst].line;
        let replacement = match op {
            Op::Call(callee) => match self.cx.plans.meanings[callee] {
                Meaning::Call => self.call(inst)?,
                Meaning::Reads(input) => Some(self.read_intrinsic(inst, input)?),
                Meaning::ReadsHeader(offset) => Some(self.read_header(inst, offset)?),
                Meaning::IsIn(space) => Some(self.is_in(inst, space)?),
                Meaning::NonNullCast => Some(self.cast(inst, true)?),
                Meaning::Trap => return self.trap(inst),
                Meaning::OtherIntrinsic | Meaning::MovesStack => return self.keep(inst),
            },
            Op::CallIndirect(_) => self.call(inst)?,
            Op::Target(TargetOp::Assembly(index)) => self.assembly(inst, index)?,
            Op::Target(TargetOp::Trap) => return self.trap(inst),
            // Legalization takes buffer pointers apart.
            Op::AddrSpaceCast
                if matches!(
                    self.body[inst].ty.space(),
                    Some(Space::BUFFER_FAT | Space::BUFFER_STRIDED)
                ) =>
            {
                return self.keep(inst);
            }
            Op::AddrSpaceCast => Some(self.cast(inst, false)?),
            Op::Load(_) | Op::MemCopy { .. } => {
                self.widen_source(inst, usize::from(!matches!(op, Op::Load(_))));
                return self.keep(inst);
            }
            Op::Return => {
                self.give_result(inst);
                return self.keep(inst);
            }
            _ => return self.keep(inst),
        };
        self.replacements[inst] = replacement.unwrap_or(Value::NONE);
        Ok(())
    }

    #[inline]
    fn keep(&mut self, inst: Value) -> Result<(), Error> {
        self.out.push(inst);
        Ok(())
    }

    /// Makes the entry registers the parameters, and computes the old parameters from them.
    fn receive(&mut self) {
        let old = std::mem::take(&mut self.body.params);
        for (index, &(reg, _)) in self.cx.plan.entry.iter().enumerate() {
            let input = self.cx.plan.inputs.iter().find(|input| input.place.reg == reg);
            let ty = input.map_or(Type::I32, |input| inputs::type_of(input.input));
            let param = self.body.make(Op::Param(index as u32), ty, &[], Flags::NONE, self.line);
            self.body.params.push(param);
        }
        match &self.cx.plan.kernel {
            Some(kernel) => self.load_kernargs(&old, kernel),
            None => self.receive_arguments(&old),
        }
        old.iter().for_each(|&param| self.body[param].op = Op::Undef);
        self.old_params = old;
        if self.cx.plan.must_jump {
            let all = self.body.constant(Type::I1, 1);
            self.entered = self.ballot(all);
        }
    }

    fn finish(self) {
        let Self { body, replacements, allocas, .. } = self;
        body.blocks[Body::ENTRY].insts.splice(..0, allocas);
        for block in body.blocks.ids() {
            for index in 0..body.blocks[block].insts.len() {
                for arg in body.args_mut(body.blocks[block].insts[index]) {
                    // A replacement is a new value, so it has none itself.
                    match replacements.get(arg.index()) {
                        None | Some(&Value::NONE) => {}
                        Some(&new) => *arg = new,
                    }
                }
            }
        }
    }

    fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        self.emit_flagged(op, ty, args, Flags::NONE)
    }

    fn emit_flagged(&mut self, op: Op, ty: Type, args: &[Value], flags: Flags) -> Value {
        let value = self.body.make(op, ty, args, flags, self.line);
        self.out.push(value);
        value
    }

    fn dword(&mut self, bits: u32) -> Value {
        self.body.constant(Type::I32, bits.into())
    }

    /// `value` as a `ty`, by `op` unless it is one already.
    fn convert(&mut self, op: Op, value: Value, ty: Type) -> Value {
        if self.body[value].ty == ty { value } else { self.emit(op, ty, &[value]) }
    }

    fn offset(&mut self, pointer: Value, bytes: u32) -> Value {
        let ty = self.body[pointer].ty;
        let space = ty.space().expect("only a pointer has an offset");
        if bytes == 0 {
            return pointer;
        }
        let bytes = self.body.constant(space.index_type(), bytes.into());
        self.emit_flagged(Op::PtrAdd, ty, &[pointer, bytes], Flags::INBOUNDS | Flags::NUW)
    }

    /// Loads from `offset` bytes past `base`, constant memory that is aligned to `align`.
    fn load_constant(&mut self, ty: Type, base: Value, align: u32, offset: u32) -> Value {
        let (pointer, access) = (self.offset(base, offset), Access::aligned(align));
        self.emit_flagged(
            Op::Load(access.at_offset(offset.into())),
            ty,
            &[pointer],
            Flags::INVARIANT,
        )
    }

    /// The place `offset` bytes into the arguments that a call passes on the stack.
    fn stack_slot(&mut self, stack: TargetOp, offset: u32) -> (Value, Access) {
        let base = self.emit(Op::Target(stack), Type::pointer(Space::PRIVATE), &[]);
        let access = Access::aligned(self.cx.plan.convention.stack_alignment);
        (self.offset(base, offset), access.at_offset(offset.into()))
    }
}
