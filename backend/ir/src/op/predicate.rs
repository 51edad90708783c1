//! What comparisons ask.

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
