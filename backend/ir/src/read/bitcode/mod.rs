//! The reader of LLVM bitcode, as LLVM 14 to 22 write it.
//!
//! One walk makes an [`Index`]: the module's tables, and where each body is. That never changes, so
//! threads share it. A [`Reader`] turns into IR only the symbols that it is asked for, and what it
//! cannot represent is an error only there.

mod attributes;
mod body;
mod call;
mod codes;
mod constant;
mod index;
mod initializer;
mod instruction;
mod memory;
mod metadata;
mod stream;
mod symbols;
mod types;

pub(crate) use index::Index;

use super::lower::Lower;
use super::{Result, Role, fault, shown};
use crate::{Error, Module};
use rustc_hash::FxHashMap;

const MAGIC: [u8; 4] = *b"BC\xc0\xde";
const WRAPPER_MAGIC: [u8; 4] = [0xde, 0xc0, 0x17, 0x0b];

/// Records refer to each other, so a small file can describe a vast module. The bytes that such
/// references may stand for: so many for each byte of the file, and so many more.
const EXPANSION: (usize, usize) = (256, 64 << 20);

pub(crate) fn is_bitcode(source: &[u8]) -> bool {
    matches!(source.first_chunk(), Some(&(MAGIC | WRAPPER_MAGIC)))
}

pub(super) fn read(source: &[u8]) -> Result<Module> {
    let index = Index::new(source)?;
    Reader::new(source, &index, Role::Input)?.whole()
}

#[cold]
fn malformed(what: &str) -> Box<Error> {
    fault(format!("the bitcode is malformed: {what}"))
}

/// The entry of a table that a record names.
#[inline]
fn entry<'t, T>(table: &'t [T], id: u64, what: &str) -> Result<&'t T> {
    let entry = usize::try_from(id).ok().and_then(|id| table.get(id));
    entry.ok_or_else(|| malformed(&format!("there is no {what} {id}")))
}

/// Operands that each hold a byte.
fn bytes(operands: &[u64]) -> Vec<u8> {
    operands.iter().map(|&operand| operand as u8).collect()
}

fn string(operands: &[u64]) -> Result<String> {
    String::from_utf8(bytes(operands)).map_err(|_| fault("a string is not UTF-8"))
}

pub(crate) struct Reader<'a> {
    source: &'a [u8],
    index: &'a Index,
    role: Role,
    lower: Lower,
    /// The symbols that have been declared, by value number.
    entities: FxHashMap<u32, symbols::Entity>,
    /// The module's set for each list of attributes that a function has had.
    attribute_sets: FxHashMap<u64, u32>,
    function: body::FunctionState,
    /// What is left of [`EXPANSION`].
    allowance: usize,
}

impl<'a> Reader<'a> {
    /// `index` must be that of `source`.
    pub(crate) fn new(source: &'a [u8], index: &'a Index, role: Role) -> Result<Self> {
        let mut reader = Self {
            source,
            index,
            role,
            lower: index.start.clone(),
            entities: Default::default(),
            attribute_sets: Default::default(),
            function: Default::default(),
            allowance: source.len().saturating_mul(EXPANSION.0).saturating_add(EXPANSION.1),
        };
        if role == Role::Input {
            reader.module_metadata()?;
        }
        Ok(reader)
    }

    /// Accounts for `count` copies of a `T` that one reference stands for.
    #[inline]
    fn spend<T>(&mut self, count: usize) -> Result<()> {
        let left = self.allowance.checked_sub(count.saturating_mul(size_of::<T>()));
        let cause = || fault(format!("the bitcode expands to over {} times its size", EXPANSION.0));
        self.allowance = left.ok_or_else(cause)?;
        Ok(())
    }

    /// Runs `read` one level deeper. Every recursion of the reader goes through here.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.lower.enter()?;
        let result = read(self);
        self.lower.leave();
        result
    }
}
