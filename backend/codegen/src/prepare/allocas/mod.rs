//! Turns variables in private memory into values.
//!
//! A variable qualifies when its address is only accessed, never kept or passed on. It is cut into
//! cells at the edges of every scalar that is accessed, so that each access covers whole cells, and
//! each cell becomes an SSA variable. An access at an unknown offset selects among the places where
//! it could be; a variable for which that would cost more than scratch memory stays there.

mod cells;
mod phis;
mod rewrite;
mod uses;

use crate::edit::remove_dead;
use wavec_ir::{Body, Op, Types};

/// Which variables are promoted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Indexing {
    /// Those that are only accessed at known offsets. Unrolling may yet make others so.
    Constant,
    Any,
}

/// Says whether any variable was promoted. The blocks must be reachable and in reverse postorder.
pub fn promote(body: &mut Body, types: &Types, indexing: Indexing) -> bool {
    /// A variable whose address was kept in a promoted one qualifies in the next round.
    const MAX_ROUNDS: usize = 3;
    let mut changed = false;
    for _ in 0..MAX_ROUNDS {
        let entry = &body.blocks[Body::ENTRY].insts;
        if !entry.iter().any(|&value| matches!(body[value].op, Op::Alloca { .. })) {
            break;
        }
        let mut uses = uses::Uses::find(body, types, indexing);
        let cells = cells::Cells::cut(body, types, &mut uses);
        if uses.variables.iter().all(|variable| variable.stays) {
            break;
        }
        rewrite::run(body, types, &uses, &cells);
        remove_dead(body);
        changed = true;
    }
    changed
}
