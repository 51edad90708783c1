use crate::edit::remove_dead;
use crate::edit::testing::{body, find, run, target};
use crate::simplify::loops::Nest;
use crate::simplify::programs::{LANE_BITS, arguments, random_nest};
use crate::simplify::{flow, loops, ranges};
use fastrand::Rng;
use wavec_ir::{Body, Op, Type, verify_structure};
use wavec_target::Reg;

/// The second parameter is a work-item's id.
fn rewritten(original: &Body) -> Body {
    let mut body = original.clone();
    let entry = [Reg::sgpr(0), Reg::vgpr(0), Reg::sgpr(2), Reg::sgpr(3)].map(|reg| (reg, 1));
    let is_id = |index| index == 1 && original[original.params[1]].ty == Type::I16;
    let nest = Nest::new(&body);
    let ranges = ranges::narrow(&mut body, &nest, |index| is_id(index).then_some(LANE_BITS));
    super::run(&mut body, &nest, &ranges, &target("gfx1100"), &entry);
    remove_dead(&mut body);
    verify_structure(&body).unwrap();
    body
}

#[test]
fn any_nest_of_loops_reaches_the_same_bytes() {
    let mut rng = Rng::with_seed(5);
    let (mut carried, mut split) = (0, 0);
    for _ in 0..600 {
        let may_wrap = rng.bool();
        let text = random_nest(&mut rng, may_wrap);
        let original = body(&text);
        let mut clean = original.clone();
        flow(&mut clean);
        loops::run(&mut clean, &Default::default());
        let clean = rewritten(&clean);
        for _ in 0..3 {
            let args = arguments(&mut rng, may_wrap);
            assert_eq!(run(&clean, &args), run(&original, &args), "{text}\n{args:?}");
        }
        carried += find(&clean, Op::is_phi).iter().filter(|&&it| clean[it].ty.bits() == 64).count();
        split += find(&clean, |op| op == Op::ZExt).len();
    }
    assert!(carried > 50 && split > 50, "{carried} {split}");
}

#[test]
fn a_loop_carries_the_base_and_each_lane_keeps_a_dword() {
    let original = body(
        "define void @f(ptr addrspace(1) %p, i16 %id, i32 %n, i32 %pitch) {
         entry:
           %lane = zext i16 %id to i32
           br label %loop
         loop:
           %i = phi i32 [0, %entry], [%next, %loop]
           %row = mul nsw i32 %i, %pitch
           %index = add nsw i32 %row, %lane
           %at = getelementptr i32, ptr addrspace(1) %p, i32 %index
           store i32 7, ptr addrspace(1) %at
           %next = add nsw i32 %i, 1
           %more = icmp slt i32 %next, %n
           br i1 %more, label %loop, label %end
         end: ret void
         }",
    );
    let clean = rewritten(&original);
    let address = clean.arg(find(&clean, |op| matches!(op, Op::Store(_)))[0], 0);
    assert!(clean[clean.arg(address, 0)].op.is_phi());
    assert_eq!(clean[clean.arg(address, 1)].op, Op::ZExt);
    let args = [0x10000, 3, 5, -9i32 as u128];
    assert_eq!(run(&clean, &args), run(&original, &args));
}

/// Stores to `p[(row + k) * pitch + column]` for some `k`, with these flags on the index arithmetic.
fn column_of_stores(flags: &str) -> String {
    let store = |k| {
        format!(
            "%r{k} = add {flags} i32 %row, {k}
             %m{k} = mul {flags} i32 %r{k}, %pitch
             %i{k} = add {flags} i32 %m{k}, %column
             %a{k} = getelementptr i32, ptr %p, i32 %i{k}
             store i32 {k}, ptr %a{k}\n"
        )
    };
    let stores: String = [1, 2, 3, 4].map(store).concat();
    format!("define void @f(ptr %p, i32 %row, i32 %pitch, i32 %column) {{\n{stores} ret void\n}}")
}

#[test]
fn addresses_a_stride_apart_share_one_index_unless_it_may_wrap() {
    for (flags, products) in [("nsw", 1), ("", 4)] {
        let original = body(&column_of_stores(flags));
        let shared = rewritten(&original);
        let args = [0x10000, -7i32 as u128, 100, 3];
        assert_eq!(run(&shared, &args), run(&original, &args));
        let multiplies = find(&shared, |op| op == Op::Mul).into_iter();
        assert_eq!(multiplies.filter(|&value| shared[value].ty.bits() == 32).count(), products);
    }
}
