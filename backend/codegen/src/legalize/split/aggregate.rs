//! Members of structs and arrays. A chain of insertions takes time and memory in proportion to its length.

use super::{Parts, Result, Span, Splitter};
use rustc_hash::FxHashMap;
use std::ops::Range;
use wavec_ir::{Aggregate, AggregateId, IdMap, Type, Value};

/// What is worked out when it is first needed.
#[derive(Default)]
pub struct Aggregates {
    /// Where the parts of each field of a struct start, and where the last ends.
    starts: FxHashMap<AggregateId, Vec<usize>>,
    /// How often each value of the old body is an argument.
    uses: Option<IdMap<Value, u32>>,
}

impl Splitter<'_> {
    pub(super) fn extract_value(&mut self, value: Value, index: u32) -> Result {
        let whole = self.old.arg(value, 0);
        let member = self.member_range(self.old[whole].ty, index)?;
        let parts = Parts::from_slice(&self.parts[self.spans[whole].range()][member]);
        self.define(value, &parts)
    }

    pub(super) fn insert_value(&mut self, value: Value, index: u32) -> Result {
        let (whole, new) = (self.old.arg(value, 0), self.parts(self.old.arg(value, 1)));
        let member = self.member_range(self.old[value].ty, index)?;
        let mut span = self.spans[whole];
        // Parts that nothing else reads are changed where they are.
        if span.range().len() <= new.inline_size() || self.use_count(whole) > 1 {
            let start = self.parts.len() as u32;
            self.parts.extend_from_within(span.range());
            span = Span { start, end: self.parts.len() as u32 };
        }
        self.parts[span.range()][member].copy_from_slice(&new);
        self.spans[value] = span;
        Ok(())
    }

    fn use_count(&mut self, value: Value) -> u32 {
        let old = self.old;
        self.aggregates.uses.get_or_insert_with(|| {
            let mut uses = IdMap::filled(old.values.len(), 0);
            old.values.ids().flat_map(|user| old.args(user)).for_each(|&arg| uses[arg] += 1);
            uses
        })[value]
    }

    /// Where a member's parts are among those of an aggregate.
    fn member_range(&mut self, ty: Type, index: u32) -> Result<Range<usize>> {
        let id = ty.aggregate().expect("only an aggregate has members");
        let (types, index) = (&self.cx.module.types, index as usize);
        match types.get(id) {
            &Aggregate::Array { element, .. } => {
                let count = self.part_types(element)?.len();
                Ok(index * count..(index + 1) * count)
            }
            Aggregate::Struct { fields, .. } => {
                if !self.aggregates.starts.contains_key(&id) {
                    let mut starts = vec![0];
                    for &field in fields {
                        starts.push(starts[starts.len() - 1] + self.part_types(field)?.len());
                    }
                    self.aggregates.starts.insert(id, starts);
                }
                let starts = &self.aggregates.starts[&id];
                Ok(starts[index]..starts[index + 1])
            }
        }
    }
}
