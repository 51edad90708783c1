//! Verifies that a body is Legal IR, which is all that selection accepts.

use wavec_ir::{
    Body, Cfg, Error, Flags, IdMap, Kind, Op, Space, TargetOp, Type, Value, verify_structure,
};

/// Gives the first instruction that breaks a rule of Legal IR.
pub fn check(body: &Body) -> Result<(), Error> {
    verify_structure(body)?;
    let cfg = Cfg::new(body);
    if cfg.order.len() != body.blocks.len() {
        return Err(Error::at(0, "not Legal IR: a block is unreachable"));
    }
    let mut used = IdMap::<Value, _>::filled(body.values.len(), false);
    for &value in body.blocks.iter().flat_map(|data| &data.insts) {
        body.args(value).iter().for_each(|&arg| used[arg] = true);
    }
    for block in body.blocks.ids() {
        let data = &body.blocks[block];
        for &value in &data.insts {
            let inst = &body[value];
            let is_odd =
                |&arg: &Value| body[arg].op.is_floating() && !is_register_type(body[arg].ty);
            let fault = if body.args(value).iter().any(is_odd) {
                "has a constant or a parameter that no register holds"
            } else if !used[value] && !inst.op.has_side_effect() {
                "is dead"
            } else if inst.op == Op::Branch && data.successors[0] == data.successors[1] {
                "has equal successors"
            } else if !is_legal(body, value) {
                "is not a legal operation on its operands"
            } else {
                continue;
            };
            let cause =
                format!("not Legal IR: `{}` of {} bits {fault}", inst.op.name(), inst.ty.bits());
            return Err(Error::at(inst.line, cause));
        }
    }
    Ok(())
}

fn is_scalar_type(ty: Type) -> bool {
    use Type as T;
    matches!(ty, T::I1 | T::I32 | T::I64 | T::F16 | T::F32 | T::F64)
        || ty.kind() == Kind::Pointer && !ty.is_vector() && ty.bits() <= 64
}

fn is_tuple(ty: Type) -> bool {
    ty.is_vector() && ty.element() == Type::I32 && ty.lanes() > 1
}

fn is_register_type(ty: Type) -> bool {
    is_scalar_type(ty) || is_tuple(ty)
}

fn is_sub_dword(ty: Type) -> bool {
    matches!(ty, Type::I8 | Type::I16)
}

fn is_legal(body: &Body, value: Value) -> bool {
    use Op::*;
    use Type as T;
    let (inst, args) = (&body[value], body.args(value));
    let (ty, arg) = (inst.ty, |index: usize| body[args[index]].ty);
    let are_all = |ty: Type| args.iter().all(|&arg| body[arg].ty == ty);
    let is_float = |ty| matches!(ty, T::F16 | T::F32 | T::F64);
    let dwords = |ty: Type| ty.bits().div_ceil(32);
    let is_data = |ty| is_scalar_type(ty) && ty != T::I1;
    match inst.op {
        And | Or | Xor => matches!(ty, T::I1 | T::I32) && are_all(ty),
        Add | Sub | Mul => matches!(ty, T::I32 | T::I64) && are_all(ty),
        // A constant may replace a phi or a load late, so it too counts modulo the width.
        Shl | LShr | AShr => matches!(ty, T::I32 | T::I64) && arg(0) == ty && arg(1) == T::I32,
        UMulHigh | SMulHigh | SMin | SMax | UMin | UMax | Abs | UAddSat | USubSat | SAddSat
        | SSubSat | Ctlz | Cttz | Ctpop | Bswap | BitReverse | Fshr => ty == T::I32 && are_all(ty),
        ICmp(_) => ty == T::I1 && (are_all(T::I32) || are_all(T::I64)),
        FAdd | FSub | FMul | Fma | FMulAdd | FNeg | FAbs | MinNum | MaxNum | Floor | Ceil
        | FTrunc | RoundEven | Canonicalize => is_float(ty) && are_all(ty),
        FDiv { ulp_tenths } => ulp_tenths == 0 && matches!(ty, T::F32 | T::F64) && are_all(ty),
        Ldexp => is_float(ty) && arg(0) == ty && arg(1) == T::I32,
        FCmp(_) => ty == T::I1 && is_float(arg(0)) && are_all(arg(0)),
        FpExt => matches!((arg(0), ty), (T::F16, T::F32) | (T::F32, T::F64)),
        FpTrunc => matches!((arg(0), ty), (T::F32, T::F16) | (T::F64, T::F32)),
        UiToFp | SiToFp => arg(0) == T::I32 && matches!(ty, T::F32 | T::F64),
        FpToUi | FpToSi => ty == T::I32 && matches!(arg(0), T::F32 | T::F64),
        ZExt | SExt => ty == T::I32 && (arg(0) == T::I1 || is_sub_dword(arg(0))),
        Trunc => is_sub_dword(ty) && arg(0) == T::I32,
        Bitcast | PtrToInt | IntToPtr | AddrSpaceCast | Freeze => {
            is_data(ty) && is_data(arg(0)) && dwords(ty) == dwords(arg(0))
        }
        Select => is_scalar_type(ty) && arg(0) == T::I1 && arg(1) == ty && arg(2) == ty,
        Phi(_) => is_scalar_type(ty) && are_all(ty) && args.len() > 1,
        PtrAdd => is_data(ty) && arg(0) == ty && ty.space().map(Space::index_type) == Some(arg(1)),
        Alloca { .. } => body.as_constant(args[0]).is_some(),
        Load(_) => {
            let is_constant = matches!(arg(0).space(), Some(Space::CONSTANT | Space::CONSTANT_32));
            let may_be_wide = is_constant || inst.flags.has(Flags::INVARIANT);
            let is_short = ty.lanes() <= 4 || may_be_wide && matches!(ty.lanes(), 8 | 16);
            is_data(ty) || is_sub_dword(ty) || is_tuple(ty) && is_short
        }
        Store(_) => {
            is_data(arg(1)) || is_sub_dword(arg(1)) || is_tuple(arg(1)) && arg(1).lanes() <= 4
        }
        Atomic(..) | CmpXchg(_) => is_data(ty) && arg(1) == ty && ty != T::F16,
        Target(TargetOp::Pack) => {
            args.iter().all(|&arg| is_data(body[arg].ty) && dwords(body[arg].ty) == 1)
                && is_register_type(ty)
                && dwords(ty) as usize == args.len()
        }
        Target(TargetOp::Unpack(first)) => {
            is_data(ty) && u32::from(first) + dwords(ty) <= dwords(arg(0))
        }
        Target(TargetOp::CallResult(_) | TargetOp::AssemblyResult(_)) => is_register_type(ty),
        Target(_) | Call(_) | CallIndirect(_) | Return => {
            args.iter().all(|&arg| is_register_type(body[arg].ty))
        }
        Branch => arg(0) == T::I1 && !body[args[0]].op.is_constant(),
        Fence(_) | Jump | Unreachable => true,
        _ => false,
    }
}
