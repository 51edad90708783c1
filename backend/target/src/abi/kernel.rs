//! What a kernel starts with. The compiler and the loader both place its inputs with
//! [`Abi::place_kernel_inputs`], so they cannot disagree.

use super::{Abi, DescriptorField, Hidden, Input, Inputs, Place, PlacedInput, QueueField};
use super::{LEAST_INITIAL_SGPRS, SYSTEM_SGPRS, Source, VGPR_INPUTS, When};
use crate::Reg;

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
    pub(super) place: Option<Place>,
    pub(super) when: When,
    pub(super) source: Source,
}

impl InputRule {
    /// How many of the next SGPRs it takes.
    fn sgprs(&self) -> u32 {
        self.place.map_or(self.input.dwords().into(), |_| 0)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct LeastInitialSgprs {
    pub(super) count: u32,
    pub(super) wave_size: u32,
    pub(super) when: When,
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
    pub(super) when: When,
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
    pub(super) when: When,
    pub source: Source,
}

/// A dword that the driver puts before a kernel's own arguments.
#[derive(Clone, Copy, Debug)]
pub struct HeaderDword {
    /// The intrinsic that reads it.
    pub intrinsic: &'static str,
    pub offset: u32,
    pub source: Source,
}

impl Abi {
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

    /// The user SGPRs that the `enabled` inputs take.
    pub fn enabled_user_sgprs(&self, enabled: impl Fn(&InputRule) -> bool) -> u32 {
        self.rules(self.os.user_sgprs).filter(|rule| enabled(rule)).map(InputRule::sgprs).sum()
    }

    /// Gives registers to the inputs that are `enabled`. A loader passes the descriptor's count of
    /// user SGPRs; the compiler is told it.
    pub fn place_kernel_inputs(
        &self,
        enabled: impl Fn(&InputRule) -> bool,
        user_sgprs: Option<u32>,
    ) -> KernelInputs {
        let enabled = |rules| self.rules(rules).filter(|rule| enabled(rule));
        let dwords = |rules| enabled(rules).map(InputRule::sgprs).sum::<u32>();
        let least = LEAST_INITIAL_SGPRS.filter(|least| {
            least.wave_size == self.target.wave_size() && self.applies(&least.when)
        });
        let padded = least.map_or(0, |it| it.count.saturating_sub(dwords(SYSTEM_SGPRS)));
        let user_sgprs = user_sgprs.unwrap_or(dwords(self.os.user_sgprs).max(padded));

        let mut placed = Vec::with_capacity(Input::ALL.len());
        for (rules, mut next) in
            [(self.os.user_sgprs, 0), (SYSTEM_SGPRS, user_sgprs), (VGPR_INPUTS, 0)]
        {
            for rule in enabled(rules) {
                let (input, dwords) = (rule.input, rule.input.dwords());
                let reg = Reg(next as u16);
                let place = rule.place.unwrap_or(Place { reg, dwords, shift: 0, width: 0 });
                next += rule.sgprs();
                placed.push((PlacedInput { input, place, source: rule.source }, rule));
            }
        }
        KernelInputs { placed, user_sgprs }
    }

    /// The inputs that stay in registers of their own while the wave runs, so that any function can read them.
    pub fn architected_inputs(&self) -> impl Iterator<Item = PlacedInput> {
        self.rules(SYSTEM_SGPRS).filter_map(|&InputRule { input, place, source, .. }| {
            Some(PlacedInput { input, place: place?, source })
        })
    }

    /// The hidden arguments that exist here, in order.
    pub fn hidden_arguments(&self) -> impl Iterator<Item = &'static HiddenArgument> {
        self.os.hidden_arguments.iter().filter(|argument| self.applies(&argument.when))
    }

    /// Where the apertures are, for a processor that has them in no register.
    pub fn stored_apertures(&self) -> Option<&'static ApertureRule> {
        self.os.apertures.iter().find(|rule| self.applies(&rule.when))
    }
}
