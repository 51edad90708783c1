//! Makes 64-bit addresses cheaper, on IR that is bound to its plan but not yet legal.
//!
//! Each address is written as a [sum](sums) of terms. One that is an earlier address plus a
//! [stride](strides) is made from that. The others fall into groups that differ only by constants,
//! and where it pays, a group's address is computed once, by a [recipe].

mod recipe;
mod strides;
mod sums;
mod survey;
#[cfg(test)]
mod tests;

use super::loops::Nest;
use super::ranges::Ranges;
use crate::edit::{Builder, Insertions, Position, guess_variation};
use recipe::{Group, Recipe};
use rustc_hash::FxHashMap;
use strides::Relation;
use sums::{Expander, Multiple, Sum, Widening};
use survey::Survey;
use wavec_ir::{Body, IdMap, Op, Space, Type, Value};
use wavec_target::{Opcode, Reg, Target};

/// The most pointers that one loop is given to carry.
const MAX_CARRIED: u32 = 8;

struct Access {
    value: Value,
    position: Position,
    ty: Type,
    /// The last addition of a variable offset in its address.
    indexed: Value,
    sum: Sum,
}

/// An address as `base + lane + constant`, the second being an unsigned dword.
#[derive(Clone, Copy)]
struct Parts {
    base: Value,
    lane: Option<Value>,
    /// The sum of those two.
    pointer: Value,
    constant: i64,
}

impl Parts {
    fn new(builder: &mut Builder, base: Value, lane: Option<Value>, constant: i64) -> Self {
        let pointer = lane.map_or(base, |lane| builder.advance(base, lane));
        Self { base, lane, pointer, constant }
    }

    fn plus(self, constant: i64) -> Self {
        Self { constant: self.constant.wrapping_add(constant), ..self }
    }
}

/// `entry` has the registers in which the body's parameters arrive.
pub fn run(body: &mut Body, nest: &Nest, ranges: &Ranges, target: &Target, entry: &[(Reg, u8)]) {
    let mut expander = Expander::new(body, ranges);
    let accesses = find_accesses(body, &mut expander);
    if accesses.is_empty() {
        return;
    }
    let survey = Survey::new(body, nest, ranges, guess_variation(body, entry));
    let relations = strides::relate(body, &survey, &accesses);
    let recipes = choose_recipes(body, &survey, &mut expander, target, &accesses, &relations);

    let mut insertions = Insertions::default();
    let mut rebuilt: Vec<Option<Parts>> = vec![None; accesses.len()];
    for (recipe, members) in recipes {
        let parts = recipe.build(body, &survey, &mut insertions);
        members
            .into_iter()
            .for_each(|at| rebuilt[at] = Some(parts.plus(accesses[at].sum.constant)));
    }
    for (index, access) in accesses.iter().enumerate() {
        insertions.before(body, access.position, |builder| {
            // One that shares its variable part is left alone, unless that part has been replaced.
            if let Some(relation @ Relation { earlier, .. }) = relations[index]
                && (rebuilt[earlier].is_some() || accesses[earlier].indexed != access.indexed)
            {
                let pointer = builder.body.arg(accesses[earlier].value, 0);
                let from = rebuilt[earlier].unwrap_or(Parts::new(builder, pointer, None, 0));
                rebuilt[index] = Some(follow(builder, from, relation));
            }
            if let Some(Parts { pointer, constant, .. }) = rebuilt[index] {
                builder.body.args_mut(access.value)[0] = builder.offset(pointer, constant as u64);
            }
        });
    }
    insertions.apply(body);
}

fn follow(
    builder: &mut Builder,
    from: Parts,
    Relation { stride, constant, .. }: Relation,
) -> Parts {
    let Some(stride) = stride else { return from.plus(constant) };
    let bytes = recipe::multiple(builder, stride, Type::I64);
    let base = builder.advance(from.base, bytes);
    Parts::new(builder, base, from.lane, from.constant).plus(constant)
}

/// The loads and stores whose 64-bit addresses have a variable offset.
fn find_accesses(body: &Body, expander: &mut Expander) -> Vec<Access> {
    let source = |&pointer: &Value| (body[pointer].op == Op::PtrAdd).then(|| body.arg(pointer, 0));
    let is_indexed = |&pointer: &Value| {
        body[pointer].op == Op::PtrAdd && body.as_constant(body.arg(pointer, 1)).is_none()
    };
    let mut accesses = Vec::new();
    for block in body.blocks.ids() {
        for (index, &value) in body.blocks[block].insts.iter().enumerate() {
            let (Op::Load(_) | Op::Store(_)) = body[value].op else { continue };
            let pointer = body.arg(value, 0);
            let mut chain = std::iter::successors(Some(pointer), source).take(3);
            if body[pointer].ty.bits() == 64
                && let Some(indexed) = chain.find(is_indexed)
            {
                let (ty, sum) = (body[pointer].ty, expander.whole(pointer, Widening::None));
                accesses.push(Access { value, position: (block, index), ty, indexed, sum });
            }
        }
    }
    accesses
}

/// Groups the accesses that follow no earlier one, and gives the recipes with their members.
fn choose_recipes(
    body: &Body,
    survey: &Survey,
    expander: &mut Expander,
    target: &Target,
    accesses: &[Access],
    relations: &[Option<Relation>],
) -> Vec<(Recipe, Vec<usize>)> {
    let mut numbers = FxHashMap::<&[Multiple], usize>::default();
    let mut groups = Vec::<Vec<usize>>::new();
    for (index, access) in accesses.iter().enumerate() {
        // A flat access must show that its offset stays in bounds, which a recipe cannot.
        let is_global = matches!(access.ty.space(), Some(Space::GLOBAL | Space::CONSTANT));
        if is_global && relations[index].is_none() {
            let number = *numbers.entry(&access.sum.terms).or_insert(groups.len());
            groups.resize(groups.len().max(number + 1), Vec::new());
            groups[number].push(index);
        }
    }
    let dominators = &survey.nest.dominators;
    let mut carried = IdMap::filled(body.blocks.len(), 0);
    let mut choose = |members: &[usize]| {
        let first = &accesses[members[0]];
        let mut position = first.position;
        for &member in members {
            while !dominators.dominates(position.0, accesses[member].position.0) {
                let block = dominators.parent(position.0);
                position = (block, body.blocks[block].insts.len() - 1);
            }
        }
        let header = survey.nest.loops.header(position.0);
        let group = Group {
            terms: &first.sum.terms,
            position,
            is_repeated: members.iter().any(|&member| accesses[member].indexed != first.indexed),
            takes_lane_offset: target.supports(Opcode::global_load_dword),
            may_be_carried: carried.get(header.index()).is_some_and(|&count| count < MAX_CARRIED),
        };
        let recipe = Recipe::choose(body, survey, expander, &group)?;
        if recipe.carried.is_some() {
            carried[header] += 1;
        }
        Some(recipe)
    };
    groups.into_iter().filter_map(|members| Some((choose(&members)?, members))).collect()
}
