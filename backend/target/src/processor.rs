//! A processor, with the features and wave size chosen for it.

use std::fmt;

wavec_codegen_macros::processors!();

struct Processor {
    generation: u8,
    elf_machine: u8,
    version: [u8; 3],
    generic_version: u8,
    features: u128,
    /// With 32 lanes, then with 64.
    limits: [Limits; 2],
}

/// What code is compiled for, or runs on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Target {
    features: [u64; 2],
    processor: u8,
    generation: u8,
    wave64: bool,
}

/// Why a feature could not be switched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FeatureError {
    /// The description has no feature of that name that can be switched.
    Unknown,
    /// This processor cannot have it.
    Unsupported,
}

impl Target {
    /// The processor of that name or older name, with its default features and wave size.
    pub fn new(processor: &str) -> Option<Target> {
        let alias = || ALIASES.iter().find(|alias| alias.0 == processor).map(|alias| alias.1);
        NAMES.iter().position(|name| *name == processor).or_else(alias).map(Target::at)
    }

    pub fn from_elf_machine(machine: u8) -> Option<Target> {
        PROCESSORS.iter().position(|processor| processor.elf_machine == machine).map(Target::at)
    }

    /// The processor's older names.
    pub fn aliases(&self) -> impl Iterator<Item = &'static str> {
        let index = usize::from(self.processor);
        ALIASES.iter().filter(move |alias| alias.1 == index).map(|alias| alias.0)
    }

    /// The name of every processor.
    pub fn names() -> &'static [&'static str] {
        &NAMES
    }

    /// Every processor, with its defaults.
    pub fn all() -> impl Iterator<Item = Target> {
        (0..PROCESSORS.len()).map(Target::at)
    }

    fn at(index: usize) -> Target {
        let Processor { generation, features, .. } = PROCESSORS[index];
        let wave64 = features >> Feature::Wave32 as u8 & 1 == 0;
        Target {
            features: [features as u64, (features >> 64) as u64],
            processor: index as u8,
            generation,
            wave64,
        }
    }

    pub fn name(&self) -> &'static str {
        NAMES[usize::from(self.processor)]
    }

    /// The low byte of a code object's `e_flags`.
    pub fn elf_machine(&self) -> u8 {
        self.processor().elf_machine
    }

    /// Major, minor and stepping.
    pub fn version(&self) -> [u8; 3] {
        self.processor().version
    }

    /// For a processor that stands for a family, the version of that family's code.
    pub fn generic_version(&self) -> Option<u8> {
        Some(self.processor().generic_version).filter(|&version| version != 0)
    }

    #[inline]
    pub fn has(&self, feature: Feature) -> bool {
        self.features[feature as usize / 64] >> (feature as usize % 64) & 1 != 0
    }

    #[inline]
    pub fn wave_size(&self) -> u32 {
        if self.wave64 { 64 } else { 32 }
    }

    /// The SGPRs that a lane mask takes.
    #[inline]
    pub fn mask_dwords(&self) -> u8 {
        if self.wave64 { 2 } else { 1 }
    }

    #[inline]
    pub fn limits(&self) -> &'static Limits {
        &self.processor().limits[usize::from(self.wave64)]
    }

    /// The same target with waves of `lanes` lanes, if the processor has them.
    pub fn with_wave_size(self, lanes: u32) -> Option<Target> {
        (lanes == 64 || lanes == 32 && self.has(Feature::Wave32))
            .then_some(Target { wave64: lanes == 64, ..self })
    }

    /// The same target with a feature on or off, whether or not the hardware allows that.
    pub fn with_feature(mut self, feature: Feature, on: bool) -> Target {
        let (word, bit) = (&mut self.features[feature as usize / 64], feature as usize % 64);
        *word = *word & !(1 << bit) | u64::from(on) << bit;
        self
    }

    /// The names that [`Target::set_feature`] knows.
    pub fn feature_names() -> impl Iterator<Item = &'static str> {
        ["wavefrontsize32", "wavefrontsize64"].iter().chain(SWITCHABLE_FEATURES).copied()
    }

    /// Switches what llc's `-mattr` calls `name`. As in llc, switching a wave size off changes nothing by itself.
    pub fn set_feature(&mut self, name: &str, on: bool) -> Result<(), FeatureError> {
        let lanes = match name {
            "wavefrontsize32" => 32,
            "wavefrontsize64" => 64,
            _ => {
                let (feature, needs) = switchable_feature(name).ok_or(FeatureError::Unknown)?;
                if on && needs.is_some_and(|needs| !self.has(needs)) {
                    return Err(FeatureError::Unsupported);
                }
                // With no buffer descriptor for scratch, scratch instructions are the only way to the stack.
                let forced = feature == Feature::EnableFlatScratch
                    && self.has(Feature::ArchitectedFlatScratch);
                *self = self.with_feature(feature, on || forced);
                return Ok(());
            }
        };
        if on {
            *self = self.with_wave_size(lanes).ok_or(FeatureError::Unsupported)?;
        }
        Ok(())
    }

    /// The index of this processor's generation in every table by generation.
    #[inline]
    pub(crate) fn generation(&self) -> usize {
        usize::from(self.generation)
    }

    #[inline]
    fn processor(&self) -> &'static Processor {
        &PROCESSORS[usize::from(self.processor)]
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} (wave{})", self.name(), self.wave_size())
    }
}
