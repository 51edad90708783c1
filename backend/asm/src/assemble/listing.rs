//! The text that shows what the assembler has understood. It assembles to the same object as its source.

use std::fmt::{self, Display, Write};

use super::Output;
use super::fixups::{LITERAL_BYTES, is_relative};
use super::symbols::Symbols;
use crate::Instruction;
use crate::disassemble::{COMMENT_COLUMN, show};
use crate::parse::cursor::is_name_byte;
use crate::parse::expression::{BINARY, Binary, Expression, FUNCTIONS, SymbolId, UNARY};
use crate::parse::register::names_register;
use crate::parse::{Cursor, Pending};

pub(super) struct Listing {
    /// `None` when an object is made.
    text: Option<String>,
    encodings: bool,
}

/// A symbol's name, in quotes if it needs them.
pub(crate) struct Name<'a>(pub &'a str);

pub(super) struct Quoted<'a>(pub &'a [u8]);

pub(super) struct Shown<'a>(pub &'a Symbols, pub &'a Expression);

impl Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.0.bytes().all(is_name_byte) && Cursor::new(self.0).peek_name().is_some() {
            true => f.write_str(self.0),
            false => Quoted(self.0.as_bytes()).fmt(f),
        }
    }
}

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_char('"')?;
        self.0.iter().try_for_each(|&byte| match byte {
            b'"' | b'\\' | b'\n' | b'\r' | b'\t' => byte.escape_ascii().fmt(f),
            b' '..=b'~' => f.write_char(byte.into()),
            _ => write!(f, "\\{byte:03o}"),
        })?;
        f.write_char('"')
    }
}

/// Whether an operand that is this word alone means something other than a symbol.
fn is_taken(word: &str) -> bool {
    word == "off" || names_register(word)
}

fn binding_of(operator: Binary) -> (&'static str, u8) {
    BINARY
        .iter()
        .find(|it| it.1 == operator)
        .map(|it| (it.0, it.2))
        .expect("every operator has a spelling")
}

impl Shown<'_> {
    /// Writes a part of the expression, in parentheses unless it binds more tightly than `floor`.
    fn part(&self, part: &Expression, floor: u8, f: &mut fmt::Formatter) -> fmt::Result {
        match part {
            Expression::Binary(operator, _) if binding_of(*operator).1 <= floor => {
                write!(f, "({})", Shown(self.0, part))
            }
            _ => Shown(self.0, part).fmt(f),
        }
    }
}

impl Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.1 {
            Expression::Number(value) => value.fmt(f),
            Expression::Symbol(id, None) if is_taken(&self.0[*id].name) => {
                Quoted(self.0[*id].name.as_bytes()).fmt(f)
            }
            Expression::Symbol(id, None) => Name(&self.0[*id].name).fmt(f),
            Expression::Symbol(id, Some(part)) => write!(f, "{}@{part}", Name(&self.0[*id].name)),
            Expression::Unary(operator, inner) => {
                f.write_str(UNARY.iter().find(|it| it.1 == *operator).map_or("", |it| it.0))?;
                self.part(inner, u8::MAX, f)
            }
            Expression::Binary(operator, sides) => {
                let (spelling, binding) = binding_of(*operator);
                self.part(&sides[0], binding - 1, f)?;
                f.write_str(spelling)?;
                self.part(&sides[1], binding, f)
            }
            Expression::Call(function, arguments) => {
                f.write_str(FUNCTIONS.iter().find(|it| it.1 == *function).map_or("", |it| it.0))?;
                for (index, argument) in arguments.iter().enumerate() {
                    write!(
                        f,
                        "{}{}",
                        if index == 0 { "(" } else { ", " },
                        Shown(self.0, argument)
                    )?;
                }
                f.write_char(')')
            }
        }
    }
}

impl Listing {
    pub fn new(output: Output) -> Listing {
        let text = matches!(output, Output::Listing { .. }).then(String::new);
        Listing { text, encodings: output == Output::Listing { encodings: true } }
    }

    pub fn take(&mut self) -> String {
        self.text.take().unwrap_or_default()
    }

    pub fn unindented(&mut self, line: fmt::Arguments) {
        if let Some(text) = &mut self.text {
            _ = writeln!(text, "{line}");
        }
    }

    pub fn line(&mut self, line: fmt::Arguments) {
        self.unindented(format_args!("\t{line}"));
    }

    pub fn label(&mut self, symbols: &Symbols, id: SymbolId) {
        self.unindented(format_args!("{}:", Name(&symbols[id].name)));
    }

    /// Shows the labels that have been made for `.`.
    pub fn dots(&mut self, symbols: &mut Symbols) {
        std::mem::take(&mut symbols.dots).into_iter().for_each(|id| self.label(symbols, id));
    }

    pub fn instruction(
        &mut self,
        symbols: &mut Symbols,
        instruction: &Instruction,
        pending: Option<&Pending>,
        bytes: &[u8],
    ) {
        self.dots(symbols);
        let Some(text) = &mut self.text else { return };
        let (expression, hole, kind) = match pending {
            None => {
                return show(
                    &symbols.target,
                    instruction,
                    None,
                    self.encodings.then_some((bytes, 0..0)),
                    text,
                );
            }
            Some(Pending::Branch(label)) => (label, 0..size_of::<i16>(), "fixup_si_sopp_br"),
            Some(Pending::Literal(value)) => {
                let kind = if is_relative(value) { "FK_PCRel_4" } else { "FK_Data_4" };
                (value, bytes.len() - LITERAL_BYTES..bytes.len(), kind)
            }
        };
        let (value, offset) = (Shown(symbols, expression).to_string(), hole.start);
        show(
            &symbols.target,
            instruction,
            Some(&value),
            self.encodings.then_some((bytes, hole)),
            text,
        );
        if self.encodings {
            _ = writeln!(
                text,
                "{:COMMENT_COLUMN$};   fixup A - offset: {offset}, value: {value}, kind: {kind}",
                ""
            );
        }
    }
}
