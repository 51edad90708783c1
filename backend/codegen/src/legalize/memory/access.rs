//! The memory accesses of a block, and which of them may touch the same bytes.

use crate::edit::{Builder, KnownAlignment};
use wavec_ir::{Block, Body, Flags, Op, Ordering, Space, Type, Value};

/// How many other accesses are searched for one that is in the way.
pub const SEARCH_LIMIT: usize = 64;
/// How many additions are followed from an address to its base.
const MAX_STEPS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// A load of memory that nothing before it has written.
    Invariant,
    Read,
    Write,
    /// It stays as it is, and only accesses of other bytes move across it.
    Volatile,
    /// Nothing moves across it: a call, a fence or an atomic access.
    Orders,
}

#[derive(Clone, Copy)]
pub struct MemoryAccess {
    pub value: Value,
    /// Its index in the block.
    pub position: usize,
    pub effect: Effect,
    pub space: Space,
    /// The address is `base + offset`. A constant address has the base zero.
    pub base: Value,
    pub offset: i64,
    pub bytes: u32,
    pub align_log2: u8,
    /// What the additions of the offset promise.
    address_flags: Flags,
    /// The variable that the address points into, if that is known.
    variable: Option<Value>,
}

/// Lists the instructions of `block` that touch or order memory.
pub fn collect(
    body: &mut Body,
    block: Block,
    alignment: &KnownAlignment,
    list: &mut Vec<MemoryAccess>,
) {
    list.clear();
    for position in 0..body.blocks[block].insts.len() {
        let value = body.blocks[block].insts[position];
        let inst = body[value];
        let (effect, access, ty) = match inst.op {
            Op::Load(access) | Op::Store(access) if access.ordering == Ordering::NotAtomic => {
                let stored = body.args(value).get(1);
                let effect = if stored.is_some() { Effect::Write } else { Effect::Read };
                let ty = stored.map_or(inst.ty, |&stored| body[stored].ty);
                (if access.volatile { Effect::Volatile } else { effect }, access, ty)
            }
            op if op.has_side_effect() && !op.is_terminator() => {
                (Effect::Orders, Default::default(), Type::VOID)
            }
            _ => continue,
        };
        let mut found = MemoryAccess {
            value,
            position,
            effect,
            space: Space::FLAT,
            base: Value::NONE,
            offset: 0,
            bytes: ty.bits() / 8,
            align_log2: access.align_log2,
            address_flags: Flags::NUW | Flags::NSW | Flags::INBOUNDS,
            variable: None,
        };
        if effect != Effect::Orders {
            found.locate(body, alignment);
        }
        list.push(found);
    }
}

impl MemoryAccess {
    fn locate(&mut self, body: &mut Body, alignment: &KnownAlignment) {
        let pointer = body.arg(self.value, 0);
        self.space = body[pointer].ty.space().expect("an address is a pointer");
        self.align_log2 = self.align_log2.max(alignment.log2(pointer));
        let is_constant = matches!(self.space, Space::CONSTANT | Space::CONSTANT_32);
        if self.effect == Effect::Read
            && (is_constant || body[self.value].flags.has(Flags::INVARIANT))
        {
            self.effect = Effect::Invariant;
        }
        // Small steps only, so that sums of offsets neither overflow nor wrap a pointer.
        let small =
            |body: &Body, value| body.as_signed(value).filter(|step| step.unsigned_abs() < 1 << 27);
        self.base = pointer;
        for _ in 0..MAX_STEPS {
            let inst = body[self.base];
            let step = (inst.op == Op::PtrAdd).then(|| small(body, body.arg(self.base, 1)));
            let Some(step) = step.flatten() else { break };
            self.address_flags = self.address_flags & inst.flags;
            (self.base, self.offset) = (body.arg(self.base, 0), self.offset + step);
        }
        if let Some(address) = small(body, self.base) {
            (self.base, self.offset) = (body.constant(body[pointer].ty, 0), self.offset + address);
        }
        let source = |&value: &Value| (body[value].op == Op::PtrAdd).then(|| body.arg(value, 0));
        let mut sources = std::iter::successors(Some(self.base), source).take(MAX_STEPS);
        self.variable = sources.find(|&value| matches!(body[value].op, Op::Alloca { .. }));
    }

    pub fn end(&self) -> i64 {
        self.offset + i64::from(self.bytes)
    }

    /// Accesses with equal keys may merge.
    pub fn key(&self, body: &Body) -> (Value, bool, bool) {
        (
            self.base,
            self.effect == Effect::Invariant,
            body[self.value].flags.has(Flags::NONTEMPORAL),
        )
    }

    /// Whether the order of the two can matter, given that one of them writes.
    pub fn conflicts_with(&self, other: &Self) -> bool {
        let memory = |space| match space {
            Space::CONSTANT | Space::CONSTANT_32 => Space::GLOBAL,
            space => space,
        };
        let spaces = [memory(self.space), memory(other.space)];
        if self.effect == Effect::Orders || other.effect == Effect::Orders {
            true
        } else if self.base == other.base {
            self.offset < other.end() && other.offset < self.end()
        } else if let (Some(mine), Some(theirs)) = (self.variable, other.variable) {
            mine == theirs
        } else {
            spaces[0] == spaces[1] || spaces.contains(&Space::FLAT)
        }
    }

    /// The address `offset` from this access's base, which lies in the same object as the access.
    pub fn address_at(&self, builder: &mut Builder, offset: i64) -> Value {
        if builder.body.as_constant(self.base).is_some_and(|address| address == 0) {
            return builder.constant(builder.ty(self.base), offset as u64);
        }
        if offset == 0 {
            return self.base;
        }
        let flags =
            if offset == self.offset || offset > 0 { self.address_flags } else { Flags::NONE };
        let offset = builder.constant(self.space.index_type(), offset as u64);
        builder.flagged(Op::PtrAdd, builder.ty(self.base), &[self.base, offset], flags)
    }
}

/// The best aligned of accesses with one base, from which the alignment of any offset follows.
#[derive(Clone, Copy)]
pub struct Anchor {
    offset: i64,
    align_log2: u8,
}

impl Anchor {
    pub fn of(group: &[MemoryAccess]) -> Self {
        let best =
            group.iter().max_by_key(|access| access.align_log2).expect("a group has members");
        Self { offset: best.offset, align_log2: best.align_log2 }
    }

    pub fn align_at(self, offset: i64) -> u64 {
        1 << self.align_log2.min((offset - self.offset).trailing_zeros() as u8).min(16)
    }

    /// The start of the aligned dword that holds the byte at `offset`, if that is known.
    pub fn dword_of(self, offset: i64) -> Option<i64> {
        (self.align_log2 >= 2).then(|| offset - (offset - self.offset).rem_euclid(4))
    }
}

/// Records in the instruction the alignment that was found for it.
pub fn raise_alignment(body: &mut Body, access: &MemoryAccess, anchor: Anchor) {
    if let Op::Load(stated) | Op::Store(stated) = &mut body[access.value].op {
        stated.align_log2 = stated.align_log2.max(anchor.align_at(access.offset).ilog2() as u8);
    }
}

/// How many of `members`, which are sorted by offset, lie within `bytes` from `start`; and a mask
/// of the bytes that they cover. `None` if one of them could not be cut out of whole dwords.
pub fn coverage(members: &[MemoryAccess], start: i64, bytes: u32) -> Option<(usize, u64)> {
    let mut covered = 0u64;
    let mut count = 0;
    for member in members.iter().take_while(|member| member.offset < start + i64::from(bytes)) {
        let at = (member.offset - start) as u32;
        let is_in_dwords = at.is_multiple_of(4) || at % 4 + member.bytes <= 4;
        if !is_in_dwords || at + member.bytes > bytes {
            return None;
        }
        covered |= ones(member.bytes) << at;
        count += 1;
    }
    Some((count, covered))
}

/// A mask of the first `bytes` bytes.
pub fn ones(bytes: u32) -> u64 {
    u64::MAX >> (64 - bytes)
}

/// The type of a load or store of so many dwords.
pub fn dwords_type(dwords: u32) -> Type {
    if dwords == 1 { Type::I32 } else { Type::I32.vector(dwords) }
}
