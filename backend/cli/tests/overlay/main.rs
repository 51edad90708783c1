//! The description is in charge: a build with an overlay and no other change makes other code.
//!
//! The example overlays have no file in common, so all these tests share one build with them both.

mod abi;
#[cfg(unix)]
mod guide;
mod wren;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;
use wavec_target_desc::files::read_folder;

/// What the examples do not show.
const EXTRAS: [(&str, &str); 1] = [(
    "instructions/extra.toml",
    r#"format_version = 1
[change]
v_bcnt_u32_b32.opcode.wren = false
v_bfe_u32.opcode.wren = false
v_bfe_i32.opcode.wren = false
v_bfi_b32.opcode.wren = false
v_alignbit_b32.opcode.wren = false
v_not_b32.opcode.wren = false
v_mul_u32_u24.opcode.wren = false
v_mul_i32_i24.opcode.wren = false
v_mad_i64_i32.opcode.wren = false
v_max3_f32.opcode.wren = false
s_abs_i32.opcode.wren = false
s_bfe_u32.opcode.wren = false
s_bfe_i32.opcode.wren = false
s_not_b32.opcode.wren = false
s_sext_i32_i8.opcode.wren = false
[[group]]
format = "vop3"
cost = "valu"
instructions.v_gcd_u32 = { operands = "b32 <- b32, b32", opcode = { wren = 0x2c2 } }
"#,
)];

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn overlay() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("overlay-data")
}

/// Leaves alone the files that are as they should be, so that a second run builds nothing.
fn gather_overlay() {
    let examples = ["examples/overlay", "examples/wren"].map(in_project);
    let mut texts: Vec<_> =
        examples.iter().flat_map(|it| read_folder(it, "toml").unwrap()).collect();
    texts.extend(EXTRAS.map(|(path, text)| (path.into(), text.into())));
    if read_folder(&overlay(), "toml") != Ok(texts.iter().cloned().collect()) {
        _ = fs::remove_dir_all(overlay());
        for (path, text) in texts.iter().map(|(path, text)| (overlay().join(path), text)) {
            assert!(!path.exists(), "two overlays have {path:?}");
            fs::create_dir_all(path.parent().unwrap())
                .and_then(|()| fs::write(path, text))
                .unwrap();
        }
    }
}

/// The cheapest build of the command, in a folder of its own.
fn overlaid_program() -> PathBuf {
    static IS_BUILT: OnceLock<bool> = OnceLock::new();
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("overlay");
    let build = || {
        gather_overlay();
        let status = Command::new(env!("CARGO"))
            .args(["build", "--quiet", "--frozen", "--package", env!("CARGO_PKG_NAME")])
            .arg("--target-dir")
            .arg(&folder)
            .env("WAVEC_TARGET_OVERLAY", overlay())
            .envs([("CARGO_PROFILE_DEV_OPT_LEVEL", "0"), ("CARGO_PROFILE_DEV_DEBUG", "false")])
            .env("CARGO_INCREMENTAL", "0")
            .status();
        status.unwrap().success()
    };
    assert!(*IS_BUILT.get_or_init(build), "the build with the overlay failed");
    folder.join("debug").join("wavec").with_extension(std::env::consts::EXE_EXTENSION)
}

struct Wavec<'a> {
    program: PathBuf,
    folder: &'a Path,
}

impl Wavec<'_> {
    fn command(&self, arguments: &str) -> Result<String, String> {
        let mut command = Command::new(&self.program);
        let output = command.args(arguments.split(' ')).current_dir(self.folder).output().unwrap();
        let [out, error] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        if output.status.success() { Ok(out) } else { Err(error) }
    }
}
