//! The `wavec` command: a thin layer of flags and files over the library.

mod abi;
mod compile;
mod description;
mod files;
mod flags;
mod mc;
mod objdump;
mod run;

use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

const HELP: &str = include_str!("help.txt");

type Command = fn(&[OsString]) -> Result<(), Failure>;

const COMMANDS: [(&str, Command); 7] = [
    ("run", run::command),
    ("abi", abi::command),
    ("mc", mc::command),
    ("objdump", objdump::command),
    ("targets", description::targets::command),
    ("describe", description::describe::command),
    ("desc", description::desc::command),
];

/// Why the command failed: the whole message for standard error, and the exit status.
struct Failure(String, ExitCode);

impl Failure {
    fn new(cause: impl std::fmt::Display) -> Self {
        Self::at("wavec", cause)
    }

    fn at(place: impl std::fmt::Display, cause: impl std::fmt::Display) -> Self {
        Self::whole(format!("{place}: error: {cause}"))
    }

    fn whole(message: String) -> Self {
        Self(message, ExitCode::FAILURE)
    }
}

/// Writes a line on standard error. If that is closed there is no one left to tell.
fn tell(line: impl std::fmt::Display) {
    _ = writeln!(std::io::stderr(), "{line}");
}

fn command(arguments: &[OsString]) -> Result<(), Failure> {
    let has = |names: &[&str]| {
        let flags = arguments.iter().take_while(|argument| *argument != "--");
        flags.filter_map(|argument| flags::name_of(argument)).any(|name| names.contains(&name))
    };
    if has(&["help", "h"]) {
        let stages: Vec<_> = wavec::Stage::ALL.iter().map(|stage| stage.name()).collect();
        let processors: Vec<_> = wavec::processors().collect();
        let (stages, processors) = (stages.join(" "), processors.join(" "));
        return files::print(
            format!("{HELP}\nStages: {stages}\nProcessors: {processors}\n").as_bytes(),
        );
    }
    if has(&["version"]) {
        return files::print(concat!("wavec ", env!("CARGO_PKG_VERSION"), "\n").as_bytes());
    }
    if let Some((first, rest)) = arguments.split_first()
        && let Some(word) = first.to_str()
    {
        if let Some((_, command)) = COMMANDS.iter().find(|it| it.0 == word) {
            return command(rest);
        }
        if word.chars().all(char::is_alphabetic)
            && !Path::new(word).is_file()
            && let hint = flags::nearest(word, "", COMMANDS.iter().map(|it| it.0))
            && !hint.is_empty()
        {
            return Err(Failure::new(format!("`{word}` is neither a command nor a file{hint}")));
        }
    }
    compile::command(arguments)
}

fn main() -> ExitCode {
    match command(&std::env::args_os().skip(1).collect::<Vec<_>>()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure(message, status)) => {
            tell(message);
            status
        }
    }
}
