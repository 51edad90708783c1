//! The files of a description, and errors that point into them.
//!
//! A file may have two layers: ours, and a user's overlay. A span counts bytes as if the overlay's text followed
//! ours, so every value knows its layer and line through any amount of merging.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::{fmt, fs, io};

use serde::de::DeserializeOwned;
use toml::Spanned;
use toml::de::{DeTable, DeValue, Deserializer};

use crate::{Name, overlay};

/// The version of the format, which every file states under [`VERSION_KEY`].
pub const FORMAT_VERSION: u32 = 1;
const VERSION_KEY: &str = "format_version";

/// A mistake in the description.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The path within the description's folder, or the absolute path of an overlay's file.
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

/// One TOML file, with what an overlay lays over it.
#[derive(Clone, Debug)]
pub struct File {
    /// The path within the description's folder, with `/` between its parts.
    pub path: String,
    /// Ours first.
    layers: Vec<Layer>,
}

#[derive(Clone, Debug)]
struct Layer {
    /// What messages call it.
    name: String,
    /// The position of its first byte in spans.
    start: usize,
    text: String,
}

impl Layer {
    fn new(name: &str, start: usize, text: &str) -> Self {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text).replace("\r\n", "\n");
        Layer { name: name.to_owned(), start, text }
    }
}

impl File {
    /// The file's name without its folder and extension.
    pub fn stem(&self) -> &str {
        let name = self.path.rsplit('/').next().unwrap_or(&self.path);
        name.strip_suffix(".toml").unwrap_or(name)
    }

    /// The text of the first layer.
    pub fn text(&self) -> &str {
        &self.layers[0].text
    }

    /// What messages call each layer.
    pub fn layer_names(&self) -> impl Iterator<Item = &str> {
        self.layers.iter().map(|layer| layer.name.as_str())
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        // Leading spaces move a layer's spans to where they belong.
        let texts: Vec<_> = self.layers.iter().map(|it| " ".repeat(it.start) + &it.text).collect();
        let mut merged = DeTable::new();
        for (layer, text) in self.layers.iter().zip(&texts) {
            let start = layer.start..layer.start;
            let mut table = DeTable::parse(text)
                .map_err(|it| self.error_at(it.span().unwrap_or(start.clone()), it.message()))?
                .into_inner();
            self.check_version(table.remove(VERSION_KEY), start)?;
            overlay::merge(&mut merged, table);
        }
        T::deserialize(Deserializer::from(Spanned::new(0..0, merged))).map_err(|mistake| {
            let span = mistake.span().unwrap_or(0..0);
            let mut error = self.error_at(span.clone(), mistake.message());
            let (file, line) = self.place(span.start..span.start);
            if file != error.file {
                let replace = overlay::REPLACE_KEY;
                error.cause += &format!(
                    " (this table is merged with {file}:{line}; `{replace} = true` in it drops that one)"
                );
            }
            error
        })
    }

    fn check_version(&self, stated: Option<Spanned<DeValue>>, start: Range<usize>) -> Result<()> {
        let line = format!("`{VERSION_KEY} = {FORMAT_VERSION}`");
        let Some(stated) = stated else {
            let cause =
                format!("the file states no format version; put {line} before its first table");
            return Err(self.error_at(start, cause));
        };
        let number = stated.get_ref().as_integer();
        let cause = match number.and_then(|it| u32::from_str_radix(it.as_str(), it.radix()).ok()) {
            Some(FORMAT_VERSION) => return Ok(()),
            Some(other) => format!(
                "this wavec reads format version {FORMAT_VERSION}, not {other}; build the wavec that the file was \
                 written for, or rewrite the file after docs/description.md and state {line}"
            ),
            None => format!("a format version is a number; write {line}"),
        };
        Err(self.error_at(stated.span(), cause))
    }

    /// The layer's name and the line. A span that starts in our layer and ends in the overlay's is something that both
    /// state, and its place is its last byte.
    pub fn place(&self, span: Range<usize>) -> (&str, usize) {
        let last = span.end.saturating_sub(1).max(span.start);
        let layer = self.layers.iter().rfind(|it| it.start <= last).expect("a layer starts at 0");
        let offset = span.start.checked_sub(layer.start).unwrap_or(last - layer.start);
        (&layer.name, 1 + layer.text.bytes().take(offset).filter(|&byte| byte == b'\n').count())
    }

    /// An error on the line of `place`.
    pub fn error<T>(&self, place: &crate::Spanned<T>, cause: impl Into<String>) -> Error {
        self.error_at(place.span(), cause)
    }

    pub fn error_at(&self, span: Range<usize>, cause: impl Into<String>) -> Error {
        let (file, line) = self.place(span);
        Error { file: file.to_owned(), line, cause: cause.into() }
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
        let hint = suggestion(wanted, known);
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

/// The end of a message about the unknown name `wanted`.
fn suggestion(wanted: &str, known: impl IntoIterator<Item: AsRef<str>>) -> String {
    let distances = known.into_iter().map(|candidate| {
        (strsim::levenshtein(wanted, candidate.as_ref()), candidate.as_ref().to_owned())
    });
    let nearest = distances.min().filter(|(distance, _)| *distance <= 1 + wanted.len() / 4);
    nearest.map(|(_, nearest)| format!("; did you mean `{nearest}`?")).unwrap_or_default()
}

/// The path and text of each TOML file under `root`, in order of path. Hidden files are an editor's or a tool's.
fn read_folder(root: &Path) -> Result<BTreeMap<String, String>> {
    let unreadable = |path: &str, error: io::Error| Error {
        file: root.join(path).display().to_string(),
        line: 1,
        cause: format!("cannot read it: {error}"),
    };
    let (mut texts, mut folders) = (BTreeMap::new(), vec![String::new()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(root.join(&folder)).map_err(|it| unreadable(&folder, it))? {
            let entry = entry.map_err(|error| unreadable(&folder, error))?;
            let name = entry.file_name().to_string_lossy().into_owned();
            let path = format!("{folder}{name}");
            if name.starts_with('.') {
                continue;
            } else if entry.path().is_dir() {
                folders.push(path + "/");
            } else if path.ends_with(".toml") {
                let text = fs::read_to_string(entry.path()).map_err(|it| unreadable(&path, it))?;
                texts.insert(path, text);
            }
        }
    }
    Ok(texts)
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
        read_folder(root)?.iter().for_each(|(path, text)| files.insert(path, text));
        Ok(files)
    }

    /// Adds or replaces a file.
    pub fn insert(&mut self, path: &str, text: &str) {
        let file = File { path: path.to_owned(), layers: vec![Layer::new(path, 0, text)] };
        self.0.insert(path.to_owned(), file);
    }

    /// Lays each file under `root` over ours of the same path. One that we lack must be in a folder that we have:
    /// nothing would read it anywhere else.
    pub fn overlay(&mut self, root: &Path) -> Result<()> {
        let folder = |path: &str| path.split_once('/').map(|parts| parts.0.to_owned());
        let ours: Vec<String> = self.0.keys().cloned().collect();
        let mut folders: Vec<String> = ours.iter().filter_map(|path| folder(path)).collect();
        folders.dedup();
        for (path, text) in read_folder(root)? {
            let name = root.join(&path).display().to_string();
            if let Some(file) = self.0.get_mut(&path) {
                let end = file.layers.last().map_or(0, |last| last.start + last.text.len() + 1);
                file.layers.push(Layer::new(&name, end, &text));
            } else if folder(&path).is_some_and(|folder| folders.contains(&folder)) {
                self.0
                    .insert(path.clone(), File { path, layers: vec![Layer::new(&name, 0, &text)] });
            } else {
                let (folders, hint) = (folders.join("/, "), suggestion(&path, &ours));
                let cause = format!(
                    "the description has no `{path}`, and new files go in {folders}/{hint}"
                );
                return Err(Error { file: name, line: 1, cause });
            }
        }
        Ok(())
    }

    pub fn get(&self, path: &str) -> Result<&File> {
        self.0.get(path).ok_or_else(|| Error {
            file: path.to_owned(),
            line: 1,
            cause: "the file is missing".into(),
        })
    }

    /// The files under `folder`: ours, then those that an overlay adds.
    pub fn under<'a>(&'a self, folder: &'a str) -> impl Iterator<Item = &'a File> {
        let is_inside =
            |file: &&File| file.path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'));
        let mut files: Vec<_> = self.0.values().filter(is_inside).collect();
        files.sort_by_key(|file| file.layers[0].name != file.path);
        files.into_iter()
    }
}
