//! The schema of `conventions/`: one file a calling convention.

use super::{Input, Known, Registers, Shader, check_place};
use crate::{File, Name, Result, Spanned, Table};
use serde::Deserialize;

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Convention {
    /// As LLVM spells it. Shaders give this and the size for each stage.
    #[serde(default)]
    pub names: Vec<Name>,
    pub ieee_mode: bool,
    pub max_workgroup_size: Option<u32>,
    pub kernel: Option<Entry>,
    pub shader: Option<Shader>,
    pub callable: Option<Callable>,
}

/// A convention whose functions the hardware starts.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Entry {
    /// The file of the convention with which they call.
    pub calls: Name,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Callable {
    pub vector_arguments: Spanned<Registers>,
    pub scalar_arguments: Spanned<Registers>,
    pub results: Spanned<Registers>,
    pub return_address: Spanned<Registers>,
    pub stack_pointer: Spanned<Registers>,
    pub frame_pointer: Spanned<Registers>,
    pub base_pointer: Spanned<Registers>,
    pub scratch_descriptor: Spanned<Registers>,
    pub stack_alignment: Spanned<u32>,
    pub stack_slot: Spanned<u32>,
    #[serde(default)]
    pub booleans_on_stack: bool,
    #[serde(default)]
    pub inreg_overflows_to_stack: bool,
    #[serde(default)]
    pub byval_by_address: bool,
    #[serde(default)]
    pub exports_own_lds: bool,
    pub preserved: Vec<Registers>,
    pub inputs: Vec<FixedInput>,
    #[serde(default)]
    pub reserved: Vec<Registers>,
    pub unknown_callee: UnknownCallee,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct FixedInput {
    pub input: Name,
    pub register: Registers,
    #[serde(default)]
    pub bit: u8,
    #[serde(default)]
    pub width: u8,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct UnknownCallee {
    pub vgprs: u32,
    pub sgprs: u32,
    pub stack: u32,
}

impl Convention {
    fn spellings(&self) -> impl Iterator<Item = &Name> {
        let stages = self.shader.iter().flat_map(|shader| shader.stages.iter());
        self.names.iter().chain(stages.flat_map(|(_, stage)| &stage.names))
    }

    pub(super) fn check(
        &self,
        file: &File,
        known: &Known,
        all: &[(&File, Convention)],
    ) -> Result<()> {
        for name in self.spellings() {
            let mut others = all.iter().filter(|other| other.0.path < file.path);
            if let Some((other, _)) = others.find(|it| it.1.spellings().any(|it| it == name)) {
                return Err(file.error(name, format!("{} also names `{name}`", other.path)));
            }
        }
        let check_callee = |calls| {
            let callable = all.iter().filter(|other| other.1.callable.is_some());
            file.lookup("callable convention", calls, callable.map(|it| it.0.stem())).map(drop)
        };
        match (&self.kernel, &self.shader, &self.callable) {
            (Some(entry), None, None) => check_callee(&entry.calls),
            (None, Some(shader), None) => {
                check_callee(&shader.calls).and(shader.check(file, known))
            }
            (None, None, Some(callable)) => callable.check(file, known.inputs),
            _ => {
                Err(file
                    .error_at(0..0, "a convention has one of `kernel`, `shader` and `callable`"))
            }
        }
    }
}

impl Callable {
    fn check(&self, file: &File, inputs: &Table<Input>) -> Result<()> {
        let special = [
            (&self.return_address, 2),
            (&self.stack_pointer, 1),
            (&self.frame_pointer, 1),
            (&self.base_pointer, 1),
            (&self.scratch_descriptor, 4),
        ];
        for (place, count) in special {
            let Registers { vector, first, .. } = *place.get_ref();
            if vector || place.get_ref().count != count || u16::from(first) % count != 0 {
                return Err(file.error(place, format!("this must be {count} aligned SGPRs")));
            }
        }
        for bytes in [&self.stack_alignment, &self.stack_slot] {
            if !bytes.get_ref().is_power_of_two() || *bytes.get_ref() < 4 {
                return Err(file.error(bytes, "this must be a power of two, and at least a dword"));
            }
        }
        for (index, row) in self.inputs.iter().enumerate() {
            check_place(file, inputs, &row.input, Some(row.register), (row.bit, row.width))?;
            let below = |a: &FixedInput, b: &FixedInput| a.width != 0 && a.bit + a.width <= b.bit;
            let clash = self.inputs[..index].iter().find(|other| {
                row.register.overlaps(other.register) && !below(row, other) && !below(other, row)
            });
            if let Some(other) = clash {
                let cause = format!("`{}` overlaps `{}`", row.input, other.input);
                return Err(file.error(&row.input, cause));
            }
        }
        Ok(())
    }
}
