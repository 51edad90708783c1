//! Labels, expressions, data, macros and the listing.

use super::*;
use expect_test::expect;

#[test]
fn branches_reach_named_and_numbered_labels_either_way() {
    assert_eq!(text("a: s_branch b\ns_branch a\nb: s_branch ."), "010082bffeff82bfffff82bf");
    assert_eq!(text("1: s_branch 1f\ns_branch 1b\n1: s_branch 1b"), "010082bffeff82bfffff82bf");
}

#[test]
fn a_branch_of_the_distance_that_goes_wrong_gets_a_nop() {
    let start = |processor, source: &str| {
        hex::encode(&section(&made(source, &options(processor, FileType::Object)), ".text")[..16])
    };
    // Padding the second gives the first that distance.
    let source = "s_branch a\ns_branch b\n.zero 4 * 61\na: .zero 8\nb:";
    assert_eq!(start("gfx1030", source), "3e0082bf3f0082bf0000000000000000");
    assert_eq!(start("gfx1010", source), "400082bf000080bf400082bf000080bf");
    assert_eq!(
        errors_with("s_branch . + 256", &options("gfx1010", FileType::Object)),
        ["1:10: gfx1010 cannot branch 63 words on; put an `s_nop` between"]
    );
}

#[test]
fn a_value_that_is_not_yet_known_takes_a_literal() {
    assert_eq!(text("n = 3\ns_mov_b32 s0, n"), "830080be");
    assert_eq!(text("s_mov_b32 s0, n\nn = 3"), "ff0080be03000000");
    assert_eq!(text("a: s_mov_b32 s0, (a - b) >> 32\nb:"), "ff0080beffffffff");
}

#[test]
fn an_expression_keeps_the_meaning_that_it_had_on_its_line() {
    assert_eq!(text(".byte x\nx = 1\ny = x + z\nx = 2\n.byte x, y\nz = 4"), "010205");
    assert_eq!(text("x = a - b\n.byte x\nx = 7\n.byte x\nb: .byte 0\na:"), "010700");
}

#[test]
fn operators_bind_as_in_the_gnu_assembler() {
    assert_eq!(
        text(".byte 1 + 2 | 4, 1 << 2 * 3, 1 < 2, max(1, 5, 3), or(1, 4), alignto(5, 4)"),
        "070cff050508"
    );
}

#[test]
fn long_and_wide_chains_of_symbols_are_followed() {
    let chain: String =
        (0..20_000).map(|n| format!("s{n}x = max(s{0}x, s{0}x) + 1\n", n + 1)).collect();
    assert_eq!(
        text(&format!("{chain}s20000x = 0\n.long s0x")),
        hex::encode(20_000u32.to_le_bytes())
    );
}

#[test]
fn data_has_the_size_and_order_that_its_directive_says() {
    assert_eq!(
        text(".short -2\n.float 1.5\n.asciz \"a;\\n\"\n.uleb128 300\n.sleb128 -65"),
        "feff0000c03f613b0a00ac02bf7f"
    );
    assert_eq!(text("a: .fill 2, 2, 0x1234\n.zero . - a, 7\n.org 9"), "341234120707070700");
}

#[test]
fn code_is_padded_with_instructions_unless_a_filler_is_given() {
    assert_eq!(text(".byte 1\n.p2align 3"), "01000000000080bf");
    assert_eq!(text(".byte 1\n.balign 4, 9\n.p2align 4,, 8"), "01090909");
}

#[test]
fn macros_take_defaults_names_and_the_rest() {
    let source = ".macro m a, b=5, c:vararg\n.byte \\a, \\b\n.ifnb \\c\n.byte \\c\n.endif\n.endm\n";
    assert_eq!(
        text(&format!("{source}m 1\nm 1 + 1 3\nm b=1, a=2\nm 1, 2, 3, 4")),
        "01050203020101020304"
    );
    assert_eq!(
        text(
            ".macro down n\n.if \\n == 0\n.exitm\n.endif\n.byte \\n\ndown (\\n - 1)\n.endm\ndown 3"
        ),
        "030201"
    );
}

#[test]
fn repetitions_and_conditions_nest() {
    assert_eq!(
        text("i = 0\n.rept 2\n.irp x, 1, 2\n.byte i + \\x\n.endr\ni = i + 16\n.endr"),
        "01021112"
    );
    assert_eq!(
        text(".if 0\n.if bad\n.else\nbad\n.endif\n.elseif 1\n.byte 1\n.else\nbad\n.endif"),
        "01"
    );
}

#[test]
fn comments_line_ends_and_a_byte_order_mark_change_nothing() {
    let plain = include_str!("../../examples/scale.s");
    let marked =
        format!("\u{feff}# first\r\n/* two\r\nlines */ // more\r\n{}", plain.replace('\n', "\r\n"));
    assert_eq!(object(&marked), object(plain));
}

#[test]
fn the_listing_is_llvm_s_and_keeps_the_good_lines() {
    let mut options = options("gfx900", FileType::Assembly);
    options.show_encoding = true;
    let source = "x = 3 + 4\n1: s_mov_b32 s0, x\nbad\ns_branch 1b\ns_mov_b32 s0, f@rel32@lo+4\n.long f-., 0x10";
    let assembled = wavec::assemble(source, &options);
    assert_eq!(assembled.errors.len(), 1);
    expect![[r#"
        	.amdgcn_target "amdgcn-amd-amdhsa--gfx900"
        .set x, 7
        .Ltmp0:
        	s_mov_b32 s0, 7                         ; encoding: [0x87,0x00,0x80,0xbe]
        	s_branch .Ltmp0                         ; encoding: [A,A,0x82,0xbf]
                                                ;   fixup A - offset: 0, value: .Ltmp0, kind: fixup_si_sopp_br
        	s_mov_b32 s0, f@rel32@lo+4              ; encoding: [0xff,0x00,0x80,0xbe,A,A,A,A]
                                                ;   fixup A - offset: 4, value: f@rel32@lo+4, kind: FK_PCRel_4
        .Ltmp1:
        	.long	f-.Ltmp1
        	.long	16
    "#]].assert_eq(&String::from_utf8(assembled.output).unwrap());
}

#[test]
fn bytes_that_are_no_instruction_are_data() {
    let options = options("gfx900", FileType::Assembly);
    let listing =
        wavec::disassemble(&hex::decode("ffffffff000081bf07").unwrap(), &options).unwrap();
    assert_eq!(listing, "\t.long 0xffffffff\n\ts_endpgm\n\t.byte 0x07\n");
    let assembled =
        wavec::disassemble_text("0x00,0x00 # cut\n0x81 191\n0x100\n[0 0 0x80 0xbf]", &options);
    assert_eq!(assembled.output, b"\ts_endpgm\n\ts_nop 0\n");
    assert_eq!(
        (assembled.errors[0].line(), assembled.errors[0].cause()),
        (Some(3), "a byte is at most 0xff")
    );
}

#[test]
fn a_carriage_return_ends_a_line_and_its_comment() {
    assert_eq!(text(".byte 1 ; one\r.byte 2 // two\r\n.byte 3\r"), "010203");
    assert_eq!(errors("\r\r\n.byte 256"), ["3:7: 256 does not fit in 8 bits"]);
    let bytes = "0 0 0x80 0xbf # one\r0 0 0x81 0xbf";
    let listing = wavec::disassemble_text(bytes, &options("gfx900", FileType::Assembly));
    assert_eq!(listing.into_result().unwrap(), b"\ts_nop 0\n\ts_endpgm\n");
}

#[test]
fn exitm_leaves_only_the_innermost_expansion() {
    assert_eq!(text(".macro m\n.rept 3\n.byte 1\n.exitm\n.endr\n.byte 2\n.endm\nm"), "0102");
    assert_eq!(text(".irp x, 1, 2, 3\n.if \\x == 2\n.exitm\n.endif\n.byte \\x\n.endr"), "01");
    assert_eq!(errors(".exitm"), ["1:1: `.exitm` is outside any macro"]);
}

#[test]
fn nan_has_llvms_bits() {
    assert_eq!(text(".float nan, -nan\n.double nan"), "ffffff7fffffffffffffffffffffff7f");
}

#[test]
fn a_name_that_looks_like_a_register_or_a_numbered_label_stays_a_name() {
    let source = r#"v_mov_b32 v1, "NAME"
        s_add_u32 s0, s0, "NAME"@rel32@lo+4
        s_mov_b32 s0, "NAME"
        s_branch "NAME"
        1: s_nop 0
        "NAME": s_endpgm"#;
    let expected = text(&source.replace("NAME", "plain"));
    for name in ["v0", "s1", "vcc", "exec_lo", "a0", "v0.l", "off", "12", "1f", "1b"] {
        let source = source.replace("NAME", name);
        assert_eq!(text(&source), expected, "{name}");
        let listing = made(&source, &options("gfx900", FileType::Assembly));
        assert_eq!(text(str::from_utf8(&listing).unwrap()), expected, "the listing of {name}");
    }
}
