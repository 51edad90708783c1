//! Links one object into the shared object that a driver loads.
//!
//! The file has three segments: what is read (headers, note, dynamic tables, constants), what is
//! run, and what is written (dynamic section, global offset table, variables). Segments follow one
//! another in the file, and each starts on a page of its own in memory. References from the
//! program counter are settled here. Whole addresses are left to the loader: as an offset from the
//! load address, or by name where another object may define the symbol.

use crate::model::{NOTE_ALIGN, loaded_header};
use crate::{Binding, Error, Object, SectionKind, Symbol, Visibility};
use object::write::elf::{ProgramHeader, Rel, SectionIndex, Writer};
use object::{Endianness, elf};
use wavec_target::abi::RelocationKind;

const PAGE: u64 = 4096;
const POINTER: usize = 8;

/// Where something stands in the file and in memory.
type Place = (usize, u64);

impl Symbol {
    fn is_exported(&self) -> bool {
        self.binding != Binding::Local && self.visibility != Visibility::Hidden
    }

    /// Whether only the loader knows which object's definition is meant.
    fn is_looked_up(&self) -> bool {
        self.is_exported() && (self.section.is_none() || self.visibility == Visibility::Default)
    }
}

/// A segment, as it is laid out.
struct Extent {
    offset: usize,
    /// An address less the offset in the file.
    shift: u64,
    file_end: usize,
    end: u64,
    align: u64,
}

impl Extent {
    /// Starts a segment after `before`, for contents that need at most `align`.
    fn after(before: &Extent, align: u64) -> Self {
        let (offset, align) = (before.file_end, align.max(PAGE));
        let shift = before.end.next_multiple_of(align) - (offset as u64 & !(align - 1));
        Self { offset, shift, file_end: offset, end: offset as u64 + shift, align }
    }

    /// Takes in all that `writer` has reserved, the last of it at `offset`.
    fn take(&mut self, writer: &Writer, offset: usize) -> Place {
        self.file_end = writer.reserved_len();
        self.end = self.file_end as u64 + self.shift;
        (offset, offset as u64 + self.shift)
    }

    fn load(&self, flags: u32) -> ProgramHeader {
        let (address, size) = (self.offset as u64 + self.shift, self.file_end - self.offset);
        let header = segment(elf::PT_LOAD, flags, (self.offset, address), size, self.align);
        ProgramHeader { p_memsz: self.end - address, ..header }
    }
}

fn segment(p_type: u32, flags: u32, place: Place, size: usize, align: u64) -> ProgramHeader {
    ProgramHeader {
        p_type,
        p_flags: elf::PF_R | flags,
        p_offset: place.0 as u64,
        p_vaddr: place.1,
        p_paddr: place.1,
        p_filesz: size as u64,
        p_memsz: size as u64,
        p_align: align,
    }
}

/// What relocation needs to know of the finished layout.
struct Addresses<'a> {
    object: &'a Object,
    sections: &'a [Place],
    /// The symbols that have an entry in the global offset table, sorted, and its address.
    table: (&'a [usize], u64),
    /// Each symbol's number in the dynamic table.
    numbers: &'a [u32],
}

impl Addresses<'_> {
    fn of(&self, symbol: usize) -> Result<u64, Error> {
        let symbol = &self.object.symbols[symbol];
        let section = symbol.section.ok_or_else(|| {
            Error(format!("`{}` is not defined, and must be in this code object", symbol.name))
        })?;
        Ok(self.sections[section].1.wrapping_add(symbol.offset))
    }

    /// What makes the loader store the address of `symbol` at `r_offset`.
    fn for_loader(&self, r_offset: u64, symbol: usize, addend: i64) -> Result<Rel, Error> {
        let (r_sym, kind, r_addend) = match self.object.symbols[symbol].is_looked_up() {
            true => (self.numbers[symbol], RelocationKind::Abs64, addend),
            false => (0, RelocationKind::Relative64, addend.wrapping_add(self.of(symbol)? as i64)),
        };
        Ok(Rel { r_offset, r_sym, r_type: kind.number(), r_addend })
    }

    /// A section's bytes, with its references from the program counter filled in.
    fn relocate(&self, section: usize, dynamic: &mut Vec<Rel>) -> Result<Vec<u8>, Error> {
        use RelocationKind::*;
        let mut bytes = self.object.sections[section].bytes.clone();
        for relocation in &self.object.sections[section].relocations {
            if self.object.sections[section].kind == SectionKind::Unloaded
                && matches!(relocation.kind, Abs32 | Abs64)
            {
                let address = self
                    .of(relocation.symbol)?
                    .wrapping_add_signed(relocation.addend)
                    .to_le_bytes();
                let part = if relocation.kind == Abs64 { &address } else { &address[..4] };
                bytes[relocation.offset as usize..][..part.len()].copy_from_slice(part);
                continue;
            }
            let here = self.sections[section].1 + relocation.offset;
            let there = match relocation.kind {
                Abs64 | Relative64 => {
                    dynamic.push(self.for_loader(here, relocation.symbol, relocation.addend)?);
                    continue;
                }
                Abs32 | Abs32Lo | Abs32Hi => {
                    return Err(Error("the code of a shared object cannot hold an address".into()));
                }
                Gotpcrel | Gotpcrel32Lo | Gotpcrel32Hi => {
                    let entry = self.table.0.partition_point(|&it| it < relocation.symbol);
                    self.table.1 + (entry * POINTER) as u64
                }
                Rel32 | Rel32Lo | Rel32Hi | Rel64 => self.of(relocation.symbol)?,
                Rel16 => {
                    let name = &self.object.symbols[relocation.symbol].name;
                    return Err(Error(format!("a branch cannot leave its section for `{name}`")));
                }
            };
            let distance = there.wrapping_add_signed(relocation.addend).wrapping_sub(here);
            let distance = distance.to_le_bytes();
            let part = match relocation.kind {
                Rel32 | Rel32Lo | Gotpcrel | Gotpcrel32Lo => &distance[..4],
                Rel32Hi | Gotpcrel32Hi => &distance[4..],
                _ => &distance,
            };
            bytes[relocation.offset as usize..][..part.len()].copy_from_slice(part);
        }
        Ok(bytes)
    }
}

impl Object {
    fn symbols_relocated_by(&self, kinds: &[RelocationKind]) -> impl Iterator<Item = usize> {
        let loaded = self.sections.iter().filter(|section| section.kind != SectionKind::Unloaded);
        let all = loaded.flat_map(|section| &section.relocations);
        all.filter(|it| kinds.contains(&it.kind)).map(|it| it.symbol)
    }

    /// The loadable code object. It fails if a symbol that the loader cannot look up is undefined.
    pub fn to_loadable(&self) -> Result<Vec<u8>, Error> {
        use RelocationKind::{Abs64, Gotpcrel, Gotpcrel32Hi, Gotpcrel32Lo, Relative64};
        let note = self.note();
        let mut table: Vec<_> =
            self.symbols_relocated_by(&[Gotpcrel, Gotpcrel32Lo, Gotpcrel32Hi]).collect();
        table.sort_unstable();
        table.dedup();
        let rela_count = table.len() + self.symbols_relocated_by(&[Abs64, Relative64]).count();
        let mut by_kind: Vec<usize> = (0..self.sections.len()).collect();
        by_kind.sort_by_key(|&section| self.sections[section].kind);

        // The GNU hash table wants undefined symbols first, and the others in bucket order.
        let (mut exported, mut local): (Vec<usize>, Vec<usize>) =
            (0..self.symbols.len()).partition(|&symbol| self.symbols[symbol].is_exported());
        local.retain(|&symbol| self.symbols[symbol].section.is_some());
        let name = |symbol: usize| self.symbols[symbol].name.as_bytes();
        let buckets = exported.len() as u32 / 2 + 1;
        exported.sort_by_cached_key(|&symbol| {
            self.symbols[symbol].section.map(|_| elf::gnu_hash(name(symbol)) % buckets)
        });
        let undefined = exported.partition_point(|&it| self.symbols[it].section.is_none());
        let (dynamic_count, hashed) = (exported.len() as u32 + 1, &exported[undefined..]);
        let bloom_words = (hashed.len() as u32 / 8).next_power_of_two();

        let mut file = Vec::new();
        let mut writer = Writer::new(Endianness::Little, true, &mut file);
        let note_name = writer.add_section_name(b".note");
        writer.reserve_section_index();
        let dynsym_index = writer.reserve_dynsym_section_index();
        writer.reserve_gnu_hash_section_index();
        writer.reserve_hash_section_index();
        writer.reserve_dynstr_section_index();
        let mut optional = |name: &'static [u8], present: bool| {
            present.then(|| (writer.reserve_section_index(), writer.add_section_name(name)).1)
        };
        let rela_name = optional(b".rela.dyn", rela_count > 0);
        let table_name = optional(b".got", !table.is_empty());
        writer.reserve_dynamic_section_index();
        let sections = self.sections.iter().map(|section| section.name.as_bytes());
        let sections: Vec<_> = sections
            .map(|name| (writer.reserve_section_index(), writer.add_section_name(name)))
            .collect();
        writer.reserve_symtab_section_index();
        writer.reserve_strtab_section_index();
        writer.reserve_shstrtab_section_index();

        let section_of = |symbol: usize| self.symbols[symbol].section.map(|it| sections[it].0);
        let mut numbers = vec![0; self.symbols.len()];
        let mut dynamic_names = Vec::new();
        writer.reserve_null_dynamic_symbol_index();
        writer.require_dynstr();
        for &symbol in &exported {
            numbers[symbol] = writer.reserve_dynamic_symbol_index().0;
            dynamic_names.push(writer.add_dynamic_string(name(symbol)));
        }
        let mut names = Vec::new();
        writer.reserve_null_symbol_index();
        for &symbol in local.iter().chain(&exported) {
            writer.reserve_symbol_index(section_of(symbol));
            names.push(writer.add_string(name(symbol)));
        }

        const PROGRAM_HEADERS: u32 = 6;
        writer.reserve_file_header();
        let headers = writer.reserved_len();
        writer.reserve_program_headers(PROGRAM_HEADERS);
        let headers = (headers, writer.reserved_len() - headers);
        let note_offset = writer.reserve(note.len(), NOTE_ALIGN);
        let dynsym = writer.reserve_dynsym() as u64;
        let gnu_hash = writer.reserve_gnu_hash(bloom_words, buckets, hashed.len() as u32) as u64;
        let hash = writer.reserve_hash(buckets, dynamic_count) as u64;
        let dynstr = writer.reserve_dynstr() as u64;
        let rela = writer.reserve_relocations(rela_count, true);

        let align = self.sections.iter().map(|section| section.align).fold(PAGE, u64::max);
        let mut places = vec![(0, 0); self.sections.len()];
        let mut place = |writer: &mut Writer, extent: &mut Extent, kind| {
            for &index in by_kind.iter().filter(|&&index| self.sections[index].kind == kind) {
                let section = &self.sections[index];
                places[index] = if kind == SectionKind::Zero {
                    let address = extent.end.next_multiple_of(section.align);
                    extent.end = address + section.size;
                    (extent.file_end, address)
                } else {
                    let offset = writer.reserve(section.bytes.len(), section.align as usize);
                    extent.take(writer, offset)
                };
            }
        };
        let mut read = Extent { offset: 0, shift: 0, file_end: 0, end: 0, align };
        read.take(&writer, rela);
        place(&mut writer, &mut read, SectionKind::ReadOnly);
        let mut run = Extent::after(&read, align);
        place(&mut writer, &mut run, SectionKind::Code);
        let mut written = Extent::after(&run, align);

        let class = object::write::elf::Class { is_64: true };
        let mut tags = vec![
            (elf::DT_SYMTAB, dynsym),
            (elf::DT_SYMENT, class.sym_size() as u64),
            (elf::DT_STRTAB, dynstr),
            (elf::DT_STRSZ, writer.dynstr_len() as u64),
            (elf::DT_GNU_HASH, gnu_hash),
            (elf::DT_HASH, hash),
        ];
        if rela_count > 0 {
            let entry = class.rel_size(true) as u64;
            tags.extend([(elf::DT_RELA, rela as u64), (elf::DT_RELAENT, entry)]);
            tags.push((elf::DT_RELASZ, entry * rela_count as u64));
        }
        tags.push((elf::DT_NULL, 0));
        let dynamic = writer.reserve_dynamic(tags.len());
        let dynamic = written.take(&writer, dynamic);
        let table_place = writer.reserve(table.len() * POINTER, POINTER);
        let table_place = written.take(&writer, table_place);
        for kind in [SectionKind::Relocated, SectionKind::Data, SectionKind::Zero] {
            place(&mut writer, &mut written, kind);
        }
        for &index in
            by_kind.iter().filter(|&&index| self.sections[index].kind == SectionKind::Unloaded)
        {
            places[index] = (writer.reserve(self.sections[index].bytes.len(), 1), 0);
        }
        writer.reserve_symtab();
        writer.reserve_strtab();
        writer.reserve_shstrtab();
        writer.reserve_section_headers();

        let table_at = (&table[..], table_place.1);
        let addresses =
            Addresses { object: self, sections: &places, table: table_at, numbers: &numbers };
        let mut for_loader = Vec::with_capacity(rela_count);
        for (&symbol, address) in table.iter().zip((table_place.1..).step_by(POINTER)) {
            for_loader.push(addresses.for_loader(address, symbol, 0)?);
        }
        let contents = (0..self.sections.len()).map(|it| addresses.relocate(it, &mut for_loader));
        let contents = contents.collect::<Result<Vec<_>, _>>()?;
        let entry = |symbol: usize, name, binding| {
            let address = addresses.of(symbol).unwrap_or(self.symbols[symbol].offset);
            self.symbols[symbol].entry(name, binding, section_of(symbol), address)
        };
        let write_sections = |writer: &mut Writer, kinds: [SectionKind; 2]| {
            for &index in by_kind.iter().filter(|&&it| kinds.contains(&self.sections[it].kind)) {
                writer.pad_until(places[index].0);
                writer.write(&contents[index]);
            }
        };

        let unshifted = |offset: usize| (offset, offset as u64);
        let dynamic_size = tags.len() * class.dyn_size();
        let program: [_; PROGRAM_HEADERS as usize] = [
            segment(elf::PT_PHDR, 0, unshifted(headers.0), headers.1, POINTER as u64),
            read.load(0),
            run.load(elf::PF_X),
            written.load(elf::PF_W),
            segment(elf::PT_DYNAMIC, elf::PF_W, dynamic, dynamic_size, POINTER as u64),
            segment(elf::PT_NOTE, 0, unshifted(note_offset), note.len(), NOTE_ALIGN as u64),
        ];
        writer.write_file_header(&self.file_header(elf::ET_DYN)).expect("a vector can grow");
        writer.write_align_program_headers();
        program.iter().for_each(|header| writer.write_program_header(header));
        writer.pad_until(note_offset);
        writer.write(&note);
        writer.write_null_dynamic_symbol();
        for (&symbol, &name) in exported.iter().zip(&dynamic_names) {
            writer.write_dynamic_symbol(&entry(symbol, name, self.symbols[symbol].binding));
        }
        const BLOOM_SHIFT: u32 = 26;
        let (first, count) = (undefined as u32 + 1, hashed.len() as u32);
        writer.write_gnu_hash(first, BLOOM_SHIFT, bloom_words, buckets, count, |index| {
            elf::gnu_hash(name(hashed[index as usize]))
        });
        writer.write_hash(buckets, dynamic_count, |index| {
            Some(elf::hash(name(exported[index.checked_sub(1)? as usize])))
        });
        writer.write_dynstr();
        writer.pad_until(rela);
        for_loader.iter().for_each(|relocation| writer.write_relocation(true, relocation));
        write_sections(&mut writer, [SectionKind::ReadOnly, SectionKind::Code]);
        writer.pad_until(dynamic.0);
        tags.iter().for_each(|&(tag, value)| writer.write_dynamic(tag, value));
        writer.pad_until(table_place.0 + table.len() * POINTER);
        write_sections(&mut writer, [SectionKind::Relocated, SectionKind::Data]);
        write_sections(&mut writer, [SectionKind::Unloaded; 2]);
        writer.write_null_symbol();
        for (index, (&symbol, &name)) in local.iter().chain(&exported).zip(&names).enumerate() {
            let own = self.symbols[symbol].binding;
            let binding = if index < local.len() { Binding::Local } else { own };
            writer.write_symbol(&entry(symbol, name, binding));
        }
        writer.write_strtab();
        writer.write_shstrtab();

        writer.write_null_section_header();
        let (size, align) = (note.len() as u64, NOTE_ALIGN as u64);
        let note = loaded_header(note_name, elf::SHT_NOTE, unshifted(note_offset), size, align);
        writer.write_section_header(&note);
        writer.write_dynsym_section_header(dynsym, 1);
        writer.write_gnu_hash_section_header(gnu_hash);
        writer.write_hash_section_header(hash);
        writer.write_dynstr_section_header(dynstr);
        if let Some(name) = rela_name {
            let size = (rela_count * class.rel_size(true)) as u64;
            let mut header = loaded_header(name, elf::SHT_RELA, unshifted(rela), size, 8);
            let SectionIndex(symbols) = dynsym_index;
            (header.sh_link, header.sh_entsize) = (symbols, class.rel_size(true) as u64);
            writer.write_section_header(&header);
        }
        if let Some(name) = table_name {
            let size = (table.len() * POINTER) as u64;
            let mut header = loaded_header(name, elf::SHT_PROGBITS, table_place, size, 8);
            header.sh_flags |= u64::from(elf::SHF_WRITE);
            writer.write_section_header(&header);
        }
        writer.write_dynamic_section_header(dynamic.1);
        for ((section, &(_, name)), &place) in self.sections.iter().zip(&sections).zip(&places) {
            writer.write_section_header(&section.header(name, place));
        }
        writer.write_symtab_section_header(local.len() as u32 + 1);
        writer.write_strtab_section_header();
        writer.write_shstrtab_section_header();
        Ok(file)
    }
}
