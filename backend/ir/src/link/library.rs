//! A library: a module whose definitions are read only when they are reached.

use crate::read::{Role, bitcode, text};
use crate::{Error, Module, SymbolId};
use std::fmt;
use std::sync::Arc;

/// A module of text or bitcode that is opened once, and then serves any number of compilations on
/// any threads. A clone shares it.
#[derive(Clone)]
pub struct Library(Arc<Opened>);

struct Opened {
    name: String,
    bytes: Vec<u8>,
    /// Text has none, so each compilation that searches it walks its top level again.
    index: Option<bitcode::Index>,
}

/// One compilation's view of a library.
pub(crate) trait Contents {
    /// The symbols that have been met so far. Only those that were loaded have their definitions.
    fn module(&mut self) -> &mut Module;

    /// The definition that other modules see under this name.
    fn find(&mut self, name: &str) -> Result<Option<SymbolId>, Box<Error>>;

    /// Puts a body or an initializer into the module, if the library has it.
    fn load(&mut self, id: SymbolId) -> Result<(), Box<Error>>;
}

impl Library {
    /// Checks the module's top level, and reads no function's body.
    pub fn open(name: &str, bytes: Vec<u8>) -> Result<Self, Error> {
        let index = bitcode::is_bitcode(&bytes).then(|| bitcode::Index::new(&bytes));
        let index = index.transpose().map_err(|error| *error)?;
        let library = Self(Arc::new(Opened { name: name.into(), bytes, index }));
        library.contents()?;
        Ok(library)
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    pub(super) fn source(&self) -> &[u8] {
        &self.0.bytes
    }

    pub(super) fn contents(&self) -> Result<Box<dyn Contents + '_>, Error> {
        let Opened { bytes, index, .. } = &*self.0;
        Ok(match index {
            Some(index) => {
                Box::new(bitcode::Reader::new(bytes, index, Role::Library).map_err(|it| *it)?)
            }
            None => Box::new(text::open(bytes, Role::Library).map_err(|error| *error)?),
        })
    }
}

impl fmt::Debug for Library {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Library").field(&self.name()).finish()
    }
}
