//! The schema of `abi/`: one file an operating system.

use super::{Input, Registers, When, check_place};
use crate::processors::Tree;
use crate::{File, Name, Result, Spanned, Table};
use serde::Deserialize;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Os {
    pub triple: Name,
    pub elf: Elf,
    pub code_objects: Vec<CodeObject>,
    pub kernel: Kernel,
    #[serde(default)]
    pub apertures: Vec<Apertures>,
    pub dispatch_packet: Record,
    pub queue: Record,
    pub descriptor: Descriptor,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Elf {
    pub os_abi: u8,
    pub metadata_note: Note,
    pub relocations: Table<u32>,
    #[serde(default)]
    pub settings: Vec<Setting>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Note {
    pub owner: String,
    pub r#type: u32,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setting {
    pub feature: Name,
    pub supported: Name,
    pub bit: u8,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CodeObject {
    pub version: Spanned<u32>,
    pub abi_version: u8,
    pub metadata_version: [u32; 2],
    pub hidden_bytes: u32,
    #[serde(default)]
    pub reports_dynamic_stack: bool,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Kernel {
    pub code_alignment: Spanned<u32>,
    pub kernarg_alignment: Spanned<u32>,
    pub hidden_alignment: Spanned<u32>,
    pub prefetched_lines: u32,
    pub user_sgprs: Vec<InputRule>,
    pub system_sgprs: Vec<InputRule>,
    pub vgprs: Vec<InputRule>,
    pub least_initial_sgprs: Option<LeastInitialSgprs>,
    pub hidden_arguments: Vec<HiddenArgument>,
}

#[derive(Debug, Deserialize)]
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
#[serde(deny_unknown_fields)]
pub struct LeastInitialSgprs {
    pub count: u32,
    pub wave_size: u32,
    #[serde(default)]
    pub when: When,
}

#[derive(Debug, Deserialize)]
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
#[serde(deny_unknown_fields)]
pub struct Apertures {
    pub shared: StoredAperture,
    pub private: StoredAperture,
    #[serde(default)]
    pub when: When,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StoredAperture {
    Queue(Name),
    HiddenArgument(Name),
}

/// A structure that the runtime fills.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Record {
    pub size: u32,
    pub fields: Table<RecordField>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RecordField {
    pub offset: u32,
    pub size: u32,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Descriptor {
    pub size: u32,
    pub alignment: Spanned<u32>,
    pub entry_offset: u32,
    pub prefetch_unit: Spanned<u32>,
    /// The byte at which each word starts.
    pub words: Table<u32>,
    pub fields: Vec<DescriptorField>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DescriptorField {
    pub name: Name,
    pub word: Option<Name>,
    #[serde(default)]
    pub bit: u8,
    width: Option<u8>,
    pub directive: Option<String>,
    /// The assembler computes it, so it has no directive.
    #[serde(default)]
    pub computed: bool,
    #[serde(default)]
    pub when: When,
}

impl DescriptorField {
    /// One bit unless it says otherwise, and none outside a word.
    pub fn width(&self) -> u8 {
        self.word.as_ref().map_or(0, |_| self.width.unwrap_or(1))
    }

    fn bits(&self) -> std::ops::Range<u32> {
        self.bit.into()..u32::from(self.bit) + u32::from(self.width())
    }

    /// Whether some target may have both fields in the same bits.
    fn overlaps(&self, other: &Self) -> bool {
        let opposed = |(name, has): (Name, bool)| {
            other.when.features().any(|other| other.0 == name && other.1 != has)
        };
        self.word == other.word
            && self.bits().any(|bit| other.bits().contains(&bit))
            && !self.when.features().any(opposed)
    }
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

impl Descriptor {
    fn check(&self, file: &File) -> Result<()> {
        if let Some((name, _)) = self.words.iter().find(|it| it.1.saturating_add(4) > self.size) {
            return Err(file.error(name, format!("`{name}` is outside the descriptor")));
        }
        for (index, field) in self.fields.iter().enumerate() {
            let name = &field.name;
            file.identifier(name)?;
            if let Some(word) = &field.word {
                file.lookup("word", word, self.words.names())?;
            }
            if field.bits().end > u32::BITS {
                return Err(file.error(name, format!("`{name}` does not fit in its word")));
            }
            if let Some(other) = self.fields[..index].iter().find(|other| field.overlaps(other)) {
                return Err(file.error(name, format!("`{name}` overlaps `{}`", other.name)));
            }
        }
        Ok(())
    }
}

impl Os {
    pub(super) fn check(&self, file: &File, tree: &Tree, inputs: &Table<Input>) -> Result<()> {
        let Self { kernel, descriptor, .. } = self;
        if self.code_objects.is_empty() {
            return Err(file.error(&self.triple, "an OS has at least one code object version"));
        }
        if let Some(row) = self.code_objects.iter().find(|row| *row.version.get_ref() >= u32::BITS)
        {
            return Err(file.error(&row.version, "a code object version is below 32"));
        }
        let sizes = [&kernel.code_alignment, &kernel.kernarg_alignment, &kernel.hidden_alignment];
        let mut sizes = sizes.into_iter().chain([&descriptor.alignment, &descriptor.prefetch_unit]);
        if let Some(size) = sizes.find(|size| !size.get_ref().is_power_of_two()) {
            return Err(file.error(size, "this must be a power of two"));
        }
        for (name, _) in self.elf.relocations.iter() {
            file.identifier(name)?;
        }
        for setting in &self.elf.settings {
            tree.feature(file, &setting.feature)?;
            tree.feature(file, &setting.supported)?;
        }
        self.dispatch_packet.check(file)?;
        self.queue.check(file)?;
        descriptor.check(file)?;

        let check = |when: &When| when.check(file, tree, &self.code_objects);
        let sgprs = kernel.user_sgprs.iter().chain(&kernel.system_sgprs).map(|rule| (rule, false));
        for (rule, fixed) in sgprs.chain(kernel.vgprs.iter().map(|rule| (rule, true))) {
            check(&rule.when)?;
            check_place(file, inputs, &rule.input, rule.register, (rule.bit, rule.width))?;
            let fields = descriptor.fields.iter().map(|field| field.name.get_ref());
            file.lookup("descriptor field", &rule.field, fields)?;
            if rule.register.map(|register| register.vector) != fixed.then_some(true) {
                let cause = "an input in a VGPR names its `register`, and one in SGPRs does not";
                return Err(file.error(&rule.input, cause));
            }
        }
        for argument in &kernel.hidden_arguments {
            file.identifier(&argument.name)?;
            check(&argument.when)?;
        }
        kernel.least_initial_sgprs.iter().try_for_each(|least| check(&least.when))?;
        descriptor.fields.iter().try_for_each(|field| check(&field.when))?;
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
