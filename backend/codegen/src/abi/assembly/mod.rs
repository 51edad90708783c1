//! Where the operands of inline assembly go.
//!
//! Inline assembly is like a call whose convention its constraints state: each operand has physical
//! registers, and copies that the allocator mostly removes take values there and back. Only a tie or
//! a named register makes an input share with an output, so every output is early-clobber.

mod constraints;
mod fragment;
mod template;

use super::Plan;
use crate::frame::DESCRIPTOR_DWORDS;
use crate::mir::RegSet;
use constraints::{Constraint, Constraints, File};
use wavec_ir::{InlineAssembly, Kind, Type, Types};
use wavec_target::{Feature, Reg, Target};

pub use fragment::{Fragment, Piece};
pub use template::fill;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Registers {
        first: Reg,
        dwords: u8,
    },
    /// A constant that is written into the text.
    Immediate,
}

#[derive(Clone, Copy, Debug)]
pub struct Placed {
    pub ty: Type,
    pub place: Place,
}

#[derive(Debug)]
pub struct Operands {
    pub outputs: Vec<Placed>,
    pub inputs: Vec<Placed>,
    pub clobbers: RegSet,
    /// The same one by one, as the text numbers them after the inputs.
    clobbered: Vec<Option<(Reg, u8)>>,
}

impl Place {
    pub fn registers(self) -> RegSet {
        match self {
            Self::Registers { first, dwords } => RegSet::run(first, dwords.into()),
            Self::Immediate => RegSet::default(),
        }
    }
}

impl Placed {
    /// Whether it is a bit for each lane.
    pub fn is_mask(self) -> bool {
        self.ty == Type::I1
            && matches!(self.place, Place::Registers { first, .. } if !first.is_vgpr())
    }
}

impl Operands {
    /// An input that asks for SGPRs gets VGPRs if its index `differs_by_lane`. No output moves for that.
    pub fn place(
        assembly: &InlineAssembly,
        differs_by_lane: &[usize],
        types: &Types,
        plan: &Plan,
        target: &Target,
    ) -> Result<Self, String> {
        let Constraints { mut outputs, mut inputs, clobbers: clobbered } =
            Constraints::parse(&assembly.constraints, target)?;
        let result = assembly.signature.result.ty;
        let results: Vec<Type> = match result.aggregate() {
            Some(id) if types.member_count(id) as usize == outputs.len() => {
                (0..types.member_count(id)).map(|index| types.member(id, index).0).collect()
            }
            _ => Vec::from_iter((result != Type::VOID).then_some(result)),
        };
        let params = &assembly.signature.params;
        if (results.len(), params.len()) != (outputs.len(), inputs.len()) {
            let (outputs, inputs) = (outputs.len(), inputs.len());
            return Err(format!(
                "its constraints list {outputs} outputs and {inputs} inputs, unlike its type"
            ));
        }

        let types = results.iter().copied().chain(params.iter().map(|param| param.ty));
        for (constraint, ty) in outputs.iter_mut().chain(&mut inputs).zip(types) {
            constraint.widen_to(ty, target);
        }
        for &index in differs_by_lane {
            if inputs[index] == Constraint::Any(File::Scalar) {
                inputs[index] = Constraint::Any(File::Vector);
            }
        }

        let mut clobbers = RegSet::default();
        clobbered.iter().flatten().for_each(|&(first, dwords)| clobbers.insert(first, dwords));
        let mut free =
            Free::new(plan, target, clobbers | template::named_registers(&assembly.text, target));
        for constraint in outputs.iter().chain(&inputs) {
            if let &Constraint::Named { first, dwords } = constraint {
                free.taken.insert(first, dwords);
            }
        }
        let outputs = outputs.into_iter().zip(results).map(|(it, ty)| free.place(it, ty, &[]));
        let outputs: Vec<_> = outputs.collect::<Result<_, _>>()?;
        let inputs =
            inputs.into_iter().zip(params).map(|(it, param)| free.place(it, param.ty, &outputs));
        let inputs: Vec<_> = inputs.collect::<Result<_, _>>()?;
        if outputs.iter().any(|output| output.place == Place::Immediate) {
            return Err("an output cannot be a constant".into());
        }
        for (operands, name) in [(&outputs, "outputs"), (&inputs, "inputs")] {
            let each: u32 = operands.iter().map(|it| it.place.registers().count()).sum();
            if each != registers_of(operands).count() {
                return Err(format!("two of its {name} share a register"));
            }
        }
        Ok(Self { outputs, inputs, clobbers, clobbered })
    }

    /// Each input with its share of `dwords`: one for each register, or two for a constant.
    pub fn with_dwords<'a, T>(
        &'a self,
        mut dwords: &'a [T],
    ) -> impl Iterator<Item = (Placed, &'a [T])> {
        self.inputs.iter().map(move |&input| {
            let own;
            (own, dwords) = dwords.split_at(match input.place {
                Place::Registers { dwords, .. } => dwords.into(),
                Place::Immediate => 2,
            });
            (input, own)
        })
    }
}

/// Whether the constraints of `assembly` ask for accumulation registers.
pub fn has_agprs(assembly: &InlineAssembly, target: &Target) -> bool {
    Constraints::parse(&assembly.constraints, target).is_ok_and(|it| it.has_agprs())
}

pub fn registers_of(operands: &[Placed]) -> RegSet {
    operands.iter().fold(RegSet::default(), |set, it| set | it.place.registers())
}

/// Hands out the lowest registers that have no other purpose.
struct Free<'a> {
    plan: &'a Plan,
    target: &'a Target,
    taken: RegSet,
}

impl<'a> Free<'a> {
    fn new(plan: &'a Plan, target: &'a Target, mut taken: RegSet) -> Self {
        let convention = plan.convention;
        plan.scratch.descriptor.iter().for_each(|&reg| taken.insert(reg, DESCRIPTOR_DWORDS));
        taken.insert(convention.return_address, 2);
        taken.insert(convention.stack_pointer, 1);
        taken.insert(convention.frame_pointer, 1);
        Self { plan, target, taken }
    }

    fn place(
        &mut self,
        constraint: Constraint,
        ty: Type,
        outputs: &[Placed],
    ) -> Result<Placed, String> {
        if ty.kind() == Kind::Aggregate {
            return Err("an operand is a number, a pointer or a vector".into());
        }
        let mask_dwords = self.target.mask_dwords().into();
        let size = |is_scalar: bool| match ty {
            Type::I1 if is_scalar => mask_dwords,
            _ => ty.bits().div_ceil(u32::BITS),
        };
        let place = match constraint {
            Constraint::Immediate if ty.bits() > u64::BITS => {
                return Err("a constant has at most 64 bits".into());
            }
            Constraint::Immediate => Place::Immediate,
            Constraint::Any(file) => self.take(file, size(file == File::Scalar))?,
            Constraint::Named { first, dwords } => Place::Registers { first, dwords },
            Constraint::Tied(index) => {
                outputs
                    .get(index)
                    .ok_or_else(|| format!("it has no output {index} to tie an input to"))?
                    .place
            }
        };
        if let Place::Registers { first, dwords } = place
            && let needed = size(!first.is_vgpr())
            && needed != u32::from(dwords)
        {
            return Err(format!("an operand of {needed} dwords is given {dwords} registers"));
        }
        Ok(Placed { ty, place })
    }

    fn take(&mut self, file: File, dwords: u32) -> Result<Place, String> {
        let (plan, target) = (self.plan, self.target);
        let (start, count, name) = match file {
            File::Scalar => (Reg::sgpr(0), plan.max_sgprs, "SGPRs"),
            File::Vector => (Reg::vgpr(0), plan.max_vgprs, "VGPRs"),
            File::Accumulation if target.has(Feature::AccumulationRegisters) => {
                let count =
                    if target.has(Feature::UnifiedVgprs) { plan.max_agprs } else { plan.max_vgprs };
                (Reg::agpr(0), count, "AGPRs")
            }
            File::Accumulation => {
                return Err(format!("{} has no accumulation registers", target.name()));
            }
        };
        let too_many = || format!("its operands need more than the function's {count} {name}");
        let len = u8::try_from(dwords)
            .ok()
            .filter(|&len| u32::from(len) <= count)
            .ok_or_else(too_many)?;
        let step = crate::allocate::constraints::alignment(target, file.register_file(), len);
        let mut starts =
            (0..=(count - dwords) as u16).step_by(step.into()).map(|at| start.offset(at));
        let first =
            starts.find(|first| (0..len).all(|at| !self.taken.contains(first.offset(at.into()))));
        let first = first.ok_or_else(too_many)?;
        self.taken.insert(first, len);
        Ok(Place::Registers { first, dwords: len })
    }
}
