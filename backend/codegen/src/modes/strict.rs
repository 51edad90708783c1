//! Strict computations, in which inactive lanes take part: those of the whole wave or of whole quads.
//!
//! Such a value is computed again where it is asked for, in one run of instructions between a
//! [`LaneOp::Widen`] and a [`LaneOp::Narrow`]. What cannot be computed again is imported, and has no
//! value in the lanes that were inactive.

use super::{lanes, loads_parameters};
use crate::context::Context;
use crate::edit::{Builder, remove_dead};
use crate::reconverge::Layout;
use rustc_hash::FxHashMap;
use wavec_ir::{Block, Body, Error, IdMap, LaneOp, Nature, Op, TargetOp, Type, Value};

pub fn run(body: &mut Body, layout: &Layout, cx: &Context) -> Result<(), Error> {
    let partial = partial_quads(body, layout, cx);
    let is_strict = |op| matches!(op, Op::Target(TargetOp::Lanes(LaneOp::Strict { .. })));
    if partial.is_none() && !body.values.iter().any(|inst| is_strict(inst.op)) {
        return Ok(());
    }
    let mut pass = Pass { places: IdMap::filled(body.values.len(), Place::OUTSIDE), since: 0 };
    pass.mark_dependents(body);
    for block in body.blocks.ids() {
        let insts = std::mem::take(&mut body.blocks[block].insts);
        let mut builder = Builder::new(body, block);
        pass.since += 1;
        let mut is_partial = partial.as_ref().is_some_and(|partial| partial[block]);
        for value in insts {
            let inst = builder.body[value];
            builder.line = inst.line;
            is_partial |= partial.is_some() && inst.op == lanes(LaneOp::Kill);
            if let Op::Target(TargetOp::Lanes(LaneOp::Strict { by_quads })) = inst.op {
                let root = builder.body.arg(value, 0);
                let is_inside = |body: &Body, it| pass.is_repeatable(body, it, block);
                let members = members(builder.body, root, is_inside)?;
                compute(&mut builder, value, root, &members, by_quads);
            } else if is_partial && reads_parameters(builder.body, value) {
                // Its quad's other lanes must load too, and into a register that they do not need.
                let root = copy(builder.body, value);
                let is_inside = |body: &Body, it: Value| {
                    Ok(loads_parameters(body[it].op) || reads_parameters(body, it))
                };
                let members = members(builder.body, root, is_inside)?;
                compute(&mut builder, value, root, &members, true);
            }
            builder.place(value);
            pass.since += u32::from(inst.op.has_side_effect() && !is_load(builder.body, value));
            (pass.places[value].block, pass.places[value].since) = (block, pass.since);
        }
    }
    remove_dead(body);
    Ok(())
}

/// Whether `value` takes a parameter from another lane of its quad.
pub fn reads_parameters(body: &Body, value: Value) -> bool {
    let loads = |mut arg: Value| {
        if body[arg].op == Op::Bitcast {
            arg = body.arg(arg, 0);
        }
        loads_parameters(body[arg].op)
    };
    matches!(body[value].op, Op::Target(TargetOp::Described(_, Nature::Convergent)))
        && body.args(value).iter().copied().any(loads)
}

/// The blocks at whose start a quad may lack lanes, if the body loads parameters.
fn partial_quads(body: &Body, layout: &Layout, cx: &Context) -> Option<IdMap<Block, bool>> {
    body.values.iter().any(|inst| loads_parameters(inst.op)).then_some(())?;
    let routes = (body.blocks.len() > 1).then(|| crate::classify::routes(body, layout, cx));
    let kills = |&block: &Block| {
        body.blocks[block].insts.iter().any(|&it| body[it].op == lanes(LaneOp::Kill))
    };
    let after_kill = body.blocks.ids().find(kills).map_or(Block::NONE, |block| {
        layout.loops_around(block).last().map_or(Block(block.0 + 1), |(header, _)| header)
    });
    let diverges = |block| {
        routes.as_ref().is_some_and(|it: &IdMap<Block, _>| it[block].waiting != Block::NONE)
    };
    Some(body.blocks.ids().map(|block| block >= after_kill || diverges(block)).collect())
}

#[derive(Clone, Copy)]
struct Place {
    block: Block,
    /// Differs between two instructions if a side effect or the start of a block lies between.
    since: u32,
    /// Whether it depends on the values of inactive lanes.
    has_inactive: bool,
}

impl Place {
    const OUTSIDE: Self = Self { block: Block::NONE, since: 0, has_inactive: false };
}

struct Pass {
    places: IdMap<Value, Place>,
    since: u32,
}

fn is_load(body: &Body, value: Value) -> bool {
    match body[value].op {
        Op::Load(access) => access.is_simple(),
        Op::Target(TargetOp::Buffer(access)) => {
            !super::opcode(access.opcode).info().store()
                && !access.volatile
                && body[value].ty != Type::VOID
        }
        Op::Target(TargetOp::Image(access)) => !super::opcode(access.opcode).info().store(),
        _ => false,
    }
}

impl Pass {
    /// Twice over, for what loops carry.
    fn mark_dependents(&mut self, body: &Body) {
        for &value in (0..2).flat_map(|_| body.blocks.iter()).flat_map(|block| &block.insts) {
            self.places[value].has_inactive = match body[value].op {
                Op::Target(TargetOp::Lanes(LaneOp::SetInactive)) => true,
                Op::Target(TargetOp::Lanes(LaneOp::Strict { .. })) => false,
                _ => body.args(value).iter().any(|&arg| self.places[arg].has_inactive),
            };
        }
    }

    /// Whether a strict computation in `block` can get `value` by repeating its instruction.
    fn is_repeatable(&self, body: &Body, value: Value, block: Block) -> Result<bool, Error> {
        let place = self.places.get(value.index()).copied().unwrap_or(Place::OUTSIDE);
        let is_repeatable = match body[value].op {
            op if op.is_floating() => false,
            Op::Target(TargetOp::Lanes(LaneOp::SetInactive)) => place.block == block,
            Op::Target(TargetOp::Lanes(LaneOp::WithHelpers { .. })) => true,
            Op::Target(
                TargetOp::Lanes(_) | TargetOp::CallResult(_) | TargetOp::AssemblyResult(_),
            ) => false,
            Op::Phi(_) | Op::Alloca { .. } => false,
            _ if is_load(body, value) => place.since == self.since,
            Op::Target(TargetOp::Wave(_) | TargetOp::Described(_, Nature::Convergent)) => {
                place.block == block
            }
            op => !op.has_side_effect(),
        };
        if place.has_inactive && !is_repeatable {
            let cause = "a computation from `llvm.amdgcn.set.inactive` to `llvm.amdgcn.strict.wwm` \
                must lie in one block, and have no side effect";
            return Err(Error::at(body[value].line, cause));
        }
        Ok(is_repeatable)
    }
}

fn copy(body: &mut Body, value: Value) -> Value {
    let (inst, args) = (body[value], body.args(value).to_vec());
    body.make(inst.op, inst.ty, &args, inst.flags, inst.line)
}

/// What `root` is computed from, each after its arguments, and whether each is inside the computation.
fn members(
    body: &Body,
    root: Value,
    is_inside: impl Fn(&Body, Value) -> Result<bool, Error>,
) -> Result<Vec<(Value, bool)>, Error> {
    let (mut order, mut seen) = (Vec::new(), rustc_hash::FxHashSet::default());
    let mut work = vec![(root, None)];
    while let Some((value, found)) = work.pop() {
        if let Some(inside) = found {
            order.push((value, inside));
        } else if !body[value].op.is_constant() && seen.insert(value) {
            let casts_inside =
                body[value].op == Op::Bitcast && loads_parameters(body[body.arg(value, 0)].op);
            let inside = casts_inside || is_inside(body, value)?;
            work.push((value, Some(inside)));
            let ordinary = usize::from(body[value].op == lanes(LaneOp::SetInactive));
            let args = if inside { &body.args(value)[ordinary..] } else { &[] };
            work.extend(args.iter().rev().map(|&arg| (arg, None)));
        }
    }
    Ok(order)
}

/// Appends the computation of `root`, and makes `result` its end.
fn compute(
    builder: &mut Builder,
    result: Value,
    root: Value,
    members: &[(Value, bool)],
    by_quads: bool,
) {
    let (mut inner, mut active) = (FxHashMap::default(), FxHashMap::default());
    let import = |builder: &mut Builder, value: Value| match builder.body[value].op.is_constant() {
        true => value,
        false => builder.emit(lanes(LaneOp::Import), builder.ty(value), &[value]),
    };
    for &(value, inside) in members {
        if !inside {
            inner.insert(value, import(builder, value));
        } else if builder.body[value].op == lanes(LaneOp::SetInactive) {
            active.insert(value, import(builder, builder.body.arg(value, 0)));
        }
    }
    let was_active = builder.emit(lanes(LaneOp::Widen { by_quads }), Type::I1, &[]);
    for &(value, _) in members.iter().filter(|member| member.1) {
        let inst = builder.body[value];
        let args = builder.body.args(value).iter();
        let args: Vec<_> = args.map(|arg| *inner.get(arg).unwrap_or(arg)).collect();
        let repeated = match active.get(&value) {
            Some(&active) => builder.emit(Op::Select, inst.ty, &[was_active, active, args[1]]),
            None => builder.flagged(inst.op, inst.ty, &args, inst.flags),
        };
        inner.insert(value, repeated);
    }
    builder.body[result].op = lanes(LaneOp::Narrow);
    builder.body.set_args(result, &[was_active, *inner.get(&root).unwrap_or(&root)]);
}
