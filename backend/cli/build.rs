//! Puts the description's text into the command, so that `wavec describe` needs no source tree,
//! and has the linker put the code that most compilations run side by side.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};
use wavec_target_desc::files::read_folder;
use wavec_target_desc::{Files, overlay};

/// A constant that has the path and text of each file under `folder`.
fn embed(name: &str, folder: Option<&Path>, extension: &str) -> String {
    let mut code = format!("const {name}: &[(&str, &str)] = &[\n");
    if let Some(folder) = folder {
        println!("cargo::rerun-if-changed={}", folder.display());
        // The build of the tables reports a folder that cannot be read.
        for path in read_folder(folder, extension).unwrap_or_default().keys() {
            _ = writeln!(code, "({path:?}, include_str!({:?})),", folder.join(path));
        }
    }
    code + "];\n"
}

/// Not every linker reads such a script, so one that the user has chosen is not given it.
fn gather_hot_code() {
    let variable = |name| env::var(name).unwrap_or_default();
    let is_usual = variable("CARGO_CFG_TARGET_OS") == "linux"
        && variable("RUSTC_LINKER").is_empty()
        && variable("CARGO_ENCODED_RUSTFLAGS").is_empty();
    if is_usual && variable("PROFILE") == "release" {
        let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("layout/hot.ld");
        println!("cargo::rerun-if-changed={}", script.display());
        println!("cargo::rustc-link-arg-bins=-T{}", script.display());
    }
}

fn main() {
    gather_hot_code();
    println!("cargo::rerun-if-env-changed={}", overlay::VARIABLE);
    let folder = overlay::folder(env::var_os(overlay::VARIABLE)).unwrap_or_default();
    let name = folder.as_ref().map(|folder| folder.display().to_string()).unwrap_or_default();
    let code = [
        embed("DATA", Some(Files::BUILT_IN.as_ref()), "toml"),
        embed("SCHEMAS", Some(Files::SCHEMAS.as_ref()), "json"),
        embed("OVERLAY", folder.as_deref(), "toml"),
        format!("const OVERLAY_FOLDER: &str = {name:?};\n"),
    ];
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets it"));
    fs::write(out.join("embedded.rs"), code.concat()).expect("a writable OUT_DIR");
}
