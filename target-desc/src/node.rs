//! A file as a tree with no schema, in which every value knows its line and the comments beside it.
//!
//! What shows the description to people reads this, so that it follows a new key with no edit.

use std::fmt;
use std::ops::Range;
use std::rc::Rc;

use serde::ser::{Serialize, Serializer};
use toml::de::{DeTable, DeValue};

use crate::files::VERSION_KEY;
use crate::{Error, File};

/// A line of the description.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The path within the description's folder, or that of an overlay's file.
    pub file: Rc<str>,
    pub line: usize,
}

impl Place {
    pub fn error(&self, cause: impl Into<String>) -> Error {
        Error { file: self.file.to_string(), line: self.line, cause: cause.into() }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

#[derive(Clone, Debug)]
pub struct Node {
    pub value: Value,
    pub place: Place,
    /// The lines of comment just above it; for a file, those at its top.
    pub heading: String,
    /// The comment at the end of its line.
    pub remark: String,
}

#[derive(Clone, Debug)]
pub enum Value {
    Flag(bool),
    Number {
        number: i64,
        is_hex: bool,
    },
    Text(String),
    List(Vec<Node>),
    /// In the order written.
    Table(Vec<(String, Node)>),
}

impl Node {
    pub(crate) fn of_file(file: &File, merged: &DeTable) -> Node {
        let reader = Reader::new(file);
        let version = file.text().find(&format!("\n{VERSION_KEY}")).map_or(0, |at| at + 1);
        reader.node(version..version, reader.table(merged))
    }

    /// Another value, stated where this one is.
    pub fn with(&self, value: Value) -> Node {
        Node { value, place: self.place.clone(), heading: String::new(), remark: String::new() }
    }

    /// A table's keys and values; none for any other value.
    pub fn entries(&self) -> &[(String, Node)] {
        if let Value::Table(entries) = &self.value { entries } else { &[] }
    }

    /// A list's items; any other value is its own only item.
    pub fn items(&self) -> &[Node] {
        if let Value::List(items) = &self.value { items } else { std::slice::from_ref(self) }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries().iter().find(|entry| entry.0 == key).map(|entry| &entry.1)
    }

    pub fn text(&self) -> Option<&str> {
        if let Value::Text(text) = &self.value { Some(text) } else { None }
    }

    pub fn number(&self) -> Option<i64> {
        if let Value::Number { number, .. } = self.value { Some(number) } else { None }
    }

    pub fn is_table(&self) -> bool {
        matches!(self.value, Value::Table(_))
    }

    pub fn is_false(&self) -> bool {
        matches!(self.value, Value::Flag(false))
    }
}

/// Nodes are equal if they say the same, wherever and however they do.
impl PartialEq for Node {
    fn eq(&self, other: &Node) -> bool {
        match (&self.value, &other.value) {
            (Value::Flag(a), Value::Flag(b)) => a == b,
            (Value::Number { number: a, .. }, Value::Number { number: b, .. }) => a == b,
            (Value::Text(a), Value::Text(b)) => a == b,
            (Value::List(a), Value::List(b)) => a == b,
            (Value::Table(a), Value::Table(b)) => {
                a.len() == b.len() && a.iter().all(|(key, value)| other.get(key) == Some(value))
            }
            _ => false,
        }
    }
}

/// As inline TOML.
impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.value {
            Value::Flag(flag) => write!(f, "{flag}"),
            Value::Number { number, is_hex: true } => write!(f, "{number:#x}"),
            Value::Number { number, .. } => write!(f, "{number}"),
            Value::Text(text) => write!(f, "{text:?}"),
            Value::List(items) => {
                write!(f, "[{}]", items.iter().map(Node::to_string).collect::<Vec<_>>().join(", "))
            }
            Value::Table(entries) if entries.is_empty() => f.write_str("{}"),
            Value::Table(entries) => {
                let entries = entries.iter().map(|(key, value)| format!("{key} = {value}"));
                write!(f, "{{ {} }}", entries.collect::<Vec<_>>().join(", "))
            }
        }
    }
}

impl Serialize for Node {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match &self.value {
            Value::Flag(flag) => flag.serialize(to),
            Value::Number { number, .. } => number.serialize(to),
            Value::Text(text) => text.serialize(to),
            Value::List(items) => items.serialize(to),
            Value::Table(entries) => {
                to.collect_map(entries.iter().map(|entry| (&entry.0, &entry.1)))
            }
        }
    }
}

struct Line<'a> {
    start: usize,
    code: &'a str,
    comment: Option<&'a str>,
}

impl<'a> Line<'a> {
    fn new(start: usize, text: &'a str) -> Self {
        let outside_strings = |at: &usize| text[..*at].matches('"').count().is_multiple_of(2);
        let hash = text.match_indices('#').map(|found| found.0).find(outside_strings);
        let comment = hash.map(|at| &text[at + 1..]).filter(|it| !it.starts_with(":schema"));
        Line { start, code: text[..hash.unwrap_or(text.len())].trim(), comment }
    }
}

struct Reader<'a> {
    file: &'a File,
    layers: Vec<(Rc<str>, Vec<Line<'a>>)>,
}

impl<'a> Reader<'a> {
    fn new(file: &'a File) -> Self {
        let layers = file.layers().iter().map(|layer| {
            let lines = layer.text.split('\n').scan(0, |start, text| {
                Some(Line::new(std::mem::replace(start, *start + text.len() + 1), text))
            });
            (layer.name.as_str().into(), lines.collect())
        });
        Reader { file, layers: layers.collect() }
    }

    /// The layer, and the index of the line in it.
    fn line(&self, span: Range<usize>) -> (usize, usize) {
        let (layer, offset) = self.file.offset(span);
        (layer, self.layers[layer].1.partition_point(|line| line.start <= offset) - 1)
    }

    fn node(&self, span: Range<usize>, value: Value) -> Node {
        let (layer, index) = self.line(span.clone());
        let place = Place { file: self.layers[layer].0.clone(), line: index + 1 };
        // What both layers state keeps our comments.
        let (layer, index) = self.line(span.start..span.start);
        let lines = &self.layers[layer].1;
        let above = lines[..index].iter().rev();
        let above = above.map_while(|line| line.comment.filter(|_| line.code.is_empty()));
        let mut above: Vec<_> = above.map(|it| it.strip_prefix(' ').unwrap_or(it)).collect();
        above.reverse();
        let remark = lines[index].comment.unwrap_or_default().trim().to_owned();
        Node { value, place, heading: above.join("\n"), remark }
    }

    fn table(&self, table: &DeTable) -> Value {
        let mut entries: Vec<_> = table.iter().collect();
        entries.sort_by_key(|(key, _)| key.span().start);
        let entries = entries.into_iter().map(|(key, value)| {
            (key.get_ref().to_string(), self.node(key.span(), self.value(value.get_ref())))
        });
        Value::Table(entries.collect())
    }

    /// The TOML parser bounds the depth of this recursion. No key takes a float, a date or a number beyond 64 bits, and
    /// loading refuses them.
    fn value(&self, value: &DeValue) -> Value {
        match value {
            DeValue::Boolean(flag) => Value::Flag(*flag),
            DeValue::Integer(digits) => {
                match i64::from_str_radix(digits.as_str(), digits.radix()) {
                    Ok(number) => Value::Number { number, is_hex: digits.radix() == 16 },
                    Err(_) => Value::Text(digits.to_string()),
                }
            }
            DeValue::String(text) => Value::Text(text.to_string()),
            DeValue::Float(float) => Value::Text(float.to_string()),
            DeValue::Datetime(date) => Value::Text(date.to_string()),
            DeValue::Array(items) => Value::List(
                items
                    .iter()
                    .map(|item| self.node(item.span(), self.value(item.get_ref())))
                    .collect(),
            ),
            DeValue::Table(table) => self.table(table),
        }
    }
}
