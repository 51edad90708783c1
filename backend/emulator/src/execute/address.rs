//! The address that each lane of a memory instruction reaches.

use wavec_target::{BufferField, Feature, Flags, Inst, Reg, Target, Unit};

use super::buffer::{Buffer, read_descriptor};
use super::operand::Location;
use crate::driver::{PRIVATE_APERTURE, SCRATCH, SHARED_APERTURE};
use crate::seeded::{Space, hash};
use crate::wave::{Scratch, Wave};

const ADDRESS: &str = "an address";
/// Where FLAT_SCRATCH is an offset, the address that the hardware adds it to.
const HIDDEN_SCRATCH_BASE: u64 = SCRATCH.start - (1 << 16);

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
    Seeded(Space, u64),
}

impl Place {
    fn global(address: u64) -> Place {
        Place::Global { address, in_range: u64::MAX }
    }

    #[inline]
    pub fn check_alignment(self, alignment: u64) -> Result<(), String> {
        let address = match self {
            Place::Local(offset) => offset.into(),
            Place::Global { address, .. } | Place::Seeded(_, address) => address,
            Place::Private(offset) => offset as u64,
        };
        match address & (alignment - 1) {
            0 => Ok(()),
            _ => Err(format!(
                "this processor needs the address {address:#x} aligned to {alignment} bytes"
            )),
        }
    }
}

/// What the lanes of one instruction have in common.
pub struct Addressing {
    vector: Location,
    offset: i64,
    kind: Kind,
}

enum Kind {
    /// `positive` says that an address with an immediate offset must not be negative.
    Local {
        limit: u64,
        size: u64,
        positive: bool,
    },
    /// `has_scratch` says whether FLAT_SCRATCH has been set up.
    Flat {
        has_scratch: bool,
        offset_bug: bool,
    },
    Global {
        base: u64,
    },
    Scratch {
        base: u64,
        carry_bug: bool,
        /// Whether each register may be negative.
        signed: bool,
    },
    /// Scratch through a buffer descriptor, from this offset in each lane's own memory.
    Interleaved {
        base: i64,
        positive: bool,
    },
    Buffer(Buffer),
    /// A buffer whose descriptor only names it, from this scalar offset.
    Named {
        descriptor: u64,
        base: u32,
        is_indexed: bool,
    },
    /// As `Interleaved`, where the wave's own offset is seeded too.
    SeededScratch {
        base: u32,
    },
}

impl Addressing {
    pub fn new(target: &Target, inst: &Inst, wave: &Wave) -> Result<Addressing, String> {
        let scalar = |at: usize| Location::bits(inst.srcs[at]).written(wave, 0, ADDRESS);
        let held = wave.scalar(Reg::FLAT_SCRATCH, 2);
        let has_scratch = held.unwritten == 0 && held.bits == flat_scratch(target, &wave.scratch);
        let offset = i64::from(inst.mods.offset);
        let [has_vector, has_scalar] = [0, 1].map(|at| !inst.srcs[at].is_none());
        let kind = match inst.opcode.info().unit {
            Unit::Flat => {
                Kind::Flat { has_scratch, offset_bug: target.has(Feature::FlatSegmentOffsetBug) }
            }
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
                let signed = target.has(Feature::SignedScratchAddresses);
                Kind::Scratch { base: scalar(1)?, carry_bug, signed }
            }
            Unit::Buffer => Kind::buffer(target, inst, wave, scalar(3)?)?,
            _ => {
                let m0 = Location::Scalar { reg: Reg::M0, dwords: 1 };
                let limit = match target.has(Feature::LdsNeedsM0) {
                    true => m0.written(wave, 0, "the limit of LDS")?,
                    false => u64::MAX,
                };
                Kind::Local {
                    limit,
                    size: inst.opcode.info().bytes.into(),
                    positive: target.has(Feature::LdsOffsetNeedsPositiveBase),
                }
            }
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
        let is_negative = (vector as i32) < 0;
        Ok(match self.kind {
            Kind::Local { positive: true, .. } if is_negative && offset != 0 => {
                return Err(
                    "this processor mishandles an offset from a negative LDS address".into()
                );
            }
            Kind::Local { limit, size, .. } if u64::from(sum as u32) + size > limit => {
                return Err(format!(
                    "out of bounds: {size} bytes at LDS address {} are not below M0, which is {limit}",
                    sum as u32
                ));
            }
            Kind::Local { .. } => Place::Local(sum as u32),
            // The aperture is chosen before the offset is added.
            Kind::Flat { has_scratch, offset_bug } => match (vector >> 32) as u32 {
                SHARED_APERTURE => Place::Local(sum as u32),
                PRIVATE_APERTURE if has_scratch => Place::Private((sum as u32).into()),
                PRIVATE_APERTURE => return Err(NO_FLAT_SCRATCH.into()),
                _ if offset_bug && offset != 0 => {
                    return Err(
                        "this processor ignores a flat access's offset in global memory".into()
                    );
                }
                _ => Place::global(sum),
            },
            Kind::Global { base } => Place::global(base.wrapping_add(sum)),
            Kind::Scratch { base, carry_bug, signed } => {
                if carry_bug && vector % 4 + base.wrapping_add_signed(offset) % 4 >= 4 {
                    return Err(
                        "this processor mishandles a carry out of bit 1 of a scratch address"
                            .into(),
                    );
                }
                let extend = |it: u64| if signed { (it as i32).into() } else { it as i64 };
                Place::Private(extend(base) + extend(vector) + offset)
            }
            Kind::Interleaved { positive: true, .. } if is_negative => {
                return Err(
                    "a negative vector offset fails this processor's range check on scratch".into(),
                );
            }
            Kind::Interleaved { base, .. } => Place::Private(base + i64::from(sum as i32)),
            Kind::Named { descriptor, base, is_indexed } => {
                let (index, vector) =
                    if is_indexed { (vector as u32, vector >> 32) } else { (0, vector) };
                let offset = base.wrapping_add(vector.wrapping_add_signed(offset) as u32);
                Place::Seeded(Space::Buffer { descriptor, index }, offset.into())
            }
            Kind::SeededScratch { base } => Place::Seeded(
                Space::Scratch { lane: lane as u8 },
                base.wrapping_add(sum as u32).into(),
            ),
            Kind::Buffer(ref buffer) => buffer.place(lane, vector, offset as u32)?,
        })
    }

    /// Whether the dwords of one access may lie apart.
    pub fn is_swizzled(&self) -> bool {
        matches!(&self.kind, Kind::Buffer(buffer) if buffer.is_swizzled())
    }
}

impl Kind {
    fn buffer(
        target: &Target,
        inst: &Inst,
        wave: &Wave,
        scalar_offset: u64,
    ) -> Result<Kind, String> {
        let mut descriptor = read_descriptor(target, wave, inst.srcs[1])?;
        if wave.observer.is_some() {
            let start = descriptor.base() + scalar_offset;
            // Plain pointers are reached through descriptors where there are no global instructions.
            if inst.mods.has(Flags::ADDR64) {
                return Ok(Kind::Global { base: start });
            }
            return Ok(match descriptor.with_base(0) == target.scratch_descriptor() {
                true => Kind::SeededScratch {
                    base: (descriptor.base() / (16 * wave.size as u64) * 16
                        + scalar_offset / wave.size as u64) as u32
                        & !3,
                },
                false => Kind::Named {
                    descriptor: hash(descriptor.dwords),
                    base: scalar_offset as u32,
                    is_indexed: inst.mods.has(Flags::IDXEN),
                },
            });
        } else if inst.mods.has(Flags::ADDR64) {
            // llc puts negative constants in the base of such an access, and so in these fields.
            descriptor = descriptor.with(BufferField::Swizzle, 0).with(BufferField::Stride, 0);
        }
        let (info, piece) = (inst.opcode.info(), descriptor.piece_bytes());
        let splits = target.buffer_field(BufferField::PieceSize).1.width == 0;
        if !splits && piece.is_some_and(|piece| u32::from(info.bytes) > piece) {
            return Err(
                "this processor does not split an access that is wider than a swizzled piece"
                    .into(),
            );
        }
        let start = descriptor.base() + scalar_offset;
        if !SCRATCH.contains(&descriptor.base()) && !SCRATCH.contains(&start) {
            return Ok(Kind::Buffer(Buffer::new(target, inst, &descriptor, scalar_offset)));
        }
        if descriptor.with_base(0) != target.scratch_descriptor() {
            return Err(format!(
                "the descriptor {:x?} is not one of scratch, which is {:x?} but for its base",
                descriptor.dwords,
                target.scratch_descriptor().dwords
            ));
        }
        let into_slice = start.wrapping_sub(wave.scratch.base) as i64;
        if inst.mods.has(Flags::IDXEN | Flags::ADDR64)
            || !SCRATCH.contains(&start)
            || into_slice % (4 * wave.size as i64) != 0
        {
            return Err(format!(
                "out of bounds: the descriptor and scalar offset give {start:#x}, which is \
                 not a row of this wave's scratch at {:#x}",
                wave.scratch.base
            ));
        }
        let positive = target.has(Feature::PrivateRangeChecked);
        Ok(Kind::Interleaved { base: into_slice / wave.size as i64, positive })
    }
}

/// The value that a launch gives as the start of all waves' scratch, from which FLAT_SCRATCH is made.
pub fn flat_scratch_init(target: &Target, bytes_per_lane: u32) -> u64 {
    match target.has(Feature::FlatScratchIsPointer) {
        true => SCRATCH.start,
        false => u64::from(bytes_per_lane) << 32 | (SCRATCH.start - HIDDEN_SCRATCH_BASE),
    }
}

/// What FLAT_SCRATCH must hold: an address, or a size and above it an offset in units of 256 bytes.
fn flat_scratch(target: &Target, scratch: &Scratch) -> u64 {
    match target.has(Feature::FlatScratchIsPointer) {
        true => scratch.base,
        false => {
            (scratch.base - HIDDEN_SCRATCH_BASE) >> 8 << 32 | u64::from(scratch.bytes_per_lane)
        }
    }
}

const NO_FLAT_SCRATCH: &str = "FLAT_SCRATCH does not hold the address of this wave's scratch";
