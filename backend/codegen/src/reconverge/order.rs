//! The order in which the wave visits blocks.
//!
//! It is topological but for back edges. A loop's blocks stand together, and so do the blocks that
//! one block dominates, except that those outside its loop wait until the loop has ended. So a wave
//! that skips a block skips all that the block dominates, and a scalar value's definition still
//! comes before its uses on every path that the wave can take.

use std::cmp::Reverse;
use wavec_ir::{Block, Body, Cfg, Dominators, IdMap, Loops};

/// Where each block stands among loops and dominators, by its new number.
#[derive(Debug)]
pub struct Layout(pub IdMap<Block, Place>);

#[derive(Clone, Copy, Debug)]
pub struct Place {
    /// The nearest dominator that runs no more often: the immediate one, or, for a block that
    /// follows a loop, that loop's preheader.
    pub anchor: Block,
    /// The header of the innermost loop, or [`Block::NONE`]. The preheader stands just before it.
    pub header: Block,
    /// That loop's last block, or [`Block::NONE`], which is after every block.
    pub latch: Block,
    pub loop_depth: u32,
}

impl Place {
    const OUTSIDE: Self =
        Self { anchor: Body::ENTRY, header: Block::NONE, latch: Block::NONE, loop_depth: 0 };
}

impl Layout {
    pub(super) fn single_block() -> Self {
        Self(IdMap::filled(1, Place::OUTSIDE))
    }

    /// The header and latch of each loop that holds `block`, innermost first.
    pub fn loops_around(&self, block: Block) -> impl Iterator<Item = (Block, Block)> {
        let innermost = |block: Block| Some(self.0[block]).filter(|place| place.loop_depth > 0);
        std::iter::successors(innermost(block), move |place| innermost(self.0[place.header].anchor))
            .map(|place| (place.header, place.latch))
    }
}

/// Renumbers the blocks, with `exit` last.
pub(super) fn arrange(
    body: &mut Body,
    cfg: &Cfg,
    dominators: &Dominators,
    loops: &Loops,
    exit: Block,
) -> Layout {
    let count = body.blocks.len();
    let mut preorder = IdMap::filled(count, 0);
    for (index, block) in dominators.preorder().into_iter().enumerate() {
        preorder[block] = index;
    }
    // A block that follows a loop hangs from the preheader, after the header. Those with deeper
    // dominators come first, for they may lead to the others.
    let mut anchors = IdMap::filled(count, Body::ENTRY);
    let mut children = Vec::with_capacity(count);
    for &block in &cfg.order[1..] {
        let parent = dominators.parent(block);
        let mut anchor = parent;
        while !loops.contains(loops.header(anchor), block) {
            anchor = dominators.parent(loops.header(anchor));
        }
        anchors[block] = anchor;
        children.push((anchor, anchor != parent, Reverse(preorder[parent]), block));
    }
    children.sort_by_key(|&(anchor, follows_loop, depth, _)| (anchor, follows_loop, depth));

    let discard = cfg.order.iter().copied().find(|&block| super::is_discard(body, block));
    let mut order = Vec::with_capacity(count);
    let mut stack = vec![Body::ENTRY];
    while let Some(block) = stack.pop() {
        order.extend((block != exit && Some(block) != discard).then_some(block));
        let first = children.partition_point(|child| child.0 < block);
        let len = children[first..].iter().take_while(|child| child.0 == block).count();
        stack.extend(children[first..first + len].iter().rev().map(|child| child.3));
    }
    order.extend((exit != Block::NONE).then_some(exit).into_iter().chain(discard));

    let mut renamed = IdMap::filled(count, Block::NONE);
    for (index, &block) in order.iter().enumerate() {
        renamed[block] = Block::from(index);
    }
    let place = |&block: &Block| {
        let anchor = renamed[anchors[block]];
        match loops.header(block) {
            Block::NONE => Place { anchor, ..Place::OUTSIDE },
            header => {
                let latch = *cfg.predecessors(header).last().expect("a loop has a latch");
                let loop_depth = loops.depth(block);
                Place { anchor, header: renamed[header], latch: renamed[latch], loop_depth }
            }
        }
    };
    let layout = Layout(order.iter().map(place).collect());
    body.reorder_blocks(&order);
    layout
}
