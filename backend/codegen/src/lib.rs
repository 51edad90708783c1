//! The passes that turn IR into machine code.

pub mod abi;
pub mod allocate;
pub mod context;
pub mod frame;
pub mod spill;
pub mod finish;
pub mod edit;
pub mod legalize;
pub mod prepare;
pub mod simplify;
pub mod mir;
