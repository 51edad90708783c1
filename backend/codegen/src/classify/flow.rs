//! Routes the wave through the blocks, and finds where lanes meet again.
//!
//! Lanes that take an edge which the wave cannot follow at once *wait* for its target. The wave
//! always goes on to the earliest block that has, or may have, lanes for it; so a uniform branch
//! stays a branch, and no block is ever copied or added. This is the partial linearization of
//! Moll and Hack (PLDI 2018). A block that lanes may wait for is a *join*. A loop is *divergent*
//! when some lanes may leave it while others stay.

use super::waiting::{Set, Sets};
use crate::lists::Lists;
use crate::reconverge::{Layout, is_discard};
use wavec_ir::{Block, Body, IdMap, Op};

/// How the wave gets through a block.
#[derive(Clone, Copy, Debug)]
pub struct Route {
    pub entry: Entry,
    /// The earliest later block that lanes may be waiting for, or [`Block::NONE`].
    pub waiting: Block,
    /// Whether the block's branch may send lanes both ways.
    pub divergent: bool,
}

/// Where a block's active lanes come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    /// They are the ones that the wave arrives with.
    Direct,
    /// A join that every lane of its anchor reaches: EXEC is what it was there.
    Restore,
    /// A join whose edges each add their lanes to a mask, which may stay empty.
    Gather { may_be_empty: bool },
    /// A join that does nothing with its lanes.
    Idle,
}

#[derive(Clone, Default)]
struct State {
    is_join: bool,
    divergent_branch: bool,
    /// For a header.
    divergent_loop: bool,
    divergent_latch: Option<Block>,
    knows_exits: bool,
}

pub(super) struct Flow<'a> {
    layout: &'a Layout,
    states: IdMap<Block, State>,
    /// The blocks that lanes may be waiting for while each one runs.
    waiting: IdMap<Block, Set>,
    sets: Sets,
    /// By header, the blocks that its loop leaves for. Only a divergent loop needs them.
    exits: Option<Lists<Block>>,
}

fn exits_of_loops(body: &Body, layout: &Layout) -> Lists<Block> {
    let mut exits = Vec::new();
    for from in body.blocks.ids() {
        for &to in &body.blocks[from].successors {
            let left = layout.loops_around(from).take_while(|span| span.1 < to);
            exits.extend(left.map(|(header, _)| (header.0, to)));
        }
    }
    Lists::group(body.blocks.len(), &exits)
}

impl<'a> Flow<'a> {
    pub(super) fn new(layout: &'a Layout) -> Self {
        Self {
            layout,
            states: IdMap::filled(layout.0.len(), State::default()),
            waiting: IdMap::filled(layout.0.len(), Set::NONE),
            sets: Sets::default(),
            exits: None,
        }
    }

    pub(super) fn is_join(&self, block: Block) -> bool {
        self.states[block].is_join
    }

    /// The latch of the innermost divergent loop around `block`, or [`Block::NONE`].
    pub(super) fn divergent_latch(&self, block: Block) -> Block {
        self.states[block].divergent_latch.unwrap_or(Block::NONE)
    }

    pub(super) fn enter(&mut self, body: &Body, block: Block) {
        let place = self.layout.0[block];
        if !self.states[block].divergent_loop {
            self.states[block].divergent_latch = self.states[place.anchor].divergent_latch;
            return;
        }
        self.states[block].divergent_latch = Some(place.latch);
        if std::mem::replace(&mut self.states[block].knows_exits, true) {
            return;
        }
        // Lanes that left in an earlier round wait throughout the loop.
        let exits = self.exits.get_or_insert_with(|| exits_of_loops(body, self.layout));
        for &exit in exits.of(block.index()).iter().rev() {
            self.states[exit].is_join = true;
            self.waiting[block] = self.sets.with(self.waiting[block], exit);
        }
    }

    /// Follows the block's edges. If that shows loops to be divergent, gives the outermost header.
    pub(super) fn leave(&mut self, body: &Body, block: Block, divergent: bool) -> Option<Block> {
        self.states[block].divergent_branch |= divergent;
        let divergent = self.states[block].divergent_branch;
        let successors = &body.blocks[block].successors;
        let last = *successors.iter().max()?;
        let mut waiting = self.waiting[block];
        let (earliest, _) = self.sets.split(waiting);

        let mut restart = None;
        for (header, latch) in self.layout.loops_around(block).take_while(|span| span.1 < last) {
            let lanes_stay = divergent || earliest <= latch;
            if lanes_stay && !std::mem::replace(&mut self.states[header].divergent_loop, true) {
                restart = Some(header);
            }
        }

        if divergent {
            self.states[last].is_join = true;
            waiting = self.sets.with(waiting, last);
        }
        // The wave may find no lanes here, or none for the nearer successor.
        let (earliest, later) = self.sets.split(waiting);
        if earliest != Block::NONE {
            self.waiting[earliest] = self.sets.union(self.waiting[earliest], later);
        }
        for &successor in successors.iter().filter(|&&to| to > block) {
            if successor > earliest {
                self.states[successor].is_join = true;
                self.waiting[earliest] = self.sets.with(self.waiting[earliest], successor);
            } else if successor < earliest {
                self.waiting[successor] = self.sets.union(self.waiting[successor], waiting);
            }
        }
        restart
    }

    /// Chooses each join's entry. A kernel's lanes do not matter once it has nothing left to do.
    pub(super) fn finish(self, body: &Body, is_kernel: bool) -> IdMap<Block, Route> {
        // The edges that reach past the current block: their source and furthest target.
        let mut crossing: Vec<(Block, Block)> = Vec::new();
        let route = |block: Block| {
            let (state, place) = (&self.states[block], self.layout.0[block]);
            let (waiting, _) = self.sets.split(self.waiting[block]);
            while crossing.pop_if(|edge| edge.1 <= block).is_some() {}
            let entry = if !state.is_join {
                Entry::Direct
            } else if crossing.last().is_none_or(|edge| edge.0 < place.anchor) {
                Entry::Restore
            } else {
                // With nobody waiting in a loop that lanes leave together, they are all here.
                let lanes_elsewhere =
                    waiting <= place.latch || state.divergent_latch == Some(place.latch);
                Entry::Gather { may_be_empty: waiting != Block::NONE && lanes_elsewhere }
            };
            crossing.extend(body.blocks[block].successors.iter().max().map(|&to| (block, to)));
            Route { entry, waiting, divergent: state.divergent_branch }
        };
        let mut routes: IdMap<Block, Route> = body.blocks.ids().map(route).collect();

        // Whether any lane reaches the end decides whether the wave is discarded.
        let may_discard = is_discard(body, Block::from(body.blocks.len() - 1));
        for block in body.blocks.ids().rev() {
            let data = &body.blocks[block];
            let idle = match (&data.insts[..], &data.successors[..]) {
                (_, []) if may_discard => is_discard(body, block),
                (&[last], []) => is_kernel || body[last].op == Op::Unreachable,
                ([_], &[next]) => {
                    matches!(routes[next].entry, Entry::Restore | Entry::Idle)
                        && self.layout.0[next].anchor != block
                        && body.phis(next).is_empty()
                }
                _ => false,
            };
            if idle && routes[block].entry != Entry::Direct {
                routes[block].entry = Entry::Idle;
            }
        }
        routes
    }
}
