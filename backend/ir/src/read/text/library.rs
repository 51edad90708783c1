//! Text as a library: after the first walk, a body is parsed when it is asked for.

use super::symbols::Entity;
use super::{Reader, Result};
use crate::link::Contents;
use crate::{FunctionId, Initializer, Linkage, Module, SymbolId};

impl<'a> Reader<'a> {
    fn definition(&self, id: FunctionId) -> Option<&super::top_level::Definition<'a>> {
        self.postponed.get(id.index())?.definition.as_ref()
    }
}

impl Contents for Reader<'_> {
    fn module(&mut self) -> &mut Module {
        &mut self.lower.module
    }

    fn find(&mut self, name: &str) -> Result<Option<SymbolId>> {
        let (id, linkage) = match self.symbols.get_unescaped(name.as_bytes()) {
            Some(Entity::Symbol(id)) => (id, self.lower.module.symbol(id).linkage),
            Some(Entity::Alias(target, linkage)) => (self.resolve(target)?, linkage),
            _ => return Ok(None),
        };
        let is_defined = match id {
            SymbolId::Function(id) => self.definition(id).is_some(),
            SymbolId::Global(id) => {
                self.lower.module.globals[id].initializer != Initializer::External
            }
        };
        Ok((is_defined && !linkage.is_local() && linkage != Linkage::Appending).then_some(id))
    }

    fn load(&mut self, id: SymbolId) -> Result<()> {
        let SymbolId::Function(id) = id else { return Ok(()) };
        self.definition(id).cloned().map_or(Ok(()), |definition| self.body(id, definition))
    }
}
