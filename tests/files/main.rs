//! File tests. Each `NAME.ll` here starts with one or more lines `; wavec FLAGS`, and
//! `NAME.expected` holds what each of them gives: the assembly, or the error.
//!
//! `UPDATE_EXPECT=1 cargo test -p wavec-tests --test files` writes the expectations anew.

use std::path::Path;

/// Compiles as the flags say. Of the assembly, only the code is kept unless `-whole` is given.
fn outcome(source: &str, flags: &str) -> String {
    let mut options = wavec::Options::default();
    (options.file_type, options.verify) = (wavec::FileType::Assembly, true);
    let mut whole = false;
    for flag in flags.split_whitespace() {
        match flag.split_once('=').unwrap_or((flag, "")) {
            ("-mcpu", processor) => options.processor = Some(processor.into()),
            ("-mtriple", triple) => options.triple = Some(triple.into()),
            ("-mattr", features) => options.features = features.into(),
            ("-O0", "") => options.optimize = false,
            ("-whole", "") => whole = true,
            _ => panic!("a file test cannot have the flag `{flag}`"),
        }
    }
    let assembly = match wavec::compile(source, &options) {
        Ok(assembly) => String::from_utf8(assembly).unwrap(),
        Err(error) => return format!("error: {error}\n"),
    };
    let is_code =
        |line: &&str| !line.is_empty() && !line.starts_with("\t.") && !line.starts_with("\t\t.");
    let code = assembly.lines().take_while(|line| !line.ends_with("_metadata")).filter(is_code);
    if whole { assembly.clone() } else { code.map(|line| format!("{line}\n")).collect() }
}

#[test]
fn each_file_compiles_to_its_expectation() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("files");
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let inputs: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|it| it == "ll")).collect();
    assert!(!inputs.is_empty());
    let differs = |path: &&std::path::PathBuf| {
        let source = std::fs::read_to_string(path).unwrap();
        let headers = source.lines().map_while(|line| line.strip_prefix("; wavec "));
        let outcomes: Vec<_> =
            headers.map(|flags| format!("; wavec {flags}\n{}", outcome(&source, flags))).collect();
        assert!(!outcomes.is_empty(), "{} has no header line", path.display());
        let expected = expect_test::expect_file![path.with_extension("expected")];
        std::panic::catch_unwind(|| expected.assert_eq(&outcomes.join("\n"))).is_err()
    };
    let different: Vec<_> = inputs.iter().filter(differs).collect();
    assert!(different.is_empty(), "these give something else: {different:#?}");
}
