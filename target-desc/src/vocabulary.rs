//! The names that become Rust, and what it means for an overlay to drop or add one.
//!
//! Hand-written code may use any name of ours, so dropping one would fail in rustc, far from its cause.

use std::collections::HashSet;

use crate::node::{Node, Value};
use crate::{Error, File, Files, Result};

/// A kind of name.
struct Kind {
    noun: &'static str,
    /// A file or a folder, then keys, to a table keyed by the names or to a list of rows that each have a `name`.
    path: &'static str,
    /// Whether an overlay may drop one that the hand-written code does not use.
    may_go: bool,
    /// Why TOML alone is not enough for a new one.
    needs_rust: Option<&'static str>,
}

const fn kind(noun: &'static str, path: &'static str) -> Kind {
    Kind { noun, path, may_go: false, needs_rust: None }
}

impl Kind {
    const fn needs(self, why: &'static str) -> Kind {
        Kind { needs_rust: Some(why), ..self }
    }

    const fn optional(self) -> Kind {
        Kind { may_go: true, ..self }
    }
}

const KINDS: &[Kind] = &[
    kind("instruction", "instructions/ group instructions"),
    kind("feature", "features.toml"),
    kind("limit", "limits.toml").needs("nothing reads it"),
    kind("property", "properties.toml").needs("nothing reads it"),
    kind("cost class", "costs.toml"),
    kind("format", "formats.toml").needs("nothing encodes or decodes it"),
    kind("hazard", "hazards.toml hazards")
        .needs("neither the compiler nor the emulator recognizes it"),
    kind("register", "registers.toml registers"),
    kind("source", "registers.toml sources"),
    kind("code", "registers.toml codes").needs("nothing reads it"),
    kind("counter", "controls.toml counters").needs("nothing counts with it"),
    kind("dependency", "controls.toml dependencies"),
    kind("field", "controls.toml fields").needs("nothing reads it"),
    kind("delay", "controls.toml delays"),
    kind("hardware register", "controls.toml hardware_registers"),
    kind("hardware field", "controls.toml hardware_fields"),
    kind("aperture", "controls.toml apertures").needs("no address space uses it"),
    kind("message", "controls.toml messages"),
    kind("export target", "controls.toml export_targets"),
    kind("lane pattern", "controls.toml lane_patterns").needs("the emulator has no meaning for it"),
    kind("dimension", "controls.toml dimensions"),
    kind("list of keywords", "keywords.toml lists").needs("no syntax takes its words"),
    kind("buffer field", "buffers.toml fields"),
    kind("input", "inputs.toml inputs").needs("the emulator does not know its value"),
    kind("relocation", "elf.toml relocations").needs("nothing applies it"),
    kind("program field", "program.toml fields").needs("nothing computes it"),
    kind("descriptor field", "abi/ descriptor fields").optional(),
    kind("hidden argument", "abi/ kernel hidden_arguments").optional(),
    kind("packet field", "abi/ dispatch_packet fields").optional(),
    kind("queue field", "abi/ queue fields").optional(),
];

/// The strict and reserved keywords of Rust that are also valid names here.
const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else enum extern false \
    final fn for gen if impl in let loop macro match mod move mut override priv pub ref return self static struct \
    super trait true try type typeof unsafe unsized use virtual where while yield";

/// The name and row of each thing that `keys` lead to from `node`.
fn named<'a>(node: &'a Node, keys: &[&str]) -> Vec<(&'a str, &'a Node)> {
    match (keys, &node.value) {
        ([], Value::List(rows)) => {
            rows.iter().filter_map(|row| Some((row.get("name")?.text()?, row))).collect()
        }
        ([], _) => node.entries().iter().map(|(name, row)| (name.as_str(), row)).collect(),
        ([key, rest @ ..], _) => {
            let inner = node.items().iter().filter_map(|item| item.get(key));
            inner.flat_map(|node| named(node, rest)).collect()
        }
    }
}

/// Refuses an overlay whose names rustc would refuse. Otherwise gives warnings of what may need Rust.
pub fn check(files: &Files) -> Result<Vec<Error>> {
    let (ours, mut warnings) = (files.without_overlay(), Vec::new());
    for kind in KINDS {
        let words: Vec<&str> = kind.path.split(' ').collect();
        let holds = |file: &&File| file.path.starts_with(words[0]);
        if files.iter().filter(holds).all(|file| file.overlay_layers().next().is_none()) {
            continue;
        }
        let trees =
            |files: &Files| files.iter().filter(holds).map(File::tree).collect::<Result<Vec<_>>>();
        let (before, after) = (trees(&ours)?, trees(files)?);
        let [before, after] = [&before, &after]
            .map(|trees| trees.iter().flat_map(|it| named(it, &words[1..])).collect::<Vec<_>>());
        let [old, new] =
            [&before, &after].map(|all| all.iter().map(|it| it.0).collect::<HashSet<_>>());

        if let Some((name, row)) = before.iter().find(|it| !new.contains(it.0)) {
            let dropped = dropped(files, kind, name, row)?;
            if !kind.may_go {
                return Err(dropped);
            }
            warnings.push(dropped);
        }
        for &(name, row) in after.iter().filter(|it| !old.contains(it.0)) {
            if KEYWORDS.split_whitespace().any(|keyword| keyword == name) {
                return Err(row.place.error(format!("`{name}` is a keyword of Rust")));
            }
            let is_twin = |other: &&str| *other != name && camel(other) == camel(name);
            if let Some(twin) = after.iter().map(|it| it.0).find(is_twin) {
                return Err(row.place.error(format!("`{name}` and `{twin}` are one name in Rust")));
            }
            warnings.extend(kind.needs_rust.map(|why| {
                row.place.error(format!("the new {} `{name}` needs Rust: {why}", kind.noun))
            }));
        }
    }
    Ok(warnings)
}

fn camel(name: &str) -> String {
    let mut words: Vec<String> = name.split('_').map(str::to_owned).collect();
    words.iter_mut().filter_map(|word| word.get_mut(..1)).for_each(str::make_ascii_uppercase);
    words.concat()
}

/// The message for a `row` of ours that the overlay drops, on the line of the overlay that most likely did it.
fn dropped(files: &Files, kind: &Kind, name: &str, row: &Node) -> Result<Error> {
    let (noun, ours) = (kind.noun, &row.place);
    let advice = match noun {
        "instruction" => {
            "; `[[group]]` replaces a file's groups, so add groups in a new file, and edit rows under `[change]`"
        }
        _ if kind.may_go => "",
        _ => "; keep it, and remove it from a generation with `false`",
    };
    let cause = format!("this drops the {noun} `{name}` ({ours}), which Rust may name{advice}");
    let Some(layer) = files.get(&ours.file)?.overlay_layers().last() else {
        return Ok(ours.error(cause));
    };
    let first = |words: &[&str]| {
        let has_word = |code: &str| words.iter().any(|word| code.contains(word));
        layer.text.lines().position(|line| line.split('#').take(1).any(has_word))
    };
    let keys: Vec<&str> = kind.path.split(' ').skip(1).collect();
    let line = first(&[crate::overlay::REPLACE_KEY]).or_else(|| first(&keys)).unwrap_or(0) + 1;
    Ok(Error { file: layer.name.clone(), line, cause })
}
