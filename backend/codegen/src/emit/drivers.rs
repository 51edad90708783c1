//! Tells the driver of each kernel and shader, in the forms that its OS has.

use super::{Entry, Functions, Layout, READ_ONLY, TEXT, defined, kernel, program, resources};
use crate::abi::Plans;
use wavec_ir::{Error, FunctionId, PalMetadata, SymbolId};
use wavec_object::{Binding, KernelDescriptor, KernelMetadata, PipelineNote, Program};
use wavec_object::{Relocation, Section, SectionKind, Symbol, SymbolKind, Visibility};
use wavec_target::abi::{Abi, RelocationKind, Role};

/// What stands beside one function's code.
#[derive(Clone, Debug, Default)]
pub(super) struct Report {
    pub descriptor: Option<KernelDescriptor>,
    /// The words of the header before it.
    pub header: Vec<u32>,
    /// Its part of the section of registers.
    pub config: Vec<u32>,
}

fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

impl Layout<'_> {
    pub(super) fn add_reports(
        &mut self,
        plans: &Plans,
        functions: &Functions,
    ) -> Result<(), Error> {
        let (abi, os) = (&plans.abi, plans.abi.os);
        let mut sums = resources::Sums::new(plans, functions);
        let mut programs = Vec::new();
        for (id, compiled) in defined(functions) {
            let (plan, source) = (&plans[id], &self.module.functions[id].symbol);
            let fault = |cause| Error::at(source.line, format!("`@{}`: {cause}", source.name));
            if !plan.is_entry && !os.pipeline.is_some_and(|it| it.functions.contains(plan.role)) {
                // Only their order tells whose the registers are, so every function has some.
                self.set_config(id, plan.role, &KernelDescriptor::new(*abi)).map_err(fault)?;
                continue;
            }
            let mut resources = sums.of_entry(id).map_err(fault)?;
            if !plan.is_entry {
                // The driver that links the functions adds their frames up.
                resources.stack = compiled.frame.size;
            }
            let values = program::values(abi, plan, &resources, compiled);
            self.set_config(id, plan.role, &values).map_err(fault)?;
            if let Some(header) = os.kernel_header.filter(|_| plan.kernel.is_some()) {
                let words = values.to_header(header, plan.role).map_err(|error| fault(error.0))?;
                self.set_header(id, words, header.symbol_type);
            }
            let metadata = kernel::metadata(self.module, plans, id, &resources, &compiled.frame);
            let has_descriptor = os.descriptor.exists() && plan.kernel.is_some();
            if has_descriptor {
                self.add_descriptor(id, values, &metadata.symbol)
                    .map_err(|error| fault(error.0))?;
            } else if os.pipeline.is_some() {
                programs.push(Program { symbol: source.name.clone(), role: plan.role, values });
            }
            if plan.is_entry {
                self.entries.push(Entry::new(&abi.target, metadata, compiled, has_descriptor));
            }
        }
        if let Some(name) = os.config_section {
            let mut section = Section::new(name, SectionKind::Unloaded);
            for bytes in self.reports.iter().map(|report| bytes_of(&report.config)) {
                section.append(&bytes, bytes.len() as u64, 1);
            }
            self.sections.push(section);
        }
        self.add_pipeline(abi, &programs).map_err(|error| Error::at(0, error.0))?;
        self.symbols.check_descriptor_names(self.described().map(|kernel| &*kernel.symbol))
    }

    fn described(&self) -> impl Iterator<Item = &KernelMetadata> {
        self.entries.iter().filter(|entry| entry.has_descriptor).map(|entry| &entry.metadata)
    }

    /// The contents of the HSA note.
    pub(super) fn metadata(&self, abi: &Abi) -> Vec<u8> {
        let kernels: Vec<_> = self.described().collect();
        wavec_object::pack_metadata(abi, &kernels, &self.module.printf_formats)
    }

    fn set_config(
        &mut self,
        id: FunctionId,
        role: &Role,
        values: &KernelDescriptor,
    ) -> Result<(), String> {
        if values.abi().os.config_section.is_some() {
            let registers = values.registers(role).map_err(|error| error.0)?;
            let words = registers.iter().flat_map(|(it, value)| [it.address, *value]);
            self.reports[id].config = words.collect();
        }
        Ok(())
    }

    fn set_header(&mut self, id: FunctionId, words: Vec<u32>, symbol_type: u8) {
        let (index, bytes) = (self.symbols.index(SymbolId::Function(id)), bytes_of(&words));
        let symbol = &mut self.symbols.all[index];
        symbol.kind = SymbolKind::Kernel(symbol_type);
        self.sections[TEXT].bytes[symbol.offset as usize..][..bytes.len()].copy_from_slice(&bytes);
        self.reports[id].header = words;
    }

    fn add_pipeline(&mut self, abi: &Abi, programs: &[Program]) -> Result<(), wavec_object::Error> {
        let Some(format) = abi.os.pipeline else { return Ok(()) };
        let mut note = match &self.module.pal_metadata {
            Some(PalMetadata::Pairs(pairs)) => PipelineNote::of_pairs(*abi, format, pairs),
            Some(PalMetadata::MessagePack(bytes)) => PipelineNote::new(*abi, format, bytes)?,
            None => PipelineNote::new(*abi, format, &[])?,
        };
        note.add(programs)?;
        self.sections.push(note.to_section());
        self.pipeline = Some(note);
        Ok(())
    }

    fn add_descriptor(
        &mut self,
        id: FunctionId,
        descriptor: KernelDescriptor,
        name: &str,
    ) -> Result<(), wavec_object::Error> {
        let (format, bytes) = (descriptor.abi().os.descriptor, descriptor.to_bytes()?);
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
            name: name.into(),
            section: Some(READ_ONLY),
            offset,
            size: format.size.into(),
            kind: SymbolKind::Variable,
            ..*entry
        };
        // The descriptor holds the distance to this very code, so no other may replace it.
        if entry.visibility == Visibility::Default && entry.binding != Binding::Local {
            entry.visibility = Visibility::Protected;
        }
        self.symbols.all.push(symbol);
        self.reports[id].descriptor = Some(descriptor);
        Ok(())
    }
}
