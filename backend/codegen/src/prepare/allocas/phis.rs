//! Where the cells need phis: at the iterated dominance frontier of the blocks that write them.
//!
//! A cell that is never read before it is written within a block gets none. Other phis that turn
//! out to have no use are removed with the dead code.

use super::cells::Cells;
use super::uses::{Uses, touches};
use wavec_ir::{Block, Body, Cfg, Dominators, IdMap, Types};

/// The cells that need a phi in each block.
pub fn place(
    body: &Body,
    types: &Types,
    (uses, cells): (&Uses, &Cells),
    (cfg, dominators): (&Cfg, &Dominators),
) -> IdMap<Block, Vec<usize>> {
    let mut phis = IdMap::filled(body.blocks.len(), Vec::new());
    let mut writers: Vec<Vec<Block>> = vec![Vec::new(); cells.all.len()];
    let mut crosses_blocks = vec![false; cells.all.len()];
    for &block in &cfg.order {
        for &value in &body.blocks[block].insts {
            // A copy reads before it writes.
            for touch in touches(body, types, value).iter().rev() {
                let Some(places) = uses.places(touch) else { continue };
                let covered = |offset| cells.within(places.variable, offset, touch.bytes);
                for cell in places.offsets().flat_map(covered) {
                    if writers[cell].last() != Some(&block) {
                        // A write that may miss the cell, or its padding, passes the old value on.
                        let is_partial = places.count > 1 || touch.ty.aggregate().is_some();
                        crosses_blocks[cell] |= !touch.writes || is_partial;
                        writers[cell].extend(touch.writes.then_some(block));
                    }
                }
            }
        }
    }
    let frontiers = frontiers(body, cfg, dominators);
    for (cell, mut work) in writers.into_iter().enumerate().filter(|pair| crosses_blocks[pair.0]) {
        while let Some(block) = work.pop() {
            for &join in &frontiers[block] {
                if phis[join].last() != Some(&cell) {
                    phis[join].push(cell);
                    work.push(join);
                }
            }
        }
    }
    phis
}

fn frontiers(body: &Body, cfg: &Cfg, dominators: &Dominators) -> IdMap<Block, Vec<Block>> {
    let mut frontiers = IdMap::filled(body.blocks.len(), Vec::new());
    for &join in &cfg.order {
        for mut block in cfg.predecessors(join).iter().copied() {
            while block != dominators.parent(join) && frontiers[block].last() != Some(&join) {
                frontiers[block].push(join);
                block = dominators.parent(block);
            }
        }
    }
    frontiers
}
