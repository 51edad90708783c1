//! Division, overflow, phis and memory, run on awkward values.

use super::machine::{Memory, run, run_in};
use super::{awkward, cut, function, legalize, signed};

fn quotient(op: &str, a: u128, b: u128, bits: u32) -> u128 {
    let (x, y) = (signed(a, bits), signed(b, bits));
    let exact = match op {
        "udiv" => a / b,
        "urem" => a % b,
        "sdiv" => (x / y) as u128,
        _ => (x % y) as u128,
    };
    cut(exact, bits)
}

/// A dividend that is often a multiple of the divisor or next to one.
fn dividend(random: &mut fastrand::Rng, divisor: u128, bits: u32) -> u128 {
    let any = awkward(random, bits);
    if random.bool() {
        any
    } else {
        cut((any - any % divisor).wrapping_sub(random.u128(..2)), bits)
    }
}

#[test]
fn division_is_exact_whichever_way_the_reciprocal_errs() {
    let mut random = fastrand::Rng::with_seed(1);
    for (bits, op) in [8, 21, 22, 32, 33, 64]
        .into_iter()
        .flat_map(|bits| ["udiv", "urem", "sdiv", "srem"].map(|op| (bits, op)))
    {
        let ty = format!("i{bits}");
        let body = function(&ty, &ty, &format!("{op} {ty} %a, %b"));
        for _ in 0..3000 {
            let b = awkward(&mut random, bits).max(1);
            let a = dividend(&mut random, b, bits);
            assert_eq!(
                cut(run(&body, &[a, b]), bits),
                quotient(op, a, b, bits),
                "{op} {ty} {a}, {b}"
            );
        }
    }
}

#[test]
fn division_by_a_constant_is_exact() {
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..600 {
        let (bits, op) = (
            random.choice([8, 16, 32, 48, 64]).unwrap(),
            random.choice(["udiv", "urem", "sdiv", "srem"]).unwrap(),
        );
        let (ty, b) = (format!("i{bits}"), awkward(&mut random, bits).max(1));
        let body = function(&ty, &ty, &format!("{op} {ty} %a, {b}"));
        for _ in 0..60 {
            let a = dividend(&mut random, b, bits);
            assert_eq!(
                cut(run(&body, &[a, 0]), bits),
                quotient(op, a, b, bits),
                "{op} {ty} {a}, {b}"
            );
        }
    }
}

#[test]
fn a_wide_quotient_of_extended_words_may_need_its_33rd_bit() {
    let body = legalize(
        "define i64 @f(i32 %a, i32 %b) {
           %x = sext i32 %a to i64
           %y = sext i32 %b to i64
           %r = sdiv i64 %x, %y
           ret i64 %r
         }",
    );
    assert_eq!(run(&body, &[0x8000_0000, 0xffff_ffff]), 0x8000_0000);
}

#[test]
fn a_division_by_zero_does_not_affect_a_path_that_avoids_it() {
    let body = legalize(
        "define i32 @f(i32 %a, i1 %c) {
           br i1 %c, label %never, label %end
         never:
           %rest = urem i32 %a, 0
           ret i32 %rest
         end:
           %r = lshr i32 %a, 1
           ret i32 %r
         }",
    );
    assert_eq!(run(&body, &[10, 0]), 5);
}

#[test]
fn overflow_is_reported_at_every_width() {
    let mut random = fastrand::Rng::with_seed(3);
    for (bits, op) in [1, 8, 16, 24, 32, 40, 64, 65, 128]
        .into_iter()
        .flat_map(|bits| ["uadd", "sadd", "usub", "ssub", "umul", "smul"].map(|op| (bits, op)))
    {
        let callee = format!("{{i{bits}, i1}} @llvm.{op}.with.overflow.i{bits}");
        let body = legalize(&format!(
            "declare {callee}(i{bits}, i{bits})
             define i1 @f(i{bits} %a, i{bits} %b) {{
               %pair = call {callee}(i{bits} %a, i{bits} %b)
               %r = extractvalue {{i{bits}, i1}} %pair, 1
               ret i1 %r
             }}"
        ));
        for _ in 0..300 {
            let (a, b) = (awkward(&mut random, bits), awkward(&mut random, bits));
            let (x, y) = (signed(a, bits), signed(b, bits));
            let fits = |exact: Option<u128>| exact.is_some_and(|exact| cut(exact, bits) == exact);
            let fits_signed = |exact: Option<i128>| {
                exact.is_some_and(|exact| signed(exact as u128, bits) == exact)
            };
            let is_exact = match op {
                "uadd" => fits(a.checked_add(b)),
                "usub" => fits(a.checked_sub(b)),
                "umul" => fits(a.checked_mul(b)),
                "sadd" => fits_signed(x.checked_add(y)),
                "ssub" => fits_signed(x.checked_sub(y)),
                _ => fits_signed(x.checked_mul(y)),
            };
            assert_eq!(run(&body, &[a, b]) == 0, is_exact, "{op} i{bits} {a}, {b}");
        }
    }
}

#[test]
fn a_loop_carries_packed_vectors_and_narrowed_counters() {
    let body = legalize(
        "define <6 x i8> @f(<6 x i8> %start, i32 %count) {
         entry:
           br label %loop
         loop:
           %bytes = phi <6 x i8> [%start, %entry], [%next, %loop]
           %i = phi i64 [0, %entry], [%more, %loop]
           %turned = shufflevector <6 x i8> %bytes, <6 x i8> poison, <6 x i32> <i32 5, i32 0, i32 1, i32 2, i32 3, i32 4>
           %next = add <6 x i8> %turned, <i8 128, i8 0, i8 0, i8 0, i8 0, i8 0>
           %more = add nuw i64 %i, 1
           %low = trunc i64 %more to i32
           %again = icmp ult i32 %low, %count
           br i1 %again, label %loop, label %end
         end:
           ret <6 x i8> %next
         }",
    );
    assert_eq!(cut(run(&body, &[0x8605_0403_0201, 2]), 48), 0x0403_0201_0685);
    assert!(body.phis(wavec_ir::Block(1)).iter().all(|&phi| body[phi].ty == wavec_ir::Type::I32));
}

#[test]
fn a_copy_moves_the_bytes_of_its_type_and_no_others() {
    let types: [(&str, &[std::ops::Range<u128>]); 3] = [
        ("{i8, <3 x i16>, i24}", &[0..1, 8..14, 16..19]),
        ("[2 x <3 x float>]", &[0..12, 16..28]),
        ("<{<19 x i8>, i96, half}>", &[0..19, 32..44, 48..50]),
    ];
    for ((ty, written), space) in
        types.into_iter().flat_map(|ty| [0, 1, 3, 5].map(|space| (ty, space)))
    {
        for align in [1, 2, 4, 8, 16] {
            let pointer = format!("ptr addrspace({space})");
            let body = legalize(&format!(
                "define void @f({pointer} %from, {pointer} %to) {{
                   %value = load {ty}, {pointer} %from, align {align}
                   store {ty} %value, {pointer} %to, align {align}
                   ret void
                 }}"
            ));
            let bytes = |base: u128| {
                written.iter().cloned().flatten().map(move |at| (base + at, at as u8 + 1))
            };
            let mut memory: Memory = bytes(align).collect();
            run_in(&body, &[align, 256 + align], &mut memory);
            assert_eq!(
                memory,
                bytes(align).chain(bytes(256 + align)).collect(),
                "{ty} in {space} at {align}"
            );
        }
    }
}
