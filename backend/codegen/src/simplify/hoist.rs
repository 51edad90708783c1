//! Moves what a loop computes alike in every turn to before the loop, on Legal IR.
//!
//! An optimizer has usually done this to the source, so what is left is what legalization exposes,
//! such as the reciprocal of a divisor. Each result that the loop still reads holds a register
//! throughout, so they are limited, and an instruction that folds into its user stays beside it.

use wavec_ir::{Block, Body, Cfg, Dominators, IdMap, Loops, Op, TargetOp, Value};

/// The most values that one loop may gain from before it.
const MAX_PER_LOOP: u32 = 16;
/// The most loops that one value may leave.
const MAX_LEVELS: u32 = 8;

/// The blocks must be in reverse postorder.
pub fn hoist(body: &mut Body) {
    if body.goes_only_forward() {
        return;
    }
    let cfg = Cfg::new(body);
    let dominators = Dominators::new(&cfg);
    let loops = Loops::new(&cfg, &dominators);
    let homes = find_homes(body, &cfg, &dominators, &loops);
    let moves = choose(body, &loops, &homes);
    for block in body.blocks.ids().filter(|&block| loops.depth(block) > 0) {
        let mut insts = std::mem::take(&mut body.blocks[block].insts);
        insts.retain(|&value| {
            if moves[value] {
                let home = &mut body.blocks[homes[value].best].insts;
                home.insert(home.len() - 1, value);
            }
            !moves[value]
        });
        body.blocks[block].insts = insts;
    }
}

#[derive(Clone, Copy)]
struct Home {
    now: Block,
    /// The block in the fewest loops where it could be.
    best: Block,
}

fn find_homes(
    body: &Body,
    cfg: &Cfg,
    dominators: &Dominators,
    loops: &Loops,
) -> IdMap<Value, Home> {
    let mut homes = IdMap::filled(body.values.len(), Home { now: Body::ENTRY, best: Body::ENTRY });
    // The block before the innermost loop of `block`, if `block` runs in every turn of it.
    let way_out = |block: Block| {
        let header = Some(loops.header(block)).filter(|&header| header != Block::NONE)?;
        let (before, latch) = (dominators.parent(header), *cfg.predecessors(header).last()?);
        let is_just_outside = loops.header(before) == loops.get(header).parent;
        (is_just_outside && dominators.dominates(block, latch)).then_some(before)
    };
    for now in body.blocks.ids() {
        let first_step = way_out(now);
        for &value in &body.blocks[now].insts {
            let mut best = now;
            if first_step.is_some() && may_move(body[value].op) {
                let depths = body.args(value).iter().map(|&arg| loops.depth(homes[arg].best));
                let least = depths.fold(loops.depth(now).saturating_sub(MAX_LEVELS), u32::max);
                while let Some(outer) = way_out(best).filter(|_| loops.depth(best) > least) {
                    best = outer;
                }
            }
            homes[value] = Home { now, best };
        }
    }
    homes
}

fn may_move(op: Op) -> bool {
    match op {
        Op::Target(op) => matches!(
            op,
            TargetOp::Instruction(_)
                | TargetOp::Clamped(_)
                | TargetOp::Pack
                | TargetOp::Unpack(_)
                | TargetOp::Aperture(_)
                | TargetOp::Architected(_)
        ),
        Op::Load(_) | Op::Alloca { .. } | Op::Phi(_) | Op::Trunc => false,
        _ => !op.has_side_effect(),
    }
}

/// Whether the user of `value` takes it in at no cost.
fn is_free(body: &Body, value: Value) -> bool {
    match body[value].op {
        Op::Bitcast | Op::Freeze | Op::FNeg | Op::FAbs => true,
        Op::Target(TargetOp::Pack | TargetOp::Unpack(_)) => true,
        Op::PtrAdd => body.as_constant(body.arg(value, 1)).is_some(),
        _ => false,
    }
}

/// Which values move. Users are seen before their arguments, and take them along.
fn choose(body: &Body, loops: &Loops, homes: &IdMap<Value, Home>) -> IdMap<Value, bool> {
    let mut moves = IdMap::filled(body.values.len(), false);
    let mut gained = IdMap::filled(body.blocks.len(), 0);
    for block in body.blocks.ids().rev().filter(|&block| loops.depth(block) > 0) {
        let gained = &mut gained[loops.header(block)];
        for &value in body.blocks[block].insts.iter().rev() {
            if !moves[value]
                && homes[value].best != block
                && !is_free(body, value)
                && *gained < MAX_PER_LOOP
            {
                *gained += 1;
                moves[value] = true;
            }
            if moves[value] {
                body.args(value)
                    .iter()
                    .for_each(|&arg| moves[arg] = homes[arg].best != homes[arg].now);
            }
        }
    }
    moves
}
