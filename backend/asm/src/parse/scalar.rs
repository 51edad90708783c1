//! Scalar ALU and program control instructions.

use wavec_target::{Accepts, Immediate, Inst};

use super::{Parser, Result};

impl Parser<'_, '_> {
    pub(super) fn scalar(&mut self, inst: &mut Inst) -> Result<()> {
        let info = inst.opcode.info();
        let immediate_first = info.immediate == Immediate::Hwreg;
        if info.def_count() > 0 {
            inst.defs[0] = self.scalar_register(info.defs[0])?;
        }
        if immediate_first {
            inst.mods.offset = self.immediate(inst.opcode)?;
        }
        for index in (0..info.src_count()).filter(|&index| info.tied != Some(index as u8)) {
            let (ty, accepts) = (self.target.constant_type(inst, index), info.src_accepts[index]);
            inst.srcs[index] = match accepts != Accepts::Literal && self.at_operand() {
                true => self.scalar_register(ty)?,
                false => self.plain_source(ty, accepts)?,
            };
        }
        if !immediate_first {
            inst.mods.offset = self.immediate(inst.opcode)?;
        }
        self.modifiers(|_, _| Ok(false))
    }
}
