//! What the IR's operations give for one element, from the language reference alone.

pub fn mask(bits: u32) -> u128 {
    u128::MAX >> (128 - bits)
}

pub fn signed(value: u128, bits: u32) -> i128 {
    (value << (128 - bits)) as i128 >> (128 - bits)
}

pub fn to_real(value: u128, bits: u32) -> f64 {
    match bits {
        16 => half::f16::from_bits(value as u16).to_f64(),
        32 => f32::from_bits(value as u32).into(),
        _ => f64::from_bits(value as u64),
    }
}

/// Rounds once. A double has room enough that a sum, product, quotient or root of narrower floats may pass through it.
pub fn from_real(real: f64, bits: u32) -> u128 {
    match bits {
        16 => {
            let exponent = ((real.to_bits() >> 52 & 0x7ff) as i32 - 1023).clamp(-14, 16);
            let step = 2f64.powi(exponent - 10);
            half::f16::from_f64((real / step).round_ties_even() * step).to_bits().into()
        }
        32 => (real as f32).to_bits().into(),
        _ => real.to_bits().into(),
    }
}

pub type Operation = fn(&[u128; 3], u32) -> u128;

fn real(operands: &[u128; 3], bits: u32, function: fn(f64, f64) -> f64) -> u128 {
    from_real(function(to_real(operands[0], bits), to_real(operands[1], bits)), bits)
}

fn saturated(number: i128, bits: u32) -> u128 {
    let most = (mask(bits) >> 1) as i128;
    number.clamp(-most - 1, most) as u128
}

/// An operation on operands of one width. The caller cuts the result to its own.
pub fn operation(name: &str) -> Option<Operation> {
    Some(match name {
        "add" => |&[a, b, _], _| a.wrapping_add(b),
        "sub" => |&[a, b, _], _| a.wrapping_sub(b),
        "mul" => |&[a, b, _], _| a.wrapping_mul(b),
        "and" => |&[a, b, _], _| a & b,
        "nand" => |&[a, b, _], _| !(a & b),
        "or" => |&[a, b, _], _| a | b,
        "xor" => |&[a, b, _], _| a ^ b,
        "xchg" => |&[_, b, _], _| b,
        "shl" => |&[a, b, _], _| a << b,
        "lshr" => |&[a, b, _], _| a >> b,
        "ashr" => |&[a, b, _], n| (signed(a, n) >> b) as u128,
        "udiv" => |&[a, b, _], _| a / b,
        "urem" => |&[a, b, _], _| a % b,
        "sdiv" => |&[a, b, _], n| (signed(a, n) / signed(b, n)) as u128,
        "srem" => |&[a, b, _], n| (signed(a, n) % signed(b, n)) as u128,
        "umin" => |&[a, b, _], _| a.min(b),
        "umax" => |&[a, b, _], _| a.max(b),
        "smin" => |&[a, b, _], n| signed(a, n).min(signed(b, n)) as u128,
        "smax" => |&[a, b, _], n| signed(a, n).max(signed(b, n)) as u128,
        "uadd.sat" => |&[a, b, _], n| a.saturating_add(b).min(mask(n)),
        "usub.sat" => |&[a, b, _], _| a.saturating_sub(b),
        "sadd.sat" => |&[a, b, _], n| saturated(signed(a, n).saturating_add(signed(b, n)), n),
        "ssub.sat" => |&[a, b, _], n| saturated(signed(a, n).saturating_sub(signed(b, n)), n),
        "abs" => |&[a, ..], n| signed(a, n).unsigned_abs(),
        "ctpop" => |&[a, ..], _| a.count_ones().into(),
        "ctlz" => |&[a, ..], n| (a.leading_zeros() - (128 - n)).into(),
        "cttz" => |&[a, ..], n| a.trailing_zeros().min(n).into(),
        "bitreverse" => |&[a, ..], n| a.reverse_bits() >> (128 - n),
        "fshl" => |&[a, b, by], n| match (by % u128::from(n)) as u32 {
            0 => a,
            by => a << by | b >> (n - by),
        },
        "fshr" => |&[a, b, by], n| match (by % u128::from(n)) as u32 {
            0 => b,
            by => b >> by | a << (n - by),
        },
        "fneg" => |&[a, ..], n| a ^ 1 << (n - 1),
        "fabs" => |&[a, ..], n| a & mask(n - 1),
        "fadd" => |it, n| real(it, n, |a, b| a + b),
        "fsub" => |it, n| real(it, n, |a, b| a - b),
        "fmul" => |it, n| real(it, n, |a, b| a * b),
        "fdiv" => |it, n| real(it, n, |a, b| a / b),
        "sqrt" => |it, n| real(it, n, |a, _| a.sqrt()),
        "floor" => |it, n| real(it, n, |a, _| a.floor()),
        "ceil" => |it, n| real(it, n, |a, _| a.ceil()),
        "trunc" => |it, n| real(it, n, |a, _| a.trunc()),
        "rint" => |it, n| real(it, n, |a, _| a.round_ties_even()),
        "round" => |it, n| real(it, n, |a, _| a.round()),
        "fma" => |it, n| match it.map(|it| to_real(it, n)) {
            [a, b, c] if n == 32 => (a as f32).mul_add(b as f32, c as f32).to_bits().into(),
            [a, b, c] => from_real(a.mul_add(b, c), n),
        },
        _ => return None,
    })
}

pub type Cast = fn(u128, u32, u32) -> u128;

pub fn cast(name: &str) -> Option<Cast> {
    Some(match name {
        "trunc" | "zext" => |a, _, _| a,
        "sext" => |a, from, _| signed(a, from) as u128,
        "fpext" | "fptrunc" => |a, from, to| from_real(to_real(a, from), to),
        // An integer that a double cannot hold is too large for a half.
        "uitofp" => |a, _, to| from_real(if to == 32 { (a as f32).into() } else { a as f64 }, to),
        "sitofp" => |a, from, to| {
            from_real(
                if to == 32 { (signed(a, from) as f32).into() } else { signed(a, from) as f64 },
                to,
            )
        },
        "fptoui.sat" => |a, from, to| (to_real(a, from) as u128).min(mask(to)),
        "fptosi.sat" => |a, from, to| saturated(to_real(a, from) as i128, to),
        _ => return None,
    })
}

pub fn compare(is_float: bool, predicate: &str, [a, b]: [u128; 2], bits: u32) -> bool {
    let (kind, relation) = predicate.split_at(predicate.len() - 2);
    let order = match kind {
        _ if is_float => to_real(a, bits).partial_cmp(&to_real(b, bits)),
        "s" => Some(signed(a, bits).cmp(&signed(b, bits))),
        _ => Some(a.cmp(&b)),
    };
    order.map_or(kind == "u", |order| match relation {
        "eq" => order.is_eq(),
        "ne" => order.is_ne(),
        "lt" => order.is_lt(),
        "le" => order.is_le(),
        "gt" => order.is_gt(),
        "ge" => order.is_ge(),
        _ => relation == "rd",
    })
}
