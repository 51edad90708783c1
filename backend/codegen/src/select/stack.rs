//! Room on the stack whose size is known only at run time.
//!
//! The wave has one stack pointer, so it grows by the most that any lane asks for.

use super::Selector;
use crate::mir::Operand::{self, Literal};
use wavec_ir::Value;
use wavec_target::Opcode::*;

impl Selector<'_> {
    fn stack_pointer(&self) -> Operand {
        Operand::physical(self.cx.plan.convention.stack_pointer, 1)
    }

    /// How far a private pointer is shifted to give the stack pointer's unit.
    fn stack_shift(&self) -> u32 {
        self.cx.plan.scratch.descriptor.map_or(0, |_| self.cx.target.wave_size().ilog2())
    }

    fn stack_top(&mut self) -> Operand {
        self.b.salu(s_lshr_b32, &[self.stack_pointer(), Literal(self.stack_shift())])
    }

    fn round_up(&mut self, pointer: Operand, alignment: u32) -> Operand {
        let beyond = self.b.salu(s_add_i32, &[pointer, Literal(alignment - 1)]);
        self.b.salu(s_and_b32, &[beyond, Literal(alignment.wrapping_neg())])
    }

    pub(super) fn save_stack(&mut self, value: Value) {
        let top = self.stack_top();
        self.define(value, top);
    }

    pub(super) fn restore_stack(&mut self, value: Value) {
        // Accesses to the room that is given back must not move past its next use.
        self.keep_memory_order();
        let top = self.in_registers(self.body.arg(value, 0), crate::mir::RegFile::Scalar);
        self.b.salu_into(s_lshl_b32, self.stack_pointer(), &[top, Literal(self.stack_shift())]);
    }

    pub(super) fn grow_stack(&mut self, value: Value, align_log2: u8) {
        let alignment = self.cx.plan.convention.stack_alignment;
        let mut start = self.stack_top();
        if 1 << align_log2 > alignment {
            start = self.round_up(start, 1 << align_log2);
        }
        self.with_scalars(self.body.args(value), |this, bytes| {
            let end = this.b.salu(s_add_i32, &[start, bytes[0]]);
            let end = this.round_up(end, alignment);
            let end = this.b.salu(s_lshl_b32, &[end, Literal(this.stack_shift())]);
            this.b.salu_into(s_max_u32, this.stack_pointer(), &[this.stack_pointer(), end]);
        });
        self.define(value, start);
    }
}
