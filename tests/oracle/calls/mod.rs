//! On random signatures, wavec's caller works with llc's callee, and llc's caller with wavec's.
//!
//! A failure is excused only where llc's caller also fails with llc's own callee. It does where
//! the scratch descriptor is in s[0:3]: it passes `inreg` arguments there, and its callee skips those.
//! `WAVEC_SEEDS=FIRST..END` chooses the signatures.

mod signature;
mod types;
mod values;

use signature::{LLC_BALLAST, Signature, ballast};
use std::path::{Path, PathBuf};
use std::process::Command;

const TRIPLE: &str = "amdgcn-amd-amdhsa";

/// Signatures share a module, so that llc starts less often.
const BATCH: usize = 10;

const TARGETS: [(&str, &str); 11] = [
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
];

fn run_tool(command: &mut Command) -> Result<(), String> {
    let output = command.output().expect("LLVM 22 is installed");
    let said = String::from_utf8_lossy(&output.stderr);
    if output.status.success() { Ok(()) } else { Err(said.lines().next().unwrap_or("").into()) }
}

type Object = Result<PathBuf, String>;

fn by_wavec(source: &str, (processor, features): (&str, &str), output: PathBuf) -> Object {
    std::fs::write(output.with_extension("ll"), source).unwrap();
    let mut options = wavec::Options::for_processor(processor);
    (options.file_type, options.verify) = (wavec::FileType::Object, true);
    (options.triple, options.features) = (Some(TRIPLE.into()), features.into());
    let bytes = wavec::compile(source, &options).map_err(|error| error.to_string())?;
    std::fs::write(&output, bytes).unwrap();
    Ok(output)
}

fn by_llc(source: &str, (processor, features): (&str, &str), output: PathBuf) -> Object {
    let input = output.with_extension("ll");
    std::fs::write(&input, source).unwrap();
    let target =
        [format!("-mtriple={TRIPLE}"), format!("-mcpu={processor}"), format!("-mattr={features}")];
    run_tool(
        Command::new("llc-22").args(target).arg(input).args(["-filetype=obj", "-o"]).arg(&output),
    )?;
    Ok(output)
}

fn link(caller: &Object, callee: &Object, output: &Path) -> Result<Vec<u8>, String> {
    let objects = [caller.as_ref()?, callee.as_ref()?];
    run_tool(Command::new("ld.lld-22").arg("-shared").args(objects).arg("-o").arg(output))?;
    Ok(std::fs::read(output).unwrap())
}

#[derive(Default)]
struct Tally {
    passed: usize,
    excused: usize,
    failures: Vec<String>,
}

impl Tally {
    fn try_batch(&mut self, batch: &[Signature], target: (&str, &str)) {
        let mut folder = tempfile::tempdir().unwrap();
        let callers: String = batch.iter().map(Signature::caller).collect();
        let callees: String = batch.iter().map(Signature::callee).collect();
        let file = |name| folder.path().join(name);
        let our_caller = by_wavec(&(ballast() + &callers), target, file("wavec-caller.o"));
        let our_callee = by_wavec(&callees, target, file("wavec-callee.o"));
        let their_caller = by_llc(&(callers + LLC_BALLAST), target, file("llc-caller.o"));
        let their_callee = by_llc(&callees, target, file("llc-callee.o"));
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
        .map(|(caller, callee, name)| (name, link(caller, callee, &file(name))));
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
                (Ok(()), Err(_)) if our_callee.is_ok() && run(&peer).is_err() => {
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
    let signatures: Vec<_> =
        (first.parse().unwrap()..end.parse().unwrap()).map(Signature::random).collect();
    let batch_of = |signature: &Signature| signature.seed as usize / BATCH;
    let mut tally = Tally::default();
    for batch in signatures.chunk_by(|a, b| batch_of(a) == batch_of(b)) {
        tally.try_batch(batch, TARGETS[batch_of(&batch[0]) % TARGETS.len()]);
    }
    let Tally { passed, excused, failures } = tally;
    println!("{passed} signatures pass both ways, and llc fails with itself on {excused}");
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(passed > 2 * excused, "too few signatures were judged");
}
