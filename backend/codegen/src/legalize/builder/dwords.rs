//! Joining dwords into wider values, taking them out again, and changing a value's type.
//!
//! `Pack` takes `i32`s and `Unpack` gives integers; a `Bitcast` stands between them and any other
//! type. With one spelling for each, they cancel by looking at one instruction.

use super::{Builder, Facts, Sign};
use wavec_ir::{Flags, Op, TargetOp, Type, Value};

impl Builder<'_> {
    /// The same register under another type. The upper half of an `f16`'s dword is unspecified.
    pub fn cast(&mut self, value: Value, ty: Type) -> Value {
        let from = self.ty(value);
        match self.op(value) {
            _ if from == ty => value,
            Op::Const(bits) => self.constant(ty, bits),
            Op::Undef => self.undef(ty),
            Op::Bitcast if self.ty(self.arg(value, 0)) == ty => self.arg(value, 0),
            Op::Bitcast if from.bits() == ty.bits() && self.ty(self.arg(value, 0)) != Type::F16 => {
                self.cast(self.arg(value, 0), ty)
            }
            _ if ty == Type::F16 => {
                let bits = self.cast(value, Type::I32);
                let bits = self.low_bits(bits, 16);
                match self.op(bits) {
                    Op::Const(bits) => self.constant(ty, bits & u64::from(u16::MAX)),
                    _ => self.emit(Op::Bitcast, ty, &[bits], Flags::NONE),
                }
            }
            _ => self.emit(Op::Bitcast, ty, &[value], Flags::NONE),
        }
    }

    /// The `i32` or `i64` with the bits of a scalar.
    #[inline]
    pub fn bits(&mut self, value: Value) -> Value {
        self.cast(value, if self.ty(value).bits() > 32 { Type::I64 } else { Type::I32 })
    }

    /// Dword `index` of a 64-bit value or a tuple.
    pub fn dword(&mut self, value: Value, index: u32) -> Value {
        match self.op(value) {
            Op::Const(bits) => self.constant(Type::I32, bits.checked_shr(32 * index).unwrap_or(0)),
            Op::Undef => self.undef(Type::I32),
            Op::Bitcast => self.dword(self.arg(value, 0), index),
            Op::Target(TargetOp::Pack) => self.arg(value, index as usize),
            Op::Target(TargetOp::Unpack(first)) => {
                self.dword(self.arg(value, 0), u32::from(first) + index)
            }
            _ => {
                let facts = match self.ty(value).is_vector() {
                    true => Facts::unknown(Type::I32),
                    false => self.facts(value).half(index),
                };
                let op = Op::Target(TargetOp::Unpack(index as u16));
                self.emit_knowing(op, Type::I32, &[value], Flags::NONE, facts)
            }
        }
    }

    /// The low dword of an `i64`, or an `i32` itself.
    pub fn low(&mut self, value: Value) -> Value {
        if self.ty(value) == Type::I32 { value } else { self.dword(value, 0) }
    }

    pub fn high(&mut self, value: Value) -> Value {
        self.dword(value, 1)
    }

    pub fn halves(&mut self, value: Value) -> (Value, Value) {
        (self.dword(value, 0), self.dword(value, 1))
    }

    /// The value and the index from which `dwords` were unpacked in order.
    fn common_source(&self, dwords: &[Value]) -> Option<(Value, u16)> {
        let Op::Target(TargetOp::Unpack(first)) = self.op(dwords[0]) else { return None };
        let source = self.arg(dwords[0], 0);
        let follows = |(&dword, index)| {
            self.op(dword) == Op::Target(TargetOp::Unpack(index)) && self.arg(dword, 0) == source
        };
        dwords.iter().zip(first..).all(follows).then_some((source, first))
    }

    /// The `i64` of two `i32`s.
    pub fn pair(&mut self, low: Value, high: Value) -> Value {
        if self.is_undef(low) && self.is_undef(high) {
            return self.undef(Type::I64);
        }
        match self.common_source(&[low, high]) {
            Some((source, _)) if !self.ty(source).is_vector() => {
                return self.cast(source, Type::I64);
            }
            Some((source, first)) => {
                return self.emit(
                    Op::Target(TargetOp::Unpack(first)),
                    Type::I64,
                    &[source],
                    Flags::NONE,
                );
            }
            None => {}
        }
        let args = [low, high];
        let mut facts =
            Facts::infer(Op::Target(TargetOp::Pack), Type::I64, |index| self.facts(args[index]));
        let of_low = self.facts(low);
        if self.with_constant(high, Op::AShr) == Some((low, 31))
            || high == low && of_low.sign_bits() == 32
        {
            let (least, greatest) = of_low.range(true);
            facts = facts.between(least, greatest);
        }
        self.emit_knowing(Op::Target(TargetOp::Pack), Type::I64, &args, Flags::NONE, facts)
    }

    /// The value of one or more dwords: an `i32`, an `i64` or a tuple.
    pub fn tuple(&mut self, dwords: &[Value]) -> Value {
        let ty = Type::I32.vector(dwords.len() as u32);
        match (dwords, self.common_source(dwords)) {
            (&[dword], _) => dword,
            (_, Some((source, 0))) if self.ty(source) == ty => source,
            (&[low, high], _) => self.pair(low, high),
            // Not numbered: a tuple is cheaper to make again than to keep in adjacent registers.
            _ => self.append(Op::Target(TargetOp::Pack), ty, dwords, Flags::NONE),
        }
    }

    /// A [tuple](Self::tuple) that equal ones share, so that the accesses through it can be told to be neighbours.
    pub fn descriptor(&mut self, dwords: &[Value]) -> Value {
        let ty = Type::I32.vector(dwords.len() as u32);
        match self.common_source(dwords) {
            Some((source, 0)) if self.ty(source) == ty => source,
            _ => self.emit(Op::Target(TargetOp::Pack), ty, dwords, Flags::NONE),
        }
    }

    /// An `i32` extended to an `i64`.
    pub fn widen(&mut self, value: Value, sign: Sign) -> Value {
        let value = self.defined(value);
        let high = if sign.is_signed() { self.ashr(value, 31) } else { self.int(0) };
        self.pair(value, high)
    }

    /// An `i32` or an `i64` as the one of the two that `ty` is.
    pub fn resize(&mut self, value: Value, ty: Type, sign: Sign) -> Value {
        match (self.ty(value), ty) {
            (Type::I32, Type::I64) => self.widen(value, sign),
            (Type::I64, Type::I32) => self.low(value),
            _ => value,
        }
    }

    /// How an `i64` is known to be the extension of its low half.
    pub fn extension_of(&self, value: Value) -> Option<Sign> {
        let facts = self.facts(value);
        match facts.unsigned_bits() {
            ..=32 => Some(Sign::Unsigned),
            _ => (facts.signed_bits() <= 32).then_some(Sign::Signed),
        }
    }

    /// How two `i64`s are both known to be extensions of their low halves.
    pub fn common_extension(&self, a: Value, b: Value) -> Option<Sign> {
        let facts = self.facts(a).meet(self.facts(b));
        match facts.unsigned_bits() {
            ..=32 => Some(Sign::Unsigned),
            _ => (facts.signed_bits() <= 32).then_some(Sign::Signed),
        }
    }

    /// An `i64`, spelled as the extension of its low half if it is one, which selection looks for.
    pub fn show_extension(&mut self, value: Value) -> Value {
        let Some(sign) = self.extension_of(value) else { return value };
        let low = self.low(value);
        self.widen(low, sign)
    }

    /// Applies `op` to the low halves and to the high halves of two `i64`s.
    pub fn by_halves(
        &mut self,
        a: Value,
        b: Value,
        op: impl Fn(&mut Self, Value, Value) -> Value,
    ) -> Value {
        let (a, b) = (self.halves(a), self.halves(b));
        let (low, high) = (op(self, a.0, b.0), op(self, a.1, b.1));
        self.pair(low, high)
    }
}
