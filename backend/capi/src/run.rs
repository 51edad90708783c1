//! Launches in the emulator, on the caller's memory.

use crate::borrowed;
use crate::error::{Failure, Status, guard};
use crate::owned::Owned;
use std::ffi::c_char;

const VALUE: u32 = 0;
const BUFFER: u32 = 1;
const READ_ONLY: u32 = 2;
const LDS: u32 = 3;
const NULL: u32 = 4;

#[derive(Clone, Copy)]
#[repr(C)]
struct Argument {
    kind: u32,
    data: *mut u8,
    size: usize,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Launch {
    size: usize,
    kernel: *const c_char,
    arguments: *const Argument,
    argument_count: usize,
    grid: [u32; 3],
    block: [u32; 3],
    dynamic_lds: u32,
    step_limit: u64,
}

#[repr(C)]
struct Report {
    instructions: u64,
    cycles: u64,
    warnings: *const *const c_char,
    warning_count: usize,
}

fn small(bytes: usize) -> Result<u32, Failure> {
    u32::try_from(bytes).map_err(|_| Failure::Misuse(format!("{bytes} bytes are too many")))
}

/// Grows the lowest of some buffers that overlap to cover them all. Gives each of the others that one's index.
fn join_overlapping(arguments: &mut [Argument]) -> Vec<Option<usize>> {
    let is_buffer = |&index: &usize| matches!(arguments[index].kind, BUFFER | READ_ONLY);
    let mut order: Vec<_> = (0..arguments.len()).filter(is_buffer).collect();
    order.sort_by_key(|&index| arguments[index].data);
    let mut holders = vec![None; arguments.len()];
    order.dedup_by(|&mut index, &mut lowest| {
        let (next, holder) = (arguments[index], &mut arguments[lowest]);
        let offset = next.data.addr() - holder.data.addr();
        if offset < holder.size {
            holder.size = holder.size.max(offset + next.size);
            holder.kind = if next.kind == BUFFER { BUFFER } else { holder.kind };
            holders[index] = Some(lowest);
        }
        holders[index].is_some()
    });
    holders
}

/// `values` has a copy of each argument that is a value, for such a one may lie within a buffer.
unsafe fn borrow<'a>(
    mut arguments: Vec<Argument>,
    values: &'a [Vec<u8>],
) -> Result<Vec<wavec::Argument<'a>>, Failure> {
    let holders = join_overlapping(&mut arguments);
    let one = |(index, &Argument { kind, data, size }): (usize, &Argument)| {
        Ok(match (holders[index], kind) {
            (Some(argument), _) => {
                let offset = small(data.addr() - arguments[argument].data.addr())?;
                wavec::Argument::Within { argument, offset }
            }
            (_, VALUE) => wavec::Argument::Value(&values[index]),
            (_, BUFFER) if size == 0 => wavec::Argument::Buffer(&mut []),
            // SAFETY: the caller has these bytes, and no two of these slices overlap.
            (_, BUFFER) => {
                wavec::Argument::Buffer(unsafe { std::slice::from_raw_parts_mut(data, size) })
            }
            (_, READ_ONLY) => {
                wavec::Argument::ReadOnly(unsafe { borrowed::array(data, size, "data")? })
            }
            (_, LDS) => wavec::Argument::Lds(small(size)?),
            (_, NULL) => wavec::Argument::Null,
            _ => return Err(Failure::Misuse(format!("{kind} is not a kind of argument"))),
        })
    };
    arguments.iter().enumerate().map(one).collect()
}

unsafe fn run(code: &[u8], given: Launch) -> Result<wavec::Report, Failure> {
    let mut launch = wavec::Launch::new(given.grid, given.block);
    launch.dynamic_lds = given.dynamic_lds;
    if given.step_limit != 0 {
        launch.options.step_limit = given.step_limit;
    }
    // SAFETY: the header's contract.
    unsafe {
        launch.kernel = borrowed::text(given.kernel, "kernel")?.map(Into::into);
        let arguments = borrowed::array(given.arguments, given.argument_count, "arguments")?;
        let value = |&Argument { kind, data, size }: &Argument| match kind {
            VALUE => borrowed::array(data, size, "data").map(<[u8]>::to_vec),
            BUFFER | READ_ONLY => borrowed::check(data, size, "data").map(|()| Vec::new()),
            _ => Ok(Vec::new()),
        };
        let values = arguments.iter().map(value).collect::<Result<Vec<_>, _>>()?;
        Ok(launch.run(code, &mut borrow(arguments.to_vec(), &values)?)?)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn wavec_run(
    code: *const u8,
    size: usize,
    launch: *const Launch,
    report: *mut *mut Owned<Report>,
) -> Status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let place = borrowed::result(report, "report").ok();
        let launch = borrowed::versioned(launch, "launch")?;
        let launch = *launch.ok_or_else(|| borrowed::null("launch"))?;
        let wavec::Report { instructions, cycles, warnings, .. } =
            run(borrowed::array(code, size, "code")?, launch)?;
        if let Some(place) = place {
            *place = Owned::leak(|storage| {
                let texts = warnings.iter().map(|warning| storage.text(warning)).collect();
                let (warning_count, warnings) = (warnings.len(), storage.array(texts));
                Report { instructions, cycles, warnings, warning_count }
            });
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn wavec_report_free(_: Option<Box<Owned<Report>>>) {}
