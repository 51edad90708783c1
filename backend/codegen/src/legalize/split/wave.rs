//! Intrinsics that involve the lanes of a wave or the waves of a work-group together. None is
//! numbered or folded, since each one's result depends on which lanes are active where it stands.

use super::{Parts, Result, Splitter};
use crate::legalize::builder::Sign;
use wavec_ir::{Flags, FloatPredicate, IntPredicate, Kind, Op, TargetOp, Type, Value, WaveOp};
use wavec_target::Feature;

/// The number of `eq`, the first integer predicate, in the argument of `llvm.amdgcn.icmp`.
const FIRST_INT_PREDICATE: u64 = 32;

impl Splitter<'_> {
    fn wave_instruction(&mut self, op: WaveOp, ty: Type, args: &[Value]) -> Value {
        self.builder.append(Op::Target(TargetOp::Wave(op)), ty, args, Flags::NONE)
    }

    pub(super) fn wave_operation(&mut self, value: Value, op: WaveOp) -> Result {
        let args = self.old.args(value);
        match op {
            WaveOp::Barrier => {
                self.wave_instruction(op, Type::VOID, &[]);
                Ok(())
            }
            WaveOp::Ballot => self.ballot(value, self.part(args[0])),
            _ if self.old[value].ty.kind() == Kind::Aggregate => Err(self.unsupported(value)),
            _ => {
                let (dwords, lane) =
                    (self.dwords(args[0]), args.get(1).map(|&lane| self.part(lane)));
                let read = |dword| {
                    let args: Parts = std::iter::once(dword).chain(lane).collect();
                    self.wave_instruction(op, Type::I32, &args)
                };
                let dwords: Parts = dwords.into_iter().map(read).collect();
                self.define_from_dwords(value, &dwords)
            }
        }
    }

    pub(super) fn inverse_ballot(&mut self, value: Value) -> Result {
        let bits = self.part(self.old.arg(value, 0));
        let own = self.wave_instruction(WaveOp::InverseBallot, Type::I1, &[bits]);
        self.define(value, &[own])
    }

    /// The argument lists the kinds of instruction that may cross. Only the empty list is followed.
    pub(super) fn schedule_barrier(&mut self, crossing: Value) {
        if self.old.as_constant(crossing) == Some(0) {
            self.wave_instruction(WaveOp::ScheduleBarrier, Type::VOID, &[]);
        }
    }

    /// `llvm.amdgcn.wave.shuffle`: the value of the lane that each lane names.
    pub(super) fn shuffle_lanes(&mut self, value: Value) -> Result {
        let (target, args) = (self.cx.target, self.old.args(value));
        let is_halved = target.has(Feature::Wave32) && !target.has(Feature::PermuteWholeWave);
        let permute = target.intrinsic("llvm.amdgcn.ds.bpermute");
        let permute = permute.filter(|_| !is_halved || target.wave_size() == 32);
        let permute = permute.ok_or_else(|| self.unsupported(value))?;
        let (dword, lane) = (self.dwords(args[0])[0], self.part(args[1]));
        let address = self.builder.shl(lane, 2);
        let moved = self.builder.described(permute, Type::I32, &[address, dword]);
        self.define_from_dwords(value, &[moved])
    }

    pub(super) fn lanes_where(&mut self, condition: Value) -> Value {
        self.wave_instruction(WaveOp::Ballot, Type::int(self.cx.target.wave_size()), &[condition])
    }

    fn ballot(&mut self, value: Value, condition: Value) -> Result {
        let lanes = self.cx.target.wave_size();
        let mask = self.lanes_where(condition);
        let parts =
            self.builder.change_width(&[mask], lanes, self.old[value].ty.bits(), Sign::Unsigned);
        self.define(value, &parts)
    }

    /// `llvm.amdgcn.icmp` and `llvm.amdgcn.fcmp`: the ballot of a comparison.
    pub(super) fn wave_compare(&mut self, value: Value) -> Result {
        use IntPredicate::*;
        let args = self.old.args(value);
        let (ty, a, b) = (self.old[args[0]].ty, self.parts(args[0]), self.parts(args[1]));
        let condition = self.old.as_constant(args[2]).and_then(|code| match ty.kind() {
            _ if ty.is_vector() => None,
            Kind::Int | Kind::Pointer if ty.bits() <= 64 || ty.kind() == Kind::Int => {
                let [a, b] = [&a, &b].map(|parts| -> Parts {
                    let is_pointer = ty.kind() == Kind::Pointer;
                    parts
                        .iter()
                        .map(|&it| if is_pointer { self.builder.bits(it) } else { it })
                        .collect()
                });
                let predicates = [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle];
                // With no such predicate, the result is undefined.
                Some(match predicates.get(code.wrapping_sub(FIRST_INT_PREDICATE) as usize) {
                    Some(&predicate) => self.builder.any_compare(predicate, ty.bits(), &a, &b),
                    None => self.builder.boolean(false),
                })
            }
            Kind::Float if code <= FloatPredicate::TRUE.0.into() => {
                Some(self.builder.fcmp(FloatPredicate(code as u8), a[0], b[0]))
            }
            Kind::Float => Some(self.builder.boolean(false)),
            _ => None,
        });
        self.ballot(value, condition.ok_or_else(|| self.unsupported(value))?)
    }

    /// A work-group of one wave is always together, and needs no instruction.
    pub(super) fn barrier(&mut self) {
        let is_one_wave =
            self.cx.optimize && self.cx.plan.max_workgroup_size <= self.cx.target.wave_size();
        let op = if is_one_wave { TargetOp::Wave(WaveOp::Barrier) } else { TargetOp::Barrier };
        self.builder.append(Op::Target(op), Type::VOID, &[], Flags::NONE);
    }
}
