//! Reads a command line as llc does: one dash or two, and a value after `=` or as the next word.

use crate::Failure;
use std::ffi::{OsStr, OsString};
use std::str::FromStr;

pub struct Flags<'a> {
    words: std::slice::Iter<'a, OsString>,
    /// The flag last given out, and what followed its `=`.
    name: &'a str,
    attached: Option<&'a str>,
    /// The words so far that are not flags.
    pub operands: Vec<&'a OsStr>,
}

/// What follows the dashes, if `word` is a flag.
pub fn name_of(word: &OsStr) -> Option<&str> {
    let rest = word.to_str()?.strip_prefix('-').filter(|rest| !rest.is_empty())?;
    Some(rest.strip_prefix('-').unwrap_or(rest))
}

/// The end of a message about an unknown `name`.
pub fn nearest<'a>(name: &str, dash: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let distances =
        known.into_iter().map(|known| (strsim::damerau_levenshtein(name, known), known));
    let near = distances.min().filter(|(distance, _)| *distance <= 1 + name.len() / 4);
    near.map(|(_, known)| format!("; did you mean `{dash}{known}`?")).unwrap_or_default()
}

impl<'a> Flags<'a> {
    pub fn new(words: &'a [OsString]) -> Self {
        Self { words: words.iter(), name: "", attached: None, operands: Vec::new() }
    }

    /// What `known` has for the next flag.
    pub fn next<T: Copy>(&mut self, known: &[(&str, T)]) -> Result<Option<T>, Failure> {
        while let Some(word) = self.words.next() {
            match name_of(word) {
                None => self.operands.push(word),
                Some("") => self.operands.extend(self.words.by_ref().map(OsString::as_os_str)),
                Some(flag) => {
                    (self.name, self.attached) =
                        flag.split_once('=').map_or((flag, None), |it| (it.0, Some(it.1)));
                    return Ok(Some(choose("flag", "-", self.name, known)?));
                }
            }
        }
        Ok(None)
    }

    pub fn path(&mut self) -> Result<&'a OsStr, Failure> {
        let value = self.attached.map(OsStr::new).or_else(|| Some(self.words.next()?));
        value.ok_or_else(|| Failure::new(format!("`-{}` needs a value", self.name)))
    }

    pub fn text(&mut self) -> Result<&'a str, Failure> {
        self.path()?
            .to_str()
            .ok_or_else(|| Failure::new(format!("the value of `-{}` is not UTF-8", self.name)))
    }

    pub fn number<T: FromStr>(&mut self) -> Result<T, Failure> {
        let text = self.text()?;
        text.parse()
            .map_err(|_| Failure::new(format!("`-{}` takes a number, not `{text}`", self.name)))
    }

    /// Whether a flag that needs no value is on.
    pub fn switch(&self) -> Result<bool, Failure> {
        match self.attached {
            None | Some("1" | "true") => Ok(true),
            Some("0" | "false") => Ok(false),
            Some(other) => {
                Err(Failure::new(format!("`-{}` is true or false, not `{other}`", self.name)))
            }
        }
    }
}

/// What `known` has for `name`, which is a `what` and is written after `dash`.
pub fn choose<T: Copy>(
    what: &str,
    dash: &str,
    name: &str,
    known: &[(&str, T)],
) -> Result<T, Failure> {
    known.iter().find(|entry| entry.0 == name).map(|entry| entry.1).ok_or_else(|| {
        let hint = nearest(name, dash, known.iter().map(|entry| entry.0));
        let hint = if hint.is_empty() { "; see `wavec --help`" } else { &hint };
        Failure::new(format!("unknown {what} `{dash}{name}`{hint}"))
    })
}
