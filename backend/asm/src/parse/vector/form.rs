//! The form that an instruction takes, given its suffix and what is written after it.

use wavec_target::{Extension, Feature, Form, Inst, OperandType};

use super::{Operands, Position};
use crate::parse::mnemonic::Suffix;
use crate::parse::operand::Value;
use crate::parse::{Parser, Result, fault};

impl Parser<'_, '_> {
    /// `needs_long` says that a modifier is written for which a short form has no field, whatever its value.
    pub(super) fn choose_form(
        &self,
        inst: &Inst,
        suffix: Suffix,
        operands: &Operands,
        needs_long: bool,
    ) -> Result<Inst> {
        let extension = inst.mods.extension();
        let is_sdwa = matches!(extension, Extension::Sdwa(_));
        let agrees = match suffix {
            Suffix::None | Suffix::Sdwa => true,
            Suffix::Dpp | Suffix::LongDpp => inst.mods.has_extension() && !is_sdwa,
            _ => extension == Extension::None,
        };
        if !agrees {
            return fault(
                self.start,
                "the modifiers are not those of the form that the suffix names",
            );
        }
        if !inst.form.is_short() && inst.form != Form::Vintrp && suffix != Suffix::Dual {
            // A lane access keeps the suffix that it had while it was short.
            return match (suffix, inst.opcode.info().no_vop3()) {
                (Suffix::Short, false) | (Suffix::Dpp, _) => {
                    fault(self.start, "the instruction has no 32-bit form")
                }
                (Suffix::Long, true) => fault(self.start, "the instruction takes no `_e64`"),
                _ => Ok(*inst),
            };
        }
        let (short, long) =
            (self.with_signed_constants(inst, operands)?, Inst { form: Form::Vop3, ..*inst });
        let only_short = !self.target.derives_vop3(inst.opcode)
            || inst.mods.has_extension() && !self.target.has(Feature::Vop3Dpp);
        match suffix {
            Suffix::Long | Suffix::LongDpp => Ok(long),
            _ if is_sdwa => Ok(short),
            Suffix::None if !only_short && (needs_long || self.target.check(&short).is_err()) => {
                Ok(long)
            }
            // The encoder's refusal is the better one, since it has a place.
            _ if needs_long && self.target.check(&short).is_ok() => {
                fault(self.start, "a short form takes no modifiers")
            }
            Suffix::Dual => Ok(Inst { form: Form::Vopd, ..short }),
            _ => Ok(short),
        }
    }

    /// A short form has no bits for `neg` and `abs`, so a constant takes them into its value. An integer for a
    /// double does not, since it has no sign in the double's place.
    fn with_signed_constants(&self, inst: &Inst, operands: &Operands) -> Result<Inst> {
        let (info, mut short) = (inst.opcode.info(), *inst);
        for (position, written) in operands.iter().filter(|_| !inst.mods.has_extension()) {
            if let Position::Src(index) = *position
                && written.is_constant()
                && (written.neg || written.abs)
                && info.takes_neg(index)
                && (info.srcs[index] != OperandType::F64
                    || matches!(written.value, Value::Float(_)))
            {
                short.srcs[index] =
                    self.constant(written, info.srcs[index], info.src_accepts[index], true)?;
                short.mods.neg &= !(1 << index);
                short.mods.abs &= !(1 << index);
            }
        }
        Ok(short)
    }
}
