//! What a program that compiles at run time waits for one small kernel:
//! `cargo bench -p wavec-tests --bench latency [-- OCML.bc]`. Each figure is the median of many runs.

use std::time::Instant;
use wavec::{Compiler, Library};

const RUNS: usize = 501;
/// Where Debian's `rocm-device-libs` puts it.
const OCML: &str = "/usr/lib/x86_64-linux-gnu/amdgcn/bitcode/ocml.bc";

/// A kernel that stores `result`, which is made of two elements `%a` and `%b`.
fn kernel(result: &str) -> String {
    format!(
        "declare float @__ocml_sin_f32(float)
define amdgpu_kernel void @kernel(ptr addrspace(1) %out, ptr addrspace(1) %x, ptr addrspace(1) %y, i32 %n) {{
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %first = shl i32 %group, 8
  %i = add i32 %first, %item
  %inside = icmp slt i32 %i, %n
  br i1 %inside, label %work, label %end
work:
  %in_x = getelementptr inbounds float, ptr addrspace(1) %x, i32 %i
  %in_y = getelementptr inbounds float, ptr addrspace(1) %y, i32 %i
  %in_out = getelementptr inbounds float, ptr addrspace(1) %out, i32 %i
  %a = load float, ptr addrspace(1) %in_x
  %b = load float, ptr addrspace(1) %in_y
  %sum = fadd float %a, %b
  %result = {result}
  store float %result, ptr addrspace(1) %in_out
  br label %end
end:
  ret void
}}"
    )
}

fn report<T>(what: &str, work: impl Fn() -> Result<T, wavec::Error>) -> Result<(), wavec::Error> {
    let time = |_| {
        let start = Instant::now();
        work().map(|_| start.elapsed())
    };
    let mut times = (0..RUNS).map(time).collect::<Result<Vec<_>, _>>()?;
    times.sort();
    println!("{what:<56}{:>8.3} ms", times[RUNS / 2].as_secs_f64() * 1e3);
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (add, sine) =
        (kernel("freeze float %sum"), kernel("call float @__ocml_sin_f32(float %sum)"));
    let mut compiler = Compiler::for_processor("gfx1100")?;
    report("A vector add, from text to a code object", || compiler.compile(&add))?;

    let path = std::env::args().skip(1).find(|arg| !arg.starts_with("--")).unwrap_or(OCML.into());
    let ocml = std::fs::read(&path).map_err(|error| format!("{path}: {error}"))?;
    report("The same with one `sin`, opening ocml each time", || {
        compiler.clone().add_library(Library::new(&path, &*ocml)?).compile(&sine)
    })?;
    compiler.add_library(Library::new(&path, ocml)?);
    Ok(report("The same with ocml already open", || compiler.compile(&sine))?)
}
