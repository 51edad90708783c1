//! More live values than there are registers.
//!
//! Values are carried around a loop in which each depends on its neighbour, so that none can be
//! recomputed or reloaded from its source.

use crate::lines;
use crate::memory::Route;
use wavec_tests::{Items, Processor, Program};

/// Carries `count` values of `ty`, made from `seed`, around a loop of `turns` turns.
fn carried(count: u32, ty: &str, seed: &str, turns: &str, call: &str) -> String {
    let cast = if ty == "i32" { "bitcast" } else { "zext" };
    let starts = lines(count, |i| format!("%start{i} = xor {ty} %seed, {}", 40503 * i));
    let phis =
        lines(count, |i| format!("%v{i} = phi {ty} [ %start{i}, %entry ], [ %w{i}, %loop ]"));
    let updates = lines(count, |i| {
        format!("%t{i} = shl {ty} %v{i}, 3\n%w{i} = sub {ty} %v{}, %t{i}", (i + 1) % count)
    });
    let digest = lines(count, |i| {
        format!("%m{i} = mul {ty} %h{i}, 31\n%h{} = add {ty} %m{i}, %w{i}", i + 1)
    });
    format!(
        "%seed = {cast} i32 {seed} to {ty}
         %few = and i32 %x, 3
         {starts}
         br label %loop
       loop:
         %turn = phi i32 [ 0, %entry ], [ %next, %loop ]
         {phis}{call}
         {updates}
         %next = add i32 %turn, 1
         %more = icmp ult i32 %turn, {turns}
         br i1 %more, label %loop, label %done
       done:
         %h0 = add {ty} 0, 0
         {digest}
         %wide = zext {ty} %h{count} to i128
         %high = lshr i128 %wide, 32
         %folded = xor i128 %wide, %high
         %r = trunc i128 %folded to i32"
    )
}

fn carried_digest(count: u32, ty: &str, seed: u32, turns: u32) -> u32 {
    let mut values: Vec<u64> = (0..count).map(|i| u64::from(seed ^ (40503 * i))).collect();
    for _ in 0..=turns {
        let next = values.iter().cycle().skip(1);
        values =
            values.iter().zip(next).map(|(value, next)| next.wrapping_sub(value << 3)).collect();
    }
    let digest =
        values.iter().fold(0u64, |digest, &value| digest.wrapping_mul(31).wrapping_add(value));
    if ty == "i32" { digest as u32 } else { (digest ^ digest >> 32) as u32 }
}

/// Runs the program, having made sure that it does spill registers of this file.
fn check_spills(program: Program, file: &str) {
    program.check();
    for assembly in program.assemblies() {
        let count = assembly
            .lines()
            .find_map(|line| line.trim().strip_prefix(&format!(".{file}_spill_count:")));
        assert_ne!(count.map(str::trim), Some("0"), "no {file} is spilled");
        assert!(count.is_some(), "the metadata does not count spills");
    }
}

#[test]
fn vector_registers_spill_to_scratch() {
    for (count, ty) in [(300, "i32"), (150, "i64")] {
        let items = Items::new(&carried(count, ty, "%x", "%n", ""));
        check_spills(items.program(|_, x| carried_digest(count, ty, x, Items::N)), "vgpr");
    }
}

#[test]
fn vector_registers_spill_to_idle_accumulation_registers_first() {
    let items = Items::new(&carried(100, "i32", "%x", "%n", ""));
    let program =
        items.program(|_, x| carried_digest(100, "i32", x, Items::N)).on(vec!["gfx908".into()]);
    program.check();
    let assembly = program.assemblies().next().unwrap();
    assert!(assembly.contains("v_accvgpr_write_b32") && assembly.contains(".agpr_count:     64"));
}

#[test]
fn scalar_registers_spill_to_lanes() {
    for (count, ty) in [(200, "i32"), (90, "i64")] {
        let items = Items::new(&carried(count, ty, "%n", "%n", ""));
        check_spills(items.program(|_, _| carried_digest(count, ty, Items::N, Items::N)), "sgpr");
    }
}

/// Processors of one generation differ in how many SGPRs they have, and in which are set aside.
#[test]
fn every_processor_runs_a_kernel_that_fills_its_scalar_registers() {
    let uses_memory = "%stack = alloca i32, addrspace(5)
                       store volatile i32 %x, ptr addrspace(5) %stack
                       %tile = getelementptr i32, ptr addrspace(3) @tiles, i32 %local
                       %own = load volatile i32, ptr addrspace(5) %stack
                       store volatile i32 %own, ptr addrspace(3) %tile
                       %back = load volatile i32, ptr addrspace(3) %tile
                       %r = xor i32 %back, %digest";
    let text = carried(110, "i32", "%n", "1", "").replace("%r =", "%digest =") + "\n" + uses_memory;
    let digest = carried_digest(110, "i32", Items::N, 1);
    Items::with(&Route::tiles(), &text)
        .program(|_, x| x ^ digest)
        .on(wavec::processors().map(Processor::from).collect())
        .check();
}

#[test]
fn spilled_values_leave_a_divergent_loop() {
    Items::new(&carried(300, "i32", "%x", "%few", ""))
        .gives(|_, x| carried_digest(300, "i32", x, x & 3));
    Items::new(&carried(140, "i32", "%n", "%few", ""))
        .gives(|_, x| carried_digest(140, "i32", Items::N, x & 3));
}

#[test]
fn a_callee_spills_and_its_caller_spills_around_it() {
    for (seed, count) in [("%x", 280), ("%n", 130)] {
        let callee = format!(
            "define internal i32 @inner(i32 %x, i32 inreg %n) noinline {{\nentry:\n{}\nret i32 %r\n}}",
            carried(count, "i32", seed, "1", "")
        );
        let call = "%inner = call i32 @inner(i32 %id, i32 inreg %n)
                    %cell = getelementptr i32, ptr addrspace(1) %memory, i32 %id
                    store i32 %inner, ptr addrspace(1) %cell";
        let outer = carried(count, "i32", seed, "%few", call).replace("%r =", "%outer =");
        Items::with(&callee, &format!("{outer}\n%r = add i32 %outer, %inner")).gives(|id, x| {
            let [outer, inner] = if seed == "%x" { [x, id] } else { [Items::N; 2] };
            carried_digest(count, "i32", outer, x & 3)
                .wrapping_add(carried_digest(count, "i32", inner, 1))
        });
    }
}

#[test]
fn lane_masks_spill() {
    const COUNT: u32 = 120;
    let starts = lines(COUNT, |i| {
        format!("%k{i} = mul i32 %x, {}\n%start{i} = icmp slt i32 %k{i}, 0", 2 * i + 1)
    });
    let phis = lines(COUNT, |i| format!("%v{i} = phi i1 [ %start{i}, %entry ], [ %w{i}, %loop ]"));
    let updates = lines(COUNT, |i| format!("%w{i} = xor i1 %v{i}, %v{}", (i + 1) % COUNT));
    let digest = lines(COUNT, |i| {
        format!("%m{i} = mul i32 %h{i}, 31\n%h{} = select i1 %w{i}, i32 %m{i}, i32 %h{i}", i + 1)
    });
    Items::new(&format!(
        "%few = and i32 %id, 3
         {starts}
         br label %loop
       loop:
         %turn = phi i32 [ 0, %entry ], [ %next, %loop ]
         {phis}{updates}
         %next = add i32 %turn, 1
         %more = icmp ult i32 %turn, %few
         br i1 %more, label %loop, label %done
       done:
         %h0 = add i32 1, 0
         {digest}
         %r = add i32 %h{COUNT}, 0"
    ))
    .gives(|id, x| {
        let mut flags: Vec<bool> =
            (0..COUNT).map(|i| (x.wrapping_mul(2 * i + 1) as i32) < 0).collect();
        for _ in 0..=id & 3 {
            flags = flags.iter().zip(flags.iter().cycle().skip(1)).map(|(a, b)| a ^ b).collect();
        }
        31u32.wrapping_pow(flags.iter().filter(|&&flag| flag).count() as u32)
    });
}

#[test]
fn a_spilled_scalar_that_an_instruction_reads_twice_is_reloaded_once() {
    const COUNT: u32 = 140;
    let loads = lines(COUNT, |i| {
        format!(
            "%at{i} = getelementptr double, ptr addrspace(4) @ones, i32 {i}
             %d{i} = load double, ptr addrspace(4) %at{i}"
        )
    });
    let squares = lines(COUNT, |i| {
        format!("%s{} = call double @llvm.fma.f64(double %d{i}, double %d{i}, double %s{i})", i + 1)
    });
    let ones = vec!["double 1.0"; COUNT as usize].join(", ");
    Items::with(
        &format!("@ones = protected addrspace(4) externally_initialized global [{COUNT} x double] [{ones}]"),
        &format!(
            "{loads}
             %some = icmp ult i32 %id, 100
             br i1 %some, label %sum, label %done
           sum:
             %s0 = uitofp i32 %id to double
             {squares}
             %total = fptoui double %s{COUNT} to i32
             br label %done
           done:
             %r = phi i32 [ 0, %entry ], [ %total, %sum ]"
        ),
    )
    .gives(|id, _| if id < 100 { id + COUNT } else { 0 });
}
