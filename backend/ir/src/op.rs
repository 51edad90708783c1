//! The operations. Each one's comment lists its arguments in order.

use crate::{FunctionId, GlobalId, Space, Type};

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

/// What legalization leaves for selection, beside the plain operations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TargetOp {
    /// One instruction with no side effect, by the number of its opcode; the arguments are its
    /// sources in assembly order.
    Instruction(u16),
    /// The same, of two sources, with its result clamped: a float to between 0 and 1, an integer to its type.
    Clamped(u16),
    /// The private address of the arguments that the caller left on the stack.
    IncomingStack,
    /// The private address at which a callee looks for its stack arguments.
    OutgoingStack,
    /// The high half of a flat pointer into this space, where a register holds it.
    Aperture(Space),
    /// What the hardware keeps in the scalar register of this number while the wave runs.
    Architected(u16),
    /// Dwords, least significant first, joined into one wider value.
    Pack,
    /// `value`: the dwords of a wider value from this one on, as many as the result has.
    Unpack(u16),
    /// `value`: the same value, which uses outside a divergent loop read in its place, as each
    /// lane last saw it.
    Escape,
    /// `value`: the same value, of which nothing may be assumed. It may go if unused, but neither
    /// moves nor merges. In VGPRs, it counts as differing by lane.
    Opaque {
        in_vgprs: bool,
    },
    /// A call's result register of this index: `call`. These directly follow their call.
    CallResult(u16),
    /// The inline assembly of this index. Once bound, it takes the dwords of its inputs, two for a
    /// constant, and gives nothing.
    Assembly(u32),
    /// What inline assembly leaves in the register of this number: `assembly`. These directly follow it.
    AssemblyResult(u16),
    /// `descriptor, index, offset, scalar offset, data dwords...`. A load with data and a result
    /// gives a status word after what it loads, and the data is what its registers start as. A load
    /// with no result writes LDS, and its data is an address there and a constant that is added to
    /// both that and the offset.
    Buffer(BufferAccess),
    /// `descriptor, sampler, data dwords..., address dwords...`. With no sampler, that is undefined.
    /// The data of a load is what its registers start as.
    Image(ImageAccess),
    /// Four dwords, or two that each hold two channels; then the row, if it has one.
    Export(Export),
    /// The intrinsic of this row of the description, with its arguments. Two results are one value.
    Described(u16, Nature),
    /// `global pointer, address in LDS, constant that is added to both`.
    LoadIntoLds {
        opcode: u16,
        cache: u8,
    },
    /// Counts cycles, or else time.
    Clock {
        is_steady: bool,
    },
    /// `bytes`: room on the stack, aligned to this power of two, until the function returns.
    GrowStack(u8),
    SaveStack,
    /// What `SaveStack` gave.
    RestoreStack,
    Barrier,
    Trap,
    /// An operation that involves the lanes of a wave together.
    Wave(WaveOp),
    /// An operation that changes which lanes run, or depends on why they do.
    Lanes(LaneOp),
    /// `A, B, C`, and then the index of a sparse A, or the scales of A and B.
    Matrix(MatrixOp),
}

/// What an instruction depends on beside its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Nature {
    Pure,
    /// Which lanes are active where it stands. It may go if unused, but neither moves nor merges.
    Convergent,
    /// Memory or other state.
    Effect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BufferAccess {
    /// The number of the instruction's opcode.
    pub opcode: u16,
    /// Whether the index counts, which changes how the range is checked.
    pub indexed: bool,
    /// The low bits of the intrinsic's cache policy.
    pub cache: u8,
    pub volatile: bool,
    /// A load of memory that nothing writes while the program runs.
    pub is_constant: bool,
    /// A typed access's format, by the processor's number.
    pub format: u8,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ImageAccess {
    /// The number of the instruction's opcode.
    pub opcode: u16,
    /// The number of the image's dimension.
    pub dimension: u8,
    /// A bit for each channel that is read or written.
    pub channels: u8,
    pub data_dwords: u8,
    /// The low bits of the intrinsic's cache policy.
    pub cache: u8,
    /// Which of the constants below hold.
    pub traits: u8,
}

impl ImageAccess {
    pub const VOLATILE: u8 = 1;
    /// Coordinates count texels.
    pub const UNNORMALIZED: u8 = 1 << 1;
    pub const HALF_ADDRESS: u8 = 1 << 2;
    pub const HALF_DATA: u8 = 1 << 3;
    /// A status word follows the result.
    pub const STATUS: u8 = 1 << 4;
    /// That word also warns of a level that is not resident.
    pub const LEVEL_STATUS: u8 = 1 << 5;

    pub fn has(self, traits: u8) -> bool {
        self.traits & traits != 0
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MatrixOp {
    /// The number of the instruction's opcode.
    pub opcode: u16,
    /// The `cbsz`, `abid` and `blgp` of an `mfma`.
    pub controls: [u8; 3],
    /// A bit for each of A and B whose elements are signed.
    pub signed: u8,
    /// The `op_sel` of a `wmma`, or two bits for the byte that holds each scale.
    pub selects: u8,
    pub clamp: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Export {
    pub target: u8,
    /// One bit for each channel that is written.
    pub channels: u8,
    pub done: bool,
    pub valid_mask: bool,
    pub has_row: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WaveOp {
    /// `dword`.
    ReadFirstLane,
    /// `dword, lane`.
    ReadLane,
    /// `condition`: one bit for each active lane.
    Ballot,
    /// `bits`: each lane's own.
    InverseBallot,
    /// Emits nothing, but memory accesses do not move across it.
    Barrier,
    /// Emits nothing, but no instruction is scheduled across it.
    ScheduleBarrier,
}

/// A lane is *live* unless it is a helper, which runs only so that its quad has derivatives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LaneOp {
    // What the intrinsics ask for.
    /// `mask`: the lanes with which a shader starts.
    StartWith,
    /// `parameter`: as many lanes as its bits from this one on say.
    StartWithCount(u8),
    /// `value`: the same, which helpers compute too. A soft one does not itself call for helpers.
    WithHelpers {
        is_soft: bool,
    },
    /// `condition`: whether it holds anywhere in the lane's quad.
    QuadVote,
    IsLive,
    /// `condition`: ends the lanes in which it does not hold.
    Kill,
    /// `condition`: makes them helpers.
    Demote,
    /// `value`: the same, computed in every lane of the wave, or of each quad that has an active one.
    Strict {
        by_quads: bool,
    },
    /// `value, other`: in a strict computation, the lanes that were inactive have the other.
    SetInactive,

    // What those become.
    /// Switches on the helpers, when the shader starts.
    StartHelpers,
    /// Switches them off for good.
    StopHelpers,
    /// `condition`: makes helpers as `Demote` does, and gives whether the quad still has a live lane.
    Retire,
    /// Ends a wave that has lost all its lanes.
    Discard,
    /// `value`: the same, where a strict computation can read it.
    Import,
    /// Starts a strict computation, and gives whether each lane was active.
    Widen {
        by_quads: bool,
    },
    /// `what Widen gave, value`: ends it, and gives the value in an ordinary register.
    Narrow,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntPredicate {
    Eq,
    Ne,
    Ult,
    Ule,
    Ugt,
    Uge,
    Slt,
    Sle,
    Sgt,
    Sge,
}

impl IntPredicate {
    /// Whether it is true of operands in this order, which is the signed one if the predicate is signed.
    pub fn holds(self, order: std::cmp::Ordering) -> bool {
        use IntPredicate::*;
        match self {
            Eq => order.is_eq(),
            Ne => order.is_ne(),
            Ult | Slt => order.is_lt(),
            Ule | Sle => order.is_le(),
            Ugt | Sgt => order.is_gt(),
            Uge | Sge => order.is_ge(),
        }
    }

    /// The predicate that holds when this one does not.
    pub fn inverse(self) -> Self {
        use IntPredicate::*;
        [Ne, Eq, Uge, Ugt, Ule, Ult, Sge, Sgt, Sle, Slt][self as usize]
    }

    /// The same test with its operands exchanged.
    pub fn swapped(self) -> Self {
        use IntPredicate::*;
        [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle][self as usize]
    }

    pub fn is_signed(self) -> bool {
        self as u8 >= Self::Slt as u8
    }
}

/// The set of outcomes for which a float comparison is true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FloatPredicate(pub u8);

impl FloatPredicate {
    pub const FALSE: Self = Self(0);
    pub const OEQ: Self = Self(1);
    pub const OGT: Self = Self(2);
    pub const OGE: Self = Self(3);
    pub const OLT: Self = Self(4);
    pub const OLE: Self = Self(5);
    pub const ONE: Self = Self(6);
    pub const ORD: Self = Self(7);
    pub const UNO: Self = Self(8);
    pub const UEQ: Self = Self(9);
    pub const UGT: Self = Self(10);
    pub const UGE: Self = Self(11);
    pub const ULT: Self = Self(12);
    pub const ULE: Self = Self(13);
    pub const UNE: Self = Self(14);
    pub const TRUE: Self = Self(15);

    pub fn inverse(self) -> Self {
        Self(self.0 ^ Self::TRUE.0)
    }

    pub fn swapped(self) -> Self {
        Self(self.0 & Self::UEQ.0 | (self.0 & Self::OGT.0) << 1 | (self.0 & Self::OLT.0) >> 1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    Xchg,
    Add,
    Sub,
    And,
    Nand,
    Or,
    Xor,
    Max,
    Min,
    UMax,
    UMin,
    FAdd,
    FSub,
    FMax,
    FMin,
    FMaximum,
    FMinimum,
    UIncWrap,
    UDecWrap,
    USubCond,
    USubSat,
    /// `FAdd` of two `half`s or two `bfloat`s in an `i32`. Only legalization makes these.
    FAddHalves,
    FAddBfloats,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Ordering {
    #[default]
    NotAtomic,
    Unordered,
    Monotonic,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}

impl Ordering {
    pub fn acquires(self) -> bool {
        matches!(self, Self::Acquire | Self::AcqRel | Self::SeqCst)
    }

    pub fn releases(self) -> bool {
        matches!(self, Self::Release | Self::AcqRel | Self::SeqCst)
    }
}

/// The threads that an atomic operation synchronizes with, narrowest first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    SingleThread,
    Wavefront,
    Workgroup,
    Agent,
    #[default]
    System,
}

/// The memory that an atomic operation orders.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Orders {
    #[default]
    All,
    /// A `-one-as` scope: each address space only with itself.
    OwnSpace,
    /// A fence that `amdgpu-synchronize-as` narrows.
    Local,
    Global,
}

/// How memory is accessed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Access {
    pub align_log2: u8,
    pub volatile: bool,
    pub ordering: Ordering,
    pub scope: Scope,
    pub orders: Orders,
}

impl Access {
    /// A plain access at a multiple of `bytes`, a power of two.
    pub fn aligned(bytes: u32) -> Self {
        Self { align_log2: bytes.trailing_zeros() as u8, ..Self::default() }
    }

    pub fn align(self) -> u64 {
        1 << self.align_log2
    }

    /// The same access, `bytes` further on.
    pub fn at_offset(self, bytes: u64) -> Self {
        Self { align_log2: self.align_log2.min(bytes.trailing_zeros() as u8), ..self }
    }

    /// Neither volatile nor atomic.
    pub fn is_simple(self) -> bool {
        !self.volatile && self.ordering == Ordering::NotAtomic
    }
}

/// What an instruction promises or allows. Dropping a flag is always correct.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags(pub u32);

impl Flags {
    pub const NONE: Self = Self(0);
    pub const NUW: Self = Self(1);
    /// Also `nusw` of an address.
    pub const NSW: Self = Self(1 << 1);
    pub const EXACT: Self = Self(1 << 2);
    pub const DISJOINT: Self = Self(1 << 3);
    pub const NNEG: Self = Self(1 << 4);
    pub const INBOUNDS: Self = Self(1 << 5);
    pub const ZERO_IS_POISON: Self = Self(1 << 6);
    pub const NNAN: Self = Self(1 << 7);
    pub const NINF: Self = Self(1 << 8);
    pub const NSZ: Self = Self(1 << 9);
    pub const ARCP: Self = Self(1 << 10);
    pub const CONTRACT: Self = Self(1 << 11);
    pub const AFN: Self = Self(1 << 12);
    pub const REASSOC: Self = Self(1 << 13);
    /// Every fast-math flag.
    pub const FAST: Self = Self((Self::REASSOC.0 << 1) - Self::NNAN.0);
    /// A load of memory that nothing has written since the kernel began, so that the scalar
    /// cache may serve it: `!invariant.load`, `!amdgpu.noclobber`, or proven so.
    pub const INVARIANT: Self = Self(1 << 14);
    pub const NONTEMPORAL: Self = Self(1 << 15);
    /// `!amdgpu.no.fine.grained.memory`.
    pub const NO_FINE_GRAINED: Self = Self(1 << 16);
    /// `!amdgpu.no.remote.memory`.
    pub const NO_REMOTE: Self = Self(1 << 17);
    /// `!amdgpu.ignore.denormal.mode`.
    pub const IGNORE_DENORMAL_MODE: Self = Self(1 << 18);
    /// A flat access that `!noalias.addrspace` keeps out of private memory.
    pub const NOT_PRIVATE: Self = Self(1 << 19);
    pub const TAIL: Self = Self(1 << 20);
    /// A call that must not let the stack grow.
    pub const MUST_TAIL: Self = Self(1 << 21);

    /// Whether every flag of `other` is set.
    #[inline]
    pub fn has(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

impl std::ops::BitOr for Flags {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl std::ops::BitAnd for Flags {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}
