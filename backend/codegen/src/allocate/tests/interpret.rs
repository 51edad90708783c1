//! Runs machine IR, before or after allocation, and records what it shows to the outside.
//!
//! Moves, lane masks, lanes and private memory have their real meanings. Any other result is a hash
//! of the sources, so a wrong register shows in every store that depends on it. Branches follow a
//! seeded sequence, the same in every run.

use crate::allocate::constraints::clobbers_early;
use crate::mir::{Block, Condition, Exit, Function, Inst, Memory, Op, Operand, RegSet};
use fastrand::Rng;
use std::collections::HashMap;
use wavec_target::abi::Convention;
use wavec_target::{Feature, Opcode, OperandType, Reg, Target};

/// `None` for a dword that has no defined value.
pub type Bits = Option<u32>;

/// The lanes that are active at the start. The lowest is not, and must keep its registers.
const ACTIVE: u64 = 0b1110;
const STACK_START: u32 = 1024;

pub struct Wave<'a> {
    function: &'a Function,
    target: Target,
    convention: &'static Convention,
    /// Physical registers and then virtual ones, by lane. An SGPR uses lane 0.
    registers: Vec<[Bits; 64]>,
    private: HashMap<(usize, u32), Bits>,
    scc: Option<bool>,
    choices: Rng,
    pub shown: Vec<Bits>,
}

fn hash(seed: u32, inputs: impl IntoIterator<Item = Bits>) -> Bits {
    let mix = |hash: u32, bits: u32| (hash.rotate_left(13) ^ bits).wrapping_mul(0x9e37_79b1);
    inputs.into_iter().try_fold(mix(1, seed), |hash, bits| Some(mix(hash, bits?)))
}

impl<'a> Wave<'a> {
    pub fn new(function: &'a Function, target: Target, convention: &'static Convention) -> Self {
        let initial = |reg: usize| std::array::from_fn(|lane| hash((reg * 64 + lane) as u32, []));
        let mut registers: Vec<_> = (0..RegSet::CAPACITY).map(initial).collect();
        registers.resize(RegSet::CAPACITY + function.dwords.len(), [None; 64]);
        let (private, choices) = (HashMap::new(), Rng::with_seed(0));
        let mut wave = Self {
            function,
            target,
            convention,
            registers,
            private,
            scc: None,
            choices,
            shown: vec![],
        };
        wave.set_mask(Operand::physical(Reg::EXEC, 2), ACTIVE);
        wave.registers[usize::from(convention.stack_pointer.0)][0] =
            Some(STACK_START * wave.scale());
        wave
    }

    pub fn run(&mut self) {
        let mut block = Block(0);
        loop {
            let data = &self.function.blocks[block];
            data.insts.iter().for_each(|inst| self.step(inst));
            let holds = |condition| match condition {
                Condition::SccSet | Condition::SccClear => {
                    self.scc.expect("SCC is set") == (condition == Condition::SccSet)
                }
                Condition::AnyLane => self.exec() != 0,
                Condition::NoLane => self.exec() == 0,
            };
            block = match data.exit {
                Exit::None => return,
                Exit::Jump(to) => to,
                Exit::Branch { condition, taken, .. } if holds(condition) => taken,
                Exit::Branch { otherwise, .. } => otherwise,
                Exit::Skip { over, .. } if holds(Condition::NoLane) => over,
                Exit::Skip { into, .. } => into,
            };
        }
    }

    /// What a caller relies on: the preserved registers, and every VGPR's inactive lanes.
    pub fn callers_state(&self) -> Vec<(Reg, usize, Bits)> {
        let vgprs = (0..self.target.limits().vgprs as u16).map(Reg::vgpr);
        let vector = vgprs
            .flat_map(|reg| (0..self.target.wave_size() as usize).map(move |lane| (reg, lane)));
        let scalar = (0..self.target.limits().sgprs as u16).map(|n| (Reg::sgpr(n), 0));
        let is_relied_on = |&(reg, lane): &(Reg, usize)| {
            self.convention.preserves(reg) || reg.is_vgpr() && ACTIVE >> lane & 1 == 0
        };
        let places = vector.chain(scalar).filter(is_relied_on);
        places.map(|(reg, lane)| (reg, lane, self.registers[usize::from(reg.0)][lane])).collect()
    }

    fn step(&mut self, inst: &Inst) {
        let [result, _] = inst.defs;
        let [a, b, ..] = inst.srcs;
        match inst.op {
            Op::Copy => self.map(result, |wave, lane, dword| wave.read(a, lane, dword)),
            Op::Machine(opcode) if inst.memory == Memory::Private => self.access(opcode, inst),
            Op::Machine(opcode) => self.machine(opcode, inst, result, a, b),
            Op::Call(boundary) => self.call(inst, boundary as usize),
            Op::Return(boundary) => self.show_boundary(a, boundary as usize),
            _ => {}
        }
    }

    fn machine(&mut self, opcode: Opcode, inst: &Inst, result: Operand, a: Operand, b: Operand) {
        use Opcode::*;
        if let Operand::Physical { reg, len } = result {
            let overlaps = |src: &Operand| {
                matches!(*src, Operand::Physical { reg: other, len: other_len }
                    if other < reg.offset(len.into()) && reg < other.offset(other_len.into()))
            };
            assert!(
                !clobbers_early(&self.target, inst) || !inst.srcs.iter().any(overlaps),
                "{inst}"
            );
        }
        if opcode.info().writes_scc() {
            self.scc = None;
        }
        let lane_index = || self.read(b, 0, 0).unwrap() as usize;
        match opcode {
            s_mov_b32 | s_mov_b64 | v_mov_b32 => {
                self.map(result, |it, lane, n| it.read(a, lane, n))
            }
            s_add_i32 | v_add_nc_u32 => self.map(result, |wave, lane, _| {
                Some(wave.read(a, lane, 0)?.wrapping_add(wave.read(b, lane, 0)?))
            }),
            s_and_b32 | s_and_b64 => self.set_mask(result, self.mask(a) & self.mask(b)),
            s_andn2_b32 | s_andn2_b64 => self.set_mask(result, self.mask(a) & !self.mask(b)),
            s_or_saveexec_b32 | s_or_saveexec_b64 => {
                self.set_mask(result, self.exec());
                self.set_mask(Operand::physical(Reg::EXEC, result.dword_count()), u64::MAX);
            }
            v_cmp_ne_u32 => {
                let lanes = self.choices.u64(..) & self.choices.u64(..) & self.exec();
                self.set_mask(result, lanes);
            }
            s_cmp_eq_u32 => self.scc = Some(self.choices.bool()),
            s_cselect_b32 => {
                let chosen = if self.scc.expect("SCC is set") { a } else { b };
                self.map(result, |wave, _, _| wave.read(chosen, 0, 0));
            }
            v_writelane_b32 => {
                let lane = lane_index();
                self.registers[Self::index(result)][lane] = self.read(a, 0, 0);
            }
            v_readlane_b32 => {
                let bits = self.read(a, lane_index(), 0);
                self.map(result, |_, _, _| bits);
            }
            _ => self.compute(opcode, inst),
        }
    }

    fn compute(&mut self, opcode: Opcode, inst: &Inst) {
        let of_lane = |lane| {
            let parts =
                inst.srcs.iter().flat_map(|&src| (0..src.dword_count()).map(move |n| (src, n)));
            hash(opcode as u32, parts.map(|(src, dword)| self.read(src, lane, dword)))
        };
        let is_vector = opcode.info().unit.is_vector();
        let lanes: Vec<usize> = if is_vector { self.lanes().collect() } else { vec![0] };
        let mut by_lane = [None; 64];
        lanes.iter().for_each(|&lane| by_lane[lane] = of_lane(lane));
        let of_wave = hash(0, lanes.iter().map(|&lane| by_lane[lane]));
        if opcode.info().store() {
            self.shown.extend(lanes.iter().map(|&lane| by_lane[lane]));
        }
        for def in inst.defs {
            self.map(def, |_, lane, dword| {
                hash(dword.into(), [if def.is_vector() { by_lane[lane] } else { of_wave }])
            });
        }
    }

    fn access(&mut self, opcode: Opcode, inst: &Inst) {
        assert!(self.target.offset_range(opcode).contains(&inst.mods.offset), "{inst}");
        let base = inst.srcs[if self.scale() == 1 { 1 } else { 3 }];
        for lane in self.lanes() {
            let part = |it| if it == Operand::None { 0 } else { self.read(it, lane, 0).unwrap() };
            let address = part(base) / self.scale() + part(inst.srcs[0]) + inst.mods.offset as u32;
            let start = self.function.frame.base.map_or(0, |_| STACK_START);
            assert!((start..start + self.function.frame.size).contains(&address), "{inst}");
            if opcode.info().store() {
                self.private.insert((lane, address), self.read(inst.srcs[2], lane, 0));
            } else {
                let bits = self.private.get(&(lane, address)).copied().flatten();
                self.registers[Self::index(inst.defs[0])][lane] = bits;
            }
        }
    }

    fn call(&mut self, inst: &Inst, boundary: usize) {
        self.show_boundary(inst.srcs[0], boundary);
        self.scc = None;
        let (convention, limits) = (self.convention, self.target.limits());
        let top =
            self.read(Operand::physical(convention.stack_pointer, 1), 0, 0).unwrap() / self.scale();
        self.private.retain(|&(_, address), _| address < top);
        let sgprs = (0..limits.sgprs as u16).map(Reg::sgpr).chain([Reg::VCC, Reg::VCC.offset(1)]);
        for reg in sgprs.chain((0..limits.vgprs as u16).map(Reg::vgpr)) {
            if !convention.preserves(reg)
                && !self.function.boundaries[boundary].untouched.contains(reg)
            {
                self.map(Operand::physical(reg, 1), |_, _, _| None);
            }
        }
        self.map(inst.defs[0], |_, _, _| None);
        for reg in self.function.boundaries[boundary].writes.iter() {
            let bits = Some(self.choices.u32(..));
            self.map(Operand::physical(reg, 1), |_, _, _| bits);
        }
    }

    fn show_boundary(&mut self, address: Operand, boundary: usize) {
        self.shown.extend([self.read(address, 0, 0), self.read(address, 0, 1)]);
        for reg in self.function.boundaries[boundary].reads.iter() {
            for lane in self.lanes() {
                self.shown.push(self.read(Operand::physical(reg, 1), lane, 0));
            }
        }
    }

    /// Gives each dword of `result`, in each active lane, the bits that `of` computes for it.
    fn map(&mut self, result: Operand, of: impl Fn(&Self, usize, u8) -> Bits) {
        let lanes: Vec<usize> = if result.is_vector() { self.lanes().collect() } else { vec![0] };
        for lane in lanes {
            let bits: Vec<Bits> =
                (0..result.dword_count()).map(|dword| of(self, lane, dword)).collect();
            for (dword, bits) in bits.into_iter().enumerate() {
                self.registers[Self::index(result) + dword][lane] = bits;
            }
        }
    }

    fn read(&self, operand: Operand, lane: usize, dword: u8) -> Bits {
        match operand {
            Operand::None => None,
            Operand::Literal(bits) => Some(bits),
            Operand::Inline(code) => {
                let constant = wavec_target::Operand::Inline(code);
                Some((constant.constant_bits(OperandType::B64)? >> (32 * dword)) as u32)
            }
            _ => {
                let lanes = &self.registers[Self::index(operand) + usize::from(dword)];
                lanes[if operand.is_vector() { lane } else { 0 }]
            }
        }
    }

    fn index(register: Operand) -> usize {
        match register {
            Operand::Physical { reg, .. } => reg.0.into(),
            _ => RegSet::CAPACITY + register.as_virtual().unwrap().first.index(),
        }
    }

    fn mask(&self, operand: Operand) -> u64 {
        let half = |n| u64::from(self.read(operand, 0, n).expect("a mask has a value")) << (32 * n);
        (0..operand.dword_count()).map(half).sum()
    }

    fn set_mask(&mut self, result: Operand, lanes: u64) {
        self.map(result, |_, _, dword| Some((lanes >> (32 * dword)) as u32));
    }

    fn exec(&self) -> u64 {
        self.mask(Operand::physical(Reg::EXEC, self.target.mask_dwords()))
    }

    fn lanes(&self) -> impl Iterator<Item = usize> + use<> {
        let exec = self.exec();
        (0..64).filter(move |lane| exec >> lane & 1 != 0)
    }

    fn scale(&self) -> u32 {
        if self.target.has(Feature::EnableFlatScratch) { 1 } else { self.target.wave_size() }
    }
}
