//! Comparisons with LLVM 22. `cargo test --test oracle -- --ignored` runs them.

mod assembler;
mod bitcode;
mod calls;
mod drivers;
mod family;
mod games;
mod libraries;
mod lines;
mod memory_model;
mod shaders;
