//! Compares two compilers' code for the same shaders.

use crate::error::guard;
use crate::{Error, RunOptions};

pub use wavec_emulator::{Comparison, Verdict};

/// Runs each shader of two relocatable objects from the same seeded registers and memory, and compares what they
/// export, return, store and send. An object does not record its `wave_size`; without one, the code's masks decide.
///
/// ```
/// let source = "
///     define amdgpu_ps void @main(float %x) {
///       call void @llvm.amdgcn.exp.f32(i32 0, i32 1, float %x, float poison, float poison, float poison, i1 true, i1 true)
///       ret void
///     }";
/// let mut options = wavec::Options::for_processor("gfx1030");
/// options.triple = Some("amdgcn-mesa-mesa3d".into());
/// options.file_type = wavec::FileType::Object;
/// let code = wavec::compile(source, &options)?;
/// let other = wavec::compile(source.replace("float %x,", "float 2.0,"), &options)?;
/// let verdict = |other| wavec::compare([&code, other], None, &Default::default()).map(|it| it.verdict);
/// assert_eq!(verdict(&code)?, wavec::Verdict::Agree);
/// assert!(matches!(verdict(&other)?, wavec::Verdict::Differ(_)));
/// # Ok::<(), wavec::Error>(())
/// ```
///
/// # Errors
///
/// If one is not a code object.
pub fn compare(
    objects: [&[u8]; 2],
    wave_size: Option<u32>,
    options: &RunOptions,
) -> Result<Comparison, Error> {
    let options = wavec_emulator::Options { trace: options.trace, step_limit: options.step_limit };
    guard(|| {
        wavec_emulator::compare(objects, wave_size, &options)
            .map_err(|error| Error::new(error.to_string()))
    })
}
