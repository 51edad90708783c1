//! Fills the operands into the text of inline assembly.

use super::{Operands, Place};
use crate::mir::RegSet;
use std::fmt::Write;
use wavec_target::{Operand, Target};

/// `immediates` are the values of the inputs that are constants. `unique` is the value of `${:uid}`.
pub fn fill(
    template: &str,
    operands: &Operands,
    immediates: &[i64],
    unique: usize,
    target: &Target,
) -> Result<String, String> {
    let placed = operands.outputs.iter().chain(&operands.inputs).map(|it| Some(it.place));
    let clobbered = operands
        .clobbered
        .iter()
        .map(|it| it.map(|(first, dwords)| Place::Registers { first, dwords }));
    let all: Vec<_> = placed.chain(clobbered).collect();
    let (mut text, mut rest) = (String::new(), template);
    while let Some((before, after)) = rest.split_once('$') {
        text.push_str(before);
        let reference;
        (reference, rest) = match after.strip_prefix('{') {
            Some(braced) => braced.split_once('}').ok_or("a `${` has no `}`")?,
            None if after.starts_with('$') => after.split_at(1),
            None => after.split_at(after.bytes().take_while(u8::is_ascii_digit).count()),
        };
        let (number, modifier) = reference.split_once(':').unwrap_or((reference, ""));
        match (number, modifier) {
            ("$", "") => text.push('$'),
            ("", "uid") => _ = write!(text, "{unique}"),
            ("", "comment") => text.push(';'),
            ("", "private") => text.push_str(".L"),
            _ => {
                let index = number.parse().ok().filter(|&index: &usize| index < all.len());
                let index = index.ok_or_else(|| {
                    format!("`${reference}` is none of its {} operands", all.len())
                })?;
                let constants =
                    all[..index].iter().filter(|&&it| it == Some(Place::Immediate)).count();
                match (all[index], modifier) {
                    (Some(Place::Registers { first, dwords }), "" | "r") => {
                        wavec_asm::print_register(target, first, dwords, &mut text)
                    }
                    (Some(Place::Immediate), "" | "r") => {
                        print_constant(immediates[constants], &mut text)
                    }
                    (Some(Place::Immediate), "c") => _ = write!(text, "{}", immediates[constants]),
                    (Some(Place::Immediate), "n") => {
                        _ = write!(text, "{}", immediates[constants].wrapping_neg())
                    }
                    (None, _) => return Err(format!("operand {index} is no register")),
                    _ => {
                        return Err(format!(
                            "operand {index} cannot have the modifier `{modifier}`"
                        ));
                    }
                }
            }
        }
    }
    Ok(text + rest)
}

/// The numbered registers that `template` names by itself.
pub fn named_registers(template: &str, target: &Target) -> RegSet {
    let words = template.split(|it: char| !it.is_ascii_alphanumeric() && !"_[:]".contains(it));
    let mut named = RegSet::default();
    for word in words.filter(|word| word.starts_with(['v', 's', 'a'])) {
        if let Some(Operand::Reg { reg, dwords }) = wavec_asm::parse_register(target, word) {
            named.insert(reg, dwords);
        }
    }
    named
}

fn print_constant(value: i64, text: &mut String) {
    _ = match Operand::inline_integer(value) {
        None if value > 0 => write!(text, "{value:#x}"),
        _ => write!(text, "{value}"),
    };
}
