//! Chooses each block's branches, and the blocks that are left.
//!
//! Blocks keep their order. Jumps go straight through empty blocks, a skip over a short harmless
//! region is dropped, and a jump to a block that only ends the program becomes that block.

use crate::mir::{Block, Condition, Exit, Function, Inst, Memory};
use wavec_ir::IdMap;
use wavec_target::Unit;

/// The most that a region may cost and still run with no lanes instead of being skipped. The
/// branch costs every wave an instruction; the region costs only the waves that have no lane in it.
const UNSKIPPED_COST: u32 = 12;
/// What a memory instruction counts for in that cost; any other counts for one.
const MEMORY_COST: u32 = 4;

/// What follows a block's instructions.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Ending {
    pub branch: Option<(Condition, Block)>,
    pub last: Last,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Last {
    /// The wave falls through, or the block has ended it.
    #[default]
    Nothing,
    Jump(Block),
    /// A copy of this block's one instruction, which ends the program or returns.
    CopyOf(Block),
}

pub struct Layout {
    /// The blocks to emit, in order.
    pub blocks: Vec<(Block, Ending)>,
    pub is_branched_to: IdMap<Block, bool>,
}

pub fn lay_out(function: &Function) -> Layout {
    let exits = simplified_exits(function);
    let is_lone_end = |block: Block| {
        function.blocks[block].insts.len() == 1 && function.blocks[block].exit == Exit::None
    };

    let reached = reachable(&exits);
    let mut layout =
        Layout { blocks: Vec::new(), is_branched_to: IdMap::filled(exits.len(), false) };
    let mut kept = exits.ids().filter(|&block| reached[block]).peekable();
    while let Some(block) = kept.next() {
        let next = kept.peek().copied();
        let go_to = |to| match to {
            _ if Some(to) == next => Last::Nothing,
            _ if is_lone_end(to) => Last::CopyOf(to),
            _ => Last::Jump(to),
        };
        let ending = match as_branch(exits[block]) {
            Exit::Jump(to) => Ending { branch: None, last: go_to(to) },
            Exit::Branch { condition, taken, otherwise } => {
                // With two branches, the one that repeats a loop comes first.
                let repeats = otherwise <= block && taken > block;
                if Some(taken) == next || repeats {
                    Ending { branch: Some((condition.inverse(), otherwise)), last: go_to(taken) }
                } else {
                    Ending { branch: Some((condition, taken)), last: go_to(otherwise) }
                }
            }
            _ => Ending::default(),
        };
        if let Some((_, to)) = ending.branch {
            layout.is_branched_to[to] = true;
        }
        if let Last::Jump(to) = ending.last {
            layout.is_branched_to[to] = true;
        }
        layout.blocks.push((block, ending));
    }

    // An end that every jump has copied is left with no way in.
    let mut falls_in = true;
    layout.blocks.retain(|&(block, ending)| {
        let is_entered = falls_in || layout.is_branched_to[block] || !is_lone_end(block);
        falls_in = ending.last == Last::Nothing && exits[block] != Exit::None;
        is_entered
    });
    layout
}

fn as_branch(exit: Exit) -> Exit {
    match exit {
        Exit::Skip { over, into } => {
            Exit::Branch { condition: Condition::NoLane, taken: over, otherwise: into }
        }
        other => other,
    }
}

/// Later blocks are simplified first, so one step through an empty block reaches the end of a
/// chain, and an inner skip is gone before the outer one is judged.
fn simplified_exits(function: &Function) -> IdMap<Block, Exit> {
    let mut exits: IdMap<Block, Exit> = function.blocks.iter().map(|block| block.exit).collect();
    for block in exits.ids().rev() {
        let through = |to: Block, has_no_lane: bool| match exits[to] {
            _ if !function.blocks[to].insts.is_empty() => to,
            Exit::Jump(next) => next,
            Exit::Skip { over, .. } if has_no_lane => over,
            _ => to,
        };
        exits[block] = match exits[block] {
            Exit::None => Exit::None,
            Exit::Jump(to) => Exit::Jump(through(to, false)),
            Exit::Branch { condition, taken, otherwise } => {
                let (taken, otherwise) = (through(taken, false), through(otherwise, false));
                if taken == otherwise {
                    Exit::Jump(taken)
                } else {
                    Exit::Branch { condition, taken, otherwise }
                }
            }
            Exit::Skip { over, into } => {
                let into = through(into, false);
                if is_cheap_without_lanes(function, &exits, into, through(over, false)) {
                    Exit::Jump(into)
                } else {
                    Exit::Skip { over: through(over, true), into }
                }
            }
        };
    }
    exits
}

/// Whether the wave goes straight from `first` to `end`, through little code that is all harmless.
fn is_cheap_without_lanes(
    function: &Function,
    exits: &IdMap<Block, Exit>,
    first: Block,
    end: Block,
) -> bool {
    let (mut block, mut cost) = (first, 0);
    while block != end {
        for inst in &function.blocks[block].insts {
            match cost_without_lanes(inst) {
                Some(more) if cost + more <= UNSKIPPED_COST => cost += more,
                _ => return false,
            }
        }
        match exits[block] {
            Exit::Jump(next) if next > block => block = next,
            _ => return false,
        }
    }
    true
}

/// `None` for an instruction that acts, or may fault, even when no lane is active.
fn cost_without_lanes(inst: &Inst) -> Option<u32> {
    let info = inst.opcode()?.info();
    if info.side_effect() || info.cross_lane() || info.branch() || inst.memory == Memory::Ordered {
        return None;
    }
    match info.unit {
        Unit::Salu | Unit::Valu => Some(1),
        Unit::Smem => None,
        _ => Some(MEMORY_COST),
    }
}

fn reachable(exits: &IdMap<Block, Exit>) -> IdMap<Block, bool> {
    let mut reached = IdMap::filled(exits.len(), false);
    let mut work: Vec<Block> = exits.ids().take(1).collect();
    while let Some(block) = work.pop() {
        if !std::mem::replace(&mut reached[block], true) {
            match as_branch(exits[block]) {
                Exit::Jump(to) => work.push(to),
                Exit::Branch { taken, otherwise, .. } => work.extend([taken, otherwise]),
                _ => {}
            }
        }
    }
    reached
}
