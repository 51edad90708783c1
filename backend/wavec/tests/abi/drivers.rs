//! What each driver is told, where it must put things, and what it cannot have.

use wavec::{FileType, Options};

const HSA: &str = "amdgcn-amd-amdhsa";
const PAL: &str = "amdgcn-amd-amdpal";
const MESA: &str = "amdgcn-mesa-mesa3d";
const NO_OS: &str = "amdgcn";

/// `target` is a processor, and then any features after a space.
fn compile(source: &str, triple: &str, target: &str, kind: FileType) -> Result<Vec<u8>, String> {
    let (processor, features) = target.split_once(' ').unwrap_or((target, ""));
    let mut options = Options::for_processor(processor);
    (options.triple, options.features) = (Some(triple.into()), features.into());
    (options.file_type, options.verify) = (kind, true);
    wavec::compile(source, &options).map_err(|error| error.to_string())
}

struct Assembly(String);

fn assembly(source: &str, triple: &str, target: &str) -> Assembly {
    let text = compile(source, triple, target, FileType::Assembly).unwrap();
    let text = String::from_utf8(text).unwrap();
    Assembly(
        text.lines().map(|it| Vec::from_iter(it.split_whitespace()).join(" ") + "\n").collect(),
    )
}

impl Assembly {
    /// Whether some line is `pattern`, in which one `*` may stand for anything.
    fn has(&self, pattern: &str) -> bool {
        self.0.lines().any(|line| match pattern.split_once('*') {
            Some((start, end)) => line.starts_with(start) && line.ends_with(end),
            None => line == pattern,
        })
    }

    #[track_caller]
    fn expect(&self, patterns: &[&str]) {
        patterns.iter().for_each(|pattern| assert!(self.has(pattern), "{pattern} in\n{}", self.0));
    }

    /// The values of a register in Mesa's section.
    fn config(&self, address: u32) -> Vec<u32> {
        let words = self.0.lines().filter_map(|line| line.strip_prefix(".long ")?.parse().ok());
        let words: Vec<u32> = words.collect();
        words.chunks(2).filter(|pair| pair[0] == address).map(|pair| pair[1]).collect()
    }
}

fn with_stack(convention: &str, params: &str, attributes: &str) -> String {
    format!(
        "define {convention} void @f({params}) {attributes} {{
           %slot = alloca i32, addrspace(5)
           store volatile i32 1, ptr addrspace(5) %slot
           ret void
         }}"
    )
}

#[test]
fn mesa_s_flat_scratch_pair_comes_before_the_arguments_even_unused_and_pal_has_none() {
    let source = "define amdgpu_vs float @f(float inreg %first) { ret float %first }";
    for (triple, target, register) in [
        (MESA, "gfx900", "s2"),
        (MESA, "gfx900 +enable-flat-scratch", "s4"),
        (MESA, "gfx1030 +enable-flat-scratch", "s4"),
        (MESA, "gfx1100", "s2"),
        (NO_OS, "gfx900 +enable-flat-scratch", "s2"),
        (PAL, "gfx900 +enable-flat-scratch", "s0"),
    ] {
        assembly(source, triple, target).expect(&[&format!("v_mov_b32_e32 v0, {register}")]);
    }
}

#[test]
fn flat_scratch_is_the_driver_s_base_and_the_wave_s_offset() {
    let flat = "gfx900 +enable-flat-scratch";
    let [pixel, compute] = ["amdgpu_ps", "amdgpu_cs"].map(|it| with_stack(it, "i32 inreg %a", ""));
    assembly(&pixel, MESA, flat).expect(&["s_add_u32 flat_scratch_lo, s2, s5"]);
    let masked = ["s_and_b32 *, 0xffff", "s_add_u32 flat_scratch_lo, *, s1"];
    for (source, load) in [(pixel, "s_load_dwordx2 *, 0x0"), (compute, "s_load_dwordx2 *, 0x10")] {
        assembly(&source, PAL, flat).expect(&[load, masked[0], masked[1]]);
    }
}

#[test]
fn pal_s_table_pointer_is_in_s8_only_for_merged_stages() {
    for (stage, processor, low) in [
        ("hs", "gfx803", "s0"),
        ("hs", "gfx900", "s8"),
        ("gs", "gfx1030", "s8"),
        ("vs", "gfx1030", "s0"),
    ] {
        let source = with_stack(&format!("amdgpu_{stage}"), "[9 x i32] inreg %all", "");
        assembly(&source, PAL, processor)
            .expect(&["s_getpc_b64 *", &format!("s_mov_b32 *, {low}")]);
    }
    let source = with_stack("amdgpu_vs", "", r#""amdgpu-git-ptr-high"="0x12345""#);
    let known = assembly(&source, PAL, "gfx900");
    assert!(known.has("s_mov_b32 *, 0x12345") && !known.has("s_getpc_b64 *"), "{}", known.0);
}

const FLAT_LDS: &str = "
    define amdgpu_kernel void @f(ptr addrspace(3) %local) {
      %flat = addrspacecast ptr addrspace(3) %local to ptr
      store volatile i32 7, ptr %flat
      ret void
    }";

#[test]
fn each_generation_finds_the_aperture_its_own_way() {
    let old = format!(
        "{FLAT_LDS}\n!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !\"amdhsa_code_object_version\", i32 400}}"
    );
    for (source, triple, processor, line) in [
        (&*old, HSA, "gfx700", "s_load_dword *, s[4:5], 0x10"),
        (&old, HSA, "gfx803", "s_load_dword *, s[4:5], 0x40"),
        (FLAT_LDS, HSA, "gfx803", "s_load_dword *, 0xcc"),
        (FLAT_LDS, NO_OS, "gfx803", "s_load_dword *, 0xec"),
        (&old, HSA, "gfx900", "s_getreg_b32 *, hwreg(HW_REG_SH_MEM_BASES, 16, 16)"),
        (FLAT_LDS, MESA, "gfx1010", "s_mov_b64 *, src_shared_base"),
    ] {
        assembly(source, triple, processor).expect(&[line]);
    }
}

#[test]
fn pixel_inputs_are_counted_by_argument_and_one_interpolates() {
    const ENABLED: u32 = 0x286cc;
    const ALLOCATED: u32 = 0x286d0;
    // The used input, those that the attribute names, ENA, ADDR, and the used input's VGPR.
    for (used, named, enabled, allocated, register) in [
        (1, 0, 0x2, 0x2, 1),
        (2, 0x1, 0x4, 0x5, 3),
        (8, 0, 0x101, 0x101, 3),
        (8, 0x2, 0x100, 0x102, 3),
        (11, 0x10, 0x801, 0x811, 5),
    ] {
        let params = Vec::from_iter((0..12).map(|index| format!("{{ i32, float }} %a{index}")));
        let source = format!(
            r#"define amdgpu_ps float @f({}) "InitialPSInputAddr"="{named}" {{
                 %second = extractvalue {{ i32, float }} %a{used}, 1
                 ret float %second
               }}"#,
            params.join(", ")
        );
        let mesa = assembly(&source, MESA, "gfx900");
        assert_eq!([mesa.config(ENABLED), mesa.config(ALLOCATED)], [[enabled], [allocated]]);
        mesa.expect(&[&format!("v_mov_b32_e32 v0, v{register}")]);
    }
    let idle =
        r#"define amdgpu_ps void @f(float %a, float %b) "InitialPSInputAddr"="2" { ret void }"#;
    assert_eq!(assembly(idle, MESA, "gfx900").config(ENABLED), [0]);
    assembly(idle, PAL, "gfx900").expect(&["'0xa1b3 (SPI_PS_INPUT_ENA)': 0x2"]);
}

#[test]
fn a_shader_returns_integers_in_sgprs_and_floats_in_vgprs_and_runs_on() {
    let source = "define amdgpu_vs { float, i64, <2 x half> } @f() {
        ret { float, i64, <2 x half> } { float 2.0, i64 12884901893, <2 x half> zeroinitializer }
      }";
    let code = assembly(source, PAL, "gfx900");
    code.expect(&["v_mov_b32_e32 v0, 2.0", "s_mov_b32 s0, 5", "s_mov_b32 s1, 3"]);
    assert!(code.has("v_mov_b32_e32 v1, 0") && !code.has("s_endpgm"), "{}", code.0);
}

#[test]
fn only_with_no_os_does_a_header_precede_the_kernel_s_arguments() {
    let source = "define amdgpu_kernel void @f(i32 %value) {
        store i32 %value, ptr addrspace(3) null
        ret void
      }";
    assembly(source, NO_OS, "gfx900").expect(&["s_load_dword *, s[4:5], 0x24"]);
    assembly(source, PAL, "gfx900").expect(&["s_load_dword *, s[4:5], 0x0"]);
    assembly(source, MESA, "gfx900").expect(&[
        ".amd_kernel_code_t",
        "kernarg_segment_byte_size = 20",
        "s_load_dword *, s[8:9], 0x0",
    ]);
}

#[test]
fn mesa_s_section_has_registers_for_every_function_in_order() {
    let source = "define void @callable() { ret void }
                  define amdgpu_cs void @compute() { ret void }";
    assert_eq!(assembly(source, MESA, "gfx900").config(0xb848), [0, 0x2f0000]);
}

#[test]
fn pal_s_note_keeps_the_front_end_s_bits_and_lists_graphics_functions() {
    let source = "define amdgpu_ps void @pixel() { ret void }
                  !amdgpu.pal.metadata = !{!0}
                  !0 = !{i32 11275, i32 1048576}";
    assert!(assembly(source, PAL, "gfx900").0.contains("0x2c0b,0x100000,"));
    let library = assembly("define amdgpu_gfx void @part() { ret void }", PAL, "gfx900");
    library.expect(&[".shader_functions:", "part:", "'0x2e12 (COMPUTE_PGM_RSRC1)': *"]);
}

#[test]
fn only_hsa_s_elf_flags_tell_a_setting_that_is_off() {
    for (triple, target, settings) in [
        (HSA, "gfx906", 0b0101),
        (HSA, "gfx906 -xnack,+sramecc", 0b1110),
        (PAL, "gfx906", 0b11),
        (MESA, "gfx906 -xnack", 0b10),
        (NO_OS, "gfx900 +xnack", 0b01),
    ] {
        assert_eq!(
            compile("", triple, target, FileType::Object).unwrap()[49],
            settings,
            "{target}"
        );
    }
}

#[test]
fn only_hsa_is_taken_to_allow_unaligned_access_and_to_handle_traps() {
    let source = "declare void @llvm.trap()
        define amdgpu_kernel void @f(ptr addrspace(3) %pointer) {
          store i32 0, ptr addrspace(3) %pointer, align 2
          call void @llvm.trap()
          ret void
        }";
    assembly(source, HSA, "gfx900").expect(&["ds_write_b32 *", "s_trap 2"]);
    assembly(source, PAL, "gfx900 +unaligned-access-mode").expect(&["ds_write_b32 *"]);
    for triple in [PAL, MESA, NO_OS] {
        let code = assembly(source, triple, "gfx900");
        assert!(code.has("ds_write_b16 *") && !code.has("s_trap 2"), "{}", code.0);
    }
}

#[test]
fn a_kernel_s_own_scratch_descriptor_survives_a_graphics_callee() {
    let source = "declare amdgpu_gfx void @callee()
        define amdgpu_kernel void @f() {
          %slot = alloca i32, addrspace(5)
          call amdgpu_gfx void @callee()
          store volatile i32 1, ptr addrspace(5) %slot
          ret void
        }";
    assembly(source, PAL, "gfx900").expect(&["buffer_store_dword *, off, s[64:67], 0"]);
}

#[test]
fn a_function_that_its_target_cannot_have_is_refused_by_the_rule_s_name() {
    let reads = |ty, name| {
        format!(
            "declare {ty} @llvm.{name}()
             define amdgpu_ps void @f() {{
               %read = call {ty} @llvm.{name}()
               store volatile {ty} %read, ptr addrspace(3) null
               ret void
             }}"
        )
    };
    let shader = |params| format!("define amdgpu_vs void @f({params}) {{ ret void }}");
    let long_result = "define amdgpu_vs [45 x i32] @f() { ret [45 x i32] zeroinitializer }";
    let calls_entry = shader("") + "define void @g() { call amdgpu_vs void @f() ret void }";
    for (source, triple, processor, cause) in [
        (shader(""), HSA, "gfx900", "the `conventions` of amdgcn-amd-amdhsa (abi/amdhsa.toml:"),
        (shader("[43 x i32] inreg %a"), MESA, "gfx900", "44 SGPRs of `scalar_arguments`"),
        (shader("[137 x i32] %a"), PAL, "gfx900", "136 VGPRs of `vector_arguments`"),
        (long_result.into(), PAL, "gfx900", "44 SGPRs of `scalar_results`"),
        (shader("ptr addrspace(5) byval(i32) %a"), PAL, "gfx900", "no stack"),
        (calls_entry, PAL, "gfx900", "cannot be called"),
        (reads("i32", "amdgcn.workitem.id.x"), PAL, "gfx900", "the input `workitem_id_x`"),
        (reads("i32", "r600.read.ngroups.x"), NO_OS, "gfx900", "only a kernel"),
        (FLAT_LDS.into(), HSA, "gfx600", "gfx600 has no flat addresses"),
    ] {
        let error = compile(&source, triple, processor, FileType::Object).unwrap_err();
        assert!(error.contains(cause), "{cause} in {error}");
    }
}

#[test]
fn an_exported_graphics_function_has_its_own_lds_and_reports_only_its_own_frame() {
    let source = "
        @tile = internal addrspace(3) global [64 x i32] poison
        declare amdgpu_gfx void @other()
        define amdgpu_gfx void @f(i32 %x) {
          store volatile i32 %x, ptr addrspace(3) @tile
          call amdgpu_gfx void @other()
          ret void
        }";
    let code = assembly(source, PAL, "gfx900");
    code.expect(&["ds_write_b32 *", ".lds_size: 0x100"]);
    assert!(!code.has(".stack_frame_size_in_bytes: 0x40*"), "{}", code.0);
}

#[test]
fn a_dynamic_alloca_s_stack_pointer_overwrites_no_argument_or_descriptor() {
    let shader = |sgprs: u32| {
        format!(
            "define amdgpu_vs void @f([{sgprs} x i32] inreg %unused, i32 inreg %count) {{
               %room = alloca i32, i32 %count, addrspace(5)
               store volatile i32 %count, ptr addrspace(5) %room
               ret void
             }}"
        )
    };
    let code = assembly(&shader(28), NO_OS, "gfx900");
    assert!(code.has("s_mov_b32 s32, *") && !code.0.contains("s[32:35]"), "{}", code.0);
    let error = compile(&shader(32), NO_OS, "gfx900", FileType::Object).unwrap_err();
    assert!(error.contains("`stack_pointer`"), "{error}");
}
