//! Writes the metadata as MessagePack.
//!
//! Keys are in alphabetical order, as an assembler sorts them, so that an object and its assembly
//! give the same note. Writing to a `ByteBuf` cannot fail.

use super::{Argument, KernelMetadata};
use rmp::encode::{self, ByteBuf};
use wavec_target::Feature;
use wavec_target::abi::Abi;

#[derive(Clone, Copy)]
enum Field<'a> {
    Absent,
    Flag(bool),
    Number(u32),
    Numbers(&'a [u32]),
    Text(&'a str),
    Texts(&'a [String]),
    Arguments(&'a [Argument]),
    Kernels(&'a [&'a KernelMetadata], &'a Abi),
}

use Field::*;

/// The contents of the note that lists `kernels` and the formats of `printf`.
pub fn pack_metadata(abi: &Abi, kernels: &[&KernelMetadata], printf: &[String]) -> Vec<u8> {
    const USUAL_BYTES: usize = 1024;
    let mut out = ByteBuf::with_capacity(USUAL_BYTES * kernels.len());
    map(
        &mut out,
        &[
            ("amdhsa.kernels", Kernels(kernels, abi)),
            ("amdhsa.printf", only_if(!printf.is_empty(), Texts(printf))),
            ("amdhsa.target", Text(&abi.target_id())),
            ("amdhsa.version", Numbers(&abi.code_object.metadata_version)),
        ],
    );
    out.into_vec()
}

/// Appends what stands between `.amdgpu_metadata` and its end, for what [`pack_metadata`] gave.
pub fn print_metadata(mut packed: &[u8], out: &mut String) {
    let tree = rmpv::decode::read_value_ref(&mut packed).expect("it was written as MessagePack");
    crate::yaml::print_document(&tree, crate::yaml::Numbers::Decimal, out);
}

fn kernel(out: &mut ByteBuf, it: &KernelMetadata, abi: &Abi) {
    let is_recent = abi.code_object.reports_dynamic_stack;
    let mode = it.workgroup_processor_mode.filter(|_| is_recent);
    let has_agprs = abi.target.has(Feature::AccumulationRegisters);
    map(
        out,
        &[
            (".agpr_count", only_if(has_agprs, Number(it.agpr_count))),
            (".args", Arguments(&it.args)),
            (".group_segment_fixed_size", Number(it.group_segment_fixed_size)),
            (".kernarg_segment_align", Number(it.kernarg_segment_align)),
            (".kernarg_segment_size", Number(it.kernarg_segment_size)),
            (".language", only_if(it.opencl_version.is_some(), Text("OpenCL C"))),
            (".language_version", numbers(&it.opencl_version)),
            (".max_flat_workgroup_size", Number(it.max_flat_workgroup_size)),
            (".name", Text(&it.name)),
            (".private_segment_fixed_size", Number(it.private_segment_fixed_size)),
            (".reqd_workgroup_size", numbers(&it.reqd_workgroup_size)),
            (".sgpr_count", Number(it.sgpr_count)),
            (".sgpr_spill_count", Number(it.sgpr_spill_count)),
            (".symbol", Text(&it.symbol)),
            (
                ".uniform_work_group_size",
                only_if(is_recent && it.uniform_work_group_size, Number(1)),
            ),
            (".uses_dynamic_stack", only_if(is_recent, Flag(it.uses_dynamic_stack))),
            (".vgpr_count", Number(it.vgpr_count)),
            (".vgpr_spill_count", Number(it.vgpr_spill_count)),
            (".wavefront_size", Number(it.wavefront_size)),
            (".workgroup_processor_mode", mode.map_or(Absent, |mode| Number(mode.into()))),
            (".workgroup_size_hint", numbers(&it.workgroup_size_hint)),
        ],
    );
}

fn argument(out: &mut ByteBuf, it: &Argument) {
    map(
        out,
        &[
            (".access", it.access.map_or(Absent, Text)),
            (".actual_access", it.actual_access.map_or(Absent, Text)),
            (".address_space", it.address_space.map_or(Absent, Text)),
            (".is_const", only_if(it.is_const, Flag(true))),
            (".is_pipe", only_if(it.is_pipe, Flag(true))),
            (".is_restrict", only_if(it.is_restrict, Flag(true))),
            (".is_volatile", only_if(it.is_volatile, Flag(true))),
            (".name", it.name.as_deref().map_or(Absent, Text)),
            (".offset", Number(it.offset)),
            (".pointee_align", it.pointee_align.map_or(Absent, Number)),
            (".size", Number(it.size)),
            (".type_name", it.type_name.as_deref().map_or(Absent, Text)),
            (".value_kind", Text(it.kind.name())),
        ],
    );
}

fn only_if(is_present: bool, field: Field) -> Field {
    if is_present { field } else { Absent }
}

fn numbers<const N: usize>(numbers: &Option<[u32; N]>) -> Field<'_> {
    numbers.as_ref().map_or(Absent, |numbers| Numbers(numbers))
}

fn map(out: &mut ByteBuf, entries: &[(&str, Field)]) {
    let present = entries.iter().filter(|entry| !matches!(entry.1, Absent));
    _ = encode::write_map_len(out, present.clone().count() as u32);
    for &(key, field) in present {
        _ = encode::write_str(out, key);
        match field {
            Absent => {}
            Flag(flag) => _ = encode::write_bool(out, flag),
            Number(number) => _ = encode::write_uint(out, number.into()),
            Numbers(all) => list(out, all, |out, &it| _ = encode::write_uint(out, it.into())),
            Text(text) => _ = encode::write_str(out, text),
            Texts(all) => list(out, all, |out, it| _ = encode::write_str(out, it)),
            Arguments(all) => list(out, all, argument),
            Kernels(all, abi) => list(out, all, |out, it| kernel(out, it, abi)),
        }
    }
}

fn list<T>(out: &mut ByteBuf, items: &[T], write: impl Fn(&mut ByteBuf, &T)) {
    _ = encode::write_array_len(out, items.len() as u32);
    items.iter().for_each(|item| write(out, item));
}
