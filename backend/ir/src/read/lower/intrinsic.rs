//! The intrinsics that leave no call: those with an operation, those with no effect, and those
//! that LLVM has retired in favour of instructions.

use super::{Lower, Result, fault};
use crate::{
    Access, AtomicOp, Flags, FloatPredicate, Kind, Op, Ordering, Scope, Space, Type, Value,
    spelling,
};
use smallvec::SmallVec;

#[derive(Clone, Copy)]
pub enum Lowering {
    Operation(Op),
    Nothing,
    FirstArgument,
    /// `is.constant`, which may always say no.
    False,
    /// `objectsize`, which may always say that it does not know.
    UnknownSize,
    Copy {
        may_overlap: bool,
    },
    Fill,
    Atomic(AtomicOp),
    Constrained(Op),
    NamedRegister,
    FromHalfBits,
    ToHalfBits,
    InsertVector,
    ExtractVector,
}

/// An intrinsic's name without `llvm.` and the types that follow it: `fma` for `llvm.fma.v2f32`.
fn stem(name: &[u8]) -> Option<&[u8]> {
    let name = name.strip_prefix(b"llvm.")?;
    let starts_type = |rest: &[u8]| match rest {
        // Some producers write a type as the IR spells it.
        b".half" | b".bfloat" | b".float" | b".double" => true,
        [b'.', b'i' | b'f' | b'p' | b'v', digit, ..] | [b'.', b'b', b'f', digit, ..] => {
            digit.is_ascii_digit()
        }
        _ => false,
    };
    Some(&name[..(0..name.len()).find(|&at| starts_type(&name[at..])).unwrap_or(name.len())])
}

impl Lowering {
    pub fn needs_word(self) -> bool {
        matches!(self, Self::NamedRegister | Self::Constrained(Op::FCmp(_)))
    }

    pub fn of(name: &[u8]) -> Option<Self> {
        let stem = stem(name)?;
        if let Some(operation) = stem.strip_prefix(b"experimental.constrained.") {
            let parsers =
                [spelling::binary::parse, spelling::cast::parse, spelling::intrinsic::parse];
            let comparison =
                operation.starts_with(b"fcmp").then_some(Op::FCmp(FloatPredicate::FALSE));
            return parsers
                .iter()
                .find_map(|it| it(operation))
                .or(comparison)
                .map(Self::Constrained);
        }
        Some(match stem {
            b"dbg.declare"
            | b"dbg.value"
            | b"dbg.addr"
            | b"dbg.assign"
            | b"dbg.label"
            | b"lifetime.start"
            | b"lifetime.end"
            | b"invariant.start"
            | b"invariant.end"
            | b"assume"
            | b"experimental.noalias.scope.decl"
            | b"donothing"
            | b"sideeffect"
            | b"pseudoprobe"
            | b"var.annotation"
            | b"codeview.annotation"
            | b"fake.use"
            | b"prefetch"
            | b"prefetch.pf" => Self::Nothing,
            b"expect"
            | b"expect.with.probability"
            | b"ssa.copy"
            | b"annotation"
            | b"ptr.annotation"
            | b"launder.invariant.group"
            | b"strip.invariant.group" => Self::FirstArgument,
            b"read_register" | b"read_volatile_register" | b"write_register" => Self::NamedRegister,
            b"is.constant" => Self::False,
            b"objectsize" => Self::UnknownSize,
            b"memcpy" | b"memcpy.inline" => Self::Copy { may_overlap: false },
            b"memmove" => Self::Copy { may_overlap: true },
            b"memset" | b"memset.inline" => Self::Fill,
            b"convert.from.fp16" => Self::FromHalfBits,
            b"convert.to.fp16" => Self::ToHalfBits,
            b"amdgcn.global.atomic.csub" => Self::Atomic(AtomicOp::USubSat),
            b"amdgcn.atomic.cond.sub.u32" => Self::Atomic(AtomicOp::USubCond),
            b"amdgcn.global.atomic.fmin.num" | b"amdgcn.flat.atomic.fmin.num" => {
                Self::Atomic(AtomicOp::FMin)
            }
            b"amdgcn.global.atomic.fmax.num" | b"amdgcn.flat.atomic.fmax.num" => {
                Self::Atomic(AtomicOp::FMax)
            }
            b"vector.insert" | b"experimental.vector.insert" => Self::InsertVector,
            b"vector.extract" | b"experimental.vector.extract" => Self::ExtractVector,
            b"amdgcn.atomic.inc" => Self::Atomic(AtomicOp::UIncWrap),
            b"amdgcn.atomic.dec" => Self::Atomic(AtomicOp::UDecWrap),
            b"amdgcn.ds.fadd" | b"amdgcn.global.atomic.fadd" | b"amdgcn.flat.atomic.fadd" => {
                Self::Atomic(AtomicOp::FAdd)
            }
            b"amdgcn.ds.fmin" | b"amdgcn.global.atomic.fmin" | b"amdgcn.flat.atomic.fmin" => {
                Self::Atomic(AtomicOp::FMin)
            }
            b"amdgcn.ds.fmax" | b"amdgcn.global.atomic.fmax" | b"amdgcn.flat.atomic.fmax" => {
                Self::Atomic(AtomicOp::FMax)
            }
            _ => Self::Operation(spelling::intrinsic::parse(stem)?),
        })
    }
}

impl Lower {
    /// Lowers a call whose arguments have been read, and whose result has type `ty`.
    pub fn lower_intrinsic(
        &mut self,
        lowering: Lowering,
        ty: Type,
        flags: Flags,
    ) -> Result<Option<Value>> {
        let args = SmallVec::<[Value; 6]>::from_slice(&self.args);
        let is_set = |flag: Value| self.body.as_constant(flag) != Some(0);
        let access = |index: usize, volatile: Value| Access {
            volatile: is_set(volatile),
            ..Access::aligned(self.arg_params[index].align.unwrap_or(1))
        };
        let value = match (lowering, &args[..]) {
            (Lowering::Operation(op @ (Op::Ctlz | Op::Cttz)), &[value, zero_is_poison]) => {
                let is_poison = self.body.as_constant(zero_is_poison) == Some(1);
                let flags = if is_poison { Flags::ZERO_IS_POISON } else { Flags::NONE };
                self.emit(op, ty, &[value], flags)
            }
            (Lowering::Operation(Op::Abs), &[value, _]) => {
                self.emit(Op::Abs, ty, &[value], Flags::NONE)
            }
            (Lowering::Operation(op), _) => {
                self.emit(op, ty, &args, flags & spelling::written_flags(op))
            }
            (Lowering::Constrained(op), _) => self.constrained(op, ty, &args, flags),
            (Lowering::NamedRegister, [] | [_]) => return self.named_register(ty, &args),
            (Lowering::FirstArgument, &[value, ..]) if self.body[value].ty == ty => {
                self.unchanged(value)
            }
            (Lowering::False, _) if ty == Type::I1 => Ok(self.body.constant(ty, 0)),
            (Lowering::UnknownSize, &[_, least, ..]) if matches!(ty, Type::I32 | Type::I64) => {
                let size = if is_set(least) { 0 } else { u64::MAX };
                Ok(self.body.constant(ty, size))
            }
            (Lowering::Copy { may_overlap }, &[.., volatile]) if args.len() == 4 => {
                let op =
                    Op::MemCopy { to: access(0, volatile), from: access(1, volatile), may_overlap };
                self.emit(op, ty, &args[..3], Flags::NONE)
            }
            (Lowering::Fill, &[.., volatile]) if args.len() == 4 => {
                let op = Op::MemSet(access(0, volatile));
                self.emit(op, ty, &args[..3], Flags::NONE)
            }
            (Lowering::Atomic(operation), &[pointer, value, ref rest @ ..]) => {
                let volatile = rest.get(2).is_some_and(|&volatile| is_set(volatile));
                let ordering = rest.first().and_then(|&number| self.body.as_constant(number));
                self.retired_atomic(operation, ty, [pointer, value], ordering, volatile)
            }
            (Lowering::InsertVector, &[whole, part, first]) if self.body[whole].ty == ty => {
                self.copy_elements(whole, part, first, true)
            }
            (Lowering::ExtractVector, &[whole, first]) => {
                let part = self.floating(Op::Undef, ty);
                self.copy_elements(part, whole, first, false)
            }
            (Lowering::FromHalfBits, &[bits]) => {
                let half = self.emit(Op::Bitcast, Type::F16, &[bits], Flags::NONE)?;
                self.emit(Op::FpExt, ty, &[half], Flags::NONE)
            }
            (Lowering::ToHalfBits, &[float]) => {
                let half = self.emit(Op::FpTrunc, Type::F16, &[float], Flags::NONE)?;
                self.emit(Op::Bitcast, ty, &[half], Flags::NONE)
            }
            _ => Err(fault("this intrinsic has another signature")),
        }?;
        Ok((ty != Type::VOID).then_some(value))
    }

    /// Copies between a vector and the part of another that starts at element `first`.
    fn copy_elements(
        &mut self,
        mut to: Value,
        from: Value,
        first: Value,
        is_from_part: bool,
    ) -> Result<Value> {
        let (ty, source) = (self.body[to].ty, self.body[from].ty);
        let (part, whole) = if is_from_part { (source, ty) } else { (ty, source) };
        let fits = |first: &u64| first.saturating_add(part.lanes().into()) <= whole.lanes().into();
        let first = self
            .body
            .as_constant(first)
            .filter(fits)
            .ok_or_else(|| fault("this part is not inside its vector"))?;
        for nth in 0..u64::from(part.lanes()) {
            let [in_part, in_whole] =
                [nth, first + nth].map(|index| self.body.constant(Type::I32, index));
            let (read, write) =
                if is_from_part { (in_part, in_whole) } else { (in_whole, in_part) };
            let element =
                self.emit(Op::ExtractElement, ty.element(), &[from, read], Flags::NONE)?;
            to = self.emit(Op::InsertElement, ty, &[to, element, write], Flags::NONE)?;
        }
        Ok(to)
    }

    /// The retired atomics always meant the hardware's instruction, whatever the memory.
    fn retired_atomic(
        &mut self,
        operation: AtomicOp,
        ty: Type,
        [pointer, mut value]: [Value; 2],
        ordering: Option<u64>,
        volatile: bool,
    ) -> Result<Value> {
        let ordering = match ordering {
            Some(2) => Ordering::Monotonic,
            Some(4) => Ordering::Acquire,
            Some(5) => Ordering::Release,
            Some(6) => Ordering::AcqRel,
            _ => Ordering::SeqCst,
        };
        let access = Access::aligned(self.module.types.align(ty));
        let op =
            Op::Atomic(operation, Access { volatile, ordering, scope: Scope::Agent, ..access });
        let flags = match self.body[pointer].ty.space() {
            Some(Space::LOCAL) => Flags::NONE,
            _ => Flags::NO_FINE_GRAINED | Flags::IGNORE_DENORMAL_MODE | Flags::NOT_PRIVATE,
        };
        // Before LLVM had `bfloat` here, pairs of them were passed as integers.
        if operation == AtomicOp::FAdd && ty.kind() == Kind::Int {
            let floats = ty.with_element(Type::BF16);
            value = self.emit(Op::Bitcast, floats, &[value], Flags::NONE)?;
            value = self.emit(op, floats, &[pointer, value], flags)?;
            return self.emit(Op::Bitcast, ty, &[value], Flags::NONE);
        }
        self.emit(op, ty, &[pointer, value], flags)
    }
}
