//! The modifiers of SDWA, DPP and DPP8.

use wavec_target::{Dpp, Dpp8, Extension, Feature, LanePattern, OpcodeInfo, Sdwa, Select, Unused};

use super::Draft;
use crate::parse::{Parser, Result, fault};
use crate::spelling::{SELECTS, UNUSED};

/// Those modifiers, as far as they are written.
#[derive(Clone, Copy, Default)]
pub(super) struct Controls {
    sdwa: Option<Sdwa>,
    pub sext: [bool; 2],
    unused: Option<Unused>,
    pattern: Option<u16>,
    lanes: Option<u32>,
    row_mask: Option<u8>,
    bank_mask: Option<u8>,
    bound_ctrl: Option<bool>,
    fetch_inactive: Option<bool>,
}

impl Controls {
    pub fn sdwa(&mut self) -> &mut Sdwa {
        self.sdwa.get_or_insert_default()
    }

    pub fn extension(&self, info: &OpcodeInfo) -> std::result::Result<Extension, &'static str> {
        let masks =
            self.row_mask.is_some() || self.bank_mask.is_some() || self.bound_ctrl.is_some();
        let fetch_inactive = self.fetch_inactive == Some(true);
        Ok(match (self.sdwa, self.pattern, self.lanes) {
            (None, Some(control), None) => Extension::Dpp(Dpp {
                control,
                row_mask: self.row_mask.unwrap_or(0xf),
                bank_mask: self.bank_mask.unwrap_or(0xf),
                bound_ctrl: self.bound_ctrl == Some(true),
                fetch_inactive,
            }),
            (None, None, Some(lanes)) if !masks => Extension::Dpp8(Dpp8 { lanes, fetch_inactive }),
            (_, None, None) if masks || self.fetch_inactive.is_some() => {
                return Err("DPP needs a lane pattern");
            }
            (None, None, None) => Extension::None,
            (Some(sdwa), None, None) => {
                let unwritten = if info.selects_result() { Unused::Preserve } else { Unused::Pad };
                Extension::Sdwa(Sdwa {
                    dst_unused: self.unused.unwrap_or(unwritten),
                    sext: self.sext,
                    ..sdwa
                })
            }
            _ => return Err("the modifiers of SDWA, DPP and DPP8 cannot be mixed"),
        })
    }
}

impl Parser<'_, '_> {
    pub(super) fn control(&mut self, draft: &mut Draft, name: &str) -> Result<bool> {
        let (info, controls) = (draft.inst.opcode.info(), &mut draft.controls);
        let mut select = || self.modifier_choice(&SELECTS).map(|index| Select::ALL[index]);
        match name {
            "dst_sel" if info.selects_result() => controls.sdwa().dst_sel = select()?,
            "src0_sel" if info.src_count() > 0 => controls.sdwa().src_sel[0] = select()?,
            "src1_sel" if info.src_count() > 1 => controls.sdwa().src_sel[1] = select()?,
            "dst_unused" if info.selects_result() => {
                controls.sdwa();
                controls.unused = Some(Unused::ALL[self.modifier_choice(&UNUSED)?]);
            }
            "dpp8" => controls.lanes = Some(self.modifier_list(name, 3, 8..=8)?),
            "row_mask" => controls.row_mask = Some(self.modifier_number(name, 0..=15)? as u8),
            "bank_mask" => controls.bank_mask = Some(self.modifier_number(name, 0..=15)? as u8),
            "bound_ctrl" => controls.bound_ctrl = Some(self.bound_ctrl()?),
            "fi" if self.target.has(Feature::Dpp8) => {
                controls.fetch_inactive = Some(self.modifier_number(name, 0..=1)? == 1)
            }
            _ => return self.lane_pattern(controls, name),
        }
        Ok(true)
    }

    pub(super) fn bound_ctrl(&mut self) -> Result<bool> {
        let value = self.modifier_number("bound_ctrl", 0..=1)?;
        Ok(value == 1 || !self.target.has(Feature::BoundCtrlAsWritten))
    }

    fn lane_pattern(&mut self, controls: &mut Controls, name: &str) -> Result<bool> {
        let at = self.cursor.at();
        let named =
            LanePattern::ALL.into_iter().find(|&it| self.target.lane_pattern_name(it) == name);
        let (pattern, argument) = match named {
            _ if name == "row_bcast" => match self.modifier_number(name, 15..=31)? {
                15 => (LanePattern::RowBcast15, 0),
                31 => (LanePattern::RowBcast31, 0),
                _ => return fault(at, "`row_bcast` is 15 or 31"),
            },
            Some(LanePattern::QuadPerm) => {
                (LanePattern::QuadPerm, self.modifier_list(name, 2, 4..=4)? as u8)
            }
            Some(LanePattern::RowBcast15 | LanePattern::RowBcast31) => return Ok(false),
            Some(pattern) => match pattern.arguments() {
                Some([least, greatest]) => {
                    (pattern, self.modifier_number(name, least.into()..=greatest.into())? as u8)
                }
                None => (pattern, 0),
            },
            None => return Ok(false),
        };
        let Some(control) = self.target.dpp_control(pattern, argument) else {
            return fault(at, format_args!("{} does not have `{name}`", self.target.name()));
        };
        match controls.pattern.replace(control) {
            Some(_) => fault(at, "DPP takes one lane pattern"),
            None => Ok(true),
        }
    }
}
