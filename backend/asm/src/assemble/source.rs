//! The lines of the file and of the expansions in progress, without their comments.

use std::rc::Rc;

use crate::parse::{Cursor, Result, fault};
use crate::text::text_of;

/// How deep macros and repetitions may nest.
const MAX_DEPTH: u32 = 100;
/// How much text they may make in all.
const MAX_EXPANDED_BYTES: u64 = 1 << 26;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Position {
    pub line: u32,
    pub column: u32,
    /// The line that uses the outermost macro in progress; zero with none.
    pub call: u32,
}

/// Whole lines as they are written, and the number of the first.
#[derive(Clone, Debug)]
pub(super) struct Body {
    pub text: Rc<str>,
    pub first_line: u32,
}

struct Frame {
    body: Body,
    /// The next line's first byte, and its number.
    at: usize,
    line: u32,
    /// How many more times the body is read after this.
    repeats: u64,
    call: u32,
    depth: u32,
    /// How many conditions were open when it began.
    conditions: usize,
}

pub(super) struct Source {
    /// The file is first, and stays.
    frames: Vec<Frame>,
    comment: Option<Position>,
    is_utf8: bool,
    expanded: u64,
    /// How many macros have been expanded.
    pub expansions: u64,
}

impl Frame {
    fn take_line(&mut self) -> Option<&str> {
        let line = self.body.text[self.at..].split_inclusive('\n').next()?;
        self.at += line.len();
        self.line += 1;
        Some(line)
    }
}

/// Copies `line` with spaces for a comment inside it, so that columns hold. `comment` has the column at which a
/// comment that is still open started.
fn strip(line: &str, comment: &mut Option<usize>, out: &mut String) {
    out.clear();
    if comment.is_none() && line.trim_start().starts_with('#') {
        return;
    }
    let mut rest = line;
    while !rest.is_empty() {
        let length = match rest.as_bytes() {
            _ if comment.is_some() => {
                let end = rest.find("*/").map(|at| at + 2);
                *comment = comment.filter(|_| end.is_none());
                let length = end.unwrap_or(rest.len());
                out.extend(std::iter::repeat_n(' ', length));
                rest = &rest[length..];
                continue;
            }
            [b';', ..] | [b'/', b'/', ..] => break,
            [b'/', b'*', ..] => {
                *comment = Some(out.len());
                out.push_str("  ");
                rest = &rest[2..];
                continue;
            }
            [b'"', ..] => quoted_length(rest),
            [b'\'', _, b'\'', ..] => 3,
            [b'\'', b'\\', _, b'\'', ..] => 4,
            [_, after @ ..] => {
                1 + after.iter().position(|it| b";/\"'".contains(it)).unwrap_or(after.len())
            }
            [] => break,
        };
        out.push_str(&rest[..length]);
        rest = &rest[length..];
    }
    out.truncate(out.trim_end().len());
}

/// The length of the string that `text` starts with, quotes included; all, if it does not end.
pub(super) fn quoted_length(text: &str) -> usize {
    let mut is_escaped = false;
    let end = text.bytes().skip(1).position(|byte| {
        let ends = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        ends
    });
    end.map_or(text.len(), |end| end + 2)
}

impl Source {
    pub fn new(bytes: &[u8]) -> Source {
        let body = Body { text: text_of(bytes).into(), first_line: 1 };
        let file = Frame { body, at: 0, line: 1, repeats: 0, call: 0, depth: 0, conditions: 0 };
        let is_utf8 = str::from_utf8(bytes).is_ok();
        Source { frames: vec![file], comment: None, is_utf8, expanded: 0, expansions: 0 }
    }

    /// A start for the names of temporary labels that the file does not use.
    pub fn unused_prefix(&self) -> String {
        const USUAL: &str = ".Ltmp";
        let uses = self.frames[0].body.text.split(USUAL).skip(1);
        let longest =
            uses.map(|rest| 1 + rest.bytes().take_while(|&byte| byte == b'_').count()).max();
        USUAL.to_owned() + &"_".repeat(longest.unwrap_or(0))
    }

    fn top(&self) -> &Frame {
        &self.frames[self.frames.len() - 1]
    }

    fn top_mut(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("the file stays")
    }

    /// Of byte `at` of the line last read.
    pub fn position(&self, at: usize) -> Position {
        Position { line: self.top().line - 1, column: at as u32 + 1, call: self.top().call }
    }

    pub fn open_comment(&self) -> Option<Position> {
        self.comment
    }

    /// A comment may be in any encoding, but a string would get the wrong bytes.
    pub fn check_text(&self, line: &str) -> Result<()> {
        match (!self.is_utf8).then(|| line.find(char::REPLACEMENT_CHARACTER)).flatten() {
            Some(at) => fault(at, "the text is not UTF-8"),
            None => Ok(()),
        }
    }

    pub fn next_line(&mut self, out: &mut String) -> bool {
        while !self.next_line_here(out) {
            let top = self.top_mut();
            match top.repeats.checked_sub(1) {
                Some(repeats) => {
                    (top.at, top.line, top.repeats) = (0, top.body.first_line, repeats)
                }
                None if top.depth == 0 => return false,
                None => drop(self.frames.pop()),
            }
        }
        true
    }

    /// The next line of the innermost expansion alone.
    fn next_line_here(&mut self, out: &mut String) -> bool {
        const EARLIER_LINE: usize = usize::MAX;
        let mut comment = self.comment.map(|_| EARLIER_LINE);
        let Some(line) = self.top_mut().take_line() else { return false };
        strip(line, &mut comment, out);
        if comment != Some(EARLIER_LINE) {
            self.comment = comment.map(|at| self.position(at));
        }
        true
    }

    /// Takes the lines up to one that starts with one of `ends`, or all if there is none. Each line that starts with
    /// one of `starts` has an end of its own.
    pub fn take_body(&mut self, starts: &[&str], ends: &[&str]) -> Option<Body> {
        let (start, first_line) = (self.top().at, self.top().line);
        let (mut line, mut depth) = (String::new(), 0);
        loop {
            let end = self.top().at;
            if !self.next_line_here(&mut line) {
                return None;
            }
            let word = Cursor::new(&line).peek_word();
            let is_in = |words: &[&str]| words.iter().any(|it| it.eq_ignore_ascii_case(word));
            if is_in(ends) && depth == 0 {
                return Some(Body { text: self.top().body.text[start..end].into(), first_line });
            }
            depth += i32::from(is_in(starts)) - i32::from(is_in(ends));
        }
    }

    /// The same for text in another language, whose comments are not ours.
    pub fn take_foreign(&mut self, end: &str) -> Option<Body> {
        let top = self.top_mut();
        let (start, first_line) = (top.at, top.line);
        loop {
            let at = top.at;
            if Cursor::new(top.take_line()?).peek_word() == end {
                return Some(Body { text: top.body.text[start..at].into(), first_line });
            }
        }
    }

    /// How many more bytes expansions may make.
    pub fn room(&self) -> usize {
        MAX_EXPANDED_BYTES.saturating_sub(self.expanded) as usize
    }

    pub fn check_room(&self, bytes: u64) -> std::result::Result<(), String> {
        match bytes > self.room() as u64 {
            true => Err(format!(
                "macros and repetitions make over {} MiB of text",
                MAX_EXPANDED_BYTES >> 20
            )),
            false => Ok(()),
        }
    }

    /// Reads each of `bodies` `times` times before going on. `conditions` is how many are open.
    pub fn push(
        &mut self,
        bodies: Vec<Body>,
        times: u64,
        conditions: usize,
        is_macro: bool,
    ) -> std::result::Result<(), String> {
        let bytes: u64 = bodies.iter().map(|body| body.text.len() as u64 + 1).sum();
        let (depth, position) = (self.top().depth + 1, self.position(0));
        self.check_room(bytes.saturating_mul(times))?;
        self.expanded += bytes * times;
        if depth > MAX_DEPTH {
            return Err(format!("macros and repetitions nest over {MAX_DEPTH} deep"));
        }
        let call = if position.call == 0 && is_macro { position.line } else { position.call };
        for body in bodies.into_iter().rev().filter(|_| times > 0) {
            let (line, repeats) = (body.first_line, times - 1);
            self.frames.push(Frame { body, at: 0, line, repeats, call, depth, conditions });
        }
        Ok(())
    }

    /// Leaves the innermost macro or repetition, and gives the number of conditions that were open when it began.
    pub fn exit_macro(&mut self) -> Option<usize> {
        let Frame { depth, conditions, .. } = *self.top();
        let outer = self.frames.iter().rposition(|frame| frame.depth < depth)?;
        self.frames.truncate(outer + 1);
        Some(conditions)
    }

    pub fn stop(&mut self) {
        self.frames.truncate(1);
        self.frames[0].at = self.frames[0].body.text.len();
    }
}
