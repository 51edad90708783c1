//! `wavec mc` and `wavec objdump` as a user meets them.

use std::fs;
use std::process::Command;
use tempfile::TempDir;

/// Whether it succeeded, and its standard output and error.
fn wavec(folder: &TempDir, arguments: &str) -> (bool, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wavec"));
    let output = command.args(arguments.split(' ')).current_dir(folder).output().unwrap();
    let [out, error] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    (output.status.success(), out, error)
}

fn folder_with(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    folder
}

#[test]
fn an_assembled_kernel_runs_and_can_be_shown() {
    let folder = folder_with(&[
        ("a.s", include_str!("../../../examples/scale.s")),
        ("a.json", include_str!("../../../examples/scale.json")),
    ]);
    assert!(wavec(&folder, "mc a.s -defsym=FACTOR=3 -o a.hsaco").0);
    assert_eq!(wavec(&folder, "run a.hsaco a.json").1, "1 launch passed\n");
    let (_, dump, _) = wavec(&folder, "objdump -d a.hsaco");
    assert!(dump.starts_with("a.hsaco: loadable code object for amdgcn-amd-amdhsa--gfx900\n"));
    assert!(dump.contains("s_cbranch_scc1 L0") && dump.contains(".amdhsa_kernel scale"));
}

#[test]
fn a_bad_line_is_reported_and_no_file_is_touched() {
    let folder = folder_with(&[("a.s", "s_nop 0\n  s_nope\ns_endpgm\n"), ("a.o", "before")]);
    let (is_good, listing, error) = wavec(&folder, "mc -triple=amdgcn -mcpu=gfx900 a.s");
    assert_eq!((is_good, &*listing), (false, "\ts_nop 0\n\ts_endpgm\n"));
    assert_eq!(error, "a.s:2:3: error: unknown instruction `s_nope`; did you mean `s_nop`?\n");
    assert!(!wavec(&folder, "mc -mcpu=gfx900 a.s -o a.o").0);
    assert_eq!(fs::read(folder.path().join("a.o")).unwrap(), b"before");
    assert_eq!(
        wavec(&folder, "mc -mcpu=gfx900 a.s -o ./a.s").2,
        "a.s: error: the output would replace the input\n"
    );
}

#[test]
fn defsym_reads_numbers_as_the_source_does() {
    let folder = folder_with(&[("a.s", ".long A")]);
    let with =
        |it: &str| wavec(&folder, &format!("mc -triple=amdgcn -mcpu=gfx900 a.s -defsym={it}"));
    for (text, value) in [("0", 0), ("-7", -7), ("010", 8), ("-0x10", -16), ("0b11", 3)] {
        assert_eq!(with(&format!("A={text}")).1, format!("\t.long\t{value}\n"));
    }
    for bad in ["A", "=1", "A=", "A=08"] {
        assert!(with(bad).2.contains("takes NAME=NUMBER"), "{bad}");
    }
}

#[test]
fn a_missing_folder_is_named_as_such() {
    assert_eq!(
        wavec(&folder_with(&[("a.s", "")]), "mc -mcpu=gfx900 a.s -o b/a.o").2,
        "b/a.o: error: cannot write it: its folder does not exist\n"
    );
}

#[test]
fn a_function_whose_size_wraps_around_does_not_hold_what_lies_before_it() {
    let kernel = include_str!("../../../examples/scale.s").replace("s_waitcnt", "s_nop 0 ;");
    let source = format!(
        ".type later,@function\n.size later, -1\n{}\n.text\nlater: s_endpgm\n",
        kernel.replace(".size scale", ";")
    );
    let folder =
        folder_with(&[("a.s", &source), ("a.json", include_str!("../../../examples/scale.json"))]);
    assert!(wavec(&folder, "mc a.s -defsym=FACTOR=3 -o a.hsaco").0);
    let (_, _, error) = wavec(&folder, "run a.hsaco a.json");
    assert!(error.contains("before its wait") && !error.contains("later"), "{error}");
}
