//! The text of a whole object: its code with symbols, labels and relocations, its descriptors and its metadata.

use std::collections::BTreeMap;
use std::fmt::Write;

use wavec_object::{Contents, FoundSection, FoundSymbol, KernelDescriptor, SymbolKind};
use wavec_target::{Immediate, Target};

use crate::Instruction;
use crate::assemble::listing::Name;
use crate::disassemble::as_data;

const WORD_BYTES: usize = 4;
/// The width of an instruction's text.
const TEXT_COLUMNS: usize = 58;

/// An instruction or a piece of data, at an offset of its section.
struct Item {
    offset: usize,
    length: usize,
    instruction: Option<(Instruction, Target)>,
}

impl Item {
    /// The offset that it branches to.
    fn destination(&self) -> Option<usize> {
        let inst = self
            .instruction
            .map(|it| it.0.first)
            .filter(|it| it.opcode.info().immediate == Immediate::Branch)?;
        (self.offset + self.length)
            .checked_add_signed(WORD_BYTES as isize * isize::from(inst.mods.offset as i16))
    }
}

struct Dump<'a> {
    contents: &'a Contents<'a>,
    /// For code whose wave size the object does not state.
    target: Target,
    /// The target of each kernel that has a descriptor.
    kernels: BTreeMap<&'a str, Target>,
    labels: usize,
    out: String,
}

/// `target` decodes the code for which the object states no wave size.
pub fn dump(contents: &Contents, target: Target) -> String {
    let sized =
        |descriptor: &KernelDescriptor| target.with_wave_size(descriptor.abi().target.wave_size());
    let kernels =
        contents.descriptors.iter().filter_map(|it| Some((it.kernel.as_str(), sized(&it.values)?)));
    let kernels: BTreeMap<_, _> = kernels.collect();
    // Functions have the wave size of the kernels that call them.
    let shared = kernels.values().next().filter(|first| kernels.values().all(|it| it == *first));
    let mut dump = Dump {
        contents,
        target: shared.copied().unwrap_or(target),
        kernels,
        labels: 0,
        out: String::new(),
    };
    let kind = if contents.is_linked { "loadable code object" } else { "relocatable object" };
    _ = writeln!(dump.out, "{kind} for {}", contents.abi.target_id());
    for section in contents.sections.iter().filter(|it| it.is_code && !it.bytes.is_empty()) {
        dump.code(section);
    }
    dump.variables();
    for descriptor in &contents.descriptors {
        let (address, name) = (descriptor.address, &descriptor.kernel);
        _ = writeln!(
            dump.out,
            "\n{address:016x} <{}.kd>:\n\t.amdhsa_kernel {}",
            Name(name),
            Name(name)
        );
        descriptor.values.print(&mut dump.out);
        dump.out.push_str("\t.end_amdhsa_kernel\n");
    }
    contents.metadata.iter().for_each(|text| dump.out.extend(["\n", text]));
    dump.out
}

impl Dump<'_> {
    /// Decodes from each symbol anew, so that data before one cannot put the rest out of step.
    fn items(&self, section: &FoundSection, headers: &mut BTreeMap<usize, String>) -> Vec<Item> {
        let (mut items, mut offset, mut target) = (Vec::new(), 0, self.target);
        let mut symbols = section.symbols.iter().peekable();
        while offset < section.bytes.len() {
            let mut header = None;
            while let Some(symbol) = symbols.next_if(|it| it.offset <= offset) {
                if symbol.kind == SymbolKind::Function {
                    target = self.target;
                }
                target = self.kernels.get(symbol.name.as_str()).copied().unwrap_or(target);
                header = header.or_else(|| self.contents.header(section, symbol));
            }
            if let Some(header) = header {
                headers.insert(offset, header.text);
                (offset, target) = (
                    offset + header.length,
                    target.with_wave_size(header.wave_size).unwrap_or(target),
                );
                continue;
            }
            let rest =
                &section.bytes[offset..symbols.peek().map_or(section.bytes.len(), |it| it.offset)];
            let decoded = Instruction::decode(&target, rest);
            let length = decoded.map_or_else(|| as_data(rest).1, |it| it.1);
            items.push(Item { offset, length, instruction: decoded.map(|it| (it.0, target)) });
            offset += length;
        }
        items
    }

    fn code(&mut self, section: &FoundSection) {
        _ = writeln!(self.out, "\nDisassembly of section {}:", section.name.escape_debug());
        let mut headers = BTreeMap::new();
        let items = self.items(section, &mut headers);
        let relocations_of = |item: &Item| {
            let before = |end| section.relocations.partition_point(|it| it.offset < end);
            &section.relocations[before(item.offset)..before(item.offset + item.length)]
        };
        let destination = |item: &Item| {
            let is_item = |to: &usize| items.binary_search_by_key(to, |it| it.offset).is_ok();
            item.destination().filter(is_item).filter(|_| relocations_of(item).is_empty())
        };
        let mut labels: BTreeMap<_, _> =
            items.iter().filter_map(destination).map(|it| (it, String::new())).collect();
        for label in labels.values_mut() {
            *label = format!("L{}", self.labels);
            self.labels += 1;
        }
        let mut symbols = section.symbols.iter().peekable();
        for item in &items {
            while let Some(FoundSymbol { name, offset, .. }) =
                symbols.next_if(|it| it.offset <= item.offset)
            {
                _ = writeln!(
                    self.out,
                    "\n{:016x} <{}>:",
                    section.address.wrapping_add(*offset as u64),
                    Name(name)
                );
                self.out.extend(headers.remove(offset));
            }
            if let Some(label) = labels.get(&item.offset) {
                _ = writeln!(self.out, "<{label}>:");
            }
            self.line(section, item, destination(item).map(|to| labels[&to].as_str()));
            for relocation in relocations_of(item) {
                let address = section.address.wrapping_add(relocation.offset as u64);
                _ = write!(
                    self.out,
                    "\t\t{address:016x}:  {}\t{}",
                    relocation.kind,
                    Name(&relocation.symbol)
                );
                _ = match relocation.addend {
                    0 => writeln!(self.out),
                    addend @ ..0 => writeln!(self.out, "-{:#x}", addend.unsigned_abs()),
                    addend => writeln!(self.out, "+{addend:#x}"),
                };
            }
        }
    }

    fn line(&mut self, section: &FoundSection, item: &Item, label: Option<&str>) {
        let (bytes, mut text) = (&section.bytes[item.offset..][..item.length], String::new());
        match &item.instruction {
            Some((instruction, target)) => instruction.print(target, label, &mut text),
            None => text = as_data(bytes).0,
        }
        _ = write!(
            self.out,
            "\t{text:TEXT_COLUMNS$} // {:012X}:",
            section.address.wrapping_add(item.offset as u64)
        );
        for word in bytes.chunks(WORD_BYTES) {
            self.out.push(' ');
            word.iter().rev().for_each(|byte| _ = write!(self.out, "{byte:02X}"));
        }
        self.out.push('\n');
    }

    fn variables(&mut self) {
        let mut heading = "\nVariables:\n";
        for section in self.contents.sections.iter().filter(|it| !it.is_code) {
            let is_descriptor = |name: &str| {
                name.strip_suffix(".kd").is_some_and(|it| self.kernels.contains_key(it))
            };
            for symbol in section.symbols.iter().filter(|it| !is_descriptor(&it.name)) {
                let (address, size) =
                    (section.address.wrapping_add(symbol.offset as u64), symbol.size);
                let (name, home) = (Name(&symbol.name), section.name.escape_debug());
                _ = writeln!(
                    self.out,
                    "{}{address:016x} <{name}>: {size} bytes in {home}",
                    std::mem::take(&mut heading)
                );
            }
        }
    }
}
