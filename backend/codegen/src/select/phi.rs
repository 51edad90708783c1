//! Phis, and values that leave a divergent loop.
//!
//! Each phi gets a carrier, which its predecessors write just before they branch and its block
//! reads first. A write for an edge that is then not taken does no harm, so edges need no blocks of
//! their own. A lane mask at a join gathers its bits from predecessors that run one after another.

use super::Selector;
use super::mask::NO_LANES;
use super::values::Parts;
use crate::classify::Entry;
use crate::mir::{Inst, Operand, RegFile};
use rustc_hash::FxHashMap;
use wavec_ir::{Block, Type, Value};

#[derive(Default)]
pub(super) struct Carriers(FxHashMap<Value, Operand>);

impl Selector<'_> {
    fn carrier(&mut self, value: Value) -> Operand {
        if let Some(&carrier) = self.carriers.0.get(&value) {
            return carrier;
        }
        let carrier = self.new_register(value);
        self.carriers.0.insert(value, carrier);
        carrier
    }

    pub(super) fn read_phi(&mut self, phi: Value) {
        let (carrier, result) = (self.carrier(phi), self.new_register(phi));
        self.b.push(Inst::copy(result, carrier));
        self.define(phi, result);
    }

    /// Whether the edge from this block to `to` must keep other lanes' bits of `phi`.
    fn merges(&self, phi: Value, to: Block) -> bool {
        self.body[phi].ty == Type::I1
            && self.classes.routes[to].entry != Entry::Direct
            && self.layout.0[to].anchor != self.block
    }

    /// Writes the successors' carriers: those that merge lanes, which clobbers SCC, or the others.
    pub(super) fn write_carriers(&mut self, merging: bool) {
        let body = self.body;
        for &to in &body.blocks[self.block].successors {
            for &phi in body.phis(to) {
                if self.merges(phi, to) != merging {
                    continue;
                }
                let index = self.edges.index(body, phi, self.block);
                let (carrier, value) = (self.carrier(phi), body.arg(phi, index));
                if merging {
                    self.merge_mask(carrier, value);
                } else {
                    self.copy_into(carrier, value);
                }
            }
        }
    }

    /// Gives a first value to the masks that later blocks merge into on their way to `join`.
    pub(super) fn clear_merged_carriers(&mut self, join: Block) {
        if self.body.blocks[self.block].successors.contains(&join) {
            return;
        }
        for &phi in self.body.phis(join).iter().filter(|&&phi| self.body[phi].ty == Type::I1) {
            self.clear_carrier(phi);
        }
    }

    pub(super) fn clear_carrier(&mut self, value: Value) {
        let carrier = self.carrier(value);
        self.b.salu_into(self.b.masks.mov, carrier, &[NO_LANES]);
    }

    /// Keeps a value where lanes that have left the loop no longer change it.
    pub(super) fn escape(&mut self, value: Value) {
        let arg = self.body.arg(value, 0);
        if self.body[value].ty == Type::I1 {
            let carrier = self.carrier(value);
            self.merge_mask(carrier, arg);
            return self.define(value, carrier);
        }
        let parts: Parts = self.all_parts(arg);
        if parts.iter().all(|part| part.file() != Some(RegFile::Scalar)) {
            return self.define_parts(value, &parts);
        }
        let kept = self.b.join(&parts, RegFile::Vector);
        self.define(value, kept);
    }
}
