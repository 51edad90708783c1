//! Kernel descriptors and metadata.

use super::*;
use expect_test::expect;

fn kernel(directives: &str) -> String {
    let lines: String = directives.split(", ").map(|it| format!(".amdhsa_{it}\n")).collect();
    format!("k: s_endpgm\n.rodata\n.amdhsa_kernel k\n{lines}.end_amdhsa_kernel\n")
}

/// The descriptor's three resource words and its properties.
fn words(processor: &str, directives: &str) -> [u32; 4] {
    let bytes =
        section(&made(&kernel(directives), &options(processor, FileType::Object)), ".rodata");
    [44, 48, 52, 56].map(|at| u32::from_le_bytes(*bytes[at..].first_chunk().unwrap()))
}

#[test]
fn the_example_runs() {
    let (source, launches) =
        (include_str!("../../examples/scale.s"), include_str!("../../examples/scale.json"));
    let mut options = AssemblerOptions::default();
    let run = |options: &AssemblerOptions| {
        wavec::run(&made(source, options), launches, &wavec::RunOptions::default())
    };
    assert_eq!(run(&options).unwrap().launches, 1);
    options.symbols.push(("FACTOR".into(), 2));
    assert!(run(&options).is_err());
}

#[test]
fn a_descriptor_has_each_generation_s_defaults_and_granules() {
    let counts = "next_free_vgpr 33, next_free_sgpr 20";
    assert_eq!(words("gfx900", counts), [0, 0x00ac_00c8, 0x80, 0]);
    assert_eq!(words("gfx600", "next_free_vgpr 1, next_free_sgpr 104")[1], 0x00ac_0300);
    assert_eq!(words("gfx1030", counts), [0, 0xe0ac_0004, 0x80, 0x400]);
    assert_eq!(
        words("gfx1201", &format!("{counts}, inst_pref_size 255, round_robin_scheduling 1")),
        [0xff0, 0xe02c_0004, 0x80, 0x400]
    );
    let more = "accum_offset 12, tg_split 1, user_sgpr_kernarg_segment_ptr 1, user_sgpr_kernarg_preload_length 3";
    assert_eq!(
        words("gfx90a", &format!("{counts}, {more}")),
        [0x1_0002, 0x00ac_00c4, 0x8a, 0x3_0008]
    );
}

#[test]
fn the_next_free_registers_follow_the_instructions() {
    let source = "
        s_load_dwordx2 s[20:21], s[0:1], 0
        image_load v0, [v4, v9], s[0:7] dmask:1 dim:SQ_RSRC_IMG_2D
        .data
        .byte .amdgcn.next_free_vgpr, .amdgcn.next_free_sgpr, .amdgcn.gfx_generation_minor";
    assert_eq!(section(&made(source, &options("gfx1030", FileType::Object)), ".data"), [10, 22, 3]);
}

#[test]
fn a_descriptor_may_use_symbols_that_are_set_later() {
    let later =
        kernel("next_free_vgpr totalnumvgprs(a,v), accum_offset alignto(v,4), next_free_sgpr 0");
    let [later, known] =
        [later + "a = 3\nv = 5", kernel("next_free_vgpr 11, accum_offset 8, next_free_sgpr 0")];
    let descriptor =
        |source: &str| section(&made(source, &options("gfx942", FileType::Object)), ".rodata");
    assert_eq!(descriptor(&later), descriptor(&known));
}

#[test]
fn a_bad_descriptor_says_which_directive_is_wrong() {
    let cases = [
        ("gfx900", "next_free_vgpr 1"),
        ("gfx900", "next_free_vgpr 257, next_free_sgpr 1"),
        ("gfx900", "next_free_vgpr 1, next_free_sgpr 103"),
        ("gfx900", "next_free_vgpr 1, next_free_vgpr 1, acum_offset 4, accum_offset 4, ieee_mod 1"),
        ("gfx900", "next_free_vgpr n, next_free_sgpr 1"),
        ("gfx900", "next_free_vgpr 1, next_free_sgpr 1, ieee_mode 2"),
        ("gfx900", "next_free_vgpr 1, next_free_sgpr 1, user_sgpr_queue_ptr 1, user_sgpr_count 1"),
        ("gfx90a", "next_free_vgpr 4, next_free_sgpr 1, accum_offset 8"),
        ("gfx1201", "next_free_vgpr 1, next_free_sgpr 1, ieee_mode 1"),
    ];
    let found = cases
        .map(|(processor, it)| errors_with(&kernel(it), &options(processor, FileType::Object)));
    expect![[r#"
        3:1: the kernel needs `.amdhsa_next_free_sgpr`
        4:24: the value may be at most 256, not 257
        5:24: the value may be at most 102, not 103
        5:1: the kernel already has this directive
        6:1: unknown directive `.amdhsa_acum_offset`
        7:1: gfx900 has no `.amdhsa_accum_offset` in code object version 6
        8:1: unknown directive `.amdhsa_ieee_mod`; did you mean `.amdhsa_ieee_mode`?
        4:24: `n` is not defined
        6:19: the value must be from 0 to 1, not 2
        7:25: the kernel's inputs take 2 user SGPRs
        6:22: the value may be at most 4 with these VGPRs, not 8
        6:1: gfx1201 has no `.amdhsa_ieee_mode` in code object version 6"#]]
    .assert_eq(&found.concat().join("\n"));
}

#[test]
fn metadata_means_the_same_in_either_of_yaml_s_styles() {
    let note = |yaml: &str| {
        section(&object(&format!(".amdgpu_metadata\n{yaml}\n.end_amdgpu_metadata")), ".note")
    };
    let indented = "---\namdhsa.kernels: []\namdhsa.version:\n- 1 # major\n- 0x2\nx:\n  a: 'it''s; 12'\n  b:\n    - - !str 12\n...";
    let bracketed = "{ x: { b: [['12']], a: \"it's\\x3b 12\" },\n amdhsa.version: [1, 2,], amdhsa.kernels: [] }";
    assert_eq!(note(indented), note(bracketed));
    let root = rmpv::decode::read_value(&mut &note(indented)[20..]).unwrap();
    assert_eq!(
        root.to_string(),
        r#"{"amdhsa.kernels": [], "amdhsa.version": [1, 2], "x": {"a": "it's; 12", "b": [["12"]]}}"#
    );
}

#[test]
fn bad_metadata_has_its_line_and_column() {
    let cases = [
        "a: 1\n  b: 2",
        "a: 1\na: 2",
        "a: [1, 2",
        "a: 'open",
        "a:\nb: 1",
        "a: *b",
        "amdhsa.version: [1, 2]\namdhsa.kernels:\n- .name: k",
    ];
    let found =
        cases.map(|yaml| errors(&format!(".amdgpu_metadata\n{yaml}\n.end_amdgpu_metadata")));
    expect![[r#"
        3:3: this does not line up with the map or list that it would be in
        3:1: the map already has the key "a"
        3:1: expected `,` or `]`
        2:4: the string has no closing quote
        2:1: the key "a" has no value
        2:4: metadata cannot use YAML's `*`; put text in quotes
        1:1: the metadata lacks `.symbol`"#]]
    .assert_eq(&found.concat().join("\n"));
}
