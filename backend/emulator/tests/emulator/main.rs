//! Runs tiny code objects, built from instructions, through the emulator's public interface.

mod buffers;
mod errata;
mod execution;
mod kernel;
mod refusals;
