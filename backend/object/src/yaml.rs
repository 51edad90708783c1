//! Prints metadata as the YAML that stands inside an assembly file.
//!
//! The assembler's lexer sees the text before the YAML reader does, and takes `;` and quotes for
//! its own. A string that is not a plain word is therefore quoted, with such characters escaped.

use rmpv::ValueRef;
use std::fmt::Write;

/// The column, from a map's own, at which its scalar values start.
const VALUE_COLUMN: usize = 17;

pub(crate) fn print_document(tree: &ValueRef, out: &mut String) {
    out.push_str("---\n");
    print(tree, 0, out);
    out.push_str("...\n");
}

/// Prints `value` from where the line stands, and its further lines at `indent`.
fn print(value: &ValueRef, indent: usize, out: &mut String) {
    let start_line = |index: usize, out: &mut String| {
        out.extend(std::iter::repeat_n(' ', if index == 0 { 0 } else { indent }));
    };
    match value {
        ValueRef::Map(entries) => {
            for (index, (key, value)) in entries.iter().enumerate() {
                start_line(index, out);
                let ValueRef::String(key) = key else { unreachable!("every key is a string") };
                let key = key.as_str().unwrap_or_default();
                let gap = match value.as_array() {
                    Some(items) if !items.is_empty() => format!("\n{:1$}", "", indent + 2),
                    _ => " ".repeat(VALUE_COLUMN.saturating_sub(key.len() + 1).max(1)),
                };
                out.extend([key, ":", &gap]);
                print(value, indent + 2, out);
            }
        }
        ValueRef::Array(items) if !items.is_empty() => {
            for (index, item) in items.iter().enumerate() {
                start_line(index, out);
                out.push_str("- ");
                print(item, indent + 2, out);
            }
        }
        ValueRef::String(text) => print_string(text.as_str().unwrap_or_default(), out),
        scalar => _ = writeln!(out, "{scalar}"),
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
