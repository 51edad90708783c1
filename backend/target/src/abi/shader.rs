//! What a shader starts with: the OS's user SGPRs, then its arguments, then its offset in scratch.

use super::{Abi, Input, PlacedInput, Registers, Role, Source, When};
use crate::Reg;

#[derive(Debug)]
pub struct ShaderConvention {
    pub scalar_arguments: (Registers, Source),
    pub vector_arguments: (Registers, Source),
    pub scalar_results: (Registers, Source),
    pub vector_results: (Registers, Source),
    pub vector_float_bits: &'static [u32],
    pub(super) wave_offset: &'static [WaveOffsetRule],
    pub pixel_inputs: Option<PixelInputRules>,
}

#[derive(Debug)]
pub(super) struct WaveOffsetRule {
    /// `None` for the SGPR after the arguments.
    pub reg: Option<Reg>,
    pub when: When,
    pub source: Source,
}

#[derive(Debug)]
pub(super) struct ShaderInputRule {
    pub input: Input,
    pub when: When,
    pub source: Source,
}

/// The values that the hardware computes for a pixel. In a set of them, bit `i` is `names[i]`.
#[derive(Debug)]
pub struct PixelInputRules {
    /// It gives the inputs that take registers even when unused.
    pub attribute: &'static str,
    pub names: &'static [&'static str],
    /// How many VGPRs the hardware gives each.
    pub vgprs: &'static [u8],
    pub(super) required: &'static [RequiredInputs],
    /// The VGPRs of the first input, which is forced on where the others are not enough.
    pub forced_vgprs: (u8, Source),
    pub source: Source,
}

#[derive(Debug)]
pub(super) struct RequiredInputs {
    pub any: u32,
    pub with: u32,
}

impl PixelInputRules {
    /// Whether the hardware runs with just these inputs.
    pub fn are_enough(&self, inputs: u32) -> bool {
        self.required.iter().all(|rule| inputs & rule.any != 0 || inputs & rule.with != rule.with)
    }
}

impl Abi {
    /// The user SGPRs that the driver puts before a shader's arguments.
    pub fn shader_inputs(&self, role: &Role) -> Vec<PlacedInput> {
        let mut next = role.shader.map_or(Reg::sgpr(0), |it| it.scalar_arguments.0.first);
        let rules = self.os.shader_sgprs.iter().filter(|rule| self.applies_to(&rule.when, role));
        let placed = rules.map(|rule| {
            let placed = PlacedInput::whole(rule.input, next, rule.source);
            next = next.offset(rule.input.dwords().into());
            placed
        });
        placed.collect()
    }

    /// The wave's offset in scratch, for a shader whose arguments end before `first_free`. `None`
    /// where the hardware adds it itself.
    pub fn wave_offset(&self, role: &Role, first_free: Reg) -> Option<PlacedInput> {
        let rule =
            role.shader?.wave_offset.iter().find(|rule| self.applies_to(&rule.when, role))?;
        let input = Input::PrivateSegmentWavefrontOffset;
        Some(PlacedInput::whole(input, rule.reg.unwrap_or(first_free), rule.source))
    }
}
