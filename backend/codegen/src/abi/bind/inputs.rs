//! Reads inputs and kernel arguments.

use super::Binder;
use crate::abi::{Kernel, Plan};
use wavec_ir::{Error, Flags, Kind, Op, Space, TargetOp, Type, Value};
use wavec_target::Reg;
use wavec_target::abi::{Input, Place};

const DWORD_BYTES: u32 = 4;

pub(super) fn type_of(input: Input) -> Type {
    use Input::*;
    match input {
        DispatchPtr | QueuePtr | KernargSegmentPtr | ImplicitArgPtr | ImplicitBufferPtr => {
            Type::pointer(Space::CONSTANT)
        }
        _ => Type::int(32 * u32::from(input.dwords())),
    }
}

impl Binder<'_> {
    fn place_of(&self, input: Input) -> Option<Place> {
        self.cx.plan.inputs.iter().find(|placed| placed.input == input).map(|placed| placed.place)
    }

    /// The index of the parameter that arrives in `reg`.
    fn entry_index(&self, reg: Reg) -> usize {
        let index = self.cx.plan.entry.iter().position(|entry| entry.0 == reg);
        index.expect("every input of a plan is among its entry registers")
    }

    /// An input that the plan does without is zero: the id along an axis of one work-item, the
    /// kernel's arguments as a callee sees them, or what a shader has for an unknown callee.
    pub(super) fn input(&mut self, input: Input) -> Value {
        let plan = self.cx.plan;
        let Some(place) = self.place_of(input) else {
            return match &plan.kernel {
                Some(kernel) if input == Input::ImplicitArgPtr => {
                    let kernargs = self.input(Input::KernargSegmentPtr);
                    self.offset(kernargs, kernel.kernargs.hidden_offset)
                }
                _ => self.body.constant(type_of(input), 0),
            };
        };
        let index = (!place.is_architected()).then(|| self.entry_index(place.reg));
        let mut value = match index {
            Some(index) => self.body.params[index],
            None => self.emit(Op::Target(TargetOp::Architected(place.reg.0)), Type::I32, &[]),
        };
        if place.width == 0 || index.is_some_and(|index| plan.known_width(index).is_some()) {
            return value;
        }
        if place.shift != 0 {
            let shift = self.dword(place.shift.into());
            value = self.emit(Op::LShr, Type::I32, &[value, shift]);
        }
        let width = plan.input_width(input).unwrap_or(u32::BITS).min(place.width.into());
        let mask = self.dword(((1u64 << width) - 1) as u32);
        self.emit(Op::And, Type::I32, &[value, mask])
    }

    pub(super) fn read_intrinsic(&mut self, call: Value, input: Input) -> Result<Value, Error> {
        if self.body[call].ty != type_of(input) || !self.body.args(call).is_empty() {
            let name = input.intrinsic().unwrap_or_default();
            return Err(Error::at(self.line, format!("`@{name}` is declared with the wrong type")));
        }
        Ok(self.input(input))
    }

    pub(super) fn read_header(&mut self, call: Value, offset: u32) -> Result<Value, Error> {
        if self.body[call].ty != Type::I32 || !self.body.args(call).is_empty() {
            return Err(Error::at(self.line, "this intrinsic takes nothing and gives an `i32`"));
        }
        let kernargs = self.input(Input::KernargSegmentPtr);
        Ok(self.load_constant(Type::I32, kernargs, self.cx.plans.abi.os.kernarg_alignment, offset))
    }

    /// Replaces `old` by a trap whose argument, if any, is what the handler wants.
    pub(super) fn trap(&mut self, old: Value) -> Result<(), Error> {
        if self.body[old].ty != Type::VOID {
            return Err(Error::at(self.line, "a trap has no result"));
        }
        let queue = self.cx.plans.abi.trap_queue_ptr().map(|_| self.input(Input::QueuePtr));
        self.emit(Op::Target(TargetOp::Trap), Type::VOID, queue.as_slice());
        Ok(())
    }

    /// The value that `callee` expects in `reg`: one input, or several packed together.
    pub(super) fn input_for(&mut self, callee: &Plan, reg: Reg) -> Value {
        let wanted = callee.inputs.iter().filter(|placed| placed.place.reg == reg);
        let mut own = wanted.clone().map(|wanted| {
            let own = self.place_of(wanted.input)?;
            (own.width != 0 && !own.is_architected() && Place { reg, ..own } == wanted.place)
                .then_some(own.reg)
        });
        if let Some(own) = own.next().flatten().filter(|&first| own.all(|it| it == Some(first))) {
            return self.body.params[self.entry_index(own)];
        }
        let mut packed = None;
        for wanted in wanted {
            let mut value = self.input(wanted.input);
            if wanted.place.shift != 0 {
                let shift = self.dword(wanted.place.shift.into());
                value = self.emit(Op::Shl, Type::I32, &[value, shift]);
            }
            packed = Some(packed.map_or(value, |low| {
                self.emit_flagged(Op::Or, Type::I32, &[value, low], Flags::DISJOINT)
            }));
        }
        packed.expect("the register holds an input")
    }

    pub(super) fn load_kernargs(
        &mut self,
        params: &[Value],
        Kernel { kernargs, preloaded, .. }: &Kernel,
    ) {
        let signature = &self.cx.module.functions[self.cx.function].signature;
        let (base, align) =
            (self.input(Input::KernargSegmentPtr), self.cx.plans.abi.os.kernarg_alignment);
        for ((&old, param), kernarg) in params.iter().zip(&signature.params).zip(&kernargs.explicit)
        {
            let (ty, offset) = (param.ty, kernarg.offset);
            self.replacements[old] = if param.byref.is_some() {
                let address = self.offset(base, offset);
                self.cast_scalar(address, ty, true)
            } else if kernarg.size > 0
                && offset + kernarg.size <= DWORD_BYTES * u32::from(preloaded.count)
            {
                self.preloaded_kernarg(ty, offset, preloaded.first)
            } else if ty.kind() == Kind::Aggregate || ty.bits() >= u32::BITS {
                self.load_constant(ty, base, align, offset)
            } else {
                // Scalar loads fetch whole dwords.
                let dword = self.load_constant(Type::I32, base, align, offset & !(DWORD_BYTES - 1));
                self.value_within(dword, ty, offset)
            };
        }
    }

    /// The argument at `offset`, from the SGPRs that hold the arguments from `first` on.
    fn preloaded_kernarg(&mut self, ty: Type, offset: u32, first: Reg) -> Value {
        let index = self.entry_index(first) + (offset / DWORD_BYTES) as usize;
        let dwords = self.body.params[index..].to_vec();
        let whole = Type::int(ty.bits().next_multiple_of(u32::BITS));
        let dwords = self.join_dwords(whole, &mut dwords.into_iter());
        self.value_within(dwords, ty, offset)
    }

    /// The value at `offset`, from the whole dwords in which it lies.
    pub(super) fn value_within(&mut self, mut dwords: Value, ty: Type, offset: u32) -> Value {
        if !offset.is_multiple_of(DWORD_BYTES) {
            let shift = self.dword(offset % DWORD_BYTES * u8::BITS);
            dwords = self.emit(Op::LShr, Type::I32, &[dwords, shift]);
        }
        let bits = self.convert(Op::Trunc, dwords, Type::int(ty.bits()));
        self.convert(if ty.kind() == Kind::Pointer { Op::IntToPtr } else { Op::Bitcast }, bits, ty)
    }
}
