//! A user's description, laid over ours when wavec is built.
//!
//! Tables merge by key. Any other value replaces ours, and so does a table with `replace = true`. A key that both
//! state keeps its position among ours, since the order of some tables matters, and takes the overlay's line.

use std::ffi::OsString;
use std::ops::Range;
use std::path::{Path, PathBuf};

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::{Error, Files, Result};

/// The environment variable that names the overlay's folder.
pub const VARIABLE: &str = "WAVEC_TARGET_OVERLAY";
pub(crate) const REPLACE_KEY: &str = "replace";

/// The folder that this value of [`VARIABLE`] names. An empty value names none.
pub fn folder(value: Option<OsString>) -> std::result::Result<Option<PathBuf>, String> {
    let Some(path) = value.filter(|value| !value.is_empty()).map(PathBuf::from) else {
        return Ok(None);
    };
    let cause = if path.is_relative() {
        "must be an absolute path, since cargo builds each crate from a different folder"
    } else if !path.exists() {
        "does not exist"
    } else if !path.is_dir() {
        "must be a folder, laid out as target-desc/data is"
    } else {
        return Ok(Some(path));
    };
    Err(format!("{VARIABLE}: `{}` {cause}", path.display()))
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
pub(crate) fn merge<'a>(ours: &mut DeTable<'a>, mut theirs: DeTable<'a>) {
    if take_replace(&mut theirs) {
        ours.clear();
    }
    for (mut key, value) in theirs {
        let (mut span, mut old_table) = (value.span(), DeTable::new());
        let mut value = value.into_inner();
        if let Some((old_key, old)) = ours.remove_entry(key.get_ref().as_ref()) {
            key = Spanned::new(shared(old_key.span(), key.span()), key.into_inner());
            let old_span = old.span();
            if let (DeValue::Table(old), DeValue::Table(new)) = (old.into_inner(), &mut value)
                && !take_replace(new)
            {
                (span, old_table) = (shared(old_span, span), old);
            }
        }
        if let DeValue::Table(new) = &mut value {
            merge(&mut old_table, std::mem::take(new));
            *new = old_table;
        }
        ours.insert(key, Spanned::new(span, value));
    }
}
