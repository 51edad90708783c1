//! LLVM IR in memory: reader, verifier and printer.
