//! The table of processors, which is made when it is first asked for.

use std::ffi::{CString, c_char};
use std::sync::LazyLock;
use std::sync::atomic::AtomicPtr;

#[repr(C)]
struct Processor {
    /// It never changes, but a plain pointer cannot be in a static.
    name: AtomicPtr<c_char>,
    version: [u32; 3],
    wave_size: u32,
    sgprs: u32,
    vgprs: u32,
    agprs: u32,
    lds_bytes: u32,
    max_workgroup_size: u32,
    max_occupancy: u32,
}

fn describe(name: &str) -> Option<Processor> {
    let processor = wavec::Processor::named(name).ok()?;
    Some(Processor {
        name: CString::new(name).ok()?.into_raw().into(),
        version: processor.version(),
        wave_size: processor.wave_size(),
        sgprs: processor.sgprs(),
        vgprs: processor.vgprs(),
        agprs: processor.agprs(),
        lds_bytes: processor.lds_bytes(),
        max_workgroup_size: processor.max_workgroup_size(),
        max_occupancy: processor.max_occupancy(),
    })
}

#[unsafe(no_mangle)]
extern "C" fn wavec_processor_at(index: usize) -> Option<&'static Processor> {
    static ALL: LazyLock<Vec<Processor>> =
        LazyLock::new(|| wavec::processors().filter_map(describe).collect());
    std::panic::catch_unwind(|| ALL.get(index)).ok()?
}
