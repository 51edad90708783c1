use super::run;
use crate::edit::testing::{self, body_of, find, target};
use fastrand::Rng;
use std::fmt::Write;
use wavec_ir::{Body, Flags, Module, Op, Space, TargetOp};

fn prepared(text: &str) -> (Module, Vec<u32>) {
    let mut module = testing::module(text);
    let prepared = run(
        &mut module,
        &wavec_target::abi::Abi::new(target("gfx900"), &wavec_target::abi::Os::all()[0], None)
            .unwrap(),
        true,
    )
    .unwrap();
    wavec_ir::verify(&module).unwrap_or_else(|error| panic!("{error}\n{text}"));
    (module, prepared.lds_bytes.to_vec())
}

fn count(module: &Module, name: &str, test: impl Fn(Op) -> bool) -> usize {
    find(body_of(module, name), test).len()
}

fn is_call(op: Op) -> bool {
    matches!(op, Op::Call(_))
}

fn is_alloca(op: Op) -> bool {
    matches!(op, Op::Alloca { .. })
}

#[test]
fn an_inlined_chain_computes_the_same_and_its_functions_go() {
    let (module, _) = prepared(
        "define i32 @f(i32 %x) {
           %a = call i32 @outer(i32 %x)
           %b = call i32 @outer(i32 %a)
           ret i32 %b
         }
         define internal i32 @outer(i32 %x) alwaysinline {
           %small = icmp ult i32 %x, 10
           br i1 %small, label %a, label %b
         a: %y = call i32 @sum(i32 %x)
           ret i32 %y
         b: ret i32 4
         }
         define internal i32 @sum(i32 %n) {
         entry: br label %loop
         loop:
           %i = phi i32 [0, %entry], [%next, %loop]
           %s = phi i32 [0, %entry], [%t, %loop]
           %next = add i32 %i, 1
           %t = add i32 %s, %next
           %more = icmp ult i32 %next, %n
           br i1 %more, label %loop, label %end
         end: ret i32 %t
         }",
    );
    let results = [2, 3, 4, 20].map(|x| testing::run(body_of(&module, "f"), &[x]).result);
    assert_eq!(results, [6, 21, 4, 10].map(Some));
    assert_eq!(module.functions.iter().filter(|function| function.body.is_some()).count(), 1);
}

#[test]
fn recursion_noinline_and_another_float_mode_keep_their_calls() {
    let (module, _) = prepared(
        r#"define void @f() {
           call void @again()
           call void @apart()
           call void @flushing()
           ret void
         }
         define internal void @again() alwaysinline {
           call void @again()
           ret void
         }
         define internal void @apart() noinline { ret void }
         define internal void @flushing() "denormal-fp-math"="preserve-sign" { ret void }"#,
    );
    assert_eq!(count(&module, "f", is_call), 3);
}

#[test]
fn an_inlined_callee_writes_its_own_copy_of_a_byval_argument() {
    let (module, _) = prepared(
        "define i32 @f(i32 %x) {
           %v = alloca i32, addrspace(5)
           store i32 %x, ptr addrspace(5) %v
           call void @spoil(ptr addrspace(5) byval(i32) %v)
           %r = load i32, ptr addrspace(5) %v
           ret i32 %r
         }
         define internal void @spoil(ptr addrspace(5) byval(i32) %p) {
           store i32 0, ptr addrspace(5) %p
           ret void
         }",
    );
    assert_eq!(testing::run(body_of(&module, "f"), &[7]).result, Some(7));
    assert_eq!(count(&module, "f", is_alloca), 0);
}

/// Random accesses of two small variables, in a loop whose body has a conditional part.
fn random_accesses(rng: &mut Rng) -> String {
    const TYPES: [(&str, u32); 7] = [
        ("i8", 1),
        ("i16", 2),
        ("i32", 4),
        ("float", 4),
        ("i64", 8),
        ("<2 x i16>", 4),
        ("<2 x i32>", 8),
    ];
    const P: &str = "ptr addrspace(5)";
    let mut text = format!(
        "declare void @llvm.memset.p5.i32({P}, i8, i32, i1)
         declare void @llvm.memmove.p5.p5.i32({P}, {P}, i32, i1)
         declare void @llvm.memcpy.p5.p1.i32({P}, ptr addrspace(1), i32, i1)
         declare void @llvm.memcpy.p1.p5.i32(ptr addrspace(1), {P}, i32, i1)
         define void @f(ptr addrspace(1) %out, i8 %x) {{
         entry:
           %v0 = alloca [16 x i8], align 8, addrspace(5)
           %v1 = alloca [16 x i8], align 8, addrspace(5)
           call void @llvm.memset.p5.i32({P} %v0, i8 %x, i32 16, i1 false)
           call void @llvm.memcpy.p5.p1.i32({P} %v1, ptr addrspace(1) %out, i32 16, i1 false)
           br label %loop
         loop:
           %i = phi i32 [0, %entry], [%next, %latch]
           %odd = and i32 %i, 1
           %skip = icmp eq i32 %i, 1\n"
    );
    for n in 0..9 {
        let (ty, bytes) = TYPES[rng.usize(..TYPES.len())];
        let is_copy = rng.u8(..4) == 0;
        for name in ["a", "b"] {
            let (index, variable) = (rng.u32(..16 / bytes - 1) * bytes, rng.u8(..2));
            let extra = if !is_copy && rng.u8(..4) == 0 { "%odd" } else { "0" };
            writeln!(text, "%{name}{n}.base = getelementptr i8, {P} %v{variable}, i32 {index}")
                .unwrap();
            writeln!(text, "%{name}{n} = getelementptr {ty}, {P} %{name}{n}.base, i32 {extra}")
                .unwrap();
        }
        text += &match is_copy {
            true => format!(
                "call void @llvm.memmove.p5.p5.i32({P} %a{n}, {P} %b{n}, i32 {}, i1 false)\n",
                rng.u32(..2 * bytes)
            ),
            false => format!("%l{n} = load {ty}, {P} %a{n}\nstore {ty} %l{n}, {P} %b{n}\n"),
        };
        text += match n {
            2 => "br i1 %skip, label %latch, label %middle\nmiddle:\n",
            5 => "br label %latch\nlatch:\n",
            _ => "",
        };
    }
    format!(
        "{text} %next = add i32 %i, 1
           %more = icmp ult i32 %next, 4
           br i1 %more, label %loop, label %end
         end:
           call void @llvm.memcpy.p1.p5.i32(ptr addrspace(1) %out, {P} %v0, i32 16, i1 false)
           %rest = getelementptr i8, ptr addrspace(1) %out, i32 16
           call void @llvm.memcpy.p1.p5.i32(ptr addrspace(1) %rest, {P} %v1, i32 16, i1 false)
           ret void
         }}"
    )
}

#[test]
fn variables_of_any_mixed_accesses_become_values() {
    let mut rng = Rng::with_seed(6);
    for _ in 0..150 {
        let text = random_accesses(&mut rng);
        let (module, _) = prepared(&text);
        let outcome = |body: &Body| testing::run(body, &[1024, 0x5a]);
        assert_eq!(outcome(body_of(&module, "f")), outcome(&testing::body(&text)), "{text}");
        assert_eq!(count(&module, "f", is_alloca), 0, "{text}");
    }
}

#[test]
fn a_variable_stays_in_memory_if_it_escapes_is_volatile_or_is_a_long_table() {
    let (module, _) = prepared(
        "define i32 @f(ptr %out, i32 %i) {
           %escapes = alloca i32, addrspace(5)
           %volatile = alloca i32, addrspace(5)
           %table = alloca [64 x i32], addrspace(5)
           %pair = alloca { i32, [2 x float] }, addrspace(5)
           store ptr addrspace(5) %escapes, ptr %out
           store volatile i32 1, ptr addrspace(5) %volatile
           store { i32, [2 x float] } zeroinitializer, ptr addrspace(5) %pair
           %zero = load i32, ptr addrspace(5) %pair
           %p = getelementptr i32, ptr addrspace(5) %table, i32 %i
           store i32 %zero, ptr addrspace(5) %p
           ret i32 0
         }",
    );
    assert_eq!(count(&module, "f", is_alloca), 3);
}

fn access_spaces(module: &Module) -> Vec<Option<Space>> {
    let body = body_of(module, "f");
    let stores = find(body, |op| matches!(op, Op::Store(_) | Op::Atomic(..)));
    stores.into_iter().map(|store| body[body.arg(store, 0)].ty.space()).collect()
}

#[test]
fn a_flat_pointer_takes_the_one_space_that_it_comes_from() {
    let (module, _) = prepared(
        "define amdgpu_kernel void @f(ptr %global, ptr addrspace(3) %lds, i1 %c) {
         entry:
           %local = addrspacecast ptr addrspace(3) %lds to ptr
           br label %loop
         loop:
           %p = phi ptr [%local, %entry], [%next, %loop]
           store i32 0, ptr %p
           %next = getelementptr i32, ptr %p, i64 1
           br i1 %c, label %loop, label %end
         end:
           store i32 1, ptr %global
           %either = select i1 %c, ptr %global, ptr %local
           store i32 2, ptr %either
           ret void
         }",
    );
    assert_eq!(access_spaces(&module), [Space::LOCAL, Space::GLOBAL, Space::FLAT].map(Some));
}

#[test]
fn a_wide_flat_atomic_has_a_path_for_private_memory() {
    let (module, _) = prepared(
        "define i64 @f(ptr %p) {\n %r = atomicrmw add ptr %p, i64 1 monotonic\n ret i64 %r\n}",
    );
    assert_eq!(access_spaces(&module), [Space::PRIVATE, Space::FLAT].map(Some));
}

/// The constant address of each store of a function.
fn addresses(module: &Module, name: &str) -> Vec<Option<u64>> {
    let body = body_of(module, name);
    let stores = find(body, |op| matches!(op, Op::Store(_)));
    stores.into_iter().map(|store| body.as_constant(body.arg(store, 0))).collect()
}

#[test]
fn a_callee_s_lds_comes_first_and_dynamic_lds_last() {
    let (module, sizes) = prepared(
        "@shared = addrspace(3) global i32 undef
         @own = addrspace(3) global [5 x i32] undef
         @dynamic = external addrspace(3) global [0 x i64], align 8
         define amdgpu_kernel void @calls() {
           store i32 0, ptr addrspace(3) @own
           store i32 0, ptr addrspace(3) @dynamic
           call void @callee()
           ret void
         }
         define amdgpu_kernel void @alone() {
           store i32 0, ptr addrspace(3) @own
           ret void
         }
         define void @callee() noinline {
           store i32 0, ptr addrspace(3) @shared
           ret void
         }",
    );
    assert_eq!(addresses(&module, "callee"), [Some(0)]);
    assert_eq!(addresses(&module, "calls"), [Some(16), Some(40)]);
    assert_eq!(addresses(&module, "alone"), [Some(0)]);
    assert_eq!(sizes.iter().filter(|&&size| size > 0).collect::<Vec<_>>(), [&40, &20]);
}

#[test]
fn too_much_lds_is_an_error() {
    let mut module = testing::module(
        "@big = addrspace(3) global [65537 x i8] undef
         define amdgpu_kernel void @f() {
           store i8 0, ptr addrspace(3) @big
           ret void
         }",
    );
    let error = run(
        &mut module,
        &wavec_target::abi::Abi::new(target("gfx900"), &wavec_target::abi::Os::all()[0], None)
            .unwrap(),
        true,
    )
    .unwrap_err();
    assert_eq!(error.to_string(), "line 2: `f` needs 65537 bytes of LDS, and the limit is 65536");
}

#[test]
fn a_function_whose_lds_no_kernel_has_traps() {
    let (module, _) = prepared(
        "@v = addrspace(3) global i32 undef
         define void @f() {
           store i32 0, ptr addrspace(3) @v
           ret void
         }",
    );
    assert_eq!(count(&module, "f", |op| op == Op::Target(TargetOp::Trap)), 1);
}

/// Whether the load of `%in` after `before`, in a loop that ends with `after`, is invariant.
fn is_invariant(attributes: &str, before: &str, after: &str) -> bool {
    let (module, _) = prepared(&format!(
        "define amdgpu_kernel void @f(ptr addrspace(1) {attributes} %in, ptr addrspace(1) %out, ptr addrspace(3) %lds) {{
           {before}
           br label %loop
         loop:
           %x = load i1, ptr addrspace(1) %in
           {after}
           br i1 %x, label %loop, label %end
         end:
           store i32 0, ptr addrspace(1) %in
           ret void
         }}
         declare void @unknown()"
    ));
    let body = body_of(&module, "f");
    let loads = find(body, |op| matches!(op, Op::Load(access) if access.is_simple()));
    body[loads[0]].flags.has(Flags::INVARIANT)
}

#[test]
fn a_load_is_invariant_unless_a_write_that_may_alias_can_come_first() {
    let store = "store i32 0, ptr addrspace(1) %out";
    assert!(is_invariant("", "store i32 0, ptr addrspace(3) %lds\n fence seq_cst", ""));
    assert!(is_invariant("noalias", store, ""));
    assert!(!is_invariant("", store, ""));
    assert!(!is_invariant("", "", store));
    assert!(!is_invariant("noalias", "call void @unknown()", ""));
    assert!(!is_invariant("", "load atomic i32, ptr addrspace(3) %lds acquire, align 4", ""));
}
