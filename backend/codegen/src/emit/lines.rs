//! The line table, with the one compilation unit by which debuggers find it, in DWARF 4.

use super::{Functions, Layout, TEXT, defined};
use wavec_ir::SymbolId;
use wavec_object::{Binding, Relocation, Section, SectionKind, Symbol, SymbolKind, Visibility};
use wavec_target::abi::RelocationKind;

const VERSION: u16 = 4;
const ADDRESS_BYTES: u8 = 8;
/// Steps of one byte and one operation, statements by default, the base and range of special opcodes, the first of
/// those, and how many operands each standard one has. No directories follow.
const RULES: [u8; 19] = [1, 1, 1, -5i8 as u8, 14, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 0];

const COPY: u8 = 1;
const ADVANCE_PC: u8 = 2;
const ADVANCE_LINE: u8 = 3;
const SET_FILE: u8 = 4;
const SET_COLUMN: u8 = 5;
const END_SEQUENCE: [u8; 3] = [0, 1, 1];
const SET_ADDRESS: [u8; 3] = [0, 1 + ADDRESS_BYTES, 2];

/// A childless `compile_unit`: `stmt_list` as an offset, `low_pc` as an address, `high_pc` as a size, and `name`.
const ABBREVIATIONS: [u8; 14] =
    [1, 0x11, 0, 0x10, 0x17, 0x11, 0x01, 0x12, 0x06, 0x03, 0x08, 0, 0, 0];

/// LEB128. The signed form of a number that is not negative serves as its unsigned one.
fn number(bytes: &mut Vec<u8>, mut value: i64) {
    while !(-64..64).contains(&value) {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8 & 0x7f);
}

struct Writer(Section);

impl Writer {
    /// Leaves room for the length.
    fn new(name: &str) -> Writer {
        let mut section = Section::new(name, SectionKind::Unloaded);
        section.bytes.extend([0; 4].into_iter().chain(VERSION.to_le_bytes()));
        Writer(section)
    }

    fn refer(&mut self, kind: RelocationKind, symbol: usize, addend: u64) {
        let (offset, size) = (
            self.0.bytes.len(),
            if kind == RelocationKind::Abs64 { ADDRESS_BYTES.into() } else { 4 },
        );
        self.0.relocations.push(Relocation {
            offset: offset as u64,
            kind,
            symbol,
            addend: addend as i64,
        });
        self.0.bytes.resize(offset + size, 0);
    }

    fn finish(mut self) -> Section {
        let size = self.0.bytes.len();
        self.0.bytes[..4].copy_from_slice(&(size as u32 - 4).to_le_bytes());
        Section { size: size as u64, ..self.0 }
    }
}

impl Layout<'_> {
    fn start_of(&mut self, section: usize) -> usize {
        let (kind, binding, visibility) =
            (SymbolKind::Section, Binding::Local, Visibility::Default);
        self.symbols.all.push(Symbol {
            name: String::new(),
            section: Some(section),
            offset: 0,
            size: 0,
            kind,
            binding,
            visibility,
        });
        self.symbols.all.len() - 1
    }

    pub(super) fn add_line_table(&mut self, functions: &Functions) {
        let (files, first) = (&self.module.locations.files, self.sections.len());
        let [text, line_table, abbreviations] =
            [TEXT, first, first + 1].map(|section| self.start_of(section));

        let mut table = Writer::new(".debug_line");
        // Each file is in no directory, and of no time or size.
        let names = files.iter().flat_map(|name| name.bytes().chain([0; 4]));
        let header: Vec<_> = RULES.into_iter().chain(names).chain([0]).collect();
        table.0.bytes.extend((header.len() as u32).to_le_bytes().into_iter().chain(header));
        for (id, compiled) in defined(functions).filter(|it| !it.1.code.locations.is_empty()) {
            let (symbol, size) = (
                self.symbols.get(SymbolId::Function(id)).expect("it is defined"),
                compiled.code.bytes.len(),
            );
            table.0.bytes.extend(SET_ADDRESS);
            table.refer(RelocationKind::Abs64, text, symbol.offset + symbol.size - size as u64);
            let (bytes, mut address, mut line) = (&mut table.0.bytes, 0, 1);
            for &(offset, location) in &compiled.code.locations {
                let (offset, next) = (i64::from(offset), i64::from(location.line));
                let place = [
                    (SET_FILE, 1 + i64::from(location.file)),
                    (SET_COLUMN, location.column.into()),
                ];
                for (opcode, operand) in
                    [(ADVANCE_PC, offset - address), (ADVANCE_LINE, next - line)]
                        .into_iter()
                        .chain(place)
                {
                    bytes.push(opcode);
                    number(bytes, operand);
                }
                bytes.push(COPY);
                (address, line) = (offset, next);
            }
            bytes.push(ADVANCE_PC);
            number(bytes, size as i64 - address);
            bytes.extend(END_SEQUENCE);
        }

        let mut unit = Writer::new(".debug_info");
        unit.refer(RelocationKind::Abs32, abbreviations, 0);
        unit.0.bytes.extend([ADDRESS_BYTES, ABBREVIATIONS[0]]);
        unit.refer(RelocationKind::Abs32, line_table, 0);
        unit.refer(RelocationKind::Abs64, text, 0);
        unit.0.bytes.extend(
            (self.sections[TEXT].size as u32)
                .to_le_bytes()
                .into_iter()
                .chain(files[0].bytes())
                .chain([0]),
        );

        let mut kinds = Section::new(".debug_abbrev", SectionKind::Unloaded);
        kinds.append(&ABBREVIATIONS, ABBREVIATIONS.len() as u64, 1);
        self.sections.extend([table.finish(), kinds, unit.finish()]);
    }
}
