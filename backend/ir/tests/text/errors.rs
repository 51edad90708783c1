//! What is refused, where, and with which words.

use crate::checked;
use expect_test::expect;
use wavec_ir::limits;

fn error(source: &str) -> String {
    let error = checked(source.as_bytes()).err().unwrap_or_else(|| panic!("accepted: {source}"));
    format!("{}:{}: {}\n", error.line, error.column, error.cause)
}

/// The error of each body, which starts on line 2.
fn errors_in_bodies(bodies: &[&str]) -> String {
    let header = "define void @function(i32 %count, ptr %p, float %x, i1 %c) {";
    bodies.iter().map(|body| error(&format!("{header}\n{body}\nret void\n}}"))).collect()
}

fn errors(modules: &[&str]) -> String {
    modules.iter().copied().map(error).collect()
}

#[test]
fn a_misspelling_is_answered_with_the_nearest_name() {
    expect![[r#"
        2:6: expected an instruction, found `getelemntptr`; did you mean `getelementptr`?
        2:11: expected a type, found `flaot`; did you mean `float`?
        2:14: the value `%cuont` is not defined; did you mean `%count`?
        2:10: the label `%exti` is not defined; did you mean `%exit`?
        2:11: `@fucntion` is not defined; did you mean `@function`?
        2:11: expected an integer predicate, found `ultt`; did you mean `ult`?
        2:22: expected a value of type `i32`, found `posion`; did you mean `poison`?
        2:17: `workgruop` is not a scope; did you mean `workgroup`?
    "#]]
    .assert_eq(&errors_in_bodies(&[
        "%a = getelemntptr i8, ptr %p, i32 1",
        "%a = fadd flaot %x, %x",
        "%a = add i32 %cuont, 1",
        "br label %exti\nexit:",
        "call void @fucntion()",
        "%a = icmp ultt i32 %count, 1",
        "%a = add i32 %count, posion",
        "fence syncscope(\"workgruop\") acquire",
    ]));
    expect![[r#"
        2:13: the type `%piont` is not defined; did you mean `%point`?
        1:1: expected a definition or declaration, found `defien`; did you mean `define`?
        1:8: expected a calling convention of this target, found `amdgpu_kernal`; did you mean `amdgpu_kernel`?
        2:19: expected a function attribute, found `nounwnd`; did you mean `nounwind`?
    "#]].assert_eq(&errors(&[
        "%point = type { i32 }\n@g = global %piont undef",
        "defien void @f() { ret void }",
        "define amdgpu_kernal void @f() { ret void }",
        "define void @f() #0 { ret void }\nattributes #0 = { nounwnd }",
    ]));
}

#[test]
fn types_are_checked() {
    expect![[r#"
        2:14: `%count` has type `i32`, but `i64` is expected
        2:1: `add` takes two integers of its result's type; here it takes `float`, `float` and gives `float`
        2:1: `zext` widens an integer; here it takes `i32` and gives `i8`
        2:10: this instruction cannot be `exact`
        2:21: `float` cannot hold `0.1` exactly
        2:21: expected a value of type `float`, found `1`
        2:14: `%b` has type `float`, but `i32` is expected
        2:1: `load` needs a pointer; here it takes `i32` and gives `i32`
        2:30: an alignment is a power of two up to 2^32
        2:47: this index must be a constant below 2
        2:1: `shufflevector` takes two vectors of one type and a constant vector of `i32` indices into them; here it takes `<2 x i8>`, `<2 x i8>`, `<1 x i32>` and gives `<1 x i8>`
        2:33: `{ i8 }` has no member 1
        2:1: `fma` takes three floats of its result's type; here it takes `float` and gives `float`
        2:1: this instruction has no result to name
        2:16: a constant of type `<2 x i8>` has 2 members
        2:5: this result has type `i32`, but `void` is expected
    "#]].assert_eq(&errors_in_bodies(&[
        "%a = add i64 %count, 1",
        "%a = add float %x, %x",
        "%a = zext i32 %count to i8",
        "%a = mul exact i32 %count, 3",
        "%a = fadd float %x, 0.1",
        "%a = fadd float %x, 1",
        "%a = add i32 %b, 1\n%b = fneg float %x",
        "%a = load i32, i32 %count",
        "%a = load i32, ptr %p, align 3",
        "%a = getelementptr { i8, i8 }, ptr %p, i32 0, i32 %count",
        "%a = shufflevector <2 x i8> undef, <2 x i8> undef, <1 x i32> <i32 4>",
        "%a = extractvalue { i8 } undef, 1",
        "%a = call float @llvm.fma.f32(float %x)",
        "%a = store i32 1, ptr %p",
        "store <2 x i8> <i8 1>, ptr %p",
        "ret i32 1",
    ]));
}

#[test]
fn control_flow_is_checked() {
    expect![[r#"
        3:1: the block before this does not end with a terminator
        2:0: the value of line 2 is not defined on every path to this use
        2:1: `%count` is defined twice
        2:10: `%count` is a value, not a label
        3:0: nothing may branch to the entry block
        7:0: the value of line 4 is not defined on every path to this use
        6:0: this phi has no value for the branch of line 2
        4:0: this phi lists a block that does not branch here
        4:25: this block already has another value
        5:0: a phi must come before the other instructions of its block
        2:0: `switch` cannot repeat a case; here it takes `i32`, `i32`, `i32`
    "#]]
    .assert_eq(&errors_in_bodies(&[
        "%a = add i32 1, 2\nnext:",
        "%a = add i32 %a, 1",
        "%count = add i32 1, 2",
        "br label %count",
        "top:\nbr label %top",
        "br i1 %c, label %a, label %b\na:\n%v = fneg float %x\nbr label %b\nb:\n%w = fneg float %v",
        "br i1 %c, label %a, label %b\na:\nbr label %b\nb:\n%v = phi i32 [ 1, %a ]",
        "br label %a\na:\n%v = phi i32 [ 1, %0 ], [ 2, %a ]",
        "br i1 %c, label %a, label %a\na:\n%v = phi i32 [ 1, %0 ], [ 2, %0 ]",
        "br label %a\na:\n%w = fneg float %x\n%v = phi i32 [ 1, %0 ]",
        "switch i32 %count, label %a [ i32 1, label %a i32 1, label %a ]\na:",
    ]));
}

#[test]
fn what_is_not_supported_is_refused_by_name() {
    expect![[r#"
        1:26: the instruction `indirectbr` is not supported
        1:9: the type `fp128` is not supported
        1:18: scalable vectors are not supported
        1:6: `thread_local` is not supported
        2:1: the alias `@h` is a second name that other modules see, which is not supported
        1:17: an initializer holds only numbers, and addresses plus offsets
        1:1: `module asm` is not supported
    "#]]
    .assert_eq(&errors(&[
        "define void @f(ptr %p) { indirectbr ptr %p, [] }",
        "declare fp128 @f()",
        "declare void @f(<vscale x 2 x i32>)",
        "@g = thread_local global i32 0",
        "@g = global i32 0\n@h = alias i32, ptr @g",
        "@g = global i32 ptrtoint (ptr @g to i32)",
        "\u{feff}module asm \"x\"",
    ]));
    assert!(checked(b"BC\xc0\xde").unwrap_err().cause.contains("bitcode"));
}

#[test]
fn a_module_that_is_cut_short_or_repeats_itself_is_refused() {
    expect![[r#"
        1:13: the body of `@f` has no closing `}`
        2:16: `!3` is not defined
        1:23: this string has no closing quote
        1:20: expected `,` or `)`, found the end of the input
        2:1: `@f` is defined twice
        2:13: this type has no size
        1:29: the alias `@a` never reaches a symbol
    "#]]
    .assert_eq(&errors(&[
        "define void @f() {\nret void\n",
        "define void @f() {\nret void, !dbg !3\n}",
        "@g = global [2 x i8] c\"a",
        "declare void @f(i32",
        "declare void @f()\n@f = global i8 0",
        "%t = type { %t }\n@g = global %t undef",
        "@a = internal alias i8, ptr @a\n@g = global ptr @a",
    ]));
}

#[test]
fn an_alias_that_cannot_become_its_target_s_name_is_refused() {
    expect![[r#"
        2:1: the alias `@h` may be replaced by another module, which is not supported
        3:1: the alias `@i` is a second name that other modules see, which is not supported
        2:1: the alias `@llvm.h` has a name that is reserved for intrinsics, which is not supported
    "#]]
    .assert_eq(&errors(&[
        "@g = internal global i32 0\n@h = weak alias i32, ptr @g",
        "@g = internal global i32 0\n@h = alias i32, ptr @g\n@i = alias i32, ptr @g",
        "@g = internal global i32 0\n@llvm.h = alias i32, ptr @g",
    ]));
}

#[test]
fn limits_are_errors() {
    let deep = 100_000;
    let array = format!("@g = global {}i8{} undef", "[1 x ".repeat(deep), "]".repeat(deep));
    let sum = format!("@g = global i8 {}", "add (i8 ".repeat(deep));
    let operand = format!("define i8 @f() {{ ret i8 {} }}", "add (i8 ".repeat(deep));
    let parameters = format!("@g = global {}", "void (".repeat(deep));
    let link = |n| format!("%t{} = type {{ %t{n} }}\n@g{n} = global %t{n} undef\n", n + 1);
    let chain =
        format!("%t0 = type {{}}\n{}", (0..2 * limits::NESTING).map(link).collect::<String>());
    for source in [array, sum, operand, parameters, chain] {
        assert!(error(&source).contains("nests more than 64 deep"), "{}", error(&source));
    }
    expect![[r#"
        1:13: an integer has 1 to 4095 bits
        1:14: a vector has 1 to 4096 elements
        1:38: a type here is over 2^48 bytes
        1:30: the initializers are larger than 256 MiB
        1:17: a value has at most 65536 dwords
        1:25: a value has at most 65536 dwords
    "#]]
    .assert_eq(&errors(&[
        "@g = global i4096 0",
        "@g = global <4097 x i8> undef",
        "@g = global [9999999999999999 x i64] undef",
        "@g = global [999999999 x i8] [i8 1]",
        "declare void @f([65537 x i8])",
        "declare void @f(<4096 x i4095>)",
    ]));
}

#[test]
fn a_name_adds_no_level_to_the_struct_that_it_stands_for() {
    let nest = |depth: u32, open: &str, close: &str| {
        let link = |n| format!("%t{n} = type {open} %t{} {close}\n", n + 1);
        format!(
            "@g = global %t0 undef\n{}%t{depth} = type i8",
            (0..depth).map(link).collect::<String>()
        )
    };
    assert!(wavec_ir::read(nest(limits::NESTING, "{", "}").as_bytes()).is_ok());
    for source in [nest(limits::NESTING + 1, "{", "}"), nest(100_000, "", "")] {
        assert!(error(&source).contains("nests more than 64 deep"));
    }
}

#[test]
fn a_type_that_doubles_at_every_level_is_read_once_a_level() {
    let level = |n| format!("%t{} = type {{ %t{n}, %t{n} }}\n", n + 1);
    let types: String = (0..30).map(level).collect();
    assert!(
        error(&format!("%t0 = type opaque\n{types}@g = global %t30 undef")).contains("no size")
    );
    assert!(
        crate::reprinted(&format!("%t0 = type {{ i8 }}\n{types}@g = global %t30 undef")).len()
            < 2000
    );
}
