//! The rules that hardware leaves to software, checked before each instruction.

mod budget;
mod clause;
mod hazards;
mod history;
mod pairs;
mod priority;
mod recent;
mod waits;

pub use budget::{Budget, Declared, Usage};
pub use hazards::{Watch, spoiled};
pub use history::History;
pub use priority::Priority;
pub use waits::{Traffic, Waits};
