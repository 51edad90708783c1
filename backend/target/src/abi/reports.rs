//! How a driver learns of each kernel and shader: from a descriptor, a list of register values, a
//! header before the code, or a note on the pipeline. Each is a layout of [`DescriptorField`]s.

use super::{Abi, DescriptorField, Role, Roles, When};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Note {
    pub owner: &'static str,
    pub kind: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct DescriptorLayout {
    pub size: u32,
    pub alignment: u32,
    pub entry_offset: u32,
    pub prefetch_unit: u32,
    pub(super) fields: &'static [DescriptorRow],
}

#[derive(Clone, Copy, Debug)]
pub struct DescriptorRow {
    pub field: DescriptorField,
    /// What follows `.amdhsa_`; `None` for a field that the assembler computes.
    pub directive: Option<&'static str>,
    /// The byte at which the field's 32-bit word starts.
    pub word: u32,
    pub bit: u8,
    /// 0 for a directive that has no bits of its own.
    pub width: u8,
    /// Its value in assembly that has no directive for it.
    pub default: u32,
    /// Whether assembly leaves its directive out where the value is zero.
    pub is_rare: bool,
    pub(super) when: When,
}

impl DescriptorLayout {
    /// That of an OS whose kernels have no descriptors.
    pub(super) const NONE: Self =
        Self { size: 0, alignment: 1, entry_offset: 0, prefetch_unit: 1, fields: &[] };

    /// Whether any processor has the directive.
    pub fn knows(&self, directive: &str) -> bool {
        self.fields.iter().any(|row| row.directive == Some(directive))
    }

    pub fn exists(&self) -> bool {
        self.size > 0
    }
}

/// Where a hardware register holds a field.
#[derive(Clone, Copy, Debug)]
pub struct LayoutRow {
    pub field: DescriptorField,
    pub bit: u8,
    pub width: u8,
    /// The value is divided by this, rounding up.
    pub unit: u32,
    pub(super) when: When,
}

/// The registers of one layout that a driver is told of, each with its roles, name and address.
#[derive(Debug)]
pub(super) struct Reported {
    pub registers: &'static [(Roles, &'static str, u32)],
    pub rows: &'static [LayoutRow],
    pub only: &'static [DescriptorField],
    pub when: When,
}

/// A hardware register whose value a driver takes from the compiler.
#[derive(Clone, Debug)]
pub struct ProgramRegister {
    pub name: &'static str,
    /// In bytes.
    pub address: u32,
    pub fields: Vec<&'static LayoutRow>,
}

/// What stands between a kernel's symbol and its code.
#[derive(Debug)]
pub struct KernelHeader {
    pub size: u32,
    pub symbol_type: u8,
    pub(super) as_words: Option<When>,
    /// Each with the byte at which its word starts.
    pub layouts: &'static [(u32, &'static [LayoutRow])],
    pub fields: &'static [HeaderRow],
}

/// It adds `field` or `value` to the header, and its directive shows what those bits then hold.
#[derive(Debug)]
pub struct HeaderRow {
    pub directive: &'static str,
    pub word: u32,
    pub bit: u8,
    pub width: u8,
    pub field: Option<DescriptorField>,
    pub value: u32,
    /// Whether assembly leaves its directive out where the value is zero.
    pub is_rare: bool,
}

/// A note that describes a pipeline.
#[derive(Debug)]
pub struct Pipeline {
    pub stages: &'static [PipelineStage],
    pub stage_keys: &'static [Key],
    /// The callable functions that it lists.
    pub functions: Roles,
    /// The index of the stage that gets their registers, if no entry has it.
    pub functions_stage: usize,
    pub function_keys: &'static [Key],
    /// The version from which the named keys take the place of registers.
    pub named_from_version: u32,
    pub named_stage_keys: &'static [Key],
    pub named_graphics_keys: &'static [Key],
    pub pairs_note: Note,
}

#[derive(Debug)]
pub struct PipelineStage {
    pub roles: Roles,
    pub key: &'static str,
    pub entry_point: &'static str,
    /// What the oldest form holds beside the registers.
    pub pairs: &'static [(u32, DescriptorField)],
}

#[derive(Debug)]
pub struct Key {
    pub key: &'static str,
    pub field: DescriptorField,
    pub kind: KeyKind,
    pub(super) when: When,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyKind {
    /// Rounded up to a multiple.
    Number {
        multiple: u32,
    },
    Flag,
    /// A map with a flag for each input of a pixel shader.
    PixelInputs,
}

impl Abi {
    /// The rows of a layout that hold here, the first for each field.
    pub fn layout(&self, rows: &'static [LayoutRow], role: &Role) -> Vec<&'static LayoutRow> {
        let mut rows: Vec<_> = rows.iter().filter(|it| self.applies_to(&it.when, role)).collect();
        rows.sort_by_key(|row| row.field as usize);
        rows.dedup_by_key(|row| row.field);
        rows
    }

    /// The registers that the driver is told of, in order.
    pub fn program_registers(&self, role: &Role) -> Vec<ProgramRegister> {
        let reported = self.os.reported.iter().filter(|it| self.applies_to(&it.when, role));
        let registers = reported.filter_map(|Reported { registers, rows, only, .. }| {
            let &(_, name, address) = registers.iter().find(|it| it.0.contains(role))?;
            let mut fields = self.layout(rows, role);
            fields.retain(|row| only.is_empty() || only.contains(&row.field));
            Some(ProgramRegister { name, address, fields })
        });
        registers.collect()
    }

    /// Whether an assembler gets `header` wrong from its directives.
    pub fn spells_as_words(&self, header: &KernelHeader) -> bool {
        header.as_words.is_some_and(|when| self.applies(&when))
    }

    /// The rows of `keys` that hold here, the first for each key.
    pub fn keys(&self, keys: &'static [Key], role: &Role) -> Vec<&'static Key> {
        let mut keys: Vec<_> = keys.iter().filter(|it| self.applies_to(&it.when, role)).collect();
        keys.sort_by_key(|row| row.key);
        keys.dedup_by_key(|row| row.key);
        keys
    }

    /// The fields that a kernel descriptor has here, in the order of their directives.
    pub fn descriptor_fields(&self) -> impl Iterator<Item = &'static DescriptorRow> {
        self.os.descriptor.fields.iter().filter(|row| self.applies(&row.when))
    }
}
