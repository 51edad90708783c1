//! The schema of the parts of `abi/` that say how a driver learns of each kernel and shader.

use super::{Known, Note, When, check_bits, check_power_of_two};
use crate::{File, Name, Result, Spanned, Table};
use serde::Deserialize;

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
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
#[cfg_attr(test, derive(schemars::JsonSchema))]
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
    pub layout: Name,
    /// The fields that it is told of; if there are none, all.
    #[serde(default)]
    pub only: Vec<Name>,
    #[serde(default)]
    pub when: When,
}

/// A section of registers and their values.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Config {
    pub section: String,
    pub registers: Vec<Reported>,
}

/// What stands before a kernel's code.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct KernelHeader {
    pub size: u32,
    pub symbol_type: u8,
    pub as_words: Option<When>,
    /// The byte at which each is.
    pub layouts: Table<u32>,
    pub fields: Vec<HeaderField>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct HeaderField {
    pub directive: Name,
    pub word: u32,
    #[serde(default)]
    pub bit: u8,
    pub width: Option<u8>,
    pub field: Option<Name>,
    #[serde(default)]
    pub value: u32,
}

/// A note that describes a pipeline.
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Pipeline {
    pub registers: Vec<Reported>,
    pub stages: Table<PipelineStage>,
    pub stage_keys: Vec<Key>,
    pub functions: Vec<Name>,
    pub functions_stage: Name,
    pub function_keys: Vec<Key>,
    pub named_from_version: u32,
    pub named_stage_keys: Vec<Key>,
    pub named_graphics_keys: Vec<Key>,
    pub pairs_note: Note,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct PipelineStage {
    pub key: String,
    pub entry_point: String,
    pub pairs: Table<u32>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Key {
    pub key: String,
    pub field: Name,
    #[serde(default)]
    pub flag: bool,
    /// The value is a map with a flag for each input of a pixel shader.
    #[serde(default)]
    pub pixel_inputs: bool,
    pub multiple: Option<std::num::NonZeroU32>,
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
