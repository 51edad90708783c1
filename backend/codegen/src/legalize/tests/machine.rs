//! An interpreter of Legal IR that is as unhelpful as the contract allows: unspecified bits are
//! noise, approximations are off by what they may be, and a flag that does not hold is a failure.

use super::{cut, signed};
use half::f16;
use std::collections::BTreeMap;
use wavec_ir::{Body, Flags, IntPredicate, Op, TargetOp, Type, Value};
use wavec_target::Opcode::{self, *};

const NOISE: u128 = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835;

pub type Memory = BTreeMap<u128, u8>;

pub fn to_float(bits: u128, ty: Type) -> f64 {
    match ty {
        Type::F16 => f16::from_bits(bits as u16).to_f64(),
        Type::F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits as u64),
    }
}

/// The nearest float of type `ty`.
pub fn from_float(number: f64, ty: Type) -> u128 {
    match ty {
        Type::F16 => f16::from_f64(round_to(number, 11, -24)).to_bits().into(),
        Type::F32 => (number as f32).to_bits().into(),
        _ => number.to_bits().into(),
    }
}

/// Rounds to `digits` significant bits, none of which is below two to the `least`.
pub fn round_to(number: f64, digits: i32, least: i32) -> f64 {
    let unit = (frexp(number).1 - digits).max(least);
    ldexp(ldexp(number, -unit).round_ties_even(), unit)
}

fn ldexp(number: f64, exponent: i32) -> f64 {
    let exponent = exponent.clamp(-2100, 2100);
    let third = 2f64.powi(exponent / 3);
    number * third * third * 2f64.powi(exponent - exponent / 3 * 2)
}

fn frexp(number: f64) -> (f64, i32) {
    if number == 0.0 || !number.is_finite() {
        return (number, 0);
    }
    let boost = if number.is_normal() { 0 } else { 64 };
    let exponent = (ldexp(number, boost).to_bits() >> 52 & 0x7ff) as i32 - 1022 - boost;
    (ldexp(number, -exponent), exponent)
}

pub fn run(body: &Body, args: &[u128]) -> u128 {
    run_in(body, args, &mut Memory::new())
}

pub fn run_in(body: &Body, args: &[u128], memory: &mut Memory) -> u128 {
    let initial = |value: Value| match body[value].op {
        Op::Const(bits) => bits.into(),
        Op::Param(index) => cut(args[index as usize], body[value].ty.bits()),
        _ => cut(NOISE, body[value].ty.bits().clamp(1, 128)),
    };
    let mut values: Vec<u128> = body.values.ids().map(initial).collect();
    let mut block = Body::ENTRY;
    loop {
        let mut next = block;
        for &value in &body.blocks[block].insts[body.phis(block).len()..] {
            let arg =
                |index| body.args(value).get(index).map_or(0, |arg: &Value| values[arg.index()]);
            let (args, successors) = ([0, 1, 2, 3].map(arg), &body.blocks[block].successors);
            match body[value].op {
                Op::Return => return args[0],
                Op::Jump => next = successors[0],
                Op::Branch => next = successors[usize::from(args[0] == 0)],
                _ => {
                    values[value.index()] =
                        cut(execute(body, value, args, memory), body[value].ty.bits().max(1))
                }
            }
        }
        let arriving =
            |&phi| values[body.incoming(phi).find(|pair| pair.0 == block).unwrap().1.index()];
        let arrived: Vec<_> = body.phis(next).iter().map(arriving).collect();
        body.phis(next).iter().zip(arrived).for_each(|(phi, bits)| values[phi.index()] = bits);
        block = next;
    }
}

fn execute(body: &Body, value: Value, args: [u128; 4], memory: &mut Memory) -> u128 {
    let (inst, from) = (&body[value], body[body.arg(value, 0)].ty);
    let (ty, bits, [a, b, c, _]) = (inst.ty, from.bits().min(128), args);
    let (x, y, z) = (to_float(a, from), to_float(b, from), to_float(c, from));
    let (sa, sb, amount) = (signed(a, bits), signed(b, bits), b as u32 % bits);
    let float = |number| from_float(number, ty);
    let checked = |unsigned: u128, exact: i128| {
        assert!(!inst.flags.has(Flags::NUW) || cut(unsigned, bits) == unsigned, "`nuw` holds");
        let is_nsw = inst.flags.has(Flags::NSW) && inst.op != Op::PtrAdd;
        assert!(!is_nsw || signed(unsigned, bits) == exact, "`nsw` holds");
        unsigned
    };
    match inst.op {
        Op::Add | Op::PtrAdd => checked(a + b, sa + sb),
        Op::Sub => checked(a.wrapping_sub(b), sa - sb),
        Op::Mul if inst.flags.has(Flags::EXACT) => cut(a, 24) * cut(b, 24),
        Op::Mul if inst.flags.has(Flags::DISJOINT) => (signed(a, 24) * signed(b, 24)) as u128,
        Op::Mul => checked(a * b, sa * sb),
        Op::UMulHigh => (a * b) >> 32,
        Op::SMulHigh => ((sa * sb) >> 32) as u128,
        Op::And => a & b,
        Op::Or if inst.flags.has(Flags::DISJOINT) => a + b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::Shl => checked(a << amount, sa << amount),
        Op::LShr => a >> amount,
        Op::AShr => (sa >> amount) as u128,
        Op::Fshr => (a << 32 | b) >> (c % 32),
        Op::SMin => sa.min(sb) as u128,
        Op::SMax => sa.max(sb) as u128,
        Op::UMin => a.min(b),
        Op::UMax => a.max(b),
        Op::Abs => sa.unsigned_abs(),
        Op::UAddSat => (a as u32).saturating_add(b as u32).into(),
        Op::USubSat => a.saturating_sub(b),
        Op::SAddSat => (a as i32).saturating_add(b as i32) as u128,
        Op::SSubSat => (a as i32).saturating_sub(b as i32) as u128,
        Op::Ctlz | Op::Cttz if a == 0 => u128::MAX,
        Op::Ctlz => (a as u32).leading_zeros().into(),
        Op::Cttz => a.trailing_zeros().into(),
        Op::Ctpop => a.count_ones().into(),
        Op::Bswap => (a as u32).swap_bytes().into(),
        Op::BitReverse => (a as u32).reverse_bits().into(),
        Op::ICmp(predicate) => holds(predicate, a, b, bits).into(),
        Op::Select => [c, b][a as usize],
        Op::SExt => sa as u128,
        Op::Bitcast if from == Type::F16 => a | NOISE << 16,
        Op::ZExt | Op::Trunc | Op::Bitcast | Op::Freeze | Op::Canonicalize => a,
        Op::Target(TargetOp::Pack) => args.iter().rev().fold(0, |all, dword| all << 32 | dword),
        Op::Target(TargetOp::Unpack(first)) => a >> (32 * first),
        Op::Target(TargetOp::Instruction(code)) => {
            instruction(Opcode::ALL[usize::from(code)], args, from)
        }
        Op::Target(TargetOp::Clamped(code)) => clamped(Opcode::ALL[usize::from(code)], a, b),
        Op::FAdd => float(x + y),
        Op::FSub => float(x - y),
        Op::FMul => float(x * y),
        Op::FDiv { .. } => float(x / y),
        Op::Fma | Op::FMulAdd if ty == Type::F32 => {
            (x as f32).mul_add(y as f32, z as f32).to_bits().into()
        }
        Op::Fma => float(x.mul_add(y, z)),
        Op::FNeg => a ^ 1 << (bits - 1),
        Op::FAbs => cut(a, bits - 1),
        Op::MinNum => float(x.min(y)),
        Op::MaxNum => float(x.max(y)),
        Op::Floor => float(x.floor()),
        Op::FTrunc => float(x.trunc()),
        Op::RoundEven => float(x.round_ties_even()),
        Op::Ldexp => float(ldexp(x, signed(b, bits.min(32)) as i32)),
        Op::FCmp(predicate) => {
            u128::from(predicate.0)
                >> x.partial_cmp(&y).map_or(3, |order| [2, 0, 1][(order as i8 + 1) as usize])
        }
        Op::FpExt | Op::FpTrunc => float(x),
        Op::UiToFp => float(a as f64),
        Op::SiToFp => float(sa as f64),
        Op::FpToUi => (x as u32).into(),
        Op::FpToSi => x as i32 as u128,
        Op::Load(access) => {
            assert_eq!(a % u128::from(access.align()), 0, "a load is aligned as it says");
            (a..a + u128::from(ty.bits() / 8))
                .rev()
                .fold(0, |all, at| all << 8 | u128::from(memory[&at]))
        }
        Op::Store(access) => {
            assert_eq!(a % u128::from(access.align()), 0, "a store is aligned as it says");
            let bytes = body[body.arg(value, 1)].ty.bits() as usize / 8;
            memory.extend((a..).zip(b.to_le_bytes()).take(bytes));
            0
        }
        op => panic!("the interpreter lacks {op:?}"),
    }
}

pub fn holds(predicate: IntPredicate, a: u128, b: u128, bits: u32) -> bool {
    use IntPredicate::*;
    let order =
        if predicate.is_signed() { signed(a, bits).cmp(&signed(b, bits)) } else { a.cmp(&b) };
    match predicate {
        Eq => order.is_eq(),
        Ne => order.is_ne(),
        Ult | Slt => order.is_lt(),
        Ule | Sle => order.is_le(),
        Ugt | Sgt => order.is_gt(),
        Uge | Sge => order.is_ge(),
    }
}

/// An approximating instruction. That of `f32` flushes denormals and rounds either way; that of
/// `f64` has 23 good bits.
fn approximate(bits: u128, ty: Type, function: impl Fn(f64) -> f64) -> u128 {
    let flushed = |x: f64| {
        if ty == Type::F32 && x.abs() < f32::MIN_POSITIVE.into() { 0f64.copysign(x) } else { x }
    };
    let exact = flushed(function(flushed(to_float(bits, ty))));
    let is_up = bits.wrapping_mul(NOISE).count_ones() % 2 == 1;
    if ty == Type::F64 {
        return from_float(exact * (1.0 + ldexp(if is_up { 1.0 } else { -1.0 }, -23)), ty);
    }
    let nearest = from_float(exact, ty);
    match to_float(nearest, ty).abs() {
        low if ty == Type::F32 && is_up && low < exact.abs() => nearest + 1,
        high if ty == Type::F32 && !is_up && high > exact.abs() && high.is_finite() => nearest - 1,
        _ => nearest,
    }
}

fn clamped(opcode: Opcode, a: u128, b: u128) -> u128 {
    let half = |a: u16, b: u16| {
        u128::from(match opcode {
            v_pk_add_u16 => a.saturating_add(b),
            v_pk_sub_u16 => a.saturating_sub(b),
            v_pk_add_i16 => (a as i16).saturating_add(b as i16) as u16,
            v_pk_sub_i16 => (a as i16).saturating_sub(b as i16) as u16,
            _ => panic!("the interpreter cannot clamp {opcode:?}"),
        })
    };
    half(a as u16, b as u16) | half((a >> 16) as u16, (b >> 16) as u16) << 16
}

fn instruction(opcode: Opcode, [a, b, c, _]: [u128; 4], ty: Type) -> u128 {
    let (x, y, z) = (to_float(a, ty), to_float(b, ty), to_float(c, ty));
    let halves = |op: fn(u16, u16) -> u16| {
        u128::from(op(a as u16, b as u16))
            | u128::from(op((a >> 16) as u16, (b >> 16) as u16)) << 16
    };
    let float_halves = |op: fn(f64, f64, f64) -> f64| {
        let half = |shift| {
            let [x, y, z] = [a, b, c].map(|bits| to_float(bits >> shift, Type::F16));
            from_float(op(x, y, z), Type::F16) << shift
        };
        half(0) | half(16)
    };
    match opcode {
        v_perm_b32 => {
            let byte = |code: u8| {
                if code < 8 { (a << 32 | b).to_le_bytes()[usize::from(code)] } else { 0 }
            };
            u32::from_le_bytes((c as u32).to_le_bytes().map(byte)).into()
        }
        v_mul_u32_u24 => cut(a, 24) * cut(b, 24),
        v_mul_i32_i24 => (signed(cut(a, 24), 24) * signed(cut(b, 24), 24)) as u128,
        v_cvt_f32_ubyte0 => from_float(f64::from(a as u8), Type::F32),
        v_cvt_f32_ubyte1 => from_float(f64::from((a >> 8) as u8), Type::F32),
        v_cvt_f32_ubyte2 => from_float(f64::from((a >> 16) as u8), Type::F32),
        v_cvt_f32_ubyte3 => from_float(f64::from((a >> 24) as u8), Type::F32),
        v_pk_add_u16 => halves(u16::wrapping_add),
        v_pk_sub_u16 => halves(u16::wrapping_sub),
        v_pk_mul_lo_u16 => halves(u16::wrapping_mul),
        v_pk_mad_u16 => instruction(v_pk_add_u16, [halves(u16::wrapping_mul), c, 0, 0], ty),
        v_pk_lshlrev_b16 => halves(|by, x| x << (by % 16)),
        v_pk_lshrrev_b16 => halves(|by, x| x >> (by % 16)),
        v_pk_ashrrev_i16 => halves(|by, x| (x as i16 >> (by % 16)) as u16),
        v_pk_min_u16 => halves(u16::min),
        v_pk_max_u16 => halves(u16::max),
        v_pk_min_i16 => halves(|x, y| (x as i16).min(y as i16) as u16),
        v_pk_max_i16 => halves(|x, y| (x as i16).max(y as i16) as u16),
        v_pk_add_f16 => float_halves(|x, y, _| x + y),
        v_pk_mul_f16 => float_halves(|x, y, _| x * y),
        v_pk_fma_f16 => float_halves(f64::mul_add),
        v_rcp_f32 | v_rcp_iflag_f32 | v_rcp_f64 => approximate(a, ty, f64::recip),
        v_rsq_f32 | v_rsq_f64 => approximate(a, ty, |x| x.sqrt().recip()),
        v_sqrt_f16 | v_sqrt_f32 => approximate(a, ty, f64::sqrt),
        v_exp_f16 | v_exp_f32 => approximate(a, ty, f64::exp2),
        v_log_f16 | v_log_f32 => approximate(a, ty, f64::log2),
        v_sin_f32 => from_float((x * std::f64::consts::TAU).sin(), ty),
        v_mul_legacy_f32 => from_float(if x == 0.0 || y == 0.0 { 0.0 } else { x * y }, ty),
        v_frexp_mant_f32 | v_frexp_mant_f64 => from_float(frexp(x).0, ty),
        v_frexp_exp_i32_f32 | v_frexp_exp_i32_f64 => frexp(x).1 as u128,
        v_div_fixup_f32 => from_float(if (z / y).is_normal() { x } else { z / y }, ty),
        v_cmp_class_f32 | v_cmp_class_f64 => {
            let is_normal = if ty == Type::F32 { (x as f32).is_normal() } else { x.is_normal() };
            let size = if x.is_infinite() {
                3
            } else if is_normal {
                2
            } else {
                u32::from(x != 0.0)
            };
            b >> if x.is_nan() {
                1
            } else if x.is_sign_negative() {
                5 - size
            } else {
                6 + size
            }
        }
        _ => panic!("the interpreter lacks {opcode:?}"),
    }
}
