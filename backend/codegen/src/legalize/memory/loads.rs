//! Merges loads, and answers a load from the store or the load before it where that is plain.
//!
//! A vector load reads no byte that the program did not ask for. A load that will probably be
//! scalar may be wider and, in constant memory, have holes, as spare SGPRs cost little and every
//! dword between two addresses of one object can be read.

use super::access::{
    Anchor, Effect, MemoryAccess, SEARCH_LIMIT, collect, coverage, dwords_type, ones,
    raise_alignment,
};
use super::is_one_access;
use crate::edit::{Builder, Insertions, KnownAlignment, Replacements, guess_variation};
use smallvec::SmallVec;
use wavec_ir::{Access, Block, Body, IdMap, Op, Space, TargetOp, Type, Value};
use wavec_target::{Reg, Target};

struct Merger<'a> {
    target: &'a Target,
    /// Whether each value probably differs by lane. Only speed depends on it.
    varies: IdMap<Value, bool>,
    replacements: Replacements,
    insertions: Insertions,
    /// For a load of several dwords, the wider load that now holds it and its first dword there.
    moved: IdMap<Value, (Value, u16)>,
}

/// Says whether anything changed.
pub fn merge(
    body: &mut Body,
    target: &Target,
    alignment: &KnownAlignment,
    entry: &[(Reg, u8)],
) -> bool {
    let mut merger = Merger {
        target,
        varies: guess_variation(body, entry),
        replacements: Replacements::default(),
        insertions: Insertions::default(),
        moved: IdMap::default(),
    };
    let (mut accesses, mut loads, mut writes) = (Vec::new(), Vec::new(), Vec::new());
    let mut group = Vec::new();
    for block in body.blocks.ids() {
        collect(body, block, alignment, &mut accesses);
        writes.clear();
        // Each load, with the first position to which it may move.
        loads.clear();
        for access in &accesses {
            match access.effect {
                Effect::Write | Effect::Volatile | Effect::Orders => writes.push(*access),
                _ if access.bytes < 4 && !is_extended_at_once(body, block, access) => {}
                Effect::Invariant => loads.push((*access, 0)),
                Effect::Read => {
                    let in_the_way = writes.iter().rev().enumerate().find(|(distance, write)| {
                        *distance == SEARCH_LIMIT || write.conflicts_with(access)
                    });
                    match in_the_way.map(|pair| pair.1) {
                        Some(store) if merger.forward(body, block, store, access) => {}
                        write => loads.push((*access, write.map_or(0, |write| write.position + 1))),
                    }
                }
            }
        }
        loads.sort_by_key(|load| load.0.key(body));
        let mut rest = &loads[..];
        while let [(first, _), ..] = rest {
            let joins = |load: &&(MemoryAccess, usize)| {
                load.0.key(body) == first.key(body) && load.1 <= first.position
            };
            group.clear();
            group.extend(rest.iter().take_while(joins).map(|load| load.0));
            rest = &rest[group.len()..];
            merger.merge_group(body, block, &mut group);
        }
        merger.insertions.apply(body);
    }
    merger.unpack_from_wider_loads(body);
    let changed = !merger.replacements.is_empty();
    merger.replacements.apply(body);
    if changed {
        super::fields::tidy(body);
    }
    changed
}

/// The extension that is the one use of a load narrower than a dword.
fn extension_of(body: &Body, block: Block, load: &MemoryAccess) -> Value {
    body.blocks[block].insts[load.position + 1]
}

fn is_extended_at_once(body: &Body, block: Block, load: &MemoryAccess) -> bool {
    let next = extension_of(body, block, load);
    matches!(body[next].op, Op::ZExt | Op::SExt) && body.arg(next, 0) == load.value
}

/// What `extension` gives for the field of `bytes` bytes at byte `at` of `dword`.
fn extend_field(
    builder: &mut Builder,
    extension: Value,
    dword: Value,
    at: u32,
    bytes: u32,
) -> Value {
    let (below, above) = (8 * u64::from(at), 8 * u64::from(4 - at - bytes));
    if builder.body[extension].op == Op::SExt {
        let raised = builder.with_constant(Op::Shl, dword, above);
        return builder.with_constant(Op::AShr, raised, above + below);
    }
    let lowered = builder.with_constant(Op::LShr, dword, below);
    if above == 0 {
        lowered
    } else {
        builder.with_constant(Op::And, lowered, (1 << (8 * bytes)) - 1)
    }
}

fn bitcast(builder: &mut Builder, value: Value, ty: Type) -> Value {
    if builder.ty(value) == ty { value } else { builder.emit(Op::Bitcast, ty, &[value]) }
}

impl Merger<'_> {
    /// Gives `load` the value of `store`, if that wrote just its bytes.
    fn forward(
        &mut self,
        body: &mut Body,
        block: Block,
        store: &MemoryAccess,
        load: &MemoryAccess,
    ) -> bool {
        let place = |access: &MemoryAccess| (access.base, access.offset, access.bytes);
        if store.effect != Effect::Write || place(store) != place(load) {
            return false;
        }
        let (stored, ty) = (body.arg(store.value, 1), body[load.value].ty);
        let is_narrowed = load.bytes < 4 && body[stored].op == Op::Trunc;
        let is_plain = load.bytes >= 4 && !ty.is_vector() && !body[stored].ty.is_vector();
        if !(is_narrowed || is_plain) || body[stored].op.is_constant() {
            return false;
        }
        let old = if is_narrowed { extension_of(body, block, load) } else { load.value };
        let new =
            self.insertions.before(body, (block, load.position), |builder| match is_narrowed {
                true => extend_field(builder, old, builder.body.arg(stored, 0), 0, load.bytes),
                false => bitcast(builder, stored, ty),
            });
        self.replacements.set(old, new);
        true
    }

    /// Any members of `group` may move up to the first of them.
    fn merge_group(&mut self, body: &mut Body, block: Block, group: &mut Vec<MemoryAccess>) {
        group.sort_by_key(|load| load.offset);
        let anchor = Anchor::of(group);
        self.drop_repeats(body, block, group);
        let first = group[0];
        let is_scalar = first.effect == Effect::Invariant
            && !matches!(first.space, Space::FLAT | Space::LOCAL | Space::PRIVATE)
            && !self.varies.get(first.base.index()).is_some_and(|&varies| varies);
        let end = group.iter().map(MemoryAccess::end).max().unwrap_or(first.offset);
        let mut rest = &group[..];
        while let [load, ..] = rest {
            let scalar = is_scalar.then(|| scalar_span(rest, anchor, end)).flatten();
            let span = scalar.or_else(|| self.vector_span(rest, anchor));
            match span {
                Some(span) => self.replace(body, block, &rest[..span.count], span, anchor),
                None => raise_alignment(body, load, anchor),
            }
            rest = &rest[span.map_or(1, |span| span.count)..];
        }
    }

    /// `group` is sorted by offset, and then by position, so the first of equal loads is kept.
    fn drop_repeats(&mut self, body: &Body, block: Block, group: &mut Vec<MemoryAccess>) {
        let mut kept = SmallVec::<[_; 4]>::new();
        group.retain(|load| {
            let result = if load.bytes < 4 { extension_of(body, block, load) } else { load.value };
            let extension = (load.bytes < 4).then_some(body[result].op);
            let kind = (load.bytes, body[result].ty, extension);
            kept.retain(|&mut (offset, _, _)| offset == load.offset);
            let earlier = kept.iter().find(|other| other.1 == kind).map(|other| other.2);
            match earlier {
                Some(earlier) => self.replacements.set(result, earlier),
                None => kept.push((load.offset, kind, result)),
            }
            earlier.is_none()
        });
    }

    fn vector_span(&self, loads: &[MemoryAccess], anchor: Anchor) -> Option<Span> {
        let (start, space) = (loads[0].offset, loads[0].space);
        (1..=4).rev().find_map(|dwords| {
            let (count, covered) = coverage(loads, start, 4 * dwords)?;
            let is_legal = is_one_access(self.target, space, dwords, anchor.align_at(start));
            (is_legal && count > 1 && covered == ones(4 * dwords)).then_some(Span {
                start,
                dwords,
                count,
            })
        })
    }

    /// Replaces `loads` by one load of `span`.
    fn replace(
        &mut self,
        body: &mut Body,
        block: Block,
        loads: &[MemoryAccess],
        span: Span,
        anchor: Anchor,
    ) {
        let first = loads.iter().map(|load| load.position).min().expect("a span has members");
        let flags =
            loads.iter().fold(body[loads[0].value].flags, |all, load| all & body[load.value].flags);
        let wide = self.insertions.before(body, (block, first), |builder| {
            let address = loads[0].address_at(builder, span.start);
            let op = Op::Load(Access::aligned(anchor.align_at(span.start) as u32));
            builder.flagged(op, dwords_type(span.dwords), &[address], flags)
        });
        for load in loads {
            let at = (load.offset - span.start) as u32;
            let old = if load.bytes < 4 { extension_of(body, block, load) } else { load.value };
            let new = self.insertions.before(body, (block, load.position), |builder| {
                let unpack = |builder: &mut Builder, ty: Type, dword: u32| match span.dwords {
                    1 => wide,
                    _ => builder.emit(
                        Op::Target(TargetOp::Unpack((at / 4 + dword) as u16)),
                        ty,
                        &[wide],
                    ),
                };
                let ty = builder.ty(load.value);
                if ty.is_vector() {
                    let dwords: Vec<_> =
                        (0..ty.lanes()).map(|dword| unpack(builder, Type::I32, dword)).collect();
                    return builder.emit(Op::Target(TargetOp::Pack), ty, &dwords);
                }
                let bits = unpack(builder, Type::int(ty.bits().max(32)), 0);
                match load.bytes {
                    ..4 => extend_field(builder, old, bits, at % 4, load.bytes),
                    _ => bitcast(builder, bits, ty),
                }
            });
            self.replacements.set(old, new);
            if load.bytes > 4 {
                let length = self.moved.len().max(old.index() + 1);
                self.moved.resize(length, (Value::NONE, 0));
                self.moved[old] = (wide, (at / 4) as u16);
            }
        }
    }

    fn unpack_from_wider_loads(&self, body: &mut Body) {
        if self.moved.is_empty() {
            return;
        }
        for value in body.values.ids() {
            let Op::Target(TargetOp::Unpack(dword)) = body[value].op else { continue };
            let mut source = body.arg(value, 0);
            if body[source].op == Op::Bitcast {
                source = body.arg(source, 0);
            }
            if let Some(&(wide, first)) =
                self.moved.get(source.index()).filter(|to| to.0 != Value::NONE)
            {
                body[value].op = Op::Target(TargetOp::Unpack(first + dword));
                body.args_mut(value)[0] = wide;
            }
        }
    }
}

/// One load that stands for the next `count` of a group.
#[derive(Clone, Copy)]
struct Span {
    start: i64,
    dwords: u32,
    count: usize,
}

/// The widest scalar load that is mostly used. It reads past `end`, the last byte known to exist,
/// only within its own alignment. A lone byte or short widens to its dword, as scalar loads must.
fn scalar_span(loads: &[MemoryAccess], anchor: Anchor, end: i64) -> Option<Span> {
    let start = anchor.dword_of(loads[0].offset)?;
    [16, 8, 4, 3, 2, 1].into_iter().find_map(|dwords: u32| {
        let (count, covered) = coverage(loads, start, 4 * dwords)?;
        let used = (0..dwords).filter(|dword| covered >> (4 * dword) & 0xf != 0).count() as u32;
        let can_be_read = start + 4 * i64::from(dwords - 1) < end
            || anchor.align_at(start) >= 4 * u64::from(dwords);
        let ends_in_hole = covered >> (4 * (dwords - 1)) == 0;
        let is_dense = 2 * used > dwords || dwords == 4 && used == 2 && covered >> 8 != 0;
        // Vector stores may have written the global memory that the program does not load here.
        let is_dense = is_dense && (used == dwords || loads[0].space != Space::GLOBAL);
        let gains = count > 1 || loads[0].bytes < 4;
        (can_be_read && is_dense && gains && !(dwords == 3 && ends_in_hole)).then_some(Span {
            start,
            dwords,
            count,
        })
    })
}
