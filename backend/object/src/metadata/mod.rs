//! The HSA metadata: what a runtime needs to know to launch each kernel.

mod write;

pub use write::{pack_metadata, print_metadata};

use crate::Error;
use rmpv::ValueRef;

use wavec_target::abi::{Abi, Hidden};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Metadata {
    pub kernels: Vec<KernelMetadata>,
    /// What the runtime needs to print the records that `printf` leaves in its buffer.
    pub printf: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KernelMetadata {
    pub name: String,
    /// The name of its descriptor.
    pub symbol: String,
    pub args: Vec<Argument>,
    pub kernarg_segment_size: u32,
    pub kernarg_segment_align: u32,
    pub group_segment_fixed_size: u32,
    pub private_segment_fixed_size: u32,
    pub uses_dynamic_stack: bool,
    pub sgpr_count: u32,
    /// With the AGPRs, where they are in the same file.
    pub vgpr_count: u32,
    pub agpr_count: u32,
    pub sgpr_spill_count: u32,
    pub vgpr_spill_count: u32,
    pub wavefront_size: u32,
    pub max_flat_workgroup_size: u32,
    pub reqd_workgroup_size: Option<[u32; 3]>,
    pub workgroup_size_hint: Option<[u32; 3]>,
    pub uniform_work_group_size: bool,
    pub workgroup_processor_mode: Option<bool>,
    pub opencl_version: Option<[u32; 2]>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Argument {
    pub offset: u32,
    pub size: u32,
    pub kind: ValueKind,
    pub name: Option<String>,
    pub type_name: Option<String>,
    pub address_space: Option<&'static str>,
    pub pointee_align: Option<u32>,
    /// What the source allows, and what the code does.
    pub access: Option<&'static str>,
    pub actual_access: Option<&'static str>,
    pub is_const: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
    pub is_pipe: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ValueKind {
    #[default]
    ByValue,
    GlobalBuffer,
    DynamicSharedPointer,
    Sampler,
    Image,
    Pipe,
    Queue,
    Hidden(Hidden),
    /// Room for a hidden argument that the kernel does not read, or that no table lists.
    HiddenNone,
}

impl ValueKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::ByValue => "by_value",
            Self::GlobalBuffer => "global_buffer",
            Self::DynamicSharedPointer => "dynamic_shared_pointer",
            Self::Sampler => "sampler",
            Self::Image => "image",
            Self::Pipe => "pipe",
            Self::Queue => "queue",
            Self::Hidden(hidden) => hidden.value_kind(),
            Self::HiddenNone => "hidden_none",
        }
    }

    fn named(name: &str) -> Option<Self> {
        use ValueKind::*;
        let plain = [ByValue, GlobalBuffer, DynamicSharedPointer, Sampler, Image, Pipe, Queue];
        let mut all = plain.into_iter().chain(self::Hidden::ALL.map(ValueKind::Hidden));
        all.find(|kind| kind.name() == name).or(name.starts_with("hidden_").then_some(HiddenNone))
    }
}

impl Argument {
    /// The values of `.access` and `.actual_access`.
    pub const ACCESSES: [&str; 3] = ["read_only", "write_only", "read_write"];
    /// The values of `.address_space`, by LLVM's number for the space.
    pub const ADDRESS_SPACES: [&str; 6] =
        ["generic", "global", "region", "local", "constant", "private"];

    fn read(fields: Fields) -> Result<Self, Error> {
        let kind = fields.required(".value_kind", Fields::text)?;
        Ok(Self {
            offset: fields.required(".offset", Fields::number)?,
            size: fields.required(".size", Fields::number)?,
            kind: ValueKind::named(&kind)
                .ok_or_else(|| Error(format!("the metadata has an argument of kind `{kind}`")))?,
            name: fields.text(".name"),
            type_name: fields.text(".type_name"),
            address_space: fields.word(".address_space", &Self::ADDRESS_SPACES),
            pointee_align: fields.number(".pointee_align"),
            access: fields.word(".access", &Self::ACCESSES),
            actual_access: fields.word(".actual_access", &Self::ACCESSES),
            is_const: fields.flag(".is_const"),
            is_restrict: fields.flag(".is_restrict"),
            is_volatile: fields.flag(".is_volatile"),
            is_pipe: fields.flag(".is_pipe"),
        })
    }
}

impl KernelMetadata {
    fn read(fields: Fields) -> Result<Self, Error> {
        let number = |key| fields.required(key, Fields::number);
        Ok(Self {
            name: fields.required(".name", Fields::text)?,
            symbol: fields.required(".symbol", Fields::text)?,
            args: fields.list(".args").map(Argument::read).collect::<Result<_, _>>()?,
            kernarg_segment_size: number(".kernarg_segment_size")?,
            kernarg_segment_align: number(".kernarg_segment_align")?,
            group_segment_fixed_size: number(".group_segment_fixed_size")?,
            private_segment_fixed_size: number(".private_segment_fixed_size")?,
            uses_dynamic_stack: fields.flag(".uses_dynamic_stack"),
            sgpr_count: number(".sgpr_count")?,
            vgpr_count: number(".vgpr_count")?,
            agpr_count: fields.number(".agpr_count").unwrap_or(0),
            sgpr_spill_count: fields.number(".sgpr_spill_count").unwrap_or(0),
            vgpr_spill_count: fields.number(".vgpr_spill_count").unwrap_or(0),
            wavefront_size: number(".wavefront_size")?,
            max_flat_workgroup_size: number(".max_flat_workgroup_size")?,
            reqd_workgroup_size: fields.numbers(".reqd_workgroup_size"),
            workgroup_size_hint: fields.numbers(".workgroup_size_hint"),
            uniform_work_group_size: fields.flag(".uniform_work_group_size"),
            workgroup_processor_mode: fields
                .get(".workgroup_processor_mode")
                .map(|_| fields.flag(".workgroup_processor_mode")),
            opencl_version: fields.numbers(".language_version"),
        })
    }
}

impl Metadata {
    /// The contents of the note.
    pub fn to_message_pack(&self, abi: &Abi) -> Vec<u8> {
        pack_metadata(abi, &self.kernels.iter().collect::<Vec<_>>(), &self.printf)
    }

    pub fn from_message_pack(mut bytes: &[u8]) -> Result<Self, Error> {
        const MAX_DEPTH: usize = 32;
        let tree = rmpv::decode::read_value_ref_with_max_depth(&mut bytes, MAX_DEPTH)
            .map_err(|error| Error(format!("the metadata is not MessagePack: {error}")))?;
        let kernels = Fields(&tree).list("amdhsa.kernels").map(KernelMetadata::read);
        let printf = Fields(&tree).list("amdhsa.printf").filter_map(|it| match it.0 {
            ValueRef::String(text) => text.as_str().map(String::from),
            _ => None,
        });
        Ok(Self { kernels: kernels.collect::<Result<_, _>>()?, printf: printf.collect() })
    }
}

/// A map that is being read. A value of the wrong type counts as absent.
#[derive(Clone, Copy)]
struct Fields<'a>(&'a ValueRef<'a>);

impl<'a> Fields<'a> {
    fn get(self, key: &str) -> Option<&'a ValueRef<'a>> {
        let ValueRef::Map(entries) = self.0 else { return None };
        entries.iter().find(|entry| entry.0 == key.into()).map(|entry| &entry.1)
    }

    fn required<T>(self, key: &str, read: fn(Self, &str) -> Option<T>) -> Result<T, Error> {
        read(self, key).ok_or_else(|| Error(format!("the metadata lacks `{key}`")))
    }

    fn text(self, key: &str) -> Option<String> {
        let ValueRef::String(text) = self.get(key)? else { return None };
        Some(String::from_utf8_lossy(text.as_bytes()).into_owned())
    }

    fn word(self, key: &str, words: &[&'static str]) -> Option<&'static str> {
        let text = self.text(key)?;
        words.iter().copied().find(|&word| word == text)
    }

    fn number(self, key: &str) -> Option<u32> {
        self.get(key)?.as_u64()?.try_into().ok()
    }

    fn numbers<const N: usize>(self, key: &str) -> Option<[u32; N]> {
        let numbers = self.list(key).map(|item| item.0.as_u64()?.try_into().ok());
        numbers.collect::<Option<Vec<u32>>>()?.try_into().ok()
    }

    fn flag(self, key: &str) -> bool {
        self.get(key) == Some(&ValueRef::Boolean(true)) || self.number(key) == Some(1)
    }

    fn list(self, key: &str) -> impl Iterator<Item = Self> + use<'a> {
        self.get(key).and_then(ValueRef::as_array).into_iter().flatten().map(Self)
    }
}
