//! Runs a code object in the emulator.

use crate::error::guard;
use crate::{Argument, Error};

/// How to run. Start from the default, and set fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RunOptions {
    /// Whether to print each executed instruction and its results on standard error.
    pub trace: bool,
    /// The most instructions, counted once a wave, that one launch may execute.
    pub step_limit: u64,
}

impl Default for RunOptions {
    fn default() -> Self {
        Self { trace: false, step_limit: wavec_emulator::Options::default().step_limit }
    }
}

/// What a run did, summed over its launches.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// How many launches ran.
    pub launches: usize,
    /// Executed instructions, counted once a wave.
    pub instructions: u64,
    /// Cycles, as the emulator's model counts them.
    pub cycles: u64,
    /// Breaches of the hazard rules that only warn, and results that come of never-written values.
    pub warnings: Vec<String>,
}

/// One run of a kernel in the emulator, on the caller's memory. Start from [`Launch::new`], and set fields.
///
/// ```
/// use wavec::{Argument, Launch};
///
/// let source = "
///     define amdgpu_kernel void @ramp(ptr addrspace(1) %out, i8 %start) {
///       %id = call i32 @llvm.amdgcn.workitem.id.x()
///       %step = trunc i32 %id to i8
///       %value = add i8 %start, %step
///       %at = getelementptr i8, ptr addrspace(1) %out, i32 %id
///       store i8 %value, ptr addrspace(1) %at
///       ret void
///     }";
/// let code = wavec::compile(source, &wavec::Options::for_processor("gfx900"))?;
/// let mut out = [0; 4];
/// let arguments = &mut [Argument::Buffer(&mut out), Argument::Value(&[10])];
/// Launch::new([4, 1, 1], [4, 1, 1]).run(&code, arguments)?;
/// assert_eq!(out, [10, 11, 12, 13]);
/// # Ok::<(), wavec::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Launch {
    /// The kernel's name. With `None`, the code object's metadata must list only one.
    pub kernel: Option<String>,
    /// The work-items, not work-groups, along each axis.
    pub grid: [u32; 3],
    /// The work-items of one work-group.
    pub block: [u32; 3],
    /// Bytes of LDS after the kernel's own.
    pub dynamic_lds: u32,
    /// How to run.
    pub options: RunOptions,
}

impl Launch {
    /// A launch of `grid` work-items, in work-groups of `block`.
    pub fn new(grid: [u32; 3], block: [u32; 3]) -> Self {
        Self { kernel: None, grid, block, dynamic_lds: 0, options: RunOptions::default() }
    }

    /// Runs the kernel as its OS's driver would, with one of `arguments` for each of its own.
    ///
    /// # Errors
    ///
    /// If the launch does not fit the kernel, or the code does what the hardware would not forgive.
    pub fn run(&self, code_object: &[u8], arguments: &mut [Argument]) -> Result<Report, Error> {
        let Self { ref kernel, grid: work_items, block, dynamic_lds, ref options } = *self;
        let grid = wavec_emulator::Grid { work_items, block, dynamic_lds };
        emulate(options, |options| {
            wavec_emulator::launch(code_object, kernel.as_deref(), grid, arguments, options)
        })
    }
}

/// Runs each launch of the JSON text `launches` on a code object, as its OS's driver would.
///
/// ```
/// let source = "
///     define amdgpu_kernel void @answer(ptr addrspace(1) %out) {
///       store i32 42, ptr addrspace(1) %out
///       ret void
///     }";
/// let launches = r#"{"launches": [{"kernel": "answer", "grid": [1, 1, 1], "block": [1, 1, 1],
///     "args": [{"buffer": 4, "expect": {"type": "u32", "data": "2a000000"}}]}]}"#;
///
/// for processor in wavec::processors() {
///     let code = wavec::compile(source, &wavec::Options::for_processor(processor))?;
///     assert_eq!(wavec::run(&code, launches, &Default::default())?.launches, 1);
/// }
/// # Ok::<(), wavec::Error>(())
/// ```
///
/// # Errors
///
/// If an expectation does not hold, or the code does what the hardware would not forgive.
pub fn run(code_object: &[u8], launches: &str, options: &RunOptions) -> Result<Report, Error> {
    emulate(options, |options| wavec_emulator::run(code_object, launches, options))
}

fn emulate(
    &RunOptions { trace, step_limit }: &RunOptions,
    work: impl FnOnce(&wavec_emulator::Options) -> Result<wavec_emulator::Report, wavec_emulator::Error>,
) -> Result<Report, Error> {
    let options = wavec_emulator::Options { trace, step_limit };
    let wavec_emulator::Report { launches, instructions, cycles, warnings } =
        guard(|| work(&options).map_err(|error| Error::new(error.to_string())))?;
    Ok(Report { launches, instructions, cycles, warnings })
}
