//! Puts the finished functions, the kernels' descriptors and the variables into one file.
//!
//! Everything is first laid out as an object. The assembly text is printed from that same layout,
//! with directives under which an assembler pads the code as the object does.

mod assembly;
mod kernel;
mod resources;
mod symbols;
mod variables;

pub use symbols::{is_reached_directly, print_symbol};

use crate::abi::Plans;
use crate::finish::{self, Code};
use symbols::Symbols;
use wavec_ir::{Error, FunctionId, IdMap, Module, SymbolId};
use wavec_object::{KernelDescriptor, Metadata, Object, Relocation, Section, SectionKind};
use wavec_object::{Symbol, Visibility};
use wavec_target::abi::{Abi, RelocationKind};
use wavec_target::{Inst, Opcode};

/// What is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileType {
    /// Text in LLVM's syntax.
    Assembly,
    /// A relocatable ELF object, for a linker.
    Object,
    /// A code object that a driver loads as it is: an `.hsaco`.
    #[default]
    CodeObject,
}

/// A function that has been through every stage.
#[derive(Clone, Debug, Default)]
pub struct Compiled {
    pub code: Code,
    pub frame: crate::mir::Frame,
}

/// `None` for a function that the module does not define.
pub type Functions = IdMap<FunctionId, Option<Compiled>>;

const TEXT: usize = 0;
const READ_ONLY: usize = 1;
const INSTRUCTION_BYTES: u32 = 4;
/// No section that takes room in the file may be larger.
const MAX_SECTION_BYTES: u64 = 1 << 30;

/// The object, with what its text form needs beside it.
struct Layout<'a> {
    module: &'a Module,
    sections: Vec<Section>,
    symbols: Symbols<'a>,
    /// The kernels' descriptors, in the order of `metadata`.
    descriptors: Vec<KernelDescriptor>,
    metadata: Metadata,
}

pub fn run(
    module: &Module,
    plans: &Plans,
    functions: &Functions,
    file_type: FileType,
) -> Result<Vec<u8>, Error> {
    let sections = [SectionKind::Code, SectionKind::ReadOnly];
    let mut layout = Layout {
        module,
        sections: sections.map(|kind| Section::new(kind.usual_name(), kind)).into(),
        symbols: Symbols::new(module),
        descriptors: Vec::new(),
        metadata: Metadata::default(),
    };
    layout.add_code(plans, functions)?;
    layout.add_kernels(plans, functions)?;
    layout.add_variables()?;
    if file_type == FileType::Assembly {
        layout.symbols.check_printable(&layout.sections)?;
        return Ok(assembly::print(&layout, plans, functions).into_bytes());
    }
    let (abi, metadata) = (plans.abi, layout.metadata.to_message_pack(&plans.abi));
    if file_type == FileType::CodeObject {
        layout.symbols.check_loadable()?;
    }
    let object = Object { abi, sections: layout.sections, symbols: layout.symbols.all, metadata };
    match file_type {
        FileType::CodeObject => object.to_loadable().map_err(|error| Error::at(0, error.0)),
        _ => Ok(object.to_relocatable()),
    }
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
        let align = abi.target.limits().instruction_cache_line;
        let word = word_of(abi, Opcode::s_code_end)?;
        Some(Self { word, align, bytes: align * abi.os.prefetched_lines })
    }
}

fn pad(text: &mut Section, word: [u8; INSTRUCTION_BYTES as usize], size: u64) {
    text.bytes.extend(word.into_iter().cycle().take((size - text.size) as usize));
    text.size = size;
}

impl Layout<'_> {
    fn add_code(&mut self, plans: &Plans, functions: &Functions) -> Result<(), Error> {
        let nop = word_of(&plans.abi, Opcode::s_nop).expect("every processor has `s_nop`");
        let text = &mut self.sections[TEXT];
        for (id, Compiled { code, .. }) in defined(functions) {
            let (align, size) =
                (function_alignment(self.module, plans, id), code.bytes.len() as u64);
            let start = text.size.next_multiple_of(align);
            if align.max(start + size) > MAX_SECTION_BYTES {
                let line = self.module.functions[id].symbol.line;
                return Err(Error::at(line, "the module's code is too large"));
            }
            pad(text, nop, start);
            text.append(&code.bytes, size, align);
            self.symbols.define(SymbolId::Function(id), TEXT, start, size);
            text.relocations.extend(code.relocations.iter().map(|relocation| Relocation {
                offset: start + u64::from(relocation.offset),
                kind: match relocation.kind {
                    finish::RelocationKind::RelativeLow => RelocationKind::Rel32Lo,
                    finish::RelocationKind::RelativeHigh => RelocationKind::Rel32Hi,
                    finish::RelocationKind::TableLow => RelocationKind::Gotpcrel32Lo,
                    finish::RelocationKind::TableHigh => RelocationKind::Gotpcrel32Hi,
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

    fn add_kernels(&mut self, plans: &Plans, functions: &Functions) -> Result<(), Error> {
        let mut sums = resources::Sums::new(plans, functions);
        let format = plans.abi.os.descriptor;
        for (id, compiled) in defined(functions).filter(|(id, _)| plans[*id].is_entry) {
            let source = &self.module.functions[id].symbol;
            let fault = |cause| Error::at(source.line, format!("`@{}`: {cause}", source.name));
            let resources = sums.of_entry(id).map_err(fault)?;
            let descriptor = kernel::descriptor(plans, id, &resources, compiled.code.bytes.len());
            let metadata = kernel::metadata(self.module, plans, id, &resources, &compiled.frame);
            let bytes = descriptor.to_bytes().map_err(|error| fault(error.0))?;

            let section = &mut self.sections[READ_ONLY];
            let offset = section.append(&bytes, format.size.into(), format.alignment.into());
            let code = self.symbols.index(SymbolId::Function(id));
            section.relocations.push(Relocation {
                offset: offset + u64::from(format.entry_offset),
                kind: RelocationKind::Rel64,
                symbol: code,
                addend: format.entry_offset.into(),
            });
            let entry = &mut self.symbols.all[code];
            let symbol = Symbol {
                name: metadata.symbol.clone(),
                section: Some(READ_ONLY),
                offset,
                size: format.size.into(),
                kind: wavec_object::SymbolKind::Variable,
                ..*entry
            };
            // The descriptor holds the distance to this very code, so no other may replace it.
            if entry.visibility == Visibility::Default
                && entry.binding != wavec_object::Binding::Local
            {
                entry.visibility = Visibility::Protected;
            }
            self.symbols.all.push(symbol);
            self.descriptors.push(descriptor);
            self.metadata.kernels.push(metadata);
        }
        self.symbols.check_descriptor_names(&self.metadata)
    }
}
