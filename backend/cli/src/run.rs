//! `wavec run`: runs a code object's launches in the emulator, or compares two objects' shaders there.

use crate::flags::Flags;
use crate::{Failure, files, tell};
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use wavec::Verdict;

#[derive(Clone, Copy)]
enum Flag {
    Stats,
    Trace,
    StepLimit,
    Compare,
    WaveSize,
}

const FLAGS: &[(&str, Flag)] = &[
    ("stats", Flag::Stats),
    ("trace", Flag::Trace),
    ("step-limit", Flag::StepLimit),
    ("compare", Flag::Compare),
    ("wave-size", Flag::WaveSize),
];

pub fn command(arguments: &[OsString]) -> Result<(), Failure> {
    let (mut flags, mut options, mut stats) =
        (Flags::new(arguments), wavec::RunOptions::default(), false);
    let (mut compares, mut wave_size) = (false, None);
    while let Some(flag) = flags.next(FLAGS)? {
        match flag {
            Flag::Stats => stats = flags.switch()?,
            Flag::Compare => compares = flags.switch()?,
            Flag::WaveSize => wave_size = Some(flags.number()?),
            Flag::Trace => options.trace = flags.switch()?,
            Flag::StepLimit => options.step_limit = flags.number()?,
        }
    }
    if compares {
        let [first, second] = flags.operands[..] else {
            return Err(Failure::new("`wavec run --compare` takes two code objects"));
        };
        return compare([first, second].map(Path::new), wave_size, &options);
    } else if wave_size.is_some() {
        return Err(Failure::new(
            "`--wave-size` goes with `--compare`; a launch file has `features`",
        ));
    }
    let [code, launches] = flags.operands[..] else {
        return Err(Failure::new("`wavec run` takes a code object and a file of launches"));
    };
    let (code, launches) = (Path::new(code), Path::new(launches));
    let bytes = files::read(code)?;
    let text = String::from_utf8(files::read(launches)?)
        .map_err(|_| Failure::at(files::name_of(launches), "it is not UTF-8 text"))?;
    let report = wavec::run(&bytes, &text, &options).map_err(|error| {
        Failure::at(format!("{} with {}", files::name_of(code), files::name_of(launches)), error)
    })?;

    report.warnings.iter().for_each(|warning| tell(format_args!("warning: {warning}")));
    let wavec::Report { launches, instructions, cycles, .. } = report;
    let mut text = format!("{launches} launch{} passed\n", if launches == 1 { "" } else { "es" });
    if stats {
        text += &format!("{{\"instructions\": {instructions}, \"cycles\": {cycles}}}\n");
    }
    files::print(text.as_bytes())
}

fn compare(
    paths: [&Path; 2],
    wave_size: Option<u32>,
    options: &wavec::RunOptions,
) -> Result<(), Failure> {
    let no_verdict = |message| Failure(message, ExitCode::from(3));
    let [first, second] = paths.map(|path| files::read(path).map_err(|it| no_verdict(it.0)));
    let comparison = wavec::compare([&first?, &second?], wave_size, options);
    let wavec::Comparison { verdict, trials, dwords, coverage, warnings, .. } =
        comparison.map_err(|error| no_verdict(Failure::new(error).0))?;
    warnings.iter().for_each(|warning| tell(format_args!("warning: {warning}")));
    let [first, second] = coverage.map(|(executed, all)| 100 * executed / all.max(1));
    match verdict {
        Verdict::Agree => files::print(
            format!("they agree: {dwords} dwords in {trials} trials, which ran {first}% and {second}% of their code\n").as_bytes(),
        ),
        Verdict::Differ(how) => Err(Failure::whole(format!("they differ: {how}"))),
        Verdict::Unknown(why) => Err(no_verdict(format!("no verdict: {why}"))),
        _ => Err(no_verdict("no verdict".into())),
    }
}
