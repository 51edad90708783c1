//! The passes that turn IR into machine code.

pub mod abi;
pub mod context;
pub mod finish;
pub mod edit;
pub mod legalize;
pub mod prepare;
pub mod simplify;
pub mod mir;
