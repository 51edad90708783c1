//! The facts of a processor by which a program chooses how to write its kernels.

use crate::Error;
use wavec_target::{Feature, Opcode, Target};

/// The names of the processors that can be compiled for.
pub fn processors() -> impl Iterator<Item = &'static str> + Clone {
    Target::names().iter().copied()
}

/// A processor, with one of its wave sizes.
///
/// ```
/// let processor = wavec::Processor::named("gfx942")?;
/// assert_eq!((processor.wave_size(), processor.lds_bytes()), (64, 65536));
/// assert!(processor.has_instruction("v_mfma_f32_16x16x16_f16"));
/// assert_eq!(processor.with_wave_size(32), None);
/// // 128 VGPRs leave room for four waves.
/// assert_eq!(processor.occupancy(32, 128, 0, 256), 4);
/// # Ok::<(), wavec::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Processor(Target);

impl Processor {
    /// One of [`processors`], by its name or an older one, with its default wave size.
    ///
    /// # Errors
    ///
    /// If there is none of that name.
    pub fn named(name: &str) -> Result<Self, Error> {
        crate::target::processor(Some(name)).map(Self).map_err(Error::new)
    }

    /// Its name, as [`processors`] gives it.
    pub fn name(self) -> &'static str {
        self.0.name()
    }

    /// Its major, minor and stepping version.
    pub fn version(self) -> [u32; 3] {
        self.0.version().map(u32::from)
    }

    /// The lanes of a wave.
    pub fn wave_size(self) -> u32 {
        self.0.wave_size()
    }

    /// The same processor with waves of `lanes` lanes, if it has them.
    pub fn with_wave_size(self, lanes: u32) -> Option<Self> {
        self.0.with_wave_size(lanes).map(Self)
    }

    /// The scalar registers that an instruction can name, without the special ones.
    pub fn sgprs(self) -> u32 {
        self.0.limits().sgprs
    }

    /// The vector registers that an instruction can name.
    pub fn vgprs(self) -> u32 {
        self.0.limits().vgprs
    }

    /// The accumulation registers that an instruction can name.
    pub fn agprs(self) -> u32 {
        if self.0.has(Feature::AccumulationRegisters) { self.vgprs() } else { 0 }
    }

    /// The most LDS that a work-group can have.
    pub fn lds_bytes(self) -> u32 {
        self.0.limits().lds_bytes
    }

    /// The most work-items in a work-group.
    pub fn max_workgroup_size(self) -> u32 {
        self.0.limits().workgroup_size
    }

    /// The most waves that one SIMD holds.
    pub fn max_occupancy(self) -> u32 {
        self.0.limits().waves_per_simd
    }

    /// The waves that one SIMD holds of a kernel with these resources, counted as in
    /// [`Kernel`](crate::Kernel). It is 0 if a work-group cannot run at all.
    pub fn occupancy(self, sgprs: u32, vgprs: u32, lds_bytes: u32, workgroup_size: u32) -> u32 {
        let (target, limits) = (self.0, self.0.limits());
        let fits = sgprs <= limits.sgprs + target.extra_sgprs(true, true)
            && vgprs <= target.all_vgprs(self.vgprs(), self.agprs())
            && lds_bytes <= limits.lds_bytes
            && workgroup_size <= limits.workgroup_size
            && target.min_waves(workgroup_size) <= target.waves_for_registers(sgprs, vgprs);
        if fits { target.occupancy(sgprs, vgprs, lds_bytes, workgroup_size) } else { 0 }
    }

    /// Whether it has the instruction that its assembly spells so, without a suffix such as `_e64`.
    pub fn has_instruction(self, mnemonic: &str) -> bool {
        Opcode::all().any(|it| self.0.supports(it) && self.0.mnemonic(it) == mnemonic)
    }
}
