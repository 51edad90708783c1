//! Each bad line gets its place and cause, and the assembler goes on.

use super::*;
use expect_test::expect;

#[test]
fn every_bad_line_is_reported() {
    let source = "\
s_endpgmm
v_add_nc_u32 v0, v1, v2
a: s_nop 0
a: s_branch nowhere
  s_branch nowhere
.globle a
.byte 256
.long 1 / 0
.long a * 2
.long a@rel33
.short outside
.long .Lmissing, 2f
x = y + 1
y = x
.p2align 99
.balign 3
.zero later
.section .text, \"aw\", @nobits
.endif
.endr
.include \"other.s\"
.ascii \"open
.error \"mine\"
.bss
s_nop 0
.if 1
/* open";
    expect![[r#"
        1:1: unknown instruction `s_endpgmm`; did you mean `s_endpgm`?
        2:1: gfx900 does not have the instruction `v_add_nc_u32`; did you mean `v_add_u32`?
        4:1: `a` is already defined
        5:12: `nowhere` is not defined
        6:1: unknown directive `.globle`; did you mean `.globl`?
        7:7: 256 does not fit in 8 bits
        8:7: the expression divides by zero
        9:7: an address can only have a number added, or an address of its own section subtracted
        10:7: unknown relocation `@rel33`; choose from @abs32@lo, @abs32@hi, @abs64, @rel32@lo, @rel32@hi, @rel64, @gotpcrel, @gotpcrel32@lo, @gotpcrel32@hi
        11:8: this address of `outside` does not go in 16 bits
        12:7: `.Lmissing` is not defined
        12:18: no label `2:` follows
        13:5: `y` is defined in terms of itself
        14:5: `y` is defined in terms of itself
        15:10: the logarithm of an alignment must be from 0 to 24, not 99
        16:9: an alignment must be a power of two
        17:7: the value is needed here, but `later` is not defined yet
        18:10: the section `.text` already has other flags
        19:1: `.endif` has no `.if`
        20:1: `.endr` has nothing to end
        21:1: `.include` is not supported: the assembler reads one file
        22:8: the string has no closing quote
        23:1: mine
        25:1: the section `.bss` can hold only zeros
        26:1: the condition has no `.endif`
        27:1: the comment has no `*/`"#]].assert_eq(&errors(source).join("\n"));
}

#[test]
fn a_fault_in_a_macro_names_the_line_that_uses_it() {
    let source = ".macro m r:req\n  s_mov_b32 \\r, 0\n.endm\nm s0\nm s999\nm\nm 1, 2\n.rept 1000\nbad\n.endr";
    expect![[r#"
        2:13: gfx900 does not have the register `s999` (in the macro used on line 5)
        6:1: the macro needs a value for `r`
        7:6: the macro has no parameter for this argument
        9:1: unknown instruction `bad`"#]]
    .assert_eq(&errors(source).join("\n"));
}

#[test]
fn a_branch_that_cannot_reach_is_refused() {
    assert_eq!(text("s_branch a\n.zero 131068\na:")[..8], *"ff7f82bf");
    assert_eq!(
        errors("s_branch a\n.zero 131072\na:"),
        ["1:10: a branch cannot reach 131072 bytes"]
    );
    assert_eq!(
        errors("s_branch a\n.byte 0\na:"),
        ["1:10: a branch must go a multiple of 4 bytes, not 1"]
    );
}

#[test]
fn input_past_a_limit_is_refused() {
    let cause = |source: &str| errors(source).concat();
    assert!(cause(".macro m\nm\nm\n.endm\nm").contains("nest over 100 deep"));
    assert!(cause(".rept 1 << 40\n.endr").contains("over 64 MiB"));
    assert!(cause(".macro m x\nm \\x\\x\\x\\x\n.endm\nm 1").contains("over 64 MiB"));
    assert!(cause(".fill 1 << 30, 8").contains("over 1 GiB"));
    assert!(cause(&format!(".long {}1", "(".repeat(100_000))).contains("operators deep"));
    assert!(
        cause(&format!(".amdgpu_metadata\na: {}\n.end_amdgpu_metadata", "[".repeat(100_000)))
            .contains("deep")
    );
}

#[test]
fn a_loadable_object_refuses_what_no_loader_can_do() {
    let source =
        "a: s_mov_b32 s0, missing@rel32@lo\ns_mov_b32 s0, a@abs32@lo\ns_branch b\n.data\nb:";
    expect![[r#"
        1:18: `missing` is not defined
        2:15: a loadable code object cannot hold 32 bits of the address of `a`
        3:10: a branch cannot leave its section"#]]
    .assert_eq(&errors_with(source, &options("gfx900", FileType::CodeObject)).join("\n"));
}

#[test]
fn a_file_for_another_target_is_refused() {
    expect![[r#"
        1:16: the file is for `amdgcn-amd-amdhsa--gfx900:xnack-`, but the target is `amdgcn-amd-amdhsa--gfx900`
        2:1: the triple amdgcn-amd-amdhsa has no `.amd_kernel_code_t`"#]].assert_eq(&errors(".amdgcn_target \"amdgcn-amd-amdhsa--gfx900:xnack-\"\n.amd_kernel_code_t\nx\n.end_amd_kernel_code_t").join("\n"));
}

#[test]
fn a_mistyped_file_never_panics() {
    let mut random = fastrand::Rng::with_seed(1);
    let files =
        [include_str!("../../examples/scale.s"), include_str!("../oracle/assembler/syntax.s")];
    for round in 0..600 {
        let mut source = files[round % 2].as_bytes().to_vec();
        for _ in 0..3 {
            let at = random.usize(..source.len());
            match random.u8(..3) {
                0 => drop(source.drain(at..source.len().min(at + random.usize(..12)))),
                1 => source[at] = source[random.usize(..source.len())],
                _ => source.insert(at, random.u8(..)),
            }
        }
        let file_type = [FileType::Assembly, FileType::Object, FileType::CodeObject][round % 3];
        let assembled = wavec::assemble(&source, &options("gfx900", file_type));
        assert!(
            assembled.errors.iter().all(|error| error.line().is_some()),
            "{:?}",
            assembled.errors
        );
        assert!(
            file_type == FileType::Assembly
                || assembled.output.is_empty() != assembled.errors.is_empty()
        );
    }
}

#[test]
fn another_kind_of_file_gets_one_error() {
    let options = options("gfx900", FileType::Assembly);
    for (file, cause) in
        [(object("s_nop 0"), "ELF object"), (b"\xff\xfea\0\n\0b\0".into(), "UTF-16")]
    {
        for made in [wavec::assemble(&file, &options), wavec::disassemble_text(&file, &options)] {
            assert!(matches!(&made.errors[..], [it] if it.cause().contains(cause)), "{made:?}");
        }
    }
}

#[test]
fn a_repeated_line_has_one_error() {
    assert_eq!(
        errors(".rept 1000\ns_nope\n.endr"),
        ["2:1: unknown instruction `s_nope`; did you mean `s_nop`?"]
    );
}

#[test]
fn the_padding_between_sections_counts_towards_the_limit() {
    let source = ".macro m\n.section .rodata.\\@\n.p2align 24\n.endm\n.rept 65\nm\n.endr";
    assert_eq!(
        errors_with(source, &options("gfx900", FileType::CodeObject)),
        ["3:10: the sections would have over 1 GiB (in the macro used on line 6)"]
    );
}

#[test]
fn a_kernel_of_a_loadable_object_is_aligned() {
    let kernel = "k: s_endpgm\n.rodata\n.amdhsa_kernel k\n.amdhsa_next_free_vgpr 1\n.amdhsa_next_free_sgpr 1\n.end_amdhsa_kernel";
    let options = options("gfx900", FileType::CodeObject);
    assert_eq!(
        errors_with(&format!("s_nop 0\n{kernel}"), &options),
        ["4:1: the code of `k` must be aligned: put `.p2align 8` before it"]
    );
    let dump = wavec::objdump(&made(kernel, &options), &Default::default()).unwrap();
    assert!(dump.contains("00 <k>:"), "{dump}");
}

#[test]
fn a_stated_target_that_cannot_be_is_refused_at_its_line() {
    let stating = |id: &str, rest: &str| {
        let source = format!("\n.amdgcn_target \"amdgcn-amd-amdhsa--{id}\"\n{rest}");
        errors_with(&source, &AssemblerOptions::default())
    };
    assert!(
        stating("gfx900:fast+", "")[0].starts_with("2:1: a target id of gfx900 has no `fast+`")
    );
    assert_eq!(
        stating("gfx9-generic", ".amdhsa_code_object_version 5"),
        ["3:29: gfx9-generic needs code object version 6 or later"]
    );
}

#[test]
fn nested_repetitions_past_the_limit_are_refused_before_they_start() {
    assert_eq!(
        errors(".rept 1000\n.rept 1000\n.rept 1000\nbad\n.endr\n.endr\n.endr"),
        ["1:1: macros and repetitions make over 64 MiB of text"]
    );
    for unread in [".if 0\n.rept 999999999\nbad\n.endr\n.endif", ".rept 999999999 * 0\nbad\n.endr"]
    {
        assert_eq!(text(&format!(".rept 2\n{unread}\n.byte 1\n.endr")), "0101");
    }
}
