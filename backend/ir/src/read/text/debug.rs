//! The debug locations of instructions.

use super::cursor::unescape;
use super::{Reader, Result};
use crate::read::lower::metadata::Item;
use crate::{FunctionId, Location};

impl<'a> Reader<'a> {
    /// The named fields of a node such as `!DILocation(line: 3, scope: !7)`.
    fn fields<const N: usize>(&mut self, node: usize, names: [&[u8]; N]) -> Result<[Item<'a>; N]> {
        let mut found = [Item::Other; N];
        self.visit(node, |reader| {
            if !reader.text.eat(b'!')
                || !reader.text.take_word().starts_with(b"DI")
                || !reader.text.eat(b'(')
            {
                return Ok(());
            }
            reader.list(b')', |reader| {
                let name = reader.text.take_word();
                if let Some(at) =
                    names.iter().position(|&it| it == name).filter(|_| reader.text.eat(b':'))
                {
                    found[at] = match reader.text.peek() {
                        b'"' => Item::String(reader.text.raw_string()?),
                        b'0'..=b'9' => Item::Integer(reader.text.number()?),
                        _ => reader.item()?,
                    };
                }
                reader.skip_operand()
            })
        })?;
        Ok(found)
    }

    fn file_of(&mut self, scope: usize) -> Result<Option<u32>> {
        if let Some(&file) = self.lower.source_files.get(&scope) {
            return Ok(Some(file));
        }
        let [Item::Node(node)] = self.fields(scope, [b"file"])? else { return Ok(None) };
        let file = match self.lower.source_files.get(&node) {
            Some(&file) => file,
            None => {
                let [Item::String(directory), Item::String(name)] =
                    self.fields(node, [b"directory", b"filename"])?
                else {
                    return Ok(None);
                };
                self.lower.module.locations.add_file(&unescape(directory), &unescape(name))
            }
        };
        self.lower.source_files.extend([(scope, file), (node, file)]);
        Ok(Some(file))
    }

    /// Gives the current line the location at `node`, unless it has one.
    pub(super) fn locate(&mut self, node: usize) -> Result<()> {
        let [Item::Integer(line), column, Item::Node(scope)] =
            self.fields(node, [b"line", b"column", b"scope"])?
        else {
            return Ok(());
        };
        let (file, column) =
            (self.file_of(scope)?, if let Item::Integer(it) = column { it as u32 } else { 0 });
        let lines = &mut self.lower.module.locations.lines;
        if let Some(file) = file.filter(|_| lines.last().is_none_or(|it| it.0 < self.lower.line)) {
            lines.push((
                self.lower.line,
                Location { file, line: line as u32, column },
                FunctionId::NONE,
            ));
        }
        Ok(())
    }
}
