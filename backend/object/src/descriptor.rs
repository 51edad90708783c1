//! The kernel descriptor: what the command processor reads to start a kernel.
//!
//! The description lists its fields. A descriptor is their values, which are packed into bytes,
//! printed as directives, or read back. The distance to the code is a relocation, and is not here.
//!
//! The same values describe a shader, and a kernel under an OS that has no descriptors.

use crate::Error;
use std::fmt::Write;
use wavec_target::Feature;
use wavec_target::abi::{Abi, DescriptorField, Input, Place};

#[derive(Clone, Debug)]
pub struct KernelDescriptor {
    abi: Abi,
    values: [u32; DescriptorField::ALL.len()],
}

/// The registers that a kernel and its callees use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterCounts {
    /// One more than the highest numbered register.
    pub sgprs: u32,
    pub vgprs: u32,
    pub agprs: u32,
    pub vcc: bool,
    pub flat_scratch: bool,
}

impl RegisterCounts {
    /// The VGPRs, with the AGPRs where they are in the same file.
    pub fn all_vgprs(&self, abi: &Abi) -> u32 {
        abi.target.all_vgprs(self.vgprs.max((self.agprs > 0).into()), self.agprs)
    }

    /// The SGPRs, with those that the special registers take from the same file.
    pub fn all_sgprs(&self, abi: &Abi) -> u32 {
        match abi.target.has(Feature::SgprInitBug) {
            true => abi.target.limits().sgprs_per_wave,
            false => self.sgprs + abi.target.extra_sgprs(self.vcc, self.flat_scratch),
        }
    }
}

pub(crate) fn largest(width: u8) -> u32 {
    ((1u64 << width) - 1) as u32
}

/// `value` in its place in a word.
pub(crate) fn fit(field: DescriptorField, value: u32, bit: u8, width: u8) -> Result<u32, Error> {
    match value <= largest(width) {
        true => Ok(value << bit),
        false => Err(Error(format!("{value} is too much for the descriptor's `{}`", field.name()))),
    }
}

impl KernelDescriptor {
    /// The descriptor whose fields are all zero, but for the wave size.
    pub fn new(abi: Abi) -> Self {
        let mut descriptor = Self { abi, values: [0; DescriptorField::ALL.len()] };
        descriptor.set(DescriptorField::WavefrontSize32, abi.target.wave_size() == 32);
        descriptor
    }

    /// The ABI that it belongs to, whose target has the kernel's wave size.
    pub fn abi(&self) -> &Abi {
        &self.abi
    }

    pub fn get(&self, field: DescriptorField) -> u32 {
        self.values[field as usize]
    }

    /// A field that this target lacks is left out of the bytes and the directives.
    pub fn set(&mut self, field: DescriptorField, value: impl Into<u32>) {
        self.values[field as usize] = value.into();
    }

    /// As [`Self::set`], for a hint that may stop at the most that its field holds.
    pub fn set_saturated(&mut self, field: DescriptorField, value: u32) {
        let row = self.abi.descriptor_fields().find(|row| row.field == field);
        self.set(field, value.min(row.map_or(0, |row| largest(row.width))));
    }

    pub fn set_registers(&mut self, counts: RegisterCounts) {
        use DescriptorField::*;
        let limits = self.abi.target.limits();
        self.set(NextFreeVgpr, counts.all_vgprs(&self.abi).max(1));
        self.set(AccumOffset, counts.vgprs.max(1).next_multiple_of(limits.first_agpr_granule));
        self.set(AgprCount, counts.agprs);
        // An assembler that cannot be told of the special SGPRs adds the most that there can be.
        let is_assumed = self.abi.target.has(Feature::SgprsLimitOccupancy)
            && !self.abi.descriptor_fields().any(|row| row.field == ReserveFlatScratch);
        let rest = counts.all_sgprs(&self.abi).saturating_sub(limits.sgprs_for_flat_scratch);
        self.set(NextFreeSgpr, if is_assumed { rest } else { counts.sgprs });
        self.set(SgprCount, counts.all_sgprs(&self.abi));
        self.set(ReserveVcc, counts.vcc);
        self.set(ReserveFlatScratch, counts.flat_scratch);
        self.count_blocks();
    }

    /// Sets the fields that hold the counts of registers in granules.
    pub(crate) fn count_blocks(&mut self) {
        use DescriptorField::*;
        let limits = self.abi.target.limits();
        for (blocks, count, granule) in [
            (VgprBlocks, NextFreeVgpr, limits.vgpr_encoding_granule),
            (AccumBlocks, AccumOffset, limits.first_agpr_granule),
            (SgprBlocks, SgprCount, limits.sgpr_encoding_granule),
        ] {
            self.set(blocks, self.get(count).max(1).div_ceil(granule) - 1);
        }
    }

    /// Where the AGPRs start among [`Self::vgprs`], if the two share a file.
    pub fn first_agpr(&self) -> Option<u32> {
        let (target, blocks) = (&self.abi.target, self.get(DescriptorField::AccumBlocks) + 1);
        target.has(Feature::UnifiedVgprs).then_some(blocks * target.limits().first_agpr_granule)
    }

    /// The VGPRs that it asks for.
    pub fn vgprs(&self) -> u32 {
        (self.get(DescriptorField::VgprBlocks) + 1) * self.abi.target.limits().vgpr_encoding_granule
    }

    /// The SGPRs that it asks for, special ones included; all, where every wave has all.
    pub fn sgprs(&self) -> u32 {
        let limits = self.abi.target.limits();
        match self.abi.target.has(Feature::SgprsLimitOccupancy) {
            true => (self.get(DescriptorField::SgprBlocks) + 1) * limits.sgpr_encoding_granule,
            false => limits.sgprs + limits.sgprs_for_vcc,
        }
    }

    /// The registers that the hardware sets before the kernel starts.
    pub fn inputs(&self) -> Vec<(Input, Place)> {
        let user_sgprs = Some(self.get(DescriptorField::UserSgprCount));
        let inputs = self.abi.place_kernel_inputs(|it| self.get(it.field) >= it.level, user_sgprs);
        inputs.placed.iter().map(|(placed, _)| (placed.input, placed.place)).collect()
    }

    /// It fails if a value does not fit its field.
    pub fn to_bytes(&self) -> Result<Vec<u8>, Error> {
        let mut bytes = vec![0; self.abi.os.descriptor.size as usize];
        for row in self.abi.descriptor_fields().filter(|row| row.width != 0) {
            let bits = fit(row.field, self.get(row.field), row.bit, row.width)?;
            let word = bytes[row.word as usize..].iter_mut().zip(bits.to_le_bytes());
            word.for_each(|(byte, bits)| *byte |= bits);
        }
        Ok(bytes)
    }

    /// `None` if there are too few bytes.
    pub fn from_bytes(abi: Abi, bytes: &[u8]) -> Option<Self> {
        let bytes = bytes.get(..abi.os.descriptor.size as usize)?;
        let mut descriptor = Self { abi, values: [0; DescriptorField::ALL.len()] };
        for row in abi.descriptor_fields() {
            let word = u32::from_le_bytes(*bytes[row.word as usize..].first_chunk()?);
            descriptor.set(row.field, word >> row.bit & largest(row.width));
        }
        descriptor.set(DescriptorField::AccumOffset, descriptor.first_agpr().unwrap_or(0));
        descriptor.with_stated_wave_size()
    }

    pub(crate) fn with_stated_wave_size(mut self) -> Option<Self> {
        let lanes = if self.get(DescriptorField::WavefrontSize32) != 0 { 32 } else { 64 };
        self.abi.target = self.abi.target.with_wave_size(lanes)?;
        Some(self)
    }

    /// Appends what stands between `.amdhsa_kernel` and its end.
    pub fn print(&self, out: &mut String) {
        for row in self.abi.descriptor_fields() {
            let value = self.get(row.field);
            if let Some(directive) = row.directive.filter(|_| value != 0 || !row.is_rare) {
                _ = writeln!(out, "\t\t.amdhsa_{directive} {value}");
            }
        }
    }
}
