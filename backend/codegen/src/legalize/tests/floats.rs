//! The float expansions against the host's arithmetic.

use super::machine::{from_float, round_to, run, to_float};
use super::{awkward, cut, function, signed};
use wavec_ir::Type;

const HALF: (&str, Type) = ("half", Type::F16);
const FLOAT: (&str, Type) = ("float", Type::F32);
const DOUBLE: (&str, Type) = ("double", Type::F64);

fn sample(random: &mut fastrand::Rng, ty: Type) -> u128 {
    let special = [0.0, -0.0, 1.0, -1.0, 0.5, 2.5, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    match random.u8(..8) {
        0 => from_float(random.choice(special).unwrap(), ty),
        1..=3 => from_float((random.f64() - 0.5) * 2f64.powi(random.i32(-4..10)), ty),
        _ => awkward(random, ty.bits()),
    }
}

/// Checks `expression`, in which `T` is the type, to be within `ulps` floats of `exact`.
fn assert_within(
    ulps: u128,
    (name, ty): (&str, Type),
    expression: &str,
    exact: fn(f64, f64) -> f64,
) {
    let expression = expression.replace('T', name).replace('N', &ty.bits().to_string());
    let (body, mut random) = (function(name, name, &expression), fastrand::Rng::with_seed(4));
    for _ in 0..4000 {
        let (a, b) = (sample(&mut random, ty), sample(&mut random, ty));
        let (x, y) = (to_float(a, ty), to_float(b, ty));
        let (got, wanted) = (run(&body, &[a, b]), from_float(exact(x, y), ty));
        let is_close = match to_float(wanted, ty).is_nan() {
            true => to_float(got, ty).is_nan(),
            false => got.abs_diff(wanted) <= ulps && !to_float(got, ty).is_nan(),
        };
        assert!(
            is_close,
            "{expression} of {x:e}, {y:e} is {:e}, not {:e}",
            to_float(got, ty),
            exact(x, y)
        );
    }
}

#[test]
fn division_meets_the_accuracy_asked_for() {
    assert_within(0, HALF, "fdiv T %a, %b", |x, y| x / y);
    assert_within(0, FLOAT, "fdiv T %a, 8.0", |x, _| x / 8.0);
    assert_within(2, FLOAT, "fdiv T %a, %b, !fpmath !0", |x, y| x / y);
    assert_within(2, FLOAT, "fdiv T %a, 7.0, !fpmath !0", |x, _| x / 7.0);
    assert_within(1, FLOAT, "fdiv T -1.0, %b, !fpmath !0", |_, y| -1.0 / y);
}

#[test]
fn square_roots_are_correctly_rounded_unless_relaxed() {
    for ty in [HALF, FLOAT, DOUBLE] {
        assert_within(0, ty, "call T @llvm.sqrt.fN(T %a)", |x, _| x.sqrt());
    }
    assert_within(1, FLOAT, "call T @llvm.sqrt.fN(T %a), !fpmath !0", |x, _| x.sqrt());
}

#[test]
fn remainders_roundings_and_signs_are_exact() {
    for ty in [HALF, FLOAT, DOUBLE] {
        assert_within(0, ty, "frem T %a, %b", |x, y| x % y);
        assert_within(0, ty, "call T @llvm.round.fN(T %a)", |x, _| x.round());
        assert_within(0, ty, "call T @llvm.copysign.fN(T %a, T %b)", f64::copysign);
        assert_within(0, ty, "call T @llvm.maximum.fN(T %a, T 2.0)", |x, _| {
            if x.is_nan() { x } else { x.max(2.0) }
        });
    }
}

#[test]
fn exponentials_and_logarithms_are_within_three_ulp_down_to_denormals() {
    for (ulps, ty) in [(1, HALF), (3, FLOAT)] {
        assert_within(ulps, ty, "call T @llvm.exp.fN(T %a)", |x, _| x.exp());
        assert_within(ulps, ty, "call T @llvm.exp2.fN(T %a)", |x, _| x.exp2());
        assert_within(ulps, ty, "call T @llvm.exp10.fN(T %a)", |x, _| 10f64.powf(x));
        assert_within(ulps, ty, "call T @llvm.log.fN(T %a)", |x, _| x.ln());
        assert_within(ulps, ty, "call T @llvm.log2.fN(T %a)", |x, _| x.log2());
        assert_within(ulps, ty, "call T @llvm.log10.fN(T %a)", |x, _| x.log10());
    }
}

#[test]
fn powers_have_the_special_cases_of_c() {
    assert_within(1, HALF, "call T @llvm.pow.fN(T %a, T %b)", f64::powf);
    assert_within(1, HALF, "call T @llvm.powi.fN.i32(T %a, i32 -5)", |x, _| x.powi(-5));
}

#[test]
fn sine_reduces_its_angle_and_keeps_the_sign_of_zero() {
    let body = function("float", "float", "call float @llvm.sin.f32(float %a)");
    for angle in [-0.0, 1e-10, -1e-10, 1.0, -4.0, 2000.0f32] {
        let got = f32::from_bits(run(&body, &[angle.to_bits().into(), 0]) as u32);
        assert!((got - angle.sin()).abs() <= angle.abs() * 3e-7, "{angle}");
        assert_eq!(got.is_sign_negative(), angle.sin().is_sign_negative());
    }
}

#[test]
fn pairs_of_halves_are_subtracted_together() {
    let body = function("<2 x half>", "<2 x half>", "fsub <2 x half> %a, %b");
    // (3, -0) - (1, 0)
    assert_eq!(run(&body, &[0x8000_4200, 0x0000_3c00]), 0x8000_4000);
    assert_eq!(body.blocks[wavec_ir::Body::ENTRY].insts.len(), 2);
}

#[test]
fn narrowing_a_double_rounds_once() {
    let mut random = fastrand::Rng::with_seed(5);
    let (half, bfloat) = (
        function("double", "half", "fptrunc double %a to half"),
        function("double", "bfloat", "fptrunc double %a to bfloat"),
    );
    for _ in 0..5000 {
        // Near the point between two results.
        let (digits, exponent) =
            if random.bool() { (12, random.i32(-27..18)) } else { (9, random.i32(-136..130)) };
        let tie = round_to((random.f64() - 0.5) * 2f64.powi(exponent), digits, -1074);
        let x = tie * (1.0 + f64::from(random.i8(-1..=1)) * 2f64.powi(random.i32(-52..-20)));
        assert_eq!(run(&half, &[x.to_bits().into(), 0]), from_float(x, Type::F16), "{x:e}");
        assert_eq!(
            cut(run(&bfloat, &[x.to_bits().into(), 0]), 16),
            from_float(round_to(x, 8, -133), Type::F32) >> 16,
            "{x:e}"
        );
    }
}

#[test]
fn integers_of_any_width_convert_to_the_nearest_float() {
    let mut random = fastrand::Rng::with_seed(6);
    for (bits, (name, ty)) in [1, 8, 32, 48, 64, 100, 128]
        .into_iter()
        .flat_map(|bits| [HALF, FLOAT, DOUBLE].map(|ty| (bits, ty)))
    {
        let bodies = ["uitofp", "sitofp"]
            .map(|op| function(&format!("i{bits}"), name, &format!("{op} i{bits} %a to {name}")));
        for _ in 0..500 {
            let a = awkward(&mut random, bits) ^ awkward(&mut random, bits);
            let wanted = match ty {
                Type::F32 => [f64::from(a as f32), f64::from(signed(a, bits) as f32)],
                _ => [a as f64, signed(a, bits) as f64],
            };
            assert_eq!(
                bodies.each_ref().map(|body| run(body, &[a, 0])),
                wanted.map(|x| from_float(x, ty)),
                "i{bits} {a} to {name}"
            );
        }
    }
}

#[test]
fn floats_convert_to_the_nearest_integer_toward_zero_in_range() {
    let mut random = fastrand::Rng::with_seed(7);
    for (bits, (name, ty)) in [1, 8, 32, 48, 64, 100, 128]
        .into_iter()
        .flat_map(|bits| [HALF, FLOAT, DOUBLE].map(|ty| (bits, ty)))
    {
        let call = |op| format!("call i{bits} @llvm.{op}.sat.i{bits}.f{}({name} %a)", ty.bits());
        let bodies = ["fptoui", "fptosi"].map(|op| function(name, &format!("i{bits}"), &call(op)));
        let greatest = i128::MAX >> (128 - bits);
        for _ in 0..500 {
            let in_range =
                from_float(signed(awkward(&mut random, bits), bits) as f64 + random.f64(), ty);
            let a = if random.bool() { in_range } else { sample(&mut random, ty) };
            let x = to_float(a, ty);
            let wanted = [
                (x as u128).min(cut(u128::MAX, bits)),
                cut((x as i128).clamp(!greatest, greatest) as u128, bits),
            ];
            assert_eq!(
                bodies.each_ref().map(|body| cut(run(body, &[a, 0]), bits)),
                wanted,
                "{name} {x:e} to i{bits}"
            );
        }
    }
}
