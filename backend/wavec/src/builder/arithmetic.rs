//! Constants, and the operations that only compute a value.

use super::{Builder, FloatCompare, IntCompare, Result, Type, Value, fault};
use wavec_ir::lower::Lower;
use wavec_ir::{self as ir, Flags, Kind, Op};

/// Methods whose result's type follows from their operands'.
macro_rules! operations {
    ($flags:expr; $($doc:literal $name:ident($($operand:ident),+) = $op:expr,)*) => {$(
        #[doc = $doc]
        #[track_caller]
        pub fn $name(&mut self, $($operand: Value),+) -> Value {
            let flags = $flags(&*self);
            self.instruction([$($operand),+], |lower, args| lower.operation($op, &args, flags))
        }
    )*};
}

macro_rules! conversions {
    ($($doc:literal $name:ident = $op:ident,)*) => {$(
        #[doc = $doc]
        #[track_caller]
        pub fn $name(&mut self, value: Value, to: Type) -> Value {
            self.instruction([value], |lower, [value]| {
                lower.conversion(Op::$op, value, to.lower()?, Flags::NONE)
            })
        }
    )*};
}

/// The constant that has these bits in each element.
fn splat(lower: &mut Lower, ty: ir::Type, bits: u64) -> Result<ir::Value> {
    let scalar = lower.body.constant(ty.element(), bits);
    if ty.is_vector() { lower.gather(ty, &vec![scalar; ty.lanes() as usize]) } else { Ok(scalar) }
}

impl Builder<'_> {
    /// An integer constant, or a vector of equal ones. It must fit, as signed or as unsigned.
    #[track_caller]
    pub fn int(&mut self, ty: Type, value: i64) -> Value {
        self.floating(|module, _| {
            let ty = ty.lower()?;
            let limit = 1i128 << ty.element_bits().min(u64::BITS);
            if ty.kind() != Kind::Int || !(-limit / 2..limit).contains(&value.into()) {
                let name = module.lower.module.types.name(ty);
                return Err(fault(format!("the integer {value} is no `{name}`")));
            }
            splat(&mut module.lower, ty, value as u64)
        })
    }

    /// The float constant that is nearest to `value`, or a vector of equal ones.
    #[track_caller]
    pub fn float(&mut self, ty: Type, value: f64) -> Value {
        self.floating(|module, _| {
            let ty = ty.lower()?;
            let bits = match ty.element() {
                ir::Type::F64 => value.to_bits(),
                ir::Type::F32 => (value as f32).to_bits().into(),
                ir::Type::F16 => half::f16::from_f32(rounded_to_odd(value)).to_bits().into(),
                ir::Type::BF16 => half::bf16::from_f32(rounded_to_odd(value)).to_bits().into(),
                _ => return Err(fault("a float constant needs a float type")),
            };
            splat(&mut module.lower, ty, bits)
        })
    }

    /// The value of any type whose bits are all zero.
    #[track_caller]
    pub fn zero(&mut self, ty: Type) -> Value {
        self.floating(|module, _| Ok(module.lower.zero(ty.lower()?)))
    }

    /// The vector of these elements.
    #[track_caller]
    pub fn vector(&mut self, elements: &[Value]) -> Value {
        self.append(|module, state| {
            let first = elements.first().map_or(Type::I32, |it| it.ty().element());
            let ty = first.vector(elements.len().try_into().unwrap_or(u32::MAX)).lower()?;
            if elements.iter().any(|it| it.ty() != first) {
                return Err(fault("the elements of a vector are scalars of one type"));
            }
            module.lower.gather(ty, &state.values(elements)?).map(Some)
        })
    }

    /// Compares integers or pointers.
    #[track_caller]
    pub fn icmp(&mut self, test: IntCompare, a: Value, b: Value) -> Value {
        let op = Op::ICmp(test.lower());
        self.instruction([a, b], |lower, args| lower.operation(op, &args, Flags::NONE))
    }

    /// Compares floats.
    #[track_caller]
    pub fn fcmp(&mut self, test: FloatCompare, a: Value, b: Value) -> Value {
        let (op, flags) = (Op::FCmp(test.lower()), self.float_flags());
        self.instruction([a, b], |lower, args| lower.operation(op, &args, flags))
    }

    operations! { |_| Flags::NONE;
        "The sum of integers, which wraps." add(a, b) = Op::Add,
        "The difference of integers, which wraps." sub(a, b) = Op::Sub,
        "The product of integers, which wraps." mul(a, b) = Op::Mul,
        "The unsigned quotient." udiv(a, b) = Op::UDiv,
        "The signed quotient, rounded towards zero." sdiv(a, b) = Op::SDiv,
        "The unsigned remainder." urem(a, b) = Op::URem,
        "The remainder that has the sign of `a`." srem(a, b) = Op::SRem,
        "The bits that both have." and(a, b) = Op::And,
        "The bits that either has." or(a, b) = Op::Or,
        "The bits that differ." xor(a, b) = Op::Xor,
        "Shifts left, by less than the width." shl(value, amount) = Op::Shl,
        "Shifts zeros in from the left, fewer than the width." lshr(value, amount) = Op::LShr,
        "Shifts the sign in from the left, by less than the width." ashr(value, amount) = Op::AShr,
        "The lesser, signed." smin(a, b) = Op::SMin,
        "The greater, signed." smax(a, b) = Op::SMax,
        "The lesser, unsigned." umin(a, b) = Op::UMin,
        "The greater, unsigned." umax(a, b) = Op::UMax,
        "One of two values, without a branch." select(condition, if_true, if_false) = Op::Select,
        "An element of a vector." extract(vector, index) = Op::ExtractElement,
        "The vector with one element replaced." insert(vector, element, index) = Op::InsertElement,
    }

    operations! { Self::float_flags;
        "The sum of floats." fadd(a, b) = Op::FAdd,
        "The difference of floats." fsub(a, b) = Op::FSub,
        "The product of floats." fmul(a, b) = Op::FMul,
        "The quotient of floats." fdiv(a, b) = Op::FDiv { ulp_tenths: 0 },
        "`a * b + c`, rounded once." fma(a, b, c) = Op::Fma,
        "The float of the other sign." fneg(value) = Op::FNeg,
        "The float without its sign." fabs(value) = Op::FAbs,
        "The square root." sqrt(value) = Op::Sqrt { ulp_tenths: 0 },
        "The lesser float, or the one that is no NaN." minnum(a, b) = Op::MinNum,
        "The greater float, or the one that is no NaN." maxnum(a, b) = Op::MaxNum,
    }

    conversions! {
        "The low bits of an integer." trunc = Trunc,
        "Widens an unsigned integer." zext = ZExt,
        "Widens a signed integer." sext = SExt,
        "Rounds a float to a narrower one." fptrunc = FpTrunc,
        "Widens a float." fpext = FpExt,
        "Rounds a float towards zero, to an unsigned integer that holds it." fptoui = FpToUi,
        "Rounds a float towards zero, to a signed integer that holds it." fptosi = FpToSi,
        "The float nearest to an unsigned integer." uitofp = UiToFp,
        "The float nearest to a signed integer." sitofp = SiToFp,
        "A pointer's address." ptrtoint = PtrToInt,
        "The pointer to an address." inttoptr = IntToPtr,
        "The same bits, as another type of the same size." bitcast = Bitcast,
        "The same place, through a pointer into another space." addrspacecast = AddrSpaceCast,
    }
}

/// An inexact result gets an odd last bit, so that rounding it again gives what rounding once would.
fn rounded_to_odd(value: f64) -> f32 {
    let near = value as f32;
    if f64::from(near) == value || !near.is_finite() {
        return near;
    }
    f32::from_bits((near.to_bits() - u32::from(f64::from(near).abs() > value.abs())) | 1)
}
