//! Decides which values and branches differ by lane, and each value's register file.
//!
//! One walk in the wave's order does both, together with the routing of lanes ([`flow`]), since
//! each depends on the other: a divergent branch makes joins, and a phi at a join is divergent.
//! When a loop shows that its header was judged too kindly, the walk goes back there once it has
//! finished the outermost loop, so a deep nest takes few rounds. Judgements only ever rise, so it ends.

mod flow;
mod units;
mod waiting;

pub use flow::{Entry, Route};

use crate::context::Context;
use crate::edit::EdgeValues;
use crate::reconverge::Layout;
use flow::Flow;
use std::cell::OnceCell;
use wavec_ir::{Block, Body, Flags, IdMap, LaneOp, Op, TargetOp, Type, Value};

/// How a value is held. For an `i1`, which is always a lane mask in SGPRs, it tells only whether
/// the scalar unit makes it, and whether it is divergent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    /// The same in every lane, and in SGPRs.
    Scalar,
    /// The same in every lane, but only the vector unit can make it.
    Uniform,
    Divergent,
}

#[derive(Debug)]
pub struct Classes {
    pub values: IdMap<Value, Class>,
    pub routes: IdMap<Block, Route>,
    /// Each lane mask that leaves a divergent loop (an `Escape`), with the preheader of the
    /// outermost such loop, in order of those.
    pub escaping_masks: Vec<(Value, Block)>,
}

struct Classifier<'a> {
    cx: &'a Context<'a>,
    layout: &'a Layout,
    flow: Flow<'a>,
    values: IdMap<Value, Class>,
    /// The latch of the innermost divergent loop around each value's definition. Lanes that read
    /// the value after that block left the loop in different rounds.
    confined_until: IdMap<Value, Block>,
    any_escape: bool,
    wanted_as_scalars: OnceCell<IdMap<Value, bool>>,
    /// The first header that was judged too kindly in this round.
    restart: Block,
}

pub fn run(body: &mut Body, layout: &Layout, cx: &Context) -> Classes {
    let mut classifier = walk(body, layout, cx);
    let escaping_masks = classifier.add_escapes(body);
    let routes = classifier.flow.finish(body, cx.plan.ends_wave());
    Classes { values: classifier.values, routes, escaping_masks }
}

/// Only how the wave would get through each block.
pub fn routes(body: &Body, layout: &Layout, cx: &Context) -> IdMap<Block, Route> {
    walk(body, layout, cx).flow.finish(body, cx.plan.ends_wave())
}

fn walk<'a>(body: &Body, layout: &'a Layout, cx: &'a Context) -> Classifier<'a> {
    let mut classifier = Classifier {
        cx,
        layout,
        flow: Flow::new(layout),
        values: IdMap::filled(body.values.len(), Class::Scalar),
        confined_until: IdMap::filled(body.values.len(), Block::NONE),
        any_escape: false,
        wanted_as_scalars: OnceCell::new(),
        restart: Block::NONE,
    };
    for (&param, &(reg, _)) in body.params.iter().zip(&cx.plan.entry) {
        classifier.values[param] = units::class_of_register(reg);
    }
    let mut block = Body::ENTRY;
    while block.index() < body.blocks.len() {
        block = classifier.visit(body, block);
    }
    classifier
}

impl Classifier<'_> {
    /// Classifies `block`, and gives the block to classify next.
    fn visit(&mut self, body: &Body, block: Block) -> Block {
        self.flow.enter(body, block);
        let confined_until = self.flow.divergent_latch(block);
        let mut class = Class::Scalar;
        for &value in &body.blocks[block].insts {
            class = if body[value].op.is_phi() {
                self.phi(body, block, value)
            } else {
                // The mask that ends a strict computation says nothing of its result.
                let is_narrow =
                    matches!(body[value].op, Op::Target(TargetOp::Lanes(LaneOp::Narrow)));
                let args = body.args(value)[usize::from(is_narrow)..].iter();
                let widest = args.map(|&arg| self.read(body, arg, block)).max();
                units::class_of(body, value, widest.unwrap_or(Class::Scalar), self.cx)
            };
            if class == Class::Uniform
                && matches!(body[value].op, Op::FpToSi | Op::FpToUi)
                && self.wanted_as_scalars.get_or_init(|| units::wanted_as_scalars(body))[value]
            {
                class = Class::Scalar;
            }
            self.values[value] = class.max(self.values[value]);
            self.confined_until[value] = confined_until;
        }
        let divergent = class == Class::Divergent && body.blocks[block].successors.len() > 1;
        self.restart =
            self.flow.leave(body, block, divergent).map_or(self.restart, |it| it.min(self.restart));
        let place = self.layout.0[block];
        if place.latch == block {
            let mut phis = body.phis(place.header).iter();
            if phis.any(|&phi| self.phi(body, place.header, phi) > self.values[phi]) {
                self.restart = self.restart.min(place.header);
            }
            if place.loop_depth == 1 && self.restart != Block::NONE {
                return std::mem::replace(&mut self.restart, Block::NONE);
            }
        }
        Block(block.0 + 1)
    }

    /// The class that `value` brings to an instruction in `block`.
    #[inline]
    fn read(&mut self, body: &Body, value: Value, block: Block) -> Class {
        if block > self.confined_until[value] {
            self.any_escape = true;
            return Class::Divergent;
        }
        match self.values[value] {
            // A uniform lane mask is in SGPRs whichever unit made it.
            Class::Uniform if body[value].ty == Type::I1 => Class::Scalar,
            class => class,
        }
    }

    fn phi(&mut self, body: &Body, block: Block, phi: Value) -> Class {
        let least = if self.flow.is_join(block) { Class::Divergent } else { Class::Scalar };
        body.incoming(phi).map(|(from, value)| self.read(body, value, from)).fold(least, Ord::max)
    }

    /// Gives each value that is read after its divergent loop an `Escape`, and reads that there.
    fn add_escapes(&mut self, body: &mut Body) -> Vec<(Value, Block)> {
        let mut masks = Vec::new();
        if !self.any_escape {
            return masks;
        }
        let mut escapes = IdMap::filled(body.values.len(), (Value::NONE, Block::NONE));
        let (mut insts, edges) = (Vec::new(), EdgeValues::new(body));
        // Backwards, so that all of a value's reads after its loop are seen before it is.
        for block in body.blocks.ids().rev() {
            let mut escaping = false;
            for index in 0..body.blocks[block].insts.len() {
                let user = body.blocks[block].insts[index];
                escaping |= escapes[user].0 != Value::NONE;
                if !body[user].op.is_phi() {
                    for arg in 0..body.args(user).len() {
                        self.redirect(body, &mut escapes, (user, arg), block);
                    }
                }
            }
            for successor in body.blocks[block].successors.clone() {
                for index in 0..body.phis(successor).len() {
                    let phi = body.blocks[successor].insts[index];
                    let arg = edges.index(body, phi, block);
                    self.redirect(body, &mut escapes, (phi, arg), block);
                }
            }
            if escaping {
                insts.clone_from(&body.blocks[block].insts);
                for &(escape, last_read) in insts.iter().map(|&value| &escapes[value]) {
                    if escape == Value::NONE {
                        continue;
                    }
                    let list = &mut body.blocks[block].insts;
                    list.insert(list.len() - 1, escape);
                    if body[escape].ty == Type::I1 {
                        let left =
                            self.layout.loops_around(block).filter(|span| span.1 < last_read);
                        let (header, _) = left.last().expect("the value leaves a loop");
                        masks.push((escape, self.layout.0[header].anchor));
                    }
                }
            }
        }
        masks.sort_by_key(|pair| pair.1);
        masks
    }

    /// Makes an argument that is read in `block` read its value's `Escape`, if it needs one.
    fn redirect(
        &mut self,
        body: &mut Body,
        escapes: &mut IdMap<Value, (Value, Block)>,
        (user, arg): (Value, usize),
        block: Block,
    ) {
        let value = body.arg(user, arg);
        if self.confined_until.get(value.index()).is_none_or(|&latch| block <= latch) {
            return;
        }
        if escapes[value].0 == Value::NONE {
            let (op, inst) = (Op::Target(TargetOp::Escape), body[value]);
            escapes[value] = (body.make(op, inst.ty, &[value], Flags::NONE, inst.line), block);
            self.values.push(Class::Divergent);
        }
        body.args_mut(user)[arg] = escapes[value].0;
    }
}
