//! Turns a small diamond or triangle into selects.
//!
//! A divergent branch costs about as many instructions for its masks as a short arm has, and a
//! wave then runs both arms anyway.

use crate::edit::Builder;
use smallvec::SmallVec;
use wavec_ir::{Block, Body, Cfg, Op, TargetOp, Value};

/// The instructions, selects included, that may replace a branch.
const BUDGET: u32 = 10;
/// Bounds the search for an arm's value in the phis of the join.
const MAX_JOIN_EDGES: usize = 16;

/// Says whether any branch went. Phis may be left naming blocks that are no longer predecessors.
pub fn run(body: &mut Body, cfg: &Cfg) -> bool {
    let mut changed = false;
    for &block in cfg.order.iter().rev() {
        let &[yes, no] = &body.blocks[block].successors[..] else { continue };
        if body[body.terminator(block)].op != Op::Branch {
            continue;
        }
        // The last block before the join on this side, and the join.
        let side = |first: Block| match body.blocks[first].successors[..] {
            [next] if cfg.predecessors(first).len() == 1 => (first, next),
            _ => (block, first),
        };
        let (arms, join) = match (side(yes), side(no)) {
            ((a, join), (b, other)) if join == other => ([a, b], join),
            ((a, join), _) if join == no => ([a, block], join),
            (_, (b, join)) if join == yes => ([block, b], join),
            _ => continue,
        };
        if cfg.predecessors(join).len() <= MAX_JOIN_EDGES && is_cheap(body, block, arms, join) {
            flatten(body, block, arms, join);
            changed = true;
        }
    }
    changed
}

fn incoming_values(body: &Body, phi: Value, arms: [Block; 2]) -> [Value; 2] {
    arms.map(|arm| {
        let found = body.incoming(phi).find(|pair| pair.0 == arm);
        found.expect("a phi has a value for each predecessor").1
    })
}

fn is_cheap(body: &Body, block: Block, arms: [Block; 2], join: Block) -> bool {
    let own_arms = arms.iter().filter(|&&arm| arm != block);
    let work = own_arms.flat_map(|&arm| &body.blocks[arm].insts).map(|&value| cost(body, value));
    let selects = body.phis(join).iter().map(|&phi| {
        let [a, b] = incoming_values(body, phi, arms);
        if a == b { Some(0) } else { registers(body, phi) }
    });
    let add = |sum: u32, cost: Option<u32>| Some(sum + cost?).filter(|&sum| sum <= BUDGET);
    work.chain(selects).try_fold(0, add).is_some()
}

fn registers(body: &Body, value: Value) -> Option<u32> {
    let ty = body[value].ty;
    ty.aggregate().is_none().then(|| ty.lanes() * ty.element_bits().div_ceil(32))
}

/// About how many instructions `value` takes; `None` if it is long, or must not run early.
fn cost(body: &Body, value: Value) -> Option<u32> {
    use Op::*;
    let each = match body[value].op {
        Jump | Bitcast | Freeze | Trunc | PtrToInt | IntToPtr | FNeg | FAbs => return Some(0),
        Target(TargetOp::Pack | TargetOp::Unpack(_)) => return Some(0),
        Add | Sub | And | Or | Xor | Shl | LShr | AShr | SMin | SMax | UMin | UMax | PtrAdd => 1,
        ICmp(_) | FCmp(_) | Select | ZExt | SExt | Fshl | Fshr | CopySign | Canonicalize => 1,
        FAdd | FSub | FMul | Fma | FMulAdd | MinNum | MaxNum | Ldexp | FpExt => 1,
        Mul
        | Abs
        | Ctpop
        | Ctlz
        | Cttz
        | Target(TargetOp::Instruction(_) | TargetOp::Clamped(_)) => 2,
        _ => return None,
    };
    Some(each * registers(body, value)?)
}

fn flatten(body: &mut Body, block: Block, arms: [Block; 2], join: Block) {
    let branch = body.blocks[block].insts.pop().expect("a block ends with a terminator");
    let (condition, line) = (body.arg(branch, 0), body[branch].line);
    for arm in arms.into_iter().filter(|&arm| arm != block) {
        let insts = std::mem::take(&mut body.blocks[arm]).insts;
        body.blocks[block].insts.extend(&insts[..insts.len() - 1]);
    }
    let mut builder = Builder { body, block, line };
    for index in 0..builder.body.phis(join).len() {
        let phi = builder.body.blocks[join].insts[index];
        let [yes, no] = incoming_values(builder.body, phi, arms);
        let chosen = builder.select(condition, yes, no);
        let others = builder.body.incoming(phi).filter(|pair| !arms.contains(&pair.0));
        let incoming: SmallVec<[_; 4]> = others.chain([(block, chosen)]).collect();
        builder.body.set_incoming(phi, &incoming);
    }
    builder.jump(join);
}
