//! Compile time by stage: `cargo bench -p wavec-tests [-- FILE.ll...]`.
//!
//! With no file it compiles a generated module. Each figure is the least of several runs on one
//! thread, divided by the number of instructions in the text.

use std::fmt::Write;
use std::sync::Mutex;
use std::time::Duration;
use wavec::{Observer, Stage};

const RUNS: usize = 5;

struct Times(Mutex<Vec<Duration>>);

impl Observer for Times {
    fn timed(&self, stage: Stage, time: Duration) {
        self.0.lock().unwrap()[stage as usize] += time;
    }
}

/// Kernels that loop over loads, integer and float arithmetic, and divergent stores.
fn generated_module() -> String {
    let mut text = String::new();
    for kernel in 0..20 {
        let steps = 10 + 10 * kernel;
        text += &format!(
            "define amdgpu_kernel void @kernel{kernel}(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %n) {{
entry:
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  br label %step0
step0:
  %hash0 = phi i32 [ %item, %entry ], [ %hash{steps}, %step{steps} ]
  %sum0 = phi float [ 0.0, %entry ], [ %sum{steps}, %step{steps} ]\n"
        );
        for (i, next) in (0..steps).zip(1..) {
            let _ = writeln!(
                text,
                "  %index{i} = and i32 %hash{i}, 1023
  %at{i} = getelementptr inbounds float, ptr addrspace(1) %in, i32 %index{i}
  %value{i} = load float, ptr addrspace(1) %at{i}, align 4
  %sum{next} = call float @llvm.fmuladd.f32(float %value{i}, float 3.0, float %sum{i})
  %turned{i} = call i32 @llvm.fshl.i32(i32 %hash{i}, i32 %hash{i}, i32 7)
  %mixed{i} = xor i32 %turned{i}, {next}
  %hash{next} = add i32 %mixed{i}, %n"
            );
            if next % 5 == 0 {
                let _ = writeln!(
                    text,
                    "  %large{i} = fcmp ogt float %sum{next}, 100.0
  br i1 %large{i}, label %store{i}, label %step{next}
store{i}:
  %to{i} = getelementptr inbounds float, ptr addrspace(1) %out, i32 %index{i}
  store float %sum{next}, ptr addrspace(1) %to{i}, align 4
  br label %step{next}
step{next}:"
                );
            }
        }
        text += &format!(
            "  %more = icmp ult i32 %hash{steps}, %n\n  br i1 %more, label %step0, label %done\ndone:\n  ret void\n}}\n"
        );
    }
    text
}

/// The time of each stage over all `modules`.
fn measure(modules: &[String], processor: &str) -> Result<Vec<Duration>, wavec::Error> {
    let options = wavec::Options::for_processor(processor);
    let mut least = vec![Duration::MAX; Stage::ALL.len()];
    for _ in 0..RUNS {
        let times = Times(Mutex::new(vec![Duration::ZERO; least.len()]));
        for module in modules {
            wavec::compile_observed(module.as_bytes(), &options, &times)?;
        }
        for (least, time) in least.iter_mut().zip(times.0.into_inner().unwrap()) {
            *least = time.min(*least);
        }
    }
    Ok(least)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let paths = std::env::args().skip(1).filter(|arg| !arg.starts_with("--"));
    let read =
        |path: String| std::fs::read_to_string(&path).map_err(|error| format!("{path}: {error}"));
    let mut modules = paths.map(read).collect::<Result<Vec<_>, _>>()?;
    if modules.is_empty() {
        modules.push(generated_module());
    }
    let lines = modules.iter().flat_map(|module| module.lines());
    let instructions = lines.filter(|line| line.starts_with("  ")).count().max(1);

    println!("Microseconds an IR instruction, over {instructions} instructions");
    let names = Stage::ALL.iter().map(|stage| stage.name()).chain(["total"]);
    let mut rows: Vec<_> =
        [""].into_iter().chain(names).map(|name| format!("{name:<12}")).collect();
    for processor in wavec_tests::processors() {
        let processor = processor.name();
        let mut times = measure(&modules, processor)?;
        times.push(times.iter().sum());
        write!(rows[0], "{processor:>10}")?;
        for (row, time) in rows[1..].iter_mut().zip(times) {
            write!(row, "{:>10.3}", time.as_secs_f64() * 1e6 / instructions as f64)?;
        }
    }
    println!("{}", rows.join("\n"));
    Ok(())
}
