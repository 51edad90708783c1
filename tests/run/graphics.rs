//! Helper lanes, kills, whole-wave work, fat pointers and images, in shaders as Mesa loads them.

use crate::shaders::cases::{Case, MESA, each};
use serde_json::{Value, json};
use wavec::Verdict;
use wavec_tests::{Processor, generations};

fn with_graphics() -> impl Iterator<Item = Processor> {
    generations().into_iter().filter(|it| !["gfx90a", "gfx942", "gfx950"].contains(&it.name()))
}

#[track_caller]
fn check(source: &str, shader: &Value, processors: impl Iterator<Item = Processor>) {
    for (processor, optimize) in processors.flat_map(|it| [(it.clone(), true), (it, false)]) {
        let mut case = Case::new(MESA, &processor, source, json!({ "shader": shader }));
        case.options.optimize = optimize;
        let report = wavec::compile(source, &case.options).and_then(|code| case.run(&code));
        assert_eq!(
            report.map(|it| it.warnings).map_err(|it| it.to_string()),
            Ok(Vec::new()),
            "{processor}, optimized: {optimize}"
        );
    }
}

fn floats(value: impl Fn(u32) -> Option<f32>) -> Value {
    each(|it| it).into_iter().map(value).collect()
}

/// Gives `%x` less that of the quad's first lane, after lanes with a `%y` of 1 have been taken away by `leave`.
fn derivative_after(leave: &str) -> String {
    format!(
        "define amdgpu_ps void @main(<2 x float> %at) {{
           %x = extractelement <2 x float> %at, i32 0
           %y = extractelement <2 x float> %at, i32 1
           %stays = fcmp one float %y, 1.0
           call void @llvm.amdgcn.{leave}(i1 %stays)
           %square = fmul float %x, %x
           %bits = bitcast float %square to i32
           %moved = call i32 @llvm.amdgcn.ds.swizzle(i32 %bits, i32 32768)
           %first = bitcast i32 %moved to float
           %difference = fsub float %square, %first
           %r = call float @llvm.amdgcn.wqm.f32(float %difference)
           call void @llvm.amdgcn.exp.f32(i32 0, i32 1, float %r, float poison, float poison, float poison, i1 true, i1 true)
           ret void
         }}"
    )
}

#[test]
fn a_demoted_lane_still_serves_its_quad_and_a_killed_one_does_not() {
    let leaves = |item: u32| item.is_multiple_of(8);
    for (leave, first) in [("wqm.demote", 1), ("kill", 0)] {
        let first = |item: u32| if leaves(item & !3) { first } else { 1 } * (item & !3).pow(2);
        let inputs = [floats(|it| Some(it as f32)), floats(|it| Some(f32::from(leaves(it))))];
        let exports = floats(|it| (!leaves(it)).then(|| (it * it - first(it)) as f32));
        let mut shader = json!({ "name": "main", "stage": "ps", "pixel_inputs": { "persp_sample": inputs }, "exports": { "mrt0": [exports] } });
        check(&derivative_after(leave), &shader, with_graphics());

        shader["exports"]["mrt0"][0][8] = 0.0.into();
        let case = Case::new(
            MESA,
            &"gfx1030".into(),
            &derivative_after(leave),
            json!({ "shader": shader }),
        );
        let error = case.run(&wavec::compile(&case.source, &case.options).unwrap()).unwrap_err();
        assert!(error.to_string().contains("work-item 8: got nothing"), "{error}");
    }
}

#[test]
fn whole_wave_work_sees_inactive_lanes_and_leaves_their_values_alone() {
    let source = "
        define amdgpu_vs float @main(i32 %id) {
        entry:
          %kept = mul i32 %id, 7
          %bit = and i32 %id, 1
          %odd = icmp ne i32 %bit, 0
          br i1 %odd, label %inside, label %end
        inside:
          %all = call i32 @llvm.amdgcn.set.inactive.i32(i32 %id, i32 1000)
          %next = add i32 %all, 1
          %neighbour = call i32 @llvm.amdgcn.ds.swizzle(i32 %next, i32 1055)
          %sum = add i32 %neighbour, %all
          %whole = call i32 @llvm.amdgcn.strict.wwm.i32(i32 %sum)
          br label %end
        end:
          %r = phi i32 [ %kept, %entry ], [ %whole, %inside ]
          %float = bitcast i32 %r to float
          ret float %float
        }";
    let wanted = each(|id| if id % 2 == 1 { 1001 + id } else { 7 * id });
    let shader = json!({ "name": "main", "stage": "vs", "vgprs": [each(|it| it)], "returns": { "vgprs": [wanted] } });
    check(source, &shader, with_graphics());
}

#[test]
fn a_fat_pointer_is_checked_against_its_descriptor() {
    let source = "
        define amdgpu_vs float @main(ptr addrspace(8) inreg %descriptor, i32 %id) {
          %base = addrspacecast ptr addrspace(8) %descriptor to ptr addrspace(7)
          %element = getelementptr i32, ptr addrspace(7) %base, i32 %id
          %next = getelementptr i32, ptr addrspace(7) %element, i32 1
          %low = icmp ult i32 %id, 2
          %chosen = select i1 %low, ptr addrspace(7) %element, ptr addrspace(7) %next
          %r = load float, ptr addrspace(7) %chosen
          ret float %r
        }";
    let wanted = each(|id| [10, 11, 13, 14].get(id as usize).map_or(0, |&it| it));
    let shader = json!({
        "name": "main", "stage": "vs", "buffers": { "in": { "dwords": [10, 11, 12, 13, 14] } },
        "sgprs": [null, null, { "descriptor": "in" }], "vgprs": [each(|it| it)], "returns": { "vgprs": [wanted] },
    });
    let source =
        source.replace("(ptr addrspace(8) inreg", "(i64 inreg %unused, ptr addrspace(8) inreg");
    check(&source, &shader, generations().into_iter());
}

const TEXTURED: &str = "
    define amdgpu_ps void @main(<8 x i32> inreg %image, <4 x i32> inreg %sampler, <2 x float> %at) {
      %i = extractelement <2 x float> %at, i32 0
      %j = extractelement <2 x float> %at, i32 1
      %u = fmul float %i, 3.0
      %v = fadd float %j, 5.0
      %texel = call <4 x float> @llvm.amdgcn.image.sample.2d.v4f32.f32(i32 15, float %u, float %v, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
      %g = extractelement <4 x float> %texel, i32 1
      %a = extractelement <4 x float> %texel, i32 3
      call void @llvm.amdgcn.exp.f32(i32 0, i32 3, float %g, float %a, float poison, float poison, i1 true, i1 true)
      ret void
    }";

fn options(processor: &Processor) -> wavec::Options {
    Case::new(MESA, processor, "", json!({})).options
}

fn verdict(first: &[u8], second: &[u8]) -> Verdict {
    wavec::compare([first, second], None, &Default::default()).unwrap().verdict
}

#[track_caller]
fn differs(verdict: Verdict, place: &str) {
    assert!(matches!(&verdict, Verdict::Differ(how) if how.contains(place)), "{verdict:?}");
}

#[test]
fn a_comparison_catches_a_swapped_coordinate_a_lost_quad_mode_and_a_wrong_mask() {
    for processor in
        ["gfx600", "gfx900", "gfx1030", "gfx1100+wavefrontsize64", "gfx1201"].map(Processor::from)
    {
        let mut options = options(&processor);
        let right = wavec::compile(TEXTURED, &options).unwrap();
        let changed = |from, to| {
            verdict(&right, &wavec::compile(TEXTURED.replace(from, to), &options).unwrap())
        };
        differs(changed("float %u, float %v", "float %v, float %u"), "of `mrt0`");
        differs(changed("%j, 5.0", "%j, 4.0"), "of `mrt0`");
        differs(changed("i32 0, i32 3, float", "i32 0, i32 1, float"), "component 1 of `mrt0`");
        differs(changed("%texel, i32 3", "%texel, i32 2"), "component 1 of `mrt0`");

        options.optimize = false;
        assert_eq!(
            verdict(&right, &wavec::compile(TEXTURED, &options).unwrap()),
            Verdict::Agree,
            "{processor}"
        );

        options.file_type = wavec::FileType::Assembly;
        let text = String::from_utf8(wavec::compile(TEXTURED, &options).unwrap()).unwrap();
        let mut assembler = wavec::AssemblerOptions::for_processor(processor.name());
        (assembler.triple, assembler.features, assembler.file_type) =
            (options.triple, options.features, wavec::FileType::Object);
        let without = |word| {
            let lines: Vec<_> = text.lines().filter(|line| !line.contains(word)).collect();
            verdict(&right, &wavec::assemble(lines.join("\n"), &assembler).into_result().unwrap())
        };
        assert_eq!(without("no such word"), Verdict::Agree);
        differs(without("s_wqm"), "of `mrt0`");
        differs(without("s_wait"), "before its wait");
    }
}

#[test]
fn a_comparison_says_when_it_cannot_judge() {
    let code = |source: &str, processor: &str| {
        wavec::compile(source, &options(&processor.into())).unwrap()
    };
    let unknown = |first: Vec<u8>, second: Vec<u8>, reason: &str| {
        let mut options = wavec::RunOptions::default();
        options.step_limit = 100;
        let verdict = wavec::compare([&first, &second], None, &options).unwrap().verdict;
        assert!(matches!(&verdict, Verdict::Unknown(why) if why.contains(reason)), "{verdict:?}");
    };
    unknown(code(TEXTURED, "gfx900"), code(TEXTURED, "gfx1030"), "the other for gfx1030");
    let endless = "define amdgpu_cs void @main() {\n br label %l\nl:\n store volatile i32 0, ptr addrspace(3) null\n br label %l\n}";
    unknown(code(endless, "gfx900"), code(endless, "gfx900"), "step limit");
    let kernel = "define amdgpu_kernel void @main() {\n ret void\n}";
    unknown(code(kernel, "gfx900"), code(kernel, "gfx900"), "launch file");
    assert!(wavec::compare([b"text", b"text"], None, &Default::default()).is_err());
}

/// The IR's own lanes stand in for the hardware's: a descriptor that differs by lane reads as each would alone.
#[test]
fn descriptors_in_vgprs_give_each_lane_its_own_image() {
    let load = |image: &str| {
        format!(
            "call float @llvm.amdgcn.image.load.2d.f32.i32(i32 4, i32 %x, i32 %y, <8 x i32> %{image}, i32 0, i32 0)"
        )
    };
    let shader = |body: String| {
        format!(
            "define amdgpu_vs void @main(<8 x i32> inreg %a, <8 x i32> inreg %b, i32 %x, i32 %y) {{
               %odd = trunc i32 %x to i1
               {body}
               call void @llvm.amdgcn.exp.f32(i32 12, i32 1, float %r, float poison, float poison, float poison, i1 true, i1 false)
               ret void
             }}"
        )
    };
    let chosen =
        shader(format!("%c = select i1 %odd, <8 x i32> %a, <8 x i32> %b\n%r = {}", load("c")));
    let both = shader(format!(
        "%p = {}\n%q = {}\n%r = select i1 %odd, float %p, float %q",
        load("a"),
        load("b")
    ));
    for processor in with_graphics() {
        let [chosen, both] =
            [&chosen, &both].map(|it| wavec::compile(it, &options(&processor)).unwrap());
        assert_eq!(verdict(&chosen, &both), Verdict::Agree, "{processor}");
    }
}

#[test]
fn mesa_s_loader_finds_lds_symbols_and_the_listing() {
    use object::{Object, ObjectSection, ObjectSymbol};
    let source = r#"
        @ring = external addrspace(3) global [0 x i32], align 16
        define amdgpu_gs void @main(i32 %id) "target-features"="+DumpCode" {
          %at = getelementptr i32, ptr addrspace(3) @ring, i32 %id
          store i32 %id, ptr addrspace(3) %at
          ret void
        }"#;
    let code = wavec::compile(source, &options(&"gfx1030".into())).unwrap();
    let file = object::File::parse(&*code).unwrap();
    assert_eq!(file.symbol_by_name("ring").unwrap().address(), 16, "its value is its alignment");
    assert!(file.section_by_name(".rel.text").is_some());
    let listing =
        str::from_utf8(file.section_by_name(".AMDGPU.disasm").unwrap().data().unwrap()).unwrap();
    assert!(
        listing.starts_with("main:\n") && listing.contains("s_endpgm ; BF810000\n"),
        "{listing}"
    );
}
