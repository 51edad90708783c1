//! Intrinsics that involve the lanes of a wave or the waves of a work-group together. None is
//! numbered or folded, since each one's result depends on which lanes are active where it stands.

use super::{Parts, Result, Splitter};
use crate::legalize::builder::Sign;
use wavec_ir::{Flags, FloatPredicate, IntPredicate, Kind, Op, TargetOp, Type, Value, WaveOp};
use wavec_target::Opcode;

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
            WaveOp::BackwardPermute | WaveOp::Permute
                if !self.cx.target.supports(Opcode::ds_permute_b32) =>
            {
                Err(self.unsupported(value))
            }
            WaveOp::BackwardPermute | WaveOp::Permute => {
                let moved =
                    self.wave_instruction(op, Type::I32, &[self.part(args[0]), self.part(args[1])]);
                self.define(value, &[moved])
            }
            _ if self.old[value].ty.kind() == Kind::Aggregate => Err(self.unsupported(value)),
            WaveOp::ReadFirstLane | WaveOp::ReadLane => {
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

    fn ballot(&mut self, value: Value, condition: Value) -> Result {
        let lanes = self.cx.target.wave_size();
        let mask = self.wave_instruction(WaveOp::Ballot, Type::int(lanes), &[condition]);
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
            Kind::Int => {
                let predicates = [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle];
                let predicate = predicates.get(code.checked_sub(FIRST_INT_PREDICATE)? as usize)?;
                Some(self.builder.any_compare(*predicate, ty.bits(), &a, &b))
            }
            Kind::Float if code <= FloatPredicate::TRUE.0.into() => {
                Some(self.builder.fcmp(FloatPredicate(code as u8), a[0], b[0]))
            }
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
