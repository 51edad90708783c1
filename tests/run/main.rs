//! Tests that run what they compile. The harness is this package's library.

mod assembly;
mod atomics;
mod buffers;
mod calls;
mod control_flow;
mod conversions;
mod examples;
mod family;
mod floats;
mod graphics;
mod integers;
mod kernels;
mod matrix;
mod memory;
mod random_flow;
mod shaders;
mod spilling;
mod stack;
mod tail_calls;
mod vectors;

/// The text of `line` for each of `0..count`, one after another.
fn lines(count: u32, line: impl Fn(u32) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}
