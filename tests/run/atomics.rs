//! Atomic operations at every width, in every address space, and under contention.

use crate::memory::Route;
use wavec_tests::{Arg, Items, Launch, Program, Ty};

type Meaning = fn(Ty, u128, u128) -> u128;

/// Applies `atomic`, which defines `%old` from `%cell` and `%new`, to a cell of each work-item's
/// own. The cell is not at the start of its 16 bytes, and the rest of them must not change.
fn updates(route: Route, ty: Ty, atomic: &str, meaning: Meaning) {
    let (pointer, bits) = (route.pointer(), ty.bits);
    // Small integers as floats, so that no NaN comes up; integers that are often equal otherwise.
    let operand = |name: &str, from: &str| match ty.is_float() {
        true => format!(
            "%{name}.small = trunc i32 {from} to i7\n%{name} = sitofp i7 %{name}.small to {ty}"
        ),
        false => format!(
            "%{name}.small = trunc i32 {from} to i3\n%{name} = sext i3 %{name}.small to {ty}"
        ),
    };
    let text = format!(
        "{}{}\n{}
         store i128 -1, {pointer} %area
         %cell = getelementptr {ty}, {pointer} %area, i32 1
         store {ty} %start, {pointer} %cell
         {atomic}
         %old.bits = bitcast {ty} %old to i{bits}
         %old.wide = zext i{bits} %old.bits to i128
         %after = load i128, {pointer} %area
         %both = add i128 %after, %old.wide
         %mixed = and i128 %both, 18446744073709551615
         %upper = lshr i128 %both, 64
         %spread = mul i128 %upper, 31
         %folded = add i128 %mixed, %spread
         %top = lshr i128 %folded, 32
         %digest = add i128 %folded, %top
         %r = trunc i128 %digest to i32",
        route.area(),
        operand("start", "%x"),
        operand("new", "%id"),
    );
    route.items(&text).gives(|id, x| {
        let operand = |from: u32| match ty.is_float() {
            true => ty.round(Ty::new("i7").signed(from.into()) as f64),
            false => Ty::new("i3").signed(from.into()) as u128 & ty.mask(),
        };
        let cell = meaning(ty, operand(x), operand(id)) & ty.mask();
        let both = (!(ty.mask() << bits) | cell << bits).wrapping_add(operand(x));
        let folded = u128::from(both as u64) + (both >> 64) * 31;
        (folded + (folded >> 32)) as u32
    });
}

fn read_modify_write(types: &[&'static str], operations: &[(&str, Meaning)]) {
    for (route, &ty) in Route::all().flat_map(|route| types.iter().map(move |ty| (route, ty))) {
        for (name, meaning) in operations {
            let atomic =
                format!("%old = atomicrmw {name} {} %cell, {ty} %new seq_cst", route.pointer());
            updates(route, Ty::new(ty), &atomic, *meaning);
        }
    }
}

const INTEGER_OPERATIONS: [(&str, Meaning); 15] = [
    ("xchg", |_, _, b| b),
    ("add", |_, a, b| a + b),
    ("sub", |_, a, b| a.wrapping_sub(b)),
    ("and", |_, a, b| a & b),
    ("nand", |_, a, b| !(a & b)),
    ("or", |_, a, b| a | b),
    ("xor", |_, a, b| a ^ b),
    ("max", |ty, a, b| ty.signed(a).max(ty.signed(b)) as u128),
    ("min", |ty, a, b| ty.signed(a).min(ty.signed(b)) as u128),
    ("umax", |_, a, b| a.max(b)),
    ("umin", |_, a, b| a.min(b)),
    ("uinc_wrap", |_, a, b| if a >= b { 0 } else { a + 1 }),
    ("udec_wrap", |_, a, b| if a == 0 || a > b { b } else { a - 1 }),
    ("usub_cond", |_, a, b| a.checked_sub(b).unwrap_or(a)),
    ("usub_sat", |_, a, b| a.saturating_sub(b)),
];

#[test]
fn integer_atomics_store_the_new_value_and_give_the_old() {
    read_modify_write(&["i32", "i64"], &INTEGER_OPERATIONS);
}

#[test]
fn narrow_atomics_leave_their_neighbours_alone() {
    let [exchange, add, _, and, _, _, _, max, _, _, umin, ..] = INTEGER_OPERATIONS;
    read_modify_write(&["i8", "i16"], &[exchange, add, and, max, umin]);
}

#[test]
fn float_atomics_store_the_new_value_and_give_the_old() {
    read_modify_write(
        &["half", "float", "double"],
        &[
            ("xchg", |_, _, b| b),
            ("fadd", |ty, a, b| ty.round(ty.float(a) + ty.float(b))),
            ("fsub", |ty, a, b| ty.round(ty.float(a) - ty.float(b))),
            ("fmax", |ty, a, b| ty.round(ty.float(a).max(ty.float(b)))),
            ("fmin", |ty, a, b| ty.round(ty.float(a).min(ty.float(b)))),
        ],
    );
}

#[test]
fn compare_and_exchange_stores_only_on_a_match() {
    for route in Route::all() {
        for ty in ["i8", "i16", "i32", "i64"] {
            let atomic = format!(
                "%pair = cmpxchg {} %cell, {ty} %new, {ty} 77 acq_rel monotonic
                 %seen = extractvalue {{ {ty}, i1 }} %pair, 0
                 %stored = extractvalue {{ {ty}, i1 }} %pair, 1
                 %old = select i1 %stored, {ty} %new, {ty} %seen",
                route.pointer()
            );
            updates(route, Ty::new(ty), &atomic, |_, a, b| if a == b { 77 } else { a });
        }
    }
}

#[test]
fn atomic_loads_and_stores_work_at_every_scope() {
    for (route, scope) in
        Route::all().zip(["", "agent", "workgroup", "wavefront", "singlethread", "agent-one-as"])
    {
        for (ty, load, store) in [
            ("i16", "monotonic", "unordered"),
            ("i32", "acquire", "release"),
            ("i64", "seq_cst", "seq_cst"),
        ] {
            let (pointer, align) = (route.pointer(), Ty::new(ty).bits / 8);
            let atomic = format!(
                r#"%old = load atomic {ty}, {pointer} %cell syncscope("{scope}") {load}, align {align}
                   fence syncscope("{scope}") acq_rel
                   store atomic {ty} %new, {pointer} %cell syncscope("{scope}") {store}, align {align}"#
            );
            updates(route, Ty::new(ty), &atomic, |_, _, b| b);
        }
    }
}

#[test]
fn no_update_is_lost_when_every_lane_wants_one_cell() {
    let source = r#"
        define amdgpu_kernel void @test(ptr addrspace(1) %count, ptr addrspace(1) %tickets, ptr addrspace(1) %total, ptr addrspace(1) %bytes) {
          %item = call i32 @llvm.amdgcn.workitem.id.x()
          %ticket = atomicrmw add ptr addrspace(1) %count, i32 1 monotonic
          %ticket.at = getelementptr i8, ptr addrspace(1) %tickets, i32 %ticket
          store i8 1, ptr addrspace(1) %ticket.at
          %float = uitofp i32 %item to double
          %unused = atomicrmw fadd ptr addrspace(1) %total, double %float syncscope("agent") monotonic
          %which = and i32 %item, 3
          %byte.at = getelementptr i8, ptr addrspace(1) %bytes, i32 %which
          %also.unused = atomicrmw add ptr addrspace(1) %byte.at, i8 5 monotonic
          ret void
        }"#;
    let args = [
        Arg::updated(&[0u32], &[200]),
        Arg::output(&[1u8; 200]),
        Arg::updated(&[0.5], &[9900.5f64]),
        Arg::updated(&[0u8, 5, 6, 7], &[250, 255, 0, 1]),
    ];
    Program::new(source)
        .launch(Launch { grid: [200, 1, 1], ..Launch::new("test", 100, args) })
        .check();
}

#[test]
fn a_loop_of_compare_and_exchange_serves_every_lane() {
    Items::with(
        "@product = internal addrspace(3) global i32 poison",
        "store i32 1, ptr addrspace(3) @product
         call void @barrier()
         %factor = or i32 %x, 1
         br label %retry
       retry:
         %guess = phi i32 [ 0, %entry ], [ %seen, %retry ]
         %new = mul i32 %guess, %factor
         %pair = cmpxchg ptr addrspace(3) @product, i32 %guess, i32 %new monotonic monotonic
         %seen = extractvalue { i32, i1 } %pair, 0
         %stored = extractvalue { i32, i1 } %pair, 1
         br i1 %stored, label %done, label %retry
       done:
         call void @barrier()
         %r = load i32, ptr addrspace(3) @product",
    )
    .gives(|id, _| {
        (0..96).map(|item| Items::input(id / 96 * 96 + item) | 1).fold(1, u32::wrapping_mul)
    });
}
