//! How memory is accessed: alignment, atomic operations, ordering and scope.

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
