//! What decides where a term of an address is best computed: its size, its loop and its lanes.

use super::sums::{Multiple, Term};
use crate::simplify::loops::Nest;
use crate::simplify::ranges::{Ranges, Span, product};
use wavec_ir::{Block, Body, IdMap, Value};

/// The widest spread of a term that counts as small. A sum of such terms fits in a dword.
const SMALL: i128 = 1 << 28;

pub struct Survey<'a> {
    pub nest: &'a Nest,
    pub ranges: &'a Ranges,
    /// Whether each value probably differs by lane. Only speed depends on it.
    varies: IdMap<Value, bool>,
    blocks: IdMap<Value, Block>,
}

impl<'a> Survey<'a> {
    pub fn new(
        body: &Body,
        nest: &'a Nest,
        ranges: &'a Ranges,
        varies: IdMap<Value, bool>,
    ) -> Self {
        let mut blocks = IdMap::filled(body.values.len(), Body::ENTRY);
        for block in body.blocks.ids().skip(1) {
            body.blocks[block].insts.iter().for_each(|&value| blocks[value] = block);
        }
        Self { nest, ranges, varies, blocks }
    }

    pub fn varies(&self, term: Term) -> bool {
        term.values().any(|value| self.varies[value])
    }

    pub fn block(&self, value: Value) -> Block {
        self.blocks[value]
    }

    /// How many loops hold the term.
    pub fn depth(&self, term: Term) -> u32 {
        term.values().map(|value| self.nest.loops.depth(self.blocks[value])).max().unwrap_or(0)
    }

    /// Whether the term is computed in the loop of `header`.
    pub fn is_inside(&self, term: Term, header: Block) -> bool {
        term.values().any(|value| self.nest.loops.contains(header, self.blocks[value]))
    }

    /// The bounds of a multiple, if they are close.
    pub fn small_span(&self, body: &Body, (term, coefficient): Multiple) -> Option<Span> {
        let span = product(term.span(body, self.ranges), (coefficient.into(), coefficient.into()));
        (span.1.saturating_sub(span.0) <= SMALL).then_some(span)
    }

    /// Whether a multiple belongs in the dword that each lane adds to a shared base.
    pub fn is_lane_offset(&self, body: &Body, multiple: Multiple) -> bool {
        self.varies(multiple.0) && self.small_span(body, multiple).is_some()
    }
}
