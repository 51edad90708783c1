//! `wavec run`: runs a code object's launches in the emulator.

use crate::flags::Flags;
use crate::{Failure, files, tell};
use std::ffi::OsString;
use std::path::Path;

#[derive(Clone, Copy)]
enum Flag {
    Stats,
    Trace,
    StepLimit,
}

const FLAGS: &[(&str, Flag)] =
    &[("stats", Flag::Stats), ("trace", Flag::Trace), ("step-limit", Flag::StepLimit)];

pub fn command(arguments: &[OsString]) -> Result<(), Failure> {
    let (mut flags, mut options, mut stats) =
        (Flags::new(arguments), wavec::RunOptions::default(), false);
    while let Some(flag) = flags.next(FLAGS)? {
        match flag {
            Flag::Stats => stats = flags.switch()?,
            Flag::Trace => options.trace = flags.switch()?,
            Flag::StepLimit => options.step_limit = flags.number()?,
        }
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
