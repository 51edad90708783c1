//! Computes afresh the address that a group of accesses shares.
//!
//! The hardware adds a dword from each lane to a base in SGPRs, so the small terms that differ by
//! lane are kept apart from the rest. Terms that advance with a loop become a pointer that the loop
//! carries. The others are added outermost first, so that hoisting finds the invariant part.

use super::sums::{Expander, Multiple, Sum, Term, Terms};
use super::{Parts, Survey};
use crate::edit::{Builder, Insertions, Position};
use crate::simplify::loops::Shape;
use wavec_ir::{Block, Body, Op, Type, Value};

pub struct Recipe {
    position: Position,
    root: Value,
    /// What is added to the root; before the loop, if one carries the pointer.
    base: Sum,
    /// The loop that carries the pointer, and what each turn adds.
    pub carried: Option<(Shape, Sum)>,
    lane: Terms,
}

/// What the accesses of a group have in common.
pub struct Group<'a> {
    pub terms: &'a [Multiple],
    /// A place that dominates them all.
    pub position: Position,
    /// Whether they would otherwise compute the address more than once.
    pub is_repeated: bool,
    pub takes_lane_offset: bool,
    pub may_be_carried: bool,
}

impl Recipe {
    /// `None` if the addresses are better left as they are.
    pub fn choose(
        body: &Body,
        survey: &Survey,
        expander: &mut Expander,
        group: &Group,
    ) -> Option<Self> {
        let is_root = |multiple: &&Multiple| body[multiple.0.value].ty.space().is_some();
        let root = group.terms.iter().find(is_root)?.0;
        let (mut lane, mut rest): (Terms, Terms) = (group.terms.iter().filter(|it| !is_root(it)))
            .copied()
            .partition(|&multiple| survey.is_lane_offset(body, multiple));
        let is_uniform = !survey.varies(root) && !rest.iter().any(|it| survey.varies(it.0));
        if !is_uniform || !group.takes_lane_offset {
            rest.append(&mut lane);
            rest.sort_unstable();
        }
        let mut recipe = Self {
            position: group.position,
            root: root.value,
            base: Sum { terms: rest, constant: 0 },
            carried: None,
            lane,
        };
        let header = survey.nest.loops.header(group.position.0);
        let is_in_loop = header != Block::NONE;
        if is_in_loop
            && group.may_be_carried
            && !survey.is_inside(root, header)
            && let Some(shape) = survey.nest.shapes[header]
        {
            recipe.carry(body, survey, expander, shape);
        }
        // Each large term takes 64-bit arithmetic of its own, where the source may add dwords.
        let is_variant = |term| !is_in_loop || survey.is_inside(term, header);
        let large = recipe.base.terms.iter().filter(|&&it| survey.small_span(body, it).is_none());
        let work: usize = large.filter(|it| is_variant(it.0)).map(|it| it.0.values().count()).sum();
        let is_split = !recipe.lane.is_empty();
        let pays = recipe.carried.is_some()
            || is_split && work <= 1
            || group.is_repeated && work <= 2 + 2 * usize::from(is_split);
        pays.then_some(recipe)
    }

    /// Lets the loop carry the base, if each of its terms there advances by a fixed step.
    fn carry(&mut self, body: &Body, survey: &Survey, expander: &mut Expander, shape: Shape) {
        let (mut start, mut step) = (Sum::default(), Sum::default());
        for &(term, coefficient) in &self.base.terms {
            if !survey.is_inside(term, shape.header) {
                start = start.plus(coefficient, &Sum::of(term));
                continue;
            }
            let Some([first, each]) = progression(body, survey, expander, shape, term) else {
                return;
            };
            (start, step) = (start.plus(coefficient, &first), step.plus(coefficient, &each));
        }
        if step.constant != 0 || !step.terms.is_empty() {
            (self.base, self.carried) = (start, Some((shape, step)));
        }
    }

    /// The address, less the constant of each access.
    pub fn build(&self, body: &mut Body, survey: &Survey, insertions: &mut Insertions) -> Parts {
        let start = |builder: &mut Builder| add_terms(builder, survey, self.root, &self.base);
        let (base, mut constant) = match &self.carried {
            None => insertions.before(body, self.position, start),
            Some((shape, step)) => {
                let (first, constant) = insertions.at_end(body, shape.before, start);
                let phi = insertions.before(body, (shape.header, 0), |it| it.phi(it.ty(first)));
                let next = insertions.at_end(body, shape.latch, |builder| {
                    let wide = step.terms.iter().map(|&it| multiple(builder, it, Type::I64));
                    let wide: Vec<Value> = wide.collect();
                    let sum = wide.into_iter().reduce(|a, b| builder.binary(Op::Add, a, b));
                    match sum.map(|sum| builder.with_constant(Op::Add, sum, step.constant as u64)) {
                        Some(sum) => builder.advance(phi, sum),
                        None => builder.offset(phi, step.constant as u64),
                    }
                });
                body.set_incoming(phi, &[(shape.before, first), (shape.latch, next)]);
                (phi, constant)
            }
        };
        insertions.before(body, self.position, |builder| {
            let lane = dword_sum(builder, survey, &self.lane, &mut constant);
            Parts::new(builder, base, lane, constant)
        })
    }
}

/// What a term is in the first turn of a loop, and what it gains in each.
fn progression(
    body: &Body,
    survey: &Survey,
    expander: &mut Expander,
    shape: Shape,
    term: Term,
) -> Option<[Sum; 2]> {
    let is_carried = |value| body[value].op.is_phi() && survey.block(value) == shape.header;
    let (phi, factor) = match term {
        Term { value, factor, .. } if is_carried(value) => (value, factor),
        Term { value, factor, .. } if factor != Value::NONE && is_carried(factor) => {
            (factor, value)
        }
        _ => return None,
    };
    let [start, next] = shape.sources(body, phi).map(|value| expander.whole(value, term.widening));
    let step = next.plus(-1, &expander.whole(phi, term.widening));
    if step.terms.iter().any(|it| survey.is_inside(it.0, shape.header)) {
        return None;
    }
    if factor == Value::NONE {
        return Some([start, step]);
    }
    let factor = Term { value: factor, factor: Value::NONE, ..term };
    let times_factor = |sum: Sum| {
        let mut product = Sum::default().plus(sum.constant, &Sum::of(factor));
        for (other, coefficient) in sum.terms {
            let is_plain = other.factor == Value::NONE && other.widening == factor.widening;
            let both = is_plain.then_some(Term { factor: other.value, ..factor })?;
            product = product.plus(coefficient, &Sum::of(both));
        }
        Some(product)
    };
    (!survey.is_inside(factor, shape.header)).then_some([times_factor(start)?, times_factor(step)?])
}

/// `pointer + sum`, as a pointer and a constant that is yet to be added.
fn add_terms(
    builder: &mut Builder,
    survey: &Survey,
    mut pointer: Value,
    sum: &Sum,
) -> (Value, i64) {
    let (mut terms, mut constant) = (sum.terms.clone(), sum.constant);
    let level = |multiple: &Multiple| (survey.depth(multiple.0), survey.varies(multiple.0));
    terms.sort_by_key(level);
    for terms in terms.chunk_by(|a, b| level(a) == level(b)) {
        let (small, large): (Terms, Terms) =
            terms.iter().copied().partition(|&it| survey.small_span(builder.body, it).is_some());
        for term in large {
            let bytes = multiple(builder, term, Type::I64);
            pointer = builder.advance(pointer, bytes);
        }
        if let Some(bytes) = dword_sum(builder, survey, &small, &mut constant) {
            pointer = builder.advance(pointer, bytes);
        }
    }
    (pointer, constant)
}

/// The sum of small terms as an unsigned dword. What keeps it so is taken from `constant`.
fn dword_sum(
    builder: &mut Builder,
    survey: &Survey,
    terms: &[Multiple],
    constant: &mut i64,
) -> Option<Value> {
    let spans = terms.iter().filter_map(|&it| survey.small_span(builder.body, it));
    let (least, greatest) = spans.fold((0i128, 0i128), |sum, span| {
        (sum.0.saturating_add(span.0), sum.1.saturating_add(span.1))
    });
    let mut terms = Terms::from_slice(terms);
    terms.sort_by_key(|multiple| survey.depth(multiple.0));
    let mut sum = None;
    for term in terms {
        let value = multiple(builder, term, Type::I32);
        sum = Some(sum.map_or(value, |sum| builder.binary(Op::Add, sum, value)));
    }
    let bias = if least < 0 || greatest > u32::MAX.into() { least as i64 } else { 0 };
    *constant = constant.wrapping_add(bias);
    Some(builder.with_constant(Op::Add, sum?, bias.wrapping_neg() as u64))
}

pub fn multiple(builder: &mut Builder, (term, coefficient): Multiple, ty: Type) -> Value {
    let value = term.build(builder, ty);
    builder.with_constant(Op::Mul, value, coefficient as u64)
}
