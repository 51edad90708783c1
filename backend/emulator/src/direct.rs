//! Runs one kernel on the caller's own memory, with no launch file.

use crate::driver::Dispatch;
use crate::launch::{self, Launch};
use crate::memory::MAX_ALLOCATION;
use crate::program::Program;
use crate::{Error, Options, Report, machine};

/// The shape of a launch.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    pub work_items: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_lds: u32,
}

/// One of a kernel's own arguments.
#[derive(Debug)]
#[non_exhaustive]
pub enum Argument<'a> {
    /// The bytes of a value, little-endian. There must be as many as the kernel takes.
    Value(&'a [u8]),
    /// A pointer to memory that the kernel may read and write. It changes only if the launch succeeds.
    Buffer(&'a mut [u8]),
    /// A pointer to memory that the kernel must only read.
    ReadOnly(&'a [u8]),
    /// A pointer into the memory of another argument.
    Within {
        /// The number of that argument, from 0.
        argument: usize,
        /// The bytes from its start.
        offset: u32,
    },
    /// A pointer to this many bytes of LDS.
    Lds(u32),
    /// A null pointer.
    Null,
}

impl Argument<'_> {
    fn copied(&self) -> Result<launch::Argument, String> {
        let copy = |bytes: &[u8]| match bytes.len() <= MAX_ALLOCATION as usize {
            true => Ok(bytes.to_vec()),
            false => Err(format!("an argument has at most {MAX_ALLOCATION} bytes")),
        };
        Ok(match *self {
            Self::Value(bytes) => launch::Argument::Value { bytes: copy(bytes)?, align: None },
            Self::Buffer(ref it) => launch::Argument::Host { bytes: copy(it)?, writable: true },
            Self::ReadOnly(it) => launch::Argument::Host { bytes: copy(it)?, writable: false },
            Self::Within { argument, offset } => launch::Argument::Within { argument, offset },
            Self::Lds(bytes) => launch::Argument::Local(bytes),
            Self::Null => launch::Argument::Null,
        })
    }
}

/// Runs `kernel`, or else the code object's only one, and copies its buffers back.
pub fn launch(
    code_object: &[u8],
    kernel: Option<&str>,
    grid: Grid,
    arguments: &mut [Argument],
    options: &Options,
) -> Result<Report, Error> {
    let object = crate::load(code_object)?;
    let kernel = match (kernel, &object.kernels[..]) {
        (Some(name), _) => name,
        (None, [only]) => &only.metadata.name,
        (None, all) => {
            let cause = format!("the code object lists {} kernels; name one", all.len());
            return Err(Error::CodeObject(cause));
        }
    };
    let label = format!("`{kernel}`");
    let unfit = |cause| Error::Launch { launch: label.clone(), cause };
    let [Ok(x), Ok(y), Ok(z)] = grid.block.map(u16::try_from) else {
        return Err(unfit(format!("a block of {:?} is too large", grid.block)));
    };
    let launch = Launch {
        kernel: Some(kernel.into()),
        grid: grid.work_items,
        block: [x, y, z],
        dynamic_lds: grid.dynamic_lds,
        args: arguments.iter().map(Argument::copied).collect::<Result<_, _>>().map_err(unfit)?,
        ..Launch::default()
    };
    let (dispatch, mut memory) = Dispatch::new(&object, &launch).map_err(unfit)?;
    let mut report = Report { launches: 1, ..Report::default() };
    machine::run(&dispatch, &label, &mut Program::new(&object), &mut memory, options, &mut report)?;

    for (argument, address) in arguments.iter_mut().zip(&dispatch.host_buffers) {
        if let Argument::Buffer(host) = argument
            && let Some(buffer) = address.and_then(|address| memory.near(address))
        {
            let (bytes, undefined) = buffer.bytes.contents();
            host.copy_from_slice(bytes);
            report.warnings.extend(undefined.map(|offset| {
                format!("{label}: byte {offset} of {} is from a never-written value", buffer.name)
            }));
        }
    }
    Ok(report)
}
