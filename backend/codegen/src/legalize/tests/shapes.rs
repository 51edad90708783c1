//! What legalizing emits, where that decides the quality of the code, and what it refuses.

use super::{function, legalize, try_legalize};
use crate::edit::testing::{body, find};
use wavec_ir::{Body, Op, TargetOp};
use wavec_target::Opcode;

/// The names of the instructions that cost something.
fn work(body: &Body) -> String {
    let is_free = |op| {
        matches!(op, Op::Bitcast | Op::Return | Op::Target(TargetOp::Pack | TargetOp::Unpack(_)))
    };
    let name = |value| match body[value].op {
        Op::Target(TargetOp::Instruction(code)) => Opcode::ALL[usize::from(code)].name().to_owned(),
        op => format!("{op:?}").split('(').next().unwrap().to_owned(),
    };
    find(body, |op| !is_free(op)).into_iter().map(name).collect::<Vec<_>>().join(" ")
}

#[test]
fn bytes_that_are_only_moved_stay_in_their_dwords() {
    let body = legalize(
        "define void @f(ptr addrspace(1) %p, i1 %c, <8 x i8> %other) {
           %loaded = load <8 x i8>, ptr addrspace(1) %p
           %flipped = xor <8 x i8> %loaded, %other
           %chosen = select i1 %c, <8 x i8> %flipped, <8 x i8> %other
           store <8 x i8> %chosen, ptr addrspace(1) %p
           ret void
         }",
    );
    assert_eq!(work(&body), "Load Xor Xor Select Select Store");
}

#[test]
fn a_shuffle_of_bytes_is_one_permute() {
    let shuffle = "shufflevector <4 x i8> %a, <4 x i8> %b, <4 x i32> <i32 7, i32 0, i32 5, i32 2>";
    assert_eq!(work(&function("<4 x i8>", "<4 x i8>", shuffle)), "v_perm_b32");
}

#[test]
fn a_narrow_integer_is_masked_only_where_its_upper_bits_are_read() {
    let body = legalize(
        "define i8 @f(ptr addrspace(1) %p, i8 %b) {
           %a = load i8, ptr addrspace(1) %p
           %half = ashr i8 %a, 1
           %sum = add i8 %half, %b
           %r = lshr i8 %sum, 4
           ret i8 %r
         }",
    );
    assert_eq!(work(&body), "Load SExt AShr Add LShr And");
}

#[test]
fn wide_arithmetic_whose_upper_half_is_unused_is_narrowed() {
    let body = legalize(
        "define i32 @f(i64 %a, i64 %b) {
           %product = mul i64 %a, %b
           %sum = add i64 %product, %a
           %r = trunc i64 %sum to i32
           ret i32 %r
         }",
    );
    assert!(
        find(&body, |op| matches!(op, Op::Mul | Op::Add))
            .iter()
            .all(|&value| body[value].ty.bits() == 32)
    );
}

#[test]
fn a_wide_rotate_is_two_funnel_shifts() {
    assert_eq!(
        work(&function("i64", "i64", "call i64 @llvm.fshl.i64(i64 %a, i64 %a, i64 19)")),
        "Fshr Fshr"
    );
}

fn neighbours(flag: &str) -> Body {
    legalize(&format!(
        "define i32 @f(ptr addrspace(1) %p, i32 %i) {{
           %j = add {flag} i32 %i, 3
           %first = getelementptr i32, ptr addrspace(1) %p, i32 %i
           %second = getelementptr i32, ptr addrspace(1) %p, i32 %j
           %a = load i32, ptr addrspace(1) %first
           store i32 %a, ptr addrspace(1) %second
           ret i32 %a
         }}"
    ))
}

#[test]
fn neighbouring_elements_share_a_base_only_if_the_index_cannot_wrap() {
    assert_eq!(work(&neighbours("nsw")), "Shl AShr PtrAdd PtrAdd Load Store");
    assert_eq!(work(&neighbours("")), "Add Shl AShr PtrAdd Shl AShr PtrAdd Load Store");
}

#[test]
fn a_value_is_reused_only_where_it_dominates() {
    let body = legalize(
        "define i32 @f(i32 %a, i32 %b, i1 %c, ptr addrspace(4) %p) {
           %first = load i32, ptr addrspace(4) %p
           br i1 %c, label %then, label %end
         then:
           %x = mul i32 %a, %first
           store i32 %x, ptr null
           br label %end
         end:
           %second = load i32, ptr addrspace(4) %p
           %y = mul i32 %second, %a
           ret i32 %y
         }",
    );
    assert_eq!(work(&body), "Load Branch Mul Store Jump Mul");
}

#[test]
fn a_branch_that_known_bits_decide_is_removed() {
    let body = legalize(
        "define void @f(i8 %a) {
           %wide = zext i8 %a to i64
           %large = icmp ugt i64 %wide, 255
           br i1 %large, label %then, label %end
         then:
           store i32 1, ptr null
           br label %end
         end:
           ret void
         }",
    );
    assert_eq!(work(&body), "");
}

#[test]
fn only_a_value_that_may_be_a_signalling_nan_is_quieted() {
    let body = legalize(
        "declare float @llvm.minimumnum.f32(float, float)
         define float @f(float %a, float %b) {
           %sum = fadd float %a, %b
           %r = call float @llvm.minimumnum.f32(float %sum, float %b)
           ret float %r
         }",
    );
    assert_eq!(work(&body), "FAdd Canonicalize MinNum");
}

#[test]
fn scratch_behind_a_buffer_is_reached_one_dword_at_a_time() {
    let text = "define <4 x i32> @f(ptr addrspace(5) %p) {
                  %r = load <4 x i32>, ptr addrspace(5) %p
                  ret <4 x i32> %r
                }";
    let loads = |processor| {
        find(&try_legalize(processor, text).unwrap(), |op| matches!(op, Op::Load(_))).len()
    };
    assert_eq!((loads("gfx900"), loads("gfx1100")), (4, 1));
}

fn refusal(declaration: &str, instruction: &str) -> String {
    let text =
        format!("{declaration}\ndefine void @f(ptr %p, i32 %n) {{\n{instruction}\nret void\n}}");
    try_legalize("gfx900", &text).unwrap_err().to_string()
}

#[test]
fn what_cannot_be_legalized_is_named_with_its_line() {
    assert_eq!(
        refusal("declare double @llvm.sin.f64(double)", "call double @llvm.sin.f64(double 1.0)"),
        "line 3: the intrinsic `llvm.sin.f64` is not supported on gfx900"
    );
    assert_eq!(
        refusal("declare float @llvm.pow.f32(float)", "call float @llvm.pow.f32(float 1.0)"),
        "line 3: the intrinsic `llvm.pow.f32` is called with the wrong types"
    );
    assert_eq!(
        refusal("", "load atomic i64, ptr %p monotonic, align 4"),
        "line 3: an atomic access must be of 1, 2, 4 or 8 bytes, and aligned to its size"
    );
}

#[test]
fn the_check_refuses_what_selection_cannot_take() {
    let fault = |text| crate::legalize::check(&body(text)).unwrap_err().cause;
    assert!(
        fault("define i64 @f(i64 %a) {\n %r = xor i64 %a, 1\n ret i64 %r\n}")
            .contains("not a legal operation")
    );
    assert!(
        fault("define i32 @f(i32 %a) {\n %r = xor i32 %a, 1\n ret i32 %a\n}").contains("is dead")
    );
}
