use super::{flow, hoist};
use crate::edit::testing::{body, find, run};
use fastrand::Rng;
use std::fmt::Write;
use wavec_ir::{Cfg, Op};

/// Blocks that branch forwards at random. Each has a phi, and some of them do work or store.
fn random_graph(rng: &mut Rng) -> String {
    let count = rng.usize(3..14);
    let mut incoming = vec![Vec::new(); count + 1];
    incoming[1].push("[%x, %b0]".to_string());
    let mut text = "define i32 @f(i32 %x, ptr %p) {\nb0: br label %b1\n".to_string();
    for block in 1..=count {
        let mut value = "%x".to_string();
        writeln!(text, "b{block}:").unwrap();
        if !incoming[block].is_empty() && (block == count || rng.u8(..4) > 0) {
            value = format!("%in{block}");
            writeln!(text, "{value} = phi i32 {}", incoming[block].join(", ")).unwrap();
        }
        match rng.u8(..5) {
            _ if block == count => return format!("{text}ret i32 {value}\n}}"),
            0 => writeln!(text, "store i32 {value}, ptr %p").unwrap(),
            1 | 2 => {
                writeln!(text, "%v{block} = add i32 {value}, {block}").unwrap();
                value = format!("%v{block}");
            }
            _ => {}
        }
        let mut next = vec![block + 1, rng.usize(block + 1..=count.min(block + 3))];
        next[0] = if rng.u8(..4) == 0 { count.min(block + 2) } else { next[0] };
        let targets = format!("label %b{}, label %b{}", next[0], next[1]);
        match rng.u8(..6) {
            0 | 1 => {
                next.pop();
                writeln!(text, "br label %b{}", next[0])
            }
            2 => writeln!(text, "br i1 {}, {targets}", rng.bool()),
            _ => writeln!(
                text,
                "%c{block} = icmp ult i32 {value}, {}\nbr i1 %c{block}, {targets}",
                rng.u8(..24)
            ),
        }
        .unwrap();
        next.into_iter().for_each(|to| incoming[to].push(format!("[{value}, %b{block}]")));
    }
    unreachable!("the last block returns")
}

#[test]
fn any_graph_keeps_its_meaning_and_comes_out_clean() {
    let mut rng = Rng::with_seed(4);
    for _ in 0..400 {
        let text = random_graph(&mut rng);
        let original = body(&text);
        let mut clean = original.clone();
        flow(&mut clean);
        for x in 0..24 {
            assert_eq!(run(&clean, &[x, 64]), run(&original, &[x, 64]), "{text}");
        }
        assert!(Cfg::new(&clean).order.into_iter().eq(clean.blocks.ids()), "{text}");
        assert!(find(&clean, Op::is_phi).iter().all(|&phi| clean.args(phi).len() > 1), "{text}");
        let branches = find(&clean, |op| op == Op::Branch);
        assert!(branches.iter().all(|&branch| clean.as_constant(clean.arg(branch, 0)).is_none()));
        assert!(clean.blocks.iter().all(|block| !matches!(block.successors[..], [a, b] if a == b)));
    }
}

fn diamond(arm: &str) -> usize {
    let mut body = body(&format!(
        "define i32 @f(i1 %c, i32 %x, ptr %p) {{
           br i1 %c, label %a, label %b
         a: %u = {arm}
           br label %end
         b: %v = xor i32 %x, 5
           br label %end
         end: %r = phi i32 [%u, %a], [%v, %b]
           ret i32 %r
         }}"
    ));
    flow(&mut body);
    body.blocks.len()
}

#[test]
fn a_cheap_diamond_becomes_a_select() {
    assert_eq!(diamond("add i32 %x, 1"), 1);
}

#[test]
fn a_load_or_a_division_is_not_run_early() {
    assert_eq!(diamond("load i32, ptr %p"), 4);
    assert_eq!(diamond("udiv i32 7, %x"), 4);
}

#[test]
fn invariant_work_leaves_as_many_loops_as_it_can() {
    let original = body(
        "define void @f(i32 %x, ptr %p) {
         entry: br label %outer
         outer:
           %i = phi i32 [0, %entry], [%i1, %latch]
           br label %inner
         inner:
           %j = phi i32 [0, %outer], [%j1, %inner]
           %square = mul i32 %x, %x
           %row = xor i32 %square, %i
           %old = load i32, ptr %p
           %new = sub i32 %row, %old
           store i32 %new, ptr %p
           %j1 = add i32 %j, 1
           %c = icmp ult i32 %j1, 3
           br i1 %c, label %inner, label %latch
         latch:
           %i1 = add i32 %i, 1
           %d = icmp ult i32 %i1, 3
           br i1 %d, label %outer, label %end
         end: ret void
         }",
    );
    let mut hoisted = original.clone();
    hoist(&mut hoisted);
    let block_of = |op| {
        let value = find(&hoisted, |other| other == op)[0];
        hoisted.blocks.iter().position(|block| block.insts.contains(&value))
    };
    assert_eq!([Op::Mul, Op::Xor, Op::Sub].map(block_of), [0, 1, 2].map(Some));
    assert_eq!(run(&hoisted, &[9, 64]), run(&original, &[9, 64]));
}
