//! `wavec targets`: lists the processors.

use super::{JSON_FLAG, OVERLAY_FLAG, Request, columns, load};
use crate::{Failure, files};
use serde_json::{Value, json};
use std::ffi::OsString;
use wavec_target_desc::processors::{Processor, Tree};

pub fn command(arguments: &[OsString]) -> Result<(), Failure> {
    let request = Request::parse(arguments, &[OVERLAY_FLAG, JSON_FLAG])?;
    if !request.operands.is_empty() {
        return Err(Failure::new("`wavec targets` takes no operand; see `wavec describe`"));
    }
    let tree = Tree::load(&load(request.overlay)?)?;
    let rows = tree.processors.iter().map(|processor| row(&tree, processor));
    if request.as_json {
        return files::print(format!("{:#}\n", rows.collect::<Value>()).as_bytes());
    }
    let mut lines = vec![KEYS.map(str::to_owned).to_vec()];
    lines.extend(rows.map(|row| KEYS.iter().map(|&key| cell(key, &row[key])).collect()));
    files::print(columns(&lines, usize::MAX).as_bytes())
}

const KEYS: [&str; 6] = ["processor", "generation", "elf_machine", "waves", "aliases", "features"];

fn row(tree: &Tree, processor: &Processor) -> Value {
    let has = |name| {
        tree.features.iter().position(|it| it.name == name).is_some_and(|it| processor.has(it))
    };
    let switches = tree.features.iter().filter(|it| it.needs.is_some_and(|bit| processor.has(bit)));
    json!({
        "processor": processor.name,
        "generation": tree.generations[processor.generation].name,
        "elf_machine": processor.elf_machine,
        "waves": if has("wave32") { &[32, 64][..] } else { &[64] },
        "aliases": processor.aliases,
        "features": switches.filter_map(|it| it.llc.as_deref()).collect::<Value>(),
    })
}

fn cell(key: &str, value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) if items.is_empty() => "-".into(),
        Value::Array(items) => items.iter().map(|it| cell(key, it)).collect::<Vec<_>>().join(","),
        _ if key == "elf_machine" => format!("{:#x}", value.as_u64().unwrap_or_default()),
        _ => value.to_string(),
    }
}
