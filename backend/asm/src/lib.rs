//! AMD GPU assembly in LLVM's syntax.
