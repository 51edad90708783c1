//! Compares two compilers' code for the same shaders.

use crate::error::guard;
use crate::{Error, RunOptions};

/// Whether two code objects do the same.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// Every output that was compared is the same, within the tolerance for floats.
    Agree,
    /// They differ, first in this way.
    Differ(String),
    /// They cannot be compared, for this reason.
    Unknown(String),
}

/// The result of [`compare`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Comparison {
    /// Whether they do the same.
    pub verdict: Verdict,
    /// The runs, each from its own seed, in which both reached their end and had outputs.
    pub trials: u32,
    /// The outputs that those runs compared.
    pub dwords: u64,
    /// For each object, the bytes of code that those runs executed, and the bytes of all its shaders.
    pub coverage: [(u64, u64); 2],
    /// What was left out of the verdict.
    pub warnings: Vec<String>,
}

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
    let wavec_emulator::Comparison { verdict, trials, dwords, coverage, warnings } = guard(|| {
        wavec_emulator::compare(objects, wave_size, &options)
            .map_err(|error| Error::new(error.to_string()))
    })?;
    let verdict = match verdict {
        wavec_emulator::Verdict::Agree => Verdict::Agree,
        wavec_emulator::Verdict::Differ(how) => Verdict::Differ(how),
        wavec_emulator::Verdict::Unknown(why) => Verdict::Unknown(why),
    };
    Ok(Comparison { verdict, trials, dwords, coverage, warnings })
}
