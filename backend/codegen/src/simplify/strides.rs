//! Computes an address from an earlier one of its block, on IR whose types are not yet legal.
//!
//! A 64-bit address made from a 32-bit index takes five instructions; the same address as an earlier
//! one plus a stride takes two, and plus a constant none. To see such relations, each address is
//! written as a sum of terms, expanding through extensions where `nsw` or `nuw` allows. Both
//! addresses are accessed, so neither is poison, and the sums are exact.

use crate::edit::Builder;
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use wavec_ir::{Block, Body, Flags, Op, Type, Value};

/// A sum of more terms counts as one.
const MAX_TERMS: usize = 8;
const MAX_DEPTH: u32 = 12;
/// How many earlier addresses are compared with each.
const WINDOW: usize = 24;

/// How a value becomes 64 bits wide.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Widening {
    None,
    Signed,
    Unsigned,
}

/// A widened value, times another unless `factor` is [`Value::NONE`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Term {
    value: Value,
    factor: Value,
    widening: Widening,
}

/// Terms in order, with their coefficients, plus a constant; all modulo 2^64.
#[derive(Clone, Default)]
struct Sum {
    terms: SmallVec<[(Term, i64); 4]>,
    constant: i64,
}

impl Sum {
    fn of(value: Value, factor: Value, widening: Widening) -> Self {
        Self { terms: smallvec![(Term { value, factor, widening }, 1)], constant: 0 }
    }

    /// `self + scale * other`.
    fn plus(mut self, scale: i64, other: &Self) -> Self {
        for &(term, coefficient) in &other.terms {
            let added = coefficient.wrapping_mul(scale);
            match self.terms.binary_search_by_key(&term, |pair| pair.0) {
                Ok(at) => self.terms[at].1 = self.terms[at].1.wrapping_add(added),
                Err(at) => self.terms.insert(at, (term, added)),
            }
        }
        self.terms.retain(|pair| pair.1 != 0);
        self.constant = self.constant.wrapping_add(other.constant.wrapping_mul(scale));
        self
    }
}

struct Expander<'a> {
    body: &'a Body,
    known: FxHashMap<(Value, Widening), Sum>,
}

impl Expander<'_> {
    fn sum(&mut self, value: Value, widening: Widening, depth: u32) -> Sum {
        if let Some(constant) = self.constant(value, widening) {
            return Sum { constant, ..Sum::default() };
        }
        if let Some(sum) = self.known.get(&(value, widening)) {
            return sum.clone();
        }
        let expanded = depth.checked_sub(1).and_then(|depth| self.expand(value, widening, depth));
        let Some(sum) = expanded.filter(|sum| sum.terms.len() <= MAX_TERMS) else {
            return Sum::of(value, Value::NONE, widening);
        };
        self.known.insert((value, widening), sum.clone());
        sum
    }

    fn constant(&self, value: Value, widening: Widening) -> Option<i64> {
        match widening {
            Widening::Signed => self.body.as_signed(value),
            _ => self.body.as_constant(value).map(|bits| bits as i64),
        }
    }

    /// The operation of `value`, if widening its operands first gives the same result.
    fn exact_op(&self, value: Value, widening: Widening) -> Option<Op> {
        let inst = &self.body[value];
        match (inst.op, widening) {
            (Op::Or, _) => inst.flags.has(Flags::DISJOINT).then_some(Op::Add),
            (op, Widening::None) => Some(op),
            (op, Widening::Signed) => inst.flags.has(Flags::NSW).then_some(op),
            (op, Widening::Unsigned) => inst.flags.has(Flags::NUW).then_some(op),
        }
    }

    fn expand(&mut self, value: Value, widening: Widening, depth: u32) -> Option<Sum> {
        let (inst, args) = (self.body[value], self.body.args(value));
        Some(match self.exact_op(value, widening)? {
            Op::SExt => self.sum(args[0], Widening::Signed, depth),
            Op::ZExt if inst.flags.has(Flags::NNEG) => self.sum(args[0], Widening::Signed, depth),
            Op::ZExt => self.sum(args[0], Widening::Unsigned, depth),
            op @ (Op::Add | Op::PtrAdd | Op::Sub) => {
                let (a, b) =
                    (self.sum(args[0], widening, depth), self.sum(args[1], widening, depth));
                a.plus(if op == Op::Sub { -1 } else { 1 }, &b)
            }
            Op::Shl => {
                let amount = self.body.as_constant(args[1]).filter(|&amount| amount < 63)?;
                Sum::default().plus(1 << amount, &self.sum(args[0], widening, depth))
            }
            Op::Mul => {
                let [(a, a_constant), (b, b_constant)] =
                    [0, 1].map(|at| self.peel(args[at], widening));
                let product = match (a, b) {
                    (Some(a), Some(b)) => Sum::of(a.min(b), a.max(b), widening),
                    _ => Sum::default(),
                };
                let constant = a_constant.wrapping_mul(b_constant);
                let mut sum = Sum { constant, ..product };
                for (variable, scale) in [(a, b_constant), (b, a_constant)] {
                    if let Some(variable) = variable.filter(|_| scale != 0) {
                        sum = sum.plus(scale, &self.sum(variable, widening, depth));
                    }
                }
                sum
            }
            _ => return None,
        })
    }

    /// `value` as a variable part and a constant.
    fn peel(&self, value: Value, widening: Widening) -> (Option<Value>, i64) {
        if let Some(constant) = self.constant(value, widening) {
            return (None, constant);
        }
        let is_sum = self.exact_op(value, widening) == Some(Op::Add);
        match is_sum.then(|| self.constant(self.body.arg(value, 1), widening)).flatten() {
            Some(constant) => (Some(self.body.arg(value, 0)), constant),
            None => (Some(value), 0),
        }
    }
}

/// A multiple of one term.
type Stride = (Term, i64);

/// The address of `access` is that of `earlier`, plus the stride and the constant.
struct Relation {
    block: Block,
    access: Value,
    earlier: Value,
    stride: Option<Stride>,
    constant: i64,
}

pub fn share_addresses(body: &mut Body) {
    let mut relations = find_relations(body);
    // A stride costs about as much to compute as it saves once.
    let mut uses = FxHashMap::<Stride, u32>::default();
    relations
        .iter()
        .filter_map(|relation| relation.stride)
        .for_each(|stride| *uses.entry(stride).or_default() += 1);
    relations.retain(|relation| relation.stride.is_none_or(|stride| uses[&stride] > 1));
    for in_block in relations.chunk_by(|a, b| a.block == b.block) {
        let old = std::mem::take(&mut body.blocks[in_block[0].block].insts);
        let mut builder = Builder::new(body, in_block[0].block);
        let mut pending = in_block.iter().peekable();
        for value in old {
            if let Some(relation) = pending.next_if(|relation| relation.access == value) {
                builder.line = builder.body[value].line;
                builder.body.args_mut(value)[0] = rebuild(&mut builder, relation);
            }
            builder.place(value);
        }
    }
}

fn rebuild(builder: &mut Builder, relation: &Relation) -> Value {
    let mut address = builder.body.arg(relation.earlier, 0);
    if let Some((term, coefficient)) = relation.stride {
        let wide = match term.widening {
            Widening::None => term.value,
            Widening::Signed => builder.emit(Op::SExt, Type::I64, &[term.value]),
            Widening::Unsigned => builder.emit(Op::ZExt, Type::I64, &[term.value]),
        };
        let bytes = builder.with_constant(Op::Mul, wide, coefficient as u64);
        address = builder.advance(address, bytes);
    }
    builder.offset(address, relation.constant as u64)
}

fn find_relations(body: &Body) -> Vec<Relation> {
    let mut expander = Expander { body, known: FxHashMap::default() };
    let (mut relations, mut seen) = (Vec::<Relation>::new(), Vec::<(Value, Value, Sum)>::new());
    for block in body.blocks.ids() {
        seen.clear();
        for &access in &body.blocks[block].insts {
            let Some(indexed) = indexed_address(body, access) else { continue };
            let sum = expander.sum(body.arg(access, 0), Widening::None, MAX_DEPTH);
            let last_stride =
                relations.iter().rev().take(WINDOW).find_map(|relation| relation.stride);
            let candidates =
                seen.iter().rev().take(WINDOW).filter_map(|(earlier, its_indexed, its_sum)| {
                    if body[body.arg(*earlier, 0)].ty != body[indexed].ty {
                        return None;
                    }
                    let (stride, constant) = difference(body, &sum, its_sum)?;
                    Some((
                        Relation { block, access, earlier: *earlier, stride, constant },
                        *its_indexed == indexed,
                    ))
                });
            let best = candidates.min_by_key(|(relation, _)| {
                (relation.stride.is_some(), relation.stride != last_stride)
            });
            // One that shares its variable part is left alone, unless that part is being replaced.
            if let Some((relation, is_shared)) = best {
                let mut recent = relations.iter().rev().take(WINDOW);
                if !is_shared || recent.any(|other| other.access == relation.earlier) {
                    relations.push(relation);
                }
            }
            seen.push((access, indexed, sum));
        }
    }
    relations
}

/// The last addition of a variable offset in the 64-bit address of a load or a store.
fn indexed_address(body: &Body, access: Value) -> Option<Value> {
    let (Op::Load(_) | Op::Store(_)) = body[access].op else { return None };
    let source = |&pointer: &Value| (body[pointer].op == Op::PtrAdd).then(|| body.arg(pointer, 0));
    let chain = std::iter::successors(Some(body.arg(access, 0)), source).take(3);
    let mut additions =
        chain.filter(|&pointer| body[pointer].op == Op::PtrAdd && body[pointer].ty.bits() == 64);
    additions.find(|&pointer| body.as_constant(body.arg(pointer, 1)).is_none())
}

/// `new - old`, if it is at most one plain term and a constant. The term must be one that `new`
/// has, or a uniform address might be made from one that differs by lane.
fn difference(body: &Body, new: &Sum, old: &Sum) -> Option<(Option<Stride>, i64)> {
    let mut changed = new.terms.iter().filter(|pair| !old.terms.contains(pair));
    let stride = changed.next().map(|&(term, coefficient)| {
        let before = old.terms.iter().find(|pair| pair.0 == term).map_or(0, |pair| pair.1);
        (term, coefficient.wrapping_sub(before))
    });
    let is_plain =
        |(term, _): Stride| term.factor == Value::NONE && body[term.value].ty.space().is_none();
    let keeps_all = || old.terms.iter().all(|old| new.terms.iter().any(|new| new.0 == old.0));
    (changed.next().is_none() && stride.is_none_or(is_plain) && keeps_all())
        .then(|| (stride, new.constant.wrapping_sub(old.constant)))
}
