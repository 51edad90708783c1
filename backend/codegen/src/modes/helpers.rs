//! Helper lanes, and lanes that are killed.
//!
//! A shader that needs derivatives runs whole quads from its start until the first point after its
//! last need at which the wave is together. Until then, what helpers must not do stands behind a
//! branch on being live. A kill is a branch too, to a block that the wave reaches only if no lane
//! returns. So the passes after this one see nothing but control flow.

use super::strict::reads_parameters;
use super::{lanes, loads_parameters, opcode};
use crate::context::Context;
use crate::edit::{Builder, remove_dead, rename_incoming};
use crate::reconverge::Layout;
use wavec_ir::{Block, Body, Export, IdMap, LaneOp, Op, Space, TargetOp, Type, Value, WaveOp};
use wavec_target::{ExportKind, Feature, Intrinsic};

/// A block, and how many of its instructions come before.
type Point = (Block, usize);
const NEVER: Point = (Block::NONE, 0);

pub fn is_pixel_shader(cx: &Context) -> bool {
    cx.plan.role.shader.is_some_and(|rules| rules.pixel_inputs.is_some())
}

fn is_kill(op: Op) -> bool {
    matches!(op, Op::Target(TargetOp::Lanes(LaneOp::Kill | LaneOp::Demote)))
}

fn needs_helpers(body: &Body, value: Value, cx: &Context) -> bool {
    match body[value].op {
        Op::Target(TargetOp::Image(access)) => {
            opcode(access.opcode).info().derivatives() && is_pixel_shader(cx)
        }
        Op::Target(TargetOp::Lanes(op)) => op == LaneOp::WithHelpers { is_soft: false },
        // The two colours of dual-source blending are exchanged between neighbouring lanes.
        Op::Target(TargetOp::Export(export)) => matches!(
            cx.target.export_target(export.target.into()),
            Some((ExportKind::DualSrcBlend, _))
        ),
        Op::Return => cx.module.attributes_of(cx.function).has("amdgpu-ps-wqm-outputs"),
        op => loads_parameters(op) || reads_parameters(body, value),
    }
}

/// Whether it changes what others see, so that a helper must not do it. `next` follows it.
fn is_exact(body: &Body, value: Value, next: Option<&Value>) -> bool {
    match body[value].op {
        Op::Store(_) | Op::Atomic(..) | Op::CmpXchg(_) => {
            body[body.arg(value, 0)].ty.space() != Some(Space::PRIVATE)
        }
        Op::Target(TargetOp::Buffer(access)) => opcode(access.opcode).info().store(),
        Op::Target(TargetOp::Image(access)) => opcode(access.opcode).info().store(),
        Op::Target(TargetOp::Described(row, _)) => Intrinsic(row).opcode().info().store(),
        Op::Target(TargetOp::Export(_)) => true,
        // Helpers may need a result.
        Op::Call(_) | Op::CallIndirect(_) => {
            next.is_none_or(|&next| !matches!(body[next].op, Op::Target(TargetOp::CallResult(_))))
        }
        _ => false,
    }
}

/// The point at which helpers stop, if there are any.
fn end_of_helpers(body: &Body, layout: &Layout, cx: &Context) -> Option<Point> {
    let (mut last, mut last_soft) = (None, None);
    for block in body.blocks.ids() {
        let mut is_strict = false;
        for (count, &value) in (1..).zip(&body.blocks[block].insts) {
            match body[value].op {
                Op::Target(TargetOp::Lanes(LaneOp::Widen { .. })) => is_strict = true,
                Op::Target(TargetOp::Lanes(LaneOp::Narrow)) => is_strict = false,
                _ if is_strict => {}
                Op::Target(TargetOp::Lanes(LaneOp::WithHelpers { is_soft: true })) => {
                    last_soft = Some((block, count))
                }
                _ if needs_helpers(body, value, cx) => {
                    let is_export = matches!(body[value].op, Op::Target(TargetOp::Export(_)));
                    last = Some((block, count - usize::from(is_export)))
                }
                _ => {}
            }
        }
    }
    let (needy, count) = last?.max(last_soft.or(last)?);
    let mut furthest = Body::ENTRY;
    for block in body.blocks.ids() {
        if block >= needy && furthest <= block && layout.0[block].loop_depth == 0 {
            return Some((block, if block == needy { count } else { body.phis(block).len() }));
        }
        furthest = body.blocks[block].successors.iter().copied().fold(furthest, Ord::max);
    }
    Some(NEVER)
}

/// The blocks must be in the wave's order.
pub fn run(body: &mut Body, layout: &Layout, cx: &Context) {
    let end = end_of_helpers(body, layout, cx);
    let asks = |op| is_kill(op) || op == lanes(LaneOp::IsLive);
    if end.is_none() && !body.values.iter().any(|inst| asks(inst.op)) {
        return;
    }
    let mut last_parts: IdMap<Block, Block> = body.blocks.ids().collect();
    let builder = Builder::new(body, Body::ENTRY);
    let mut pass = Pass { builder, cx, discard: None, results: Vec::new() };
    for block in last_parts.ids() {
        let old = std::mem::take(&mut pass.builder.body.blocks[block]);
        pass.builder.block = block;
        if block == Body::ENTRY && end.is_some() {
            pass.builder.emit(lanes(LaneOp::StartHelpers), Type::VOID, &[]);
        }
        let mut index = 0;
        while let Some(&value) = old.insts.get(index) {
            if end == Some((block, index)) {
                pass.stop_helpers();
            }
            let has_helpers = end.is_some_and(|end| (block, index) < end);
            let is_exact =
                |&at: &usize| is_exact(pass.builder.body, old.insts[at], old.insts.get(at + 1));
            let exact =
                if has_helpers { (index..old.insts.len()).take_while(is_exact).count() } else { 0 };
            match exact {
                0 => pass.instruction(value, has_helpers),
                _ => pass.if_live(&old.insts[index..][..exact]),
            }
            index += exact.max(1);
        }
        last_parts[block] = pass.builder.block;
        pass.builder.body.blocks[last_parts[block]].successors = old.successors;
    }
    let results = pass.results;
    rename_incoming(body, &last_parts);
    results.iter().for_each(|(phi, incoming)| body.set_incoming(*phi, incoming));
    remove_dead(body);
}

struct Pass<'a> {
    builder: Builder<'a>,
    cx: &'a Context<'a>,
    discard: Option<Block>,
    /// The phis that stand for the results of exact instructions.
    results: Vec<(Value, [(Block, Value); 2])>,
}

impl Pass<'_> {
    fn instruction(&mut self, value: Value, has_helpers: bool) {
        let builder = &mut self.builder;
        let op = builder.body[value].op;
        builder.line = builder.body[value].line;
        if op == lanes(LaneOp::Demote) && has_helpers {
            let stays =
                builder.emit(lanes(LaneOp::Retire), Type::I1, &[builder.body.arg(value, 0)]);
            return self.keep_lanes(stays);
        } else if is_kill(op) {
            let stays = builder.body.arg(value, 0);
            return self.keep_lanes(stays);
        } else if op == lanes(LaneOp::IsLive) && !has_helpers {
            builder.body[value].op = Op::Target(TargetOp::Wave(WaveOp::InverseBallot));
            let all = builder.constant(Type::int(self.cx.target.wave_size()), u64::MAX);
            builder.body.set_args(value, &[all]);
        }
        builder.place(value);
    }

    fn stop_helpers(&mut self) {
        // Once lanes have been killed, perhaps only helpers are left.
        if self.discard.is_some() {
            let is_live = self.builder.emit(lanes(LaneOp::IsLive), Type::I1, &[]);
            return self.keep_lanes(is_live);
        }
        self.builder.enter_new_block();
        self.builder.emit(lanes(LaneOp::StopHelpers), Type::VOID, &[]);
    }

    /// A helper gets zero for each result, so that a loop around a compare-and-swap ends.
    fn if_live(&mut self, values: &[Value]) {
        let builder = &mut self.builder;
        let is_live = builder.emit(lanes(LaneOp::IsLive), Type::I1, &[]);
        let (before, exact, after) =
            (builder.block, builder.body.add_block(), builder.body.add_block());
        builder.branch(is_live, exact, after);
        builder.block = exact;
        let mut inner: Vec<(Value, Value)> = Vec::new();
        for &value in values {
            let inst = builder.body[value];
            for arg in builder.body.args_mut(value) {
                *arg = inner.iter().find(|it| it.0 == *arg).map_or(*arg, |it| it.1);
            }
            if inst.ty == Type::VOID {
                builder.place(value);
                continue;
            }
            let args = builder.body.args(value).to_vec();
            builder.line = inst.line;
            inner.push((value, builder.flagged(inst.op, inst.ty, &args, inst.flags)));
        }
        builder.jump(after);
        builder.block = after;
        for (value, result) in inner {
            let zero = builder.constant(builder.ty(value), 0);
            builder.body.set_incoming(value, &[]);
            self.results.push((builder.place(value), [(before, zero), (exact, result)]));
        }
    }

    /// Goes on with the lanes in which `stays` holds.
    fn keep_lanes(&mut self, mut stays: Value) {
        let discard = self.discard.unwrap_or_else(|| self.add_discard());
        let builder = &mut self.builder;
        if builder.body[stays].op.is_constant() {
            let none = builder.constant(Type::int(self.cx.target.wave_size()), 0);
            stays =
                builder.emit(Op::Target(TargetOp::Wave(WaveOp::InverseBallot)), Type::I1, &[none]);
        }
        let next = builder.body.add_block();
        builder.branch(stays, next, discard);
        builder.block = next;
    }

    fn add_discard(&mut self) -> Block {
        let block = self.builder.body.add_block();
        let mut builder = Builder::new(self.builder.body, block);
        builder.emit(lanes(LaneOp::Discard), Type::VOID, &[]);
        if let Some(target) = empty_export(self.cx) {
            let export =
                Export { target, channels: 0, done: true, valid_mask: true, has_row: false };
            let nothing = builder.body.undef(Type::I32);
            builder.emit(Op::Target(TargetOp::Export(export)), Type::VOID, &[nothing; 4]);
        }
        builder.emit(Op::Unreachable, Type::VOID, &[]);
        *self.discard.insert(block)
    }
}

/// Where a wave that has no pixel left must say so, if it must.
fn empty_export(cx: &Context) -> Option<u8> {
    let attributes = cx.module.attributes_of(cx.function);
    let exports = |key, default| attributes.get(key).map_or(default, |value| value != "0");
    let (colour, depth) =
        (exports("amdgpu-color-export", true), exports("amdgpu-depth-export", false));
    let must = is_pixel_shader(cx) && (colour || depth || cx.target.has(Feature::PixelsMustExport));
    let own = if colour { ExportKind::Mrt } else { ExportKind::Mrtz };
    let mut codes = [ExportKind::Null, own].into_iter().flat_map(|it| cx.target.export_codes(it));
    codes.next().filter(|_| must).map(|code| code as u8)
}
