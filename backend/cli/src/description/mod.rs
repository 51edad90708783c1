//! The commands that read the description itself, and not the tables made from it.

pub mod desc;
pub mod describe;
pub mod targets;

use crate::Failure;
use crate::flags::Flags;
use std::ffi::OsString;
use std::path::Path;
use wavec_target_desc::{Error, Files, overlay};

include!(concat!(env!("OUT_DIR"), "/embedded.rs"));

impl From<Error> for Failure {
    fn from(Error { file, line, cause }: Error) -> Self {
        Failure::at(format!("{file}:{line}"), cause)
    }
}

#[derive(Clone, Copy)]
enum Flag {
    Overlay,
    Json,
    Only,
    Output,
}

const OVERLAY_FLAG: (&str, Flag) = ("overlay", Flag::Overlay);
const JSON_FLAG: (&str, Flag) = ("json", Flag::Json);

#[derive(Default)]
struct Request<'a> {
    operands: Vec<&'a Path>,
    overlay: Option<&'a Path>,
    as_json: bool,
    only: Vec<&'a str>,
    output: Option<&'a Path>,
}

impl<'a> Request<'a> {
    fn parse(arguments: &'a [OsString], known: &[(&str, Flag)]) -> Result<Self, Failure> {
        let (mut flags, mut request) = (Flags::new(arguments), Request::default());
        while let Some(flag) = flags.next(known)? {
            match flag {
                Flag::Overlay => request.overlay = Some(flags.path()?.as_ref()),
                Flag::Json => request.as_json = flags.switch()?,
                Flag::Only => request.only.extend(flags.text()?.split(',')),
                Flag::Output => request.output = Some(flags.path()?.as_ref()),
            }
        }
        request.operands = flags.operands.into_iter().map(Path::new).collect();
        Ok(request)
    }
}

fn owned(texts: &[(&str, &str)]) -> impl Iterator<Item = (String, String)> {
    texts.iter().map(|&(path, text)| (path.to_owned(), text.to_owned()))
}

/// The description that this command was built from or, with a `folder`, the one that a build with that overlay would have.
fn load(folder: Option<&Path>) -> Result<Files, Failure> {
    let mut files = Files::default();
    DATA.iter().for_each(|(path, text)| files.insert(path, text));
    let Some(folder) = folder else {
        files.overlay_texts(OVERLAY_FOLDER.as_ref(), owned(OVERLAY))?;
        return Ok(files);
    };
    if let Some(cause) = overlay::unfit(folder) {
        return Err(Failure::new(format!("`{}` {cause}", folder.display())));
    }
    files.overlay(folder)?;
    wavec_target_desc::check(&files)?;
    Ok(files)
}

/// Each row as a line, with every column as wide as its widest cell of at most `widest` characters.
fn columns(rows: &[Vec<String>], widest: usize) -> String {
    let width = |column: usize| {
        let widths = rows.iter().filter_map(|row| Some(row.get(column)?.chars().count()));
        widths.filter(|&width| width <= widest).max().unwrap_or(0)
    };
    let widths: Vec<_> = (0..rows.iter().map(Vec::len).max().unwrap_or(0)).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}  "));
        cells.collect::<String>().trim_end().to_owned() + "\n"
    };
    rows.iter().map(line).collect()
}
