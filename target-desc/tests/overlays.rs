//! A user's folder of TOML over the built-in description: what wins, and where facts and mistakes are said to be.

use std::fs;
use std::path::Path;

use tempfile::TempDir;
use wavec_target_desc::abi::Abis;
use wavec_target_desc::controls::{Aperture, Controls};
use wavec_target_desc::processors::Tree;
use wavec_target_desc::{Files, Result, Spanned, Table, check, overlay, registers};

const VERSION: &str = "format_version = 1\n";

/// `files` under an overlay of one file, and the absolute path of that file.
fn over(mut files: Files, path: &str, text: &str) -> (Result<Files>, String) {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join(path);
    fs::create_dir_all(file.parent().unwrap()).and_then(|()| fs::write(&file, text)).unwrap();
    (files.overlay(folder.path()).map(|()| files), file.display().to_string())
}

fn overlaid(path: &str, text: &str) -> Files {
    over(Files::built_in().unwrap(), path, &format!("{VERSION}{text}")).0.unwrap()
}

/// The line and cause of the mistake in an overlay's file.
fn mistake(path: &str, text: &str) -> String {
    let (files, name) = over(Files::built_in().unwrap(), path, text);
    let error = files.and_then(|files| check(&files)).expect_err("the mistake went unnoticed");
    assert_eq!(error.file, name, "{error}");
    format!("{}: {}", error.line, error.cause)
}

/// Each `table.key = [numbers] layer:line` of a small file under `theirs`, in order.
fn merged(theirs: &str) -> Vec<String> {
    let mut files = Files::default();
    files.insert("a.toml", &format!("{VERSION}[t]\nz = [1, 2]\ny = [3]\n[s]\nx = [4]\n"));
    let files = over(files, "a.toml", theirs).0.unwrap();
    let file = files.get("a.toml").unwrap();
    let mut facts = Vec::new();
    for (table, rows) in file.parse::<Table<Table<Spanned<Vec<u8>>>>>().unwrap().iter() {
        for (key, value) in rows.iter() {
            let (layer, line) = file.place(value.span());
            assert_eq!(file.place(key.span()), (layer, line));
            let layer = if Path::new(layer).is_absolute() { "theirs" } else { "ours" };
            facts.push(format!("{table}.{key} = {:?} {layer}:{line}", value.get_ref()));
        }
    }
    facts
}

#[test]
fn tables_merge_by_key_in_our_order_and_arrays_replace() {
    assert_eq!(
        merged(&format!("{VERSION}\n[t]\na = [6]\nz = [5]\n")),
        ["t.z = [5] theirs:5", "t.y = [3] ours:4", "t.a = [6] theirs:4", "s.x = [4] ours:6"]
    );
}

#[test]
fn replace_drops_our_table_or_our_file() {
    assert_eq!(
        merged(&format!("{VERSION}[t]\nreplace = true\na = [6]\n")),
        ["t.a = [6] theirs:4", "s.x = [4] ours:6"]
    );
    assert_eq!(merged(&format!("{VERSION}replace = true\ns.a = [6]")), ["s.a = [6] theirs:3"]);
}

#[test]
fn crlf_and_a_byte_order_mark_change_nothing() {
    let clean = format!("{VERSION}\n[t]\nz = [\n  5,\n]\na = [6]\n");
    assert_eq!(merged(&format!("\u{feff}{}", clean.replace('\n', "\r\n"))), merged(&clean));
}

#[test]
fn a_new_file_adds_to_its_folder_after_ours() {
    let files = overlaid("generations/mine.toml", "inherits = \"gfx9\"");
    assert!(Tree::load(&files).unwrap().generations.iter().any(|it| it.name == "mine"));

    let ours = Files::built_in().unwrap();
    let text = ours.get("abi/amdhsa.toml").unwrap().text().replace("amdhsa\"", "aaa\"");
    let files = over(ours, "abi/aaa.toml", &text).0.unwrap();
    let abis = Abis::load(&files, &Tree::load(&files).unwrap()).unwrap();
    let oses: Vec<_> = abis.oses.iter().map(|os| os.0.stem()).collect();
    assert_eq!((oses.first(), oses.last()), (Some(&"amdhsa"), Some(&"aaa")));
}

#[test]
fn another_mechanism_must_replace_ours() {
    let row = "[apertures.shared]\ngfx9 = { source = \"shared_base\" }";
    let error = mistake("controls.toml", &format!("{VERSION}{row}"));
    assert!(error.starts_with("3: ") && error.contains("merged with controls.toml:"), "{error}");

    let files = overlaid("controls.toml", &row.replace('{', "{ replace = true,"));
    let tree = Tree::load(&files).unwrap();
    let controls = Controls::load(&files, &tree, &registers::load(&files, &tree).unwrap()).unwrap();
    let gfx9 = tree.generations.iter().position(|it| it.name == "gfx9").unwrap();
    assert!(matches!(controls.apertures.0[0].1[gfx9], Some(Aperture::Source(_))));
}

#[test]
fn a_mistake_is_reported_in_the_overlay() {
    let gfx11 = |text: &str| mistake("generations/gfx11.toml", &format!("{VERSION}\n{text}"));
    assert!(gfx11("inherits = \"gfx99\"").starts_with("3: unknown generation `gfx99`"));
    assert!(gfx11("extends = \"gfx9\"").starts_with("3: unknown field `extends`"));
    assert!(gfx11("inherits = 9").starts_with("3: invalid type: integer `9`"));
    assert!(gfx11("\ninherits = \"gfx9").starts_with("4: invalid basic string"));
}

#[test]
fn a_file_that_nothing_would_read_is_refused() {
    assert!(mistake("hazard.toml", VERSION).ends_with("did you mean `hazards.toml`?"));
    assert!(mistake("data/abi/amdhsa.toml", VERSION).contains("new files go in abi/, "));
}

#[test]
fn a_missing_or_unknown_format_version_says_what_to_do() {
    let missing = "1: the file states no format version; put `format_version = 1` before";
    assert!(mistake("limits.toml", "").starts_with(missing));
    assert!(mistake("generations/new.toml", "inherits = \"gfx9\"").starts_with(missing));
    let newer = mistake("limits.toml", "\nformat_version = 2");
    assert!(newer.starts_with("2: this wavec reads format version 1, not 2; build the wavec"));
    assert!(mistake("limits.toml", "format_version = \"1\"").contains("is a number"));
}

#[test]
fn the_variable_names_an_absolute_folder_or_nothing() {
    let folder = TempDir::new().unwrap();
    let named = |path: &Path| overlay::folder(Some(path.into()));
    assert_eq!(named(folder.path()), Ok(Some(folder.path().to_owned())));
    assert_eq!((overlay::folder(None), named(Path::new(""))), (Ok(None), Ok(None)));
    assert!(named(Path::new("mine")).unwrap_err().contains("`mine` must be an absolute path"));
    let file = folder.path().join("a.toml");
    assert!(named(&file).unwrap_err().ends_with("does not exist"));
    fs::write(&file, VERSION).unwrap();
    assert!(named(&file).unwrap_err().contains("must be a folder"));
}

#[test]
fn append_and_prepend_add_to_our_array() {
    let theirs = format!("{VERSION}t.z = {{ prepend = [0], append = [3] }}\nt.new.append = [7]");
    let facts = merged(&theirs);
    assert_eq!(facts[0], "t.z = [0, 1, 2, 3] theirs:2");
    assert_eq!(facts[2], "t.new = [7] theirs:3");
}
