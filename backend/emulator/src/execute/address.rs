//! The address that each lane of a memory instruction reaches.

use wavec_target::{Feature, Flags, Inst, Operand, Reg, Target, Unit};

use super::operand::Location;
use crate::driver::{PRIVATE_APERTURE, SCRATCH, SHARED_APERTURE};
use crate::meaning::low_bits;
use crate::wave::Wave;

const ADDRESS: &str = "an address";

#[derive(Clone, Copy)]
pub enum Place {
    /// Only `in_range` bytes from `address` pass a buffer's range check. The rest read as zero and
    /// are not written.
    Global {
        address: u64,
        in_range: u64,
    },
    Local(u32),
    Private(i64),
}

impl Place {
    fn global(address: u64) -> Place {
        Place::Global { address, in_range: u64::MAX }
    }
}

/// The fields of a buffer descriptor that untyped accesses use.
pub struct BufferDescriptor {
    pub base: u64,
    pub stride: u64,
    pub records: u64,
    /// Whether lanes are interleaved dword by dword, each adding its own number to the index.
    pub interleaved: bool,
}

impl BufferDescriptor {
    const BASE_BITS: u32 = 48;
    const STRIDE_BITS: u32 = 14;
    const SWIZZLE: u128 = 1 << 63;
    const ADD_LANE: u128 = 1 << 119;
    const INTERLEAVED: u128 = Self::SWIZZLE | Self::ADD_LANE;
    /// The number of lanes that are interleaved: 8, shifted left by this field.
    const INDEX_STRIDE: u32 = 117;

    pub fn for_scratch(wave_size: u32) -> u128 {
        let index_stride = u128::from((wave_size / 8).ilog2()) << Self::INDEX_STRIDE;
        u128::from(SCRATCH.start) | u128::from(u32::MAX) << 64 | Self::INTERLEAVED | index_stride
    }

    pub fn read(wave: &Wave, operand: Operand) -> Result<BufferDescriptor, String> {
        let reg =
            operand.register().filter(|reg| *reg != Reg::NULL).ok_or("it has no descriptor")?;
        let half =
            |reg| Location::Scalar { reg, dwords: 2 }.written(wave, 0, "a buffer descriptor");
        let (low, high) = (half(reg)?, half(reg.offset(2))?);
        let bits = u128::from(high) << 64 | u128::from(low);
        let index_stride = 8 << (bits >> Self::INDEX_STRIDE & 3);
        let interleaved = match bits & Self::INTERLEAVED {
            0 => false,
            Self::INTERLEAVED if index_stride == wave.size => true,
            _ => return Err("the emulator has no meaning for this descriptor's swizzle".into()),
        };
        Ok(BufferDescriptor {
            base: low & low_bits(Self::BASE_BITS),
            stride: low >> Self::BASE_BITS & low_bits(Self::STRIDE_BITS),
            records: high & low_bits(32),
            interleaved,
        })
    }
}

/// What the lanes of one instruction have in common.
pub struct Addressing {
    vector: Location,
    offset: i64,
    kind: Kind,
}

enum Kind {
    Local,
    /// `has_scratch` says whether FLAT_SCRATCH has been set up.
    Flat {
        has_scratch: bool,
    },
    Global {
        base: u64,
    },
    Scratch {
        base: u64,
        carry_bug: bool,
    },
    /// Scratch through a buffer descriptor, from this offset in each lane's own memory.
    Interleaved {
        base: i64,
    },
    Buffer {
        descriptor: BufferDescriptor,
        scalar_offset: u64,
        indexed: bool,
    },
}

impl Addressing {
    pub fn new(target: &Target, inst: &Inst, wave: &Wave) -> Result<Addressing, String> {
        let scalar = |at: usize| Location::bits(inst.srcs[at]).written(wave, 0, ADDRESS);
        let flat_scratch = wave.scalar(Reg::FLAT_SCRATCH, 2);
        let has_scratch = flat_scratch.unwritten == 0 && flat_scratch.bits == wave.scratch.base;
        let offset = i64::from(inst.mods.offset);
        let [has_vector, has_scalar] = [0, 1].map(|at| !inst.srcs[at].is_none());
        let kind = match inst.opcode.info().unit {
            Unit::Flat => Kind::Flat { has_scratch },
            Unit::Global => Kind::Global { base: scalar(1)? },
            Unit::Scratch if !has_scratch => return Err(NO_FLAT_SCRATCH.into()),
            Unit::Scratch => {
                let faults = target.has(Feature::NegativeScratchOffsetBug) && has_scalar
                    || target.has(Feature::NegativeUnalignedScratchOffsetBug)
                        && has_vector
                        && offset % 4 != 0;
                if offset < 0 && faults {
                    return Err("this processor mishandles that negative scratch offset".into());
                }
                let carry_bug = target.has(Feature::ScratchSwizzleBug) && has_vector && has_scalar;
                Kind::Scratch { base: scalar(1)?, carry_bug }
            }
            Unit::Buffer => {
                let (descriptor, scalar_offset) =
                    (BufferDescriptor::read(wave, inst.srcs[1])?, scalar(3)?);
                let indexed = inst.mods.has(Flags::IDXEN);
                if !descriptor.interleaved {
                    Kind::Buffer { descriptor, scalar_offset, indexed }
                } else {
                    let start = descriptor.base + scalar_offset;
                    let into_slice = start.wrapping_sub(wave.scratch.base) as i64;
                    if indexed
                        || !SCRATCH.contains(&start)
                        || into_slice % (4 * wave.size as i64) != 0
                    {
                        return Err(format!(
                            "out of bounds: the descriptor and scalar offset give {start:#x}, which is \
                             not a row of this wave's scratch at {:#x}",
                            wave.scratch.base
                        ));
                    }
                    Kind::Interleaved { base: into_slice / wave.size as i64 }
                }
            }
            _ => Kind::Local,
        };
        let offset = if inst.opcode.info().two_offsets() { 0 } else { offset };
        Ok(Addressing { vector: Location::bits(inst.srcs[0]), offset, kind })
    }

    /// The place `extra` bytes after the lane's address.
    #[inline]
    pub fn place(&self, wave: &Wave, lane: usize, extra: u32) -> Result<Place, String> {
        let vector = self.vector.written(wave, lane, ADDRESS)?;
        let offset = self.offset + i64::from(extra);
        let sum = vector.wrapping_add_signed(offset);
        Ok(match self.kind {
            Kind::Local => Place::Local(sum as u32),
            // The aperture is chosen before the offset is added.
            Kind::Flat { has_scratch } => match (vector >> 32) as u32 {
                SHARED_APERTURE => Place::Local(sum as u32),
                PRIVATE_APERTURE if has_scratch => Place::Private((sum as u32).into()),
                PRIVATE_APERTURE => return Err(NO_FLAT_SCRATCH.into()),
                _ => Place::global(sum),
            },
            Kind::Global { base } => Place::global(base.wrapping_add(sum)),
            Kind::Scratch { base, carry_bug } => {
                if carry_bug && vector % 4 + base.wrapping_add_signed(offset) % 4 >= 4 {
                    return Err(
                        "this processor mishandles a carry out of bit 1 of a scratch address"
                            .into(),
                    );
                }
                Place::Private(base as i64 + sum as i64)
            }
            Kind::Interleaved { base } => Place::Private(base + i64::from(sum as i32)),
            Kind::Buffer { ref descriptor, scalar_offset, indexed } => {
                let (index, within) =
                    if indexed { (vector & low_bits(32), vector >> 32) } else { (0, vector) };
                let within = within.wrapping_add_signed(offset) & low_bits(32);
                let from_base = scalar_offset + index * descriptor.stride + within;
                let in_range = match indexed && descriptor.stride != 0 {
                    true if index < descriptor.records => u64::MAX,
                    true => 0,
                    false => descriptor.records.saturating_sub(from_base),
                };
                Place::Global { address: descriptor.base + from_base, in_range }
            }
        })
    }
}

const NO_FLAT_SCRATCH: &str = "FLAT_SCRATCH does not hold the address of this wave's scratch";
