//! Casts between address spaces.
//!
//! A flat pointer into LDS or private memory is the segment's aperture above the 32-bit offset.
//! Zero is an address in those segments, so their null is all ones, and a cast must test for it.

use super::Binder;
use crate::abi::attributes::number;
use crate::abi::needs::{ApertureSource, aperture_source};
use wavec_ir::{Error, Flags, IntPredicate, Op, Space, TargetOp, Type, Value};
use wavec_target::abi::{Input, StoredAperture};

const SEGMENT_NULL: u32 = Space::PRIVATE.null_bits() as u32;

fn is_segment(space: Space) -> bool {
    matches!(space, Space::LOCAL | Space::PRIVATE)
}

/// Whether pointers into `space` are whole addresses, the same as flat ones.
fn is_whole(space: Space) -> bool {
    space.pointer_bits() == u64::BITS
}

impl Binder<'_> {
    fn aperture(&mut self, space: Space) -> Value {
        let abi = &self.cx.plans.abi;
        match aperture_source(abi, space).expect("planning refuses a missing aperture") {
            ApertureSource::Register => {
                self.emit(Op::Target(TargetOp::Aperture(space)), Type::I32, &[])
            }
            ApertureSource::Stored(StoredAperture::Queue(field)) => {
                let queue = self.input(Input::QueuePtr);
                self.load_constant(Type::I32, queue, field.size(), field.offset())
            }
            ApertureSource::Stored(StoredAperture::HiddenArgument(kind)) => {
                let argument = abi.hidden_arguments().find(|argument| argument.kind == kind);
                let argument =
                    argument.expect("an aperture's hidden argument exists where it is used");
                let hidden = self.input(Input::ImplicitArgPtr);
                self.load_constant(Type::I32, hidden, argument.size, argument.offset)
            }
        }
    }

    /// The one argument of an intrinsic or a cast, if it is a pointer.
    fn pointer_argument(&self, inst: Value) -> Result<(Value, Space), Error> {
        match *self.body.args(inst) {
            [pointer] => self.body[pointer].ty.space().map(|space| (pointer, space)),
            _ => None,
        }
        .ok_or_else(|| Error::at(self.line, "this intrinsic takes one pointer"))
    }

    pub(super) fn is_in(&mut self, call: Value, space: Space) -> Result<Value, Error> {
        let (pointer, _) = self.pointer_argument(call)?;
        if self.body[pointer].ty != Type::pointer(Space::FLAT) || self.body[call].ty != Type::I1 {
            return Err(Error::at(
                self.line,
                "this intrinsic takes a flat pointer and gives an `i1`",
            ));
        }
        let bits = self.emit(Op::PtrToInt, Type::I64, &[pointer]);
        let shift = self.body.constant(Type::I64, u32::BITS.into());
        let high = self.emit(Op::LShr, Type::I64, &[bits, shift]);
        let (high, aperture) = (self.emit(Op::Trunc, Type::I32, &[high]), self.aperture(space));
        Ok(self.emit(Op::ICmp(IntPredicate::Eq), Type::I1, &[high, aperture]))
    }

    pub(super) fn cast(&mut self, inst: Value, non_null: bool) -> Result<Value, Error> {
        let ((pointer, from), ty) = (self.pointer_argument(inst)?, self.body[inst].ty);
        let is_plain = |space: Space| space.pointer_bits() <= u64::BITS;
        let same_shape = ty.with_element(Type::pointer(from)) == self.body[pointer].ty;
        if !(same_shape && is_plain(from) && ty.space().is_some_and(is_plain)) {
            let to = ty.space().unwrap_or(from);
            let cause =
                format!("a cast from address space {} to {} is not supported", from.0, to.0);
            return Err(Error::at(self.line, cause));
        }
        if !ty.is_vector() {
            let cast = self.cast_scalar(pointer, ty, non_null);
            // The replacement must be a new value.
            return Ok(if cast == pointer { self.emit(Op::Freeze, ty, &[cast]) } else { cast });
        }
        let mut vector = self.body.undef(ty);
        for lane in 0..ty.lanes() {
            let lane = self.dword(lane);
            let element = self.emit(Op::ExtractElement, Type::pointer(from), &[pointer, lane]);
            let element = self.cast_scalar(element, ty.element(), non_null);
            vector = self.emit(Op::InsertElement, ty, &[vector, element, lane]);
        }
        Ok(vector)
    }

    /// Whether `pointer` is plainly the address of something.
    fn is_object(&self, mut pointer: Value) -> bool {
        const MAX_STEPS: usize = 8;
        for _ in 0..MAX_STEPS {
            let inst = self.body[pointer];
            match inst.op {
                Op::Alloca { .. } => return true,
                Op::Const(bits) => return bits != SEGMENT_NULL.into(),
                Op::PtrAdd if inst.flags.has(Flags::INBOUNDS) => {
                    pointer = self.body.arg(pointer, 0)
                }
                _ => break,
            }
        }
        false
    }

    pub(super) fn cast_scalar(&mut self, pointer: Value, ty: Type, non_null: bool) -> Value {
        let space = |ty: Type| ty.space().expect("a cast is between pointers");
        let (from, to) = (space(self.body[pointer].ty), space(ty));
        if from == to || is_whole(from) && is_whole(to) {
            return self.convert(Op::AddrSpaceCast, pointer, ty);
        }
        let bits = self.emit(Op::PtrToInt, from.index_type(), &[pointer]);
        let (cast, nulls) = if is_segment(from) && to == Space::FLAT {
            let (aperture, may_be_null) = (self.aperture(from), !self.is_object(pointer));
            (self.join_halves(bits, aperture), may_be_null.then_some((SEGMENT_NULL, 0)))
        } else if from == Space::FLAT && is_segment(to) {
            (self.emit(Op::Trunc, Type::I32, &[bits]), Some((0, SEGMENT_NULL)))
        } else if from == Space::CONSTANT_32 && is_whole(to) {
            let attributes = self.cx.module.attributes_of(self.cx.function);
            let high = number(attributes, "amdgpu-32bit-address-high-bits", 0);
            let high = self.dword(high.unwrap_or(0));
            (self.join_halves(bits, high), None)
        } else if is_whole(from) && to == Space::CONSTANT_32 {
            (self.emit(Op::Trunc, Type::I32, &[bits]), None)
        } else {
            // No address is in both spaces, so the result is poison.
            return self.body.undef(ty);
        };
        let cast = match nulls.filter(|_| !non_null) {
            Some((null, cast_null)) => {
                let null = self.body.constant(from.index_type(), null.into());
                let cast_null = self.body.constant(to.index_type(), cast_null.into());
                let is_address = self.emit(Op::ICmp(IntPredicate::Ne), Type::I1, &[bits, null]);
                self.emit(Op::Select, to.index_type(), &[is_address, cast, cast_null])
            }
            None => cast,
        };
        self.emit(Op::IntToPtr, ty, &[cast])
    }

    /// Makes a whole address of the argument `index`, if it is a 32-bit pointer to constant memory.
    /// A constant offset that cannot wrap is added afterwards, so that the load can hold it.
    #[inline]
    pub(super) fn widen_source(&mut self, inst: Value, index: usize) {
        let pointer = self.body.arg(inst, index);
        if self.body[pointer].ty != Type::pointer(Space::CONSTANT_32) {
            return;
        }
        let sum = self.body[pointer];
        let cannot_wrap = sum.flags.has(Flags::NUW) || sum.flags.has(Flags::INBOUNDS);
        let offset = (sum.op == Op::PtrAdd && cannot_wrap).then(|| self.body.arg(pointer, 1));
        let offset = offset.and_then(|it| i32::try_from(self.body.as_constant(it)?).ok());
        let base = offset.map_or(pointer, |_| self.body.arg(pointer, 0));
        let whole = self.cast_scalar(base, Type::pointer(Space::CONSTANT), true);
        self.body.args_mut(inst)[index] = self.offset(whole, offset.unwrap_or(0) as u32);
    }

    fn join_halves(&mut self, low: Value, high: Value) -> Value {
        self.join(Type::I64, &mut [low, high].into_iter())
    }
}
