//! Scalar operations that Legal IR lacks, as straight-line sequences of those that it has.
//!
//! Each is a method of the [`Builder`](super::builder::Builder), so an expansion with constant or
//! narrow operands shrinks by itself.

mod bit_count;
mod conversion;
mod division;
mod elementary;
mod float_division;
mod float_parts;
mod missing;
mod narrow;
mod wide;

pub use elementary::Base;
pub use float_division::Accuracy;
pub use wide::Limbs;
