//! What an optimizer does to loops, for producers that run none: the test goes to the bottom, and
//! a small loop with a known count is unrolled. The IR's types are not yet legal.

mod counter;
mod rotate;
#[cfg(test)]
mod tests;
mod unroll;

pub use counter::Counter;

use super::{flow, fold};
use unroll::Unrolled;
use wavec_ir::{Block, Body, Cfg, Dominators, IdMap, Loops, Module};

/// How many loops of a nest may be unrolled, from the inside.
const MAX_LEVELS: usize = 4;

/// A loop with one way in, one way back and one way out.
#[derive(Clone, Copy)]
pub struct Shape {
    pub before: Block,
    pub header: Block,
    pub latch: Block,
    /// The block whose branch leaves the loop, or [`Block::NONE`] if there is not just one.
    pub exiting: Block,
}

pub struct Nest {
    pub dominators: Dominators,
    pub loops: Loops,
    /// By header, for the loops that have one way in and one way back.
    pub shapes: IdMap<Block, Option<Shape>>,
}

impl Nest {
    pub fn new(body: &Body) -> Self {
        let cfg = Cfg::new(body);
        let dominators = Dominators::new(&cfg);
        let loops = Loops::new(&cfg, &dominators);
        let mut exits = IdMap::filled(body.blocks.len(), (0, Block::NONE));
        for &block in &cfg.order {
            for &next in &body.blocks[block].successors {
                let mut header = loops.header(block);
                while !loops.contains(header, next) {
                    exits[header] = (exits[header].0 + 1, block);
                    header = loops.get(header).parent;
                }
            }
        }
        let shape = |header: Block| match (cfg.predecessors(header), exits[header]) {
            (&[before, latch], (count, exiting)) if loops.header(header) == header => {
                let exiting = if count == 1 { exiting } else { Block::NONE };
                Some(Shape { before, header, latch, exiting })
            }
            _ => None,
        };
        let shapes = body.blocks.ids().map(shape).collect();
        Self { dominators, loops, shapes }
    }
}

/// The blocks must be in reverse postorder.
pub fn has_loop(body: &Body) -> bool {
    body.blocks.ids().any(|block| body.blocks[block].successors.iter().any(|&to| to <= block))
}

/// Says whether anything changed. The body must have been through [`flow`], and is left so.
pub fn run(body: &mut Body, module: &Module) -> bool {
    if !has_loop(body) {
        return false;
    }
    let tidy = |body: &mut Body| {
        flow(body);
        if fold(body) {
            flow(body);
        }
        Nest::new(body)
    };
    let mut nest = Nest::new(body);
    let mut changed = rotate::run(body, &nest);
    if changed {
        nest = tidy(body);
    }
    let mut room = unroll::ROOM;
    for _ in 0..MAX_LEVELS {
        let unrolled = unroll::run(body, &nest, module, &mut room);
        if unrolled != Unrolled::None {
            (nest, changed) = (tidy(body), true);
        }
        if unrolled != Unrolled::Wholly {
            break;
        }
    }
    changed
}
