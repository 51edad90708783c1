//! Calls through pointers, tail calls, and room on the stack of a size found at run time.

use wavec_tests::Items;

const TWO_FUNCTIONS: &str = "
define internal i32 @triple(i32 %a) noinline {
  %r = mul i32 %a, 3
  ret i32 %r
}
define internal i32 @flip(i32 %a) noinline {
  %r = xor i32 %a, -1
  ret i32 %r
}";

#[test]
fn each_lane_calls_the_function_that_it_points_to() {
    Items::with(
        TWO_FUNCTIONS,
        "%odd = trunc i32 %x to i1
         %f = select i1 %odd, ptr @triple, ptr @flip
         %v = call i32 %f(i32 %x)
         %r = add i32 %v, %id",
    )
    .gives(|id, x| if x % 2 == 1 { x.wrapping_mul(3) } else { !x }.wrapping_add(id));
}

#[test]
fn lanes_that_disagree_on_a_scalar_argument_call_separately() {
    Items::with(
        "define internal i32 @sum(i32 inreg %a, i32 %b) noinline {
           %r = add i32 %a, %b
           ret i32 %r
         }",
        "%few = and i32 %x, 3
         %r = call i32 @sum(i32 inreg %few, i32 %id)",
    )
    .gives(|id, x| id + x % 4);
}

#[test]
fn a_tail_call_is_a_jump() {
    let definitions = format!(
        "{TWO_FUNCTIONS}
         define internal i32 @forward(i32 %a, i32 %b) noinline {{
           %sum = add i32 %a, %b
           %r = tail call i32 @triple(i32 %sum)
           ret i32 %r
         }}"
    );
    let program = Items::with(&definitions, "%r = call i32 @forward(i32 %x, i32 %id)")
        .program(|id, x| x.wrapping_add(id).wrapping_mul(3));
    program.check();
    assert!(program.assemblies().all(|text| text.matches("s_swappc_b64").count() == 1));
}

#[test]
fn uniform_tail_recursion_needs_no_stack() {
    Items::with(
        "define internal i32 @count(i32 inreg %left, i32 %sum) noinline {
           %done = icmp eq i32 %left, 0
           br i1 %done, label %end, label %more
         more:
           %fewer = add i32 %left, -1
           %larger = add i32 %sum, %left
           %r = tail call i32 @count(i32 inreg %fewer, i32 %larger)
           ret i32 %r
         end:
           ret i32 %sum
         }",
        "%r = call i32 @count(i32 inreg 3000, i32 %x)",
    )
    .gives(|_, x| x.wrapping_add(3000 * 3001 / 2));
}

#[test]
fn tail_calls_that_only_some_lanes_make_come_back() {
    let definitions = format!(
        "{TWO_FUNCTIONS}
         define internal i32 @either(i32 %a) noinline {{
           %odd = trunc i32 %a to i1
           br i1 %odd, label %one, label %other
         one:
           %t = tail call i32 @triple(i32 %a)
           ret i32 %t
         other:
           %f = tail call i32 @flip(i32 %a)
           ret i32 %f
         }}"
    );
    Items::with(&definitions, "%r = call i32 @either(i32 %x)")
        .gives(|_, x| if x % 2 == 1 { x.wrapping_mul(3) } else { !x });
}

/// Fills both ends of two arrays of `%len` dwords, calls, and sums the ends.
const TWO_ARRAYS: &str = "
  %top = call ptr addrspace(5) @llvm.stacksave.p5()
  %a = alloca i32, i32 %len, addrspace(5)
  %b = alloca i32, i32 %len, align 64, addrspace(5)
  %last = add i32 %len, -1
  %a.end = getelementptr i32, ptr addrspace(5) %a, i32 %last
  store volatile i32 %x, ptr addrspace(5) %a.end
  store volatile i32 %len, ptr addrspace(5) %b
  %v = call i32 @scribble(i32 %x)
  %p = load volatile i32, ptr addrspace(5) %a.end
  %q = load volatile i32, ptr addrspace(5) %b
  %address = ptrtoint ptr addrspace(5) %b to i32
  %misplaced = and i32 %address, 63
  call void @llvm.stackrestore.p5(ptr addrspace(5) %top)
  %sum = add i32 %p, %q
  %r = add i32 %sum, %misplaced";

const SCRIBBLE: &str = "
define internal i32 @scribble(i32 %a) noinline {
  %room = alloca i32, addrspace(5)
  store volatile i32 -1, ptr addrspace(5) %room
  ret i32 %a
}";

#[test]
fn a_kernel_gets_room_of_a_uniform_size() {
    Items::with(SCRIBBLE, &format!("%len = add i32 %n, 1\n{TWO_ARRAYS}"))
        .gives(|_, x| x.wrapping_add(Items::N + 1));
}

#[test]
fn a_function_gets_room_of_each_lanes_own_size() {
    let definitions = format!(
        "{SCRIBBLE}
         define internal i32 @sized(i32 %x, i32 %len) noinline {{ {TWO_ARRAYS}
           ret i32 %r
         }}"
    );
    Items::with(
        &definitions,
        "%few = and i32 %x, 31
         %len = add i32 %few, 1
         %r = call i32 @sized(i32 %x, i32 %len)",
    )
    .gives(|_, x| x.wrapping_add(x % 32 + 1));
}
