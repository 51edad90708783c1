//! Turns the operands of inline assembly into dwords, as they would lie in memory.

use super::Binder;
use crate::abi::assembly::{Place, Placed};
use wavec_ir::{Error, Kind, Op, TargetOp, Type, Value, WaveOp};
use wavec_target::Opcode;

fn without_pointers(ty: Type) -> Type {
    ty.element().space().map_or(ty, |space| ty.with_element(Type::int(space.pointer_bits())))
}

impl Binder<'_> {
    /// Rewrites a `call asm`, and gives its result.
    pub(super) fn assembly(&mut self, inst: Value, index: u32) -> Result<Option<Value>, Error> {
        let operands = self.cx.assembly_operands(index, &[], self.line)?;
        let mut parts = Vec::new();
        for (value, input) in self.body.args(inst).to_vec().into_iter().zip(operands.inputs) {
            let padded = self.padded_operand(value, input);
            self.split_dwords(padded, &mut parts);
        }
        let assembly = self.emit(Op::Target(TargetOp::Assembly(index)), Type::VOID, &parts);
        let registers = operands.outputs.iter().flat_map(|output| output.place.registers().iter());
        let results = registers.map(|reg| Op::Target(TargetOp::AssemblyResult(reg.0)));
        let dwords: Vec<_> = results.map(|op| self.emit(op, Type::I32, &[assembly])).collect();

        let (ty, mut dwords) = (self.body[inst].ty, dwords.into_iter());
        let mut result = (ty != Type::VOID).then(|| self.body.undef(ty));
        for (member, &output) in (0..).zip(&operands.outputs) {
            let value = self.output(output, &mut dwords);
            result = result.map(|whole| match ty.kind() {
                Kind::Aggregate => self.emit(Op::InsertValue(member), ty, &[whole, value]),
                _ => value,
            });
        }
        Ok(result)
    }

    fn padded_operand(&mut self, value: Value, input: Placed) -> Value {
        let (extend, padded) = match input.place {
            Place::Immediate if input.ty.kind() == Kind::Int && input.ty != Type::I1 => {
                (Op::SExt, Type::I64)
            }
            Place::Immediate => (Op::ZExt, Type::I64),
            Place::Registers { dwords, .. } => (Op::ZExt, Type::int(u32::BITS * u32::from(dwords))),
        };
        if input.is_mask() {
            return self.emit(Op::Target(TargetOp::Wave(WaveOp::Ballot)), padded, &[value]);
        }
        let numbers = self.convert(Op::PtrToInt, value, without_pointers(input.ty));
        let bits = self.convert(Op::Bitcast, numbers, Type::int(input.ty.bits()));
        self.convert(extend, bits, padded)
    }

    fn output(&mut self, output: Placed, dwords: &mut impl Iterator<Item = Value>) -> Value {
        let padded = Type::int(u32::BITS * output.place.registers().count());
        let bits = self.join_dwords(padded, dwords);
        if !output.is_mask() {
            let numbers = self.value_within(bits, without_pointers(output.ty), 0);
            return self.convert(Op::IntToPtr, numbers, output.ty);
        }
        let (all, zero) = (self.dword(u32::MAX), self.dword(0));
        let counts = [Opcode::v_mbcnt_lo_u32_b32, Opcode::v_mbcnt_hi_u32_b32];
        let lane =
            counts[..self.cx.target.mask_dwords().into()].iter().fold(zero, |below, &count| {
                self.emit(Op::Target(TargetOp::Instruction(count as u16)), Type::I32, &[all, below])
            });
        let lane = self.convert(Op::ZExt, lane, padded);
        let shifted = self.emit(Op::LShr, padded, &[bits, lane]);
        self.emit(Op::Trunc, Type::I1, &[shifted])
    }
}
