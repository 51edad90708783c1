//! The schema of a convention for shaders.

use super::{Known, Registers, When, check_one_sgpr};
use crate::{File, Name, Result, Spanned, Table};
use serde::Deserialize;

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Shader {
    /// The file of the convention with which they call.
    pub calls: Name,
    /// The SGPRs of `inreg` arguments, which follow the user SGPRs that the OS adds.
    pub scalar_arguments: Spanned<Registers>,
    /// The VGPRs of the other arguments.
    pub vector_arguments: Spanned<Registers>,
    /// The SGPRs of the results that do not go to VGPRs.
    pub scalar_results: Spanned<Registers>,
    /// The VGPRs of results that are floats of `vector_float_bits`.
    pub vector_results: Spanned<Registers>,
    /// The sizes of the floats that are returned in VGPRs.
    pub vector_float_bits: Vec<u32>,
    /// Where the wave's offset in scratch is. The first rule that applies wins.
    pub wave_offset: Vec<Spanned<WaveOffset>>,
    /// The hardware stages. Conditions call each a convention.
    pub stages: Table<Stage>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct WaveOffset {
    /// Its SGPR. Without one, it is the SGPR after the arguments.
    pub register: Option<Spanned<Registers>>,
    /// Where the row holds. Without it, the row holds everywhere.
    #[serde(default)]
    pub when: When,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Stage {
    /// The stage's calling convention, as LLVM spells it.
    pub names: Vec<Name>,
    /// The most work-items in a work-group, for a shader that does not say. Without it, one wave.
    pub max_workgroup_size: Option<u32>,
    /// What the first arguments of a pixel shader stand for.
    pub pixel_inputs: Option<PixelInputs>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct PixelInputs {
    /// The attribute whose bits give registers to inputs that are unused.
    pub attribute: Name,
    /// The inputs, in the order of their arguments and bits.
    pub names: Vec<String>,
    /// How many VGPRs the hardware gives each.
    pub vgprs: Spanned<Vec<u8>>,
    /// The hardware hangs unless each of these rules holds.
    pub required: Vec<RequiredInputs>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct RequiredInputs {
    /// One of these must be on.
    pub any: Vec<Name>,
    /// The rule holds only when this input is on.
    pub with: Option<Name>,
}

impl Shader {
    pub(super) fn check(&self, file: &File, known: &Known) -> Result<()> {
        let scalars = [&self.scalar_arguments, &self.scalar_results].map(|it| (it, false));
        let vectors = [&self.vector_arguments, &self.vector_results].map(|it| (it, true));
        let mut ranges = scalars.into_iter().chain(vectors);
        if let Some((range, _)) = ranges.find(|(range, vector)| range.get_ref().vector != *vector) {
            return Err(file.error(range, "these registers are of the wrong file"));
        }
        for rule in self.wave_offset.iter().map(Spanned::get_ref) {
            rule.register.iter().try_for_each(|register| check_one_sgpr(file, register))?;
            rule.when.check(file, known, &[])?;
        }
        for inputs in self.stages.iter().flat_map(|stage| &stage.1.pixel_inputs) {
            if inputs.names.len() > 32 {
                return Err(file.error(&inputs.attribute, "there are at most 32 pixel inputs"));
            }
            if inputs.vgprs.get_ref().len() != inputs.names.len().max(1) {
                return Err(
                    file.error(&inputs.vgprs, "this must have a number for each of `names`")
                );
            }
            for name in inputs.required.iter().flat_map(|rule| rule.any.iter().chain(&rule.with)) {
                file.lookup("pixel input", name, &inputs.names)?;
            }
        }
        Ok(())
    }
}
