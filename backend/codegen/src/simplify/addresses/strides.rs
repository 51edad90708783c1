//! Finds the addresses that are an earlier one of their block plus a stride or a constant.
//!
//! A 64-bit address made from a 32-bit index takes five instructions; the same address as an earlier
//! one plus a stride takes two, and plus a constant none.

use super::sums::{Multiple, Sum};
use super::{Access, Survey};
use rustc_hash::FxHashMap;
use wavec_ir::{Body, Value};

/// How many earlier addresses are compared with each.
const WINDOW: usize = 24;

/// An address is that of an earlier access, plus the stride and the constant.
#[derive(Clone, Copy)]
pub struct Relation {
    pub earlier: usize,
    pub stride: Option<Multiple>,
    pub constant: i64,
}

/// The best relation of each access.
pub fn relate(body: &Body, survey: &Survey, accesses: &[Access]) -> Vec<Option<Relation>> {
    let mut relations = Vec::<Option<Relation>>::with_capacity(accesses.len());
    let mut uses = FxHashMap::<Multiple, u32>::default();
    let mut last_stride = None;
    for (index, access) in accesses.iter().enumerate() {
        let window = accesses[..index].iter().enumerate().rev().take(WINDOW);
        let in_block = window.take_while(|(_, other)| other.position.0 == access.position.0);
        let mut best: Option<Relation> = None;
        for (earlier, other) in in_block.filter(|(_, other)| other.ty == access.ty) {
            let Some((stride, constant)) = difference(body, &access.sum, &other.sum) else {
                continue;
            };
            let rank = |stride: Option<Multiple>| (stride.is_some(), stride != last_stride);
            if best.is_none_or(|best| rank(stride) < rank(best.stride))
                && !stride.is_some_and(|stride| survey.is_lane_offset(body, stride))
            {
                best = Some(Relation { earlier, stride, constant });
            }
            if stride.is_none() {
                break;
            }
        }
        if let Some(stride) = best.and_then(|best| best.stride) {
            *uses.entry(stride).or_default() += 1;
            last_stride = Some(stride);
        }
        relations.push(best);
    }
    // A stride costs about as much to compute as it saves once.
    for relation in &mut relations {
        relation.take_if(|relation| relation.stride.is_some_and(|stride| uses[&stride] == 1));
    }
    relations
}

/// `new - old`, if it is at most one plain term and a constant. The term must be one that `new`
/// has, or a uniform address might be made from one that differs by lane.
fn difference(body: &Body, new: &Sum, old: &Sum) -> Option<(Option<Multiple>, i64)> {
    let mut changed = new.terms.iter().filter(|pair| !old.terms.contains(pair));
    let stride = changed.next().map(|&(term, coefficient)| {
        let before = old.terms.iter().find(|pair| pair.0 == term).map_or(0, |pair| pair.1);
        (term, coefficient.wrapping_sub(before))
    });
    let is_plain =
        |(term, _): Multiple| term.factor == Value::NONE && body[term.value].ty.space().is_none();
    let keeps_all = || old.terms.iter().all(|old| new.terms.iter().any(|new| new.0 == old.0));
    (changed.next().is_none() && stride.is_none_or(is_plain) && keeps_all())
        .then(|| (stride, new.constant.wrapping_sub(old.constant)))
}
