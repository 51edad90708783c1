//! Comparisons with LLVM 22 on random input. `cargo test --test oracle -- --ignored` runs them.

mod calls;
mod shaders;
