//! Says what to write instead, for the mistakes that an overlay's author most often makes.
//!
//! The loaders know only that a name or a type is wrong. This looks at the whole description to see what was meant.

use crate::node::Node;
use crate::overlay::{CHANGE_KEY, GROUP_KEY, INSTRUCTIONS};
use crate::{Error, Files};

/// serde's words for a type, and TOML's.
const WORDS: [(&str, &str); 7] = [
    ("expected a map", "expected a table"),
    ("type: map", "type: table"),
    ("expected a sequence", "expected an array"),
    ("type: sequence", "type: array"),
    ("expected u8", "expected a number from 0 to 255"),
    ("expected u16", "expected a number from 0 to 65535"),
    ("expected u32", "expected a number from 0 to 4294967295"),
];

pub fn in_toml_terms(message: &str) -> String {
    let message = match message.split_once("expected struct ") {
        Some((start, _)) => format!("{start}expected a table"),
        None => message.to_owned(),
    };
    WORDS.iter().fold(message, |message, (serde, toml)| message.replace(serde, toml))
}

/// `error`, with advice in place of any guess at a spelling.
pub fn advise(files: &Files, mut error: Error) -> Error {
    if let Some(advice) = advice(files, &error) {
        let cause = error.cause.split("; did you mean").next().unwrap_or_default();
        error.cause = format!("{cause}; {advice}");
    }
    error
}

fn advice(files: &Files, Error { file, line, cause }: &Error) -> Option<String> {
    let mut layers = files.iter().flat_map(|it| it.overlay_layers().map(move |layer| (it, layer)));
    let (owner, layer) = layers.find(|it| it.1.name == *file)?;
    let text = layer.text.lines().nth(line - 1)?;
    let (topic, name) = (owner.path.split(['/', '.']).next()?, cause.split('`').nth(1));
    if cause.starts_with("unknown generation") {
        let processors = files.get("processors.toml").ok()?.tree().ok()?;
        let generation =
            processors.get(name?)?.get("generation")?.text().filter(|it| Some(*it) != name)?;
        return Some(format!("that is a processor, whose generation is `{generation}`"));
    }
    if cause.starts_with("unknown instruction") {
        let keys = keys_spelled(files, name?);
        return (!keys.is_empty())
            .then(|| format!("that is a spelling of `{}`", keys.join("` and `")));
    }
    let (is_mistyped, wants_table) =
        (cause.starts_with("invalid type"), cause.contains("expected a table"));
    let advice = match topic {
        INSTRUCTIONS if cause.ends_with(&format!("expected `{GROUP_KEY}`")) => {
            format!("an edit to one of our instructions goes under `[{CHANGE_KEY}]`")
        }
        INSTRUCTIONS if is_mistyped && text.trim_start().starts_with("[group]") => {
            format!("write `[[{GROUP_KEY}]]`")
        }
        INSTRUCTIONS if wants_table && text.contains("opcode") => {
            "an opcode is given by generation: `opcode.GENERATION = VALUE`".into()
        }
        INSTRUCTIONS if wants_table && name == Some("false") => {
            "to take an instruction away, write `NAME.opcode.GENERATION = false`".into()
        }
        "intrinsics" if cause.contains("type: table") => {
            "put the intrinsic's name in quotes".into()
        }
        "features" | "limits" if is_mistyped => {
            format!(
                "this file declares names, and a generation or a processor gives values under `[{topic}]`"
            )
        }
        "generations" | "processors" if is_mistyped && text.contains("features") => {
            "write each feature as `NAME = true` or `NAME = false`".into()
        }
        "generations" if cause.contains("inherits nothing") => {
            "or name its parent in `inherits`".into()
        }
        _ => return None,
    };
    Some(advice)
}

/// The instructions that some generation spells as `mnemonic`.
fn keys_spelled(files: &Files, mnemonic: &str) -> Vec<String> {
    let trees: Vec<Node> = files.under(INSTRUCTIONS).filter_map(|file| file.tree().ok()).collect();
    let groups = trees.iter().filter_map(|tree| tree.get(GROUP_KEY)).flat_map(Node::items);
    let rows = groups.filter_map(|group| group.get(INSTRUCTIONS)).flat_map(Node::entries);
    let is_spelled = |row: &Node| {
        let mut spellings = row.get("spelling").into_iter().flat_map(Node::entries);
        spellings.any(|it| it.1.text() == Some(mnemonic))
    };
    rows.filter(|row| is_spelled(&row.1)).map(|row| row.0.clone()).collect()
}
