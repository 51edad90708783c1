//! Selects, shuffles, and access to an element by its index.
//!
//! A vector is in registers, which cannot be indexed by lane, so an index that is not a constant
//! becomes selects. An index out of range gives poison, for which any element will do.

use super::layout::{is_packed, part_count, part_type};
use super::{Parts, Result, Span, Splitter};
use crate::legalize::builder::{Builder, Sign, mask};
use wavec_ir::{IntPredicate, Type, Value};

impl Splitter<'_> {
    pub(super) fn select(&mut self, value: Value) -> Result {
        let &[condition, a, b] = self.old.args(value) else {
            unreachable!("a select has three operands")
        };
        if self.old[condition].ty.is_vector() {
            return self.define_by_lanes(value, |builder, args| {
                Some(builder.select_limbs(args[0][0], args[1], args[2]))
            });
        }
        let condition = self.part(condition);
        if is_packed(self.old[value].ty) && self.is_any_whole(&[a, b]) {
            let (a, b) = (self.dwords(a), self.dwords(b));
            let dwords = self.builder.select_limbs(condition, &a, &b);
            return self.define_from_dwords(value, &dwords);
        }
        let parts = self.builder.select_limbs(condition, &self.parts(a), &self.parts(b));
        self.define(value, &parts)
    }

    pub(super) fn shuffle(&mut self, value: Value) -> Result {
        let &[a, b, indices] = self.old.args(value) else {
            unreachable!("a shuffle has three operands")
        };
        let element = self.old[value].ty.element();
        let (count, undef) = (part_count(element), self.builder.undef(part_type(element)));
        let mut sources = self.parts(a);
        sources.extend(self.parts(b));
        let mut parts = Parts::new();
        for index in self.parts(indices) {
            match self
                .builder
                .as_constant(index)
                .and_then(|index| sources.chunks(count).nth(index as usize))
            {
                Some(chosen) => parts.extend_from_slice(chosen),
                None => parts.extend(std::iter::repeat_n(undef, count)),
            }
        }
        self.define(value, &parts)
    }

    pub(super) fn extract_element(&mut self, value: Value) -> Result {
        let (vector, index) =
            (self.old.arg(value, 0), self.as_i32(self.old.arg(value, 1), Sign::Unsigned));
        let ty = self.old[vector].ty;
        let count = part_count(ty.element());
        if let Some(index) = self.builder.as_constant(index) {
            let start =
                self.spans[vector].start + (index % u64::from(ty.lanes())) as u32 * count as u32;
            self.spans[value] = Span { start, end: start + count as u32 };
            return Ok(());
        }
        if is_packed(ty) {
            let (dwords, bits) = (self.dwords(vector), ty.element_bits());
            let dword = self.builder.pick(dwords, 1, index, (32 / bits).ilog2())[0];
            let position = self.builder.shl(index, u64::from(bits.ilog2()));
            let element = self.builder.lshr(dword, position);
            return self.define_from_dwords(value, &[element]);
        }
        let parts = self.builder.pick(self.parts(vector), count, index, 0);
        self.define(value, &parts)
    }

    pub(super) fn insert_element(&mut self, value: Value) -> Result {
        let &[vector, element, index] = self.old.args(value) else {
            unreachable!("an insertion has three operands")
        };
        let (ty, index) = (self.old[value].ty, self.as_i32(index, Sign::Unsigned));
        let (mut parts, element) = (self.parts(vector), self.parts(element));
        if let Some(index) = self.builder.as_constant(index) {
            if let Some(place) = parts.chunks_mut(element.len()).nth(index as usize) {
                place.copy_from_slice(&element);
            }
        } else if is_packed(ty) {
            let dwords = self.dwords(vector);
            let dwords = self.builder.insert_packed(dwords, element[0], ty.element_bits(), index);
            return self.define_from_dwords(value, &dwords);
        } else {
            for (place, lane) in parts.chunks_mut(element.len()).zip(0u64..) {
                let is_here = self.builder.icmp(IntPredicate::Eq, index, lane);
                let chosen = self.builder.select_limbs(is_here, &element, place);
                place.copy_from_slice(&chosen);
            }
        }
        self.define(value, &parts)
    }
}

impl Builder<'_> {
    /// The one of `items`, each `count` parts long, that the bits of `index` from `bit` on number.
    /// Each bit halves the candidates.
    fn pick(&mut self, mut items: Parts, count: usize, index: Value, mut bit: u32) -> Parts {
        while items.len() > count {
            let is_odd = self.bit(index, bit);
            let survivor = |pair: &[Value]| match pair.split_at(count) {
                (even, []) => even.into(),
                (even, odd) => self.select_limbs(is_odd, odd, even),
            };
            (items, bit) = (items.chunks(2 * count).flat_map(survivor).collect(), bit + 1);
        }
        items
    }

    fn insert_packed(
        &mut self,
        mut dwords: Parts,
        element: Value,
        bits: u32,
        index: Value,
    ) -> Parts {
        let (position, field) =
            (self.shl(index, u64::from(bits.ilog2())), self.constant(Type::I32, mask(bits)));
        let element = self.bits(element);
        let (field, element) = (self.shl(field, position), self.shl(element, position));
        let (home, is_alone) =
            (self.lshr(index, u64::from((32 / bits).ilog2())), dwords.len() == 1);
        for (dword, number) in dwords.iter_mut().zip(0u64..) {
            let is_home = if is_alone {
                self.boolean(true)
            } else {
                self.icmp(IntPredicate::Eq, home, number)
            };
            let changed = self.blend(field, element, *dword);
            *dword = self.select(is_home, changed, *dword);
        }
        dwords
    }
}
