//! The blocks that describe a kernel: `.amdhsa_kernel` and `.amd_kernel_code_t`.
//!
//! Their values may name symbols that are set later, so their bytes are made at the end.

use wavec_object::{KernelDescriptor, SymbolKind, Visibility};
use wavec_target::abi::{DescriptorRow, HeaderRow, KernelHeader, RelocationKind};

use super::Assembler;
use super::fixups::{Field, Fixup};
use super::listing::{Name, Shown};
use super::source::Position;
use super::symbols::Place;
use crate::parse::expression::{Binary, Expression, SymbolId};
use crate::parse::mnemonic::nearest;
use crate::parse::{Cursor, Result, fault};

const PREFIX: &str = ".amdhsa_";
/// What a block holds until the end. It is not zero, so a section of zeros refuses it.
const UNFILLED: u8 = 0xff;

/// Each row that a block states, with its value and where that is written.
type Stated<Row> = Vec<(&'static Row, Expression, Position)>;

enum Contents {
    Descriptor(Stated<DescriptorRow>),
    Header(&'static KernelHeader, Stated<HeaderRow>),
}

pub(super) struct Block {
    place: Place,
    start: Position,
    contents: Contents,
}

impl Assembler {
    /// Gives each line up to `end` to `read`, and says whether all were good. A bad `heading` makes them not matter.
    fn block_lines(
        &mut self,
        start: Position,
        heading: Result<()>,
        end: &str,
        mut read: impl FnMut(&mut Self, &mut Cursor) -> Result<()>,
    ) -> bool {
        let (mut line, is_wanted, mut is_good) = (String::new(), heading.is_ok(), heading.is_ok());
        self.report(heading);
        while self.next_statement(&mut line) {
            let mut cursor = Cursor::new(&line);
            if cursor.eat_word(end) {
                self.report(cursor.finish());
                return is_good;
            } else if is_wanted {
                let result = read(self, &mut cursor).and_then(|()| cursor.finish());
                is_good &= result.is_ok();
                self.report(result);
            }
        }
        self.error(start, format!("the block has no `{end}`"));
        false
    }

    pub(super) fn not_here<T>(&self, at: usize, directive: &str) -> Result<T> {
        match self.is_fragment {
            true => fault(at, format_args!("inline assembly cannot have `{directive}`")),
            false => {
                fault(at, format_args!("the triple {} has no `{directive}`", self.abi.os.triple))
            }
        }
    }

    pub(super) fn descriptor(&mut self, at: usize, cursor: &mut Cursor) {
        let (start, mut stated) = (self.source.position(at), Stated::<DescriptorRow>::new());
        let kernel = match self.abi.os.descriptor.exists() && !self.is_fragment {
            true => self.symbol(cursor).and_then(|id| cursor.finish().map(|()| id)),
            false => self.not_here(at, ".amdhsa_kernel"),
        };
        cursor.advance(cursor.rest().len());
        let is_good = self.block_lines(
            start,
            kernel.clone().map(drop),
            ".end_amdhsa_kernel",
            |this, cursor| {
                let (at, row) = (cursor.at(), this.descriptor_row(cursor)?);
                if stated.iter().any(|it| it.0.field == row.field) {
                    return fault(at, "the kernel already has this directive");
                }
                let position = this.source.position(cursor.at());
                stated.push((row, this.expression(cursor)?, position));
                Ok(())
            },
        );
        let (true, Ok(kernel)) = (is_good, kernel) else { return };
        let place = self.here();
        match self.place_descriptor(kernel, start) {
            Ok(()) => {
                self.list_descriptor(kernel, &stated);
                self.kernels.push((kernel, start));
                self.blocks.push(Block { place, start, contents: Contents::Descriptor(stated) });
            }
            Err(cause) => self.error(start, cause),
        }
    }

    fn descriptor_row(&self, cursor: &mut Cursor) -> Result<&'static DescriptorRow> {
        let at = cursor.at();
        let Some(name) = cursor.peek_word().strip_prefix(PREFIX) else {
            return cursor.expected("an `.amdhsa_` directive or `.end_amdhsa_kernel`");
        };
        cursor.word();
        if let Some(row) = self.abi.descriptor_fields().find(|row| row.directive == Some(name)) {
            Ok(row)
        } else if self.abi.os.descriptor.knows(name) {
            let (processor, version) = (self.abi.target.name(), self.abi.code_object.version);
            fault(
                at,
                format_args!(
                    "{processor} has no `{PREFIX}{name}` in code object version {version}"
                ),
            )
        } else {
            let hint = nearest(name, self.abi.descriptor_fields().filter_map(|row| row.directive));
            fault(
                at,
                format_args!(
                    "unknown directive `{PREFIX}{name}`{}",
                    hint.replacen('`', "`.amdhsa_", 1)
                ),
            )
        }
    }

    /// Makes room for the descriptor, with its symbol and the distance to its code.
    fn place_descriptor(
        &mut self,
        kernel: SymbolId,
        position: Position,
    ) -> std::result::Result<(), String> {
        let (layout, place) = (self.abi.os.descriptor, self.here());
        if !place.offset.is_multiple_of(layout.alignment.into()) {
            return Err(format!(
                "a kernel descriptor must be aligned: put `.p2align {}` before it",
                layout.alignment.ilog2()
            ));
        }
        self.emit_repeated(0, &[UNFILLED], layout.size.into()).map_err(|fault| fault.cause)?;
        self.section().align = self.section().align.max(layout.alignment.into());
        let (binding, visibility) = (self.symbols[kernel].binding, self.symbols[kernel].visibility);
        let id = self.symbols.define_label(&format!("{}.kd", self.symbols[kernel].name), place)?;
        let entry = &mut self.symbols[id];
        (entry.binding, entry.visibility, entry.kind) = (binding, visibility, SymbolKind::Variable);
        entry.size = Some((Expression::Number(layout.size.into()), position));
        // The descriptor holds the distance to this very code, so no other may replace it.
        if visibility == Visibility::Default {
            self.symbols[kernel].visibility = Visibility::Protected;
        }
        self.symbols[kernel].is_used = true;
        let code = Expression::Symbol(kernel, Some(RelocationKind::Rel64.name().into()));
        let expression = Expression::Binary(
            Binary::Add,
            Box::new([code, Expression::Number(layout.entry_offset.into())]),
        );
        let place = Place { offset: place.offset + u64::from(layout.entry_offset), ..place };
        self.fixups.push(Fixup {
            field: Field::Data(size_of::<u64>()),
            place,
            expression,
            position,
        });
        Ok(())
    }

    /// The hardware drops the low bits of a kernel's address, and no linker is to come that could move it.
    pub(super) fn align_kernels(&mut self) {
        let align = u64::from(self.abi.os.code_alignment);
        for (kernel, position) in std::mem::take(&mut self.kernels) {
            let Some(Place { section, offset }) = self.symbols.place(kernel) else { continue };
            self.sections[section].align = self.sections[section].align.max(align);
            if !offset.is_multiple_of(align) {
                let (name, log2) = (&self.symbols[kernel].name, align.ilog2());
                let cause = format!(
                    "the code of `{name}` must be aligned: put `.p2align {log2}` before it"
                );
                self.error(position, cause);
            }
        }
    }

    fn list_descriptor(&mut self, kernel: SymbolId, stated: &Stated<DescriptorRow>) {
        let defaults = KernelDescriptor::with_defaults(self.abi);
        self.listing.line(format_args!(".amdhsa_kernel {}", Name(&self.symbols[kernel].name)));
        for row in self.abi.descriptor_fields() {
            let default =
                defaults.default_of(row.field).map(|value| Expression::Number(value.into()));
            let value = stated
                .iter()
                .find(|it| it.0.field == row.field)
                .map(|it| &it.1)
                .or(default.as_ref());
            if let Some((directive, value)) = row.directive.zip(value) {
                self.listing
                    .line(format_args!("\t{PREFIX}{directive} {}", Shown(&self.symbols, value)));
            }
        }
        self.listing.line(format_args!(".end_amdhsa_kernel"));
    }

    pub(super) fn header(&mut self, at: usize, cursor: &mut Cursor) {
        let (start, mut stated) = (self.source.position(at), Stated::<HeaderRow>::new());
        let header = self.abi.os.kernel_header;
        let heading =
            header.map_or_else(|| self.not_here(at, ".amd_kernel_code_t"), |_| cursor.finish());
        cursor.advance(cursor.rest().len());
        let rows = header.map_or(&[][..], |header| header.fields);
        let is_good = self.block_lines(start, heading, ".end_amd_kernel_code_t", |this, cursor| {
            let (at, name) = (cursor.at(), cursor.word());
            let Some(row) = rows.iter().find(|row| row.directive == name) else {
                let hint = nearest(name, rows.iter().map(|row| row.directive));
                return fault(at, format_args!("the header has no field `{name}`{hint}"));
            };
            cursor.expect("=")?;
            let position = this.source.position(cursor.at());
            stated.push((row, this.expression(cursor)?, position));
            Ok(())
        });
        let (true, Some(header)) = (is_good, header) else { return };
        let place = self.here();
        if let Err(fault) = self.emit_repeated(0, &[UNFILLED], header.size.into()) {
            return self.error(start, fault.cause);
        }
        self.listing.line(format_args!(".amd_kernel_code_t"));
        for (row, value, _) in &stated {
            self.listing.line(format_args!(
                "\t{} = {}",
                row.directive,
                Shown(&self.symbols, value)
            ));
        }
        self.listing.line(format_args!(".end_amd_kernel_code_t"));
        self.blocks.push(Block { place, start, contents: Contents::Header(header, stated) });
    }

    pub(super) fn header_symbol(&mut self, at: usize, cursor: &mut Cursor) -> Result<()> {
        let Some(header) = self.abi.os.kernel_header else {
            return self.not_here(at, ".amdgpu_hsa_kernel");
        };
        let id = self.symbol(cursor)?;
        self.symbols[id].kind = SymbolKind::Kernel(header.symbol_type);
        self.listing.line(format_args!(".amdgpu_hsa_kernel {}", Name(&self.symbols[id].name)));
        Ok(())
    }

    fn values<Row>(&mut self, stated: &Stated<Row>) -> Option<Vec<(&'static Row, i64)>> {
        let values = stated.iter().map(|(row, expression, position)| {
            self.symbols
                .absolute(expression)
                .map(|value| (*row, value))
                .map_err(|it| self.error(*position, it))
                .ok()
        });
        values.collect::<Vec<_>>().into_iter().collect()
    }

    pub(super) fn fill_blocks(&mut self) {
        for Block { place, start, contents } in std::mem::take(&mut self.blocks) {
            let (bytes, positions): (_, Vec<_>) = match &contents {
                Contents::Descriptor(stated) => (
                    self.values(stated).map(|values| KernelDescriptor::assemble(self.abi, &values)),
                    stated.iter().map(|it| it.2).collect(),
                ),
                Contents::Header(header, stated) => (
                    self.values(stated)
                        .map(|values| KernelDescriptor::assemble_header(self.abi, header, &values)),
                    stated.iter().map(|it| it.2).collect(),
                ),
            };
            match bytes {
                Some(Ok(bytes)) => self.overwrite(place, &bytes),
                Some(Err(bad)) => {
                    self.error(bad.index.map_or(start, |index| positions[index]), bad.cause)
                }
                None => {}
            }
        }
    }
}
