//! LLVM's keywords, each listed once for the reader and the printer.

use crate::{AtomicOp, Flags, FloatPredicate, IntPredicate, Linkage, Op, Ordering, Scope};

/// Declares a module that maps keywords to values and back. Where a value has several keywords,
/// the first is printed.
macro_rules! keywords {
    ($(#[$doc:meta])* $name:ident: $ty:ty { $($word:literal => $value:expr,)* }) => {
        $(#[$doc])*
        #[allow(unused, reason = "not every table needs every item")]
        pub(crate) mod $name {
            use super::*;

            pub const WORDS: &[&[u8]] = &[$($word),*];

            #[inline]
            pub fn parse(word: &[u8]) -> Option<$ty> {
                match word {
                    $($word => Some($value),)*
                    _ => None,
                }
            }

            pub fn spell(value: $ty) -> Option<&'static str> {
                let index = [$($value),*].iter().position(|&other| other == value)?;
                str::from_utf8(WORDS[index]).ok()
            }
        }
    };
}

keywords!(
    /// Instructions written `op type a, b`.
    binary: Op {
        b"add" => Op::Add,
        b"sub" => Op::Sub,
        b"mul" => Op::Mul,
        b"udiv" => Op::UDiv,
        b"sdiv" => Op::SDiv,
        b"urem" => Op::URem,
        b"srem" => Op::SRem,
        b"and" => Op::And,
        b"or" => Op::Or,
        b"xor" => Op::Xor,
        b"shl" => Op::Shl,
        b"lshr" => Op::LShr,
        b"ashr" => Op::AShr,
        b"fadd" => Op::FAdd,
        b"fsub" => Op::FSub,
        b"fmul" => Op::FMul,
        b"fdiv" => Op::FDiv { ulp_tenths: 0 },
        b"frem" => Op::FRem,
    }
);

keywords!(
    /// Instructions written `op type a to type`.
    cast: Op {
        b"trunc" => Op::Trunc,
        b"zext" => Op::ZExt,
        b"sext" => Op::SExt,
        b"fptrunc" => Op::FpTrunc,
        b"fpext" => Op::FpExt,
        b"fptoui" => Op::FpToUi,
        b"fptosi" => Op::FpToSi,
        b"uitofp" => Op::UiToFp,
        b"sitofp" => Op::SiToFp,
        b"ptrtoint" => Op::PtrToInt,
        b"ptrtoaddr" => Op::PtrToInt,
        b"inttoptr" => Op::IntToPtr,
        b"bitcast" => Op::Bitcast,
        b"addrspacecast" => Op::AddrSpaceCast,
    }
);

keywords!(
    /// Instructions written `op type a, type b, ...`.
    listed: Op {
        b"fneg" => Op::FNeg,
        b"freeze" => Op::Freeze,
        b"select" => Op::Select,
        b"extractelement" => Op::ExtractElement,
        b"insertelement" => Op::InsertElement,
        b"shufflevector" => Op::Shuffle,
    }
);

keywords!(
    /// Intrinsics that are operations, without `llvm.` and the types in their names.
    intrinsic: Op {
        b"smin" => Op::SMin,
        b"smax" => Op::SMax,
        b"umin" => Op::UMin,
        b"umax" => Op::UMax,
        b"uadd.sat" => Op::UAddSat,
        b"sadd.sat" => Op::SAddSat,
        b"usub.sat" => Op::USubSat,
        b"ssub.sat" => Op::SSubSat,
        b"abs" => Op::Abs,
        b"ctlz" => Op::Ctlz,
        b"cttz" => Op::Cttz,
        b"ctpop" => Op::Ctpop,
        b"bswap" => Op::Bswap,
        b"bitreverse" => Op::BitReverse,
        b"fshl" => Op::Fshl,
        b"fshr" => Op::Fshr,
        b"amdgcn.alignbit" => Op::Fshr,
        b"sqrt" => Op::Sqrt { ulp_tenths: 0 },
        b"fabs" => Op::FAbs,
        b"fma" => Op::Fma,
        b"fmuladd" => Op::FMulAdd,
        b"minnum" => Op::MinNum,
        b"maxnum" => Op::MaxNum,
        b"copysign" => Op::CopySign,
        b"floor" => Op::Floor,
        b"ceil" => Op::Ceil,
        b"trunc" => Op::FTrunc,
        b"roundeven" => Op::RoundEven,
        b"rint" => Op::RoundEven,
        b"nearbyint" => Op::RoundEven,
        b"canonicalize" => Op::Canonicalize,
        b"ldexp" => Op::Ldexp,
        b"amdgcn.ldexp" => Op::Ldexp,
    }
);

keywords!(
    flag: Flags {
        b"inbounds" => Flags::INBOUNDS,
        b"nuw" => Flags::NUW,
        b"nsw" => Flags::NSW,
        b"nusw" => Flags::NSW,
        b"exact" => Flags::EXACT,
        b"disjoint" => Flags::DISJOINT,
        b"nneg" => Flags::NNEG,
        b"samesign" => Flags::NONE,
        b"fast" => Flags::FAST,
        b"reassoc" => Flags::REASSOC,
        b"nnan" => Flags::NNAN,
        b"ninf" => Flags::NINF,
        b"nsz" => Flags::NSZ,
        b"arcp" => Flags::ARCP,
        b"contract" => Flags::CONTRACT,
        b"afn" => Flags::AFN,
    }
);

keywords!(
    /// Metadata of a memory access that matters by its presence alone.
    access_hint: Flags {
        b"amdgpu.noclobber" => Flags::INVARIANT,
        b"invariant.load" => Flags::INVARIANT,
        b"nontemporal" => Flags::NONTEMPORAL,
        b"amdgpu.no.fine.grained.memory" => Flags::NO_FINE_GRAINED,
        b"amdgpu.no.remote.memory" => Flags::NO_REMOTE,
        b"amdgpu.ignore.denormal.mode" => Flags::IGNORE_DENORMAL_MODE,
    }
);

keywords!(
    int_predicate: IntPredicate {
        b"eq" => IntPredicate::Eq,
        b"ne" => IntPredicate::Ne,
        b"ult" => IntPredicate::Ult,
        b"ule" => IntPredicate::Ule,
        b"ugt" => IntPredicate::Ugt,
        b"uge" => IntPredicate::Uge,
        b"slt" => IntPredicate::Slt,
        b"sle" => IntPredicate::Sle,
        b"sgt" => IntPredicate::Sgt,
        b"sge" => IntPredicate::Sge,
    }
);

keywords!(
    float_predicate: FloatPredicate {
        b"false" => FloatPredicate::FALSE,
        b"oeq" => FloatPredicate::OEQ,
        b"ogt" => FloatPredicate::OGT,
        b"oge" => FloatPredicate::OGE,
        b"olt" => FloatPredicate::OLT,
        b"ole" => FloatPredicate::OLE,
        b"one" => FloatPredicate::ONE,
        b"ord" => FloatPredicate::ORD,
        b"uno" => FloatPredicate::UNO,
        b"ueq" => FloatPredicate::UEQ,
        b"ugt" => FloatPredicate::UGT,
        b"uge" => FloatPredicate::UGE,
        b"ult" => FloatPredicate::ULT,
        b"ule" => FloatPredicate::ULE,
        b"une" => FloatPredicate::UNE,
        b"true" => FloatPredicate::TRUE,
    }
);

keywords!(
    atomic: AtomicOp {
        b"xchg" => AtomicOp::Xchg,
        b"add" => AtomicOp::Add,
        b"sub" => AtomicOp::Sub,
        b"and" => AtomicOp::And,
        b"nand" => AtomicOp::Nand,
        b"or" => AtomicOp::Or,
        b"xor" => AtomicOp::Xor,
        b"max" => AtomicOp::Max,
        b"min" => AtomicOp::Min,
        b"umax" => AtomicOp::UMax,
        b"umin" => AtomicOp::UMin,
        b"fadd" => AtomicOp::FAdd,
        b"fsub" => AtomicOp::FSub,
        b"fmax" => AtomicOp::FMax,
        b"fmin" => AtomicOp::FMin,
        b"fmaximum" => AtomicOp::FMaximum,
        b"fminimum" => AtomicOp::FMinimum,
        b"uinc_wrap" => AtomicOp::UIncWrap,
        b"udec_wrap" => AtomicOp::UDecWrap,
        b"usub_cond" => AtomicOp::USubCond,
        b"usub_sat" => AtomicOp::USubSat,
    }
);

keywords!(
    ordering: Ordering {
        b"unordered" => Ordering::Unordered,
        b"monotonic" => Ordering::Monotonic,
        b"acquire" => Ordering::Acquire,
        b"release" => Ordering::Release,
        b"acq_rel" => Ordering::AcqRel,
        b"seq_cst" => Ordering::SeqCst,
    }
);

keywords!(
    /// A cluster of workgroups is read as the next wider scope.
    scope: Scope {
        b"singlethread" => Scope::SingleThread,
        b"wavefront" => Scope::Wavefront,
        b"workgroup" => Scope::Workgroup,
        b"agent" => Scope::Agent,
        b"cluster" => Scope::Agent,
        b"" => Scope::System,
    }
);

keywords!(
    linkage: Linkage {
        b"external" => Linkage::External,
        b"extern_weak" => Linkage::ExternWeak,
        b"weak" => Linkage::Weak,
        b"linkonce" => Linkage::Weak,
        b"common" => Linkage::Weak,
        b"weak_odr" => Linkage::WeakOdr,
        b"linkonce_odr" => Linkage::LinkOnceOdr,
        b"available_externally" => Linkage::AvailableExternally,
        b"appending" => Linkage::Appending,
        b"internal" => Linkage::Internal,
        b"private" => Linkage::Private,
    }
);

keywords!(
    /// Calling conventions, with the numbers by which `cc N` names them.
    convention: u64 {
        b"ccc" => 0,
        b"fastcc" => 8,
        b"coldcc" => 9,
        b"spir_func" => 75,
        b"spir_kernel" => 76,
        b"amdgpu_vs" => 87,
        b"amdgpu_gs" => 88,
        b"amdgpu_ps" => 89,
        b"amdgpu_cs" => 90,
        b"amdgpu_kernel" => 91,
        b"amdgpu_hs" => 93,
        b"amdgpu_ls" => 95,
        b"amdgpu_es" => 96,
        b"amdgpu_gfx" => 100,
        b"amdgpu_cs_chain" => 104,
        b"amdgpu_cs_chain_preserve" => 105,
        b"amdgpu_gfx_whole_wave" => 124,
    }
);

/// The flags that LLVM's syntax lets stand before the operands of `op`.
pub(crate) fn written_flags(op: Op) -> Flags {
    use Op::*;
    match op {
        Add | Sub | Mul | Shl | Trunc => Flags::NUW | Flags::NSW,
        UDiv | SDiv | LShr | AShr => Flags::EXACT,
        Or => Flags::DISJOINT,
        ZExt | UiToFp => Flags::NNEG,
        PtrAdd => Flags::INBOUNDS | Flags::NUW | Flags::NSW,
        FAdd | FSub | FMul | FDiv { .. } | FRem | FNeg | FCmp(_) | FpTrunc | FpExt => Flags::FAST,
        Sqrt { .. } | FAbs | Fma | FMulAdd | MinNum | MaxNum | CopySign | Ldexp => Flags::FAST,
        Floor | Ceil | FTrunc | RoundEven | Canonicalize => Flags::FAST,
        Select | Phi(_) | Call(_) | CallIndirect(_) => Flags::FAST,
        _ => Flags::NONE,
    }
}

/// Whether a function attribute is one of LLVM's keywords, and not a quoted string.
pub(crate) fn is_function_attribute(word: &[u8]) -> bool {
    FUNCTION_ATTRIBUTES.binary_search(&word).is_ok()
}

/// Sorted.
#[rustfmt::skip]
pub(crate) const FUNCTION_ATTRIBUTES: &[&[u8]] = &[
    b"alignstack", b"allockind", b"allocsize", b"alwaysinline", b"argmemonly", b"builtin", b"cold",
    b"convergent", b"coro_elide_safe", b"coro_only_destroy_when_complete",
    b"disable_sanitizer_instrumentation", b"fn_ret_thunk_extern", b"hot", b"hybrid_patchable",
    b"inaccessiblemem_or_argmemonly", b"inaccessiblememonly", b"inlinehint", b"jumptable",
    b"memory", b"minsize", b"mustprogress", b"naked", b"nobuiltin", b"nocallback", b"nocf_check",
    b"nocreateundeforpoison", b"nodivergencesource", b"noduplicate", b"nofree", b"noimplicitfloat",
    b"noinline", b"nomerge", b"nonlazybind", b"nooutline", b"noprofile", b"norecurse", b"noredzone",
    b"noreturn", b"nosanitize_bounds", b"nosanitize_coverage", b"nosync", b"nounwind",
    b"null_pointer_is_valid", b"optdebug", b"optforfuzzing", b"optnone", b"optsize",
    b"presplitcoroutine", b"readnone", b"readonly", b"returns_twice", b"safestack",
    b"sanitize_address", b"sanitize_alloc_token", b"sanitize_hwaddress", b"sanitize_memory",
    b"sanitize_memtag", b"sanitize_numerical_stability", b"sanitize_realtime",
    b"sanitize_realtime_blocking", b"sanitize_thread", b"sanitize_type", b"shadowcallstack",
    b"skipprofile", b"speculatable", b"speculative_load_hardening", b"ssp", b"sspreq", b"sspstrong",
    b"strictfp", b"uwtable", b"vscale_range", b"willreturn", b"writeonly",
];

#[cfg(test)]
mod tests {
    #[test]
    fn function_attributes_are_sorted_for_binary_search() {
        assert!(super::FUNCTION_ATTRIBUTES.is_sorted());
    }
}
