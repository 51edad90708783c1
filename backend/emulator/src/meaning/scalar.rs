//! The scalar unit's arithmetic. The inputs are two sources, then SCC or a third. Its floats are the
//! vector unit's.

use super::{Class, Compute, Context, FlagFunction, Name, Operation, ValueFunction};
use super::{compare, low_bits, pack, vector};

#[derive(Clone, Copy)]
pub struct Scalar {
    pub operation: Operation,
    pub reads_scc: bool,
    pub exec: Exec,
}

/// Whether EXEC is the second source and takes the result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exec {
    Untouched,
    /// The destination gets EXEC's old value.
    Saved,
    /// The destination gets the result too.
    Written,
}

pub fn meaning(key: &str) -> Option<Scalar> {
    let name = Name::split(key.strip_prefix("s_")?);
    let (stem, exec) = match name.stem.rsplit_once('_') {
        Some((stem, "saveexec")) => (stem, Exec::Saved),
        Some((stem, "wrexec")) => (stem, Exec::Written),
        _ => (&*name.stem, Exec::Untouched),
    };
    let operation = match stem.split_once('_') {
        Some(("cmp" | "cmpk", condition)) => compare::operation(condition, &name)?,
        _ if name.source.class == Class::Float || name.result.class == Class::Float => {
            Operation::new(vector::compute(stem, &name)?, &name)
        }
        _ => {
            let compute =
                plain(stem).map(Compute::Value).or(setting_scc(stem).map(Compute::Flagged));
            Operation::new(compute?, &name)
        }
    };
    Some(Scalar {
        operation,
        reads_scc: matches!(stem, "addc" | "subb" | "cselect" | "cmov" | "cmovk"),
        exec,
    })
}

fn plain(stem: &str) -> Option<ValueFunction> {
    Some(match stem {
        "mov" | "movk" => |_, &[a, ..]| a,
        "cmovk" => |_, &[old, immediate, scc, _]| if scc != 0 { immediate } else { old },
        "cselect" | "cmov" => |_, &[a, b, scc, _]| if scc != 0 { a } else { b },
        "add_nc" => |_, &[a, b, ..]| a.wrapping_add(b),
        "sub_nc" => |_, &[a, b, ..]| a.wrapping_sub(b),
        "mul" | "mulk" => |_, &[a, b, ..]| a.wrapping_mul(b),
        "mul_hi" => |x, &[a, b, ..]| ((x.int(a) * x.int(b)) >> 32) as u64,
        "bfm" => |x, &[width, at, ..]| low_bits(x.source.index(width)) << x.source.index(at),
        "brev" => |x, &[a, ..]| x.source.reverse(a),
        "ff0" => |x, &[a, ..]| x.source.first_from_bottom(!a),
        "ff1" => |x, &[a, ..]| x.source.first_from_bottom(a),
        "flbit" => |x, &[a, ..]| x.source.first_from_top(a),
        "sext" => |x, &[a, ..]| x.int(a) as u64,
        "bitset0" => |x, &[a, old, ..]| old & !(1 << x.result.index(a)),
        "bitset1" => |x, &[a, old, ..]| old | 1 << x.result.index(a),
        "bitreplicate" => |_, &[a, ..]| (0..32).map(|bit| ((a >> bit & 1) * 3) << (2 * bit)).sum(),
        "pack_ll" => |_, &[a, b, ..]| pack(a, b),
        "pack_lh" => |_, &[a, b, ..]| pack(a, b >> 16),
        "pack_hl" => |_, &[a, b, ..]| pack(a >> 16, b),
        "pack_hh" => |_, &[a, b, ..]| pack(a >> 16, b >> 16),
        _ => return None,
    })
}

fn setting_scc(stem: &str) -> Option<FlagFunction> {
    Some(match stem {
        "add" | "addk" => |x, &[a, b, ..]| overflowing(x, x.int(a) + x.int(b)),
        "sub" => |x, &[a, b, ..]| overflowing(x, x.int(a) - x.int(b)),
        "addc" => |x, &[a, b, scc, _]| overflowing(x, x.int(a) + x.int(b) + x.int(scc)),
        "subb" => |x, &[a, b, scc, _]| overflowing(x, x.int(a) - x.int(b) - x.int(scc)),
        "lshl1_add" => |x, &[a, b, ..]| overflowing(x, (x.int(a) << 1) + x.int(b)),
        "lshl2_add" => |x, &[a, b, ..]| overflowing(x, (x.int(a) << 2) + x.int(b)),
        "lshl3_add" => |x, &[a, b, ..]| overflowing(x, (x.int(a) << 3) + x.int(b)),
        "lshl4_add" => |x, &[a, b, ..]| overflowing(x, (x.int(a) << 4) + x.int(b)),
        "min" => |x, &[a, b, ..]| if x.int(a) < x.int(b) { (a, true) } else { (b, false) },
        "max" => |x, &[a, b, ..]| if x.int(a) > x.int(b) { (a, true) } else { (b, false) },
        "abs" => |x, &[a, ..]| nonzero(x, x.int(a).unsigned_abs() as u64),
        "absdiff" => |x, &[a, b, ..]| nonzero(x, x.int(a.wrapping_sub(b)).unsigned_abs() as u64),
        "not" => |x, &[a, ..]| nonzero(x, !a),
        "and" => |x, &[a, b, ..]| nonzero(x, a & b),
        "or" => |x, &[a, b, ..]| nonzero(x, a | b),
        "xor" => |x, &[a, b, ..]| nonzero(x, a ^ b),
        "andn1" => |x, &[a, b, ..]| nonzero(x, !a & b),
        "andn2" => |x, &[a, b, ..]| nonzero(x, a & !b),
        "orn1" => |x, &[a, b, ..]| nonzero(x, !a | b),
        "orn2" => |x, &[a, b, ..]| nonzero(x, a | !b),
        "nand" => |x, &[a, b, ..]| nonzero(x, !(a & b)),
        "nor" => |x, &[a, b, ..]| nonzero(x, !(a | b)),
        "xnor" => |x, &[a, b, ..]| nonzero(x, !(a ^ b)),
        "lshl" => |x, &[a, b, ..]| nonzero(x, a << x.source.index(b)),
        "lshr" | "ashr" => |x, &[a, b, ..]| nonzero(x, (x.int(a) >> x.source.index(b)) as u64),
        "bfe" => |x, &[a, field, ..]| {
            nonzero(x, x.source.extract(a, x.source.index(field), field as u32 >> 16 & 0x7f))
        },
        "bcnt0" => |x, &[a, ..]| nonzero(x, (x.source.bits - a.count_ones()).into()),
        "bcnt1" => |x, &[a, ..]| nonzero(x, a.count_ones().into()),
        "bitcmp0" => |x, &[a, b, ..]| nonzero(x, !a >> x.source.index(b) & 1),
        "bitcmp1" => |x, &[a, b, ..]| nonzero(x, a >> x.source.index(b) & 1),
        "wqm" => |x, &[a, ..]| nonzero(x, busy_quads(a).map(|quad| 0xf << (4 * quad)).sum()),
        "quadmask" => |x, &[a, ..]| nonzero(x, busy_quads(a).map(|quad| 1 << quad).sum()),
        _ => return None,
    })
}

fn overflowing(x: &Context, value: i128) -> (u64, bool) {
    (value as u64, !x.result.holds(value))
}

fn nonzero(x: &Context, value: u64) -> (u64, bool) {
    (value, value & x.result.mask() != 0)
}

fn busy_quads(mask: u64) -> impl Iterator<Item = u32> {
    (0..16).filter(move |quad| mask >> (4 * quad) & 0xf != 0)
}

#[cfg(test)]
mod tests {
    use super::super::Mode;
    use super::*;

    #[test]
    fn results_and_scc_are_as_documented() {
        const ALL: u64 = 0xffff_ffff;
        for (key, inputs, wanted) in [
            ("s_add_u32", [ALL, 1, 0, 0], (0, true)),
            ("s_add_i32", [ALL, 1, 0, 0], (0, false)),
            ("s_add_i32", [0x7fff_ffff, 1, 0, 0], (0x8000_0000, true)),
            ("s_subb_u32", [5, 5, 1, 0], (ALL, true)),
            ("s_lshl_b32", [2, 63, 0, 0], (0, false)),
            ("s_ashr_i64", [1 << 63, 62, 0, 0], (!1, true)),
            ("s_bfe_i32", [0x0f00, 4 << 16 | 8, 0, 0], (ALL, true)),
            ("s_bfe_u32", [ALL, 40 << 16 | 28, 0, 0], (0xf, true)),
            ("s_flbit_i32", [0xffff_0000, 0, 0, 0], (16, false)),
            ("s_flbit_i32_b64", [0, 0, 0, 0], (ALL, false)),
            ("s_min_i32", [ALL, 0, 0, 0], (ALL, true)),
            ("s_cmp_lt_u32", [ALL, 0, 0, 0], (0, false)),
            ("s_andn2_saveexec_b64", [0b1100, 0b1010, 0, 0], (0b0100, true)),
            ("s_sub_nc_u64", [1 << 32, 1, 0, 0], (ALL, false)),
            ("s_mul_u64", [ALL, ALL, 0, 0], (0xffff_fffe_0000_0001, false)),
            ("s_fmac_f16", [0x4000, 0x4200, 0x3c00, 0], (0x4700, false)),
            ("s_cvt_hi_f32_f16", [0xc000_3c00, 0, 0, 0], (0xc000_0000, false)),
            ("s_cmp_nlt_f32", [0x7fc0_0000, 0, 0, 0], (1, true)),
            ("s_wqm_b32", [0x0201, 0, 0, 0], (0x0f0f, true)),
        ] {
            let operation = meaning(key).unwrap().operation;
            let (value, scc) = operation.under(Mode::default()).evaluate(&inputs);
            assert_eq!((value & operation.result.mask(), scc), wanted, "{key}");
        }
    }
}
