//! The operations. Each one's comment lists its arguments in order.

mod access;
mod flags;
mod predicate;
mod target;

use crate::{FunctionId, GlobalId, Type};
pub use access::*;
pub use flags::*;
pub use predicate::*;
pub use target::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    // Values that stand in no block.
    /// The function's parameter of this index.
    Param(u32),
    /// A scalar's bits, zero-extended from its type. A vector or aggregate can only be `Const(0)`,
    /// which is `zeroinitializer`. A null pointer is `Const(0)`.
    Const(u64),
    /// An integer over 64 bits wide: its `i64` constant limbs, least significant first.
    ConstWide,
    /// A vector or aggregate: its constant elements.
    ConstList,
    /// `undef` or `poison`.
    Undef,
    /// A global variable's address.
    Global(GlobalId),
    /// A function's address.
    Function(FunctionId),

    // Integers: `a, b`, or `a` alone.
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    And,
    Or,
    Xor,
    Shl,
    LShr,
    AShr,
    SMin,
    SMax,
    UMin,
    UMax,
    UAddSat,
    SAddSat,
    USubSat,
    SSubSat,
    /// The upper half of the double-width product. LLVM has no spelling for these two.
    UMulHigh,
    SMulHigh,
    Abs,
    /// [`Flags::ZERO_IS_POISON`] holds the intrinsic's second argument.
    Ctlz,
    Cttz,
    Ctpop,
    Bswap,
    BitReverse,
    /// `high, low, amount`.
    Fshl,
    Fshr,
    ICmp(IntPredicate),

    // Floats.
    FAdd,
    FSub,
    FMul,
    /// The error that `!fpmath` allows, in tenths of an ulp; 0 asks for correct rounding.
    FDiv {
        ulp_tenths: u8,
    },
    Sqrt {
        ulp_tenths: u8,
    },
    FRem,
    FNeg,
    FAbs,
    Fma,
    FMulAdd,
    MinNum,
    MaxNum,
    CopySign,
    Floor,
    Ceil,
    FTrunc,
    /// `rint`, `nearbyint` and `roundeven`.
    RoundEven,
    Canonicalize,
    /// `float, integer`.
    Ldexp,
    FCmp(FloatPredicate),

    // Conversions.
    Trunc,
    ZExt,
    SExt,
    FpTrunc,
    FpExt,
    FpToUi,
    FpToSi,
    UiToFp,
    SiToFp,
    PtrToInt,
    IntToPtr,
    Bitcast,
    AddrSpaceCast,
    Freeze,

    /// `condition, if true, if false`.
    Select,
    /// One value for each distinct predecessor; [`Body::incoming`](crate::Body::incoming) pairs
    /// them. The payload is private to the body.
    Phi(u32),

    // Vectors and aggregates.
    /// `vector, index`.
    ExtractElement,
    /// `vector, element, index`.
    InsertElement,
    /// `a, b, mask`; the mask is a constant vector of `i32`.
    Shuffle,
    /// `aggregate`. A path of several indices is read as a chain of these.
    ExtractValue(u32),
    /// `aggregate, member`.
    InsertValue(u32),

    // Memory.
    /// `pointer, bytes`, the offset being of the pointer's index type. For a vector of pointers,
    /// both are vectors.
    PtrAdd,
    /// `count`: room for `count` times `size` bytes. `ty` is the type that was allocated.
    Alloca {
        ty: Type,
        size: u32,
        align_log2: u8,
    },
    /// `pointer`.
    Load(Access),
    /// `pointer, value`.
    Store(Access),
    /// `pointer, value`.
    Atomic(AtomicOp, Access),
    /// `pointer, expected, new`. The result is the old value alone: the reader builds LLVM's pair
    /// from it. The ordering is the join of those of success and failure.
    CmpXchg(Access),
    Fence(Access),
    /// `destination, source, length`, with the access to each.
    MemCopy {
        to: Access,
        from: Access,
        may_overlap: bool,
    },
    /// `destination, byte, length`.
    MemSet(Access),

    /// A direct call, with its arguments. An intrinsic that has no operation of its own is a call
    /// of its declaration, without its metadata arguments.
    Call(FunctionId),
    /// `callee, arguments...`. The payload indexes [`Body::signatures`](crate::Body::signatures).
    CallIndirect(u32),
    /// An operation that only the code generator knows; the reader never makes one.
    Target(TargetOp),

    // Terminators. Their successors are in the block.
    Jump,
    /// `condition`; the successors are `if true, if false`.
    Branch,
    /// `value, case constants...`; the successors are `default, cases...`.
    Switch,
    /// The result, if there is one.
    Return,
    Unreachable,
}

impl Op {
    /// LLVM's keyword, or its intrinsic's name without `llvm.`.
    pub fn name(self) -> &'static str {
        use crate::spelling::{binary, cast, intrinsic, listed};
        use Op::*;
        match self {
            Param(_) => "parameter",
            UMulHigh => "umulhigh",
            SMulHigh => "smulhigh",
            ICmp(_) => "icmp",
            FCmp(_) => "fcmp",
            FDiv { .. } => "fdiv",
            Sqrt { .. } => "sqrt",
            Phi(_) => "phi",
            ExtractValue(_) => "extractvalue",
            InsertValue(_) => "insertvalue",
            PtrAdd => "getelementptr",
            Alloca { .. } => "alloca",
            Load(_) => "load",
            Store(_) => "store",
            Atomic(..) => "atomicrmw",
            CmpXchg(_) => "cmpxchg",
            Fence(_) => "fence",
            MemCopy { may_overlap: false, .. } => "memcpy",
            MemCopy { may_overlap: true, .. } => "memmove",
            MemSet(_) => "memset",
            Call(_) | CallIndirect(_) => "call",
            Target(_) => "target",
            Jump | Branch => "br",
            Switch => "switch",
            Return => "ret",
            Unreachable => "unreachable",
            _ => [binary::spell, cast::spell, listed::spell, intrinsic::spell]
                .iter()
                .find_map(|spell| spell(self))
                .unwrap_or("constant"),
        }
    }

    /// Whether values of this kind stand in no block.
    #[inline]
    pub fn is_floating(self) -> bool {
        matches!(self, Op::Param(_)) || self.is_constant()
    }

    #[inline]
    pub fn is_constant(self) -> bool {
        use Op::*;
        matches!(self, Const(_) | ConstWide | ConstList | Undef | Global(_) | Function(_))
    }

    #[inline]
    pub fn is_phi(self) -> bool {
        matches!(self, Op::Phi(_))
    }

    #[inline]
    pub fn is_terminator(self) -> bool {
        matches!(self, Op::Jump | Op::Branch | Op::Switch | Op::Return | Op::Unreachable)
    }

    /// Whether the instruction must stay although nothing uses its result. Every call does.
    #[inline]
    pub fn has_side_effect(self) -> bool {
        use Op::*;
        match self {
            Load(access) => !access.is_simple(),
            Store(_) | Atomic(..) | CmpXchg(_) | Fence(_) | MemCopy { .. } | MemSet(_) => true,
            Call(_) | CallIndirect(_) | Target(TargetOp::Assembly(_)) => true,
            Target(TargetOp::Barrier | TargetOp::Trap | TargetOp::Wave(WaveOp::Barrier)) => true,
            Target(TargetOp::Buffer(access)) => !access.is_constant,
            Target(TargetOp::Image(_) | TargetOp::Export(_)) => true,
            Target(TargetOp::Lanes(op)) => {
                use LaneOp::*;
                let starts = matches!(op, StartWith | StartWithCount(_) | StartHelpers);
                starts || matches!(op, Kill | Demote | StopHelpers | Retire | Discard)
            }
            Target(TargetOp::Described(_, nature)) => nature == Nature::Effect,
            Target(TargetOp::LoadIntoLds { .. } | TargetOp::Clock { .. }) => true,
            Target(TargetOp::Wave(WaveOp::ScheduleBarrier)) => true,
            Target(TargetOp::GrowStack(_) | TargetOp::SaveStack | TargetOp::RestoreStack) => true,
            _ => self.is_terminator(),
        }
    }
}
