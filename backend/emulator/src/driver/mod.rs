//! What a driver and the hardware's dispatcher do for a launch: its memory, then each wave's initial
//! registers, and at the end the comparison with what the launch expects.
//!
//! Only what the ABI promises is written.

mod buffers;
mod kernel;
mod outputs;
mod seeded;
mod shader;
mod unlinked;

use std::ops::Range;

use wavec_object::{CodeObject, KernelDescriptor, LoadedProgram};
use wavec_target::abi::{DescriptorField, Input, Place};
use wavec_target::{Feature, Reg, Target};

pub use unlinked::symbol;

use crate::check::Declared;
use crate::execute::flat_scratch_init;
use crate::expect::{Difference, Expectation};
use crate::launch::{Launch, Literal};
use crate::meaning::{Mode, low_bits};
use crate::memory::Memory;
use crate::unwritten::Tracked;
use crate::wave::{Scratch, Wave};
use crate::{Error, Mismatch};
use buffers::Dword;
use outputs::Outputs;

/// The high halves of flat addresses in LDS and in scratch.
pub const SHARED_APERTURE: u32 = 0x1000_0000;
pub const PRIVATE_APERTURE: u32 = 0x2000_0000;
/// Where the waves' scratch is. Adding any wave's offset to the start carries into the high half.
pub const SCRATCH: Range<u64> = 0x7dff_ffff_ff00..0x7e01_0000_0000;
/// What each lane gets beyond the fixed size, if the kernel cannot bound its stack.
const DYNAMIC_STACK_BYTES: u32 = 16 << 10;

pub struct Dispatch<'a> {
    /// With the program's wave size.
    pub target: Target,
    launch: &'a Launch,
    values: KernelDescriptor,
    entry: u64,
    /// The address after a shader's last instruction.
    pub end: Option<u64>,
    pub declared: Declared,
    pub lds_bytes: u32,
    scratch_bytes: u32,
    inputs: Vec<(Input, Place)>,
    /// The values of the inputs that the driver has set up memory for.
    pointers: Vec<(Input, u64)>,
    /// The registers that a shader's launch sets.
    arguments: Vec<(Reg, Dword)>,
    /// The SGPRs that the firmware fills from the kernargs.
    preloaded: Vec<(Reg, Tracked)>,
    /// The name and address of each buffer that is checked.
    expected: Vec<(String, u64, &'a Expectation)>,
    /// The address of each argument's buffer, if it is from the caller's memory.
    pub host_buffers: Vec<Option<u64>>,
    outputs: Outputs,
}

/// Where a wave is in its launch.
pub struct Position {
    workgroup: [u32; 3],
    /// The work-group's size. One at the edge of the grid may be partial.
    extent: [u32; 3],
    /// Among the work-group's waves, and their number.
    index: u32,
    count: u32,
    /// Among the work-group's work-items.
    items: Range<u32>,
    /// Among all those of the launch, counting every work-group as whole.
    wave: u64,
    first_item: u64,
}

impl Position {
    /// The id that `input` holds in a lane.
    fn id(&self, input: Input, lane: usize) -> Option<u32> {
        let (item, [width, height, _]) = (self.items.start + lane as u32, self.extent);
        Some(match input {
            Input::WorkitemIdX => item % width,
            Input::WorkitemIdY => item / width % height,
            Input::WorkitemIdZ => item / width / height,
            Input::WorkgroupIdX => self.workgroup[0],
            Input::WorkgroupIdY => self.workgroup[1],
            Input::WorkgroupIdZ => self.workgroup[2],
            _ => return None,
        })
    }
}

impl<'a> Dispatch<'a> {
    pub fn new(object: &CodeObject, launch: &'a Launch) -> Result<(Self, Memory), String> {
        let segments = object.segments.iter();
        let mut memory =
            Memory::with_segments(segments.map(|it| (it.address, &it.bytes[..], it.writable)));
        let dispatch = match (&object.reports, &launch.shader) {
            (None, None) => Self::kernel(object, launch, &mut memory),
            (None, Some(_)) => Err("the code object's OS has no shaders".into()),
            (Some(reports), None) => Self::unlinked_kernel(object, reports, launch, &mut memory),
            (Some(reports), Some(it)) => Self::shader(object, reports, launch, it, &mut memory),
        }?;
        let (needed, limit) = (dispatch.lds_bytes, dispatch.target.limits().lds_bytes);
        if needed > limit {
            return Err(format!(
                "it needs {needed} bytes of LDS, and a work-group can have {limit}"
            ));
        }
        Ok((dispatch, memory))
    }

    /// A dispatch with no inputs yet, of at most `most_items` work-items in a work-group.
    fn with_values(
        launch: &'a Launch,
        values: KernelDescriptor,
        entry: u64,
        most_items: u32,
        first_agpr: Option<u32>,
    ) -> Result<Self, String> {
        let cu_mode = values.get(DescriptorField::WorkgroupProcessorMode) == 0;
        let target = values.abi().target.with_feature(Feature::CuMode, cu_mode);
        // The hardware has the halves, whether or not the code's assembler knew of them.
        let target = target.with_feature(Feature::True16, target.has(Feature::HalfRegisters));
        let (items, limit) = (launch.block_items(), most_items.min(target.limits().workgroup_size));
        if items == 0 || launch.grid.contains(&0) {
            return Err("`grid` and `block` are at least 1 on each axis".into());
        } else if items > limit.into() {
            return Err(format!(
                "the block has {items} work-items, and the kernel takes at most {limit}"
            ));
        }
        let is_dynamic = values.get(DescriptorField::UsesDynamicStack) != 0;
        let dynamic =
            launch.dynamic_stack.unwrap_or(if is_dynamic { DYNAMIC_STACK_BYTES } else { 0 });
        let stack =
            u64::from(values.get(DescriptorField::PrivateSegmentFixedSize)) + u64::from(dynamic);
        if stack * u64::from(target.wave_size()) > target.limits().scratch_bytes_per_wave.into() {
            return Err(format!(
                "{stack} bytes of scratch for each lane are more than a wave can have"
            ));
        }
        let has_scratch = values.get(DescriptorField::EnablePrivateSegment) != 0;
        Ok(Dispatch {
            target,
            launch,
            entry,
            end: None,
            declared: Declared::new(&target, values.sgprs(), values.vgprs(), first_agpr),
            lds_bytes: values
                .get(DescriptorField::GroupSegmentFixedSize)
                .saturating_add(launch.dynamic_lds),
            scratch_bytes: if has_scratch { (stack as u32).next_multiple_of(4) } else { 0 },
            values,
            inputs: Vec::new(),
            pointers: Vec::new(),
            arguments: Vec::new(),
            preloaded: Vec::new(),
            expected: Vec::new(),
            host_buffers: Vec::new(),
            outputs: Outputs::default(),
        })
    }

    fn of_program(launch: &'a Launch, program: &LoadedProgram) -> Result<Self, String> {
        let (values, entry) = (program.values.clone(), program.code.start);
        let first_agpr = program.stated(DescriptorField::AccumOffset).and(values.first_agpr());
        let mut dispatch = Self::with_values(launch, values, entry, u32::MAX, first_agpr)?;
        let count = |field| program.stated(field).unwrap_or(u32::MAX);
        let (sgprs, vgprs) =
            (count(DescriptorField::SgprCount), count(DescriptorField::NextFreeVgpr));
        dispatch.declared.limit(sgprs, vgprs, u32::MAX);
        let files = 1 + u32::from(dispatch.target.has(Feature::UnifiedVgprs));
        match dispatch.declared.vgprs {
            asked if asked > files * dispatch.target.limits().vgprs => {
                Err(format!("it asks for {asked} VGPRs, more than a wave can have"))
            }
            _ => Ok(dispatch),
        }
    }

    fn pointer(&self, input: Input) -> Option<u64> {
        self.pointers.iter().find(|it| it.0 == input).map(|it| it.1)
    }

    fn group_counts(&self) -> [u32; 3] {
        [0, 1, 2].map(|axis| self.launch.grid[axis].div_ceil(self.launch.block[axis].into()))
    }

    pub fn workgroups(&self) -> impl Iterator<Item = [u32; 3]> {
        let [xs, ys, zs] = self.group_counts();
        (0..zs).flat_map(move |z| (0..ys).flat_map(move |y| (0..xs).map(move |x| [x, y, z])))
    }

    pub fn occupancy(&self) -> u32 {
        let work_items = self.launch.block_items() as u32;
        self.target.occupancy(self.declared.sgprs, self.values.vgprs(), self.lds_bytes, work_items)
    }

    /// The waves of a work-group.
    pub fn positions(&self, workgroup: [u32; 3]) -> Vec<Position> {
        let extent = [0, 1, 2].map(|axis| {
            let block = u32::from(self.launch.block[axis]);
            block.min(self.launch.grid[axis] - workgroup[axis] * block)
        });
        let axes = workgroup.into_iter().zip(self.group_counts()).rev();
        let number = axes.fold(0, |number, (at, count)| number * u64::from(count) + u64::from(at));
        let (size, whole) = (self.target.wave_size(), self.launch.block_items());
        let items: u32 = extent.iter().product();
        let count = items.div_ceil(size);
        let position = |index: u32| Position {
            workgroup,
            extent,
            index,
            count,
            items: index * size..items.min((index + 1) * size),
            wave: number * whole.div_ceil(size.into()) + u64::from(index),
            first_item: number * whole + u64::from(index * size),
        };
        (0..count).map(position).collect()
    }

    /// What `dword` is in a lane, or else in the wave.
    fn literal(&self, dword: &Dword, at: &Position, lane: Option<usize>) -> Option<Literal> {
        match dword {
            Dword::Id(id) => {
                at.id(*id, lane.unwrap_or(0)).map(|bits| Literal { bits, is_float: false })
            }
            Dword::Literals(all) => {
                let index = lane.map_or(at.wave, |lane| at.first_item + lane as u64);
                all[(index % all.len() as u64) as usize]
            }
        }
    }

    fn mode(&self) -> Mode {
        use DescriptorField::*;
        let field = |field| self.values.get(field);
        let rounding = field(FloatRoundMode32) | field(FloatRoundMode1664) << 2;
        let denormals = field(FloatDenormMode32) | field(FloatDenormMode1664) << 2;
        match self.target.has(Feature::ModeHasIeeeBits) {
            true => Mode::new(rounding, denormals, field(Dx10Clamp) != 0, field(IeeeMode) != 0),
            false => Mode::with_fixed_nans(rounding, denormals),
        }
    }

    /// A wave that is about to run.
    pub fn wave(&self, at: &Position) -> Wave {
        let (target, size, index) = (&self.target, self.target.wave_size(), at.index);
        let slice =
            (self.scratch_bytes * size).max(1).next_multiple_of(target.limits().scratch_granule);
        let scratch_offset = u64::from((index + 1) * slice);
        let scratch = Scratch::new(SCRATCH.start + scratch_offset, self.scratch_bytes);
        let mut wave = Wave::new(target, self.entry, &self.declared, self.mode(), scratch);
        wave.index = index as usize;
        let lanes = 0..at.items.len();
        wave.set_scalar(Reg::EXEC, 2, Tracked::known(low_bits(lanes.len() as u32)));
        if target.has(Feature::ArchitectedFlatScratch) {
            wave.set_scalar(Reg::FLAT_SCRATCH, 2, Tracked::known(wave.scratch.base));
        }

        for &(input, place) in &self.inputs {
            let value = match input {
                _ if place.reg.is_vgpr() => {
                    let vgpr = wave.vgpr_mut(place.reg);
                    for (lane, id) in lanes.clone().filter_map(|it| Some((it, at.id(input, it)?))) {
                        vgpr.set(lane, insert(vgpr.get(lane), place, id.into()));
                    }
                    None
                }
                Input::PrivateSegmentBuffer => {
                    let descriptor = target.scratch_descriptor().with_base(SCRATCH.start);
                    for (at, dword) in (0..).zip(descriptor.dwords) {
                        wave.set_scalar(place.reg.offset(at), 1, Tracked::known(dword.into()));
                    }
                    None
                }
                Input::DispatchId => Some(0),
                Input::WaveId => Some(index.into()),
                Input::FlatScratchInit => Some(flat_scratch_init(target, self.scratch_bytes)),
                Input::PrivateSegmentSize => Some(self.scratch_bytes.into()),
                Input::PrivateSegmentWavefrontOffset => Some(scratch_offset),
                // The number of waves, and in the top bit whether this is the first.
                Input::WorkgroupInfo => Some(u64::from(index == 0) << 31 | u64::from(at.count)),
                _ => self.pointer(input).or(at.id(input, 0).map(u64::from)),
            };
            if let Some(value) = value {
                let value = insert(wave.scalar(place.reg, 1), place, value);
                wave.set_scalar(place.reg, place.dwords.min(2), value);
            }
        }
        self.preloaded.iter().for_each(|&(reg, value)| wave.set_scalar(reg, 1, value));
        for &(reg, ref dword) in &self.arguments {
            let value = |lane| Some(Tracked::known(self.literal(dword, at, lane)?.bits.into()));
            if reg.is_vgpr() {
                let values = lanes.clone().filter_map(|lane| Some((lane, value(Some(lane))?)));
                values.for_each(|(lane, value)| wave.vgpr_mut(reg).set(lane, value));
            } else if let Some(value) = value(None) {
                wave.set_scalar(reg, 1, value);
            }
        }
        wave
    }

    pub fn check_buffers(&self, label: &str, memory: &mut Memory) -> Result<(), Error> {
        for (name, address, expectation) in &self.expected {
            if let Some(buffer) = memory.near(*address)
                && let Some(Difference { element, got, wanted, failures }) =
                    expectation.compare(&buffer.bytes)
            {
                let place = format!("{name}, element {element}");
                let mismatch = Mismatch { launch: label.into(), place, got, wanted, failures };
                return Err(Error::Mismatch(Box::new(mismatch)));
            }
        }
        Ok(())
    }
}

/// A register once it has an input. One that shares it clears the bits above, which later ones fill.
fn insert(old: Tracked, place: Place, value: u64) -> Tracked {
    Tracked::known(value << place.shift).merge(old, low_bits(place.shift.into()))
}

/// The message for a `name` that is none of `known`.
fn not_among<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> String {
    let nearest = known.min_by_key(|other| strsim::levenshtein(name, other));
    let hint = nearest.map(|nearest| format!("; the nearest is `{nearest}`")).unwrap_or_default();
    format!("there is no {what} `{name}`{hint}")
}
