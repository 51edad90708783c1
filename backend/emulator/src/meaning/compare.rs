//! Comparisons. A condition is the set of orderings for which it holds.

use std::cmp::Ordering;

use super::{Class, Compute, Context, Inputs, Name, Number, Operation};

const LESS: u8 = 1;
const EQUAL: u8 = 2;
const GREATER: u8 = 4;
const UNORDERED: u8 = 8;

fn condition(word: &str) -> Option<u8> {
    Some(match word {
        "f" => 0,
        "lt" => LESS,
        "eq" => EQUAL,
        "le" => LESS | EQUAL,
        "gt" => GREATER,
        "lg" | "ne" => LESS | GREATER,
        "ge" => GREATER | EQUAL,
        "o" => LESS | EQUAL | GREATER,
        "u" => UNORDERED,
        "t" | "tru" => LESS | EQUAL | GREATER | UNORDERED,
        _ => !condition(word.strip_prefix('n')?)?,
    })
}

/// The comparison named `word`. Its truth is both the value and the flag.
pub fn operation(word: &str, name: &Name) -> Option<Operation> {
    let (function, condition): (fn(&Context, &Inputs) -> _, _) = match word {
        "class" => (in_class, 0),
        _ if name.source.class == Class::Float => (floats, condition(word)?),
        _ => (integers, condition(word)?),
    };
    let compute = Compute::Flagged(function);
    Some(Operation { compute, result: Number::DWORD, source: name.source, condition })
}

fn holds(x: &Context, ordering: Option<Ordering>) -> (u64, bool) {
    let truth = x.condition & ordering.map_or(UNORDERED, |order| 1 << (order as i8 + 1)) != 0;
    (truth.into(), truth)
}

fn integers(x: &Context, &[a, b, ..]: &Inputs) -> (u64, bool) {
    holds(x, Some(x.int(a).cmp(&x.int(b))))
}

fn floats(x: &Context, &[a, b, ..]: &Inputs) -> (u64, bool) {
    holds(x, x.float.value(a).partial_cmp(&x.float.value(b)))
}

/// The mask's bits: signaling NaN, quiet NaN, then from negative infinity to positive infinity.
fn in_class(x: &Context, &[a, mask, ..]: &Inputs) -> (u64, bool) {
    let format = x.float.format;
    let from_zero = match format.exponent(a) {
        0 => u32::from(!format.is_zero(a)),
        _ => 2 + u32::from(!format.is_finite(a)),
    };
    let class = match a & format.sign() {
        _ if format.is_nan(a) => u32::from(!format.is_signaling(a)),
        0 => 6 + from_zero,
        _ => 5 - from_zero,
    };
    (mask >> class & 1, mask >> class & 1 != 0)
}
