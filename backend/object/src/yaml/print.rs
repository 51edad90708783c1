//! Prints metadata as the YAML that stands inside an assembly file.
//!
//! The assembler's lexer sees the text before the YAML reader does, and takes `;` and quotes for
//! its own. A string that is not a plain word is therefore quoted, with such characters escaped.

use rmpv::ValueRef;
use std::fmt::Write;

/// The column, from a map's own, at which its scalar values start.
const VALUE_COLUMN: usize = 17;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Numbers {
    Decimal,
    Hexadecimal,
}

pub(crate) fn print_document(tree: &ValueRef, numbers: Numbers, out: &mut String) {
    out.push_str("---\n");
    print(tree, 0, numbers, out);
    out.push_str("...\n");
}

/// Prints `value` from where the line stands, and its further lines at `indent`.
fn print(value: &ValueRef, indent: usize, numbers: Numbers, out: &mut String) {
    let start_line = |index: usize, out: &mut String| {
        out.extend(std::iter::repeat_n(' ', if index == 0 { 0 } else { indent }));
    };
    match value {
        ValueRef::Map(entries) if !entries.is_empty() => {
            for (index, (key, value)) in entries.iter().enumerate() {
                start_line(index, out);
                let start = out.len();
                print_key(key, out);
                let is_nested = matches!(value, ValueRef::Array(items) if !items.is_empty())
                    || matches!(value, ValueRef::Map(entries) if !entries.is_empty());
                let gap = match is_nested {
                    true => format!("\n{:1$}", "", indent + 2),
                    false => " ".repeat(VALUE_COLUMN.saturating_sub(out.len() - start + 1).max(1)),
                };
                out.extend([":", &gap]);
                print(value, indent + 2, numbers, out);
            }
        }
        ValueRef::Array(items) if !items.is_empty() => {
            for (index, item) in items.iter().enumerate() {
                start_line(index, out);
                out.push_str("- ");
                print(item, indent + 2, numbers, out);
            }
        }
        ValueRef::String(text) => print_string(text.as_str().unwrap_or_default(), out),
        scalar => match scalar.as_u64().filter(|&it| it != 0 && numbers == Numbers::Hexadecimal) {
            Some(number) => _ = writeln!(out, "{number:#x}"),
            None => _ = writeln!(out, "{scalar}"),
        },
    }
}

fn print_key(key: &ValueRef, out: &mut String) {
    let ValueRef::String(text) = key else {
        _ = write!(out, "{:#x}", key.as_u64().expect("a key is a string or a number"));
        return;
    };
    let text = text.as_str().unwrap_or_default();
    let has_only =
        |others: &[u8]| text.bytes().all(|it| it.is_ascii_alphanumeric() || others.contains(&it));
    if text.starts_with('.') && has_only(b"._") {
        out.push_str(text);
    } else if text.ends_with(')') && has_only(b"_ ()") {
        out.extend(["'", text, "'"]);
    } else {
        print_string(text, out);
        out.pop();
    }
}

fn print_string(text: &str, out: &mut String) {
    const NOT_TEXT: [&str; 12] =
        ["y", "n", "yes", "no", "on", "off", "true", "false", "null", "nan", "inf", "infinity"];
    let is_word = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && !NOT_TEXT.iter().any(|word| text.eq_ignore_ascii_case(word));
    if is_word && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte)) {
        return out.extend([text, "\n"]);
    }
    // Quotes alone do not keep the reader from taking `12` for a number.
    out.push_str(if is_word { "\"" } else { "!str \"" });
    for c in text.chars() {
        match c {
            ' '..='~' if !"\"\\;".contains(c) => out.push(c),
            _ => _ = write!(out, "\\U{:08x}", u32::from(c)),
        }
    }
    out.push_str("\"\n");
}
