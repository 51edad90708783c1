//! The mistakes of someone who describes a chip. Each is one edit of the guide's overlay, and is reported on its line.

use std::path::Path;

use wavec_target_desc::files::read_folder;
use wavec_target_desc::{Files, Result, check};

const GENERATION: &str = "generations/wren.toml";
const PROCESSOR: &str = "processors.toml";
const HAZARDS: &str = "hazards.toml";
const INSTRUCTIONS: &str = "instructions/wren.toml";
const INTRINSICS: &str = "intrinsics.toml";

fn check_with(path: &str, edit: impl FnOnce(&mut String)) -> Result<()> {
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/wren");
    let mut texts = read_folder(&example, "toml")?;
    edit(texts.entry(path.into()).or_insert("format_version = 1\n".into()));
    let mut files = Files::built_in()?;
    files.overlay_texts("mine".as_ref(), texts)?;
    check(&files)
}

/// Replaces the first `old` with `new` or, with no `old`, adds `new` as the last line.
#[track_caller]
fn refuses(path: &str, old: &str, new: &str, cause: &str) {
    let mut line = 0;
    let result = check_with(path, |text| {
        let at =
            if old.is_empty() { text.len() } else { text.find(old).expect("the text to replace") };
        line = 1 + text[..at].matches('\n').count();
        text.replace_range(at..at + old.len(), new);
    });
    let error = result.expect_err("the mistake went unnoticed");
    assert_eq!(
        (Path::new(&error.file), error.line),
        (&*Path::new("mine").join(path), line),
        "{error}"
    );
    assert!(error.cause.contains(cause), "{error}");
}

#[test]
fn a_name_of_the_wrong_kind_is_traced_to_the_right_one() {
    refuses(
        GENERATION,
        r#""gfx9""#,
        r#""gfx900""#,
        "that is a processor, whose generation is `gfx9`",
    );
    refuses(INSTRUCTIONS, "wren = false", "wren1 = false", "whose generation is `wren`");
    refuses(INSTRUCTIONS, "v_lshl_add_u32", "v_add_u32", "that is a spelling of `v_add_nc_u32`");
    refuses(INSTRUCTIONS, "v_lshl_add_u32", "v_lshl_ad_u32", "did you mean `v_lshl_add_u32`?");
}

#[test]
fn a_value_of_the_wrong_shape_is_shown_the_right_one() {
    refuses(INSTRUCTIONS, ".wren = 0x2c0", " = 0x2c0", "`opcode.GENERATION = VALUE`");
    refuses(INSTRUCTIONS, ".opcode.wren = false", " = false", "`NAME.opcode.GENERATION = false`");
    refuses(INSTRUCTIONS, "[change]", "[changes]", "goes under `[change]`");
    refuses(INSTRUCTIONS, "[[group]]", "[group]", "write `[[group]]`");
    refuses(
        INTRINSICS,
        r#""llvm.wren.mad""#,
        "llvm.wren.mad",
        "put the intrinsic's name in quotes",
    );
    refuses(HAZARDS, "covers.append", "covers", "this replaces our list; use `covers.append`");
    refuses(HAZARDS, r#"["wren"]"#, r#""wren""#, "`append` takes an array");
    refuses(PROCESSOR, "0xf0", "0x1f0", "expected a number from 0 to 255");
    refuses(PROCESSOR, "[wren1]", r#"["wren:1"]"#, "a processor's name has only letters");
    refuses("limits.toml", "", "vgprs = 64", "a processor gives values under `[limits]`");
}

#[test]
fn an_opcode_must_be_free_and_its_format_must_hold_the_sources() {
    refuses(INSTRUCTIONS, "0x2c0", "0x286", "both have vop3 opcode 0x286 on wren");
    refuses(INSTRUCTIONS, "0x2c0", r#""vop1 0x70""#, "has more sources than vop1 holds on wren");
    refuses("formats.toml", "", "vop3.layout.wren.fields.op = false", "does not fit vop3 on wren");
}

#[test]
fn what_the_compiler_cannot_do_without_must_stay() {
    refuses(
        PROCESSOR,
        "",
        "limits.sgprs = 72",
        "has more `sgprs` than its generation has codes for",
    );
    refuses("abi/none.toml", "", "kernel.user_sgprs = []", "must have `kernarg_segment_ptr`");
    refuses("registers.toml", "", "registers.vcc.code.wren = false", "wren1 must have `vcc`");
    refuses(INSTRUCTIONS, "v_lshl_add_u32", "s_endpgm", "wren1 must have `s_endpgm`");
    refuses(
        GENERATION,
        "vgprs = 64",
        "vgprs = 16",
        "`vgprs` is 16 on wren1, and must be from 32 to 256",
    );
    refuses(
        GENERATION,
        "vgprs = 64",
        "vgprs = 63",
        "must be a multiple of `vgpr_encoding_granule`",
    );
    refuses(GENERATION, "simd = 128", "simd = 32", "must be at least `vgprs`, which is 64");
    let cause = "wren1 has the feature `dual_issue`, so it must have the format `vopd`";
    refuses(GENERATION, "[limits]", "features.dual_issue = true\n[limits]", cause);
}

#[test]
fn an_intrinsic_that_the_compiler_could_not_honour_is_refused() {
    refuses(INTRINSICS, "llvm.wren", "wren", "an intrinsic's name starts with `llvm.`");
    refuses(INTRINSICS, "v_mad_u32", "s_add_u32", "is no vector ALU instruction");
    refuses(INTRINSICS, "v_mad_u32", "v_readlane_b32", "has no result for each lane");
}

#[test]
fn what_rustc_would_refuse_is_refused_first() {
    refuses("features.toml", "", r#"match = { doc = "" }"#, "`match` is a keyword of Rust");
    refuses("features.toml", "", r#"sdwa_ = { doc = "" }"#, "are one name in Rust");
    refuses("instructions/export.toml", "", "group = []", "this drops the instruction `exp`");
}
