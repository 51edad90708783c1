//! Which processors a test runs on.

use std::fmt;

/// Every test runs on these: one of each wave size.
const ALWAYS: [&str; 2] = ["gfx900", "gfx1100"];

/// Each test also runs on one of these, picked by its name.
const IN_TURN: [&str; 16] = [
    "gfx600",
    "gfx700",
    "gfx802",
    "gfx906+enable-flat-scratch",
    "gfx908",
    "gfx90a",
    "gfx942",
    "gfx950",
    "gfx1010",
    "gfx1010+wavefrontsize64+cumode",
    "gfx1030",
    "gfx1030+wavefrontsize64+enable-flat-scratch",
    "gfx1100+wavefrontsize64+cumode",
    "gfx1151",
    "gfx1201",
    "gfx1201+wavefrontsize64+cumode",
];

/// A processor's name, and then any features to switch on: `gfx1030+wavefrontsize64`.
#[derive(Clone)]
pub struct Processor(String);

impl Processor {
    pub fn name(&self) -> &str {
        self.0.split('+').next().unwrap_or_default()
    }

    pub fn has_flat_addresses(&self) -> bool {
        !self.name().starts_with("gfx6")
    }

    /// The options that compile for it, with the compiler's own checks on.
    pub fn options(&self) -> wavec::Options {
        let mut options = wavec::Options::for_processor(self.name());
        let features: Vec<_> = self.0.split('+').skip(1).map(|name| format!("+{name}")).collect();
        (options.features, options.verify) = (features.join(","), true);
        options
    }
}

impl From<&str> for Processor {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

/// As flags of the `wavec` command.
impl fmt::Display for Processor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "-mcpu={}", self.name())?;
        match self.options().features {
            features if features.is_empty() => Ok(()),
            features => write!(f, " -mattr={features}"),
        }
    }
}

/// One processor of each generation, in each wave size.
pub fn generations() -> Vec<Processor> {
    ALWAYS.into_iter().chain(IN_TURN).map(Processor::from).collect()
}

/// The processors of the running test. `WAVEC_CPUS` may list them, or say `all` for [`generations`].
pub fn processors() -> Vec<Processor> {
    match std::env::var("WAVEC_CPUS").as_deref() {
        Ok("all") => generations(),
        Ok(list) => list.split(',').map(Processor::from).collect(),
        Err(_) => {
            let thread = std::thread::current();
            let turn: usize = thread.name().unwrap_or_default().bytes().map(usize::from).sum();
            ALWAYS.into_iter().chain([IN_TURN[turn % IN_TURN.len()]]).map(Processor::from).collect()
        }
    }
}
