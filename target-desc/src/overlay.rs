//! A user's description, laid over ours when wavec is built.
//!
//! Tables merge by key. Any other value replaces ours, and so does a table with `replace = true`. A key that both
//! state keeps its position among ours, since the order of some tables matters, and takes the overlay's line.
//!
//! Two forms spare an overlay from restating an array: `append` and `prepend` add to it, and `change` reaches the row
//! of an instruction in whichever group and file it is.

use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};

use toml::Spanned;
use toml::de::{DeArray, DeTable, DeValue};

use crate::{Error, Files, Result};

/// The environment variable that names the overlay's folder.
pub const VARIABLE: &str = "WAVEC_TARGET_OVERLAY";
pub(crate) const REPLACE_KEY: &str = "replace";
pub(crate) const APPEND_KEY: &str = "append";
pub(crate) const PREPEND_KEY: &str = "prepend";
pub(crate) const CHANGE_KEY: &str = "change";
/// The folder of instructions, and the key of the rows in each group.
pub(crate) const INSTRUCTIONS: &str = "instructions";
pub(crate) const GROUP_KEY: &str = "group";

/// Where layers cannot be merged, and why.
pub(crate) type Mistake = (Range<usize>, String);
type Merged<T = ()> = std::result::Result<T, Mistake>;

/// The folder that this value of [`VARIABLE`] names. An empty value names none.
pub fn folder(value: Option<OsString>) -> std::result::Result<Option<PathBuf>, String> {
    let Some(path) = value.filter(|value| !value.is_empty()).map(PathBuf::from) else {
        return Ok(None);
    };
    let relative =
        "must be an absolute path, since cargo builds each crate from a different folder";
    match path.is_relative().then_some(relative).or_else(|| unfit(&path)) {
        Some(cause) => Err(format!("{VARIABLE}: `{}` {cause}", path.display())),
        None => Ok(Some(path)),
    }
}

/// Why `path` can be no overlay, as the end of a sentence.
pub fn unfit(path: &Path) -> Option<&'static str> {
    if !path.exists() {
        return Some("does not exist");
    }
    (!path.is_dir()).then_some("must be a folder, laid out as target-desc/data is")
}

/// Calls `load` with the description that this build uses. A mistake comes back as a message with an absolute path.
pub fn with_configured<T>(
    load: impl FnOnce(&Files) -> Result<T>,
) -> std::result::Result<T, String> {
    let folder = folder(std::env::var_os(VARIABLE))?;
    let loaded = Files::built_in().and_then(|mut files| {
        folder.iter().try_for_each(|folder| files.overlay(folder))?;
        load(&files)
    });
    loaded.map_err(|Error { file, line, cause }| {
        let is_ours = Path::new(&file).is_relative();
        let note =
            folder.filter(|_| is_ours).map(|it| format!(" (with the overlay {})", it.display()));
        let file = Path::new(Files::BUILT_IN).join(file);
        format!("{}:{line}: {cause}{}", file.display(), note.unwrap_or_default())
    })
}

/// The span of what both layers state: it sorts as ours does, and its last byte is the overlay's first.
fn shared(ours: Range<usize>, theirs: Range<usize>) -> Range<usize> {
    ours.start..theirs.start + 1
}

/// Takes `replace = true` out of `table`, and says whether it was there.
fn take_replace(table: &mut DeTable) -> bool {
    let replaces = table.get(REPLACE_KEY).and_then(|it| it.get_ref().as_bool()) == Some(true);
    replaces && table.remove(REPLACE_KEY).is_some()
}

/// The TOML parser bounds the depth of tables, and so of this recursion.
pub(crate) fn merge<'a>(ours: &mut DeTable<'a>, mut theirs: DeTable<'a>) -> Merged {
    if take_replace(&mut theirs) {
        ours.clear();
    }
    for (mut key, value) in theirs {
        let (mut span, mut old) = (value.span(), None);
        if let Some((old_key, old_value)) = ours.remove_entry(key.get_ref().as_ref()) {
            key = Spanned::new(shared(old_key.span(), key.span()), key.into_inner());
            old = Some((old_value.span(), old_value.into_inner()));
        }
        let value = match (old, value.into_inner()) {
            (Some((_, DeValue::Array(old))), DeValue::Table(new)) => extend(old, new)?,
            (None, DeValue::Table(new)) if is_extension(&new) => extend(DeArray::new(), new)?,
            (old, DeValue::Table(mut new)) => {
                let mut table = DeTable::new();
                if let Some((old_span, DeValue::Table(old))) = old
                    && !take_replace(&mut new)
                {
                    (span, table) = (shared(old_span, span), old);
                }
                merge(&mut table, new)?;
                DeValue::Table(table)
            }
            (_, new) => new,
        };
        ours.insert(key, Spanned::new(span, value));
    }
    Ok(())
}

fn is_extension(table: &DeTable) -> bool {
    let adds = |key| table.get(key).is_some_and(|value| value.get_ref().is_array());
    adds(APPEND_KEY) || adds(PREPEND_KEY)
}

/// `ours` between the `prepend` and the `append` of `theirs`.
fn extend<'a>(ours: DeArray<'a>, theirs: DeTable<'a>) -> Merged<DeValue<'a>> {
    let (mut front, mut back) = (DeArray::new(), DeArray::new());
    for (key, value) in theirs {
        match (key.get_ref().as_ref(), value.into_inner()) {
            (PREPEND_KEY, DeValue::Array(items)) => front = items,
            (APPEND_KEY, DeValue::Array(items)) => back = items,
            (name @ (PREPEND_KEY | APPEND_KEY), _) => {
                return Err((key.span(), format!("`{name}` takes an array")));
            }
            _ => {
                let cause = format!(
                    "`{}` is laid over an array; give a whole array, or one to `{APPEND_KEY}` or `{PREPEND_KEY}`",
                    key.get_ref()
                );
                return Err((key.span(), cause));
            }
        }
    }
    Ok(DeValue::Array(front.into_iter().chain(ours).chain(back).collect()))
}

/// Takes the table `change` out of a layer of the file at `path`.
pub(crate) fn take_changes<'a>(path: &str, layer: &mut DeTable<'a>) -> Merged<Option<DeTable<'a>>> {
    let has_rows = path.split_once('/').is_some_and(|(folder, _)| folder == INSTRUCTIONS);
    let Some(changes) = has_rows.then(|| layer.remove(CHANGE_KEY)).flatten() else {
        return Ok(None);
    };
    match (changes.span(), changes.into_inner()) {
        (_, DeValue::Table(changes)) => Ok(Some(changes)),
        (span, _) => {
            Err((span, format!("`{CHANGE_KEY}` is a table, with instructions as its keys")))
        }
    }
}

/// The table of rows of each group in a file of instructions.
fn groups<'t, 'a>(file: &'t mut DeTable<'a>) -> Vec<&'t mut DeTable<'a>> {
    let Some(DeValue::Array(groups)) = file.get_mut(GROUP_KEY).map(Spanned::get_mut) else {
        return Vec::new();
    };
    let rows = groups.iter_mut().filter_map(|group| {
        let DeValue::Table(group) = group.get_mut() else { return None };
        let DeValue::Table(rows) = group.get_mut(INSTRUCTIONS)?.get_mut() else { return None };
        Some(rows)
    });
    rows.collect()
}

pub(crate) fn row_names(file: &mut DeTable) -> Vec<String> {
    groups(file).iter().flat_map(|rows| rows.keys()).map(|it| it.get_ref().to_string()).collect()
}

/// Merges each of `changes` with the row of its name, if that is in `file`.
pub(crate) fn change<'a>(file: &mut DeTable<'a>, changes: DeTable<'a>) -> Merged {
    if !file.contains_key(GROUP_KEY) {
        let none = Spanned::new(0..0, DeValue::Array(DeArray::new()));
        file.insert(Spanned::new(0..0, GROUP_KEY.into()), none);
    }
    let mut groups = groups(file);
    for (name, row) in changes {
        if let Some(rows) = groups.iter_mut().find(|it| it.contains_key(name.get_ref().as_ref())) {
            merge(rows, DeTable::from_iter([(name, row)]))?;
        }
    }
    Ok(())
}

/// Our description is sound by itself, so a mistake found in it under an overlay is the overlay's. This moves it to the
/// overlay's line that has the most of the names in its cause, if one has any.
pub fn blame(files: &Files, error: Error) -> Error {
    if files.get(&error.file).is_err() {
        return error;
    }
    let is_separator = |c: char| !c.is_ascii_alphanumeric() && c != '_';
    // Outside backticks, only a word with a digit in it is sure to be a name.
    let pieces = error.cause.split('`').zip([false, true].into_iter().cycle());
    let names = pieces.flat_map(|(piece, is_quoted)| {
        piece.split(is_separator).filter(move |it| is_quoted || it.contains(char::is_numeric))
    });
    let names: Vec<&str> = names.filter(|name| !name.is_empty()).collect();
    let mut best = (0, "", 0);
    for layer in files.iter().flat_map(|file| file.overlay_layers()) {
        for (number, line) in (1..).zip(layer.text.lines()) {
            let words = || line.split('#').take(1).flat_map(|code| code.split(is_separator));
            let score = names.iter().filter(|name| words().any(|word| word == **name)).count();
            if score > best.0 {
                best = (score, &layer.name, number);
            }
        }
    }
    let (1.., file, line) = best else { return error };
    let cause = format!("{} (see {}:{})", error.cause, error.file, error.line);
    Error { file: file.to_owned(), line, cause }
}
