//! What the HSA metadata says of a kernel, from its plan. A shader has the same, with no arguments.

use super::program::spans_processor;
use super::resources::Resources;
use crate::abi::{Kernarg, Kernargs, Plans};
use crate::mir::Frame;
use wavec_ir::{Function, FunctionId, Module, Space};
use wavec_object::{Argument, KernelMetadata, ValueKind};

fn arguments(function: &Function, kernargs: &Kernargs) -> Vec<Argument> {
    let explicit = kernargs.explicit[..kernargs.own].iter().enumerate();
    let explicit = explicit.map(|(index, &kernarg)| argument(function, index, kernarg));
    let hidden = kernargs.hidden.iter().map(|hidden| Argument {
        offset: kernargs.hidden_offset + hidden.offset,
        size: hidden.size,
        kind: ValueKind::Hidden(hidden.kind),
        ..Argument::default()
    });
    explicit.chain(hidden).collect()
}

pub(super) fn metadata(
    module: &Module,
    plans: &Plans,
    id: FunctionId,
    resources: &Resources,
    frame: &Frame,
) -> KernelMetadata {
    let (abi, plan, function) = (&plans.abi, &plans[id], &module.functions[id]);
    let kernargs = plan.kernel.as_ref().map(|kernel| &kernel.kernargs);
    KernelMetadata {
        name: function.symbol.name.clone(),
        symbol: format!("{}.kd", function.symbol.name),
        args: kernargs.map(|it| arguments(function, it)).unwrap_or_default(),
        kernarg_segment_size: kernargs.map_or(0, |it| it.size),
        kernarg_segment_align: kernargs.map_or(1, |it| it.align),
        group_segment_fixed_size: plan.lds_bytes,
        private_segment_fixed_size: resources.stack,
        uses_dynamic_stack: resources.is_stack_dynamic,
        sgpr_count: resources.registers.all_sgprs(abi),
        vgpr_count: resources.registers.all_vgprs(abi),
        agpr_count: resources.registers.agprs,
        sgpr_spill_count: frame.sgpr_spills,
        vgpr_spill_count: frame.vgpr_spills,
        wavefront_size: abi.target.wave_size(),
        max_flat_workgroup_size: plan.max_workgroup_size,
        reqd_workgroup_size: plan.workgroup_size,
        workgroup_size_hint: function.kernel.size_hint,
        uniform_work_group_size: module.attributes_of(id).get("uniform-work-group-size")
            == Some("true"),
        workgroup_processor_mode: spans_processor(abi),
        opencl_version: module.opencl_version.map(Into::into),
    }
}

fn argument(function: &Function, index: usize, Kernarg { offset, size }: Kernarg) -> Argument {
    let (param, source) = (&function.signature.params[index], &function.kernel);
    let [name, type_name, base_type, access, qualifiers] = [
        &source.arg_names,
        &source.arg_types,
        &source.arg_base_types,
        &source.arg_access,
        &source.arg_qualifiers,
    ]
    .map(|list| list.get(index).map(String::as_str).filter(|text| !text.is_empty()));
    let is = |qualifier| qualifiers.is_some_and(|all| all.split(' ').any(|one| one == qualifier));

    let ty = param.byref.unwrap_or(param.ty);
    let space = ty.space().filter(|_| !ty.is_vector());
    let kind = match (base_type.unwrap_or_default(), space) {
        _ if is("pipe") => ValueKind::Pipe,
        (image, Some(_)) if image.starts_with("image") && image.ends_with("_t") => ValueKind::Image,
        ("sampler_t", _) => ValueKind::Sampler,
        ("queue_t", _) => ValueKind::Queue,
        (_, Some(Space::LOCAL)) => ValueKind::DynamicSharedPointer,
        (_, Some(_)) => ValueKind::GlobalBuffer,
        (_, None) => ValueKind::ByValue,
    };
    let is_buffer = matches!(kind, ValueKind::GlobalBuffer | ValueKind::DynamicSharedPointer);
    let address_space =
        space.filter(|_| is_buffer).and_then(|it| Argument::ADDRESS_SPACES.get(usize::from(it.0)));
    let actual_access = match (param.noalias, param.readonly, param.writeonly) {
        (true, true, _) => Some("read_only"),
        (true, _, true) => Some("write_only"),
        _ => None,
    };

    Argument {
        offset,
        size,
        kind,
        name: name.or(param.name.as_deref()).map(Into::into),
        type_name: type_name.map(Into::into),
        address_space: address_space.copied(),
        pointee_align: (space == Some(Space::LOCAL)).then_some(param.align.unwrap_or(1)),
        access: Argument::ACCESSES.into_iter().find(|&it| Some(it) == access),
        actual_access,
        is_const: is("const"),
        is_restrict: is("restrict"),
        is_volatile: is("volatile"),
        is_pipe: is("pipe"),
    }
}
