//! From bare machine code to text. Bytes that are no instruction are shown as data.

use std::fmt::Write;
use std::ops::Range;

use wavec_target::Target;

use crate::parse::{Cursor, Result, fault};
use crate::text::{other_file, text_of};
use crate::{Diagnostic, Instruction};

/// Where a listing's comments start, not counting a line's tab.
pub(crate) const COMMENT_COLUMN: usize = 40;

/// Appends an instruction's line. An `encoding` is its bytes, and those of them that are not yet known.
pub(crate) fn show(
    target: &Target,
    instruction: &Instruction,
    symbol: Option<&str>,
    encoding: Option<(&[u8], Range<usize>)>,
    out: &mut String,
) {
    out.push('\t');
    let start = out.len();
    instruction.print(target, symbol, out);
    if let Some((bytes, unknown)) = encoding {
        let gap = COMMENT_COLUMN.saturating_sub(out.len() - start).max(1);
        _ = write!(out, "{:gap$}; encoding: [", "");
        for (index, byte) in bytes.iter().enumerate() {
            _ = if unknown.contains(&index) {
                write!(out, "A,")
            } else {
                write!(out, "{byte:#04x},")
            };
        }
        out.pop();
        out.push(']');
    }
    out.push('\n');
}

/// The directive for the first word of `bytes`, or the first byte if they are fewer, and that length.
pub(crate) fn as_data(bytes: &[u8]) -> (String, usize) {
    match bytes.first_chunk() {
        Some(word) => (format!(".long {:#010x}", u32::from_le_bytes(*word)), word.len()),
        None => (format!(".byte {:#04x}", bytes[0]), 1),
    }
}

/// `line_ends` are offsets in `bytes`. After data, the next instruction is not looked for across one.
fn list(target: &Target, bytes: &[u8], line_ends: &[usize], encodings: bool, out: &mut String) {
    let (mut at, mut fence) = (0, 0);
    while at < bytes.len() {
        let rest = &bytes[at..if at < fence { fence } else { bytes.len() }];
        at += match Instruction::decode(target, rest) {
            Some((instruction, length)) => {
                show(target, &instruction, None, encodings.then_some((&rest[..length], 0..0)), out);
                length
            }
            None => {
                let (text, length) = as_data(rest);
                out.extend(["\t", &text, "\n"]);
                fence = line_ends
                    .get(line_ends.partition_point(|&end| end < at + length))
                    .copied()
                    .unwrap_or(0);
                length
            }
        };
    }
}

pub fn disassemble(target: &Target, bytes: &[u8], encodings: bool) -> String {
    let mut out = String::new();
    list(target, bytes, &[], encodings, &mut out);
    out
}

/// A line's bytes, with `None` for each bracket.
fn read_line(line: &str) -> Result<Vec<Option<u8>>> {
    let end = line.find(['#', ';']).into_iter().chain(line.find("//")).min().unwrap_or(line.len());
    let (mut cursor, mut items) = (Cursor::new(&line[..end]), Vec::new());
    while let Some(first) = cursor.peek() {
        if cursor.eat("[") || cursor.eat("]") {
            items.push(None);
        } else if first.is_ascii_digit() {
            let (at, value) = (cursor.at(), cursor.integer()?);
            items.push(Some(u8::try_from(value).or_else(|_| fault(at, "a byte is at most 0xff"))?));
        } else if !cursor.eat(",") {
            return cursor.expected("a byte, such as `0x7e`");
        }
    }
    Ok(items)
}

/// The same for bytes written as numbers. An instruction may go over a line's end, but not over a bracket.
pub fn disassemble_text(
    target: &Target,
    text: &[u8],
    encodings: bool,
) -> (String, Vec<Diagnostic>) {
    if let Some(error) = other_file(text) {
        return (String::new(), vec![error]);
    }
    let (mut out, mut errors) = (String::new(), Vec::new());
    let (mut bytes, mut line_ends) = (Vec::new(), Vec::new());
    for (text, line) in text_of(text).lines().zip(1..) {
        let items = read_line(text).unwrap_or_else(|fault| {
            errors.push(Diagnostic { line, column: fault.at as u32 + 1, cause: fault.cause });
            vec![None]
        });
        for item in items {
            match item {
                Some(byte) => bytes.push(byte),
                None => list(
                    target,
                    &std::mem::take(&mut bytes),
                    &std::mem::take(&mut line_ends),
                    encodings,
                    &mut out,
                ),
            }
        }
        line_ends.push(bytes.len());
    }
    list(target, &bytes, &line_ends, encodings, &mut out);
    (out, errors)
}
