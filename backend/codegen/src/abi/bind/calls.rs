//! Both sides of a call: passing and receiving arguments, giving and taking the result.

use super::Binder;
use crate::abi::arguments::copy_layout;
use crate::abi::{Location, Part, Passes, Plan};
use std::borrow::Cow;
use wavec_ir::{Access, Error, Extension, Flags, Op, Param, Signature, Space, TargetOp, Type};
use wavec_ir::{Value, WaveOp};

const PRIVATE: Type = Type::pointer(Space::PRIVATE);

/// A call as the IR states it.
pub(super) struct Call<'a> {
    pub op: Op,
    pub callee: &'a Plan,
    pub signature: Cow<'a, Signature>,
    /// The callee of an indirect call.
    pub pointer: Option<Value>,
    pub arguments: Vec<Value>,
}

/// What a `byval` argument points to.
#[derive(Clone, Copy)]
pub(super) struct Copied {
    ty: Type,
    size: u32,
    align: u32,
}

impl Copied {
    pub fn at(self, pointer: Value) -> (Value, Access) {
        (pointer, Access::aligned(self.align))
    }
}

/// The latest call's result, which a return can pass on in the registers that it came in.
pub(super) struct Returned {
    call: Value,
    extension: Extension,
    parts: Vec<Value>,
}

/// How many of a plan's entry registers hold inputs; the rest hold arguments.
fn input_registers(plan: &Plan) -> usize {
    let in_registers = |part: &&Part| matches!(part.location, Location::Register(_));
    plan.entry.len() - plan.arguments.iter().filter(in_registers).count()
}

fn returns_in_memory(plan: &Plan) -> bool {
    plan.arguments.first().is_some_and(|part| part.passes == Passes::ResultAddress)
}

impl<'a> Binder<'a> {
    fn result_access(&self, ty: Type) -> Access {
        Access::aligned(self.cx.module.types.align(ty).min(self.cx.plan.convention.stack_alignment))
    }

    pub(super) fn receive_arguments(&mut self, old: &[Value]) {
        let plan = self.cx.plan;
        let params = &self.cx.module.functions[self.cx.function].signature.params;
        let mut registers = input_registers(plan)..;
        let mut parts = Vec::with_capacity(plan.arguments.len());
        for part in &plan.arguments {
            let copied = self.copied(params, part);
            parts.push(match part.location {
                Location::Register(_) => self.body.params[registers.next().unwrap_or_default()],
                Location::Stack(offset) => {
                    let (slot, access) = self.stack_slot(TargetOp::IncomingStack, offset);
                    match copied {
                        Some(copied) if offset.is_multiple_of(copied.align) => slot,
                        Some(copied) => self.copy((slot, access), copied),
                        None => self.emit(Op::Load(access), Type::I32, &[slot]),
                    }
                }
            });
        }
        let mut parts = parts.into_iter().peekable();
        self.result_address = returns_in_memory(plan).then(|| self.join(PRIVATE, &mut parts));
        let skipped = plan.shader.as_ref().map_or(&[][..], |shader| &shader.skipped);
        for (index, (&old, param)) in (0..).zip(old.iter().zip(params)) {
            let is_copy = |&part: &Value| param.byval.is_some() && self.body[part].ty == PRIVATE;
            self.replacements[old] = match parts.next_if(is_copy) {
                Some(copy) => copy,
                None if skipped.contains(&index) => self.body.undef(param.ty),
                None => self.join(param.ty, &mut parts),
            };
        }
    }

    pub(super) fn give_result(&mut self, inst: Value) {
        let Some(&result) = self.body.args(inst).first() else { return };
        let extension = self.cx.module.functions[self.cx.function].signature.result.extension;
        let is_ready = |it: &Returned| {
            it.call == result && (it.extension == extension || extension == Extension::None)
        };
        let mut parts = Vec::new();
        if let Some(address) = self.result_address {
            let access = self.result_access(self.body[result].ty);
            self.emit(Op::Store(access), Type::VOID, &[address, result]);
        } else if let Some(returned) = self.returned.take().filter(is_ready) {
            parts = returned.parts;
        } else {
            self.split(result, extension, &mut parts);
        }
        for (part, (reg, _)) in parts.iter_mut().zip(&self.cx.plan.results) {
            if !reg.is_vgpr() {
                let first_lane = Op::Target(TargetOp::Wave(WaveOp::ReadFirstLane));
                *part = self.emit(first_lane, Type::I32, &[*part]);
            }
        }
        self.body.set_args(inst, &parts);
    }

    pub(super) fn read_call(&self, inst: Value) -> Result<Call<'a>, Error> {
        let (op, mut arguments) = (self.body[inst].op, self.body.args(inst).to_vec());
        let (signature, pointer) = match op {
            Op::CallIndirect(index) => (
                Cow::Owned(self.body.signatures[index as usize].clone()),
                Some(arguments.remove(0)),
            ),
            Op::Call(function) => {
                (Cow::Borrowed(&self.cx.module.functions[function].signature), None)
            }
            _ => unreachable!("only a call has a callee"),
        };
        let types = arguments.iter().map(|&argument| self.body[argument].ty);
        if self.body[inst].ty != signature.result.ty
            || !types.eq(signature.params.iter().map(|param| param.ty))
        {
            return Err(Error::at(self.line, "the call's types are not those of its callee"));
        }
        Ok(Call { op, callee: self.cx.callee(op), signature, pointer, arguments })
    }

    /// Rewrites a call, and gives its result.
    pub(super) fn call(&mut self, inst: Value) -> Result<Option<Value>, Error> {
        let (call, ty) = (self.read_call(inst)?, self.body[inst].ty);
        // A callee that is given room in this frame cannot take the frame over.
        let lends = returns_in_memory(call.callee)
            || call.signature.params.iter().any(|it| it.byval.is_some());
        let flags = if lends { Flags::NONE } else { self.body[inst].flags };
        let room = returns_in_memory(call.callee).then(|| self.room(ty, self.result_access(ty)));
        let parts = self.call_with(&call, room, flags);
        if let Some(room) = room {
            return Ok(Some(self.emit(Op::Load(self.result_access(ty)), ty, &[room])));
        }
        let result = (ty != Type::VOID).then(|| self.join(ty, &mut parts.iter().copied()));
        self.returned =
            Some(Returned { call: inst, extension: call.signature.result.extension, parts });
        Ok(result)
    }

    /// Makes the call and gives the parts of its result, unless that goes to `room`.
    pub(super) fn call_with(
        &mut self,
        call: &Call,
        room: Option<Value>,
        flags: Flags,
    ) -> Vec<Value> {
        let mut passed = self.inputs_for(call.callee, call.pointer);
        let parts = self.split_arguments(call, room);
        self.pass(call, parts, &mut passed);
        let made = self.emit_flagged(call.op, Type::VOID, &passed, flags);
        self.call_results(call.callee, made)
    }

    /// The operands of a call that come before its arguments.
    pub(super) fn inputs_for(&mut self, callee: &Plan, pointer: Option<Value>) -> Vec<Value> {
        let registers = &callee.entry[..input_registers(callee)];
        pointer
            .into_iter()
            .chain(registers.iter().map(|&(reg, _)| self.input_for(callee, reg)))
            .collect()
    }

    pub(super) fn call_results(&mut self, callee: &Plan, call: Value) -> Vec<Value> {
        let results = (0..callee.results.len() as u16).map(TargetOp::CallResult);
        results.map(|op| self.emit(Op::Target(op), Type::I32, &[call])).collect()
    }

    /// Room for a `ty` in this function's frame.
    fn room(&mut self, ty: Type, Access { align_log2, .. }: Access) -> Value {
        let size = self.cx.module.types.size(ty) as u32;
        let (op, count) = (Op::Alloca { ty, size, align_log2 }, self.dword(1));
        let room = self.body.make(op, PRIVATE, &[count], Flags::NONE, self.line);
        self.allocas.push(room);
        room
    }

    pub(super) fn copied(&self, params: &[Param], part: &Part) -> Option<Copied> {
        let Passes::Argument(at) = part.passes else { return None };
        let param = &params[at as usize];
        let (size, align) = copy_layout(&self.cx.module.types, param)?;
        Some(Copied { ty: param.byval?, size: size as u32, align })
    }

    /// A copy in this function's frame.
    pub(super) fn copy(&mut self, from: (Value, Access), copied: Copied) -> Value {
        let copy = self.room(copied.ty, Access::aligned(copied.align));
        self.copy_to(copied.at(copy), from, copied);
        copy
    }

    pub(super) fn copy_to(&mut self, to: (Value, Access), from: (Value, Access), copied: Copied) {
        let op = Op::MemCopy { to: to.1, from: from.1, may_overlap: false };
        let size = self.dword(copied.size);
        self.emit(op, Type::VOID, &[to.0, from.0, size]);
    }

    /// One value for each part of the callee's plan. A `byval` argument is still its original.
    pub(super) fn split_arguments(&mut self, call: &Call, room: Option<Value>) -> Vec<Value> {
        let mut parts = Vec::with_capacity(call.callee.arguments.len());
        parts.extend(room.map(|room| self.emit(Op::PtrToInt, Type::I32, &[room])));
        for (&argument, param) in call.arguments.iter().zip(&call.signature.params) {
            match param.byval {
                Some(_) => parts.push(argument),
                None => self.split(argument, param.extension, &mut parts),
            }
        }
        parts
    }

    /// Stores what goes on the stack, and appends what goes in registers to `passed`.
    fn pass(&mut self, call: &Call, parts: Vec<Value>, passed: &mut Vec<Value>) {
        for (value, part) in parts.into_iter().zip(&call.callee.arguments) {
            match (part.location, self.copied(&call.signature.params, part)) {
                (Location::Register(_), None) => passed.push(value),
                (Location::Register(_), Some(copied)) => {
                    let copy = self.copy(copied.at(value), copied);
                    passed.push(self.emit(Op::PtrToInt, Type::I32, &[copy]));
                }
                (Location::Stack(offset), copied) => {
                    let (slot, access) = self.stack_slot(TargetOp::OutgoingStack, offset);
                    match copied {
                        Some(copied) => self.copy_to((slot, access), copied.at(value), copied),
                        None => _ = self.emit(Op::Store(access), Type::VOID, &[slot, value]),
                    }
                }
            }
        }
    }
}
