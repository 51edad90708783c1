//! The compiler, the assembler and the emulator keep to what the guide's chip has and lacks.

use crate::{Wavec, overlaid_program};
use serde_json::json;
use std::fmt::Write;
use std::fs;
use tempfile::TempDir;

/// What the generation gives of each kind.
const REGISTERS: usize = 64;

/// A folder with `main.ll`, whose `body` computes `%r` from `%x` and stores it at `%p`, and with a
/// launch in which every dword at `%p` starts as `x` and the first must end as `r`.
fn kernel(body: &str, x: u32, r: u32) -> TempDir {
    let text = format!(
        r#"define amdgpu_kernel void @main(ptr addrspace(1) %base, ptr addrspace(4) %constants) #0 {{
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %p = getelementptr i32, ptr addrspace(1) %base, i32 %i
  %x = load i32, ptr addrspace(1) %p
  {body}
  store i32 %r, ptr addrspace(1) %p
  ret void
}}
attributes #0 = {{ "amdgpu-flat-work-group-size"="1,64" }}
"#
    );
    let hex = |value: u32| format!("{:08x}", value.swap_bytes());
    let buffer =
        json!({ "buffer": 4, "init": hex(x), "expect": { "type": "u32", "data": hex(r) } });
    let args = [buffer, json!({ "buffer": 4, "init": hex(x) })];
    let launch = json!({ "kernel": "main", "grid": [1, 1, 1], "block": [1, 1, 1], "args": args });
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("main.ll"), text).unwrap();
    fs::write(folder.path().join("main.json"), json!({ "launches": [launch] }).to_string())
        .unwrap();
    folder
}

fn wavec(folder: &TempDir) -> Wavec<'_> {
    Wavec { program: overlaid_program(), folder: folder.path() }
}

/// The assembly of a kernel that has run with the right result.
fn passes(folder: &TempDir, processor: &str) -> String {
    let (wavec, flags) =
        (wavec(folder), format!("main.ll -verify-machineinstrs -mcpu={processor}"));
    wavec.command(&format!("{flags} -o main.hsaco")).unwrap();
    assert_eq!(wavec.command("run main.hsaco main.json").as_deref(), Ok("1 launch passed\n"));
    wavec.command(&format!("{flags} -o -")).unwrap()
}

fn declared(assembly: &str, file: &str) -> usize {
    let (_, rest) = assembly.split_once(&format!(".amdhsa_next_free_{file} ")).unwrap();
    rest.lines().next().unwrap().parse().unwrap()
}

#[test]
#[ignore = "builds wavec a second time"]
fn a_kernel_spills_to_stay_within_fewer_registers() {
    const LIVE: u32 = 80;
    let mut body = String::from("%sum0 = add i32 0, 0\n");
    for n in 0..LIVE {
        _ = writeln!(body, "%v{n} = load volatile i32, ptr addrspace(1) %p");
        _ = writeln!(body, "%u{n} = load volatile i32, ptr addrspace(4) %constants");
        _ = writeln!(body, "%s{n} = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %u{n})");
    }
    for n in 0..LIVE {
        _ = writeln!(body, "store volatile i32 %v{n}, ptr addrspace(1) %p");
        _ = writeln!(body, "%back{n} = load volatile i32, ptr addrspace(1) %p");
        _ = writeln!(body, "%product{n} = mul i32 %back{n}, %s{n}");
        _ = writeln!(body, "%sum{} = add i32 %sum{n}, %product{n}", n + 1);
    }
    let folder = kernel(&format!("{body}%r = add i32 %sum{LIVE}, 0"), 3, 9 * LIVE);
    let (roomy, tight) = (passes(&folder, "gfx900"), passes(&folder, "wren1"));
    for file in ["vgpr", "sgpr"] {
        assert!(declared(&roomy, file) > REGISTERS, "{file}");
        assert!(declared(&tight, file) <= REGISTERS, "{file}");
    }
}

#[test]
#[ignore = "builds wavec a second time"]
fn a_missing_instruction_gives_way_to_a_plainer_sequence() {
    const X: u32 = 0xc234_56f7;
    let (signed, square) = (X as i32, X.wrapping_mul(X));
    let half = "%h = trunc i32 %x to i16";
    let cases = [
        ("v_lshl_add_u32", "%a = shl i32 %x, 4; %r = add i32 %a, 1", X << 4 | 1),
        ("v_bfe_u32", "%a = lshr i32 %x, 4; %r = and i32 %a, 255", 0x6f),
        ("v_bfe_i32", "%a = shl i32 %x, 1; %r = ashr i32 %a, 20", (signed << 1 >> 20) as u32),
        ("v_not_b32", "%r = xor i32 %x, -1", !X),
        (
            "v_bfi_b32",
            "%a = and i32 %x, 255; %b = and i32 %y, -256; %r = or i32 %a, %b",
            square & !0xff | 0xf7,
        ),
        (
            "v_alignbit_b32",
            "%r = call i32 @llvm.fshr.i32(i32 %x, i32 %y, i32 7)",
            X << 25 | square >> 7,
        ),
        (
            "v_alignbit_b32",
            "%r = call i32 @llvm.fshr.i32(i32 %x, i32 %y, i32 %x)",
            X << 9 | square >> 23,
        ),
        (
            "v_mul_u32_u24",
            &format!("{half}; %a = zext i16 %h to i32; %r = mul i32 %a, 777"),
            0x56f7 * 777,
        ),
        (
            "v_mul_i32_i24",
            "%a = ashr i32 %x, 12; %r = mul i32 %a, -777",
            ((signed >> 12) * -777) as u32,
        ),
        (
            "v_mad_i64_i32",
            "%a = sext i32 %x to i64; %b = mul i64 %a, %a; %c = add i64 %b, %a; %d = lshr i64 %c, 32; %r = trunc i64 %d to i32",
            ((i64::from(signed) * (i64::from(signed) + 1)) >> 32) as u32,
        ),
        (
            "v_max3_f32",
            "%a = sitofp i32 %x to float; %b = uitofp i32 %x to float; %c = call float @llvm.maxnum.f32(float %a, float %b); \
             %d = call float @llvm.maxnum.f32(float %c, float 1.0); %r = bitcast float %d to i32",
            (X as f32).to_bits(),
        ),
        ("s_abs_i32", "%r = call i32 @llvm.abs.i32(i32 %u, i1 false)", signed.unsigned_abs()),
        ("s_not_b32", "%r = xor i32 %u, -1", !X),
        ("s_bfe_u32", "%a = lshr i32 %u, 4; %r = and i32 %a, 255", 0x6f),
        ("s_bfe_i32", "%a = shl i32 %u, 1; %r = ashr i32 %a, 20", (signed << 1 >> 20) as u32),
        ("s_sext_i32_i8", "%a = shl i32 %u, 24; %r = ashr i32 %a, 24", 0xffff_fff7),
    ];
    let start = "%y = mul i32 %x, %x; %u = load i32, ptr addrspace(4) %constants";
    for (instruction, body, r) in cases {
        let folder = kernel(&format!("{start}; {body}").replace(';', "\n"), X, r);
        assert!(passes(&folder, "gfx900").contains(instruction), "{instruction}");
        assert!(!passes(&folder, "wren1").contains(instruction), "{instruction}");
    }
}

#[test]
#[ignore = "builds wavec a second time"]
fn a_missing_instruction_with_no_substitute_is_named() {
    let folder = kernel("%r = call i32 @llvm.ctpop.i32(i32 %x)", 7, 3);
    passes(&folder, "gfx900");
    let error = wavec(&folder).command("main.ll -mcpu=wren1 -o -").unwrap_err();
    assert!(
        error.starts_with("main.ll:5:") && error.contains("`v_bcnt_u32_b32`, which wren1 lacks"),
        "{error}"
    );
}

#[test]
#[ignore = "builds wavec a second time"]
fn the_intrinsic_is_only_for_the_chip_that_has_its_instruction() {
    let folder = kernel("%r = call i32 @llvm.wren.mad(i32 %x, i32 100000, i32 123456)", 7, 823456);
    assert!(passes(&folder, "wren1").contains("v_mad_u32 "));
    let error = wavec(&folder).command("main.ll -mcpu=gfx900 -o -").unwrap_err();
    assert!(error.starts_with("main.ll:5:") && error.contains("llvm.wren.mad"), "{error}");
}

#[test]
#[ignore = "builds wavec a second time"]
fn an_operation_that_the_emulator_does_not_know_compiles_but_does_not_run() {
    let folder = kernel(r#"%r = call i32 asm "v_gcd_u32 $0, $1, 12", "=v,v"(i32 %x)"#, 18, 6);
    wavec(&folder).command("main.ll -mcpu=wren1 -o main.hsaco").unwrap();
    let error = wavec(&folder).command("run main.hsaco main.json").unwrap_err();
    assert!(error.contains("v_gcd_u32") && error.contains("has no meaning for"), "{error}");
}

#[test]
#[ignore = "builds wavec a second time"]
fn the_assembler_refuses_what_the_chip_lacks() {
    let folder = TempDir::new().unwrap();
    let assemble = |line: &str, processor: &str| {
        fs::write(folder.path().join("main.s"), line).unwrap();
        wavec(&folder).command(&format!("mc main.s -mcpu={processor}"))
    };
    assemble("v_mov_b32 v63, s63", "wren1").unwrap();
    for line in [
        "v_lshl_add_u32 v0, v1, v2, v3",
        "v_mov_b32 v64, 0",
        "s_mov_b32 s64, 0",
        "ds_read_b64 v[63:64], v0",
    ] {
        assemble(line, "gfx900").unwrap();
        let error = assemble(line, "wren1").expect_err(line);
        assert!(error.starts_with("main.s:1:"), "{error}");
    }
}

#[test]
#[ignore = "builds wavec a second time"]
fn the_command_describes_the_overlay_that_it_was_built_with() {
    let folder = TempDir::new().unwrap();
    assert!(wavec(&folder).command("targets").unwrap().contains("\nwren1 "));
    let fact = wavec(&folder).command("describe wren1 --only=limits.vgprs").unwrap();
    let place = crate::overlay().join("generations/wren.toml");
    assert_eq!(fact, format!("limits.vgprs = 64  {}:7\n", place.display()));
}
