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

use crate::node::Node;
use crate::{Name, advice, overlay};

/// The version of the format, which every file states under [`VERSION_KEY`].
pub const FORMAT_VERSION: u32 = 1;
pub(crate) const VERSION_KEY: &str = "format_version";
/// This also ends a cycle of symbolic links.
const MAX_DEPTH: usize = 8;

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
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct File {
    /// The path within the description's folder, with `/` between its parts.
    pub path: String,
    /// Ours first.
    layers: Vec<Layer>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Layer {
    /// What messages call it.
    pub name: String,
    /// The position of its first byte in spans.
    pub start: usize,
    pub text: String,
    /// It is another file, and is here only for its changes to this one's instructions.
    is_visitor: bool,
}

impl Layer {
    fn new(name: &str, start: usize, text: &str) -> Self {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text).replace("\r\n", "\n");
        Layer { name: name.to_owned(), start, text, is_visitor: false }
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

    pub(crate) fn layers(&self) -> &[Layer] {
        &self.layers
    }

    /// The layers that an overlay's file of this path gives.
    pub(crate) fn overlay_layers(&self) -> impl Iterator<Item = &Layer> {
        self.layers.iter().filter(|layer| layer.name != self.path && !layer.is_visitor)
    }

    fn push(&mut self, name: &str, text: &str, is_visitor: bool) {
        let start = self.layers.last().map_or(0, |last| last.start + last.text.len() + 1);
        self.layers.push(Layer { is_visitor, ..Layer::new(name, start, text) });
    }

    /// Calls `read` with the layers merged into one table, and with the changes that they state to instructions.
    fn with_merged<T>(&self, read: impl FnOnce(DeTable, Vec<Name>) -> Result<T>) -> Result<T> {
        // Leading spaces move a layer's spans to where they belong.
        let texts: Vec<_> = self.layers.iter().map(|it| " ".repeat(it.start) + &it.text).collect();
        let (mut merged, mut changed) = (DeTable::new(), Vec::new());
        let located = |(span, cause): overlay::Mistake| self.error_at(span, cause);
        for (layer, text) in self.layers.iter().zip(&texts) {
            let start = layer.start..layer.start;
            let mut table = DeTable::parse(text)
                .map_err(|it| self.error_at(it.span().unwrap_or(start.clone()), it.message()))?
                .into_inner();
            self.check_version(table.remove(VERSION_KEY), start)?;
            let changes = overlay::take_changes(&self.path, &mut table).map_err(located)?;
            if !layer.is_visitor {
                overlay::merge(&mut merged, table).map_err(located)?;
                let names = changes.iter().flat_map(DeTable::keys);
                changed.extend(names.map(|it| Name::new(it.span(), it.get_ref().to_string())));
            }
            changes.map_or(Ok(()), |it| overlay::change(&mut merged, it)).map_err(located)?;
        }
        read(merged, changed)
    }

    /// Everything in the file, with no schema.
    pub fn tree(&self) -> Result<Node> {
        self.with_merged(|merged, _| Ok(Node::of_file(self, &merged)))
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        self.with_merged(|merged, _| self.deserialize(merged))
    }

    fn deserialize<T: DeserializeOwned>(&self, merged: DeTable) -> Result<T> {
        T::deserialize(Deserializer::from(Spanned::new(0..0, merged))).map_err(|mistake| {
            let span = mistake.span().unwrap_or(0..0);
            let mut error = self.error_at(span.clone(), advice::in_toml_terms(mistake.message()));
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
        let (layer, offset) = self.offset(span);
        let Layer { name, text, .. } = &self.layers[layer];
        (name, 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count())
    }

    /// The index of the layer and the byte in it, as [`File::place`] chooses them.
    pub(crate) fn offset(&self, span: Range<usize>) -> (usize, usize) {
        let last = span.end.saturating_sub(1).max(span.start);
        let index = self.layers.iter().rposition(|it| it.start <= last);
        let index = index.expect("a layer starts at 0");
        let start = self.layers[index].start;
        (index, span.start.checked_sub(start).unwrap_or(last - start))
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
pub fn suggestion(wanted: &str, known: impl IntoIterator<Item: AsRef<str>>) -> String {
    let distances = known.into_iter().map(|candidate| {
        (strsim::levenshtein(wanted, candidate.as_ref()), candidate.as_ref().to_owned())
    });
    let nearest = distances.min().filter(|(distance, _)| *distance <= 1 + wanted.len() / 4);
    nearest.map(|(_, nearest)| format!("; did you mean `{nearest}`?")).unwrap_or_default()
}

/// The path and text of each file under `root` that has this `extension`, in order of path. Hidden files are an editor's or a tool's.
pub fn read_folder(root: &Path, extension: &str) -> Result<BTreeMap<String, String>> {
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
                if path.split('/').count() > MAX_DEPTH {
                    let cause = format!("folders nest at most {MAX_DEPTH} deep");
                    return Err(unreadable(&path, io::Error::other(cause)));
                }
                folders.push(path + "/");
            } else if entry.path().extension().is_some_and(|it| it == extension) {
                let text = fs::read_to_string(entry.path()).map_err(|it| unreadable(&path, it))?;
                texts.insert(path, text);
            }
        }
    }
    Ok(texts)
}

/// Every TOML file of a description, in order of path.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Files(BTreeMap<String, File>);

impl Files {
    /// The folder of the description that ships in this crate.
    pub const BUILT_IN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/data");
    /// The folder of its JSON Schemas.
    pub const SCHEMAS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/schemas");

    pub fn built_in() -> Result<Files> {
        Files::read(Path::new(Files::BUILT_IN))
    }

    pub fn read(root: &Path) -> Result<Files> {
        let mut files = Files::default();
        read_folder(root, "toml")?.iter().for_each(|(path, text)| files.insert(path, text));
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
        self.overlay_texts(root, read_folder(root, "toml")?)
    }

    /// As [`Files::overlay`], with the path and text of each file that is, or once was, under `root`.
    pub fn overlay_texts(
        &mut self,
        root: &Path,
        texts: impl IntoIterator<Item = (String, String)>,
    ) -> Result<()> {
        let folder = |path: &str| path.split_once('/').map(|parts| parts.0.to_owned());
        let ours: Vec<String> = self.0.keys().cloned().collect();
        let mut folders: Vec<String> = ours.iter().filter_map(|path| folder(path)).collect();
        folders.dedup();
        for (path, text) in texts {
            let name = root.join(&path).display().to_string();
            if let Some(file) = self.0.get_mut(&path) {
                file.push(&name, &text, false);
            } else if folder(&path).is_some_and(|folder| folders.contains(&folder)) {
                self.0
                    .insert(path.clone(), File { path, layers: vec![Layer::new(&name, 0, &text)] });
            } else {
                let name_in =
                    |folder| format!("{folder}/{}", path.rsplit('/').next().unwrap_or(&path));
                let single = ours.iter().filter(|path| !path.contains('/')).cloned();
                let hint = suggestion(&path, single.chain(folders.iter().map(name_in)));
                let folders = folders.join("/, ");
                let cause = format!(
                    "the description has no `{path}`, and new files go in {folders}/{hint}"
                );
                return Err(Error { file: name, line: 1, cause });
            }
        }
        self.deliver_changes().map_err(|error| advice::advise(self, error))
    }

    /// Lays each file that changes instructions over the files that define them.
    fn deliver_changes(&mut self) -> Result<()> {
        let files = || self.under(overlay::INSTRUCTIONS);
        let mut senders = Vec::new();
        for file in files() {
            let Some(layer) = file.overlay_layers().last() else { continue };
            let names = file.with_merged(|_, names| Ok(names))?;
            senders.extend((!names.is_empty()).then_some((file, layer, names)));
        }
        if senders.is_empty() {
            return Ok(());
        }
        let mut rows = Vec::new();
        for file in files() {
            let names = file.with_merged(|mut merged, _| Ok(overlay::row_names(&mut merged)))?;
            rows.extend(names.into_iter().map(|name| (name, &file.path)));
        }
        let mut visits = Vec::new();
        for (file, layer, names) in senders {
            for name in &names {
                let row = file.lookup("instruction", name, rows.iter().map(|row| &row.0))?;
                let visit = (rows[row].1.clone(), layer.clone());
                if visit.0 != file.path && !visits.contains(&visit) {
                    visits.push(visit);
                }
            }
        }
        for (path, layer) in visits {
            self.0.entry(path).and_modify(|file| file.push(&layer.name, &layer.text, true));
        }
        Ok(())
    }

    /// The description as it is with no overlay.
    pub fn without_overlay(&self) -> Files {
        let mut ours = Files::default();
        for file in self.iter().filter(|file| file.layers[0].name == file.path) {
            ours.insert(&file.path, file.text());
        }
        ours
    }

    /// The files that an overlay adds, or has a file of the same path for.
    pub fn overlaid(&self) -> impl Iterator<Item = &File> {
        self.iter().filter(|file| file.overlay_layers().next().is_some())
    }

    pub fn iter(&self) -> impl Iterator<Item = &File> {
        self.0.values()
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
