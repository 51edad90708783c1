//! What a runtime and the hardware's dispatcher do for a launch: buffers, kernargs, the dispatch
//! packet and the queue, and then each wave's initial registers.
//!
//! Only what the ABI promises is written. Padding, and hidden arguments that the metadata does not
//! list, stay never written.

use std::ops::Range;

use wavec_object::{CodeObject, LoadedKernel, ValueKind};
use wavec_target::abi::{DescriptorField, Hidden, Input, PacketField, Place, QueueField};
use wavec_target::{Feature, Reg, Target};

use crate::execute::flat_scratch_init;
use crate::expect::Difference;
use crate::launch::{Argument, Launch};
use crate::meaning::{Mode, low_bits};
use crate::memory::{Bytes, MAX_ALLOCATION, Memory};
use crate::unwritten::Tracked;
use crate::wave::{Scratch, Wave};
use crate::{Error, Mismatch};

/// The high halves of flat addresses in LDS and in scratch.
pub const SHARED_APERTURE: u32 = 0x1000_0000;
pub const PRIVATE_APERTURE: u32 = 0x2000_0000;
/// Where the waves' scratch is. Adding any wave's offset to the start carries into the high half.
pub const SCRATCH: Range<u64> = 0x7dff_ffff_ff00..0x7e01_0000_0000;
/// What each lane gets beyond the fixed size, if the kernel cannot bound its stack.
const DYNAMIC_STACK_BYTES: u32 = 16 << 10;

pub struct Dispatch<'a> {
    /// With the kernel's wave size.
    pub target: Target,
    pub kernel: &'a LoadedKernel,
    launch: &'a Launch,
    inputs: Vec<(Input, Place)>,
    pub lds_bytes: u32,
    scratch_bytes: u32,
    /// The address of each argument that is a buffer.
    buffers: Vec<u64>,
    kernargs: u64,
    packet: u64,
    queue: u64,
}

impl<'a> Dispatch<'a> {
    pub fn new(object: &'a CodeObject, launch: &'a Launch) -> Result<(Self, Memory), String> {
        let kernel = find_kernel(object, &launch.kernel)?;
        let descriptor = &kernel.descriptor;
        let cu_mode = descriptor.get(DescriptorField::WorkgroupProcessorMode) == 0;
        let target = descriptor.abi().target.with_feature(Feature::CuMode, cu_mode);
        check_shape(launch, kernel)?;
        let dynamic_stack = kernel.metadata.uses_dynamic_stack
            || descriptor.get(DescriptorField::UsesDynamicStack) != 0;
        let stack = u64::from(descriptor.get(DescriptorField::PrivateSegmentFixedSize))
            + u64::from(if dynamic_stack { DYNAMIC_STACK_BYTES } else { 0 });
        if stack * u64::from(target.wave_size()) > target.limits().scratch_bytes_per_wave.into() {
            return Err(format!(
                "{stack} bytes of scratch for each lane are more than a wave can have"
            ));
        }
        let has_scratch = descriptor.get(DescriptorField::EnablePrivateSegment) != 0;

        let segments = object.segments.iter();
        let mut memory =
            Memory::with_segments(segments.map(|it| (it.address, &it.bytes[..], it.writable)));
        let mut dispatch = Dispatch {
            target,
            kernel,
            launch,
            inputs: descriptor.inputs(),
            lds_bytes: descriptor
                .get(DescriptorField::GroupSegmentFixedSize)
                .saturating_add(launch.dynamic_lds),
            scratch_bytes: if has_scratch { (stack as u32).next_multiple_of(4) } else { 0 },
            buffers: vec![0; launch.args.len()],
            kernargs: 0,
            packet: 0,
            queue: memory.allocate("the queue".into(), queue(), false),
        };
        let kernargs = dispatch.place_arguments(&mut memory)?;
        if dispatch.lds_bytes > target.limits().lds_bytes {
            let (needed, limit) = (dispatch.lds_bytes, target.limits().lds_bytes);
            return Err(format!(
                "it needs {needed} bytes of LDS, and a work-group can have {limit}"
            ));
        }
        dispatch.kernargs = memory.allocate("the kernargs".into(), kernargs, false);
        dispatch.packet = memory.allocate("the dispatch packet".into(), dispatch.packet(), false);
        Ok((dispatch, memory))
    }

    fn place_arguments(&mut self, memory: &mut Memory) -> Result<Bytes, String> {
        let metadata = &self.kernel.metadata;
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
        let fixed_lds = self.kernel.descriptor.get(DescriptorField::GroupSegmentFixedSize);
        for (index, slot) in metadata.args.iter().enumerate() {
            let (offset, size) = (slot.offset as usize, slot.size as usize);
            if offset + size > kernargs.size() {
                return Err(format!("the metadata puts argument {index} outside the kernargs"));
            }
            let is_local = slot.kind == ValueKind::DynamicSharedPointer;
            let value = match (slot.kind, self.launch.args.get(index)) {
                (ValueKind::Hidden(hidden), _) => self.hidden(hidden, self.lds_bytes - fixed_lds),
                (_, Some(Argument::Value(bytes))) if bytes.len() == size => {
                    kernargs.fill(offset, bytes);
                    continue;
                }
                (_, Some(Argument::Buffer { size: length, init, .. })) if size == 8 => {
                    let mut contents: Vec<u8> =
                        init.iter().copied().cycle().take(*length as usize).collect();
                    contents.resize(*length as usize, 0);
                    self.buffers[index] = memory.allocate(
                        format!("argument {index}"),
                        Bytes::written(&contents),
                        true,
                    );
                    self.buffers[index]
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
            Hidden::QueuePtr => self.queue,
            _ => 0,
        }
    }

    fn packet(&self) -> Bytes {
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
            (PacketField::KernelObject, self.kernel.descriptor_address),
            (PacketField::KernargAddress, self.kernargs),
        ] {
            packet.write(field.offset() as usize, field.size() as usize, Tracked::known(value));
        }
        packet
    }

    pub fn workgroups(&self) -> impl Iterator<Item = [u32; 3]> {
        let [xs, ys, zs] =
            [0, 1, 2].map(|axis| self.launch.grid[axis].div_ceil(self.launch.block[axis].into()));
        (0..zs).flat_map(move |z| (0..ys).flat_map(move |y| (0..xs).map(move |x| [x, y, z])))
    }

    /// The VGPRs that the kernel may use: those that both its descriptor and its metadata declare.
    pub fn vgprs(&self) -> u32 {
        self.kernel.descriptor.vgprs().min(self.kernel.metadata.vgpr_count)
    }

    /// The same for SGPRs, with those that special registers take.
    pub fn sgprs(&self) -> u32 {
        let declared = self.kernel.metadata.sgpr_count;
        if self.target.has(Feature::SgprsLimitOccupancy) {
            self.kernel.descriptor.sgprs().min(declared)
        } else {
            declared
        }
    }

    pub fn occupancy(&self) -> u32 {
        let work_items = self.launch.block.iter().map(|&size| u32::from(size)).product();
        self.target.occupancy(
            self.sgprs(),
            self.kernel.descriptor.vgprs(),
            self.lds_bytes,
            work_items,
        )
    }

    /// The waves of a work-group, about to run. A group at the edge of the grid may be partial.
    pub fn waves(&self, workgroup: [u32; 3]) -> Vec<Wave> {
        let extent = [0, 1, 2].map(|axis| {
            let block = u32::from(self.launch.block[axis]);
            block.min(self.launch.grid[axis] - workgroup[axis] * block)
        });
        let count = extent.iter().product::<u32>().div_ceil(self.target.wave_size());
        (0..count).map(|index| self.wave(workgroup, extent, index, count)).collect()
    }

    fn wave(
        &self,
        workgroup: [u32; 3],
        [width, height, depth]: [u32; 3],
        index: u32,
        count: u32,
    ) -> Wave {
        let (target, size) = (&self.target, self.target.wave_size());
        let field = |field| self.kernel.descriptor.get(field);
        let mode = Mode::new(
            field(DescriptorField::FloatRoundMode32)
                | field(DescriptorField::FloatRoundMode1664) << 2,
            field(DescriptorField::FloatDenormMode32)
                | field(DescriptorField::FloatDenormMode1664) << 2,
            field(DescriptorField::Dx10Clamp) != 0,
            field(DescriptorField::IeeeMode) != 0,
        );
        let slice =
            (self.scratch_bytes * size).max(1).next_multiple_of(target.limits().scratch_granule);
        let scratch_offset = u64::from((index + 1) * slice);
        let scratch = Scratch::new(SCRATCH.start + scratch_offset, self.scratch_bytes);
        let mut wave = Wave::new(
            target,
            self.kernel.entry,
            self.kernel.descriptor.vgprs() as usize,
            mode,
            scratch,
        );
        let items = index * size..(width * height * depth).min((index + 1) * size);
        wave.set_scalar(Reg::EXEC, 2, Tracked::known(low_bits(items.len() as u32)));
        if target.has(Feature::ArchitectedFlatScratch) {
            wave.set_scalar(Reg::FLAT_SCRATCH, 2, Tracked::known(wave.scratch.base));
        }

        for &(input, place) in &self.inputs {
            let mut number_lanes = |id: &dyn Fn(u32) -> u32| {
                let vgpr = wave.vgpr_mut(place.reg);
                for (lane, item) in items.clone().enumerate() {
                    let below = vgpr.get(lane).bits & low_bits(place.shift.into());
                    vgpr.set(lane, Tracked::known(below | u64::from(id(item)) << place.shift));
                }
                None
            };
            let value = match input {
                Input::WorkitemIdX => number_lanes(&|item| item % width),
                Input::WorkitemIdY => number_lanes(&|item| item / width % height),
                Input::WorkitemIdZ => number_lanes(&|item| item / width / height),
                Input::PrivateSegmentBuffer => {
                    let descriptor = target.scratch_descriptor().with_base(SCRATCH.start);
                    for (at, dword) in (0..).zip(descriptor.dwords) {
                        wave.set_scalar(place.reg.offset(at), 1, Tracked::known(dword.into()));
                    }
                    None
                }
                Input::DispatchPtr => Some(self.packet),
                Input::QueuePtr => Some(self.queue),
                Input::KernargSegmentPtr => Some(self.kernargs),
                Input::DispatchId => Some(0),
                Input::FlatScratchInit => Some(flat_scratch_init(target, self.scratch_bytes)),
                Input::PrivateSegmentSize => Some(self.scratch_bytes.into()),
                Input::PrivateSegmentWavefrontOffset => Some(scratch_offset),
                Input::WorkgroupIdX => Some(workgroup[0].into()),
                Input::WorkgroupIdY => Some(workgroup[1].into()),
                Input::WorkgroupIdZ => Some(workgroup[2].into()),
                // The number of waves, and in the top bit whether this is the first.
                Input::WorkgroupInfo => Some(u64::from(index == 0) << 31 | u64::from(count)),
                _ => None,
            };
            if let Some(value) = value {
                wave.set_scalar(place.reg, place.dwords.min(2), Tracked::known(value));
            }
        }
        wave
    }

    pub fn check_results(&self, label: &str, memory: &mut Memory) -> Result<(), Error> {
        for (argument, (given, &address)) in self.launch.args.iter().zip(&self.buffers).enumerate()
        {
            if let Argument::Buffer { expect: Some(expectation), .. } = given
                && let Some(buffer) = memory.near(address)
                && let Some(Difference { element, got, wanted, failures }) =
                    expectation.compare(&buffer.bytes)
            {
                let mismatch =
                    Mismatch { launch: label.into(), argument, element, got, wanted, failures };
                return Err(Error::Mismatch(Box::new(mismatch)));
            }
        }
        Ok(())
    }
}

fn find_kernel<'a>(object: &'a CodeObject, name: &str) -> Result<&'a LoadedKernel, String> {
    object.kernels.iter().find(|kernel| kernel.metadata.name == name).ok_or_else(|| {
        let names = object.kernels.iter().map(|kernel| &kernel.metadata.name);
        match names.min_by_key(|other| strsim::levenshtein(name, other)) {
            Some(nearest) => format!("there is no kernel `{name}`; the nearest is `{nearest}`"),
            None => "the code object has no kernels".into(),
        }
    })
}

fn check_shape(launch: &Launch, kernel: &LoadedKernel) -> Result<(), String> {
    let block = launch.block.map(u32::from);
    let work_items: u64 = block.iter().map(|&size| u64::from(size)).product();
    let limit = kernel
        .metadata
        .max_flat_workgroup_size
        .min(kernel.descriptor.abi().target.limits().workgroup_size);
    if work_items == 0 || launch.grid.contains(&0) {
        return Err("`grid` and `block` are at least 1 on each axis".into());
    }
    if work_items > limit.into() {
        return Err(format!(
            "the block has {work_items} work-items, and the kernel takes at most {limit}"
        ));
    }
    match kernel.metadata.reqd_workgroup_size {
        Some(required) if required != block => {
            Err(format!("the kernel requires a block of {required:?}"))
        }
        _ => Ok(()),
    }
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
