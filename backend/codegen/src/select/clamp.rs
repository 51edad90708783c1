//! Instructions whose result is clamped: a float to between zero and one, an integer to its type.

use super::Selector;
use crate::mir::{Operand, RegFile};
use wavec_ir::{Op, TargetOp, Type, Value};
use wavec_target::{Feature, Opcode, OperandType};

impl Selector<'_> {
    pub(super) fn clamped(&mut self, value: Value, number: u16) {
        let [a, b] = self.args(value);
        let only_clamps = number == Opcode::v_mul_f32 as u16
            && self.body.as_constant(b) == Some(1f32.to_bits().into());
        if only_clamps && let Some(result) = self.clamp_definition(a) {
            return self.define(value, result);
        }
        let opcode = Opcode::ALL[usize::from(number)];
        // Only the long form clamps, and it may not hold a literal.
        let srcs = [a, b].map(|arg| {
            let mut source = self.signed(arg);
            if let Operand::Literal(_) = self.b.encodable(source.operand, opcode.info().srcs[0]) {
                source.operand = self.b.in_register(source.operand, RegFile::Scalar);
            }
            source
        });
        let result = self.b.valu(opcode, srcs);
        let mods = &mut self.b.last().mods;
        (mods.clamp, mods.op_sel_hi) = (true, opcode.info().op_sel_hi_mask());
        self.define(value, result);
    }

    /// Has the instruction that made `value` clamp it, if that can and nothing else needs the value.
    fn clamp_definition(&mut self, value: Value) -> Option<Operand> {
        let is_arithmetic = match self.body[value].op {
            Op::FAdd | Op::FSub | Op::FMul | Op::Fma | Op::FMulAdd => true,
            Op::Target(TargetOp::Instruction(number)) => {
                Opcode::ALL[usize::from(number)].info().transcendental()
            }
            _ => false,
        };
        if !(is_arithmetic && self.body[value].ty == Type::F32 && self.absorbs(value)) {
            return None;
        }
        let (target, result) = (self.cx.target, self.dword(value));
        let inst = self.b.recent_definition(result)?;
        let opcode = inst.opcode()?;
        let has_literal = inst.srcs.iter().any(|src| matches!(src, Operand::Literal(_)));
        inst.mods.clamp = opcode.info().defs[0] == OperandType::F32
            && target.takes_clamp(opcode)
            && (!has_literal || target.has(Feature::Vop3Literal));
        inst.mods.clamp.then_some(result)
    }
}
