//! Matrix multiply-accumulate. Spilling decides later where each accumulator lives.

use super::Selector;
use crate::mir::{Inst, Operand, RegFile};
use wavec_ir::{MatrixOp, Value};
use wavec_target::{Feature, MatrixControls, Opcode, OperandType};

impl Selector<'_> {
    pub(super) fn matrix(&mut self, value: Value, op: MatrixOp) {
        let opcode = Opcode::ALL[usize::from(op.opcode)];
        let (info, args) = (opcode.info(), self.body.args(value));
        let [a, b] = [args[0], args[1]].map(|arg| self.in_registers(arg, RegFile::Vector));
        let is_always_tied = info.sparse() || info.tile_of_halves();
        let constant = self.inline_accumulator(opcode, args[2]).filter(|_| !is_always_tied);
        let c = constant.unwrap_or_else(|| self.in_registers(args[2], RegFile::Vector));
        let srcs = match args[3..] {
            [index] => [a, b, self.in_registers(index, RegFile::Vector), c],
            [of_a, of_b] => {
                let scales = [self.dword(of_a), self.dword(of_b)];
                [a, b, c, self.b.gather(&scales, RegFile::Vector)]
            }
            _ => [a, b, c, Operand::None],
        };
        let result = self.new_register(value);
        let mut inst = Inst::machine(opcode, &[result], &srcs);
        inst.is_tied = is_always_tied;
        self.b.function.has_matrices = true;
        if info.mfma() {
            let [cbsz, abid, blgp] = op.controls;
            inst.mods = inst.mods.with_matrix(MatrixControls { cbsz, abid, blgp });
        } else {
            (inst.mods.neg, inst.mods.clamp) = (op.signed, op.clamp);
            inst.mods.op_sel_hi = info.op_sel_hi_mask();
        }
        if !info.mfma() || inst.scales().is_some() {
            inst.mods.op_sel = op.selects;
        }
        self.b.push(inst);
        self.define(value, result);
    }

    /// The inline constant that every element of `value` is.
    fn inline_accumulator(&mut self, opcode: Opcode, value: Value) -> Option<Operand> {
        if self.cx.target.has(Feature::MatrixConstantBug) {
            return None;
        }
        let parts = self.all_parts(value);
        if !parts.iter().all(|part| part.file().is_none()) {
            return None;
        }
        let constant = match opcode.info().defs[0] {
            _ if parts.iter().all(|&it| matches!(it, Operand::Literal(0) | Operand::None)) => {
                Operand::integer(0)
            }
            OperandType::F64 | OperandType::F64x4 | OperandType::Tile16 => return None,
            _ if parts.iter().any(|&part| part != parts[0]) => return None,
            _ => self.b.encodable(parts[0], OperandType::B32),
        };
        matches!(constant, Operand::Inline(_)).then_some(constant)
    }
}
