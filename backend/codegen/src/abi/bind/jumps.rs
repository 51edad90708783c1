//! A `musttail` call, which must not let the stack grow.
//!
//! A wave can jump only as a whole: lanes that wait in this function need it to come back. So the
//! call is made twice. It is a jump if every lane that entered the function is here, with one callee
//! and the same scalar arguments. Otherwise it is an ordinary call, whose callee has fewer lanes,
//! so such calls nest no deeper than a wave is wide.

use super::Binder;
use super::calls::Call;
use crate::abi::{Location, Passes};
use wavec_ir::{
    Block, Body, Error, Extension, Flags, IntPredicate, Op, TargetOp, Type, Value, WaveOp,
};

impl Binder<'_> {
    /// Ends `block` with the call `inst`, which only `rest` follows.
    pub(super) fn jump(&mut self, block: Block, inst: Value, rest: &[Value]) -> Result<(), Error> {
        let call = self.read_call(inst)?;
        self.check_jump(&call, inst, rest).map_err(|cause| Error::at(self.line, cause))?;

        let parts = self.split_arguments(&call, self.result_address);
        let all = self.body.constant(Type::I1, 1);
        let mut agree = all;
        let pointer = call.pointer.map(|pointer| {
            let mut dwords = Vec::new();
            self.split(pointer, Extension::None, &mut dwords);
            dwords.iter_mut().for_each(|dword| *dword = self.agreed(*dword, &mut agree));
            self.join(self.body[pointer].ty, &mut dwords.into_iter())
        });
        let parts = (parts.into_iter().zip(&call.callee.arguments))
            .map(|(value, part)| match part.location {
                Location::Register(reg)
                    if !reg.is_vgpr() && self.copied(&call.signature.params, part).is_none() =>
                {
                    self.agreed(value, &mut agree)
                }
                _ => value,
            })
            .collect();
        if block == Body::ENTRY && agree == all {
            self.leave(&call, pointer, parts);
            return Ok(());
        }
        let (lanes, entered) = (self.ballot(agree), self.entered);
        let is_whole = self.emit(Op::ICmp(IntPredicate::Eq), Type::I1, &[lanes, entered]);
        self.emit(Op::Branch, Type::VOID, &[is_whole]);
        let test = std::mem::take(&mut self.out);

        self.leave(&call, pointer, parts);
        let jump = std::mem::take(&mut self.out);
        let results = self.call_with(&call, self.result_address, Flags::NONE);
        self.emit(Op::Return, Type::VOID, &results);

        let arms = [jump, std::mem::replace(&mut self.out, test)].map(|insts| {
            let arm = self.body.add_block();
            self.body.blocks[arm].insts = insts;
            arm
        });
        self.body.blocks[block].successors = arms.into_iter().collect();
        Ok(())
    }

    fn leave(&mut self, call: &Call, pointer: Option<Value>, parts: Vec<Value>) {
        let mut passed = self.inputs_for(call.callee, pointer);
        self.pass_in_place(call, parts, &mut passed);
        let jump = self.emit_flagged(call.op, Type::VOID, &passed, Flags::MUST_TAIL);
        let results = self.call_results(call.callee, jump);
        self.emit(Op::Return, Type::VOID, &results);
    }

    fn check_jump(&self, call: &Call, inst: Value, rest: &[Value]) -> Result<(), &'static str> {
        let (own, callee) = (self.cx.plan, call.callee);
        let signature = &self.cx.module.functions[self.cx.function].signature;
        let returns = match *rest {
            [last] if self.body[last].op == Op::Return => {
                self.body.args(last).iter().all(|&result| result == inst)
            }
            [cast, last]
                if self.body[cast].op == Op::Bitcast && self.body[last].op == Op::Return =>
            {
                self.body.args(cast) == [inst] && self.body.args(last) == [cast]
            }
            _ => false,
        };
        if !returns {
            return Err("a `musttail` call must be followed by a return of its result");
        }
        let shape = |it: &wavec_ir::Param| (it.ty, it.inreg, it.byval, it.extension);
        let is_alike = !own.is_entry
            && std::ptr::eq(own.convention, callee.convention)
            && shape(&signature.result) == shape(&call.signature.result)
            && signature.params.iter().map(shape).eq(call.signature.params.iter().map(shape))
            && own.stack_arguments == callee.stack_arguments;
        if !is_alike {
            return Err("a `musttail` call must have its caller's convention and signature");
        }
        let changes_preserved =
            callee.arguments.iter().any(|part| match (part.location, part.passes) {
                (Location::Register(reg), Passes::Argument(at))
                    if own.convention.preserves(reg) =>
                {
                    call.arguments[at as usize] != self.old_params[at as usize]
                }
                _ => false,
            });
        match changes_preserved {
            true => Err("a `musttail` call cannot change an argument in a `preserved` register"),
            false => Ok(()),
        }
    }

    pub(super) fn ballot(&mut self, condition: Value) -> Value {
        let ty = Type::int(self.cx.target.wave_size());
        self.emit(Op::Target(TargetOp::Wave(WaveOp::Ballot)), ty, &[condition])
    }

    /// The first lane's dword `value`. `agree` is left with only the lanes that have the same.
    fn agreed(&mut self, value: Value, agree: &mut Value) -> Value {
        let first_lane = Op::Target(TargetOp::Wave(WaveOp::ReadFirstLane));
        let first = self.emit(first_lane, Type::I32, &[value]);
        let is_same = self.emit(Op::ICmp(IntPredicate::Eq), Type::I1, &[value, first]);
        *agree = self.emit(Op::And, Type::I1, &[*agree, is_same]);
        first
    }

    /// Puts what is passed in memory where this function's own arguments are.
    fn pass_in_place(&mut self, call: &Call, mut parts: Vec<Value>, passed: &mut Vec<Value>) {
        let (plan, params) = (&call.callee.arguments, &call.signature.params);
        // One argument's source may be another's place, so all are read before any is written.
        for (value, part) in parts.iter_mut().zip(plan) {
            if let Some(copied) = self.copied(params, part) {
                *value = self.copy(copied.at(*value), copied);
            }
        }
        for (value, part) in parts.into_iter().zip(plan) {
            match (part.location, part.passes, self.copied(params, part)) {
                (Location::Register(_), Passes::Argument(at), Some(copied)) => {
                    let own = self.old_params[at as usize];
                    self.copy_to(copied.at(own), copied.at(value), copied);
                    passed.push(self.emit(Op::PtrToInt, Type::I32, &[own]));
                }
                (Location::Register(_), ..) => passed.push(value),
                (Location::Stack(offset), _, copied) => {
                    let (slot, access) = self.stack_slot(TargetOp::IncomingStack, offset);
                    match copied {
                        Some(copied) => self.copy_to((slot, access), copied.at(value), copied),
                        None => _ = self.emit(Op::Store(access), Type::VOID, &[slot, value]),
                    }
                }
            }
        }
    }
}
