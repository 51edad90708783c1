//! Hardware is data: outside tests and examples, no Rust source names a generation or a processor.

use std::path::{Path, PathBuf};

/// Names of families and chips. They may be followed by a number.
#[rustfmt::skip]
const FAMILIES: &[&str] = &[
    "cdna", "rdna", "vega", "navi", "polaris", "tahiti", "pitcairn", "verde", "oland", "hainan",
    "bonaire", "kaveri", "kabini", "mullins", "hawaii", "carrizo", "tonga", "iceland", "fiji",
    "stoney", "arcturus", "aldebaran",
];

/// These name hardware only when a number follows.
const PREFIXES: &[&str] = &["gfx", "gcn"];

/// Whether a line has such a name, as a word or as a part of an identifier in any case.
fn names_hardware(line: &str) -> bool {
    let lower = line.to_ascii_lowercase();
    let starts_word = |at: usize| {
        !lower[..at].ends_with(char::is_alphabetic) || line[at..].starts_with(char::is_uppercase)
    };
    let after = |name: &'static str| {
        let starts = lower.match_indices(name).map(|found| found.0).filter(|&at| starts_word(at));
        starts.map(|at| &line[at + name.len()..])
    };
    let is_number =
        |rest: &str| rest.trim_start_matches(['_', '-', ' ']).starts_with(char::is_numeric);
    FAMILIES.iter().flat_map(|name| after(name)).any(|rest| !rest.starts_with(char::is_lowercase))
        || PREFIXES.iter().flat_map(|name| after(name)).any(is_number)
}

fn sources(folder: &Path, found: &mut Vec<PathBuf>) {
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        let is_build_output = path.join("CACHEDIR.TAG").exists();
        if path.file_stem().is_some_and(|stem| stem == "tests") || is_build_output {
            continue;
        }
        if path.is_dir() {
            sources(&path, found);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            found.push(path);
        }
    }
}

#[test]
fn hand_written_code_names_no_generation_or_processor() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let mut paths = Vec::new();
    for folder in ["target-desc", "codegen-macros", "backend"] {
        sources(&root.join(folder), &mut paths);
    }
    assert!(paths.contains(&root.join("backend/target/src/lib.rs")), "the search missed a crate");
    let mut offences = String::new();
    for path in paths {
        let text = std::fs::read_to_string(&path).unwrap();
        let (mut in_tests, mut in_example) = (false, false);
        for (number, line) in (1..).zip(text.lines()) {
            in_tests = line == "mod tests {" || in_tests && line != "}";
            in_example ^= ["/// ```", "//! ```"].iter().any(|it| line.trim_start().starts_with(it));
            if !in_tests && !in_example && names_hardware(line) {
                offences += &format!("{}:{number}: {}\n", path.display(), line.trim());
            }
        }
    }
    assert!(offences.is_empty(), "ask for a feature or a table instead:\n{offences}");
}

#[test]
fn the_search_finds_every_processor_and_spares_ordinary_words() {
    let disguised =
        ["if target.is_gfx9()", "Generation::Gfx11", "isVega20", "// as on RDNA 3", "GFX_10"];
    for line in disguised.into_iter().chain(wavec::processors()) {
        assert!(names_hardware(line), "{line}");
    }
    for line in ["amdgcn-amd-amdhsa", "b\"amdgpu_gfx\" => 100", "navigate", "Poland", "amdgcn 2"] {
        assert!(!names_hardware(line), "{line}");
    }
}
