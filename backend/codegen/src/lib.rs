//! The passes that turn IR into machine code.
