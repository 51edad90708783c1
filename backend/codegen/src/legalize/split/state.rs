//! Intrinsics that ask about the wave's own state, or report to a debugger.

use super::{Result, Splitter};
use wavec_ir::{IntPredicate, Type, Value};
use wavec_target::HwField;

/// What `llvm.get.rounding` gives for the first pair of modes that differ.
const FIRST_MIXED_ROUNDING: u32 = 8;

impl Splitter<'_> {
    fn hardware_field(&mut self, field: HwField) -> Option<Value> {
        let (row, field) =
            (self.cx.target.intrinsic("llvm.amdgcn.s.getreg")?, self.cx.target.hw_field(field)?);
        let immediate = self.builder.int(field.pack().into());
        Some(self.builder.described(row, Type::I32, &[immediate]))
    }

    /// C counts the modes from "towards zero", which the hardware has last.
    pub(super) fn rounding_mode(&mut self, value: Value) -> Result {
        let [Some(single), Some(other)] =
            [HwField::ModeRound32, HwField::ModeRound1664].map(|it| self.hardware_field(it))
        else {
            return Err(self.unsupported(value));
        };
        let builder = &mut self.builder;
        let (next, row) = (builder.add(single, 1), builder.mul(single, 3));
        let (standard, first) =
            (builder.and(next, 3), builder.add(row, u64::from(FIRST_MIXED_ROUNDING)));
        let (is_after, before) =
            (builder.icmp(IntPredicate::Ugt, other, single), builder.sub(other, 1));
        let column = builder.select(is_after, before, other);
        let (mixed, are_equal) =
            (builder.add(first, column), builder.icmp(IntPredicate::Eq, single, other));
        let mode = builder.select(are_equal, standard, mixed);
        self.define(value, &[mode])
    }

    /// With no handler there is no debugger to stop for.
    pub(super) fn debug_trap(&mut self, value: Value) -> Result {
        if self.cx.plans.abi.os.trap_handler.is_some() {
            let row = self
                .cx
                .target
                .intrinsic("llvm.debugtrap")
                .ok_or_else(|| self.unsupported(value))?;
            let id = self.builder.int(self.cx.target.limits().debug_trap);
            self.builder.described(row, Type::VOID, &[id]);
        }
        Ok(())
    }

    pub(super) fn static_lds_size(&mut self, value: Value) -> Result {
        if !self.cx.plan.is_entry || !self.cx.plans.loader_lds.is_empty() {
            return Err(self.error("the size of LDS is known only in an entry point whose variables the compiler places"));
        }
        let bytes = self.builder.int(self.cx.plan.lds_bytes);
        self.define(value, &[bytes])
    }
}
