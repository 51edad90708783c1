//! An interpreter of small bodies, with which tests compare a body before and after a pass.
//!
//! A value is at most 128 bits, a vector being its packed elements. All address spaces are one
//! memory, whose untouched bytes follow from their addresses.

use std::collections::BTreeMap;
use wavec_ir::{AtomicOp, Body, Flags, IntPredicate, Module, Op, TargetOp, Type, Value};
use wavec_target::{Opcode, Target};

/// Allocas lie from here on, and are no part of an outcome.
const STACK: u128 = 0x4000_0000;
const MAX_STEPS: usize = 1_000_000;

pub fn module(text: &str) -> Module {
    wavec_ir::read(text.as_bytes()).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

pub fn target(name: &str) -> Target {
    let target = Target::new(name).expect("a known processor");
    target.with_feature(wavec_target::Feature::UnalignedAccessMode, true)
}

pub fn body_of<'a>(module: &'a Module, name: &str) -> &'a Body {
    let function = module.functions.iter().find(|function| function.symbol.name == name);
    function.and_then(|function| function.body.as_ref()).expect("a defined function")
}

/// The body of the function `@f` in `text`.
pub fn body(text: &str) -> Body {
    body_of(&module(text), "f").clone()
}

/// The instructions whose operation passes `test`, in the order of the blocks.
pub fn find(body: &Body, test: impl Fn(Op) -> bool) -> Vec<Value> {
    let all = body.blocks.iter().flat_map(|block| &block.insts).copied();
    all.filter(|&value| test(body[value].op)).collect()
}

#[derive(Debug, Default, PartialEq)]
pub struct Outcome {
    pub result: Option<u128>,
    /// The bytes that differ from what they were at the start.
    pub memory: BTreeMap<u128, u8>,
}

fn initial_byte(address: u128) -> u8 {
    ((address as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as u8
}

fn cut(bits: u128, ty: Type) -> u128 {
    bits & u128::MAX.checked_shr(128 - ty.bits()).unwrap_or(0)
}

struct Machine<'a> {
    body: &'a Body,
    values: Vec<u128>,
    memory: BTreeMap<u128, u8>,
}

pub fn run(body: &Body, args: &[u128]) -> Outcome {
    let mut machine = Machine { body, values: vec![0; body.values.len()], memory: BTreeMap::new() };
    body.params
        .iter()
        .zip(args)
        .for_each(|(p, &arg)| machine.values[p.index()] = cut(arg, body[*p].ty));
    let mut block = Body::ENTRY;
    for _ in 0..MAX_STEPS {
        let insts = &body.blocks[block].insts;
        for &value in &insts[body.phis(block).len()..insts.len() - 1] {
            machine.values[value.index()] = cut(machine.execute(value), body[value].ty);
        }
        let last = body.terminator(block);
        let args: Vec<_> = body.args(last).iter().map(|&arg| machine.get(arg)).collect();
        let way = match body[last].op {
            Op::Jump => 0,
            Op::Branch => usize::from(args[0] == 0),
            Op::Switch => args[1..].iter().position(|&case| case == args[0]).map_or(0, |at| at + 1),
            Op::Return => {
                let is_stack = |at| (STACK..2 * STACK).contains(&at);
                machine.memory.retain(|&at, byte| !is_stack(at) && *byte != initial_byte(at));
                return Outcome { result: args.first().copied(), memory: machine.memory };
            }
            op => panic!("a block ends with {op:?}"),
        };
        let next = body.blocks[block].successors[way];
        let arriving = |&phi: &Value| {
            let found = body.incoming(phi).find(|pair| pair.0 == block);
            (phi, machine.get(found.expect("a value for each predecessor").1))
        };
        for (phi, bits) in body.phis(next).iter().map(arriving).collect::<Vec<_>>() {
            machine.values[phi.index()] = bits;
        }
        block = next;
    }
    panic!("the body does not end")
}

impl Machine<'_> {
    fn get(&self, value: Value) -> u128 {
        match self.body[value].op {
            Op::Const(bits) => bits.into(),
            Op::ConstWide | Op::ConstList => self.pack(value),
            _ => self.values[value.index()],
        }
    }

    fn pack(&self, value: Value) -> u128 {
        let parts = self.body.args(value).iter().rev();
        parts.fold(0, |all, &part| all << self.body[part].ty.bits() | self.get(part))
    }

    fn load(&self, address: u128, bytes: u128) -> u128 {
        let byte = |at| self.memory.get(&at).copied().unwrap_or(initial_byte(at));
        (address..address + bytes).rev().fold(0, |all, at| all << 8 | u128::from(byte(at)))
    }

    fn store(&mut self, address: u128, bits: u128, bytes: u128) {
        self.memory.extend((0..bytes).map(|index| (address + index, (bits >> (8 * index)) as u8)));
    }

    fn execute(&mut self, value: Value) -> u128 {
        let (body, inst) = (self.body, self.body[value]);
        let args = body.args(value);
        let ty = |index: usize| args.get(index).map_or(Type::I1, |&arg| body[arg].ty);
        let [a, b, c] = [0, 1, 2].map(|index| args.get(index).map_or(0, |&arg| self.get(arg)));
        let unused = 128 - ty(0).bits();
        let [signed_a, signed_b] = [a, b].map(|bits| (bits << unused) as i128 >> unused);
        let bytes = |ty: Type| u128::from(ty.bits().div_ceil(8));
        let float = if ty(0) == Type::F32 {
            f32::from_bits(a as u32).into()
        } else {
            f64::from_bits(a as u64)
        };
        let rounded = |single: f32, double: f64| match inst.ty {
            Type::F32 => u128::from(single.to_bits()),
            _ => double.to_bits().into(),
        };
        if let Op::Load(access) | Op::Store(access) | Op::CmpXchg(access) = inst.op {
            assert_eq!(a % u128::from(access.align()), 0, "an access is aligned as it says");
        }
        for (flag, a, b, least) in
            [(Flags::NSW, signed_a, signed_b, -1), (Flags::NUW, a as _, b as _, 0)]
        {
            let exact = match inst.op {
                _ if !inst.flags.has(flag) || inst.ty.bits() > 32 => continue,
                Op::Add => a + b,
                Op::Sub => a - b,
                Op::Mul => a * b,
                Op::Shl => a << b,
                _ => continue,
            };
            let above = exact >> (i128::from(inst.ty.bits()) + least);
            assert!((least..=0).contains(&above), "an operation wraps, against its flags");
        }
        match inst.op {
            Op::Add | Op::PtrAdd => a.wrapping_add(b),
            Op::Sub => a.wrapping_sub(b),
            Op::Mul => a.wrapping_mul(b),
            Op::UDiv => a / b,
            Op::URem => a % b,
            Op::SDiv => signed_a.wrapping_div(signed_b) as u128,
            Op::SRem => signed_a.wrapping_rem(signed_b) as u128,
            Op::And => a & b,
            Op::Or => a | b,
            Op::Xor => a ^ b,
            Op::Shl => a << b,
            Op::LShr => a >> b,
            Op::AShr => (signed_a >> b) as u128,
            Op::UMin => a.min(b),
            Op::UMax => a.max(b),
            Op::SMin => signed_a.min(signed_b) as u128,
            Op::SMax => signed_a.max(signed_b) as u128,
            Op::USubSat => a.saturating_sub(b),
            Op::Ctlz => (a.leading_zeros() - unused).into(),
            Op::ICmp(predicate) => {
                use IntPredicate::*;
                let order = if predicate.is_signed() { signed_a.cmp(&signed_b) } else { a.cmp(&b) };
                u128::from(match predicate {
                    Eq => order.is_eq(),
                    Ne => order.is_ne(),
                    Ult | Slt => order.is_lt(),
                    Ule | Sle => order.is_le(),
                    Ugt | Sgt => order.is_gt(),
                    Uge | Sge => order.is_ge(),
                })
            }
            Op::Select => [c, b][a as usize],
            Op::SExt => signed_a as u128,
            Op::Trunc
            | Op::ZExt
            | Op::Bitcast
            | Op::PtrToInt
            | Op::IntToPtr
            | Op::AddrSpaceCast => a,
            Op::FNeg => a ^ 1 << (inst.ty.bits() - 1),
            Op::FpExt => float.to_bits().into(),
            Op::FpToUi => float as u128,
            Op::FpToSi => float as i128 as u128,
            Op::UiToFp => rounded(a as f32, a as f64),
            Op::SiToFp => rounded(signed_a as f32, signed_a as f64),
            Op::Ldexp => {
                let scaled = float * (1u128 << b) as f64;
                rounded(scaled as f32, scaled)
            }
            Op::ExtractElement => a >> (b as u32 * inst.ty.bits()),
            Op::InsertElement => {
                let shift = c as u32 * ty(1).bits();
                a & !(cut(u128::MAX, ty(1)) << shift) | b << shift
            }
            Op::Target(TargetOp::Pack) => self.pack(value),
            Op::Target(TargetOp::Unpack(dword)) => a >> (32 * dword),
            Op::Target(TargetOp::Instruction(code)) if code == Opcode::v_perm_b32 as u16 => {
                let byte = |index: u32| (a << 32 | b) >> (8 * (c >> (8 * index) & 7)) & 0xff;
                (0..4).map(|index| byte(index) << (8 * index)).sum()
            }
            Op::Alloca { .. } => STACK + 0x1000 * u128::from(value.0),
            Op::Load(_) => self.load(a, bytes(inst.ty)),
            Op::Store(_) | Op::Atomic(..) | Op::CmpXchg(_) => {
                let old = self.load(a, bytes(ty(1)));
                let new = match inst.op {
                    Op::Store(_) => b,
                    Op::CmpXchg(_) => [old, c][usize::from(old == b)],
                    Op::Atomic(AtomicOp::Add, _) => old + b,
                    Op::Atomic(AtomicOp::Nand, _) => !(old & b),
                    Op::Atomic(AtomicOp::UMax, _) => old.max(b),
                    op => panic!("the interpreter lacks {op:?}"),
                };
                self.store(a, new, bytes(ty(1)));
                old
            }
            Op::MemSet(_) | Op::MemCopy { .. } => {
                let is_fill = matches!(inst.op, Op::MemSet(_));
                let data: Vec<_> =
                    (0..c).map(|at| if is_fill { b } else { self.load(b + at, 1) }).collect();
                (a..).zip(data).for_each(|(address, byte)| self.store(address, byte, 1));
                0
            }
            Op::Fence(_) => 0,
            op => panic!("the interpreter lacks {op:?}"),
        }
    }
}
