//! Both sides of a call: passing and receiving arguments, giving and taking the result.

use super::Binder;
use crate::abi::arguments::copy_layout;
use crate::abi::{Location, Part, Passes, Plan};
use wavec_ir::{Access, Error, Flags, Op, Param, Signature, Space, TargetOp, Type, Value, WaveOp};

const PRIVATE: Type = Type::pointer(Space::PRIVATE);

/// How many of a plan's entry registers hold inputs; the rest hold arguments.
fn input_registers(plan: &Plan) -> usize {
    let in_registers = |part: &&Part| matches!(part.location, Location::Register(_));
    plan.entry.len() - plan.arguments.iter().filter(in_registers).count()
}

fn returns_in_memory(plan: &Plan) -> bool {
    plan.arguments.first().is_some_and(|part| part.passes == Passes::ResultAddress)
}

impl Binder<'_> {
    fn result_access(&self, ty: Type) -> Access {
        Access::aligned(self.cx.module.types.align(ty).min(self.cx.plan.convention.stack_alignment))
    }

    pub(super) fn receive_arguments(&mut self, old: &[Value]) {
        let plan = self.cx.plan;
        let params = &self.cx.module.functions[self.cx.function].signature.params;
        let is_stacked = |param: &Param| param.byval.is_some() && !plan.convention.byval_by_address;
        let mut registers = input_registers(plan)..;
        let mut parts = Vec::with_capacity(plan.arguments.len());
        for part in &plan.arguments {
            let is_copy =
                matches!(part.passes, Passes::Argument(at) if is_stacked(&params[at as usize]));
            parts.push(match part.location {
                Location::Register(_) => self.body.params[registers.next().unwrap_or_default()],
                Location::Stack(offset) => match self.stack_slot(TargetOp::IncomingStack, offset) {
                    (copy, _) if is_copy => copy,
                    (slot, access) => self.emit(Op::Load(access), Type::I32, &[slot]),
                },
            });
        }
        let mut parts = parts.into_iter();
        self.result_address = returns_in_memory(plan).then(|| self.join(PRIVATE, &mut parts));
        let skipped = plan.shader.as_ref().map_or(&[][..], |shader| &shader.skipped);
        for (index, (&old, param)) in (0..).zip(old.iter().zip(params)) {
            self.replacements[old] = if skipped.contains(&index) {
                self.body.undef(param.ty)
            } else if is_stacked(param) {
                parts.next().expect("a copy is one part")
            } else {
                self.join(param.ty, &mut parts)
            };
        }
    }

    pub(super) fn give_result(&mut self, inst: Value) {
        let Some(&result) = self.body.args(inst).first() else { return };
        let mut parts = Vec::new();
        if let Some(address) = self.result_address {
            let access = self.result_access(self.body[result].ty);
            self.emit(Op::Store(access), Type::VOID, &[address, result]);
        } else {
            let signature = &self.cx.module.functions[self.cx.function].signature;
            self.split(result, signature.result.extension, &mut parts);
        }
        for (part, (reg, _)) in parts.iter_mut().zip(&self.cx.plan.results) {
            if !reg.is_vgpr() {
                let first_lane = Op::Target(TargetOp::Wave(WaveOp::ReadFirstLane));
                *part = self.emit(first_lane, Type::I32, &[*part]);
            }
        }
        self.body.set_args(inst, &parts);
    }

    /// Rewrites a call, and gives its result.
    pub(super) fn call(&mut self, inst: Value) -> Result<Option<Value>, Error> {
        let (op, ty) = (self.body[inst].op, self.body[inst].ty);
        let (callee, mut arguments) = (self.cx.callee(op), self.body.args(inst).to_vec());
        let (indirect, mut passed);
        let signature = match op {
            Op::CallIndirect(index) => {
                (indirect, passed) =
                    (self.body.signatures[index as usize].clone(), vec![arguments.remove(0)]);
                &indirect
            }
            Op::Call(function) => {
                passed = Vec::new();
                &self.cx.module.functions[function].signature
            }
            _ => unreachable!("only a call has a callee"),
        };
        let types = arguments.iter().map(|&argument| self.body[argument].ty);
        if ty != signature.result.ty || !types.eq(signature.params.iter().map(|param| param.ty)) {
            return Err(Error::at(self.line, "the call's types are not those of its callee"));
        }

        for &(reg, _) in &callee.entry[..input_registers(callee)] {
            passed.push(self.input_for(callee, reg));
        }
        let room = returns_in_memory(callee).then(|| self.room(ty, self.result_access(ty)));
        self.pass(callee, signature, room, &arguments, &mut passed);
        let call = self.emit_flagged(op, Type::VOID, &passed, self.body[inst].flags);

        if let Some(room) = room {
            return Ok(Some(self.emit(Op::Load(self.result_access(ty)), ty, &[room])));
        }
        let results = (0..callee.results.len() as u16).map(TargetOp::CallResult);
        let results: Vec<_> =
            results.map(|op| self.emit(Op::Target(op), Type::I32, &[call])).collect();
        Ok((ty != Type::VOID).then(|| self.join(ty, &mut results.into_iter())))
    }

    /// Room for a `ty` in this function's frame.
    fn room(&mut self, ty: Type, Access { align_log2, .. }: Access) -> Value {
        let size = self.cx.module.types.size(ty) as u32;
        let (op, count) = (Op::Alloca { ty, size, align_log2 }, self.dword(1));
        let room = self.body.make(op, PRIVATE, &[count], Flags::NONE, self.line);
        self.allocas.push(room);
        room
    }

    fn copy_argument(&mut self, to: (Value, Access), from: Value, (size, align): (u64, u32)) {
        let op = Op::MemCopy { to: to.1, from: Access::aligned(align), may_overlap: false };
        let size = self.dword(size as u32);
        self.emit(op, Type::VOID, &[to.0, from, size]);
    }

    /// Stores what goes on the stack, and appends what goes in registers to `passed`.
    fn pass(
        &mut self,
        callee: &Plan,
        signature: &Signature,
        room: Option<Value>,
        arguments: &[Value],
        passed: &mut Vec<Value>,
    ) {
        let mut parts = Vec::with_capacity(callee.arguments.len());
        parts.extend(room.map(|room| self.emit(Op::PtrToInt, Type::I32, &[room])));
        let (types, by_address) = (&self.cx.module.types, callee.convention.byval_by_address);
        for (&argument, param) in arguments.iter().zip(&signature.params) {
            match param.byval.zip(copy_layout(types, param)) {
                Some((ty, layout)) if by_address => {
                    let access = Access::aligned(layout.1);
                    let copy = self.room(ty, access);
                    self.copy_argument((copy, access), argument, layout);
                    self.split(copy, param.extension, &mut parts);
                }
                Some(_) => parts.push(argument),
                None => self.split(argument, param.extension, &mut parts),
            }
        }
        for (value, part) in parts.into_iter().zip(&callee.arguments) {
            let Location::Stack(offset) = part.location else {
                passed.push(value);
                continue;
            };
            let slot = self.stack_slot(TargetOp::OutgoingStack, offset);
            if let Passes::Argument(at) = part.passes
                && let Some(layout) = copy_layout(types, &signature.params[at as usize])
                && !by_address
            {
                self.copy_argument(slot, value, layout);
            } else {
                self.emit(Op::Store(slot.1), Type::VOID, &[slot.0, value]);
            }
        }
    }
}
