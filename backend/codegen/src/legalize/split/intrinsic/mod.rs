//! Calls of the intrinsics that the reader has no operation for.
//!
//! A declaration's name is looked up once in each function.

mod math;
mod names;
mod types;

use super::described::nature;
use super::layout::part_count;
use super::{Parts, Result, Splitter};
use crate::legalize::builder::{Builder, Sign};
use crate::legalize::expand::Limbs;
use Sign::{Signed, Unsigned};
pub use names::{Arguments, Intrinsic};
use names::{Function, resolve};
use smallvec::smallvec;
use wavec_ir::{Flags, FunctionId, IntPredicate, Nature, Op, Type, Value};
use wavec_target::{Opcode, Target};

/// Whether a call must stay though nothing uses its result. Only the description's rows are told apart.
pub fn has_effect(callee: &wavec_ir::Function, target: &Target) -> bool {
    let name = &callee.symbol.name;
    let found = name.starts_with("llvm.").then(|| resolve(name, target)).flatten();
    !matches!(found, Some((Intrinsic::Described(row), _)) if nature(row) != Nature::Effect)
}

impl Splitter<'_> {
    pub(super) fn intrinsic(&mut self, value: Value, callee: FunctionId) -> Result {
        let name = &self.cx.module.functions[callee].symbol.name;
        let (intrinsic, arguments) = match self.intrinsics.get(&callee) {
            Some(&known) => known,
            None => {
                let found =
                    resolve(name, &self.cx.target).ok_or_else(|| self.unsupported(value))?;
                *self.intrinsics.entry(callee).or_insert(found)
            }
        };
        if arguments.is_none_or(|kinds| self.has_kinds(value, kinds))
            && self.has_types_of(value, intrinsic)
        {
            self.expand_intrinsic(value, intrinsic)?;
            let parts = self.parts.get(self.spans[value].range()).unwrap_or_default();
            if parts
                .iter()
                .map(|&part| self.builder.ty(part))
                .eq(self.part_types(self.old[value].ty)?)
            {
                return Ok(());
            }
        }
        Err(self.error(format!("the intrinsic `{name}` is called with the wrong types")))
    }

    fn expand_intrinsic(&mut self, value: Value, intrinsic: Intrinsic) -> Result {
        use Intrinsic::*;
        let (inst, args) = (&self.old[value], self.old.args(value));
        let (flags, to) = (inst.flags, inst.ty.element());
        let from = args.first().map_or(Type::VOID, |&arg| self.old[arg].ty.element());
        let bits = from.bits();
        match intrinsic {
            Hint => Ok(()),
            Buffer(intrinsic) => self.buffer(value, intrinsic),
            Image(intrinsic) => self.image(value, intrinsic),
            Lanes(op) => self.lane_operation(value, op),
            Matrix(opcode) => self.matrix(value, opcode),
            MakeDescriptor => self.make_descriptor(value),
            Export { has_row } => self.export(value, has_row),
            Kept(op) => {
                let args = self.registers(args)?;
                let kept = self.builder.append(Op::Target(op), inst.ty, &args, Flags::NONE);
                if inst.ty == Type::VOID { Ok(()) } else { self.define(value, &[kept]) }
            }
            Identity => self.define(value, &self.parts(args[0])),
            False => {
                let no = self.builder.boolean(false);
                self.define(value, &[no])
            }
            Barrier => {
                self.barrier();
                Ok(())
            }
            WaveSize => {
                let lanes = self.builder.int(self.cx.target.wave_size());
                self.define(value, &[lanes])
            }
            StaticLdsSize => self.static_lds_size(value),
            RoundingMode => self.rounding_mode(value),
            DebugTrap => self.debug_trap(value),
            ReduceWave(op) => self.reduce_wave(value, op),
            Wave(op) => self.wave_operation(value, op),
            WaveCompare => self.wave_compare(value),
            InverseBallot => self.inverse_ballot(value),
            ScheduleBarrier => {
                self.schedule_barrier(args[0]);
                Ok(())
            }
            ScaledFma => {
                let opcode =
                    if from == Type::F64 { Opcode::v_div_fmas_f64 } else { Opcode::v_div_fmas_f32 };
                let parts: Parts = args.iter().map(|&arg| self.part(arg)).collect();
                let result = self.builder.instruction(opcode, from, &parts);
                self.define(value, &[result])
            }
            DivisionScale => {
                let opcode = if from == Type::F64 {
                    Opcode::v_div_scale_f64
                } else {
                    Opcode::v_div_scale_f32
                };
                let [dividend, divisor, is_of_dividend] = [0, 1, 2].map(|at| self.part(args[at]));
                let scaled = self.builder.select(is_of_dividend, dividend, divisor);
                let results = [from, Type::I1]
                    .map(|ty| self.builder.instruction(opcode, ty, &[scaled, divisor, dividend]));
                self.define(value, &results)
            }
            Shuffle => self.shuffle_lanes(value),
            LoadIntoLds => self.global_load_into_lds(value),
            Described(row) => self.described(value, row),
            SignedDot(row) => {
                let (signed, [a, b, sum, clamp]) =
                    (self.builder.boolean(true), [0, 1, 2, 3].map(|at| self.part(args[at])));
                let dot = self.builder.described(row, to, &[signed, a, signed, b, sum, clamp]);
                self.define(value, &[dot])
            }
            Float(Function::Plain(op)) if self.packed_operation(value, op)? => Ok(()),
            Float(function) => self.define_by_lanes(value, |builder, args| {
                let args: Limbs = args.iter().map(|arg| arg[0]).collect();
                Some(smallvec![builder.function(function, from, &args, flags)?])
            }),
            Powi => {
                let exponent = self.as_i32(args[1], Signed);
                self.define_by_lanes(value, |builder, args| {
                    Some(smallvec![builder.through_single(from, args[0], |this, base| {
                        this.powi(base[0], exponent, flags)
                    })?])
                })
            }
            Frexp | Modf | SinCos | WithOverflow(..) => self.two_results(value, intrinsic),
            IsFpClass => self.define_by_lanes(value, |builder, args| {
                let number = if from == Type::BF16 {
                    builder.at_least_single(args[0][0], from)
                } else {
                    args[0][0]
                };
                Some(smallvec![builder.is_in_class(number, args[1][0])])
            }),
            RoundToInt(function) => self.define_by_lanes(value, |builder, args| {
                let whole = builder.function(function, from, args[0], Flags::NONE)?;
                Some(builder.float_to_limbs(whole, from, to.bits(), Signed))
            }),
            ToIntSaturating(sign) => self.define_by_lanes(value, |builder, args| {
                Some(builder.float_to_limbs_saturating(args[0][0], from, to.bits(), sign))
            }),
            ShlSaturating(sign) => self.define_by_lanes(value, |builder, args| {
                builder.shl_saturating(args[0], args[1], bits, sign)
            }),
            ThreeWayCompare(sign) => self.define_by_lanes(value, |builder, args| {
                let less = sign.pick(IntPredicate::Ult, IntPredicate::Slt);
                let (is_less, is_greater) = (
                    builder.any_compare(less, bits, args[0], args[1]),
                    builder.any_compare(less, bits, args[1], args[0]),
                );
                let greater = builder.condition_to_int(is_greater, Unsigned);
                let order = builder.choose(is_less, Type::I32, u64::MAX, greater);
                Some(builder.change_width(&[order], 32, to.bits(), Signed))
            }),
            PtrMask => self.define_by_lanes(value, |builder, args| {
                let address = (bits <= 64).then(|| builder.bits(args[0][0]))?;
                let masked = builder.and(address, args[1][0]);
                Some(smallvec![builder.cast(masked, from)])
            }),
            ReduceIntegers(op) => self
                .reduce(value, |builder, a, b| builder.any_integer(op, bits, &[a, b], Flags::NONE)),
            ReduceFloats(function) | Accumulate(function) => self.reduce(value, |builder, a, b| {
                Some(smallvec![builder.function(function, from, &[a[0], b[0]], flags)?])
            }),
        }
    }

    /// Combines all the elements of all the arguments, in order.
    fn reduce(
        &mut self,
        value: Value,
        combine: impl Fn(&mut Builder, &[Value], &[Value]) -> Option<Limbs>,
    ) -> Result {
        let args = self.old.args(value);
        let parts: Parts = args.iter().flat_map(|&arg| self.parts(arg)).collect();
        let (first, rest) = parts.split_at(part_count(self.old[args[0]].ty.element()));
        let total = rest.chunks(first.len()).try_fold(Limbs::from(first), |total, element| {
            combine(&mut self.builder, &total, element)
        });
        self.define(value, &total.ok_or_else(|| self.unsupported(value))?)
    }

    /// An intrinsic that gives a struct of two scalars or two vectors.
    fn two_results(&mut self, value: Value, intrinsic: Intrinsic) -> Result {
        let (inst, from) = (&self.old[value], self.old[self.old.arg(value, 0)].ty.element());
        let second_bits =
            self.leaves(inst.ty)?.last().map_or(0, |leaf| leaf.0.element_bits()).max(1);
        let mut seconds = Parts::new();
        let mut firsts = self.map_lanes(value, |builder, args| {
            let call = |builder: &mut Builder, function| {
                builder.function(function, from, args[0], inst.flags)
            };
            let (first, second): (Limbs, Limbs) = match intrinsic {
                Intrinsic::WithOverflow(op, sign) => {
                    let (result, overflows) =
                        builder.any_with_overflow(op, from.bits(), args[0], args[1], sign);
                    (result, smallvec![overflows])
                }
                Intrinsic::Frexp => {
                    let fraction = builder
                        .through_single(from, args[0], |this, args| Some(this.fraction(args[0])))?;
                    let number = builder.at_least_single(args[0][0], from);
                    let exponent = builder.exponent(number);
                    (
                        smallvec![fraction],
                        builder.change_width(&[exponent], 32, second_bits, Signed),
                    )
                }
                Intrinsic::Modf => {
                    let fraction = builder.through_single(from, args[0], |this, args| {
                        Some(this.fractional_part(args[0]))
                    })?;
                    (smallvec![fraction], smallvec![call(builder, Function::Plain(Op::FTrunc))?])
                }
                _ => (
                    smallvec![call(builder, Function::Trigonometric(Opcode::v_sin_f32))?],
                    smallvec![call(builder, Function::Trigonometric(Opcode::v_cos_f32))?],
                ),
            };
            seconds.extend(second);
            Some(first)
        })?;
        firsts.extend(seconds);
        self.define(value, &firsts)
    }
}
