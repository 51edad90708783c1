//! Exports.

use super::Selector;
use crate::mir::{Inst, Memory, Operand, RegFile};
use wavec_ir::{Export, Value};
use wavec_target::Flags;
use wavec_target::Opcode::exp;

const CHANNELS: usize = 4;

impl Selector<'_> {
    pub(super) fn export(&mut self, value: Value, export: Export) {
        let args = self.body.args(value);
        let (data, row) = args.split_at(args.len() - usize::from(export.has_row));
        // A compressed export has two channels in each dword.
        let per_dword = CHANNELS / data.len();
        let mut inst = Inst::machine(exp, &[], &[]);
        for (index, &dword) in data.iter().enumerate() {
            let channels = ((1 << per_dword) - 1) << (index * per_dword);
            if export.channels & channels != 0 {
                inst.srcs[index] = self.in_registers(dword, RegFile::Vector);
                inst.mods.offset1 |= channels & !export.channels;
            }
        }
        // The intrinsic demands a uniform row, and a loop over rows would repeat `done`.
        if let &[row] = row {
            let row = match self.dword(row) {
                constant @ Operand::Literal(_) => constant,
                _ => self.in_registers(row, RegFile::Scalar),
            };
            self.set_m0(row);
        }
        inst.mods.offset = export.target.into();
        inst.mods.flags.set(Flags::DONE, export.done);
        inst.mods.flags.set(Flags::COMPR, per_dword == 2);
        inst.mods.flags.set(Flags::ROW, export.has_row);
        let has_mask = self.cx.target.holds_flag(exp, Flags::VM);
        inst.mods.flags.set(Flags::VM, export.valid_mask && has_mask);
        inst.memory = Memory::Ordered;
        self.b.push(inst);
    }
}
