//! Each test makes one mistake in the built-in description, and checks the file, the line and the cause reported.

use wavec_target_desc::controls::Controls;
use wavec_target_desc::instructions::InstructionSet;
use wavec_target_desc::processors::Tree;
use wavec_target_desc::{Files, Result, buffers, check, hazards, intrinsics, registers};

/// Everything in a description, as text.
fn load(files: &Files) -> Result<String> {
    let tree = Tree::load(files)?;
    let registers = registers::load(files, &tree)?;
    let hazards = hazards::load(files, &tree, &Controls::load(files, &tree, &registers)?)?;
    let set = InstructionSet::load(files, &tree)?;
    buffers::load(files, &tree)?;
    Ok(format!("{tree:?} {hazards:?} {set:?} {:?}", intrinsics::load(files, &set)?))
}

/// Replaces the first `old` in `path` with `new`, and expects an error on that line that starts with `cause`.
#[track_caller]
fn refuses(path: &str, old: &str, new: &str, cause: &str) {
    let mut files = Files::built_in().unwrap();
    let text = files.get(path).unwrap().text().to_owned();
    let line = 1 + text[..text.find(old).expect("the text to replace")].matches('\n').count();
    files.insert(path, &text.replacen(old, new, 1));
    let error = check(&files).expect_err("the mistake went unnoticed").to_string();
    assert!(error.starts_with(&format!("{path}:{line}: {cause}")), "line {line}: {error}");
}

const VOP2: &str = "instructions/vop2.toml";
const ADD: &str = r#"v_add_f32 = { operands = "f32 <- f32, f32", commutes = true"#;

#[test]
fn an_unknown_key_is_refused() {
    refuses(VOP2, ADD, &ADD.replace("commutes", "comutes"), "unknown field `comutes`");
    refuses("generations/gfx11.toml", "inherits", "extends", "unknown field `extends`");
}

#[test]
fn an_unknown_feature_is_refused_with_the_nearest_name() {
    let cause = "unknown feature `dual_isue`; did you mean `dual_issue`?";
    refuses("generations/gfx11.toml", "dual_issue", "dual_isue", cause);
    refuses(
        "hazards.toml",
        r#"needs = "xnack""#,
        r#"needs = "replay""#,
        "unknown feature `replay`",
    );
}

#[test]
fn an_alias_may_not_be_another_instructions_name() {
    let alias = r#"gfx11 = ["v_mul_legacy_f32"]"#;
    refuses(VOP2, alias, r#"gfx11 = ["v_add_f32"]"#, "`v_mul_legacy_f32` overlaps `v_add_f32`");
}

#[test]
fn every_other_kind_of_name_is_checked() {
    refuses("generations/gfx11.toml", "scratch_granule", "scratch_unit", "unknown limit");
    refuses("processors.toml", r#""gfx11""#, r#""gfx99""#, "unknown generation `gfx99`");
    refuses(VOP2, "{ gfx9 =", "{ gfx09 =", "unknown generation `gfx09`");
    refuses(VOP2, r#"format = "vop2""#, r#"format = "vop7""#, "unknown format `vop7`");
    refuses(VOP2, r#"cost = "valu""#, r#"cost = "free""#, "unknown cost class `free`");
    refuses(VOP2, r#""no_vop3""#, r#""short""#, "unknown property `short`");
    refuses(VOP2, ADD, &ADD.replace("<- f32", "<- f33"), "unknown operand type `f33`");
    refuses("intrinsics.toml", r#""v_rcp_f32""#, r#""v_recip_f32""#, "unknown instruction");
    refuses("hazards.toml", r#""va_vdst""#, r#""va_dst""#, "unknown dependency `va_dst`");
}

#[test]
fn overlapping_fields_are_refused() {
    let cause = "field `src1` overlaps `src0` on gfx";
    refuses("formats.toml", r#"src1 = "15:8""#, r#"src1 = "15:7""#, cause);
    let cause = "field `op` overlaps the fixed bits";
    refuses("formats.toml", r#"op = "29:23""#, r#"op = "30:23""#, cause);
    let cause = "field `lgkm` overlaps `vm` on gfx11";
    refuses("controls.toml", r#"lgkm = ["9:4"]"#, r#"lgkm = ["10:4"]"#, cause);
}

#[test]
fn a_field_that_moves_onto_an_inherited_one_is_refused() {
    let cause = "field `dlc` overlaps `base` on gfx11";
    refuses("formats.toml", r#"{ dlc = "13", glc = "14" }"#, r#"{ dlc = "5", glc = "14" }"#, cause);
}

#[test]
fn overlapping_opcodes_are_refused() {
    let cause = "`v_new` overlaps `v_add_f32`: both have vop2 opcode 0x1 on gfx9";
    refuses(
        VOP2,
        "v_sub_f32 = ",
        "v_new = { opcode = { gfx9 = 1, gfx10 = false } }\nv_sub_f32 = ",
        cause,
    );
}

#[test]
fn an_opcode_that_a_derived_form_has_is_refused() {
    let row = "v_new = { opcode = { gfx11 = \"vop3 0x103\" } }\nv_sub_f32 = ";
    refuses(
        VOP2,
        "v_sub_f32 = ",
        row,
        "`v_new` overlaps `v_add_f32`: both have vop3 opcode 0x103 on gfx11",
    );
}

#[test]
fn an_opcode_too_large_for_its_field_is_refused() {
    let row = "v_new = { opcode = { gfx11 = 0x40 } }\nv_sub_f32 = ";
    refuses(VOP2, "v_sub_f32 = ", row, "opcode 0x40 does not fit vop2 on gfx11");
}

#[test]
fn commuting_must_be_mutual() {
    let cause = "`v_mul_f32` does not commute back to `v_add_f32`";
    refuses(VOP2, ADD, &ADD.replace("true", r#""v_mul_f32""#), cause);
}

#[test]
fn overlapping_registers_are_refused() {
    refuses("registers.toml", "gfx10 = 125, gfx11 = 124", "gfx10 = 125", "`null` overlaps `m0`");
}

#[test]
fn an_inheritance_cycle_is_refused() {
    let mut files = Files::built_in().unwrap();
    files.insert("generations/a.toml", "format_version = 1\ninherits = \"b\"");
    files.insert("generations/b.toml", "format_version = 1\ninherits = \"a\"");
    let error = Tree::load(&files).unwrap_err();
    assert_eq!(error.to_string(), "generations/b.toml:2: inheritance cycle: a -> b -> a");
}

#[test]
fn a_processor_whose_hazards_are_not_listed_is_refused() {
    let cause = "the hazards of gfx1100 are not covered";
    refuses("hazards.toml", r#", "gfx11","#, ",", cause);
}

#[test]
fn a_branch_of_the_tree_inherits_from_its_parent_only() {
    let mut files = Files::built_in().unwrap();
    files.insert("generations/side.toml", "format_version = 1\ninherits = \"gfx9\"");
    let tree = Tree::load(&files).unwrap();
    let set = InstructionSet::load(&files, &tree).unwrap();
    let side = tree.generations.iter().position(|generation| generation.name == "side").unwrap();
    let on_side = |name: &str| {
        let instruction = set.instructions.iter().find(|it| it.name == name).unwrap();
        instruction.encodings[side].as_ref().map(|it| (it.code, it.spelling.as_str()))
    };
    assert_eq!(on_side("v_add_nc_u32"), Some((0x34, "v_add_u32")));
    assert_eq!(on_side("v_xor3_b32"), None);
}

#[test]
fn crlf_and_a_byte_order_mark_change_nothing() {
    let clean = Files::built_in().unwrap();
    let mut saved = clean.clone();
    for file in clean.under("instructions").chain(clean.under("generations")) {
        saved.insert(&file.path, &format!("\u{feff}{}", file.text().replace('\n', "\r\n")));
    }
    assert!(load(&saved).unwrap() == load(&clean).unwrap());
}

#[test]
fn each_name_of_a_cache_policy_has_a_bit_of_its_own() {
    refuses("buffers.toml", "dlc = 2", "dlc = 1", "two names have the same bit");
    refuses("buffers.toml", "dlc = 2", "dlc = 8", "a cache bit lies in the low byte");
}

#[test]
fn a_mistake_in_a_sequence_is_refused() {
    const FILE: &str = "sequences.toml";
    refuses(FILE, r#""INSTRUCTION 2""#, r#""s_nop 2""#, "a text has `INSTRUCTION` once");
    refuses(FILE, "ds_gws_init $0", "ds_gws_start $0", "unknown instruction `ds_gws_start`");
    refuses(FILE, "llvm.get.fpmode", "get.fpmode", "an intrinsic's name starts with `llvm.`");
}
