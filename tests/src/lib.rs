//! The harness for tests that run what they compile.
//!
//! A test gives IR, inputs, and results that it has computed in Rust. The harness compiles the IR
//! for each of the [`processors`] with the compiler's own checks on, and runs it in the emulator.
//!
//! - [`Program`] takes any module and launches.
//! - [`Items`] wraps a few instructions that give each work-item one number.
//! - [`Operation`] tries one operation on edge cases and random values, with its operands in
//!   vector registers, in scalar registers and as constants.
//!
//! A failing program is saved as `NAME.ll` and `NAME.json`, ready for the `wavec` command. With
//! `WAVEC_SAVE=FOLDER` in the environment, every program is saved there.

mod items;
mod number;
mod operation;
mod processor;
mod program;

pub use items::Items;
pub use number::Ty;
pub use operation::Operation;
pub use processor::{Processor, generations, processors};
pub use program::{Arg, Element, Launch, Program};
