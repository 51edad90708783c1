//! The function attributes that change the ABI, the results or the register budget.
//!
//! As in LLVM, a size or a count of waves that the processor cannot have gives way to the default.

use wavec_ir::{Attributes, FunctionId, Module};
use wavec_target::abi::Role;
use wavec_target::{Feature, Target};

/// Which denormal numbers an operation keeps. It takes the others for zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Denormals {
    pub inputs: bool,
    pub results: bool,
}

impl Denormals {
    pub const KEPT: Self = Self { inputs: true, results: true };
    pub const FLUSHED: Self = Self { inputs: false, results: false };

    /// Reads `results,inputs`, or one word for both.
    fn parse(text: &str) -> Self {
        let (results, inputs) = text.split_once(',').unwrap_or((text, text));
        let kept = |mode: &str| mode.trim() != "preserve-sign";
        Self { inputs: kept(inputs), results: kept(results) }
    }

    /// As the mode register and the kernel descriptor hold it.
    pub fn bits(self) -> u32 {
        u32::from(self.inputs) | u32::from(self.results) << 1
    }
}

/// The floating-point mode in which a function runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FloatMode {
    pub f32_denormals: Denormals,
    /// Also of `f16`.
    pub f64_denormals: Denormals,
    pub ieee: bool,
    pub dx10_clamp: bool,
}

impl FloatMode {
    pub fn of(module: &Module, function: FunctionId) -> Self {
        let role = Role::named(&module.functions[function].signature.convention);
        Self::read(module.attributes_of(function), role.is_none_or(|role| role.ieee_mode))
    }

    /// Hardware with no IEEE bit ignores a signalling NaN in a minimum, and clamps a NaN to zero.
    pub(super) fn on(self, target: &Target) -> Self {
        if target.has(Feature::ModeHasIeeeBits) {
            self
        } else {
            Self { ieee: false, dx10_clamp: true, ..self }
        }
    }

    pub(super) fn read(attributes: &Attributes, ieee: bool) -> Self {
        let denormals = |key| attributes.get(key).map(Denormals::parse);
        let flag = |key, default| attributes.get(key).map_or(default, |value| value == "true");
        let f64_denormals = denormals("denormal-fp-math").unwrap_or(Denormals::KEPT);
        Self {
            f32_denormals: denormals("denormal-fp-math-f32").unwrap_or(f64_denormals),
            f64_denormals,
            ieee: flag("amdgpu-ieee", ieee),
            dx10_clamp: flag("amdgpu-dx10-clamp", true),
        }
    }
}

/// The number at `index` of an attribute's comma-separated list.
pub(super) fn number(attributes: &Attributes, key: &str, index: usize) -> Option<u32> {
    let text = attributes.get(key)?.split(',').nth(index)?.trim();
    text.strip_prefix("0x").map_or(text.parse(), |hex| u32::from_str_radix(hex, 16)).ok()
}

/// The most work-items that a work-group running `function` may have.
pub fn max_workgroup_size(module: &Module, function: FunctionId, target: &Target) -> u32 {
    let limit = target.limits().workgroup_size;
    let role = Role::named(&module.functions[function].signature.convention);
    let usual = role.map_or(limit, |role| role.max_workgroup_size.unwrap_or(target.wave_size()));
    stated_workgroup_size(module.attributes_of(function), target).unwrap_or(usual.min(limit))
}

pub(super) fn stated_workgroup_size(attributes: &Attributes, target: &Target) -> Option<u32> {
    let bound = |index| number(attributes, "amdgpu-flat-work-group-size", index);
    let (least, most) = (bound(0)?, bound(1)?);
    ((1..=most).contains(&least) && most <= target.limits().workgroup_size).then_some(most)
}

/// The VGPRs, AGPRs and numbered SGPRs that a function may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Budget {
    pub vgprs: u32,
    pub agprs: u32,
    pub sgprs: u32,
}

impl Budget {
    fn for_waves(target: &Target, waves: u32) -> Self {
        let sgprs = target.max_sgprs(waves, target.extra_sgprs(true, true));
        Self { vgprs: target.max_vgprs(waves), agprs: target.max_agprs(waves), sgprs }
    }

    /// A work-group must fit on its compute unit. The attributes may ask for more waves still, but
    /// where there are calls, not for fewer registers than the largest work-group leaves: the
    /// convention's own registers must be among them.
    pub fn new(target: &Target, attributes: &Attributes, work_items: u32, calls: bool) -> Self {
        let limits = target.limits();
        let stated = |key| number(attributes, key, 0).filter(|&count| count > 0);
        let waves = stated("amdgpu-waves-per-eu").filter(|&waves| waves <= limits.waves_per_simd);
        let most = Self::for_waves(target, target.min_waves(work_items).max(waves.unwrap_or(1)));
        let least = match calls {
            true => Self::for_waves(target, target.min_waves(limits.workgroup_size)),
            false => Self::for_waves(target, limits.waves_per_simd),
        };
        Self {
            agprs: stated("amdgpu-num-vgpr").map_or(most.agprs, |_| 0),
            vgprs: most.vgprs.min(stated("amdgpu-num-vgpr").unwrap_or(u32::MAX)).max(least.vgprs),
            sgprs: most.sgprs.min(stated("amdgpu-num-sgpr").unwrap_or(u32::MAX)).max(least.sgprs),
        }
    }

    /// With as many AGPRs as VGPRs, where the two share a file.
    pub fn shared_evenly(self, target: &Target) -> Self {
        let half = (self.vgprs + self.agprs) / 2;
        let vgprs = (half - half % target.limits().vgpr_granule).min(self.vgprs);
        if target.has(Feature::UnifiedVgprs) {
            Self { vgprs, agprs: self.vgprs + self.agprs - vgprs, ..self }
        } else {
            self
        }
    }

    pub fn min(self, other: Self) -> Self {
        Self {
            vgprs: self.vgprs.min(other.vgprs),
            agprs: self.agprs.min(other.agprs),
            sgprs: self.sgprs.min(other.sgprs),
        }
    }
}
