//! The assembler: from statements to an object.
//!
//! It makes one pass. An operand whose value is not yet known takes a literal, so every instruction has its size
//! at once and a label never moves. What depends on later lines is filled in at the end.
//! Only an erratum of [`branches`] can make it start again.

mod branches;
mod conditions;
mod data;
mod directives;
mod evaluate;
mod finish;
mod fixups;
mod kernels;
pub(crate) mod listing;
mod macros;
mod notes;
mod sections;
mod source;
mod symbols;

use std::ops::RangeInclusive;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use wavec_object::Section;
use wavec_target::Target;
use wavec_target::abi::Abi;

use crate::parse::expression::{Expression, SymbolId};
use crate::parse::mnemonic::Mnemonics;
use crate::parse::{Cursor, Parser, Pending, Result, fault};
use branches::Padding;
use fixups::{Field, Fixup};
use listing::Listing;
use source::{Position, Source};
use symbols::{Place, Symbols};

pub use notes::stated_target;

/// What the assembler makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Output {
    /// The statements as the assembler understands them.
    Listing {
        encodings: bool,
    },
    Relocatable,
    /// What the driver of the OS loads.
    Loadable,
}

/// What is wrong with one line, or with the whole file if `line` is zero.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Diagnostic {
    pub line: u32,
    /// In bytes, from 1.
    pub column: u32,
    pub cause: String,
}

/// The output and the faults. With any fault, a listing has the good lines, and an object is empty.
/// The `symbols` are set before the first line.
pub fn assemble(
    abi: Abi,
    source: &[u8],
    symbols: &[(String, i64)],
    output: Output,
) -> (Vec<u8>, Vec<Diagnostic>) {
    if let Some(error) = crate::text::other_file(source) {
        return (Vec::new(), vec![error]);
    }
    let mut padding = Padding::default();
    loop {
        let mut assembler = Assembler { padding, ..Assembler::new(abi, source, output) };
        for (name, value) in symbols {
            let set = assembler.symbols.set(name, Expression::Number(*value), true);
            set.expect("there are no labels yet");
        }
        assembler.run();
        let (bytes, errors) = (assembler.finish(), assembler.sorted_errors());
        match assembler.padding.again().filter(|_| errors.is_empty()) {
            Some(next) => padding = next,
            None => return (bytes, errors),
        }
    }
}

/// The code of a piece of inline assembly, which may refer to nothing outside itself.
///
/// # Errors
///
/// The line, column and cause of its first fault.
pub fn assemble_fragment(target: &Target, text: &str) -> std::result::Result<Vec<u8>, String> {
    let mut assembler =
        Assembler::new(Abi::default_for(*target), text.as_bytes(), Output::Loadable);
    assembler.is_fragment = true;
    assembler.run();
    assembler.apply_fixups();
    match assembler.sorted_errors().first() {
        Some(Diagnostic { line, column, cause }) => {
            Err(format!("line {line}, column {column}: {cause}"))
        }
        None => Ok(assembler.sections.swap_remove(0).bytes),
    }
}

struct Assembler {
    abi: Abi,
    output: Output,
    is_fragment: bool,
    mnemonics: Mnemonics,
    source: Source,
    conditions: Vec<conditions::Condition>,
    macros: FxHashMap<String, Rc<macros::Macro>>,
    symbols: Symbols,
    sections: Vec<Section>,
    selection: sections::Selection,
    /// The bytes of all sections, and their alignments, but for those that take no room in the file.
    stored: u64,
    fixups: Vec<Fixup>,
    padding: Padding,
    /// A relocation's `symbol` is still the number of a [`SymbolId`].
    relocations: Vec<(usize, wavec_object::Relocation, Position)>,
    blocks: Vec<kernels::Block>,
    /// Each kernel that has a descriptor, and where that is written.
    kernels: Vec<(SymbolId, Position)>,
    notes: notes::Notes,
    listing: Listing,
    errors: FxHashSet<Diagnostic>,
}

impl Assembler {
    fn new(abi: Abi, source: &[u8], output: Output) -> Assembler {
        let source = Source::new(source);
        let mut assembler = Assembler {
            abi,
            output,
            is_fragment: false,
            mnemonics: Mnemonics::new(abi.target),
            symbols: Symbols::new(abi.target, source.unused_prefix()),
            source,
            conditions: Vec::new(),
            macros: FxHashMap::default(),
            sections: Vec::new(),
            selection: sections::Selection::default(),
            stored: 0,
            fixups: Vec::new(),
            padding: Padding::default(),
            relocations: Vec::new(),
            blocks: Vec::new(),
            kernels: Vec::new(),
            notes: notes::Notes::default(),
            listing: Listing::new(output),
            errors: FxHashSet::default(),
        };
        assembler.start_in_text();
        assembler
    }

    fn run(&mut self) {
        let mut line = String::new();
        while self.next_statement(&mut line) {
            let result = self.statement(Cursor::new(&line));
            self.report(result);
        }
        self.close_conditions();
        if let Some(start) = self.source.open_comment() {
            self.error(start, "the comment has no `*/`");
        }
    }

    /// The next line that no condition leaves out and that is not itself a condition.
    fn next_statement(&mut self, line: &mut String) -> bool {
        while self.source.next_line(line) {
            let cursor = Cursor::new(line);
            match self.condition(cursor) {
                Ok(false) if !cursor.is_done() && !self.is_skipping() => {
                    match self.source.check_text(line) {
                        Ok(()) => return true,
                        error => self.report(error),
                    }
                }
                result => self.report(result.map(drop)),
            }
        }
        false
    }

    fn statement(&mut self, mut cursor: Cursor) -> Result<()> {
        while !cursor.is_done() {
            let (start, at) = (cursor, cursor.at());
            let name = match cursor.peek() {
                Some(b'"') => cursor.string()?.into(),
                _ => std::borrow::Cow::from(cursor.word()),
            };
            if !name.is_empty() && cursor.eat(":") {
                let here = self.here();
                let id = match start.peek() {
                    Some(b'"') => self.symbols.define_named_label(&name, here),
                    _ => self.symbols.define_label(&name, here),
                };
                let id = id.or_else(|cause| fault(at, cause))?;
                self.listing.label(&self.symbols, id);
                if self.condition(cursor)? {
                    break;
                }
            } else if !name.is_empty() && !cursor.rest().starts_with("==") && cursor.eat("=") {
                return self.assign(at, &name, &mut cursor, true);
            } else if let Some(known) = self.macros.get(&*name).cloned() {
                return self.expand(at, &known, cursor);
            } else if name.starts_with('.') {
                self.directive(at, &name, &mut cursor)?;
                return cursor.finish();
            } else {
                return self.instruction(start);
            }
        }
        Ok(())
    }

    fn instruction(&mut self, cursor: Cursor) -> Result<()> {
        let (start, mut bytes) = (self.here(), Vec::new());
        self.symbols.stand_at(start, self.source.position(cursor.at()));
        let mut parser = Parser::new(self.abi.target, cursor, &mut self.symbols);
        let instruction = parser.instruction(&self.mnemonics, &mut bytes)?;
        let pending = parser.pending;
        self.emit(cursor.at(), &bytes)?;
        self.symbols.count_registers(&instruction);
        self.listing.instruction(
            &mut self.symbols,
            &instruction,
            pending.as_ref().map(|it| &it.1),
            &bytes,
        );
        if let Some((at, pending)) = pending {
            let end = start.offset + bytes.len() as u64;
            let (field, offset, expression) = match pending {
                Pending::Branch(label) => (self.branch(at, instruction)?, start.offset, label),
                Pending::Literal(value) => {
                    (Field::Literal, end - fixups::LITERAL_BYTES as u64, value)
                }
            };
            let (place, position) = (Place { offset, ..start }, self.source.position(at));
            self.fixups.push(Fixup { field, place, expression, position });
        }
        Ok(())
    }

    /// Reads with the instruction parser, and moves `cursor` on.
    fn read<'a, T>(
        &mut self,
        cursor: &mut Cursor<'a>,
        read: impl FnOnce(&mut Parser<'a, '_>) -> Result<T>,
    ) -> Result<T> {
        self.symbols.stand_at(self.here(), self.source.position(cursor.at()));
        let mut parser = Parser::new(self.abi.target, *cursor, &mut self.symbols);
        let result = read(&mut parser);
        *cursor = parser.cursor;
        self.listing.dots(&mut self.symbols);
        result
    }

    fn expression(&mut self, cursor: &mut Cursor) -> Result<Expression> {
        self.read(cursor, |parser| parser.expression())
    }

    /// An expression whose value is known here. It may hold the distance between earlier labels.
    fn number(&mut self, cursor: &mut Cursor) -> Result<i64> {
        let (at, expression) = (cursor.at(), self.expression(cursor)?);
        self.symbols.absolute(&expression).or_else(|cause| fault(at, cause))
    }

    fn number_in(
        &mut self,
        cursor: &mut Cursor,
        range: RangeInclusive<i64>,
        what: &str,
    ) -> Result<i64> {
        let (at, value) = (cursor.at(), self.number(cursor)?);
        if !range.contains(&value) {
            let (least, greatest) = range.into_inner();
            return fault(
                at,
                format_args!("{what} must be from {least} to {greatest}, not {value}"),
            );
        }
        Ok(value)
    }

    fn symbol(&mut self, cursor: &mut Cursor) -> Result<SymbolId> {
        let name = self.read(cursor, |parser| parser.symbol_name())?;
        Ok(self.symbols.named(&name))
    }

    /// Records the fault of the current line.
    fn report(&mut self, result: Result<()>) {
        if let Err(fault) = result {
            self.error(self.source.position(fault.at), fault.cause);
        }
    }

    fn error(&mut self, Position { line, column, call }: Position, cause: impl Into<String>) {
        let mut cause = cause.into();
        if call != 0 {
            cause += &format!(" (in the macro used on line {call})");
        }
        self.errors.insert(Diagnostic { line, column, cause });
    }

    fn sorted_errors(&mut self) -> Vec<Diagnostic> {
        let mut errors: Vec<_> = self.errors.drain().collect();
        errors.sort();
        errors
    }
}
