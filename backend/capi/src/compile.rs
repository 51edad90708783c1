//! The compiler, its inputs and its output.

use crate::borrowed;
use crate::error::{Failure, Status, guard};
use crate::owned::{Owned, Storage};
use std::ffi::c_char;
use wavec::{Compiler, FileType};

/// In the order of the header's constants.
const FILE_TYPES: [FileType; 3] = [FileType::CodeObject, FileType::Object, FileType::Assembly];

#[repr(C)]
struct Options {
    size: usize,
    triple: *const c_char,
    features: *const c_char,
    file_type: u32,
    code_object_version: u32,
    threads: u32,
    optimize: bool,
}

#[repr(C)]
struct Input {
    name: *const c_char,
    data: *const u8,
    size: usize,
}

#[repr(C)]
struct KernelArgument {
    name: *const c_char,
    kind: *const c_char,
    offset: u32,
    size: u32,
    is_hidden: bool,
}

#[repr(C)]
struct Kernel {
    name: *const c_char,
    arguments: *const *const KernelArgument,
    argument_count: usize,
    kernarg_bytes: u32,
    kernarg_align: u32,
    wave_size: u32,
    sgprs: u32,
    vgprs: u32,
    agprs: u32,
    spilled_sgprs: u32,
    spilled_vgprs: u32,
    lds_bytes: u32,
    scratch_bytes: u32,
    occupancy: u32,
    max_workgroup_size: u32,
    required_workgroup_size: [u32; 3],
    code_bytes: u32,
    has_dynamic_stack: bool,
}

#[repr(C)]
struct Output {
    bytes: *const u8,
    size: usize,
    kernels: *const *const Kernel,
    kernel_count: usize,
}

impl Options {
    unsafe fn apply(&self, options: &mut wavec::Options) -> Result<(), Failure> {
        // SAFETY: both are strings or null.
        unsafe {
            options.triple = borrowed::text(self.triple, "triple")?.map(Into::into);
            options.features = borrowed::text(self.features, "features")?.unwrap_or("").into();
        }
        let unknown = || Failure::Misuse(format!("{} is not a file type", self.file_type));
        options.file_type = *FILE_TYPES.get(self.file_type as usize).ok_or_else(unknown)?;
        options.code_object_version = Some(self.code_object_version).filter(|&it| it != 0);
        (options.threads, options.optimize) = (self.threads as usize, self.optimize);
        Ok(())
    }
}

impl Input {
    unsafe fn read(&self) -> Result<(&str, &[u8]), Failure> {
        // SAFETY: the name is a string or null, and `size` bytes are at `data`.
        unsafe {
            let name = borrowed::text(self.name, "name")?.unwrap_or("");
            Ok((name, borrowed::array(self.data, self.size, "data")?))
        }
    }
}

impl Kernel {
    fn new(kernel: &wavec::Kernel, storage: &mut Storage) -> Self {
        let argument = |argument: &wavec::KernelArgument| KernelArgument {
            name: storage.optional_text(argument.name.as_deref()),
            kind: storage.text(argument.kind),
            offset: argument.offset,
            size: argument.size,
            is_hidden: argument.is_hidden,
        };
        let arguments = kernel.arguments.iter().map(argument).collect();
        Self {
            name: storage.text(&kernel.name),
            arguments: storage.list(arguments),
            argument_count: kernel.arguments.len(),
            kernarg_bytes: kernel.kernarg_bytes,
            kernarg_align: kernel.kernarg_align,
            wave_size: kernel.wave_size,
            sgprs: kernel.sgprs,
            vgprs: kernel.vgprs,
            agprs: kernel.agprs,
            spilled_sgprs: kernel.spilled_sgprs,
            spilled_vgprs: kernel.spilled_vgprs,
            lds_bytes: kernel.lds_bytes,
            scratch_bytes: kernel.scratch_bytes,
            occupancy: kernel.occupancy,
            max_workgroup_size: kernel.max_workgroup_size,
            required_workgroup_size: kernel.required_workgroup_size.unwrap_or_default(),
            code_bytes: kernel.code_bytes,
            has_dynamic_stack: kernel.has_dynamic_stack,
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn wavec_compiler_new(
    processor: *const c_char,
    given: *const Options,
    compiler: *mut *mut Compiler,
) -> Status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let compiler = borrowed::result(compiler, "compiler")?;
        let mut options = wavec::Options::default();
        options.processor = borrowed::text(processor, "processor")?.map(Into::into);
        if let Some(given) = borrowed::versioned(given, "options")? {
            given.apply(&mut options)?;
        }
        *compiler = Box::into_raw(Box::new(Compiler::new(options)?));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn wavec_compiler_free(_: Option<Box<Compiler>>) {}

#[unsafe(no_mangle)]
unsafe extern "C" fn wavec_compiler_add_library(
    compiler: Option<&mut Compiler>,
    library: Option<&Input>,
) -> Status {
    guard(|| {
        let compiler = compiler.ok_or_else(|| borrowed::null("compiler"))?;
        // SAFETY: the header's contract.
        let (name, module) = unsafe { library.ok_or_else(|| borrowed::null("library"))?.read()? };
        compiler.add_library(wavec::Library::new(name, module)?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn wavec_compile(
    compiler: Option<&Compiler>,
    inputs: *const Input,
    count: usize,
    output: *mut *mut Owned<Output>,
) -> Status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let output = borrowed::result(output, "output")?;
        let compiler = compiler.ok_or_else(|| borrowed::null("compiler"))?;
        let inputs = borrowed::array(inputs, count, "inputs")?.iter();
        let inputs = inputs.map(|input| input.read().map(|it| wavec::Input::named(it.0, it.1)));
        let wavec::Output { bytes, kernels, .. } =
            compiler.link(inputs.collect::<Result<Vec<_>, _>>()?)?;
        *output = Owned::leak(|storage| {
            let kernels: Vec<_> = kernels.iter().map(|it| Kernel::new(it, storage)).collect();
            Output {
                size: bytes.len(),
                bytes: storage.array(bytes),
                kernel_count: kernels.len(),
                kernels: storage.list(kernels),
            }
        });
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn wavec_output_free(_: Option<Box<Owned<Output>>>) {}
