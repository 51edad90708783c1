use super::has_loop;
use crate::edit::testing::{body, find, run};
use crate::simplify::flow;
use crate::simplify::programs::{arguments, random_nest};
use fastrand::Rng;
use wavec_ir::{Body, Op, verify_structure};

fn cleaned(original: &Body) -> Body {
    let mut body = original.clone();
    flow(&mut body);
    super::run(&mut body, &Default::default());
    crate::edit::remove_dead(&mut body);
    verify_structure(&body).unwrap();
    body
}

#[test]
fn any_nest_of_loops_keeps_its_meaning() {
    let mut rng = Rng::with_seed(6);
    for _ in 0..300 {
        let text = random_nest(&mut rng, true);
        let (original, args) = (body(&text), arguments(&mut rng, true));
        assert_eq!(run(&cleaned(&original), &args), run(&original, &args), "{text}");
    }
}

/// A sum of the first `count` dwords, with the test at the top.
fn sum_of(count: &str) -> Body {
    body(&format!(
        "define i32 @f(ptr %p, i32 %n) {{
         entry: br label %test
         test:
           %i = phi i32 [0, %entry], [%next, %turn]
           %sum = phi i32 [0, %entry], [%more, %turn]
           %next = add i32 %i, 1
           %goes = icmp ult i32 %i, {count}
           br i1 %goes, label %turn, label %end
         turn:
           %at = getelementptr i32, ptr %p, i32 %i
           %loaded = load i32, ptr %at
           %more = add i32 %sum, %loaded
           br label %test
         end: ret i32 %sum
         }}"
    ))
}

#[test]
fn a_loop_is_unrolled_as_far_as_its_count_allows() {
    // The count, then whether a loop is left, and how many loads.
    for (count, expected) in
        [("0", (false, 0)), ("20", (false, 20)), ("1027", (true, 19)), ("%n", (true, 1))]
    {
        let (original, args) = (sum_of(count), [64, 9]);
        let clean = cleaned(&original);
        assert_eq!(
            (has_loop(&clean), find(&clean, |op| matches!(op, Op::Load(_))).len()),
            expected
        );
        assert_eq!(run(&clean, &args), run(&original, &args));
    }
}

#[test]
fn a_rotated_loop_is_one_block_with_one_counter() {
    let clean = cleaned(&sum_of("%n"));
    let repeats = |&block: &_| clean.blocks[block].successors.contains(&block);
    let only = clean.blocks.ids().find(repeats).expect("a block that repeats");
    assert_eq!(clean.phis(only).len(), 2);
}

#[test]
fn a_longer_loop_goes_if_its_counter_decides_a_branch_in_it() {
    for (tested, stays) in [("%i", false), ("%n", true)] {
        let work: String =
            (0..38).map(|at| format!("%v{} = xor i32 %v{at}, %n\n", at + 1)).collect();
        let original = body(&format!(
            "define i32 @f(ptr %p, i32 %n) {{
             entry: br label %turn
             turn:
               %i = phi i32 [0, %entry], [%next, %latch]
               %v0 = phi i32 [1, %entry], [%v38, %latch]
               {work}
               %is_early = icmp ult i32 {tested}, 3
               br i1 %is_early, label %early, label %latch
             early:
               store i32 %v38, ptr %p
               br label %latch
             latch:
               %next = add i32 %i, 1
               %goes = icmp ult i32 %next, 8
               br i1 %goes, label %turn, label %end
             end: ret i32 %v38
             }}"
        ));
        let clean = cleaned(&original);
        assert_eq!(has_loop(&clean), stays);
        assert_eq!(run(&clean, &[64, 2]), run(&original, &[64, 2]));
    }
}
