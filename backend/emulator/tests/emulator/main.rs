//! Runs tiny code objects, built from instructions, through the emulator's public interface.

mod execution;
mod kernel;
mod refusals;
