//! The place in the source, and the tokens that can be taken there.
//!
//! There is no token stream: the parser knows what may come next and asks for it. Between calls
//! the cursor rests on the first byte of a token, past any blanks and comments.

use super::{Result, shown, suggestion};
use crate::Error;
use memchr::{memchr, memchr_iter, memchr2, memchr2_iter, memchr3, memmem, memrchr};
use std::borrow::Cow;

const NAME: u8 = 1;
const BLANK: u8 = 2;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < 256 {
        classes[byte] = match byte as u8 {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'.' | b'$' | b'-' => NAME,
            b' ' | b'\t' | b'\r' | b'\n' | b';' | b'/' => BLANK,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

#[inline(always)]
pub(super) fn is_name_byte(byte: u8) -> bool {
    CLASSES[byte as usize] == NAME
}

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub source: &'a [u8],
    pub at: usize,
    pub line: u32,
}

impl<'a> Cursor<'a> {
    pub fn new(source: &'a [u8]) -> Self {
        let mut cursor = Self { source, at: 0, line: 1 };
        cursor.advance(0);
        cursor
    }

    /// A cursor elsewhere in the source, whose `line` means nothing.
    pub fn moved_to(self, at: usize) -> Self {
        let mut cursor = Self { at, ..self };
        cursor.advance(0);
        cursor
    }

    /// The next byte, or 0 at the end.
    #[inline(always)]
    pub fn peek(&self) -> u8 {
        self.ahead(0)
    }

    #[inline(always)]
    pub fn ahead(&self, bytes: usize) -> u8 {
        self.source.get(self.at + bytes).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub fn rest(&self) -> &'a [u8] {
        self.source.get(self.at..).unwrap_or_default()
    }

    pub fn is_at_end(&self) -> bool {
        self.at >= self.source.len()
    }

    /// Steps over a token of `bytes` bytes and the blanks after it.
    #[inline(always)]
    pub fn advance(&mut self, bytes: usize) {
        self.at += bytes;
        if self.peek() == b' ' {
            self.at += 1;
        }
        if CLASSES[self.peek() as usize] == BLANK {
            self.skip_blanks();
        }
    }

    fn skip_blanks(&mut self) {
        loop {
            match self.peek() {
                b' ' | b'\t' | b'\r' => self.at += 1,
                b'\n' => (self.at, self.line) = (self.at + 1, self.line + 1),
                b';' => self.at += memchr2(b'\n', b'\r', self.rest()).unwrap_or(self.rest().len()),
                b'/' if self.ahead(1) == b'*' => match memmem::find(&self.rest()[2..], b"*/") {
                    Some(len) => self.cross_lines(len + 4),
                    None => return,
                },
                _ => return,
            }
        }
    }

    fn cross_lines(&mut self, bytes: usize) {
        self.line += memchr_iter(b'\n', &self.rest()[..bytes]).count() as u32;
        self.at += bytes;
    }

    #[inline(always)]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.advance(1);
        }
        found
    }

    #[inline(always)]
    pub fn expect(&mut self, byte: u8) -> Result<()> {
        if self.eat(byte) { Ok(()) } else { Err(self.expected_token(&[byte])) }
    }

    /// Takes a comma that continues a list, and leaves one that starts attached metadata.
    #[inline]
    pub fn eat_list_comma(&mut self) -> bool {
        let before = *self;
        let found = self.eat(b',') && self.peek() != b'!';
        if !found {
            *self = before;
        }
        found
    }

    /// The keyword or bare name that comes next, without taking it. Empty if there is none.
    #[inline(always)]
    pub fn word(&self) -> &'a [u8] {
        let rest = self.rest();
        &rest[..rest.iter().position(|&byte| !is_name_byte(byte)).unwrap_or(rest.len())]
    }

    #[inline(always)]
    pub fn take_word(&mut self) -> &'a [u8] {
        let word = self.word();
        self.advance(word.len());
        word
    }

    #[inline(always)]
    pub fn eat_word<const N: usize>(&mut self, word: &[u8; N]) -> bool {
        let found = self.rest().first_chunk() == Some(word) && !is_name_byte(self.ahead(N));
        if found {
            self.advance(N);
        }
        found
    }

    #[inline(always)]
    pub fn expect_word<const N: usize>(&mut self, word: &[u8; N]) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected_token(word)) }
    }

    /// Takes one of `words`, which `parse` knows.
    #[inline]
    pub fn keyword<T>(
        &mut self,
        what: &str,
        parse: impl Fn(&[u8]) -> Option<T>,
        words: &[&[u8]],
    ) -> Result<T> {
        let word = self.word();
        let value = parse(word).ok_or_else(|| self.unknown_word(what, words.iter().copied()))?;
        self.advance(word.len());
        Ok(value)
    }

    /// The value and length of the digits `offset` bytes ahead, if they are a whole token and
    /// too few to overflow.
    #[inline(always)]
    pub fn digits(&self, offset: usize) -> Option<(u64, usize)> {
        let (mut value, mut len) = (0u64, 0);
        let end = loop {
            let byte = self.ahead(offset + len);
            if !byte.is_ascii_digit() {
                break byte;
            }
            value = value.wrapping_mul(10).wrapping_add(u64::from(byte - b'0'));
            len += 1;
        };
        ((1..20).contains(&len) && !is_name_byte(end)).then_some((value, len))
    }

    #[inline]
    pub fn number(&mut self) -> Result<u64> {
        let (value, len) = self.digits(0).ok_or_else(|| self.expected("a number"))?;
        self.advance(len);
        Ok(value)
    }

    /// The text between two quotes, its escapes as written.
    pub fn raw_string(&mut self) -> Result<&'a [u8]> {
        if self.peek() != b'"' {
            return Err(self.expected("a string"));
        }
        let rest = &self.rest()[1..];
        let mut ends = memchr2_iter(b'"', b'\n', rest).enumerate();
        let (lines, len) = ends
            .find(|end| rest[end.1] == b'"')
            .ok_or_else(|| self.error("this string has no closing quote"))?;
        self.line += lines as u32;
        self.advance(len + 2);
        Ok(&rest[..len])
    }

    /// What the string that comes next stands for.
    pub fn text(&mut self) -> Result<Cow<'a, str>> {
        let at = self.at;
        let text = match unescape(self.raw_string()?) {
            Cow::Borrowed(bytes) => str::from_utf8(bytes).ok().map(Cow::Borrowed),
            Cow::Owned(bytes) => String::from_utf8(bytes).ok().map(Cow::Owned),
        };
        text.ok_or_else(|| self.error_at(at, "this string is not UTF-8"))
    }

    pub fn string(&mut self) -> Result<String> {
        self.text().map(Cow::into_owned)
    }

    /// The bare or quoted name after the sigil that comes next, its escapes as written.
    #[inline]
    pub fn name(&mut self) -> Result<&'a [u8]> {
        self.at += 1;
        if self.peek() == b'"' {
            return self.raw_string();
        }
        match self.word() {
            [] => Err(self.expected("a name")),
            name => {
                self.advance(name.len());
                Ok(name)
            }
        }
    }

    /// Steps over the bracket that comes next and all up to its partner.
    pub fn skip_brackets(&mut self) -> Result<()> {
        let start = self.at;
        let mut depth = 0usize;
        while !self.is_at_end() {
            match self.peek() {
                b'(' | b'[' | b'{' | b'<' => depth += 1,
                b')' | b']' | b'}' | b'>' if depth == 1 => {
                    self.advance(1);
                    return Ok(());
                }
                _ if depth == 0 => return Err(self.expected("an opening bracket")),
                b')' | b']' | b'}' | b'>' => depth -= 1,
                b'"' => {
                    self.raw_string()?;
                    continue;
                }
                b'\n' | b';' | b'/' => {
                    let before = self.at;
                    self.skip_blanks();
                    if self.at != before {
                        continue;
                    }
                }
                _ => {}
            }
            self.at += 1;
        }
        Err(self.error_at(start, "this bracket is never closed"))
    }

    /// Steps over a function's body, looking only at braces, strings and comments. False if the
    /// source ends first.
    pub fn skip_body(&mut self) -> bool {
        let (source, mut at, mut depth) = (self.source, self.at, 0usize);
        'search: while let Some(len) = memchr3(b'}', b'"', b';', &source[at..]) {
            for found in memchr2_iter(b'{', b'/', &source[at..at + len]) {
                match &source[at + found..] {
                    [b'{', ..] => depth += 1,
                    [b'/', b'*', comment @ ..] => {
                        let Some(len) = memmem::find(comment, b"*/") else { return false };
                        at += found + len + 4;
                        continue 'search;
                    }
                    _ => {}
                }
            }
            at += len + 1;
            let len = match source[at - 1] {
                b'"' => memchr(b'"', &source[at..]),
                b';' => memchr2(b'\n', b'\r', &source[at..]),
                _ if depth > 1 => {
                    depth -= 1;
                    continue;
                }
                _ => {
                    self.cross_lines(at - self.at);
                    self.advance(0);
                    return true;
                }
            };
            let Some(len) = len else { return false };
            at += len + 1;
        }
        false
    }

    #[cold]
    pub fn error(&self, cause: impl Into<String>) -> Box<Error> {
        self.error_at(self.at, cause)
    }

    #[cold]
    pub fn error_at(&self, at: usize, cause: impl Into<String>) -> Box<Error> {
        let before = &self.source[..at.min(self.source.len())];
        let line = memchr_iter(b'\n', before).count() as u32 + 1;
        let column = before.len() - memrchr(b'\n', before).map_or(0, |newline| newline + 1);
        Box::new(Error { line, column: column as u32 + 1, cause: cause.into() })
    }

    /// Puts an error that has no place yet at `at`.
    #[inline]
    pub fn placed<T>(&self, at: usize, result: Result<T>) -> Result<T> {
        result.map_err(|error| if error.line == 0 { self.error_at(at, error.cause) } else { error })
    }

    #[cold]
    pub fn expected(&self, what: &str) -> Box<Error> {
        let found = match self.peek() {
            _ if self.is_at_end() => "the end of the input".into(),
            b'%' | b'@' | b'!' | b'#' => {
                let name = Self { at: self.at + 1, ..*self }.word();
                format!("`{}{}`", self.peek() as char, shown(name))
            }
            byte if is_name_byte(byte) => format!("`{}`", shown(self.word())),
            byte if byte.is_ascii_graphic() => format!("`{}`", byte as char),
            byte => format!("the byte {byte:#04x}"),
        };
        self.error(format!("expected {what}, found {found}"))
    }

    #[cold]
    fn expected_token(&self, token: &[u8]) -> Box<Error> {
        self.expected(&format!("`{}`", shown(token)))
    }

    /// The error for a next token that is none of `words`. `what` has its article: "a type".
    #[cold]
    pub fn unknown_word<'w>(
        &self,
        what: &str,
        words: impl Iterator<Item = &'w [u8]>,
    ) -> Box<Error> {
        let mut error = self.expected(what);
        error.cause += &suggestion("", self.word(), words);
        error
    }
}

/// Replaces `\\` and `\XX`.
pub(super) fn unescape(raw: &[u8]) -> Cow<'_, [u8]> {
    if !raw.contains(&b'\\') {
        return Cow::Borrowed(raw);
    }
    let digit = |byte: u8| (byte as char).to_digit(16).unwrap_or(0) as u8;
    let (mut bytes, mut rest) = (Vec::with_capacity(raw.len()), raw);
    loop {
        let (byte, len) = match *rest {
            [] => return Cow::Owned(bytes),
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => {
                (digit(high) << 4 | digit(low), 3)
            }
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[len..];
    }
}
