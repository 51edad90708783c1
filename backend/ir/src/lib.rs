//! LLVM IR in memory: one compact SSA form, with its readers, linker, verifier and printer.
//!
//! The form is smaller than LLVM's. Pointers are opaque, address arithmetic is in bytes
//! ([`Op::PtrAdd`]), constant expressions are instructions, and the intrinsics that every target
//! has are operations. A [`Function`] owns all that it refers to but aggregate types and symbols,
//! so that functions can be rewritten in parallel beside a shared [`Module`].

mod attributes;
mod cfg;
mod error;
mod function;
mod id;
mod link;
mod locations;
mod module;
mod op;
mod print;
mod read;
mod spelling;
mod types;
mod typing;
mod verify;

pub use attributes::Attributes;
pub use cfg::{Cfg, Dominators, Loop, Loops};
pub use error::Error;
pub use function::{BlockData, Body, Inst};
pub use id::{Block, FunctionId, GlobalId, IdMap, Value};
pub use link::{Library, LinkSettings, Linker};
pub use locations::{Location, Locations};
pub use module::*;
pub use op::*;
pub use print::{print, print_body};
pub use read::{limits, lower, read};
pub use types::{Aggregate, AggregateId, Kind, Space, Type, Types};
pub use verify::{verify, verify_body, verify_structure};
