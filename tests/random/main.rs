//! Random kernels, compiled and run in the emulator, must give what an interpreter of their IR gives.
//!
//! A seed decides the program, its processor, its optimization level and its register budget. `WAVEC_SEEDS=FIRST..END`
//! chooses the seeds. A program that fails is reduced and saved; moved to `reduced`, it is a test.

mod interpreter;
mod numbers;
mod program;
mod statement;
mod types;

use program::{ITEMS, Program, STRIDE};
use wavec::Argument;
use wavec_tests::{Processor, generations};

/// A squeezed budget may leave no VGPRs beside those that hold SGPRs, but only this seldom.
const SEEDS_PER_REFUSAL: u64 = 50_000;

/// Bytes of which many are 0 or 255, so that small numbers and equal ones are common.
fn data(seed: u64, size: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(seed);
    let dword = |_| {
        let any = random.u32(..);
        [
            any,
            any,
            any % 8,
            any % 300,
            !(any % 8),
            0,
            ((any % 999) as f32 / 8.0 - 50.0).to_bits(),
            any & 0xffff_0000,
        ][random.usize(..8)]
    };
    (0..size / 4).map(dword).flat_map(u32::to_le_bytes).collect()
}

struct Bench {
    output: Vec<u8>,
    input: Vec<u8>,
}

impl Bench {
    fn new() -> Bench {
        Bench { output: data(1, ITEMS * STRIDE), input: data(2, STRIDE) }
    }

    fn check(&self, text: &str, processor: &Processor, optimize: bool) -> Result<(), String> {
        let mut options = processor.options();
        options.optimize = optimize;
        let code = wavec::compile(text, &options).map_err(|error| format!("compiling: {error}"))?;
        let (mut got, size) = (self.output.clone(), [ITEMS as u32, 1, 1]);
        let report = wavec::Launch::new(size, size)
            .run(&code, &mut [Argument::Buffer(&mut got), Argument::ReadOnly(&self.input)]);
        if let Some(warning) = report.map_err(|error| format!("running: {error}"))?.warnings.first()
        {
            return Err(format!("warning: {warning}"));
        }
        let wanted = interpreter::run(text, ITEMS, &self.output, &self.input);
        got.iter().zip(&wanted).position(|(a, b)| a != b).map_or(Ok(()), |at| {
            let [got, wanted] = [&got, &wanted].map(|it| hex::encode(&it[at & !7..][..8]));
            Err(format!(
                "wrong: work-item {}, byte {}: got {got}, wanted {wanted}",
                at / STRIDE,
                (at % STRIDE) & !7
            ))
        })
    }

    /// The simplest program that fails at the same step.
    fn reduce(
        &self,
        mut program: Program,
        processor: &Processor,
        optimize: bool,
        mut fault: String,
    ) -> (Program, String) {
        let (mut skip, mut has_shrunk) = (0, false);
        loop {
            let fails = |(nth, simpler): (usize, Program)| {
                let other = self.check(&simpler.text(), processor, optimize).err()?;
                (other.split(':').next() == fault.split(':').next())
                    .then_some((nth, simpler, other))
            };
            match program.simpler().into_iter().enumerate().skip(skip).find_map(fails) {
                Some(found) => ((skip, program, fault), has_shrunk) = (found, true),
                None if has_shrunk => (skip, has_shrunk) = (0, false),
                None => return (program, fault),
            }
        }
    }
}

#[test]
fn random_programs_give_what_their_ir_means() {
    let seeds = std::env::var("WAVEC_SEEDS").unwrap_or("0..300".into());
    let (first, end) = seeds
        .split_once("..")
        .map(|it| (it.0.parse::<u64>().unwrap(), it.1.parse().unwrap()))
        .unwrap();
    let (bench, processors) = (Bench::new(), generations());
    let mut refusals = 0;
    let failure = |seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        let (processor, optimize) =
            (&processors[random.usize(..processors.len())], random.u8(..4) != 0);
        let program = Program::random(&mut random, processor.name());
        let fault = bench.check(&program.text(), processor, optimize).err()?;
        if fault.ends_with("so few VGPRs") && refusals < (end - first) / SEEDS_PER_REFUSAL {
            println!("seed {seed} is refused: {fault}");
            refusals += 1;
            return None;
        }
        let (program, fault) = bench.reduce(program, processor, optimize, fault);
        let path = std::env::temp_dir().join(format!("wavec-random-{seed}.ll"));
        let level = if optimize { "" } else { " -O0" };
        std::fs::write(&path, format!("; {processor}{level}\n{}", program.text())).unwrap();
        println!("{} {processor}{level}: {fault}", path.display());
        Some(seed)
    };
    assert_eq!((first..end).filter_map(failure).next(), None, "this seed fails");
}

/// Each starts with a comment that has the flags under which it once failed.
#[test]
fn reduced_programs_give_what_their_ir_means() {
    let (bench, folder) = (Bench::new(), concat!(env!("CARGO_MANIFEST_DIR"), "/random/reduced"));
    for path in std::fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()) {
        let text = std::fs::read_to_string(&path).unwrap();
        let flags = text
            .lines()
            .next()
            .unwrap()
            .replace("; -mcpu=", "")
            .replace(" -mattr=", "")
            .replace(',', "");
        let processor = flags.trim_end_matches(" -O0").into();
        assert_eq!(
            bench.check(&text, &processor, !flags.ends_with("-O0")),
            Ok(()),
            "{}",
            path.display()
        );
    }
}
