//! What each `@name` stands for.

use super::cursor::{shown, suggestion, unescape};
use super::initializer::Reference;
use super::intrinsic::Lowering;
use super::{Reader, Result, limits};
use crate::{Error, GlobalId, Initializer, Linkage, Space, SymbolId, Type};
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
    /// Addresses in initializers, by variable and index, whose targets may be defined later.
    pub unresolved: Vec<(GlobalId, usize, Reference<'a>)>,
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
        if let Some((number, _)) = self.text.moved_to(at).digits(1) {
            return Ok(format!("__unnamed_{}", number + 1));
        }
        let name = unescape(name);
        // A leading byte 1 only asks that the name be left unmangled.
        match str::from_utf8(name.strip_prefix(b"\x01").unwrap_or(&name)) {
            Ok(name) if !name.is_empty() && !name.contains('\0') => Ok(name.into()),
            _ => Err(self
                .text
                .error_at(at, "a symbol's name is UTF-8, not empty, with no zero byte")),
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
        let actual = Type::pointer(match id {
            SymbolId::Function(_) => Space::FLAT,
            SymbolId::Global(global) => self.module.globals[global].space,
        });
        match actual == ty {
            true => Ok(id),
            false => Err(self.mismatch(at, &format!("`@{}`", shown(name)), actual, ty)),
        }
    }

    pub(super) fn resolve_initializers(&mut self) -> Result<()> {
        for (global, index, reference) in std::mem::take(&mut self.symbols.unresolved) {
            let target = self.resolve(reference)?;
            if let Initializer::Bytes { addresses, .. } =
                &mut self.module.globals[global].initializer
            {
                addresses[index].target = target;
            }
        }
        Ok(())
    }
}
