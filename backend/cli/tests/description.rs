//! `wavec targets`, `describe` and `desc`, as a user meets them.

use serde_json::{Value, json};
use std::fs;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;
use wavec_target_desc::Files;
use wavec_target_desc::files::read_folder;

/// A folder with an overlay in `mine`.
fn with_overlay(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (path, text) in files {
        let path = folder.path().join("mine").join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, format!("format_version = 1\n{text}")).unwrap();
    }
    folder
}

/// Standard error and output if it succeeds, and else standard error.
fn wavec_in(folder: &TempDir, arguments: &str) -> Result<String, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wavec"));
    let output = command.args(arguments.split(' ')).current_dir(folder).output().unwrap();
    let [out, error] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    if output.status.success() { Ok(error + &out) } else { Err(error) }
}

fn wavec(arguments: &str) -> Result<String, String> {
    wavec_in(&with_overlay(&[]), arguments)
}

fn rows(arguments: &str) -> Vec<Value> {
    serde_json::from_str(&wavec(&format!("{arguments} --json")).unwrap()).unwrap()
}

#[test]
fn targets_lists_every_processor_that_compiles() {
    let listed = rows("targets");
    assert!(listed.iter().map(|row| row["processor"].as_str().unwrap()).eq(wavec::processors()));
    let text = wavec("targets").unwrap();
    let line = text.lines().find(|line| line.starts_with("gfx801 ")).unwrap();
    assert!(
        line.split_whitespace().eq(["gfx801", "gfx8", "0x28", "64", "carrizo", "xnack"]),
        "{line}"
    );
}

#[test]
fn describe_resolves_inheritance_and_names_the_line_of_each_fact() {
    let facts = rows("describe gfx1030");
    let fact = |name: &str| facts.iter().find(|fact| fact["name"] == name);
    for (name, value, file) in [
        ("limits.vgprs", json!(256), "generations/gfx6.toml"),
        ("limits.waves_per_simd", json!(16), "generations/gfx10_3.toml"),
        ("features.xnack", json!(false), "generations/gfx10_3.toml"),
        ("instructions.v_add_f32.opcode", json!("vop2 0x3"), "instructions/vop2.toml"),
        ("registers.null.code", json!(125), "registers.toml"),
        ("formats.sop2.fields.op", json!("29:23"), "formats.toml"),
        ("abi.amdhsa.descriptor.size", json!(64), "abi/amdhsa.toml"),
    ] {
        let fact = fact(name).expect(name);
        assert_eq!((&fact["value"], &fact["file"]), (&value, &json!(file)), "{name}");
    }
    for gone in ["instructions.v_mad_f32.opcode", "registers.flat_scratch.code"] {
        assert_eq!(fact(gone), None);
    }

    let texts = read_folder(Files::BUILT_IN.as_ref(), "toml").unwrap();
    for fact in &facts {
        let (file, line) = (fact["file"].as_str().unwrap(), fact["line"].as_u64().unwrap());
        let line = texts[file].lines().nth(line as usize - 1).unwrap();
        let name = fact["name"].as_str().unwrap();
        let key = name.rsplit('.').next().unwrap();
        assert!(line.contains(key) || line.contains("gfx"), "{fact}: {line}");
    }
}

#[test]
fn describe_compares_two_processors() {
    let pairs = rows(
        "describe gfx803 gfx900 --only=instructions.v_add3_u32,limits.vgprs,features.merged_shaders",
    );
    let values: Vec<_> =
        pairs.iter().map(|it| json!([it[1]["name"], it[0]["value"], it[1]["value"]])).collect();
    let expected = [
        json!(["features.merged_shaders", false, true]),
        json!(["instructions.v_add3_u32.opcode", null, "vop3 0x1ff"]),
    ];
    assert_eq!(values, expected);
    assert_eq!(wavec("describe fiji gfx803").unwrap(), "--- gfx803\n+++ gfx803\n");
}

#[test]
fn describe_finds_an_instruction_by_its_spelling() {
    let by_key = rows("describe gfx1100 --only=instructions.global_load_dword");
    assert_eq!(rows("describe gfx1100 --only=instructions.global_load_b32"), by_key);
}

#[test]
fn a_wrong_request_says_what_is_wanted() {
    for (arguments, cause) in [
        ("describe fijj", "unknown processor `fijj`; did you mean `fiji`?"),
        (
            "describe gfx900 --only=limits.vgpr",
            "no fact's name starts with `limits.vgpr`; did you mean `limits.vgprs`?",
        ),
        ("describe", "`wavec describe` takes one processor, or two to compare"),
        (
            "describe gfx900:xnack+",
            "`wavec describe` takes a processor with no settings, not `gfx900:xnack+`",
        ),
        ("decribe gfx900", "`decribe` is neither a command nor a file; did you mean `describe`?"),
        ("desc chek a", "unknown command `desc chek`; did you mean `desc check`?"),
        ("desc check", "`wavec desc check` takes one folder"),
        ("desc check nowhere", "`nowhere` does not exist"),
        ("desc check .", "`.` holds no .toml file"),
        ("desc manual", "`wavec desc manual` takes `-o FOLDER` and no operand"),
    ] {
        assert_eq!(wavec(arguments), Err(format!("wavec: error: {cause}\n")));
    }
}

#[test]
fn check_gives_the_file_and_line_of_a_mistake_or_a_warning() {
    let folder = with_overlay(&[("generations/gfx9.toml", "\nlimits.vgpr = 64")]);
    let error =
        "mine/generations/gfx9.toml:3: error: unknown limit `vgpr`; did you mean `vgprs`?\n";
    for command in
        ["desc check mine", "describe gfx900 --overlay=mine", "desc manual -o out --overlay=mine"]
    {
        assert_eq!(wavec_in(&folder, command).unwrap_err().replace('\\', "/"), error);
    }
    assert!(!folder.path().join("out").exists());

    let folder =
        with_overlay(&[("hazards.toml", "[hazards.mine]\ndoc = \"\"\nremedy.gfx9 = \"valu\"")]);
    let text = wavec_in(&folder, "desc check mine").unwrap();
    assert!(text.contains("hazards.toml:2: warning: the new hazard `mine` needs Rust"), "{text}");
    assert!(text.ends_with("mine: no mistake in 1 file\n"), "{text}");
}

#[test]
fn the_schemas_that_it_writes_are_the_committed_ones() {
    let folder = with_overlay(&[]);
    wavec_in(&folder, "desc schemas -o a/b").unwrap();
    let read = |path: &Path| read_folder(path, "json").unwrap();
    assert_eq!(read(&folder.path().join("a/b")), read(Files::SCHEMAS.as_ref()));
}
