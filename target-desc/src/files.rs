//! The files of a description, and errors that point into them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::{fmt, fs};

use serde::de::DeserializeOwned;
use toml::Spanned;

use crate::Name;

/// A mistake in the description.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The path within the description's folder.
    pub file: String,
    pub line: usize,
    pub cause: String,
}

pub type Result<T> = std::result::Result<T, Error>;

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}: {}", self.file, self.line, self.cause)
    }
}

impl std::error::Error for Error {}

/// One TOML file.
#[derive(Clone, Debug)]
pub struct File {
    /// The path within the description's folder, with `/` between its parts.
    pub path: String,
    pub text: String,
}

impl File {
    /// The file's name without its folder and extension.
    pub fn stem(&self) -> &str {
        let name = self.path.rsplit('/').next().unwrap_or(&self.path);
        name.strip_suffix(".toml").unwrap_or(name)
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        toml::from_str(&self.text)
            .map_err(|error| self.error_at(error.span().unwrap_or(0..0), error.message()))
    }

    /// An error on the line of `place`.
    pub fn error<T>(&self, place: &Spanned<T>, cause: impl Into<String>) -> Error {
        self.error_at(place.span(), cause)
    }

    pub fn error_at(&self, span: Range<usize>, cause: impl Into<String>) -> Error {
        let line = 1 + self.text.bytes().take(span.start).filter(|&byte| byte == b'\n').count();
        Error { file: self.path.clone(), line, cause: cause.into() }
    }

    /// The position of `name` among `known`, or an error such as "unknown feature `x`; did you mean `y`?".
    pub fn lookup(
        &self,
        what: &str,
        name: &Name,
        known: impl IntoIterator<Item: AsRef<str>> + Clone,
    ) -> Result<usize> {
        let wanted = name.get_ref();
        if let Some(index) =
            known.clone().into_iter().position(|candidate| candidate.as_ref() == wanted)
        {
            return Ok(index);
        }
        let nearest = known
            .into_iter()
            .map(|candidate| {
                (strsim::levenshtein(wanted, candidate.as_ref()), candidate.as_ref().to_owned())
            })
            .min()
            .filter(|(distance, _)| *distance <= 1 + wanted.len() / 4);
        let hint =
            nearest.map(|(_, nearest)| format!("; did you mean `{nearest}`?")).unwrap_or_default();
        Err(self.error(name, format!("unknown {what} `{wanted}`{hint}")))
    }

    /// The text of `name`, which will become a Rust identifier.
    pub fn identifier(&self, name: &Name) -> Result<String> {
        let text = name.get_ref();
        let valid = text.starts_with(|c: char| c.is_ascii_lowercase())
            && text.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_');
        if !valid {
            return Err(self.error(
                name,
                format!("`{text}` is not a name of small letters, digits and underscores"),
            ));
        }
        Ok(text.clone())
    }
}

/// Every TOML file of a description, in order of path.
#[derive(Clone, Debug, Default)]
pub struct Files(BTreeMap<String, File>);

impl Files {
    /// The folder of the description that ships in this crate.
    pub const BUILT_IN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/data");

    pub fn built_in() -> Result<Files> {
        Files::read(Path::new(Files::BUILT_IN))
    }

    pub fn read(root: &Path) -> Result<Files> {
        let mut files = Files::default();
        let mut folders = vec![String::new()];
        while let Some(folder) = folders.pop() {
            let unreadable = |path: &str, error: std::io::Error| Error {
                file: path.to_owned(),
                line: 1,
                cause: error.to_string(),
            };
            for entry in
                fs::read_dir(root.join(&folder)).map_err(|error| unreadable(&folder, error))?
            {
                let entry = entry.map_err(|error| unreadable(&folder, error))?;
                let path = format!("{folder}{}", entry.file_name().to_string_lossy());
                if entry.path().is_dir() {
                    folders.push(path + "/");
                } else if path.ends_with(".toml") {
                    files.insert(
                        &path,
                        &fs::read_to_string(entry.path())
                            .map_err(|error| unreadable(&path, error))?,
                    );
                }
            }
        }
        Ok(files)
    }

    /// Adds or replaces a file.
    pub fn insert(&mut self, path: &str, text: &str) {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text).replace("\r\n", "\n");
        self.0.insert(path.to_owned(), File { path: path.to_owned(), text });
    }

    pub fn get(&self, path: &str) -> Result<&File> {
        self.0.get(path).ok_or_else(|| Error {
            file: path.to_owned(),
            line: 1,
            cause: "the file is missing".into(),
        })
    }

    /// The files under `folder`.
    pub fn under<'a>(&'a self, folder: &'a str) -> impl Iterator<Item = &'a File> {
        self.0.values().filter(move |file| {
            file.path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
        })
    }
}
