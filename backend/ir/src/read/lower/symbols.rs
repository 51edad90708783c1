//! The names and addresses of symbols.

use super::{Lower, Result, fault, shown};
use crate::read::Role;
use crate::{Error, Linkage, Space, Symbol, SymbolId, Type};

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
    let problem = match target {
        _ if role == Role::Library && !is_function && !linkage.is_local() => {
            "names a library's variable"
        }
        Some(target) => return Ok(target),
        None => "is not simply another symbol",
    };
    Err(refused_alias(name, problem))
}

fn refused_alias(name: &[u8], problem: &str) -> Box<Error> {
    fault(format!("the alias `@{}` {problem}, which is not supported", shown(name)))
}

impl Lower {
    /// Lets other modules see `target` as `alias`. A symbol has one name, so its own must be local.
    pub fn export_as(&mut self, target: SymbolId, alias: Symbol) -> Result<()> {
        let own = self.module.symbol_mut(target);
        let problem = match alias.linkage {
            _ if alias.name.starts_with("llvm.") => "has a name that is reserved for intrinsics",
            Linkage::External if own.linkage.is_local() => {
                *own = Symbol { line: own.line, ..alias };
                return Ok(());
            }
            Linkage::External => "is a second name that other modules see",
            _ => "may be replaced by another module",
        };
        Err(refused_alias(alias.name.as_bytes(), problem))
    }

    pub fn address_type(&self, symbol: SymbolId) -> Type {
        Type::pointer(match symbol {
            SymbolId::Function(_) => Space::FLAT,
            SymbolId::Global(global) => self.module.globals[global].space,
        })
    }
}
