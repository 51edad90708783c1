//! Branches and the EXEC mask: carries out the routes that classification chose.
//!
//! An IR block becomes up to four machine blocks: a head that skips it when no lane is waiting for
//! it, its body, and one for each edge of a uniform branch whose lanes have to wait. Only bodies
//! hold vector code, so only they are in the thread's graph. A body never runs with no lanes.

use super::Selector;
use super::mask::{Lanes, NO_LANES};
use crate::classify::Entry;
use crate::mir::{self, Condition, Exit, Operand, ThreadSuccessors};
use wavec_ir::{Block, IdMap, Value};

#[derive(Clone, Copy)]
struct Join {
    /// The anchor's EXEC, for a restoring join; the lanes gathered so far, for a gathering one.
    mask: Operand,
    /// The list of joins that have this block as their anchor.
    first_anchored: Block,
    next_anchored: Block,
    head: mir::Block,
    body: mir::Block,
}

#[derive(Default)]
pub(super) struct Joins(IdMap<Block, Join>);

/// Marks an IR block's number among machine blocks, until all are made.
const LABEL: u32 = 1 << 31;

fn label(block: Block) -> mir::Block {
    mir::Block(block.0 | LABEL)
}

impl Selector<'_> {
    pub(super) fn plan_joins(&mut self) {
        let (none, unplaced) = (Block::NONE, mir::Block::NONE);
        let plain = Join {
            mask: Operand::None,
            first_anchored: none,
            next_anchored: none,
            head: unplaced,
            body: unplaced,
        };
        self.joins.0 = IdMap::filled(self.body.blocks.len(), plain);
        for block in self.body.blocks.ids() {
            if matches!(self.entry(block), Entry::Restore | Entry::Gather { .. }) {
                let anchor = &mut self.joins.0[self.layout.0[block].anchor];
                let next_anchored = std::mem::replace(&mut anchor.first_anchored, block);
                self.joins.0[block] = Join { mask: self.b.new_mask(), next_anchored, ..plain };
            }
        }
    }

    fn entry(&self, block: Block) -> Entry {
        self.classes.routes[block].entry
    }

    fn end_block(&mut self, exit: Exit) -> &mut mir::BlockData {
        self.b.end_block(exit, self.layout.0[self.block].loop_depth)
    }

    pub(super) fn enter_block(&mut self, block: Block) {
        self.block = block;
        let (place, route) = (self.layout.0[block], self.classes.routes[block]);
        if place.header == block && !self.b.function.frame.has_calls {
            let inside = &self.layout.0.as_slice()[block.index()..=place.latch.index()];
            if inside.iter().all(|inner| inner.header == block) {
                self.b.start_hoisting();
            }
        }
        self.joins.0[block].head = self.b.current_block();
        if matches!(route.entry, Entry::Restore | Entry::Gather { .. }) {
            self.b.salu_into(self.b.masks.mov, self.b.exec(), &[self.joins.0[block].mask]);
        }
        if route.entry == (Entry::Gather { may_be_empty: true }) {
            let into = mir::Block(self.b.current_block().0 + 1);
            self.end_block(Exit::Skip { over: label(route.waiting), into });
        }
        self.joins.0[block].body = self.b.current_block();
        self.b.reserve(self.body.blocks[block].insts.len() * 3 / 2 + 2);
    }

    pub(super) fn leave_block(&mut self, terminator: Value) {
        let block = self.block;
        let successors = &self.body.blocks[block].successors[..];
        let saved = self.prepare_anchored();
        self.write_carriers(true);
        match *successors {
            [] => {
                self.leave_function(terminator);
                self.end_body(Exit::None);
            }
            [to] => {
                self.write_carriers(false);
                self.save_exec(saved);
                self.gather(to, self.b.exec(), true);
                self.end_body(Exit::Jump(self.next_towards(to)));
            }
            [yes, no] if self.classes.routes[block].divergent => {
                self.divergent_branch(self.body.arg(terminator, 0), yes, no, saved);
            }
            [yes, no] => self.uniform_branch(self.body.arg(terminator, 0), [yes, no], saved),
            _ => unreachable!("legalization leaves no switch"),
        }
        if self.layout.0[block].latch == block {
            self.b.stop_hoisting();
        }
    }

    fn end_body(&mut self, exit: Exit) {
        let successors = &self.body.blocks[self.block].successors;
        let at = |index| successors.get(index).map_or(mir::Block::NONE, |&to| label(to));
        self.end_block(exit).thread_successors = ThreadSuccessors([at(0), at(1)]);
    }

    /// Empties the masks that later blocks add lanes to, and gives the one that must hold this
    /// block's EXEC, if any.
    fn prepare_anchored(&mut self) -> Option<Operand> {
        let successors = &self.body.blocks[self.block].successors;
        let always_written = successors.len() == 1 || self.classes.routes[self.block].divergent;
        let mut saved = None;
        let mut join = self.joins.0[self.block].first_anchored;
        while join != Block::NONE {
            let Join { mask, next_anchored, .. } = self.joins.0[join];
            self.clear_merged_carriers(join);
            if self.entry(join) == Entry::Restore {
                let earlier = saved.replace(mask);
                self.save_exec(earlier);
            } else if !(always_written && successors.contains(&join)) {
                self.b.salu_into(self.b.masks.mov, mask, &[NO_LANES]);
            }
            join = next_anchored;
        }
        let block = self.block;
        let masks = &self.classes.escaping_masks;
        let masks = masks[masks.partition_point(|pair| pair.1 < block)..].iter();
        for &(escape, _) in masks.take_while(|pair| pair.1 == block) {
            self.clear_carrier(escape);
        }
        saved
    }

    fn save_exec(&mut self, saved: Option<Operand>) {
        if let Some(saved) = saved {
            self.b.salu_into(self.b.masks.mov, saved, &[self.b.exec()]);
        }
    }

    fn gathers(&self, to: Block) -> bool {
        matches!(self.entry(to), Entry::Gather { .. })
    }

    /// Lets `lanes` wait for `to`, if it needs telling. `always` is whether the wave gets here
    /// whenever it runs the block.
    fn gather(&mut self, to: Block, lanes: Operand, always: bool) {
        let (ops, mask) = (self.b.masks, self.joins.0[to].mask);
        if !self.gathers(to) {
        } else if always && self.layout.0[to].anchor == self.block {
            self.b.salu_into(ops.mov, mask, &[lanes]);
        } else {
            self.b.salu_into(ops.or, mask, &[mask, lanes]);
        }
    }

    /// As [`Self::gather`], for the active lanes whose bit of `condition` is `wanted`.
    fn gather_where(&mut self, to: Block, (condition, lanes): (Operand, Lanes), wanted: bool) {
        if !self.gathers(to) {
            return;
        }
        let opcode = if wanted { self.b.masks.and } else { self.b.masks.and_not };
        let srcs = [self.b.exec(), condition];
        if self.layout.0[to].anchor == self.block {
            self.b.salu_into(opcode, self.joins.0[to].mask, &srcs);
        } else {
            let exact = wanted && lanes == Lanes::Active;
            let lanes = if exact { condition } else { self.b.salu(opcode, &srcs) };
            self.gather(to, lanes, true);
        }
    }

    /// Where the wave goes when its lanes are bound for `to`.
    fn next_towards(&self, to: Block) -> mir::Block {
        label(to.min(self.classes.routes[self.block].waiting))
    }

    fn uniform_branch(&mut self, condition: Value, targets: [Block; 2], saved: Option<Operand>) {
        let condition = self.test(condition);
        self.write_carriers(false);
        self.save_exec(saved);
        let mut edge = self.b.current_block();
        let [taken, otherwise] = targets.map(|to| {
            if self.gathers(to) {
                edge.0 += 1;
                edge
            } else {
                self.next_towards(to)
            }
        });
        self.end_body(Exit::Branch { condition, taken, otherwise });
        for to in targets {
            if self.gathers(to) {
                self.gather(to, self.b.exec(), false);
                self.end_block(Exit::Jump(self.next_towards(to)));
            }
        }
    }

    fn divergent_branch(
        &mut self,
        condition: Value,
        yes: Block,
        no: Block,
        saved: Option<Operand>,
    ) {
        let (condition, yes, no) = match self.complement_of(condition) {
            Some(flipped) => (flipped, no, yes),
            None => (condition, yes, no),
        };
        let (near, far) = (yes.min(no), yes.max(no));
        // `near_bit` is the bit of the lanes that go to the nearer block.
        let (mask, near_bit) = if self.is_own_vector_compare(condition) {
            // Only `and` can also save EXEC; otherwise the far lanes are the ones worth having.
            let near_bit = saved.is_some() || !self.gathers(far);
            ((self.vector_compare(condition, (near == yes) == near_bit), Lanes::Active), near_bit)
        } else {
            ((self.mask(condition), self.lanes(condition)), near == yes)
        };
        self.write_carriers(false);
        self.gather_where(far, mask, !near_bit);
        if self.entry(near) != Entry::Direct {
            self.save_exec(saved);
            self.gather_where(near, mask, near_bit);
            return self.end_body(Exit::Jump(self.next_towards(near)));
        }
        let (ops, exec) = (self.b.masks, self.b.exec());
        if let (Some(saved), true) = (saved, near_bit) {
            self.b.salu_into(ops.and_save_exec, saved, &[mask.0]);
        } else {
            self.save_exec(saved);
            self.b.salu_into(if near_bit { ops.and } else { ops.and_not }, exec, &[exec, mask.0]);
        }
        let (into, over) = (label(near), self.next_towards(far));
        self.end_body(match near > self.block {
            true => Exit::Skip { over, into },
            false => Exit::Branch { condition: Condition::AnyLane, taken: into, otherwise: over },
        });
    }

    /// Replaces labels by the blocks that they came to mean.
    pub(super) fn link_blocks(mut self) -> mir::Function {
        let joins = &self.joins.0;
        let join = |to: mir::Block| joins.get((to.0 ^ LABEL) as usize);
        let link = |to: &mut mir::Block| *to = join(*to).map_or(*to, |join| join.head);
        for block in self.b.function.blocks.iter_mut() {
            match &mut block.exit {
                Exit::None => {}
                Exit::Jump(to) => link(to),
                Exit::Branch { taken: a, otherwise: b, .. } | Exit::Skip { over: a, into: b } => {
                    link(a);
                    link(b);
                }
            }
            for to in &mut block.thread_successors.0 {
                *to = join(*to).map_or(*to, |join| join.body);
            }
        }
        self.b.function
    }
}
