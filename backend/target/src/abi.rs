//! The ABIs: what a driver or a caller puts where, and what it expects back.
//!
//! The tables come from `inputs.toml`, `abi/` and `conventions/` of the description. A row that
//! does not hold everywhere has a [`When`]; an [`Abi`] is the choice of target, OS and code object
//! version against which those are read. The compiler and the loader both place a kernel's inputs
//! with [`Abi::place_kernel_inputs`], so they cannot disagree.

use crate::{Feature, Reg, Target};
use std::fmt;

wavec_codegen_macros::abi_tables!();

/// The line of the description that states a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Source {
    file: u16,
    pub line: u16,
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", FILES[usize::from(self.file)], self.line)
    }
}

/// The condition under which a row holds.
#[derive(Clone, Copy, Debug)]
pub struct When {
    /// Features that the target must have, or lack.
    features: [Option<(Feature, bool)>; MAX_CONDITIONS],
    /// One bit for each code object version.
    code_objects: u32,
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

/// An input in its place, with the row that put it there.
#[derive(Clone, Copy, Debug)]
pub struct PlacedInput {
    pub input: Input,
    pub place: Place,
    pub source: Source,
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

/// What the name of a calling convention stands for.
#[derive(Debug)]
pub struct Role {
    pub names: &'static [&'static str],
    pub kind: RoleKind,
    /// How a function of this role is called, or else how it calls.
    pub convention: &'static Convention,
    /// The defaults of `amdgpu-ieee` and of `amdgpu-flat-work-group-size`.
    pub ieee_mode: bool,
    pub max_workgroup_size: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RoleKind {
    Kernel,
    Callable,
}

impl Role {
    pub fn all() -> &'static [Role] {
        &ROLES
    }

    /// The role of a convention as LLVM spells it.
    pub fn named(name: &str) -> Option<&'static Role> {
        ROLES.iter().find(|role| role.names.contains(&name))
    }
}

/// The agreement between a caller and its callee.
#[derive(Debug)]
pub struct Convention {
    pub vector_arguments: (Registers, Source),
    pub scalar_arguments: (Registers, Source),
    pub results: (Registers, Source),
    /// The first of a pair.
    pub return_address: Reg,
    pub stack_pointer: Reg,
    pub frame_pointer: Reg,
    pub base_pointer: Reg,
    /// The first of four, where buffer instructions reach private memory.
    pub scratch_descriptor: Reg,
    pub stack_alignment: u32,
    /// The bytes that each part of an argument takes on the stack.
    pub stack_slot: (u32, Source),
    /// What a callee leaves as it found it.
    pub preserved: &'static [Registers],
    pub inputs: &'static [PlacedInput],
    /// Registers that take no argument, beside those of the inputs.
    pub reserved: &'static [Registers],
    pub unknown_callee: UnknownCallee,
}

impl Convention {
    pub fn preserves(&self, reg: Reg) -> bool {
        self.preserved.iter().any(|range| range.contains(reg))
    }
}

/// What a kernel sets aside for a callee that the module does not define.
#[derive(Clone, Copy, Debug)]
pub struct UnknownCallee {
    pub vgprs: u32,
    pub sgprs: u32,
    /// In bytes a lane, where the runtime cannot be told that the stack is dynamic.
    pub stack: u32,
}

/// An operating system: a driver, and what it loads.
#[derive(Debug)]
pub struct Os {
    pub triple: &'static str,
    pub elf_os_abi: u8,
    pub note_owner: &'static str,
    pub note_type: u32,
    /// The last is the default.
    pub code_objects: &'static [CodeObjectVersion],
    pub code_alignment: u32,
    pub kernarg_alignment: u32,
    pub hidden_alignment: u32,
    pub prefetched_lines: u32,
    settings: &'static [Setting],
    user_sgprs: &'static [InputRule],
    system_sgprs: &'static [InputRule],
    vgprs: &'static [InputRule],
    least_initial_sgprs: Option<LeastInitialSgprs>,
    hidden_arguments: &'static [HiddenArgument],
    apertures: &'static [ApertureRule],
    pub descriptor: DescriptorLayout,
}

impl Os {
    pub fn all() -> &'static [Os] {
        &OSES
    }

    /// The OS of a target triple. The vendor and the environment make no difference.
    pub fn of_triple(triple: &str) -> Option<&'static Os> {
        let key = |triple| {
            let mut parts = str::split(triple, '-');
            (parts.next(), parts.nth(1))
        };
        OSES.iter().find(|os| key(os.triple) == key(triple))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct CodeObjectVersion {
    pub version: u32,
    pub abi_version: u8,
    pub metadata_version: [u32; 2],
    pub hidden_bytes: u32,
    pub reports_dynamic_stack: bool,
}

/// A feature that the driver switches, so that code says which way it needs it.
#[derive(Clone, Copy, Debug)]
struct Setting {
    feature: Feature,
    supported: Feature,
    bit: u8,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum SettingValue {
    Unsupported,
    Any,
    Off,
    On,
}

/// How a kernel asks for an input.
#[derive(Clone, Copy, Debug)]
pub struct InputRule {
    pub input: Input,
    /// The input is there when this field of the descriptor is at least `level`.
    pub field: DescriptorField,
    pub level: u32,
    /// Whether it has its place even when the code does not ask for it.
    pub always: bool,
    /// `None` for an input that takes the next SGPRs.
    place: Option<Place>,
    when: When,
    source: Source,
}

#[derive(Clone, Copy, Debug)]
struct LeastInitialSgprs {
    count: u32,
    wave_size: u32,
    when: When,
}

/// The registers with which a kernel starts.
#[derive(Clone, Debug, Default)]
pub struct KernelInputs {
    pub placed: Vec<(PlacedInput, &'static InputRule)>,
    /// Padding included.
    pub user_sgprs: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct HiddenArgument {
    pub kind: Hidden,
    /// From the first hidden argument.
    pub offset: u32,
    pub size: u32,
    /// The attribute of a kernel that does without it.
    pub unused: Option<&'static str>,
    when: When,
    pub source: Source,
}

/// Where memory holds the high half of a flat pointer into a segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StoredAperture {
    Queue(QueueField),
    HiddenArgument(Hidden),
}

#[derive(Clone, Copy, Debug)]
pub struct ApertureRule {
    pub shared: StoredAperture,
    pub private: StoredAperture,
    when: When,
    pub source: Source,
}

#[derive(Clone, Copy, Debug)]
pub struct DescriptorLayout {
    pub size: u32,
    pub alignment: u32,
    pub entry_offset: u32,
    pub prefetch_unit: u32,
    fields: &'static [DescriptorRow],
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
    when: When,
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

impl Abi {
    /// `None` if the OS has no code objects of this version. With no version, it takes its default.
    pub fn new(target: Target, os: &'static Os, version: Option<u32>) -> Option<Self> {
        let mut versions = os.code_objects.iter();
        let code_object = versions.rfind(|row| version.is_none_or(|v| v == row.version))?;
        Some(Self { target, os, code_object, required: 0 })
    }

    /// The target under the first OS of the description, with that OS's default version.
    pub fn default_for(target: Target) -> Self {
        Self::new(target, &OSES[0], None).expect("the description gives every OS a version")
    }

    /// What an ELF header says, if the description knows its processor, OS and version.
    pub fn from_elf(os_abi: u8, abi_version: u8, flags: u32) -> Option<Self> {
        let os = OSES.iter().find(|os| os.elf_os_abi == os_abi)?;
        let code_object = os.code_objects.iter().find(|row| row.abi_version == abi_version)?;
        let target = Target::from_elf_machine(flags as u8)?;
        let mut abi = Self { target, os, code_object, required: 0 };
        for setting in os.settings {
            match flags >> setting.bit & 3 {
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
        if let Some(index) = self.os.settings.iter().position(|it| it.feature.name() == feature) {
            self.required |= 1 << index;
        }
    }

    fn settings(&self) -> impl Iterator<Item = (&'static Setting, SettingValue)> {
        self.os.settings.iter().enumerate().map(|(index, setting)| {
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
        let settings = self.settings().map(|(setting, value)| (value as u32) << setting.bit);
        settings.fold(self.target.elf_machine().into(), |flags, setting| flags | setting)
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

    fn applies(&self, when: &When) -> bool {
        when.code_objects >> self.code_object.version & 1 != 0
            && when.features.iter().flatten().all(|&(it, has)| self.target.has(it) == has)
    }

    /// The rows of `rules` that hold here, the first for each input.
    fn rules(&self, rules: &'static [InputRule]) -> impl Iterator<Item = &'static InputRule> {
        let mut seen = Inputs::default();
        rules.iter().filter(move |rule| {
            let wins = !seen.contains(rule.input) && self.applies(&rule.when);
            if wins {
                seen.insert(rule.input);
            }
            wins
        })
    }

    /// Gives registers to the inputs that are `enabled`. A loader passes the descriptor's count of
    /// user SGPRs; the compiler is told it.
    pub fn place_kernel_inputs(
        &self,
        enabled: impl Fn(&InputRule) -> bool,
        user_sgprs: Option<u32>,
    ) -> KernelInputs {
        let enabled = |rules| self.rules(rules).filter(|rule| enabled(rule));
        let dwords = |rules| enabled(rules).map(|rule| u32::from(rule.input.dwords())).sum::<u32>();
        let least = self.os.least_initial_sgprs.filter(|least| {
            least.wave_size == self.target.wave_size() && self.applies(&least.when)
        });
        let padded = least.map_or(0, |it| it.count.saturating_sub(dwords(self.os.system_sgprs)));
        let user_sgprs = user_sgprs.unwrap_or(dwords(self.os.user_sgprs).max(padded));

        let mut placed = Vec::with_capacity(Input::ALL.len());
        let os = self.os;
        for (rules, mut next) in [(os.user_sgprs, 0), (os.system_sgprs, user_sgprs), (os.vgprs, 0)]
        {
            for rule in enabled(rules) {
                let (input, dwords) = (rule.input, rule.input.dwords());
                let reg = Reg(next as u16);
                let place = rule.place.unwrap_or(Place { reg, dwords, shift: 0, width: 0 });
                next += u32::from(dwords);
                placed.push((PlacedInput { input, place, source: rule.source }, rule));
            }
        }
        KernelInputs { placed, user_sgprs }
    }

    /// The hidden arguments that exist here, in order.
    pub fn hidden_arguments(&self) -> impl Iterator<Item = &'static HiddenArgument> {
        self.os.hidden_arguments.iter().filter(|argument| self.applies(&argument.when))
    }

    /// Where the apertures are, for a processor that has them in no register.
    pub fn stored_apertures(&self) -> Option<&'static ApertureRule> {
        self.os.apertures.iter().find(|rule| self.applies(&rule.when))
    }

    /// The fields that a kernel descriptor has here, in the order of their directives.
    pub fn descriptor_fields(&self) -> impl Iterator<Item = &'static DescriptorRow> {
        self.os.descriptor.fields.iter().filter(|row| self.applies(&row.when))
    }
}
