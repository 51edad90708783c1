//! Reads the part of YAML that metadata is written in: maps and lists, by indentation or in brackets, and scalars.
//!
//! The assembler's comments are comments here too.

use rmpv::Value;
use std::collections::HashSet;

const MAX_DEPTH: usize = 14;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BadYaml {
    /// How many lines come before.
    pub line: u32,
    /// In bytes, from 1.
    pub column: u32,
    pub cause: String,
}

type Result<T> = std::result::Result<T, BadYaml>;

#[derive(Clone, Copy)]
struct Reader<'a> {
    text: &'a str,
    at: usize,
    line: u32,
    line_start: usize,
    depth: usize,
    in_brackets: bool,
}

pub(super) fn document(text: &str) -> Result<Value> {
    let mut reader = Reader { text, at: 0, line: 0, line_start: 0, depth: 0, in_brackets: false };
    reader.skip();
    reader.eat_marker("---");
    let root = if reader.is_at_end() { Value::Map(Vec::new()) } else { reader.node()? };
    reader.eat_marker("...");
    match (reader.rest().is_empty(), root.is_map()) {
        (true, true) => Ok(root),
        (true, false) => {
            Reader { at: 0, line: 0, line_start: 0, ..reader }.fault("metadata must be a map")
        }
        (false, _) => {
            reader.fault("this does not line up with the map or list that it would be in")
        }
    }
}

pub(super) fn integer(text: &str) -> Option<Value> {
    let bare = text.strip_prefix('-').unwrap_or(text);
    let (digits, radix) = match bare.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&bare[2..], 16),
        [b'0', b'b' | b'B', ..] => (&bare[2..], 2),
        [b'0', b'o', ..] => (&bare[2..], 8),
        [b'0', ..] => (bare, 8),
        [b'1'..=b'9', ..] => (bare, 10),
        _ => return None,
    };
    let size = u64::from_str_radix(digits, radix).ok()?;
    if bare == text { Some(size.into()) } else { 0i64.checked_sub_unsigned(size).map(Value::from) }
}

/// What a scalar with no quotes stands for.
fn typed(text: &str) -> Value {
    let float = || text.parse::<f64>().ok().filter(|it| it.is_finite()).map(Value::F64);
    match text {
        "true" | "True" | "TRUE" => true.into(),
        "false" | "False" | "FALSE" => false.into(),
        _ => integer(text).or_else(float).unwrap_or_else(|| text.into()),
    }
}

fn ends_token(rest: &str) -> bool {
    rest.bytes().next().is_none_or(|byte| byte.is_ascii_whitespace())
}

impl<'a> Reader<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn column(&self) -> usize {
        self.at - self.line_start
    }

    fn fault<T>(&self, cause: impl Into<String>) -> Result<T> {
        Err(BadYaml { line: self.line, column: self.column() as u32 + 1, cause: cause.into() })
    }

    /// Goes on to the next token.
    fn skip(&mut self) {
        loop {
            let rest = self.rest();
            self.at += match rest.as_bytes() {
                [b'\n', ..] => {
                    (self.line, self.line_start) = (self.line + 1, self.at + 1);
                    1
                }
                [b' ' | b'\t' | b'\r', ..] => 1,
                [b'#' | b';', ..] | [b'/', b'/', ..] => rest.find('\n').unwrap_or(rest.len()),
                _ => return,
            };
        }
    }

    fn advance(&mut self, length: usize) {
        self.at += length;
        self.skip();
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest().starts_with(text) && (self.advance(text.len()), true).1
    }

    fn is_at_marker(&self, marker: &str) -> bool {
        self.rest().strip_prefix(marker).is_some_and(ends_token)
    }

    fn eat_marker(&mut self, marker: &str) -> bool {
        self.is_at_marker(marker) && self.eat(marker)
    }

    fn is_at_end(&self) -> bool {
        self.rest().is_empty() || self.is_at_marker("...")
    }

    fn node(&mut self) -> Result<Value> {
        if self.depth == MAX_DEPTH {
            return self.fault(format!("the metadata nests over {MAX_DEPTH} deep"));
        }
        self.depth += 1;
        let mut ahead = *self;
        let node = match self.rest().bytes().next() {
            Some(b'[' | b'{') => self.bracketed(),
            _ if self.in_brackets => self.scalar(),
            _ if self.is_at_marker("-") => self.list(),
            _ if ahead.scalar().is_ok() && ahead.line == self.line && ahead.is_at_marker(":") => {
                self.map()
            }
            _ => self.scalar(),
        };
        self.depth -= 1;
        node
    }

    fn list(&mut self) -> Result<Value> {
        let (column, mut items) = (self.column(), Vec::new());
        while let start = *self
            && self.column() == column
            && self.eat_marker("-")
        {
            if self.is_at_end() || self.column() <= column {
                return start.fault("the item has no value");
            }
            items.push(self.node()?);
        }
        Ok(Value::Array(items))
    }

    /// A key and its colon.
    fn key(&mut self, seen: &mut HashSet<String>) -> Result<Value> {
        let (start, key) = (*self, self.scalar()?);
        if !self.eat(":") {
            start.fault("expected a key and a colon")
        } else if !key.is_str() && !key.is_u64() {
            start.fault("a key must be text or a number with no sign")
        } else if !seen.insert(key.to_string()) {
            start.fault(format!("the map already has the key {key}"))
        } else {
            Ok(key)
        }
    }

    fn map(&mut self) -> Result<Value> {
        let (column, mut entries, mut seen) = (self.column(), Vec::new(), HashSet::new());
        while self.column() == column && !self.is_at_end() && !self.is_at_marker("-") {
            let (start, key) = (*self, self.key(&mut seen)?);
            // A list may stand at its key's own column.
            let has_value =
                self.column() > column || self.column() == column && self.is_at_marker("-");
            if self.is_at_end() || !has_value {
                return start.fault(format!("the key {key} has no value"));
            }
            entries.push((key, self.node()?));
        }
        Ok(Value::Map(entries))
    }

    fn bracketed(&mut self) -> Result<Value> {
        let (is_map, was_inside) =
            (self.rest().starts_with('{'), std::mem::replace(&mut self.in_brackets, true));
        let end = if is_map { "}" } else { "]" };
        let (mut keys, mut items, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        self.advance(1);
        while !self.eat(end) {
            if is_map {
                keys.push(self.key(&mut seen)?);
            }
            items.push(self.node()?);
            if !self.eat(",") && !self.rest().starts_with(end) {
                return self.fault(format!("expected `,` or `{end}`"));
            }
        }
        self.in_brackets = was_inside;
        Ok(if is_map {
            Value::Map(keys.into_iter().zip(items).collect())
        } else {
            Value::Array(items)
        })
    }

    fn scalar(&mut self) -> Result<Value> {
        let is_text = self.eat_marker("!str") || self.eat_marker("!!str");
        let is_typed =
            !is_text && ["!int", "!bool", "!float"].iter().any(|tag| self.eat_marker(tag));
        match self.rest().chars().next() {
            Some(quote @ ('"' | '\'')) => {
                self.quoted(quote).map(|it| if is_typed { typed(&it) } else { it.into() })
            }
            Some(first @ ('!' | '&' | '*' | '|' | '>' | '?' | '%')) => {
                self.fault(format!("metadata cannot use YAML's `{first}`; put text in quotes"))
            }
            _ => self.plain().map(|text| if is_text { text.into() } else { typed(text) }),
        }
    }

    fn plain(&mut self) -> Result<&'a str> {
        let rest = self.rest();
        let is_end = |at: &usize| match rest.as_bytes()[*at..] {
            [b'\n' | b';', ..] | [b' ' | b'\t', b'#', ..] | [b'/', b'/', ..] => true,
            [b':', ..] => ends_token(&rest[at + 1..]),
            [b',' | b']' | b'}', ..] => self.in_brackets,
            _ => false,
        };
        let text = rest[..(0..rest.len()).find(is_end).unwrap_or(rest.len())].trim_end();
        if text.is_empty() {
            return self.fault("expected a value");
        }
        self.advance(text.len());
        Ok(text)
    }

    fn quoted(&mut self, quote: char) -> Result<String> {
        let (mut text, mut chars) = (String::new(), self.rest()[1..].chars());
        loop {
            text.push(match chars.next() {
                None | Some('\n') => return self.fault("the string has no closing quote"),
                Some('\'') if quote == '\'' && chars.as_str().starts_with('\'') => {
                    chars.next().unwrap_or(quote)
                }
                Some(end) if end == quote => break,
                Some('\\') if quote == '"' => match unescape(&mut chars) {
                    Some(meant) => meant,
                    None => return self.fault("the string has an unknown escape sequence"),
                },
                Some(other) => other,
            });
        }
        self.advance(self.rest().len() - chars.as_str().len());
        Ok(text)
    }
}

/// Takes what follows a backslash.
fn unescape(chars: &mut std::str::Chars) -> Option<char> {
    const LETTERS: &str = "0abtnvfre \"/\\N_LP";
    const MEANINGS: &str = "\0\x07\x08\t\n\x0b\x0c\r\x1b \"/\\\u{85}\u{a0}\u{2028}\u{2029}";
    let count = match chars.next()? {
        'x' => 2,
        'u' => 4,
        'U' => 8,
        letter => return MEANINGS.chars().nth(LETTERS.find(letter)?),
    };
    (0..count)
        .try_fold(0, |code, _| Some(code << 4 | chars.next()?.to_digit(16)?))
        .and_then(char::from_u32)
}
