//! Random machine IR in the form that selection gives: tuples built by copies, phis as carriers,
//! uniform and divergent branches and loops, and calls.

use crate::mir::{
    Block, BlockData, Boundary, Condition, Exit, Function, Inst, Op, Operand, RegFile, RegSet,
    ThreadSuccessors, Virtual,
};
use RegFile::{Scalar, Vector};
use fastrand::Rng;
use wavec_target::abi::Convention;
use wavec_target::{Opcode, Reg, Target};

#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub is_entry: bool,
    pub has_calls: bool,
    /// Roughly how many values are live at once.
    pub values: usize,
    pub statements: usize,
    pub frame_size: u32,
}

pub fn function(
    seed: u64,
    target: Target,
    convention: &'static Convention,
    shape: Shape,
) -> Function {
    let mut generator = Generator {
        rng: Rng::with_seed(seed),
        target,
        convention,
        shape,
        function: Function::default(),
        pool: Vec::new(),
        has_frugal_callees: seed.is_multiple_of(3),
        loop_depth: 0,
        statements_left: shape.statements,
    };
    generator.body();
    generator.function
}

struct Generator {
    rng: Rng,
    target: Target,
    convention: &'static Convention,
    shape: Shape,
    function: Function,
    /// The values that the next instruction may read.
    pool: Vec<Virtual>,
    /// Whether callees leave more alone than they must.
    has_frugal_callees: bool,
    loop_depth: u32,
    statements_left: usize,
}

impl Generator {
    fn body(&mut self) {
        let convention = self.convention;
        let frame = &mut self.function.frame;
        (frame.size, frame.has_calls) = (self.shape.frame_size, self.shape.has_calls);
        let base =
            if frame.has_calls { convention.frame_pointer } else { convention.stack_pointer };
        frame.base = (!self.shape.is_entry).then_some(base);

        self.new_block();
        let mut inputs = vec![(Reg::vgpr(0), 1), (Reg::vgpr(1), 2), (Reg::sgpr(4), 2)];
        inputs.extend((!self.shape.is_entry).then_some((convention.return_address, 2)));
        let start = self.boundary(&[], &inputs);
        self.push(Inst::new(Op::Start(start), &[], &[]));
        self.receive(&inputs);
        let return_address = if self.shape.is_entry { None } else { self.pool.pop() };
        while self.statements_left > 0 {
            self.statements(0);
        }
        self.pool.clone().into_iter().for_each(|value| self.observe(value));
        match return_address {
            None => self.emit(Opcode::s_endpgm, &[], &[]),
            Some(address) => {
                let results = [(Reg::vgpr(0), 2), (Reg::vgpr(2), 1)];
                self.send(&results);
                let boundary = self.boundary(&results, &[]);
                self.push(Inst::new(Op::Return(boundary), &[], &[address.into()]));
            }
        }
    }

    fn statements(&mut self, depth: u32) {
        for _ in 0..self.rng.usize(1..30) {
            self.statements_left = self.statements_left.saturating_sub(1);
            let may_nest = depth < 3 && self.statements_left > 0;
            match self.rng.u32(0..60) {
                0 if may_nest => self.diamond(depth + 1, Scalar),
                1 if may_nest => self.diamond(depth + 1, Vector),
                2 if may_nest => self.repeat(depth + 1, Scalar),
                3 if may_nest => self.repeat(depth + 1, Vector),
                4 if self.shape.has_calls => self.call(),
                _ => self.operation(),
            }
            while self.pool.len() > self.shape.values {
                let value = self.pool.swap_remove(self.rng.usize(..self.pool.len()));
                self.observe(value);
            }
        }
    }

    fn operation(&mut self) {
        use Opcode::*;
        let (s, v) = (|len| (Scalar, len), |len| (Vector, len));
        let mask = s(self.target.mask_dwords());
        let tied = if self.target.supports(v_mac_f32) { v_mac_f32 } else { v_fmac_f32 };
        match self.rng.u32(0..14) {
            0 | 1 => self.compute(v_xor_b32, &[v(1)], &[v(1), v(1)]),
            2 => self.compute(v_fma_f32, &[v(1)], &[s(1), v(1), v(1)]),
            3 => self.compute(tied, &[v(1)], &[v(1), v(1), v(1)]),
            4 => self.compute(v_mad_u64_u32, &[v(2), mask], &[v(1), v(1), v(2)]),
            5 => self.compute(global_load_dwordx4, &[v(4)], &[v(2)]),
            6 => self.compute(v_cmp_lt_u32, &[mask], &[v(1), v(1)]),
            7 => self.compute(v_cndmask_b32, &[v(1)], &[v(1), v(1), mask]),
            8 => self.compute(s_xor_b32, &[s(1)], &[s(1), s(1)]),
            9 => self.compute(s_load_dwordx8, &[s(8)], &[s(2)]),
            10 => {
                // The operands may need spill code while SCC is live.
                let [a, b, c, d] = [(); 4].map(|()| self.pick(Scalar, 1).into());
                let result = self.fresh(Scalar, 1);
                self.emit(s_cmp_eq_u32, &[], &[a, b]);
                self.emit(s_cselect_b32, &[result.into()], &[c, d]);
                self.pool.push(result);
            }
            11 => {
                let (file, len) = (self.any_file(), self.rng.u8(1..3));
                let bits = if len == 1 && self.rng.bool() {
                    self.rng.u32(..)
                } else {
                    self.rng.i32(-9..9) as u32
                };
                let result = self.fresh(file, len);
                self.push(Inst::copy(result.into(), Operand::integer(bits)));
                self.pool.push(result);
            }
            12 => {
                let (file, len) = (self.any_file(), [2, 4][self.rng.usize(..2)]);
                let tuple = self.tuple(file, len);
                self.pool.push(tuple);
            }
            _ => {
                let (address, data) = (self.pick(Vector, 2), self.pick(Vector, 4));
                self.emit(global_store_dwordx4, &[], &[address.into(), Operand::None, data.into()]);
            }
        }
    }

    fn compute(&mut self, opcode: Opcode, defs: &[(RegFile, u8)], srcs: &[(RegFile, u8)]) {
        let srcs: Vec<Operand> =
            srcs.iter().map(|&(file, len)| self.pick(file, len).into()).collect();
        let defs: Vec<Virtual> = defs.iter().map(|&(file, len)| self.fresh(file, len)).collect();
        self.emit(opcode, &defs.iter().map(|&def| def.into()).collect::<Vec<_>>(), &srcs);
        self.pool.extend(defs);
    }

    /// An if and an else, whose condition is in `file`.
    fn diamond(&mut self, depth: u32, file: RegFile) {
        let carriers = self.carriers(file);
        let masks = (file == Vector).then(|| (self.condition(), self.mask()));
        match masks {
            Some((taken, saved)) => {
                self.push(Inst::copy(saved, self.exec()));
                self.set_exec([Opcode::s_and_b32, Opcode::s_and_b64], saved, taken);
            }
            None => self.set_scc(),
        }
        let head = self.current();
        let (then, then_end) = self.arm(depth, &carriers);
        let flow = masks.map(|(taken, saved)| {
            let flow = self.new_block();
            self.set_exec([Opcode::s_andn2_b32, Opcode::s_andn2_b64], saved, taken);
            flow
        });
        let (other, other_end) = self.arm(depth, &carriers);
        let join = self.new_block();
        let branch = Exit::Branch { condition: Condition::SccSet, taken: then, otherwise: other };
        self.end(head, flow.map_or(branch, |over| Exit::Skip { over, into: then }), [then, other]);
        self.end(then_end, Exit::Jump(flow.unwrap_or(join)), [join, Block::NONE]);
        self.end(other_end, Exit::Jump(join), [join, Block::NONE]);
        if let (Some(flow), Some((_, saved))) = (flow, masks) {
            self.end(flow, Exit::Skip { over: join, into: other }, [Block::NONE; 2]);
            self.push(Inst::copy(self.exec(), saved));
        }
        self.read_carriers(&carriers);
    }

    fn arm(&mut self, depth: u32, carriers: &[Virtual]) -> (Block, Block) {
        let (outside, first) = (self.pool.clone(), self.new_block());
        self.statements(depth);
        self.write_carriers(carriers);
        self.pool = outside;
        (first, self.current())
    }

    /// A loop that tests at its end, on a condition in `file`.
    fn repeat(&mut self, depth: u32, file: RegFile) {
        let (carriers, saved) = (self.carriers(Scalar), self.mask());
        self.write_carriers(&carriers);
        self.push(Inst::copy(saved, self.exec()));
        let before = self.current();
        self.loop_depth += 1;
        let header = self.new_block();
        self.read_carriers(&carriers);
        self.statements(depth);
        self.write_carriers(&carriers);
        let condition = if file == Vector {
            let stays = self.condition();
            self.set_exec([Opcode::s_and_b32, Opcode::s_and_b64], self.exec(), stays);
            Condition::AnyLane
        } else {
            self.set_scc();
            Condition::SccSet
        };
        let latch = self.current();
        self.loop_depth -= 1;
        let after = self.new_block();
        self.end(before, Exit::Jump(header), [header, Block::NONE]);
        self.end(
            latch,
            Exit::Branch { condition, taken: header, otherwise: after },
            [header, after],
        );
        self.push(Inst::copy(self.exec(), saved));
    }

    fn call(&mut self) {
        let callee = self.pick(Scalar, 2);
        let arguments = [(Reg::vgpr(0), 1), (Reg::vgpr(1), 2), (Reg::sgpr(4), 2)];
        let results = [(Reg::vgpr(0), 2)];
        self.send(&arguments);
        let boundary = self.boundary(&arguments, &results);
        if self.has_frugal_callees {
            let [sgprs, vgprs] = [Reg::sgpr(self.rng.u16(6..12)), Reg::vgpr(self.rng.u16(3..12))];
            let untouched = RegSet::run(sgprs, 90) | RegSet::run(vgprs, 30);
            self.function.boundaries[boundary as usize].untouched = untouched;
        }
        let return_address = Operand::physical(self.convention.return_address, 2);
        self.push(Inst::new(Op::Call(boundary), &[return_address], &[callee.into()]));
        self.receive(&results);
    }

    fn send(&mut self, places: &[(Reg, u8)]) {
        let places = places.iter().map(|&(reg, len)| Operand::physical(reg, len));
        let copies: Vec<Inst> = places
            .map(|to| Inst::copy(to, self.pick(to.file().unwrap(), to.dword_count()).into()))
            .collect();
        copies.into_iter().for_each(|copy| self.push(copy));
    }

    fn receive(&mut self, places: &[(Reg, u8)]) {
        for &(reg, len) in places {
            let from = Operand::physical(reg, len);
            let value = self.fresh(from.file().unwrap(), len);
            self.push(Inst::copy(value.into(), from));
            self.pool.push(value);
        }
    }

    fn boundary(&mut self, reads: &[(Reg, u8)], writes: &[(Reg, u8)]) -> u32 {
        let [reads, writes] = [reads, writes].map(|places| {
            let mut set = RegSet::default();
            places.iter().for_each(|&(reg, len)| set.insert(reg, len));
            set
        });
        self.function.boundaries.push(Boundary { reads, writes, ..Boundary::default() });
        self.function.boundaries.len() as u32 - 1
    }

    /// Phis for a join whose branch has its condition in `file`.
    fn carriers(&mut self, file: RegFile) -> Vec<Virtual> {
        (0..self.rng.usize(0..6))
            .map(|_| {
                let file = if file == Vector { Vector } else { self.any_file() };
                let len = self.rng.u8(1..3);
                self.fresh(file, len)
            })
            .collect()
    }

    fn write_carriers(&mut self, carriers: &[Virtual]) {
        for &carrier in carriers {
            let value = match self.rng.u32(0..20) {
                0 => Operand::None,
                1 => Operand::integer(3),
                _ => self.pick(carrier.file, carrier.len).into(),
            };
            self.push(Inst::copy(carrier.into(), value));
        }
    }

    fn read_carriers(&mut self, carriers: &[Virtual]) {
        for &carrier in carriers {
            let phi = self.fresh(carrier.file, carrier.len);
            self.push(Inst::copy(phi.into(), carrier.into()));
            self.pool.push(phi);
        }
    }

    /// A part of some value, or else a new tuple.
    fn pick(&mut self, file: RegFile, len: u8) -> Virtual {
        for _ in 0..4 {
            let value = self.pool[self.rng.usize(..self.pool.len())];
            if value.file == file && value.len >= len {
                let offset = self.rng.u8(..=value.len - len);
                return value
                    .slice(if file == Scalar { offset - offset % len } else { offset }, len);
            }
        }
        if len > 1 {
            return self.tuple(file, len);
        }
        let (constant, bits) = (self.fresh(file, 1), self.rng.u32(..));
        self.push(Inst::copy(constant.into(), Operand::integer(bits)));
        constant
    }

    fn tuple(&mut self, file: RegFile, len: u8) -> Virtual {
        let tuple = self.fresh(file, len);
        let part_len = if len > 2 && self.rng.bool() { 2 } else { 1 };
        for offset in (0..len).step_by(part_len.into()) {
            let part_file = if self.rng.u32(0..8) == 0 { Scalar } else { file };
            let part = self.pick(part_file, part_len);
            self.push(Inst::copy(tuple.slice(offset, part_len).into(), part.into()));
        }
        tuple
    }

    fn observe(&mut self, value: Virtual) {
        for offset in 0..value.len {
            let (address, data) = (self.fresh(Vector, 2), self.fresh(Vector, 1));
            self.push(Inst::copy(address.into(), Operand::integer(0)));
            self.push(Inst::copy(data.into(), value.slice(offset, 1).into()));
            self.emit(
                Opcode::global_store_dword,
                &[],
                &[address.into(), Operand::None, data.into()],
            );
        }
    }

    /// A lane mask that the interpreter draws at random.
    fn condition(&mut self) -> Operand {
        let (mask, value) = (self.mask(), self.pick(Vector, 1).into());
        self.emit(Opcode::v_cmp_ne_u32, &[mask], &[value, value]);
        mask
    }

    fn set_scc(&mut self) {
        let value = self.pick(Scalar, 1).into();
        self.emit(Opcode::s_cmp_eq_u32, &[], &[value, value]);
    }

    fn set_exec(&mut self, by_width: [Opcode; 2], a: Operand, b: Operand) {
        self.emit(by_width[usize::from(self.target.mask_dwords()) - 1], &[self.exec()], &[a, b]);
    }

    fn exec(&self) -> Operand {
        Operand::physical(Reg::EXEC, self.target.mask_dwords())
    }

    fn mask(&mut self) -> Operand {
        self.fresh(Scalar, self.target.mask_dwords()).into()
    }

    fn any_file(&mut self) -> RegFile {
        if self.rng.bool() { Scalar } else { Vector }
    }

    fn fresh(&mut self, file: RegFile, len: u8) -> Virtual {
        self.function.new_virtual(file, len)
    }

    fn current(&self) -> Block {
        Block::from(self.function.blocks.len() - 1)
    }

    fn new_block(&mut self) -> Block {
        self.function.blocks.add(BlockData { loop_depth: self.loop_depth, ..BlockData::default() })
    }

    fn end(&mut self, block: Block, exit: Exit, threads: [Block; 2]) {
        let data = &mut self.function.blocks[block];
        (data.exit, data.thread_successors) = (exit, ThreadSuccessors(threads));
    }

    fn emit(&mut self, opcode: Opcode, defs: &[Operand], srcs: &[Operand]) {
        self.push(Inst::machine(opcode, defs, srcs));
    }

    fn push(&mut self, inst: Inst) {
        let block = self.current();
        self.function.blocks[block].insts.push(inst);
    }
}
