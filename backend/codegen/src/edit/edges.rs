//! Brings phis up to date after edges have changed.
//!
//! A pass changes all the edges that it wants to and repairs the phis once, which keeps it linear
//! where a block has thousands of predecessors.

use wavec_ir::{Block, Body, Cfg, IdMap, Value};

/// Gives each phi one value for each of its block's predecessors, and no other. A predecessor that
/// the phi does not know takes the value of the block that `origin` says it was split from.
pub fn match_phis_to_edges(body: &mut Body, cfg: &Cfg, origin: impl Fn(Block) -> Block) {
    let mut known = IdMap::filled(body.blocks.len(), (Value::NONE, Value::NONE));
    let mut incoming: Vec<(Block, Value)> = Vec::new();
    for &block in &cfg.order {
        for index in 0..body.phis(block).len() {
            let phi = body.blocks[block].insts[index];
            for (from, value) in body.incoming(phi) {
                known[from] = (phi, value);
            }
            incoming.clear();
            incoming.extend(cfg.predecessors(block).chunk_by(|a, b| a == b).map(|edges| {
                let from = edges[0];
                let (owner, value) = known[if known[from].0 == phi { from } else { origin(from) }];
                assert_eq!(owner, phi, "a phi has a value for each predecessor");
                (from, value)
            }));
            if !body.incoming(phi).eq(incoming.iter().copied()) {
                body.set_incoming(phi, &incoming);
            }
        }
    }
}

/// Makes every phi name `renamed[block]` where it named `block`.
pub fn rename_incoming(body: &mut Body, renamed: &IdMap<Block, Block>) {
    for block in body.blocks.ids() {
        for index in 0..body.phis(block).len() {
            let phi = body.blocks[block].insts[index];
            for from in body.incoming_blocks_mut(phi) {
                *from = renamed[*from];
            }
        }
    }
}

/// Finds the value of an edge without a search through thousands of others.
pub struct EdgeValues(IdMap<Block, [u32; 2]>);

impl EdgeValues {
    /// No block may have over two successors.
    pub fn new(body: &Body) -> Self {
        let mut indices = IdMap::filled(body.blocks.len(), [0; 2]);
        for to in body.blocks.ids() {
            let Some(&phi) = body.blocks[to].insts.first().filter(|&&it| body[it].op.is_phi())
            else {
                continue;
            };
            for (index, &from) in (0..).zip(body.incoming_blocks(phi)) {
                indices[from][usize::from(body.blocks[from].successors[0] != to)] = index;
            }
        }
        Self(indices)
    }

    /// Which argument of `phi` comes from the block `from`.
    #[inline]
    pub fn index(&self, body: &Body, phi: Value, from: Block) -> usize {
        // A block's phis mostly list its predecessors in one order.
        let sources = body.incoming_blocks(phi);
        let mut guesses = self.0[from].into_iter().map(|it| it as usize).chain(0..sources.len());
        guesses.find(|&index| sources.get(index) == Some(&from)).expect("an edge's value")
    }
}
