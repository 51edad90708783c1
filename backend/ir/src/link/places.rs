//! One numbering of lines over all inputs, so that an instruction needs no more to name its source.

use crate::{Error, Symbol};

#[derive(Debug, Default)]
pub(super) struct Places(Vec<Span>);

/// The numbers after `base`, up to and including `end`, which stands for the input as a whole.
#[derive(Debug)]
struct Span {
    name: String,
    base: u32,
    end: u32,
    /// For bitcode, whose lines only count symbols: the name for each.
    symbols: Option<Vec<(u32, String)>>,
}

impl Places {
    /// Makes room for an input, and gives its index.
    pub fn add(&mut self, name: &str, lines: usize, has_lines: bool) -> Result<usize, Error> {
        let base = self.0.last().map_or(0, |span| span.end);
        let end = u32::try_from(base as usize + lines + 1)
            .map_err(|_| Error::at(0, "the inputs and libraries are larger than 4 GiB together"))?;
        self.0.push(Span { name: name.into(), base, end, symbols: (!has_lines).then(Vec::new) });
        Ok(self.0.len() - 1)
    }

    /// A source has no more line ends, or symbols, than bytes.
    pub fn add_source(&mut self, name: &str, source: &[u8]) -> Result<usize, Error> {
        self.add(name, source.len() + 1, !crate::read::bitcode::is_bitcode(source))
    }

    /// Remembers a symbol that still has its input's own line.
    pub fn note(&mut self, input: usize, symbol: &Symbol) {
        if let Some(symbols) = &mut self.0[input].symbols {
            symbols.push((symbol.line, symbol.name.clone()));
        }
    }

    /// What is added to the input's own lines.
    pub fn base(&self, input: usize) -> u32 {
        self.0[input].base
    }

    /// Renumbers an error that has the input's own line, or none.
    pub fn shift(&self, input: usize, error: Error) -> Error {
        let Span { base, end, .. } = self.0[input];
        Error { line: if error.line == 0 { end } else { base + error.line }, ..error }
    }

    fn span(&self, line: u32) -> Option<&Span> {
        self.0.get(self.0.partition_point(|span| span.end < line)).filter(|_| line != 0)
    }

    /// A place as a message about another one mentions it: `a.ll:3`.
    pub fn describe(&self, line: u32) -> String {
        match self.span(line) {
            Some(span) if span.name.is_empty() => "another input".into(),
            Some(span) if span.symbols.is_some() || line == span.end => span.name.clone(),
            Some(span) => format!("{}:{}", span.name, line - span.base),
            None => "another input".into(),
        }
    }

    pub fn locate(&self, mut error: Error) -> (Option<&str>, Error) {
        let Some(span) = self.span(error.line) else { return (None, error) };
        error.line = if error.line == span.end { 0 } else { error.line - span.base };
        if let Some(symbols) = &span.symbols {
            let line = std::mem::take(&mut error.line);
            if let Some((_, name)) = symbols.iter().find(|symbol| symbol.0 == line)
                && !error.cause.starts_with(&format!("`@{name}`"))
            {
                error.cause = format!("in `@{name}`: {}", error.cause);
            }
        }
        (Some(&*span.name).filter(|name| !name.is_empty()), error)
    }
}
