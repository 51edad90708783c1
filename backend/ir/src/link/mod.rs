//! The linker: several inputs, and what they reach in libraries, become one module.
//!
//! Inputs are merged whole, by the rules of their linkages. Then a walk from the definitions that
//! must stay loads each missing one from a library. It folds a function's control constants before
//! it looks at the calls, so that a path for another processor loads nothing.

mod controls;
mod import;
mod library;
mod merge;
mod places;
mod prune;
mod reach;

pub(crate) use library::Contents;
pub use library::Library;

use crate::{Error, Initializer, Module, SymbolId};
use places::Places;
use rustc_hash::{FxHashMap, FxHashSet};

/// What linking needs to know of the compilation.
#[derive(Clone, Copy, Debug)]
pub struct LinkSettings {
    /// The processor's major version, minor version and stepping.
    pub isa_version: [u32; 3],
    pub wave_size: u32,
    pub code_object_version: u32,
    /// Whether no other linker follows, so that what is still undefined is an error.
    pub is_final: bool,
}

/// Makes one module of several.
///
/// The lines of all inputs are numbered as one sequence, in the module and in every error.
/// [`Linker::locate`] tells them apart again.
#[derive(Debug, Default)]
pub struct Linker {
    module: Module,
    inputs: usize,
    /// The symbols that are not local. A lone input needs none.
    names: FxHashMap<String, SymbolId>,
    places: Places,
}

impl Linker {
    pub const FILE_LINES: u32 = 1_000_000;

    /// Reads, verifies and merges an input of text or bitcode.
    pub fn read(&mut self, name: &str, source: &[u8]) -> Result<(), Error> {
        let input = self.places.add_source(name, source)?;
        let module = crate::read(source).map_err(|error| self.places.shift(input, error))?;
        self.add_input(input, module)
    }

    /// Verifies and merges an input that is already in memory. Its lines count on through `files`,
    /// each of which has [`Self::FILE_LINES`].
    pub fn add(&mut self, files: &[&str], module: Module) -> Result<(), Error> {
        let lines = Self::FILE_LINES as usize - 1;
        let input = self.places.add(files.first().unwrap_or(&""), lines, true)?;
        for file in files.iter().skip(1) {
            self.places.add(file, lines, true)?;
        }
        self.add_input(input, module)
    }

    fn add_input(&mut self, input: usize, module: Module) -> Result<(), Error> {
        symbols(&module).for_each(|id| self.places.note(input, module.symbol(id)));
        for &(line, _, function) in
            module.locations.lines.iter().filter(|it| it.2 != crate::FunctionId::NONE)
        {
            self.places
                .note(input, &crate::Symbol { line, ..module.functions[function].symbol.clone() });
        }
        crate::verify(&module).map_err(|error| self.places.shift(input, error))?;
        self.inputs += 1;
        if self.inputs == 1 && input == 0 {
            self.module = module;
            return Ok(());
        }
        self.index_names();
        self.merge(input, module)
    }

    /// The inputs so far, as one module.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// Loads what the inputs reach in `libraries`, and gives the whole.
    pub fn finish(
        &mut self,
        libraries: &[Library],
        settings: &LinkSettings,
    ) -> Result<Module, Error> {
        if self.module.attributes.is_empty() {
            self.module.attributes.push(Default::default());
        }
        let is_linked = self.inputs > 1 || !libraries.is_empty();
        if is_linked || self.module.globals.iter().any(|it| controls::is_control(&it.symbol.name)) {
            self.index_names();
            let settings = LinkSettings { is_final: settings.is_final && is_linked, ..*settings };
            reach::run(self, libraries, &settings)?;
            self.separate_local_names();
        }
        Ok(std::mem::take(&mut self.module))
    }

    /// The name of the input or library that `error` is about, and the error with that one's own
    /// line. The error may come from any stage. Bitcode has no lines, so the cause names the symbol.
    pub fn locate(&self, error: Error) -> (Option<&str>, Error) {
        self.places.locate(error)
    }

    fn index_names(&mut self) {
        if self.names.is_empty() {
            let module = &self.module;
            let shared = symbols(module).filter(|&id| !module.symbol(id).linkage.is_local());
            self.names.extend(shared.map(|id| (module.symbol(id).name.clone(), id)));
        }
    }

    /// Adds a number to each local name that another symbol has too.
    fn separate_local_names(&mut self) {
        let module = &mut self.module;
        let (local, shared): (Vec<_>, Vec<_>) =
            symbols(module).partition(|&id| module.symbol(id).linkage.is_local());
        let mut taken: FxHashSet<_> =
            shared.iter().map(|&id| module.symbol(id).name.clone()).collect();
        let mut number = 0;
        for id in local {
            let name = &mut module.symbol_mut(id).name;
            let stem = name.len();
            while !taken.insert(name.clone()) {
                number += 1;
                name.replace_range(stem.., &format!(".{number}"));
            }
        }
    }
}

fn symbols(module: &Module) -> impl Iterator<Item = SymbolId> + use<> {
    let functions = module.functions.ids().map(SymbolId::Function);
    functions.chain(module.globals.ids().map(SymbolId::Global))
}

fn is_defined(module: &Module, id: SymbolId) -> bool {
    match id {
        SymbolId::Function(id) => module.functions[id].body.is_some(),
        SymbolId::Global(id) => module.globals[id].initializer != Initializer::External,
    }
}

fn is_intrinsic(module: &Module, id: SymbolId) -> bool {
    matches!(id, SymbolId::Function(_)) && module.symbol(id).name.starts_with("llvm.")
}
