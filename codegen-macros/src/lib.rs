//! Turns the target description into static Rust tables.
