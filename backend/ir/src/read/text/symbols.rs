//! What each `@name` stands for.

use super::cursor::unescape;
use super::initializer::Reference;
use super::{Reader, Result, limits, shown, suggestion};
use crate::read::lower::{intrinsic::Lowering, symbols};
use crate::{Error, GlobalId, Linkage, Symbol, SymbolId};
use rustc_hash::FxHashMap;
use std::borrow::Cow;

#[derive(Clone, Copy)]
pub(super) enum Entity<'a> {
    Symbol(SymbolId),
    Alias(Reference<'a>, Linkage),
    /// An intrinsic that leaves no call, and so no declaration.
    Lowered(Lowering),
}

#[derive(Default)]
pub(super) struct Symbols<'a> {
    entities: FxHashMap<Cow<'a, [u8]>, Entity<'a>>,
    /// The targets of the addresses in each initializer, which may be defined later.
    pub unresolved: Vec<(GlobalId, Vec<Reference<'a>>)>,
    /// The aliases that other modules see, each with its target and its place.
    pub exported: Vec<(Symbol, Reference<'a>, usize)>,
}

impl<'a> Symbols<'a> {
    #[inline]
    pub fn get(&self, name: &[u8]) -> Option<Entity<'a>> {
        self.get_unescaped(&unescape(name))
    }

    #[inline]
    pub fn get_unescaped(&self, name: &[u8]) -> Option<Entity<'a>> {
        self.entities.get(name).copied()
    }
}

impl<'a> Reader<'a> {
    pub(super) fn define_symbol(
        &mut self,
        name: &'a [u8],
        at: usize,
        is: Entity<'a>,
    ) -> Result<()> {
        match self.symbols.entities.insert(unescape(name), is) {
            None => Ok(()),
            Some(_) => Err(self.text.error_at(at, format!("`@{}` is defined twice", shown(name)))),
        }
    }

    /// The name that a linker sees for the `@name` written at `at`.
    pub(super) fn linker_name(&self, name: &[u8], at: usize) -> Result<String> {
        match self.text.moved_to(at).digits(1) {
            Some((number, _)) => Ok(symbols::unnamed(number)),
            None => self.text.placed(at, symbols::linker_name(&unescape(name))),
        }
    }

    /// The function or variable that a name stands for, through any aliases.
    pub(super) fn symbol(&self, mut name: &'a [u8], mut at: usize) -> Result<SymbolId> {
        for _ in 0..limits::NESTING {
            match self.symbols.get(name) {
                Some(Entity::Symbol(id)) => return Ok(id),
                Some(Entity::Alias(target, _)) => (name, at) = (target.name, target.at),
                Some(Entity::Lowered(_)) => {
                    let cause = format!("the intrinsic `@{}` has no address", shown(name));
                    return Err(self.text.error_at(at, cause));
                }
                None => return Err(self.undefined_symbol(name, at)),
            }
        }
        Err(self.text.error_at(at, format!("the alias `@{}` never reaches a symbol", shown(name))))
    }

    #[cold]
    fn undefined_symbol(&self, name: &[u8], at: usize) -> Box<Error> {
        let hint = suggestion("@", name, self.symbols.entities.keys().map(|name| &**name));
        self.text.error_at(at, format!("`@{}` is not defined{hint}", shown(name)))
    }

    /// The symbol of `reference`, which must be in the address space that the reference states.
    pub(super) fn resolve(&self, reference: Reference<'a>) -> Result<SymbolId> {
        let Reference { name, at, ty } = reference;
        let id = self.symbol(name, at)?;
        let actual = self.lower.address_type(id);
        match actual == ty {
            true => Ok(id),
            false => Err(self.mismatch(at, &format!("`@{}`", shown(name)), actual, ty)),
        }
    }

    pub(super) fn export_aliases(&mut self) -> Result<()> {
        for (alias, target, at) in std::mem::take(&mut self.symbols.exported) {
            let target = self.resolve(target)?;
            self.text.placed(at, self.lower.export_as(target, alias))?;
        }
        Ok(())
    }

    pub(super) fn resolve_initializers(&mut self) -> Result<()> {
        for (global, references) in std::mem::take(&mut self.symbols.unresolved) {
            let targets = references.into_iter().map(|reference| self.resolve(reference));
            self.lower.set_targets(global, targets.collect::<Result<_>>()?);
        }
        Ok(())
    }
}
