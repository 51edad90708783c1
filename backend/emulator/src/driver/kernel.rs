//! Starts a kernel: its buffers and kernargs, the dispatch packet and the queue.
//!
//! Padding, and hidden arguments that the metadata does not list, stay never written.

use wavec_object::{CodeObject, KernelMetadata, Reports, ValueKind};
use wavec_target::Reg;
use wavec_target::abi::{Abi, DescriptorField, Hidden, Input, InputRule, PacketField, QueueField};
use wavec_target::abi::{Role, RoleKind};

use super::{Dispatch, PRIVATE_APERTURE, SHARED_APERTURE, not_among, unlinked};
use crate::launch::{Argument, Launch};
use crate::memory::{Bytes, MAX_ALLOCATION, Memory};
use crate::unwritten::Tracked;

const POINTER_BYTES: usize = 8;
const DWORD_BYTES: u32 = 4;

impl<'a> Dispatch<'a> {
    /// A kernel that has a descriptor and metadata.
    pub(super) fn kernel(
        object: &CodeObject,
        launch: &'a Launch,
        memory: &mut Memory,
    ) -> Result<Self, String> {
        let names = object.kernels.iter().map(|kernel| &*kernel.metadata.name);
        let kernel = object.kernels.iter().find(|kernel| kernel.metadata.name == launch.function());
        let kernel = kernel.ok_or_else(|| not_among("kernel", launch.function(), names))?;
        let (metadata, mut values) = (&kernel.metadata, kernel.descriptor.clone());
        if metadata.uses_dynamic_stack {
            values.set(DescriptorField::UsesDynamicStack, true);
        }
        let (most_items, first_agpr) = (metadata.max_flat_workgroup_size, values.first_agpr());
        let mut dispatch = Self::with_values(launch, values, kernel.entry, most_items, first_agpr)?;
        if let Some(required) =
            metadata.reqd_workgroup_size.filter(|&it| it != launch.block.map(u32::from))
        {
            return Err(format!("the kernel requires a block of {required:?}"));
        }
        dispatch.declared.limit(metadata.sgpr_count, metadata.vgpr_count, metadata.agpr_count);
        dispatch.inputs = kernel.descriptor.inputs();
        dispatch.provide_kernargs(metadata, kernel.descriptor_address, memory)?;
        Ok(dispatch)
    }

    /// A kernel of a relocatable object, which says nothing of its arguments.
    pub(super) fn unlinked_kernel(
        object: &CodeObject,
        reports: &Reports,
        launch: &'a Launch,
        memory: &mut Memory,
    ) -> Result<Self, String> {
        let role = Role::all().iter().find(|role| role.kind == RoleKind::Kernel);
        let role = role.ok_or("the description has no convention for kernels")?;
        let program = unlinked::find(object, reports, launch, role)?;
        let (mut dispatch, abi) = (Self::of_program(launch, &program)?, program.values.abi());

        let named = launch.inputs.as_deref();
        let all = Input::ALL.map(Input::name);
        if let Some(name) = named.into_iter().flatten().find(|it| !all.contains(&it.as_str())) {
            return Err(not_among("input", name, all.into_iter()));
        }
        let is_enabled = |rule: &InputRule| match program.stated(rule.field) {
            Some(value) => value >= rule.level,
            None if rule.field == DescriptorField::EnablePrivateSegment => {
                program.values.get(rule.field) != 0
            }
            None => {
                rule.always || named.is_none_or(|it| it.iter().any(|it| it == rule.input.name()))
            }
        };
        let count = program.stated(DescriptorField::UserSgprCount);
        let given = abi.place_kernel_inputs(is_enabled, None).user_sgprs;
        if let Some(count) = count.filter(|&count| count != given) {
            return Err(format!(
                "the kernel takes {count} user SGPRs, not {given}; name those that it has in `inputs`"
            ));
        }
        let placed = abi.place_kernel_inputs(is_enabled, count).placed;
        dispatch.inputs = placed.iter().map(|(it, _)| (it.input, it.place)).collect();
        dispatch.provide_scratch(role, None, memory)?;
        dispatch.provide_kernargs(&lay_out(abi, &launch.args)?, program.code.start, memory)?;
        Ok(dispatch)
    }

    fn provide_kernargs(
        &mut self,
        metadata: &KernelMetadata,
        kernel_object: u64,
        memory: &mut Memory,
    ) -> Result<(), String> {
        self.pointers.push((Input::QueuePtr, memory.allocate("the queue".into(), queue(), false)));
        let mut kernargs = self.place_arguments(metadata, memory)?;
        for dword in self.values.abi().os.kernarg_header {
            let value = self.header_dword(dword.intrinsic);
            value
                .into_iter()
                .for_each(|it| kernargs.fill(dword.offset as usize, &it.to_le_bytes()));
        }
        self.preload(&kernargs)?;
        let kernargs = memory.allocate("the kernargs".into(), kernargs, false);
        let packet = self.packet(kernel_object, kernargs);
        let packet = memory.allocate("the dispatch packet".into(), packet, false);
        self.pointers.extend([(Input::KernargSegmentPtr, kernargs), (Input::DispatchPtr, packet)]);
        Ok(())
    }

    /// Copies the kernargs that the descriptor asks for to the SGPRs after its other user SGPRs. The
    /// wave then starts past the code that loads them under older firmware.
    fn preload(&mut self, kernargs: &Bytes) -> Result<(), String> {
        use DescriptorField::*;
        let [count, skipped, user_sgprs] =
            [UserSgprKernargPreloadLength, UserSgprKernargPreloadOffset, UserSgprCount]
                .map(|field| self.values.get(field));
        if count == 0 {
            return Ok(());
        }
        let places =
            self.inputs.iter().map(|it| it.1).filter(|it| u32::from(it.reg.0) < user_sgprs);
        let first = places.map(|it| it.reg.0 + u16::from(it.dwords)).max().unwrap_or(0);
        if u32::from(first) + count > user_sgprs {
            return Err(format!(
                "its {user_sgprs} user SGPRs have no room for the preloaded kernargs"
            ));
        }
        if self.launch.kernarg_preload == Some(false) {
            return Ok(());
        }
        let dword = |index: u32| match ((skipped + index) * DWORD_BYTES) as usize {
            offset if offset < kernargs.size() => kernargs.read(offset, DWORD_BYTES as usize),
            _ => Tracked::NEVER_WRITTEN,
        };
        self.preloaded = (first..).map(Reg::sgpr).zip((0..count).map(dword)).collect();
        self.entry += u64::from(self.target.limits().preload_entry_offset);
        Ok(())
    }

    /// The value of a dword before the kernel's own arguments, by the intrinsic that reads it.
    fn header_dword(&self, intrinsic: &str) -> Option<u32> {
        let (quantity, axis) = intrinsic.rsplit_once('.')?;
        let axis = ["x", "y", "z"].iter().position(|&it| it == axis)?;
        let (grid, block) = (self.launch.grid[axis], u32::from(self.launch.block[axis]));
        let values =
            [(".ngroups", grid.div_ceil(block)), (".global.size", grid), (".local.size", block)];
        values.into_iter().find(|it| quantity.ends_with(it.0)).map(|it| it.1)
    }

    fn place_arguments(
        &mut self,
        metadata: &KernelMetadata,
        memory: &mut Memory,
    ) -> Result<Bytes, String> {
        let launch = self.launch;
        let explicit =
            metadata.args.iter().filter(|it| !matches!(it.kind, ValueKind::Hidden(_))).count();
        if explicit != self.launch.args.len() {
            return Err(format!(
                "the kernel takes {explicit} arguments, not {}",
                self.launch.args.len()
            ));
        }
        if metadata.kernarg_segment_size > MAX_ALLOCATION {
            return Err(format!("the kernargs have more than {MAX_ALLOCATION} bytes"));
        }
        let mut kernargs = Bytes::never_written(metadata.kernarg_segment_size as usize);
        let fixed_lds = self.values.get(DescriptorField::GroupSegmentFixedSize);
        let allocate = |(index, argument): (usize, &Argument)| {
            let Argument::Host { bytes, writable } = argument else { return None };
            Some(memory.allocate(format!("argument {index}"), Bytes::written(bytes), *writable))
        };
        self.host_buffers = launch.args.iter().enumerate().map(allocate).collect();
        for (index, slot) in metadata.args.iter().enumerate() {
            let (offset, size) = (slot.offset as usize, slot.size as usize);
            if offset + size > kernargs.size() {
                return Err(format!("the metadata puts argument {index} outside the kernargs"));
            }
            let is_local = slot.kind == ValueKind::DynamicSharedPointer;
            let value = match (slot.kind, launch.args.get(index)) {
                (ValueKind::Hidden(hidden), _) => self.hidden(hidden, self.lds_bytes - fixed_lds),
                (_, Some(Argument::Value { bytes, .. })) if bytes.len() == size => {
                    kernargs.fill(offset, bytes);
                    continue;
                }
                (_, Some(Argument::Buffer { size: length, init, expect }))
                    if size == POINTER_BYTES =>
                {
                    let (name, bytes) =
                        (format!("argument {index}"), Bytes::repeating(init, *length as usize));
                    let address = memory.allocate(name.clone(), bytes, true);
                    self.expected.extend(expect.as_ref().map(|it| (name, address, it)));
                    address
                }
                (_, Some(Argument::Host { .. })) if size == POINTER_BYTES => {
                    self.address_within(index, 0)?
                }
                (_, Some(&Argument::Within { argument, offset })) if size == POINTER_BYTES => {
                    self.address_within(argument, offset)?
                }
                (_, Some(&Argument::Local(length))) if is_local => {
                    let alignment = slot.pointee_align.unwrap_or(1).max(1);
                    let start = u64::from(self.lds_bytes).next_multiple_of(alignment.into());
                    self.lds_bytes = u32::try_from(start + u64::from(length)).unwrap_or(u32::MAX);
                    start
                }
                (_, Some(Argument::Null)) => 0,
                (kind, _) => {
                    let kind = kind.name();
                    return Err(format!(
                        "argument {index} does not fit the kernel's, which is a {kind} of {size} bytes"
                    ));
                }
            };
            kernargs.fill(offset, &value.to_le_bytes()[..size.min(8)]);
        }
        Ok(kernargs)
    }

    fn address_within(&self, argument: usize, offset: u32) -> Result<u64, String> {
        match (self.launch.args.get(argument), self.host_buffers.get(argument)) {
            (Some(Argument::Host { bytes, .. }), Some(Some(start)))
                if offset as usize <= bytes.len() =>
            {
                Ok(start + u64::from(offset))
            }
            _ => Err(format!("argument {argument} is not a buffer of at least {offset} bytes")),
        }
    }

    /// Services that the emulator lacks, such as host calls, get a null pointer.
    fn hidden(&self, hidden: Hidden, dynamic_lds: u32) -> u64 {
        let Launch { grid, block, global_offset, .. } = self.launch;
        let whole_groups = |axis: usize| (grid[axis] / u32::from(block[axis])).into();
        let remainder = |axis: usize| (grid[axis] % u32::from(block[axis])).into();
        match hidden {
            Hidden::BlockCountX => whole_groups(0),
            Hidden::BlockCountY => whole_groups(1),
            Hidden::BlockCountZ => whole_groups(2),
            Hidden::GroupSizeX => block[0].into(),
            Hidden::GroupSizeY => block[1].into(),
            Hidden::GroupSizeZ => block[2].into(),
            Hidden::RemainderX => remainder(0),
            Hidden::RemainderY => remainder(1),
            Hidden::RemainderZ => remainder(2),
            Hidden::GlobalOffsetX => global_offset[0],
            Hidden::GlobalOffsetY => global_offset[1],
            Hidden::GlobalOffsetZ => global_offset[2],
            Hidden::GridDims => self.launch.dimensions().into(),
            Hidden::DynamicLdsSize => dynamic_lds.into(),
            Hidden::PrivateBase => PRIVATE_APERTURE.into(),
            Hidden::SharedBase => SHARED_APERTURE.into(),
            Hidden::QueuePtr => self.pointer(Input::QueuePtr).unwrap_or(0),
            _ => 0,
        }
    }

    fn packet(&self, kernel_object: u64, kernargs: u64) -> Bytes {
        let Launch { grid, block, .. } = self.launch;
        let mut packet = Bytes::written(&[0; PacketField::SIZE as usize]);
        for (field, value) in [
            (PacketField::Setup, self.launch.dimensions().into()),
            (PacketField::WorkgroupSizeX, block[0].into()),
            (PacketField::WorkgroupSizeY, block[1].into()),
            (PacketField::WorkgroupSizeZ, block[2].into()),
            (PacketField::GridSizeX, grid[0].into()),
            (PacketField::GridSizeY, grid[1].into()),
            (PacketField::GridSizeZ, grid[2].into()),
            (PacketField::PrivateSegmentSize, self.scratch_bytes.into()),
            (PacketField::GroupSegmentSize, self.lds_bytes.into()),
            (PacketField::KernelObject, kernel_object),
            (PacketField::KernargAddress, kernargs),
        ] {
            packet.write(field.offset() as usize, field.size() as usize, Tracked::known(value));
        }
        packet
    }
}

/// The metadata that a kernel with these arguments would have. Each is aligned from the end of the
/// OS's header.
fn lay_out(abi: &Abi, arguments: &[Argument]) -> Result<KernelMetadata, String> {
    let header = abi.os.kernarg_header.iter().map(|dword| dword.offset + DWORD_BYTES).max();
    let (start, mut end, mut args) = (header.unwrap_or(0), 0u32, Vec::new());
    let mut add = |kind, offset, size| {
        let pointee_align = Some(abi.os.kernarg_alignment);
        args.push(wavec_object::Argument {
            kind,
            offset,
            size,
            pointee_align,
            ..Default::default()
        });
    };
    for argument in arguments {
        let (kind, size, align) = match argument {
            Argument::Value { bytes, align } => (ValueKind::ByValue, bytes.len() as u32, *align),
            Argument::Local(_) => (ValueKind::DynamicSharedPointer, DWORD_BYTES, None),
            _ => (ValueKind::GlobalBuffer, POINTER_BYTES as u32, None),
        };
        let offset = end.checked_next_multiple_of(align.unwrap_or(size.next_power_of_two()));
        let offset = offset.filter(|offset| offset.saturating_add(size) <= MAX_ALLOCATION);
        end = offset.ok_or("the arguments are too large")? + size;
        add(kind, start + end - size, size);
    }
    let hidden = start + end.next_multiple_of(abi.os.hidden_alignment);
    for argument in abi.hidden_arguments() {
        add(ValueKind::Hidden(argument.kind), hidden + argument.offset, argument.size);
    }
    let ends = abi.hidden_arguments().map(|it| it.offset + it.size);
    let kernarg_segment_size = hidden + ends.fold(abi.code_object.hidden_bytes, u32::max);
    Ok(KernelMetadata { args, kernarg_segment_size, ..KernelMetadata::default() })
}

fn queue() -> Bytes {
    let mut queue = Bytes::never_written(QueueField::SIZE as usize);
    for (field, aperture) in [
        (QueueField::SharedAperture, SHARED_APERTURE),
        (QueueField::PrivateAperture, PRIVATE_APERTURE),
    ] {
        queue.write(
            field.offset() as usize,
            field.size() as usize,
            Tracked::known(aperture.into()),
        );
    }
    queue
}
