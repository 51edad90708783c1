//! Types, and the choices that operations take.

use super::Result;
use wavec_ir::lower::types;
use wavec_ir::{self as ir, Flags, FloatPredicate, IntPredicate};

/// The type of a value: an integer, a float, a pointer, or a vector of one of those.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    element: ir::Type,
    lanes: Option<u32>,
}

impl Type {
    /// A truth value.
    pub const I1: Self = Self::scalar(ir::Type::I1);
    /// An integer of 8 bits. As in LLVM, operations have a sign and types do not.
    pub const I8: Self = Self::scalar(ir::Type::I8);
    /// An integer of 16 bits.
    pub const I16: Self = Self::scalar(ir::Type::I16);
    /// An integer of 32 bits.
    pub const I32: Self = Self::scalar(ir::Type::I32);
    /// An integer of 64 bits.
    pub const I64: Self = Self::scalar(ir::Type::I64);
    /// LLVM's `half`.
    pub const F16: Self = Self::scalar(ir::Type::F16);
    /// LLVM's `bfloat`.
    pub const BF16: Self = Self::scalar(ir::Type::BF16);
    /// LLVM's `float`.
    pub const F32: Self = Self::scalar(ir::Type::F32);
    /// LLVM's `double`.
    pub const F64: Self = Self::scalar(ir::Type::F64);

    const fn scalar(element: ir::Type) -> Self {
        Self { element, lanes: None }
    }

    /// A pointer into `space`.
    pub const fn pointer(space: Space) -> Self {
        Self::scalar(ir::Type::pointer(space.lower()))
    }

    /// The vector of `count` of this scalar, or of this vector's elements.
    pub const fn vector(self, count: u32) -> Self {
        Self { lanes: Some(count), ..self }
    }

    /// A vector's element; a scalar itself.
    pub const fn element(self) -> Self {
        Self::scalar(self.element)
    }

    /// How many elements it has, if it is a vector.
    pub const fn count(self) -> Option<u32> {
        self.lanes
    }

    pub(super) fn of(ty: ir::Type) -> Self {
        Self { element: ty.element(), lanes: ty.is_vector().then(|| ty.lanes()) }
    }

    pub(super) fn lower(self) -> Result<ir::Type> {
        match self.lanes {
            Some(count) => Ok(self.element.vector(types::lanes(count.into())?)),
            None => Ok(self.element),
        }
    }

    pub(super) fn lower_result(ty: Option<Self>) -> Result<ir::Type> {
        ty.map_or(Ok(ir::Type::VOID), Self::lower)
    }
}

/// A public enum, each of whose variants stands for a value of the IR's own.
macro_rules! choice {
    ($(#[$doc:meta])* $name:ident: $lowered:ty { $($text:literal $variant:ident = $value:expr,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = $text] $variant,)*
        }

        impl $name {
            pub(super) const fn lower(self) -> $lowered {
                match self {
                    $(Self::$variant => $value,)*
                }
            }
        }
    };
}

choice! {
    /// The memory that a pointer leads to.
    Space: ir::Space {
        "Any of the global, shared and private ones." Flat = ir::Space::FLAT,
        "What the host and every work-item see." Global = ir::Space::GLOBAL,
        "LDS, which a work-group shares." Shared = ir::Space::LOCAL,
        "Global memory that does not change during a launch." Constant = ir::Space::CONSTANT,
        "A work-item's own." Private = ir::Space::PRIVATE,
        "A descriptor for the buffer intrinsics." BufferResource = ir::Space::BUFFER_RESOURCE,
    }
}

choice! {
    /// An axis of a launch's grid.
    Axis: char {
        "The first, along which neighbouring lanes lie." X = 'x',
        "The second." Y = 'y',
        "The third." Z = 'z',
    }
}

choice! {
    /// A test of two integers or pointers.
    IntCompare: IntPredicate {
        "Equal." Eq = IntPredicate::Eq,
        "Not equal." Ne = IntPredicate::Ne,
        "Less, unsigned." Ult = IntPredicate::Ult,
        "Less or equal, unsigned." Ule = IntPredicate::Ule,
        "Greater, unsigned." Ugt = IntPredicate::Ugt,
        "Greater or equal, unsigned." Uge = IntPredicate::Uge,
        "Less, signed." Slt = IntPredicate::Slt,
        "Less or equal, signed." Sle = IntPredicate::Sle,
        "Greater, signed." Sgt = IntPredicate::Sgt,
        "Greater or equal, signed." Sge = IntPredicate::Sge,
    }
}

choice! {
    /// A test of two floats. As in Rust, only `Ne` and `Unordered` hold of a NaN.
    FloatCompare: FloatPredicate {
        "Equal." Eq = FloatPredicate::OEQ,
        "Not equal." Ne = FloatPredicate::UNE,
        "Less." Lt = FloatPredicate::OLT,
        "Less or equal." Le = FloatPredicate::OLE,
        "Greater." Gt = FloatPredicate::OGT,
        "Greater or equal." Ge = FloatPredicate::OGE,
        "Neither is a NaN." Ordered = FloatPredicate::ORD,
        "Either is a NaN." Unordered = FloatPredicate::UNO,
    }
}

choice! {
    /// What the compiler may do to float arithmetic.
    FloatRules: Flags {
        "Each operation rounds as IEEE 754 says. A body starts so." Exact = Flags::NONE,
        "A product and a sum may be fused." Contract = Flags::CONTRACT,
        "All of LLVM's fast-math flags." Fast = Flags::FAST,
    }
}

choice! {
    /// How an atomic operation combines what is in memory with its value.
    AtomicOperation: ir::AtomicOp {
        "The value replaces it." Exchange = ir::AtomicOp::Xchg,
        "Integer addition." Add = ir::AtomicOp::Add,
        "Integer subtraction." Sub = ir::AtomicOp::Sub,
        "Bitwise and." And = ir::AtomicOp::And,
        "Bitwise or." Or = ir::AtomicOp::Or,
        "Bitwise exclusive or." Xor = ir::AtomicOp::Xor,
        "The lesser, signed." SMin = ir::AtomicOp::Min,
        "The greater, signed." SMax = ir::AtomicOp::Max,
        "The lesser, unsigned." UMin = ir::AtomicOp::UMin,
        "The greater, unsigned." UMax = ir::AtomicOp::UMax,
        "Float addition." FAdd = ir::AtomicOp::FAdd,
        "The lesser float." FMin = ir::AtomicOp::FMin,
        "The greater float." FMax = ir::AtomicOp::FMax,
    }
}

choice! {
    /// How an atomic operation or a fence orders other accesses, as in C++ and Rust.
    Ordering: ir::Ordering {
        "Not at all." Relaxed = ir::Ordering::Monotonic,
        "Later ones stay after it." Acquire = ir::Ordering::Acquire,
        "Earlier ones stay before it." Release = ir::Ordering::Release,
        "Both." AcqRel = ir::Ordering::AcqRel,
        "Both, and all such operations have one order." SeqCst = ir::Ordering::SeqCst,
    }
}

choice! {
    /// The work-items that an atomic operation or a fence synchronizes with.
    Scope: ir::Scope {
        "Those of its wave." Wave = ir::Scope::Wavefront,
        "Those of its work-group." Workgroup = ir::Scope::Workgroup,
        "All on this GPU." Device = ir::Scope::Agent,
        "Those, other GPUs and the host." System = ir::Scope::System,
    }
}
