//! When two dwords of unknown type count as the same.

use crate::meaning::Format;

/// Floats may differ by this share of the larger, or of `SMALL` where terms have cancelled.
const SINGLE: f64 = 1.0 / 8192.0;
const HALF: f64 = 1.0 / 256.0;
const SMALL: f64 = 1.0 / 16.0;

fn are_close(format: Format, share: f64, bits: [u64; 2]) -> bool {
    let [a, b] = bits.map(|it| format.decode(it));
    // Small integers look like denormals, and small negative ones like NaNs with a full payload.
    let is_integer = |it: u64| {
        it & !format.sign() != 0 && it < format.sign() >> 8
            || !it & (2 * format.sign() - 1) < format.sign() >> 11
    };
    let are_near =
        (a - b).abs() <= share * a.abs().max(b.abs()).max(SMALL) && a.is_finite() && b.is_finite();
    bits[0] == bits[1]
        || !bits.into_iter().any(is_integer) && (are_near || a.is_nan() && b.is_nan())
}

/// `may_be_halves` is for colours, which are often packed.
pub fn agree(bits: [u64; 2], may_be_halves: bool) -> bool {
    let half = |shift: u32| are_close(Format::Half, HALF, bits.map(|it| it >> shift & 0xffff));
    are_close(Format::Single, SINGLE, bits) || may_be_halves && half(0) && half(16)
}

#[cfg(test)]
mod tests {
    use super::agree;

    #[test]
    fn floats_may_be_rounded_otherwise_and_small_integers_may_not_differ() {
        let floats = |a: f32, b: f32| agree([a, b].map(|it| it.to_bits().into()), false);
        assert!(
            floats(1.0, 1.00001)
                && floats(0.0, -0.0)
                && floats(f32::NAN, -f32::NAN)
                && floats(1e-7, 0.0)
        );
        assert!(!floats(1.0, 1.001) && !floats(f32::INFINITY, f32::MAX) && !floats(f32::NAN, 1.0));
        assert!(
            !agree([0, 1], false)
                && !agree([70_000, 70_001], false)
                && !agree([0xffff_ffff, 0xffff_fffe], false)
        );
        assert!(
            agree([0x3c01_3c00, 0x3c00_3c01], true) && !agree([0x3c01_3c00, 0x3c00_3c01], false)
        );
    }
}
