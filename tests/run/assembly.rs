//! Inline assembly: its operands, and its part in waits and hazards. The emulator stops on a missing one.

use crate::lines;
use wavec_tests::{Items, Processor, generations};

fn with_agprs() -> Vec<Processor> {
    ["gfx908", "gfx90a", "gfx942", "gfx950"].map(Processor::from).into()
}

fn error(processor: &str, instructions: &str) -> String {
    let source = format!("define void @test(i32 %x) {{\n{instructions}\nret void\n}}");
    wavec::compile(source, &Processor::from(processor).options()).unwrap_err().to_string()
}

#[test]
fn operands_reach_their_register_files() {
    Items::new(
        r#"%k = call i32 asm "s_lshl_b32 $0, $1, $2", "=s,s,i,~{scc}"(i32 %n, i32 3)
           %r = call i32 asm "v_xor_b32 $0, $1, $2", "=v,s,v"(i32 %k, i32 %x)"#,
    )
    .gives(|_, x| x ^ Items::N << 3);
}

#[test]
fn a_tied_input_is_changed_without_harm_to_its_value() {
    Items::new(
        r#"%y = call i32 asm "v_lshlrev_b32 $0, 1, $0", "=v,0"(i32 %x)
           %r = add i32 %y, %x"#,
    )
    .gives(|_, x| x.wrapping_mul(3));
}

#[test]
fn several_outputs_are_written_before_the_inputs_are_read() {
    Items::new(
        r#"%pair = call { i32, i32 } asm "v_not_b32 $0, $2\0Av_mov_b32 $1, $2", "=&v,=v,v"(i32 %x)
           %a = extractvalue { i32, i32 } %pair, 0
           %b = extractvalue { i32, i32 } %pair, 1
           %r = sub i32 %a, %b"#,
    )
    .gives(|_, x| (!x).wrapping_sub(x));
}

#[test]
fn named_registers_hold_wide_and_narrow_operands() {
    Items::new(
        r#"%wide = zext i32 %x to i64
           %byte = trunc i32 %id to i8
           %swapped = call i64 asm "v_mov_b32 v11, v20\0Av_and_b32 v10, 0xff, v7", "={v[10:11]},{v[20:21]},{v7}"(i64 %wide, i8 %byte)
           %high = lshr i64 %swapped, 32
           %sum = add i64 %high, %swapped
           %r = trunc i64 %sum to i32"#,
    )
    .gives(|id, x| x.wrapping_add(id));
}

#[test]
fn a_lane_mask_goes_in_and_comes_out() {
    Items::new(
        r#"%odd = trunc i32 %x to i1
           %y = call i32 asm "v_cndmask_b32_e64 $0, 1, 9, $1", "=v,s"(i1 %odd)
           %big = call i1 asm "v_cmp_lt_u32_e64 $0, 5, $1", "=s,v"(i32 %y)
           %r = select i1 %big, i32 %x, i32 %id"#,
    )
    .gives(|id, x| if x % 2 == 1 { x } else { id });
}

#[test]
fn values_live_across_clobbers() {
    let kill = lines(24, |i| format!("v_mov_b32 v{i}, 0\\0As_mov_b32 s{}, 0\\0A", i + 4))
        .replace('\n', "");
    let clobbers = lines(24, |i| format!("~{{v{i}}},~{{s{}}},", i + 4)).replace('\n', "");
    let assembly = format!(r#"call void asm sideeffect "{kill}", "{clobbers}~{{vcc}}"()"#);
    Items::new(&format!("{assembly}\n%r = add i32 %x, %n")).gives(|_, x| x.wrapping_add(Items::N));
}

#[test]
fn a_callee_preserves_what_its_assembly_clobbers() {
    let callee = r#"define internal i32 @callee(i32 %x) noinline {
        %y = call i32 asm sideeffect "v_mov_b32 v40, 0\0As_mov_b32 s36, 0\0Av_not_b32 $0, $1", "=v,v,~{v40},~{s36}"(i32 %x)
        ret i32 %y
    }"#;
    let caller = r#"%a = call i32 @callee(i32 %x)
        %b = call i32 @callee(i32 %a)
        %c = add i32 %b, %a
        %r = add i32 %c, %n"#;
    Items::with(callee, caller).gives(|_, _| Items::N - 1);
}

#[test]
fn a_load_inside_is_waited_for_and_so_is_one_outside() {
    Items::new(
        r#"%first = call i32 asm "s_load_dword $0, $1, 0", "=s,s"(ptr addrspace(1) %in)
           %r = call i32 asm "v_xor_b32 $0, $1, $2", "=v,s,v"(i32 %first, i32 %x)"#,
    )
    .program(|_, x| x ^ Items::input(0))
    .on(generations())
    .check();
}

#[test]
fn hazards_are_resolved_between_its_lines_and_at_its_edges() {
    Items::new(
        r#"%lane = call i32 asm "v_mov_b32 v9, 2\0Av_readfirstlane_b32 $0, v9", "=s,~{v9}"()
           %picked = call i32 asm "v_readlane_b32 $0, $1, $2", "=s,v,s"(i32 %local, i32 %lane)
           %r = and i32 %picked, 31"#,
    )
    .program(|_, _| 2)
    .on(generations())
    .check();
}

#[test]
fn a_loop_inside_can_be_there_twice() {
    let count = |result, from| {
        let text = "s_mov_b32 $0, 0\\0A.Lturn${:uid}:\\0As_add_u32 $0, $0, 3\\0As_cmp_lt_u32 $0, $1\\0As_cbranch_scc1 .Lturn${:uid}";
        format!("%{result} = call i32 asm \"{text}\", \"=&s,s,~{{scc}}\"(i32 %{from})\n")
    };
    Items::new(&format!("{}%more = add i32 %a, 1\n{}", count("a", "n"), count("r", "more")))
        .gives(|_, _| 12);
}

#[test]
fn a_pair_is_waited_for_as_a_whole() {
    Items::new(
        r#"%pair = call { i32, i32 } asm "v_dual_mov_b32 v0, v4 :: v_dual_mov_b32 v1, v5", "={v0},={v1},{v4},{v5}"(i32 %id, i32 %x)
           %a = extractvalue { i32, i32 } %pair, 0
           %b = extractvalue { i32, i32 } %pair, 1
           %r = sub i32 %a, %b"#,
    )
    .program(|id, x| id.wrapping_sub(x))
    .on(["gfx1100", "gfx1201"].map(Processor::from).into())
    .check();
}

#[test]
fn text_that_reads_the_program_counter_keeps_its_length() {
    Items::new(
        r#"%distance = call i32 asm "s_getpc_b64 s[20:21]\0Av_readfirstlane_b32 s22, $1\0Av_readlane_b32 s22, $1, 0\0As_getpc_b64 s[22:23]\0As_sub_u32 $0, s22, s20", "=s,v"(i32 %x)
           %r = add i32 %distance, %x"#,
    )
    .program(|_, x| x.wrapping_add(16))
    .on(["gfx900", "gfx942"].map(Processor::from).into())
    .check();
}

#[test]
fn a_matrix_instruction_gets_its_wait_states_in_accumulation_registers() {
    // Each block of four lanes multiplies a column of A by a row of B.
    Items::new(
        r#"%a = uitofp i32 %n to float
           %b = uitofp i32 %local to float
           %once = call <4 x float> asm "v_mfma_f32_4x4x1f32 $0, $1, $2, $3", "=a,v,v,0"(float %a, float %b, <4 x float> splat (float 1.0))
           %twice = call <4 x float> asm "v_mfma_f32_4x4x1f32 $0, $1, $2, $3", "=a,v,v,a"(float %a, float %b, <4 x float> %once)
           %last = extractelement <4 x float> %twice, i32 3
           %r = fptoui float %last to i32"#,
    )
    .program(|id, _| 1 + 2 * Items::N * (id % Items::GROUP))
    .on(with_agprs())
    .check();
}

#[test]
fn a_callee_preserves_accumulation_registers() {
    let callee = r#"define internal void @callee() noinline {
        call void asm sideeffect "v_accvgpr_write_b32 $0, 0", "~{a40}"()
        ret void
    }"#;
    let caller = r#"call void asm sideeffect "v_accvgpr_write_b32 a40, $0", "v,~{a40}"(i32 %x)
        call void @callee()
        %r = call i32 asm sideeffect "v_accvgpr_read_b32 $0, a40", "=v"()"#;
    Items::with(callee, caller).program(|_, x| x).on(with_agprs().split_off(1)).check();
}

#[test]
fn a_vector_of_pointers_passes_through() {
    Items::new(
        r#"%both = insertelement <2 x ptr addrspace(1)> poison, ptr addrspace(1) %x.at, i32 1
           %same = call <2 x ptr addrspace(1)> asm "", "=v,0"(<2 x ptr addrspace(1)> %both)
           %at = extractelement <2 x ptr addrspace(1)> %same, i32 1
           %r = load i32, ptr addrspace(1) %at"#,
    )
    .gives(|_, x| x);
}

#[test]
fn an_input_that_is_reached_by_an_index_has_arrived() {
    Items::new(
        r#"%r = call i32 asm "s_mov_b32 m0, 1\0Av_movrels_b32 $0, v10", "=v,{v10},{v11}"(i32 %id, i32 %x)"#,
    )
    .program(|_, x| x)
    .on(["gfx803", "gfx1030"].map(Processor::from).into())
    .check();
}

#[test]
fn no_operand_is_put_in_a_register_that_the_text_names() {
    Items::new(r#"%r = call i32 asm "v_mov_b32 v1, 5\0As_mov_b64 s[0:1], 0\0Av_xor_b32 v1, $2, v1\0Av_xor_b32 $0, v1, $1", "=v,v,s"(i32 %x, i32 %n)"#)
        .program(|_, x| x ^ 5 ^ Items::N)
        .on(["gfx942", "gfx1100"].map(Processor::from).into())
        .check();
}

#[test]
fn a_scalar_input_that_differs_by_lane_stays_in_a_vgpr_where_it_can() {
    Items::new(r#"%r = call i32 asm "v_mov_b32 $0, $1", "=v,r"(i32 %x)"#).gives(|_, x| x);
    let same = "%same = udiv i32 %id, 96\n";
    Items::new(&format!(r#"{same}%r = call i32 asm "s_not_b32 $0, $1", "=s,s"(i32 %same)"#))
        .gives(|id, _| !(id / Items::GROUP));
}

#[test]
fn a_constant_can_number_a_register_and_one_register_can_start_a_tuple() {
    Items::new(
        r#"%wide = zext i32 %x to i64
           %high = shl i64 %wide, 32
           %r = call i32 asm "v_mov_b32 $0, v${2:c}", "=v,{v20},n"(i64 %high, i32 21)"#,
    )
    .gives(|_, x| x);
}

#[test]
fn what_is_wrong_is_named_with_the_line_of_the_call() {
    for (processor, instructions, cause) in [
        ("gfx900", r#"call void asm "v_nothing v0", ""()"#, "v_nothing"),
        ("gfx900", r#"call void asm "s_wait_loadcnt 0", ""()"#, "gfx900"),
        ("gfx900", r#"call void asm "; $1", "v"(i32 %x)"#, "`$1` is none of its 1 operands"),
        ("gfx900", r#"call void asm "; $0", "a"(i32 %x)"#, "gfx900 has no accumulation registers"),
        ("gfx900", r#"call void asm "; $0", "i"(i32 %x)"#, "must be a constant"),
        ("gfx900", r#"call void asm "; $0", "q"(i32 %x)"#, "the constraint `q` is not known"),
        ("gfx900", r#"call void asm "; $0", "{v[0:1]}"(i32 %x)"#, "is given 2 registers"),
        (
            "gfx90a",
            r#"call void asm "", "a,a,a"(<32 x i32> poison, <32 x i32> poison, i32 %x)"#,
            "64 AGPRs",
        ),
        ("gfx900", r#"call void asm ".byte 1", ""()"#, "words of 4"),
        (
            "gfx1100",
            r#"call void asm "v_mad_u64_u32 v[0:1], null, v0, v2, 0", ""()"#,
            "may not overlap",
        ),
    ] {
        let error = error(processor, instructions);
        assert!(error.contains(cause), "{instructions}: {error}");
        assert!(
            error.starts_with("line 2") || cause == "may not overlap",
            "{instructions}: {error}"
        );
    }
}
