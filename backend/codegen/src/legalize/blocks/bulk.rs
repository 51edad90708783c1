//! Expands `memcpy`, `memmove` and `memset` into loads and stores.
//!
//! A short constant length becomes straight-line code. Any other becomes a loop over whole chunks
//! and a tail. Where source and destination may overlap, each step loads all its bytes before it
//! stores any, and the steps run downwards if the destination is the higher.

use crate::edit::Builder;
use smallvec::SmallVec;
use wavec_ir::{Access, IntPredicate, Op, Space, Type, Value};

/// The widest access.
const CHUNK: u64 = 16;
/// The most bytes that a copy holds in registers at once.
const BATCH: u64 = 64;
/// The longest copy or fill without a loop.
const MAX_STRAIGHT: u64 = 256;

#[derive(Clone, Copy)]
enum Source {
    Memory(Value, Access),
    /// A dword of four equal bytes.
    Pattern(Value),
}

#[derive(Clone, Copy)]
struct Transfer {
    to: Value,
    access: Access,
    source: Source,
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Up,
    Down,
}

pub fn expand(builder: &mut Builder, value: Value) {
    let [to, from, length] = [0, 1, 2].map(|index| builder.body.arg(value, index));
    let (access, source, may_overlap) = match builder.body[value].op {
        Op::MemCopy { to: access, from: from_access, may_overlap } => {
            (access, Source::Memory(from, from_access), may_overlap)
        }
        Op::MemSet(access) => (access, Source::Pattern(pattern(builder, from)), false),
        _ => unreachable!("only copies and fills are bulk operations"),
    };
    let transfer = Transfer { to, access, source };
    let is_one_batch = builder.body.as_constant(length).is_some_and(|bytes| bytes <= BATCH);
    let order = if may_overlap && !is_one_batch { is_below(builder, from, to) } else { None };
    let Some(source_is_below) = order else {
        return transfer.run(builder, length, Direction::Up);
    };
    let [down, up, after] = [(); 3].map(|()| builder.body.add_block());
    builder.branch(source_is_below, down, up);
    for (block, direction) in [(down, Direction::Down), (up, Direction::Up)] {
        builder.block = block;
        transfer.run(builder, length, direction);
        builder.jump(after);
    }
    builder.block = after;
}

fn pattern(builder: &mut Builder, byte: Value) -> Value {
    const EVERY_BYTE: u64 = 0x0101_0101;
    let byte = builder.resize(byte, Type::I32);
    match builder.body.as_constant(byte) {
        Some(bits) => builder.constant(Type::I32, bits * EVERY_BYTE),
        None => builder.with_constant(Op::Mul, byte, EVERY_BYTE),
    }
}

/// Whether `a` is below `b`, given that they point into one object; `None` if they cannot.
fn is_below(builder: &mut Builder, a: Value, b: Value) -> Option<Value> {
    let spaces = [a, b].map(|pointer| builder.ty(pointer).space());
    let is_window = |space| matches!(space, Some(Space::LOCAL | Space::PRIVATE | Space::REGION));
    if spaces[0] != spaces[1]
        && spaces.into_iter().any(is_window)
        && !spaces.contains(&Some(Space::FLAT))
    {
        return None;
    }
    // The low half of a flat pointer is its address within a narrower space.
    let common = Type::int(builder.ty(a).bits().min(builder.ty(b).bits()));
    let [a, b] = [a, b].map(|pointer| {
        let bits = builder.reinterpret(pointer, Type::int(builder.ty(pointer).bits()));
        builder.resize(bits, common)
    });
    Some(builder.compare(IntPredicate::Ult, a, b))
}

impl Transfer {
    fn run(self, builder: &mut Builder, length: Value, direction: Direction) {
        let known = builder.body.as_constant(length);
        if let Some(bytes) = known.filter(|&bytes| bytes <= MAX_STRAIGHT) {
            return self.straight(builder, 0, bytes, direction);
        }
        let counter = match known {
            Some(bytes) if bytes <= u32::MAX.into() => Type::I32,
            _ => builder.index_type(self.to),
        };
        let (zero, length) = (builder.constant(counter, 0), builder.resize(length, counter));
        let step = if known.is_some() { BATCH } else { CHUNK };
        let whole = match known {
            Some(bytes) => builder.constant(counter, bytes - bytes % step),
            None => builder.with_constant(Op::And, length, !(step - 1)),
        };
        let tail = |builder: &mut Builder| match known {
            Some(bytes) => self.straight(builder, bytes - bytes % step, bytes, direction),
            None => self.repeat(builder, [whole, length], 1, direction),
        };
        if direction == Direction::Down {
            tail(builder);
        }
        self.repeat(builder, [zero, whole], step, direction);
        if direction == Direction::Up {
            tail(builder);
        }
    }

    /// A loop over the offsets from `low` to `high`, `step` bytes a turn.
    fn repeat(self, builder: &mut Builder, range: [Value; 2], step: u64, direction: Direction) {
        let [low, high] = range;
        let (first, last) = if direction == Direction::Up { (low, high) } else { (high, low) };
        let (before, [turn, after]) = (builder.block, [(); 2].map(|()| builder.body.add_block()));
        match range.map(|bound| builder.body.as_constant(bound)) {
            [Some(low), Some(high)] if low != high => builder.jump(turn),
            _ => {
                let has_bytes = builder.compare(IntPredicate::Ne, low, high);
                builder.branch(has_bytes, turn, after);
            }
        }
        builder.block = turn;
        let position = builder.phi(builder.ty(low));
        let op = if direction == Direction::Up { Op::Add } else { Op::Sub };
        let next = builder.with_constant(op, position, step);
        let offset = if direction == Direction::Up { position } else { next };
        self.advanced(builder, offset, step).batch(builder, 0, step);
        builder.body.set_incoming(position, &[(before, first), (turn, next)]);
        let goes_on = builder.compare(IntPredicate::Ne, next, last);
        builder.branch(goes_on, turn, after);
        builder.block = after;
    }

    /// The same transfer `offset` bytes on, which is a multiple of `step`.
    fn advanced(self, builder: &mut Builder, offset: Value, step: u64) -> Self {
        let source = match self.source {
            Source::Memory(from, access) => {
                Source::Memory(builder.advance(from, offset), access.at_offset(step))
            }
            pattern => pattern,
        };
        Self { to: builder.advance(self.to, offset), access: self.access.at_offset(step), source }
    }

    fn straight(self, builder: &mut Builder, low: u64, high: u64, direction: Direction) {
        let batches = (high - low).div_ceil(BATCH);
        for index in 0..batches {
            let index = if direction == Direction::Up { index } else { batches - 1 - index };
            let start = low + index * BATCH;
            self.batch(builder, start, high.min(start + BATCH));
        }
    }

    /// Loads the bytes `low..high`, and then stores them.
    fn batch(self, builder: &mut Builder, low: u64, high: u64) {
        let mut pieces = SmallVec::<[(u64, Value); 8]>::new();
        let mut offset = low;
        while offset < high {
            let ty = match (high - offset).min(CHUNK) as u32 {
                1 => Type::I8,
                2 | 3 => Type::I16,
                4..8 => Type::I32,
                bytes => Type::I32.vector(bytes / 4),
            };
            let value = match self.source {
                Source::Memory(from, access) => {
                    let address = builder.offset(from, offset);
                    builder.load(ty, address, access.at_offset(offset))
                }
                Source::Pattern(dword) if ty.is_vector() => {
                    let empty = builder.body.undef(ty);
                    (0..ty.lanes()).fold(empty, |vector, lane| builder.insert(vector, dword, lane))
                }
                Source::Pattern(dword) => builder.resize(dword, ty),
            };
            pieces.push((offset, value));
            offset += u64::from(ty.bits() / 8);
        }
        for (offset, value) in pieces {
            let address = builder.offset(self.to, offset);
            builder.store(address, value, self.access.at_offset(offset));
        }
    }
}
