//! The walk over all that the inputs need, which loads the definitions that they lack.

use super::import::{Import, Item, mentions};
use super::{Contents, Library, LinkSettings, Linker, controls, is_defined, is_intrinsic};
use super::{prune, symbols};
use crate::{Error, FunctionId, GlobalId, Initializer, Kind, Linkage, Module, Op, SymbolId, Type};
use crate::{Value, Visibility};
use rustc_hash::{FxHashMap, FxHashSet};

/// A library is written for any processor and any mode, so its functions take these from their caller.
const INHERITED: [&str; 6] = [
    "target-cpu",
    "target-features",
    "denormal-fp-math",
    "denormal-fp-math-f32",
    "amdgpu-ieee",
    "amdgpu-dx10-clamp",
];
/// A library's function of more instructions is inlined only as any other would be.
const MAX_INLINED: usize = 1000;

struct Walk<'a> {
    linker: &'a mut Linker,
    settings: &'a LinkSettings,
    libraries: &'a [Library],
    /// The first libraries. No later one has been searched yet.
    opened: Vec<(Box<dyn Contents + 'a>, Import)>,
    /// Where each local symbol of a library is, until it is loaded.
    homes: FxHashMap<SymbolId, (usize, SymbolId)>,
    searched: FxHashSet<SymbolId>,
    /// By a library function's own attributes, its caller's, and whether it is small.
    attributes: FxHashMap<(u32, u32, bool), u32>,
}

pub(super) fn run(
    linker: &mut Linker,
    libraries: &[Library],
    settings: &LinkSettings,
) -> Result<(), Error> {
    let module = &linker.module;
    let first = module.functions.iter().find(|function| function.body.is_some());
    let first = first.map_or(0, |function| function.attributes);
    // Each symbol, with the attributes of the function that reached it.
    let mut work: Vec<_> =
        symbols(module).filter(|&id| must_stay(module, id)).map(|id| (id, first)).collect();
    work.reverse();
    let (opened, homes, searched, attributes) = Default::default();
    let mut walk = Walk { linker, settings, libraries, opened, homes, searched, attributes };
    let mut seen = FxHashSet::default();
    while let Some((id, mut caller)) = work.pop() {
        if !seen.insert(id) {
            continue;
        }
        walk.resolve(id, caller)?;
        walk.check_defined(id)?;
        if let SymbolId::Function(function) = id {
            caller = walk.linker.module.functions[function].attributes;
            walk.fold_constants(function)?;
        }
        work.extend(mentions(&walk.linker.module, id).into_iter().rev().map(|id| (id, caller)));
    }
    Ok(())
}

fn must_stay(module: &Module, id: SymbolId) -> bool {
    let is_launched = matches!(id, SymbolId::Function(id)
        if !matches!(&*module.functions[id].signature.convention, "ccc" | "fastcc" | "coldcc"));
    let linkage = module.symbol(id).linkage;
    let is_optional = linkage.is_local()
        || matches!(linkage, Linkage::LinkOnceOdr | Linkage::AvailableExternally);
    is_defined(module, id) && (is_launched || !is_optional)
}

impl Walk<'_> {
    /// Defines a symbol that the inputs only declare, if a library or the settings can.
    fn resolve(&mut self, id: SymbolId, caller: u32) -> Result<(), Error> {
        let module = &self.linker.module;
        let is_copy = module.symbol(id).linkage == Linkage::AvailableExternally;
        if is_defined(module, id) && !is_copy
            || is_intrinsic(module, id)
            || !self.searched.insert(id)
        {
            return Ok(());
        }
        let home = match self.homes.remove(&id) {
            None => self.search(&module.symbol(id).name.clone())?,
            home => home,
        };
        match (home, id) {
            (Some((library, there)), _) => self.load(id, library, there, caller)?,
            (None, SymbolId::Global(id)) => self.imply(id),
            (None, SymbolId::Function(_)) => {}
        }
        Ok(())
    }

    /// The first definition that no other may replace, or else the first.
    fn search(&mut self, name: &str) -> Result<Option<(usize, SymbolId)>, Error> {
        let mut weak = None;
        for (index, library) in self.libraries.iter().enumerate() {
            if index == self.opened.len() {
                let input = self.linker.places.add_source(library.name(), library.source())?;
                let shift = |error| self.linker.places.shift(input, error);
                let mut contents = library.contents().map_err(shift)?;
                if let Some(triple) = &contents.module().triple
                    && !triple.starts_with("amdgcn")
                {
                    return Err(shift(Error::at(0, format!("this library is for `{triple}`"))));
                }
                self.opened.push((contents, Import::new(self.linker, input)));
            }
            let (contents, import) = &mut self.opened[index];
            let shift = |error: Box<Error>| self.linker.places.shift(import.input, *error);
            match contents.find(name).map_err(shift)? {
                Some(id) if contents.module().symbol(id).linkage == Linkage::Weak => {
                    weak = weak.or(Some((index, id)));
                }
                Some(id) => return Ok(Some((index, id))),
                None => {}
            }
        }
        Ok(weak)
    }

    /// Makes a library's definition that of `id`.
    fn load(
        &mut self,
        id: SymbolId,
        library: usize,
        there: SymbolId,
        caller: u32,
    ) -> Result<(), Error> {
        let (linker, (contents, import)) = (&mut *self.linker, &mut self.opened[library]);
        let input = import.input;
        linker.places.note(input, contents.module().symbol(there));
        contents.load(there).map_err(|error| linker.places.shift(input, *error))?;
        let from = contents.module();
        if let SymbolId::Function(function) = there
            && let Some(body) = &from.functions[function].body
        {
            let verified = crate::verify_body(from, function, body);
            verified.map_err(|error| linker.places.shift(input, error))?;
        }
        for mention in mentions(from, there) {
            if import.symbols.contains_key(&mention) {
                continue;
            }
            linker.places.note(input, from.symbol(mention));
            let mut header = import.header(from, mention, &mut linker.module);
            let is_local = header.symbol().linkage.is_local();
            let new = linker.join(&mut header)?.unwrap_or_else(|| linker.declare(header));
            import.symbols.insert(mention, new);
            if is_local {
                self.homes.insert(new, (library, mention));
            }
        }
        let mut item = import.definition(from, there, &mut linker.module);
        linker.check_agreement(id, &mut item)?;
        // It may have been found under an alias.
        item.symbol().name.clone_from(&linker.module.symbol(id).name);
        let is_for_host = matches!(&item, Item::Global(global) if global.externally_initialized);
        if !is_for_host && !item.symbol().linkage.is_local() {
            let symbol = item.symbol();
            (symbol.linkage, symbol.visibility) = (Linkage::Internal, Visibility::Default);
        }
        item.replace(&mut linker.module, id);
        if let SymbolId::Function(function) = id {
            self.inherit(function, caller);
        }
        Ok(())
    }

    fn inherit(&mut self, id: FunctionId, caller: u32) {
        let Module { functions, attributes: sets, .. } = &mut self.linker.module;
        let function = &mut functions[id];
        let blocks = function.body.iter().flat_map(|body| body.blocks.iter());
        let is_small = blocks.map(|block| block.insts.len()).sum::<usize>() <= MAX_INLINED;
        let key = (function.attributes, caller, is_small);
        function.attributes = *self.attributes.entry(key).or_insert_with(|| {
            let own = sets[key.0 as usize].iter().filter(|it| !INHERITED.contains(&it.0));
            let inherited = sets[caller as usize].iter().filter(|it| INHERITED.contains(&it.0));
            let mut set: crate::Attributes = own.chain(inherited).collect();
            if is_small && !set.has("noinline") {
                set.set("alwaysinline", "");
            }
            sets.push(set);
            sets.len() as u32 - 1
        });
    }

    fn imply(&mut self, id: GlobalId) {
        let module = &mut self.linker.module;
        let value = controls::implied(&module.globals[id].symbol.name, module, self.settings);
        let global = &mut module.globals[id];
        if let Some(value) = value.filter(|_| is_scalar(global.ty)) {
            let bytes = value.to_le_bytes()[..module.types.size(global.ty) as usize].to_vec();
            global.initializer = Initializer::Bytes { bytes, addresses: Vec::new() };
            global.constant = true;
            let symbol = &mut global.symbol;
            (symbol.linkage, symbol.visibility) = (Linkage::Internal, Visibility::Default);
        }
    }

    fn check_defined(&self, id: SymbolId) -> Result<(), Error> {
        let module = &self.linker.module;
        let symbol = module.symbol(id);
        // The launch gives such a variable its size.
        let is_dynamic_lds =
            matches!(id, SymbolId::Global(id) if module.globals[id].space == crate::Space::LOCAL);
        let is_excused =
            is_dynamic_lds || is_intrinsic(module, id) || symbol.linkage == Linkage::ExternWeak;
        if !self.settings.is_final || is_defined(module, id) || is_excused {
            return Ok(());
        }
        let cause = format!("`@{}` is used, but no input or library defines it", symbol.name);
        Err(Error::at(symbol.line, cause))
    }

    /// Replaces the loads of whole scalar constants, and drops the paths that those rule out.
    fn fold_constants(&mut self, id: FunctionId) -> Result<(), Error> {
        let function = &self.linker.module.functions[id];
        let (Some(body), caller) = (&function.body, function.attributes) else { return Ok(()) };
        let insts = body.blocks.iter().flat_map(|block| &block.insts);
        let loads = insts.filter_map(|&value| match body[value].op {
            Op::Load(access) if access.is_simple() && is_scalar(body[value].ty) => {
                let cast = body.arg(value, 0);
                let is_cast = body[cast].op == Op::AddrSpaceCast;
                match body[if is_cast { body.arg(cast, 0) } else { cast }].op {
                    Op::Global(global) => Some((value, body[value].ty, global)),
                    _ => None,
                }
            }
            _ => None,
        });
        let mut known: Vec<(Value, u64)> = Vec::new();
        for (load, ty, global) in loads.collect::<Vec<_>>() {
            self.resolve(SymbolId::Global(global), caller)?;
            known.extend(self.constant(global, ty)?.map(|bits| (load, bits)));
        }
        if let Some(body) = &mut self.linker.module.functions[id].body
            && !known.is_empty()
        {
            prune::run(body, &known);
        }
        Ok(())
    }

    /// The bits of a variable of type `ty` that nothing can change.
    fn constant(&self, id: GlobalId, ty: Type) -> Result<Option<u64>, Error> {
        let global = &self.linker.module.globals[id];
        let symbol = &global.symbol;
        let may_change = !global.constant || global.externally_initialized;
        let bits = match &global.initializer {
            _ if global.ty != ty || may_change || symbol.linkage == Linkage::Weak => {
                return Ok(None);
            }
            Initializer::Zero => 0,
            Initializer::Bytes { bytes, addresses } if addresses.is_empty() => {
                bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
            }
            _ => return Ok(None),
        };
        match controls::contradiction(&symbol.name, bits, self.settings) {
            Some(fact) => {
                Err(Error::at(symbol.line, format!("`@{}` is {bits}, but {fact}", symbol.name)))
            }
            None => Ok(Some(bits)),
        }
    }
}

fn is_scalar(ty: Type) -> bool {
    matches!(ty.kind(), Kind::Int | Kind::Float | Kind::BFloat)
        && !ty.is_vector()
        && ty.bits() <= 64
}
