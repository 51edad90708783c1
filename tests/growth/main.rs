//! How compile time and memory grow along each axis of a program's size. Each module is compiled once in a process
//! of its own, and the median of a few pairs of runs counts.
//!
//! Arguments choose axes. `--print AXIS SIZE` prints a module instead.

mod axes;

use axes::AXES;
use std::process::{Command, ExitCode};
use std::time::Instant;

/// Ten times the size may cost this many times as much.
const MOST_GROWTH: f64 = 15.0;
const MOST_KILOBYTES: f64 = 1e6;
const RUNS: usize = 9;

/// The seconds that compiling takes on one thread, and the process's peak kilobytes.
fn measure(source: &str) -> String {
    let mut options = wavec::Options::for_processor("gfx1100");
    options.threads = 1;
    // What a process does only once would flatter the growth of a small module.
    wavec::compile(AXES[0].2(1), &options).unwrap();
    let start = Instant::now();
    wavec::compile(source, &options).unwrap();
    let seconds = start.elapsed().as_secs_f64();
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let peak = status.split("VmHWM:").nth(1).and_then(|it| it.split_whitespace().next());
    format!("{seconds} {}", peak.unwrap())
}

fn measure_apart(axis: &str, size: usize) -> [f64; 2] {
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["--measure", axis, &size.to_string()])
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8_lossy(&output.stdout);
    let mut figures = text.split_whitespace().map(|it| it.parse().unwrap());
    std::array::from_fn(|_| figures.next().unwrap())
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
    for &(name, size, _) in
        AXES.iter().filter(|it| arguments.is_empty() || arguments.iter().any(|name| name == it.0))
    {
        // The sizes take turns, so that both of a pair see the same load on the machine.
        let mut runs = [(); RUNS].map(|()| [size / 10, size].map(|size| measure_apart(name, size)));
        let growth = |[small, large]: &[[f64; 2]; 2]| large[0] / small[0];
        runs.sort_by(|a, b| growth(a).total_cmp(&growth(b)));
        let [small, large] = runs[RUNS / 2];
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
