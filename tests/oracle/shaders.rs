//! Random shaders and kernels under PAL, Mesa and no OS, against `llc-22 -global-isel`.
//!
//! Each argument must come from the register or kernarg offset where llc has it, each result must
//! end in llc's register, and the driver must read the same from both objects.
//! `WAVEC_SEEDS=FIRST..END` chooses the shaders: seven make a module, one for each stage.

mod driver;
mod signature;
mod trace;

use fastrand::Rng;
use std::io::{Seek, Write};
use std::process::{Command, Output};
use trace::Trace;
use wavec::{FileType, Options};

const HSA: &str = "amdgcn-amd-amdhsa";
const PAL: &str = "amdgcn-amd-amdpal";
const MESA: &str = "amdgcn-mesa-mesa3d";
const NO_OS: &str = "amdgcn--";

const STAGES: [&str; 7] = ["vs", "ls", "hs", "es", "gs", "ps", "cs"];

/// Their count shares no factor with that of the OSes, so every pair has its turn.
const TARGETS: [(&str, &str); 17] = [
    ("gfx600", ""),
    ("gfx900", "+enable-flat-scratch"),
    ("gfx1100", ""),
    ("gfx803", ""),
    ("gfx1030", ""),
    ("gfx700", ""),
    ("gfx900", ""),
    ("gfx1010", "+wavefrontsize64"),
    ("gfx1030", "+enable-flat-scratch"),
    ("gfx802", ""),
    ("gfx1101", "+wavefrontsize64,+cumode"),
    ("gfx1010", "+enable-flat-scratch"),
    ("gfx906", "-xnack"),
    ("gfx1201", ""),
    ("gfx90a", ""),
    ("gfx1151", ""),
    ("gfx1200", "+wavefrontsize64"),
];

/// A front end's start of PAL's note: none, pairs, and MessagePack of version 3.
const PAL_METADATA: [&str; 4] = [
    "",
    "",
    "!amdgpu.pal.metadata = !{!0}\n!0 = !{i32 11274, i32 1048576}\n",
    "!amdgpu.pal.metadata.msgpack = !{!0}\n!0 = !{!\"\\81\\AEamdpal.version\\92\\03\\00\"}\n",
];

struct Module {
    triple: &'static str,
    processor: &'static str,
    features: &'static str,
    functions: Vec<&'static str>,
    source: String,
}

fn run_tool(command: &mut Command, input: &[u8]) -> Result<Output, String> {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input).and_then(|()| file.rewind()).unwrap();
    let output = command.stdin(file).output().expect("LLVM 22 is installed");
    let errors = String::from_utf8_lossy(&output.stderr);
    let cause = errors.lines().find(|line| line.to_lowercase().contains("error"));
    let failure = format!("{:?} fails: {}", command.get_program(), cause.unwrap_or_default());
    if output.status.success() { Ok(output) } else { Err(failure) }
}

/// The registers in which a function returns, from llc's machine IR.
fn result_registers(dump: &str, function: &str) -> Vec<String> {
    let code = dump.split(&format!("for function {function}:")).nth(1).unwrap();
    let code = code.split("# End machine code").next().unwrap();
    let list = code.lines().find(|line| line.contains("SI_RETURN_TO_EPILOG")).unwrap_or_default();
    list.split([' ', ',']).filter_map(|it| Some(it.strip_prefix('$')?.replace("gpr", ""))).collect()
}

impl Module {
    fn random(seed: usize, triple: &'static str, target: (&'static str, &'static str)) -> Self {
        let mut random = Rng::with_seed(seed as u64);
        let mut functions = vec!["kernel"];
        functions.extend(STAGES.into_iter().filter(|_| triple != HSA));
        let mut source = signature::declarations();
        let mut has_graphics_function = true;
        if triple == PAL {
            // The note has one place for these three. With flat scratch, GlobalISel alone gives a
            // kernel a user SGPR pair that PAL does not fill.
            let may_be_kernel = !target.1.contains("flat-scratch");
            let compute = ["cs", "gfx", "kernel"][random.usize(..2 + usize::from(may_be_kernel))];
            functions.retain(|&name| name == compute || !matches!(name, "kernel" | "cs"));
            has_graphics_function = compute == "gfx";
            // In version 3, llc doubles a pixel shader's LDS on gfx6.
            let forms = PAL_METADATA.len() - usize::from(target.0 == "gfx600");
            source += PAL_METADATA[random.usize(..forms)];
        }
        source.extend(functions.iter().map(|stage| signature::function(&mut random, stage)));
        source += "define void @callable() { ret void }\n";
        if has_graphics_function {
            source += "define amdgpu_gfx void @graphics() { ret void }\n";
        }
        Self { triple, processor: target.0, features: target.1, functions, source }
    }

    fn tool(&self, name: &str, triple_flag: &str) -> Command {
        let mut command = Command::new(name);
        command.arg(format!("{triple_flag}={}", self.triple));
        command.args([format!("-mcpu={}", self.processor), format!("-mattr={}", self.features)]);
        command
    }

    fn assemble(&self, assembly: &[u8]) -> Result<Vec<u8>, String> {
        let mut assembler = self.tool("llvm-mc-22", "-triple");
        Ok(run_tool(assembler.args(["-filetype=obj", "-o", "-"]), assembly)?.stdout)
    }

    fn compile(&self, file_type: FileType) -> Result<Vec<u8>, String> {
        let mut options = Options::for_processor(self.processor);
        (options.triple, options.features) = (Some(self.triple.into()), self.features.into());
        (options.file_type, options.verify) = (file_type, true);
        wavec::compile(&self.source, &options).map_err(|error| error.to_string())
    }

    /// Our assembly and our object, if the assembler makes the second from the first.
    fn compile_both_ways(&self) -> Result<(String, Vec<u8>), String> {
        let (assembly, object) =
            (self.compile(FileType::Assembly)?, self.compile(FileType::Object)?);
        let assembled = self.assemble(&assembly)?;
        for name in [".text", ".rodata", ".AMDGPU.config"] {
            if driver::section(&assembled, name) != driver::section(&object, name) {
                return Err(format!("llvm-mc makes another {name} from the assembly"));
            }
        }
        // The assembler adds an empty map of registers to a note that has none.
        let [first, second] = [&assembled, &object].map(|file| {
            rmpv::Value::Array(driver::notes(file)).to_string().replace(", \".registers\": {}", "")
        });
        if first != second {
            return Err(format!("llvm-mc makes the note {first} from that of {second}"));
        }
        Ok((String::from_utf8(assembly).unwrap(), object))
    }

    fn differences(&self) -> Result<Vec<String>, String> {
        let (assembly, object) = self.compile_both_ways()?;
        let mut llc = self.tool("llc-22", "-mtriple");
        llc.args(["-global-isel", "-global-isel-abort=0", "-print-after=finalize-isel"]);
        let output = run_tool(llc.arg("-mattr=-real-true16"), self.source.as_bytes())?;
        let [peer, dump] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));

        let mut found = Vec::new();
        let unit = if matches!(self.processor, "gfx600" | "gfx700") { 4 } else { 1 };
        for function in &self.functions {
            let [ours, theirs] = [&*assembly, &*peer].map(|text| Trace::of(text, function, unit));
            let mut pairs = ours.stores.iter().zip(&theirs.stores).enumerate();
            let first = pairs.find(|(_, it)| it.0 != it.1 && !it.1.contains(trace::UNKNOWN));
            if first.is_some() || ours.stores.len() != theirs.stores.len() {
                found.push(format!("@{function}: the store, our origin and llc's: {first:?}"));
            }
            for register in result_registers(&dump, function) {
                let [ours, theirs] = [&ours, &theirs].map(|trace| trace.origins(&register));
                // llc may fill a result's unused bits from any register.
                if !ours.iter().any(|it| it.starts_with("load")) || !ours.is_subset(&theirs) {
                    found.push(format!("@{function}: {register} has {ours:?}, not {theirs:?}"));
                }
            }
        }
        let peer = self.assemble(&output.stdout)?;
        let [ours, theirs] = [&object, &peer].map(|file| driver::view(file, self.triple == MESA));
        for key in ours.keys().chain(theirs.keys().filter(|&key| !ours.contains_key(key))) {
            if ours.get(key) != theirs.get(key) {
                found.push(format!("{key} is {:?}, not {:?}", ours.get(key), theirs.get(key)));
            }
        }
        Ok(found)
    }

    /// Saves the source, and names it with the flags that compile it.
    fn save(&self, number: usize) -> String {
        let path = format!("{}/shaders-{number}.ll", env!("CARGO_TARGET_TMPDIR"));
        std::fs::write(&path, &self.source).unwrap();
        let Self { triple, processor, features, .. } = self;
        format!("{path} -mtriple={triple} -mcpu={processor} -mattr={features}")
    }
}

#[test]
#[ignore = "needs LLVM 22"]
fn shaders_have_llc_s_registers_and_tell_the_driver_the_same() {
    let seeds = std::env::var("WAVEC_SEEDS").unwrap_or("0..273".into());
    let (first, end) = seeds.split_once("..").expect("WAVEC_SEEDS is FIRST..END");
    let [first, end] = [first, end].map(|seed| seed.parse::<usize>().unwrap());
    let (mut failures, mut signatures) = (Vec::new(), 0);
    for number in first / STAGES.len()..end.div_ceil(STAGES.len()) {
        let triple = [PAL, MESA, NO_OS][number % 3];
        let module = Module::random(number, triple, TARGETS[number % TARGETS.len()]);
        signatures += module.functions.len();
        let differences = module.differences().unwrap_or_else(|cause| vec![cause]);
        if !differences.is_empty() {
            failures.push(format!("{}\n  {}", module.save(number), differences.join("\n  ")));
        }
    }
    println!("{signatures} signatures were compared");
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
#[ignore = "needs LLVM 22"]
fn assembly_holds_the_descriptors_and_metadata_of_the_object() {
    for (number, target) in TARGETS.into_iter().enumerate() {
        let module = Module::random(number, HSA, target);
        if let Err(cause) = module.compile_both_ways() {
            panic!("{}: {cause}", module.save(number));
        }
    }
}
