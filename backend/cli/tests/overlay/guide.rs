//! Follows `docs/add-a-processor.md` in an empty folder: writes each file that it shows, runs each
//! command after a `$`, and expects what it prints. At its one `sh` block, `wavec` is built anew.

use crate::{in_project, overlaid_program};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};
use tempfile::TempDir;

enum Step {
    Write { path: String, text: String },
    Run { command: String, output: String },
    Build,
}

fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap().replace("\r\n", "\n")
}

fn steps() -> Vec<Step> {
    let guide = read(&in_project("docs/add-a-processor.md"));
    let pieces: Vec<_> = guide.split("```").collect();
    let mut steps = Vec::new();
    for [prose, block] in pieces.as_chunks().0 {
        match block.split_once('\n').unwrap() {
            ("sh", _) => steps.push(Step::Build),
            ("console", text) => {
                steps.extend(format!("\n{text}").split("\n$ ").skip(1).map(|it| {
                    let (command, output) = it.split_once('\n').unwrap_or((it, ""));
                    Step::Run { command: command.into(), output: output.into() }
                }))
            }
            (_, text) => {
                let caption = prose.trim_end().lines().last().unwrap();
                let path = caption.strip_prefix('`').and_then(|it| it.strip_suffix("`:"));
                steps.push(Step::Write { path: path.expect(caption).into(), text: text.into() });
            }
        }
    }
    steps
}

/// The lines of our own description move with every edit, and the columns with them.
fn without_our_lines(output: &str) -> Vec<Vec<&str>> {
    let lines = output.trim_end().lines().map(str::split_whitespace);
    let cut = |word| match str::split_once(word, ".toml:") {
        Some((file, _)) if !file.starts_with("wren/") => file,
        _ => word,
    };
    lines.map(|words| words.map(cut).collect()).collect()
}

fn follow(steps: impl IntoIterator<Item = Step>) {
    let folder = TempDir::new().unwrap();
    let mut program = PathBuf::from(env!("CARGO_BIN_EXE_wavec"));
    for step in steps {
        match step {
            Step::Write { path, text } => {
                let path = folder.path().join(path);
                fs::create_dir_all(path.parent().unwrap()).unwrap();
                fs::write(path, text).unwrap();
            }
            Step::Build => program = overlaid_program(),
            Step::Run { command, output } => {
                let path = format!(
                    "{}:{}",
                    program.parent().unwrap().display(),
                    env::var("PATH").unwrap()
                );
                let mut shell = Command::new("sh");
                shell.arg("-c").arg(format!("exec 2>&1; {command}")).env("PATH", path);
                let result = shell.current_dir(&folder).output().unwrap();
                let printed = String::from_utf8(result.stdout).unwrap();
                assert_eq!(
                    without_our_lines(&printed),
                    without_our_lines(&output),
                    "$ {command}\n{printed}"
                );
                assert_eq!(result.status.success(), !output.contains("error:"), "$ {command}");
            }
        }
    }
}

#[test]
fn the_guide_shows_every_file_of_its_example() {
    let mut shown: Vec<_> = steps()
        .into_iter()
        .filter_map(
            |step| if let Step::Write { path, text } = step { Some((path, text)) } else { None },
        )
        .collect();
    let example = in_project("examples/wren");
    let kinds = ["toml", "ll", "json"].into_iter();
    let paths = kinds
        .flat_map(|it| wavec_target_desc::files::read_folder(&example, it).unwrap().into_keys());
    let file = |path: String| {
        let text = read(&example.join(&path));
        let lines = text.split_inclusive('\n').filter(|line| !line.starts_with("#:schema"));
        (format!("wren/{path}"), lines.collect::<String>())
    };
    let mut files: Vec<_> = paths.map(file).collect();
    [&mut shown, &mut files].into_iter().for_each(|all| all.sort());
    assert_eq!(shown, files);
}

#[test]
fn the_guide_holds_up_to_its_build() {
    follow(steps().into_iter().take_while(|step| !matches!(step, Step::Build)));
}

#[test]
#[ignore = "builds wavec a second time"]
fn the_guide_ends_with_a_kernel_that_runs() {
    let steps = steps();
    assert!(
        steps.iter().any(|it| matches!(it, Step::Run { output, .. } if output.contains("passed")))
    );
    follow(steps);
}
