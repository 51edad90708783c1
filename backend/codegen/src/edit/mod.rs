//! What the passes over the IR share: making instructions, replacing and removing them, keeping
//! phis in step with edges, and finding alignments.

mod alignment;
mod builder;
mod edges;
mod insertions;
mod replace;
#[cfg(test)]
pub mod testing;
mod variation;

pub use alignment::KnownAlignment;
pub use builder::Builder;
pub use edges::{EdgeValues, match_phis_to_edges, rename_incoming};
pub use insertions::{Insertions, Position};
pub use replace::{Replacements, remove_dead, remove_dead_given};
pub use variation::guess_variation;
