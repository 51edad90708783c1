//! The scheduler on single blocks: what it gains, and that it changes no result.

use super::{Room, schedule};
use crate::mir::liveness::Liveness;
use crate::mir::{BlockData, Counters, Function, Inst, Memory, Op, Operand, RegFile, Virtual};
use std::collections::BTreeMap;
use wavec_target::Opcode::{self, *};
use wavec_target::{Modifiers, Reg, Target, Unit};

#[derive(Default)]
struct Builder {
    function: Function,
    insts: Vec<Inst>,
}

impl Builder {
    fn define(&mut self, file: RegFile, len: u8, opcode: Opcode, srcs: &[Operand]) -> Operand {
        let result = self.function.new_virtual(file, len).into();
        self.insts.push(Inst::machine(opcode, &[result], srcs));
        result
    }

    fn vector(&mut self, opcode: Opcode, srcs: &[Operand]) -> Operand {
        self.define(RegFile::Vector, 1, opcode, srcs)
    }

    fn constant(&mut self, value: u32) -> Operand {
        self.vector(v_mov_b32, &[Operand::Literal(value)])
    }

    fn load(&mut self, opcode: Opcode, address: Operand, offset: i32) -> Operand {
        let result = self.vector(opcode, &[address]);
        self.insts.last_mut().unwrap().mods = Modifiers::offset(offset);
        result
    }

    fn store(&mut self, opcode: Opcode, address: Operand, offset: i32, data: Operand) {
        let srcs = if opcode == ds_write_b32 {
            [address, data, Operand::None]
        } else {
            [address, Operand::None, data]
        };
        self.insts
            .push(Inst { mods: Modifiers::offset(offset), ..Inst::machine(opcode, &[], &srcs) });
    }

    fn scheduled(&self, processor: &str) -> Function {
        let mut function = self.function.clone();
        function.blocks.add(BlockData { insts: self.insts.clone(), ..BlockData::default() });
        schedule(
            &mut function,
            &Target::new(processor).unwrap(),
            Room { vgprs: 256, sgprs: 100, waves: 10 },
        );
        function
    }

    /// `L` for each load and `S` for each store, as scheduled.
    fn accesses(&self) -> String {
        let function = self.scheduled("gfx900");
        let infos = insts(&function).iter().filter_map(Inst::opcode).map(Opcode::info);
        infos
            .filter_map(|info| info.load().then_some('L').or(info.store().then_some('S')))
            .collect()
    }
}

fn insts(function: &Function) -> &[Inst] {
    &function.blocks.first().unwrap().insts
}

/// Copies a dword twice, the second time from `offset` of the same or another address.
fn two_copies(is_same_address: bool, offset: i32) -> Builder {
    let mut b = Builder::default();
    let (first, other) = (b.constant(0), b.constant(100));
    let value = b.load(global_load_dword, first, 0);
    b.store(global_store_dword, first, 4, value);
    let value = b.load(global_load_dword, if is_same_address { first } else { other }, offset);
    b.store(global_store_dword, first, 12, value);
    b
}

#[test]
fn a_load_passes_a_store_only_if_they_cannot_overlap() {
    assert_eq!(two_copies(true, 8).accesses(), "LLSS");
    assert_eq!(two_copies(true, 6).accesses(), "LSLS");
    assert_eq!(two_copies(false, 8).accesses(), "LSLS");
    let mut invariant = two_copies(false, 8);
    invariant.insts[4].memory = Memory::Invariant;
    assert_eq!(invariant.accesses(), "LLSS");
}

#[test]
fn no_access_crosses_a_wait_a_barrier_or_a_write_of_exec() {
    let exec = Operand::Physical { reg: Reg::EXEC, len: 2 };
    for obstacle in [
        Inst::new(Op::Wait(Counters::default()), &[], &[]),
        Inst::machine(s_barrier, &[], &[]),
        Inst::machine(s_not_b64, &[exec], &[exec]),
    ] {
        let mut b = two_copies(true, 8);
        b.insts.insert(4, obstacle);
        assert_eq!(b.accesses(), "LSLS");
    }
}

#[test]
fn float_arithmetic_stays_on_its_side_of_a_mode_change() {
    let mut b = Builder::default();
    let one = b.constant(1);
    let slow = b.load(global_load_dword, one, 0);
    b.vector(v_add_f32, &[slow, one]);
    b.insts.push(Inst::machine(s_denorm_mode, &[], &[]));
    b.vector(v_mul_f32, &[one, one]);
    b.vector(v_not_b32, &[one]);
    let order: Vec<_> = insts(&b.scheduled("gfx1100")).iter().filter_map(Inst::opcode).collect();
    assert_eq!(order[2..], [v_not_b32, v_add_f32, s_denorm_mode, v_mul_f32]);
}

#[test]
fn a_scalarized_vector_is_finished_a_few_elements_at_a_time() {
    let mut b = Builder::default();
    let address = b.constant(0);
    let loaded: Vec<_> =
        (0..100).map(|index| b.load(global_load_dword, address, 4 * index)).collect();
    let inverted: Vec<_> = loaded.iter().map(|&value| b.vector(v_not_b32, &[value])).collect();
    let sum = inverted.into_iter().reduce(|sum, value| b.vector(v_add_f32, &[sum, value])).unwrap();
    b.store(global_store_dword, address, 0, sum);
    let pressure = Liveness::compute(&b.scheduled("gfx900")).max_pressure().vector;
    assert!((16..=32).contains(&pressure), "{pressure} VGPRs: many loads in flight, but not all");
}

#[test]
fn neighbouring_lds_accesses_become_one() {
    let mut b = Builder::default();
    let address = b.constant(0);
    let values = [8, 2048].map(|offset| b.load(ds_read_b32, address, offset));
    let more = [256, 2048].map(|offset| b.load(ds_read_b32, address, offset));
    b.store(ds_write_b32, address, 4, values[0]);
    b.store(ds_write_b32, address, 12, more[0]);
    let function = b.scheduled("gfx900");
    let pairs = insts(&function).iter().filter(|inst| inst.opcode().unwrap().info().two_offsets());
    let pairs: Vec<_> =
        pairs.map(|inst| (inst.opcode().unwrap(), inst.mods.offset, inst.mods.offset1)).collect();
    assert_eq!(pairs, [(ds_read2_b32, 2, 64), (ds_write2_b32, 1, 3)]);
}

/// The memory that a block leaves, where every operation but an access is some fixed scramble.
fn interpret(insts: &[Inst]) -> BTreeMap<(bool, u64), u64> {
    let (mut registers, mut memory, mut scc) = (BTreeMap::new(), BTreeMap::new(), 0);
    for inst in insts {
        let (opcode, info) = (inst.opcode().unwrap(), inst.opcode().unwrap().info());
        let srcs = inst.srcs.map(|src| match src {
            Operand::Virtual(register) => registers[&register.first],
            Operand::Literal(bits) => bits.into(),
            _ => 0,
        });
        let is_lds = info.unit == Unit::Lds;
        let offsets = [inst.mods.offset as u64, inst.mods.offset1.into()];
        let offsets =
            if info.two_offsets() { &offsets.map(|it| 4 * it)[..] } else { &offsets[..1] };
        let places = offsets.iter().map(|offset| (is_lds, srcs[0] % 4 * 4 + offset));
        let results = inst.virtual_defs().flat_map(Virtual::dwords);
        if info.store() {
            memory.extend(places.zip(srcs[if is_lds { 1 } else { 2 }..].iter().copied()));
        } else if info.load() {
            registers
                .extend(results.zip(places.map(|at| memory.get(&at).copied().unwrap_or(at.1))));
        } else {
            let seed = opcode as u64 + if info.reads_scc() { scc } else { 0 };
            let value = srcs
                .iter()
                .fold(seed, |hash, src| (hash ^ src).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 7);
            registers.extend(results.map(|dword| (dword, value)));
            scc = if info.writes_scc() { value } else { scc };
        }
    }
    memory
}

#[test]
fn random_blocks_keep_their_results() {
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..200 {
        let mut b = Builder::default();
        let addresses = [b.constant(0), b.constant(1)];
        let carrier = b.constant(2);
        let mut values = vec![addresses[0], addresses[1], carrier];
        b.define(RegFile::Scalar, 1, s_not_b32, &[Operand::Literal(0)]);
        for _ in 0..random.usize(10..300) {
            let [x, y] = [(); 2].map(|()| values[random.usize(..values.len())]);
            let (address, offset) = (values[random.usize(..3)], 4 * random.i32(0..4));
            match random.u8(..12) {
                0 => values.push(b.load(global_load_dword, address, offset)),
                1 | 2 => values.push(b.load(ds_read_b32, address, offset)),
                3 => b.store(global_store_dword, address, offset, x),
                4 => b.store(ds_write_b32, address, offset, x),
                5 => b.insts.push(Inst::machine(v_xor_b32, &[carrier], &[x, y])),
                6 => values.push(b.define(RegFile::Scalar, 1, s_add_u32, &[x, y])),
                7 if random.bool() => {
                    values.push(b.define(RegFile::Scalar, 1, s_cselect_b32, &[x, y]))
                }
                _ => values.push(b.vector(v_add_f32, &[x, y])),
            }
        }
        let all =
            values.iter().copied().reduce(|all, value| b.vector(v_xor_b32, &[all, value])).unwrap();
        b.store(global_store_dword, addresses[0], 1000, all);
        let function = b.scheduled(["gfx900", "gfx1100"][round % 2]);
        assert_eq!(interpret(insts(&function)), interpret(&b.insts), "round {round}");
    }
}
