//! Unrolls innermost loops whose count is known: wholly, or by a number of turns, with the odd
//! turns in front.
//!
//! Every lane takes the same turns, so barriers and other convergent operations keep their meaning.
//! The copies go in front of the loop's own blocks, which so stay the ones that later code reads.

use super::{Counter, Nest, Shape};
use crate::edit::Builder;
use smallvec::{SmallVec, smallvec};
use wavec_ir::{Block, Body, IdMap, Module, Op, Space, Value};

/// About how many instructions a loop may become when it goes, and when it stays.
const WHOLE: u64 = 300;
const PARTIAL: u64 = 128;
/// The same for one that indexes a variable, which can live in registers once the loop has gone.
const WHOLE_WITH_VARIABLE: u64 = 1500;
/// What a loop may gain towards that for each branch that its counter decides, and that so goes with it.
const FOR_DECIDED_BRANCH: u64 = 100;
const MAX_PARTIAL_TURNS: u64 = 16;
/// How many instructions of the IR may be copied for one loop, and for a whole function.
const MAX_COPIED: u64 = 8000;
pub const ROOM: u64 = 50_000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unrolled {
    None,
    InPart,
    /// The loop around it may now be innermost.
    Wholly,
}

/// Says how far any loop was unrolled. The blocks must be in reverse postorder.
pub fn run(body: &mut Body, nest: &Nest, module: &Module, room: &mut u64) -> Unrolled {
    let mut members: IdMap<Block, Vec<Block>> = IdMap::filled(body.blocks.len(), Vec::new());
    let mut is_innermost = IdMap::filled(body.blocks.len(), true);
    for block in body.blocks.ids().filter(|&block| nest.loops.depth(block) > 0) {
        let header = nest.loops.header(block);
        members[header].push(block);
        // An irreducible cycle is no loop of the nest, but is one all the same.
        let goes_back = |&to: &Block| to <= block && to != header;
        is_innermost[header] &= !body.blocks[block]
            .successors
            .iter()
            .any(|to| goes_back(to) && nest.loops.contains(header, *to));
        if nest.loops.depth(block) > 1 {
            is_innermost[nest.loops.get(header).parent] = false;
        }
    }
    let (mut variation, mut copier) = (IdMap::default(), Copier::default());
    let mut furthest = Unrolled::None;
    for &shape in nest.shapes.iter().flatten().filter(|shape| is_innermost[shape.header]) {
        let Some(Counter { turns, .. }) = Counter::of(body, shape) else { continue };
        let blocks = &members[shape.header][..];
        variation.resize(body.values.len(), Variation::None);
        let Some(size) = measure(body, shape, blocks, module, &mut variation) else { continue };
        let length: u64 = blocks.iter().map(|&block| body.blocks[block].insts.len() as u64).sum();
        let fits = |factor: u64, most: u64| {
            factor.saturating_mul(size.instructions) <= most
                && (factor - 1).saturating_mul(length) <= MAX_COPIED.min(*room)
        };
        let whole = match size.indexes_variable {
            true => WHOLE_WITH_VARIABLE,
            false => WHOLE_WITH_VARIABLE.min(WHOLE + FOR_DECIDED_BRANCH * size.decided_branches),
        };
        let factor = match turns {
            _ if turns == 1 || fits(turns, whole) => Some(turns),
            _ => (2..=MAX_PARTIAL_TURNS).rfind(|&by| fits(by + turns % by, PARTIAL)),
        };
        if let Some(factor) = factor {
            *room -= (factor + turns % factor - 1) * length;
            copier.unroll(body, shape, blocks, factor, turns);
            furthest =
                furthest.max(if factor == turns { Unrolled::Wholly } else { Unrolled::InPart });
        }
    }
    furthest
}

/// How a value changes from turn to turn.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Variation {
    None,
    /// By a fixed step, so that the copies differ by constants, which mostly fold into addresses.
    Linear,
    Any,
}

struct Size {
    instructions: u64,
    indexes_variable: bool,
    decided_branches: u64,
}

/// What each further copy of the loop's body costs. `None` if it must not be copied.
fn measure(
    body: &Body,
    shape: Shape,
    blocks: &[Block],
    module: &Module,
    variation: &mut IdMap<Value, Variation>,
) -> Option<Size> {
    use Op::*;
    let mut size = Size { instructions: 0, indexes_variable: false, decided_branches: 0 };
    let insts = blocks.iter().flat_map(|&block| &body.blocks[block].insts);
    let header_phis = body.phis(shape.header).len();
    let mut may_copy = true;
    for (index, &value) in insts.clone().enumerate() {
        let inst = &body[value];
        let most = body.args(value).iter().map(|&arg| variation[arg]).max();
        variation[value] = match inst.op {
            Phi(_) if index < header_phis && shape.progression(body, value).is_some() => {
                Variation::Linear
            }
            Phi(_) | Load(_) => Variation::Any,
            op if op.has_side_effect() => Variation::Any,
            Add | Sub | Mul | Shl | SExt | ZExt | PtrAdd => most.unwrap_or(Variation::None),
            _ if most > Some(Variation::None) => Variation::Any,
            _ => Variation::None,
        };
        size.indexes_variable |= inst.op == PtrAdd
            && inst.ty.space() == Some(Space::PRIVATE)
            && variation[body.arg(value, 1)] == Variation::Linear;
        size.decided_branches += u64::from(
            inst.op == Branch
                && value != body.terminator(shape.latch)
                && tests_counter(body, shape, body.arg(value, 0)),
        );
        may_copy &= match inst.op {
            Call(callee) => module.functions[callee].symbol.name.starts_with("llvm."),
            CallIndirect(_) | Target(_) | Alloca { .. } => false,
            _ => true,
        };
        if variation[value] == Variation::Any && value != body.terminator(shape.latch) {
            size.instructions += cost(body, value);
        }
    }
    insts.for_each(|&value| variation[value] = Variation::None);
    // The loop's test is in none of the copies.
    size.instructions = size.instructions.saturating_sub(1).max(1);
    may_copy.then_some(size)
}

/// Whether `condition` compares a constant with a phi that counts the turns.
fn tests_counter(body: &Body, shape: Shape, condition: Value) -> bool {
    matches!((body[condition].op, body.args(condition)), (Op::ICmp(_), &[phi, bound])
   if body.as_constant(bound).is_some() && body.phis(shape.header).contains(&phi) && shape.progression(body, phi).is_some())
}

fn cost(body: &Body, value: Value) -> u64 {
    use Op::*;
    let ty = body[value].ty;
    let dwords = u64::from(ty.bits().div_ceil(32));
    match body[value].op {
        Phi(_) | Jump | Bitcast | Freeze | Trunc | FNeg | FAbs | PtrToInt | IntToPtr => 0,
        ExtractElement | InsertElement | Shuffle | ExtractValue(_) | InsertValue(_) => 0,
        Load(_) => dwords.div_ceil(4),
        Store(_) => body[body.arg(value, 1)].ty.bits().div_ceil(128).into(),
        Branch | Call(_) | Fence(_) => 4,
        UDiv | SDiv | URem | SRem if body.as_constant(body.arg(value, 1)).is_some() => 4 * dwords,
        UDiv | SDiv | URem | SRem | FRem | MemCopy { .. } | MemSet(_) | Switch => {
            30 * dwords.max(1)
        }
        FDiv { .. } | Sqrt { .. } => 8 * dwords,
        _ => dwords.max(1),
    }
}

/// The latest copy of each value and block of the loop.
#[derive(Default)]
struct Copier {
    values: IdMap<Value, Value>,
    blocks: IdMap<Block, Block>,
}

impl Copier {
    fn copy_of(&self, value: Value) -> Value {
        self.values.get(value.index()).copied().filter(|&it| it != Value::NONE).unwrap_or(value)
    }

    fn unroll(&mut self, body: &mut Body, shape: Shape, blocks: &[Block], by: u64, turns: u64) {
        let Shape { header, latch, .. } = shape;
        self.values.resize(body.values.len(), Value::NONE);
        self.blocks.resize(body.blocks.len(), Block::NONE);
        let phis = body.phis(header).to_vec();
        // The loop before this one may have been unrolled, but its last block is still its own.
        let sources: Vec<_> = phis.iter().map(|&phi| shape.sources(body, phi)).collect();
        let mut carried: Vec<_> = sources.iter().map(|pair| pair[0]).collect();
        let mut last = shape.before;
        let (whole, odd) = (by == turns, turns % by);
        for turn in 0..odd + by {
            if turn == odd && !whole {
                let top = body.add_block();
                redirect(body, last, header, top);
                redirect(body, latch, header, top);
                for (value, &[_, next]) in carried.iter_mut().zip(&sources) {
                    let incoming = [(last, *value), (latch, next)];
                    *value = body.make_phi(body[next].ty, &incoming, body[next].line);
                }
                body.blocks[top].insts.clone_from(&carried);
                Builder::new(body, top).jump(header);
                last = top;
            }
            if turn + 1 < odd + by {
                phis.iter().zip(&carried).for_each(|(&phi, &value)| self.values[phi] = value);
                self.copy_turn(body, shape, blocks, phis.len());
                redirect(body, last, header, self.blocks[header]);
                last = self.blocks[latch];
                make_jump(body, last, header);
                carried = sources.iter().map(|pair| self.copy_of(pair[1])).collect();
            }
        }
        for (&phi, &value) in phis.iter().zip(&carried) {
            body.set_incoming(phi, &[(last, value)]);
        }
        if whole {
            let exit = body.blocks[latch].successors.iter().copied().find(|&to| to != header);
            make_jump(body, latch, exit.expect("the latch leaves the loop"));
        }
        let own = blocks.iter().flat_map(|&block| &body.blocks[block].insts);
        own.for_each(|&value| self.values[value] = Value::NONE);
    }

    fn copy_turn(&mut self, body: &mut Body, shape: Shape, blocks: &[Block], header_phis: usize) {
        blocks.iter().for_each(|&block| self.blocks[block] = body.add_block());
        for &block in blocks {
            let skipped = if block == shape.header { header_phis } else { 0 };
            let mut insts = body.blocks[block].insts[skipped..].to_vec();
            for value in &mut insts {
                let inst = body[*value];
                let copy = if inst.op.is_phi() {
                    let copy = |(from, arg)| (self.blocks[from], self.copy_of(arg));
                    let incoming: SmallVec<[_; 4]> = body.incoming(*value).map(copy).collect();
                    body.make_phi(inst.ty, &incoming, inst.line)
                } else {
                    let args: SmallVec<[_; 4]> =
                        body.args(*value).iter().map(|&arg| self.copy_of(arg)).collect();
                    body.make(inst.op, inst.ty, &args, inst.flags, inst.line)
                };
                self.values[std::mem::replace(value, copy)] = copy;
            }
            let copy = self.blocks[block];
            body.blocks[copy].insts = insts;
            if block != shape.latch {
                let successors = body.blocks[block].successors.iter();
                body.blocks[copy].successors = successors.map(|&to| self.blocks[to]).collect();
            }
        }
    }
}

fn redirect(body: &mut Body, from: Block, old: Block, new: Block) {
    body.blocks[from].successors.iter_mut().filter(|to| **to == old).for_each(|to| *to = new);
}

fn make_jump(body: &mut Body, from: Block, to: Block) {
    let branch = body.terminator(from);
    body[branch].op = Op::Jump;
    body.set_args(branch, &[]);
    body.blocks[from].successors = smallvec![to];
}
