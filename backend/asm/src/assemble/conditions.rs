//! `.if` and its relatives.

use super::Assembler;
use super::source::Position;
use crate::parse::expression::Scope;
use crate::parse::{Cursor, Result, fault};

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Taken,
    /// No branch has been taken yet.
    Waiting,
    /// One has, or the whole is left out.
    Done,
}

pub(super) struct Condition {
    state: State,
    has_else: bool,
    start: Position,
}

#[derive(Clone, Copy)]
enum Test {
    Number(fn(i64) -> bool),
    Defined(bool),
    Blank(bool),
    Same(bool),
}

const TESTS: [(&str, Test); 16] = [
    (".if", Test::Number(|it| it != 0)),
    (".ifne", Test::Number(|it| it != 0)),
    (".ifeq", Test::Number(|it| it == 0)),
    (".ifgt", Test::Number(|it| it > 0)),
    (".ifge", Test::Number(|it| it >= 0)),
    (".iflt", Test::Number(|it| it < 0)),
    (".ifle", Test::Number(|it| it <= 0)),
    (".ifdef", Test::Defined(true)),
    (".ifndef", Test::Defined(false)),
    (".ifnotdef", Test::Defined(false)),
    (".ifb", Test::Blank(true)),
    (".ifnb", Test::Blank(false)),
    (".ifc", Test::Same(true)),
    (".ifnc", Test::Same(false)),
    (".ifeqs", Test::Same(true)),
    (".ifnes", Test::Same(false)),
];

impl Assembler {
    pub(super) fn is_skipping(&self) -> bool {
        self.conditions.last().is_some_and(|it| it.state != State::Taken)
    }

    /// Follows the statement if it is part of a condition, and says whether it is.
    pub(super) fn condition(&mut self, mut cursor: Cursor) -> Result<bool> {
        if cursor.peek() != Some(b'.') {
            return Ok(false);
        }
        let (at, name) = (cursor.at(), cursor.word().to_ascii_lowercase());
        let (index, test) = match TESTS.iter().find(|it| it.0 == name) {
            Some(&(_, test)) => {
                let state = if self.is_skipping() { State::Done } else { State::Waiting };
                self.conditions.push(Condition {
                    state,
                    has_else: false,
                    start: self.source.position(at),
                });
                (self.conditions.len() - 1, Some(test))
            }
            None if matches!(&*name, ".else" | ".elseif" | ".endif") => {
                let Some(open) = self.conditions.last_mut() else {
                    return fault(at, format_args!("`{name}` has no `.if`"));
                };
                if name == ".endif" {
                    self.conditions.pop();
                    return cursor.finish().map(|()| true);
                } else if std::mem::replace(&mut open.has_else, name == ".else") {
                    return fault(at, format_args!("`{name}` follows an `.else`"));
                }
                (self.conditions.len() - 1, (name == ".elseif").then_some(TESTS[0].1))
            }
            None => return Ok(false),
        };
        // After a bad test, no branch is taken.
        if std::mem::replace(&mut self.conditions[index].state, State::Done) == State::Waiting {
            let holds = test.map_or(Ok(true), |test| self.holds(test, &mut cursor))?;
            cursor.finish()?;
            self.conditions[index].state = if holds { State::Taken } else { State::Waiting };
        }
        Ok(true)
    }

    fn holds(&mut self, test: Test, cursor: &mut Cursor) -> Result<bool> {
        Ok(match test {
            Test::Number(holds) => holds(self.number(cursor)?),
            Test::Defined(wanted) => {
                let name = self.read(cursor, |parser| parser.symbol_name())?;
                self.symbols.is_defined(&name) == wanted
            }
            Test::Blank(wanted) => cursor.advance(cursor.rest().len()).is_empty() == wanted,
            Test::Same(wanted) => {
                let (at, text) = (cursor.at(), cursor.advance(cursor.rest().len()));
                let start =
                    if text.starts_with('"') { super::source::quoted_length(text) } else { 0 };
                let Some(comma) = text[start..].find(',').map(|it| start + it) else {
                    return fault(at, "expected two texts with a comma between");
                };
                (text[..comma].trim() == text[comma + 1..].trim()) == wanted
            }
        })
    }

    /// Reports each condition that is still open.
    pub(super) fn close_conditions(&mut self) {
        for condition in std::mem::take(&mut self.conditions) {
            self.error(condition.start, "the condition has no `.endif`");
        }
    }
}
