//! Every file has its schema.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::Files;
use crate::files::read_folder;
use crate::processors::Tree;

fn schemas() -> BTreeMap<String, String> {
    super::generate(&Tree::load(&Files::built_in().unwrap()).unwrap())
}

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(path)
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
