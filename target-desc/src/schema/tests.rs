//! What is generated and committed is what the description gives today. `UPDATE_EXPECT=1` refreshes it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::Value;

use crate::files::read_folder;
use crate::processors::Tree;
use crate::{Files, manual};

fn schemas() -> BTreeMap<String, String> {
    super::generate(&Tree::load(&Files::built_in().unwrap()).unwrap())
}

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
}

/// Checks that the files under `folder` with these extensions are exactly `fresh`.
fn assert_committed(folder: &Path, extensions: &[&str], fresh: &BTreeMap<String, String>) {
    fs::create_dir_all(folder).unwrap();
    let read = |extension: &&str| read_folder(folder, extension).unwrap();
    let committed = extensions.iter().flat_map(read);
    let committed: BTreeMap<_, _> =
        committed.map(|it| (it.0, it.1.replace("\r\n", "\n"))).collect();
    let paths = fresh.keys().chain(committed.keys().filter(|path| !fresh.contains_key(*path)));
    let stale: Vec<_> = paths.filter(|path| fresh.get(*path) != committed.get(*path)).collect();
    assert!(
        stale.is_empty() || env::var_os("UPDATE_EXPECT").is_some(),
        "{stale:?} are stale; run `UPDATE_EXPECT=1 cargo test -p wavec-target-desc --lib committed`"
    );
    for (path, text) in stale.into_iter().map(|path| (folder.join(path), fresh.get(path))) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        text.map_or_else(|| fs::remove_file(&path), |text| fs::write(&path, text)).unwrap();
    }
}

#[test]
fn the_committed_schemas_are_fresh() {
    assert_committed(Files::SCHEMAS.as_ref(), &["json"], &schemas());
}

#[test]
fn the_committed_pages_and_header_are_fresh() {
    let fresh = manual::render(&Files::built_in().unwrap(), &schemas()).unwrap();
    assert_committed(&in_project("docs/reference"), &["md", "h"], &fresh);
}

/// Adds the path of each key within `schema` that has no description.
fn undescribed(root: &Value, schema: &Value, path: &str, found: &mut Vec<String>) {
    let named =
        schema["properties"].as_object().into_iter().flatten().map(|it| (it.0.as_str(), it.1));
    let others = Some(("*", &schema["additionalProperties"])).filter(|it| it.1.is_object());
    for (key, inner) in named.chain(others) {
        let referred = inner["$ref"].as_str().filter(|_| key == crate::overlay::REPLACE_KEY);
        let stated = referred.and_then(|it| root.pointer(&it[1..])).unwrap_or(inner);
        if stated["description"].as_str().is_none_or(str::is_empty) {
            found.push(format!("{path}.{key}"));
        }
        undescribed(root, inner, &format!("{path}.{key}"), found);
    }
    let choices = schema["anyOf"].as_array().into_iter().flatten();
    choices.chain(schema.get("items")).for_each(|inner| undescribed(root, inner, path, found));
    for (name, inner) in schema["definitions"].as_object().into_iter().flatten() {
        undescribed(root, inner, &format!("{path} {name}"), found);
    }
}

#[test]
fn every_key_has_a_description() {
    let mut found = Vec::new();
    for (name, text) in schemas() {
        let schema = serde_json::from_str(&text).unwrap();
        undescribed(&schema, &schema, &name, &mut found);
    }
    assert!(found.is_empty(), "these keys need a doc comment:\n{}", found.join("\n"));
}

#[test]
fn every_file_names_its_schema_on_its_first_line() {
    let schemas = schemas();
    let folders = [
        ("target-desc/data", "../schemas"),
        ("examples/overlay", "../../target-desc/schemas"),
        ("examples/wren", "../../target-desc/schemas"),
    ];
    for (folder, to_schemas) in folders {
        for (path, text) in read_folder(&in_project(folder), "toml").unwrap() {
            let name = format!("{}.json", path.split(['/', '.']).next().unwrap());
            assert!(schemas.contains_key(&name), "`topics` lacks a line for {path}");
            let up = "../".repeat(path.matches('/').count());
            let line = format!("#:schema {up}{to_schemas}/{name}");
            assert_eq!(text.lines().next(), Some(line.as_str()), "in {folder}/{path}");
        }
    }
}
