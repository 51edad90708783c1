//! Compiling: llc's flags, and where each output goes.

use crate::files::{self, STANDARD};
use crate::flags::{Flags, choose};
use crate::{Failure, tell};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;
use wavec::{Compiler, FileType, Input, Library, Observer, Options, Stage};

#[derive(Clone, Copy)]
enum Flag {
    Output,
    Library,
    FileType,
    Processor,
    Triple,
    Architecture,
    Features,
    /// Another spelling of a feature.
    Feature(&'static str),
    Level,
    Optimize(bool),
    CodeObjectVersion,
    Threads,
    PrintAfter,
    PrintAfterAll,
    TimePasses,
    Verify,
    /// Only `wavec abi` has it.
    Json,
    /// These two only steer LLVM's own passes.
    IgnoredSwitch,
    IgnoredValue,
}

const FLAGS: &[(&str, Flag)] = &[
    ("o", Flag::Output),
    ("library", Flag::Library),
    ("filetype", Flag::FileType),
    ("mcpu", Flag::Processor),
    ("mtriple", Flag::Triple),
    ("march", Flag::Architecture),
    ("mattr", Flag::Features),
    ("amdgpu-enable-flat-scratch", Flag::Feature("enable-flat-scratch")),
    ("O", Flag::Level),
    ("O0", Flag::Optimize(false)),
    ("O1", Flag::Optimize(true)),
    ("O2", Flag::Optimize(true)),
    ("O3", Flag::Optimize(true)),
    ("amdhsa-code-object-version", Flag::CodeObjectVersion),
    ("threads", Flag::Threads),
    ("print-after", Flag::PrintAfter),
    ("print-after-all", Flag::PrintAfterAll),
    ("time-passes", Flag::TimePasses),
    ("verify-machineinstrs", Flag::Verify),
    ("amdgpu-early-inline-all", Flag::IgnoredSwitch),
    ("amdgpu-enable-delay-alu", Flag::IgnoredSwitch),
    ("amdgpu-enable-vopd", Flag::IgnoredSwitch),
    ("amdgpu-function-calls", Flag::IgnoredSwitch),
    ("amdgpu-scalarize-global-loads", Flag::IgnoredSwitch),
    ("amdgpu-sdwa-peephole", Flag::IgnoredSwitch),
    ("asm-verbose", Flag::IgnoredSwitch),
    ("disable-promote-alloca-to-lds", Flag::IgnoredSwitch),
    ("disable-promote-alloca-to-vector", Flag::IgnoredSwitch),
    ("disable-verify", Flag::IgnoredSwitch),
    ("enable-misched", Flag::IgnoredSwitch),
    ("enable-post-misched", Flag::IgnoredSwitch),
    ("fast-isel", Flag::IgnoredSwitch),
    ("global-isel", Flag::IgnoredSwitch),
    ("new-reg-bank-select", Flag::IgnoredSwitch),
    ("opaque-pointers", Flag::IgnoredSwitch),
    ("amdgpu-atomic-optimizer-strategy", Flag::IgnoredValue),
    ("global-isel-abort", Flag::IgnoredValue),
    ("relocation-model", Flag::IgnoredValue),
];

/// Each `-filetype` that is written, with its extension.
const FILE_TYPES: &[(&str, (FileType, &str))] = &[
    ("asm", (FileType::Assembly, "s")),
    ("obj", (FileType::Object, "o")),
    ("hsaco", (FileType::CodeObject, "hsaco")),
];

#[derive(Default)]
pub struct Request {
    options: Options,
    pub inputs: Vec<PathBuf>,
    libraries: Vec<PathBuf>,
    pub output: Option<PathBuf>,
    pub as_json: bool,
    /// Of an output that is named after its input.
    extension: &'static str,
    discards: bool,
    prints_times: bool,
    watcher: Watcher,
}

#[derive(Default)]
struct Watcher {
    printed: Vec<Stage>,
    nanoseconds: [AtomicU64; Stage::ALL.len()],
}

impl Observer for Watcher {
    fn prints(&self, stage: Stage) -> bool {
        self.printed.contains(&stage)
    }

    fn printed(&self, stage: Stage, text: &str) {
        tell(format_args!("; after {}\n{}", stage.name(), text.trim_end()));
    }

    fn timed(&self, stage: Stage, time: Duration) {
        self.nanoseconds[stage as usize].fetch_add(time.as_nanos() as u64, Ordering::Relaxed);
    }
}

impl Watcher {
    fn tell_times(&self) {
        let time = |stage: &Stage| self.nanoseconds[*stage as usize].load(Ordering::Relaxed) as f64;
        let total: f64 = Stage::ALL.iter().map(time).sum();
        for (name, time) in
            Stage::ALL.iter().map(|it| (it.name(), time(it))).chain([("total", total)])
        {
            tell(format_args!(
                "{name:<12}{:>10.3} ms{:>7.1}%",
                time / 1e6,
                100.0 * time / total.max(1.0)
            ));
        }
    }
}

impl Request {
    pub fn parse(arguments: &[OsString], takes_json: bool) -> Result<Self, Failure> {
        let (mut request, mut flags, mut file_type) =
            (Self::default(), Flags::new(arguments), None);
        let options = &mut request.options;
        let known: Vec<_> =
            FLAGS.iter().copied().chain(takes_json.then_some(("json", Flag::Json))).collect();
        while let Some(flag) = flags.next(&known)? {
            match flag {
                Flag::Output => request.output = Some(flags.path()?.into()),
                Flag::Library => request.libraries.push(flags.path()?.into()),
                Flag::FileType => file_type = Some(flags.text()?),
                Flag::Processor => options.processor = Some(flags.text()?.into()),
                Flag::Triple => options.triple = Some(flags.text()?.into()),
                Flag::Architecture => {
                    choose("architecture", "", flags.text()?, &[("amdgcn", ())])?;
                    options.fallback_triple = Some("amdgcn".into());
                }
                Flag::Features => options.features.extend([",", flags.text()?]),
                Flag::Feature(name) => {
                    options.features.extend([if flags.switch()? { ",+" } else { ",-" }, name]);
                }
                Flag::Level => {
                    let levels = [("0", false), ("1", true), ("2", true), ("3", true)];
                    options.optimize = choose("level", "", flags.text()?, &levels)?;
                }
                Flag::Optimize(optimize) => options.optimize = optimize,
                Flag::CodeObjectVersion => options.code_object_version = Some(flags.number()?),
                Flag::Threads => {
                    options.threads = match flags.number()? {
                        0 => std::thread::available_parallelism().map_or(1, usize::from),
                        threads => threads,
                    };
                }
                Flag::PrintAfter => {
                    let stages: Vec<_> = Stage::ALL.iter().map(|&it| (it.name(), it)).collect();
                    for name in flags.text()?.split(',') {
                        request.watcher.printed.push(choose("stage", "", name, &stages)?);
                    }
                }
                Flag::PrintAfterAll if flags.switch()? => {
                    request.watcher.printed.extend(Stage::ALL)
                }
                Flag::TimePasses => request.prints_times = flags.switch()?,
                Flag::Verify => options.verify = flags.switch()?,
                Flag::Json => request.as_json = flags.switch()?,
                Flag::PrintAfterAll | Flag::IgnoredSwitch => _ = flags.switch()?,
                Flag::IgnoredValue => _ = flags.text()?,
            }
        }

        request.inputs.extend(flags.operands.into_iter().map(PathBuf::from));
        if request.inputs.is_empty() {
            request.inputs.push(STANDARD.into());
        }
        let extension = request.output.as_deref().and_then(Path::extension);
        let by_extension = FILE_TYPES.iter().find(|entry| extension == Some(entry.1.1.as_ref()));
        let name = file_type.unwrap_or(by_extension.map_or("asm", |entry| entry.0));
        request.discards = name == "null";
        (options.file_type, request.extension) =
            choose("file type", "", if request.discards { "obj" } else { name }, FILE_TYPES)?;
        Ok(request)
    }

    pub fn compiler(&self) -> Result<Compiler, Failure> {
        let mut compiler = Compiler::new(self.options.clone()).map_err(failure_of(&self.inputs))?;
        for path in &self.libraries {
            let library = Library::new(&files::name_of(path), files::read(path)?);
            compiler.add_library(library.map_err(|error| failure_in(path, &error))?);
        }
        Ok(compiler)
    }

    fn output_beside(&self, input: &Path) -> PathBuf {
        match input.extension() {
            _ if input == STANDARD => STANDARD.into(),
            Some(it) if it == "ll" || it == "bc" => input.with_extension(self.extension),
            _ => input.with_added_extension(self.extension),
        }
    }

    fn link(&self, compiler: &Compiler, inputs: &[PathBuf], output: &Path) -> Result<(), Failure> {
        files::check_apart(inputs.iter().chain(&self.libraries).map(PathBuf::as_path), output)?;
        let linked = compiler.link_observed(read_all(inputs)?, &self.watcher);
        let bytes = linked.map_err(failure_of(inputs))?.bytes;
        if self.discards { Ok(()) } else { files::write(output, &bytes) }
    }
}

pub fn read_all(paths: &[PathBuf]) -> Result<Vec<Input<'static>>, Failure> {
    paths.iter().map(|path| Ok(Input::named(files::name_of(path), files::read(path)?))).collect()
}

/// Places an error in the input or library that it names, or else in the first input.
pub fn failure_of(inputs: &[PathBuf]) -> impl Fn(wavec::Error) -> Failure {
    |error| failure_in(error.input().map_or(&*inputs[0], Path::new), &error)
}

pub fn failure_in(input: &Path, error: &wavec::Error) -> Failure {
    let numbers = error.line().into_iter().chain(error.column());
    let place = numbers.fold(files::name_of(input), |place, it| format!("{place}:{it}"));
    Failure::at(place, error.cause())
}

/// Links the inputs into the one output, or else compiles each, also after one has failed.
pub fn command(arguments: &[OsString]) -> Result<(), Failure> {
    let request = Request::parse(arguments, false)?;
    let compiler = request.compiler()?;
    let together = if request.output.is_some() { request.inputs.len() } else { 1 };
    let failures = request.inputs.chunks(together).filter_map(|inputs| {
        let output = request.output.clone().unwrap_or_else(|| request.output_beside(&inputs[0]));
        request.link(&compiler, inputs, &output).err()
    });
    let messages: Vec<_> = failures.map(|Failure(message, _)| message).collect();
    if request.prints_times {
        request.watcher.tell_times();
    }
    if messages.is_empty() { Ok(()) } else { Err(Failure::whole(messages.join("\n"))) }
}
