//! The constants of the C header. A constant's name is the path of its key, so a new key needs no edit here.

use std::collections::HashMap;

use serde::Serialize;
use serde_json::{Value as Json, json};

use super::text::{c_name, summary};
use crate::Result;
use crate::abi::Registers;
use crate::facts::Description;
use crate::node::{Node, Place, Value};

/// What a driver needs, beside the processors.
const TOPICS: [&str; 6] = ["elf", "dispatch", "inputs", "program", "abi", "conventions"];
/// The first of these that a row of a list has is its name.
const NAMING_KEYS: [&str; 7] =
    ["name", "input", "directive", "intrinsic", "feature", "version", "field"];
/// Keys that would only lengthen a name.
const SILENT_KEYS: [&str; 6] = ["callable", "fields", "layouts", "register", "registers", "stages"];
const CONDITIONS: [&str; 2] = ["when", "as_words"];
/// The key of a list whose items are the bits of a register, from bit 0.
const NUMBERED_LIST: &str = "pixel_inputs_names";

#[derive(Serialize)]
struct Constant {
    name: String,
    /// Made of digits and punctuation alone.
    number: Option<String>,
    string: Option<String>,
    comment: String,
    #[serde(skip)]
    place: Place,
}

#[derive(Default)]
struct Constants {
    all: Vec<Constant>,
    /// The condition of the row at hand, until a constant has shown it.
    comment: String,
}

pub fn constants(description: &Description) -> Result<Json> {
    let mut processors = Constants::default();
    for (name, row) in description.file("processors").entries() {
        let numbers =
            row.entries().iter().filter(|it| it.1.items().iter().all(|it| it.number().is_some()));
        numbers.for_each(|(key, node)| processors.value(&format!("{name}_{key}"), node));
    }
    let mut sections = vec![("processors", "The processors.".to_owned(), processors.all)];
    for topic in TOPICS {
        for (path, file) in
            description.files.iter().filter(|it| it.0.split('/').next() == Some(topic))
        {
            let mut constants = Constants::default();
            constants.table(
                &path.replacen("abi/", "", 1).replacen("conventions/", "convention_", 1),
                file,
            );
            sections.push((path, summary(&file.heading), constants.all));
        }
    }

    let mut places = HashMap::new();
    for Constant { name, place, .. } in sections.iter().flat_map(|section| &section.2) {
        if let Some(other) = places.insert(name, place) {
            return Err(place.error(format!("this and {other} are both `{name}` in the C header")));
        }
    }
    let sections = sections.iter().map(|(path, summary, constants)| {
        json!({ "path": path, "summary": summary, "constants": constants })
    });
    Ok(json!({ "sections": sections.collect::<Json>() }))
}

impl Constants {
    fn push(&mut self, path: &str, node: &Node, number: Option<String>, string: Option<String>) {
        let (name, place) = (c_name(&format!("wavec_{path}")), node.place.clone());
        let comment = std::mem::take(&mut self.comment);
        self.all.push(Constant { name, number, string, comment, place });
    }

    fn number(&mut self, path: &str, node: &Node, number: impl ToString) {
        self.push(path, node, Some(number.to_string()), None);
    }

    fn value(&mut self, path: &str, node: &Node) {
        match &node.value {
            Value::Flag(flag) => self.number(path, node, u8::from(*flag)),
            Value::Number { number: ..0, .. } => self.number(path, node, format!("({node})")),
            Value::Number { .. } => self.number(path, node, node),
            Value::Text(text) => match Registers::parse(text) {
                Some(registers) => {
                    let file = if registers.trap {
                        "ttmp"
                    } else if registers.vector {
                        "vgpr"
                    } else {
                        "sgpr"
                    };
                    self.number(&format!("{path}_{file}"), node, registers.first);
                    if registers.count > 1 {
                        self.number(&format!("{path}_count"), node, registers.count);
                    }
                }
                // A sentence explains a name, and is no constant.
                None if text.ends_with('.') => {}
                None => self.push(path, node, None, Some(text.clone())),
            },
            Value::List(items) => self.list(path, node, items),
            Value::Table(_) => self.table(path, node),
        }
    }

    fn table(&mut self, path: &str, table: &Node) {
        for (key, node) in table.entries().iter().filter(|it| !CONDITIONS.contains(&&*it.0)) {
            self.value(&within(path, key), node);
        }
    }

    fn list(&mut self, path: &str, list: &Node, items: &[Node]) {
        let is_registers = |item: &Node| item.text().and_then(Registers::parse).is_some();
        if !items.is_empty() && items.iter().all(|item| item.number().is_some()) {
            return self.number(path, list, list.to_string().replace('[', "{ ").replace(']', " }"));
        }
        for (index, item) in items.iter().enumerate() {
            if item.is_table() {
                self.row(path, items, index);
            } else if is_registers(item) {
                self.value(&format!("{path}_{index}"), item);
            } else if let Some(name) = item.text().filter(|_| path.ends_with(NUMBERED_LIST)) {
                self.number(&format!("{}{name}_bit", path.trim_end_matches("names")), item, index);
            }
        }
    }

    /// A row that holds for some versions of code objects has its constants once for each.
    fn row(&mut self, path: &str, rows: &[Node], index: usize) {
        let (row, when) = (&rows[index], rows[index].get("when"));
        let name = row_name(rows, index);
        let versions = versions(row).map(|it| format!("{path}_v{it}_{name}"));
        let mut paths: Vec<_> = versions.collect();
        paths.extend(paths.is_empty().then(|| format!("{path}_{name}")));
        for path in paths {
            let mut conditions = when.map_or(&[][..], Node::entries).iter();
            if conditions.any(|condition| condition.0 != "code_objects") {
                self.comment = when.map(|when| format!("when {when}")).unwrap_or_default();
            }
            self.row_values(&path, row, index);
            self.comment.clear();
        }
    }

    fn row_values(&mut self, path: &str, row: &Node, index: usize) {
        let number = |key| row.get(key).and_then(Node::number);
        let is_field = number("bit").or(number("width")).is_some() || row.get("word").is_some();
        let is_bits = |key: &str| is_field && matches!(key, "bit" | "width");
        // Inputs that name no register take the next ones, in the order of their rows.
        if row.get("input").is_some() && row.get("register").is_none() && path.contains("sgprs") {
            self.number(&format!("{path}_order"), row, index);
        }
        for (key, node) in row.entries().iter().filter(|it| it.0 != "when" && !is_bits(&it.0)) {
            let is_name = node.text().is_some_and(|text| Registers::parse(text).is_none());
            match (key.as_str(), node.text()) {
                // The name of a word stands for the constant that has its offset.
                ("word", Some(word)) => {
                    let end = c_name(&format!("words_{word}"));
                    let word = self.all.iter().rfind(|it| it.name.ends_with(&end));
                    self.push(
                        &format!("{path}_word"),
                        node,
                        word.and_then(|it| it.number.clone()),
                        None,
                    );
                }
                ("version", _) => {}
                _ if is_name || matches!(node.value, Value::Flag(_)) => {}
                _ => self.value(&within(path, key), node),
            }
        }
        if is_field {
            let shift = number("bit").unwrap_or(0);
            self.number(&format!("{path}_shift"), row, shift);
            // A setting's `bit` is the first of two.
            let width =
                number("width").unwrap_or(if row.get("supported").is_some() { 2 } else { 1 });
            let mask = (shift..shift + width)
                .filter(|&bit| bit < 32)
                .fold(0u32, |mask, bit| mask | 1 << bit);
            self.number(&format!("{path}_mask"), row, format!("{mask:#x}u"));
        }
    }
}

fn within(path: &str, key: &str) -> String {
    let is_silent = SILENT_KEYS.contains(&key) || path.rsplit('_').next() == Some(key);
    if is_silent { path.to_owned() } else { format!("{path}_{key}") }
}

fn versions(row: &Node) -> impl Iterator<Item = i64> {
    let versions = row.get("when").and_then(|when| when.get("code_objects"));
    versions.into_iter().flat_map(Node::items).filter_map(Node::number)
}

/// Rows of one name are told apart by their conditions, and rows of none by their positions.
fn row_name(rows: &[Node], index: usize) -> String {
    let plain = |row: &Node| {
        let name = NAMING_KEYS.iter().find_map(|key| row.get(key)).filter(|it| !it.is_table())?;
        Some(
            name.text()
                .map_or_else(|| format!("v{name}"), |it| it.trim_start_matches("llvm.").into()),
        )
    };
    let row = &rows[index];
    let Some(name) = plain(row) else { return index.to_string() };
    let shares_version = |other: &Node| {
        versions(row).count() == 0
            || versions(row).any(|it| versions(other).any(|other| other == it))
    };
    if rows.iter().filter(|it| plain(it).as_ref() == Some(&name) && shares_version(it)).count() == 1
    {
        return name;
    }
    let conditions = row.get("when").map_or(&[][..], Node::entries).iter();
    let words = conditions.filter(|it| it.0 != "code_objects").map(|(key, node)| {
        let key = if node.text().is_some() || node.number().is_some() { key } else { "" };
        format!("_{key}_{}", node.to_string().replace('!', "no_"))
    });
    name + &words.collect::<String>()
}
