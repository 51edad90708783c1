//! Writes an object for a linker, or for a driver that is its own.

use crate::model::{NOTE_ALIGN, loaded_header};
use crate::{Binding, Object, Symbol, SymbolKind};
use object::write::elf::{Rel, Writer};
use object::{Endianness, elf};
use wavec_target::abi::RelocationKind;

/// A section's place in the file says nothing of its address, so a larger alignment buys nothing.
const MAX_FILE_ALIGN: u64 = 256;

impl Object {
    /// The relocatable ELF file.
    pub fn to_relocatable(&self) -> Vec<u8> {
        match self.abi.os.loads_shared_objects {
            true => self.write(true),
            false => self.with_addends_in_place().write(false),
        }
    }

    /// As an assembler does, it refers to a local symbol by its section, so the bytes are the same.
    fn with_addends_in_place(&self) -> Self {
        let (mut sections, mut symbols) = (self.sections.clone(), self.symbols.clone());
        let mut starts = vec![None; sections.len()];
        for section in &mut sections {
            for relocation in &mut section.relocations {
                use RelocationKind::*;
                let Symbol { section: home, offset, binding, kind, .. } =
                    symbols[relocation.symbol];
                let is_entry = matches!(relocation.kind, Gotpcrel | Gotpcrel32Lo | Gotpcrel32Hi);
                let is_named = binding == Binding::Local && kind != SymbolKind::Section;
                if let Some(home) = home.filter(|_| is_named && !is_entry) {
                    relocation.addend += offset as i64;
                    relocation.symbol = *starts[home].get_or_insert_with(|| {
                        symbols.push(Symbol::of_section(home, &self.sections[home]));
                        symbols.len() - 1
                    });
                }
                let size = match relocation.kind {
                    Abs64 | Rel64 | Relative64 => 8,
                    Rel16 => continue,
                    _ => 4,
                };
                let field = &mut section.bytes[relocation.offset as usize..][..size];
                field.copy_from_slice(&relocation.addend.to_le_bytes()[..size]);
            }
        }
        Self { abi: self.abi, sections, symbols, metadata: Vec::new() }
    }

    fn write(&self, is_rela: bool) -> Vec<u8> {
        let (note, prefix) = (self.note(), if is_rela { ".rela" } else { ".rel" });
        let rela_names: Vec<_> =
            self.sections.iter().map(|it| format!("{prefix}{}", it.name)).collect();
        let mut file = Vec::new();
        let mut writer = Writer::new(Endianness::Little, true, &mut file);

        writer.reserve_file_header();
        let mut sections = Vec::new();
        for (section, rela_name) in self.sections.iter().zip(&rela_names) {
            let index = writer.reserve_section_index();
            let name = writer.add_section_name(section.name.as_bytes());
            let align = section.align.min(MAX_FILE_ALIGN) as usize;
            let offset = writer.reserve(section.bytes.len(), align);
            let rela = (!section.relocations.is_empty()).then(|| {
                writer.reserve_section_index();
                let offset = writer.reserve_relocations(section.relocations.len(), is_rela);
                (writer.add_section_name(rela_name.as_bytes()), offset)
            });
            sections.push((index, name, offset, rela));
        }
        let note_name = (!note.is_empty()).then(|| {
            writer.reserve_section_index();
            writer.add_section_name(b".note")
        });
        let note_offset = writer.reserve(note.len(), NOTE_ALIGN);

        let is_local = |symbol: usize| self.symbols[symbol].binding == Binding::Local;
        let mut order: Vec<usize> = (0..self.symbols.len()).collect();
        order.sort_by_key(|&symbol| !is_local(symbol));
        let mut numbers = vec![0; order.len()];
        let mut entries = Vec::with_capacity(order.len());
        writer.reserve_null_symbol_index();
        for &index in &order {
            let symbol = &self.symbols[index];
            let section = symbol.section.map(|section| sections[section].0);
            numbers[index] = writer.reserve_symbol_index(section).0;
            let name = writer.add_string(symbol.name.as_bytes());
            entries.push(symbol.entry(name, symbol.binding, section, symbol.offset));
        }
        let symtab = writer.reserve_symtab_section_index();
        writer.reserve_symtab();
        writer.reserve_strtab_section_index();
        writer.reserve_strtab();
        writer.reserve_shstrtab_section_index();
        writer.reserve_shstrtab();
        writer.reserve_section_headers();

        writer.write_file_header(&self.file_header(elf::ET_REL)).expect("a vector can grow");
        for (section, &(_, _, offset, rela)) in self.sections.iter().zip(&sections) {
            writer.pad_until(offset);
            writer.write(&section.bytes);
            if rela.is_some() {
                writer.write_align_relocation();
            }
            for relocation in &section.relocations {
                let (r_offset, r_addend) = (relocation.offset, relocation.addend);
                let (r_sym, r_type) = (numbers[relocation.symbol], relocation.kind.number());
                writer.write_relocation(is_rela, &Rel { r_offset, r_sym, r_type, r_addend });
            }
        }
        writer.pad_until(note_offset);
        writer.write(&note);
        writer.write_null_symbol();
        entries.iter().for_each(|entry| writer.write_symbol(entry));
        writer.write_strtab();
        writer.write_shstrtab();

        writer.write_null_section_header();
        for (section, &(index, name, offset, rela)) in self.sections.iter().zip(&sections) {
            writer.write_section_header(&section.header(name, (offset, 0)));
            if let Some((name, offset)) = rela {
                let count = section.relocations.len();
                writer.write_relocation_section_header(name, index, symtab, offset, count, is_rela);
            }
        }
        if let Some(name) = note_name {
            let (size, align) = (note.len() as u64, NOTE_ALIGN as u64);
            let note = loaded_header(name, elf::SHT_NOTE, (note_offset, 0), size, align);
            writer.write_section_header(&note);
        }
        writer.write_symtab_section_header(1 + order.partition_point(|&it| is_local(it)) as u32);
        writer.write_strtab_section_header();
        writer.write_shstrtab_section_header();
        file
    }
}
