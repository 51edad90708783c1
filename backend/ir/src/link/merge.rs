//! Merges a whole input into the module, by the rules of linkage.

use super::import::{Import, Item};
use super::{Linker, is_defined, symbols};
use crate::read::limits;
use crate::{
    Aggregate, Error, Global, GlobalId, Initializer, Linkage, Module, SymbolId, Visibility,
};

/// Of two symbols with one name, the stronger stays, or else the earlier.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Strength {
    MayBeAbsent,
    Declared,
    ForInlining,
    Discardable,
    Weak,
    Strong,
}

fn strength(module: &Module, id: SymbolId) -> Strength {
    match module.symbol(id).linkage {
        Linkage::ExternWeak => Strength::MayBeAbsent,
        _ if !is_defined(module, id) => Strength::Declared,
        Linkage::AvailableExternally => Strength::ForInlining,
        Linkage::LinkOnceOdr => Strength::Discardable,
        Linkage::Weak | Linkage::WeakOdr => Strength::Weak,
        _ => Strength::Strong,
    }
}

/// The architecture and the operating system.
fn target_of(triple: &str) -> [&str; 2] {
    [0, 2].map(|index| triple.split('-').nth(index).filter(|&it| it != "unknown").unwrap_or(""))
}

impl Linker {
    pub(super) fn merge(&mut self, input: usize, mut from: Module) -> Result<(), Error> {
        self.merge_properties(&mut from)
            .map_err(|cause| self.places.shift(input, Error::at(0, cause)))?;
        self.module.locations.append(std::mem::take(&mut from.locations), self.places.base(input));
        let mut import = Import::new(self, input);
        let mut order = Vec::new();
        for id in symbols(&from) {
            let mut header = import.header(&from, id, &mut self.module);
            let known = self.join(&mut header)?;
            import.symbols.insert(id, known.unwrap_or_else(|| self.declare(header)));
            order.push((id, known.is_some()));
        }
        for (id, is_known) in order {
            let (place, new) = (import.symbols[&id], strength(&from, id));
            let item = import.definition(&mut from, id, &mut self.module);
            match is_known {
                true => self.choose(place, item, new)?,
                false => item.replace(&mut self.module, place),
            }
        }
        Ok(())
    }

    fn merge_properties(&mut self, from: &mut Module) -> Result<(), String> {
        let module = &mut self.module;
        if module.attributes.is_empty() {
            module.attributes.push(Default::default());
        }
        if let (Some(old), Some(new)) = (&module.triple, &from.triple)
            && target_of(old) != target_of(new)
        {
            return Err(format!("its triple is `{new}`, but that of an earlier input is `{old}`"));
        }
        if let (Some(old), Some(new)) = (module.code_object_version, from.code_object_version)
            && old != new
        {
            let flag = "`amdhsa_code_object_version`";
            return Err(format!("its {flag} is {new}, but that of an earlier input is {old}"));
        }
        if let (Some(old), Some(new)) = (&module.pal_metadata, &from.pal_metadata)
            && old != new
        {
            return Err("its PAL metadata differs from that of an earlier input".into());
        }
        if !module.printf_formats.is_empty() && !from.printf_formats.is_empty() {
            return Err(
                "its `printf` calls are numbered, and so are those of an earlier input".into()
            );
        }
        module.printf_formats.append(&mut from.printf_formats);
        module.triple = module.triple.take().or(from.triple.take());
        module.code_object_version = module.code_object_version.or(from.code_object_version);
        module.opencl_version = module.opencl_version.or(from.opencl_version);
        module.pal_metadata = module.pal_metadata.take().or(from.pal_metadata.take());
        Ok(())
    }

    /// Keeps the symbol at `place` or puts `item` there.
    fn choose(&mut self, place: SymbolId, mut item: Item, new: Strength) -> Result<(), Error> {
        let (old, first) = (strength(&self.module, place), self.module.symbol(place).clone());
        let second = item.symbol().clone();
        let fault = |linker: &Self, problem: &str| {
            let other = linker.places.describe(first.line);
            Error::at(second.line, format!("`@{}` {problem} in {other}", first.name))
        };
        let mut is_larger = false;
        if let (SymbolId::Global(id), Item::Global(global)) = (place, &mut item) {
            if [first.linkage, second.linkage] == [Linkage::Appending; 2] {
                return (self.append(id, global))
                    .ok_or_else(|| fault(self, "cannot be appended to the array of that name"));
            }
            let (known, types) = (&mut self.module.globals[id], &self.module.types);
            global.align = global.align.max(known.align);
            known.align = global.align;
            // These are `common` variables, of which the largest holds all.
            is_larger = [old, new] == [Strength::Weak; 2]
                && [&known.initializer, &global.initializer] == [&Initializer::Zero; 2]
                && types.size(global.ty) > types.size(known.ty);
        }
        if [old, new] == [Strength::Strong; 2] {
            return Err(fault(self, "is defined twice: here, and"));
        }
        if new > old || is_larger {
            item.replace(&mut self.module, place);
        }
        let either = |it| first.visibility == it || second.visibility == it;
        let narrowest =
            [Visibility::Hidden, Visibility::Protected].into_iter().find(|&it| either(it));
        self.module.symbol_mut(place).visibility = narrowest.unwrap_or_default();
        Ok(())
    }

    /// Fails unless both are arrays of one element type.
    fn append(&mut self, id: GlobalId, tail: &mut Global) -> Option<()> {
        let (head, types) = (&mut self.module.globals[id], &mut self.module.types);
        let array = |global: &Global| match *types.get(global.ty.aggregate()?) {
            Aggregate::Array { element, len } => Some((element, len)),
            Aggregate::Struct { .. } => None,
        };
        let ((element, len), (other, more)) = (array(head)?, array(tail)?);
        let ty = types.intern(Aggregate::Array { element, len: len.checked_add(more)? })?;
        if element != other || types.size(ty) > limits::INITIALIZER_BYTES {
            return None;
        }
        let contents = |global: &mut Global| match std::mem::replace(
            &mut global.initializer,
            Initializer::Zero,
        ) {
            Initializer::Bytes { bytes, addresses } => (bytes, addresses),
            _ => (vec![0; types.size(global.ty) as usize], Vec::new()),
        };
        let ((mut bytes, mut addresses), (more, mut moved)) = (contents(head), contents(tail));
        moved.iter_mut().for_each(|address| address.offset += bytes.len() as u64);
        bytes.extend(more);
        addresses.extend(moved);
        (head.ty, head.initializer) = (ty, Initializer::Bytes { bytes, addresses });
        Some(())
    }
}
