//! `llvm.amdgcn.exp`, with its compressed form and its form for a row.

use super::{Parts, Result, Splitter};
use crate::legalize::builder::Sign;
use wavec_ir::{Export, Flags, Op, TargetOp, Type, Value};
use wavec_target::{ExportKind, Flags as Bits, Opcode};

impl Splitter<'_> {
    /// The arguments are the target, the channels, the data, the done bit, and the valid-mask bit
    /// or the row.
    pub(super) fn export(&mut self, value: Value, has_row: bool) -> Result {
        let (old, target) = (self.old, self.cx.target);
        let &[code, channels, ref data @ .., done, last] = old.args(value) else {
            return Err(self.unsupported(value));
        };
        if !target.supports(Opcode::exp) {
            return Err(self.error(format!("{} has no export instruction", target.name())));
        }
        let is_possible = data.iter().all(|&arg| old[arg].ty.bits() == 32)
            && (data.len() == 4 || target.holds_flag(Opcode::exp, Bits::COMPR))
            && (!has_row || target.holds_flag(Opcode::exp, Bits::ROW) && old[last].ty == Type::I32);
        if !is_possible {
            return Err(self.unsupported(value));
        }
        let valid_mask = if has_row { Some(0) } else { old.as_constant(last) };
        let ([Some(code), Some(channels), Some(done)], Some(valid_mask)) =
            ([code, channels, done].map(|arg| old.as_constant(arg)), valid_mask)
        else {
            return Err(self.error("an export's target, channels and flags must be constants"));
        };
        if channels >= 1 << 4 {
            return Err(
                self.error(format!("an export has four channels, but its mask is {channels}"))
            );
        }
        let export = Export {
            target: self.export_target(code)?,
            channels: channels as u8,
            done: done != 0,
            valid_mask: valid_mask != 0,
            has_row,
        };
        let mut dwords: Parts = data.iter().map(|&arg| self.dwords(arg)[0]).collect();
        dwords.extend(has_row.then(|| self.as_i32(last, Sign::Unsigned)));
        self.builder.append(Op::Target(TargetOp::Export(export)), Type::VOID, &dwords, Flags::NONE);
        Ok(())
    }

    fn export_target(&self, code: u64) -> Result<u8> {
        let (target, short) = (self.cx.target, u8::try_from(code).ok());
        short.filter(|&code| target.export_target(code.into()).is_some()).ok_or_else(|| {
            let name = short.and_then(|code| ExportKind::spell(code.into()));
            let name = name.map(|name| format!(" (`{name}`)")).unwrap_or_default();
            self.error(format!(
                "{} has no export target {code}{name}: see `export_targets` in controls.toml",
                target.name()
            ))
        })
    }
}
