//! Every integer operation at every width.

use wavec_tests::{Operation, Ty};

#[rustfmt::skip]
const TYPES: &[&str] = &[
    "i1", "i5", "i8", "i16", "i24", "i32", "i33", "i48", "i64", "i65", "i96", "i128",
    "<3 x i1>", "<4 x i8>", "<2 x i16>", "<3 x i16>", "<2 x i32>", "<2 x i64>",
];

fn each_type(test: impl Fn(Ty) -> Result<(), String>) {
    Operation::check_all(TYPES.iter().map(|name| test(Ty::new(name))));
}

fn binary(word: &str, meaning: impl Fn(Ty, u128, u128) -> Option<u128>) {
    each_type(|ty| Operation::binary(word, ty, ty).run(|v| meaning(ty, v[0], v[1])));
}

fn binary_intrinsic(name: &str, meaning: impl Fn(Ty, u128, u128) -> u128) {
    each_type(|ty| Operation::intrinsic(name, ty, 2).run(|v| Some(meaning(ty, v[0], v[1]))));
}

/// An intrinsic of one integer and a flag.
fn flagged(name: &str, flag: bool, meaning: impl Fn(Ty, u128) -> Option<u128>) {
    each_type(|ty| {
        let call = format!("%r = call {ty} @llvm.{name}.{}({ty} $a, i1 {flag})", ty.mangled());
        Operation::new(&call, &[ty], ty).run(|v| meaning(ty, v[0]))
    });
}

fn saturated(ty: Ty, value: i128) -> u128 {
    value.clamp(ty.signed(ty.sign()), ty.signed(ty.sign() - 1)) as u128
}

/// Quotient and remainder, unless the division is undefined.
fn signed_division(ty: Ty, a: u128, b: u128) -> Option<(u128, u128)> {
    let is_defined = b != 0 && (a, b) != (ty.sign(), ty.mask());
    let (a, b) = (ty.signed(a), ty.signed(b));
    is_defined.then(|| ((a / b) as u128, (a % b) as u128))
}

#[test]
fn addition_and_subtraction_wrap() {
    binary("add", |_, a, b| Some(a.wrapping_add(b)));
    binary("sub", |_, a, b| Some(a.wrapping_sub(b)));
}

#[test]
fn multiplication_wraps() {
    binary("mul", |_, a, b| Some(a.wrapping_mul(b)));
}

#[test]
fn promises_not_to_wrap_keep_the_result() {
    let fits = |ty: Ty, value: i128| (ty.signed(value as u128) == value).then_some(value as u128);
    binary("add nuw", |ty, a, b| a.checked_add(b).filter(|&sum| sum <= ty.mask()));
    binary("mul nsw", |ty, a, b| fits(ty, ty.signed(a).checked_mul(ty.signed(b))?));
    binary("or disjoint", |_, a, b| (a & b == 0).then_some(a | b));
}

#[test]
fn logic_works_bit_by_bit() {
    binary("and", |_, a, b| Some(a & b));
    binary("or", |_, a, b| Some(a | b));
    binary("xor", |_, a, b| Some(a ^ b));
}

#[test]
fn shifts_take_any_amount_below_the_width() {
    let shift = |word: &str, meaning: fn(Ty, u128, u128) -> u128| {
        each_type(|ty| {
            let amounts =
                [1, 16, 31, 32, 33, 64, 100].into_iter().filter(|&by| by < ty.bits.into());
            let operation = Operation::binary(word, ty, ty).with_constants(amounts);
            operation.run(|v| (v[1] < ty.bits.into()).then(|| meaning(ty, v[0], v[1])))
        });
    };
    shift("shl", |_, a, by| a << by);
    shift("lshr", |_, a, by| a >> by);
    shift("ashr", |ty, a, by| (ty.signed(a) >> by) as u128);
}

#[test]
fn funnel_shifts_take_their_amount_modulo_the_width() {
    let joined = |ty: Ty, v: &[u128], left: u32| {
        Some(v[0].unbounded_shl(left) | v[1].unbounded_shr(ty.bits - left))
    };
    let amount = |ty: Ty, v: &[u128]| (v[2] % u128::from(ty.bits)) as u32;
    each_type(|ty| Operation::intrinsic("fshl", ty, 3).run(|v| joined(ty, v, amount(ty, v))));
    each_type(|ty| {
        Operation::intrinsic("fshr", ty, 3).run(|v| joined(ty, v, ty.bits - amount(ty, v)))
    });
}

#[test]
fn unsigned_division_is_exact() {
    binary("udiv", |_, a, b| a.checked_div(b));
    binary("urem", |_, a, b| a.checked_rem(b));
}

#[test]
fn signed_division_rounds_towards_zero() {
    binary("sdiv", |ty, a, b| Some(signed_division(ty, a, b)?.0));
    binary("srem", |ty, a, b| Some(signed_division(ty, a, b)?.1));
}

#[test]
fn division_by_a_constant_is_exact() {
    let results = ["i8", "i16", "i32", "i64"].map(Ty::new).into_iter().flat_map(|ty| {
        let small = [1, 2, 3, 7, 10, 14, 64, 641, -1, -3, -8].map(|divisor: i128| divisor as u128);
        let divisors = [&small[..], &[ty.sign(), ty.sign() - 1, ty.sign() + 1]].concat();
        let by_constants = |word| Operation::binary(word, ty, ty).with_constants(divisors.clone());
        [
            by_constants("udiv").run(|v| v[0].checked_div(v[1])),
            by_constants("urem").run(|v| v[0].checked_rem(v[1])),
            by_constants("sdiv").run(|v| Some(signed_division(ty, v[0], v[1])?.0)),
            by_constants("srem").run(|v| Some(signed_division(ty, v[0], v[1])?.1)),
        ]
    });
    Operation::check_all(results);
}

#[test]
fn operations_on_extended_values_keep_their_upper_bits() {
    let pairs = [
        ("i8", "i32"),
        ("i16", "i32"),
        ("i24", "i32"),
        ("i25", "i32"),
        ("i24", "i64"),
        ("i32", "i64"),
        ("i64", "i128"),
    ];
    let results = pairs.into_iter().flat_map(|(narrow, wide)| {
        let (narrow, wide) = (Ty::new(narrow), Ty::new(wide));
        let extended = |extend: &str, word: &str| {
            let operand = |name: &str| format!("%{name} = {extend} {narrow} ${name} to {wide}\n");
            let text = format!("{}{}%r = {word} {wide} %a, %b", operand("a"), operand("b"));
            Operation::new(&text, &[narrow, narrow], wide)
        };
        let signed = |meaning: fn(i128, i128) -> Option<i128>| {
            move |v: &[u128]| Some(meaning(narrow.signed(v[0]), narrow.signed(v[1]))? as u128)
        };
        [
            extended("zext", "mul").run(|v| Some(v[0] * v[1])),
            extended("zext", "sub").run(|v| Some(v[0].wrapping_sub(v[1]))),
            extended("zext", "udiv").run(|v| v[0].checked_div(v[1])),
            extended("sext", "mul").run(signed(i128::checked_mul)),
            extended("sext", "sdiv").run(signed(i128::checked_div)),
            extended("sext", "srem").run(signed(i128::checked_rem)),
        ]
    });
    Operation::check_all(results);
}

#[test]
fn pairs_that_fuse_into_one_instruction_keep_their_meaning() {
    type Meaning = fn(Ty, u128, u128) -> Option<u128>;
    let steps: [(&str, Meaning); 8] = [
        ("add", |_, a, b| Some(a + b)),
        ("mul", |_, a, b| Some(a * b)),
        ("and", |_, a, b| Some(a & b)),
        ("or", |_, a, b| Some(a | b)),
        ("xor", |_, a, b| Some(a ^ b)),
        ("shl", |ty, a, b| (b < ty.bits.into()).then(|| a << b)),
        ("lshr", |ty, a, b| (b < ty.bits.into()).then(|| a >> b)),
        ("ashr", |ty, a, b| (b < ty.bits.into()).then(|| (ty.signed(a) >> b) as u128)),
    ];
    let ty = Ty::new("i32");
    let pairs = steps.iter().flat_map(|first| steps.iter().map(move |second| (first, second)));
    Operation::check_all(pairs.map(|(first, second)| {
        let text = format!("%t = {} {ty} $a, $b\n%r = {} {ty} %t, $c", first.0, second.0);
        Operation::new(&text, &[ty; 3], ty)
            .run(|v| second.1(ty, first.1(ty, v[0], v[1])? & ty.mask(), v[2]))
    }));
}

#[test]
fn a_value_is_clamped_between_bounds_in_either_order() {
    let results = ["i16", "i32"].map(Ty::new).into_iter().flat_map(|ty| {
        let nested = |inner: &str, outer: &str| {
            let call =
                |name, a, b| format!("call {ty} @llvm.{name}.{}({ty} {a}, {ty} {b})", ty.mangled());
            let text =
                format!("%t = {}\n%r = {}", call(inner, "$a", "$b"), call(outer, "%t", "$c"));
            Operation::new(&text, &[ty; 3], ty)
        };
        let signed = |v: &[u128]| [0, 1, 2].map(|index| ty.signed(v[index]));
        [
            nested("umax", "umin").run(|v| Some(v[0].max(v[1]).min(v[2]))),
            nested("umin", "umin").run(|v| Some(v[0].min(v[1]).min(v[2]))),
            nested("smin", "smax")
                .run(|v| Some(signed(v)[0].min(signed(v)[1]).max(signed(v)[2]) as u128)),
        ]
    });
    Operation::check_all(results);
}

#[test]
fn comparisons_respect_signedness() {
    use std::cmp::Ordering;
    type Test = fn(Ordering) -> bool;
    let compare = |word: String, holds: Test, is_signed: bool| {
        each_type(|ty| {
            let order = |a, b| if is_signed { ty.signed(a).cmp(&ty.signed(b)) } else { a.cmp(&b) };
            Operation::binary(&word, ty, ty.of("i1")).run(|v| Some(holds(order(v[0], v[1])).into()))
        });
    };
    compare("icmp eq".into(), Ordering::is_eq, false);
    compare("icmp ne".into(), Ordering::is_ne, false);
    let orders: [(&str, Test); 4] = [
        ("lt", Ordering::is_lt),
        ("le", Ordering::is_le),
        ("gt", Ordering::is_gt),
        ("ge", Ordering::is_ge),
    ];
    for (name, holds) in orders {
        compare(format!("icmp u{name}"), holds, false);
        compare(format!("icmp s{name}"), holds, true);
    }
}

#[test]
fn three_way_comparisons_give_minus_one_zero_or_one() {
    each_type(|ty| {
        let result = ty.of("i8");
        let three_way = |name: &str| {
            let types = format!("{}.{}", result.mangled(), ty.mangled());
            let call = format!("%r = call {result} @llvm.{name}.{types}({ty} $a, {ty} $b)");
            Operation::new(&call, &[ty, ty], result)
        };
        three_way("ucmp").run(|v| Some(v[0].cmp(&v[1]) as i128 as u128))?;
        three_way("scmp").run(|v| Some(ty.signed(v[0]).cmp(&ty.signed(v[1])) as i128 as u128))
    });
}

#[test]
fn select_takes_every_part_from_one_side() {
    each_type(|ty| {
        let condition = ty.of("i1");
        let select = format!("%r = select {condition} $a, {ty} $b, {ty} $c");
        Operation::new(&select, &[condition, ty, ty], ty)
            .run(|v| Some(if v[0] == 1 { v[1] } else { v[2] }))
    });
}

#[test]
fn minimum_and_maximum_respect_signedness() {
    binary_intrinsic("umin", |_, a, b| a.min(b));
    binary_intrinsic("umax", |_, a, b| a.max(b));
    binary_intrinsic("smin", |ty, a, b| ty.signed(a).min(ty.signed(b)) as u128);
    binary_intrinsic("smax", |ty, a, b| ty.signed(a).max(ty.signed(b)) as u128);
}

#[test]
fn saturating_arithmetic_stops_at_the_types_bounds() {
    binary_intrinsic("uadd.sat", |ty, a, b| a.saturating_add(b).min(ty.mask()));
    binary_intrinsic("usub.sat", |_, a, b| a.saturating_sub(b));
    binary_intrinsic("sadd.sat", |ty, a, b| {
        saturated(ty, ty.signed(a).saturating_add(ty.signed(b)))
    });
    binary_intrinsic("ssub.sat", |ty, a, b| {
        saturated(ty, ty.signed(a).saturating_sub(ty.signed(b)))
    });
}

#[test]
fn overflow_is_reported_exactly() {
    let overflows = |name: &str, fits: &dyn Fn(Ty, u128, u128) -> bool| {
        each_type(|ty| {
            let (pair, types) = (format!("{{ {ty}, {} }}", ty.of("i1")), ty.mangled());
            let call =
                format!("%p = call {pair} @llvm.{name}.with.overflow.{types}({ty} $a, {ty} $b)");
            let text = format!("{call}\n%r = extractvalue {pair} %p, 1");
            Operation::new(&text, &[ty, ty], ty.of("i1"))
                .run(|v| Some((!fits(ty, v[0], v[1])).into()))
        });
    };
    let unsigned = |checked: fn(u128, u128) -> Option<u128>| {
        move |ty: Ty, a, b| checked(a, b).is_some_and(|exact| exact <= ty.mask())
    };
    let signed = |checked: fn(i128, i128) -> Option<i128>| {
        move |ty: Ty, a, b| {
            checked(ty.signed(a), ty.signed(b))
                .is_some_and(|exact| ty.signed(exact as u128) == exact)
        }
    };
    overflows("uadd", &unsigned(u128::checked_add));
    overflows("usub", &unsigned(u128::checked_sub));
    overflows("umul", &unsigned(u128::checked_mul));
    overflows("sadd", &signed(i128::checked_add));
    overflows("ssub", &signed(i128::checked_sub));
    overflows("smul", &signed(i128::checked_mul));
}

#[test]
fn the_magnitude_of_the_least_integer_is_itself() {
    flagged("abs", false, |ty, a| Some(ty.signed(a).unsigned_abs()));
}

#[test]
fn bits_are_counted_within_the_types_width() {
    for zero_is_poison in [false, true] {
        let count = |a: u128, count: u32| (a != 0 || !zero_is_poison).then_some(count.into());
        flagged("ctlz", zero_is_poison, |ty, a| count(a, a.leading_zeros() - (128 - ty.bits)));
        flagged("cttz", zero_is_poison, |ty, a| count(a, a.trailing_zeros().min(ty.bits)));
    }
    each_type(|ty| Operation::intrinsic("ctpop", ty, 1).run(|v| Some(v[0].count_ones().into())));
}

#[test]
fn bits_and_bytes_are_reversed_within_the_types_width() {
    each_type(|ty| {
        let unused = 128 - ty.bits;
        if ty.bits.is_multiple_of(16) {
            Operation::intrinsic("bswap", ty, 1).run(|v| Some(v[0].swap_bytes() >> unused))?;
        }
        Operation::intrinsic("bitreverse", ty, 1).run(|v| Some(v[0].reverse_bits() >> unused))
    });
}
