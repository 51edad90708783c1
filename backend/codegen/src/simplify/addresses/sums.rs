//! Writes a 64-bit address as a sum of terms, expanding through extensions where `nsw` or `nuw`
//! allows. The sum is exact unless the address is poison, which one that is accessed is not.

use crate::edit::Builder;
use crate::simplify::ranges::{Ranges, Span, product};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use wavec_ir::{Body, Flags, Op, Type, Value};

/// A sum of more terms counts as one.
const MAX_TERMS: usize = 10;
const MAX_DEPTH: u32 = 16;

/// How a value becomes 64 bits wide.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Widening {
    None,
    Signed,
    Unsigned,
}

/// A widened value, times another unless `factor` is [`Value::NONE`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term {
    pub value: Value,
    pub factor: Value,
    pub widening: Widening,
}

/// A term and its coefficient.
pub type Multiple = (Term, i64);
pub type Terms = SmallVec<[Multiple; 4]>;

impl Term {
    pub fn values(self) -> impl Iterator<Item = Value> {
        [self.value, self.factor].into_iter().filter(|&value| value != Value::NONE)
    }

    pub fn span(self, body: &Body, ranges: &Ranges) -> Span {
        let spans = self.values().map(|value| match self.widening {
            Widening::Unsigned => ranges[value].unsigned(body[value].ty),
            _ => ranges[value].span(),
        });
        spans.fold((1, 1), product)
    }

    /// The low bits of the term, as an `i32` or an `i64`.
    pub fn build(self, builder: &mut Builder, ty: Type) -> Value {
        let mut widened = |value: Value| {
            if self.widening == Widening::Signed && builder.ty(value).bits() < ty.bits() {
                builder.emit(Op::SExt, ty, &[value])
            } else {
                builder.resize(value, ty)
            }
        };
        let value = widened(self.value);
        let factor = (self.factor != Value::NONE).then(|| widened(self.factor));
        factor.map_or(value, |factor| builder.binary(Op::Mul, value, factor))
    }
}

/// Terms in order, with their coefficients, plus a constant; all modulo 2^64.
#[derive(Clone, Default)]
pub struct Sum {
    pub terms: Terms,
    pub constant: i64,
}

impl Sum {
    pub fn of(term: Term) -> Self {
        Self { terms: smallvec![(term, 1)], constant: 0 }
    }

    /// `self + scale * other`.
    pub fn plus(mut self, scale: i64, other: &Self) -> Self {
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

pub struct Expander<'a> {
    body: &'a Body,
    ranges: &'a Ranges,
    known: FxHashMap<(Value, Widening), Sum>,
}

impl<'a> Expander<'a> {
    pub fn new(body: &'a Body, ranges: &'a Ranges) -> Self {
        Self { body, ranges, known: FxHashMap::default() }
    }

    pub fn whole(&mut self, value: Value, widening: Widening) -> Sum {
        self.sum(value, widening, MAX_DEPTH)
    }

    fn sum(&mut self, value: Value, widening: Widening, depth: u32) -> Sum {
        if let Some(constant) = self.constant(value, widening) {
            return Sum { constant, ..Sum::default() };
        }
        let widening = self.best_widening(value, widening);
        if let Some(sum) = self.known.get(&(value, widening)) {
            return sum.clone();
        }
        let expanded = depth.checked_sub(1).and_then(|depth| self.expand(value, widening, depth));
        let Some(sum) = expanded.filter(|sum| sum.terms.len() <= MAX_TERMS) else {
            return Sum::of(self.term(value, Value::NONE, widening));
        };
        self.known.insert((value, widening), sum.clone());
        sum
    }

    /// A number that is not negative widens alike both ways, so its flags may choose.
    fn best_widening(&self, value: Value, widening: Widening) -> Widening {
        match self.body[value].flags {
            _ if widening == Widening::None || self.ranges[value].min < 0 => widening,
            flags if flags.has(Flags::NSW) => Widening::Signed,
            _ => Widening::Unsigned,
        }
    }

    fn term(&self, value: Value, factor: Value, widening: Widening) -> Term {
        let term = Term { value, factor, widening };
        let is_natural = term.values().all(|value| self.ranges[value].min >= 0);
        if widening == Widening::Signed && is_natural {
            return Term { widening: Widening::Unsigned, ..term };
        }
        term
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
            (op, Widening::None) | (op @ Op::ZExt, _) | (op @ Op::SExt, Widening::Signed) => {
                Some(op)
            }
            (Op::Trunc, _) => None,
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
                    (Some(a), Some(b)) => Sum::of(self.term(a.min(b), a.max(b), widening)),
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
