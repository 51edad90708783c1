//! The schema of the parts of `abi/` that say how a driver learns of each kernel and shader.

use super::{Known, Note, When, check_bits, check_power_of_two};
use crate::{File, Name, Result, Spanned, Table};
use serde::Deserialize;

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Descriptor {
    /// Its bytes.
    pub size: u32,
    /// The alignment of its address, in bytes.
    pub alignment: Spanned<u32>,
    /// The byte at which it holds the 64-bit distance from itself to the kernel's first instruction.
    pub entry_offset: u32,
    /// The bytes of code that one step of `inst_pref_size` stands for.
    pub prefetch_unit: Spanned<u32>,
    /// The byte at which each word starts.
    pub words: Table<u32>,
    /// Its fields, in the order of their directives.
    pub fields: Vec<DescriptorField>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct DescriptorField {
    /// The field's name. Its directive is `.amdhsa_` and this, unless it names another.
    pub name: Name,
    /// The word that holds it. Without one it is a directive alone, from which others are computed.
    pub word: Option<Name>,
    /// Its first bit.
    #[serde(default)]
    pub bit: u8,
    /// Its bits; one by default.
    width: Option<u8>,
    /// What follows `.amdhsa_` in its directive, where that is not its name.
    pub directive: Option<String>,
    /// The assembler computes it, so it has no directive.
    #[serde(default)]
    pub computed: bool,
    /// Its value in assembly that has no directive for it.
    #[serde(default)]
    pub default: u32,
    /// Assembly leaves its directive out where the value is zero.
    #[serde(default)]
    pub rare: bool,
    /// Where the row holds. Without it, the row holds everywhere.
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

impl Descriptor {
    pub(super) fn check(&self, file: &File) -> Result<()> {
        check_power_of_two(file, &self.alignment)?;
        check_power_of_two(file, &self.prefetch_unit)?;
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

/// The registers of a layout that a driver is told of.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Reported {
    /// The layout, from `program.toml`.
    pub layout: Name,
    /// The fields that it is told of; if there are none, all.
    #[serde(default)]
    pub only: Vec<Name>,
    /// Where the row holds. Without it, the row holds everywhere.
    #[serde(default)]
    pub when: When,
}

/// A section of registers and their values.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Config {
    /// The section's name.
    pub section: String,
    /// The registers whose addresses and values it holds, in order.
    pub registers: Vec<Reported>,
}

/// What stands before a kernel's code.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct KernelHeader {
    /// Its bytes.
    pub size: u32,
    /// The ELF type of the kernel's symbol.
    pub symbol_type: u8,
    /// Where this holds, assembly spells the header out as words, and not as directives.
    pub as_words: Option<When>,
    /// The byte at which it holds each of these layouts of `program.toml`.
    pub layouts: Table<u32>,
    /// Its fields, in the order of their directives.
    pub fields: Vec<HeaderField>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct HeaderField {
    /// Its name in assembly.
    pub directive: Name,
    /// The byte at which its 32-bit word starts.
    pub word: u32,
    /// Its first bit.
    #[serde(default)]
    pub bit: u8,
    /// Its bits; one by default.
    pub width: Option<u8>,
    /// The field of the program that it holds.
    pub field: Option<Name>,
    /// The constant that it holds. With no `field` or `value`, it shows bits of the layouts.
    #[serde(default)]
    pub value: u32,
    /// Assembly leaves its directive out where the value is zero.
    #[serde(default)]
    pub rare: bool,
}

/// A note that describes a pipeline.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Pipeline {
    /// The registers that the note holds before `named_from_version`.
    pub registers: Vec<Reported>,
    /// How the note names the hardware stage of each convention.
    pub stages: Table<PipelineStage>,
    /// What a stage's map holds in every version.
    pub stage_keys: Vec<Key>,
    /// The conventions whose functions other code objects may call.
    pub functions: Vec<Name>,
    /// The stage that gets the registers which those functions need.
    pub functions_stage: Name,
    /// What the map of each of those functions holds.
    pub function_keys: Vec<Key>,
    /// The major version of the metadata from which names take the place of registers.
    pub named_from_version: u32,
    /// What a stage's map also holds from that version on.
    pub named_stage_keys: Vec<Key>,
    /// What the map of graphics registers holds from that version on.
    pub named_graphics_keys: Vec<Key>,
    /// The note of the oldest form, which holds pairs of dwords.
    pub pairs_note: Note,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct PipelineStage {
    /// The stage's key in the note.
    pub key: String,
    /// The name that the note gives its entry point.
    pub entry_point: String,
    /// The number under which the oldest form holds each field.
    pub pairs: Table<u32>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Key {
    /// Its key in the map.
    pub key: String,
    /// The field of the program that it holds.
    pub field: Name,
    /// Whether the value is a boolean.
    #[serde(default)]
    pub flag: bool,
    /// The value is a map with a flag for each input of a pixel shader.
    #[serde(default)]
    pub pixel_inputs: bool,
    /// The value is rounded up to a multiple of this.
    pub multiple: Option<std::num::NonZeroU32>,
    /// Where the row holds. Without it, the row holds everywhere.
    #[serde(default)]
    pub when: When,
}

impl Reported {
    pub(super) fn check(&self, file: &File, known: &Known) -> Result<()> {
        known.layout(file, &self.layout)?;
        self.only.iter().try_for_each(|field| known.field(file, field))?;
        self.when.check(file, known, &[])
    }
}

impl KernelHeader {
    pub(super) fn check(&self, file: &File, known: &Known) -> Result<()> {
        let words = self.layouts.iter().map(|(name, word)| (name, *word));
        for (name, word) in words.chain(self.fields.iter().map(|it| (&it.directive, it.word))) {
            if word % 4 != 0 || word.saturating_add(4) > self.size {
                return Err(file.error(name, format!("`{name}` is not in a word of the header")));
            }
        }
        self.as_words.iter().try_for_each(|when| when.check(file, known, &[]))?;
        self.layouts.iter().try_for_each(|(name, _)| known.layout(file, name))?;
        for row in &self.fields {
            check_bits(file, &row.directive, row.bit, row.width.unwrap_or(1))?;
            row.field.iter().try_for_each(|field| known.field(file, field))?;
        }
        Ok(())
    }
}

impl Pipeline {
    pub(super) fn check(&self, file: &File, known: &Known) -> Result<()> {
        self.registers.iter().try_for_each(|row| row.check(file, known))?;
        known.roles(file, self.stages.iter().map(|stage| &stage.0).chain(&self.functions))?;
        file.lookup("stage", &self.functions_stage, self.stages.names())?;
        for (_, stage) in self.stages.iter() {
            stage.pairs.iter().try_for_each(|(field, _)| known.field(file, field))?;
        }
        let named = [&self.named_stage_keys, &self.named_graphics_keys];
        for key in [&self.stage_keys, &self.function_keys].into_iter().chain(named).flatten() {
            known.field(file, &key.field)?;
            key.when.check(file, known, &[])?;
        }
        Ok(())
    }
}
