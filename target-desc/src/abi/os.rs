//! The schema of `abi/`: one file an operating system.

use super::{Config, Descriptor, KernelHeader, Known, Pipeline, Registers, When};
use super::{check_one_sgpr, check_place, check_power_of_two};
use crate::{File, Name, Result, Spanned, Table};
use serde::Deserialize;

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Os {
    pub triple: Name,
    /// Whether it stands for every triple that names no other.
    #[serde(default)]
    pub is_fallback: bool,
    pub conventions: Spanned<Vec<Name>>,
    #[serde(default)]
    pub prefetched_lines: u32,
    #[serde(default)]
    pub absolute_addresses: bool,
    #[serde(default)]
    pub allows_unaligned_access: bool,
    pub trap_handler: Option<TrapHandler>,
    pub elf: Elf,
    #[serde(default)]
    pub code_objects: Vec<CodeObject>,
    pub kernel: Kernel,
    #[serde(default)]
    pub shader: ShaderInputs,
    #[serde(default)]
    pub table_pointer: Vec<TablePointer>,
    #[serde(default)]
    pub scratch_base: Vec<Spanned<ScratchBase>>,
    #[serde(default)]
    pub apertures: Vec<Apertures>,
    #[serde(default)]
    pub dispatch_packet: Record,
    #[serde(default)]
    pub queue: Record,
    pub descriptor: Option<Descriptor>,
    pub config: Option<Config>,
    pub kernel_header: Option<KernelHeader>,
    pub pipeline: Option<Pipeline>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct TrapHandler {
    pub queue_ptr: Spanned<Registers>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Elf {
    pub os_abi: u8,
    #[serde(default)]
    pub loads_shared_objects: bool,
    #[serde(default)]
    pub exact_settings: bool,
    pub metadata_note: Option<Note>,
}

#[derive(Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct ShaderInputs {
    pub user_sgprs: Vec<ShaderInput>,
    pub enables_interpolation: bool,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct ShaderInput {
    pub input: Name,
    #[serde(default)]
    pub when: When,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct TablePointer {
    pub low: Spanned<Registers>,
    /// The attribute that may give the high half.
    pub high: String,
    #[serde(default)]
    pub when: When,
}

/// It has one of the four ways.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct ScratchBase {
    pub input: Option<Name>,
    pub memory: Option<BehindPointer>,
    pub table: Option<Spanned<u32>>,
    pub symbols: Option<[Name; 2]>,
    #[serde(default)]
    pub when: When,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct BehindPointer {
    pub pointer: Name,
    pub offset: u32,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Note {
    pub owner: String,
    pub r#type: u32,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct CodeObject {
    pub version: Spanned<u32>,
    pub abi_version: u8,
    pub metadata_version: [u32; 2],
    pub hidden_bytes: u32,
    #[serde(default)]
    pub reports_dynamic_stack: bool,
    /// Whether `e_flags` has room for the version of a generic processor, which needs that.
    #[serde(default)]
    pub has_generic_version: bool,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Kernel {
    pub kernarg_alignment: Spanned<u32>,
    pub hidden_alignment: Spanned<u32>,
    /// For an OS that has no versions of code objects.
    #[serde(default)]
    pub hidden_bytes: u32,
    #[serde(default)]
    pub inputs_follow_attributes: bool,
    pub user_sgprs: Vec<InputRule>,
    #[serde(default)]
    pub header: Vec<HeaderDword>,
    #[serde(default)]
    pub hidden_arguments: Vec<HiddenArgument>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct HeaderDword {
    pub intrinsic: Name,
    pub offset: u32,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct InputRule {
    pub input: Name,
    pub field: Name,
    pub level: Option<u32>,
    #[serde(default)]
    pub always: bool,
    pub register: Option<Registers>,
    #[serde(default)]
    pub bit: u8,
    #[serde(default)]
    pub width: u8,
    #[serde(default)]
    pub when: When,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct HiddenArgument {
    pub name: Name,
    pub offset: u32,
    pub size: u32,
    pub unused: Option<String>,
    #[serde(default)]
    pub when: When,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Apertures {
    pub shared: StoredAperture,
    pub private: StoredAperture,
    #[serde(default)]
    pub when: When,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum StoredAperture {
    Queue(Name),
    HiddenArgument(Name),
}

/// A structure that the runtime fills.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Record {
    pub size: u32,
    pub fields: Table<RecordField>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct RecordField {
    pub offset: u32,
    pub size: u32,
}

impl Record {
    fn check(&self, file: &File) -> Result<()> {
        let mut end = 0;
        for (name, field) in self.fields.iter() {
            file.identifier(name)?;
            if field.offset < end || field.offset.saturating_add(field.size) > self.size {
                let cause = format!("`{name}` must follow the field before it, within `size`");
                return Err(file.error(name, cause));
            }
            end = field.offset + field.size;
        }
        Ok(())
    }
}

impl InputRule {
    pub(super) fn check(
        &self,
        file: &File,
        known: &Known,
        versions: &[CodeObject],
        is_vector: bool,
    ) -> Result<()> {
        self.when.check(file, known, versions)?;
        check_place(file, known.inputs, &self.input, self.register, (self.bit, self.width))?;
        known.field(file, &self.field)?;
        if !self.register.map_or(!is_vector, |it| if is_vector { it.vector } else { it.trap }) {
            let cause = "an input in a VGPR or a trap register names its `register`, and one in SGPRs does not";
            return Err(file.error(&self.input, cause));
        }
        Ok(())
    }
}

impl Os {
    fn check_scratch_base(
        &self,
        file: &File,
        known: &Known,
        rule: &Spanned<ScratchBase>,
    ) -> Result<()> {
        let ScratchBase { input, memory, table, symbols, when } = rule.get_ref();
        let ways = [input.is_some(), memory.is_some(), table.is_some(), symbols.is_some()];
        if ways.into_iter().filter(|&way| way).count() != 1 {
            return Err(
                file.error(rule, "a rule has one of `input`, `memory`, `table` and `symbols`")
            );
        }
        for input in input.iter().chain(memory.iter().map(|memory| &memory.pointer)) {
            let pair = Registers { vector: false, trap: false, first: 0, count: 2 };
            check_place(file, known.inputs, input, Some(pair), (0, 0))?;
        }
        if let Some(table) = table.as_ref().filter(|_| self.table_pointer.is_empty()) {
            return Err(file.error(table, "this OS has no `table_pointer`"));
        }
        when.check(file, known, &self.code_objects)
    }

    pub(super) fn check(&self, file: &File, known: &Known) -> Result<()> {
        let kernel = &self.kernel;
        if let Some(row) = self.code_objects.iter().find(|row| *row.version.get_ref() >= u32::BITS)
        {
            return Err(file.error(&row.version, "a code object version is below 32"));
        }
        if (self.descriptor.is_some() || self.pipeline.is_some())
            != self.elf.metadata_note.is_some()
        {
            let cause = "a `metadata_note` goes with a `descriptor` or a `pipeline`";
            return Err(file.error(&self.triple, cause));
        }
        known.roles(file, self.conventions.get_ref())?;
        check_power_of_two(file, &kernel.kernarg_alignment)?;
        check_power_of_two(file, &kernel.hidden_alignment)?;
        if let Some(TrapHandler { queue_ptr }) = &self.trap_handler
            && let Registers { vector, first, count, .. } = *queue_ptr.get_ref()
            && (vector || first % 2 != 0 || count != 2)
        {
            return Err(file.error(queue_ptr, "a pointer takes an aligned pair of SGPRs"));
        }
        self.dispatch_packet.check(file)?;
        self.queue.check(file)?;
        self.descriptor.iter().try_for_each(|descriptor| descriptor.check(file))?;
        self.config.iter().flat_map(|it| &it.registers).try_for_each(|it| it.check(file, known))?;
        self.kernel_header.iter().try_for_each(|header| header.check(file, known))?;
        self.pipeline.iter().try_for_each(|pipeline| pipeline.check(file, known))?;

        let check = |when: &When| when.check(file, known, &self.code_objects);
        for rule in &kernel.user_sgprs {
            rule.check(file, known, &self.code_objects, false)?;
        }
        for rule in &self.shader.user_sgprs {
            check_place(file, known.inputs, &rule.input, None, (0, 0))?;
            check(&rule.when)?;
        }
        for rule in &self.table_pointer {
            check_one_sgpr(file, &rule.low)?;
            check(&rule.when)?;
        }
        self.scratch_base.iter().try_for_each(|it| self.check_scratch_base(file, known, it))?;
        for argument in &kernel.hidden_arguments {
            file.identifier(&argument.name)?;
            check(&argument.when)?;
        }
        self.descriptor.iter().flat_map(|it| &it.fields).try_for_each(|it| check(&it.when))?;
        for rule in &self.apertures {
            check(&rule.when)?;
            for aperture in [&rule.shared, &rule.private] {
                let hidden = kernel.hidden_arguments.iter().map(|argument| argument.name.get_ref());
                match aperture {
                    StoredAperture::Queue(name) => {
                        file.lookup("queue field", name, self.queue.fields.names())?
                    }
                    StoredAperture::HiddenArgument(name) => {
                        file.lookup("hidden argument", name, hidden)?
                    }
                };
            }
        }
        Ok(())
    }
}
