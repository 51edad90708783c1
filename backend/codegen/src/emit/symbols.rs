//! The object's symbols: one for each function and variable that is defined or referred to.

use rustc_hash::FxHashSet;
use wavec_ir::{Error, FunctionId, GlobalId, IdMap, Linkage, Module, SymbolId};
use wavec_object::{Binding, Section, Symbol, SymbolKind, Visibility};

/// Whether code finds `symbol` at a fixed distance from itself. If not, another object may define
/// it, and its address is loaded from the global offset table.
pub fn is_reached_directly(symbol: &wavec_ir::Symbol) -> bool {
    symbol.linkage.is_local()
        || symbol.visibility != wavec_ir::Visibility::Default
            && symbol.linkage != Linkage::ExternWeak
}

/// Appends `name` as assembly spells it: in quotes, unless it can only be read as a symbol.
pub fn print_symbol(name: &str, out: &mut String) {
    let is_word = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.$".contains(&byte));
    if is_word {
        return out.push_str(name);
    }
    out.push('"');
    for c in name.chars() {
        match c {
            '"' | '\\' => out.extend(['\\', c]),
            // An escape would become part of the name, but a line break would end the statement.
            _ if c.is_ascii_control() => out.push_str(&format!("\\{:03o}", u32::from(c))),
            _ => out.push(c),
        }
    }
    out.push('"');
}

pub(super) struct Symbols<'a> {
    module: &'a Module,
    pub all: Vec<Symbol>,
    functions: IdMap<FunctionId, Option<usize>>,
    globals: IdMap<GlobalId, Option<usize>>,
}

impl<'a> Symbols<'a> {
    pub fn new(module: &'a Module) -> Self {
        let functions = IdMap::filled(module.functions.len(), None);
        Self {
            module,
            all: Vec::new(),
            functions,
            globals: IdMap::filled(module.globals.len(), None),
        }
    }

    pub fn get(&self, id: SymbolId) -> Option<&Symbol> {
        let index = match id {
            SymbolId::Function(function) => self.functions[function],
            SymbolId::Global(global) => self.globals[global],
        };
        Some(&self.all[index?])
    }

    /// The place of `id` in [`Self::all`], where it is undefined until [`Self::define`].
    pub fn index(&mut self, id: SymbolId) -> usize {
        let (slot, kind) = match id {
            SymbolId::Function(function) => (&mut self.functions[function], SymbolKind::Function),
            SymbolId::Global(global) => (&mut self.globals[global], SymbolKind::Variable),
        };
        *slot.get_or_insert_with(|| {
            let source = self.module.symbol(id);
            let binding = match source.linkage {
                Linkage::Internal | Linkage::Private => Binding::Local,
                Linkage::External | Linkage::AvailableExternally | Linkage::Appending => {
                    Binding::Global
                }
                Linkage::ExternWeak | Linkage::Weak | Linkage::WeakOdr | Linkage::LinkOnceOdr => {
                    Binding::Weak
                }
            };
            let visibility = match source.visibility {
                wavec_ir::Visibility::Default => Visibility::Default,
                wavec_ir::Visibility::Hidden => Visibility::Hidden,
                wavec_ir::Visibility::Protected => Visibility::Protected,
            };
            let name = source.name.clone();
            self.all.push(Symbol {
                name,
                section: None,
                offset: 0,
                size: 0,
                kind,
                binding,
                visibility,
            });
            self.all.len() - 1
        })
    }

    pub fn define(&mut self, id: SymbolId, section: usize, offset: u64, size: u64) {
        let index = self.index(id);
        let symbol = &mut self.all[index];
        (symbol.section, symbol.offset, symbol.size) = (Some(section), offset, size);
    }

    pub fn leave_in_lds(&mut self, id: GlobalId) {
        let (index, global) = (self.index(SymbolId::Global(id)), &self.module.globals[id]);
        let symbol = &mut self.all[index];
        (symbol.kind, symbol.binding) = (SymbolKind::Lds, Binding::Global);
        (symbol.offset, symbol.size) = (global.align.into(), self.module.types.size(global.ty));
    }

    fn ids(&self) -> impl Iterator<Item = SymbolId> + use<> {
        self.functions.ids().map(SymbolId::Function).chain(self.globals.ids().map(SymbolId::Global))
    }

    /// Refuses a symbol that is only declared, although no loader may look it up.
    pub fn check_loadable(&self) -> Result<(), Error> {
        let is_undefined = |id| self.get(id).is_some_and(|symbol| symbol.section.is_none());
        let mut sources =
            self.ids().filter(|&id| is_undefined(id)).map(|id| self.module.symbol(id));
        sources.find(|source| is_reached_directly(source)).map_or(Ok(()), |source| {
            let cause = "is hidden or protected but not defined; link it with -filetype=obj";
            Err(Error::at(source.line, format!("`@{}` {cause}", source.name)))
        })
    }

    /// Refuses a name that means something else to an assembler, even in quotes: the current
    /// address, a section, or a label that stays out of the symbol table.
    pub fn check_printable(&self, sections: &[Section]) -> Result<(), Error> {
        let is_taken = |it: &wavec_ir::Symbol| {
            let label = if it.linkage.is_local() { ".LBB" } else { ".L" };
            it.name == "."
                || it.name.starts_with(label)
                || sections.iter().any(|section| section.name == it.name)
        };
        let used = self.ids().filter(|&id| self.get(id).is_some());
        used.map(|id| self.module.symbol(id)).find(|it| is_taken(it)).map_or(Ok(()), |it| {
            Err(Error::at(it.line, format!("assembly cannot name a symbol `{}`", it.name)))
        })
    }

    pub fn check_descriptor_names<'n>(
        &self,
        names: impl Iterator<Item = &'n str>,
    ) -> Result<(), Error> {
        let taken: FxHashSet<&str> = names.collect();
        let mut sources = self.ids().map(|id| self.module.symbol(id));
        sources.find(|source| taken.contains(source.name.as_str())).map_or(Ok(()), |source| {
            Err(Error::at(
                source.line,
                format!("`@{}` is the name of a kernel's descriptor", source.name),
            ))
        })
    }
}
