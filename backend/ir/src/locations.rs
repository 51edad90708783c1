//! Where in the front end's source each instruction came from.
//!
//! An instruction has only its line in the IR, which this table maps. So no pass knows of debug information, and that
//! cannot change the code.

use crate::FunctionId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    /// Indexes [`Locations::files`].
    pub file: u32,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Locations {
    pub files: Vec<String>,
    /// By rising line of the IR, with the function that was being read.
    pub(crate) lines: Vec<(u32, Location, FunctionId)>,
}

impl Locations {
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    pub fn at(&self, line: u32) -> Option<Location> {
        self.lines.binary_search_by_key(&line, |it| it.0).ok().map(|index| self.lines[index].1)
    }

    pub(crate) fn add_file(&mut self, directory: &[u8], name: &[u8]) -> u32 {
        let is_whole = directory.is_empty() || name.starts_with(b"/");
        let path = if is_whole { name.to_vec() } else { [directory, name].join(&b'/') };
        self.files.push(String::from_utf8_lossy(&path).replace('\0', ""));
        self.files.len() as u32 - 1
    }

    /// Adds those of a later input, whose lines come after `base`.
    pub(crate) fn append(&mut self, other: Locations, base: u32) {
        let files = self.files.len() as u32;
        let moved = |(line, it, function): (u32, Location, _)| {
            (base + line, Location { file: files + it.file, ..it }, function)
        };
        self.lines.extend(other.lines.into_iter().map(moved));
        self.files.extend(other.files);
    }
}
