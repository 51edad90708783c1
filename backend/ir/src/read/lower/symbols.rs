//! The names and addresses of symbols.

use super::{Lower, Result, fault, shown};
use crate::read::Role;
use crate::{Linkage, Space, SymbolId, Type};

/// The name that a linker sees for `@number`.
pub fn unnamed(number: u64) -> String {
    format!("__unnamed_{}", number + 1)
}

/// A leading byte 1 only asks that the name be left unmangled.
pub fn unmarked(name: &[u8]) -> &[u8] {
    name.strip_prefix(b"\x01").unwrap_or(name)
}

pub fn linker_name(name: &[u8]) -> Result<String> {
    match str::from_utf8(unmarked(name)) {
        Ok(name) if !name.is_empty() && !name.contains('\0') => Ok(name.into()),
        _ => Err(fault("a symbol's name is UTF-8, not empty, with no zero byte")),
    }
}

/// What stands in an alias's place. `target` is the symbol that it is, if it is no more than that.
pub(crate) fn alias<B>(
    name: &[u8],
    linkage: Linkage,
    is_function: bool,
    role: Role,
    target: Option<B>,
) -> Result<B> {
    let is_unseen = linkage.is_local() || is_function && role == Role::Library;
    let problem = match target {
        _ if !is_unseen => "is visible outside the module",
        Some(target) => return Ok(target),
        None => "is not simply another symbol",
    };
    Err(fault(format!("the alias `@{}` {problem}, which is not supported", shown(name))))
}

impl Lower {
    pub fn address_type(&self, symbol: SymbolId) -> Type {
        Type::pointer(match symbol {
            SymbolId::Function(_) => Space::FLAT,
            SymbolId::Global(global) => self.module.globals[global].space,
        })
    }
}
