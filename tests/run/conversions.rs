//! Conversions between every pair of number types.

use wavec_tests::{Operation, Ty};

const INTEGERS: &[&str] = &["i1", "i8", "i16", "i24", "i32", "i40", "i64", "i128"];
const FLOATS: &[&str] = &["half", "bfloat", "float", "double"];

/// Tries every pair of scalars, and as vectors the pairs of up to 32 bits.
fn each_pair(
    from: &[&'static str],
    to: &[&'static str],
    test: impl Fn(Ty, Ty) -> Result<(), String>,
) {
    let vector = Ty::new("<3 x i1>");
    let pairs = from.iter().flat_map(|&from| to.iter().map(move |&to| (from, to)));
    let scalars = pairs.clone().map(|(from, to)| (Ty::new(from), Ty::new(to)));
    let vectors = pairs.map(|(from, to)| (vector.of(from), vector.of(to)));
    let vectors = vectors.filter(|(from, to)| from.bits.max(to.bits) <= 32);
    Operation::check_all(scalars.chain(vectors).map(|(from, to)| test(from, to)));
}

/// The float nearest to an integer, rounded once.
fn nearest(ty: Ty, magnitude: u128) -> u128 {
    // All that a narrower format needs of the bits beyond a `double` is whether any is set.
    let lost = (128 - magnitude.leading_zeros()).saturating_sub(f64::MANTISSA_DIGITS);
    let odd = (magnitude >> lost | u128::from(magnitude.trailing_zeros() < lost)) << lost;
    ty.round(if ty.bits == 64 { magnitude } else { odd } as f64)
}

#[test]
fn integers_are_extended_and_truncated() {
    each_pair(INTEGERS, INTEGERS, |from, to| {
        if from.bits > to.bits {
            Operation::conversion("trunc", from, to).run(|v| Some(v[0]))?;
        } else if from.bits < to.bits {
            Operation::conversion("zext", from, to).run(|v| Some(v[0]))?;
            Operation::conversion("sext", from, to).run(|v| Some(from.signed(v[0]) as u128))?;
        }
        Ok(())
    });
}

#[test]
fn floats_are_rounded_once_between_formats() {
    each_pair(FLOATS, FLOATS, |from, to| {
        if from.bits == to.bits {
            return Ok(());
        }
        let word = if from.bits < to.bits { "fpext" } else { "fptrunc" };
        Operation::conversion(word, from, to).run(|v| Some(to.round(from.float(v[0]))))
    });
}

#[test]
fn a_double_just_beside_a_tie_rounds_to_its_own_side() {
    let (double, half) = (Ty::new("double"), Ty::new("half"));
    let tie = 1u64 << 41;
    Operation::check_all([tie - 1, tie, tie + 1].map(|below| {
        let text = format!(
            "%exact = fpext half $a to double
             %bits = bitcast double %exact to i64
             %beside = or i64 %bits, {below}
             %wide = bitcast i64 %beside to double
             %r = fptrunc double %wide to half"
        );
        Operation::new(&text, &[half], half).run(|v| {
            let exact = Some(half.float(v[0])).filter(|exact| exact.is_finite())?;
            Some(half.round(double.float((exact.to_bits() | below).into())))
        })
    }));
}

#[test]
fn integers_become_the_nearest_float() {
    each_pair(INTEGERS, FLOATS, |from, to| {
        Operation::conversion("uitofp", from, to).run(|v| Some(nearest(to, v[0])))?;
        Operation::conversion("sitofp", from, to).run(|v| {
            let value = from.signed(v[0]);
            Some(nearest(to, value.unsigned_abs()) | if value < 0 { to.sign() } else { 0 })
        })
    });
}

#[test]
fn floats_in_range_lose_their_fraction() {
    each_pair(FLOATS, INTEGERS, |from, to| {
        let half_range = to.sign() as f64;
        let whole = |bits: u128, range: std::ops::Range<f64>| {
            Some(from.float(bits).trunc()).filter(|whole| range.contains(whole))
        };
        Operation::conversion("fptoui", from, to)
            .run(|v| Some(whole(v[0], 0.0..2.0 * half_range)? as u128))?;
        Operation::conversion("fptosi", from, to)
            .run(|v| Some(whole(v[0], -half_range..half_range)? as i128 as u128))
    });
}

#[test]
fn saturating_conversions_clamp_and_turn_nan_into_zero() {
    each_pair(&["half", "float", "double"], &["i8", "i16", "i32", "i64"], |from, to| {
        let saturating = |name: &str| {
            let call = format!(
                "%r = call {to} @llvm.{name}.sat.{}.{}({from} $a)",
                to.mangled(),
                from.mangled()
            );
            Operation::new(&call, &[from], to)
        };
        saturating("fptoui").run(|v| Some((from.float(v[0]) as u128).min(to.mask())))?;
        let (least, greatest) = (to.signed(to.sign()), to.signed(to.sign() - 1));
        saturating("fptosi")
            .run(|v| Some((from.float(v[0]) as i128).clamp(least, greatest) as u128))
    });
}

#[test]
fn a_vector_has_its_first_element_in_the_lowest_bits() {
    let shapes = [
        "<8 x i1>",
        "<3 x i5>",
        "<3 x i8>",
        "<8 x i8>",
        "<3 x half>",
        "<4 x i16>",
        "<3 x float>",
        "<2 x i48>",
        "<2 x double>",
    ];
    let wholes = ["i8", "i15", "i24", "i64", "i48", "i64", "i96", "i96", "i128"];
    Operation::check_all(shapes.into_iter().zip(wholes).map(|(vector, whole)| {
        let (vector, whole) = (Ty::new(vector), Ty::new(whole));
        let lanes = vector.lanes();
        let mask: Vec<_> = (0..lanes).map(|lane| format!("i32 {}", (lane + 1) % lanes)).collect();
        let text = format!(
            "%v = bitcast {whole} $a to {vector}
             %s = shufflevector {vector} %v, {vector} poison, <{lanes} x i32> <{}>
             %r = bitcast {vector} %s to {whole}",
            mask.join(", ")
        );
        Operation::new(&text, &[whole], whole)
            .run(|v| Some(v[0] >> vector.bits | v[0] << (whole.bits - vector.bits)))
    }));
}
