//! Attributes of functions, parameters and results, and calling conventions.

use super::{Reader, Result};
use crate::read::lower::attributes;
use crate::{Attributes, Extension, Param, Type, spelling};
use rustc_hash::FxHashMap;
use std::ops::Range;

#[derive(Default)]
pub(super) struct Groups<'a> {
    /// Where the list of each `attributes #N` starts.
    definitions: FxHashMap<u64, Vec<usize>>,
    /// The set that the attributes of a function's header, as written, stand for.
    sets: FxHashMap<&'a [u8], u32>,
}

impl<'a> Reader<'a> {
    /// `#N = { ... }`, after `attributes`.
    pub(super) fn attribute_group(&mut self) -> Result<()> {
        self.text.expect(b'#')?;
        let number = self.text.number()?;
        self.text.expect(b'=')?;
        if self.text.peek() != b'{' {
            return self.text.expect(b'{');
        }
        self.attributes.definitions.entry(number).or_default().push(self.text.at + 1);
        self.text.skip_brackets()
    }

    /// Steps over the attributes of a function or call.
    pub(super) fn skip_function_attributes(&mut self) -> Result<()> {
        loop {
            match self.text.peek() {
                b'#' if self.text.ahead(1).is_ascii_digit() => {
                    self.text.advance(1);
                    self.text.number()?;
                }
                b'"' => self.skip_string_attribute()?,
                b'a'..=b'z' if spelling::is_function_attribute(self.text.word()) => {
                    self.text.take_word();
                    self.attribute_argument()?;
                }
                _ => return Ok(()),
            }
        }
    }

    fn skip_string_attribute(&mut self) -> Result<()> {
        self.text.raw_string()?;
        if self.text.eat(b'=') {
            self.text.raw_string()?;
        }
        Ok(())
    }

    /// The text of `(...)` or `=N` after a keyword.
    fn attribute_argument(&mut self) -> Result<&'a [u8]> {
        if self.text.peek() != b'(' {
            return Ok(if self.text.eat(b'=') { self.text.take_word() } else { b"" });
        }
        let rest = self.text.rest();
        self.text.skip_brackets()?;
        Ok(rest[1..].split(|&byte| byte == b')').next().unwrap_or_default().trim_ascii())
    }

    /// The index in the module of the attributes that were skipped at `span`.
    pub(super) fn attribute_set(&mut self, span: Range<usize>) -> Result<u32> {
        let written = self.text.source[span.clone()].trim_ascii();
        if written.is_empty() {
            return Ok(0);
        }
        if let Some(&index) = self.attributes.sets.get(written) {
            return Ok(index);
        }
        let mut set = Attributes::default();
        let mut groups = Vec::new();
        self.visit(span.start, |reader| {
            while reader.text.at < span.end {
                match reader.text.eat(b'#') {
                    true => groups.push(reader.text.number()?),
                    false => reader.function_attribute(&mut set)?,
                }
            }
            Ok(())
        })?;
        // As in LLVM, a group that is never defined is empty.
        for group in groups {
            for at in self.attributes.definitions.get(&group).cloned().unwrap_or_default() {
                self.visit(at, |reader| {
                    while !reader.text.eat(b'}') {
                        reader.function_attribute(&mut set)?;
                    }
                    Ok(())
                })?;
            }
        }
        let index = self.lower.module.attributes.len() as u32;
        self.lower.module.attributes.push(set);
        self.attributes.sets.insert(written, index);
        Ok(index)
    }

    fn function_attribute(&mut self, set: &mut Attributes) -> Result<()> {
        let (key, value) = if self.text.peek() == b'"' {
            let key = self.text.text()?;
            (key, if self.text.eat(b'=') { self.text.text()? } else { "".into() })
        } else {
            let word = self.text.word();
            if word != b"align" && !spelling::is_function_attribute(word) {
                let words = spelling::FUNCTION_ATTRIBUTES.iter().copied();
                return Err(self.text.unknown_word("a function attribute", words));
            }
            self.text.advance(word.len());
            let value = self.attribute_argument()?;
            (String::from_utf8_lossy(word), String::from_utf8_lossy(value))
        };
        set.set(&key, &value);
        Ok(())
    }

    /// Reads the attributes of a parameter, argument or result into `param`.
    #[inline]
    pub(super) fn parameter_attributes(&mut self, param: &mut Param) -> Result<()> {
        while matches!(self.text.peek(), b'a'..=b'z' | b'"') && self.parameter_attribute(param)? {}
        Ok(())
    }

    fn parameter_attribute(&mut self, param: &mut Param) -> Result<bool> {
        if self.text.peek() == b'"' {
            param.is_hidden |= self.text.rest().starts_with(b"\"amdgpu-hidden-argument\"");
            return self.skip_string_attribute().map(|()| true);
        }
        let before = self.text;
        match self.text.take_word() {
            b"zeroext" => param.extension = Extension::Zero,
            b"signext" => param.extension = Extension::Sign,
            b"inreg" => param.inreg = true,
            b"noalias" => param.noalias = true,
            b"readonly" | b"readnone" => param.readonly = true,
            b"writeonly" => param.writeonly = true,
            b"byval" => param.byval = Some(self.type_argument()?),
            b"byref" => param.byref = Some(self.type_argument()?),
            b"sret" => param.sret = Some(self.type_argument()?),
            b"align" => {
                let bracketed = self.text.eat(b'(');
                param.align = Some(1 << self.alignment()?);
                if bracketed {
                    self.text.expect(b')')?;
                }
            }
            b"noundef"
            | b"nocapture"
            | b"nonnull"
            | b"nofree"
            | b"immarg"
            | b"returned"
            | b"noext"
            | b"nest"
            | b"writable"
            | b"dead_on_unwind"
            | b"dead_on_return"
            | b"allocalign"
            | b"allocptr"
            | b"captures"
            | b"dereferenceable"
            | b"range"
            | b"dereferenceable_or_null"
            | b"nofpclass"
            | b"initializes"
            | b"elementtype"
            | b"alignstack" => {
                if self.text.peek() == b'(' {
                    self.text.skip_brackets()?;
                }
            }
            word @ (b"inalloca" | b"preallocated" | b"swiftself" | b"swiftasync"
            | b"swifterror") => {
                let word = word.escape_ascii();
                return Err(before.error(format!("the attribute `{word}` is not supported")));
            }
            _ => {
                self.text = before;
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn type_argument(&mut self) -> Result<Type> {
        self.text.expect(b'(')?;
        let ty = self.sized_type()?;
        self.text.expect(b')')?;
        Ok(ty)
    }

    /// The number after `align`, as its base-2 logarithm.
    #[inline]
    pub(super) fn alignment(&mut self) -> Result<u8> {
        let at = self.text.at;
        let bytes = self.text.number()?;
        self.text.placed(at, attributes::alignment_in_bytes(bytes))
    }

    /// The number of the calling convention that comes next, or of C's.
    #[inline]
    pub(super) fn convention(&mut self) -> Result<u64> {
        let (before, word) = (self.text, self.text.word());
        let number = match word {
            b"cc" => {
                self.text.advance(word.len());
                self.text.digits(0).map(|(number, _)| number)
            }
            [b'c', b'c', b'0'..=b'9', ..] => self.text.digits(2).map(|(number, _)| number),
            [.., b'c', b'c'] | [b'a', b'm', b'd', ..] | [b's', b'p', b'i', b'r', ..] => {
                spelling::convention::parse(word)
            }
            _ => return Ok(0),
        };
        self.text.take_word();
        number.filter(|&number| spelling::convention::spell(number).is_some()).ok_or_else(|| {
            let words = spelling::convention::WORDS.iter().copied();
            before.unknown_word("a calling convention of this target", words)
        })
    }
}
