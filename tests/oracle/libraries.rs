//! OpenCL and HIP sources go through clang, are linked with AMD's device libraries, and run.
//! `WAVEC_DEVICE_LIBS` names another folder of them than Debian's.

use serde_json::json;
use std::path::{Path, PathBuf};
use std::process::Command;
use wavec::{Compiler, Library, Options};

const PROCESSORS: [&str; 4] = ["gfx803", "gfx90a", "gfx1030", "gfx1100"];
const DEBIAN: &str = "/usr/lib/x86_64-linux-gnu/amdgcn/bitcode";

fn bitcode(source: &Path, processor: &str) -> Vec<u8> {
    let mut clang = Command::new("clang-22");
    match source.extension() == Some("hip".as_ref()) {
        true => clang
            .args(["--cuda-device-only", "-nogpuinc"])
            .arg(format!("--offload-arch={processor}")),
        false => clang
            .args(["--target=amdgcn-amd-amdhsa", "-cl-std=CL2.0"])
            .arg(format!("-mcpu={processor}")),
    };
    clang.args(["-O2", "-nogpulib", "-emit-llvm", "-c", "-o", "-"]).arg(source);
    let output = clang.output().expect("clang-22 is installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

fn check(source: &Path, launches: &str) {
    let folder = std::env::var_os("WAVEC_DEVICE_LIBS").map_or(DEBIAN.into(), PathBuf::from);
    let libraries = ["opencl.bc", "ocml.bc", "ockl.bc"].map(|name| {
        let bytes = std::fs::read(folder.join(name)).expect("rocm-device-libs is installed");
        Library::new(name, bytes).unwrap()
    });
    for processor in PROCESSORS {
        let mut options = Options::for_processor(processor);
        options.verify = true;
        let mut compiler = Compiler::new(options).unwrap();
        libraries.iter().for_each(|library| _ = compiler.add_library(library.clone()));
        let report = (compiler.compile(bitcode(source, processor)))
            .and_then(|output| wavec::run(&output.bytes, launches, &Default::default()));
        assert_eq!(report.map(|it| it.warnings), Ok(vec![]), "{processor}");
    }
}

#[test]
#[ignore = "needs clang 22 and the device libraries"]
fn the_examples_run() {
    for name in ["spectrum.cl", "softmax.hip"] {
        let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("../examples/libraries").join(name);
        check(&source, &std::fs::read_to_string(source.with_extension("json")).unwrap());
    }
}

#[test]
#[ignore = "needs clang 22 and the device libraries"]
fn built_in_functions_give_what_rust_s_do() {
    type Function = (&'static str, fn(f64) -> f64);
    let functions: [Function; 16] = [
        ("sin(x)", f64::sin),
        ("cos(x * 65536)", |x| (x * 65536.0).cos()),
        ("tan(x)", f64::tan),
        ("atan2(x, 3)", |x| x.atan2(3.0)),
        ("asin(x / 16)", |x| (x / 16.0).asin()),
        ("exp(x)", f64::exp),
        ("expm1(-x)", |x| (-x).exp_m1()),
        ("log(x)", f64::ln),
        ("log1p(x)", f64::ln_1p),
        ("pow(x, -x)", |x| x.powf(-x)),
        ("pown(x, 5)", |x| x.powi(5)),
        ("cbrt(x)", f64::cbrt),
        ("rsqrt(x)", |x| x.sqrt().recip()),
        ("tanh(x)", f64::tanh),
        ("fmod(x * 1024, 7)", |x| x * 1024.0 % 7.0),
        ("convert_int_rtp(x)", f64::ceil),
    ];
    let inputs: Vec<f64> = (0..48).map(|index| f64::from(index * index + 1) / 256.0).collect();
    let folder = tempfile::TempDir::new().unwrap();
    let (mut text, mut launches) = (String::new(), Vec::new());
    for (ty, element) in [("float", "f32"), ("double", "f64")] {
        let encode = |values: &mut dyn Iterator<Item = f64>| match ty {
            "float" => values.map(|it| hex::encode((it as f32).to_le_bytes())).collect::<String>(),
            _ => values.map(|it| hex::encode(it.to_le_bytes())).collect(),
        };
        for (expression, meaning) in functions {
            let kernel = format!("test{}", launches.len());
            let expression = expression.replace(", 3)", &format!(", ({ty})3)"));
            let expression = expression.replace(", 7)", &format!(", ({ty})7)"));
            text += &format!(
                "kernel void {kernel}(global {ty} *p) {{
                    {ty} x = p[get_global_id(0)]; p[get_global_id(0)] = {expression}; }}\n"
            );
            let init = encode(&mut inputs.iter().copied());
            let data = encode(&mut inputs.iter().map(|&x| meaning(x)));
            let expect = json!({ "type": element, "data": data, "ulp": 4 });
            launches.push(json!({ "name": expression, "kernel": kernel, "grid": [48, 1, 1],
                "block": [16, 1, 1], "args": [{ "buffer": init.len() / 2, "init": init, "expect": expect }] }));
        }
    }
    let source = folder.path().join("functions.cl");
    std::fs::write(&source, text).unwrap();
    check(&source, &json!({ "launches": launches }).to_string());
}
