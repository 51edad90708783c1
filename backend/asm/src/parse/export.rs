//! Exports.

use wavec_target::{ExportKind, Flags, Inst, OperandType};

use super::{Parser, Result, fault};
use crate::memory_spelling::EXPORT_FLAGS;

impl Parser<'_, '_> {
    pub(super) fn export(&mut self, inst: &mut Inst) -> Result<()> {
        self.next_operand()?;
        let (at, name) = (self.cursor.at(), self.cursor.word());
        let mut codes = ExportKind::ALL.into_iter().flat_map(|kind| self.target.export_codes(kind));
        let Some(code) = codes.find(|&code| ExportKind::spell(code).is_some_and(|it| it == name))
        else {
            return fault(at, format_args!("{} has no export target `{name}`", self.target.name()));
        };
        inst.mods.offset = code as i32;
        for source in &mut inst.srcs {
            let placed = self.placed(OperandType::B32)?;
            *source = self.vector_register(placed, (!placed.operand.is_none()).into())?;
        }
        self.memory_modifiers(inst, &[EXPORT_FLAGS], |_, _, _| Ok(false))?;
        if inst.mods.has(Flags::COMPR) {
            // As in LLVM, the first of each two channels says whether both are exported.
            let [low, _, high, _] = std::mem::take(&mut inst.srcs);
            inst.srcs[..2].copy_from_slice(&[low, high]);
        }
        Ok(())
    }
}
