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
    pub scalar_arguments: Spanned<Registers>,
    pub vector_arguments: Spanned<Registers>,
    pub scalar_results: Spanned<Registers>,
    pub vector_results: Spanned<Registers>,
    pub wave_offset: Vec<Spanned<WaveOffset>>,
    pub stages: Table<Stage>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct WaveOffset {
    pub register: Option<Spanned<Registers>>,
    #[serde(default)]
    pub when: When,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Stage {
    pub names: Vec<Name>,
    pub max_workgroup_size: Option<u32>,
    pub pixel_inputs: Option<PixelInputs>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct PixelInputs {
    pub attribute: Name,
    pub names: Vec<String>,
    pub vgprs: Spanned<Vec<u8>>,
    pub required: Vec<RequiredInputs>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct RequiredInputs {
    pub any: Vec<Name>,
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
