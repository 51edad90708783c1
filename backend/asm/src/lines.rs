//! Instructions one to a line, with their encodings.

use std::fmt::Write;

use wavec_target::Target;

use crate::parse::expression::{Expression, Scope};
use crate::parse::mnemonic::Mnemonics;
use crate::parse::{Cursor, Instruction, Parser};

struct NoSymbols;

impl Scope for NoSymbols {
    fn symbol(&mut self, name: &str) -> Result<Expression, String> {
        Err(format!("`{name}` is not defined"))
    }

    fn is_defined(&self, _: &str) -> bool {
        false
    }

    fn number(&mut self, expression: &Expression) -> Result<Option<i64>, String> {
        Ok(match expression {
            Expression::Number(value) => Some(*value),
            Expression::Unary(operator, inner) => self.number(inner)?.map(|it| operator.apply(it)),
            Expression::Binary(operator, sides) => {
                let sides = self.number(&sides[0])?.zip(self.number(&sides[1])?);
                sides.and_then(|(a, b)| operator.apply(a, b))
            }
            _ => None,
        })
    }
}

fn show(target: &Target, instruction: &Instruction, bytes: Option<&[u8]>, out: &mut String) {
    let mut text = String::new();
    instruction.print(target, None, &mut text);
    _ = match bytes {
        Some(bytes) => {
            let bytes: Vec<_> = bytes.iter().map(|byte| format!("{byte:#04x}")).collect();
            writeln!(out, "\t{text:39} ; encoding: [{}]", bytes.join(","))
        }
        None => writeln!(out, "\t{text}"),
    };
}

/// The listing of `source`, and each bad line's number, column and cause.
pub fn list(target: &Target, source: &str, encodings: bool) -> (String, Vec<(u32, u32, String)>) {
    let (mnemonics, mut out, mut errors) = (Mnemonics::new(*target), String::new(), Vec::new());
    for (line, number) in source.lines().zip(1..) {
        let (cursor, mut bytes) = (Cursor::new(line.split(';').next().unwrap_or(line)), Vec::new());
        if !cursor.is_done() {
            match Parser::new(*target, cursor, &mut NoSymbols).instruction(&mnemonics, &mut bytes) {
                Ok(instruction) => show(target, &instruction, encodings.then_some(&bytes), &mut out),
                Err(fault) => errors.push((number, fault.at as u32 + 1, fault.cause)),
            }
        }
    }
    (out, errors)
}

/// The listing of `bytes`. Those that are no instruction are shown as data.
pub fn disassemble(target: &Target, mut bytes: &[u8], encodings: bool) -> String {
    let mut out = String::new();
    while !bytes.is_empty() {
        let length = match (Instruction::decode(target, bytes), bytes.first_chunk()) {
            (Some((instruction, length)), _) => {
                show(target, &instruction, encodings.then_some(&bytes[..length]), &mut out);
                length
            }
            (None, Some(dword)) => writeln!(out, "\t.long {:#010x}", u32::from_le_bytes(*dword)).map_or(4, |()| 4),
            (None, None) => writeln!(out, "\t.byte {:#04x}", bytes[0]).map_or(1, |()| 1),
        };
        bytes = &bytes[length..];
    }
    out
}
