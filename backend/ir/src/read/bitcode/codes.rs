//! The numbers by which bitcode names blocks, records and operations.

use super::{Result, entry, fault, malformed};
use crate::spelling;
use crate::{AtomicOp, Flags, FloatPredicate, IntPredicate, Kind, Linkage, Op, Ordering, Type};

pub mod block {
    pub const SHARED_ABBREVIATIONS: u64 = 0;
    pub const MODULE: u64 = 8;
    pub const ATTRIBUTE_LISTS: u64 = 9;
    pub const ATTRIBUTE_GROUPS: u64 = 10;
    pub const CONSTANTS: u64 = 11;
    pub const FUNCTION: u64 = 12;
    pub const IDENTIFICATION: u64 = 13;
    pub const VALUE_NAMES: u64 = 14;
    pub const METADATA: u64 = 15;
    pub const ATTACHMENTS: u64 = 16;
    pub const TYPES: u64 = 17;
    pub const METADATA_KINDS: u64 = 22;
    pub const STRINGS: u64 = 23;
    pub const SCOPES: u64 = 26;
}

pub mod module {
    pub const VERSION: u32 = 1;
    pub const TRIPLE: u32 = 2;
    pub const DATA_LAYOUT: u32 = 3;
    pub const ASSEMBLY: u32 = 4;
    pub const SECTION: u32 = 5;
    pub const VARIABLE: u32 = 7;
    pub const FUNCTION: u32 = 8;
    pub const ALIAS: u32 = 14;
    pub const IFUNC: u32 = 18;
}

pub mod types {
    pub const COUNT: u32 = 1;
    pub const VOID: u32 = 2;
    pub const FLOAT: u32 = 3;
    pub const DOUBLE: u32 = 4;
    pub const LABEL: u32 = 5;
    pub const OPAQUE: u32 = 6;
    pub const INTEGER: u32 = 7;
    pub const TYPED_POINTER: u32 = 8;
    pub const HALF: u32 = 10;
    pub const ARRAY: u32 = 11;
    pub const VECTOR: u32 = 12;
    pub const X86_FP80: u32 = 13;
    pub const FP128: u32 = 14;
    pub const METADATA: u32 = 16;
    pub const STRUCT: u32 = 18;
    pub const NAME: u32 = 19;
    pub const NAMED_STRUCT: u32 = 20;
    pub const FUNCTION: u32 = 21;
    pub const TOKEN: u32 = 22;
    pub const BFLOAT: u32 = 23;
    pub const POINTER: u32 = 25;
    pub const TARGET: u32 = 26;
}

pub mod constant {
    pub const SET_TYPE: u32 = 1;
    pub const ZERO: u32 = 2;
    pub const UNDEF: u32 = 3;
    pub const INTEGER: u32 = 4;
    pub const WIDE_INTEGER: u32 = 5;
    pub const FLOAT: u32 = 6;
    pub const MEMBERS: u32 = 7;
    pub const STRING: u32 = 8;
    pub const C_STRING: u32 = 9;
    pub const BINARY: u32 = 10;
    pub const CAST: u32 = 11;
    pub const PLAIN_ADDRESS: u32 = 12;
    pub const SELECT: u32 = 13;
    pub const EXTRACT_ELEMENT: u32 = 14;
    pub const INSERT_ELEMENT: u32 = 15;
    pub const SHUFFLE: u32 = 16;
    pub const COMPARE: u32 = 17;
    pub const RESIZING_SHUFFLE: u32 = 19;
    pub const INBOUNDS_ADDRESS: u32 = 20;
    pub const BLOCK_ADDRESS: u32 = 21;
    pub const DATA: u32 = 22;
    pub const ADDRESS_WITH_INDEX: u32 = 24;
    pub const UNARY: u32 = 25;
    pub const POISON: u32 = 26;
    pub const UNTYPED_ASSEMBLY: u32 = 28;
    pub const ASSEMBLY: u32 = 30;
    pub const ADDRESS_WITH_RANGE: u32 = 31;
    pub const ADDRESS: u32 = 32;
}

pub mod metadata {
    pub const VALUE: u32 = 2;
    pub const TUPLE: u32 = 3;
    pub const NAME: u32 = 4;
    pub const DISTINCT_TUPLE: u32 = 5;
    pub const KIND: u32 = 6;
    pub const NAMED: u32 = 10;
    pub const ATTACHMENT: u32 = 11;
    pub const STRINGS: u32 = 35;
    pub const DECLARATION_ATTACHMENT: u32 = 36;
    pub const FILE: u32 = 16;
    pub const SUBPROGRAM: u32 = 21;
    pub const LEXICAL_BLOCK: u32 = 22;
    pub const LEXICAL_BLOCK_FILE: u32 = 23;
    pub const INDEX_OFFSET: u32 = 38;
    pub const INDEX: u32 = 39;
}

pub mod instruction {
    pub const BLOCK_COUNT: u32 = 1;
    pub const BINARY: u32 = 2;
    pub const CAST: u32 = 3;
    pub const EXTRACT_ELEMENT: u32 = 6;
    pub const INSERT_ELEMENT: u32 = 7;
    pub const SHUFFLE: u32 = 8;
    pub const RETURN: u32 = 10;
    pub const BRANCH: u32 = 11;
    pub const SWITCH: u32 = 12;
    pub const INVOKE: u32 = 13;
    pub const UNREACHABLE: u32 = 15;
    pub const PHI: u32 = 16;
    pub const ALLOCA: u32 = 19;
    pub const LOAD: u32 = 20;
    pub const VA_ARG: u32 = 23;
    pub const EXTRACT_VALUE: u32 = 26;
    pub const INSERT_VALUE: u32 = 27;
    pub const COMPARE: u32 = 28;
    pub const SELECT: u32 = 29;
    pub const INDIRECT_BRANCH: u32 = 31;
    pub const SAME_LOCATION: u32 = 33;
    pub const CALL: u32 = 34;
    pub const LOCATION: u32 = 35;
    pub const FENCE: u32 = 36;
    pub const ATOMIC_LOAD: u32 = 41;
    pub const ADDRESS: u32 = 43;
    pub const STORE: u32 = 44;
    pub const ATOMIC_STORE: u32 = 45;
    pub const COMPARE_EXCHANGE: u32 = 46;
    pub const BUNDLE: u32 = 55;
    pub const UNARY: u32 = 56;
    pub const CALL_BRANCH: u32 = 57;
    pub const FREEZE: u32 = 58;
    pub const READ_MODIFY_WRITE: u32 = 59;
    pub const BLOCK_ADDRESS_USERS: u32 = 60;
    pub const FIRST_DEBUG_RECORD: u32 = 61;
    pub const LAST_DEBUG_RECORD: u32 = 66;
}

/// Floats share the codes of the signed integer operations.
pub fn binary(code: u64, ty: Type) -> Result<Op> {
    use Op::*;
    let integer = [Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor];
    let op = *entry(&integer, code, "binary operation")?;
    Ok(match op {
        _ if !matches!(ty.kind(), Kind::Float | Kind::BFloat) => op,
        Add => FAdd,
        Sub => FSub,
        Mul => FMul,
        SDiv => FDiv { ulp_tenths: 0 },
        SRem => FRem,
        _ => op,
    })
}

pub fn unary(code: u64) -> Result<Op> {
    entry(&[Op::FNeg], code, "unary operation").copied()
}

pub fn cast(code: u64) -> Result<Op> {
    use Op::*;
    #[rustfmt::skip]
    const CASTS: [Op; 14] = [
        Trunc, ZExt, SExt, FpToUi, FpToSi, UiToFp, SiToFp, FpTrunc, FpExt, PtrToInt, IntToPtr,
        Bitcast, AddrSpaceCast, PtrToInt,
    ];
    entry(&CASTS, code, "conversion").copied()
}

pub fn comparison(code: u64) -> Result<Op> {
    use IntPredicate::*;
    match code {
        0..16 => Ok(Op::FCmp(FloatPredicate(code as u8))),
        32..42 => {
            Ok(Op::ICmp([Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle][code as usize - 32]))
        }
        _ => Err(malformed(&format!("there is no predicate {code}"))),
    }
}

pub fn atomic(code: u64) -> Result<AtomicOp> {
    use AtomicOp::*;
    #[rustfmt::skip]
    const OPERATIONS: [AtomicOp; 21] = [
        Xchg, Add, Sub, And, Nand, Or, Xor, Max, Min, UMax, UMin, FAdd, FSub, FMax, FMin, UIncWrap,
        UDecWrap, USubCond, USubSat, FMaximum, FMinimum,
    ];
    entry(&OPERATIONS, code, "atomic operation").copied()
}

pub fn ordering(code: u64) -> Result<Ordering> {
    use Ordering::*;
    let orderings = [NotAtomic, Unordered, Monotonic, Acquire, Release, AcqRel, SeqCst];
    entry(&orderings, code, "ordering").copied()
}

pub fn linkage(code: u64) -> Result<Linkage> {
    Ok(match code {
        0 => Linkage::External,
        2 => Linkage::Appending,
        3 => Linkage::Internal,
        7 => Linkage::ExternWeak,
        8 | 16 | 18 => Linkage::Weak,
        9 => Linkage::Private,
        12 => Linkage::AvailableExternally,
        17 => Linkage::WeakOdr,
        19 => Linkage::LinkOnceOdr,
        _ => return Err(malformed(&format!("there is no linkage {code}"))),
    })
}

pub fn convention(number: u64) -> Result<&'static str> {
    spelling::convention::spell(number)
        .ok_or_else(|| fault(format!("`cc {number}` is not a calling convention of this target")))
}

/// What each bit of an instruction's flags means depends on its operation.
#[inline]
pub fn flags(op: Op, bits: u64) -> Flags {
    use Flags as F;
    if bits == 0 {
        return F::NONE;
    }
    let meanings: &[Flags] = match spelling::written_flags(op) {
        F::FAST => &[F::FAST, F::NNAN, F::NINF, F::NSZ, F::ARCP, F::CONTRACT, F::AFN, F::REASSOC],
        _ if op == Op::PtrAdd => &[F::INBOUNDS, F::NSW, F::NUW],
        allowed if allowed.has(F::NUW) => &[F::NUW, F::NSW],
        only => &[only],
    };
    let set = meanings.iter().enumerate().filter(|(bit, _)| bits >> bit & 1 == 1);
    set.fold(F::NONE, |flags, (_, &flag)| flags | flag)
}
