//! Compiles LLVM IR to AMD GPU code, from memory to memory.
