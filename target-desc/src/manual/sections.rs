//! Lays a file out as sections of tables, by its shape.
//!
//! The plain values of a TOML table make one table of keys. Rows, named or listed, make a grid with a column for each
//! key that any of them has. What is too large for a cell follows in a section of its own.

use serde::Serialize;
use serde_json::Value as Json;

use super::meanings::Meaning;
use super::text::paragraphs;
use crate::facts::Description;
use crate::node::{Node, Value};
use crate::overlay::{GROUP_KEY, INSTRUCTIONS};

/// The key of a row's explanation, and the column that shows it with the row's comments.
const DOC_KEY: &str = "doc";
const NOTES: &str = "meaning";
/// A cell with more characters than this has a line for each part.
const WIDEST_LINE: usize = 60;

#[derive(Default, Serialize)]
pub struct Section {
    title: String,
    introduction: Vec<Json>,
    grids: Vec<Grid>,
    legend: Vec<Explanation>,
}

#[derive(Serialize)]
struct Grid {
    introduction: Vec<Json>,
    columns: Vec<String>,
    rows: Vec<Vec<Cell>>,
}

#[derive(PartialEq, Serialize)]
struct Explanation {
    key: String,
    text: String,
}

#[derive(Default, Serialize)]
struct Cell {
    parts: Vec<Part>,
    is_stacked: bool,
}

#[derive(Default, Serialize)]
struct Part {
    label: String,
    code: String,
    text: String,
}

impl Cell {
    fn code(code: &str) -> Self {
        Cell { parts: vec![Part { code: code.into(), ..Part::default() }], is_stacked: false }
    }

    fn text(text: &str) -> Self {
        Cell { parts: vec![Part { text: text.into(), ..Part::default() }], is_stacked: false }
    }

    fn of(node: &Node) -> Self {
        let parts: Vec<Part> = match &node.value {
            Value::Table(entries) => entries.iter().map(|(key, it)| Part::of(key, it)).collect(),
            Value::List(items) => items.iter().map(|item| Part::of("", item)).collect(),
            _ => vec![Part::of("", node)],
        };
        let width: usize = parts.iter().map(|it| it.label.len() + it.code.len()).sum();
        Cell { is_stacked: node.is_table() && width > WIDEST_LINE, parts }
    }

    fn is_empty(&self) -> bool {
        self.parts.iter().all(|it| it.code.is_empty() && it.text.is_empty())
    }
}

impl Part {
    fn of(label: &str, node: &Node) -> Self {
        let (label, shown) =
            (label.to_owned(), node.text().map_or_else(|| node.to_string(), Into::into));
        match shown.ends_with('.') {
            true => Part { label, text: shown, ..Part::default() },
            false => Part { label, code: shown, ..Part::default() },
        }
    }
}

/// A row of a grid: its name if it has one, and its table.
type Row<'a> = (&'a str, &'a Node);

pub struct Sections<'a> {
    description: &'a Description<'a>,
    sections: Vec<Section>,
}

impl<'a> Sections<'a> {
    pub fn new(description: &'a Description<'a>) -> Self {
        Sections { description, sections: Vec::new() }
    }

    pub fn finish(mut self) -> Vec<Section> {
        self.sections.retain(|it| !it.grids.is_empty() || !it.introduction.is_empty());
        self.sections
    }

    pub fn file(&mut self, file: &Node, meaning: Meaning) {
        self.value("", &file.with(file.value.clone()), meaning);
    }

    /// A section for each group, and one legend for them all.
    pub fn instructions(&mut self, file: &Node, meaning: Meaning) {
        let meaning = meaning.key(GROUP_KEY).item().key(INSTRUCTIONS).key("");
        let mut legend: Vec<Explanation> = Vec::new();
        for group in file.get(GROUP_KEY).map_or(&[][..], Node::items) {
            let shared = group.entries().iter().filter(|entry| entry.0 != INSTRUCTIONS);
            let shared = shared.map(|(key, it)| {
                format!("{key} `{}`", it.to_string().replace(['"', '[', ']'], ""))
            });
            let shared = format!("All have {}.", shared.collect::<Vec<_>>().join(", "));
            let rows = named(group.get(INSTRUCTIONS).unwrap_or(group));
            let mut section = self.grid(&rows, group, meaning);
            section.title = match rows[..] {
                [(first, _), .., (last, _)] => format!("{first} … {last}"),
                _ => rows.first().map_or("", |row| row.0).to_owned(),
            };
            section.introduction = paragraphs(&format!("{}\n{shared}", group.heading));
            for explanation in std::mem::take(&mut section.legend) {
                legend.extend((!legend.contains(&explanation)).then_some(explanation));
            }
            self.sections.push(section);
        }
        self.sections.last_mut().into_iter().for_each(|last| last.legend.append(&mut legend));
    }

    fn value(&mut self, path: &str, node: &Node, meaning: Meaning) {
        let within = |key: &str| format!("{path}.{key}").trim_start_matches('.').to_owned();
        let is_named_rows =
            meaning.has_free_keys() && node.entries().iter().all(|it| it.1.is_table());
        let (mut section, inner): (_, Vec<_>) = if !node.is_table() {
            let rows: Vec<_> = node.items().iter().map(|row| ("", row)).collect();
            (self.grid(&rows, node, meaning.item()), Vec::new())
        } else if is_named_rows {
            let (rows, meaning) = (named(node), meaning.key(""));
            let large = rows.iter().flat_map(|&(name, row)| {
                let large = named(row).into_iter().filter(|it| self.stands_apart(it.1));
                large.map(move |(key, it)| (within(&format!("{name}.{key}")), it, meaning.key(key)))
            });
            (self.grid(&rows, node, meaning), large.collect())
        } else {
            let (large, plain) =
                named(node).into_iter().partition::<Vec<_>, _>(|it| is_large(it.1));
            let large = large.into_iter().map(|(key, it)| (within(key), it, meaning.key(key)));
            (keys(&plain, node, meaning), large.collect())
        };
        section.title = path.to_owned();
        let has_own_words = !node.heading.is_empty() || path.is_empty();
        section.introduction =
            paragraphs(if has_own_words { &node.heading } else { meaning.text() });
        self.sections.push(section);
        inner.into_iter().for_each(|(path, node, meaning)| self.value(&path, node, meaning));
    }

    /// Whether a row's value is too large for its cell.
    fn stands_apart(&self, node: &Node) -> bool {
        is_block(node) && !self.description.is_by_generation(node)
    }

    fn grid(&self, rows: &[Row], owner: &Node, meaning: Meaning) -> Section {
        let mut columns: Vec<&str> = Vec::new();
        for (key, node) in rows.iter().flat_map(|row| named(row.1)) {
            let is_shown = key != DOC_KEY && !self.stands_apart(node);
            columns.extend((is_shown && !columns.contains(&key)).then_some(key));
        }
        let cells = |&(name, row): &Row| {
            let doc = row.get(DOC_KEY).and_then(Node::text).unwrap_or_default();
            let heading = if is_block(row) { own_heading(row, owner) } else { "" };
            let mut remarks: Vec<_> = row.entries().iter().map(|it| it.1.remark.as_str()).collect();
            remarks.dedup();
            let notes = Cell::text([doc, heading, &remarks.join(" ")].join(" ").trim());
            let values = columns.iter().map(|key| row.get(key).map(Cell::of).unwrap_or_default());
            [Cell::code(name)].into_iter().chain(values).chain([notes]).collect()
        };
        let titles: Vec<_> = [&["name"], &columns[..], &[NOTES]].concat();
        let explain =
            |key: &&str| Explanation { key: (*key).into(), text: meaning.key(key).text().into() };
        let legend = columns.iter().map(explain).filter(|_| !meaning.has_free_keys());
        let legend = legend.filter(|it| !it.text.is_empty()).collect();
        Section { grids: grids(rows, Some(owner), &titles, cells), legend, ..Section::default() }
    }
}

/// The plain values of a table. A comment beside one says more than its schema can.
fn keys(rows: &[Row], owner: &Node, meaning: Meaning) -> Section {
    let cells = |&(key, node): &Row| {
        let general = if meaning.has_free_keys() { "" } else { meaning.key(key).text() };
        let notes = if node.remark.is_empty() { general } else { &node.remark };
        vec![Cell::code(key), Cell::of(node), Cell::text(notes)]
    };
    // A fixed key's schema says what the comment above it does.
    let owner = meaning.has_free_keys().then_some(owner);
    Section { grids: grids(rows, owner, &["key", "value", NOTES], cells), ..Section::default() }
}

/// Given the rows' `owner`, a comment above a row of one line starts another grid: it is about the rows that follow.
/// No column is empty.
fn grids(
    rows: &[Row],
    owner: Option<&Node>,
    titles: &[&str],
    cells: impl Fn(&Row) -> Vec<Cell>,
) -> Vec<Grid> {
    let heading = |row: &Row| {
        let owner = owner.filter(|_| !is_block(row.1));
        owner.map_or("", |owner| own_heading(row.1, owner)).to_owned()
    };
    let grid = |run: &[Row]| {
        let rows: Vec<Vec<Cell>> = run.iter().map(&cells).collect();
        let is_used = |column: usize| rows.iter().any(|row| !row[column].is_empty());
        let used: Vec<bool> = (0..titles.len()).map(is_used).collect();
        fn keep<T>(all: impl IntoIterator<Item = T>, used: &[bool]) -> Vec<T> {
            all.into_iter().zip(used).filter(|it| *it.1).map(|it| it.0).collect()
        }
        Grid {
            introduction: paragraphs(&heading(&run[0])),
            columns: keep(titles.iter().map(|title| (*title).to_owned()), &used),
            rows: rows.into_iter().map(|row| keep(row, &used)).collect(),
        }
    };
    let runs = rows.chunk_by(|_, next| heading(next).is_empty());
    runs.map(grid).filter(|grid| !grid.columns.is_empty()).collect()
}

fn named(table: &Node) -> Vec<Row<'_>> {
    table.entries().iter().map(|(name, node)| (name.as_str(), node)).collect()
}

fn is_large(node: &Node) -> bool {
    is_block(node) || !node.is_table() && node.items().iter().any(Node::is_table)
}

/// Whether it is a table written over several lines.
fn is_block(node: &Node) -> bool {
    node.entries().iter().any(|entry| entry.1.place != node.place)
}

/// The first row may share its line, and so its heading, with what holds it.
fn own_heading<'n>(row: &'n Node, owner: &Node) -> &'n str {
    if row.heading == owner.heading { "" } else { &row.heading }
}
