//! Merges stores that together fill whole dwords.

use super::access::{
    Anchor, Effect, MemoryAccess, SEARCH_LIMIT, collect, coverage, dwords_type, ones,
    raise_alignment,
};
use super::is_one_access;
use crate::edit::Insertions;
use crate::edit::{Builder, KnownAlignment};
use smallvec::SmallVec;
use wavec_ir::{Access, Block, Body, Op, TargetOp, Type, Value};
use wavec_target::{Opcode, Target};

/// Says whether anything changed. The caller removes the dead code.
pub fn merge(body: &mut Body, target: &Target, alignment: &KnownAlignment) -> bool {
    let (mut accesses, mut stores, mut group) = (Vec::new(), Vec::new(), Vec::new());
    let (mut insertions, mut changed) = (Insertions::default(), false);
    for block in body.blocks.ids() {
        if !body.blocks[block].insts.iter().any(|&it| matches!(body[it].op, Op::Store(_))) {
            continue;
        }
        collect(body, block, alignment, &mut accesses);
        accesses.retain(|access| access.effect != Effect::Invariant);
        // Each store, with the position before which it must stay.
        stores.clear();
        for (index, store) in
            accesses.iter().enumerate().filter(|pair| pair.1.effect == Effect::Write)
        {
            let mut later = accesses[index + 1..].iter().enumerate();
            let in_the_way = later
                .find(|(distance, other)| *distance == SEARCH_LIMIT || other.conflicts_with(store));
            stores.push((*store, in_the_way.map_or(usize::MAX, |pair| pair.1.position)));
        }
        stores.sort_by_key(|store| store.0.key(body));
        let mut rest = &stores[..];
        while let [(first, _), ..] = rest {
            let mut limit = usize::MAX;
            let joins = |store: &&(MemoryAccess, usize)| {
                let is_in_time = store.0.position < limit;
                limit = limit.min(store.1);
                is_in_time && store.0.key(body) == first.key(body)
            };
            group.clear();
            group.extend(rest.iter().take_while(joins).map(|store| store.0));
            rest = &rest[group.len()..];
            merge_group(body, block, target, &mut group, &mut insertions);
        }
        changed |= insertions.apply(body);
    }
    changed
}

/// Any members of `group` may move down to the last of them, and no two overlap.
fn merge_group(
    body: &mut Body,
    block: Block,
    target: &Target,
    group: &mut [MemoryAccess],
    insertions: &mut Insertions,
) {
    group.sort_by_key(|store| store.offset);
    let anchor = Anchor::of(group);
    let mut rest = &*group;
    while let [first, ..] = rest {
        let align = anchor.align_at(first.offset);
        let span = (1..=4).rev().find_map(|dwords| {
            let (count, covered) = coverage(rest, first.offset, 4 * dwords)?;
            let is_legal = is_one_access(target, first.space, dwords, align);
            (is_legal && count > 1 && covered == ones(4 * dwords)).then_some((count, dwords))
        });
        let Some((count, dwords)) = span else {
            raise_alignment(body, first, anchor);
            rest = &rest[1..];
            continue;
        };
        let members;
        (members, rest) = rest.split_at(count);
        let last = members.iter().map(|store| store.position).max().expect("a span has members");
        let flags = members
            .iter()
            .fold(body[first.value].flags, |all, store| all & body[store.value].flags);
        insertions.before(body, (block, last), |builder| {
            let value = match &stored_dwords(builder, target, members)[..] {
                &[only] => only,
                all => builder.emit(Op::Target(TargetOp::Pack), dwords_type(dwords), all),
            };
            let address = first.address_at(builder, first.offset);
            let op = Op::Store(Access::aligned(align as u32));
            builder.flagged(op, Type::VOID, &[address, value], flags);
        });
        // Without its side effect, an old store is dead.
        members.iter().for_each(|store| body[store.value].op = Op::Freeze);
    }
}

/// The `i32` values that `stores` write, in order.
fn stored_dwords(
    builder: &mut Builder,
    target: &Target,
    stores: &[MemoryAccess],
) -> SmallVec<[Value; 4]> {
    let mut dwords = SmallVec::new();
    // The low bytes of these make the next dword.
    let mut parts = SmallVec::<[(Value, u32); 4]>::new();
    for store in stores {
        let value = builder.body.arg(store.value, 1);
        if store.bytes >= 4 {
            dwords.extend((0..store.bytes / 4).map(|index| dword_of(builder, value, index)));
            continue;
        }
        let whole = match builder.body[value].op {
            Op::Trunc => builder.body.arg(value, 0),
            _ => builder.constant(Type::I32, builder.body.as_constant(value).unwrap_or(0)),
        };
        parts.push((whole, store.bytes));
        if parts.iter().map(|part| part.1).sum::<u32>() == 4 {
            let joined = parts
                .drain(..)
                .reduce(|low, high| (join(builder, target, low, high), low.1 + high.1));
            dwords.extend(joined.map(|pair| pair.0));
        }
    }
    dwords
}

fn dword_of(builder: &mut Builder, mut value: Value, index: u32) -> Value {
    if builder.body[value].op == Op::Bitcast && builder.ty(value).bits() == 64 {
        value = builder.body.arg(value, 0);
    }
    match builder.body[value].op {
        _ if builder.ty(value) == Type::I32 => value,
        Op::Undef => builder.body.undef(Type::I32),
        Op::Const(bits) => builder.constant(Type::I32, bits.checked_shr(32 * index).unwrap_or(0)),
        Op::Target(TargetOp::Pack) => builder.body.arg(value, index as usize),
        _ if builder.ty(value).bits() == 32 => builder.emit(Op::Bitcast, Type::I32, &[value]),
        _ => builder.emit(Op::Target(TargetOp::Unpack(index as u16)), Type::I32, &[value]),
    }
}

/// A dword that begins with so many bytes of `low`, and goes on with the first bytes of `high`.
fn join(
    builder: &mut Builder,
    target: &Target,
    (low, bytes): (Value, u32),
    (high, _): (Value, u32),
) -> Value {
    let (shift, mask) = (8 * u64::from(bytes), (1 << (8 * bytes)) - 1);
    let is_continuation = builder.body[high].op == Op::LShr
        && builder.body.arg(high, 0) == low
        && builder.body.as_constant(builder.body.arg(high, 1)) == Some(shift);
    match (builder.body.as_constant(low), builder.body.as_constant(high)) {
        _ if is_continuation => low,
        (Some(low), Some(high)) => builder.constant(Type::I32, low & mask | high << shift),
        (None, None) if target.supports(Opcode::v_perm_b32) => {
            // The second source has the bytes 0 to 3, and the first 4 to 7.
            let selector =
                (0..4).map(|byte| if byte < bytes { byte } else { 4 + byte - bytes } as u8);
            let selector = selector.rev().fold(0, |all, byte| all << 8 | u64::from(byte));
            let selector = builder.constant(Type::I32, selector);
            let permute = Op::Target(TargetOp::Instruction(Opcode::v_perm_b32 as u16));
            builder.emit(permute, Type::I32, &[high, low, selector])
        }
        (low_bits, high_bits) => {
            let low = match low_bits {
                Some(bits) => builder.constant(Type::I32, bits & mask),
                None => builder.with_constant(Op::And, low, mask),
            };
            let high = match high_bits {
                Some(bits) => builder.constant(Type::I32, bits << shift),
                None => builder.with_constant(Op::Shl, high, shift),
            };
            if low_bits.is_some() {
                builder.binary(Op::Or, high, low)
            } else {
                builder.binary(Op::Or, low, high)
            }
        }
    }
}
