//! Seeded random control flow, divergent and irreducible, gives every lane the result that plain
//! evaluation gives. `WAVEC_SEEDS=FIRST..END` runs other seeds.

mod program;

use program::Program;
use serde_json::json;
use wavec::RunOptions;

const LANES: u32 = 96;

const KERNEL: &str = r#"
declare i32 @llvm.amdgcn.workitem.id.x()
define amdgpu_kernel void @kernel(ptr addrspace(1) %out, i32 %uniform) #0 {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %result = call i32 @program(i32 %uniform, i32 %lane)
  %place = getelementptr i32, ptr addrspace(1) %out, i32 %lane
  store i32 %result, ptr addrspace(1) %place
  ret void
}
"#;

/// Few enough registers to make the larger programs spill.
const SQUEEZED: &str = r#""amdgpu-num-vgpr"="24" "amdgpu-num-sgpr"="32""#;

fn hex(value: u32) -> String {
    format!("{:08x}", value.swap_bytes())
}

/// Whether the seed's program ends soon enough to be tried.
fn try_seed(seed: u64) -> bool {
    let rng = &mut fastrand::Rng::with_seed(seed);
    let (program, uniform) = (Program::new(rng, true), rng.u32(..));
    let results = (0..LANES).map(|lane| program.evaluate(uniform, lane, &mut 400).map(hex));
    let Some(wanted) = results.collect::<Option<String>>() else { return false };
    let launch = json!({"launches": [{
        "name": "random", "kernel": "kernel", "grid": [LANES, 1, 1], "block": [LANES, 1, 1], "dims": 1,
        "args": [{"buffer": 4 * LANES, "expect": {"type": "u32", "data": wanted}}, {"value": hex(uniform)}],
    }]});
    let mut ir = program.ir("program", "alwaysinline") + KERNEL;
    let budget = if rng.bool() && !ir.contains("@callee") { SQUEEZED } else { "" };
    ir += &format!("attributes #0 = {{ nounwind {budget} }}\n");
    for processor in wavec_tests::processors() {
        let outcome = wavec::compile(&ir, &processor.options())
            .and_then(|code| wavec::run(&code, &launch.to_string(), &RunOptions::default()));
        if let Err(error) = outcome {
            panic!("seed {seed} on {processor}: {error}\n{ir}\n{launch}");
        }
    }
    true
}

#[test]
fn every_lane_follows_its_own_path() {
    let seeds = std::env::var("WAVEC_SEEDS").unwrap_or("0..120".into());
    let (first, end) = seeds.split_once("..").expect("WAVEC_SEEDS is FIRST..END");
    let seeds = first.parse::<u64>().unwrap()..end.parse().unwrap();
    let tried = seeds.clone().filter(|&seed| try_seed(seed)).count();
    assert!(2 * tried > seeds.count(), "only {tried} programs ended");
}
