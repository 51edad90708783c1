//! The passes that turn IR into machine code.

pub mod abi;
pub mod context;
pub mod finish;
