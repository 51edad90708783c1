use super::merge;
use crate::edit::testing::{body, find, run, target};
use fastrand::Rng;
use std::fmt::Write;
use wavec_ir::{Body, Op};
use wavec_target::Reg;

fn merged(original: &Body, processor: &str, is_per_lane: bool) -> Body {
    let mut body = original.clone();
    let file = if is_per_lane { Reg::vgpr } else { Reg::sgpr };
    merge(&mut body, &target(processor), &[(file(0), 2), (file(2), 2), (file(4), 1)]);
    body
}

/// A function of two pointers that makes these accesses and returns a hash of what it loaded.
/// Each is `(is_store, pointer, offset, bytes)`; zero bytes stand for a fence.
fn accesses(space: u8, list: &[(bool, &str, u32, u32)]) -> String {
    let pointer = format!("ptr addrspace({space})");
    let mut text = format!("define i32 @f({pointer} %p, {pointer} %q, i32 %h0) {{\n");
    for (n, &(is_store, base, offset, bytes)) in list.iter().enumerate() {
        let (ty, next) = (format!("i{}", 8 * bytes), n + 1);
        let place = format!("{pointer} %a{n}, align {}", 1 << (offset | 16).trailing_zeros());
        let extension = if n % 3 == 0 { "sext" } else { "zext" };
        let access = match (is_store, bytes) {
            (_, 0) => format!("fence seq_cst\n%x{n} = add i32 %h{n}, 1"),
            (true, 4) => format!("store i32 %h{n}, {place}\n%x{n} = add i32 %h{n}, 1"),
            (true, _) => format!(
                "%t{n} = trunc i32 %h{n} to {ty}\nstore {ty} %t{n}, {place}\n%x{n} = add i32 %h{n}, 1"
            ),
            (false, 4) => format!("%x{n} = load i32, {place}"),
            (false, _) => {
                format!("%t{n} = load {ty}, {place}\n%x{n} = {extension} {ty} %t{n} to i32")
            }
        };
        writeln!(text, "%a{n} = getelementptr i8, {pointer} {base}, i32 {offset}\n{access}")
            .unwrap();
        writeln!(text, "%m{n} = mul i32 %h{n}, 1000003\n%h{next} = add i32 %m{n}, %x{n}").unwrap();
    }
    format!("{text}ret i32 %h{}\n}}", list.len())
}

/// The bytes of each load and store, in order.
fn widths(body: &Body) -> Vec<u32> {
    let all = find(body, |op| matches!(op, Op::Load(_) | Op::Store(_)));
    let data = |value| body.args(value).get(1).copied().unwrap_or(value);
    all.into_iter().map(|value| body[data(value)].ty.bits() / 8).collect()
}

#[test]
fn any_accesses_through_overlapping_pointers_keep_their_meaning() {
    let mut rng = Rng::with_seed(5);
    let (mut before, mut after) = (0, 0);
    for round in 0..300 {
        let mut list = Vec::new();
        for _ in 0..rng.u8(1..7) {
            let (is_store, base) = (rng.bool(), if rng.u8(..4) == 0 { "%q" } else { "%p" });
            let bytes = [1, 2, 4, 4, 4, 4, 0][rng.usize(..7)];
            let start = rng.u32(..6);
            list.extend(
                (start..start + rng.u32(1..6)).map(|at| (is_store, base, at * bytes, bytes)),
            );
        }
        for _ in 0..rng.u8(..4) {
            let (a, b) = (rng.usize(..list.len()), rng.usize(..list.len()));
            list.swap(a, b);
        }
        let text = accesses([1, 3, 5][round % 3], &list);
        let original = body(&text);
        let merged = merged(&original, ["gfx900", "gfx1100"][round % 2], true);
        for q in [1024, 1040, 2048] {
            let args = [1024, q, 0x1234_5678];
            assert_eq!(run(&merged, &args), run(&original, &args), "{text}");
        }
        (before, after) = (before + widths(&original).len(), after + widths(&merged).len());
    }
    assert!(4 * after < 3 * before, "{after} of {before} accesses are left");
}

#[test]
fn four_dwords_become_one_access_where_the_space_has_one() {
    let list = [8, 0, 4, 12].map(|offset| (true, "%p", offset, 4));
    assert_eq!(widths(&merged(&body(&accesses(1, &list)), "gfx900", true)), [16]);
    assert_eq!(widths(&merged(&body(&accesses(5, &list)), "gfx1100", true)), [16]);
    assert_eq!(widths(&merged(&body(&accesses(5, &list)), "gfx900", true)), [4; 4]);
}

#[test]
fn a_store_that_may_alias_keeps_two_loads_apart() {
    let list = [(false, "%p", 0, 4), (true, "%q", 0, 4), (false, "%p", 4, 4)];
    assert_eq!(widths(&merged(&body(&accesses(1, &list)), "gfx900", true)), [4, 4, 4]);
}

#[test]
fn only_a_uniform_constant_load_may_have_holes() {
    let list = [0, 4, 8, 16, 24, 28].map(|offset| (false, "%p", offset, 4));
    let original = body(&accesses(4, &list));
    assert_eq!(widths(&merged(&original, "gfx900", false)), [32]);
    assert_eq!(widths(&merged(&original, "gfx900", true)), [12, 4, 8]);
}

#[test]
fn uniform_constant_shorts_are_read_as_their_dwords() {
    let original = body(&accesses(4, &[(false, "%p", 6, 2), (false, "%p", 8, 2)]));
    let merged = merged(&original, "gfx900", false);
    assert_eq!(widths(&merged), [8]);
    assert_eq!(run(&merged, &[64, 0, 1]), run(&original, &[64, 0, 1]));
}

#[test]
fn a_load_of_what_was_just_stored_goes() {
    let list = [(true, "%p", 0, 4), (false, "%p", 0, 4)];
    assert_eq!(widths(&merged(&body(&accesses(3, &list)), "gfx900", true)), [4]);
}

#[test]
fn stores_merge_across_volatile_loads_of_other_memory_which_stay_apart() {
    let original = body(
        "define void @f(ptr addrspace(1) %p, ptr addrspace(3) %q) {
           %p1 = getelementptr i32, ptr addrspace(1) %p, i32 1
           %q1 = getelementptr i32, ptr addrspace(3) %q, i32 1
           %a = load volatile i32, ptr addrspace(3) %q
           store i32 %a, ptr addrspace(1) %p
           %b = load volatile i32, ptr addrspace(3) %q1
           store i32 %b, ptr addrspace(1) %p1
           ret void
         }",
    );
    assert_eq!(widths(&merged(&original, "gfx900", true)), [4, 4, 8]);
}
