//! The rules that hardware leaves to software, checked before each instruction.

mod budget;
mod clause;
mod hazards;
mod waits;

pub use budget::{Budget, Usage};
pub use hazards::History;
pub use waits::{Traffic, Waits};
