//! The passes that turn IR into machine code.

pub mod finish;
