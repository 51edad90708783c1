//! Splits a value into the dwords that a call passes, and joins them again.
//!
//! Every part is an `i32`, so what is narrower is extended. The order is that of
//! [`arguments`](crate::abi::arguments), which counts them.

use super::Binder;
use crate::abi::arguments::Halves;
use wavec_ir::{Extension, Kind, Op, Type, Value};

/// The vector of `i16` that fills the dwords of a paired vector.
fn padded_pairs(ty: Type) -> Type {
    Type::I16.vector(ty.lanes().next_multiple_of(2))
}

impl Binder<'_> {
    pub(super) fn split(&mut self, value: Value, extension: Extension, parts: &mut Vec<Value>) {
        let types = &self.cx.module.types;
        let mut pending = vec![value];
        while let Some(value) = pending.pop() {
            let ty = self.body[value].ty;
            if let Some(id) = ty.aggregate() {
                for index in (0..types.member_count(id)).rev() {
                    let member = types.member(id, index).0;
                    pending.push(self.emit(Op::ExtractValue(index as u32), member, &[value]));
                }
            } else if self.halves.pairs(ty) {
                let halves = self.convert(Op::Bitcast, value, ty.with_element(Type::I16));
                let padded = self.resize(halves, padded_pairs(ty));
                self.split_dwords(padded, parts);
            } else if ty.is_vector() {
                pending.extend((0..ty.lanes()).rev().map(|lane| self.element(value, lane)));
            } else if self.is_widened(ty) {
                let single = self.emit(Op::FpExt, Type::F32, &[value]);
                self.split_dwords(single, parts);
            } else {
                let to_bits = if ty.kind() == Kind::Pointer { Op::PtrToInt } else { Op::Bitcast };
                let bits = self.convert(to_bits, value, Type::int(ty.bits()));
                let extend = if extension == Extension::Sign { Op::SExt } else { Op::ZExt };
                let padded = self.convert(extend, bits, Type::int(32 * self.halves.dwords(ty)));
                self.split_dwords(padded, parts);
            }
        }
    }

    fn is_widened(&self, ty: Type) -> bool {
        self.halves == Halves::Widened && matches!(ty, Type::F16 | Type::BF16)
    }

    fn element(&mut self, vector: Value, lane: u32) -> Value {
        let (lane, ty) = (self.dword(lane), self.body[vector].ty.element());
        self.emit(Op::ExtractElement, ty, &[vector, lane])
    }

    /// The vector of type `ty` whose elements are the next values of `element`.
    fn gather(&mut self, ty: Type, mut element: impl FnMut(&mut Self, u32) -> Value) -> Value {
        (0..ty.lanes()).fold(self.body.undef(ty), |vector, lane| {
            let args = [vector, element(self, lane), self.dword(lane)];
            self.emit(Op::InsertElement, ty, &args)
        })
    }

    /// `vector`, cut to the length of `ty` or padded to it.
    fn resize(&mut self, vector: Value, ty: Type) -> Value {
        let lanes = self.body[vector].ty.lanes();
        if lanes == ty.lanes() {
            return vector;
        }
        self.gather(ty, |this, lane| match lane < lanes {
            true => this.element(vector, lane),
            false => this.body.undef(ty.element()),
        })
    }

    pub(super) fn split_dwords(&mut self, value: Value, parts: &mut Vec<Value>) {
        match self.body[value].ty.bits() / 32 {
            1 => parts.push(self.convert(Op::Bitcast, value, Type::I32)),
            count => {
                let dwords = self.emit(Op::Bitcast, Type::I32.vector(count), &[value]);
                parts.extend((0..count).map(|lane| self.element(dwords, lane)));
            }
        }
    }

    pub(super) fn join_dwords(
        &mut self,
        ty: Type,
        parts: &mut impl Iterator<Item = Value>,
    ) -> Value {
        let mut next = || parts.next().expect("the plan has a part for every dword");
        let dwords = match ty.bits() / 32 {
            1 => next(),
            count => self.gather(Type::I32.vector(count), |_, _| next()),
        };
        self.convert(Op::Bitcast, dwords, ty)
    }

    fn join_scalar(&mut self, ty: Type, parts: &mut impl Iterator<Item = Value>) -> Value {
        if self.is_widened(ty) {
            let single = self.join_dwords(Type::F32, parts);
            return self.emit(Op::FpTrunc, ty, &[single]);
        }
        let padded = self.join_dwords(Type::int(32 * self.halves.dwords(ty)), parts);
        let bits = self.convert(Op::Trunc, padded, Type::int(ty.bits()));
        self.convert(if ty.kind() == Kind::Pointer { Op::IntToPtr } else { Op::Bitcast }, bits, ty)
    }

    fn join_leaf(&mut self, ty: Type, parts: &mut impl Iterator<Item = Value>) -> Value {
        if self.halves.pairs(ty) {
            let padded = self.join_dwords(padded_pairs(ty), parts);
            let halves = self.resize(padded, ty.with_element(Type::I16));
            self.convert(Op::Bitcast, halves, ty)
        } else if ty.is_vector() {
            self.gather(ty, |this, _| this.join_scalar(ty.element(), parts))
        } else {
            self.join_scalar(ty, parts)
        }
    }

    /// A value of type `ty`, from as many of `parts` as it has.
    pub(super) fn join(&mut self, ty: Type, parts: &mut impl Iterator<Item = Value>) -> Value {
        let types = &self.cx.module.types;
        let Some(id) = ty.aggregate() else { return self.join_leaf(ty, parts) };
        // The aggregates that are being filled, outermost first, each with its next member.
        let mut open = Vec::new();
        let (mut id, mut whole, mut index) = (id, self.body.undef(ty), 0);
        loop {
            let member = if index == types.member_count(id) {
                let Some(outer) = open.pop() else { return whole };
                let finished = whole;
                (id, whole, index) = outer;
                finished
            } else {
                let ty = types.member(id, index).0;
                if let Some(inner) = ty.aggregate() {
                    open.push((id, whole, index));
                    (id, whole, index) = (inner, self.body.undef(ty), 0);
                    continue;
                }
                self.join_leaf(ty, parts)
            };
            whole = self.emit(Op::InsertValue(index as u32), self.body[whole].ty, &[whole, member]);
            index += 1;
        }
    }
}
