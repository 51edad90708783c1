//! Sets of blocks as sorted lists that share their tails. In a deep nest, each level's set is that
//! of the level outside it and one earlier block, so it costs one cell.

use rustc_hash::FxHashMap;
use wavec_ir::{Block, IdMap};

wavec_ir::id!(
    /// Equal sets have equal ids. [`Set::NONE`] is the empty one.
    Set
);

#[derive(Default)]
pub struct Sets {
    /// Each set's earliest block, and the rest.
    cells: IdMap<Set, (Block, Set)>,
    known: FxHashMap<(Block, Set), Set>,
    front: Vec<Block>,
}

impl Sets {
    /// The earliest block and the rest; [`Block::NONE`] for the empty set.
    #[inline]
    pub fn split(&self, set: Set) -> (Block, Set) {
        self.cells.get(set.index()).copied().unwrap_or((Block::NONE, Set::NONE))
    }

    pub fn with(&mut self, set: Set, block: Block) -> Set {
        let single = self.join(block, Set::NONE);
        self.union(set, single)
    }

    #[inline]
    pub fn union(&mut self, mut a: Set, mut b: Set) -> Set {
        while a != b && a != Set::NONE && b != Set::NONE {
            let ((first_a, rest_a), (first_b, rest_b)) = (self.split(a), self.split(b));
            self.front.push(first_a.min(first_b));
            a = if first_a <= first_b { rest_a } else { a };
            b = if first_b <= first_a { rest_b } else { b };
        }
        let mut set = a.min(b);
        while let Some(block) = self.front.pop() {
            set = self.join(block, set);
        }
        set
    }

    fn join(&mut self, first: Block, rest: Set) -> Set {
        *self.known.entry((first, rest)).or_insert_with(|| self.cells.add((first, rest)))
    }
}
