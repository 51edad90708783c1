//! What a compilation gives: the file, and all that a runtime must know to launch its kernels.

use wavec_codegen::Job;
use wavec_codegen::emit::{Emitted, Entry};
use wavec_ir::Module;
use wavec_object::{Argument, ValueKind};

/// A compiled file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Output {
    /// The file, of the type that [`Options::file_type`](crate::Options::file_type) asks for.
    pub bytes: Vec<u8>,
    /// Its kernels and shaders, in the order of the source.
    pub kernels: Vec<Kernel>,
}

/// What a kernel or a shader takes of the hardware, with all that it may call.
///
/// ```
/// let source = "
///     @tile = addrspace(3) global [64 x i32] poison
///     define amdgpu_kernel void @fill(ptr addrspace(1) %out, i16 %value) {
///       store volatile i16 %value, ptr addrspace(3) @tile
///       ret void
///     }";
/// let output = wavec::Compiler::for_processor("gfx1100")?.compile(source)?;
/// let kernel = output.kernel("fill").unwrap();
/// assert_eq!((kernel.lds_bytes, kernel.scratch_bytes, kernel.occupancy), (256, 0, 16));
/// let value = &kernel.arguments[1];
/// assert_eq!((value.offset, value.size, value.kind), (8, 2, "by_value"));
/// # Ok::<(), wavec::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Kernel {
    /// Its name, without the `@`.
    pub name: String,
    /// The lanes of a wave.
    pub wave_size: u32,
    /// Scalar registers, with those that VCC and the other special registers take from the same file.
    pub sgprs: u32,
    /// Vector registers, as a driver is told of them: with room for the accumulation registers.
    pub vgprs: u32,
    /// Accumulation registers.
    pub agprs: u32,
    /// Scalar registers that its own code spills.
    pub spilled_sgprs: u32,
    /// Vector registers that its own code spills.
    pub spilled_vgprs: u32,
    /// The LDS of a work-group, without what a launch adds.
    pub lds_bytes: u32,
    /// The private memory of a work-item.
    pub scratch_bytes: u32,
    /// Whether recursion, an unknown callee or an `alloca` may need more than [`Kernel::scratch_bytes`].
    pub has_dynamic_stack: bool,
    /// The waves that one SIMD holds, with work-groups of [`Kernel::max_workgroup_size`] and no
    /// LDS from the launch.
    pub occupancy: u32,
    /// The most work-items that a work-group may have.
    pub max_workgroup_size: u32,
    /// The one shape of work-group that it allows, if it has one.
    pub required_workgroup_size: Option<[u32; 3]>,
    /// The size of its own machine code.
    pub code_bytes: u32,
    /// The size of the memory that holds its arguments.
    pub kernarg_bytes: u32,
    /// The alignment of that memory, in bytes.
    pub kernarg_align: u32,
    /// Its own arguments, then those that the runtime must supply. A shader has none here: its
    /// arguments are in registers, which [`Compiler::abi`](crate::Compiler::abi) gives.
    pub arguments: Vec<KernelArgument>,
}

/// The place of one argument in a kernel's kernarg memory.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelArgument {
    /// Its name, if the source gives one.
    pub name: Option<String>,
    /// The bytes before it.
    pub offset: u32,
    /// Its bytes.
    pub size: u32,
    /// The `.value_kind` of HSA's metadata: `by_value`, `global_buffer`, `dynamic_shared_pointer`,
    /// `hidden_block_count_x` and so on.
    pub kind: &'static str,
    /// Whether the runtime supplies it.
    pub is_hidden: bool,
}

impl Output {
    /// The kernel or shader of this name.
    pub fn kernel(&self, name: &str) -> Option<&Kernel> {
        self.kernels.iter().find(|kernel| kernel.name == name)
    }

    pub(crate) fn of_module(module: Module, job: &Job) -> Result<Self, wavec_ir::Error> {
        let Emitted { bytes, entries } = wavec_codegen::compile(module, job)?;
        Ok(Self { bytes, kernels: entries.into_iter().map(kernel).collect() })
    }
}

fn kernel(Entry { metadata, occupancy, code_bytes, .. }: Entry) -> Kernel {
    Kernel {
        name: metadata.name,
        wave_size: metadata.wavefront_size,
        sgprs: metadata.sgpr_count,
        vgprs: metadata.vgpr_count,
        agprs: metadata.agpr_count,
        spilled_sgprs: metadata.sgpr_spill_count,
        spilled_vgprs: metadata.vgpr_spill_count,
        lds_bytes: metadata.group_segment_fixed_size,
        scratch_bytes: metadata.private_segment_fixed_size,
        has_dynamic_stack: metadata.uses_dynamic_stack,
        occupancy,
        max_workgroup_size: metadata.max_flat_workgroup_size,
        required_workgroup_size: metadata.reqd_workgroup_size,
        code_bytes,
        kernarg_bytes: metadata.kernarg_segment_size,
        kernarg_align: metadata.kernarg_segment_align,
        arguments: metadata.args.into_iter().map(argument).collect(),
    }
}

fn argument(Argument { name, offset, size, kind, .. }: Argument) -> KernelArgument {
    let is_hidden = matches!(kind, ValueKind::Hidden(_) | ValueKind::HiddenNone);
    KernelArgument { name, offset, size, kind: kind.name(), is_hidden }
}
