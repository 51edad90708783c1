//! The vector unit's floating-point operations and conversions on one lane.
//!
//! The transcendental instructions are documented to one unit in the last place, and give the
//! nearest value here. The double-precision ones are documented to about half their bits, and give
//! no more here, so that code which omits its Newton steps fails.

use std::f64::consts::TAU;

use super::division::{div_fixup, div_fmas};
use super::float::Exact;
use super::{
    Class, Context, Element, Float, Format, Inputs, Number, Rounding, ValueFunction, low_bits, pack,
};

const BRAIN: Float = Float::plain(Format::Brain);

pub fn arithmetic(stem: &str) -> Option<ValueFunction> {
    Some(match stem {
        "add" => |x, &[a, b, ..]| x.float.add(a, b),
        "sub" => |x, &[a, b, ..]| x.float.sub(a, b),
        "subrev" => |x, &[a, b, ..]| x.float.sub(b, a),
        "mul" => |x, &[a, b, ..]| x.float.mul(a, b),
        "fma" | "fmac" | "fmaak" | "fmamk" => |x, &[a, b, c, _]| x.float.fma(a, b, c),
        "mad" | "mac" | "madak" | "madmk" => |x, &[a, b, c, _]| x.float.mad(a, b, c),
        "mul_legacy" => |x, &[a, b, ..]| {
            let (a, b) = zero_absorbs(x.float, a, b);
            x.float.mul(a, b)
        },
        "fma_legacy" | "fmac_legacy" => |x, &[a, b, c, _]| {
            let (a, b) = zero_absorbs(x.float, a, b);
            x.float.fma(a, b, c)
        },
        "mad_legacy" | "mac_legacy" => |x, &[a, b, c, _]| {
            let (a, b) = zero_absorbs(x.float.flushing(), a, b);
            x.float.mad(a, b, c)
        },
        "fma_mix" | "fma_mixlo" | "fma_mixhi" => |x, inputs| mixed(x, inputs, Float::fma),
        "mad_mix" | "mad_mixlo" | "mad_mixhi" => |x, inputs| mixed(x, inputs, Float::mad),
        "dot2" | "dot2c" => |x, &[a, b, c, _]| {
            let half = |source: u64, at: u32| x.float.value(source >> at & 0xffff);
            let products = half(a, 0) * half(b, 0) + half(a, 16) * half(b, 16);
            x.to.result(products + x.to.value(c))
        },

        "dot2_bf16" | "dot2c_bf16" => {
            |x, &[a, b, c, _]| x.to.result(dot([Element::BF16; 2], a, b) + x.to.value(c))
        }
        "dot2_bf16_bf16" => {
            |_, &[a, b, c, _]| BRAIN.result(dot([Element::BF16; 2], a, b) + BRAIN.value(c))
        }
        "dot4_fp8_fp8" => |x, inputs| byte_dot(x, [Element::FP8, Element::FP8], inputs),
        "dot4_fp8_bf8" => |x, inputs| byte_dot(x, [Element::FP8, Element::BF8], inputs),
        "dot4_bf8_fp8" => |x, inputs| byte_dot(x, [Element::BF8, Element::FP8], inputs),
        "dot4_bf8_bf8" => |x, inputs| byte_dot(x, [Element::BF8, Element::BF8], inputs),

        "minimum" => |x, &[a, b, ..]| x.float.minimum(a, b),
        "maximum" => |x, &[a, b, ..]| x.float.maximum(a, b),
        "minimum3" => |x, &[a, b, c, _]| x.float.minimum(x.float.minimum(a, b), c),
        "maximum3" => |x, &[a, b, c, _]| x.float.maximum(x.float.maximum(a, b), c),
        "minimummaximum" => |x, &[a, b, c, _]| x.float.maximum(x.float.minimum(a, b), c),
        "maximumminimum" => |x, &[a, b, c, _]| x.float.minimum(x.float.maximum(a, b), c),
        "min" => |x, &[a, b, ..]| x.float.min(a, b),
        "max" => |x, &[a, b, ..]| x.float.max(a, b),
        "min3" => |x, &[a, b, c, _]| x.float.min(x.float.min(a, b), c),
        "max3" => |x, &[a, b, c, _]| x.float.max(x.float.max(a, b), c),
        "minmax" => |x, &[a, b, c, _]| x.float.max(x.float.min(a, b), c),
        "maxmin" => |x, &[a, b, c, _]| x.float.min(x.float.max(a, b), c),
        "med3" => |x, &[a, b, c, _]| x.float.median(a, b, c),
        "min_legacy" => |x, &[a, b, ..]| if x.float.value(a) < x.float.value(b) { a } else { b },
        "max_legacy" => |x, &[a, b, ..]| if x.float.value(a) >= x.float.value(b) { a } else { b },

        "trunc" => |x, &[a, ..]| x.float.unary(a, f64::trunc),
        "ceil" => |x, &[a, ..]| x.float.unary(a, f64::ceil),
        "floor" => |x, &[a, ..]| x.float.unary(a, f64::floor),
        "rndne" => |x, &[a, ..]| x.float.unary(a, f64::round_ties_even),
        "fract" => |x, &[a, ..]| {
            let fraction = x.float.sub(a, x.float.unary(a, f64::floor));
            fraction - u64::from(fraction == x.float.format.one())
        },
        "fract_unclamped" => |x, &[a, ..]| x.float.sub(a, x.float.unary(a, f64::floor)),
        "frexp_mant" => |x, &[a, ..]| x.float.frexp(a).0,
        "frexp_exp" => |x, &[a, ..]| x.float.frexp(a).1 as u64,
        "ldexp" => |x, &[a, power, ..]| {
            let exponent = Number { class: Class::Signed, bits: x.source.bits.min(32) };
            x.float.ldexp(a, exponent.wide(power) as i64)
        },

        "rcp" | "rcp_iflag" => |x, &[a, ..]| approximate(x.float, a, f64::recip),
        "rsq" => |x, &[a, ..]| approximate(x.float, a, |a| a.sqrt().recip()),
        "sqrt" => |x, &[a, ..]| approximate(x.float, a, f64::sqrt),
        "exp" | "exp_legacy" => |x, &[a, ..]| approximate(x.float, a, f64::exp2),
        "log" | "log_legacy" => |x, &[a, ..]| approximate(x.float, a, f64::log2),
        "rcp_clamp" => |x, &[a, ..]| clamped(x.float, approximate(x.float, a, f64::recip)),
        "rsq_clamp" => {
            |x, &[a, ..]| clamped(x.float, approximate(x.float, a, |a| a.sqrt().recip()))
        }
        "log_clamp" => |x, &[a, ..]| clamped(x.float, approximate(x.float, a, f64::log2)),
        "rcp_legacy" => |x, &[a, ..]| zeroed(x.float, approximate(x.float, a, f64::recip)),
        "rsq_legacy" => {
            |x, &[a, ..]| zeroed(x.float, approximate(x.float, a, |a| a.sqrt().recip()))
        }
        "sin_bounded" => |x, &[a, ..]| x.float.unary(a, |turns| sine_of_turns(bounded(turns))),
        "cos_bounded" => {
            |x, &[a, ..]| x.float.unary(a, |turns| sine_of_turns(bounded(turns).fract() + 0.25))
        }
        "sin" => |x, &[a, ..]| x.float.unary(a, sine_of_turns),
        "cos" => |x, &[a, ..]| x.float.unary(a, |turns| sine_of_turns(turns.fract() + 0.25)),
        "div_fmas" => |x, &[a, b, c, scaled]| div_fmas(x.float, a, b, c, scaled != 0),
        "div_fixup" => |x, &[a, b, c, _]| div_fixup(x.float, a, b, c),
        "trig_preop" => |x, &[a, segment, ..]| two_over_pi_segment(x.float, a, segment as i32 & 31),

        "cubeid" => |x, &[a, b, c, _]| x.float.result(cube_face(x, [a, b, c])[0]),
        "cubesc" => |x, &[a, b, c, _]| x.float.result(cube_face(x, [a, b, c])[1]),
        "cubetc" => |x, &[a, b, c, _]| x.float.result(cube_face(x, [a, b, c])[2]),
        "cubema" => |x, &[a, b, c, _]| x.float.result(cube_face(x, [a, b, c])[3]),
        "pack" => |x, &[a, b, ..]| pack(x.float.input(a), x.float.input(b)),
        _ => return None,
    })
}

/// The sum of the products of the elements of two dwords.
fn dot([left, right]: [Element; 2], a: u64, b: u64) -> f64 {
    let product = |at| left.decode(a >> at) * right.decode(b >> at);
    (0..32).step_by(left.bits() as usize).map(product).sum()
}

fn byte_dot(x: &Context, elements: [Element; 2], &[a, b, c, _]: &Inputs) -> u64 {
    x.to.result(dot(elements, a, b) + x.to.value(c))
}

/// An infinity becomes the greatest finite value of its sign.
fn clamped(float: Float, bits: u64) -> u64 {
    bits - u64::from(bits & !float.format.sign() == float.format.infinity())
}

/// An infinity becomes the zero of its sign.
fn zeroed(float: Float, bits: u64) -> u64 {
    if clamped(float, bits) == bits { bits } else { bits & float.format.sign() }
}

/// Where the range of `v_sin` and `v_cos` is reduced, they take a finite angle beyond it for zero.
fn bounded(turns: f64) -> f64 {
    if turns.is_finite() && turns.abs() > 256.0 { 0.0 } else { turns }
}

/// The conversion named `cvt` followed by `variant`, if either side is a float.
pub fn conversion(variant: &str, result: Class, source: Class) -> Option<ValueFunction> {
    use Class::Float as Real;
    Some(match (variant, result, source) {
        ("_ubyte0", ..) => |x, &[a, ..]| x.to.result((a as u8).into()),
        ("_ubyte1", ..) => |x, &[a, ..]| x.to.result(((a >> 8) as u8).into()),
        ("_ubyte2", ..) => |x, &[a, ..]| x.to.result(((a >> 16) as u8).into()),
        ("_ubyte3", ..) => |x, &[a, ..]| x.to.result(((a >> 24) as u8).into()),
        ("_off_i4", ..) => |x, &[a, ..]| x.to.result(f64::from((a << 4) as i8) / 256.0),
        // Narrowing takes its rounding from the field of half and double precision.
        ("", Real, Real) => |x, &[a, ..]| {
            x.float.convert(a, Float { rounding: x.mode.float(Format::Double).rounding, ..x.to })
        },
        ("", Real, _) => |x, &[a, ..]| x.to.result(x.int(a) as i64 as f64),
        ("", _, Real) => |x, &[a, ..]| to_integer(x, x.float.value(a)),
        ("_flr", _, Real) => |x, &[a, ..]| to_integer(x, x.float.value(a).floor()),
        ("_rpi", _, Real) => |x, &[a, ..]| to_integer(x, (x.float.value(a) + 0.5).floor()),
        ("_norm", _, Real) => |x, &[a, ..]| normalized(x, a),
        ("_pknorm", _, Real) => |x, &[a, b, ..]| pack(normalized(x, a), normalized(x, b)),
        ("_hi", Real, Real) => |x, &[a, ..]| x.float.convert(a >> 16, x.to),
        ("_bf16", Real, Real) => |_, &[a, ..]| a << 16,
        ("_pk_bf16", Real, Real) => {
            |x, &[a, b, ..]| pack(x.float.convert(a, BRAIN), x.float.convert(b, BRAIN))
        }
        ("_pk", Real, Real) => |x, &[a, b, ..]| {
            let half = Float { rounding: Rounding::NearestEven, ..x.to };
            pack(x.float.convert(a, half), x.float.convert(b, half))
        },
        ("_pkrtz" | "_pk_rtz", Real, Real) => |x, &[a, b, ..]| {
            let half = Float { rounding: Rounding::TowardZero, ..x.to };
            pack(x.float.convert(a, half), x.float.convert(b, half))
        },
        ("_pk", _, Real) if result != Real => |x, &[a, b, c, _]| {
            if x.result.bits == 16 {
                return pack(to_integer(x, x.float.value(a)), to_integer(x, x.float.value(b)));
            }
            let at = 8 * (b & 3);
            c & !(0xff << at) | to_integer(x, x.float.value(a).round_ties_even()) << at
        },
        _ => return None,
    })
}

/// Single-precision arithmetic on sources that are each single or half precision.
fn mixed(x: &Context, inputs: &Inputs, function: fn(Float, u64, u64, u64) -> u64) -> u64 {
    let (half, single) = (x.mode.float(Format::Half), x.mode.float(Format::Single));
    let [a, b, c] = [0, 1, 2].map(|at| match x.source_kinds >> at & 1 {
        0 => inputs[at],
        _ => half.convert(inputs[at], single),
    });
    let result = function(single, a, b, c);
    if x.to.format == Format::Half { single.convert(result, half) } else { result }
}

/// Truncates and saturates. NaN gives zero.
fn to_integer(x: &Context, value: f64) -> u64 {
    x.result.saturate((value as i64).into())
}

fn normalized(x: &Context, a: u64) -> u64 {
    let full_scale = x.result.saturate(i128::MAX) as f64;
    to_integer(x, (x.float.value(a).clamp(-1.0, 1.0) * full_scale).round_ties_even())
}

/// The factors of a legacy product, in which zero times anything is zero.
fn zero_absorbs(float: Float, a: u64, b: u64) -> (u64, u64) {
    if float.value(a) == 0.0 || float.value(b) == 0.0 { (0, 0) } else { (a, b) }
}

fn approximate(float: Float, a: u64, function: impl Fn(f64) -> f64) -> u64 {
    const DOUBLE_BITS_KEPT: u32 = 26;
    let float = Float { rounding: Rounding::NearestEven, ..float };
    match float.format {
        Format::Half | Format::Brain => float.unary(a, function),
        Format::Single => float.flushing().unary(a, function),
        Format::Double => float.unary(a, |a| {
            let dropped = low_bits(Format::Double.fraction_bits() - DOUBLE_BITS_KEPT);
            f64::from_bits(function(a).to_bits() & !dropped)
        }),
    }
}

/// Exact at every quarter turn.
fn sine_of_turns(turns: f64) -> f64 {
    if turns == 0.0 {
        return turns;
    }
    let reduced = turns - turns.round_ties_even();
    let folded = if reduced.abs() > 0.25 { 0.5f64.copysign(reduced) - reduced } else { reduced };
    (folded * TAU).sin()
}

/// The face's number, its two coordinates, and twice the major axis.
fn cube_face(context: &Context, direction: [u64; 3]) -> [f64; 4] {
    let [x, y, z] = direction.map(|axis| context.float.value(axis));
    if z.abs() >= x.abs() && z.abs() >= y.abs() {
        if z < 0.0 { [5.0, -x, -y, 2.0 * z] } else { [4.0, x, -y, 2.0 * z] }
    } else if y.abs() >= x.abs() {
        if y < 0.0 { [3.0, x, -z, 2.0 * y] } else { [2.0, x, z, 2.0 * y] }
    } else if x < 0.0 {
        [1.0, z, -y, 2.0 * x]
    } else {
        [0.0, -z, -y, 2.0 * x]
    }
}

/// The first 1201 bits of 2/pi.
#[rustfmt::skip]
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
    0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
    0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
    0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000,
];

/// 53 bits of 2/pi, skipping those that only add whole turns to its product with `a`.
fn two_over_pi_segment(float: Float, a: u64, segment: i32) -> u64 {
    const BITS: i32 = 53;
    let exponent = float.format.exponent(a);
    let skipped = segment * BITS + (exponent - 1077).max(0);
    let word = |index: i32| u128::from(*TWO_OVER_PI.get(index as usize).unwrap_or(&0));
    let window = word(skipped / 64) << 64 | word(skipped / 64 + 1);
    let significand = window << (skipped % 64) >> (128 - BITS);
    // For the largest arguments the result is scaled up, to keep it from underflowing.
    let exponent = -BITS - skipped + if exponent >= 1968 { 128 } else { 0 };
    float.format.round(Exact { negative: false, significand, exponent }, Rounding::TowardZero)
}
