//! Reads an object of either kind by its sections, to show it. Nothing is loaded or relocated.

use crate::directives::kernel_role;
use crate::load::{Header, identify};
use crate::pipeline::{MAX_DEPTH, is_printable};
use crate::{Document, Error, KernelDescriptor, SymbolKind};
use object::read::elf::{FileHeader, SectionHeader, SectionTable, Sym, SymbolTable};
use object::{LittleEndian as LE, SectionIndex, SymbolIndex, elf};
use wavec_target::abi::{Abi, Note, RelocationKind};

#[derive(Clone, Debug)]
pub struct Contents<'a> {
    pub abi: Abi,
    pub is_linked: bool,
    pub sections: Vec<FoundSection<'a>>,
    pub descriptors: Vec<FoundDescriptor>,
    /// What the driver is told beside those, each as assembly.
    pub metadata: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct FoundSection<'a> {
    pub name: String,
    pub address: u64,
    pub bytes: &'a [u8],
    pub is_code: bool,
    /// Both by offset. A symbol of code is within the bytes.
    pub symbols: Vec<FoundSymbol>,
    pub relocations: Vec<FoundRelocation>,
}

#[derive(Clone, Debug)]
pub struct FoundSymbol {
    pub name: String,
    pub offset: usize,
    pub size: u64,
    pub kind: SymbolKind,
}

#[derive(Clone, Debug)]
pub struct FoundRelocation {
    pub offset: usize,
    pub kind: String,
    pub symbol: String,
    /// Zero where the field holds it.
    pub addend: i64,
}

#[derive(Clone, Debug)]
pub struct FoundDescriptor {
    pub kernel: String,
    pub address: u64,
    pub values: KernelDescriptor,
}

/// What stands before a kernel's code.
#[derive(Clone, Debug)]
pub struct FoundHeader {
    pub text: String,
    pub length: usize,
    pub wave_size: u32,
}

fn text_of(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn words_of(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

/// The directive that has `bytes` as a list of words.
fn list_of(directive: &str, bytes: &[u8]) -> String {
    let words: Vec<_> = words_of(bytes).iter().map(|word| format!("{word:#x}")).collect();
    format!("\t{directive} {}\n", words.join(","))
}

impl<'a> Contents<'a> {
    pub fn read(file: &'a [u8]) -> Result<Self, Error> {
        let (header, abi) = identify(file)?;
        let (table, is_linked) = (header.sections(LE, file)?, header.e_type(LE) != elf::ET_REL);
        let mut contents = Self {
            abi,
            is_linked,
            sections: Vec::new(),
            descriptors: Vec::new(),
            metadata: Vec::new(),
        };
        for section in table.iter() {
            let found = FoundSection {
                name: text_of(table.section_name(LE, section)?),
                address: section.sh_addr(LE),
                bytes: section.data(LE, file)?,
                is_code: section.sh_flags(LE) & u64::from(elf::SHF_EXECINSTR) != 0,
                symbols: Vec::new(),
                relocations: Vec::new(),
            };
            if abi.os.config_section == Some(&found.name) && !found.bytes.is_empty() {
                let pairs =
                    found.bytes.chunks(2 * size_of::<u32>()).map(|pair| list_of(".long", pair));
                contents.metadata.push(format!(
                    "\t.section {}\n{}",
                    found.name,
                    pairs.collect::<String>()
                ));
            }
            for note in section.notes(LE, file)?.into_iter().flatten() {
                let note = note?;
                contents.add_note(note.name(), note.n_type(LE), note.desc());
            }
            contents.sections.push(found);
        }
        let all = table.symbols(LE, file, elf::SHT_SYMTAB)?;
        let symbols = if all.is_empty() { table.symbols(LE, file, elf::SHT_DYNSYM)? } else { all };
        contents.add_symbols(&symbols)?;
        if !is_linked {
            contents.add_relocations(file, &table, &symbols)?;
        }
        Ok(contents)
    }

    fn add_note(&mut self, owner: &[u8], kind: u32, mut bytes: &[u8]) {
        let (os, is) =
            (self.abi.os, |note: Note| note.owner.as_bytes() == owner && note.kind == kind);
        if os.pipeline.is_some_and(|format| is(format.pairs_note)) {
            self.metadata.push(list_of(".amd_amdgpu_pal_metadata", bytes));
        } else if os.note.is_some_and(is) {
            let name =
                if os.pipeline.is_some() { "amdgpu_pal_metadata" } else { "amdgpu_metadata" };
            let root = rmpv::decode::read_value_with_max_depth(&mut bytes, MAX_DEPTH)
                .ok()
                .filter(is_printable);
            self.metadata.push(
                match root.map(|root| Document(root).to_yaml(os.pipeline.is_some())) {
                    Some(yaml) => format!("\t.{name}\n{yaml}\t.end_{name}\n"),
                    None => "The metadata is damaged, or holds what assembly cannot.\n".into(),
                },
            );
        }
    }

    fn add_symbols(&mut self, table: &SymbolTable<Header>) -> Result<(), Error> {
        for (index, symbol) in table.enumerate() {
            let home = table.symbol_section(LE, symbol, index)?;
            let Some(section) = home.and_then(|SectionIndex(home)| self.sections.get_mut(home))
            else {
                continue;
            };
            let kind = match symbol.st_type() {
                elf::STT_FUNC => SymbolKind::Function,
                elf::STT_OBJECT => SymbolKind::Variable,
                kind if self.abi.os.kernel_header.is_some_and(|it| it.symbol_type == kind) => {
                    SymbolKind::Kernel(kind)
                }
                elf::STT_NOTYPE if section.is_code => SymbolKind::Untyped,
                _ => continue,
            };
            let (name, address) = (text_of(table.symbol_name(LE, symbol)?), symbol.st_value(LE));
            let offset =
                address.wrapping_sub(if self.is_linked { section.address } else { 0 }) as usize;
            let rest = section.bytes.get(offset..);
            if let Some(kernel) =
                name.strip_suffix(".kd").filter(|_| self.abi.os.descriptor.exists())
                && let Some(mut values) =
                    rest.and_then(|rest| KernelDescriptor::from_bytes(self.abi, rest))
            {
                values.restate_counts();
                self.descriptors.push(FoundDescriptor { kernel: kernel.into(), address, values });
            }
            if rest.is_some() || !section.is_code {
                section.symbols.push(FoundSymbol { name, offset, size: symbol.st_size(LE), kind });
            }
        }
        self.sections
            .iter_mut()
            .for_each(|section| section.symbols.sort_by_key(|symbol| symbol.offset));
        self.descriptors.sort_by_key(|descriptor| descriptor.address);
        Ok(())
    }

    fn add_relocations(
        &mut self,
        file: &[u8],
        table: &SectionTable<Header>,
        symbols: &SymbolTable<Header>,
    ) -> Result<(), Error> {
        for section in table.iter() {
            let plain = section
                .rel(LE, file)?
                .map_or(&[][..], |it| it.0)
                .iter()
                .map(|&it| elf::Rela64::from(it));
            let mut found = Vec::new();
            for relocation in
                plain.chain(section.rela(LE, file)?.map_or(&[][..], |it| it.0).iter().copied())
            {
                let (number, index) =
                    (relocation.r_type(LE, false), relocation.r_sym(LE, false) as usize);
                let known = RelocationKind::ALL.into_iter().find(|it| it.number() == number);
                let symbol = match symbols.symbol(SymbolIndex(index)) {
                    Ok(it) if it.st_type() != elf::STT_SECTION => {
                        text_of(symbols.symbol_name(LE, it)?)
                    }
                    Ok(it) => self
                        .sections
                        .get(usize::from(it.st_shndx(LE)))
                        .map(|it| it.name.clone())
                        .unwrap_or_default(),
                    Err(_) => String::new(),
                };
                let kind = format!(
                    "R_AMDGPU_{}",
                    known.map_or(number.to_string(), |it| it.name().to_ascii_uppercase())
                );
                let (offset, addend) =
                    (relocation.r_offset.get(LE) as usize, relocation.r_addend.get(LE));
                found.push(FoundRelocation { offset, kind, symbol, addend });
            }
            if let Some(home) =
                self.sections.get_mut(section.sh_info(LE) as usize).filter(|_| !found.is_empty())
            {
                home.relocations.append(&mut found);
                home.relocations.sort_by_key(|relocation| relocation.offset);
            }
        }
        Ok(())
    }

    /// The header at `symbol`, if that is a kernel which has one.
    pub fn header(&self, section: &FoundSection, symbol: &FoundSymbol) -> Option<FoundHeader> {
        let header =
            self.abi.os.kernel_header.filter(|_| matches!(symbol.kind, SymbolKind::Kernel(_)))?;
        let bytes = section.bytes.get(symbol.offset..)?.get(..header.size as usize)?;
        let values = KernelDescriptor::from_header(self.abi, kernel_role()?, bytes)?;
        let mut text = String::new();
        KernelDescriptor::print_header(&self.abi, header, &words_of(bytes), &mut text);
        Some(FoundHeader { text, length: bytes.len(), wave_size: values.abi().target.wave_size() })
    }
}
