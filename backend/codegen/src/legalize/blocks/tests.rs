use crate::edit::testing::{body, find, run, target};
use fastrand::Rng;
use wavec_ir::{Body, Op};

fn expanded(original: &Body) -> Body {
    let mut body = original.clone();
    super::run(&mut body, &target("gfx900")).unwrap();
    body
}

/// Expands `@f`, checks that it does the same for each list of arguments, and gives it.
fn checked<const N: usize>(text: &str, inputs: impl IntoIterator<Item = [u128; N]>) -> Body {
    let original = body(text);
    let expanded = expanded(&original);
    for args in inputs {
        assert_eq!(run(&expanded, &args), run(&original, &args), "{args:x?} in\n{text}");
    }
    expanded
}

#[test]
fn a_switch_sends_every_value_where_it_went() {
    let mut rng = Rng::with_seed(1);
    for round in 0..60 {
        let mut values: Vec<i32> = (-8..8).chain(120..128).chain(-128..-124).collect();
        rng.shuffle(&mut values);
        let cases = values[..rng.usize(..values.len())].iter();
        let cases: String =
            cases.map(|case| format!("i8 {case}, label %b{}\n", rng.u8(..4))).collect();
        let work = if round % 2 == 0 { "store i8 %x, ptr %p" } else { "" };
        let text = format!(
            "define i32 @f(i8 %x, ptr %p) {{
               switch i8 %x, label %b0 [ {cases} ]
             b0: br label %end
             b1: {work}
               br label %end
             b2: br label %end
             b3: br label %end
             end:
               %r = phi i32 [10, %b0], [11, %b1], [12, %b2], [13, %b3]
               ret i32 %r
             }}"
        );
        let body = checked(&text, (0..256).map(|x| [x, 64]));
        assert!(find(&body, |op| op == Op::Switch).is_empty());
        assert!(round % 2 == 0 || cases.lines().count() > 20 || body.blocks.len() == 1, "{text}");
    }
}

#[test]
fn an_unreachable_default_costs_no_test() {
    let text = "define void @f(i32 %x, ptr %p) {
          switch i32 %x, label %never [ i32 3, label %a  i32 9, label %b ]
        a: store i32 1, ptr %p
          ret void
        b: store i32 2, ptr %p
          ret void
        never: unreachable
        }";
    let body = checked(text, [[3, 64], [9, 64]]);
    assert_eq!(find(&body, |op| matches!(op, Op::ICmp(_))).len(), 1);
}

#[test]
fn a_move_of_any_length_is_right_in_both_directions() {
    for length in ["0", "1", "7", "31", "64", "65", "200", "256", "257", "700", "%n"] {
        let text = format!(
            "define void @f(ptr %to, ptr %from, i64 %n) {{
               call void @llvm.memmove.p0.p0.i64(ptr %to, ptr %from, i64 {length}, i1 false)
               ret void
             }}
             declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)"
        );
        let inputs = [0, 5, 16, 53].map(|n| [[1000, 1003, n], [1003, 1000, n], [1000, 4000, n]]);
        let body = checked(&text, inputs.concat());
        assert!(find(&body, |op| matches!(op, Op::MemCopy { .. })).is_empty());
    }
}

#[test]
fn a_fill_writes_its_byte_and_no_further() {
    for length in ["3", "29", "300", "%n"] {
        let text = format!(
            "define void @f(ptr %to, i8 %byte, i32 %n) {{
               call void @llvm.memset.p0.i32(ptr align 4 %to, i8 %byte, i32 {length}, i1 false)
               ret void
             }}
             declare void @llvm.memset.p0.i32(ptr, i8, i32, i1)"
        );
        checked(&text, [[1004, 0xa5, 0], [1004, 0x17, 39]]);
    }
}

#[test]
fn a_narrow_atomic_leaves_its_neighbours_alone() {
    for (op, ty, size) in [("add", "i8", 1), ("nand", "i8", 1), ("umax", "i16", 2)] {
        let text = format!(
            "define {ty} @f(ptr addrspace(1) %p, {ty} %x) {{
               %old = atomicrmw {op} ptr addrspace(1) %p, {ty} %x seq_cst
               ret {ty} %old
             }}"
        );
        let body = checked(&text, (0..4).map(|index| [1000 + index * size, 0xfedc]));
        assert!(find(&body, |op| matches!(op, Op::Atomic(..))).is_empty());
    }
}

#[test]
fn a_narrow_compare_and_swap_succeeds_only_on_its_own_byte() {
    let text = "define i8 @f(ptr addrspace(3) %p, i8 %x) {
          %pair = cmpxchg ptr addrspace(3) %p, i8 %x, i8 7 monotonic monotonic
          %old = extractvalue { i8, i1 } %pair, 0
          ret i8 %old
        }";
    let mut original = body(text);
    // The interpreter has no aggregates, so return the old value itself.
    let swap = find(&original, |op| matches!(op, Op::CmpXchg(_)))[0];
    let last = original.terminator(Body::ENTRY);
    original.args_mut(last)[0] = swap;
    crate::edit::remove_dead(&mut original);
    let expanded = expanded(&original);
    for x in 0..256 {
        assert_eq!(run(&expanded, &[1002, x]), run(&original, &[1002, x]));
    }
}

#[test]
fn an_atomic_that_may_cross_the_bus_stays_only_if_the_bus_has_it() {
    let is_kept = |op: &str, metadata: &str| {
        let text = format!(
            "define i32 @f(ptr addrspace(1) %p) {{
               %old = atomicrmw {op} ptr addrspace(1) %p, i32 1 monotonic {metadata}
               ret i32 %old
             }}
             !0 = !{{}}"
        );
        !find(&expanded(&body(&text)), |op| matches!(op, Op::Atomic(..))).is_empty()
    };
    assert!(is_kept("add", ""));
    assert!(!is_kept("or", ""));
    assert!(is_kept("or", ", !amdgpu.no.remote.memory !0"));
}

#[test]
fn a_misaligned_atomic_is_an_error() {
    let text =
        "define void @f(ptr %p) {\n atomicrmw add ptr %p, i32 1 monotonic, align 2\n ret void\n}";
    let error = super::run(&mut body(text), &target("gfx900")).unwrap_err();
    assert_eq!((error.line, &*error.cause), (2, "an atomic operation must be aligned to its size"));
}

fn any_magnitude(rng: &mut Rng) -> u128 {
    let bits = rng.u128(..) >> rng.u32(..128);
    if rng.bool() { bits } else { !bits }
}

#[test]
fn wide_division_is_exact() {
    let mut rng = Rng::with_seed(2);
    for op in ["udiv", "urem", "sdiv", "srem"] {
        for ty in ["i128", "i77"] {
            let text = format!(
                "define {ty} @f({ty} %a, {ty} %b) {{\n %r = {op} {ty} %a, %b\n ret {ty} %r\n}}"
            );
            checked(&text, (0..60).map(|_| [any_magnitude(&mut rng), any_magnitude(&mut rng) | 2]));
        }
    }
}

#[test]
fn a_wide_integer_rounds_to_the_nearest_float() {
    let mut rng = Rng::with_seed(3);
    let just_above_a_tie = [(1 << 100) + (1 << 76) + 1, (1 << 120) + (1 << 67) + 1, 0];
    for (op, ty) in
        [("uitofp", "float"), ("sitofp", "float"), ("uitofp", "double"), ("sitofp", "double")]
    {
        let text =
            format!("define {ty} @f(i128 %a) {{\n %r = {op} i128 %a to {ty}\n ret {ty} %r\n}}");
        let random = (0..200).map(|_| any_magnitude(&mut rng));
        checked(&text, random.chain(just_above_a_tie).map(|bits| [bits]));
    }
}

#[test]
fn a_float_truncates_to_a_wide_integer() {
    let text = "define i128 @f(double %a) {\n %r = fptosi double %a to i128\n ret i128 %r\n}";
    let numbers = [0.0, -0.0, 1e-300, 0.99, -1.5, 12345.678, 4.6e15, -9.1e15, 1.7e38, -3e30];
    checked(text, numbers.map(|number: f64| [number.to_bits().into()]));
}

#[test]
fn a_long_quotient_and_its_remainder_share_one_short_way() {
    let text = "define i64 @f(i64 %a, i64 %b) {
          %q = sdiv i64 %a, %b
          %r = srem i64 %a, %b
          %both = xor i64 %q, %r
          ret i64 %both
        }";
    let numbers = [7, 0xffff_fffe, 1 << 32, -9i64 as u128];
    let body = checked(text, numbers.map(|a| numbers.map(|b| [a, b])).concat());
    assert_eq!(find(&body, |op| op == Op::Branch).len(), 1);
}
