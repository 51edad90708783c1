//! AMD GPU code objects: ELF, kernel descriptors and metadata, written and read back.
//!
//! An [`Object`] is sections, symbols and relocations. It is written as it is, for a linker, or
//! linked here into the shared object that a driver loads. [`CodeObject::load`] is that driver's
//! half. Drivers that take relocatable objects read a [`KernelDescriptor`]'s values in other
//! forms: as registers, as a header before the code, or in a [`PipelineNote`].

mod descriptor;
mod directives;
mod header;
mod inspect;
mod link;
mod load;
mod metadata;
mod model;
mod pipeline;
mod registers;
mod relocatable;
mod reported;
mod unlinked;
mod yaml;

pub use descriptor::{KernelDescriptor, RegisterCounts};
pub use directives::BadDirective;
pub use inspect::{
    Contents, FoundDescriptor, FoundHeader, FoundRelocation, FoundSection, FoundSymbol,
};
pub use load::{CodeObject, LoadedKernel, LoadedSymbol, Segment};
pub use metadata::{Argument, KernelMetadata, Metadata, ValueKind, pack_metadata, print_metadata};
pub use model::{
    Binding, Error, Object, Relocation, Section, SectionKind, Symbol, SymbolKind, Visibility,
};
pub use pipeline::{PipelineNote, Program};
pub use reported::{LoadedProgram, Reports};
pub use unlinked::DriverSymbols;
pub use yaml::{BadYaml, Document};
