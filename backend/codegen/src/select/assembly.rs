//! Inline assembly: copies to and from the registers of its operands, around its instructions.

use super::{Result, Selector};
use crate::abi::assembly::{Fragment, Operands, Place, fill, registers_of};
use crate::classify::Class;
use crate::mir::{self, Boundary, Inst, Operand, RegFile, RegSet};
use wavec_ir::{Error, Op, TargetOp, Value};
use wavec_target::Opcode::{v_accvgpr_read_b32, v_accvgpr_write_b32};
use wavec_target::Reg;

impl Selector<'_> {
    pub(super) fn assembly(&mut self, value: Value, index: u32) -> Result {
        let line = self.body[value].line;
        let (operands, code) = self.assemble(value, index)?;

        // Nothing else may need a register between the copies and the assembly.
        let mut copies = Vec::new();
        for (input, dwords) in operands.with_dwords(self.body.args(value)) {
            for (reg, dword) in input.place.registers().iter().zip(dwords.iter().copied()) {
                let from = match reg.is_agpr() {
                    true => self.in_registers(dword, RegFile::Vector),
                    // Only the scalar unit can write M0.
                    false if reg == Reg::M0 => self.scalar_dword(dword),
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

        let reads = registers_of(&operands.inputs);
        let writes = registers_of(&operands.outputs) | operands.clobbers | code.written;
        let changes: RegSet = reads | registers_of(&operands.outputs) | code.written;
        let assembly = Some(Box::new(mir::Assembly { code, changes, line }));
        let boundary = self.boundary(Boundary { reads, writes, assembly, ..<_>::default() });
        self.b.push(Inst::new(mir::Op::Assembly(boundary), &[], &[]));
        self.take_assembly_results(value);
        Ok(())
    }

    /// An input that asks for SGPRs but differs by lane stays in VGPRs, if the text can take those.
    fn assemble(&self, value: Value, index: u32) -> Result<(Operands, Fragment)> {
        let (cx, line, args) = (self.cx, self.body[value].line, self.body.args(value));
        let fault = |cause: String| Error::at(line, format!("inline assembly: {cause}"));
        let operands = cx.assembly_operands(index, &[], line)?;
        let (mut immediates, mut differing) = (Vec::new(), Vec::new());
        for (number, (input, dwords)) in operands.with_dwords(args).enumerate() {
            if let (Place::Immediate, &[low, high]) = (input.place, dwords) {
                let (low, high) = (self.body.as_constant(low).zip(self.body.as_constant(high)))
                    .ok_or_else(|| fault("an operand that must be a constant is not one".into()))?;
                immediates.push((high << u32::BITS | low) as i64);
            } else if input.place.registers().iter().any(Reg::is_sgpr) && !input.is_mask() {
                let differs = dwords.iter().any(|&dword| self.class(dword) == Class::Divergent);
                differing.extend(differs.then_some(number));
            }
        }
        let (template, unique) =
            (&cx.module.assemblies[index as usize].text, self.b.function.boundaries.len());
        let attempt = |operands: Operands| {
            let text = fill(template, &operands, &immediates, unique, &cx.target).map_err(fault)?;
            Ok((operands, Fragment::assemble(&text, &cx.target).map_err(fault)?))
        };
        match differing.is_empty() {
            true => attempt(operands),
            false => cx
                .assembly_operands(index, &differing, line)
                .and_then(attempt)
                .or_else(|_| attempt(operands)),
        }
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
