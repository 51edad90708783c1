//! Plans, against the registers and offsets that LLVM 22 uses.

use super::*;
use wavec_ir::{Error, FunctionId, IdMap};
use wavec_target::Target;

fn plans(processor: &str, source: &str) -> Result<Vec<Plan>, Error> {
    let module = wavec_ir::read(source.as_bytes()).unwrap();
    let abi = Abi::default_for(Target::new(processor).unwrap());
    let plans = plan_module(&module, abi, &IdMap::filled(module.functions.len(), 0))?;
    let mut defined: Vec<FunctionId> =
        module.functions.ids().filter(|&id| module.functions[id].body.is_some()).collect();
    defined.sort_by_key(|&id| module.functions[id].symbol.line);
    Ok(defined.into_iter().map(|id| plans[id].clone()).collect())
}

fn plan(processor: &str, source: &str) -> Plan {
    plans(processor, source).unwrap().remove(0)
}

fn inputs(plan: &Plan) -> String {
    let inputs = plan.inputs.iter().map(|it| format!("{} {:?}", it.input.name(), it.place.reg));
    inputs.collect::<Vec<_>>().join(", ")
}

/// Where the parts of each of these parameters arrive.
fn arguments(processor: &str, result: &str, params: &str) -> Vec<String> {
    let plan = plan(processor, &format!("define {result} @f({params}) {{ unreachable }}"));
    let place = |part: &Part| match part.location {
        Location::Register(reg) => format!("{reg:?}"),
        Location::Stack(offset) => format!("+{offset}"),
    };
    let arguments = plan.arguments.chunk_by(|a, b| a.passes == b.passes);
    arguments.map(|parts| parts.iter().map(place).collect::<Vec<_>>().join(" ")).collect()
}

const READS_IDS: &str = "
    declare i32 @llvm.amdgcn.workitem.id.y()
    declare i32 @llvm.amdgcn.workgroup.id.z()
    declare ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
    define amdgpu_kernel void @kernel(i32 %unused) { call void @outer() ret void }
    define void @outer() { call void @inner() ret void }
    define void @inner() {
      %item = call i32 @llvm.amdgcn.workitem.id.y()
      %group = call i32 @llvm.amdgcn.workgroup.id.z()
      %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
      call void @outer()
      ret void
    }";

#[test]
fn a_kernel_asks_for_what_its_callees_read() {
    let plans = plans("gfx900", READS_IDS).unwrap();
    let scratch = plans[0].scratch;
    assert_eq!(
        inputs(&plans[0]),
        "dispatch_ptr s4, kernarg_segment_ptr s6, workgroup_id_z s9, workitem_id_y v1"
    );
    assert_eq!(
        format!("{:?}", [scratch.descriptor, scratch.wave_offset, scratch.flat_init]),
        "[Some(s0), Some(s10), None]"
    );
    assert_eq!(inputs(&plans[1]), "dispatch_ptr s4, workgroup_id_z s14, workitem_id_y v31");
}

#[test]
fn user_sgprs_are_padded_where_an_erratum_asks() {
    let plan = plan("gfx1100", READS_IDS);
    assert_eq!(
        inputs(&plan),
        "dispatch_ptr s0, kernarg_segment_ptr s2, workgroup_id_z s15, workitem_id_y v0"
    );
    assert_eq!((plan.kernel.unwrap().inputs.user_sgprs, plan.scratch), (14, Scratch::default()));
}

#[test]
fn an_undefined_callee_gets_all_that_its_attributes_do_not_rule_out() {
    let source = r#"
        declare void @elsewhere() "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-y" "amdgpu-no-workitem-id-z"
        define amdgpu_kernel void @kernel() { call void @elsewhere() ret void }"#;
    let plan = plan("gfx900", source);
    assert_eq!(
        inputs(&plan),
        "dispatch_ptr s4, kernarg_segment_ptr s6, dispatch_id s8, workgroup_id_x s12, \
         workgroup_id_z s13, workitem_id_x v0, workitem_id_y v1"
    );
    assert_eq!(format!("{:?}", plan.scratch.flat_init), "Some(s10)");
}

#[test]
fn each_input_names_the_row_that_placed_it() {
    let source = plan("gfx900", READS_IDS).inputs[0].source.to_string();
    let (file, line) = source.split_once(':').unwrap();
    assert_eq!(file, "abi/amdhsa.toml");
    let text = include_str!("../../../../target-desc/data/abi/amdhsa.toml");
    assert!(
        text.lines().nth(line.parse::<usize>().unwrap() - 1).unwrap().contains("\"dispatch_ptr\"")
    );
}

#[test]
fn only_elements_of_16_bits_share_a_register() {
    assert_eq!(
        arguments(
            "gfx900",
            "void",
            "<3 x i8>, <3 x i16>, <2 x i1>, i48, <2 x bfloat>, { i8, [2 x double] }"
        ),
        ["v0 v1 v2", "v3 v4", "v5 v6", "v7 v8", "v9", "v10 v11 v12 v13 v14"]
    );
}

#[test]
fn arguments_go_on_the_stack_when_registers_run_out() {
    let params = "<30 x i32>, i64, i16, ptr addrspace(5) byval({ i32, i8 }) align 16, half";
    assert_eq!(arguments("gfx900", "void", params)[1..], ["v30 +0", "+4", "+16", "+24"]);
}

#[test]
fn inreg_arguments_skip_the_inputs_and_the_scratch_descriptor() {
    assert_eq!(arguments("gfx900", "void", "<2 x i32> inreg, i32"), ["s16 s17", "v0"]);
    assert_eq!(arguments("gfx1100", "void", "<5 x i32> inreg"), ["s0 s1 s2 s3 s16"]);
}

#[test]
fn a_long_result_goes_through_memory_whose_address_comes_first() {
    assert_eq!(arguments("gfx900", "<32 x i32>", "i32"), ["v0"]);
    assert_eq!(arguments("gfx900", "<33 x i32>", "i32"), ["v0", "v1"]);
}

#[test]
fn kernel_arguments_are_aligned_and_hidden_ones_follow_only_if_read() {
    let params =
        "i8, <3 x i16>, ptr addrspace(3), ptr addrspace(4) byref({ i32, i32 }) align 32, i1";
    let kernargs = |body: &str| {
        let declaration = "declare ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()";
        let source =
            format!("{declaration} define amdgpu_kernel void @k({params}) {{ {body} ret void }}");
        plan("gfx900", &source).kernel.unwrap().kernargs
    };
    let plain = kernargs("");
    let places: Vec<_> = plain.explicit.iter().map(|it| (it.offset, it.size)).collect();
    assert_eq!(places, [(0, 1), (8, 8), (16, 4), (32, 8), (40, 1)]);
    assert_eq!((plain.size, plain.align, plain.hidden.len()), (44, 32, 0));
    let reading = kernargs("%hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()");
    assert_eq!((reading.hidden_offset, reading.size), (48, 304));
}

#[test]
fn a_callee_keeps_within_the_registers_of_its_tightest_caller() {
    let source = r#"
        define internal void @shared() { ret void }
        define internal void @roomy() { ret void }
        define amdgpu_kernel void @small() "amdgpu-flat-work-group-size"="1,256" { call void @shared() call void @roomy() ret void }
        define amdgpu_kernel void @large() { call void @shared() ret void }
        define amdgpu_kernel void @many() "amdgpu-flat-work-group-size"="1,64" "amdgpu-waves-per-eu"="8" { ret void }"#;
    let budgets: Vec<_> =
        plans("gfx900", source).unwrap().iter().map(|plan| plan.max_vgprs).collect();
    assert_eq!(budgets, [64, 256, 256, 64, 32]);
}

#[test]
fn denormal_modes_follow_the_attributes() {
    let bits = |attributes: &str| {
        let mode = plan("gfx900", &format!("define void @f() {attributes} {{ ret void }}")).mode;
        (mode.f32_denormals.bits(), mode.f64_denormals.bits())
    };
    assert_eq!(bits(""), (3, 3));
    assert_eq!(bits(r#""denormal-fp-math-f32"="preserve-sign,preserve-sign""#), (0, 3));
    assert_eq!(bits(r#""denormal-fp-math"="preserve-sign,ieee""#), (1, 1));
    assert_eq!(
        bits(r#""denormal-fp-math"="ieee,preserve-sign" "denormal-fp-math-f32"="ieee""#),
        (3, 2)
    );
}

#[test]
fn what_the_abi_cannot_express_is_refused_at_its_function() {
    let cases = [
        ("define void @f(...) { ret void }", "variadic"),
        ("define void @f([8 x <4096 x i64>] %a) { ret void }", "too large to pass"),
        (
            "define amdgpu_kernel void @f(ptr addrspace(4) byref([4294967296 x i8]) %a) { ret void }",
            "arguments are too large",
        ),
        ("define amdgpu_cs_chain void @f() { ret void }", "`amdgpu_cs_chain` is not supported"),
    ];
    for (source, cause) in cases {
        let error = plans("gfx900", &format!("\n{source}")).unwrap_err();
        assert!(error.line == 2 && error.cause.contains(cause), "{error}");
    }
}

#[test]
fn amdgpu_gfx_overflows_from_sgprs_to_the_stack() {
    let params = "[26 x i32] inreg %a, i32 inreg %b, i32 %c";
    assert_eq!(arguments("gfx900", "amdgpu_gfx void", params)[1..], ["+0", "v0"]);
}

#[test]
fn amdgpu_gfx_passes_a_boolean_on_the_stack_and_a_copy_by_address() {
    let params = "i1 %a, { i8, i1 } %b, <2 x i1> %c, i1 inreg %d, ptr addrspace(5) byval(i64) %e";
    assert_eq!(
        arguments("gfx900", "amdgpu_gfx void", params),
        ["+0", "v0 +4", "v1 v2", "+8", "v3"]
    );
}
