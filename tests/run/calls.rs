//! Calls that stay calls.

use crate::lines;
use wavec_tests::Items;

const N: u32 = Items::N;

fn list(count: u32, item: impl Fn(u32) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(", ")
}

fn digest(values: impl Iterator<Item = u32>) -> u32 {
    values.fold(0, |digest, value| digest.wrapping_mul(31).wrapping_add(value))
}

/// Instructions that leave the [`digest`] of `%v0` and its followers in `%digest`.
fn digest_text(count: u32) -> String {
    let steps =
        lines(count, |i| format!("%m{i} = mul i32 %h{i}, 31\n%h{} = add i32 %m{i}, %v{i}", i + 1));
    format!("%h0 = add i32 0, 0\n{steps}%digest = add i32 %h{count}, 0")
}

#[test]
fn arguments_beyond_the_registers_go_on_the_stack() {
    for count in [1, 30, 31, 32, 33, 70] {
        let params = list(count, |i| format!("i32 %v{i}"));
        Items::with(
            &format!(
                "define i32 @f({params}) noinline {{\n{}\nret i32 %digest\n}}",
                digest_text(count)
            ),
            &format!(
                "{}%r = call i32 @f({params})",
                lines(count, |i| format!("%v{i} = xor i32 %x, {i}"))
            ),
        )
        .gives(|_, x| digest((0..count).map(|i| x ^ i)));
    }
}

#[test]
fn values_of_every_type_pass_in_and_out_in_registers_and_on_the_stack() {
    #[rustfmt::skip]
    let types = [
        ("i1", 1), ("i8", 8), ("half", 16), ("i24", 24), ("double", 64), ("i65", 65), ("<3 x i8>", 24),
        ("<3 x half>", 48), ("<4 x i1>", 4), ("<3 x float>", 96), ("<2 x i64>", 128),
    ];
    for ((ty, bits), padding) in types.into_iter().flat_map(|ty| [(ty, 1), (ty, 30)]) {
        let unused = list(padding, |i| format!("i32 %unused{i}"));
        // Without 16-bit arithmetic a `half` travels as a `float`, which quiets a signalling NaN.
        let quiet: u64 = if ty.contains("half") { 0x0200_0200_0200 } else { 0 };
        Items::with(
            &format!(
                "define {ty} @choose({unused}, {ty} %a, {ty} %b, i1 %first) noinline {{
                   %r = select i1 %first, {ty} %a, {ty} %b
                   ret {ty} %r
                 }}"
            ),
            &format!(
                "%wide = zext i32 %x to i256
                 %spread = mul i256 %wide, 79228162532711081671548469249
                 %quiet = or i256 %spread, {quiet}
                 %bits = trunc i256 %quiet to i{bits}
                 %value = bitcast i{bits} %bits to {ty}
                 %odd = trunc i32 %id to i1
                 %chosen = call {ty} @choose({}, {ty} zeroinitializer, {ty} %value, i1 %odd)
                 %back = bitcast {ty} %chosen to i{bits}
                 %same = icmp eq i{bits} %back, %bits
                 %zero = icmp eq i{bits} %back, 0
                 %right = select i1 %odd, i1 %zero, i1 %same
                 %r = zext i1 %right to i32",
                list(padding, |i| format!("i32 {i}"))
            ),
        )
        .gives(|_, _| 1);
    }
}

#[test]
fn narrow_values_are_extended_as_their_attributes_say() {
    Items::with(
        "define signext i16 @f(i8 signext %a, i8 zeroext %b, i32 inreg %c) noinline {
           %a.wide = sext i8 %a to i32
           %b.wide = zext i8 %b to i32
           %product = mul i32 %a.wide, %b.wide
           %sum = add i32 %product, %c
           %r = trunc i32 %sum to i16
           ret i16 %r
         }",
        "%a = trunc i32 %x to i8
         %b = trunc i32 %id to i8
         %short = call signext i16 @f(i8 signext %a, i8 zeroext %b, i32 inreg %n)
         %r = sext i16 %short to i32",
    )
    .gives(|id, x| (i32::from(x as i8) * id as i32 + N as i32) as i16 as u32);
}

#[test]
fn an_aggregate_result_of_any_length_comes_back_whole() {
    for count in [2, 32, 33, 50] {
        let ty = format!("[{count} x i32]");
        let build = lines(count, |i| {
            format!("%e{i} = add i32 %x, {i}\n%a{} = insertvalue {ty} %a{i}, i32 %e{i}, {i}", i + 1)
        });
        let take = lines(count, |i| format!("%v{i} = extractvalue {ty} %all, {i}"));
        Items::with(
            &format!("define {ty} @f(i32 %x) noinline {{\n%a0 = freeze {ty} zeroinitializer\n{build}ret {ty} %a{count}\n}}"),
            &format!("%all = call {ty} @f(i32 %x)\n{take}{}\n%r = add i32 %digest, 0", digest_text(count)),
        )
        .gives(|_, x| digest((0..count).map(|i| x.wrapping_add(i))));
    }
}

#[test]
fn a_callee_changes_its_own_copy_of_a_byval_argument_and_fills_an_sret_one() {
    for (convention, inlining) in
        [("ccc", "noinline"), ("amdgpu_gfx", "noinline"), ("ccc", "alwaysinline")]
    {
        Items::with(
            &format!(
                "%pair = type {{ i8, [5 x i32] }}
                 define internal {convention} void @f(ptr addrspace(5) sret(%pair) %result, ptr addrspace(5) byval(%pair) %copy, i32 %index) {inlining} {{
                   %at = getelementptr %pair, ptr addrspace(5) %copy, i32 0, i32 1, i32 %index
                   store i32 1, ptr addrspace(5) %at
                   %whole = load %pair, ptr addrspace(5) %copy
                   store %pair %whole, ptr addrspace(5) %result
                   ret void
                 }}"
            ),
            &format!("%original = alloca %pair, addrspace(5)
             %result = alloca %pair, addrspace(5)
             %value = insertvalue %pair zeroinitializer, i32 %x, 1, 2
             store %pair %value, ptr addrspace(5) %original
             %index = urem i32 %id, 5
             call {convention} void @f(ptr addrspace(5) sret(%pair) %result, ptr addrspace(5) byval(%pair) %original, i32 %index)
             %kept.at = getelementptr %pair, ptr addrspace(5) %original, i32 0, i32 1, i32 2
             %changed.at = getelementptr %pair, ptr addrspace(5) %result, i32 0, i32 1, i32 2
             %kept = load i32, ptr addrspace(5) %kept.at
             %changed = load i32, ptr addrspace(5) %changed.at
             %r = sub i32 %kept, %changed"),
        )
        .gives(|id, x| if id % 5 == 2 { x.wrapping_sub(1) } else { 0 });
    }
}

#[test]
fn recursion_goes_to_a_different_depth_in_each_lane() {
    Items::with(
        "define internal i32 @fibonacci(i32 %k) {
         entry:
           %small = icmp ult i32 %k, 2
           br i1 %small, label %done, label %recur
         recur:
           %k1 = sub i32 %k, 1
           %k2 = sub i32 %k, 2
           %a = call i32 @fibonacci(i32 %k1)
           %b = call i32 @fibonacci(i32 %k2)
           %sum = add i32 %a, %b
           ret i32 %sum
         done:
           ret i32 %k
         }",
        "%k = urem i32 %x, 9\n%r = call i32 @fibonacci(i32 %k)",
    )
    .gives(|_, x| [0, 1, 1, 2, 3, 5, 8, 13, 21][x as usize % 9]);
}

#[test]
fn each_level_of_mutual_recursion_has_its_own_aligned_frame() {
    let function = |name: &str, other: &str, align: u32| {
        format!(
            "define internal i32 @{name}(ptr addrspace(5) %above, i32 %k) noinline {{
             entry:
               %own = alloca i32, align {align}, addrspace(5)
               %address = ptrtoint ptr addrspace(5) %own to i32
               store volatile i32 %address, ptr addrspace(5) %own
               %seen = load volatile i32, ptr addrspace(5) %own
               %misaligned = urem i32 %seen, {align}
               %value = add i32 %k, %misaligned
               store i32 %value, ptr addrspace(5) %own
               %last = icmp eq i32 %k, 0
               br i1 %last, label %done, label %recur
             recur:
               %less = sub i32 %k, 1
               %below = call i32 @{other}(ptr addrspace(5) %own, i32 %less)
               br label %done
             done:
               %rest = phi i32 [ 0, %entry ], [ %below, %recur ]
               %callers = load i32, ptr addrspace(5) %above
               %sum = add i32 %rest, %callers
               ret i32 %sum
             }}\n"
        )
    };
    Items::with(
        &(function("even", "odd", 4) + &function("odd", "even", 128)),
        "%top = alloca i32, addrspace(5)
         store i32 100, ptr addrspace(5) %top
         %k = urem i32 %x, 6
         %r = call i32 @even(ptr addrspace(5) %top, i32 %k)",
    )
    .gives(|_, x| 100 + (0..=x % 6).sum::<u32>());
}

#[test]
fn a_nested_callee_sees_the_ids_and_the_lds_of_its_kernel() {
    Items::with(
        "@cells = internal addrspace(3) global [96 x i32] poison
         define internal i32 @inner(i32 %x) noinline convergent {
           %local = call i32 @llvm.amdgcn.workitem.id.x()
           %group = call i32 @llvm.amdgcn.workgroup.id.x()
           %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
           %size.at = getelementptr i16, ptr addrspace(4) %packet, i32 2
           %size.short = load i16, ptr addrspace(4) %size.at
           %size = zext i16 %size.short to i32
           %own = getelementptr i32, ptr addrspace(3) @cells, i32 %local
           store i32 %x, ptr addrspace(3) %own
           call void @barrier()
           %first = load i32, ptr addrspace(3) @cells
           %start = mul i32 %group, %size
           %id = add i32 %start, %local
           %r = xor i32 %id, %first
           ret i32 %r
         }
         define internal i32 @outer(i32 %x) noinline convergent {
           %r = tail call i32 @inner(i32 %x)
           ret i32 %r
         }",
        "%r = call i32 @outer(i32 %x)",
    )
    .gives(|id, _| id ^ Items::input(id / 96 * 96));
}

#[test]
fn live_values_and_idle_lanes_survive_a_callee_that_uses_many_registers() {
    let loads = |count: u32, from: &str| {
        lines(count, |i| {
            let index = if i % 2 == 0 { from } else { "0" };
            format!(
                "%index{i} = add i32 {index}, {i}
                 %at{i} = getelementptr i32, ptr addrspace(4) %table, i32 %index{i}
                 %v{i} = load volatile i32, ptr addrspace(4) %at{i}"
            )
        })
    };
    let wanted = |count: u32, from: u32| {
        digest((0..count).map(|i| Items::input(i + if i % 2 == 0 { from } else { 0 })))
    };
    Items::with(
        &format!(
            "define internal i32 @busy(ptr addrspace(4) inreg %table, i32 %from) noinline {{
               {}
               fence syncscope(\"workgroup\") seq_cst
               {}
               ret i32 %digest
             }}",
            loads(150, "%from"),
            digest_text(150)
        ),
        &format!(
            "%table = addrspacecast ptr addrspace(1) %in to ptr addrspace(4)
             {}
             %from = and i32 %x, 31
             %odd = trunc i32 %id to i1
             br i1 %odd, label %call, label %join
           call:
             %result = call i32 @busy(ptr addrspace(4) inreg %table, i32 %from)
             br label %join
           join:
             %called = phi i32 [ 0, %entry ], [ %result, %call ]
             {}
             %flipped = select i1 %odd, i32 -1, i32 0
             %both = xor i32 %called, %digest
             %r = xor i32 %both, %flipped",
            loads(90, "%local"),
            digest_text(90)
        ),
    )
    .gives(|id, x| wanted(90, id % 96) ^ if id % 2 == 1 { !wanted(150, x & 31) } else { 0 });
}

#[test]
fn a_uniform_function_pointer_is_called() {
    Items::with(
        "@functions = internal addrspace(4) constant [2 x ptr] [ptr @double, ptr @negate]
         define internal i32 @double(i32 %v) {
           %r = shl i32 %v, 1
           ret i32 %r
         }
         define internal i32 @negate(i32 %v) {
           %r = sub i32 0, %v
           ret i32 %r
         }",
        "%at = getelementptr ptr, ptr addrspace(4) @functions, i32 %group
         %callee = load ptr, ptr addrspace(4) %at
         %r = call i32 %callee(i32 %id)",
    )
    .gives(|id, _| if id < Items::GROUP { id * 2 } else { id.wrapping_neg() });
}
