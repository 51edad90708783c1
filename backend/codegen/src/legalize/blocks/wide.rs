//! Division and float conversion of integers wider than 64 bits, in terms of shifts, additions and
//! comparisons of that width.

use crate::edit::Builder;
use wavec_ir::IntPredicate::{Ne, Slt, Uge};
use wavec_ir::{Op, Type, Value};

/// Gives the value that replaces `value`.
pub fn expand(builder: &mut Builder, value: Value) -> Value {
    let (op, ty) = (builder.body[value].op, builder.ty(value));
    let args = builder.body.args(value).to_vec();
    if !ty.is_vector() {
        return scalar(builder, op, ty, &args);
    }
    (0..ty.lanes()).fold(builder.body.undef(ty), |vector, lane| {
        let elements: Vec<_> = args.iter().map(|&arg| builder.extract(arg, lane)).collect();
        let element = scalar(builder, op, ty.element(), &elements);
        builder.insert(vector, element, lane)
    })
}

fn scalar(builder: &mut Builder, op: Op, ty: Type, args: &[Value]) -> Value {
    match op {
        Op::UDiv => divide(builder, args[0], args[1]).0,
        Op::URem => divide(builder, args[0], args[1]).1,
        Op::SDiv | Op::SRem => {
            let (a_negative, a) = sign_and_magnitude(builder, args[0]);
            let (b_negative, b) = sign_and_magnitude(builder, args[1]);
            let (quotient, remainder) = divide(builder, a, b);
            if op == Op::SRem {
                return negate_if(builder, a_negative, remainder);
            }
            let signs_differ = builder.binary(Op::Xor, a_negative, b_negative);
            negate_if(builder, signs_differ, quotient)
        }
        Op::UiToFp => to_float(builder, args[0], ty),
        Op::SiToFp => {
            let (negative, magnitude) = sign_and_magnitude(builder, args[0]);
            let float = to_float(builder, magnitude, ty);
            let negated = builder.emit(Op::FNeg, ty, &[float]);
            builder.select(negative, negated, float)
        }
        _ => from_float(builder, args[0], ty),
    }
}

fn negate_if(builder: &mut Builder, condition: Value, value: Value) -> Value {
    let zero = builder.constant(builder.ty(value), 0);
    let negated = builder.binary(Op::Sub, zero, value);
    builder.select(condition, negated, value)
}

fn sign_and_magnitude(builder: &mut Builder, value: Value) -> (Value, Value) {
    let negative = builder.compare_with(Slt, value, 0);
    (negative, negate_if(builder, negative, value))
}

/// The position of the highest bit that is set, plus one, as an `i32`.
fn significant_bits(builder: &mut Builder, value: Value) -> Value {
    let ty = builder.ty(value);
    let zeros = builder.emit(Op::Ctlz, ty, &[value]);
    let (width, zeros) =
        (builder.constant(Type::I32, ty.bits().into()), builder.resize(zeros, Type::I32));
    builder.binary(Op::Sub, width, zeros)
}

/// Quotient and remainder by long division, one turn for each significant bit of the dividend.
/// The dividend leaves a register at the top while the quotient enters it at the bottom.
fn divide(builder: &mut Builder, dividend: Value, divisor: Value) -> (Value, Value) {
    let ty = builder.ty(dividend);
    let nonzero = builder.with_constant(Op::Or, dividend, 1);
    let turns = significant_bits(builder, nonzero);
    let zeros = builder.emit(Op::Ctlz, ty, &[nonzero]);
    let start = [builder.binary(Op::Shl, dividend, zeros), builder.constant(ty, 0), turns];

    let before = builder.enter_new_block();
    let phis @ [bits, remainder, left] = start.map(|value| builder.phi(builder.ty(value)));
    // Before the last turn the remainder has fewer bits than the type, so none is shifted out.
    let top_bit = builder.with_constant(Op::LShr, bits, u64::from(ty.bits() - 1));
    let doubled = builder.with_constant(Op::Shl, remainder, 1);
    let partial = builder.binary(Op::Or, doubled, top_bit);
    let fits = builder.compare(Uge, partial, divisor);
    let reduced = builder.binary(Op::Sub, partial, divisor);
    let remainder = builder.select(fits, reduced, partial);
    let (shifted, digit) = (builder.with_constant(Op::Shl, bits, 1), builder.resize(fits, ty));
    let quotient = builder.binary(Op::Or, shifted, digit);
    let left = builder.with_constant(Op::Sub, left, 1);
    for ((phi, start), next) in phis.into_iter().zip(start).zip([quotient, remainder, left]) {
        builder.body.set_incoming(phi, &[(before, start), (builder.block, next)]);
    }
    let goes_on = builder.compare_with(Ne, left, 0);
    builder.repeat_while(goes_on);
    (quotient, remainder)
}

/// Converts the top 64 significant bits and scales the result. The lowest of them also says
/// whether any bit below is set, which is all that rounding needs to know of those.
fn to_float(builder: &mut Builder, value: Value, float: Type) -> Value {
    let width = significant_bits(builder, value);
    let width = builder.with_constant(Op::UMax, width, 64);
    let scale = builder.with_constant(Op::Sub, width, 64);
    let amount = builder.resize(scale, builder.ty(value));
    let top = builder.binary(Op::LShr, value, amount);
    let restored = builder.binary(Op::Shl, top, amount);
    let is_inexact = builder.compare(Ne, restored, value);
    let [top, sticky] = [top, is_inexact].map(|part| builder.resize(part, Type::I64));
    let top = builder.binary(Op::Or, top, sticky);
    let rounded = builder.emit(Op::UiToFp, float, &[top]);
    builder.binary(Op::Ldexp, rounded, scale)
}

/// Shifts the significand of the value, as a double, into place. A result out of range is poison,
/// so one sequence serves the signed and the unsigned conversion.
fn from_float(builder: &mut Builder, mut float: Value, ty: Type) -> Value {
    const FRACTION_BITS: u64 = f64::MANTISSA_DIGITS as u64 - 1;
    const BIAS: u64 = f64::MAX_EXP as u64 - 1;
    for wider in [Type::F32, Type::F64] {
        if builder.ty(float).bits() < wider.bits() {
            float = builder.emit(Op::FpExt, wider, &[float]);
        }
    }
    let bits = builder.reinterpret(float, Type::I64);
    let fraction = builder.with_constant(Op::And, bits, (1 << FRACTION_BITS) - 1);
    let significand = builder.with_constant(Op::Or, fraction, 1 << FRACTION_BITS);
    let exponent = builder.with_constant(Op::LShr, bits, FRACTION_BITS);
    let exponent = builder.resize(exponent, Type::I32);
    let exponent = builder.with_constant(Op::And, exponent, 2 * BIAS + 1);
    // The exponent at which the significand's lowest bit is worth one.
    let unit = builder.constant(Type::I32, BIAS + FRACTION_BITS);
    let down = builder.binary(Op::USubSat, unit, exponent);
    let down = builder.with_constant(Op::UMin, down, 63);
    let down = builder.resize(down, Type::I64);
    let whole = builder.binary(Op::LShr, significand, down);
    let up = builder.binary(Op::USubSat, exponent, unit);
    let [whole, up] = [whole, up].map(|part| builder.resize(part, ty));
    let magnitude = builder.binary(Op::Shl, whole, up);
    let negative = builder.compare_with(Slt, bits, 0);
    negate_if(builder, negative, magnitude)
}
