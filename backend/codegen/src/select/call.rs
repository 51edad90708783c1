//! Entry, calls and returns: copies between values and the registers that the ABI plans name.

use super::{Result, Selector};
use crate::classify::Class;
use crate::mir::{self, Boundary, Inst, Operand, RegFile, RegSet};
use wavec_ir::{Error, Op, SymbolId, TargetOp, Value};
use wavec_target::Opcode::*;
use wavec_target::Reg;

fn physical((reg, len): (Reg, u8)) -> Operand {
    Operand::Physical { reg, len }
}

fn set_of(places: &[(Reg, u8)]) -> RegSet {
    let mut set = RegSet::default();
    places.iter().for_each(|&(reg, len)| set.insert(reg, len));
    set
}

impl Selector<'_> {
    fn boundary(&mut self, boundary: Boundary) -> u32 {
        self.b.function.boundaries.push(boundary);
        self.b.function.boundaries.len() as u32 - 1
    }

    fn return_address_place(&self) -> (Reg, u8) {
        (self.cx.plan.convention.return_address, 2)
    }

    fn take(&mut self, value: Value, place: (Reg, u8)) {
        let register = self.new_register(value);
        self.b.push(Inst::copy(register, physical(place)));
        self.define(value, register);
    }

    fn give(&mut self, values: &[Value], places: &[(Reg, u8)]) -> RegSet {
        for (&value, &place) in values.iter().zip(places) {
            self.copy_into(physical(place), value);
        }
        set_of(&places[..values.len()])
    }

    pub(super) fn start(&mut self) {
        let plan = self.cx.plan;
        let mut writes = set_of(&plan.entry);
        if !plan.is_entry {
            let (reg, len) = self.return_address_place();
            writes.insert(reg, len);
        }
        let boundary = self.boundary(Boundary { writes, ..<_>::default() });
        self.b.push(Inst::new(mir::Op::Start(boundary), &[], &[]));
        for (&param, &place) in self.body.params.iter().zip(&plan.entry) {
            if self.slots[param].uses > 0 {
                self.take(param, place);
            }
        }
        if !plan.is_entry {
            self.return_address = self.b.new_register(RegFile::Scalar, 2);
            self.b.push(Inst::copy(self.return_address, physical(self.return_address_place())));
        }
    }

    pub(super) fn call(&mut self, value: Value) -> Result {
        let (op, args) = (self.body[value].op, self.body.args(value));
        let plan = self.cx.callee(op);
        let (address, callee, args) = match op {
            Op::Call(callee) => {
                (self.symbol_address(SymbolId::Function(callee), 0).into(), Some(callee), args)
            }
            _ if self.class(args[0]) == Class::Divergent => {
                let cause = "a call through a pointer that differs between lanes is not supported";
                return Err(Error::at(self.body[value].line, cause));
            }
            _ => (self.in_registers(args[0], RegFile::Scalar), None, &args[1..]),
        };
        let reads = self.give(args, &plan.entry);
        let writes = set_of(&plan.results);
        let boundary = self.boundary(Boundary { reads, writes, callee, ..<_>::default() });
        let return_address = physical(self.return_address_place());
        self.b.push(Inst::new(mir::Op::Call(boundary), &[return_address], &[address]));
        self.b.forget();
        let frame = &mut self.b.function.frame;
        frame.outgoing = frame.outgoing.max(plan.stack_arguments);

        // The results leave their registers before anything else can need those.
        let insts = &self.body.blocks[self.block].insts;
        for &later in insts[self.position + 1..].iter() {
            match self.body[later].op {
                Op::Target(TargetOp::CallResult(index)) => {
                    self.take(later, plan.results[usize::from(index)])
                }
                Op::Call(_) | Op::CallIndirect(_) => break,
                _ => {}
            }
        }
        Ok(())
    }

    pub(super) fn leave_function(&mut self, terminator: Value) {
        if self.cx.plan.is_entry {
            return self.b.immediate(s_endpgm, 0);
        }
        let reads = self.give(self.body.args(terminator), &self.cx.plan.results);
        let boundary = self.boundary(Boundary { reads, ..<_>::default() });
        self.b.push(Inst::new(mir::Op::Return(boundary), &[], &[self.return_address]));
    }
}
