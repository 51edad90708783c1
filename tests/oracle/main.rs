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
mod sequences;
mod shaders;
mod verifiers;

use std::path::{Path, PathBuf};

/// One case in this many is tried.
fn every() -> usize {
    std::env::var("WAVEC_EVERY").map_or(1, |it| it.parse().unwrap())
}

fn beside(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The modules of one set of the corpus, in order of name.
fn corpus_modules(set: &str) -> Vec<PathBuf> {
    let corpus =
        std::env::var_os("WAVEC_CORPUS").map_or(beside("../../shared/corpus"), PathBuf::from);
    let entries = corpus.join(set).read_dir().expect("the corpus is there");
    let mut modules: Vec<_> = entries.map(|it| it.unwrap().path()).collect();
    modules.retain(|path| path.extension().is_some_and(|it| it == "ll"));
    modules.sort();
    modules
}
