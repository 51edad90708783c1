//! The types that each operation takes and gives. The reader and the verifier share these rules.

use crate::{AtomicOp, Body, Kind, Op, Ordering, Space, Type, Types, Value};

fn is_int(ty: Type) -> bool {
    ty.kind() == Kind::Int
}

fn is_float(ty: Type) -> bool {
    matches!(ty.kind(), Kind::Float | Kind::BFloat)
}

fn is_pointer(ty: Type) -> bool {
    ty.kind() == Kind::Pointer
}

fn is_scalar_int(ty: Type) -> bool {
    is_int(ty) && !ty.is_vector()
}

fn is_address(ty: Type) -> bool {
    is_pointer(ty) && !ty.is_vector()
}

fn same_shape(a: Type, b: Type) -> bool {
    a.is_vector() == b.is_vector() && a.lanes() == b.lanes()
}

fn is_atomic_sized(ty: Type) -> bool {
    ty.bits() >= 8 && ty.bits().is_power_of_two()
}

/// Checks a value against its arguments, and gives the rule that it breaks. What depends on a
/// signature is left to the caller.
#[inline]
pub(crate) fn check(body: &Body, types: &Types, value: Value) -> Result<(), &'static str> {
    use Op::*;
    let (inst, args) = (&body[value], body.args(value));
    let (ty, count) = (inst.ty, args.len());
    let arg = |index: usize| args.get(index).map_or(Type::VOID, |&arg| body[arg].ty);
    let (a, b) = (arg(0), arg(1));
    let alike = |wanted: usize| count == wanted && args.iter().all(|&arg| body[arg].ty == ty);
    let converts = |from: fn(Type) -> bool, to: fn(Type) -> bool| {
        count == 1 && from(a) && to(ty) && same_shape(a, ty)
    };
    let compares = || count == 2 && a == b && ty == a.with_element(Type::I1);
    let member = |whole: Type, index: u32| {
        let id = whole.aggregate().filter(|&id| u64::from(index) < types.member_count(id));
        id.map(|id| types.member(id, index.into()).0)
    };
    let (holds, rule) = match inst.op {
        Add | Sub | Mul | UDiv | SDiv | URem | SRem | And | Or | Xor | Shl | LShr | AShr | SMin
        | SMax | UMin | UMax | UAddSat | SAddSat | USubSat | SSubSat | UMulHigh | SMulHigh => {
            (is_int(ty) && alike(2), "takes two integers of its result's type")
        }
        Abs | Ctlz | Cttz | Ctpop | BitReverse => {
            (is_int(ty) && alike(1), "takes an integer of its result's type")
        }
        Bswap => (
            is_int(ty) && alike(1) && ty.element_bits().is_multiple_of(16),
            "takes an integer with an even number of bytes",
        ),
        Fshl | Fshr => (is_int(ty) && alike(3), "takes three integers of its result's type"),
        ICmp(_) => (compares() && (is_int(a) || is_pointer(a)), "compares integers or pointers"),
        FAdd | FSub | FMul | FDiv { .. } | FRem | MinNum | MaxNum | CopySign => {
            (is_float(ty) && alike(2), "takes two floats of its result's type")
        }
        Sqrt { .. } | FNeg | FAbs | Floor | Ceil | FTrunc | RoundEven | Canonicalize => {
            (is_float(ty) && alike(1), "takes a float of its result's type")
        }
        Fma | FMulAdd => (is_float(ty) && alike(3), "takes three floats of its result's type"),
        Ldexp => (
            count == 2 && is_float(ty) && a == ty && is_int(b) && same_shape(a, b),
            "takes a float and an integer",
        ),
        FCmp(_) => (compares() && is_float(a), "compares floats"),
        Trunc => (converts(is_int, is_int) && ty.bits() < a.bits(), "narrows an integer"),
        ZExt | SExt => (converts(is_int, is_int) && ty.bits() > a.bits(), "widens an integer"),
        FpTrunc => (converts(is_float, is_float) && ty.bits() < a.bits(), "narrows a float"),
        FpExt => (converts(is_float, is_float) && ty.bits() > a.bits(), "widens a float"),
        FpToUi | FpToSi => (converts(is_float, is_int), "turns a float into an integer"),
        UiToFp | SiToFp => (converts(is_int, is_float), "turns an integer into a float"),
        PtrToInt => (converts(is_pointer, is_int), "turns a pointer into an integer"),
        IntToPtr => (converts(is_int, is_pointer), "turns an integer into a pointer"),
        AddrSpaceCast => {
            (converts(is_pointer, is_pointer) && a != ty, "changes a pointer's address space")
        }
        Bitcast => (
            count == 1 && ty.bits() != 0 && ty.bits() == a.bits() && ty.space() == a.space(),
            "keeps the width, and a pointer's address space",
        ),
        Freeze => (alike(1), "keeps its operand's type"),
        Select => (
            count == 3
                && b == ty
                && arg(2) == ty
                && (a == Type::I1 || a == ty.with_element(Type::I1)),
            "takes an `i1` condition and two values of one type",
        ),
        Phi(_) => (alike(count), "takes values of its own type"),
        ExtractElement => (
            count == 2 && a.is_vector() && ty == a.element() && is_scalar_int(b),
            "takes a vector and an index",
        ),
        InsertElement => (
            count == 3 && ty.is_vector() && a == ty && b == ty.element() && is_scalar_int(arg(2)),
            "takes a vector, an element for it and an index",
        ),
        Shuffle => (
            count == 3
                && a.is_vector()
                && a == b
                && ty == arg(2).with_element(a.element())
                && is_mask(body, args[2], 2 * a.lanes()),
            "takes two vectors of one type and a constant vector of `i32` indices into them",
        ),
        ExtractValue(index) => (count == 1 && member(a, index) == Some(ty), "gives a member"),
        InsertValue(index) => (
            count == 2 && a == ty && member(a, index) == Some(b),
            "takes a value of the member's type",
        ),
        PtrAdd => (
            count == 2
                && a == ty
                && ty.space().is_some_and(|s| b == ty.with_element(s.index_type())),
            "takes a pointer and an offset of its index type",
        ),
        Alloca { .. } => (
            count == 1 && is_scalar_int(a) && ty == Type::pointer(Space::PRIVATE),
            "takes an integer count",
        ),
        Load(_) | Store(_) | Atomic(..) | CmpXchg(_) if !is_address(a) => {
            (false, "needs a pointer")
        }
        Load(access) => (
            count == 1
                && ty != Type::VOID
                && !matches!(access.ordering, Ordering::Release | Ordering::AcqRel)
                && (access.ordering == Ordering::NotAtomic || is_atomic_sized(ty)),
            "cannot release, and is atomic only on a power of two of bytes",
        ),
        Store(access) => (
            count == 2
                && !matches!(access.ordering, Ordering::Acquire | Ordering::AcqRel)
                && (access.ordering == Ordering::NotAtomic || is_atomic_sized(b)),
            "cannot acquire, and is atomic only on a power of two of bytes",
        ),
        Atomic(_, access) | CmpXchg(access) if access.ordering < Ordering::Monotonic => {
            (false, "is at least `monotonic`")
        }
        Atomic(operation, _) => {
            use AtomicOp::*;
            let suits = match operation {
                Xchg => !ty.is_vector(),
                FAdd | FSub | FMax | FMin | FMaximum | FMinimum => is_float(ty),
                _ => is_scalar_int(ty),
            };
            let holds = count == 2 && b == ty && suits && is_atomic_sized(ty);
            (holds, "takes a value that suits its operation, a power of two of bytes wide")
        }
        CmpXchg(_) => (
            count == 3
                && (b, arg(2)) == (ty, ty)
                && (is_scalar_int(ty) || is_address(ty))
                && is_atomic_sized(ty),
            "takes two integers or pointers of one type, a power of two of bytes wide",
        ),
        Fence(access) => (access.ordering >= Ordering::Acquire, "acquires or releases"),
        MemCopy { .. } => (
            count == 3
                && ty == Type::VOID
                && is_address(a)
                && is_address(b)
                && is_scalar_int(arg(2)),
            "takes two pointers and a length",
        ),
        MemSet(_) => (
            count == 3
                && ty == Type::VOID
                && is_address(a)
                && b == Type::I8
                && is_scalar_int(arg(2)),
            "takes a pointer, a byte and a length",
        ),
        CallIndirect(_) => (is_address(a), "needs a pointer"),
        Branch => (count == 1 && a == Type::I1, "takes an `i1` condition"),
        Switch => (
            is_scalar_int(a)
                && args[1..].iter().all(|&case| {
                    body[case].ty == a && matches!(body[case].op, Const(_) | ConstWide)
                }),
            "takes an integer, and integer constants as its cases",
        ),
        Jump | Unreachable => (count == 0, "takes no operand"),
        Call(_) | Return | Target(_) => return Ok(()),
        Param(_) | Const(_) | ConstWide | ConstList | Undef | Global(_) | Function(_) => {
            (false, "cannot stand in a block")
        }
    };
    if holds { Ok(()) } else { Err(rule) }
}

fn is_mask(body: &Body, mask: Value, lanes: u32) -> bool {
    let is_index = |&index: &Value| match body[index].op {
        Op::Const(index) => index < lanes.into(),
        op => op == Op::Undef,
    };
    let ty = body[mask].ty;
    ty.is_vector()
        && ty.element() == Type::I32
        && (is_index(&mask)
            || body[mask].op == Op::ConstList && body.args(mask).iter().all(is_index))
}

/// The message for a value that breaks `rule`.
#[cold]
pub(crate) fn describe(body: &Body, types: &Types, value: Value, rule: &str) -> String {
    let shown = |&value: &Value| format!("`{}`", types.name(body[value].ty));
    let args: Vec<_> = body.args(value).iter().take(4).map(shown).collect();
    let mut message = format!("`{}` {rule}", body[value].op.name());
    if !args.is_empty() {
        message += &format!("; here it takes {}", args.join(", "));
        if body[value].ty != Type::VOID {
            message += &format!(" and gives {}", shown(&value));
        }
    }
    message
}
