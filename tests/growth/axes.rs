//! Modules of any size, each of which grows in one way.

pub type Axis = (&'static str, usize, fn(usize) -> String);

/// Each with its larger size.
pub const AXES: &[Axis] = &[
    ("instructions", 200_000, instructions),
    ("accesses", 20_000, accesses),
    ("blocks", 10_000, |count| branches(count, "%n")),
    ("divergent-branches", 10_000, |count| branches(count, "%x0")),
    ("live-values", 5_000, live_values),
    ("switch-cases", 10_000, switch_cases),
    ("loop-depth", 300, |count| loop_depth(count, "%x0")),
    ("uniform-loop-depth", 1_000, |count| loop_depth(count, "%n")),
    ("branch-depth", 1_000, branch_depth),
    ("loops", 3_000, loops),
    ("irreducible-loops", 2_000, irreducible_loops),
    ("back-edges", 5_000, |count| side_exits(count, "top")),
    ("loop-exits", 5_000, |count| side_exits(count, "end")),
    ("carried-values", 3_000, carried_values),
    ("values-across-blocks", 2_000, values_across_blocks),
    ("calls", 10_000, calls),
    ("variables", 5_000, variables),
    ("allocas", 3_000, allocas),
    ("members", 20_000, members),
    ("functions", 10_000, functions),
    ("call-depth", 5_000, call_depth),
];

fn repeat(count: usize, part: impl Fn(usize, usize) -> String) -> String {
    (0..count).map(|this| part(this, this + 1) + "\n").collect()
}

/// `body` makes `%x{count}` of `%x0`.
fn kernel(name: &str, count: usize, body: &str) -> String {
    format!(
        "define amdgpu_kernel void @{name}(ptr addrspace(1) %out, i32 %n) {{
         entry:
           %id = call i32 @llvm.amdgcn.workitem.id.x()
           %own = getelementptr i32, ptr addrspace(1) %out, i32 %id
           %x0 = load i32, ptr addrspace(1) %own
           {body}
           store i32 %x{count}, ptr addrspace(1) %own
           ret void
         }}\n"
    )
}

fn instructions(count: usize) -> String {
    let step = |i: usize, j| {
        format!(
            "%x{j} = {} i32 %x{i}, %x{}",
            ["add", "xor", "mul", "sub", "lshr"][i % 5],
            i.saturating_sub(3 + i % 11)
        )
    };
    kernel("k", count, &repeat(count, step))
}

fn members(count: usize) -> String {
    let ty = format!("[{count} x i32]");
    let step = |i, j| format!("%a{j} = insertvalue {ty} %a{i}, i32 %x0, {i}");
    let last = format!("store {ty} %a{count}, ptr addrspace(1) %own");
    kernel("k", 0, &format!("%a0 = freeze {ty} undef\n{}{last}", repeat(count, step)))
}

fn accesses(count: usize) -> String {
    let step = |i, j| {
        format!(
            "%p{i} = getelementptr i32, ptr addrspace(1) %own, i32 {}
             %l{i} = load i32, ptr addrspace(1) %p{i}
             %x{j} = add i32 %x{i}, %l{i}
             store i32 %x{j}, ptr addrspace(1) %p{i}",
            64 * j
        )
    };
    kernel("k", count, &repeat(count, step))
}

fn branches(count: usize, on: &str) -> String {
    kernel("k", count, &diamonds(count, on))
}

fn diamonds(count: usize, on: &str) -> String {
    let step = |i, j| {
        format!(
            "br label %a{i}
             a{i}:
               %c{i} = icmp ugt i32 {on}, {i}
               br i1 %c{i}, label %b{i}, label %j{i}
             b{i}:
               %y{i} = load volatile i32, ptr addrspace(1) %own
               %z{i} = add i32 %y{i}, %x{i}
               br label %j{i}
             j{i}:
               %x{j} = phi i32 [ %x{i}, %a{i} ], [ %z{i}, %b{i} ]"
        )
    };
    repeat(count, step)
}

fn live_values(count: usize) -> String {
    let loads = repeat(count, |i, _| format!("%l{i} = load volatile i32, ptr addrspace(1) %own"));
    let uses = repeat(count, |i, j| {
        format!(
            "store volatile i32 %l{i}, ptr addrspace(1) %own\n%x{j} = xor i32 %x{i}, %l{}",
            count - j
        )
    });
    kernel("k", count, &(loads + &uses))
}

fn switch_cases(count: usize) -> String {
    let cases = repeat(count, |i, _| format!("i32 {}, label %c{i}", 3 * i));
    let blocks = repeat(count, |i, _| {
        format!(
            "c{i}:\n%y{i} = mul i32 %id, {i}\nstore volatile i32 %y{i}, ptr addrspace(1) %own\nbr label %end"
        )
    });
    let incoming = repeat(count, |i, _| format!(", [ %y{i}, %c{i} ]"));
    kernel(
        "k",
        1,
        &format!(
            "switch i32 %x0, label %end [ {cases} ]\n{blocks}end:\n%x1 = phi i32 [ 0, %entry ] {incoming}"
        ),
    )
}

fn loop_depth(count: usize, bound: &str) -> String {
    let before = |i: usize| i.checked_sub(1).map_or("entry".into(), |outer| format!("h{outer}"));
    let headers = repeat(count, |i, _| {
        format!("br label %h{i}\nh{i}:\n%i{i} = phi i32 [ 0, %{} ], [ %k{i}, %t{i} ]", before(i))
    });
    let latch = |_, j| {
        let i = count - j;
        format!(
            "br label %t{i}
             t{i}:
               store volatile i32 %i{i}, ptr addrspace(1) %own
               %k{i} = add i32 %i{i}, 1
               %c{i} = icmp ult i32 %k{i}, {bound}
               br i1 %c{i}, label %h{i}, label %e{i}
             e{i}:"
        )
    };
    kernel("k", 0, &(headers + &repeat(count, latch)))
}

fn branch_depth(count: usize) -> String {
    let test = |i, j| {
        format!(
            "%l{i} = load volatile i32, ptr addrspace(1) %own
             %c{i} = icmp ult i32 %l{i}, %x0
             br i1 %c{i}, label %in{j}, label %out{i}
             in{j}:"
        )
    };
    let join = |_, j| {
        let i = count - j;
        format!("br label %out{i}\nout{i}:\nstore volatile i32 %x0, ptr addrspace(1) %own")
    };
    kernel("k", 0, &(repeat(count, test) + &repeat(count, join)))
}

fn loops(count: usize) -> String {
    let step = |i, j| {
        format!(
            "br label %a{i}
             a{i}:
               br label %h{i}
             h{i}:
               %p{i} = phi i32 [ %x{i}, %a{i} ], [ %x{j}, %b{i} ]
               %x{j} = add i32 %p{i}, %n
               %c{i} = icmp ult i32 %p{i}, {i}
               br i1 %c{i}, label %b{i}, label %e{i}
             b{i}:
               store volatile i32 %p{i}, ptr addrspace(1) %own
               br label %h{i}
             e{i}:"
        )
    };
    kernel("k", count, &repeat(count, step))
}

fn irreducible_loops(count: usize) -> String {
    let step = |i, _| {
        let side = |this: &str, other: &str| {
            format!(
                "{this}{i}:
                   %l{this}{i} = load volatile i32, ptr addrspace(1) %own
                   %c{this}{i} = icmp eq i32 %l{this}{i}, 0
                   br i1 %c{this}{i}, label %{other}{i}, label %e{i}\n"
            )
        };
        let (a, b) = (side("a", "b"), side("b", "a"));
        format!("%c{i} = icmp ult i32 %x0, {i}\nbr i1 %c{i}, label %a{i}, label %b{i}\n{a}{b}e{i}:")
    };
    kernel("k", 0, &repeat(count, step))
}

/// One loop, each of whose blocks may branch to its `top` or its `end`.
fn side_exits(count: usize, to: &str) -> String {
    let step = |i, j| {
        format!(
            "b{i}:
               %l{i} = load volatile i32, ptr addrspace(1) %own
               %c{i} = icmp ult i32 %l{i}, %t
               br i1 %c{i}, label %{to}, label %b{j}"
        )
    };
    let incoming = repeat(count, |i, _| format!(", [ %l{i}, %b{i} ]"));
    let [top, end] = ["top", "end"].map(|it| if it == to { &incoming } else { "" });
    let body = format!(
        "br label %top
         top:
           %t = phi i32 [ %x0, %entry ], [ %next, %b{count} ] {top}
           br label %b0
         {}
         b{count}:
           %next = add i32 %t, 1
           %more = icmp ult i32 %next, %n
           br i1 %more, label %top, label %end
         end:
           %x1 = phi i32 [ %t, %b{count} ] {end}",
        repeat(count, step)
    );
    kernel("k", 1, &body)
}

fn carried_values(count: usize) -> String {
    let phis = repeat(count, |i, j| format!("%p{i} = phi i32 [ {i}, %entry ], [ %x{j}, %top ]"));
    let sums = repeat(count, |i, j| format!("%x{j} = add i32 %x{i}, %p{i}"));
    let test = format!("%more = icmp ult i32 %x{count}, %n\nbr i1 %more, label %top, label %end");
    kernel("k", count, &format!("br label %top\ntop:\n{phis}{sums}{test}\nend:"))
}

fn values_across_blocks(count: usize) -> String {
    let loads = repeat(count, |i, _| format!("%l{i} = load volatile i32, ptr addrspace(1) %own"));
    let uses = repeat(count, |i, _| format!("store volatile i32 %l{i}, ptr addrspace(1) %own"));
    kernel("k", count, &(loads + &diamonds(count, "%x0") + &uses))
}

fn calls(count: usize) -> String {
    let calls = repeat(count, |i, j| format!("%x{j} = call i32 @callee(i32 %x{i})"));
    kernel("k", count, &calls) + "declare i32 @callee(i32)"
}

fn variables(count: usize) -> String {
    let both = |i, _| {
        format!("@s{i} = addrspace(3) global i32 undef\n@g{i} = addrspace(1) global i32 {i}")
    };
    let step = |i, j| {
        format!("store i32 %x{i}, ptr addrspace(3) @s{i}\n%x{j} = load i32, ptr addrspace(1) @g{i}")
    };
    repeat(count, both) + &kernel("k", count, &repeat(count, step))
}

/// As a front end writes local variables before any optimizer has run.
fn allocas(count: usize) -> String {
    let step = |i, j| {
        format!(
            "store i32 %x{i}, ptr addrspace(5) %v{i}
             %c{i} = icmp ugt i32 %x{i}, {i}
             br i1 %c{i}, label %b{i}, label %j{i}
             b{i}:
               %y{i} = load volatile i32, ptr addrspace(1) %own
               store i32 %y{i}, ptr addrspace(5) %v{i}
               br label %j{i}
             j{i}:
               %x{j} = load i32, ptr addrspace(5) %v{i}"
        )
    };
    let room = repeat(count, |i, _| format!("%v{i} = alloca i32, addrspace(5)"));
    kernel("k", count, &(room + &repeat(count, step)))
}

fn functions(count: usize) -> String {
    repeat(count, |i, _| kernel(&format!("k{i}"), 1, &format!("%x1 = mul i32 %x0, {i}")))
}

fn call_depth(count: usize) -> String {
    let link = |i, j| {
        format!(
            "define internal i32 @f{i}(i32 %x) {{\n%y = call i32 @f{j}(i32 %x)\n%z = mul i32 %y, %x\nret i32 %z\n}}"
        )
    };
    let last = format!("define internal i32 @f{count}(i32 %x) {{\nret i32 %x\n}}\n");
    repeat(count, link) + &last + &kernel("k", 1, "%x1 = call i32 @f0(i32 %x0)")
}
