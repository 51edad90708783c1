//! Loads a code object as a driver does: from its program headers and its dynamic tables.

use crate::{DriverSymbols, Error, KernelDescriptor, KernelMetadata, Metadata, Reports};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, Sym, SymbolTable};
use object::{LittleEndian as LE, SymbolIndex, elf};
use wavec_target::Target;
use wavec_target::abi::{Abi, Note, RelocationKind};

pub(crate) type Header = elf::FileHeader64<LE>;

/// Refuses an image that ends too late, before memory is set aside for it.
pub(crate) fn check_end(start: u64, size: u64) -> Result<(), Error> {
    const MAX_MEBIBYTES: u64 = 256;
    match start.saturating_add(size) <= MAX_MEBIBYTES << 20 {
        true => Ok(()),
        false => Err(Error(format!("the code object takes over {MAX_MEBIBYTES} MiB of memory"))),
    }
}

/// A code object in memory. Every address in it is absolute.
#[derive(Clone, Debug)]
pub struct CodeObject {
    /// With the processor's default wave size; each kernel's descriptor has its own.
    pub target: Target,
    pub version: u32,
    pub segments: Vec<Segment>,
    pub symbols: Vec<LoadedSymbol>,
    pub kernels: Vec<LoadedKernel>,
    /// What a relocatable object has in place of `kernels`.
    pub reports: Option<Reports>,
}

#[derive(Clone, Debug)]
pub struct Segment {
    pub address: u64,
    /// All that it has in memory, relocated.
    pub bytes: Vec<u8>,
    pub writable: bool,
    pub executable: bool,
}

#[derive(Clone, Debug)]
pub struct LoadedSymbol {
    pub name: String,
    pub address: u64,
    pub size: u64,
    pub is_function: bool,
}

#[derive(Clone, Debug)]
pub struct LoadedKernel {
    pub metadata: KernelMetadata,
    pub descriptor: KernelDescriptor,
    pub descriptor_address: u64,
    pub entry: u64,
}

impl From<object::Error> for Error {
    fn from(error: object::Error) -> Self {
        Self(format!("the code object is damaged: {error}"))
    }
}

pub(crate) fn damaged(what: &str) -> Error {
    Error(format!("the code object is damaged: {what}"))
}

/// The bytes from `address` to the end of its segment.
pub(crate) fn memory(segments: &mut [Segment], address: u64) -> Option<&mut [u8]> {
    segments.iter_mut().find_map(|segment| {
        let rest = segment.bytes.get_mut(address.checked_sub(segment.address)? as usize..)?;
        (!rest.is_empty()).then_some(rest)
    })
}

fn defined_symbols(table: &SymbolTable<Header>, base: u64) -> Result<Vec<LoadedSymbol>, Error> {
    let defined = table.iter().filter(|symbol| {
        !symbol.is_undefined(LE) && matches!(symbol.st_type(), elf::STT_FUNC | elf::STT_OBJECT)
    });
    let loaded = defined.map(|symbol| {
        Ok(LoadedSymbol {
            name: String::from_utf8_lossy(table.symbol_name(LE, symbol)?).into_owned(),
            address: base.wrapping_add(symbol.st_value(LE)),
            size: symbol.st_size(LE),
            is_function: symbol.st_type() == elf::STT_FUNC,
        })
    });
    loaded.collect()
}

fn relocate(
    relocation: &elf::Rela64<LE>,
    symbols: &SymbolTable<Header>,
    base: u64,
    segments: &mut [Segment],
) -> Result<(), Error> {
    let start = match relocation.r_type(LE, false) {
        kind if kind == RelocationKind::Relative64.number() => base,
        kind if kind == RelocationKind::Abs64.number() => {
            let symbol = symbols.symbol(SymbolIndex(relocation.r_sym(LE, false) as usize))?;
            match (symbol.is_undefined(LE), symbol.is_weak()) {
                (false, _) => base.wrapping_add(symbol.st_value(LE)),
                (true, true) => 0,
                (true, false) => {
                    let name = String::from_utf8_lossy(symbols.symbol_name(LE, symbol)?);
                    return Err(Error(format!("the code object does not define `{name}`")));
                }
            }
        }
        kind => return Err(Error(format!("the loader knows no relocation of type {kind}"))),
    };
    let field = memory(segments, base.wrapping_add(relocation.r_offset.get(LE)))
        .and_then(|bytes| bytes.first_chunk_mut())
        .ok_or_else(|| damaged("a relocation is outside its segments"))?;
    *field = start.wrapping_add_signed(relocation.r_addend.get(LE)).to_le_bytes();
    Ok(())
}

fn kernel(
    metadata: KernelMetadata,
    abi: Abi,
    exported: &[LoadedSymbol],
    segments: &mut [Segment],
) -> Result<LoadedKernel, Error> {
    let missing = || Error(format!("the kernel `{}` has no descriptor", metadata.name));
    let symbol = exported.iter().find(|symbol| symbol.name == metadata.symbol);
    let descriptor_address = symbol.ok_or_else(missing)?.address;
    let bytes = memory(segments, descriptor_address).ok_or_else(missing)?;
    let descriptor = KernelDescriptor::from_bytes(abi, bytes).ok_or_else(missing)?;
    let distance = bytes.get(abi.os.descriptor.entry_offset as usize..);
    let distance = distance.and_then(|bytes| bytes.first_chunk()).ok_or_else(missing)?;
    let entry = descriptor_address.wrapping_add(u64::from_le_bytes(*distance));
    if !entry.is_multiple_of(abi.os.code_alignment.into()) {
        return Err(Error(format!("the code of `{}` is not aligned", metadata.name)));
    }
    Ok(LoadedKernel { metadata, descriptor, descriptor_address, entry })
}

pub(crate) fn identify(file: &[u8]) -> Result<(&Header, Abi), Error> {
    let header = Header::parse(file).ok();
    let header = header.filter(|it| it.endian().is_ok() && it.e_machine(LE) == elf::EM_AMDGPU);
    let header = header.ok_or_else(|| Error("this is not an AMD GPU code object".into()))?;
    let (ident, flags) = (header.e_ident(), header.e_flags(LE));
    let abi = Abi::from_elf(ident.os_abi, ident.abi_version, flags).ok_or_else(|| {
        let (os, version) = (ident.os_abi, ident.abi_version);
        Error(format!(
            "the code object is for an unknown processor, OS or version \
                 (flags {flags:#x}, OS ABI {os}, ABI version {version})"
        ))
    })?;
    Ok((header, abi))
}

impl CodeObject {
    /// Loads `file` at `base`, which must be aligned to a page.
    pub fn load(file: &[u8], base: u64) -> Result<Self, Error> {
        Self::load_with(file, base, &|_, _| None)
    }

    /// The same, for a driver that defines symbols of a relocatable object.
    pub fn load_with(file: &[u8], base: u64, external: DriverSymbols) -> Result<Self, Error> {
        let (header, abi) = identify(file)?;
        match (abi.os.loads_shared_objects, header.e_type(LE)) {
            (true, elf::ET_DYN) => {}
            (true, _) => {
                return Err(Error(
                    "this object is not loadable; compile with -filetype=hsaco".into(),
                ));
            }
            (false, elf::ET_REL) => {
                return Self::load_relocatable(file, header, abi, base, external);
            }
            (false, _) => {
                return Err(Error(format!(
                    "the driver of {} loads no shared objects",
                    abi.os.triple
                )));
            }
        }

        let (mut segments, mut metadata) = (Vec::new(), Metadata::default());
        let mut image_end = 0;
        for program in header.program_headers(LE, file)? {
            if program.p_type(LE) == elf::PT_LOAD {
                let (start, size) = (program.p_vaddr(LE), program.p_memsz(LE));
                check_end(start, size)?;
                if start < image_end {
                    return Err(damaged("its segments overlap"));
                }
                image_end = start + size;
                let stored = program.data(LE, file).ok().filter(|it| it.len() as u64 <= size);
                let stored = stored.ok_or_else(|| damaged("a segment is cut short"))?;
                let mut bytes = vec![0; size as usize];
                bytes[..stored.len()].copy_from_slice(stored);
                let has = |flag| program.p_flags(LE) & flag != 0;
                let (writable, executable) = (has(elf::PF_W), has(elf::PF_X));
                segments.push(Segment { address: base + start, bytes, writable, executable });
            }
            for note in program.notes(LE, file)?.into_iter().flatten() {
                let note = note?;
                let is_ours =
                    |it: Note| note.name() == it.owner.as_bytes() && note.n_type(LE) == it.kind;
                if abi.os.note.is_some_and(is_ours) {
                    metadata.kernels.extend(Metadata::from_message_pack(note.desc())?.kernels);
                }
            }
        }

        let sections = header.sections(LE, file)?;
        let dynamic = sections.symbols(LE, file, elf::SHT_DYNSYM)?;
        for section in sections.iter().filter(|it| it.sh_flags(LE) & u64::from(elf::SHF_ALLOC) != 0)
        {
            for relocation in section.rela(LE, file)?.map_or(&[][..], |table| table.0) {
                relocate(relocation, &dynamic, base, &mut segments)?;
            }
        }
        let exported = defined_symbols(&dynamic, base)?;
        let kernels = metadata.kernels.into_iter();
        let kernels = kernels.map(|metadata| kernel(metadata, abi, &exported, &mut segments));
        let kernels = kernels.collect::<Result<_, _>>()?;
        let all = defined_symbols(&sections.symbols(LE, file, elf::SHT_SYMTAB)?, base)?;
        let symbols = if all.is_empty() { exported } else { all };
        Ok(Self {
            target: abi.target,
            version: abi.code_object.version,
            segments,
            symbols,
            kernels,
            reports: None,
        })
    }
}
