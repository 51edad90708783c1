//! Calls of the intrinsics that the reader has no operation for.
//!
//! A declaration's name is looked up once in each function. The declaration is the module's own,
//! so its types are checked against the intrinsic's before anything relies on them.

use super::buffer::{self, BufferIntrinsic};
use super::image::{self, ImageIntrinsic};
use super::layout::part_count;
use super::{Parts, Result, Splitter};
use crate::legalize::builder::{Builder, Sign};
use crate::legalize::expand::{Base, Limbs};
use Sign::{Signed, Unsigned};
use smallvec::{SmallVec, smallvec};
use wavec_ir::{
    Flags, FloatPredicate, FunctionId, IntPredicate, Kind, LaneOp, Op, Space, TargetOp, Type,
    Value, WaveOp,
};
use wavec_target::{Opcode, Target};

#[derive(Clone, Copy)]
pub enum Intrinsic {
    /// A hint, which may be dropped.
    Hint,
    /// Gives its first argument.
    Identity,
    /// A question to the optimizer, which is answered with no.
    False,
    Buffer(BufferIntrinsic),
    Image(ImageIntrinsic),
    Lanes(LaneOp),
    MakeDescriptor,
    Matrix(Opcode),
    Export {
        has_row: bool,
    },
    /// An operation on registers with a side effect.
    Kept(TargetOp),
    Barrier,
    WaveSize,
    StaticLdsSize,
    RoundingMode,
    DebugTrap,
    /// The greatest of the active lanes' values, once these bits are flipped.
    WaveMaximum(u32),
    Wave(WaveOp),
    WaveCompare,
    InverseBallot,
    /// `sched.barrier`, whose argument lists what may cross it.
    ScheduleBarrier,
    Shuffle,
    LoadIntoLds,
    Described(wavec_target::Intrinsic),
    /// A signed dot product, by the row that is told each factor's sign.
    SignedDot(wavec_target::Intrinsic),
    /// A function of floats of one type.
    Float(Function),
    DivisionScale,
    ScaledFma,
    Powi,
    Frexp,
    Modf,
    SinCos,
    IsFpClass,
    /// Rounds as the function does, and converts to a signed integer.
    RoundToInt(Function),
    ToIntSaturating(Sign),
    WithOverflow(Op, Sign),
    ShlSaturating(Sign),
    ThreeWayCompare(Sign),
    PtrMask,
    ReduceIntegers(Op),
    ReduceFloats(Function),
    /// A reduction in order, from a first value.
    Accumulate(Function),
}

#[derive(Clone, Copy)]
pub enum Function {
    Plain(Op),
    /// `MinNum` or `MaxNum` that gives a NaN for a NaN.
    OrNan(Op),
    Round,
    Exp(Base),
    Log(Base),
    Trigonometric(Opcode),
    Pow,
    FastDivision,
    /// An inverse root that is kept finite.
    ClampedRoot,
}

/// The kinds of an intrinsic's arguments: `i`nteger, `f`loat, `p`ointer or `*` for any.
pub type Arguments = &'static str;

/// A name without `llvm.` and the types at its end.
fn stem(name: &str) -> &str {
    let is_type = |word: &str| {
        let element = word
            .strip_prefix('v')
            .map_or(word, |rest| rest.trim_start_matches(|c: char| c.is_ascii_digit()));
        let digits = ["i", "f", "bf", "p"].iter().find_map(|kind| element.strip_prefix(kind));
        digits.is_some_and(|digits| digits.starts_with(|c: char| c.is_ascii_digit()))
            || matches!(word, "half" | "bfloat" | "float" | "double")
            || word.starts_with("sl_")
    };
    let mut stem = name.trim_start_matches("llvm.");
    // A narrow scalar load may be named for its extension.
    if let Some((load, "u8" | "u16")) = stem.rsplit_once('.').filter(|it| it.0.ends_with(".load")) {
        stem = load;
    }
    while let Some((front, _)) = stem.rsplit_once('.').filter(|split| is_type(split.1)) {
        stem = front;
    }
    stem
}

fn resolve(name: &str, target: &Target) -> Option<(Intrinsic, Option<Arguments>)> {
    use Function::*;
    use Intrinsic::*;
    let signed_dot = |row| target.intrinsic(row).map(SignedDot);
    let (intrinsic, arguments) = match stem(name) {
        "assume"
        | "donothing"
        | "sideeffect"
        | "lifetime.start"
        | "lifetime.end"
        | "invariant.end"
        | "prefetch"
        | "experimental.noalias.scope.decl"
        | "dbg.value"
        | "dbg.declare"
        | "dbg.label"
        | "dbg.assign"
        | "fake.use"
        | "var.annotation"
        | "amdgcn.sched.group.barrier"
        | "amdgcn.iglp.opt"
        | "amdgcn.s.prefetch.data"
        | "amdgcn.s.buffer.prefetch.data"
        | "amdgcn.unreachable" => return Some((Hint, None)),
        "expect"
        | "expect.with.probability"
        | "launder.invariant.group"
        | "strip.invariant.group"
        | "ssa.copy"
        | "arithmetic.fence"
        | "annotation"
        | "ptr.annotation" => return Some((Identity, None)),
        "is.constant" => (False, "*"),
        "stacksave" => (Kept(TargetOp::SaveStack), ""),
        "stackrestore" => (Kept(TargetOp::RestoreStack), "p"),
        "amdgcn.exp" => (Export { has_row: false }, "ii****ii"),
        "amdgcn.exp.row" => (Export { has_row: true }, "ii****ii"),
        "amdgcn.exp.compr" => (Export { has_row: false }, "ii**ii"),
        "amdgcn.make.buffer.rsrc" => (MakeDescriptor, "piii"),
        "amdgcn.load.to.lds" | "amdgcn.global.load.lds" => (LoadIntoLds, "ppiii"),
        "readcyclecounter" => (Kept(TargetOp::Clock { is_steady: false }), ""),
        "readsteadycounter" => (Kept(TargetOp::Clock { is_steady: true }), ""),
        "amdgcn.init.exec" => (Lanes(LaneOp::StartWith), "i"),
        "amdgcn.init.exec.from.input" => (Lanes(LaneOp::StartWithCount(0)), "ii"),
        "amdgcn.wqm" => (Lanes(LaneOp::WithHelpers { is_soft: false }), "*"),
        "amdgcn.softwqm" => (Lanes(LaneOp::WithHelpers { is_soft: true }), "*"),
        "amdgcn.wqm.vote" => (Lanes(LaneOp::QuadVote), "i"),
        "amdgcn.ps.live" | "amdgcn.live.mask" => (Lanes(LaneOp::IsLive), ""),
        "amdgcn.kill" => (Lanes(LaneOp::Kill), "i"),
        "amdgcn.wqm.demote" => (Lanes(LaneOp::Demote), "i"),
        "amdgcn.wwm" | "amdgcn.strict.wwm" => (Lanes(LaneOp::Strict { by_quads: false }), "*"),
        "amdgcn.strict.wqm" => (Lanes(LaneOp::Strict { by_quads: true }), "*"),
        "amdgcn.set.inactive" => (Lanes(LaneOp::SetInactive), "**"),
        other if other.starts_with("amdgcn.image.") => {
            return Some((Image(image::resolve(name, target)?), None));
        }
        "amdgcn.s.barrier" => (Barrier, ""),
        "amdgcn.sched.barrier" => (ScheduleBarrier, "i"),
        "amdgcn.groupstaticsize" => (StaticLdsSize, ""),
        "get.rounding" | "flt.rounds" => (RoundingMode, ""),
        "debugtrap" => (DebugTrap, ""),
        "amdgcn.wave.reduce.umax" => (WaveMaximum(0), "ii"),
        "amdgcn.wave.reduce.umin" => (WaveMaximum(u32::MAX), "ii"),
        "amdgcn.wave.reduce.max" => (WaveMaximum(i32::MIN as u32), "ii"),
        "amdgcn.wave.reduce.min" => (WaveMaximum(i32::MAX as u32), "ii"),
        "amdgcn.div.scale" => (DivisionScale, "ffi"),
        "amdgcn.div.fmas" => (ScaledFma, "fffi"),
        "amdgcn.fdiv.fast" => (Float(FastDivision), "ff"),
        "amdgcn.rsq.clamp" => (Float(ClampedRoot), "f"),
        "amdgcn.wavefrontsize" => (WaveSize, ""),
        "amdgcn.wave.barrier" => (Wave(WaveOp::Barrier), ""),
        "amdgcn.readfirstlane" => (Wave(WaveOp::ReadFirstLane), "*"),
        "amdgcn.readlane" => (Wave(WaveOp::ReadLane), "*i"),
        "amdgcn.ballot" => (Wave(WaveOp::Ballot), "i"),
        "amdgcn.inverse.ballot" => (InverseBallot, "i"),
        "amdgcn.wave.shuffle" => (Shuffle, "*i"),
        // A wave of 32 has no other half.
        "amdgcn.permlane64" if target.wave_size() == 32 => (Identity, "*"),
        "amdgcn.sdot4" if target.intrinsic(name).is_none() => {
            (signed_dot("llvm.amdgcn.sudot4")?, "iiii")
        }
        "amdgcn.sdot8" if target.intrinsic(name).is_none() => {
            (signed_dot("llvm.amdgcn.sudot8")?, "iiii")
        }
        "amdgcn.icmp" => (WaveCompare, "**i"),
        "amdgcn.fcmp" => (WaveCompare, "ffi"),
        "minimumnum" => (Float(Plain(Op::MinNum)), "ff"),
        "maximumnum" => (Float(Plain(Op::MaxNum)), "ff"),
        "minimum" => (Float(OrNan(Op::MinNum)), "ff"),
        "maximum" => (Float(OrNan(Op::MaxNum)), "ff"),
        "round" => (Float(Round), "f"),
        "exp" => (Float(Exp(Base::E)), "f"),
        "exp2" => (Float(Exp(Base::Two)), "f"),
        "exp10" => (Float(Exp(Base::Ten)), "f"),
        "log" => (Float(Log(Base::E)), "f"),
        "log2" => (Float(Log(Base::Two)), "f"),
        "log10" => (Float(Log(Base::Ten)), "f"),
        "sin" => (Float(Trigonometric(Opcode::v_sin_f32)), "f"),
        "cos" => (Float(Trigonometric(Opcode::v_cos_f32)), "f"),
        "pow" => (Float(Pow), "ff"),
        "powi" => (Powi, "fi"),
        "frexp" => (Frexp, "f"),
        "modf" => (Modf, "f"),
        "sincos" => (SinCos, "f"),
        "is.fpclass" => (IsFpClass, "fi"),
        "lrint" | "llrint" => (RoundToInt(Plain(Op::RoundEven)), "f"),
        "lround" | "llround" => (RoundToInt(Round), "f"),
        "fptoui.sat" => (ToIntSaturating(Unsigned), "f"),
        "fptosi.sat" => (ToIntSaturating(Signed), "f"),
        "uadd.with.overflow" => (WithOverflow(Op::Add, Unsigned), "ii"),
        "sadd.with.overflow" => (WithOverflow(Op::Add, Signed), "ii"),
        "usub.with.overflow" => (WithOverflow(Op::Sub, Unsigned), "ii"),
        "ssub.with.overflow" => (WithOverflow(Op::Sub, Signed), "ii"),
        "umul.with.overflow" => (WithOverflow(Op::Mul, Unsigned), "ii"),
        "smul.with.overflow" => (WithOverflow(Op::Mul, Signed), "ii"),
        "ushl.sat" => (ShlSaturating(Unsigned), "ii"),
        "sshl.sat" => (ShlSaturating(Signed), "ii"),
        "ucmp" => (ThreeWayCompare(Unsigned), "ii"),
        "scmp" => (ThreeWayCompare(Signed), "ii"),
        "ptrmask" => (PtrMask, "pi"),
        "vector.reduce.add" => (ReduceIntegers(Op::Add), "i"),
        "vector.reduce.mul" => (ReduceIntegers(Op::Mul), "i"),
        "vector.reduce.and" => (ReduceIntegers(Op::And), "i"),
        "vector.reduce.or" => (ReduceIntegers(Op::Or), "i"),
        "vector.reduce.xor" => (ReduceIntegers(Op::Xor), "i"),
        "vector.reduce.smin" => (ReduceIntegers(Op::SMin), "i"),
        "vector.reduce.smax" => (ReduceIntegers(Op::SMax), "i"),
        "vector.reduce.umin" => (ReduceIntegers(Op::UMin), "i"),
        "vector.reduce.umax" => (ReduceIntegers(Op::UMax), "i"),
        "vector.reduce.fmin" => (ReduceFloats(Plain(Op::MinNum)), "f"),
        "vector.reduce.fmax" => (ReduceFloats(Plain(Op::MaxNum)), "f"),
        "vector.reduce.fminimum" => (ReduceFloats(OrNan(Op::MinNum)), "f"),
        "vector.reduce.fmaximum" => (ReduceFloats(OrNan(Op::MaxNum)), "f"),
        "vector.reduce.fadd" => (Accumulate(Plain(Op::FAdd)), "ff"),
        "vector.reduce.fmul" => (Accumulate(Plain(Op::FMul)), "ff"),
        other if let Some(opcode) = super::matrix::resolve(name, other, target) => {
            return Some((Matrix(opcode), None));
        }
        other => {
            let on_any_type = || target.intrinsic(&format!("llvm.{other}.*"));
            let instruction = || target.intrinsic(name).or_else(on_any_type).map(Described);
            return Some((buffer::resolve(other).map(Buffer).or_else(instruction)?, None));
        }
    };
    Some((intrinsic, Some(arguments)))
}

impl Splitter<'_> {
    pub(super) fn intrinsic(&mut self, value: Value, callee: FunctionId) -> Result {
        let name = &self.cx.module.functions[callee].symbol.name;
        let (intrinsic, arguments) = match self.intrinsics.get(&callee) {
            Some(&known) => known,
            None => {
                let found =
                    resolve(name, &self.cx.target).ok_or_else(|| self.unsupported(value))?;
                *self.intrinsics.entry(callee).or_insert(found)
            }
        };
        if arguments.is_none_or(|kinds| self.has_kinds(value, kinds))
            && self.has_types_of(value, intrinsic)
        {
            self.expand_intrinsic(value, intrinsic)?;
            let parts = self.parts.get(self.spans[value].range()).unwrap_or_default();
            if parts
                .iter()
                .map(|&part| self.builder.ty(part))
                .eq(self.part_types(self.old[value].ty)?)
            {
                return Ok(());
            }
        }
        Err(self.error(format!("the intrinsic `{name}` is called with the wrong types")))
    }

    fn has_kinds(&self, value: Value, kinds: Arguments) -> bool {
        let args = self.old.args(value);
        args.len() == kinds.len()
            && args.iter().zip(kinds.chars()).all(|(&arg, kind)| match self.old[arg].ty.kind() {
                Kind::Int => matches!(kind, 'i' | '*'),
                Kind::Float | Kind::BFloat => matches!(kind, 'f' | '*'),
                Kind::Pointer => matches!(kind, 'p' | '*'),
                _ => kind == '*',
            })
    }

    /// Whether the types of a call agree with each other as far as expanding it relies on them.
    fn has_types_of(&self, value: Value, intrinsic: Intrinsic) -> bool {
        use Intrinsic::*;
        let result = self.old[value].ty;
        let types: SmallVec<[Type; 4]> =
            self.old.args(value).iter().map(|&arg| self.old[arg].ty).collect();
        let gives_integer = result.kind() == Kind::Int;
        let are_alike = types.iter().all(|&ty| ty == types[0]);
        match intrinsic {
            Identity => types.first() == Some(&result),
            Kept(TargetOp::SaveStack) => result == Type::pointer(Space::PRIVATE),
            Kept(TargetOp::Clock { .. }) => result == Type::I64,
            Kept(_) => result == Type::VOID && types.iter().all(|ty| ty.bits() == 32),
            Wave(WaveOp::Ballot) => types[0] == Type::I1 && gives_integer,
            Wave(WaveOp::ReadFirstLane) => types[0] == result,
            Wave(WaveOp::ReadLane) => types[..] == [result, Type::I32],
            WaveMaximum(_) => result == Type::I32 && types[0] == result,
            InverseBallot => {
                result == Type::I1 && types[0] == Type::int(self.cx.target.wave_size())
            }
            Lanes(LaneOp::StartWith) => result == Type::VOID && types[0] == Type::I64,
            Lanes(LaneOp::StartWithCount(_)) => result == Type::VOID && types[0] == Type::I32,
            Lanes(LaneOp::Kill | LaneOp::Demote) => result == Type::VOID && types[0] == Type::I1,
            Lanes(LaneOp::QuadVote | LaneOp::IsLive) if result != Type::I1 => false,
            Lanes(_) => types.iter().all(|&ty| ty == result),
            Shuffle => types[..] == [result, Type::I32] && result.bits() == 32,
            Described(row) => self.fits_row(row, &types, result),
            SignedDot(_) => {
                types[..] == [result, result, Type::I32, Type::I1] && result == Type::I32
            }
            WaveCompare => types[0] == types[1] && gives_integer,
            Float(_) | WithOverflow(..) | ShlSaturating(_) => are_alike,
            ThreeWayCompare(_) | RoundToInt(_) | ToIntSaturating(_) => are_alike && gives_integer,
            Powi => !types[1].is_vector() && types[1].bits() <= 32,
            DivisionScale | ScaledFma => {
                let (floats, last) = types.split_at(types.len() - 1);
                matches!(types[0], Type::F32 | Type::F64)
                    && floats.iter().all(|&it| it == types[0])
                    && last == [Type::I1]
            }
            IsFpClass => types[1] == Type::I32,
            PtrMask => {
                types[0].space().map(Space::index_type).map(|index| types[0].with_element(index))
                    == Some(types[1])
            }
            Accumulate(_) => types[0] == types[1].element(),
            _ => true,
        }
    }

    fn expand_intrinsic(&mut self, value: Value, intrinsic: Intrinsic) -> Result {
        use Intrinsic::*;
        let (inst, args) = (&self.old[value], self.old.args(value));
        let (flags, to) = (inst.flags, inst.ty.element());
        let from = args.first().map_or(Type::VOID, |&arg| self.old[arg].ty.element());
        let bits = from.bits();
        match intrinsic {
            Hint => Ok(()),
            Buffer(intrinsic) => self.buffer(value, intrinsic),
            Image(intrinsic) => self.image(value, intrinsic),
            Lanes(op) => self.lane_operation(value, op),
            Matrix(opcode) => self.matrix(value, opcode),
            MakeDescriptor => self.make_descriptor(value),
            Export { has_row } => self.export(value, has_row),
            Kept(op) => {
                let args = self.registers(args)?;
                let kept = self.builder.append(Op::Target(op), inst.ty, &args, Flags::NONE);
                if inst.ty == Type::VOID { Ok(()) } else { self.define(value, &[kept]) }
            }
            Identity => self.define(value, &self.parts(args[0])),
            False => {
                let no = self.builder.boolean(false);
                self.define(value, &[no])
            }
            Barrier => {
                self.barrier();
                Ok(())
            }
            WaveSize => {
                let lanes = self.builder.int(self.cx.target.wave_size());
                self.define(value, &[lanes])
            }
            StaticLdsSize => self.static_lds_size(value),
            RoundingMode => self.rounding_mode(value),
            DebugTrap => self.debug_trap(value),
            WaveMaximum(flipped) => self.wave_maximum(value, flipped),
            Wave(op) => self.wave_operation(value, op),
            WaveCompare => self.wave_compare(value),
            InverseBallot => self.inverse_ballot(value),
            ScheduleBarrier => {
                self.schedule_barrier(args[0]);
                Ok(())
            }
            ScaledFma => {
                let opcode =
                    if from == Type::F64 { Opcode::v_div_fmas_f64 } else { Opcode::v_div_fmas_f32 };
                let parts: Parts = args.iter().map(|&arg| self.part(arg)).collect();
                let result = self.builder.instruction(opcode, from, &parts);
                self.define(value, &[result])
            }
            DivisionScale => {
                let opcode = if from == Type::F64 {
                    Opcode::v_div_scale_f64
                } else {
                    Opcode::v_div_scale_f32
                };
                let [dividend, divisor, is_of_dividend] = [0, 1, 2].map(|at| self.part(args[at]));
                let scaled = self.builder.select(is_of_dividend, dividend, divisor);
                let results = [from, Type::I1]
                    .map(|ty| self.builder.instruction(opcode, ty, &[scaled, divisor, dividend]));
                self.define(value, &results)
            }
            Shuffle => self.shuffle_lanes(value),
            LoadIntoLds => self.global_load_into_lds(value),
            Described(row) => self.described(value, row),
            SignedDot(row) => {
                let (signed, [a, b, sum, clamp]) =
                    (self.builder.boolean(true), [0, 1, 2, 3].map(|at| self.part(args[at])));
                let dot = self.builder.described(row, to, &[signed, a, signed, b, sum, clamp]);
                self.define(value, &[dot])
            }
            Float(Function::Plain(op)) if self.packed_operation(value, op)? => Ok(()),
            Float(function) => self.define_by_lanes(value, |builder, args| {
                let args: Limbs = args.iter().map(|arg| arg[0]).collect();
                Some(smallvec![builder.function(function, from, &args, flags)?])
            }),
            Powi => {
                let exponent = self.as_i32(args[1], Signed);
                self.define_by_lanes(value, |builder, args| {
                    Some(smallvec![builder.through_single(from, args[0], |this, base| {
                        this.powi(base[0], exponent, flags)
                    })?])
                })
            }
            Frexp | Modf | SinCos | WithOverflow(..) => self.two_results(value, intrinsic),
            IsFpClass => self.define_by_lanes(value, |builder, args| {
                let number = if from == Type::BF16 {
                    builder.at_least_single(args[0][0], from)
                } else {
                    args[0][0]
                };
                Some(smallvec![builder.is_in_class(number, args[1][0])])
            }),
            RoundToInt(function) => self.define_by_lanes(value, |builder, args| {
                let whole = builder.function(function, from, args[0], Flags::NONE)?;
                Some(builder.float_to_limbs(whole, from, to.bits(), Signed))
            }),
            ToIntSaturating(sign) => self.define_by_lanes(value, |builder, args| {
                Some(builder.float_to_limbs_saturating(args[0][0], from, to.bits(), sign))
            }),
            ShlSaturating(sign) => self.define_by_lanes(value, |builder, args| {
                builder.shl_saturating(args[0], args[1], bits, sign)
            }),
            ThreeWayCompare(sign) => self.define_by_lanes(value, |builder, args| {
                let less = sign.pick(IntPredicate::Ult, IntPredicate::Slt);
                let (is_less, is_greater) = (
                    builder.any_compare(less, bits, args[0], args[1]),
                    builder.any_compare(less, bits, args[1], args[0]),
                );
                let greater = builder.condition_to_int(is_greater, Unsigned);
                let order = builder.choose(is_less, Type::I32, u64::MAX, greater);
                Some(builder.change_width(&[order], 32, to.bits(), Signed))
            }),
            PtrMask => self.define_by_lanes(value, |builder, args| {
                let address = (bits <= 64).then(|| builder.bits(args[0][0]))?;
                let masked = builder.and(address, args[1][0]);
                Some(smallvec![builder.cast(masked, from)])
            }),
            ReduceIntegers(op) => self
                .reduce(value, |builder, a, b| builder.any_integer(op, bits, &[a, b], Flags::NONE)),
            ReduceFloats(function) | Accumulate(function) => self.reduce(value, |builder, a, b| {
                Some(smallvec![builder.function(function, from, &[a[0], b[0]], flags)?])
            }),
        }
    }

    /// Combines all the elements of all the arguments, in order.
    fn reduce(
        &mut self,
        value: Value,
        combine: impl Fn(&mut Builder, &[Value], &[Value]) -> Option<Limbs>,
    ) -> Result {
        let args = self.old.args(value);
        let parts: Parts = args.iter().flat_map(|&arg| self.parts(arg)).collect();
        let (first, rest) = parts.split_at(part_count(self.old[args[0]].ty.element()));
        let total = rest.chunks(first.len()).try_fold(Limbs::from(first), |total, element| {
            combine(&mut self.builder, &total, element)
        });
        self.define(value, &total.ok_or_else(|| self.unsupported(value))?)
    }

    /// An intrinsic that gives a struct of two scalars or two vectors.
    fn two_results(&mut self, value: Value, intrinsic: Intrinsic) -> Result {
        let (inst, from) = (&self.old[value], self.old[self.old.arg(value, 0)].ty.element());
        let second_bits =
            self.leaves(inst.ty)?.last().map_or(0, |leaf| leaf.0.element_bits()).max(1);
        let mut seconds = Parts::new();
        let mut firsts = self.map_lanes(value, |builder, args| {
            let call = |builder: &mut Builder, function| {
                builder.function(function, from, args[0], inst.flags)
            };
            let (first, second): (Limbs, Limbs) = match intrinsic {
                Intrinsic::WithOverflow(op, sign) => {
                    let (result, overflows) =
                        builder.any_with_overflow(op, from.bits(), args[0], args[1], sign);
                    (result, smallvec![overflows])
                }
                Intrinsic::Frexp => {
                    let fraction = builder
                        .through_single(from, args[0], |this, args| Some(this.fraction(args[0])))?;
                    let number = builder.at_least_single(args[0][0], from);
                    let exponent = builder.exponent(number);
                    (
                        smallvec![fraction],
                        builder.change_width(&[exponent], 32, second_bits, Signed),
                    )
                }
                Intrinsic::Modf => {
                    let fraction = builder.through_single(from, args[0], |this, args| {
                        Some(this.fractional_part(args[0]))
                    })?;
                    (smallvec![fraction], smallvec![call(builder, Function::Plain(Op::FTrunc))?])
                }
                _ => (
                    smallvec![call(builder, Function::Trigonometric(Opcode::v_sin_f32))?],
                    smallvec![call(builder, Function::Trigonometric(Opcode::v_cos_f32))?],
                ),
            };
            seconds.extend(second);
            Some(first)
        })?;
        firsts.extend(seconds);
        self.define(value, &firsts)
    }
}

impl Builder<'_> {
    /// Applies a function to scalars of type `ty`; `None` for one that has no `f64` form.
    fn function(
        &mut self,
        function: Function,
        ty: Type,
        args: &[Value],
        flags: Flags,
    ) -> Option<Value> {
        use Function::*;
        match function {
            Plain(op) => self.any_float(op, ty, args, flags),
            OrNan(op) if ty != Type::BF16 => Some(self.extreme_or_nan(op, args[0], args[1], flags)),
            Round if ty != Type::BF16 => Some(self.round(args[0])),
            Exp(base) if ty == Type::F16 => Some(self.half_exp(base, args[0])),
            Log(base) if ty == Type::F16 => Some(self.half_log(base, args[0])),
            _ if ty.bits() == 16 => self.through_single(ty, args, |this, args| {
                this.function(function, Type::F32, args, flags)
            }),
            Exp(base) if ty == Type::F32 => Some(self.exp(base, args[0], flags)),
            Log(base) if ty == Type::F32 => Some(self.log(base, args[0], flags)),
            Trigonometric(opcode) if ty == Type::F32 => Some(self.trigonometric(opcode, args[0])),
            FastDivision if ty == Type::F32 => {
                // The reciprocal of a huge divisor would be flushed.
                let (size, huge) = (self.fabs(args[1]), self.float_constant(ty, 2f64.powi(96)));
                let is_huge = self.fcmp(FloatPredicate::OGT, size, huge);
                let divisor = self.scale_if(is_huge, args[1], -32);
                let inverse = self.instruction(Opcode::v_rcp_f32, ty, &[divisor]);
                let quotient = self.fmul(args[0], inverse);
                Some(self.scale_if(is_huge, quotient, -32))
            }
            ClampedRoot => {
                let (opcode, most) = if ty == Type::F64 {
                    (Opcode::v_rsq_f64, f64::MAX)
                } else {
                    (Opcode::v_rsq_f32, f32::MAX.into())
                };
                let (root, [low, high]) = (
                    self.instruction(opcode, ty, args),
                    [-most, most].map(|it| self.float_constant(ty, it)),
                );
                let below = self.float(Op::MinNum, &[root, high], flags);
                Some(self.float(Op::MaxNum, &[below, low], flags))
            }
            Pow if ty == Type::F32 => Some(self.pow(args[0], args[1])),
            _ => None,
        }
    }

    /// A shift overflows if shifting back does not undo it.
    fn shl_saturating(
        &mut self,
        value: &[Value],
        amount: &[Value],
        bits: u32,
        sign: Sign,
    ) -> Option<Limbs> {
        let shifted = self.any_integer(Op::Shl, bits, &[value, amount], Flags::NONE)?;
        let back = self.any_integer(
            sign.pick(Op::LShr, Op::AShr),
            bits,
            &[&shifted, amount],
            Flags::NONE,
        )?;
        let zero = self.small(0, bits);
        let is_least =
            self.any_compare(sign.pick(IntPredicate::Ult, IntPredicate::Slt), bits, value, &zero);
        let limit = self.limit(is_least, bits, sign);
        let limit = self.change_width(&limit, bits.max(64), bits, sign);
        let overflows = self.any_compare(IntPredicate::Ne, bits, &back, value);
        Some(self.select_limbs(overflows, &limit, &shifted))
    }
}
