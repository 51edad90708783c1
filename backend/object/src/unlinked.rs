//! Loads a relocatable object as a driver that is its own linker does: it lays out the sections and
//! the variables in LDS, and fills in their addresses.

use crate::load::{Header, check_end, damaged, memory};
use crate::model::SHN_AMDGPU_LDS;
use crate::{CodeObject, Error, LoadedSymbol, Reports, Segment};
use object::read::elf::{FileHeader, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{LittleEndian as LE, SymbolIndex, elf};
use wavec_target::abi::{Abi, RelocationKind};

/// Keeps an overrun of one section out of the next.
const SECTION_ALIGN: u64 = 4096;
const ADDRESS_BYTES: usize = size_of::<u64>();

/// Gives the value of a symbol that the driver defines.
pub type DriverSymbols<'a> = &'a dyn Fn(&Abi, &str) -> Option<u64>;

struct Image {
    segments: Vec<Segment>,
    /// The address of each section that is loaded.
    sections: Vec<Option<u64>>,
    /// The global offset table, which follows them. It has an entry for each reference to it.
    offsets: Segment,
}

impl Image {
    fn lay_out(file: &[u8], table: &SectionTable<Header>, base: u64) -> Result<Self, Error> {
        let (mut segments, mut sections, mut end) = (Vec::new(), Vec::new(), 0u64);
        for section in table.iter() {
            let has = |flag: u32| section.sh_flags(LE) & u64::from(flag) != 0;
            let (size, align) = (section.sh_size(LE), section.sh_addralign(LE).max(SECTION_ALIGN));
            let start = end.checked_next_multiple_of(align).unwrap_or(u64::MAX);
            if !has(elf::SHF_ALLOC) {
                sections.push(None);
                continue;
            }
            check_end(start, size)?;
            let mut bytes = section.data(LE, file)?.to_vec();
            bytes.resize(size as usize, 0);
            let (writable, executable) = (has(elf::SHF_WRITE), has(elf::SHF_EXECINSTR));
            segments.push(Segment { address: base + start, bytes, writable, executable });
            sections.push(Some(base + start));
            end = start + size + 1;
        }
        let address = base + end.next_multiple_of(SECTION_ALIGN);
        let offsets = Segment { address, bytes: Vec::new(), writable: false, executable: false };
        Ok(Self { segments, sections, offsets })
    }

    /// With no `addend`, the field at `place` holds it.
    fn relocate(
        &mut self,
        place: u64,
        number: u32,
        mut symbol: u64,
        addend: Option<i64>,
    ) -> Result<(), Error> {
        use RelocationKind::*;
        let kind = RelocationKind::ALL.into_iter().find(|it| it.number() == number);
        let kind = kind
            .filter(|&kind| !matches!(kind, Relative64 | Rel16))
            .ok_or_else(|| Error(format!("the loader knows no relocation of type {number}")))?;
        let size = if matches!(kind, Abs64 | Rel64) { ADDRESS_BYTES } else { ADDRESS_BYTES / 2 };
        let field = memory(&mut self.segments, place).and_then(|bytes| bytes.get_mut(..size));
        let field = field.ok_or_else(|| damaged("a relocation is outside its section"))?;
        let stored = field.iter().rev().fold(0, |value, &byte| value << 8 | i64::from(byte));
        let stored = if size == ADDRESS_BYTES { stored } else { (stored as i32).into() };
        if matches!(kind, Gotpcrel | Gotpcrel32Lo | Gotpcrel32Hi) {
            let entry = self.offsets.address + self.offsets.bytes.len() as u64;
            self.offsets.bytes.extend(std::mem::replace(&mut symbol, entry).to_le_bytes());
        }
        let origin = if matches!(kind, Abs32 | Abs32Lo | Abs32Hi | Abs64) { 0 } else { place };
        let value = symbol.wrapping_add_signed(addend.unwrap_or(stored)).wrapping_sub(origin);
        let shift = if matches!(kind, Abs32Hi | Rel32Hi | Gotpcrel32Hi) { u32::BITS } else { 0 };
        field.copy_from_slice(&(value >> shift).to_le_bytes()[..size]);
        Ok(())
    }
}

struct Symbols {
    /// By index: the value, or the name of one that has none.
    values: Vec<Result<u64, String>>,
    loaded: Vec<LoadedSymbol>,
    lds_bytes: u64,
}

impl Symbols {
    fn resolve(
        table: &SymbolTable<Header>,
        abi: &Abi,
        image: &Image,
        external: DriverSymbols,
    ) -> Result<Self, Error> {
        let mut symbols = Self { values: Vec::new(), loaded: Vec::new(), lds_bytes: 0 };
        for symbol in table.iter() {
            let name = String::from_utf8_lossy(table.symbol_name(LE, symbol)?).into_owned();
            let (offset, size, kind) = (symbol.st_value(LE), symbol.st_size(LE), symbol.st_type());
            let value = match symbol.st_shndx(LE) {
                elf::SHN_UNDEF => external(abi, &name).or(symbol.is_weak().then_some(0)),
                elf::SHN_ABS => Some(offset),
                SHN_AMDGPU_LDS => {
                    let start = symbols.lds_bytes.checked_next_multiple_of(offset.max(1));
                    symbols.lds_bytes = start.unwrap_or(u64::MAX).saturating_add(size);
                    start
                }
                index => {
                    let start = image.sections.get(usize::from(index)).copied().flatten();
                    let address = start.map(|start| start.wrapping_add(offset));
                    let is_function = kind == elf::STT_FUNC
                        || abi.os.kernel_header.is_some_and(|it| it.symbol_type == kind);
                    let listed = address.filter(|_| is_function || kind == elf::STT_OBJECT);
                    symbols.loaded.extend(listed.map(|address| LoadedSymbol {
                        name: name.clone(),
                        address,
                        size,
                        is_function,
                    }));
                    address
                }
            };
            symbols.values.push(value.ok_or(name));
        }
        symbols.loaded.sort_by_key(|symbol| (symbol.address, symbol.size));
        Ok(symbols)
    }

    fn value(&self, SymbolIndex(index): SymbolIndex) -> Result<u64, Error> {
        match self.values.get(index).ok_or_else(|| damaged("a relocation names no symbol"))? {
            Ok(value) => Ok(*value),
            Err(name) => Err(Error(format!("the code object does not define `{name}`"))),
        }
    }
}

impl CodeObject {
    pub(crate) fn load_relocatable(
        file: &[u8],
        header: &Header,
        abi: Abi,
        base: u64,
        external: DriverSymbols,
    ) -> Result<Self, Error> {
        let table = header.sections(LE, file)?;
        let mut image = Image::lay_out(file, &table, base)?;
        let symbols = table.symbols(LE, file, elf::SHT_SYMTAB)?;
        let symbols = Symbols::resolve(&symbols, &abi, &image, external)?;
        let mut reports = Reports::new(abi, symbols.lds_bytes.try_into().unwrap_or(u32::MAX));
        for section in table.iter() {
            let plain = section.rel(LE, file)?.map_or(&[][..], |it| it.0).iter();
            let plain = plain.map(|&it| (elf::Rela64::from(it), false));
            let whole = section.rela(LE, file)?.map_or(&[][..], |it| it.0).iter();
            let start = image.sections.get(section.sh_info(LE) as usize).copied().flatten();
            for (relocation, has_addend) in plain.chain(whole.map(|&it| (it, true))) {
                let Some(start) = start else { break };
                let symbol = symbols.value(SymbolIndex(relocation.r_sym(LE, false) as usize))?;
                let place = start.wrapping_add(relocation.r_offset.get(LE));
                let addend = has_addend.then(|| relocation.r_addend.get(LE));
                image.relocate(place, relocation.r_type(LE, false), symbol, addend)?;
            }
            if abi.os.config_section.map(str::as_bytes) == table.section_name(LE, section).ok() {
                reports.add_config(section.data(LE, file)?);
            }
            for note in section.notes(LE, file)?.into_iter().flatten() {
                let note = note?;
                reports.add_note(note.name(), note.n_type(LE), note.desc())?;
            }
        }
        image.segments.push(image.offsets);
        Ok(Self {
            target: abi.target,
            version: abi.code_object.version,
            segments: image.segments,
            symbols: symbols.loaded,
            kernels: Vec::new(),
            reports: Some(reports),
        })
    }
}
