//! The compiler, and what it reads: inputs and libraries.

use crate::builder::{self, Built};
use crate::error::guard;
use crate::{Error, FileType, ModuleAbi, Observer, Options, Output, Stage, target};
use std::borrow::Cow;
use wavec_codegen::Job;
use wavec_codegen::stage::Stopwatch;
use wavec_ir::{LinkSettings, Linker, Module};

/// Options and libraries, with which to compile any number of modules.
///
/// Compiling does not change it, so threads can share one.
///
/// ```
/// let compiler = wavec::Compiler::for_processor("gfx942")?;
/// std::thread::scope(|scope| {
///     for name in ["left", "right"] {
///         let compiler = &compiler;
///         scope.spawn(move || {
///             let source = format!("define amdgpu_kernel void @{name}() {{ ret void }}");
///             assert_eq!(compiler.compile(&source).unwrap().kernels[0].name, name);
///         });
///     }
/// });
/// # Ok::<(), wavec::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Compiler {
    options: Options,
    libraries: Vec<wavec_ir::Library>,
}

impl Compiler {
    /// A compiler with these options, and no libraries.
    ///
    /// # Errors
    ///
    /// If the options name an unknown processor or triple, or a feature that their processor lacks.
    pub fn new(options: Options) -> Result<Self, Error> {
        guard(|| target::check(&options, None).map_err(Error::at))?;
        Ok(Self { options, libraries: Vec::new() })
    }

    /// A compiler with the default options, for one of [`processors`](crate::processors).
    ///
    /// # Errors
    ///
    /// If the processor is unknown.
    pub fn for_processor(processor: &str) -> Result<Self, Error> {
        Self::new(Options::for_processor(processor))
    }

    /// The options that it was made with.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Lets later compilations use what `library` defines. Of several libraries that define a name,
    /// the one that was added first counts.
    pub fn add_library(&mut self, library: Library) -> &mut Self {
        self.libraries.push(library.0);
        self
    }

    /// Compiles one module: text, bitcode, or a [`builder::Module`](crate::builder::Module).
    ///
    /// # Errors
    ///
    /// If the IR is invalid, uses what is not supported, or needs a symbol that nothing defines.
    pub fn compile<'a>(&self, input: impl Into<Input<'a>>) -> Result<Output, Error> {
        self.link([input])
    }

    /// Compiles several modules to one file.
    ///
    /// ```
    /// use wavec::{Compiler, Input};
    ///
    /// let kernel = "declare void @work()
    ///     define amdgpu_kernel void @main() { call void @work() \n ret void }";
    /// let work = "define void @work() { ret void }";
    /// let inputs = [Input::named("kernel.ll", kernel), Input::named("work.ll", work)];
    /// let output = Compiler::for_processor("gfx1201")?.link(inputs)?;
    /// assert_eq!(output.kernels.len(), 1);
    /// # Ok::<(), wavec::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`Compiler::compile`], and if two of the modules define one symbol.
    pub fn link<'a>(
        &self,
        inputs: impl IntoIterator<Item = impl Into<Input<'a>>>,
    ) -> Result<Output, Error> {
        self.link_observed(inputs, &())
    }

    /// As [`Compiler::link`], and shows `observer` each stage's time and, if it asks, its result.
    ///
    /// # Errors
    ///
    /// As [`Compiler::link`].
    pub fn link_observed<'a>(
        &self,
        inputs: impl IntoIterator<Item = impl Into<Input<'a>>>,
        observer: &dyn Observer,
    ) -> Result<Output, Error> {
        self.work(inputs.into_iter().map(Into::into).collect(), observer, Output::of_module)
    }

    /// The plan by which [`Compiler::link`] would place every input, argument and result.
    ///
    /// # Errors
    ///
    /// If the IR is invalid, or the target cannot have one of its functions.
    pub fn abi<'a>(
        &self,
        inputs: impl IntoIterator<Item = impl Into<Input<'a>>>,
    ) -> Result<ModuleAbi, Error> {
        self.work(inputs.into_iter().map(Into::into).collect(), &(), crate::abi::of_module)
    }

    /// Hands the linked module to `finish`, and puts any fault in its input.
    fn work<T>(
        &self,
        inputs: Vec<Input>,
        observer: &dyn Observer,
        finish: fn(Module, &Job) -> Result<T, wavec_ir::Error>,
    ) -> Result<T, Error> {
        guard(|| {
            let (mut watch, mut linker) = (Stopwatch::start(observer), Linker::default());
            for Input { name, content } in inputs {
                let added = match content {
                    Content::Bytes(bytes) => linker.read(&name, &bytes),
                    Content::Built(built) => match *built {
                        Built { mistake: Some(mistake), .. } => return Err(mistake),
                        Built { module, files, .. } => linker.add(&files, module),
                    },
                };
                added.map_err(|fault| locate(&linker, fault))?;
            }
            let result = self.resolve(&mut linker, observer).and_then(|(module, job)| {
                watch.lap(Stage::Read, || wavec_ir::print(&module));
                finish(module, &job)
            });
            result.map_err(|fault| locate(&linker, fault))
        })
    }

    /// Settles the target by the inputs alone, and then takes what they need from the libraries.
    fn resolve<'a>(
        &self,
        linker: &mut Linker,
        observer: &'a dyn Observer,
    ) -> Result<(Module, Job<'a>), wavec_ir::Error> {
        let Options { file_type, optimize, threads, verify, ref triple, .. } = self.options;
        let (abi, dumps_code) = target::choose(linker.module(), &self.options)?;
        let settings = LinkSettings {
            isa_version: abi.target.version().map(u32::from),
            wave_size: abi.target.wave_size(),
            code_object_version: abi.code_object.version,
            is_final: file_type == FileType::CodeObject && abi.os.loads_shared_objects,
        };
        let mut module = linker.finish(&self.libraries, &settings)?;
        module.triple = triple.clone().or(module.triple);
        Ok((module, Job { abi, file_type, optimize, threads, dumps_code, verify, observer }))
    }
}

fn locate(linker: &Linker, fault: wavec_ir::Error) -> Error {
    let (name, fault) = linker.locate(fault);
    Error::in_input(name.unwrap_or_default(), fault)
}

/// Compiles a module of LLVM IR, as text or bitcode, and gives the bytes of the file.
///
/// ```
/// let source = "define amdgpu_kernel void @nothing() { ret void }";
/// let code = wavec::compile(source, &wavec::Options::for_processor("gfx1100"))?;
/// assert!(code.starts_with(b"\x7fELF"));
/// # Ok::<(), wavec::Error>(())
/// ```
///
/// # Errors
///
/// As [`Compiler::new`] and [`Compiler::compile`].
pub fn compile(source: impl AsRef<[u8]>, options: &Options) -> Result<Vec<u8>, Error> {
    Ok(Compiler::new(options.clone())?.compile(source.as_ref())?.bytes)
}

/// As [`compile`], and shows `observer` each stage's time and, if it asks, its result.
///
/// # Errors
///
/// As [`compile`].
pub fn compile_observed(
    source: &[u8],
    options: &Options,
    observer: &dyn Observer,
) -> Result<Vec<u8>, Error> {
    Ok(Compiler::new(options.clone())?.link_observed([source], observer)?.bytes)
}

/// A module to compile. A string, bytes of text or bitcode, and a
/// [`builder::Module`](crate::builder::Module) all convert to it.
#[derive(Clone, Debug)]
pub struct Input<'a> {
    name: Cow<'a, str>,
    content: Content<'a>,
}

#[derive(Clone, Debug)]
enum Content<'a> {
    Bytes(Cow<'a, [u8]>),
    Built(Box<Built>),
}

impl<'a> Input<'a> {
    /// An input that errors call `name`. A built module keeps the names of its Rust files.
    pub fn named(name: impl Into<Cow<'a, str>>, module: impl Into<Input<'a>>) -> Self {
        Self { name: name.into(), ..module.into() }
    }

    fn unnamed(content: Content<'a>) -> Self {
        Self { name: "".into(), content }
    }
}

impl<'a, T: AsRef<[u8]> + ?Sized> From<&'a T> for Input<'a> {
    fn from(source: &'a T) -> Self {
        Self::unnamed(Content::Bytes(source.as_ref().into()))
    }
}

impl From<Vec<u8>> for Input<'_> {
    fn from(source: Vec<u8>) -> Self {
        Self::unnamed(Content::Bytes(source.into()))
    }
}

impl From<String> for Input<'_> {
    fn from(source: String) -> Self {
        source.into_bytes().into()
    }
}

impl From<builder::Module> for Input<'_> {
    fn from(module: builder::Module) -> Self {
        Self::unnamed(Content::Built(Box::new(module.into())))
    }
}

impl From<&builder::Module> for Input<'_> {
    fn from(module: &builder::Module) -> Self {
        Self::unnamed(Content::Built(Box::new(module.into())))
    }
}

/// A module of which only the functions that a compilation reaches are read, such as AMD's `ocml.bc`.
///
/// A clone shares the bytes, so one library can serve the compilers of many processors.
///
/// ```
/// use wavec::{Compiler, Library};
///
/// let library = "define i32 @twice(i32 %x) { %y = shl i32 %x, 1 \n ret i32 %y }";
/// let mut compiler = Compiler::for_processor("gfx90a")?;
/// compiler.add_library(Library::new("arithmetic.ll", library)?);
/// compiler.compile(
///     "declare i32 @twice(i32)
///      define amdgpu_kernel void @main(ptr addrspace(1) %out, i32 %x) {
///        %y = call i32 @twice(i32 %x)
///        store i32 %y, ptr addrspace(1) %out
///        ret void
///      }",
/// )?;
/// # Ok::<(), wavec::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Library(wavec_ir::Library);

impl Library {
    /// Indexes a module of bitcode or text, which errors call `name`.
    ///
    /// # Errors
    ///
    /// If its symbols cannot be read. A fault in a function's body shows only once that is reached.
    pub fn new(name: &str, module: impl Into<Vec<u8>>) -> Result<Self, Error> {
        let module = module.into();
        let open = || wavec_ir::Library::open(name, module);
        guard(|| open().map(Self).map_err(|fault| Error::in_input(name, fault)))
    }
}
