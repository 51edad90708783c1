//! On random signatures, wavec's caller works with llc's callee, and llc's caller with wavec's.
//!
//! A failure is excused only where llc's caller also fails with llc's own callee. It does where
//! the scratch descriptor is in s[0:3]: it passes `inreg` arguments there, and its callee skips those.
//! It does too where `amdgpu_gfx` has a long `byval` argument on the stack, to which it gives one slot.
//! `WAVEC_SEEDS=FIRST..END` chooses the signatures.

mod signature;
mod types;
mod values;

use signature::{LLC_BALLAST, Signature, ballast};
use std::path::{Path, PathBuf};
use std::process::Command;

const HSA: &str = "amdgcn-amd-amdhsa";

/// Signatures share a module, so that llc starts less often.
const BATCH: usize = 10;

#[derive(Clone, Copy, Debug)]
struct Target {
    triple: &'static str,
    processor: &'static str,
    features: &'static str,
}

impl Target {
    /// Each batch has the next target.
    fn of(seed: u64) -> Self {
        const PROCESSORS: [(&str, &str); 17] = [
            ("gfx900", ""),
            ("gfx1100", ""),
            ("gfx600", ""),
            ("gfx803", ""),
            ("gfx1030", ""),
            ("gfx700", ""),
            ("gfx1010", ""),
            ("gfx900", "+enable-flat-scratch"),
            ("gfx1030", "+wavefrontsize64"),
            ("gfx1030", "+enable-flat-scratch"),
            ("gfx1100", "+wavefrontsize64"),
            ("gfx1201", ""),
            ("gfx942", ""),
            ("gfx908", ""),
            ("gfx90a", ""),
            ("gfx1151", ""),
            ("gfx950", ""),
        ];
        let batch = seed as usize / BATCH;
        let (processor, features) = PROCESSORS[batch % PROCESSORS.len()];
        Self { triple: [HSA, HSA, "amdgcn-mesa-mesa3d"][batch % 3], processor, features }
    }

    fn conventions(self) -> &'static [&'static str] {
        if self.triple == HSA { &["ccc", "fastcc"] } else { &["ccc", "amdgpu_gfx", "amdgpu_gfx"] }
    }

    /// lld cannot link the relocations of other drivers, so their modules are joined as assembly.
    fn file_type(self) -> (wavec::FileType, &'static str) {
        match self.triple {
            HSA => (wavec::FileType::Object, "-filetype=obj"),
            _ => (wavec::FileType::Assembly, "-filetype=asm"),
        }
    }

    fn llvm_tool(self, name: &str, triple_flag: &str) -> Command {
        let mut command = Command::new(name);
        command.arg(format!("{triple_flag}={}", self.triple));
        command.args([format!("-mcpu={}", self.processor), format!("-mattr={}", self.features)]);
        command
    }
}

fn run_tool(command: &mut Command) -> Result<(), String> {
    let output = command.output().expect("LLVM 22 is installed");
    let said = String::from_utf8_lossy(&output.stderr);
    if output.status.success() { Ok(()) } else { Err(said.lines().next().unwrap_or("").into()) }
}

type Object = Result<PathBuf, String>;

fn by_wavec(source: &str, target: Target, output: PathBuf) -> Object {
    std::fs::write(output.with_extension("ll"), source).unwrap();
    let mut options = wavec::Options::for_processor(target.processor);
    (options.file_type, options.verify) = (target.file_type().0, true);
    (options.triple, options.features) = (Some(target.triple.into()), target.features.into());
    let bytes = wavec::compile(source, &options).map_err(|error| error.to_string())?;
    std::fs::write(&output, bytes).unwrap();
    Ok(output)
}

fn by_llc(source: &str, target: Target, output: PathBuf) -> Object {
    let input = output.with_extension("ll");
    std::fs::write(&input, source).unwrap();
    let mut llc = target.llvm_tool("llc-22", "-mtriple");
    run_tool(llc.arg(input).args([target.file_type().1, "-o"]).arg(&output))?;
    Ok(output)
}

fn link(
    target: Target,
    caller: &Object,
    callee: &Object,
    output: &Path,
) -> Result<Vec<u8>, String> {
    let objects = [caller.as_ref()?, callee.as_ref()?];
    if target.triple == HSA {
        run_tool(Command::new("ld.lld-22").arg("-shared").args(objects).arg("-o").arg(output))?;
    } else {
        let [caller, callee] = objects.map(|path| std::fs::read_to_string(path).unwrap());
        let callee = callee.replace(".L", ".Lcallee").replace("amdgpu.max_num", "callee.max_num");
        let joined = output.with_extension("s");
        std::fs::write(&joined, caller + &callee).unwrap();
        let mut assembler = target.llvm_tool("llvm-mc-22", "-triple");
        run_tool(assembler.arg(joined).args(["-filetype=obj", "-o"]).arg(output))?;
    }
    Ok(std::fs::read(output).unwrap())
}

#[derive(Default)]
struct Tally {
    passed: usize,
    excused: usize,
    failures: Vec<String>,
}

impl Tally {
    fn try_batch(&mut self, batch: &[Signature], target: Target) {
        let mut folder = tempfile::tempdir().unwrap();
        let callers: String = batch.iter().map(Signature::caller).collect();
        let callees: String = batch.iter().map(Signature::callee).collect();
        let file = |name| folder.path().join(name);
        let our_caller = by_wavec(&(ballast() + &callers), target, file("wavec-caller"));
        let our_callee = by_wavec(&callees, target, file("wavec-callee"));
        let their_caller = by_llc(&(callers + LLC_BALLAST), target, file("llc-caller"));
        let their_callee = by_llc(&callees, target, file("llc-callee"));
        let objects = [&our_caller, &their_caller, &our_callee, &their_callee];
        if batch.len() > 1 && objects.iter().any(|object| object.is_err()) {
            let (first, second) = batch.split_at(batch.len() / 2);
            self.try_batch(first, target);
            return self.try_batch(second, target);
        }
        let [forward, backward, peer] = [
            (&our_caller, &their_callee, "wavec-calls-llc"),
            (&their_caller, &our_callee, "llc-calls-wavec"),
            (&their_caller, &their_callee, "llc-calls-llc"),
        ]
        .map(|(caller, callee, name)| (name, link(target, caller, callee, &file(name))));
        for signature in batch {
            let launches = signature.launches();
            let run = |(name, code): &(&str, Result<Vec<u8>, String>)| {
                let code = code.as_ref().map_err(|cause| format!("{name}: {cause}"))?;
                let report = wavec::run(code, &launches, &wavec::RunOptions::default());
                report.map(drop).map_err(|cause| format!("{name}: {cause}"))
            };
            let (seed, head) = (signature.seed, signature.declaration());
            match (run(&forward), run(&backward)) {
                (Ok(()), Ok(())) => self.passed += 1,
                _ if our_caller.is_ok() && our_callee.is_ok() && run(&peer).is_err() => {
                    println!("excused: seed {seed} on {target:?}: {head}");
                    self.excused += 1;
                }
                (Err(fault), _) | (_, Err(fault)) => {
                    folder.disable_cleanup(true);
                    std::fs::write(folder.path().join(format!("{seed}.json")), launches).unwrap();
                    let folder = folder.path().display();
                    self.failures
                        .push(format!("seed {seed} on {target:?} in {folder}: {fault}\n  {head}"));
                }
            }
        }
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn calls_between_wavec_and_llc_pass_every_value() {
    let seeds = std::env::var("WAVEC_SEEDS").unwrap_or("0..110".into());
    let (first, end) = seeds.split_once("..").expect("WAVEC_SEEDS is FIRST..END");
    let signatures: Vec<_> = (first.parse().unwrap()..end.parse().unwrap())
        .map(|seed| Signature::random(seed, Target::of(seed).conventions()))
        .collect();
    let batch_of = |signature: &Signature| signature.seed as usize / BATCH;
    let mut tally = Tally::default();
    for batch in signatures.chunk_by(|a, b| batch_of(a) == batch_of(b)) {
        tally.try_batch(batch, Target::of(batch[0].seed));
    }
    let Tally { passed, excused, failures } = tally;
    println!("{passed} signatures pass both ways, and llc fails with itself on {excused}");
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(passed > 2 * excused, "too few signatures were judged");
}
