//! The vector unit's integer and bit operations on one lane.

use std::ops::Range;

use super::{Class, Context, FlagFunction, Inputs, Number, ValueFunction, low_bits, pack};

pub fn plain(stem: &str) -> Option<ValueFunction> {
    Some(match stem {
        "mov" | "accvgpr_read" | "accvgpr_write" | "accvgpr_mov" => |_, &[a, ..]| a,
        "pk_mov" => |_, &[a, b, ..]| a & 0xffff_ffff | b << 32,
        "cndmask" => |_, &[a, b, condition, _]| if condition != 0 { b } else { a },

        "add" | "add_nc" => |x, &[a, b, ..]| x.fit(x.int(a) + x.int(b)),
        "sub" | "sub_nc" => |x, &[a, b, ..]| x.fit(x.int(a) - x.int(b)),
        "subrev" | "subrev_nc" => |x, &[a, b, ..]| x.fit(x.int(b) - x.int(a)),
        "add3" => |_, &[a, b, c, _]| a + b + c,
        "xad" => |_, &[a, b, c, _]| (a ^ b) + c,
        "add_lshl" => |x, &[a, b, c, _]| (a + b) << x.source.index(c),
        "lshl_add" => |x, &[a, b, c, _]| (a << x.source.index(b)).wrapping_add(c),
        // A shift of more than four is not supported, and counts as none.
        "short_lshl_add" => {
            |_, &[a, b, c, _]| (if b & 7 <= 4 { a << (b & 7) } else { a }).wrapping_add(c)
        }
        "mul" => |x, &[a, b, ..]| x.fit(x.int(a) * x.int(b)),
        "mul_lo" => |_, &[a, b, ..]| a.wrapping_mul(b),
        "mul_hi" => |x, &[a, b, ..]| ((x.int(a) * x.int(b)) >> 32) as u64,
        "mad" | "mad_legacy" => |x, &[a, b, c, _]| x.fit(x.int(a) * x.int(b) + x.result.wide(c)),

        "min" => |x, &[a, b, ..]| x.int(a).min(x.int(b)) as u64,
        "max" => |x, &[a, b, ..]| x.int(a).max(x.int(b)) as u64,
        "min3" => |x, &[a, b, c, _]| x.int(a).min(x.int(b)).min(x.int(c)) as u64,
        "max3" => |x, &[a, b, c, _]| x.int(a).max(x.int(b)).max(x.int(c)) as u64,
        "minmax" => |x, &[a, b, c, _]| x.int(a).min(x.int(b)).max(x.int(c)) as u64,
        "maxmin" => |x, &[a, b, c, _]| x.int(a).max(x.int(b)).min(x.int(c)) as u64,
        "med3" => |x, &[a, b, c, _]| {
            let (a, b) = (x.int(a), x.int(b));
            x.int(c).clamp(a.min(b), a.max(b)) as u64
        },

        "not" => |_, &[a, ..]| !a,
        "and" => |_, &[a, b, ..]| a & b,
        "or" => |_, &[a, b, ..]| a | b,
        "xor" => |_, &[a, b, ..]| a ^ b,
        "xnor" => |_, &[a, b, ..]| !(a ^ b),
        "or3" => |_, &[a, b, c, _]| a | b | c,
        "xor3" => |_, &[a, b, c, _]| a ^ b ^ c,
        "and_or" => |_, &[a, b, c, _]| a & b | c,
        "bitop3" => |x, &[a, b, c, _]| {
            let side = |value: u64, is_set: u8| if is_set != 0 { value } else { !value };
            let rows = (0..8).filter(|row| x.truth_table >> row & 1 != 0);
            rows.map(|row| side(a, row & 4) & side(b, row & 2) & side(c, row & 1)).sum()
        },
        "prng" => |_, &[a, ..]| next_random(a as u32).into(),
        "lshl_or" => |x, &[a, b, c, _]| a << x.source.index(b) | c,
        "lshl" => |x, &[a, b, ..]| a << x.source.index(b),
        "lshlrev" => |x, &[a, b, ..]| b << x.source.index(a),
        "lshr" | "ashr" => |x, &[a, b, ..]| (x.int(a) >> x.source.index(b)) as u64,
        "lshrrev" | "ashrrev" => |x, &[a, b, ..]| (x.int(b) >> x.source.index(a)) as u64,
        "alignbit" => |_, &[high, low, shift, _]| (high << 32 | low) >> (shift & 31),
        "alignbyte" => |_, &[high, low, shift, _]| (high << 32 | low) >> (8 * (shift & 3)),
        "perm" => |_, &[high, low, selectors, _]| permute(high << 32 | low, selectors),
        "bfe" => |x, &[a, at, width, _]| x.source.extract(a, at as u32 & 31, width as u32 & 31),
        "bfi" => |_, &[mask, a, b, _]| mask & a | !mask & b,
        "bfm" => |x, &[width, at, ..]| low_bits(x.source.index(width)) << x.source.index(at),
        "bfrev" => |x, &[a, ..]| x.source.reverse(a),
        "bcnt" => |_, &[a, b, ..]| u64::from(a.count_ones()) + b,
        "ffbh" => |x, &[a, ..]| x.source.first_from_top(a),
        "ffbl" => |x, &[a, ..]| x.source.first_from_bottom(a),
        "mbcnt_lo" => |_, &[a, b, _, lane]| u64::from((a & low_bits(lane as u32)).count_ones()) + b,
        "mbcnt_hi" => {
            |_, &[a, b, _, lane]| u64::from((a & low_bits(lane as u32) >> 32).count_ones()) + b
        }

        "cvt" => |x, &[a, ..]| x.int(a) as u64,
        "cvt_pk" => |x, &[a, b, ..]| pack(x.result.saturate(x.int(a)), x.result.saturate(x.int(b))),
        "ashr_pk" => |x, &[a, b, shift, _]| {
            let byte = |value| x.result.saturate(x.int(value) >> x.source.index(shift));
            byte(a) | byte(b) << 8
        },
        "sat_pk" => {
            |x, &[a, ..]| x.result.saturate(x.int(a)) | x.result.saturate(x.int(a >> 16)) << 8
        }

        "lerp" => |_, &[a, b, round, _]| {
            let mean = |at: u32| ((a >> at & 0xff) + (b >> at & 0xff) + (round >> at & 1)) / 2;
            [0, 8, 16, 24].into_iter().map(|at| mean(at) << at).sum()
        },
        "sad" => |x, &[a, b, c, _]| accumulate(x, differences(x.source, a, b), c),
        "sad_hi" => |x, &[a, b, c, _]| accumulate(x, differences(x.source, a, b) << 16, c),
        "msad" => |x, &[a, b, c, _]| accumulate(x, masked_differences(x.source, a, b), c),
        "qsad_pk" => |x, inputs| sliding(x, differences, 0..4, inputs),
        "mqsad_pk" => |x, inputs| sliding(x, masked_differences, 0..4, inputs),
        "mqsad_low" => |x, inputs| sliding(x, masked_differences, 0..2, inputs),
        "mqsad_high" => |x, inputs| sliding(x, masked_differences, 2..4, inputs),
        "dot2" | "dot4" | "dot2c" | "dot4c" => |x, &[a, b, c, _]| dot(x, [x.source; 2], a, b, c),
        "dot8_u4" => |x, &[a, b, c, _]| dot(x, element_types(4, 0), a, b, c),
        "dot8_i4" | "dot8c_i4" => |x, &[a, b, c, _]| dot(x, element_types(4, 3), a, b, c),
        "dot8_iu4" => |x, &[a, b, c, _]| dot(x, element_types(4, x.source_kinds), a, b, c),
        "dot4_iu8" => |x, &[a, b, c, _]| dot(x, element_types(8, x.source_kinds), a, b, c),
        _ => return None,
    })
}

pub fn carrying(stem: &str) -> Option<FlagFunction> {
    Some(match stem {
        "add_co" => |x, &[a, b, ..]| carry(x, x.int(a) + x.int(b)),
        "sub_co" => |x, &[a, b, ..]| carry(x, x.int(a) - x.int(b)),
        "subrev_co" => |x, &[a, b, ..]| carry(x, x.int(b) - x.int(a)),
        "add_co_ci" => |x, &[a, b, c, _]| carry(x, x.int(a) + x.int(b) + x.int(c)),
        "sub_co_ci" => |x, &[a, b, c, _]| carry(x, x.int(a) - x.int(b) - x.int(c)),
        "subrev_co_ci" => |x, &[a, b, c, _]| carry(x, x.int(b) - x.int(a) - x.int(c)),
        // The flag is bit 64 of the sum, signed or not.
        "mad_co" => |x, &[a, b, c, _]| {
            let sum = x.int(a) * x.int(b) + x.result.wide(c);
            (x.fit(sum), sum >> 64 & 1 != 0)
        },
        _ => return None,
    })
}

/// One step of the hardware's shift register.
pub fn next_random(state: u32) -> u32 {
    const TAPS: u32 = 197;
    (state << 1) ^ ((state >> 31) * TAPS)
}

fn carry(x: &Context, value: i128) -> (u64, bool) {
    (x.fit(value), !x.result.holds(value))
}

/// Selectors 0 to 7 take a byte, 8 to 11 spread the sign of a half, 12 gives zeros, the rest ones.
fn permute(bytes: u64, selectors: u64) -> u64 {
    let byte = |selector| match selector & 0xff {
        index @ 0..8 => bytes >> (8 * index) & 0xff,
        half @ 8..12 => (bytes >> (16 * (half - 8) + 15) & 1) * 0xff,
        12 => 0,
        _ => 0xff,
    };
    [0, 8, 16, 24].into_iter().map(|at| byte(selectors >> at) << at).sum()
}

fn differences(element: Number, a: u64, b: u64) -> u64 {
    let difference = |at| element.wide(a >> at).abs_diff(element.wide(b >> at)) as u64;
    (0..32).step_by(element.bits as usize).map(difference).sum()
}

/// Leaves out the bytes that are zero in `reference`.
fn masked_differences(element: Number, a: u64, reference: u64) -> u64 {
    let counted = [0xff, 0xff00, 0xff_0000, 0xff00_0000].into_iter();
    let counted: u64 = counted.filter(|byte| reference & byte != 0).sum();
    differences(element, a & counted, reference)
}

/// Compares the dword at each of some bytes of `a` with `b`, and adds each sum to a part of `c`.
fn sliding(
    x: &Context,
    sum: fn(Number, u64, u64) -> u64,
    bytes: Range<u32>,
    inputs: &Inputs,
) -> u64 {
    let &[a, b, c, _] = inputs;
    let part = |(at, byte): (u32, u32)| {
        let total = i128::from(sum(x.source, a >> (8 * byte), b)) + x.result.wide(c >> at);
        (x.fit(total) & x.result.mask()) << at
    };
    (0..u64::BITS).step_by(x.result.bits as usize).zip(bytes).map(part).sum()
}

fn accumulate(x: &Context, a: u64, b: u64) -> u64 {
    if x.clamp { Number::DWORD.saturate((a + b).into()) } else { a + b }
}

fn element_types(bits: u32, signed: u8) -> [Number; 2] {
    let class = |source| if signed & source != 0 { Class::Signed } else { Class::Unsigned };
    [1, 2].map(|source| Number { class: class(source), bits })
}

fn dot(x: &Context, [left, right]: [Number; 2], a: u64, b: u64, c: u64) -> u64 {
    let product = |at| left.wide(a >> at) * right.wide(b >> at);
    x.fit((0..32).step_by(left.bits as usize).map(product).sum::<i128>() + x.result.wide(c))
}
