//! From what the pass has gathered to the file.

use wavec_object::{Binding, Object, SectionKind, Symbol, SymbolKind, Visibility};
use wavec_target::abi::RelocationKind::{self, *};

use super::evaluate::Stop;
use super::source::Position;
use super::symbols::{Definition, Place};
use super::{Assembler, Output};
use crate::parse::expression::{Expression, SymbolId};

impl Assembler {
    pub(super) fn finish(&mut self) -> Vec<u8> {
        for (index, section) in self.sections.iter().enumerate() {
            self.symbols.name_section(&section.name, index);
        }
        self.symbols.is_complete = true;
        self.fill_blocks();
        if let Output::Listing { .. } = self.output {
            return (self.target_line() + &self.listing.take()).into_bytes();
        }
        let is_linked = self.output == Output::Loadable && self.abi.os.loads_shared_objects;
        if self.output == Output::Loadable {
            self.place_commons();
        }
        self.apply_fixups();
        if is_linked {
            self.align_kernels();
        }
        let mut object = self.object(is_linked);
        if !self.errors.is_empty() {
            return Vec::new();
        } else if !is_linked {
            return object.to_relocatable();
        }
        object.keep_loaded();
        object.to_loadable().unwrap_or_else(|error| {
            self.error(Position::default(), error.0);
            Vec::new()
        })
    }

    fn ids(&self) -> impl Iterator<Item = SymbolId> + use<> {
        (0..self.symbols.entries.len() as u32).map(SymbolId)
    }

    /// With no linker to come, common symbols go among the zeros.
    fn place_commons(&mut self) {
        for id in self.ids() {
            if let Definition::Reserved { kind: SymbolKind::Common, size, align } =
                self.symbols[id].definition
            {
                self.symbols[id].definition = Definition::Label(self.reserve_zeros(size, align));
                self.symbols[id].binding.get_or_insert(Binding::Global);
            }
        }
    }

    /// What the object's table has for `id`. A name for another object's symbol has nothing.
    fn table_entry(&mut self, id: SymbolId) -> Result<Option<Symbol>, (Position, String)> {
        let position = self.symbols[id].position;
        let value = match self.symbols.evaluate(&Expression::Symbol(id, None)) {
            Ok(value) => value,
            Err(Stop::Fails(cause)) => return Err((position, cause)),
            Err(Stop::Waits(other)) => return Err((position, self.symbols[other].undefined())),
        };
        // An alias has the type and size of what it names, unless it is given its own.
        let base = match self.symbols[id].definition {
            Definition::Set(Expression::Symbol(base, None)) => base,
            _ => id,
        };
        let size = self.symbols[id].size.as_ref().or(self.symbols[base].size.as_ref()).cloned();
        let size = size.map_or(Ok(0), |(size, at)| {
            self.symbols.absolute(&size).map_err(|cause| (at, cause))
        })?;
        let entry = &self.symbols[id];
        if entry.name.contains('\0') {
            return Err((position, "a name cannot hold a zero byte".into()));
        }
        let mut symbol = Symbol {
            name: entry.name.clone(),
            section: None,
            offset: 0,
            size: size as u64,
            kind: if entry.kind == SymbolKind::Untyped {
                self.symbols[base].kind
            } else {
                entry.kind
            },
            binding: entry.binding.unwrap_or(Binding::Local),
            visibility: entry.visibility,
        };
        match (&entry.definition, self.symbols.place(id), value.number()) {
            (_, Some(Place { section, offset }), _) => {
                (symbol.section, symbol.offset) = (Some(section), offset)
            }
            (_, _, Some(number)) => {
                (symbol.kind, symbol.offset) = (SymbolKind::Absolute, number as u64)
            }
            (Definition::Reserved { kind: SymbolKind::Lds, .. }, ..)
                if !entry.is_used && entry.binding.is_none() =>
            {
                return Ok(None);
            }
            (&Definition::Reserved { kind, size, align }, ..) => {
                (symbol.kind, symbol.size, symbol.offset) = (kind, size, align);
                symbol.binding = entry.binding.unwrap_or(Binding::Global);
            }
            (Definition::None, ..) if entry.binding != Some(Binding::Local) => {
                symbol.binding = entry.binding.unwrap_or(Binding::Global);
            }
            _ => return Ok(None),
        }
        Ok(Some(symbol))
    }

    fn add_symbol(&mut self, id: SymbolId, symbols: &mut Vec<Symbol>) -> Option<usize> {
        let symbol = self.table_entry(id).map_err(|(position, cause)| self.error(position, cause));
        symbols.push(symbol.ok()??);
        Some(symbols.len() - 1)
    }

    fn object(&mut self, is_linked: bool) -> Object {
        let mut symbols = Vec::new();
        let mut indices: Vec<_> = (self.ids())
            .map(|id| {
                if self.symbols[id].is_temporary { None } else { self.add_symbol(id, &mut symbols) }
            })
            .collect();
        let mut starts = vec![None; self.sections.len()];
        for (section, mut relocation, position) in std::mem::take(&mut self.relocations) {
            let id = SymbolId(relocation.symbol as u32);
            if is_linked && let Err(cause) = self.check_linkable(section, relocation.kind, id) {
                self.error(position, cause);
            }
            // A local symbol is named by its section, unless it needs an entry of its own in the offset table.
            let has_entry = matches!(relocation.kind, Gotpcrel | Gotpcrel32Lo | Gotpcrel32Hi);
            let index = match self
                .symbols
                .place(id)
                .filter(|_| self.symbols[id].is_local() && !has_entry)
            {
                Some(Place { section, offset }) => {
                    relocation.addend = relocation.addend.wrapping_add(offset as i64);
                    *starts[section].get_or_insert_with(|| {
                        symbols.push(Symbol::of_section(section, &self.sections[section]));
                        symbols.len() - 1
                    })
                }
                None => {
                    match indices[relocation.symbol].or_else(|| self.add_symbol(id, &mut symbols)) {
                        Some(index) => *indices[relocation.symbol].insert(index),
                        None => continue,
                    }
                }
            };
            relocation.symbol = index;
            self.sections[section].relocations.push(relocation);
        }
        if let Some(note) = self.notes.pipeline.take() {
            self.add_note(&note);
        }
        let sections = std::mem::take(&mut self.sections);
        Object {
            abi: self.abi,
            sections,
            symbols,
            metadata: self.notes.metadata.take().unwrap_or_default(),
        }
    }

    /// Refuses, while the line is still known, what a code object's loader cannot do.
    fn check_linkable(
        &self,
        section: usize,
        kind: RelocationKind,
        id: SymbolId,
    ) -> Result<(), String> {
        let (entry, place) = (&self.symbols[id], self.symbols.place(id));
        let is_loaded = |section: usize| self.sections[section].kind < SectionKind::Unloaded;
        let may_be_looked_up = matches!(kind, Abs64 | Gotpcrel | Gotpcrel32Lo | Gotpcrel32Hi)
            && entry.visibility != Visibility::Hidden
            && !entry.is_defined();
        if !is_loaded(section) {
            Ok(())
        } else if !entry.is_defined() && !may_be_looked_up {
            Err(entry.undefined())
        } else if matches!(kind, Abs32 | Abs32Lo | Abs32Hi) {
            Err(format!(
                "a loadable code object cannot hold 32 bits of the address of `{}`",
                entry.name
            ))
        } else if !may_be_looked_up && !place.is_some_and(|place| is_loaded(place.section)) {
            Err(format!("`{}` is in no section that is loaded", entry.name))
        } else {
            Ok(())
        }
    }
}
