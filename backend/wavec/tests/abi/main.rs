//! The ABI at work: modules are compiled for every generation, and run.

mod drivers;

use serde_json::{Value, json};
use std::fmt::Write;
use wavec::{FileType, Options, RunOptions};

/// Each generation, and each way into private memory and wave size.
const TARGETS: &[(&str, &str)] = &[
    ("gfx600", ""),
    ("gfx700", ""),
    ("gfx802", ""),
    ("gfx900", ""),
    ("gfx900", "+enable-flat-scratch"),
    ("gfx1010", "+wavefrontsize64"),
    ("gfx1030", "+enable-flat-scratch"),
    ("gfx1100", ""),
    ("gfx1100", "+wavefrontsize64"),
];
const WITH_FLAT_ADDRESSES: &[(&str, &str)] = TARGETS.split_at(1).1;

fn expecting(words: &[u32]) -> Value {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    json!({"buffer": bytes.len(), "init": "cd", "expect": {"type": "u32", "data": hex::encode(bytes)}})
}

/// Runs `@kernel` on a grid and in work-groups of these sizes.
fn run_on(targets: &[(&str, &str)], source: &str, grid: [u32; 3], block: [u32; 3], args: &[Value]) {
    let launch = json!({"name": "test", "kernel": "kernel", "dims": 3, "grid": grid, "block": block, "args": args});
    let launches = json!({"launches": [launch]}).to_string();
    for &(processor, features) in targets {
        let mut options = Options::for_processor(processor);
        (options.features, options.verify) = (features.into(), true);
        let code = wavec::compile(source, &options);
        let report = code.and_then(|code| wavec::run(&code, &launches, &RunOptions::default()));
        if let Err(error) = report {
            panic!("{processor} {features}: {error}\n{source}");
        }
    }
}

fn run(source: &str, args: &[Value]) {
    run_on(TARGETS, source, [1; 3], [1; 3], args);
}

fn assembly(source: &str) -> String {
    let mut options = Options::for_processor("gfx900");
    options.file_type = FileType::Assembly;
    String::from_utf8(wavec::compile(source, &options).unwrap()).unwrap()
}

/// Stores each of these `i32` values in `%out`, and returns.
fn store_all(values: &[&str]) -> String {
    let mut text = String::new();
    for (index, value) in values.iter().enumerate() {
        _ = writeln!(text, "%at{index} = getelementptr i32, ptr addrspace(1) %out, i32 {index}");
        _ = writeln!(text, "store i32 {value}, ptr addrspace(1) %at{index}");
    }
    text + "ret void"
}

#[test]
fn kernel_arguments_of_every_size_arrive() {
    let source = format!(
        "define amdgpu_kernel void @kernel(i8 %a, i8 %b, half %c, i1 %d, <2 x i8> %e, {{ i8, i32 }} %f,
             ptr addrspace(4) byref([2 x i32]) align 32 %g, <3 x i16> %h, ptr addrspace(1) %out) {{
           %a1 = sext i8 %a to i32
           %b1 = zext i8 %b to i32
           %c1 = fptoui half %c to i32
           %d1 = zext i1 %d to i32
           %e0 = extractelement <2 x i8> %e, i32 1
           %e1 = zext i8 %e0 to i32
           %f1 = extractvalue {{ i8, i32 }} %f, 1
           %g0 = getelementptr i32, ptr addrspace(4) %g, i32 1
           %g1 = load i32, ptr addrspace(4) %g0
           %h0 = extractelement <3 x i16> %h, i32 2
           %h1 = zext i16 %h0 to i32
           {}
         }}",
        store_all(&["%a1", "%b1", "%c1", "%d1", "%e1", "%f1", "%g1", "%h1"])
    );
    let values = [
        "fe",
        "81",
        "0045",
        "01",
        "0607",
        "0900000008000000",
        "0a0000000b000000",
        "0c000d000e000000",
    ];
    let mut args = values.map(|value| json!({"value": value})).to_vec();
    args.push(expecting(&[-2i32 as u32, 0x81, 5, 1, 7, 8, 11, 14]));
    run(&source, &args);
}

#[test]
fn a_callee_two_calls_down_sees_the_ids_and_the_hidden_arguments() {
    let source = "
        declare i32 @llvm.amdgcn.workitem.id.x()
        declare i32 @llvm.amdgcn.workitem.id.y()
        declare i32 @llvm.amdgcn.workitem.id.z()
        declare i32 @llvm.amdgcn.workgroup.id.z()
        declare ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
        define i32 @index() noinline {
          %x = call i32 @llvm.amdgcn.workitem.id.x()
          %y = call i32 @llvm.amdgcn.workitem.id.y()
          %z = call i32 @llvm.amdgcn.workitem.id.z()
          %group = call i32 @llvm.amdgcn.workgroup.id.z()
          %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
          %group_size_x = getelementptr i8, ptr addrspace(4) %hidden, i32 12
          %narrow = load i16, ptr addrspace(4) %group_size_x
          %width = zext i16 %narrow to i32
          %a = mul i32 %group, 2
          %plane = add i32 %a, %z
          %b = mul i32 %plane, 3
          %row = add i32 %b, %y
          %c = mul i32 %row, %width
          %index = add i32 %c, %x
          ret i32 %index
        }
        define i32 @between() noinline {
          %index = call i32 @index()
          ret i32 %index
        }
        define amdgpu_kernel void @kernel(ptr addrspace(1) %out) {
          %index = call i32 @between()
          %at = getelementptr i32, ptr addrspace(1) %out, i32 %index
          store i32 %index, ptr addrspace(1) %at
          ret void
        }";
    run_on(TARGETS, source, [20, 3, 4], [20, 3, 2], &[expecting(&Vec::from_iter(0..240))]);
}

/// Types with no padding, and the dwords of each.
const TYPES: &[(&str, usize)] = &[
    ("i32", 1),
    ("double", 2),
    ("ptr addrspace(1)", 2),
    ("i128", 4),
    ("<4 x i8>", 1),
    ("<2 x half>", 1),
    ("<8 x i16>", 4),
    ("<2 x ptr>", 4),
    ("<16 x float>", 16),
    ("{ i8, i8, half }", 1),
    ("{ <2 x i16>, [2 x { i16, i16 }], {}, float }", 4),
    ("[5 x i64]", 10),
];

#[test]
fn random_signatures_pass_and_return_every_value() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..12 {
        let types: Vec<_> =
            (0..random.usize(1..12)).map(|_| TYPES[random.usize(..TYPES.len())]).collect();
        let names: Vec<_> = types.iter().map(|ty| ty.0).collect();
        let all = format!("<{{ {} }}>", names.join(", "));
        let (mut params, mut gather, mut scatter) = (Vec::new(), String::new(), String::new());
        for (index, ty) in names.iter().enumerate() {
            params
                .push(format!("{ty} {} %p{index}", if random.u8(..4) == 0 { "inreg" } else { "" }));
            let so_far = if index == 0 { "poison".into() } else { format!("%r{index}") };
            _ = writeln!(
                gather,
                "%r{} = insertvalue {all} {so_far}, {ty} %p{index}, {index}",
                index + 1
            );
            _ = writeln!(scatter, "%p{index} = extractvalue {all} %all, {index}");
        }
        let (params, count) = (params.join(", "), types.len());
        let source = format!(
            "define {all} @echo({params}) noinline {{ {gather} ret {all} %r{count} }}
             define amdgpu_kernel void @kernel(ptr addrspace(1) %in, ptr addrspace(1) %out) {{
               %all = load {all}, ptr addrspace(1) %in, align 4
               {scatter}
               %echoed = call {all} @echo({params})
               store {all} %echoed, ptr addrspace(1) %out, align 4
               ret void
             }}"
        );
        let words: Vec<u32> =
            (0..types.iter().map(|ty| ty.1).sum()).map(|_| random.u32(..)).collect();
        let out = expecting(&words);
        run(&source, &[json!({"buffer": out["buffer"], "init": out["expect"]["data"]}), out]);
    }
}

#[test]
fn a_byval_argument_is_the_callee_s_own_copy() {
    let source = format!(
        "define signext i8 @change(ptr addrspace(5) byval([3 x i32]) %copy, i1 zeroext %flag) noinline {{
           %last = getelementptr i32, ptr addrspace(5) %copy, i32 2
           %old = load volatile i32, ptr addrspace(5) %last
           store volatile i32 0, ptr addrspace(5) %last
           %narrow = trunc i32 %old to i8
           %result = select i1 %flag, i8 %narrow, i8 0
           ret i8 %result
         }}
         define amdgpu_kernel void @kernel(ptr addrspace(1) %out) {{
           %array = alloca [3 x i32], addrspace(5)
           store [3 x i32] [i32 1, i32 2, i32 253], ptr addrspace(5) %array
           %narrow = call signext i8 @change(ptr addrspace(5) byval([3 x i32]) %array, i1 zeroext true)
           %seen = sext i8 %narrow to i32
           %last = getelementptr i32, ptr addrspace(5) %array, i32 2
           %kept = load volatile i32, ptr addrspace(5) %last
           {}
         }}",
        store_all(&["%seen", "%kept"])
    );
    run(&source, &[expecting(&[-3i32 as u32, 253])]);
}

#[test]
fn flat_pointers_reach_lds_and_private_memory_and_null_stays_null() {
    let source = format!(
        "@shared = internal addrspace(3) global i32 poison
         declare i1 @llvm.amdgcn.is.shared(ptr)
         declare i1 @llvm.amdgcn.is.private(ptr)
         define i32 @mark(ptr %pointer) noinline {{
           %is_shared = call i1 @llvm.amdgcn.is.shared(ptr %pointer)
           %is_private = call i1 @llvm.amdgcn.is.private(ptr %pointer)
           %other = select i1 %is_private, i32 5, i32 1
           %space = select i1 %is_shared, i32 3, i32 %other
           store i32 %space, ptr %pointer
           ret i32 %space
         }}
         define amdgpu_kernel void @kernel(ptr addrspace(1) %out, i32 %ones, ptr %null) {{
           %own = alloca i32, addrspace(5)
           %flat_own = addrspacecast ptr addrspace(5) %own to ptr
           %flat_out = addrspacecast ptr addrspace(1) %out to ptr
           call i32 @mark(ptr %flat_own)
           call i32 @mark(ptr addrspacecast (ptr addrspace(3) @shared to ptr))
           %global = call i32 @mark(ptr %flat_out)
           %private = load i32, ptr addrspace(5) %own
           %local = load i32, ptr addrspace(3) @shared
           %local_null = inttoptr i32 %ones to ptr addrspace(3)
           %widened = addrspacecast ptr addrspace(3) %local_null to ptr
           %is_null = icmp eq ptr %widened, null
           %stays_null = zext i1 %is_null to i32
           %narrowed = addrspacecast ptr %null to ptr addrspace(5)
           %private_null = ptrtoint ptr addrspace(5) %narrowed to i32
           {}
         }}",
        store_all(&["%global", "%private", "%local", "%stays_null", "%private_null"])
    );
    let out = expecting(&[1, 5, 3, 1, u32::MAX]);
    run_on(
        WITH_FLAT_ADDRESSES,
        &source,
        [1; 3],
        [1; 3],
        &[out, json!({"value": "ffffffff"}), json!({"null": true})],
    );
}

#[test]
fn variables_are_found_in_every_section_and_through_each_other() {
    let source = format!(
        r#"@exported = addrspace(1) global [2 x i32] [i32 5, i32 6]
           @zero = hidden addrspace(1) global [1000 x i32] zeroinitializer
           @"odd \22name\22" = private addrspace(4) constant i32 7
           @named = protected addrspace(1) global i32 8, section "mine"
           @table = protected addrspace(4) externally_initialized constant [2 x ptr] [
             ptr addrspacecast (ptr addrspace(1) getelementptr (i32, ptr addrspace(1) @exported, i32 1) to ptr),
             ptr addrspacecast (ptr addrspace(4) @"odd \22name\22" to ptr)]
           define amdgpu_kernel void @kernel(ptr addrspace(1) %out) {{
             %a = load volatile i32, ptr addrspace(1) @exported
             %b = load volatile i32, ptr addrspace(1) getelementptr (i32, ptr addrspace(1) @zero, i32 999)
             %c = load volatile i32, ptr addrspace(1) @named
             %first = load ptr, ptr addrspace(4) @table
             %second = load ptr, ptr addrspace(4) getelementptr (ptr, ptr addrspace(4) @table, i32 1)
             %d = load i32, ptr %first
             %e = load i32, ptr %second
             {}
           }}"#,
        store_all(&["%a", "%b", "%c", "%d", "%e"])
    );
    run_on(WITH_FLAT_ADDRESSES, &source, [1; 3], [1; 3], &[expecting(&[5, 0, 8, 6, 7])]);
    let text = assembly(&source);
    for line in [
        "\t.quad\texported+4",
        "\t.quad\t\"odd \\\"name\\\"\"",
        "\t.section\tmine,\"aw\",@progbits",
    ] {
        assert!(text.lines().any(|printed| printed == line), "{line} in\n{text}");
    }
}

const RECURSION: &str = "
    define internal i32 @sum(i32 %n) noinline {
      %done = icmp eq i32 %n, 0
      br i1 %done, label %base, label %step
    base:
      ret i32 0
    step:
      %less = sub i32 %n, 1
      %rest = call i32 @sum(i32 %less)
      %sum = add i32 %rest, %n
      ret i32 %sum
    }
    define amdgpu_kernel void @kernel(ptr addrspace(1) %out, i32 %n) {
      %sum = call i32 @sum(i32 %n)
      store i32 %sum, ptr addrspace(1) %out
      ret void
    }";

fn directive(text: &str, name: &str) -> u32 {
    let rest = text.split_once(&format!(".amdhsa_{name} ")).unwrap().1;
    rest.lines().next().unwrap().parse().unwrap()
}

#[test]
fn recursion_makes_the_stack_dynamic_or_else_large() {
    let old = format!(
        "{RECURSION}\n!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !\"amdhsa_code_object_version\", i32 400}}"
    );
    assert_eq!(directive(&assembly(RECURSION), "uses_dynamic_stack"), 1);
    assert!(directive(&assembly(&old), "private_segment_fixed_size") > 16384);
    for source in [RECURSION, &old] {
        run(source, &[expecting(&[55]), json!({"value": "0a000000"})]);
    }
}

#[test]
fn a_kernel_s_stack_is_that_of_its_deepest_chain_of_calls() {
    let function = |name: &str, bytes: u32, calls: &str| {
        format!(
            "define {name}() noinline {{
               %room = alloca [{bytes} x i8], addrspace(5)
               store volatile ptr addrspace(5) %room, ptr addrspace(1) null
               {calls}
               ret void
             }}\n"
        )
    };
    let source = function("void @leaf", 1000, "")
        + &function("void @wide", 2500, "")
        + &function("void @middle", 2000, "call void @leaf()")
        + &function("amdgpu_kernel void @kernel", 4000, "call void @wide() call void @middle()");
    let text = assembly(&source);
    assert!((7000..7100).contains(&directive(&text, "private_segment_fixed_size")), "{text}");
    assert_eq!(directive(&text, "uses_dynamic_stack"), 0);
}
