//! Prints a module's layout as assembly, with LLVM's directives.

use super::{
    CodeEnd, Functions, INSTRUCTION_BYTES, Layout, defined, function_alignment, print_symbol,
};
use crate::abi::Plans;
use std::fmt::{self, Display, Write};
use wavec_ir::{Error, SymbolId};
use wavec_object::{
    Binding, KernelDescriptor, Section, SectionKind, Symbol, SymbolKind, Visibility,
};

const BYTES_PER_LINE: usize = 16;
const ADDRESS_BYTES: u64 = 8;

struct Name<'a>(&'a str);

impl Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        print_symbol(self.0, &mut text);
        f.write_str(&text)
    }
}

pub(super) fn print(
    layout: &Layout,
    plans: &Plans,
    functions: &Functions,
) -> Result<String, Error> {
    let listings: usize = defined(functions).map(|(_, it)| it.code.listing.len()).sum();
    let mut out = String::with_capacity(listings);
    module(layout, plans, functions, &mut out).expect("a string can grow");
    if let Some(pipeline) = &layout.pipeline {
        pipeline.print(&mut out).map_err(|error| Error::at(0, error.0))?;
    }
    Ok(out)
}

/// The assembler insists on the triple as it was given it, with `unknown` for a missing vendor.
fn target_id(layout: &Layout, plans: &Plans) -> String {
    let (id, os) = (plans.abi.target_id(), plans.abi.os);
    let parts: Vec<_> = layout.module.triple.as_deref().unwrap_or(os.triple).split('-').collect();
    let Some(at) = parts.iter().position(|&part| part == os.name()) else { return id };
    let vendor = Some(parts[at - 1]).filter(|vendor| at > 1 && !vendor.is_empty());
    let environment = parts.get(at + 1).unwrap_or(&"");
    let rest = &id[os.triple.len() + 1..];
    format!("{}-{}-{}-{environment}{rest}", parts[0], vendor.unwrap_or("unknown"), os.name())
}

fn module(layout: &Layout, plans: &Plans, functions: &Functions, out: &mut String) -> fmt::Result {
    let abi = &plans.abi;
    if abi.os.descriptor.exists() {
        writeln!(out, "\t.amdgcn_target \"{}\"", target_id(layout, plans))?;
        writeln!(out, "\t.amdhsa_code_object_version {}", abi.code_object.version)?;
    }
    for (number, file) in (1..).zip(&layout.module.locations.files) {
        let escaped = file.bytes().map(|it| {
            if it == b' ' || it.is_ascii_graphic() && !b"\"\\".contains(&it) {
                char::from(it).into()
            } else {
                format!("\\{it:03o}")
            }
        });
        writeln!(out, "\t.file\t{number} \"{}\"", escaped.collect::<String>())?;
    }
    out.push_str("\t.text\n");
    for (id, compiled) in defined(functions) {
        let report = &layout.reports[id];
        if let Some(section) = abi.os.config_section.filter(|_| !report.config.is_empty()) {
            writeln!(out, "\t.section\t{section},\"\",@progbits")?;
            report.config.iter().try_for_each(|word| writeln!(out, "\t.long\t{word}"))?;
            out.push_str("\t.text\n");
        }
        let symbol = layout.symbols.get(SymbolId::Function(id)).expect("a function has a symbol");
        // The assembler protects a kernel's code itself, after its descriptor has copied this.
        let is_default =
            layout.module.functions[id].symbol.visibility == wavec_ir::Visibility::Default;
        let visibility = if is_default { Visibility::Default } else { symbol.visibility };
        start(
            &Symbol { visibility, ..symbol.clone() },
            function_alignment(layout.module, plans, id),
            out,
        )?;
        if let Some(header) = abi.os.kernel_header.filter(|_| !report.header.is_empty()) {
            KernelDescriptor::print_header(abi, header, &report.header, out);
        }
        out.push_str(&compiled.code.listing);
        end(symbol, out)?;
        if let Some(descriptor) = &report.descriptor {
            switch_to(&layout.sections[super::READ_ONLY], out)?;
            writeln!(out, "\t.p2align\t{}", abi.os.descriptor.alignment.ilog2())?;
            writeln!(out, "\t.amdhsa_kernel {}", Name(&symbol.name))?;
            descriptor.print(out);
            out.push_str("\t.end_amdhsa_kernel\n\t.text\n");
        }
    }
    if let Some(end) = CodeEnd::of(abi).filter(|_| defined(functions).next().is_some()) {
        let word = u32::from_le_bytes(end.word);
        writeln!(out, "\t.p2alignl {}, {word}", end.align.ilog2())?;
        writeln!(out, "\t.fill {}, {INSTRUCTION_BYTES}, {word}", end.bytes / INSTRUCTION_BYTES)?;
    }
    for id in layout.module.globals.ids() {
        let Some(symbol) = layout.symbols.get(SymbolId::Global(id)) else { continue };
        if let Some(section) = symbol.section.map(|section| &layout.sections[section]) {
            switch_to(section, out)?;
            start(symbol, layout.module.globals[id].align.into(), out)?;
            contents(layout, section, symbol, out)?;
            end(symbol, out)?;
        }
    }
    for symbol in layout.symbols.all.iter().filter(|symbol| symbol.section.is_none()) {
        linkage(symbol, out)?;
        if symbol.kind == SymbolKind::Lds {
            writeln!(
                out,
                "\t.amdgpu_lds {}, {}, {}",
                Name(&symbol.name),
                symbol.size,
                symbol.offset
            )?;
        }
    }
    if abi.os.descriptor.exists() {
        out.push_str("\n\t.amdgpu_metadata\n");
        wavec_object::print_metadata(&layout.metadata(abi), out);
        out.push_str("\t.end_amdgpu_metadata\n");
    }
    Ok(())
}

fn switch_to(section: &Section, out: &mut String) -> fmt::Result {
    let flags = match section.kind {
        SectionKind::ReadOnly => "\"a\",@progbits",
        SectionKind::Code => "\"ax\",@progbits",
        SectionKind::Relocated | SectionKind::Data => "\"aw\",@progbits",
        SectionKind::Zero => "\"aw\",@nobits",
        SectionKind::Unloaded | SectionKind::Note => unreachable!("no variable is there"),
    };
    match section.name == section.kind.usual_name() {
        true => writeln!(out, "\t.section\t{},{flags}", section.name),
        false => writeln!(out, "\t.section\t{},{flags}", Name(&section.name)),
    }
}

fn linkage(symbol: &Symbol, out: &mut String) -> fmt::Result {
    let name = Name(&symbol.name);
    match symbol.visibility {
        Visibility::Default => {}
        Visibility::Hidden => writeln!(out, "\t.hidden\t{name}")?,
        Visibility::Protected => writeln!(out, "\t.protected\t{name}")?,
    }
    match symbol.binding {
        Binding::Local => Ok(()),
        Binding::Global => writeln!(out, "\t.globl\t{name}"),
        Binding::Weak => writeln!(out, "\t.weak\t{name}"),
    }
}

fn start(symbol: &Symbol, align: u64, out: &mut String) -> fmt::Result {
    let kind = match symbol.kind {
        SymbolKind::Function | SymbolKind::Kernel(_) => "function",
        _ => "object",
    };
    let name = Name(&symbol.name);
    linkage(symbol, out)?;
    writeln!(out, "\t.p2align\t{}\n\t.type\t{name},@{kind}", align.ilog2())?;
    if let SymbolKind::Kernel(_) = symbol.kind {
        writeln!(out, "\t.amdgpu_hsa_kernel {name}")?;
    }
    writeln!(out, "{name}:")
}

/// The size is left to the assembler, so that it stays true when the text is edited.
fn end(symbol: &Symbol, out: &mut String) -> fmt::Result {
    writeln!(out, "\t.size\t{0}, .-{0}", Name(&symbol.name))
}

fn contents(layout: &Layout, section: &Section, symbol: &Symbol, out: &mut String) -> fmt::Result {
    let (mut at, end) = (symbol.offset, symbol.offset + symbol.size);
    if section.kind == SectionKind::Zero {
        return writeln!(out, "\t.zero\t{}", symbol.size);
    }
    let first = section.relocations.partition_point(|relocation| relocation.offset < at);
    for address in section.relocations[first..].iter().take_while(|it| it.offset < end) {
        bytes(&section.bytes[at as usize..address.offset as usize], out)?;
        let target = Name(&layout.symbols.all[address.symbol].name);
        match address.addend {
            0 => writeln!(out, "\t.quad\t{target}")?,
            addend => writeln!(out, "\t.quad\t{target}{addend:+}")?,
        }
        at = address.offset + ADDRESS_BYTES;
    }
    bytes(&section.bytes[at as usize..end as usize], out)
}

fn bytes(bytes: &[u8], out: &mut String) -> fmt::Result {
    let used = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    for line in bytes[..used].chunks(BYTES_PER_LINE) {
        for (index, byte) in line.iter().enumerate() {
            write!(out, "{}{byte}", if index == 0 { "\t.byte\t" } else { "," })?;
        }
        out.push('\n');
    }
    if used < bytes.len() { writeln!(out, "\t.zero\t{}", bytes.len() - used) } else { Ok(()) }
}
