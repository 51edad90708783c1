//! Puts the finished functions, what the driver is told of them and the variables into one file.
//!
//! Everything is first laid out as an object. The assembly text is printed from that same layout,
//! with directives under which an assembler pads the code as the object does.

mod assembly;
mod drivers;
mod kernel;
mod lines;
mod program;
mod resources;
mod symbols;
mod variables;

pub use symbols::{is_reached_directly, print_symbol};

use crate::Job;
use crate::abi::Plans;
use crate::finish::{self, Code};
use drivers::Report;
use symbols::Symbols;
use wavec_ir::{Error, FunctionId, IdMap, Module, SymbolId};
use wavec_object::{KernelMetadata, Object, PipelineNote};
use wavec_object::{Relocation, Section, SectionKind};
use wavec_target::abi::{Abi, RelocationKind};
use wavec_target::{Inst, Opcode, Target};

/// What is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileType {
    /// Text in LLVM's syntax.
    Assembly,
    /// A relocatable ELF object, for a linker.
    Object,
    /// A code object that a driver loads as it is: an `.hsaco` under HSA, and under the other
    /// OSes the relocatable object.
    #[default]
    CodeObject,
}

/// A function that has been through every stage.
#[derive(Clone, Debug, Default)]
pub struct Compiled {
    pub code: Code,
    pub frame: crate::mir::Frame,
}

/// A file, and what its kernels and shaders take of the hardware.
#[derive(Clone, Debug)]
pub struct Emitted {
    pub bytes: Vec<u8>,
    pub entries: Vec<Entry>,
}

/// A kernel or a shader, whether or not its OS has such metadata.
#[derive(Clone, Debug)]
pub struct Entry {
    pub metadata: KernelMetadata,
    /// The waves that a SIMD holds, at the largest work-group.
    pub occupancy: u32,
    pub code_bytes: u32,
    has_descriptor: bool,
}

impl Entry {
    fn new(
        target: &Target,
        metadata: KernelMetadata,
        compiled: &Compiled,
        has_descriptor: bool,
    ) -> Self {
        let occupancy = target.occupancy(
            metadata.sgpr_count,
            metadata.vgpr_count,
            metadata.group_segment_fixed_size,
            metadata.max_flat_workgroup_size,
        );
        Self { metadata, occupancy, code_bytes: compiled.code.bytes.len() as u32, has_descriptor }
    }
}

/// `None` for a function that the module does not define.
pub type Functions = IdMap<FunctionId, Option<Compiled>>;

const TEXT: usize = 0;
const READ_ONLY: usize = 1;
const LISTING_SECTION: &str = ".AMDGPU.disasm";
const INSTRUCTION_BYTES: u32 = 4;
/// No section that takes room in the file may be larger.
const MAX_SECTION_BYTES: u64 = 1 << 30;

/// The object, with what its text form needs beside it.
struct Layout<'a> {
    module: &'a Module,
    sections: Vec<Section>,
    symbols: Symbols<'a>,
    reports: IdMap<FunctionId, Report>,
    pipeline: Option<PipelineNote>,
    entries: Vec<Entry>,
}

pub fn run(
    module: &Module,
    plans: &Plans,
    functions: &Functions,
    &Job { file_type, dumps_code, .. }: &Job,
) -> Result<Emitted, Error> {
    let sections = [SectionKind::Code, SectionKind::ReadOnly];
    let mut layout = Layout {
        module,
        sections: sections.map(|kind| Section::new(kind.usual_name(), kind)).into(),
        symbols: Symbols::new(module),
        reports: IdMap::filled(functions.len(), Report::default()),
        pipeline: None,
        entries: Vec::new(),
    };
    layout.add_code(plans, functions)?;
    layout.add_reports(plans, functions)?;
    layout.add_variables()?;
    plans.loader_lds.iter().for_each(|&id| layout.symbols.leave_in_lds(id));
    if file_type == FileType::Assembly {
        layout.symbols.check_printable(&layout.sections)?;
        let bytes = assembly::print(&layout, plans, functions)?.into_bytes();
        return Ok(Emitted { bytes, entries: layout.entries });
    }
    if !module.locations.is_empty() {
        layout.add_line_table(functions);
    }
    if dumps_code {
        layout.add_listing(functions);
    }
    let (abi, metadata) = (plans.abi, layout.metadata(&plans.abi));
    let is_linked = file_type == FileType::CodeObject && abi.os.loads_shared_objects;
    if is_linked {
        layout.symbols.check_loadable()?;
    }
    let object = Object { abi, sections: layout.sections, symbols: layout.symbols.all, metadata };
    let bytes = match is_linked {
        true => object.to_loadable().map_err(|error| Error::at(0, error.0))?,
        false => object.to_relocatable(),
    };
    Ok(Emitted { bytes, entries: layout.entries })
}

fn defined(functions: &Functions) -> impl Iterator<Item = (FunctionId, &Compiled)> {
    functions.ids().filter_map(|id| Some((id, functions[id].as_ref()?)))
}

fn function_alignment(module: &Module, plans: &Plans, id: FunctionId) -> u64 {
    let least = if plans[id].is_entry { plans.abi.os.code_alignment } else { INSTRUCTION_BYTES };
    u64::from(least).max(1 << module.functions[id].align_log2)
}

/// The one word of an instruction that has no operands.
fn word_of(abi: &Abi, opcode: Opcode) -> Option<[u8; INSTRUCTION_BYTES as usize]> {
    let mut bytes = Vec::new();
    let inst = abi.target.shortest_form(&Inst::new(opcode, &[], &[]))?;
    abi.target.encode(&inst, &mut bytes).ok()?;
    bytes.try_into().ok()
}

/// What follows the last function, so that fetching ahead finds nothing stale.
struct CodeEnd {
    word: [u8; INSTRUCTION_BYTES as usize],
    /// The word fills up to a multiple of `align`, and then `bytes` more.
    align: u32,
    bytes: u32,
}

impl CodeEnd {
    fn of(abi: &Abi) -> Option<Self> {
        let limits = abi.target.limits();
        let (filler, lines) = match limits.prefetched_nop_lines {
            0 => (Opcode::s_code_end, abi.os.prefetched_lines),
            lines => (Opcode::s_nop, lines),
        };
        let word = word_of(abi, filler).filter(|_| abi.os.prefetched_lines > 0)?;
        let align = limits.instruction_cache_line;
        Some(Self { word, align, bytes: align * lines })
    }
}

fn pad(text: &mut Section, word: [u8; INSTRUCTION_BYTES as usize], size: u64) {
    let words = (size - text.size) as usize / word.len();
    text.bytes.extend(std::iter::repeat_n(word, words).flatten());
    text.size = size;
}

impl Layout<'_> {
    fn add_listing(&mut self, functions: &Functions) {
        let mut section = Section::new(LISTING_SECTION, SectionKind::Unloaded);
        for (id, Compiled { code, .. }) in defined(functions) {
            for text in [&self.module.functions[id].symbol.name, ":\n", &code.listing] {
                section.append(text.as_bytes(), text.len() as u64, 1);
            }
        }
        self.sections.push(section);
    }

    fn add_code(&mut self, plans: &Plans, functions: &Functions) -> Result<(), Error> {
        let nop = word_of(&plans.abi, Opcode::s_nop).expect("every processor has `s_nop`");
        let text = &mut self.sections[TEXT];
        for (id, Compiled { code, .. }) in defined(functions) {
            let header = plans.abi.os.kernel_header.filter(|_| plans[id].kernel.is_some());
            let header = header.map_or(0, |header| u64::from(header.size));
            let (align, size) =
                (function_alignment(self.module, plans, id), header + code.bytes.len() as u64);
            let start = text.size.next_multiple_of(align);
            if align.max(start + size) > MAX_SECTION_BYTES {
                let line = self.module.functions[id].symbol.line;
                return Err(Error::at(line, "the module's code is too large"));
            }
            pad(text, nop, start);
            text.append(&[], header, align);
            text.append(&code.bytes, size - header, 1);
            self.symbols.define(SymbolId::Function(id), TEXT, start, size);
            text.relocations.extend(code.relocations.iter().map(|relocation| Relocation {
                offset: start + header + u64::from(relocation.offset),
                kind: match relocation.kind {
                    finish::RelocationKind::RelativeLow => RelocationKind::Rel32Lo,
                    finish::RelocationKind::RelativeHigh => RelocationKind::Rel32Hi,
                    finish::RelocationKind::TableLow => RelocationKind::Gotpcrel32Lo,
                    finish::RelocationKind::TableHigh => RelocationKind::Gotpcrel32Hi,
                    finish::RelocationKind::AbsoluteLow | finish::RelocationKind::Absolute => {
                        RelocationKind::Abs32Lo
                    }
                    finish::RelocationKind::AbsoluteHigh => RelocationKind::Abs32Hi,
                },
                symbol: self.symbols.index(relocation.symbol),
                addend: relocation.addend,
            }));
        }
        if let Some(end) = CodeEnd::of(&plans.abi).filter(|_| text.size > 0) {
            pad(
                text,
                end.word,
                text.size.next_multiple_of(end.align.into()) + u64::from(end.bytes),
            );
            text.align = text.align.max(end.align.into());
        }
        Ok(())
    }
}
