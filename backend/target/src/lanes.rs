//! The lane patterns of DPP, and the controls that stand for them.

use crate::{Dpp, Feature, Target};

wavec_codegen_macros::lane_patterns!();

struct Row {
    code: u16,
    arguments: Option<[u8; 2]>,
    needs: Option<Feature>,
}

impl LanePattern {
    pub fn takes_argument(self) -> bool {
        self.arguments().is_some()
    }

    /// The least and the greatest.
    pub fn arguments(self) -> Option<[u8; 2]> {
        ROWS[self as usize].arguments
    }
}

impl Dpp {
    /// Its pattern, and the argument, which is zero for a pattern that takes none.
    pub fn pattern(&self) -> Option<(LanePattern, u8)> {
        LanePattern::ALL.into_iter().zip(&ROWS).find_map(|(pattern, row)| {
            let [least, greatest] = row.arguments.unwrap_or_default();
            let step = u8::try_from(self.control.checked_sub(row.code)?).ok()?;
            (step <= greatest - least).then(|| (pattern, least + step))
        })
    }
}

impl Target {
    /// The pattern's name in this processor's assembly.
    pub fn lane_pattern_name(&self, pattern: LanePattern) -> &'static str {
        match pattern {
            LanePattern::RowShare if self.has(Feature::Dpp64Bit) => "row_newbcast",
            _ => pattern.name(),
        }
    }

    /// The value of [`Dpp::control`] for a pattern, if this processor has it and the argument is in range.
    pub fn dpp_control(&self, pattern: LanePattern, argument: u8) -> Option<u16> {
        let row = &ROWS[pattern as usize];
        let [least, greatest] = row.arguments.unwrap_or_default();
        let valid =
            row.needs.is_none_or(|it| self.has(it)) && (least..=greatest).contains(&argument);
        valid.then(|| row.code + u16::from(argument - least))
    }
}
