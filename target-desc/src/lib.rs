//! What AMD GPUs and their ABIs are: the TOML description, its schema and its validation.
//!
//! Each topic has a module with a `load` function that reads its files through [`Files`], resolves inheritance and
//! checks every name. What comes back is plain data with no mistakes left in it.

pub mod abi;
pub mod buffers;
pub mod controls;
pub mod costs;
pub mod files;
pub mod formats;
pub mod hazards;
pub mod instructions;
pub mod intrinsics;
pub mod memory_model;
pub mod processors;
pub mod registers;
pub mod signature;
pub mod table;

pub use files::{Error, File, Files, Result};
pub use table::{Name, OrAbsent, Table};
pub use toml::Spanned;
