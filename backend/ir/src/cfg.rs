//! The shape of a body's control flow: predecessors, dominators and natural loops.
//!
//! Each is a snapshot, and sees only the blocks that the entry reaches.

use crate::{Block, Body, IdMap};

/// Predecessors and reverse postorder.
#[derive(Debug)]
pub struct Cfg {
    /// The reachable blocks, each before its successors but along retreating edges.
    pub order: Vec<Block>,
    position: IdMap<Block, u32>,
    starts: Vec<u32>,
    predecessors: Vec<Block>,
}

const UNREACHED: u32 = u32::MAX;

impl Cfg {
    pub fn new(body: &Body) -> Self {
        let count = body.blocks.len();
        let mut position = IdMap::filled(count, UNREACHED);
        let mut order = Vec::with_capacity(count);
        let mut starts = vec![0u32; count + 2];
        let mut stack = vec![(Body::ENTRY, body.blocks[Body::ENTRY].successors.len())];
        position[Body::ENTRY] = 0;
        while let Some((block, left)) = stack.last_mut() {
            // Visiting the last successor first puts the first one first in the reversed order.
            let Some(next) = left.checked_sub(1) else {
                order.push(*block);
                stack.pop();
                continue;
            };
            *left = next;
            let successor = body.blocks[*block].successors[next];
            starts[successor.index() + 2] += 1;
            if position[successor] == UNREACHED {
                position[successor] = 0;
                stack.push((successor, body.blocks[successor].successors.len()));
            }
        }
        order.reverse();
        for index in 1..starts.len() {
            starts[index] += starts[index - 1];
        }
        let mut predecessors = vec![Block::NONE; starts[count + 1] as usize];
        for (index, &block) in order.iter().enumerate() {
            position[block] = index as u32;
            for successor in &body.blocks[block].successors {
                let next = &mut starts[successor.index() + 1];
                predecessors[*next as usize] = block;
                *next += 1;
            }
        }
        Self { order, position, starts, predecessors }
    }

    /// One entry an edge, in reverse postorder: a block with two edges here is listed twice.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        let index = block.index();
        &self.predecessors[self.starts[index] as usize..self.starts[index + 1] as usize]
    }

    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.position[block] != UNREACHED
    }

    /// The block's index in [`Self::order`].
    #[inline]
    pub fn position(&self, block: Block) -> u32 {
        self.position[block]
    }
}

/// Each block's number in a preorder walk of a tree under the entry, and its subtree's size.
/// `members` gives the other blocks with their parents, parents first.
fn number_tree(
    cfg: &Cfg,
    members: impl DoubleEndedIterator<Item = (Block, Block)> + Clone,
) -> IdMap<Block, (u32, u32)> {
    let mut subtree = IdMap::filled(cfg.position.len(), (UNREACHED, 1));
    for (block, parent) in members.clone().rev() {
        subtree[parent].1 += subtree[block].1;
    }
    subtree[Body::ENTRY].0 = 0;
    let mut next_child = IdMap::filled(cfg.position.len(), 1);
    for (block, parent) in members {
        subtree[block].0 = next_child[parent];
        next_child[parent] += subtree[block].1;
        next_child[block] = subtree[block].0 + 1;
    }
    subtree
}

/// The dominator tree.
#[derive(Debug)]
pub struct Dominators {
    parent: IdMap<Block, Block>,
    /// Each block's number in a preorder walk of the tree, and its subtree's size.
    subtree: IdMap<Block, (u32, u32)>,
}

impl Dominators {
    pub fn new(cfg: &Cfg) -> Self {
        let mut parent = IdMap::filled(cfg.position.len(), Block::NONE);
        parent[Body::ENTRY] = Body::ENTRY;
        let mut tree = Self { parent, subtree: IdMap::default() };
        tree.refine(cfg);
        tree.number(cfg);
        // The first round saw no retreating edge. One that closes a natural loop changes nothing.
        let is_settled = |&to: &Block| {
            let sources = cfg.predecessors(to).iter().rev();
            let mut retreating = sources.take_while(|&&it| cfg.position(it) >= cfg.position(to));
            retreating.all(|&from| tree.dominates(to, from))
        };
        if !cfg.order.iter().all(is_settled) {
            while tree.refine(cfg) {}
            tree.number(cfg);
        }
        tree
    }

    /// Hangs each block from the common ancestor of its predecessors. Says whether any moved.
    fn refine(&mut self, cfg: &Cfg) -> bool {
        let (parent, mut changed) = (&mut self.parent, false);
        for &block in &cfg.order[1..] {
            // Latest first: the common ancestor then only climbs.
            let known = cfg.predecessors(block).iter().rev().copied();
            let common = known.filter(|&from| parent[from] != Block::NONE).reduce(|a, b| {
                let (mut a, mut b) = (a, b);
                while a != b {
                    let later = if cfg.position(a) > cfg.position(b) { &mut a } else { &mut b };
                    *later = parent[*later];
                }
                a
            });
            let common = common.expect("a predecessor comes earlier in reverse postorder");
            changed |= std::mem::replace(&mut parent[block], common) != common;
        }
        changed
    }

    fn number(&mut self, cfg: &Cfg) {
        let members = cfg.order[1..].iter().map(|&block| (block, self.parent[block]));
        self.subtree = number_tree(cfg, members);
    }

    /// The immediate dominator. The entry is its own.
    #[inline]
    pub fn parent(&self, block: Block) -> Block {
        self.parent[block]
    }

    /// Whether every path to `block` goes through `dominator`; true when they are the same.
    #[inline]
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        let (first, size) = self.subtree[dominator];
        self.subtree[block].0.wrapping_sub(first) < size
    }

    /// The reachable blocks in preorder of the tree, siblings in reverse postorder.
    pub fn preorder(&self) -> Vec<Block> {
        let mut order = vec![Block::NONE; self.subtree[Body::ENTRY].1 as usize];
        for block in self.subtree.ids().filter(|&block| self.subtree[block].0 != UNREACHED) {
            order[self.subtree[block].0 as usize] = block;
        }
        order
    }
}

/// What a natural loop's header records of it.
#[derive(Clone, Copy, Debug)]
pub struct Loop {
    /// The header of the enclosing loop, or [`Block::NONE`].
    pub parent: Block,
    /// 1 for an outermost loop.
    pub depth: u32,
}

/// The natural loops, each named by its header. An irreducible cycle is not among them.
#[derive(Debug)]
pub struct Loops {
    innermost: IdMap<Block, Block>,
    loops: IdMap<Block, Loop>,
    /// By header, as for dominators. Empty if there is no loop.
    subtree: IdMap<Block, (u32, u32)>,
}

impl Loops {
    pub fn new(cfg: &Cfg, dominators: &Dominators) -> Self {
        let count = cfg.position.len();
        let mut innermost = IdMap::filled(count, Block::NONE);
        let mut loops = IdMap::filled(count, Loop { parent: Block::NONE, depth: 0 });
        // A union-find forest, whose roots are the loops that are in no other yet.
        let mut outer: IdMap<Block, Block> = IdMap::default();
        let mut work = Vec::new();
        for &header in cfg.order.iter().rev() {
            let predecessors = cfg.predecessors(header).iter();
            work.extend(predecessors.filter(|&&from| dominators.dominates(header, from)));
            if !work.is_empty() {
                innermost[header] = header;
                outer.resize(count, Block::NONE);
                outer[header] = header;
            }
            while let Some(mut block) = work.pop() {
                if innermost[block] == Block::NONE {
                    innermost[block] = header;
                } else {
                    block = innermost[block];
                    while outer[block] != block {
                        outer[block] = outer[outer[block]];
                        block = outer[block];
                    }
                    if block == header {
                        continue;
                    }
                    (loops[block].parent, outer[block]) = (header, header);
                }
                work.extend(cfg.predecessors(block));
            }
        }
        let headers = cfg.order.iter().copied().filter(|&block| innermost[block] == block);
        for header in headers.clone() {
            let parent = loops[header].parent;
            loops[header].depth = if parent == Block::NONE { 1 } else { loops[parent].depth + 1 };
        }
        let parent = |header| Some(loops[header].parent).filter(|&it| it != Block::NONE);
        let members = headers.map(|header| (header, parent(header).unwrap_or(Body::ENTRY)));
        let subtree = if outer.is_empty() { IdMap::default() } else { number_tree(cfg, members) };
        Self { innermost, loops, subtree }
    }

    /// The header of the innermost loop that holds `block`, or [`Block::NONE`].
    #[inline]
    pub fn header(&self, block: Block) -> Block {
        self.innermost[block]
    }

    #[inline]
    pub fn get(&self, header: Block) -> Loop {
        self.loops[header]
    }

    /// How many loops hold `block`.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        match self.innermost[block] {
            Block::NONE => 0,
            header => self.loops[header].depth,
        }
    }

    /// Whether the loop of `header` holds `block`. [`Block::NONE`] stands for the whole function.
    pub fn contains(&self, header: Block, block: Block) -> bool {
        match (header, self.innermost[block]) {
            (Block::NONE, _) => true,
            (_, Block::NONE) => false,
            (_, inner) => {
                self.subtree[inner].0.wrapping_sub(self.subtree[header].0) < self.subtree[header].1
            }
        }
    }
}
