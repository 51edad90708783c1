//! Matrix instructions. All inputs are small integers, so every result is exact.

use crate::lines;
use half::f16;
use wavec_tests::{Arg, Launch, Processor, Program};

fn on(processors: &str) -> Vec<Processor> {
    processors.split(' ').map(Processor::from).collect()
}

/// A kernel of one wave that stores `%d`, having loaded each lane's own `%a`, `%b` and `%c`.
fn kernel([a, b, c]: [&str; 3], attributes: &str, body: &str) -> String {
    let load = |name: &str, ty: &str| {
        format!(
            "%{name}.at = getelementptr {ty}, ptr addrspace(1) %{name}s, i32 %lane
             %{name} = load {ty}, ptr addrspace(1) %{name}.at"
        )
    };
    let loads = [load("a", a), load("b", b), load("c", c)].join("\n");
    format!(
        "declare i32 @llvm.amdgcn.workitem.id.x()
         define amdgpu_kernel void @k(ptr addrspace(1) %as, ptr addrspace(1) %bs, ptr addrspace(1) %cs, i32 %turns) {attributes} {{
         entry:
           %lane = call i32 @llvm.amdgcn.workitem.id.x()
           {loads}
           {body}
           store {c} %d, ptr addrspace(1) %c.at
           ret void
         }}\n"
    )
}

const TURNS: u32 = 3;

fn launch(lanes: u32, a: Arg, b: Arg, c: Arg) -> Launch {
    Launch::new("k", lanes, [a, b, c, Arg::value(&[TURNS])])
}

fn halves(values: impl Iterator<Item = f32>) -> Vec<u16> {
    values.map(|value| f16::from_f32(value).to_bits()).collect()
}

#[test]
fn a_tile_is_the_product_of_its_factors() {
    let a = |row: usize, k: usize| ((3 * row + k) % 7) as f32;
    let b = |k: usize, column: usize| ((5 * k + 2 * column) % 11) as f32 - 4.0;
    type Place = fn(usize, usize) -> usize;
    // Each place is a function of the lane's group of 16 and of the element.
    let cases: [(&str, &str, usize, usize, Place, Place); 4] = [
        (
            "gfx908 gfx90a gfx942 gfx950",
            "mfma.f32.16x16x16f16",
            64,
            4,
            |g, e| 4 * g + e,
            |g, e| 4 * g + e,
        ),
        ("gfx1100 gfx1151", "wmma.f32.16x16x16.f16", 32, 16, |_, e| e, |g, e| 2 * e + g),
        ("gfx1100+wavefrontsize64", "wmma.f32.16x16x16.f16", 64, 16, |_, e| e, |g, e| 4 * e + g),
        ("gfx1201", "wmma.f32.16x16x16.f16", 32, 8, |g, e| 8 * g + e, |g, e| 8 * g + e),
    ];
    for (processors, name, lanes, depth, k_of, row_of) in cases {
        let each = |count: usize| (0..lanes * count).map(move |i| (i / count, i % count));
        let (factor, sum) = (format!("<{depth} x half>"), format!("<{} x float>", 256 / lanes));
        let controls = if name.starts_with("mfma") { ", i32 0, i32 0, i32 0" } else { "" };
        let call = format!(
            "%d = call {sum} @llvm.amdgcn.{name}({factor} %a, {factor} %b, {sum} %c{controls})"
        );
        let of_a = halves(each(depth).map(|(lane, e)| a(lane % 16, k_of(lane / 16, e))));
        let of_b = halves(each(depth).map(|(lane, e)| b(k_of(lane / 16, e), lane % 16)));
        let before: Vec<f32> = (0..256u16).map(f32::from).collect();
        let product = |(lane, e): (usize, usize)| {
            (0..16).map(|k| a(row_of(lane / 16, e), k) * b(k, lane % 16)).sum::<f32>()
        };
        let after: Vec<f32> =
            each(256 / lanes).zip(&before).map(|(at, c)| product(at) + c).collect();
        let sums = Arg::updated(&before, &after);
        Program::new(&kernel([&factor, &factor, &sum], "", &call))
            .on(on(processors))
            .launch(launch(lanes as u32, Arg::input(&of_a), Arg::input(&of_b), sums))
            .check();
    }
}

/// Runs `call`, where every dword of A is `a` and of B is `b`, and expects it to add `gain`.
fn check_gain(processors: &str, types: [&str; 3], call: &str, [a, b]: [u32; 2], gain: i32) {
    let lanes = if processors.starts_with("gfx1") && !processors.contains("64") { 32 } else { 64 };
    let count: i32 = types[2][1..].split(' ').next().unwrap().parse().unwrap();
    let before: Vec<i32> = (0..lanes * count).collect();
    let after: Vec<i32> = before.iter().map(|c| c + gain).collect();
    fn convert<T>(values: &[i32], to: fn(i32) -> T) -> Vec<T> {
        values.iter().copied().map(to).collect()
    }
    let sums = match types[2].rsplit(' ').next() {
        Some("float>") => {
            Arg::updated(&convert(&before, |c| c as f32), &convert(&after, |c| c as f32))
        }
        Some("double>") => Arg::updated(&convert(&before, f64::from), &convert(&after, f64::from)),
        _ => Arg::updated(&before, &after),
    };
    let typed = ["A", "B", "C"].into_iter().zip(types).zip(["%a", "%b", "%c"]);
    let call = typed.fold(call.to_owned(), |call, ((key, ty), name)| {
        call.replace(key, &format!("{ty} {name}"))
    });
    let factor = |dword: u32| match types[0] {
        "double" => Arg::input(&[f64::from(dword); 64]),
        _ => Arg::input(&[dword; 64 * 8]),
    };
    Program::new(&kernel(types, "", &format!("%d = call {} @llvm.amdgcn.{call}", types[2])))
        .on(on(processors))
        .launch(launch(lanes as u32, factor(a), factor(b), sums))
        .check();
}

const HALVES: [u32; 2] = [0x4000_4000, 0x4200_4200];
const BRAIN_HALVES: [u32; 2] = [0x4000_4000, 0x4040_4040];

#[test]
fn each_family_of_mfma_adds_its_products() {
    let (f4, f16, i4) = ("<4 x float>", "<16 x float>", "<4 x i32>");
    let singles = [2f32.to_bits(), 3f32.to_bits()];
    let dense = |processors, factor, sum, name: &str, factors, gain| {
        let call = format!("mfma.{name}(A, B, C, i32 0, i32 0, i32 0)");
        check_gain(processors, [factor, factor, sum], &call, factors, gain);
    };
    dense("gfx908 gfx950", "float", "<32 x float>", "f32.32x32x1f32", singles, 6);
    dense("gfx908 gfx90a", "i32", i4, "i32.16x16x16i8", [0x0202_0202, 0xfdfd_fdfd], -96);
    dense("gfx90a gfx942", "<4 x i16>", f16, "f32.32x32x8bf16.1k", BRAIN_HALVES, 48);
    dense("gfx90a gfx942", "double", "<4 x double>", "f64.16x16x4f64", [2, 3], 24);
    dense("gfx942", "<2 x float>", f4, "f32.16x16x8.xf32", singles, 48);
    dense("gfx950", "i64", f4, "f32.16x16x32.fp8.bf8", [0x4040_4040, 0x4242_4242], 192);
    dense("gfx950", "<8 x bfloat>", f16, "f32.32x32x16.bf16", BRAIN_HALVES, 96);
    let sparse = "smfmac.f32.16x16x32.f16(A, B, C, i32 u0x44444444, i32 0, i32 1)";
    check_gain("gfx942 gfx950", ["<4 x half>", "<8 x half>", f4], sparse, HALVES, 96);
}

#[test]
fn a_scaled_mfma_takes_its_types_and_the_bytes_of_its_scales() {
    let types = ["<8 x i32>", "<4 x i32>", "<4 x float>"];
    let (fp8_twos, fp4_threes) = (0x4040_4040, 0x5555_5555);
    for (scales, gain) in
        [("i32 0, i32 0, i32 0, i32 0", 768), ("i32 1, i32 u0x8000, i32 2, i32 u0x810000", 8 * 768)]
    {
        let call = format!("mfma.scale.f32.16x16x128.f8f6f4(A, B, C, i32 0, i32 4, {scales})");
        check_gain("gfx950", types, &call, [fp8_twos, fp4_threes], gain);
    }
}

#[test]
fn each_family_of_wmma_adds_its_products() {
    let (i4, i8, bytes) = ("<4 x i32>", "<8 x i32>", [0xfefe_fefe, 0x8181_8181]);
    let signed_a = "wmma.i32.16x16x16.iu8(i1 1, A, i1 0, B, C, i1 0)";
    check_gain("gfx1100", [i4, i4, i8], signed_a, bytes, 16 * -2 * 129);
    check_gain("gfx1201+wavefrontsize64", ["i32", "i32", i4], signed_a, bytes, 16 * -2 * 129);
    let brain = "wmma.f32.16x16x16.bf16(A, B, C)";
    check_gain("gfx1100", ["<16 x i16>", "<16 x i16>", "<8 x float>"], brain, BRAIN_HALVES, 96);
    let sparse = "swmmac.f32.16x16x32.f16(A, B, C, i16 u0x4444)";
    check_gain("gfx1201", ["<8 x half>", "<16 x half>", "<8 x float>"], sparse, HALVES, 96);
}

/// A loop that adds products to `tiles` accumulators, beside `others` plain values and `extra` code.
fn tiled(processor: &str, tiles: u32, others: u32, attributes: &str, extra: &str) -> Program {
    let (lanes, factor, len, name, controls, gain) = match processor.starts_with("gfx9") {
        true => (64, "<4 x half>", 16, "mfma.f32.32x32x8f16", ", i32 0, i32 0, i32 0", 48),
        false => (32, "<16 x half>", 8, "wmma.f32.16x16x16.f16", "", 96),
    };
    let sum = format!("<{len} x float>");
    let starts = lines(tiles, |i| format!("%s{i} = fadd {sum} %c, splat (float {i}.0)"))
        + &lines(others, |i| format!("%o{i} = add i32 %lane, {i}"));
    let phis = lines(tiles, |i| format!("%t{i} = phi {sum} [ %s{i}, %entry ], [ %u{i}, %loop ]"))
        + &lines(others, |i| format!("%p{i} = phi i32 [ %o{i}, %entry ], [ %q{i}, %loop ]"));
    let steps = lines(tiles, |i| {
        format!(
            "%u{i} = call {sum} @llvm.amdgcn.{name}({factor} %a, {factor} %b, {sum} %t{i}{controls})"
        )
    }) + &lines(others, |i| format!("%q{i} = add i32 %p{i}, %p{i}"));
    let digest = lines(tiles, |i| format!("%h{} = fadd {sum} %h{i}, %u{i}", i + 1))
        + &lines(others, |i| format!("%g{} = add i32 %g{i}, %q{i}", i + 1));
    let body = format!(
        "{starts} br label %loop
       loop:
         %turn = phi i32 [ 1, %entry ], [ %next, %loop ]
         {phis}{extra}
         {steps}
         %next = add i32 %turn, 1
         %more = icmp ult i32 %turn, %turns
         br i1 %more, label %loop, label %done
       done:
         %h0 = freeze {sum} zeroinitializer
         %g0 = freeze i32 0
         {digest}
         %g = uitofp i32 %g{others} to float
         %first = insertelement {sum} zeroinitializer, float %g, i32 0
         %d = fadd {sum} %h{tiles}, %first"
    );
    let attributes = format!(r#""amdgpu-flat-work-group-size"="1,64" {attributes}"#);
    let callee = format!(
        "define void @callee({factor} %a, ptr addrspace(1) %at) noinline {{
           %d = call {sum} @llvm.amdgcn.{name}({factor} %a, {factor} %a, {sum} zeroinitializer{controls})
           store {sum} %d, ptr addrspace(1) %at
           ret void
         }}"
    );
    let source = kernel([factor, factor, &sum], &attributes, &body)
        + if extra.is_empty() { "" } else { &callee };
    let before: Vec<f32> = (0..lanes * len).map(|c| c as f32).collect();
    let result = |c: u32| {
        let plain = (0..others).filter(|_| c.is_multiple_of(len)).map(|i| (c / len + i) << TURNS);
        (0..tiles).map(|i| c + i + TURNS * gain).chain(plain).sum::<u32>() as f32
    };
    let sums = Arg::updated(&before, &(0..lanes * len).map(result).collect::<Vec<_>>());
    let [a, b] = HALVES.map(|dword| Arg::input(&[dword; 64 * 8]));
    Program::new(&source).on(on(processor)).launch(launch(lanes, a, b, sums))
}

/// The mnemonics from the first matrix instruction's label to the next branch.
fn loop_body(assembly: &str) -> Vec<&str> {
    let first = assembly.find("v_mfma").or_else(|| assembly.find("v_wmma")).unwrap();
    let start = assembly[..first].rfind(":\n").unwrap() + 1;
    let words = assembly[start..].lines().filter_map(|line| line.split_whitespace().next());
    words.take_while(|word| !word.starts_with("s_cbranch")).collect()
}

#[test]
fn accumulators_stay_in_place_round_a_loop() {
    for (processor, tiles) in
        [("gfx908", 15), ("gfx90a", 4), ("gfx90a", 26), ("gfx950", 26), ("gfx1100", 26)]
    {
        let program = tiled(processor, tiles, 0, "", "");
        program.check();
        let assembly = program.assemblies().next().unwrap();
        let vector: Vec<_> =
            loop_body(&assembly).into_iter().filter(|it| !it.starts_with("s_")).collect();
        assert_eq!(vector.len(), tiles as usize, "{processor}: {vector:?}");
        assert!(assembly.contains(".private_segment_fixed_size: 0\n"), "{processor}");
        assert_eq!(assembly.contains("v_accvgpr"), processor.starts_with("gfx9") && tiles > 4);
    }
}

#[test]
fn accumulators_that_do_not_fit_are_spilled() {
    let few = r#""amdgpu-waves-per-eu"="4""#;
    for processor in ["gfx908", "gfx942"] {
        tiled(processor, 9, 10, few, "").check();
        tiled(processor, 10, 300, "", "").check();
    }
    tiled("gfx90a", 34, 0, "", "").check();
    tiled("gfx1100", 34, 0, "", "").check();
}

#[test]
fn accumulators_outlive_a_call_that_has_its_own() {
    let call = "call void @callee(<4 x half> %a, ptr addrspace(1) %c.at)";
    for processor in ["gfx908", "gfx90a"] {
        tiled(processor, 2, 0, "", call).check();
    }
}

#[test]
fn an_accumulator_that_is_read_again_is_kept() {
    let sum = "<16 x float>";
    let mfma = |to: &str, c: &str| {
        format!(
            "{to} = call {sum} @llvm.amdgcn.mfma.f32.32x32x8f16(<4 x half> %a, <4 x half> %b, {sum} {c}, i32 0, i32 0, i32 0)"
        )
    };
    let body = [
        mfma("%once", "%c"),
        mfma("%twice", "%once"),
        mfma("%inline", "splat (float 1.0)"),
        mfma("%literal", "splat (float 100.0)"),
        format!("%x = fadd {sum} %once, %twice\n%y = fadd {sum} %inline, %literal"),
        format!("%z = fadd {sum} %x, %y\n%d = fsub {sum} %z, %c"),
    ];
    let before: Vec<f32> = (0..1024u16).map(f32::from).collect();
    let after: Vec<f32> = before.iter().map(|c| c + 5.0 * 48.0 + 101.0).collect();
    let [a, b] = HALVES.map(|dword| Arg::input(&[dword; 128]));
    Program::new(&kernel(["<4 x half>", "<4 x half>", sum], "", &body.join("\n")))
        .on(on("gfx908 gfx90a gfx942"))
        .launch(launch(64, a, b, Arg::updated(&before, &after)))
        .check();
}

#[test]
fn a_call_that_the_processor_cannot_make_is_refused() {
    let (factor, sum) = ("<16 x half>", "<8 x float>");
    let call = format!(
        "%d = call {sum} @llvm.amdgcn.wmma.f32.16x16x16.f16({factor} %a, {factor} %b, {sum} %c)"
    );
    let source = kernel([factor, factor, sum], "", &call);
    for (processor, cause) in [
        ("gfx942", "is not supported on gfx942"),
        ("gfx1201", "takes other types in a wave of 32 lanes"),
        ("gfx1100+wavefrontsize64", "takes other types in a wave of 64 lanes"),
    ] {
        let error = wavec::compile(&source, &Processor::from(processor).options()).unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
}
