//! What AMD GPUs and their ABIs are: the TOML description, its schema and its validation.
//!
//! Each topic has a module with a `load` function that reads its files through [`Files`], resolves inheritance and
//! checks every name. What comes back is plain data with no mistakes left in it.

pub mod abi;
mod advice;
pub mod buffers;
pub mod controls;
pub mod costs;
mod essentials;
pub mod facts;
pub mod files;
pub mod formats;
pub mod hazards;
pub mod instructions;
pub mod intrinsics;
pub mod keywords;
#[cfg(any(test, feature = "manual"))]
pub mod manual;
pub mod memory_model;
pub mod node;
pub mod overlay;
pub mod processors;
pub mod registers;
#[cfg(test)]
mod schema;
pub mod sequences;
pub mod signature;
mod spanned;
pub mod table;
pub mod vocabulary;
pub mod waits;

pub use files::{Error, File, Files, Result};
pub use spanned::Spanned;
pub use table::{Name, OrAbsent, Table};

/// Loads every topic, and gives the first mistake.
pub fn check(files: &Files) -> Result<()> {
    vocabulary::check(files)?;
    load_all(files).map_err(|error| advice::advise(files, overlay::blame(files, error)))
}

fn load_all(files: &Files) -> Result<()> {
    let tree = processors::Tree::load(files)?;
    let controls = controls::Controls::load(files, &tree, &registers::load(files, &tree)?)?;
    let set = instructions::InstructionSet::load(files, &tree)?;
    let names: Vec<_> = set.instructions.iter().map(|it| it.name.clone()).collect();
    hazards::load(files, &tree, &controls)?;
    waits::load(files, &tree, &controls, &set)?;
    keywords::load(files, &tree)?.check_operations(files, &controls)?;
    intrinsics::load(files, &set)?;
    sequences::load(files, &tree, &set)?;
    essentials::check(files, &tree, &set)?;
    memory_model::load(files, &tree, &names)?;
    costs::load(files, &tree)?;
    buffers::load(files, &tree)?;
    abi::Abis::load(files, &tree).map(drop)
}
