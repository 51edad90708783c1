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
    /// Whether its functions run in IEEE mode by default.
    pub ieee_mode: bool,
    /// The most work-items in a work-group, for a function that does not say.
    pub max_workgroup_size: Option<u32>,
    /// For a convention of kernels.
    pub kernel: Option<Entry>,
    /// For a convention of shaders.
    pub shader: Option<Shader>,
    /// For a convention of functions that are called.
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
    /// The VGPRs of arguments. The rest go on the stack.
    pub vector_arguments: Spanned<Registers>,
    /// The SGPRs of `inreg` arguments.
    pub scalar_arguments: Spanned<Registers>,
    /// The VGPRs of results. A longer result goes through memory.
    pub results: Spanned<Registers>,
    /// The SGPRs that hold where to return to.
    pub return_address: Spanned<Registers>,
    /// The SGPR that holds the top of the stack, which grows upward.
    pub stack_pointer: Spanned<Registers>,
    /// The SGPR that holds the start of the frame.
    pub frame_pointer: Spanned<Registers>,
    /// The SGPR that holds the incoming stack pointer, where the frame is realigned.
    pub base_pointer: Spanned<Registers>,
    /// The SGPRs of the scratch descriptor, where buffer instructions reach private memory.
    pub scratch_descriptor: Spanned<Registers>,
    /// The alignment of the stack pointer, in bytes of one lane.
    pub stack_alignment: Spanned<u32>,
    /// The bytes that a stack argument is rounded up to.
    pub stack_slot: Spanned<u32>,
    /// Whether an `i1` argument takes a stack slot even while registers are free.
    #[serde(default)]
    pub booleans_on_stack: bool,
    /// Whether an `inreg` argument goes on the stack, and not in a VGPR, once the SGPRs are taken.
    #[serde(default)]
    pub inreg_overflows_to_stack: bool,
    /// Whether a free register holds the address of a `byval` argument's copy.
    #[serde(default)]
    pub byval_by_address: bool,
    /// Whether an exported function has LDS of its own.
    #[serde(default)]
    pub exports_own_lds: bool,
    /// The registers that a callee leaves as it found them.
    pub preserved: Vec<Registers>,
    /// Where VGPRs and AGPRs share a file, a callee leaves the AGPRs from this one on as it found them.
    pub first_preserved_agpr: u16,
    /// Where a callee finds each input.
    pub inputs: Vec<FixedInput>,
    /// Registers that no argument takes, though they hold no input of ours.
    #[serde(default)]
    pub reserved: Vec<Registers>,
    /// What a kernel sets aside for a callee that the module does not define.
    pub unknown_callee: UnknownCallee,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct FixedInput {
    /// The input, from `inputs.toml`.
    pub input: Name,
    /// The registers that hold it.
    pub register: Registers,
    /// Its first bit, where it shares the register.
    #[serde(default)]
    pub bit: u8,
    /// Its bits, where it shares the register.
    #[serde(default)]
    pub width: u8,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct UnknownCallee {
    /// VGPRs.
    pub vgprs: u32,
    /// SGPRs.
    pub sgprs: u32,
    /// Bytes of each lane's stack.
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
