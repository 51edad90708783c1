//! The three instructions that make a reciprocal and Newton steps into a correctly rounded
//! quotient: scaling the operands into a safe range, undoing it, and the special cases.

use super::float::{Exact, Float, Format};

/// The power of two by which operands are scaled.
fn scale(format: Format) -> i32 {
    if format == Format::Double { 128 } else { 64 }
}

/// Scales `chosen`, which is the numerator or the denominator. The flag says that only one of the
/// two is scaled, so that the quotient must be scaled back.
pub fn div_scale(float: Float, chosen: u64, denominator: u64, numerator: u64) -> (u64, bool) {
    let format = float.format;
    let [chosen, denominator, numerator] = [chosen, denominator, numerator].map(|a| float.input(a));
    if format.is_zero(numerator) || format.is_zero(denominator) {
        return (format.default_nan(), false);
    }
    let up = i64::from(scale(format));
    let only = |operand: u64, power| {
        (if chosen == operand { float.ldexp(chosen, power) } else { chosen }, true)
    };
    let both = |power| (float.ldexp(chosen, power), false);

    let near_overflow = if format == Format::Double { 768 } else { 96 };
    let tiny_numerator = if format == Format::Double { 53 } else { 23 };
    let tiny_reciprocal = is_denormal_quotient(format, format.one(), denominator);
    let tiny_quotient = is_denormal_quotient(format, numerator, denominator);
    if format.exponent(numerator) - format.exponent(denominator) >= near_overflow {
        only(denominator, up)
    } else if format.exponent(denominator) == 0 {
        both(up)
    } else if tiny_reciprocal && tiny_quotient {
        only(denominator, -up)
    } else if tiny_reciprocal {
        both(-up)
    } else if tiny_quotient {
        only(numerator, up)
    } else if format.exponent(numerator) <= tiny_numerator {
        both(up)
    } else {
        (chosen, false)
    }
}

fn is_denormal_quotient(format: Format, numerator: u64, denominator: u64) -> bool {
    let magnitude = |value: Exact| (value.exponent, value.significand);
    let limit = format.exact(denominator).normalized().scaled(1 - format.bias());
    magnitude(format.exact(numerator).normalized()) < magnitude(limit)
}

/// The last Newton step. `c` is the estimate, whose size tells which way it was scaled.
pub fn div_fmas(float: Float, a: u64, b: u64, c: u64, scaled: bool) -> u64 {
    let format = float.format;
    let power = match (scaled, format.exponent(c) > format.bias()) {
        (false, _) => 0,
        (true, true) => scale(format),
        (true, false) => -scale(format),
    };
    float.scaled_fma(a, b, c, power)
}

pub fn div_fixup(float: Float, quotient: u64, denominator: u64, numerator: u64) -> u64 {
    let format = float.format;
    let (denominator, numerator) = (float.input(denominator), float.input(numerator));
    if let Some(nan) = float.propagated_nan(&[numerator, denominator]) {
        return nan;
    }
    if [numerator, denominator].iter().any(|&a| format.is_zero(a) || !format.is_finite(a)) {
        return float.result(format.decode(numerator) / format.decode(denominator));
    }
    let sign = (numerator ^ denominator) & format.sign();
    let out_of_range = |exponent| {
        let value = Exact { negative: sign != 0, significand: 1, exponent };
        float.output(format.round(value, float.rounding))
    };
    let underflow = -format.bias() - format.fraction_bits() as i32;
    if format.exponent(numerator) - format.exponent(denominator) < underflow {
        out_of_range(2 * underflow)
    } else if !format.is_finite(quotient) {
        out_of_range(2 * format.bias())
    } else {
        float.output(sign | quotient & !format.sign())
    }
}

#[cfg(test)]
mod tests {
    use super::super::float::Rounding;
    use super::super::float::tests::{awkward, float};
    use super::*;

    fn divide(float: Float, numerator: u64, denominator: u64) -> u64 {
        let (one, sign) = (float.format.one(), float.format.sign());
        let (d, _) = div_scale(float, denominator, denominator, numerator);
        let (n, scaled) = div_scale(float, numerator, denominator, numerator);
        let reciprocal = float.flushing().unary(d, f64::recip);
        let reciprocal = float.fma(float.fma(d ^ sign, reciprocal, one), reciprocal, reciprocal);
        let estimate = float.mul(n, reciprocal);
        let estimate = float.fma(float.fma(d ^ sign, estimate, n), reciprocal, estimate);
        let quotient =
            div_fmas(float, float.fma(d ^ sign, estimate, n), reciprocal, estimate, scaled);
        div_fixup(float, quotient, denominator, numerator)
    }

    #[test]
    fn the_division_sequence_rounds_correctly_over_the_whole_range() {
        let mut random = fastrand::Rng::with_seed(2);
        for format in [Format::Single, Format::Double] {
            let float = float(format, Rounding::NearestEven);
            for _ in 0..50_000 {
                let (a, b) = (awkward(&mut random, format), awkward(&mut random, format));
                let wanted = float.result(format.decode(a) / format.decode(b));
                let got = divide(float, a, b);
                assert!(
                    got == wanted || (format.is_nan(got) && format.is_nan(wanted)),
                    "{a:x} / {b:x} gave {got:x}, not {wanted:x}"
                );
            }
        }
    }
}
