//! The ABIs: what a driver or a caller puts where, and what it expects back.
//!
//! The tables come from `inputs.toml`, `dispatch.toml`, `program.toml`, `elf.toml`, `abi/` and
//! `conventions/` of the description. A row that does not hold everywhere has a [`When`]; an
//! [`Abi`] is the choice of target, OS and code object version against which those are read.

mod convention;
mod kernel;
mod reports;
mod scratch;
mod shader;

pub use convention::*;
pub use kernel::*;
pub use reports::*;
pub use scratch::*;
pub use shader::*;

use crate::{Feature, Reg, Segment, Target};
use std::fmt;

wavec_codegen_macros::abi_tables!();

/// The line of the description that states a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source {
    file: u16,
    pub line: u16,
}

impl Source {
    /// A path within the description, or the absolute path of an overlay's file.
    pub fn file(self) -> &'static str {
        FILES[usize::from(self.file)]
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file(), self.line)
    }
}

/// The condition under which a row holds.
#[derive(Clone, Copy, Debug)]
pub struct When {
    /// Features that the target must have, or lack.
    features: [Option<(Feature, bool)>; MAX_CONDITIONS],
    /// One bit for each code object version.
    code_objects: u32,
    roles: Roles,
    /// One bit for each generation.
    generations: u32,
    wave_size: Option<u8>,
}

/// Consecutive registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Registers {
    pub first: Reg,
    pub count: u16,
}

impl Registers {
    pub fn contains(self, reg: Reg) -> bool {
        (self.first.0..self.first.0 + self.count).contains(&reg.0)
    }

    pub fn iter(self) -> impl Iterator<Item = Reg> + Clone {
        (self.first.0..self.first.0 + self.count).map(Reg)
    }
}

/// Where an input is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub reg: Reg,
    pub dwords: u8,
    /// The first bit of an input that shares its register with others.
    pub shift: u8,
    /// How many bits such an input has; 0 for one that has its registers to itself.
    pub width: u8,
}

impl Place {
    /// Whether the hardware keeps the input there while the wave runs.
    pub fn is_architected(self) -> bool {
        !self.reg.is_sgpr() && !self.reg.is_vgpr()
    }
}

/// An input in its place, with the row that put it there.
#[derive(Clone, Copy, Debug)]
pub struct PlacedInput {
    pub input: Input,
    pub place: Place,
    pub source: Source,
}

impl PlacedInput {
    fn whole(input: Input, reg: Reg, source: Source) -> Self {
        Self { input, place: Place { reg, dwords: input.dwords(), shift: 0, width: 0 }, source }
    }
}

/// A set of inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Inputs(u64);

impl Inputs {
    pub fn contains(self, input: Input) -> bool {
        self.0 >> input as u32 & 1 != 0
    }

    pub fn insert(&mut self, input: Input) {
        self.0 |= 1 << input as u32;
    }

    pub fn remove(&mut self, input: Input) {
        self.0 &= !(1 << input as u32);
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl FromIterator<Input> for Inputs {
    fn from_iter<I: IntoIterator<Item = Input>>(inputs: I) -> Self {
        Self(inputs.into_iter().fold(0, |bits, input| bits | 1 << input as u32))
    }
}

/// An operating system: a driver, and what it loads.
#[derive(Debug)]
pub struct Os {
    pub triple: &'static str,
    is_fallback: bool,
    /// The conventions that it has.
    pub roles: (Roles, Source),
    pub elf_os_abi: u8,
    /// If not, the driver loads a relocatable object, whose addends are in the relocated fields.
    pub loads_shared_objects: bool,
    /// Whether `e_flags` tells a setting that must be on from one that may be.
    exact_settings: bool,
    /// Whether code holds the addresses of symbols, and not their distances.
    pub absolute_addresses: bool,
    /// Whether a shader leaves its LDS variables to the loader, as symbols, if one is external.
    pub loader_places_lds: bool,
    /// The default of [`Feature::UnalignedAccessMode`].
    pub allows_unaligned_access: bool,
    /// Without one, `s_trap` does nothing.
    pub trap_handler: Option<TrapHandler>,
    /// The note that holds the metadata.
    pub note: Option<Note>,
    /// The last is the default.
    pub code_objects: &'static [CodeObjectVersion],
    pub code_alignment: u32,
    pub kernarg_alignment: u32,
    /// The line of `kernarg_alignment`, which stands for the layout of a kernel's own arguments.
    pub kernarg_source: Source,
    pub hidden_alignment: u32,
    /// 0 if nothing need follow the code.
    pub prefetched_lines: u32,
    /// Whether a kernel has every user SGPR that its attributes do not rule out, read or not.
    pub inputs_follow_attributes: bool,
    user_sgprs: &'static [InputRule],
    pub kernarg_header: &'static [HeaderDword],
    hidden_arguments: &'static [HiddenArgument],
    shader_sgprs: &'static [ShaderInputRule],
    /// Whether the enabled inputs of a pixel shader must be enough, not just the allocated ones.
    pub enables_interpolation: bool,
    table_pointers: &'static [TablePointerRule],
    scratch_bases: &'static [ScratchRule],
    apertures: &'static [ApertureRule],
    pub descriptor: DescriptorLayout,
    /// The section that lists [`Abi::program_registers`].
    pub config_section: Option<&'static str>,
    pub kernel_header: Option<&'static KernelHeader>,
    pub pipeline: Option<&'static Pipeline>,
    reported: &'static [Reported],
}

impl Os {
    pub fn all() -> &'static [Os] {
        &OSES
    }

    /// The part of a triple that names it.
    pub fn name(&self) -> &'static str {
        self.triple.rsplit('-').next().unwrap_or_default()
    }

    /// The OS of a target triple, which may leave out the vendor. `None` for another architecture.
    pub fn of_triple(triple: &str) -> Option<&'static Os> {
        let mut parts = triple.split('-');
        let architecture = parts.next();
        let oses = OSES.iter().filter(|os| os.triple.split('-').next() == architecture);
        let named = oses.clone().find(|os| parts.clone().any(|part| part == os.name()));
        named.or(oses.clone().find(|os| os.is_fallback))
    }

    fn has_versions(&self) -> bool {
        self.code_objects.iter().any(|row| row.version != 0)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct CodeObjectVersion {
    /// 0 under an OS that has no versions.
    pub version: u32,
    pub abi_version: u8,
    pub metadata_version: [u32; 2],
    pub hidden_bytes: u32,
    pub reports_dynamic_stack: bool,
    pub has_generic_version: bool,
}

/// A feature that the driver switches, so that code says which way it needs it.
#[derive(Clone, Copy, Debug)]
struct Setting {
    feature: Feature,
    supported: Feature,
    bit: u8,
    flag: u8,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum SettingValue {
    Unsupported,
    Any,
    Off,
    On,
}

/// A target under an OS.
#[derive(Clone, Copy, Debug)]
pub struct Abi {
    pub target: Target,
    pub os: &'static Os,
    pub code_object: &'static CodeObjectVersion,
    /// One bit for each setting that must be on, and not just may be.
    required: u8,
}

#[derive(Clone, Copy, Debug)]
pub struct TrapHandler {
    queue_ptr: Reg,
    abort: &'static str,
}

impl Abi {
    /// `None` if the OS has no code objects of this version. With no version, it takes its default.
    pub fn new(target: Target, os: &'static Os, version: Option<u32>) -> Option<Self> {
        let version = version.filter(|_| os.has_versions());
        let mut versions = os.code_objects.iter();
        let code_object = versions.rfind(|row| version.is_none_or(|v| v == row.version))?;
        Some(Self { target, os, code_object, required: 0 })
    }

    /// The target under the first OS of the description, with that OS's default version.
    pub fn default_for(target: Target) -> Self {
        Self::new(target, &OSES[0], None).expect("the description gives every OS a version")
    }

    /// Where the trap handler wants a pointer to the queue, if it cannot find that by itself.
    pub fn trap_queue_ptr(&self) -> Option<Reg> {
        let handler = self.os.trap_handler.filter(|_| !self.target.has(Feature::DoorbellId))?;
        Some(handler.queue_ptr)
    }

    /// Assembly that does the trap handler's work, where `s_trap` may not reach that.
    pub fn abort_without_handler(&self) -> Option<&'static str> {
        let handler =
            self.os.trap_handler.filter(|_| self.target.has(Feature::PrivilegedTrapBug))?;
        Some(handler.abort)
    }

    /// What an ELF header says, if the description knows its processor, OS and version.
    pub fn from_elf(os_abi: u8, abi_version: u8, flags: u32) -> Option<Self> {
        let os = OSES.iter().find(|os| os.elf_os_abi == os_abi)?;
        let code_object = os.code_objects.iter().find(|row| row.abi_version == abi_version)?;
        let target = Target::from_elf_machine(flags as u8)?;
        let mut abi = Self { target, os, code_object, required: 0 };
        for setting in SETTINGS {
            let value = match os.exact_settings {
                true => flags >> setting.bit & 3,
                false if flags >> setting.flag & 1 != 0 => SettingValue::Any as u32,
                false => SettingValue::Off as u32,
            };
            match value {
                value if value == SettingValue::On as u32 => abi.require(setting.feature.name()),
                value if value == SettingValue::Off as u32 => {
                    abi.target = abi.target.with_feature(setting.feature, false);
                }
                _ => {}
            }
        }
        Some(abi)
    }

    /// Notes that the code was compiled with `+feature`. If a driver switches that feature, the
    /// code object then asks for it.
    pub fn require(&mut self, feature: &str) {
        if let Some(index) = SETTINGS.iter().position(|it| it.feature.name() == feature) {
            self.required |= 1 << index;
        }
    }

    /// The features that a target id of this processor may switch.
    pub fn settings_of(target: &Target) -> impl Iterator<Item = &'static str> {
        SETTINGS.iter().filter(|it| target.has(it.supported)).map(|it| it.feature.name())
    }

    fn settings(&self) -> impl Iterator<Item = (&'static Setting, SettingValue)> {
        SETTINGS.iter().enumerate().map(|(index, setting)| {
            let value = match (self.target.has(setting.supported), self.target.has(setting.feature))
            {
                (false, _) => SettingValue::Unsupported,
                (true, false) => SettingValue::Off,
                (true, true) if self.required >> index & 1 != 0 => SettingValue::On,
                (true, true) => SettingValue::Any,
            };
            (setting, value)
        })
    }

    pub fn elf_flags(&self) -> u32 {
        let settings = self.settings().map(|(setting, value)| match self.os.exact_settings {
            true => (value as u32) << setting.bit,
            false => {
                u32::from(matches!(value, SettingValue::Any | SettingValue::On)) << setting.flag
            }
        });
        let generic =
            self.target.generic_version().filter(|_| self.code_object.has_generic_version);
        let generic = u32::from(generic.unwrap_or(0)) << GENERIC_VERSION_BIT;
        settings.fold(generic | u32::from(self.target.elf_machine()), |flags, it| flags | it)
    }

    /// The name by which a runtime matches code to a device: triple, processor and settings.
    pub fn target_id(&self) -> String {
        let mut id = format!("{}--{}", self.os.triple, self.target.name());
        for (setting, value) in self.settings() {
            match value {
                SettingValue::Off => id.extend([":", setting.feature.name(), "-"]),
                SettingValue::On => id.extend([":", setting.feature.name(), "+"]),
                SettingValue::Unsupported | SettingValue::Any => {}
            }
        }
        id
    }

    /// The row that says how this processor reads an aperture, or that it cannot.
    pub fn aperture_row(&self, segment: Segment) -> Option<Source> {
        APERTURE_ROWS[segment as usize][self.target.generation()]
    }

    fn applies(&self, when: &When) -> bool {
        when.code_objects >> self.code_object.version & 1 != 0
            && when.generations >> self.target.generation() & 1 != 0
            && when.wave_size.is_none_or(|lanes| u32::from(lanes) == self.target.wave_size())
            && when.features.iter().flatten().all(|&(it, has)| self.target.has(it) == has)
    }

    fn applies_to(&self, when: &When, role: &Role) -> bool {
        when.roles.contains(role) && self.applies(when)
    }
}
