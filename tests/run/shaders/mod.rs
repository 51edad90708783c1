//! Shaders and kernels under PAL, Mesa and no OS, started as their drivers would.
//!
//! The emulator reads the same description as the compiler. So where a launch cannot hold a rule
//! to its number, the test also names the place that the plan must have.

pub mod cases;

use cases::*;
use serde_json::{Value, json};

impl Case {
    fn compile_and_run(&self) -> Result<wavec::Report, wavec::Error> {
        self.run(&wavec::compile(&self.source, &self.options)?)
    }

    /// Where the plan of the last function has each of `names`.
    fn places<const N: usize>(&self, names: [&str; N]) -> [String; N] {
        let abi = wavec::abi(&self.source, &self.options).unwrap();
        let function = abi.functions.last().unwrap();
        let all = || abi.apertures.iter().chain(&function.entry).chain(&function.setup);
        names.map(|name| {
            all().find(|it| it.name == name).map_or("-".into(), |it| it.location.to_string())
        })
    }

    #[track_caller]
    fn fails(mut self, change: impl FnOnce(&mut Value), cause: &str) {
        change(&mut self.launch);
        let error = self.compile_and_run().unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[track_caller]
fn check(cases: Vec<Case>) {
    let mut failures = Vec::new();
    for mut case in cases {
        for optimize in [true, false] {
            case.options.optimize = optimize;
            let faults =
                case.compile_and_run().map_or_else(|it| vec![it.to_string()], |it| it.warnings);
            let (flags, stage) = (case.flags().join(" "), &case.launch["shader"]["stage"]);
            let level = if optimize { "" } else { " -O0" };
            failures.extend(faults.iter().map(|fault| format!("{stage} {flags}{level}: {fault}")));
        }
    }
    assert!(failures.is_empty(), "{} failures:\n{}", failures.len(), failures.join("\n"));
}

#[test]
fn every_stage_finds_its_scratch_under_every_driver() {
    check(buffer_scratch());
}

#[test]
fn flat_scratch_comes_from_user_sgprs_under_mesa_and_from_the_table_under_pal() {
    check(flat_scratch());
    let places = |triple, processor: &str| {
        let processor = format!("{processor}+enable-flat-scratch").as_str().into();
        let names = ["implicit_buffer_ptr", "flat_scratch_init", "argument"];
        scratch_case(triple, &processor, "vs", false).places(names)
    };
    for processor in ["gfx900", "gfx1030"] {
        assert_eq!(places(MESA, processor), ["s[0:1]", "s[2:3]", "s4"]);
        assert_eq!(places(PAL, processor), ["-", "-", "s0"]);
    }
    assert_eq!(places(MESA, "gfx1100"), ["s[0:1]", "-", "s2"]);
}

#[test]
fn pal_s_table_pointer_is_in_s0_or_in_s8_of_a_merged_stage() {
    check(table_pointer());
}

#[test]
fn flat_pointers_reach_lds_and_the_stack_by_each_generation_s_apertures() {
    check(apertures());
    let shared = |name: &str, version| aperture_case(&name.into(), version).places(["shared"]);
    for processor in ["gfx700", "gfx803"] {
        assert_eq!(shared(processor, 4), ["queue+64"]);
        assert_eq!(shared(processor, 5), ["hidden_shared_base"]);
    }
    assert_eq!(shared("gfx900", 4), ["hardware field shared_base, shifted left by 16"]);
    assert_eq!(shared("gfx1010", 4), ["high half of the source src_shared_base"]);
    aperture_case(&"gfx600".into(), 5).fails(|_| {}, "flat");

    let mut under_mesa = aperture_case(&"gfx803".into(), 5);
    under_mesa.options.triple = Some(MESA.into());
    check(vec![under_mesa]);
}

#[test]
fn aggregates_split_into_parts_as_arguments_and_as_results() {
    check(aggregates());
}

#[test]
fn pixel_inputs_are_counted_by_argument_and_unused_ones_take_no_register() {
    check(pixel_inputs());
    let sets = |triple, used, allocated| {
        let names = ["pixel_inputs_enabled", "pixel_inputs_allocated"];
        pixel_case(triple, &"gfx900".into(), used, allocated).places(names)
    };
    assert_eq!(sets(MESA, &[4, 8], 0x0e), ["0x110", "0x11e"]);
    assert_eq!(sets(MESA, &[], 0), ["0x1", "0x1"]);
    assert_eq!(sets(MESA, &[5, 11], 0), ["0x821", "0x821"]);
    assert_eq!(sets(PAL, &[14], 0x40), ["0x4040", "0x4040"]);
}

#[test]
fn a_descriptor_in_vgprs_keeps_its_index_and_format_and_conditions_survive() {
    check(descriptors_in_vgprs());
    check(descriptors_in_vgprs_with(
        "@llvm.amdgcn.buffer.load.format.f32(<4 x i32> %descriptor, i32 %index, i32 0, i1 false, i1 false)",
    ));
}

#[test]
fn a_shader_reaches_constants_lds_and_32_bit_pointers() {
    check(shader_memory());
}

#[test]
fn kernels_run_under_every_driver() {
    check(kernels());

    // llc no longer reads this dword of the header.
    let source = "define amdgpu_kernel void @main(ptr addrspace(1) %out) #0 {
          %size = call i32 @llvm.r600.read.global.size.x()
          store i32 %size, ptr addrspace(1) %out
          ret void
        }
        attributes #0 = { \"amdgpu-no-queue-ptr\" \"amdgpu-no-dispatch-id\" }";
    let launch = json!({
        "kernel": "main", "inputs": ["dispatch_ptr", "kernarg_segment_ptr"],
        "args": [{ "buffer": 4, "expect": { "type": "u32", "data": "88000000" } }],
    });
    let case = Case::new(NO_OS, &"gfx900".into(), source, launch);
    check(vec![case.clone()]);
    case.fails(|it| it["inputs"] = Value::Null, "takes 4 user SGPRs, not 8");
}

#[test]
fn every_form_of_pal_s_note_starts_the_shader() {
    // MessagePack for {"amdpal.version": [3, 0]}.
    let named = r#"!amdgpu.pal.metadata.msgpack = !{!0}
                   !0 = !{!"\81\AEamdpal.version\92\03\00"}"#;
    let pairs = "!amdgpu.pal.metadata = !{!0}\n!0 = !{i32 11274, i32 0}";
    for metadata in [named, pairs] {
        let processor = "gfx1030".into();
        let mut cases = vec![
            scratch_case(PAL, &processor, "ps", false),
            pixel_case(PAL, &processor, &[4, 8], 0x0e),
        ];
        cases.iter_mut().for_each(|case| case.source += &format!("\n{metadata}"));
        check(cases);
    }
}

#[test]
fn code_for_another_driver_s_set_up_goes_wrong() {
    let flat = scratch_case(MESA, &"gfx900+enable-flat-scratch".into(), "vs", false);
    flat.fails(|it| it["features"] = "".into(), "FLAT_SCRATCH does not hold");
    let hull = || scratch_case(PAL, &"gfx900".into(), "hs", false);
    hull().fails(|it| it["shader"]["sgprs"][8] = 0.into(), "s8 holds `global_table_low`");
    hull().fails(|it| it["shader"]["stage"] = "vs".into(), "describes no `vs` named `main`");
    let elsewhere = |launch: &mut Value| {
        launch["shader"]["buffers"] = json!({ "table": { "buffer": 16, "high": 1 } });
        launch["shader"]["table"] = "table".into();
    };
    hull().fails(elsewhere, "out of bounds");
}

#[test]
fn a_wrong_result_or_export_names_its_lane() {
    let vertex = || scratch_case(MESA, &"gfx1100".into(), "vs", false);
    let lane = "returned v0, work-item 70: got 1210 (0x000004ba), wanted 5";
    vertex().fails(|it| it["shader"]["returns"]["vgprs"][0][70] = 5.into(), lane);
    vertex().fails(|it| it["shader"]["returns"]["sgprs"] = json!([[1000, 1]]), "s0, wave 1");
    vertex().fails(|it| it["shader"]["returns"] = Value::Null, "runs past its end");
    let pixel = || pixel_case(PAL, &"gfx900".into(), &[1], 0);
    let export = |target: &str, value: Value| json!({ target: [null, null, null, value] });
    let component = "export `mrt1`, component 3, work-item 1: got 0.75";
    pixel().fails(|it| it["shader"]["exports"] = export("mrt1", json!(0.5)), component);
    pixel().fails(|it| it["shader"]["exports"] = export("mrt0", json!(0.5)), "got nothing");
    pixel().fails(|it| it["shader"]["returns"] = json!({ "sgprs": [1] }), "got nothing");
    pixel().fails(|it| it["shader"]["pixel_inputs"] = json!({}), "never-written");
}

#[test]
fn a_mistake_in_a_shader_s_launch_is_named() {
    for (key, value, cause) in [
        ("name", json!("mian"), "no function `mian`; the nearest is `main`"),
        ("stage", json!("pss"), "no stage `pss`"),
        ("sgprs", json!([4_294_967_296u64]), "is not a dword"),
        ("sgprs", json!([[]]), "is not a dword"),
        ("sgprs", json!([{ "address": "out" }]), "no buffer `out`"),
        ("sgprs", json!([{ "id": "lane" }]), "an `id` is one of"),
        ("sgprs", json!(vec![0; 50]), "there is room for 42"),
        ("vgprs", json!(vec![0; 100]), "beyond the shader's declared count"),
        ("pixel_inputs", json!({ "persp_centre": [0, 0] }), "the nearest is `persp_center`"),
        ("pixel_inputs", json!({ "persp_center": [0] }), "has 2 dwords, not 1"),
        ("exports", json!({ "mrt8": [] }), "no export target `mrt8`"),
        ("buffers", json!({ "a": { "buffer": 2, "dwords": [1] } }), "from 4 to"),
        ("buffers", json!({ "a": { "dwords": [[1, 2]] } }), "cannot differ by lane"),
        (
            "buffers",
            json!({ "a": { "dwords": [{ "descriptor": "a", "format": "8_8_whole" }] } }),
            "not a format",
        ),
        ("result", json!({}), "unknown field `result`"),
    ] {
        pixel_case(MESA, &"gfx900".into(), &[1], 0).fails(|it| it["shader"][key] = value, cause);
    }
    let pixel = || pixel_case(MESA, &"gfx900".into(), &[1], 0);
    pixel().fails(|it| it["kernel"] = "main".into(), "exactly one of `kernel` and `shader`");
    pixel().fails(|it| it["features"] = "+wavefrontsize32".into(), "lacks the feature");
}

#[test]
fn a_damaged_object_is_an_error_and_never_a_panic() {
    let mut random = fastrand::Rng::with_seed(1);
    for mut case in aggregates().into_iter().take(3) {
        let code = wavec::compile(&case.source, &case.options).unwrap();
        assert!(case.run(&code[..code.len() / 2]).is_err());
        case.launch["grid"] = json!([1, 1, 1]);
        let (launches, mut options) =
            (json!({ "launches": [case.launch] }), wavec::RunOptions::default());
        options.step_limit = 1000;
        let mut passes = |_: &u32| {
            let mut damaged = code.clone();
            damaged[random.usize(..code.len())] ^= 1 << random.u8(..8);
            wavec::run(&damaged, &launches.to_string(), &options).is_ok()
        };
        assert!((0..200).filter(&mut passes).count() < 200);
    }
}
