//! The lexer: a place in one statement, and the words, numbers and strings that can be read there.
//!
//! A cursor is `Copy`, so looking ahead is reading from a copy. It always rests on a token, never on a space.

use std::fmt::Display;

/// What is wrong with a statement.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// Bytes from the start of the statement's line.
    pub at: usize,
    pub cause: String,
}

pub(crate) type Result<T> = std::result::Result<T, Fault>;

pub(crate) fn fault<T>(at: usize, cause: impl Display) -> Result<T> {
    Err(Fault { at, cause: cause.to_string() })
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Cursor<'a> {
    text: &'a str,
    at: usize,
}

pub(crate) fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$')
}

impl<'a> Cursor<'a> {
    /// `text` is one line with no comments.
    pub fn new(text: &'a str) -> Cursor<'a> {
        let mut cursor = Cursor { text, at: 0 };
        cursor.advance(0);
        cursor
    }

    pub fn at(&self) -> usize {
        self.at
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    pub fn is_done(&self) -> bool {
        self.at == self.text.len()
    }

    pub fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    /// Takes `length` bytes, and skips the spaces after them.
    pub fn advance(&mut self, length: usize) -> &'a str {
        let taken = &self.rest()[..length];
        self.at += length;
        while self.peek().is_some_and(|byte| byte.is_ascii_whitespace()) {
            self.at += 1;
        }
        taken
    }

    /// Takes the punctuation `text`, if it is next.
    pub fn eat(&mut self, text: &str) -> bool {
        let is_next = self.rest().starts_with(text);
        if is_next {
            self.advance(text.len());
        }
        is_next
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { self.expected(format_args!("`{text}`")) }
    }

    pub fn expected<T>(&self, what: impl Display) -> Result<T> {
        const LONGEST_QUOTE: usize = 40;
        let length = self.peek_word().len().min(LONGEST_QUOTE);
        match self.rest().chars().next() {
            None => fault(self.at, format_args!("expected {what}, but the line ends")),
            Some(first) if length == 0 => {
                fault(self.at, format_args!("expected {what}, not `{}`", first.escape_debug()))
            }
            Some(_) => {
                fault(self.at, format_args!("expected {what}, not `{}`", &self.rest()[..length]))
            }
        }
    }

    pub fn finish(&self) -> Result<()> {
        if self.is_done() { Ok(()) } else { self.expected("the end of the line") }
    }

    /// The letters, digits, `_`, `.` and `$` that come next. There may be none.
    pub fn peek_word(&self) -> &'a str {
        let rest = self.rest();
        &rest[..rest.bytes().position(|byte| !is_name_byte(byte)).unwrap_or(rest.len())]
    }

    pub fn word(&mut self) -> &'a str {
        self.advance(self.peek_word().len())
    }

    /// A word that is not a number.
    pub fn peek_name(&self) -> Option<&'a str> {
        let word = self.peek_word();
        let digits =
            word.strip_prefix('.').filter(|rest| rest.bytes().all(|it| it.is_ascii_digit()));
        let is_number = word.starts_with(|first: char| first.is_ascii_digit())
            || digits.is_some_and(|digits| !digits.is_empty());
        (!word.is_empty() && !is_number).then_some(word)
    }

    pub fn name(&mut self) -> Option<&'a str> {
        self.peek_name().map(|name| self.advance(name.len()))
    }

    /// Takes the word `word`, if it is next.
    pub fn eat_word(&mut self, word: &str) -> bool {
        self.peek_word() == word && self.eat(word)
    }

    /// Takes the word `word` and the punctuation `then`, if both are next: `neg(` or `offset:`.
    pub fn eat_pair(&mut self, word: &str, then: &str) -> bool {
        let mut ahead = *self;
        let are_next = ahead.eat_word(word) && ahead.eat(then);
        if are_next {
            *self = ahead;
        }
        are_next
    }

    /// Takes a number with a point or an exponent, and any minus sign before it.
    pub fn float(&mut self) -> Option<f64> {
        let mut ahead = *self;
        let sign = if ahead.eat("-") { -1.0 } else { 1.0 };
        let (rest, word) = (ahead.rest(), ahead.peek_word());
        let starts_well = word.starts_with(|first: char| first.is_ascii_digit() || first == '.');
        if !starts_well || !word.contains(['.', 'e', 'E']) || word.contains(['x', 'X']) {
            return None;
        }
        let mut length = word.len();
        if word.ends_with(['e', 'E']) && rest[length..].starts_with(['+', '-']) {
            length += 1 + rest[length + 1..].bytes().take_while(u8::is_ascii_digit).count();
        }
        let value: f64 = ahead.advance(length).parse().ok()?;
        *self = ahead;
        Some(sign * value)
    }

    /// Takes an integer of up to 64 bits with no sign: decimal, `0x` hex, `0b` binary, or octal after a zero.
    pub fn integer(&mut self) -> Result<i64> {
        let (at, word) = (self.at, self.word());
        let bare = word.trim_end_matches(['u', 'U', 'l', 'L']);
        let (digits, radix) = match bare.as_bytes() {
            [b'0', b'x' | b'X', ..] => (&bare[2..], 16),
            [b'0', b'b' | b'B', ..] => (&bare[2..], 2),
            [b'0', _, ..] => (&bare[1..], 8),
            _ => (bare, 10),
        };
        match u64::from_str_radix(digits, radix) {
            Ok(value) => Ok(value as i64),
            Err(error) if *error.kind() == std::num::IntErrorKind::PosOverflow => {
                fault(at, "the number does not fit in 64 bits")
            }
            Err(_) => fault(at, format_args!("`{word}` is not an integer")),
        }
    }

    /// Takes the bytes between two `quote`s, with C's escapes.
    pub fn quoted(&mut self, quote: u8) -> Result<Vec<u8>> {
        if self.peek() != Some(quote) {
            return self.expected("a string");
        }
        let (text, mut bytes, mut next) = (self.rest().as_bytes(), Vec::new(), 1);
        loop {
            let (byte, length) = match &text[next..] {
                [] | [b'\\'] => return fault(self.at, "the string has no closing quote"),
                [byte, ..] if *byte == quote => break,
                [b'\\', escape @ ..] => match unescape(escape) {
                    Some((byte, length)) => (byte, 1 + length),
                    None => return fault(self.at + next, "unknown escape sequence"),
                },
                [byte, ..] => (*byte, 1),
            };
            bytes.push(byte);
            next += length;
        }
        self.advance(next + 1);
        Ok(bytes)
    }

    /// Takes a string that must be text.
    pub fn string(&mut self) -> Result<String> {
        let at = self.at;
        String::from_utf8(self.quoted(b'"')?).or_else(|_| fault(at, "the string is not UTF-8"))
    }
}

/// The byte that the text after a backslash stands for, and that text's length.
fn unescape(text: &[u8]) -> Option<(u8, usize)> {
    let number = |digits: &[u8], radix: u32| {
        let values = digits.iter().map_while(|&digit| char::from(digit).to_digit(radix));
        values.fold((0u32, 0), |(sum, count), digit| (sum.wrapping_mul(radix) | digit, count + 1))
    };
    Some(match text[0] {
        b'0'..=b'7' => {
            let (value, length) = number(&text[..text.len().min(3)], 8);
            (u8::try_from(value).ok()?, length)
        }
        b'x' | b'X' => match number(&text[1..], 16) {
            (_, 0) => return None,
            (value, length) => (value as u8, 1 + length),
        },
        b'b' => (8, 1),
        b'f' => (12, 1),
        b'n' => (b'\n', 1),
        b'r' => (b'\r', 1),
        b't' => (b'\t', 1),
        byte @ (b'"' | b'\'' | b'\\') => (byte, 1),
        _ => return None,
    })
}
