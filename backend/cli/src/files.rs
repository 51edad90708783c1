//! Reads inputs and writes outputs. The name `-` is standard input or output.

use crate::Failure;
use std::fs;
use std::io::{self, Read, Write};
use std::path::Path;

pub const STANDARD: &str = "-";

/// The name of an input in messages.
pub fn name_of(path: &Path) -> String {
    if path == STANDARD { "<stdin>".into() } else { path.display().to_string() }
}

pub fn read(path: &Path) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    let read = if path == STANDARD {
        io::stdin().read_to_end(&mut bytes).map(|_| bytes)
    } else {
        fs::read(path)
    };
    read.map_err(|error| Failure::at(name_of(path), format!("cannot read it: {error}")))
}

/// Refuses an output that is one of the inputs, by whatever name.
pub fn check_apart<'a>(
    inputs: impl IntoIterator<Item = &'a Path>,
    output: &Path,
) -> Result<(), Failure> {
    let file = |path: &Path| path.canonicalize().ok().filter(|it| path != STANDARD && it.is_file());
    let Some(written) = file(output) else { return Ok(()) };
    match inputs.into_iter().find(|&input| file(input).as_ref() == Some(&written)) {
        Some(input) => Err(Failure::at(input.display(), "the output would replace the input")),
        None => Ok(()),
    }
}

/// A reader that has seen enough and closed the pipe is no failure.
pub fn print(bytes: &[u8]) -> Result<(), Failure> {
    let mut out = io::stdout().lock();
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::new(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// A file is replaced in one step, so that a failure leaves it as it was.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), Failure> {
    if path == STANDARD {
        return print(bytes);
    }
    let written = match fs::metadata(path) {
        // A device or a pipe must stay what it is.
        Ok(existing) if !existing.is_file() => fs::write(path, bytes),
        Ok(existing) => {
            fs::canonicalize(path).and_then(|path| replace(&path, bytes, Some(existing)))
        }
        Err(_) => replace(path, bytes, None),
    };
    written.map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => {
            Failure::at(path.display(), "cannot write it: its folder does not exist")
        }
        kind => Failure::at(path.display(), format!("cannot write it: {kind}")),
    })
}

fn replace(path: &Path, bytes: &[u8], existing: Option<fs::Metadata>) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    let mut file = tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
    file.write_all(bytes)?;
    if let Some(existing) = existing {
        file.as_file().set_permissions(existing.permissions())?;
    }
    Ok(file.persist(path).map(drop)?)
}
