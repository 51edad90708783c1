//! An object in memory, and the parts of ELF that its two written forms share.

use object::elf;
use object::write::StringId;
use object::write::elf::{FileHeader, SectionHeader, SectionIndex, Sym};
use std::fmt;
use wavec_target::abi::{Abi, Note, RelocationKind};

/// Why an object cannot be linked or loaded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(pub String);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

#[derive(Clone, Debug)]
pub struct Object {
    pub abi: Abi,
    pub sections: Vec<Section>,
    pub symbols: Vec<Symbol>,
    /// The contents of the metadata note, for an OS that loads shared objects.
    pub metadata: Vec<u8>,
}

#[derive(Clone, Debug)]
pub struct Section {
    pub name: String,
    pub kind: SectionKind,
    pub align: u64,
    /// Empty for [`SectionKind::Zero`].
    pub bytes: Vec<u8>,
    pub size: u64,
    pub relocations: Vec<Relocation>,
}

/// What may be done to a section, in the order in which a code object holds them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SectionKind {
    ReadOnly,
    Code,
    /// Written by the loader alone.
    Relocated,
    Data,
    /// Data that takes no room in the file.
    Zero,
    /// The driver reads these two from the file.
    Unloaded,
    Note,
}

impl SectionKind {
    /// The name of the section that takes what asks for no other.
    pub fn usual_name(self) -> &'static str {
        match self {
            Self::ReadOnly => ".rodata",
            Self::Code => ".text",
            Self::Relocated => ".data.rel.ro",
            Self::Data => ".data",
            Self::Zero => ".bss",
            Self::Unloaded => ".comment",
            Self::Note => ".note",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    pub offset: u64,
    pub kind: RelocationKind,
    /// Indexes [`Object::symbols`].
    pub symbol: usize,
    pub addend: i64,
}

#[derive(Clone, Debug)]
pub struct Symbol {
    pub name: String,
    /// Indexes [`Object::sections`]; `None` for a symbol that another object defines.
    pub section: Option<usize>,
    pub offset: u64,
    pub size: u64,
    pub kind: SymbolKind,
    pub binding: Binding,
    pub visibility: Visibility,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    Function,
    Variable,
    /// A kernel that starts with a header, and the type that the OS gives such symbols.
    Kernel(u8),
    /// The start of a section.
    Section,
    Untyped,
    /// A number, which is its `offset`. It has no section.
    Absolute,
    /// Zeros that a linker finds room for. It has no section, and its `offset` is its alignment.
    Common,
    /// The same in LDS, for the driver to place.
    Lds,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    Local,
    Global,
    Weak,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    Default,
    Hidden,
    Protected,
}

pub(crate) const NOTE_ALIGN: usize = 4;
/// The section index of a variable in LDS, whose value is its alignment.
pub(crate) const SHN_AMDGPU_LDS: u16 = 0xff00;

impl Object {
    pub(crate) fn file_header(&self, e_type: u16) -> FileHeader {
        FileHeader {
            os_abi: self.abi.os.elf_os_abi,
            abi_version: self.abi.code_object.abi_version,
            e_type,
            e_machine: elf::EM_AMDGPU,
            e_entry: 0,
            e_flags: self.abi.elf_flags(),
        }
    }

    /// Drops the sections that no loader reads, with their symbols. Nothing else may refer to those.
    pub fn keep_loaded(&mut self) {
        /// The new index of each item that is kept.
        fn renumber(kept: impl Iterator<Item = bool>) -> Vec<Option<usize>> {
            let mut next = 0..;
            kept.map(|is_kept| is_kept.then(|| next.next()).flatten()).collect()
        }
        let is_loaded = |section: &Section| section.kind < SectionKind::Unloaded;
        let sections = renumber(self.sections.iter().map(is_loaded));
        let is_kept = |symbol: &Symbol| symbol.section.is_none_or(|it| sections[it].is_some());
        let symbols = renumber(self.symbols.iter().map(is_kept));
        self.sections.retain(is_loaded);
        self.symbols.retain(is_kept);
        self.symbols.iter_mut().for_each(|it| it.section = it.section.and_then(|it| sections[it]));
        for relocation in self.sections.iter_mut().flat_map(|it| &mut it.relocations) {
            relocation.symbol = symbols[relocation.symbol].expect("its section is loaded");
        }
    }

    /// The section that holds the metadata; empty if there is none, or the OS has it elsewhere.
    pub(crate) fn note(&self) -> Vec<u8> {
        let note = self
            .abi
            .os
            .note
            .filter(|_| self.abi.os.loads_shared_objects && !self.metadata.is_empty());
        note.map(|note| Section::note(note, &self.metadata).bytes).unwrap_or_default()
    }
}

/// The header of a section that is loaded and refers to no other.
pub(crate) fn loaded_header(
    name: StringId,
    sh_type: u32,
    (offset, address): (usize, u64),
    size: u64,
    align: u64,
) -> SectionHeader {
    SectionHeader {
        name: Some(name),
        sh_type,
        sh_flags: elf::SHF_ALLOC.into(),
        sh_addr: address,
        sh_offset: offset as u64,
        sh_size: size,
        sh_link: 0,
        sh_info: 0,
        sh_addralign: align,
        sh_entsize: 0,
    }
}

impl Section {
    pub fn new(name: &str, kind: SectionKind) -> Self {
        let (bytes, relocations) = (Vec::new(), Vec::new());
        Self { name: name.to_owned(), kind, align: 1, bytes, size: 0, relocations }
    }

    pub fn note(Note { owner, kind }: Note, contents: &[u8]) -> Self {
        let header = [owner.len() as u32 + 1, contents.len() as u32, kind];
        let header = header.map(u32::to_le_bytes);
        let mut section = Self::new(SectionKind::Note.usual_name(), SectionKind::Note);
        for (bytes, nul) in [(header.as_flattened(), 0), (owner.as_bytes(), 1), (contents, 0)] {
            let size = (bytes.len() + nul).next_multiple_of(NOTE_ALIGN);
            section.append(bytes, size as u64, NOTE_ALIGN as u64);
        }
        section
    }

    /// Adds `size` bytes that start with `bytes` and go on with zeros, and gives their offset.
    pub fn append(&mut self, bytes: &[u8], size: u64, align: u64) -> u64 {
        let offset = self.size.next_multiple_of(align);
        self.align = self.align.max(align);
        self.size = offset + size;
        if self.kind != SectionKind::Zero {
            self.bytes.resize(offset as usize, 0);
            self.bytes.extend_from_slice(bytes);
            self.bytes.resize(self.size as usize, 0);
        }
        offset
    }

    pub(crate) fn header(&self, name: StringId, place: (usize, u64)) -> SectionHeader {
        let (sh_type, flags) = match self.kind {
            SectionKind::ReadOnly => (elf::SHT_PROGBITS, elf::SHF_ALLOC),
            SectionKind::Code => (elf::SHT_PROGBITS, elf::SHF_ALLOC | elf::SHF_EXECINSTR),
            SectionKind::Relocated | SectionKind::Data => {
                (elf::SHT_PROGBITS, elf::SHF_ALLOC | elf::SHF_WRITE)
            }
            SectionKind::Zero => (elf::SHT_NOBITS, elf::SHF_ALLOC | elf::SHF_WRITE),
            SectionKind::Unloaded => (elf::SHT_PROGBITS, 0),
            SectionKind::Note => (elf::SHT_NOTE, 0),
        };
        let lists = [(".init_array", elf::SHT_INIT_ARRAY), (".fini_array", elf::SHT_FINI_ARRAY)];
        let list =
            lists.iter().find(|it| self.kind == SectionKind::Data && self.name.starts_with(it.0));
        let header =
            loaded_header(name, list.map_or(sh_type, |it| it.1), place, self.size, self.align);
        SectionHeader { sh_flags: flags.into(), ..header }
    }
}

impl Symbol {
    /// The symbol for the start of the section that has this index.
    pub fn of_section(index: usize, section: &Section) -> Self {
        Self {
            name: section.name.clone(),
            section: Some(index),
            offset: 0,
            size: 0,
            kind: SymbolKind::Section,
            binding: Binding::Local,
            visibility: Visibility::Default,
        }
    }

    pub(crate) fn entry(
        &self,
        name: StringId,
        binding: Binding,
        section: Option<SectionIndex>,
        value: u64,
    ) -> Sym {
        let binding = match binding {
            Binding::Local => elf::STB_LOCAL,
            Binding::Global => elf::STB_GLOBAL,
            Binding::Weak => elf::STB_WEAK,
        };
        let kind = match (section, self.kind) {
            (_, SymbolKind::Common | SymbolKind::Lds) => elf::STT_OBJECT,
            (None, _) | (_, SymbolKind::Untyped | SymbolKind::Absolute) => elf::STT_NOTYPE,
            (_, SymbolKind::Function) => elf::STT_FUNC,
            (_, SymbolKind::Variable) => elf::STT_OBJECT,
            (_, SymbolKind::Kernel(kind)) => kind,
            (_, SymbolKind::Section) => elf::STT_SECTION,
        };
        let st_other = match self.visibility {
            Visibility::Default => elf::STV_DEFAULT,
            Visibility::Hidden => elf::STV_HIDDEN,
            Visibility::Protected => elf::STV_PROTECTED,
        };
        Sym {
            name: (self.kind != SymbolKind::Section).then_some(name),
            section,
            st_info: binding << 4 | kind,
            st_other,
            st_shndx: match self.kind {
                SymbolKind::Absolute => elf::SHN_ABS,
                SymbolKind::Common => elf::SHN_COMMON,
                SymbolKind::Lds => SHN_AMDGPU_LDS,
                _ => elf::SHN_UNDEF,
            },
            st_value: value,
            st_size: self.size,
        }
    }
}
