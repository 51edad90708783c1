//! Entry, calls and returns: copies between values and the registers that the ABI plans name.

use super::Selector;
use crate::abi::Plan;
use crate::allocate::Registers;
use crate::classify::Class;
use crate::frame::DESCRIPTOR_DWORDS;
use crate::mir::{self, Boundary, Inst, Operand, RegFile, RegSet};
use crate::reconverge::is_discard;
use smallvec::SmallVec;
use wavec_ir::{Block, Flags, FunctionId, Op, SymbolId, TargetOp, Value};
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

impl<'a> Selector<'a> {
    pub(super) fn boundary(&mut self, boundary: Boundary) -> u32 {
        self.b.function.boundaries.push(boundary);
        self.b.function.boundaries.len() as u32 - 1
    }

    fn return_address_place(&self) -> (Reg, u8) {
        (self.cx.plan.convention.return_address, 2)
    }

    pub(super) fn take(&mut self, value: Value, place: (Reg, u8)) {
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
        // A copy of a VGPR must reach every lane that will run.
        self.take_parameters(RegFile::Scalar);
        self.start_lanes();
        self.take_parameters(RegFile::Vector);
        if !plan.is_entry {
            self.return_address = self.b.new_register(RegFile::Scalar, 2);
            self.b.push(Inst::copy(self.return_address, physical(self.return_address_place())));
        }
    }

    fn take_parameters(&mut self, file: RegFile) {
        for (&param, &place) in self.body.params.iter().zip(&self.cx.plan.entry) {
            if self.slots[param].uses > 0 && physical(place).file() == Some(file) {
                self.take(param, place);
            }
        }
    }

    /// The registers that this function's convention preserves, and a callee's does not.
    fn unpreserved_by(&self, callee: &Plan) -> RegSet {
        let target = &self.cx.target;
        let sgprs = RegSet::run(Reg::sgpr(0), target.max_sgprs(1, target.extra_sgprs(true, true)));
        let [own, other] = [self.cx.plan, callee].map(|it| Registers::preserved_by(it.convention));
        (own - other) & (sgprs | RegSet::file(RegFile::Vector))
    }

    /// A call's arguments, and those of its operands that must be in SGPRs: the callee, if it is
    /// not named, and then arguments.
    fn call_operands(&self, call: Value) -> (&'a [Value], SmallVec<[Value; 8]>) {
        let (op, operands) = (self.body[call].op, self.body.args(call));
        let (pointer, args) = operands.split_at(usize::from(matches!(op, Op::CallIndirect(_))));
        let scalar = args.iter().zip(&self.cx.callee(op).entry).filter(|pair| !pair.1.0.is_vgpr());
        (args, pointer.iter().chain(scalar.map(|pair| pair.0)).copied().collect())
    }

    /// Lanes that disagree on the callee or on a scalar argument make separate calls.
    pub(super) fn call(&mut self, value: Value) {
        let (args, mut scalars) = self.call_operands(value);
        let is_indirect = matches!(self.body[value].op, Op::CallIndirect(_));
        let mut position = 0..;
        scalars.retain(|&mut it| {
            position.next() == Some(0) && is_indirect || self.class(it) == Class::Divergent
        });
        self.with_scalars(&scalars, |this, scalars| match this.body[value].op {
            Op::Call(callee) => {
                let address = this.symbol_address(SymbolId::Function(callee), 0).into();
                this.call_address(value, address, Some(callee), args);
            }
            _ => this.call_address(value, scalars[0], None, args),
        });
    }

    fn call_address(
        &mut self,
        value: Value,
        address: Operand,
        callee: Option<FunctionId>,
        args: &[Value],
    ) {
        let plan = self.cx.callee(self.body[value].op);
        let mut reads = self.give(args, &plan.entry);
        if let (Some(own), Some(wanted)) =
            (self.cx.plan.scratch.descriptor, plan.scratch.descriptor)
            && own != wanted
        {
            let [to, from] = [wanted, own].map(|reg| physical((reg, DESCRIPTOR_DWORDS)));
            self.b.push(Inst::copy(to, from));
            reads.insert(wanted, DESCRIPTOR_DWORDS);
        }
        let writes = set_of(&plan.results) | self.unpreserved_by(plan);
        let boundary = self.boundary(Boundary { reads, writes, callee, ..<_>::default() });
        let return_address = physical(self.return_address_place());
        self.b.push(Inst::new(mir::Op::Call(boundary), &[return_address], &[address]));
        self.b.forget();
        let frame = &mut self.b.function.frame;
        frame.outgoing = frame.outgoing.max(plan.stack_arguments);

        // The results leave their registers before anything else can need those.
        for &later in &self.body.blocks[self.block].insts[self.position + 1..] {
            match self.body[later].op {
                Op::Target(TargetOp::CallResult(index)) => {
                    self.take(later, plan.results[usize::from(index)])
                }
                Op::Call(_) | Op::CallIndirect(_) => break,
                _ => {}
            }
        }
    }

    /// The position of a call in `block` that can be a jump: the whole wave makes it, it passes
    /// nothing on the stack, and the function then only returns what it gives.
    pub(super) fn tail_call(&self, block: Block) -> Option<usize> {
        let (body, own) = (self.body, self.cx.plan);
        let data = &body.blocks[block];
        // Binding has made sure of all that for a `musttail` call.
        let is_jump = |&value: &Value| body[value].flags.has(Flags::MUST_TAIL);
        if own.must_jump
            && let Some(position) = data.insts.iter().rposition(is_jump)
        {
            return Some(position);
        }
        if own.is_entry || self.classes.routes[block].waiting != Block::NONE {
            return None;
        }
        let exit = match data.successors[..] {
            [] => block,
            [next] if body.phis(next).len() + 1 == body.blocks[next].insts.len() => next,
            _ => return None,
        };
        let last = body.terminator(exit);
        let position = data.insts.iter().rposition(|&value| {
            body[value].op.has_side_effect() && !body[value].op.is_terminator()
        })?;
        let call = data.insts[position];
        let is_whole = matches!(body[call].op, Op::Call(_) | Op::CallIndirect(_))
            && self.call_operands(call).1.iter().all(|&it| self.class(it) != Class::Divergent);
        if !is_whole || body[last].op != Op::Return || !body[call].flags.has(Flags::TAIL) {
            return None;
        }
        let plan = self.cx.callee(body[call].op);
        let passes_through = |(&result, place): (&Value, &(Reg, u8))| {
            let mut value = result;
            if exit != block && body.phis(exit).contains(&result) {
                value =
                    body.incoming(result).find(|pair| pair.0 == block).map_or(value, |pair| pair.1);
            }
            while body[value].op == Op::Bitcast {
                value = body.arg(value, 0);
            }
            matches!(body[value].op, Op::Target(TargetOp::CallResult(index))
                if body.arg(value, 0) == call && plan.results[usize::from(index)] == *place)
        };
        let fits = std::ptr::eq(plan.convention, own.convention)
            && plan.stack_arguments == 0
            && !plan.entry.iter().any(|place| own.convention.preserves(place.0))
            && !plan.results.iter().any(|place| own.convention.preserves(place.0))
            && self.jump_register(plan).is_some();
        (fits && body.args(last).iter().zip(&own.results).all(passes_through)).then_some(position)
    }

    /// An SGPR pair that holds nothing when `callee` is entered, and that no epilogue restores.
    fn jump_register(&self, callee: &Plan) -> Option<Reg> {
        let convention = callee.convention;
        let mut taken = set_of(&callee.entry);
        taken.insert(convention.scratch_descriptor, 4);
        taken.insert(convention.return_address, 2);
        let is_free = |reg| !taken.contains(reg) && !convention.preserves(reg);
        let mut pairs = (0..self.cx.plan.max_sgprs as u16 / 2).map(|pair| Reg::sgpr(2 * pair));
        pairs.find(|&first| is_free(first) && is_free(first.offset(1)))
    }

    pub(super) fn jump_to_callee(&mut self, call: Value) {
        let (op, mut args) = (self.body[call].op, self.body.args(call));
        let plan = self.cx.callee(op);
        let jump = self.jump_register(plan).expect("a tail call has a register to jump by");
        let (address, callee) = match op {
            Op::Call(callee) => {
                (self.symbol_address(SymbolId::Function(callee), 0).into(), Some(callee))
            }
            _ => {
                let &pointer = args.split_off_first().expect("an indirect call has a callee");
                (self.in_registers(pointer, RegFile::Scalar), None)
            }
        };
        let mut reads = self.give(args, &plan.entry);
        for (place, from) in
            [((jump, 2), address), (self.return_address_place(), self.return_address)]
        {
            self.b.push(Inst::copy(physical(place), from));
            reads.insert(place.0, place.1);
        }
        let boundary =
            self.boundary(Boundary { reads, callee, is_tail_call: true, ..<_>::default() });
        self.b.push(Inst::new(mir::Op::Return(boundary), &[], &[physical((jump, 2))]));
        self.b.end_block(mir::Exit::None, 0);
    }

    pub(super) fn leave_function(&mut self, terminator: Value) {
        if self.cx.plan.ends_wave() || is_discard(self.body, self.block) {
            return self.b.immediate(s_endpgm, 0);
        }
        let reads = self.give(self.body.args(terminator), &self.cx.plan.results);
        let boundary = self.boundary(Boundary { reads, ..<_>::default() });
        self.b.push(Inst::new(mir::Op::Return(boundary), &[], &[self.return_address]));
    }
}
