//! Programs for the rules of the drivers' ABIs, with their launches. The comparison with LLVM runs
//! llc's code for the same.

use serde_json::{Value, json};
use wavec_tests::{Processor, generations};

pub const HSA: &str = "amdgcn-amd-amdhsa";
pub const PAL: &str = "amdgcn-amd-amdpal";
pub const MESA: &str = "amdgcn-mesa-mesa3d";
pub const NO_OS: &str = "amdgcn--";
const DRIVERS: [&str; 3] = [PAL, MESA, NO_OS];
const STAGES: [&str; 7] = ["vs", "ls", "hs", "es", "gs", "ps", "cs"];

/// Several waves, the last of them partial.
const ITEMS: u32 = 136;

#[derive(Clone)]
pub struct Case {
    pub source: String,
    pub options: wavec::Options,
    pub launch: Value,
}

impl Case {
    pub fn new(triple: &str, processor: &Processor, source: &str, mut launch: Value) -> Case {
        let mut options = processor.options();
        options.triple = Some(triple.into());
        (launch["grid"], launch["block"]) = (json!([ITEMS, 1, 1]), json!([64, 1, 1]));
        launch["features"] = options.features.clone().into();
        Case { source: source.into(), options, launch }
    }

    pub fn run(&self, code: &[u8]) -> Result<wavec::Report, wavec::Error> {
        wavec::run(code, &json!({ "launches": [self.launch] }).to_string(), &Default::default())
    }

    /// The flags of `wavec` and of llc.
    pub fn flags(&self) -> [String; 3] {
        let wavec::Options { triple, processor, features, .. } = self.options.clone();
        let (triple, processor) = (triple.unwrap(), processor.unwrap());
        [format!("-mtriple={triple}"), format!("-mcpu={processor}"), format!("-mattr={features}")]
    }
}

pub fn each(value: impl Fn(u32) -> u32) -> Vec<u32> {
    (0..ITEMS).map(value).collect()
}

fn hex(dwords: &[u32]) -> String {
    hex::encode(dwords.iter().flat_map(|it| it.to_le_bytes()).collect::<Vec<_>>())
}

fn output(dwords: &[u32]) -> Value {
    json!({ "buffer": 4 * dwords.len(), "init": "cd", "expect": { "type": "u32", "data": hex(dwords) } })
}

fn is_before(processor: &Processor, number: u32) -> bool {
    u32::from_str_radix(&processor.name()["gfx".len()..], 16).unwrap() < number
}

/// Nine SGPRs that it ignores, then `%k`. It returns `%k` and, by way of `slot`, `%k + %in.y`.
fn through_scratch(stage: &str, attributes: &str, is_flat: bool) -> String {
    let (cast, pointer) =
        if is_flat { ("addrspacecast", "ptr") } else { ("bitcast", "ptr addrspace(5)") };
    format!(
        "define amdgpu_{stage} {{ i32, float }} @main({} i32 inreg %k, <2 x i32> %in) {attributes} {{
           %array = alloca [64 x i32], addrspace(5)
           %index = extractelement <2 x i32> %in, i32 0
           %y = extractelement <2 x i32> %in, i32 1
           %element = getelementptr inbounds i32, ptr addrspace(5) %array, i32 %index
           %slot = {cast} ptr addrspace(5) %element to {pointer}
           store volatile i32 %y, {pointer} %slot
           %back = load volatile i32, ptr addrspace(5) %element
           %sum = add i32 %back, %k
           %float = bitcast i32 %sum to float
           %first = insertvalue {{ i32, float }} poison, i32 %k, 0
           %both = insertvalue {{ i32, float }} %first, float %float, 1
           ret {{ i32, float }} %both
         }}",
        "i32 inreg, ".repeat(9)
    )
}

/// The launch of [`through_scratch`]. `ignored` gives each of the first nine arguments.
fn scratch_launch(stage: &str, ignored: impl Fn(u32) -> Option<u32>) -> Value {
    let sgprs: Vec<_> = (0..9).map(ignored).chain([Some(1000)]).collect();
    let returns = json!({ "sgprs": [1000], "vgprs": [each(|item| 1000 + 3 * item)] });
    let mut shader = json!({ "name": "main", "stage": stage, "sgprs": sgprs, "returns": returns });
    let inputs = json!([each(|item| item * 7 % 64), each(|item| 3 * item)]);
    match stage {
        "ps" => shader["pixel_inputs"] = json!({ "persp_sample": inputs }),
        _ => shader["vgprs"] = inputs,
    }
    json!({ "shader": shader })
}

pub fn scratch_case(triple: &str, processor: &Processor, stage: &str, is_flat: bool) -> Case {
    Case::new(
        triple,
        processor,
        &through_scratch(stage, "", is_flat),
        scratch_launch(stage, |_| None),
    )
}

/// Every stage reaches its stack through a descriptor, wherever its driver leaves the base.
pub fn buffer_scratch() -> Vec<Case> {
    let mut cases = Vec::new();
    for processor in generations() {
        for triple in DRIVERS {
            cases.extend(STAGES.map(|stage| scratch_case(triple, &processor, stage, false)));
        }
    }
    cases
}

pub fn flat_scratch() -> Vec<Case> {
    let mut cases = Vec::new();
    for name in ["gfx900", "gfx1010", "gfx1030+wavefrontsize64", "gfx1100"] {
        let processor = Processor::from(&*format!("{name}+enable-flat-scratch"));
        for (triple, is_flat) in [(MESA, true), (MESA, false), (PAL, true), (NO_OS, false)] {
            cases.extend(STAGES.map(|stage| scratch_case(triple, &processor, stage, is_flat)));
        }
        // A compute shader's entry of the table is the second, and any other's the first.
        for (stage, table) in [
            (
                "cs",
                json!({ "buffer": 32, "init": "cd", "expect": { "type": "u8", "data": "cd".repeat(16) } }),
            ),
            ("ps", json!({ "buffer": 16 })),
        ] {
            let mut case = scratch_case(PAL, &processor, stage, false);
            case.launch["shader"]["buffers"] = json!({ "table": table });
            case.launch["shader"]["table"] = "table".into();
            cases.push(case);
        }
        let source = "define amdgpu_vs float @main(float inreg %first) { ret float %first }";
        let shader =
            json!({ "name": "main", "stage": "vs", "sgprs": [1.5], "returns": { "vgprs": [1.5] } });
        cases.push(Case::new(MESA, &processor, source, json!({ "shader": shader })));
    }
    cases
}

/// The launch fills every SGPR but the driver's, so the table pointer can be nowhere else.
pub fn table_pointer() -> Vec<Case> {
    let mut cases = Vec::new();
    for processor in generations()
        .iter()
        .filter(|it| is_before(it, 0x1100) && (is_before(it, 0x942) || !is_before(it, 0x1010)))
    {
        for stage in STAGES {
            let is_merged = matches!(stage, "hs" | "gs") && !is_before(processor, 0x900);
            let drivers: &[u32] = if is_merged { &[5, 8] } else { &[0] };
            let mut launch =
                scratch_launch(stage, |sgpr| (!drivers.contains(&sgpr)).then_some(sgpr));
            cases.push(Case::new(
                PAL,
                processor,
                &through_scratch(stage, "", false),
                launch.clone(),
            ));

            launch["shader"]["buffers"] = json!({ "table": { "buffer": 32, "high": 0x1234 } });
            launch["shader"]["table"] = "table".into();
            let source = through_scratch(stage, r#""amdgpu-git-ptr-high"="4660""#, false);
            cases.push(Case::new(PAL, processor, &source, launch));
        }
    }
    cases
}

/// Odd lanes store through a flat pointer to LDS, and even ones to the stack. `%r` is what the lane
/// then finds in its own space, plus the flat form of `%null`, which is 0.
const CASTS: &str = "
    %stack = alloca i32, addrspace(5)
    %cell = getelementptr inbounds i32, ptr addrspace(3) @tile, i32 %id
    store volatile i32 1, ptr addrspace(5) %stack
    store volatile i32 1, ptr addrspace(3) %cell
    %private = addrspacecast ptr addrspace(5) %stack to ptr
    %shared = addrspacecast ptr addrspace(3) %cell to ptr
    %odd = trunc i32 %id to i1
    %flat = select i1 %odd, ptr %shared, ptr %private
    store volatile i32 9, ptr %flat
    %on_stack = load volatile i32, ptr addrspace(5) %stack
    %in_lds = load volatile i32, ptr addrspace(3) %cell
    %tens = mul i32 %in_lds, 10
    %found = add i32 %tens, %on_stack
    %null3 = inttoptr i32 %null to ptr addrspace(3)
    %null5 = inttoptr i32 %null to ptr addrspace(5)
    %flat3 = addrspacecast ptr addrspace(3) %null3 to ptr
    %flat5 = addrspacecast ptr addrspace(5) %null5 to ptr
    %either = select i1 %odd, ptr %flat3, ptr %flat5
    %is_address = icmp ne ptr %either, null
    %r = select i1 %is_address, i32 0, i32 %found";

const TILE: &str = "@tile = internal addrspace(3) global [64 x i32] poison";

/// `body` gives `%r` from `%id`, the number of the work-item in its group.
fn kernel(parameters: &str, body: &str) -> String {
    format!(
        "define amdgpu_kernel void @main(ptr addrspace(1) %out, {parameters}) {{
           %id = call i32 @llvm.amdgcn.workitem.id.x()
           {body}
           %group = call i32 @llvm.amdgcn.workgroup.id.x()
           %start = mul i32 %group, 64
           %item = add i32 %start, %id
           %to = getelementptr i32, ptr addrspace(1) %out, i32 %item
           store i32 %r, ptr addrspace(1) %to
           ret void
         }}"
    )
}

pub fn aperture_case(processor: &Processor, version: u32) -> Case {
    let source = format!(
        "{TILE}\n{}\n!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !\"amdhsa_code_object_version\", i32 {version}00}}",
        kernel("i32 %null", CASTS)
    );
    let args = [output(&each(|item| [19, 91][item as usize % 2])), json!({ "value": "ffffffff" })];
    Case::new(HSA, processor, &source, json!({ "kernel": "main", "args": args }))
}

pub fn apertures() -> Vec<Case> {
    let mut cases = Vec::new();
    for processor in generations().iter().filter(|it| !is_before(it, 0x700)) {
        cases.extend([4, 5].map(|version| aperture_case(processor, version)));
    }
    let source = format!(
        "{TILE}
         define amdgpu_cs float @main(i32 inreg %table, i32 inreg %null, i32 %id) {{
           {CASTS}
           %float = bitcast i32 %r to float
           ret float %float
         }}"
    );
    let shader = json!({
        "name": "main", "stage": "cs", "sgprs": [null, -1], "vgprs": [{ "id": "workitem_id_x" }],
        "returns": { "vgprs": [[19, 91]] },
    });
    for name in ["gfx900", "gfx1030", "gfx1100"] {
        let processor = Processor::from(&*format!("{name}+enable-flat-scratch"));
        cases.extend(
            [PAL, MESA].map(|os| Case::new(os, &processor, &source, json!({ "shader": shader }))),
        );
    }
    cases
}

/// The shader hands its arguments to a callee, which picks a dword of each part, and returns those.
pub fn aggregates() -> Vec<Case> {
    let source = "
        %scalars = type { i32, [2 x i64], <3 x i32> }
        %vectors = type { float, { i128, <2 x float> }, [2 x float] }
        %result = type { i64, [2 x float], i32, <2 x float> }

        define hidden amdgpu_gfx { [2 x float], <2 x float> } @pick(%scalars inreg %s, %vectors %v) noinline {
          %triple = extractvalue %scalars %s, 2
          %third = extractelement <3 x i32> %triple, i32 2
          %wide = extractvalue %vectors %v, 1, 0
          %top = lshr i128 %wide, 96
          %narrow = trunc i128 %top to i32
          %sum = add i32 %narrow, %third
          %a = bitcast i32 %sum to float
          %b = extractvalue %vectors %v, 2, 1
          %pair = extractvalue %vectors %v, 1, 1
          %r0 = insertvalue { [2 x float], <2 x float> } poison, float %a, 0, 0
          %r1 = insertvalue { [2 x float], <2 x float> } %r0, float %b, 0, 1
          %r2 = insertvalue { [2 x float], <2 x float> } %r1, <2 x float> %pair, 1
          ret { [2 x float], <2 x float> } %r2
        }

        define amdgpu_vs %result @main(i32 inreg %table, %scalars inreg %s, %vectors %v, i32 inreg %last) {
          %picked = call amdgpu_gfx { [2 x float], <2 x float> } @pick(%scalars inreg %s, %vectors %v)
          %long = extractvalue %scalars %s, 1, 1
          %array = extractvalue { [2 x float], <2 x float> } %picked, 0
          %pair = extractvalue { [2 x float], <2 x float> } %picked, 1
          %r0 = insertvalue %result poison, i64 %long, 0
          %r1 = insertvalue %result %r0, [2 x float] %array, 1
          %r2 = insertvalue %result %r1, i32 %last, 2
          %r3 = insertvalue %result %r2, <2 x float> %pair, 3
          ret %result %r3
        }";
    let vgpr = |number: u32| each(|item| 1000 * number + item);
    let shader = json!({
        "name": "main", "stage": "vs",
        "sgprs": [null, 1, 2, 3, 4, 5, 6, 7, 8, [9, 10, 11]],
        "vgprs": (0..9).map(vgpr).collect::<Vec<_>>(),
        "returns": { "sgprs": [4, 5, [9, 10, 11]], "vgprs": [each(|item| 4008 + item), vgpr(8), vgpr(5), vgpr(6)] },
    });
    for_every_driver(source, &json!({ "shader": shader }))
}

fn for_every_driver(source: &str, launch: &Value) -> Vec<Case> {
    let each_driver =
        |processor| DRIVERS.map(|os| Case::new(os, &processor, source, launch.clone()));
    generations().into_iter().flat_map(each_driver).collect()
}

/// A pixel shader with all sixteen inputs, some of them aggregates, that exports the last dword of
/// those that are `used`, and then an argument that follows them. The launch offers every input.
pub fn pixel_case(triple: &str, processor: &Processor, used: &[usize], allocated: u32) -> Case {
    const PAIR: (&str, &str, u32) = ("<2 x float>", "extractelement <2 x float> %in, i32 1", 2);
    const STRUCT: (&str, &str, u32) =
        ("{ float, float }", "extractvalue { float, float } %in, 1", 2);
    const ARRAY: (&str, &str, u32) = ("[3 x float]", "extractvalue [3 x float] %in, 2", 3);
    const ONE: (&str, &str, u32) = ("float", "bitcast float %in to float", 1);
    let names = "persp_sample persp_center persp_centroid persp_pull_model linear_sample linear_center \
        linear_centroid line_stipple_tex pos_x_float pos_y_float pos_z_float pos_w_float front_face \
        ancillary sample_coverage pos_fixed_pt";
    let shapes = [PAIR, STRUCT, PAIR, ARRAY, STRUCT, PAIR, PAIR].into_iter().chain([ONE; 9]);

    let (mut parameters, mut body, mut inputs) = (String::new(), String::new(), json!({}));
    let (mut sources, mut exported) = (Vec::new(), Vec::new());
    for (index, (name, (ty, last, dwords))) in names.split_whitespace().zip(shapes).enumerate() {
        let dword = |at| each(|item| 10_000 * index as u32 + 1000 * at + item);
        inputs[name] = json!((0..dwords).map(dword).collect::<Vec<_>>());
        parameters += &format!("{ty} %in{index}, ");
        if used.contains(&index) {
            body += &format!("%x{index} = {}\n", last.replace("%in", &format!("%in{index}")));
            sources.push(format!("float %x{index}"));
            exported.push(json!(dword(dwords - 1)));
        }
    }
    sources.resize(3, "float %k".into());
    exported.resize(3, json!(0.25));
    exported.push(json!([0.5, 0.75]));
    let source = format!(
        r#"define amdgpu_ps void @main(i32 inreg %table, float inreg %k, {parameters} float %after)
             "InitialPSInputAddr"="{allocated}" {{
           {body}
           call void @llvm.amdgcn.exp.f32(i32 1, i32 15, {}, float %after, i1 true, i1 true)
           ret void
         }}"#,
        sources.join(", ")
    );
    let shader = json!({
        "name": "main", "stage": "ps", "sgprs": [null, 0.25], "pixel_inputs": inputs,
        "vgprs": [[0.5, 0.75]], "exports": { "mrt1": exported },
    });
    Case::new(triple, processor, &source, json!({ "shader": shader }))
}

pub fn pixel_inputs() -> Vec<Case> {
    let choices: [(&[usize], u32); 7] = [
        (&[1, 3, 15], 0),
        (&[4, 8], 0x0e),
        (&[2, 12], 0xffff),
        // The hardware needs an interpolation input, and a perspective one for `pos_w_float`.
        (&[], 0),
        (&[8, 9], 0),
        (&[5, 11], 0),
        (&[14], 0x40),
    ];
    let mut cases = Vec::new();
    for processor in ["gfx600", "gfx900", "gfx1100"].map(Processor::from) {
        for triple in DRIVERS {
            cases.extend(
                choices.map(|(used, allocated)| pixel_case(triple, &processor, used, allocated)),
            );
        }
    }
    cases
}

/// Each lane takes a descriptor from a table. They differ in stride and format, which an access by
/// plain address would ignore. `load` gives `%texel` from `%descriptor` and `%index`.
pub fn descriptors_in_vgprs_with(load: &str) -> Vec<Case> {
    let source = format!(
        "define amdgpu_vs float @main(i32 inreg, ptr addrspace(4) inreg %table, i32 %which, i32 %index) {{
           %is_second = icmp eq i32 %index, 1
           %entry = getelementptr <4 x i32>, ptr addrspace(4) %table, i32 %which
           %descriptor = load <4 x i32>, ptr addrspace(4) %entry, align 16
           %texel = call float {load}
           %negated = fneg float %texel
           %r = select i1 %is_second, float %negated, float %texel
           ret float %r
         }}"
    );
    let buffers = json!({
        "table": { "dwords": [
            { "descriptor": "floats", "stride": 8, "format": "32_float" },
            { "descriptor": "bytes", "stride": 2, "format": "8_uscaled" },
            { "descriptor": "bytes", "offset": 4, "stride": 4, "format": "16_16_sscaled" },
        ] },
        "floats": { "dwords": [0.5, null, 1.5, null, 2.5, null] },
        "bytes": { "buffer": 16, "init": "0100 0200 0300 0400 feff 0600 0700 0800" },
    });
    let texels = [[0.5, -1.5, 2.5], [1.0, -2.0, 3.0], [3.0, 2.0, 7.0]];
    let choices = [each(|item| item / 5 % 3), each(|_| 1)];
    let cases = choices.into_iter().flat_map(|which| {
        let wanted = which.iter().zip(0..).map(|(&which, item)| texels[which as usize][item % 3]);
        let shader = json!({
            "name": "main", "stage": "vs", "buffers": buffers,
            "sgprs": [null, { "address": "table" }], "vgprs": [which, [0, 1, 2]],
            "returns": { "vgprs": [wanted.collect::<Vec<f64>>()] },
        });
        let launch = json!({ "shader": shader });
        generations()
            .iter()
            .map(|it| Case::new(MESA, it, &source, launch.clone()))
            .collect::<Vec<_>>()
    });
    cases.collect()
}

pub fn descriptors_in_vgprs() -> Vec<Case> {
    descriptors_in_vgprs_with(
        "@llvm.amdgcn.struct.buffer.load.format.f32(<4 x i32> %descriptor, i32 %index, i32 0, i32 0, i32 0)",
    )
}

/// A compute shader's groups read a constant of the module and a 32-bit pointer, and pass values
/// through LDS.
pub fn shader_memory() -> Vec<Case> {
    let source = r#"
        @primes = internal addrspace(4) constant [4 x i32] [i32 2, i32 3, i32 5, i32 7]
        @tile = internal addrspace(3) global [64 x i32] poison
        define amdgpu_cs void @main(i32 inreg, ptr addrspace(6) inreg %set, i32 inreg %group, i32 %id)
            "amdgpu-32bit-address-high-bits"="0xffff8000" {
          %out = load <4 x i32>, ptr addrspace(6) %set, align 16
          %quarter = and i32 %id, 3
          %at = getelementptr i32, ptr addrspace(4) @primes, i32 %quarter
          %prime = load i32, ptr addrspace(4) %at
          %own = getelementptr i32, ptr addrspace(3) @tile, i32 %id
          store volatile i32 %prime, ptr addrspace(3) %own
          %partner = xor i32 %id, 1
          %other = getelementptr i32, ptr addrspace(3) @tile, i32 %partner
          %r = load volatile i32, ptr addrspace(3) %other
          %start = shl i32 %group, 8
          %bytes = shl i32 %id, 2
          %offset = add i32 %start, %bytes
          call void @llvm.amdgcn.raw.buffer.store.i32(i32 %r, <4 x i32> %out, i32 %offset, i32 0, i32 0)
          ret void
        }"#;
    let shader = json!({
        "name": "main", "stage": "cs",
        "buffers": {
            "set": { "dwords": [{ "descriptor": "out" }], "high": 0xffff_8000u32 },
            "out": output(&each(|item| [3, 2, 7, 5][item as usize % 4])),
        },
        "sgprs": [null, { "low": "set" }, { "id": "workgroup_id_x" }],
        "vgprs": [{ "id": "workitem_id_x" }],
    });
    for_every_driver(source, &json!({ "shader": shader }))
}

/// Kernels outside HSA have no metadata for their arguments, and with no OS a header before them.
pub fn kernels() -> Vec<Case> {
    let body = "
        %array = alloca [64 x i32], addrspace(5)
        %slot = getelementptr inbounds i32, ptr addrspace(5) %array, i32 %id
        %small = zext i8 %byte to i32
        %shifted = lshr i64 %long, 32
        %high = trunc i64 %shifted to i32
        %sum = add i32 %small, %high
        store volatile i32 %sum, ptr addrspace(5) %slot
        %r = load volatile i32, ptr addrspace(5) %slot";
    let args = json!([output(&each(|_| 12)), { "value": "05" }, { "value": "01000000 07000000" }]);
    let source = kernel("i8 %byte, i64 %long", body);
    let mut cases = for_every_driver(&source, &json!({ "kernel": "main", "args": args }));

    let body = "
        %groups = call i32 @llvm.r600.read.ngroups.x()
        %local = call i32 @llvm.r600.read.local.size.x()
        %product = mul i32 %groups, %local
        %r = add i32 %product, %k";
    let args = json!([output(&each(|_| 3 * 64 + 1)), { "value": "01000000" }]);
    let launch = json!({ "kernel": "main", "args": args });
    cases.push(Case::new(NO_OS, &"gfx803".into(), &kernel("i32 %k", body), launch));
    cases
}
