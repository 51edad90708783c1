//! Merges the scalar loads of a block that read neighbouring dwords through one descriptor.
//!
//! Their memory is constant, and the range is checked dword by dword, so a merged load may stand
//! anywhere and have holes.

use super::access::dwords_type;
use crate::edit::{Insertions, guess_variation};
use crate::legalize::split::resized_load;
use wavec_ir::{Body, BufferAccess, Op, TargetOp, Value};
use wavec_target::{Opcode, Reg};

/// The argument that is a buffer access's offset.
pub const OFFSET: usize = 2;
const DWORD_BYTES: u32 = 4;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Load {
    /// The descriptor, the part of the offset that is no constant, and the cache policy.
    key: (Value, Value, u8),
    offset: u32,
    position: usize,
}

/// The offset of an access as a variable, or [`Value::NONE`], and a constant, if that is a whole number of dwords.
pub fn split_offset(body: &Body, access: Value) -> Option<(Value, u32)> {
    let offset = body.arg(access, OFFSET);
    let (base, constant) = match (body[offset].op, body.args(offset)) {
        (Op::Const(constant), _) => (Value::NONE, constant),
        (Op::Add, &[base, step]) if let Some(step) = body.as_constant(step) => (base, step),
        _ => (offset, 0),
    };
    (constant.is_multiple_of(DWORD_BYTES.into()) && constant < i32::MAX as u64)
        .then_some((base, constant as u32))
}

fn as_load(body: &Body, value: Value, position: usize) -> Option<Load> {
    let Op::Target(TargetOp::Buffer(access)) = body[value].op else { return None };
    let is_dword = access.is_constant && access.opcode == Opcode::s_buffer_load_dword as u16;
    let (base, offset) = split_offset(body, value).filter(|_| is_dword)?;
    Some(Load { key: (body.arg(value, 0), base, access.cache), offset, position })
}

/// Gives whether it merged any, which may leave their offsets dead.
pub fn merge(body: &mut Body, entry: &[(Reg, u8)]) -> bool {
    let varies = guess_variation(body, entry);
    let (mut insertions, mut loads) = (Insertions::default(), Vec::new());
    for block in body.blocks.ids() {
        let insts = body.blocks[block].insts.iter().enumerate();
        loads.clear();
        loads.extend(insts.filter_map(|(position, &value)| as_load(body, value, position)));
        loads.sort_unstable();
        let mut rest = &loads[..];
        while let [first, ..] = rest {
            let is_scalar =
                [first.key.0, first.key.1].iter().all(|it| varies.get(it.index()) != Some(&true));
            let within = |dwords: u32| {
                let end = first.offset + DWORD_BYTES * dwords;
                rest.iter().take_while(|it| it.key == first.key && it.offset < end).count()
            };
            let is_dense = |&dwords: &u32| {
                let needed = if is_scalar { dwords - dwords / 4 } else { dwords };
                within(dwords) as u32 >= needed
            };
            let dwords = [16, 8, 4, 2].into_iter().find(is_dense).unwrap_or(1);
            let members;
            (members, rest) = rest.split_at(within(dwords));
            if members.len() == 1 {
                continue;
            }
            let model = body.blocks[block].insts[first.position];
            let Op::Target(TargetOp::Buffer(access)) = body[model].op else { continue };
            let opcode = resized_load(Opcode::s_buffer_load_dword, dwords).expect("a power of two");
            let op = Op::Target(TargetOp::Buffer(BufferAccess { opcode: opcode as u16, ..access }));
            let position = members.iter().map(|it| it.position).min().unwrap_or(first.position);
            let wide = insertions.before(body, (block, position), |builder| {
                let mut args = builder.body.args(model).to_vec();
                if first.key.1 != Value::NONE {
                    args[OFFSET] = builder.with_constant(Op::Add, first.key.1, first.offset.into());
                }
                builder.emit(op, dwords_type(dwords), &args)
            });
            for member in members {
                let value = body.blocks[block].insts[member.position];
                let dword = (member.offset - first.offset) / DWORD_BYTES;
                body[value].op = Op::Target(TargetOp::Unpack(dword as u16));
                body.set_args(value, &[wide]);
            }
        }
    }
    insertions.apply(body)
}
