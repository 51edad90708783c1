//! What the name of an intrinsic stands for.

use crate::legalize::builder::Sign;
use crate::legalize::builder::Sign::{Signed, Unsigned};
use crate::legalize::expand::Base;
use crate::legalize::split::buffer::{self, BufferIntrinsic};
use crate::legalize::split::image::{self, ImageIntrinsic};
use crate::legalize::split::matrix;
use wavec_ir::{LaneOp, Op, TargetOp, WaveOp};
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
    /// Joins the active lanes' integers.
    ReduceWave(Op),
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

pub fn resolve(name: &str, target: &Target) -> Option<(Intrinsic, Option<Arguments>)> {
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
        "amdgcn.wave.reduce.umax" => (ReduceWave(Op::UMax), "ii"),
        "amdgcn.wave.reduce.umin" => (ReduceWave(Op::UMin), "ii"),
        "amdgcn.wave.reduce.max" => (ReduceWave(Op::SMax), "ii"),
        "amdgcn.wave.reduce.min" => (ReduceWave(Op::SMin), "ii"),
        "amdgcn.wave.reduce.add" => (ReduceWave(Op::Add), "ii"),
        "amdgcn.wave.reduce.sub" => (ReduceWave(Op::Sub), "ii"),
        "amdgcn.wave.reduce.and" => (ReduceWave(Op::And), "ii"),
        "amdgcn.wave.reduce.or" => (ReduceWave(Op::Or), "ii"),
        "amdgcn.wave.reduce.xor" => (ReduceWave(Op::Xor), "ii"),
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
        other if let Some(opcode) = matrix::resolve(name, other, target) => {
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
