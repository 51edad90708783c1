//! `llvm.amdgcn.exp` and its compressed form.

use super::{Parts, Result, Splitter};
use wavec_ir::{Export, Flags, Op, TargetOp, Type, Value};
use wavec_target::Opcode;

impl Splitter<'_> {
    /// The arguments are the target, the channels, the data, and the done and valid-mask bits.
    pub(super) fn export(&mut self, value: Value) -> Result {
        let args = self.old.args(value);
        let (data, last) = (&args[2..args.len() - 2], &args[args.len() - 2..]);
        let constant = |arg| self.old.as_constant(arg).and_then(|bits| u8::try_from(bits).ok());
        let compressed = data.len() == 2;
        let is_possible = data.iter().all(|&arg| self.old[arg].ty.bits() == 32)
            && (!compressed || self.cx.target.holds_flag(Opcode::exp, wavec_target::Flags::COMPR))
            && constant(args[0])
                .is_some_and(|code| self.cx.target.export_target(code.into()).is_some());
        let (true, [Some(target), Some(channels @ ..16), Some(done), Some(valid)]) =
            (is_possible, [args[0], args[1], last[0], last[1]].map(constant))
        else {
            return Err(self.unsupported(value));
        };
        let export = Export { target, channels, done: done != 0, valid_mask: valid != 0 };
        let dwords: Parts = data.iter().map(|&arg| self.dwords(arg)[0]).collect();
        self.builder.append(Op::Target(TargetOp::Export(export)), Type::VOID, &dwords, Flags::NONE);
        Ok(())
    }
}
