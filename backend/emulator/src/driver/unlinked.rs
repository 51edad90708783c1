//! What a driver of relocatable objects does alike for kernels and shaders: it finds the program,
//! chooses what the object leaves open, and says where scratch is.

use wavec_object::{CodeObject, LoadedProgram, Reports};
use wavec_target::abi::{Abi, DescriptorField::*, Input, Role, ScratchBase};
use wavec_target::{FeatureError, Target};

use super::{Dispatch, SCRATCH, not_among};
use crate::launch::Launch;
use crate::memory::Memory;

/// The value of a denormal mode that keeps them in inputs and in results.
const KEEP_DENORMALS: u32 = 3;
const DESCRIPTOR_BYTES: usize = 16;

fn scratch_words(target: &Target) -> [u32; 4] {
    target.scratch_descriptor().with_base(SCRATCH.start).dwords
}

/// The value of a symbol that the loader defines.
pub fn symbol(abi: &Abi, name: &str) -> Option<u64> {
    Role::all().iter().find_map(|role| {
        let ScratchBase::Symbols(names) = abi.scratch_base(role)?.base else { return None };
        Some(scratch_words(&abi.target)[names.iter().position(|&it| it == name)?].into())
    })
}

fn with_features(mut target: Target, features: &str) -> Result<Target, String> {
    for item in features.split(',').map(str::trim).filter(|item| !item.is_empty()) {
        let name = item.strip_prefix(['+', '-']).unwrap_or(item);
        target.set_feature(name, !item.starts_with('-')).map_err(|error| match error {
            FeatureError::Unknown => not_among("feature", name, Target::feature_names()),
            FeatureError::Unsupported => format!("{} lacks the feature `{name}`", target.name()),
        })?;
    }
    Ok(target)
}

/// The launch's program, with every value that a kernel descriptor would have.
pub(super) fn find(
    object: &CodeObject,
    reports: &Reports,
    launch: &Launch,
    role: &Role,
) -> Result<LoadedProgram, String> {
    let (name, target) = (launch.function(), with_features(object.target, &launch.features)?);
    let functions = object.symbols.iter().filter(|symbol| symbol.is_function);
    let symbol = functions.clone().find(|symbol| symbol.name == name);
    let symbol =
        symbol.ok_or_else(|| not_among("function", name, functions.map(|it| &*it.name)))?;
    let mut program = object.program(symbol, role, target).map_err(|error| error.0)?;

    let limits = *program.values.abi().target.limits();
    let stated = |field| program.stated(field);
    let blocks = |field, granule: u32| Some(stated(field)?.max(1).div_ceil(granule) - 1);
    let wave_bytes = stated(ScratchBlocks).map(|it| it.saturating_mul(limits.scratch_granule));
    let stack = stated(PrivateSegmentFixedSize).or(stated(AlignedStackSize));
    let stack = stack.or(wave_bytes.map(|bytes| bytes / target.wave_size())).unwrap_or(0);
    let lds = stated(LdsBlocks).map(|blocks| blocks * limits.lds_granule);
    let lds = stated(GroupSegmentFixedSize).or(stated(AllocatedLdsSize)).or(lds).unwrap_or(0);
    let chosen = [
        (VgprBlocks, blocks(NextFreeVgpr, limits.vgpr_encoding_granule).unwrap_or(0)),
        (SgprBlocks, blocks(SgprCount, limits.sgpr_encoding_granule).unwrap_or(0)),
        (EnablePrivateSegment, u32::from(stack > 0 || launch.dynamic_stack.is_some())),
        (FloatDenormMode32, if launch.flush_f32 { 0 } else { KEEP_DENORMALS }),
        (FloatDenormMode1664, KEEP_DENORMALS),
        (Dx10Clamp, 1),
        (IeeeMode, role.ieee_mode.into()),
    ];
    for (field, value) in chosen {
        program.values.set(field, program.stated(field).unwrap_or(value));
    }
    program.values.set(PrivateSegmentFixedSize, stack);
    program.values.set(GroupSegmentFixedSize, lds.max(reports.lds_bytes));
    Ok(program)
}

/// The high half that code assumes of the table's address, if it is given only the low one.
pub(super) fn table_high(abi: &Abi, role: &Role) -> Option<u32> {
    abi.table_pointer(role).map(|_| (Memory::CODE_BASE >> u32::BITS) as u32)
}

impl Dispatch<'_> {
    /// Puts the base of scratch where the OS says. `table` is the address and size of the launch's
    /// own table. The driver writes nothing else in it, so a read of another entry is caught.
    pub(super) fn provide_scratch(
        &mut self,
        role: &Role,
        table: Option<(u64, u32)>,
        memory: &mut Memory,
    ) -> Result<(), String> {
        let (abi, target) = (*self.values.abi(), self.target);
        self.inputs.extend(abi.table_pointer(role).map(|it| (it.input, it.place)));
        let (pointer, offset, words) = match abi.scratch_base(role).map(|rule| rule.base) {
            Some(ScratchBase::Memory { pointer, offset }) => {
                (pointer, offset, scratch_words(&target))
            }
            Some(ScratchBase::Table { offset, wave_size }) => {
                let stated = wave_size.and_then(|it| target.with_wave_size(it)).unwrap_or(target);
                (Input::GlobalTableLow, offset, scratch_words(&stated))
            }
            _ if table.is_some() => {
                return Err(format!("{} gives a `{}` no `table`", abi.os.triple, role.name));
            }
            Some(ScratchBase::Input(input)) => {
                let [low, high, ..] = scratch_words(&target).map(u64::from);
                self.pointers.push((input, high << u32::BITS | low));
                return Ok(());
            }
            Some(ScratchBase::Symbols(_)) | None => return Ok(()),
        };
        let end = offset as usize + DESCRIPTOR_BYTES;
        let address = match table {
            Some((address, size)) if size as usize >= end => address,
            Some(_) => return Err(format!("the `table` must have at least {end} bytes")),
            None => {
                let (name, bytes) = ("the driver's table".into(), memory.table(end));
                memory.allocate_under(table_high(&abi, role), name, bytes)?
            }
        };
        if let Some(table) = memory.near(address) {
            table.bytes.fill(offset as usize, words.map(u32::to_le_bytes).as_flattened());
        }
        self.pointers.push((pointer, address));
        Ok(())
    }
}
