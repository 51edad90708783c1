//! From the directives of assembly to a kernel's descriptor or header, and back.

use crate::KernelDescriptor;
use crate::descriptor::largest;
use wavec_target::Feature;
use wavec_target::abi::DescriptorField::{self, *};
use wavec_target::abi::{Abi, DescriptorRow, HeaderRow, KernelHeader, Role, RoleKind};

/// A descriptor cannot be made without these, where it has them.
const REQUIRED: [DescriptorField; 3] = [NextFreeVgpr, NextFreeSgpr, AccumOffset];
const DWORD_BYTES: u32 = 4;

/// What is wrong with the directives of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BadDirective {
    /// Of the one at fault; `None` if it is missing.
    pub index: Option<usize>,
    pub cause: String,
}

pub(crate) fn kernel_role() -> Option<&'static Role> {
    Role::all().iter().find(|role| role.kind == RoleKind::Kernel)
}

impl KernelDescriptor {
    /// What a kernel has that states nothing.
    pub fn with_defaults(abi: Abi) -> Self {
        let (mut descriptor, target) = (Self::new(abi), abi.target);
        for row in abi.descriptor_fields().filter(|row| row.default != 0) {
            descriptor.set(row.field, row.default);
        }
        let spans = target.has(Feature::WorkgroupProcessors) && !target.has(Feature::CuMode);
        descriptor.set(WorkgroupProcessorMode, spans);
        descriptor.set(TgSplit, target.has(Feature::TgSplit));
        descriptor.set(ReserveXnackMask, target.has(Feature::Xnack));
        descriptor
    }

    /// Of a descriptor [`Self::with_defaults`]: the value of a field, unless that follows from others.
    pub fn default_of(&self, field: DescriptorField) -> Option<u32> {
        (!REQUIRED.contains(&field) && !matches!(field, UserSgprCount | ReserveXnackMask))
            .then(|| self.get(field))
    }

    fn has(&self, field: DescriptorField) -> bool {
        self.abi().descriptor_fields().any(|row| row.field == field)
    }

    /// The special SGPRs that an assembler adds. One that cannot be told of them adds the most that there can be.
    fn reserved_sgprs(&self) -> u32 {
        let target = self.abi().target;
        match self.has(ReserveFlatScratch) {
            true => {
                target.extra_sgprs(self.get(ReserveVcc) != 0, self.get(ReserveFlatScratch) != 0)
            }
            false => target.limits().sgprs_for_flat_scratch,
        }
    }

    /// The bytes of the descriptor that has these directives.
    pub fn assemble(abi: Abi, stated: &[(&DescriptorRow, i64)]) -> Result<Vec<u8>, BadDirective> {
        let index_of = |field| stated.iter().position(|it| it.0.field == field);
        let mut descriptor = Self::with_defaults(abi);
        for &(row, value) in stated {
            let is_switch = matches!(row.field, ReserveVcc | ReserveFlatScratch | ReserveXnackMask);
            let most = if row.width > 0 {
                largest(row.width)
            } else if is_switch {
                1
            } else {
                u16::MAX.into()
            };
            let Some(value) = u32::try_from(value).ok().filter(|&it| it <= most) else {
                let cause = format!("the value must be from 0 to {most}, not {value}");
                return Err(BadDirective { index: index_of(row.field), cause });
            };
            descriptor.set(row.field, value);
        }
        if let Some(field) =
            REQUIRED.into_iter().find(|&it| descriptor.has(it) && index_of(it).is_none())
        {
            return Err(BadDirective {
                index: None,
                cause: format!("the kernel needs `.amdhsa_{}`", field.name()),
            });
        }
        let mut descriptor = descriptor
            .with_stated_wave_size()
            .expect("only a processor with both sizes states one");
        let enabled = abi.enabled_user_sgprs(|rule| descriptor.get(rule.field) >= rule.level);
        let user_sgprs = enabled + descriptor.get(UserSgprKernargPreloadLength);
        if index_of(UserSgprCount).is_none() {
            descriptor.set(UserSgprCount, user_sgprs);
        }
        descriptor.set(SgprCount, descriptor.get(NextFreeSgpr) + descriptor.reserved_sgprs());
        descriptor
            .check(user_sgprs)
            .map_err(|(field, cause)| BadDirective { index: index_of(field), cause })?;
        let most = abi.target.limits().sgprs_per_wave;
        if abi.target.has(Feature::SgprInitBug) || descriptor.get(SgprCount) > most {
            descriptor.set(SgprCount, most);
        }
        descriptor.count_blocks();
        descriptor.to_bytes().map_err(|error| BadDirective { index: None, cause: error.0 })
    }

    /// Whether the values agree with each other and with the target.
    fn check(&self, user_sgprs: u32) -> Result<(), (DescriptorField, String)> {
        let (target, limits) = (self.abi().target, self.abi().target.limits());
        let at_most = |field, most: u32, why: &str| match self.get(field) {
            value if value > most => {
                Err((field, format!("the value may be at most {most}{why}, not {value}")))
            }
            _ => Ok(()),
        };
        let agprs = if target.has(Feature::UnifiedVgprs) { limits.vgprs } else { 0 };
        at_most(NextFreeVgpr, limits.vgprs + agprs, "")?;
        if target.has(Feature::SgprsLimitOccupancy) {
            at_most(NextFreeSgpr, limits.sgprs, "")?;
            // Special SGPRs that are only assumed give way to those that are stated.
            if self.has(ReserveFlatScratch) {
                let rest = limits.sgprs_per_wave - self.reserved_sgprs();
                at_most(NextFreeSgpr, rest, " beside the special SGPRs")?;
            }
        }
        if self.has(AccumOffset) {
            let granule = limits.first_agpr_granule;
            if self.get(AccumOffset) == 0 || !self.get(AccumOffset).is_multiple_of(granule) {
                return Err((
                    AccumOffset,
                    format!("the value must be a multiple of {granule}, and not 0"),
                ));
            }
            let vgprs = self.get(NextFreeVgpr).clamp(1, limits.vgprs).next_multiple_of(granule);
            at_most(AccumOffset, vgprs, " with these VGPRs")?;
        }
        if target.wave_size() == 32 {
            at_most(SharedVgprCount, 0, " with 32 lanes")?;
        }
        if self.get(KernargSize) != 0 {
            let dwords = (self.get(KernargSize) / DWORD_BYTES)
                .saturating_sub(self.get(UserSgprKernargPreloadOffset));
            at_most(UserSgprKernargPreloadLength, dwords, " with these arguments")?;
        }
        if self.get(UserSgprCount) < user_sgprs {
            return Err((
                UserSgprCount,
                format!("the kernel's inputs take {user_sgprs} user SGPRs"),
            ));
        } else if (self.get(ReserveXnackMask) != 0) != target.has(Feature::Xnack) {
            return Err((
                ReserveXnackMask,
                "the value must agree with the target's `xnack`".into(),
            ));
        }
        Ok(())
    }

    /// Sets, in a descriptor that was read from bytes, the directives from which those bytes are made again.
    pub(crate) fn restate_counts(&mut self) {
        let target = self.abi().target;
        self.set(NextFreeVgpr, self.vgprs());
        self.set(ReserveXnackMask, target.has(Feature::Xnack));
        let rest = self.sgprs().saturating_sub(self.reserved_sgprs());
        if rest > target.limits().sgprs {
            self.set(ReserveVcc, true);
            self.set(ReserveFlatScratch, true);
        }
        self.set(
            NextFreeSgpr,
            self.sgprs().saturating_sub(self.reserved_sgprs()).min(target.limits().sgprs),
        );
    }

    /// The bytes of the header that has these directives.
    pub fn assemble_header(
        abi: Abi,
        header: &KernelHeader,
        stated: &[(&HeaderRow, i64)],
    ) -> Result<Vec<u8>, BadDirective> {
        let mut values = Self::with_defaults(abi);
        let version =
            [VersionMajor, VersionMinor, VersionStepping].into_iter().zip(abi.target.version());
        version.for_each(|(field, number)| values.set(field, number));
        values.set(WavefrontSizeLog2, abi.target.wave_size().ilog2());
        values.set(KernargAlignmentLog2, abi.os.kernarg_alignment.ilog2());
        for field in [MemoryOrdered, ForwardProgress] {
            values.set(field, abi.target.has(Feature::WorkgroupProcessors));
        }
        let role = kernel_role().expect("an OS with headers has kernels");
        let mut words = values
            .to_header(header, role)
            .map_err(|error| BadDirective { index: None, cause: error.0 })?;
        for (index, &(row, value)) in stated.iter().enumerate() {
            let most = largest(row.width);
            let least = if u32::from(row.width) == u32::BITS { i32::MIN.into() } else { 0 };
            if !(least..=most.into()).contains(&value) {
                let cause = format!("the value must be from {least} to {most}, not {value}");
                return Err(BadDirective { index: Some(index), cause });
            }
            let word = &mut words[(row.word / DWORD_BYTES) as usize];
            *word = *word & !(most << row.bit) | (value as u32) << row.bit;
        }
        Ok(words.into_iter().flat_map(u32::to_le_bytes).collect())
    }
}
