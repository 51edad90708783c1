//! From a vector instruction's key to what it does.

use super::division::div_scale;
use super::{Class, Compute, Name, Operation, compare, integer, real};

#[derive(Clone, Copy)]
pub struct Lanewise {
    pub operation: Operation,
    pub style: Style,
}

/// How a lanewise instruction's operands differ from the usual.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    Plain,
    /// The last input is the lane's number.
    NumberedLanes,
    /// The result is a lane mask, and may be written to EXEC.
    Compare {
        to_exec: bool,
    },
    /// Each source is single or half precision, and the arithmetic is single.
    Mixed,
    /// The `neg` bits say which sources are signed, and negate nothing.
    SignedByModifier,
    /// It has a truth table.
    Tabled,
    /// It computes one value, into an SGPR, whatever EXEC holds.
    Scalar,
}

pub fn meaning(key: &str) -> Option<Lanewise> {
    let mut name = Name::split(key.strip_prefix("v_")?);
    let stem = std::mem::take(&mut name.stem);
    let (first, rest) = stem.split_once('_').unwrap_or((&stem, ""));
    let (stem, style) = match (first, rest) {
        ("cmp" | "cmps" | "cmpx" | "cmpsx", _) => {
            let style = Style::Compare { to_exec: first.ends_with('x') };
            return Some(Lanewise { operation: compare::operation(rest, &name)?, style });
        }
        ("pk", "mov") => (&*stem, Style::Plain),
        ("pk", _) => {
            let compute = match (compute(rest, &name)?, name.source.bits) {
                (Compute::Value(function), 16) => Compute::Halves(function),
                (Compute::Value(function), 32) => Compute::Dwords(function),
                _ => return None,
            };
            return Some(Lanewise {
                operation: Operation::new(compute, &name),
                style: Style::Plain,
            });
        }
        ("s", _) => (rest, Style::Scalar),
        ("bitop3", _) => (&*stem, Style::Tabled),
        ("lshl", "add") if name.result.bits == 64 => ("short_lshl_add", Style::Plain),
        (_, "mix" | "mixlo" | "mixhi") => (&*stem, Style::Mixed),
        ("mbcnt", _) => (&*stem, Style::NumberedLanes),
        (_, "iu8" | "iu4") => (&*stem, Style::SignedByModifier),
        ("mad", "") if name.result.bits == 64 => ("mad_co", Style::Plain),
        // On 16 bits, "legacy" tells only what becomes of the destination's other half.
        _ if name.source.bits == 16 => (stem.trim_end_matches("_legacy"), Style::Plain),
        _ => (&*stem, Style::Plain),
    };
    Some(Lanewise { operation: Operation::new(compute(stem, &name)?, &name), style })
}

pub(super) fn compute(stem: &str, name: &Name) -> Option<Compute> {
    let (result, source) = (name.result.class, name.source.class);
    if result != Class::Float && source != Class::Float && !stem.contains("bf16") {
        let carrying = integer::carrying(stem).map(Compute::Flagged);
        return carrying.or(integer::plain(stem).map(Compute::Value));
    }
    match stem.strip_prefix("cvt") {
        Some(variant) => real::conversion(variant, result, source).map(Compute::Value),
        None if stem == "div_scale" => {
            Some(Compute::Flagged(|x, &[a, b, c, _]| div_scale(x.float, a, b, c)))
        }
        None => real::arithmetic(stem).map(Compute::Value),
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Context, Mode};
    use super::*;

    const ALL: u64 = 0xffff_ffff;
    const NAN: u64 = 0x7fc0_0000;

    fn single(value: f32) -> u64 {
        value.to_bits().into()
    }

    fn context(key: &str, mode: Mode) -> Context {
        meaning(key).unwrap_or_else(|| panic!("{key} has no meaning")).operation.under(mode)
    }

    fn check(clamp: bool, cases: &[(&str, [u64; 3], u64)]) {
        for &(key, [a, b, c], wanted) in cases {
            let context = Context { clamp, ..context(key, Mode::new(0, 0xf, true, true)) };
            let packed = key.contains("_pk") || key.contains("sad");
            let mask = if packed { ALL } else { context.result.mask() };
            assert_eq!(context.evaluate(&[a, b, c, 0]).0 & mask, wanted, "{key}");
        }
    }

    #[test]
    fn integer_instructions_are_as_documented() {
        check(
            false,
            &[
                ("v_mul_hi_i32_i24", [0x0080_0000, 0xff40_0000, 0], 0xffff_e000),
                ("v_mad_u32_u24", [0x0100_0002, 3, ALL], 5),
                ("v_mad_i64_i32", [ALL, 2, 1], u64::MAX),
                ("v_bfe_i32", [0x8000_0000, 28, 8], 0xffff_fff8),
                ("v_bfe_u32", [ALL, 4, 32], 0),
                ("v_alignbit_b32", [0x1234_5678, 0x9abc_def0, 40], 0x789a_bcde),
                ("v_perm_b32", [0x8877_6655, 0x4433_2211, 0x0b0c_0700], 0xff00_8811),
                ("v_ffbh_i32", [ALL, 0, 0], ALL),
                ("v_ashrrev_i16", [17, 0x8000, 0], 0xc000),
                ("v_med3_i32", [5, ALL, 9], 5),
                ("v_pk_sub_i16", [0x0001_0000, 0x0002_0001, 0], ALL),
                ("v_sad_u8", [0x0102_03ff, 0x0201_0300, 1], 258),
                ("v_dot4_i32_i8", [0xff02, 0x0304, 1], 6),
                ("v_lshl_add_u64", [ALL, 4, 16], 1 << 36),
                ("v_lshl_add_u64", [ALL, 5, 1], 1 << 32),
                ("v_prng_b32", [0x8000_0001, 0, 0], 199),
            ],
        );
    }

    #[test]
    fn float_instructions_are_as_documented() {
        check(
            false,
            &[
                ("v_cvt_i32_f32", [NAN, 0, 0], 0),
                ("v_cvt_u32_f32", [single(-3.0), 0, 0], 0),
                ("v_cvt_i32_f32", [single(3e9), 0, 0], 0x7fff_ffff),
                ("v_cvt_f16_f32", [single(65520.0), 0, 0], 0x7c00),
                ("v_cvt_pkrtz_f16_f32", [single(65520.0), single(-1.0), 0], 0xbc00_7bff),
                ("v_cvt_f32_ubyte2", [0x00ff_0000, 0, 0], single(255.0)),
                ("v_fract_f32", [single(-1e-20), 0, 0], 0x3f7f_ffff),
                ("v_frexp_exp_i32_f32", [1, 0, 0], -148i32 as u32 as u64),
                ("v_ldexp_f32", [single(1.5), -149i32 as u32 as u64, 0], 2),
                ("v_rcp_f32", [1, 0, 0], single(f32::INFINITY)),
                ("v_cos_f32", [single(0.25), 0, 0], 0),
                ("v_mul_legacy_f32", [0, NAN, 0], 0),
                ("v_med3_f32", [NAN, single(1.0), single(2.0)], single(1.0)),
                ("v_minimum_f32", [single(1.0), NAN, 0], NAN),
                ("v_maximum_f32", [NAN, 0x7f80_0001, 0], NAN | 1),
                ("v_minimummaximum_f16", [0, 0x8000, 0xbc00], 0x8000),
                ("v_cvt_pk_f16_f32", [single(65520.0), single(-1.0), 0], 0xbc00_7c00),
                ("v_cvt_pk_bf16_f32", [0x3f80_8000, 0x3f81_8000, 0], 0x3f82_3f80),
                ("v_dot2_f32_bf16", [0x4000_3f80, 0x4040_4080, single(0.5)], single(10.5)),
                ("v_dot2_bf16_bf16", [0x4000_3f80, 0x4040_4080, 0x3f00], 0x4128),
                ("v_dot4_f32_fp8_bf8", [0x4038, 0x4244, single(0.5)], single(10.5)),
                ("v_cmp_nlt_f32", [NAN, 0, 0], 1),
                ("v_cmp_lg_f32", [NAN, 0, 0], 0),
                ("v_cmp_class_f16", [0x8001, 1 << 4, 0], 1),
                ("v_trig_preop_f64", [1f64.to_bits(), 0, 0], 0x3fe4_5f30_6dc9_c882),
            ],
        );
    }

    #[test]
    fn clamp_saturates_integers_and_limits_floats_to_the_unit_interval() {
        check(
            true,
            &[
                ("v_add_co_u32", [ALL, 2, 0], ALL),
                ("v_sub_nc_u32", [1, 2, 0], 0),
                ("v_pk_add_i16", [0x8000_7fff, 0xffff_0001, 0], 0x8000_7fff),
                ("v_add_f32", [single(0.75), single(0.75), 0], single(1.0)),
                ("v_add_f32", [NAN, 0, 0], 0),
                ("v_pk_mul_f16", [0xbc00_4000, 0x3c00_3c00, 0], 0x0000_3c00),
            ],
        );
    }

    #[test]
    fn the_output_modifier_needs_flushing_and_no_ieee_mode() {
        let doubled = |denormals, ieee| {
            let context = context("v_add_f32", Mode::new(0, denormals, true, ieee));
            Context { omod: 1, ..context }.evaluate(&[single(1.0), 0, 0, 0]).0
        };
        assert_eq!(doubled(0, false), single(2.0));
        assert_eq!([doubled(0, true), doubled(0xf, false)], [single(1.0); 2]);
    }
}
