//! What follows the operands: `glc`, `offset:16`, `op_sel:[0,1]`, `dst_sel:WORD_1`. They may come in any order.

use std::ops::RangeInclusive;

use super::{Parser, Result, fault};

impl<'a> Parser<'a, '_> {
    /// Whether the operands have ended: nothing is left, or `name:` or one of `words` comes next.
    pub fn at_modifiers(&self, words: &[&str]) -> bool {
        let mut ahead = self.cursor;
        ahead.eat(",");
        match ahead.name() {
            Some(name) => ahead.peek() == Some(b':') && !ahead.eat("::") || words.contains(&name),
            None => ahead.is_done() || ahead.eat("::"),
        }
    }

    /// Calls `read` with the name of each modifier up to the end of the instruction. It reads any value, and
    /// says whether it knows the name.
    pub fn modifiers(
        &mut self,
        mut read: impl FnMut(&mut Self, &'a str) -> Result<bool>,
    ) -> Result<()> {
        self.placed_modifiers(|parser, name, _| read(parser, name))
    }

    /// The same, with where each modifier starts.
    pub fn placed_modifiers(
        &mut self,
        mut read: impl FnMut(&mut Self, &'a str, usize) -> Result<bool>,
    ) -> Result<()> {
        let mut seen = Vec::new();
        while !self.cursor.is_done() && !self.cursor.rest().starts_with("::") {
            if self.cursor.eat(",") && self.cursor.is_done() {
                break;
            }
            let start = self.cursor;
            // A modifier may be spelled as a register is: `a16`.
            let is_register = self.at_register();
            let name = match self.cursor.name() {
                Some(name) => name,
                None if start.is_done() => return start.expected("a modifier"),
                None => return fault(start.at(), "too many operands"),
            };
            if seen.contains(&name) {
                return fault(start.at(), format_args!("`{name}` is given twice"));
            }
            seen.push(name);
            match read(self, name, start.at())? {
                true => {}
                false if is_register => return fault(start.at(), "too many operands"),
                false => {
                    let cause = format_args!("this instruction has no modifier `{name}`");
                    return fault(start.at(), cause);
                }
            }
        }
        Ok(())
    }

    /// The `:N` of the modifier `name`.
    pub fn modifier_number(&mut self, name: &str, range: RangeInclusive<i64>) -> Result<i64> {
        self.cursor.expect(":")?;
        self.number_in(range, &format!("`{name}`"))
    }

    /// The `:[A, B, ..]` of the modifier `name`, with `width` bits for each number and the first in the lowest.
    pub fn modifier_list(
        &mut self,
        name: &str,
        width: u32,
        count: RangeInclusive<u32>,
    ) -> Result<u32> {
        self.cursor.expect(":")?;
        let (at, what) = (self.cursor.at(), format!("an element of `{name}`"));
        self.cursor.expect("[")?;
        let (mut bits, mut length) = (0, 0);
        while length == 0 || length < *count.end() && self.cursor.eat(",") {
            bits |= (self.number_in(0..=(1 << width) - 1, &what)? as u32) << (width * length);
            length += 1;
        }
        self.cursor.expect("]")?;
        if length < *count.start() {
            return fault(at, format_args!("`{name}` takes {} elements", count.start()));
        }
        Ok(bits)
    }

    /// The `:NAME` of a modifier, as an index into `names`.
    pub fn modifier_choice(&mut self, names: &[&str]) -> Result<usize> {
        self.cursor.expect(":")?;
        self.choice(names)
    }

    /// One of `names`, as its index.
    pub fn choice(&mut self, names: &[&str]) -> Result<usize> {
        match names.iter().position(|name| self.cursor.eat_word(name)) {
            Some(index) => Ok(index),
            None => self.cursor.expected(format_args!("one of {}", names.join(", "))),
        }
    }
}
