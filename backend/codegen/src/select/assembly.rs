//! Inline assembly: copies to and from the registers of its operands, around its instructions.

use super::{Result, Selector};
use crate::abi::assembly::{Fragment, Place, fill, registers_of};
use crate::mir::{self, Boundary, Inst, Operand, RegFile, RegSet};
use wavec_ir::{Error, Op, TargetOp, Value};
use wavec_target::Opcode::{v_accvgpr_read_b32, v_accvgpr_write_b32};
use wavec_target::Reg;

impl Selector<'_> {
    pub(super) fn assembly(&mut self, value: Value, index: u32) -> Result {
        let (cx, line) = (self.cx, self.body[value].line);
        let fault = |cause: String| Error::at(line, format!("inline assembly: {cause}"));
        let operands = cx.assembly_operands(index, line)?;

        // Nothing else may need a register between the copies and the assembly.
        let mut dwords = self.body.args(value).iter().copied();
        let (mut copies, mut immediates) = (Vec::new(), Vec::new());
        for input in &operands.inputs {
            if input.place == Place::Immediate {
                let halves = [dwords.next(), dwords.next()].map(|it| self.body.as_constant(it?));
                let [Some(low), Some(high)] = halves else {
                    return Err(fault("an operand that must be a constant is not one".into()));
                };
                immediates.push((high << u32::BITS | low) as i64);
            }
            for (reg, dword) in input.place.registers().iter().zip(&mut dwords) {
                let from = match reg.is_agpr() {
                    true => self.in_registers(dword, RegFile::Vector),
                    false => self.dword(dword),
                };
                copies.push((reg, from));
            }
        }
        for (reg, from) in copies {
            let to = Operand::physical(reg, 1);
            match reg.is_agpr() {
                true => self.b.push(Inst::machine(v_accvgpr_write_b32, &[to], &[from])),
                false => self.b.copy_parts(to, &[from]),
            }
        }

        let text = &cx.module.assemblies[index as usize].text;
        let unique = self.b.function.boundaries.len();
        let text = fill(text, &operands, &immediates, unique, &cx.target).map_err(fault)?;
        let code = Fragment::assemble(&text, &cx.target).map_err(fault)?;
        let reads = registers_of(&operands.inputs);
        let writes = registers_of(&operands.outputs) | operands.clobbers | code.written;
        let changes: RegSet = reads | registers_of(&operands.outputs) | code.written;
        let assembly = Some(Box::new(mir::Assembly { code, changes, line }));
        let boundary = self.boundary(Boundary { reads, writes, assembly, ..<_>::default() });
        self.b.push(Inst::new(mir::Op::Assembly(boundary), &[], &[]));
        self.take_assembly_results(value);
        Ok(())
    }

    /// Code that never goes on, so that what it changes does not matter.
    pub(super) fn last_words(&mut self, text: &str, line: u32) -> Result {
        let code = Fragment::assemble(text, &self.cx.target);
        let code =
            code.map_err(|cause| Error::at(line, format!("the description's assembly: {cause}")))?;
        let assembly = Some(Box::new(mir::Assembly { code, changes: RegSet::default(), line }));
        let boundary = self.boundary(Boundary { assembly, ..<_>::default() });
        self.b.push(Inst::new(mir::Op::Assembly(boundary), &[], &[]));
        Ok(())
    }

    fn take_assembly_results(&mut self, assembly: Value) {
        let body = self.body;
        let later = body.blocks[self.block].insts[self.position + 1..].iter();
        let results = later.filter_map(|&value| match body[value].op {
            Op::Target(TargetOp::AssemblyResult(number)) if body.arg(value, 0) == assembly => {
                Some((value, Reg(number)))
            }
            _ => None,
        });
        let mut results: Vec<_> = results.take(self.slots[assembly].uses as usize).collect();
        // A move from an AGPR needs a VGPR, so the other results leave theirs first.
        results.sort_by_key(|(_, reg)| reg.is_agpr());
        for (value, reg) in results {
            if reg.is_agpr() {
                let register = self.new_register(value);
                self.b.push(Inst::machine(
                    v_accvgpr_read_b32,
                    &[register],
                    &[Operand::physical(reg, 1)],
                ));
                self.define(value, register);
            } else {
                self.take(value, (reg, 1));
            }
        }
    }
}
