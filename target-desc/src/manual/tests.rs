//! The header compiles, and the description's own words stay text in it and in the pages.

use std::collections::BTreeMap;
use std::process::Command;
use std::{env, fs};

use super::{HEADER, render};
use crate::{Files, Result};

fn manual_with(overlay: &[(&str, &str)]) -> Result<BTreeMap<String, String>> {
    let mut files = Files::built_in()?;
    let texts = overlay.iter().map(|it| (it.0.to_owned(), format!("format_version = 1\n{}", it.1)));
    files.overlay_texts("mine".as_ref(), texts)?;
    crate::check(&files)?;
    render(&files, &BTreeMap::new())
}

/// Builds and runs a C program that includes `header` twice and returns whether each condition holds. Rust itself
/// links through this compiler on Unix.
#[cfg(unix)]
fn assert_in_c(header: &str, conditions: &[&str]) {
    let folder = tempfile::TempDir::new().unwrap();
    let mut source = format!(
        "#include <assert.h>\n#include <string.h>\n#include \"{HEADER}\"\n#include \"{HEADER}\"\n"
    );
    source += "int main(void) {\n";
    // A macro is checked only where it is used.
    for line in header.lines().filter_map(|line| line.strip_prefix("#define ")) {
        match line.split_once(' ') {
            Some((name, value)) if value.starts_with('{') => {
                source += &format!("(void)(long long[]){name};\n")
            }
            Some((name, _)) => source += &format!("(void){name};\n"),
            None => {}
        }
    }
    source.extend(conditions.iter().map(|condition| format!("assert({condition});\n")));
    fs::write(folder.path().join(HEADER), header).unwrap();
    fs::write(folder.path().join("main.c"), source + "return 0;\n}\n").unwrap();
    let mut compiler = Command::new(env::var_os("CC").unwrap_or("cc".into()));
    compiler.args(["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "main.c", "-o", "main"]);
    for mut command in [compiler, Command::new(folder.path().join("main"))] {
        let output = command.current_dir(&folder).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
}

#[test]
#[cfg(unix)]
fn the_header_compiles_and_has_the_values_of_the_abi() {
    assert_in_c(
        &manual_with(&[]).unwrap()[HEADER],
        &[
            "WAVEC_GFX900_ELF_MACHINE == 0x2c",
            "WAVEC_ELF_SETTINGS_XNACK_MASK == 0x300",
            "WAVEC_AMDHSA_DESCRIPTOR_SIZE == 64",
            "WAVEC_AMDHSA_DESCRIPTOR_USER_SGPR_COUNT_WORD == 52",
            "WAVEC_AMDHSA_DESCRIPTOR_USER_SGPR_COUNT_MASK == 0x3e",
            "WAVEC_AMDHSA_DISPATCH_PACKET_KERNARG_ADDRESS_OFFSET == 40",
            "WAVEC_AMDHSA_KERNEL_HIDDEN_ARGUMENTS_V4_HOSTCALL_BUFFER_OFFSET == 24",
            "WAVEC_AMDHSA_KERNEL_HIDDEN_ARGUMENTS_V5_HOSTCALL_BUFFER_OFFSET == 80",
            "WAVEC_PROGRAM_COMPUTE_PGM_RSRC1_ADDRESS == 0xb848",
            "WAVEC_CONVENTION_C_STACK_POINTER_SGPR == 32",
            "WAVEC_CONVENTION_SHADER_PS_PIXEL_INPUTS_POS_W_FLOAT_BIT == 11",
            r#"!strcmp(WAVEC_MESA3D_CONFIG_SECTION, ".AMDGPU.config")"#,
        ],
    );
}

#[test]
fn names_and_strings_stay_text() {
    let manual = manual_with(&[
        ("features.toml", r#"mine = { doc = "a | <b>{{c}}</b>\n# [d](e)" }"#),
        (
            "processors.toml",
            "[\"_x.y_\"]\ngeneration = \"gfx9\"\nelf_machine = 0xf0\nversion = [9, 9, 9]",
        ),
        ("abi/mesa3d.toml", r#"config.section = "*/ \" \\ ??/\n#error x""#),
    ])
    .unwrap();
    assert!(manual["features.md"].contains(r"| `mine` | a \| \<b\>{{c}}\</b\> \# \[d\](e) |"));
    assert!(manual["processors.md"].contains(r"| `_x.y_` |"));
    assert!(manual["abi/mesa3d.md"].contains(r#"| `section` | `*/ " \ ??/ #error x` |"#));
    #[cfg(unix)]
    assert_in_c(
        &manual[HEADER],
        &[
            r#"!strcmp(WAVEC_MESA3D_CONFIG_SECTION, "*/ \" \\ ?\?/\n#error x")"#,
            "WAVEC_X_Y_ELF_MACHINE == 0xf0",
        ],
    );
}

#[test]
fn two_names_that_are_one_in_c_are_refused() {
    let row = "[gfx9_generic]\ngeneration = \"gfx9\"\nelf_machine = 0xf0\nversion = [9, 9, 9]";
    let error = manual_with(&[("processors.toml", row)]).unwrap_err();
    assert_eq!(error.line, 4);
    assert!(
        error.cause.ends_with("are both `WAVEC_GFX9_GENERIC_ELF_MACHINE` in the C header"),
        "{error}"
    );
}
