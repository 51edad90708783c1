//! Turns allocated machine IR into bytes.

mod code;

pub use code::{Code, Relocation, RelocationKind, Usage};
