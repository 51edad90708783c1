//! Which part of a line is at fault when the encoder refuses the instruction.
//!
//! Modifiers are taken off and operands made harmless, from the last to the first, until the refusal changes.

use wavec_target::{Accepts, Inst, Operand, OperandType, Target};

use super::{Draft, Operands, Position};
use crate::parse::{Parser, Result, tie};

/// No operand has more registers.
const SPACING: u16 = 32;

impl Parser<'_, '_> {
    /// `earlier` has each modifier's place, with the instruction as it was before that modifier.
    pub(super) fn judge(
        &self,
        inst: &Inst,
        operands: &Operands,
        earlier: &[(usize, Draft)],
    ) -> Result<()> {
        let Err(error) = self.target.check(inst) else { return Ok(()) };
        let differs = |inst: &Inst| self.target.check(inst) != Err(error);
        for (at, draft) in earlier.iter().rev() {
            let Ok(before) = draft.finish() else { continue };
            if differs(&Inst { mods: before.mods, ..*inst }) {
                return self.illegal(*at, error);
            }
        }
        let mut changed = *inst;
        for (position, written) in operands.iter().rev() {
            *position.operand(&mut changed) = harmless(&self.target, &changed, *position);
            let mods = &mut changed.mods;
            for mask in [&mut mods.neg, &mut mods.abs, &mut mods.op_sel] {
                *mask &= !position.half();
            }
            tie(&mut changed);
            if differs(&changed) {
                return self.illegal(written.at, error);
            }
        }
        self.illegal(self.start, error)
    }
}

/// An operand that every form takes in that position.
pub(super) fn harmless(target: &Target, inst: &Inst, position: Position) -> Operand {
    let (info, ty) = (inst.opcode.info(), position.ty(inst));
    let (accepts, slot) = match position {
        Position::Def(index) => (info.def_accepts[index], 0),
        Position::Src(index) => (info.src_accepts[index], 1 + index as u16),
    };
    let (first, dwords) = (SPACING * slot, ty.dwords(target.wave_size()));
    match accepts {
        _ if ty == OperandType::Mask => target.vcc(),
        Accepts::Scalar | Accepts::Literal => Operand::ZERO,
        Accepts::Sgpr => Operand::sgpr(first, dwords),
        Accepts::Accumulator => inst.defs[0],
        Accepts::Agpr | Accepts::Vector => Operand::agpr(first, dwords),
        _ => Operand::vgpr(first, dwords),
    }
}
