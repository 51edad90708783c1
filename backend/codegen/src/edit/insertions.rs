//! New instructions for the middle of blocks, put in all at once.

use super::Builder;
use wavec_ir::{Block, Body, Value};

/// A block, and the index of an instruction in it.
pub type Position = (Block, usize);

/// New instructions, each to stand before the old one at some position.
#[derive(Default)]
pub struct Insertions(Vec<(Position, Value)>);

impl Insertions {
    /// Takes what `make` appends to the block.
    pub fn before<T>(
        &mut self,
        body: &mut Body,
        position @ (block, index): Position,
        make: impl FnOnce(&mut Builder) -> T,
    ) -> T {
        let length = body.blocks[block].insts.len();
        let line = body[body.blocks[block].insts[index]].line;
        let made = make(&mut Builder { body, block, line });
        self.0.extend(body.blocks[block].insts.drain(length..).map(|value| (position, value)));
        made
    }

    /// Takes what `make` appends to `block`, to stand before its terminator.
    pub fn at_end<T>(
        &mut self,
        body: &mut Body,
        block: Block,
        make: impl FnOnce(&mut Builder) -> T,
    ) -> T {
        self.before(body, (block, body.blocks[block].insts.len() - 1), make)
    }

    /// Says whether there were any.
    pub fn apply(&mut self, body: &mut Body) -> bool {
        self.0.sort_by_key(|insertion| insertion.0);
        for in_block in self.0.chunk_by(|a, b| a.0.0 == b.0.0) {
            let insts = &mut body.blocks[in_block[0].0.0].insts;
            let old = std::mem::take(insts);
            insts.reserve(old.len() + in_block.len());
            let mut copied = 0;
            for &((_, index), value) in in_block {
                insts.extend(&old[std::mem::replace(&mut copied, index)..index]);
                insts.push(value);
            }
            insts.extend(&old[copied..]);
        }
        self.0.drain(..).len() > 0
    }
}
