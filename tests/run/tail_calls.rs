//! Calls that take over their caller's frame. Each chain is far longer than the stack could hold.

use wavec_tests::Items;

const TURNS: u32 = 1200;

/// `@f` and `@g` call each other until `%left` is 0. `step` gives the other arguments anew.
fn chain(convention: &str, result: &str, params: &str, step: &str, args: &str) -> String {
    let function = |name: &str, other: &str| {
        format!(
            "define internal {convention} {result} @{name}(i32 %left, {params}) noinline {{
               %done = icmp eq i32 %left, 0
               {step}
               br i1 %done, label %end, label %again
             end:
               ret {result} %value
             again:
               %fewer = sub i32 %left, 1
               %r = musttail call {convention} {result} {other}(i32 %fewer, {args})
               ret {result} %r
             }}\n"
        )
    };
    function("f", "@g") + &function("g", "@f")
}

#[test]
fn lanes_leave_a_chain_of_tail_calls_at_different_depths() {
    for convention in ["ccc", "amdgpu_gfx"] {
        let step = "%value = add i16 %sum, 3";
        Items::with(
            &chain(convention, "i16", "i16 %sum", step, "i16 %value"),
            &format!(
                "%few = and i32 %x, 7
                 %turns = add i32 %few, {TURNS}
                 %sum = call {convention} i16 @f(i32 %turns, i16 0)
                 %r = zext i16 %sum to i32"
            ),
        )
        .gives(|_, x| 3 * (x % 8 + TURNS + 1));
    }
}

#[test]
fn a_tail_call_passes_stack_arguments_copies_and_a_long_result_in_place() {
    let params = "<31 x i32> %pad, i32 %a, i32 %b, ptr addrspace(5) byval(i32) %p, ptr addrspace(5) byval(i32) %q";
    let step = "%in.p = load i32, ptr addrspace(5) %p
         %high = mul i32 %in.p, 1000
         %both = add i32 %high, %a
         %value = insertvalue [40 x i32] zeroinitializer, i32 %both, 39";
    let swapped = "<31 x i32> %pad, i32 %b, i32 %a, ptr addrspace(5) byval(i32) %q, ptr addrspace(5) byval(i32) %p";
    for convention in ["ccc", "amdgpu_gfx"] {
        Items::with(
        &chain(convention, "[40 x i32]", params, step, swapped),
        &format!("%p = alloca i32, addrspace(5)
         %q = alloca i32, addrspace(5)
         store i32 5, ptr addrspace(5) %p
         store i32 6, ptr addrspace(5) %q
         %odd = and i32 %x, 1
         %turns = add i32 %odd, 200
         %all = call {convention} [40 x i32] @f(i32 %turns, <31 x i32> zeroinitializer, i32 %id, i32 %n, ptr addrspace(5) byval(i32) %p, ptr addrspace(5) byval(i32) %q)
         %r = extractvalue [40 x i32] %all, 39"),
    )
    .gives(|id, x| if x % 2 == 0 { 5000 + id } else { 6000 + Items::N });
    }
}

#[test]
fn lanes_that_disagree_on_the_callee_go_on_with_tail_calls_of_their_own() {
    let function = |name: &str, step: u32| {
        format!(
            "define internal i32 @{name}(i32 %left, i32 %sum, ptr %next) noinline {{
               %done = icmp eq i32 %left, 0
               br i1 %done, label %end, label %again
             end:
               ret i32 %sum
             again:
               %fewer = sub i32 %left, 1
               %more = add i32 %sum, {step}
               %r = musttail call i32 %next(i32 %fewer, i32 %more, ptr %next)
               ret i32 %r
             }}\n"
        )
    };
    Items::with(
        &(function("one", 1) + &function("two", 2)),
        &format!(
            "%odd = trunc i32 %x to i1
             %next = select i1 %odd, ptr @two, ptr @one
             %r = call i32 @one(i32 {TURNS}, i32 0, ptr %next)"
        ),
    )
    .gives(|_, x| 1 + (TURNS - 1) * (1 + x % 2));
}
