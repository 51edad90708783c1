//! The values that a driver may be told of a function. Each OS's tables say which, and where.

use super::Compiled;
use super::resources::Resources;
use crate::abi::{Kernel, Plan};
use wavec_object::KernelDescriptor;
use wavec_target::Feature;
use wavec_target::abi::{Abi, DescriptorField::*};

/// Whether a work-group may span a work-group processor; `None` where there are none.
pub(super) fn spans_processor(abi: &Abi) -> Option<bool> {
    abi.target.has(Feature::WorkgroupProcessors).then(|| !abi.target.has(Feature::CuMode))
}

pub(super) fn values(
    abi: &Abi,
    plan: &Plan,
    resources: &Resources,
    Compiled { code, frame }: &Compiled,
) -> KernelDescriptor {
    let (target, limits) = (&abi.target, abi.target.limits());
    let mut values = KernelDescriptor::new(*abi);
    values.set_registers(resources.registers);
    values.set(SgprSpillCount, frame.sgpr_spills);
    values.set(VgprSpillCount, frame.vgpr_spills);

    let lds_blocks = plan.lds_bytes.div_ceil(limits.lds_granule);
    values.set(GroupSegmentFixedSize, plan.lds_bytes);
    values.set(LdsBlocks, lds_blocks);
    values.set(AllocatedLdsSize, lds_blocks * limits.lds_granule);

    let stack = resources.stack;
    values.set(PrivateSegmentFixedSize, stack);
    values.set(AlignedStackSize, stack.next_multiple_of(plan.convention.stack_alignment));
    values.set(ScratchBlocks, (stack * target.wave_size()).div_ceil(limits.scratch_granule));
    values.set(UsesDynamicStack, resources.is_stack_dynamic);
    values.set(EnablePrivateSegment, stack > 0 || resources.is_stack_dynamic);

    if let Some(kernel) = &plan.kernel {
        set_kernel_inputs(&mut values, kernel);
    }
    if let Some(shader) = &plan.shader {
        let inputs = shader.pixel_inputs.unwrap_or_default();
        values.set(UserSgprCount, shader.user_sgprs);
        values.set(PixelInputsEnabled, inputs.enabled);
        values.set(PixelInputsAllocated, inputs.allocated);
    }
    if plan.kernel.is_none() {
        // These take none of the function's SGPRs.
        for id in [SystemSgprWorkgroupIdX, SystemSgprWorkgroupIdY, SystemSgprWorkgroupIdZ] {
            values.set(id, target.has(Feature::ArchitectedSgprs));
        }
    }

    values.set(FloatDenormMode32, plan.mode.f32_denormals.bits());
    values.set(FloatDenormMode1664, plan.mode.f64_denormals.bits());
    values.set(IeeeMode, plan.mode.ieee);
    values.set(Dx10Clamp, plan.mode.dx10_clamp);
    values.set(WorkgroupProcessorMode, spans_processor(abi) == Some(true));
    values.set(TgSplit, target.has(Feature::TgSplit));
    values.set(MemoryOrdered, spans_processor(abi).is_some());
    values.set(ForwardProgress, spans_processor(abi).is_some());
    let prefetch = (code.bytes.len() as u32).div_ceil(abi.os.descriptor.prefetch_unit);
    values.set_saturated(InstPrefSize, prefetch);

    values.set(WavefrontSizeLog2, target.wave_size().ilog2());
    values.set(Xnack, target.has(Feature::Xnack));
    let version = [VersionMajor, VersionMinor, VersionStepping].into_iter().zip(target.version());
    version.for_each(|(field, number)| values.set(field, number));
    values
}

fn set_kernel_inputs(
    values: &mut KernelDescriptor,
    Kernel { inputs, kernargs, preloaded }: &Kernel,
) {
    values.set(UserSgprKernargPreloadLength, preloaded.count);
    values.set(KernargSize, kernargs.size);
    values.set(KernargAlignmentLog2, kernargs.align.max(values.abi().os.kernarg_alignment).ilog2());
    values.set(UserSgprCount, inputs.user_sgprs);
    // An input that comes with private memory can go with it, if no other moves up for that.
    let last = inputs.placed.iter().rposition(|(input, _)| input.place.reg.is_sgpr());
    for (index, (_, rule)) in inputs.placed.iter().enumerate() {
        if rule.field != EnablePrivateSegment || Some(index) != last {
            values.set(rule.field, rule.level.max(values.get(rule.field)));
        }
    }
}
