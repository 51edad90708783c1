//! Atomic updates. The inputs are the value in memory, the data, and the second data.

use super::{Class, Compute, Float, Format, Name, Operation, ValueFunction};

/// The update named by `key`: `smax_x2` for vector memory, or `max_rtn_i64` for LDS.
pub fn operation(key: &str) -> Option<Operation> {
    let mut name = Name::split(key);
    let stem = name.stem.replace("_rtn", "");
    let mut stem = &*stem;
    if let Some(function) = packed(stem) {
        return Some(Operation::new(Compute::Halves(function), &name));
    }
    if let Some(rest) = stem.strip_suffix("_x2") {
        (stem, name.source.bits) = (rest, 64);
    }
    (stem, name.source.class) = match stem {
        "smin" | "smax" => (&stem[1..], Class::Signed),
        "umin" | "umax" => (&stem[1..], Class::Unsigned),
        "fmin" | "fmax" | "fcmpswap" => (&stem[1..], Class::Float),
        _ => (stem, name.source.class),
    };
    let function = if name.source.class == Class::Float { real(stem) } else { integer(stem) }?;
    name.result = name.source;
    Some(Operation::new(Compute::Value(function), &name))
}

fn packed(stem: &str) -> Option<ValueFunction> {
    match stem {
        "pk_add" => real("add"),
        "pk_add_bf16" => Some(|_, &[old, data, ..]| Float::plain(Format::Brain).add(old, data)),
        _ => None,
    }
}

fn integer(stem: &str) -> Option<ValueFunction> {
    Some(match stem {
        "swap" | "wrxchg" => |_, &[_, data, ..]| data,
        "cmpswap" | "cmpstore" => |_, &[old, new, wanted, _]| if old == wanted { new } else { old },
        "cmpst" => |_, &[old, wanted, new, _]| if old == wanted { new } else { old },
        "add" => |_, &[old, data, ..]| old.wrapping_add(data),
        "sub" => |_, &[old, data, ..]| old.wrapping_sub(data),
        "rsub" => |_, &[old, data, ..]| data.wrapping_sub(old),
        "csub" | "sub_clamp" => |_, &[old, data, ..]| old.saturating_sub(data),
        "cond_sub" => |_, &[old, data, ..]| old.checked_sub(data).unwrap_or(old),
        "min" => |x, &[old, data, ..]| x.int(old).min(x.int(data)) as u64,
        "max" => |x, &[old, data, ..]| x.int(old).max(x.int(data)) as u64,
        "and" => |_, &[old, data, ..]| old & data,
        "or" => |_, &[old, data, ..]| old | data,
        "xor" => |_, &[old, data, ..]| old ^ data,
        "mskor" => |_, &[old, mask, data, _]| old & !mask | data,
        "inc" => |_, &[old, limit, ..]| if old >= limit { 0 } else { old + 1 },
        "dec" => |_, &[old, limit, ..]| if old == 0 || old > limit { limit } else { old - 1 },
        "wrap" => |_, &[old, step, refill, _]| old.checked_sub(step).unwrap_or(old + refill),
        _ => return None,
    })
}

fn real(stem: &str) -> Option<ValueFunction> {
    Some(match stem {
        "add" => |x, &[old, data, ..]| x.float.add(old, data),
        "min" => |x, &[old, data, ..]| x.float.min(old, data),
        "max" => |x, &[old, data, ..]| x.float.max(old, data),
        "cmpswap" | "cmpstore" => |x, &[old, new, wanted, _]| {
            if x.float.value(old) == x.float.value(wanted) { new } else { old }
        },
        "cmpst" => |x, &[old, wanted, new, _]| {
            if x.float.value(old) == x.float.value(wanted) { new } else { old }
        },
        _ => return None,
    })
}
