//! Macros and repetitions: text that is read again, with arguments put in.

use std::fmt::Write;
use std::rc::Rc;

use super::Assembler;
use super::source::{Body, quoted_length};
use crate::parse::cursor::is_name_byte;
use crate::parse::{Cursor, Result, fault};

const REPETITIONS: &[&str] = &[".rept", ".rep", ".irp", ".irpc"];

#[derive(Default)]
struct Parameter {
    name: String,
    default: String,
    is_required: bool,
    takes_the_rest: bool,
}

pub(super) struct Macro {
    parameters: Vec<Parameter>,
    body: Body,
}

/// Takes an argument. It ends at a comma, or at a space that has no operator on either side.
fn argument<'a>(cursor: &mut Cursor<'a>) -> &'a str {
    let is_operator = |byte: &u8| b"+-~*/=|^&!<>".contains(byte);
    let (text, mut at, mut depth) = (cursor.rest(), 0, 0u32);
    while let Some(&byte) = text.as_bytes().get(at) {
        match byte {
            b'"' => at += quoted_length(&text[at..]) - 1,
            b'(' | b'[' => depth += 1,
            b')' | b']' => depth = depth.saturating_sub(1),
            b',' if depth == 0 => break,
            b' ' | b'\t' if depth == 0 => {
                let (before, after) = (&text.as_bytes()[..at], text[at..].trim_ascii_start());
                if !before.last().into_iter().chain(after.as_bytes().first()).any(is_operator) {
                    break;
                }
                at = text.len() - after.len() - 1;
            }
            _ => {}
        }
        at += 1;
    }
    let text = cursor.advance(at).trim_end();
    let inside = text.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
    inside.filter(|_| quoted_length(text) == text.len()).unwrap_or(text)
}

/// The least text that the `.rept`s within `body` make, so that too much is refused before any is assembled.
/// It counts only those with a plain number, and none if a line may be left out.
fn least_nested_bytes(body: &str) -> u64 {
    const MAY_SKIP: [&str; 4] = [".if", ".exitm", ".macro", "/*"];
    let body = body.to_ascii_lowercase();
    if !body.contains(".rep") || MAY_SKIP.iter().any(|it| body.contains(it)) {
        return 0;
    }
    let (mut times, mut bytes) = (Vec::<u64>::new(), 0u64);
    for line in body.lines() {
        let mut cursor = Cursor::new(line);
        match cursor.word() {
            word if REPETITIONS.contains(&word) => {
                let count = cursor.integer().ok().filter(|_| cursor.is_done());
                let count = count.and_then(|it| it.try_into().ok()).unwrap_or(0);
                times.push(times.last().unwrap_or(&1).saturating_mul(count));
            }
            ".endr" => drop(times.pop()),
            ".end" => return 0,
            _ => {
                let made = times.last().unwrap_or(&0).saturating_mul(line.len() as u64 + 1);
                bytes = bytes.saturating_add(made);
            }
        }
    }
    bytes
}

impl Assembler {
    /// `body` with each `\name` replaced. It stops once the text is too long to be accepted.
    fn substitute<'a>(&self, body: &Body, value_of: impl Fn(&str) -> Option<&'a str>) -> Body {
        let (mut text, mut rest) = (String::new(), &*body.text);
        while let Some((before, after)) =
            rest.split_once('\\').filter(|_| text.len() <= self.source.room())
        {
            text.push_str(before);
            let length = after.bytes().take_while(|&byte| is_name_byte(byte)).count();
            rest = if let Some(value) = value_of(&after[..length]) {
                text.push_str(value);
                &after[length..]
            } else if let Some(after) = after.strip_prefix('@') {
                _ = write!(text, "{}", self.source.expansions);
                after
            } else if let Some(after) = after.strip_prefix("()") {
                after
            } else {
                text.push('\\');
                after
            };
        }
        text.push_str(rest);
        Body { text: text.into(), first_line: body.first_line }
    }

    /// Takes the lines of a block even if its `heading` is bad, so that they are not taken for statements.
    fn block<T>(
        &mut self,
        at: usize,
        heading: Result<T>,
        starts: &[&str],
        ends: &[&str],
    ) -> Option<(T, Body)> {
        let start = self.source.position(at);
        let heading = heading.map_err(|fault| self.report(Err(fault))).ok();
        let body = self.source.take_body(starts, ends);
        if body.is_none() {
            self.error(start, format!("the block has no `{}`", ends[0]));
        }
        heading.zip(body)
    }

    pub(super) fn define_macro(&mut self, at: usize, cursor: &mut Cursor) {
        let heading = self.macro_heading(cursor);
        cursor.advance(cursor.rest().len());
        if let Some(((name, parameters), body)) =
            self.block(at, heading, &[".macro"], &[".endm", ".endmacro"])
        {
            self.macros.insert(name, Rc::new(Macro { parameters, body }));
        }
    }

    fn macro_heading(&self, cursor: &mut Cursor) -> Result<(String, Vec<Parameter>)> {
        let at = cursor.at();
        let Some(name) = cursor.name() else { return cursor.expected("the macro's name") };
        if self.macros.contains_key(name) {
            return fault(at, format_args!("the macro `{name}` is already defined"));
        }
        let mut parameters: Vec<Parameter> = Vec::new();
        while !cursor.is_done() {
            cursor.eat(",");
            let at = cursor.at();
            let Some(name) = cursor.name() else { return cursor.expected("a parameter") };
            if parameters.iter().any(|it| it.name == name) {
                return fault(at, format_args!("the macro has two parameters named `{name}`"));
            } else if parameters.last().is_some_and(|it| it.takes_the_rest) {
                return fault(at, "a `vararg` parameter must be the last");
            }
            let mut parameter = Parameter { name: name.into(), ..Parameter::default() };
            if cursor.eat(":") {
                parameter.is_required = cursor.eat_word("req");
                parameter.takes_the_rest = !parameter.is_required && cursor.eat_word("vararg");
                if !parameter.is_required && !parameter.takes_the_rest {
                    return cursor.expected("`req` or `vararg`");
                }
            }
            if cursor.eat("=") {
                parameter.default = argument(cursor).into();
            }
            parameters.push(parameter);
        }
        Ok((name.into(), parameters))
    }

    pub(super) fn forget_macro(&mut self, cursor: &mut Cursor) -> Result<()> {
        let (at, name) = (cursor.at(), cursor.word());
        self.macros
            .remove(name)
            .map_or_else(|| fault(at, format_args!("`{name}` is not a macro")), |_| Ok(()))
    }

    pub(super) fn expand(&mut self, at: usize, known: &Macro, mut cursor: Cursor) -> Result<()> {
        let index_of = |name: &str| known.parameters.iter().position(|it| it.name == name);
        let (mut values, mut index) = (vec![""; known.parameters.len()], 0);
        while !cursor.is_done() {
            let (start, mut ahead) = (cursor.at(), cursor);
            if let Some(name) = ahead.name()
                && !ahead.rest().starts_with("==")
                && ahead.eat("=")
            {
                let Some(named) = index_of(name) else {
                    return fault(start, format_args!("the macro has no parameter `{name}`"));
                };
                (index, cursor) = (named, ahead);
            }
            values[index] = match known.parameters.get(index) {
                Some(parameter) if parameter.takes_the_rest => cursor.advance(cursor.rest().len()),
                Some(_) => argument(&mut cursor),
                None => return fault(start, "the macro has no parameter for this argument"),
            };
            cursor.eat(",");
            index += 1;
        }
        for (value, parameter) in
            values.iter_mut().zip(&known.parameters).filter(|it| it.0.is_empty())
        {
            if parameter.is_required {
                return fault(at, format_args!("the macro needs a value for `{}`", parameter.name));
            }
            *value = &parameter.default;
        }
        let body = self.substitute(&known.body, |name| Some(values[index_of(name)?]));
        self.source.expansions += 1;
        self.enter(self.source.position(at), vec![body], 1, true);
        Ok(())
    }

    pub(super) fn exit_macro(&mut self, at: usize, cursor: &Cursor) -> Result<()> {
        cursor.finish()?;
        let Some(conditions) = self.source.exit_macro() else {
            return fault(at, "`.exitm` is outside any macro");
        };
        self.conditions.truncate(conditions);
        Ok(())
    }

    pub(super) fn repeat(&mut self, at: usize, cursor: &mut Cursor) {
        let start = self.source.position(at);
        let count = self
            .number_in(cursor, 0..=i64::MAX, "the count")
            .and_then(|it| cursor.finish().map(|()| it));
        cursor.advance(cursor.rest().len());
        if let Some((count, body)) = self.block(at, count, REPETITIONS, &[".endr"]) {
            let least = least_nested_bytes(&body.text).saturating_mul(count as u64);
            match self.source.check_room(least) {
                Ok(()) => self.enter(start, vec![body], count as u64, false),
                Err(cause) => self.give_up(start, cause),
            }
        }
    }

    /// `.irp`, or with `by_character` `.irpc`.
    pub(super) fn repeat_for_each(&mut self, at: usize, cursor: &mut Cursor, by_character: bool) {
        let start = self.source.position(at);
        let name = cursor.name().map_or_else(|| cursor.expected("a parameter"), Ok);
        let mut values = Vec::new();
        while !cursor.is_done() || values.is_empty() {
            cursor.eat(",");
            values.push(argument(cursor));
        }
        if by_character {
            values = values.into_iter().flat_map(|value| value.split_inclusive(|_| true)).collect();
        }
        let Some((name, body)) = self.block(at, name, REPETITIONS, &[".endr"]) else { return };
        let (mut bodies, mut bytes) = (Vec::new(), 0);
        for value in values {
            if bytes <= self.source.room() {
                bodies.push(self.substitute(&body, |it| (it == name).then_some(value)));
                bytes += bodies[bodies.len() - 1].text.len();
            }
        }
        self.enter(start, bodies, 1, false);
    }

    fn enter(&mut self, start: super::Position, bodies: Vec<Body>, times: u64, is_macro: bool) {
        if let Err(cause) = self.source.push(bodies, times, self.conditions.len(), is_macro) {
            self.give_up(start, cause);
        }
    }

    /// Past a limit the assembler stops, for each expansion in progress would only reach it again.
    fn give_up(&mut self, start: super::Position, cause: String) {
        self.error(start, cause);
        self.source.stop();
        self.conditions.clear();
        self.fixups.clear();
        self.blocks.clear();
    }
}
