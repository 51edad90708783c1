//! Merges the vector loads of a block that read neighbouring dwords through one descriptor.
//!
//! A typed load takes part only if its components are dwords: it then needs no more alignment with
//! its neighbours than alone.

use super::access::dwords_type;
use super::buffers::{OFFSET, split_offset};
use crate::edit::Insertions;
use crate::legalize::split::resized_load;
use wavec_ir::{Block, Body, BufferAccess, Op, TargetOp, Type, Value};
use wavec_target::{BufferFormat, Feature, Flags, Opcode, Target};

const DWORD_BYTES: u32 = 4;
const MOST_DWORDS: u32 = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Fetch {
    /// The place but for its constant; whether it is indexed, its policy, and the format of one dword if it is typed.
    key: ([Value; 4], bool, u8, Option<u8>),
    offset: u32,
    dwords: u32,
    position: usize,
}

/// The code of the format that has `dwords` components of 32 bits, and is otherwise like `code`.
fn resized_format(target: &Target, code: u8, dwords: u32) -> Option<u8> {
    let bits = std::array::from_fn(|index| if (index as u32) < dwords { 32 } else { 0 });
    target.buffer_format_code(BufferFormat { bits, ..target.buffer_format(code)? })
}

fn as_fetch(body: &Body, value: Value, position: usize, target: &Target) -> Option<Fetch> {
    let Op::Target(TargetOp::Buffer(access)) = body[value].op else { return None };
    let &[descriptor, index, _, scalar_offset] = body.args(value) else { return None };
    let (opcode, dwords) = (Opcode::ALL[usize::from(access.opcode)], body[value].ty.bits() / 32);
    let format = match opcode {
        Opcode::buffer_load_dword | Opcode::buffer_load_dwordx2 => None,
        Opcode::tbuffer_load_format_x | Opcode::tbuffer_load_format_xy
            if resized_format(target, access.format, dwords) == Some(access.format) =>
        {
            Some(resized_format(target, access.format, 1)?)
        }
        _ => return None,
    };
    // Any other bit of the policy may say that the buffer is swizzled.
    let policy = target.cache_policy();
    let cache = policy.flags(access.cache).fold(Flags::NONE, |all, flag| all | flag);
    let (base, offset) = split_offset(body, value)?;
    let key = ([descriptor, index, base, scalar_offset], access.indexed, access.cache, format);
    let is_plain = policy.asking_for(cache) == access.cache && !access.volatile;
    is_plain.then_some(Fetch { key, offset, dwords, position })
}

/// Whether a load may move up across `value`.
fn may_be_passed(body: &Body, value: Value) -> bool {
    match body[value].op {
        Op::Target(TargetOp::Buffer(access)) => {
            let info = Opcode::ALL[usize::from(access.opcode)].info();
            !info.store() && !access.volatile && body[value].ty != Type::VOID
        }
        op => !op.has_side_effect(),
    }
}

/// Gives whether it merged any, which may leave their offsets dead.
pub fn merge(body: &mut Body, target: &Target) -> bool {
    let (mut insertions, mut fetches) = (Insertions::default(), Vec::new());
    for block in body.blocks.ids() {
        // A terminator has a side effect, so it ends the last run.
        for position in 0..body.blocks[block].insts.len() {
            let value = body.blocks[block].insts[position];
            if may_be_passed(body, value) {
                fetches.extend(as_fetch(body, value, position, target));
                continue;
            }
            fetches.sort_unstable();
            let mut rest = &fetches[..];
            while !rest.is_empty() {
                rest = &rest[merge_first(body, block, rest, target, &mut insertions)..];
            }
            fetches.clear();
        }
    }
    insertions.apply(body)
}

/// Merges as many of `fetches` as it can with the first, and says how many that dealt with.
fn merge_first(
    body: &mut Body,
    block: Block,
    fetches: &[Fetch],
    target: &Target,
    insertions: &mut Insertions,
) -> usize {
    let first = fetches[0];
    let model = body.blocks[block].insts[first.position];
    let Op::Target(TargetOp::Buffer(access)) = body[model].op else { return 1 };
    let (mut dwords, mut best) = (first.dwords, None);
    for (count, fetch) in (2..).zip(&fetches[1..]) {
        let follows = fetch.key == first.key && fetch.offset == first.offset + DWORD_BYTES * dwords;
        dwords += fetch.dwords;
        if !follows || dwords > MOST_DWORDS {
            break;
        }
        let format = first.key.3.map_or(Some(0), |code| resized_format(target, code, dwords));
        let opcode = resized_load(Opcode::ALL[usize::from(access.opcode)], dwords);
        if let (Some(format), Some(opcode)) = (format, opcode)
            && (dwords != 3 || first.key.3.is_some() || target.has(Feature::ThreeDwordAccess))
        {
            best = Some((count, dwords, BufferAccess { opcode: opcode as u16, format, ..access }));
        }
    }
    let Some((count, dwords, access)) = best else { return 1 };
    let position = fetches[..count].iter().fold(first.position, |least, it| least.min(it.position));
    let wide = insertions.before(body, (block, position), |builder| {
        let mut args = first.key.0;
        args[OFFSET] = match args[OFFSET] {
            Value::NONE => builder.constant(Type::I32, first.offset.into()),
            base => builder.with_constant(Op::Add, base, first.offset.into()),
        };
        builder.emit(Op::Target(TargetOp::Buffer(access)), dwords_type(dwords), &args)
    });
    for member in &fetches[..count] {
        let value = body.blocks[block].insts[member.position];
        let dword = (member.offset - first.offset) / DWORD_BYTES;
        body[value].op = Op::Target(TargetOp::Unpack(dword as u16));
        body.set_args(value, &[wide]);
    }
    count
}
