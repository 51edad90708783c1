//! The intrinsics that change which lanes run, or depend on why they do. `modes` carries them out.

use super::{Result, Splitter};
use wavec_ir::{Body, Flags, LaneOp, Op, TargetOp, Type, Value};

impl Splitter<'_> {
    pub(super) fn lane_operation(&mut self, value: Value, mut op: LaneOp) -> Result {
        use LaneOp::*;
        let (ty, args) = (self.old[value].ty, self.old.args(value));
        if matches!(op, WithHelpers { .. } | Strict { .. } | SetInactive) {
            return self.by_registers(value, Op::Target(TargetOp::Lanes(op)));
        }
        let arg = args.first().map(|&arg| self.builder.defined(self.part(arg)));
        let constant = arg.and_then(|arg| self.builder.as_constant(arg));
        let fault = match op {
            Kill | Demote if !self.cx.plan.is_entry => Some("only a shader can kill its lanes"),
            Kill | Demote if constant == Some(1) => return Ok(()),
            StartWith | StartWithCount(_) if self.builder.block != Body::ENTRY => {
                Some("EXEC can be initialized only in the entry block")
            }
            StartWith => constant.is_none().then_some("EXEC can be initialized only to a constant"),
            StartWithCount(_) => {
                match (arg.map(|it| self.builder.op(it)), self.old.as_constant(args[1])) {
                    (Some(Op::Param(index)), Some(shift @ ..32))
                        if !self.cx.plan.entry[index as usize].0.is_vgpr() =>
                    {
                        op = StartWithCount(shift as u8);
                        None
                    }
                    _ => {
                        Some("the count of lanes must be at a constant bit of an `inreg` argument")
                    }
                }
            }
            _ => None,
        };
        if let Some(cause) = fault {
            return Err(self.error(cause));
        }
        let op = Op::Target(TargetOp::Lanes(op));
        let result = self.builder.append(op, ty, arg.as_slice(), Flags::NONE);
        if ty == Type::VOID { Ok(()) } else { self.define(value, &[result]) }
    }
}
