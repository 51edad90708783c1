//! Every float operation in every format, with denormals kept.

use wavec_tests::{Arg, Launch, Operation, Program, Ty};

const TYPES: &[&str] = &[
    "half",
    "bfloat",
    "float",
    "double",
    "<2 x half>",
    "<3 x half>",
    "<2 x float>",
    "<2 x double>",
];

fn each_type(test: impl Fn(Ty) -> Result<(), String>) {
    Operation::check_all(TYPES.iter().map(|name| test(Ty::new(name))));
}

/// A `double` has over twice the digits of the narrower formats, so rounding twice does no harm.
fn binary(word: &str, meaning: fn(f64, f64) -> f64) {
    each_type(|ty| {
        Operation::binary(word, ty, ty)
            .run(|v| Some(ty.round(meaning(ty.float(v[0]), ty.float(v[1])))))
    });
}

fn unary_intrinsic(name: &str, meaning: fn(f64) -> f64) {
    each_type(|ty| {
        Operation::intrinsic(name, ty, 1).run(|v| Some(ty.round(meaning(ty.float(v[0])))))
    });
}

fn binary_intrinsic(name: &str, meaning: impl Fn(f64, f64) -> Option<f64>) {
    each_type(|ty| {
        Operation::intrinsic(name, ty, 2)
            .run(|v| Some(ty.round(meaning(ty.float(v[0]), ty.float(v[1]))?)))
    });
}

fn fused(ty: Ty, a: f64, b: f64, c: f64) -> Option<u128> {
    let sum = a.mul_add(b, c);
    // A sum that a `double` cannot hold could be rounded twice.
    let is_exact = !sum.is_finite() || (sum - c == a * b && sum - a * b == c);
    match ty.bits {
        32 => Some(ty.round((a as f32).mul_add(b as f32, c as f32).into())),
        16 if !is_exact => None,
        _ => Some(ty.round(sum)),
    }
}

#[test]
fn sums_and_products_are_correctly_rounded() {
    binary("fadd", |a, b| a + b);
    binary("fsub", |a, b| a - b);
    binary("fmul", |a, b| a * b);
}

#[test]
fn quotients_and_square_roots_are_correctly_rounded() {
    // For a `double` divisor whose significand is all ones, the last bit of the quotient depends on
    // the exact bits of the hardware's reciprocal, which the emulator does not know.
    let is_unknown = |ty: Ty, divisor: u128| ty.bits == 64 && divisor.trailing_ones() >= 52;
    each_type(|ty| {
        let quotient = |v: &[u128]| ty.round(ty.float(v[0]) / ty.float(v[1]));
        Operation::binary("fdiv", ty, ty).run(|v| (!is_unknown(ty, v[1])).then(|| quotient(v)))
    });
    unary_intrinsic("sqrt", f64::sqrt);
}

#[test]
fn remainders_are_exact() {
    binary("frem", |a, b| a % b);
}

#[test]
fn an_allowed_error_is_not_exceeded() {
    let ty = Ty::new("float");
    let divide = |ulp: &str| {
        Operation::new(&format!("%r = fdiv float $a, $b, !fpmath !{{float {ulp}}}"), &[ty, ty], ty)
    };
    let root =
        Operation::new("%r = call float @llvm.sqrt.f32(float $a), !fpmath !{float 3.0}", &[ty], ty);
    let quotient = |v: &[u128]| Some(ty.round(ty.float(v[0]) / ty.float(v[1])));
    Operation::check_all([
        divide("2.5").within(3).run(quotient),
        divide("1.0").within(1).run(quotient),
        root.within(3).run(|v| Some(ty.round(ty.float(v[0]).sqrt()))),
    ]);
}

#[test]
fn a_fused_multiply_add_rounds_once() {
    each_type(|ty| {
        Operation::intrinsic("fma", ty, 3)
            .run(|v| fused(ty, ty.float(v[0]), ty.float(v[1]), ty.float(v[2])))
    });
}

#[test]
fn the_least_addend_breaks_a_tie_in_a_fused_multiply_add() {
    let ty = Ty::new("bfloat");
    // 3 * 87 = 261 is halfway between two neighbours.
    let operation = Operation::new(
        "%r = call bfloat @llvm.fma.bf16(bfloat 3.0, bfloat 87.0, bfloat $a)",
        &[ty],
        ty,
    );
    Operation::check_all([operation.run(|v| {
        let addend = Some(ty.float(v[0])).filter(|addend| addend.abs() < 1.0)?;
        Some(ty.round(if addend > 0.0 { 262.0 } else { 260.0 }))
    })]);
}

#[test]
fn a_product_and_a_sum_fuse_only_where_that_is_allowed() {
    each_type(|ty| {
        let apart = |v: &[u128]| {
            ty.round(ty.float(ty.round(ty.float(v[0]) * ty.float(v[1]))) + ty.float(v[2]))
        };
        let text = format!("%p = fmul {ty} $a, $b\n%r = fadd {ty} %p, $c");
        Operation::new(&text, &[ty; 3], ty).run(|v| Some(apart(v)))?;
        Operation::intrinsic("fmuladd", ty, 3).run(|v| {
            fused(ty, ty.float(v[0]), ty.float(v[1]), ty.float(v[2])).filter(|&r| r == apart(v))
        })
    });
}

#[test]
fn signs_are_changed_alone_and_inside_other_operations() {
    unary_intrinsic("fabs", f64::abs);
    binary_intrinsic("copysign", |a, b| (!b.is_nan()).then(|| a.copysign(b)));
    each_type(|ty| {
        Operation::new(&format!("%r = fneg {ty} $a"), &[ty], ty).run(|v| Some(v[0] ^ ty.sign()))?;
        let text = format!(
            "%m = call {ty} @llvm.fabs.{}({ty} $a)\n%a = fneg {ty} %m\n%b = fneg {ty} $b
             %s = fsub {ty} %a, %b\n%r = fneg {ty} %s",
            ty.mangled()
        );
        Operation::new(&text, &[ty, ty], ty)
            .run(|v| Some(ty.round(-(-ty.float(v[0]).abs() + ty.float(v[1])))))
    });
}

#[test]
fn rounding_to_an_integer_keeps_the_sign_of_zero() {
    unary_intrinsic("floor", f64::floor);
    unary_intrinsic("ceil", f64::ceil);
    unary_intrinsic("trunc", f64::trunc);
    unary_intrinsic("rint", f64::round_ties_even);
    unary_intrinsic("round", f64::round);
    unary_intrinsic("canonicalize", |a| a);
}

#[test]
fn minimum_and_maximum_treat_nan_as_their_names_say() {
    let ordered = |a: f64, b: f64| if a.total_cmp(&b).is_le() { [a, b] } else { [b, a] };
    for (side, name) in ["min", "max"].into_iter().enumerate() {
        let number = |a: f64, b: f64| {
            if a.is_nan() {
                b
            } else if b.is_nan() {
                a
            } else {
                ordered(a, b)[side]
            }
        };
        binary_intrinsic(&format!("{name}num"), |a, b| {
            (a != 0.0 || b != 0.0).then(|| number(a, b))
        });
        binary_intrinsic(&format!("{name}imumnum"), |a, b| Some(number(a, b)));
        binary_intrinsic(&format!("{name}imum"), |a, b| {
            Some(if a.is_nan() || b.is_nan() { f64::NAN } else { number(a, b) })
        });
    }
}

#[test]
fn each_predicate_holds_for_its_outcomes() {
    let predicates = "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true";
    for (outcomes, predicate) in (0u128..).zip(predicates.split(' ')) {
        Operation::check_all(["half", "bfloat", "float", "double", "<2 x half>"].map(Ty::new).map(
            |ty| {
                Operation::binary(&format!("fcmp {predicate}"), ty, ty.of("i1")).run(|v| {
                    let (a, b) = (ty.float(v[0]), ty.float(v[1]));
                    let outcome = [a == b, a > b, a < b, true].iter().position(|&is| is)?;
                    Some(outcomes >> outcome & 1)
                })
            },
        ));
    }
}

#[test]
fn a_select_on_a_comparison_is_not_a_minimum() {
    each_type(|ty| {
        let text =
            format!("%c = fcmp olt {ty} $a, $b\n%r = select {} %c, {ty} $a, {ty} $b", ty.of("i1"));
        Operation::new(&text, &[ty, ty], ty)
            .run(|v| Some(if ty.float(v[0]) < ty.float(v[1]) { v[0] } else { v[1] }))
    });
}

#[test]
fn values_are_told_apart_by_class() {
    for classes in [0b11, 0b10_0000_0100, 0b00_1001_0000, 0b01_0010_0000, 0b00_0100_1000] {
        each_type(|ty| {
            let result = ty.of("i1");
            let call = format!(
                "%r = call {result} @llvm.is.fpclass.{}({ty} $a, i32 {classes})",
                ty.mangled()
            );
            Operation::new(&call, &[ty], result).run(|v| {
                let (magnitude, infinity) = (v[0] & !ty.sign(), ty.round(f64::INFINITY));
                let size = [1, 1 << infinity.trailing_zeros(), infinity]
                    .iter()
                    .filter(|&&least| magnitude >= least)
                    .count();
                let class = if magnitude > infinity {
                    1
                } else if magnitude == v[0] {
                    6 + size
                } else {
                    5 - size
                };
                Some(classes >> class & 1)
            })
        });
    }
}

#[test]
fn exponents_are_taken_out_and_put_back() {
    each_type(|ty| {
        let int = ty.of("i32");
        let types = format!("{}.{}", ty.mangled(), int.mangled());
        let call = format!("%r = call {ty} @llvm.ldexp.{types}({ty} $a, {int} $b)");
        Operation::new(&call, &[ty, int], ty).run(|v| {
            let by = int.signed(v[1]) as i32;
            (ty.bits < 64 || by.unsigned_abs() < 1000)
                .then(|| ty.round(ty.float(v[0]) * 2f64.powi(by.clamp(-999, 999))))
        })?;
        let pair = format!("{{ {ty}, {int} }}");
        let part = |index| {
            format!(
                "%p = call {pair} @llvm.frexp.{types}({ty} $a)\n%r = extractvalue {pair} %p, {index}"
            )
        };
        let split = |bits: u128| {
            let (mut fraction, mut exponent) = (ty.float(bits), 0i128);
            while fraction.is_finite() && fraction != 0.0 && !(0.5..1.0).contains(&fraction.abs()) {
                let step = if fraction.abs() < 0.5 { -1 } else { 1 };
                (fraction, exponent) = (fraction / 2f64.powi(step), exponent + i128::from(step));
            }
            (fraction, exponent as u128)
        };
        Operation::new(&part(0), &[ty], ty).run(|v| Some(ty.round(split(v[0]).0)))?;
        Operation::new(&part(1), &[ty], int)
            .run(|v| ty.float(v[0]).is_finite().then(|| split(v[0]).1))
    });
}

#[test]
fn exponentials_and_logarithms_are_within_three_steps() {
    type Function = fn(f64) -> f64;
    let functions: [(&str, Function); 6] = [
        ("exp2", f64::exp2),
        ("exp", f64::exp),
        ("exp10", |a| 10f64.powf(a)),
        ("log2", f64::log2),
        ("log", f64::ln),
        ("log10", f64::log10),
    ];
    let results = ["half", "float"].map(Ty::new).into_iter().flat_map(|ty| {
        functions.map(|(name, meaning)| {
            Operation::intrinsic(name, ty, 1)
                .within(3)
                .run(|v| Some(ty.round(meaning(ty.float(v[0])))))
        })
    });
    Operation::check_all(results);
}

#[test]
fn the_functions_attribute_decides_whether_denormals_are_flushed() {
    let tiny = f32::MIN_POSITIVE;
    for (mode, half_of_tiny) in [("ieee", tiny / 2.0), ("preserve-sign", 0.0)] {
        let source = format!(
            r#"define amdgpu_kernel void @test(ptr addrspace(1) %out, float %x) "denormal-fp-math-f32"="{mode},{mode}" {{
                 %half = fmul float %x, 0.5
                 store float %half, ptr addrspace(1) %out
                 %third = fdiv float 1.0, 3.0
                 %scaled = fdiv float %x, %third
                 %second = getelementptr float, ptr addrspace(1) %out, i32 1
                 store float %scaled, ptr addrspace(1) %second
                 ret void
               }}"#
        );
        let args = [Arg::output(&[half_of_tiny, tiny / (1.0 / 3.0)]), Arg::value(&[tiny])];
        Program::new(&source).launch(Launch::new("test", 1, args)).check();
    }
}

/// Before gfx9, a minimum or a maximum keeps a denormal whatever the mode.
#[test]
fn canonicalizing_a_minimum_flushes_it() {
    let source = r#"
        define amdgpu_kernel void @test(ptr addrspace(1) %out, float %x, float %y) "denormal-fp-math-f32"="preserve-sign,preserve-sign" {
          %least = call nnan float @llvm.minnum.f32(float %x, float %y)
          %canonical = call float @llvm.canonicalize.f32(float %least)
          store float %canonical, ptr addrspace(1) %out
          ret void
        }"#;
    let args = [Arg::output(&[0u32]), Arg::value(&[f32::MIN_POSITIVE / 2.0]), Arg::value(&[1f32])];
    Program::new(source)
        .launch(Launch::new("test", 1, args))
        .on(wavec_tests::generations())
        .check();
}

/// The hardware's own steps of a division, on a quotient so large that they must scale it.
#[test]
fn the_steps_of_a_division_can_be_spelled_out() {
    let steps = "
        %small = and i32 %x, 1023
        %odd = or i32 %small, 1
        %whole = uitofp i32 %odd to float
        %a = fmul float %whole, 0x4630000000000000
        %b = uitofp i32 %n to float
        %scaled_b = call { float, i1 } @llvm.amdgcn.div.scale.f32(float %a, float %b, i1 false)
        %scaled_a = call { float, i1 } @llvm.amdgcn.div.scale.f32(float %a, float %b, i1 true)
        %d = extractvalue { float, i1 } %scaled_b, 0
        %m = extractvalue { float, i1 } %scaled_a, 0
        %is_scaled = extractvalue { float, i1 } %scaled_a, 1
        %minus = fneg float %d
        %guess = call float @llvm.amdgcn.rcp.f32(float %d)
        %error = call float @llvm.fma.f32(float %minus, float %guess, float 1.0)
        %inverse = call float @llvm.fma.f32(float %error, float %guess, float %guess)
        %q = fmul float %m, %inverse
        %rest = call float @llvm.fma.f32(float %minus, float %q, float %m)
        %back = call float @llvm.amdgcn.div.fmas.f32(float %rest, float %inverse, float %q, i1 %is_scaled)
        %quotient = call float @llvm.amdgcn.div.fixup.f32(float %back, float %b, float %a)
        %r = bitcast float %quotient to i32";
    let wanted = |x: u32| (x & 1023 | 1) as f32 * 2f32.powi(100) / wavec_tests::Items::N as f32;
    wavec_tests::Items::new(steps).gives(|_, x| wanted(x).to_bits());
}

#[test]
fn a_result_is_kept_between_zero_and_one_and_a_nan_becomes_zero() {
    let ty = Ty::new("float");
    let bounded = "%low = call float @llvm.maxnum.f32(float %x, float 0.0)
         %r = call float @llvm.minnum.f32(float %low, float 1.0)";
    let median = "%r = call float @llvm.amdgcn.fmed3.f32(float 0.0, float 1.0, float %x)";
    for clamp in [bounded, median] {
        let source = format!("%x = fadd float $a, $b\n{clamp}");
        let outcome = Operation::new(&source, &[ty, ty], ty).run(|v| {
            let sum = ty.float(ty.round(ty.float(v[0]) + ty.float(v[1])));
            // Either zero will do for a zero.
            (sum != 0.0).then(|| ty.round(if sum.is_nan() { 0.0 } else { sum.clamp(0.0, 1.0) }))
        });
        Operation::check_all([outcome]);
    }
}
