//! What each construct becomes.

use crate::{SAMPLE, module, reprinted};
use expect_test::expect;
use wavec_ir::{AddressInData, GlobalId, Initializer, Space, SymbolId};

/// The instructions that `body` becomes in a function with these parameters.
fn lowered(params: &str, body: &str, rest: &str) -> String {
    let text = reprinted(&format!("define void @f({params}) {{\n{body}\nret void\n}}\n{rest}"));
    let insts = text.lines().filter_map(|line| line.strip_prefix("  "));
    insts.filter(|&line| line != "ret void").map(|line| format!("{line}\n")).collect()
}

fn initializer(source: &str) -> Initializer {
    module(source).globals[GlobalId(0)].initializer.clone()
}

fn bytes(constant: &str) -> Vec<u8> {
    match initializer(&format!("@g = global {constant}")) {
        Initializer::Bytes { bytes, .. } => bytes,
        other => panic!("{constant} gave {other:?}"),
    }
}

#[test]
fn the_sample_keeps_all_that_code_generation_needs() {
    expect_test::expect_file!["sample.printed.ll"].assert_eq(&reprinted(SAMPLE));
}

#[test]
fn an_address_adds_each_variable_index_and_then_the_constants() {
    let body = "%a = getelementptr inbounds [5 x { i8, i32, i32 }], ptr %p, i32 %i, i64 %j, i32 2
                %b = getelementptr nuw i64, ptr addrspace(3) %q, i64 %j
                %c = getelementptr [4 x i16], ptr addrspace(3) %q, i8 -1, i32 1";
    expect![[r#"
        %5 = sext i32 %2 to i64
        %6 = mul nsw i64 %5, 60
        %7 = getelementptr inbounds i8, ptr %0, i64 %6
        %8 = mul nsw i64 %3, 12
        %9 = getelementptr inbounds i8, ptr %7, i64 %8
        %10 = getelementptr inbounds i8, ptr %9, i64 8
        %11 = trunc i64 %3 to i32
        %12 = shl nuw i32 %11, 3
        %13 = getelementptr nuw i8, ptr addrspace(3) %1, i32 %12
        %14 = getelementptr i8, ptr addrspace(3) %1, i32 -6
    "#]]
    .assert_eq(&lowered("ptr %p, ptr addrspace(3) %q, i32 %i, i64 %j", body, ""));
}

#[test]
fn moving_a_constant_past_a_signed_index_drops_inbounds() {
    let body = "%a = getelementptr inbounds [8 x i8], ptr %p, i64 1, i64 %i
                %b = getelementptr inbounds nuw [8 x i8], ptr %p, i64 1, i64 %i";
    expect![[r#"
        %3 = getelementptr i8, ptr %0, i64 %1
        %4 = getelementptr i8, ptr %3, i64 8
        %5 = getelementptr inbounds nuw i8, ptr %0, i64 %1
        %6 = getelementptr inbounds nuw i8, ptr %5, i64 8
    "#]]
    .assert_eq(&lowered("ptr %p, i64 %i", body, ""));
}

#[test]
fn a_vector_of_indices_spreads_the_pointer() {
    let body = "%a = getelementptr { i32, i32 }, ptr %p, <2 x i64> %i, <2 x i32> splat (i32 1)";
    expect![[r#"
        %3 = insertelement <2 x ptr> undef, ptr %0, i32 0
        %4 = shufflevector <2 x ptr> %3, <2 x ptr> undef, <2 x i32> zeroinitializer
        %5 = shl <2 x i64> %1, <i64 3, i64 3>
        %6 = getelementptr i8, <2 x ptr> %4, <2 x i64> %5
        %7 = getelementptr i8, <2 x ptr> %6, <2 x i64> <i64 4, i64 4>
    "#]]
    .assert_eq(&lowered("ptr %p, <2 x i64> %i", body, ""));
}

#[test]
fn a_constant_expression_is_computed_once_in_the_entry_block() {
    let store = "store <2 x i32> <i32 1, i32 ptrtoint (ptr addrspace(3) @g to i32)>, ptr %p";
    let body = format!(
        "br label %next\nnext:\n{store}\nstore i32 ptrtoint (ptr addrspace(3) @g to i32), ptr %p"
    );
    expect![[r#"
        %2 = ptrtoint ptr addrspace(3) @g to i32
        %3 = insertelement <2 x i32> <i32 1, i32 undef>, i32 %2, i32 1
        br label %4
        store <2 x i32> %3, ptr %0, align 8
        store i32 %2, ptr %0, align 4
    "#]]
    .assert_eq(&lowered("ptr %p", &body, "@g = addrspace(3) global i32 undef"));
}

#[test]
fn compare_and_exchange_joins_its_orderings_and_builds_its_pair() {
    let body = "%a = cmpxchg weak ptr %p, i32 1, i32 2 release acquire, !noalias.addrspace !0";
    expect![[r#"
        %"2 pair" = cmpxchg ptr %0, i32 1, i32 2 acq_rel acquire, align 4, !noalias.addrspace !{i32 5, i32 6}
        %2 = extractvalue { i32, i1 } %"2 pair", 0
        %3 = icmp eq i32 %2, 1
        %4 = insertvalue { i32, i1 } undef, i32 %2, 0
        %5 = insertvalue { i32, i1 } %4, i1 %3, 1
    "#]].assert_eq(&lowered("ptr %p", body, "!0 = !{i32 5, i32 6}"));
}

#[test]
fn typed_pointers_and_old_intrinsic_names_read_as_their_successors() {
    let body = "%b = bitcast %list addrspace(1)* %p to i8 addrspace(1)*
        call void @llvm.memcpy.p1i8.p0i8.i64(i8 addrspace(1)* align 4 %b, i8* %q, i64 8, i1 false)
        %c = call i32 @llvm.amdgcn.atomic.inc.i32.p3i32(i32 addrspace(3)* null, i32 9, i32 2, i32 0, i1 false)
        %d = load %list, %list addrspace(1)* %p
        call void bitcast (void (i32*)* @g to void (i8*)*)(i8* %q)";
    let rest = "%list = type { [2 x %list]*, void (%list)* }\ndeclare void @g(i32*)";
    expect![[r#"
        call void @llvm.memcpy.p1.p0.i64(ptr addrspace(1) align 4 %0, ptr align 1 %1, i64 8, i1 false)
        %3 = atomicrmw uinc_wrap ptr addrspace(3) null, i32 9 syncscope("agent") monotonic, align 4
        %4 = load { ptr, ptr }, ptr addrspace(1) %0, align 8
        call void @g(ptr %1)
    "#]].assert_eq(&lowered("%list addrspace(1)* %p, i8* %q", body, rest));
}

#[test]
fn an_intrinsics_name_may_spell_its_type_out() {
    let wanted = "%2 = call half @llvm.sqrt.f16(half %0)\n";
    assert_eq!(lowered("half %x", "call half @llvm.sqrt.half(half %x)", ""), wanted);
}

#[test]
fn debug_information_and_hints_leave_nothing() {
    let body =
        "call void @llvm.dbg.value(metadata i32 %x, metadata !0, metadata !DIExpression()), !dbg !0
                #dbg_value(i32 %x, !0, !DIExpression(DW_OP_deref), !0)
                call void @llvm.assume(i1 true) [ \"align\"(ptr %p, i64 8) ]
                %y = call i32 @llvm.expect.i32(i32 %x, i32 1)
                store i32 %y, ptr %p";
    let rest = "!0 = distinct !DILocalVariable(name: \"a)b\", line: 1)";
    assert_eq!(lowered("i32 %x, ptr %p", body, rest), "store i32 %0, ptr %1, align 4\n");
}

#[test]
fn a_call_that_disagrees_with_its_callee_is_indirect() {
    let module =
        module("declare void @g(i32)\ndefine void @f() { call void @g(i32 inreg 1) ret void }");
    let signatures = &module.functions.last().unwrap().body.as_ref().unwrap().signatures;
    assert!(signatures[0].params[0].inreg);
}

#[test]
fn unnamed_values_take_the_next_number_and_numbers_may_skip() {
    let body = "add i32 %0, 1\n%4000000000 = add i32 %2, 2\nadd i32 %4000000000, 3";
    let wanted = "%2 = add i32 %0, 1\n%3 = add i32 %2, 2\n%4 = add i32 %3, 3\n";
    assert_eq!(lowered("i32", body, ""), wanted);
}

#[test]
fn initializers_follow_the_data_layout() {
    assert_eq!(bytes("{ i8, i32 } { i8 1, i32 -2 }"), [1, 0, 0, 0, 0xfe, 0xff, 0xff, 0xff]);
    assert_eq!(bytes("<{ i8, i16 }> <{ i8 1, i16 258 }>"), [1, 2, 1]);
    assert_eq!(
        bytes("[2 x <3 x i8>] [<3 x i8> splat (i8 7), <3 x i8> undef]"),
        [7, 7, 7, 0, 0, 0, 0, 0]
    );
    assert_eq!(bytes("<3 x i3> <i3 1, i3 -1, i3 4>"), [0b0011_1001, 1]);
    assert_eq!(bytes("i72 -2"), [&[0xfe], &[0xff; 8][..], &[0; 7]].concat());
    assert_eq!(bytes("[3 x i8] c\"\\\\\\0aA\""), b"\\\nA");
    assert_eq!(bytes("ptr addrspace(5) addrspacecast (ptr null to ptr addrspace(5))"), [0xff; 4]);
    let null = "ptr addrspace(3) inttoptr (i32 -1 to ptr addrspace(3))";
    assert_eq!(
        initializer(&format!("@g = global ptr addrspacecast ({null} to ptr)")),
        Initializer::Zero
    );
    assert_eq!(initializer("@g = global [2 x i8] [i8 0, i8 0]"), Initializer::Zero);
}

#[test]
fn floats_keep_every_bit() {
    assert_eq!(bytes("half 0x3FF8000000000000"), 0x3e00u16.to_le_bytes());
    assert_eq!(bytes("bfloat -2.0"), 0xc000u16.to_le_bytes());
    assert_eq!(bytes("float 0x36A0000000000000"), 1u32.to_le_bytes());
    assert_eq!(bytes("float 0xFFF0000020000000"), 0xff80_0001u32.to_le_bytes());
    assert_eq!(bytes("double 1.0e-01"), 0.1f64.to_le_bytes());
}

#[test]
fn an_initializer_may_point_into_a_later_variable() {
    let source = "@g = global { i8, ptr } { i8 0, ptr addrspacecast (ptr addrspace(1)
                      getelementptr ([4 x i32], ptr addrspace(1) @h, i32 1, i32 -6) to ptr) }
                  @h = addrspace(1) global i32 0";
    let target = SymbolId::Global(GlobalId(1));
    let addresses = vec![AddressInData { offset: 8, target, addend: -8, space: Space::FLAT }];
    assert_eq!(initializer(source), Initializer::Bytes { bytes: vec![0; 16], addresses });
}

#[test]
fn line_ends_a_byte_order_mark_and_spacing_change_nothing() {
    let clean = reprinted(SAMPLE);
    assert_eq!(reprinted(&format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n"))), clean);
    assert_eq!(reprinted(&SAMPLE.replace('\n', " ; }\r")), clean);
    assert_eq!(reprinted(&SAMPLE.replace(", i", "\t,/* \"} */i").replace(" = ", "=")), clean);
    assert_eq!(reprinted(&SAMPLE.replace("\n  ", "\n").replace(" = c", "\n=\nc")), clean);
}
