//! `wavec._native`: the library's calls on plain values, each with the GIL released. The package in
//! `python/wavec` gives them their public form, and `_native.pyi` there has their types.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict};
use wavec::FileType;

pyo3::import_exception!(wavec._error, Error);

/// Runs `work` while other Python threads go on.
fn detached<T: Send>(
    py: Python,
    work: impl FnOnce() -> Result<T, wavec::Error> + Send,
) -> PyResult<T> {
    py.detach(work).map_err(|it| {
        let (cause, input) = (it.cause().to_owned(), it.input().map(str::to_owned));
        Error::new_err((it.to_string(), cause, input, it.line(), it.column(), it.is_internal()))
    })
}

/// A dictionary of these fields of a struct, or of what these methods give.
macro_rules! record {
    ($py:expr, $from:ident: $($name:ident $(($($none:tt)?))?),*) => {{
        let record = PyDict::new($py);
        $(record.set_item(stringify!($name), &$from.$name $(($($none)?))?)?;)*
        record
    }};
}

type Record<'py> = Bound<'py, PyDict>;

#[pyclass(frozen, module = "wavec._native")]
struct Library(wavec::Library);

#[pymethods]
impl Library {
    #[new]
    fn new(py: Python, name: &str, module: &[u8]) -> PyResult<Self> {
        detached(py, || wavec::Library::new(name, module)).map(Self)
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Options {
    processor: Option<String>,
    triple: Option<String>,
    features: String,
    file_type: String,
    code_object_version: Option<u32>,
    optimize: bool,
    threads: usize,
}

#[pyclass(frozen, module = "wavec._native")]
struct Compiler(wavec::Compiler);

#[pymethods]
impl Compiler {
    #[new]
    fn new(py: Python, given: Options, libraries: Vec<Py<Library>>) -> PyResult<Self> {
        let mut options = wavec::Options::default();
        options.file_type = match &*given.file_type {
            "hsaco" => FileType::CodeObject,
            "obj" => FileType::Object,
            "asm" => FileType::Assembly,
            other => {
                let cause = format!("`{other}` is not a file type; choose from hsaco, obj, asm");
                return Err(PyValueError::new_err(cause));
            }
        };
        (options.processor, options.triple) = (given.processor, given.triple);
        (options.features, options.code_object_version) =
            (given.features, given.code_object_version);
        (options.optimize, options.threads) = (given.optimize, given.threads);
        let mut compiler = detached(py, || wavec::Compiler::new(options))?;
        for library in libraries {
            compiler.add_library(library.get().0.clone());
        }
        Ok(Self(compiler))
    }

    fn link<'py>(
        &self,
        py: Python<'py>,
        inputs: Vec<(String, Bound<PyBytes>)>,
    ) -> PyResult<(Vec<u8>, Vec<Record<'py>>)> {
        let inputs = inputs.iter().map(|(name, bytes)| wavec::Input::named(name, bytes.as_bytes()));
        let inputs: Vec<_> = inputs.collect();
        let output = detached(py, || self.0.link(inputs))?;
        let kernels = output.kernels.iter().map(|it| kernel(py, it)).collect::<PyResult<_>>()?;
        Ok((output.bytes, kernels))
    }
}

fn kernel<'py>(py: Python<'py>, kernel: &wavec::Kernel) -> PyResult<Record<'py>> {
    let record = record!(py, kernel: name, wave_size, sgprs, vgprs, agprs, spilled_sgprs,
        spilled_vgprs, lds_bytes, scratch_bytes, has_dynamic_stack, occupancy, max_workgroup_size,
        code_bytes, kernarg_bytes, kernarg_align);
    let required = kernel.required_workgroup_size.map(<(_, _, _)>::from);
    record.set_item("required_workgroup_size", required)?;
    let argument =
        |it: &wavec::KernelArgument| Ok(record!(py, it: name, offset, size, kind, is_hidden));
    let arguments = kernel.arguments.iter().map(argument).collect::<PyResult<Vec<_>>>()?;
    record.set_item("arguments", arguments)?;
    Ok(record)
}

#[pyfunction]
fn processors() -> Vec<&'static str> {
    wavec::processors().collect()
}

#[pyfunction]
fn processor<'py>(py: Python<'py>, name: &str) -> PyResult<Record<'py>> {
    let it = detached(py, || wavec::Processor::named(name))?;
    let record = record!(py, it: name(), wave_size(), sgprs(), vgprs(), agprs(), lds_bytes(),
        max_workgroup_size(), max_occupancy());
    record.set_item("version", <(_, _, _)>::from(it.version()))?;
    Ok(record)
}

#[pyfunction]
fn objdump(py: Python, code: &[u8]) -> PyResult<String> {
    detached(py, || wavec::objdump(code, &Default::default()))
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Launch {
    kernel: Option<String>,
    grid: [u32; 3],
    block: [u32; 3],
    dynamic_lds: u32,
    step_limit: Option<u64>,
}

/// A copy of an argument, which no Python thread can change during the launch.
/// The first variant that fits counts, and a tuple of numbers would pass for bytes.
#[derive(FromPyObject)]
enum Argument {
    Lds(u32),
    Within(usize, u32),
    Memory(Vec<u8>, bool),
    Value(Vec<u8>),
}

/// Gives the report, and the new bytes of each argument that is writable memory.
#[pyfunction]
fn run<'py>(
    py: Python<'py>,
    code: &[u8],
    given: Launch,
    mut arguments: Vec<Option<Argument>>,
) -> PyResult<(Record<'py>, Vec<Option<Vec<u8>>>)> {
    let mut launch = wavec::Launch::new(given.grid, given.block);
    (launch.kernel, launch.dynamic_lds) = (given.kernel, given.dynamic_lds);
    launch.options.step_limit = given.step_limit.unwrap_or(launch.options.step_limit);
    let borrowed = arguments.iter_mut().map(|argument| match argument {
        Some(Argument::Value(bytes)) => wavec::Argument::Value(bytes),
        Some(Argument::Memory(bytes, true)) => wavec::Argument::Buffer(bytes),
        Some(Argument::Memory(bytes, false)) => wavec::Argument::ReadOnly(bytes),
        &mut Some(Argument::Lds(bytes)) => wavec::Argument::Lds(bytes),
        &mut Some(Argument::Within(argument, offset)) => {
            wavec::Argument::Within { argument, offset }
        }
        None => wavec::Argument::Null,
    });
    let mut borrowed: Vec<_> = borrowed.collect();
    let report = detached(py, || launch.run(code, &mut borrowed))?;
    let written = arguments.into_iter().map(|argument| match argument {
        Some(Argument::Memory(bytes, true)) => Some(bytes),
        _ => None,
    });
    Ok((record!(py, report: instructions, cycles, warnings), written.collect()))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Compiler, Library, objdump, processor, processors, run};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
