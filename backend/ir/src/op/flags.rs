//! The flags of an instruction.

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
