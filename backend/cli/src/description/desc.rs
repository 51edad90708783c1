//! `wavec desc`: checks an overlay, and writes the manual and the schemas.

use super::{Flag, OVERLAY_FLAG, Request, SCHEMAS, load, owned};
use crate::flags::choose;
use crate::{Command, Failure, files, tell};
use std::ffi::OsString;
use std::fs;
use std::path::Path;
use wavec_target_desc::processors::Tree;
use wavec_target_desc::{Error, manual, vocabulary};

const OUTPUT_FLAG: (&str, Flag) = ("o", Flag::Output);

pub fn command(arguments: &[OsString]) -> Result<(), Failure> {
    let Some((name, rest)) = arguments.split_first() else {
        return Err(Failure::new("`wavec desc` is followed by `check`, `manual` or `schemas`"));
    };
    let known: [(_, Command); 3] = [("check", check), ("manual", manual), ("schemas", schemas)];
    choose("command", "desc ", &name.to_string_lossy(), &known)?(rest)
}

fn check(arguments: &[OsString]) -> Result<(), Failure> {
    let [folder] = Request::parse(arguments, &[])?.operands[..] else {
        return Err(Failure::new("`wavec desc check` takes one folder"));
    };
    let sources = load(Some(folder))?;
    let count = sources.overlaid().count();
    if count == 0 {
        return Err(Failure::new(format!("`{}` holds no .toml file", folder.display())));
    }
    for Error { file, line, cause } in vocabulary::check(&sources)? {
        tell(format!("{file}:{line}: warning: {cause}"));
    }
    let (ours, theirs) = (Tree::load(&sources.without_overlay())?, Tree::load(&sources)?);
    let names = theirs.processors.iter().map(|it| it.name.as_str());
    let new: Vec<_> =
        names.filter(|name| ours.processors.iter().all(|it| it.name != *name)).collect();
    let adds = if new.is_empty() { String::new() } else { format!("; it adds {}", new.join(", ")) };
    let noun = if count == 1 { "file" } else { "files" };
    files::print(format!("{}: no mistake in {count} {noun}{adds}\n", folder.display()).as_bytes())
}

fn manual(arguments: &[OsString]) -> Result<(), Failure> {
    let request = Request::parse(arguments, &[OUTPUT_FLAG, OVERLAY_FLAG])?;
    let folder = output(&request, "manual")?;
    write_all(folder, manual::render(&load(request.overlay)?, &owned(SCHEMAS).collect())?)
}

fn schemas(arguments: &[OsString]) -> Result<(), Failure> {
    write_all(output(&Request::parse(arguments, &[OUTPUT_FLAG])?, "schemas")?, owned(SCHEMAS))
}

fn output<'a>(request: &Request<'a>, name: &str) -> Result<&'a Path, Failure> {
    let folder = request.output.filter(|it| request.operands.is_empty() && *it != files::STANDARD);
    folder.ok_or_else(|| {
        Failure::new(format!("`wavec desc {name}` takes `-o FOLDER` and no operand"))
    })
}

fn write_all(
    folder: &Path,
    texts: impl IntoIterator<Item = (String, String)>,
) -> Result<(), Failure> {
    texts.into_iter().try_for_each(|(path, text)| {
        let path = folder.join(path);
        let parent = path.parent().unwrap_or(folder);
        fs::create_dir_all(parent).map_err(|error| {
            Failure::at(parent.display(), format!("cannot make the folder: {}", error.kind()))
        })?;
        files::write(&path, text.as_bytes())
    })
}
