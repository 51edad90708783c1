//! Gives each global variable its section, and its addresses their relocations.

use super::{Layout, MAX_SECTION_BYTES};
use wavec_ir::{Error, Global, GlobalId, Initializer, Linkage, Space, SymbolId};
use wavec_object::{Relocation, Section, SectionKind};
use wavec_target::abi::RelocationKind;

/// Whether a variable of this space is part of the code object.
fn is_loaded(space: Space) -> bool {
    matches!(space, Space::FLAT | Space::GLOBAL | Space::CONSTANT | Space::CONSTANT_32)
}

fn kind_of(global: &Global) -> SectionKind {
    let is_constant = global.constant && !global.externally_initialized;
    match &global.initializer {
        Initializer::Bytes { addresses, .. } if is_constant && !addresses.is_empty() => {
            SectionKind::Relocated
        }
        _ if is_constant => SectionKind::ReadOnly,
        Initializer::Bytes { .. } => SectionKind::Data,
        _ if global.section.is_some() => SectionKind::Data,
        _ => SectionKind::Zero,
    }
}

impl Layout<'_> {
    pub(super) fn add_variables(&mut self) -> Result<(), Error> {
        for id in self.module.globals.ids() {
            let global = &self.module.globals[id];
            let fault =
                |cause| Error::at(global.symbol.line, format!("`@{}` {cause}", global.symbol.name));
            self.add_variable(id, global).map_err(fault)?;
        }
        Ok(())
    }

    fn add_variable(&mut self, id: GlobalId, global: &Global) -> Result<(), &'static str> {
        let size = self.module.types.size(global.ty);
        let is_for_compiler = matches!(&*global.symbol.name, "llvm.used" | "llvm.compiler.used")
            || global.section.as_deref() == Some("llvm.metadata");
        let is_elsewhere = global.initializer == Initializer::External
            || global.symbol.linkage == Linkage::AvailableExternally;
        if is_for_compiler || is_elsewhere || global.space == Space::LOCAL {
            return Ok(());
        }
        if global.symbol.linkage == Linkage::Appending {
            return if size == 0 {
                Ok(())
            } else {
                Err("has appending linkage, which is not supported")
            };
        }
        if !is_loaded(global.space) {
            return Err("is in an address space that cannot hold a variable");
        }
        let (bytes, addresses) = match &global.initializer {
            Initializer::Bytes { bytes, addresses } => (&bytes[..], &addresses[..]),
            _ => (&[][..], &[][..]),
        };
        let index = self.section_for(global)?;
        let section = &mut self.sections[index];
        let room = if section.kind == SectionKind::Zero { 0 } else { size };
        if section.bytes.len() as u64 + room + u64::from(global.align) > MAX_SECTION_BYTES {
            return Err("is too large for a code object");
        }
        let offset = section.append(bytes, size, global.align.into());
        self.symbols.define(SymbolId::Global(id), index, offset, size);
        let first = section.relocations.len();
        for address in addresses {
            let is_fixed = match address.target {
                SymbolId::Function(_) => true,
                SymbolId::Global(target) => is_loaded(self.module.globals[target].space),
            };
            if !is_fixed || address.space.pointer_bits() != u64::BITS {
                return Err("holds an address that the loader cannot supply");
            }
            section.relocations.push(Relocation {
                offset: offset + address.offset,
                kind: RelocationKind::Abs64,
                symbol: self.symbols.index(address.target),
                addend: address.addend,
            });
        }
        section.relocations[first..].sort_by_key(|relocation| relocation.offset);
        Ok(())
    }

    fn section_for(&mut self, global: &Global) -> Result<usize, &'static str> {
        use SectionKind::*;
        let needed = kind_of(global);
        let name =
            global.section.as_deref().filter(|it| !it.is_empty()).unwrap_or(needed.usual_name());
        if name.contains('\0') {
            return Err("has a zero byte in the name of its section");
        }
        let usual =
            [ReadOnly, Code, Relocated, Data, Zero].into_iter().find(|it| it.usual_name() == name);
        let index =
            self.sections.iter().position(|section| section.name == name).unwrap_or_else(|| {
                self.sections.push(Section::new(name, usual.unwrap_or(needed)));
                self.sections.len() - 1
            });
        let section = &mut self.sections[index];
        let fits = match usual {
            _ if matches!(section.kind, Unloaded | Note) => false,
            None => {
                section.kind = section.kind.max(needed);
                true
            }
            Some(Code) => false,
            Some(Zero) => !matches!(global.initializer, Initializer::Bytes { .. }),
            Some(kind) => needed <= kind,
        };
        if fits { Ok(index) } else { Err("cannot be in the section that it names") }
    }
}
