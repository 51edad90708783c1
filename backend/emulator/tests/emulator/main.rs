//! Runs tiny code objects, built from instructions, through the emulator's public interface.

mod buffers;
mod cdna;
mod errata;
mod execution;
mod kernel;
mod matrices;
mod rdna4;
mod refusals;
mod wait_states;
