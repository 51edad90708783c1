//! How compile time and memory grow along each axis of a program's size. Each module is compiled in a process of its own.
//!
//! Arguments choose axes. `--print AXIS SIZE` prints a module instead.

use std::process::{Command, ExitCode};
use std::time::Instant;

/// Ten times the size may cost this many times as much.
const MOST_GROWTH: f64 = 15.0;
const MOST_KILOBYTES: f64 = 1e6;

type Axis = (&'static str, usize, fn(usize) -> String);

/// Each with its larger size.
const AXES: [Axis; 9] = [
    ("instructions", 200_000, instructions),
    ("accesses", 20_000, accesses),
    ("blocks", 10_000, |count| branches(count, "%n")),
    ("divergent-branches", 10_000, |count| branches(count, "%x0")),
    ("live-values", 5_000, live_values),
    ("switch-cases", 10_000, switch_cases),
    ("loop-depth", 300, loop_depth),
    ("functions", 10_000, functions),
    ("call-depth", 5_000, call_depth),
];

fn repeat(count: usize, part: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|this| part(this, this + 1) + "\n").collect()
}

/// `body` makes `%x{count}` of `%x0`.
fn kernel(name: &str, count: usize, body: &str) -> String {
    format!(
        "define amdgpu_kernel void @{name}(ptr addrspace(1) %out, i32 %n) {{
         entry:
           %id = call i32 @llvm.amdgcn.workitem.id.x()
           %own = getelementptr i32, ptr addrspace(1) %out, i32 %id
           %x0 = load i32, ptr addrspace(1) %own
           {body}
           store i32 %x{count}, ptr addrspace(1) %own
           ret void
         }}\n"
    )
}

fn instructions(count: usize) -> String {
    let step = |i: usize, j| {
        format!(
            "%x{j} = {} i32 %x{i}, %x{}",
            ["add", "xor", "mul", "sub", "lshr"][i % 5],
            i.saturating_sub(3 + i % 11)
        )
    };
    kernel("k", count, &repeat(count, step))
}

fn accesses(count: usize) -> String {
    let step = |i, j| {
        format!(
            "%p{i} = getelementptr i32, ptr addrspace(1) %own, i32 {}
             %l{i} = load i32, ptr addrspace(1) %p{i}
             %x{j} = add i32 %x{i}, %l{i}
             store i32 %x{j}, ptr addrspace(1) %p{i}",
            64 * j
        )
    };
    kernel("k", count, &repeat(count, step))
}

fn branches(count: usize, on: &str) -> String {
    let step = |i, j| {
        format!(
            "br label %a{i}
             a{i}:
               %c{i} = icmp ugt i32 {on}, {i}
               br i1 %c{i}, label %b{i}, label %j{i}
             b{i}:
               %y{i} = load volatile i32, ptr addrspace(1) %own
               %z{i} = add i32 %y{i}, %x{i}
               br label %j{i}
             j{i}:
               %x{j} = phi i32 [ %x{i}, %a{i} ], [ %z{i}, %b{i} ]"
        )
    };
    kernel("k", count, &repeat(count, step))
}

fn live_values(count: usize) -> String {
    let loads = repeat(count, |i, _| format!("%l{i} = load volatile i32, ptr addrspace(1) %own"));
    let uses = repeat(count, |i, j| {
        format!(
            "store volatile i32 %l{i}, ptr addrspace(1) %own\n%x{j} = xor i32 %x{i}, %l{}",
            count - j
        )
    });
    kernel("k", count, &(loads + &uses))
}

fn switch_cases(count: usize) -> String {
    let cases = repeat(count, |i, _| format!("i32 {}, label %c{i}", 3 * i));
    let blocks = repeat(count, |i, _| {
        format!(
            "c{i}:\n%y{i} = mul i32 %id, {i}\nstore volatile i32 %y{i}, ptr addrspace(1) %own\nbr label %end"
        )
    });
    let incoming = repeat(count, |i, _| format!(", [ %y{i}, %c{i} ]"));
    kernel(
        "k",
        1,
        &format!(
            "switch i32 %x0, label %end [ {cases} ]\n{blocks}end:\n%x1 = phi i32 [ 0, %entry ] {incoming}"
        ),
    )
}

fn loop_depth(count: usize) -> String {
    let before = |i: usize| i.checked_sub(1).map_or("entry".into(), |outer| format!("h{outer}"));
    let headers = repeat(count, |i, _| {
        format!("br label %h{i}\nh{i}:\n%i{i} = phi i32 [ 0, %{} ], [ %k{i}, %t{i} ]", before(i))
    });
    let latch = |_, j| {
        let i = count - j;
        format!(
            "br label %t{i}
             t{i}:
               store volatile i32 %i{i}, ptr addrspace(1) %own
               %k{i} = add i32 %i{i}, 1
               %c{i} = icmp ult i32 %k{i}, %x0
               br i1 %c{i}, label %h{i}, label %e{i}
             e{i}:"
        )
    };
    kernel("k", 0, &(headers + &repeat(count, latch)))
}

fn functions(count: usize) -> String {
    repeat(count, |i, _| kernel(&format!("k{i}"), 1, &format!("%x1 = mul i32 %x0, {i}")))
}

fn call_depth(count: usize) -> String {
    let link = |i, j| {
        format!(
            "define internal i32 @f{i}(i32 %x) {{\n%y = call i32 @f{j}(i32 %x)\n%z = mul i32 %y, %x\nret i32 %z\n}}"
        )
    };
    let last = format!("define internal i32 @f{count}(i32 %x) {{\nret i32 %x\n}}\n");
    repeat(count, link) + &last + &kernel("k", 1, "%x1 = call i32 @f0(i32 %x0)")
}

/// The seconds that the best of a few compilations takes, and the process's peak kilobytes.
fn measure(source: &str) -> String {
    let mut options = wavec::Options::for_processor("gfx1100");
    options.threads = 1;
    let (mut best, start) = (f64::MAX, Instant::now());
    while best == f64::MAX || start.elapsed().as_secs_f64() < 0.5 {
        let this = Instant::now();
        wavec::compile(source, &options).unwrap();
        best = best.min(this.elapsed().as_secs_f64());
    }
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    format!(
        "{best} {}",
        status.split("VmHWM:").nth(1).and_then(|it| it.split_whitespace().next()).unwrap()
    )
}

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|it| it != "--bench").collect();
    if let [flag, name, size] = &arguments[..]
        && flag.starts_with("--")
    {
        let source = AXES.iter().find(|it| it.0 == name).expect("there is such an axis").2(
            size.parse().unwrap(),
        );
        println!("{}", if flag == "--print" { source } else { measure(&source) });
        return ExitCode::SUCCESS;
    }
    let mut holds = true;
    for (name, size, _) in AXES
        .into_iter()
        .filter(|it| arguments.is_empty() || arguments.iter().any(|name| name == it.0))
    {
        let [small, large] = [size / 10, size].map(|size| -> Vec<f64> {
            let output = Command::new(std::env::current_exe().unwrap())
                .args(["--measure", name, &size.to_string()])
                .output()
                .unwrap();
            assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            String::from_utf8_lossy(&output.stdout)
                .split_whitespace()
                .map(|it| it.parse().unwrap())
                .collect()
        });
        let [time, memory] = [0, 1].map(|it| large[it] / small[it]);
        println!(
            "{name:20} {size:7}: {:8.1} ms, {time:5.1} times a tenth's; {:5.0} MB, {memory:4.1} times",
            1e3 * large[0],
            large[1] / 1e3
        );
        holds &= time.max(memory) <= MOST_GROWTH && large[1] <= MOST_KILOBYTES;
    }
    if holds { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
