//! Legalizes small functions, and runs the result or looks at its shape.

mod floats;
mod integers;
mod machine;
mod programs;
mod shapes;

use crate::abi::{Abi, plan_module};
use crate::context::Context;
use crate::edit::testing::{module, target};
use wavec_ir::{Body, Error, IdMap};

/// The Legal IR of `@f`, whose parameters and result stay whole.
fn try_legalize(processor: &str, text: &str) -> Result<Body, Error> {
    let mut module = module(text);
    let lds_bytes = IdMap::filled(module.functions.len(), 0);
    let plans = plan_module(&module, Abi::default_for(target(processor)), &lds_bytes)?;
    let id = module.functions.ids().find(|&id| module.functions[id].symbol.name == "f").unwrap();
    let body = module.functions[id].body.take().unwrap();
    let legal = super::run(&body, &Context::new(&module, &plans, id, true))?;
    super::check(&legal)?;
    Ok(legal)
}

fn legalize(text: &str) -> Body {
    try_legalize("gfx900", text).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// A function of `%a` and `%b`, both of type `from`, that gives the value of `expression`.
fn function(from: &str, to: &str, expression: &str) -> Body {
    legalize(&format!(
        "define {to} @f({from} %a, {from} %b) {{\n %r = {expression}\n ret {to} %r\n}}\n\
         !0 = !{{float 2.5}}\n{}",
        declaration(expression)
    ))
}

/// The declaration of what `expression` calls, if it is a call.
fn declaration(expression: &str) -> String {
    let Some((head, rest)) = expression.strip_prefix("call ").and_then(|call| call.split_once('('))
    else {
        return String::new();
    };
    let args = rest.split_once(')').unwrap().0.split(", ");
    let types: Vec<_> = args.map(|arg| arg.rsplit_once(' ').unwrap().0).collect();
    format!("declare {head}({})\n", types.join(", "))
}

fn cut(value: u128, bits: u32) -> u128 {
    value & u128::MAX >> (128 - bits)
}

fn signed(value: u128, bits: u32) -> i128 {
    (value << (128 - bits)) as i128 >> (128 - bits)
}

/// Random bits that are often near zero or a power of two, or have runs of equal bits.
fn awkward(random: &mut fastrand::Rng, bits: u32) -> u128 {
    let value = match random.u8(..6) {
        0 => random.u128(..40),
        1 => (1u128 << random.u32(..bits)).wrapping_add(random.u128(..3)).wrapping_sub(1),
        2 => cut(random.u128(..), random.u32(1..=bits)),
        3 => cut(u128::MAX, random.u32(1..=bits)) << (8 * random.u32(..bits.div_ceil(8))),
        _ => random.u128(..),
    };
    cut(if random.u8(..4) == 0 { !value } else { value }, bits)
}
