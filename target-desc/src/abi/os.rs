//! The schema of `abi/`: one file an operating system.

use super::{Config, Descriptor, KernelHeader, Known, Pipeline, Registers, When};
use super::{check_one_sgpr, check_place, check_power_of_two};
use crate::{File, Name, Result, Spanned, Table};
use serde::Deserialize;

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Os {
    /// The target triple that chooses this OS.
    pub triple: Name,
    /// Whether it stands for every triple that names no other.
    #[serde(default)]
    pub is_fallback: bool,
    /// The calling conventions and shader stages that it runs.
    pub conventions: Spanned<Vec<Name>>,
    /// Cache lines that may be fetched past the last instruction, and so are padded.
    #[serde(default)]
    pub prefetched_lines: u32,
    /// Whether the loader writes each symbol's address into the code.
    #[serde(default)]
    pub absolute_addresses: bool,
    /// Whether a shader leaves its LDS variables to the loader, as symbols, if one is external.
    #[serde(default)]
    pub loader_places_lds: bool,
    /// The default of the feature `unaligned_access_mode`.
    #[serde(default)]
    pub allows_unaligned_access: bool,
    /// What the trap handler needs. Without one, a trap ends the wave.
    pub trap_handler: Option<TrapHandler>,
    /// What its ELF files hold.
    pub elf: Elf,
    /// The versions of code objects. The last is the default.
    #[serde(default)]
    pub code_objects: Vec<CodeObject>,
    /// What a kernel is given.
    pub kernel: Kernel,
    /// What a shader is given beside its arguments.
    #[serde(default)]
    pub shader: ShaderInputs,
    /// Where the address of the global information table is. The first rule that applies wins.
    #[serde(default)]
    pub table_pointer: Vec<TablePointer>,
    /// Where a function that is given no scratch descriptor finds its base. The first rule that applies wins.
    #[serde(default)]
    pub scratch_base: Vec<Spanned<ScratchBase>>,
    /// Where the apertures are when no register holds them. The first rule that applies wins.
    #[serde(default)]
    pub apertures: Vec<Apertures>,
    /// The packet that `dispatch_ptr` points to.
    #[serde(default)]
    pub dispatch_packet: Record,
    /// The structure that `queue_ptr` points to.
    #[serde(default)]
    pub queue: Record,
    /// The kernel descriptor, which the driver reads to start a kernel.
    pub descriptor: Option<Descriptor>,
    /// A section that tells the driver the registers to set for each function.
    pub config: Option<Config>,
    /// A header that stands between a kernel's symbol and its code.
    pub kernel_header: Option<KernelHeader>,
    /// A note that describes a pipeline of stages.
    pub pipeline: Option<Pipeline>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct TrapHandler {
    /// The SGPRs in which it wants the queue's address, on a processor without `doorbell_id`.
    pub queue_ptr: Spanned<Registers>,
    /// Assembly that aborts the dispatch as the handler would, and never goes on. It follows `s_trap` on a processor with `privileged_trap_bug`.
    pub abort: String,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Elf {
    /// The byte `EI_OSABI`.
    pub os_abi: u8,
    /// Whether its loader takes a linked shared object.
    #[serde(default)]
    pub loads_shared_objects: bool,
    /// Whether `e_flags` tells apart off, on and either for each setting of `elf.toml`.
    #[serde(default)]
    pub exact_settings: bool,
    /// The note that holds the metadata.
    pub metadata_note: Option<Note>,
}

#[derive(Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct ShaderInputs {
    /// The inputs that come before the arguments, in order.
    pub user_sgprs: Vec<ShaderInput>,
    /// Whether the rule for required pixel inputs also holds for those that are enabled.
    pub enables_interpolation: bool,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct ShaderInput {
    /// The input, from `inputs.toml`.
    pub input: Name,
    /// Where the row holds. Without it, the row holds everywhere.
    #[serde(default)]
    pub when: When,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct TablePointer {
    /// The SGPR that holds the low half.
    pub low: Spanned<Registers>,
    /// The attribute that may give the high half.
    pub high: String,
    /// Where the row holds. Without it, the row holds everywhere.
    #[serde(default)]
    pub when: When,
}

/// It has one of the four ways.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct ScratchBase {
    /// The input that is the base.
    pub input: Option<Name>,
    /// The base is in memory, behind an input.
    pub memory: Option<BehindPointer>,
    /// The byte of the global information table at which the scratch descriptor is.
    pub table: Option<Spanned<u32>>,
    /// The wave size for which the table's descriptor is written. Without it, the shader's own.
    pub wave_size: Option<u32>,
    /// The two symbols whose values are the descriptor's first dwords.
    pub symbols: Option<[Name; 2]>,
    /// Where the row holds. Without it, the row holds everywhere.
    #[serde(default)]
    pub when: When,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct BehindPointer {
    /// The input that holds the address.
    pub pointer: Name,
    /// The bytes from that address.
    pub offset: u32,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Note {
    /// The note's name.
    pub owner: String,
    /// The note's type.
    pub r#type: u32,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct CodeObject {
    /// Its number, as in `-amdhsa-code-object-version`.
    pub version: Spanned<u32>,
    /// The byte `EI_ABIVERSION`.
    pub abi_version: u8,
    /// The major and minor version that the metadata states.
    pub metadata_version: [u32; 2],
    /// The bytes that follow the explicit arguments of a kernel that reads any hidden one.
    pub hidden_bytes: u32,
    /// Whether the metadata says if a kernel's stack has no known bound.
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
    /// The alignment of the address of the kernarg segment, in bytes.
    pub kernarg_alignment: Spanned<u32>,
    /// The alignment of the first hidden argument, in bytes.
    pub hidden_alignment: Spanned<u32>,
    /// The bytes of hidden arguments, for an OS that has no versions of code objects.
    #[serde(default)]
    pub hidden_bytes: u32,
    /// Whether a kernel is given each input that no attribute declines, needed or not.
    #[serde(default)]
    pub inputs_follow_attributes: bool,
    /// Each of these that is enabled takes the next SGPRs.
    pub user_sgprs: Vec<InputRule>,
    /// The dwords that come before the explicit arguments.
    #[serde(default)]
    pub header: Vec<HeaderDword>,
    /// What follows the explicit arguments.
    #[serde(default)]
    pub hidden_arguments: Vec<HiddenArgument>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct HeaderDword {
    /// The intrinsic that reads it.
    pub intrinsic: Name,
    /// Its byte in the kernarg segment.
    pub offset: u32,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct InputRule {
    /// The input, from `inputs.toml`.
    pub input: Name,
    /// The descriptor field that enables it.
    pub field: Name,
    /// It is enabled once the field has reached this value.
    pub level: Option<u32>,
    /// Whether it is enabled even where no code reads it.
    #[serde(default)]
    pub always: bool,
    /// Its VGPR or trap register. Without one, it takes the next SGPRs.
    pub register: Option<Registers>,
    /// Its first bit, where it shares the register.
    #[serde(default)]
    pub bit: u8,
    /// Its bits, where it shares the register.
    #[serde(default)]
    pub width: u8,
    /// Where the row holds. Without it, the row holds everywhere.
    #[serde(default)]
    pub when: When,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct HiddenArgument {
    /// Its kind in the metadata, without `hidden_`.
    pub name: Name,
    /// Its first byte, from the first hidden argument.
    pub offset: u32,
    /// Its bytes.
    pub size: u32,
    /// A kernel with this attribute does not list it.
    pub unused: Option<String>,
    /// Where the row holds. Without it, the row holds everywhere.
    #[serde(default)]
    pub when: When,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Apertures {
    /// Where the high half of a flat address in LDS is.
    pub shared: StoredAperture,
    /// Where the high half of a flat address in scratch is.
    pub private: StoredAperture,
    /// Where the row holds. Without it, the row holds everywhere.
    #[serde(default)]
    pub when: When,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum StoredAperture {
    /// In this field of the queue.
    Queue(Name),
    /// In this hidden argument.
    HiddenArgument(Name),
}

/// A structure that the runtime fills.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Record {
    /// Its bytes.
    pub size: u32,
    /// Its fields, in order of offset.
    pub fields: Table<RecordField>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct RecordField {
    /// Its first byte.
    pub offset: u32,
    /// Its bytes.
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
        let ScratchBase { input, memory, table, wave_size, symbols, when } = rule.get_ref();
        if wave_size.is_some_and(|lanes| table.is_none() || !matches!(lanes, 32 | 64)) {
            return Err(file.error(rule, "`wave_size` is 32 or 64, and goes with `table`"));
        }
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
        if let Some(TrapHandler { queue_ptr, .. }) = &self.trap_handler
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
        if kernel.user_sgprs.iter().all(|rule| rule.input.get_ref() != "kernarg_segment_ptr") {
            let cause = "a kernel's `user_sgprs` must have `kernarg_segment_ptr`, or it cannot read its arguments";
            return Err(file.error(&self.triple, cause));
        }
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
